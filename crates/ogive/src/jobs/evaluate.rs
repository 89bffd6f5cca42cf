//! Scoring a model on a table whose values it has not seen.

use ogive_data::{Observations, Schema};

use crate::{Posterior, Predictive, Result, Scores, Table};

/// With fewer values than this, coverage says little.
const ENOUGH_VALUES: usize = 100;

/// Predictions beside the values that they foretold.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Over all outputs.
    pub scores: Scores,
    /// For each output, the prediction and the value at each row that has one.
    pub outputs: Vec<(Predictive, Vec<f64>)>,
    /// For each output, those rows.
    pub rows: Vec<Vec<usize>>,
}

impl Evaluation {
    /// Reasons not to take the scores at their word.
    pub fn cautions(&self, schema: &Schema, table: &Table) -> Vec<String> {
        let mut cautions = table.sentinel_warnings(schema.y.iter().map(String::as_str));
        for ((name, (predictive, y)), rows) in schema.y.iter().zip(&self.outputs).zip(&self.rows) {
            let range = predictive.range();
            if let Some(first) = y.iter().position(|&y| !range.contains(y)) {
                let (value, row) = (y[first], table.line(rows[first]));
                cautions.push(format!(
                    "Column '{name}' has {value} in row {row}, outside the model's --range {range}, so there is no \
                     finite log-likelihood."
                ));
            }
        }
        if self.scores.n < ENOUGH_VALUES {
            let (n, error) = (self.scores.n, 2.0 * (0.9 * 0.1 / self.scores.n as f64).sqrt());
            cautions.push(format!("With only {n} values, chance alone can move the coverage by {error:.2}."));
        }
        cautions
    }
}

/// Scores every value of the table's outputs. Blanks are skipped.
pub fn evaluate(schema: &Schema, posterior: &dyn Posterior, table: &Table) -> Result<Evaluation> {
    let data = schema.observations(table)?;
    scored(schema, table, &data, |output, rows| posterior.predict(&data.select(rows).inputs, output))
}

/// Like [`evaluate`], but each value is also given those before it in a random order.
pub(super) fn evaluate_jointly(
    schema: &Schema,
    posterior: &dyn Posterior,
    table: &Table,
    seed: u64,
) -> Result<Evaluation> {
    let data = schema.observations(table)?;
    let outputs = posterior.in_turn(&data, seed)?;
    scored(schema, table, &data, |output, rows| Ok(outputs[output].select(rows.iter().copied())))
}

fn scored(
    schema: &Schema,
    table: &Table,
    data: &Observations,
    predict: impl Fn(usize, &[usize]) -> Result<Predictive>,
) -> Result<Evaluation> {
    let rows: Vec<_> = (0..schema.y.len()).map(|output| data.observed_rows(output)).collect();
    let output = |output: usize| {
        Ok((predict(output, &rows[output])?, rows[output].iter().map(|&row| data.y[[row, output]]).collect::<Vec<_>>()))
    };
    let outputs: Vec<_> = (0..schema.y.len()).map(output).collect::<Result<_>>()?;
    let scores = Scores::pooled(&outputs.iter().map(|(predictive, y)| predictive.score(y)).collect::<Vec<_>>());
    if scores.n == 0 {
        return Err(table.error(format!("there is no value of '{}' to score", schema.y.join("' or '"))).into());
    }
    Ok(Evaluation { scores, outputs, rows })
}
