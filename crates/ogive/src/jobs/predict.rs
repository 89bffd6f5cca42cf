//! Summaries of the prediction for each row of a table.

use ogive_data::{Cells, Column, Inputs, Schema};

use super::columns::{Summaries, quantile_name};
use crate::{Error, Model, Monitor, Posterior, Result, Table};

/// Which summaries to write, beside the mean and the standard deviation.
#[derive(Clone, Debug)]
pub struct PredictOptions {
    /// Levels between 0 and 1.
    pub quantiles: Vec<f64>,
    /// Also give the chance of exceeding this.
    pub above: Option<f64>,
    /// Also say whether each row lies far from the training data.
    pub mark_far: bool,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { quantiles: vec![0.05, 0.5, 0.95], above: None, mark_far: false }
    }
}

impl PredictOptions {
    /// Fails on levels that no distribution has, and warns of those that the model's data cannot vouch for.
    pub fn check(&self, model: &Model, monitor: &dyn Monitor) -> Result<()> {
        if let Some(level) = self.quantiles.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
            return Err(Error::Usage(format!(
                "a quantile must lie between 0 and 1, such as 0.95, and {level} does not"
            )));
        }
        if self.above.is_some_and(|limit| !limit.is_finite()) {
            return Err(Error::Usage("--above needs a finite number".into()));
        }
        if let Some(values) = model.training_values()
            && let Some(level) = self.quantiles.iter().find(|&&level| level.min(1.0 - level) * (values as f64) < 1.0)
        {
            monitor.note(&format!(
                "The model learnt from {values} values, too few to show a quantile of {level}. Take it as a guess."
            ));
        }
        Ok(())
    }
}

/// The table, with columns added for each output. A large one can be passed in batches.
pub fn predict(
    schema: &Schema,
    posterior: &dyn Posterior,
    mut table: Table,
    options: &PredictOptions,
    monitor: &dyn Monitor,
) -> Result<Table> {
    if let Some((placed, unplaced)) = schema.split_unplaced(&table)? {
        monitor.note(&unplaced.warning());
        return Ok(unplaced.put_back(predict(schema, posterior, placed, options, monitor)?)?);
    }
    let inputs = schema.inputs(&table)?;
    for (output, name) in schema.y.iter().enumerate() {
        let predictive = posterior.predict(&inputs, output)?;
        let summaries = Summaries::of(&predictive, &options.quantiles);
        let mut add = |suffix: &str, values| table.push(Column::numbers(format!("{name}_{suffix}"), values));
        add("mean", summaries.mean)?;
        add("std", summaries.std)?;
        for (&level, values) in options.quantiles.iter().zip(summaries.quantiles) {
            add(&quantile_name(level), values)?;
        }
        if let Some(limit) = options.above {
            add("p_above", predictive.map(|_, marginal| marginal.above(limit)))?;
        }
    }
    match caution(schema, posterior, &inputs, monitor)?.filter(|_| options.mark_far) {
        Some(far) => table.push(Column { name: format!("{}_far", schema.y[0]), cells: Cells::Flags(far) })?,
        None if options.mark_far => return Err(Error::Usage("this model cannot tell which rows are far".into())),
        None => {}
    }
    Ok(table)
}

/// A table in batches, with a step of progress for each.
pub fn batches<'a>(table: &'a Table, monitor: &'a dyn Monitor) -> impl Iterator<Item = Result<Table>> + 'a {
    let batches = table.batches();
    monitor.begin("Predicting", batches.len());
    batches.map(|batch| monitor.step().map(|()| batch))
}

/// Says what a model has to guess at these inputs, and gives [`Posterior::far_from_data`].
///
/// The notes hold no counts, so that each batch gives the same ones.
pub fn caution(
    schema: &Schema,
    posterior: &dyn Posterior,
    inputs: &Inputs,
    monitor: &dyn Monitor,
) -> Result<Option<Vec<bool>>> {
    let far = posterior.far_from_data(inputs)?;
    for (feature, place) in schema.covariate_columns() {
        if inputs.covariates.slice(ndarray::s![.., place]).iter().any(|&code| feature.is_new_level(code)) {
            monitor.note(&format!("'{}' has values that training never saw.", feature.name()));
        }
    }
    if inputs.covariates.iter().any(|value| value.is_nan()) {
        monitor.note("Some rows have blanks. They are predicted from their other columns.");
    }
    if far.as_ref().is_some_and(|far| far.contains(&true)) {
        monitor
            .note("Some rows lie far from the training data, so little is known about them. In predict, --mark-far shows which.");
    }
    Ok(far)
}
