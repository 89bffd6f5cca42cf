//! Fitting a table into a model that knows its columns.

use ogive_data::{Feature, Roles, Schema};

use super::intake::intake;
use super::screening::screened;
use crate::range::{Warp, Warps};
use crate::tabular::LEAST_ROWS;
use crate::{Error, Examples, FitOptions, Model, ModelKind, Monitor, Regressor, Result, StatedRange, Table};

/// What a table's columns are for.
#[derive(Clone, Debug, Default)]
pub struct TableColumns {
    /// What to predict.
    pub y: String,
    /// What to predict it from. If empty, every column that has no other role.
    pub x: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// How much each row counts.
    pub weights: Option<String>,
    /// The standard deviation of each y's known measurement error.
    pub noise: Option<String>,
    /// The values that y can take. If empty, they are inferred.
    pub range: Vec<StatedRange>,
}

/// Learns one column of a table from the others.
pub fn fit(table: &Table, columns: &TableColumns, options: &FitOptions, monitor: &dyn Monitor) -> Result<Model> {
    options.check()?;
    let merged = columns.without_copies(table, monitor)?;
    let (table, columns) = merged.as_ref().map_or((table, columns), |(table, columns)| (table, columns));
    let Reading { schema, examples, warps, .. } = columns.read(table, monitor)?;
    let examples = latent(examples, warps.of(0));
    let regressor = Regressor::fit(&examples, options, monitor)?;
    let offered = columns.candidates(table)?.into_iter().map(|at| table.columns()[at].name.clone()).collect();
    Ok(Model::new(schema, ModelKind::Table(regressor.into())).learnt_from(&examples.data, warps).offered(offered))
}

/// The examples on the real line, with their measurement errors.
pub(super) fn latent(mut examples: Examples, warp: Warp) -> Examples {
    for (noise, &y) in examples.noise.iter_mut().flatten().zip(&examples.data.y) {
        *noise = warp.latent(y + *noise) - warp.latent(y);
    }
    warp.unwarp(&mut examples.data, 0);
    examples
}

/// A table's rows that have a target, as numbers in the user's units.
pub(super) struct Reading {
    pub schema: Schema,
    pub examples: Examples,
    pub warps: Warps,
    /// The table's row for each example.
    pub rows: Vec<usize>,
}

impl TableColumns {
    pub(super) fn read(&self, table: &Table, monitor: &dyn Monitor) -> Result<Reading> {
        let mut schema = Schema::infer(table, &Roles { y: vec![self.y.clone()], ..Roles::default() })?;
        let rows = schema.training_observations(table, LEAST_ROWS)?.observed_rows(0);
        if rows.len() < table.rows() {
            monitor.note(&format!("Rows left out because '{}' is blank: {}.", schema.y[0], table.rows() - rows.len()));
        }
        let table = &table.select(&rows);
        schema.covariates = self.features(table, monitor)?;
        let coded = schema.covariate_columns().filter(|(feature, _)| matches!(feature, Feature::Coded { .. }));
        let examples = Examples {
            data: schema.observations(table)?,
            categories: coded.map(|(_, place)| place.start).collect(),
            weights: self.weights.as_ref().map(|name| non_negative(table, name, None)).transpose()?,
            noise: self.noise.as_ref().map(|name| non_negative(table, name, Some(0.0))).transpose()?,
        };
        let warps = intake(table, &schema, &examples.data, &self.range, monitor)?;
        Ok(Reading { schema, examples, warps, rows })
    }

    /// The columns to predict from, before any are found useless.
    pub(super) fn candidates(&self, table: &Table) -> Result<Vec<usize>> {
        let mut taken = vec![false; table.columns().len()];
        for name in [&self.y].into_iter().chain(&self.weights).chain(&self.noise).chain(&self.x) {
            if std::mem::replace(&mut taken[table.find(name)?], true) {
                return Err(Error::Usage(format!("column '{name}' is named twice. Give each column one role")));
            }
        }
        let find = |names: &[String]| names.iter().map(|name| Ok(table.find(name)?)).collect::<Result<Vec<_>>>();
        let mut chosen =
            if self.x.is_empty() { (0..taken.len()).filter(|&at| !taken[at]).collect() } else { find(&self.x)? };
        let ignored = find(&self.ignore)?;
        chosen.retain(|column| !ignored.contains(column));
        if chosen.is_empty() {
            return Err(table.error(format!("there is no column to predict '{}' from", self.y)).into());
        }
        Ok(chosen)
    }

    /// The useful columns, in the order of their names, so that a file's own order changes nothing.
    fn features(&self, table: &Table, monitor: &dyn Monitor) -> Result<Vec<Feature>> {
        let mut features = screened(table, &self.candidates(table)?, monitor)?;
        features.sort_by_cached_key(|feature| feature.name().trim().to_lowercase());
        Ok(features)
    }
}

/// A column with nothing below zero. A blank is an error unless it has a meaning.
fn non_negative(table: &Table, name: &str, blank: Option<f64>) -> Result<Vec<f64>> {
    let column = table.find(name)?;
    let check = |(row, value): (usize, f64)| {
        let value = if value.is_nan() { blank } else { Some(value) };
        value
            .filter(|&value| value >= 0.0)
            .ok_or_else(|| table.cell_error(row, column, "must be a number, zero or more").into())
    };
    table.numbers(column)?.into_iter().enumerate().map(check).collect()
}
