//! Filling the blanks of a table.

use std::path::Path;

use ndarray::Array2;
use ogive_data::{Cells, Column, Roles, Schema, add_rows};

use super::columns::Summaries;
use super::intake::{intake, series_schema};
use crate::fill::better_warps;
use crate::statistics::mean;
use crate::{
    Draws, Error, GapMethod, GapModel, GapOptions, Holdout, Inputs, Model, ModelKind, Monitor, Observations, Posterior,
    Predictive, Result, StatedRange, Table,
};

/// What to fill, and how.
#[derive(Clone, Debug, Default)]
pub struct FillOptions {
    /// The columns. With a saved model, any role that is left empty is the model's.
    pub roles: Roles,
    /// The values that the outputs can take. Any that is not stated is inferred.
    pub ranges: Vec<StatedRange>,
    /// How to fit a new model.
    pub fitting: GapOptions,
    /// Use this model, and fit none.
    pub model: Option<Model>,
    /// Add the rows that a series with this step lacks, such as `1h`.
    pub every: Option<String>,
    /// Add this many rows after each series.
    pub horizon: usize,
    /// Leave longer gaps blank, such as `3d`.
    pub max_gap: Option<String>,
    /// Also draw this many coherent ways to fill the gaps.
    pub samples: usize,
}

/// How one output's hidden values were predicted.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct HiddenScores {
    /// The number of values.
    pub n: usize,
    /// The model's root mean squared error.
    pub rmse: f64,
    /// The share of them inside the model's 90% interval.
    pub coverage_90: f64,
    /// Linear interpolation's root mean squared error.
    pub linear_rmse: f64,
}

/// The fills of one output.
#[derive(Clone, Debug)]
pub struct Fills {
    /// The rows of [`Filled::observed`] that were filled.
    pub rows: Vec<usize>,
    /// The distribution at each.
    pub predictive: Predictive,
    /// Blanks that were left, because their gaps are too long.
    pub left_blank: usize,
    /// None if no model was fitted, or there were too few values to hide any.
    pub hidden: Option<HiddenScores>,
}

/// A filled table, and how it came about.
#[derive(Clone, Debug)]
pub struct Filled {
    /// The input's rows and columns with the blanks filled, and new columns for each output.
    pub table: Table,
    /// The model that filled them.
    pub model: Model,
    /// The table's values before filling, in the rows that say where they lie.
    pub observed: Observations,
    /// For each output.
    pub fills: Vec<Fills>,
}

const SUFFIXES: [&str; 4] = ["filled", "std", "q05", "q95"];

/// Fills the blanks of each output with its predictive mean.
pub fn fill(table: Table, options: &FillOptions, monitor: &dyn Monitor) -> Result<Filled> {
    let saved = options.model.as_ref().map(|model| with_roles(model, &options.roles)).transpose()?;
    let schema = saved
        .as_ref()
        .map_or_else(|| series_schema(&table, &options.roles, monitor), |model| Ok(model.schema().clone()))?;
    options.roles.group.iter().try_for_each(|name| table.find(name).map(drop))?;
    let Some((placed, unplaced)) = schema.split_unplaced(&table)? else {
        return fill_placed(table, schema, saved, options, monitor);
    };
    monitor.note(&unplaced.warning());
    let filled = fill_placed(placed, schema, saved, options, monitor)?;
    Ok(Filled { table: unplaced.put_back(filled.table)?, ..filled })
}

fn fill_placed(
    table: Table,
    schema: Schema,
    saved: Option<Model>,
    options: &FillOptions,
    monitor: &dyn Monitor,
) -> Result<Filled> {
    for name in &schema.y {
        SUFFIXES.iter().try_for_each(|suffix| table.check_unused(&format!("{name}_{suffix}")))?;
    }
    let span = |text: &String| match &schema.x[..] {
        [axis] => Ok(axis.step(text)?),
        _ => Err(Error::Usage("--every and --max-gap need a single --x column".into())),
    };
    let (every, max_gap) =
        (options.every.as_ref().map(span).transpose()?, options.max_gap.as_ref().map(span).transpose()?);
    let (mut table, past_end) = match (every, options.horizon) {
        (None, 0) => (table, Vec::new()),
        (every, horizon) => add_rows(&table, &schema, every, horizon)?,
    };
    let observed =
        if saved.is_some() { schema.observations(&table)? } else { schema.training_observations(&table, 3)? };
    check_samples(&table, &schema, options.samples)?;
    let mut wanted = observed.y.mapv(f64::is_nan);
    max_gap.into_iter().for_each(|longest| spare_long_gaps(&observed, &past_end, longest.length(), &mut wanted));

    let (model, holdouts) = match saved {
        Some(model) => (model.within(&options.ranges, Some(&table))?, Vec::new()),
        None => {
            let fitting = GapOptions { dated: schema.x.iter().all(|axis| axis.is_time()), ..options.fitting.clone() };
            let warps = intake(&table, &schema, &observed, &options.ranges, monitor)?;
            let warps = better_warps(&observed, &wanted, warps, &fitting, monitor)?;
            let latent = warps.latent(observed.clone());
            let (fitted, holdouts) = GapModel::fit_for(&latent, &wanted, &warps, &fitting, monitor)?;
            (Model::new(schema.clone(), ModelKind::Gaps(fitted.into())).learnt_from(&latent, warps), holdouts)
        }
    };
    note_thin_series(&schema, &observed, &wanted, monitor);
    let posterior = model.posterior(Some(&table), monitor)?;
    monitor.begin("Filling", schema.y.len());
    let mut fills = Vec::new();
    for (output, name) in schema.y.iter().enumerate() {
        let rows: Vec<usize> = (0..table.rows()).filter(|&row| wanted[[row, output]]).collect();
        let predictive = posterior.predict(&observed.inputs.select(&rows), output)?;
        write(&mut table, name, &rows, &predictive)?;
        let left_blank = table.rows() - rows.len() - observed.observed_rows(output).len();
        fills.push(Fills { rows, predictive, left_blank, hidden: holdouts.get(output).and_then(score) });
        monitor.step()?;
    }
    if options.samples > 0 {
        let draws = Draws { count: options.samples, noiseless: false, seed: options.fitting.seed };
        write_samples(&mut table, &schema, &*posterior, &observed, &wanted, draws)?;
    }
    Ok(Filled { table, model, observed, fills })
}

/// Reads a choice of model: a method's name, or else a saved model.
pub fn fill_model(choice: &Path) -> Result<(GapMethod, Option<Model>)> {
    match choice.to_string_lossy().parse() {
        Ok(method) => Ok((method, None)),
        Err(unknown) => match Model::load(choice) {
            Err(_) if !choice.exists() && choice.extension().is_none() => {
                Err(Error::Usage(format!("{unknown}, or give a saved model's file")))
            }
            loaded => Ok((GapMethod::Auto, Some(loaded?))),
        },
    }
}

/// A saved model reads the columns that it was trained on, unless as many others are named.
fn with_roles(model: &Model, roles: &Roles) -> Result<Model> {
    if model.schema().x.is_empty() {
        return Err(Error::Unsuitable(
            "this model was fitted to a table, and fills no gaps. Use it with `ogive predict`".into(),
        ));
    }
    let mut schema = model.schema().clone();
    let mut covariates: Vec<String> = schema.covariates.iter().map(|feature| feature.name().to_owned()).collect();
    let all = [
        ("--x", &roles.x, schema.x.iter_mut().map(|axis| &mut axis.name).collect::<Vec<_>>()),
        ("--y", &roles.y, schema.y.iter_mut().collect()),
        ("--covariates", &roles.covariates, covariates.iter_mut().collect()),
    ];
    for (option, given, known) in all {
        let is_known = |name: &String| ogive_data::find_name(known.iter().map(|known| known.as_str()), name).is_ok();
        let shared = given.iter().filter(|name| is_known(name)).count();
        if shared == 0 && given.len() == known.len() && option != "--covariates" {
            known.into_iter().zip(given).for_each(|(known, given)| known.clone_from(given));
        } else if !given.is_empty() && (shared, shared) != (given.len(), known.len()) {
            let known: Vec<&str> = known.iter().map(|name| name.as_str()).collect();
            let known = if known.is_empty() { format!("no {option}") } else { format!("{option} {}", known.join(",")) };
            return Err(Error::Usage(format!(
                "the model was trained with {known}. Name the same columns, or leave out --model"
            )));
        }
    }
    schema.group = roles.group.clone().or(schema.group);
    Ok(model.clone().renamed(schema))
}

/// A gap's length is that of its missing rows: from the first of them to the next observation.
fn spare_long_gaps(data: &Observations, past_end: &[bool], longest: f64, wanted: &mut Array2<bool>) {
    let x = |row: usize| data.inputs.x[[row, 0]];
    for mut rows in data.inputs.sorted_rows() {
        rows.retain(|&row| past_end.get(row) != Some(&true));
        let step = crate::statistics::median(
            rows.array_windows().map(|&[row, next]| x(next) - x(row)).filter(|&step| step > 0.0),
        );
        for (output, y) in data.y.columns().into_iter().enumerate() {
            let mut start = 0;
            for run in rows.chunk_by(|&a, &b| y[a].is_nan() == y[b].is_nan()) {
                let from = if start == 0 { x(run[0]) - step } else { x(rows[start - 1]) };
                start += run.len();
                let to = rows.get(start).map_or(x(run[run.len() - 1]) + step, |&next| x(next));
                // The allowance lets one month pass as a month, however many days it has.
                if to - from - step > longest + 0.25 * step {
                    run.iter().for_each(|&row| wanted[[row, output]] = false);
                }
            }
        }
    }
}

fn note_thin_series(schema: &Schema, data: &Observations, wanted: &Array2<bool>, monitor: &dyn Monitor) {
    let (Inputs { groups, .. }, rows) = (&data.inputs, data.inputs.groups.rows());
    for (output, (name, y)) in schema.y.iter().zip(data.y.columns()).enumerate() {
        let thin = |rows: &Vec<usize>| {
            rows.iter().filter(|&&row| !y[row].is_nan()).count() < 2 && rows.iter().any(|&row| wanted[[row, output]])
        };
        let thin: Vec<&str> =
            groups.names.iter().zip(&rows).filter(|(_, rows)| thin(rows)).map(|(group, _)| group.as_str()).collect();
        if let (Some(column), [_, ..]) = (&schema.group, &thin[..]) {
            let more = if thin.len() > 5 { format!(" and {} more", thin.len() - 5) } else { String::new() };
            let listed = thin[..thin.len().min(5)].join(", ");
            monitor.note(&format!("'{name}' has one value or none for {column} {listed}{more}. Those fills rest on the other groups, and are broad."));
        }
        if y.iter().all(|y| y.is_nan()) {
            monitor.note(&format!("'{name}' is all blank, so its fills rest on the model and any other columns."));
        } else if crate::statistics::Scale::measure(y.iter().copied()).spread == 0.0 {
            monitor.note(&format!("'{name}' never changes in this file."));
        }
    }
}

fn score(Holdout { predictive, y, linear }: &Holdout) -> Option<HiddenScores> {
    let scores = predictive.score(y);
    let linear_rmse = mean(linear.iter().zip(y).map(|(linear, y)| (linear - y).powi(2))).sqrt();
    (scores.n > 0).then_some(HiddenScores {
        n: scores.n,
        rmse: scores.rmse,
        coverage_90: scores.coverage_90,
        linear_rmse,
    })
}

fn write(table: &mut Table, name: &str, rows: &[usize], predictive: &Predictive) -> Result<()> {
    let Summaries { mean, std, quantiles } = Summaries::of(predictive, &[0.05, 0.95]);
    table.set_numbers(table.find(name)?, rows, &mean);
    let mut filled = vec![false; table.rows()];
    rows.iter().for_each(|&row| filled[row] = true);
    table.push(Column { name: format!("{name}_{}", SUFFIXES[0]), cells: Cells::Flags(filled) })?;
    for (suffix, values) in SUFFIXES[1..].iter().zip([std].into_iter().chain(quantiles)) {
        let mut column = vec![f64::NAN; table.rows()];
        rows.iter().zip(values).for_each(|(&row, value)| column[row] = value);
        table.push(Column::numbers(format!("{name}_{suffix}"), column))?;
    }
    Ok(())
}

/// Fails now, rather than after training, if the draws could not be added.
fn check_samples(table: &Table, schema: &Schema, count: usize) -> Result<()> {
    const MOST_CELLS: usize = 500_000_000;
    if count.saturating_mul(table.rows().max(1) * schema.y.len()) > MOST_CELLS {
        return Err(Error::Usage(format!("that many --samples would add more than {MOST_CELLS} cells. Ask for fewer")));
    }
    let mut names = schema.y.iter().flat_map(|name| (0..count).map(move |draw| sample_name(name, draw)));
    Ok(names.try_for_each(|name| table.check_unused(&name))?)
}

fn sample_name(output: &str, draw: usize) -> String {
    format!("{output}_sample_{draw}")
}

/// Each draw is a whole column, with the observed values where there are any.
fn write_samples(
    table: &mut Table,
    schema: &Schema,
    posterior: &dyn Posterior,
    data: &Observations,
    wanted: &Array2<bool>,
    draws: Draws,
) -> Result<()> {
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| wanted.row(row).iter().any(|&wanted| wanted)).collect();
    let drawn = posterior.sample(&data.inputs.select(&rows), draws)?;
    for (output, name) in schema.y.iter().enumerate() {
        for draw in 0..draws.count {
            let mut column = data.y.column(output).to_vec();
            for (at, &row) in rows.iter().enumerate().filter(|&(_, &row)| wanted[[row, output]]) {
                column[row] = drawn[[draw, at, output]];
            }
            table.push(Column::numbers(sample_name(name, draw), column))?;
        }
    }
    Ok(())
}
