//! The ranges of all of a model's outputs, and the one path by which values enter and leave the model.

use std::str::FromStr;

use ndarray::{Array3, ArrayView1, Axis};
use ogive_data::{Inputs, Observations, Schema, Table, find_name};
use serde::{Deserialize, Serialize};

use super::{Range, Warp};
use crate::{Draws, Error, Monitor, Posterior, Predictive, Result};

/// A range that the user states: `RANGE` for every output, or `COLUMN=RANGE` for one.
#[derive(Clone, Debug, PartialEq)]
pub struct StatedRange {
    /// The output, or None for all.
    pub column: Option<String>,
    /// The values that it can take.
    pub range: Range,
}

impl From<Range> for StatedRange {
    fn from(range: Range) -> Self {
        Self { column: None, range }
    }
}

impl FromStr for StatedRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.rsplit_once('=') {
            Some((column, range)) => Ok(Self { column: Some(column.to_owned()), range: range.parse()? }),
            None => text.parse::<Range>().map(Self::from),
        }
    }
}

/// The range stated for each output, if any. One that names its column goes before one that does not.
fn stated_for(names: &[String], stated: &[StatedRange]) -> Result<Vec<Option<Range>>> {
    let mut ranges = vec![stated.iter().rfind(|one| one.column.is_none()).map(|one| one.range); names.len()];
    for StatedRange { column, range } in stated {
        let Some(column) = column else { continue };
        let output = find_name(names.iter().map(String::as_str), column).ok();
        let unknown = || Error::Usage(format!("--range names '{column}', which is not one of the --y columns"));
        ranges[output.ok_or_else(unknown)?] = Some(*range);
    }
    Ok(ranges)
}

/// A warp for each output. With none, every output is real.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Warps(Vec<Warp>);

impl Warps {
    /// Takes each output's range as stated, or else infers it and says so. `data` holds the rows of `table`.
    pub fn choose(
        schema: &Schema,
        table: &Table,
        data: &Observations,
        stated: &[StatedRange],
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let groups = data.inputs.groups.rows();
        let infer = |output: usize| {
            let y = data.y.column(output);
            let of_group = |rows: &Vec<usize>| rows.iter().map(|&row| y[row]).filter(|y| !y.is_nan()).collect();
            let range = Range::infer(&y.to_vec(), &groups.iter().map(of_group).collect::<Vec<_>>());
            if range != Range::Real {
                let (name, words) = (&schema.y[output], range.words());
                monitor.note(&format!(
                    "From its values, '{name}' is taken to be {words} (--range {range}). Pass --range real to lift that."
                ));
            }
            range
        };
        let ranges = stated_for(&schema.y, stated)?.into_iter().enumerate();
        Self::fit(schema, table, data, ranges.map(|(output, range)| range.unwrap_or_else(|| infer(output))))
    }

    fn fit(schema: &Schema, table: &Table, data: &Observations, ranges: impl Iterator<Item = Range>) -> Result<Self> {
        let straight = Self(ranges.map(Warp::straight).collect());
        straight.check(schema, table, data, "use")?;
        let fitted = straight.0.iter().zip(data.y.columns()).map(|(warp, y)| Warp::fit(warp.range, y.iter().copied()));
        Ok(Self(fitted.collect()))
    }

    /// These warps, with any newly stated range in place of its output's. `context` shapes the new ones.
    pub fn restated(&self, schema: &Schema, stated: &[StatedRange], context: &Observations) -> Result<Self> {
        let restate = |(output, range): (usize, Option<Range>)| match range {
            Some(range) if range != self.of(output).range => {
                Warp::fit(range, context.y.column(output).iter().copied().filter(|&y| range.contains(y)))
            }
            _ => self.of(output),
        };
        Ok(Self(stated_for(&schema.y, stated)?.into_iter().enumerate().map(restate).collect()))
    }

    /// The same ranges, with a straight line for each output that has values on a bound, which it takes literally.
    /// None if no output has.
    pub fn literal(&self, data: &Observations) -> Option<Self> {
        let literal = |(&warp, y): (&Warp, ArrayView1<f64>)| {
            let (low, high) = warp.range.bounds();
            if y.iter().any(|&y| y == low || y == high) { Warp { power: 1, literal: true, ..warp } } else { warp }
        };
        let warps: Vec<Warp> = self.0.iter().zip(data.y.columns()).map(literal).collect();
        (warps != self.0).then_some(Self(warps))
    }

    pub fn of(&self, output: usize) -> Warp {
        self.0.get(output).copied().unwrap_or_default()
    }

    pub fn is_sound(&self) -> bool {
        self.0.iter().all(|warp| warp.is_sound())
    }

    /// Fails at the first value outside its range. `data` holds the rows of `table`, and `remedy` is how to
    /// change a range.
    pub fn check(&self, schema: &Schema, table: &Table, data: &Observations, remedy: &str) -> Result<()> {
        for ((name, y), Warp { range, .. }) in schema.y.iter().zip(data.y.columns()).zip(&self.0) {
            if let Some(row) = y.iter().position(|&y| !y.is_nan() && !range.contains(y)) {
                let advice = match (range, y[row]) {
                    (Range::Positive, 0.0) => format!("To allow zero, {remedy} --range 0.."),
                    _ => format!("Correct it, name it with --missing, or {remedy} another --range"),
                };
                let problem = format!("should be {} (--range {range}). {advice}", range.words());
                return Err(table.cell_error(row, table.find(name)?, &problem).into());
            }
        }
        Ok(())
    }

    /// The observations as a model should see them.
    pub fn latent(&self, mut data: Observations) -> Observations {
        (0..data.y.ncols()).for_each(|output| self.of(output).unwarp(&mut data, output));
        data
    }

    /// A posterior over latent values, made to answer in the user's units.
    pub fn around(&self, latent: Box<dyn Posterior>) -> Box<dyn Posterior> {
        if self.0.iter().all(|warp| warp.is_identity()) {
            return latent;
        }
        Box::new(Warped { latent, warps: self.clone() })
    }
}

impl FromIterator<Warp> for Warps {
    fn from_iter<I: IntoIterator<Item = Warp>>(warps: I) -> Self {
        Self(warps.into_iter().collect())
    }
}

struct Warped {
    latent: Box<dyn Posterior>,
    warps: Warps,
}

impl Posterior for Warped {
    fn predict(&self, targets: &Inputs, output: usize) -> Result<Predictive> {
        Ok(self.latent.predict(targets, output)?.warped(self.warps.of(output)))
    }

    fn sample(&self, targets: &Inputs, draws: Draws) -> Result<Array3<f64>> {
        let mut values = self.latent.sample(targets, draws)?;
        for (output, mut values) in values.axis_iter_mut(Axis(2)).enumerate() {
            values.mapv_inplace(|z| self.warps.of(output).restore(z));
        }
        Ok(values)
    }

    fn in_turn(&self, data: &Observations, seed: u64) -> Result<Vec<Predictive>> {
        let outputs = self.latent.in_turn(&self.warps.latent(data.clone()), seed)?;
        Ok(outputs.into_iter().enumerate().map(|(output, given)| given.warped(self.warps.of(output))).collect())
    }

    fn far_from_data(&self, targets: &Inputs) -> Result<Option<Vec<bool>>> {
        self.latent.far_from_data(targets)
    }
}
