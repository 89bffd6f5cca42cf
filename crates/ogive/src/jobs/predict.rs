//! Summaries of the prediction for each row of a table.

use ogive_data::{Column, Schema};

use super::columns::{quantile_name, rounded};
use crate::{Error, Posterior, Result, Table};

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

/// The table, with columns added for each output.
pub fn predict(
    schema: &Schema,
    posterior: &dyn Posterior,
    mut table: Table,
    options: &PredictOptions,
) -> Result<Table> {
    if let Some(level) = options.quantiles.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
        return Err(Error::Usage(format!("a quantile must lie between 0 and 1, such as 0.95, and {level} does not")));
    }
    if options.above.is_some_and(|limit| !limit.is_finite()) {
        return Err(Error::Usage("--above needs a finite number".into()));
    }
    let inputs = schema.inputs(&table)?;
    for (output, name) in schema.y.iter().enumerate() {
        let predictive = posterior.predict(&inputs, output)?;
        let std = predictive.std();
        let mut add = |suffix: &str, values| table.push(Column::numbers(format!("{name}_{suffix}"), values));
        add("mean", rounded(predictive.mean(), &std))?;
        add("std", rounded(std.clone(), &std))?;
        for &level in &options.quantiles {
            add(&quantile_name(level), rounded(predictive.quantile(level), &std))?;
        }
        if let Some(limit) = options.above {
            add("p_above", predictive.iter().map(|mixture| mixture.above(limit)).collect())?;
        }
    }
    Ok(table)
}
