//! Suggesting experiments from a table of trials.

use ogive_data::Values;

use crate::names::named;
use crate::search::{Dimension, Kind};
use crate::{Error, FitOptions, Fitter, Monitor, Observations, Posterior, Regressor, Result};
use crate::{Setting, Space, Strategy, Table, TableModel, Trial};

named! {
    /// How a suggestion is chosen.
    pub enum Acquisition ("acquisition") {
        /// The greatest expected improvement.
        Improvement = "improvement",
        /// The best point of one function drawn from the posterior.
        Thompson = "thompson",
    }
}

/// What to search for, and where.
#[derive(Clone, Debug, Default)]
pub struct SuggestOptions {
    /// The column of outcomes.
    pub y: String,
    /// Whether higher outcomes are better.
    pub maximize: bool,
    /// Specs, as [`Space::new`] takes them.
    pub space: Vec<String>,
    /// Linear inequalities that every suggestion must meet.
    pub constraints: Vec<String>,
    /// How many suggestions.
    pub count: usize,
    /// How to choose them. None takes the expected improvement, unless there is a `model`.
    pub acquisition: Option<Acquisition>,
    /// A table model to draw functions from, in place of the search's own Gaussian process.
    pub model: Option<TableModel>,
    /// The same seed and trials give the same suggestions.
    pub seed: u64,
}

/// Outcomes that mean what a blank does.
const NO_RESULT: [&str; 5] = ["failed", "fail", "error", "pending", "running"];

/// A row for each suggestion, with a column for each name in the space. `trials` may be absent or have no rows.
pub fn suggest(trials: Option<&Table>, options: &SuggestOptions, monitor: &dyn Monitor) -> Result<Table> {
    let space = Space::new(&options.space, &options.constraints)?;
    if space.dimensions.iter().any(|dimension| dimension.name == options.y) {
        return Err(Error::Usage(format!("'{}' is both the outcome and a name in --space", options.y)));
    }
    let trials = trials.map(|table| read_trials(table, &space, options)).transpose()?.unwrap_or_default();
    let blank = trials.iter().filter(|trial| trial.loss.is_nan()).count();
    if blank > 0 {
        monitor.note(&format!(
            "Trials with no outcome: {blank}. They count as failed or pending, and are not suggested again."
        ));
    }
    let fit = |data: &Observations| -> Result<Box<dyn Posterior>> {
        let fitting =
            FitOptions { model: options.model.unwrap_or_default(), seed: options.seed, ..FitOptions::default() };
        Ok(Box::new(Regressor::fit(&data.clone().into(), &fitting, monitor)?))
    };
    let strategy = match (options.acquisition, options.model.filter(|&model| model != TableModel::Gp)) {
        (None | Some(Acquisition::Improvement), None) => Strategy::Improvement,
        (Some(Acquisition::Improvement), Some(model)) => {
            return Err(Error::Usage(format!("--model {model} needs --acquisition thompson")));
        }
        (_, model) => Strategy::Thompson(model.map(|_| &fit as Fitter)),
    };
    let settings = space.suggest(&trials, options.count, strategy, options.seed, monitor)?;
    if settings.len() < options.count {
        monitor.note(&format!("Untried settings left: only {}.", settings.len()));
    }
    write_settings(&space, &settings)
}

fn read_trials(table: &Table, space: &Space, options: &SuggestOptions) -> Result<Vec<Trial>> {
    let y = table.find(&options.y)?;
    let has_result = |&row: &usize| !NO_RESULT.contains(&&*table.columns()[y].cells.text(row).trim().to_lowercase());
    let (rows, mut losses): (Vec<usize>, _) =
        ((0..table.rows()).filter(has_result).collect(), vec![f64::NAN; table.rows()]);
    for (&row, outcome) in rows.iter().zip(table.select(&rows).numbers(y)?) {
        losses[row] = if options.maximize { -outcome } else { outcome };
    }
    let columns: Vec<_> =
        space.dimensions.iter().map(|dimension| read_values(table, dimension)).collect::<Result<_>>()?;
    let trial = |(row, loss): (usize, f64)| Trial { setting: columns.iter().map(|values| values[row]).collect(), loss };
    Ok(losses.into_iter().enumerate().map(trial).collect())
}

fn read_values(table: &Table, dimension: &Dimension) -> Result<Vec<f64>> {
    let column = table.find(&dimension.name)?;
    let index = |found: Option<usize>| found.map_or(f64::NAN, |at| at as f64);
    let (values, allowed): (Vec<f64>, _) = match &dimension.kind {
        Kind::Number { low, high, whole, .. } => (
            table.numbers(column)?,
            format!("{} from {low} to {high}", if *whole { "whole numbers" } else { "numbers" }),
        ),
        Kind::Choice { labels, numbers: Some(numbers) } => {
            let choice = |value: f64| index(numbers.iter().position(|&number| number == value));
            (table.numbers(column)?.into_iter().map(choice).collect(), labels.join(", "))
        }
        Kind::Choice { labels, numbers: None } => {
            let choice = |row: usize| {
                let text = table.columns()[column].cells.text(row);
                index(ogive_data::find_name(labels.iter().map(String::as_str), text.trim()).ok())
            };
            ((0..table.rows()).map(choice).collect(), labels.join(", "))
        }
    };
    match values.iter().position(|&value| !dimension.holds(value)) {
        Some(row) => Err(table
            .cell_error(
                row,
                column,
                &format!("is outside --space, which allows {allowed}. Widen the space, or remove the row"),
            )
            .into()),
        None => Ok(values),
    }
}

fn write_settings(space: &Space, settings: &[Setting]) -> Result<Table> {
    let column = |(at, dimension): (usize, &Dimension)| {
        let values = settings.iter().map(|setting| setting[at]);
        let quantities = values.clone().map(|value| dimension.quantity(value));
        let values = match &dimension.kind {
            Kind::Choice { labels, numbers: None } => Values::Texts(values.map(|at| &labels[at as usize]).collect()),
            Kind::Number { whole: false, .. } => Values::Numbers(quantities.collect()),
            Kind::Choice { numbers: Some(numbers), .. }
                if numbers.iter().any(|number| *number != *number as i64 as f64) =>
            {
                Values::Numbers(quantities.collect())
            }
            _ => Values::Integers(quantities.map(|whole| Some(whole as i128)).collect()),
        };
        (dimension.name.clone(), values)
    };
    Ok(Table::of_values("suggestions", space.dimensions.iter().enumerate().map(column).collect())?)
}
