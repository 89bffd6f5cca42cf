//! Summaries of the prediction for each row of a table.

use ogive_data::{Column, Schema};

use super::columns::{Summaries, quantile_name};
use crate::{Error, Model, Monitor, Posterior, Result, Table};

/// Which summaries to write, beside the mean and the standard deviation.
#[derive(Clone, Debug)]
pub struct PredictOptions {
    /// Levels between 0 and 1.
    pub quantiles: Vec<f64>,
    /// Also give the chance of exceeding this.
    pub above: Option<f64>,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self { quantiles: vec![0.05, 0.5, 0.95], above: None }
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
) -> Result<Table> {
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
    Ok(table)
}
