//! Scoring a model on a table whose values it has not seen.

use ogive_data::Schema;

use crate::{Posterior, Predictive, Result, Scores, Table};

/// Predictions beside the values that they foretold.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Over all outputs.
    pub scores: Scores,
    /// For each output, the prediction and the value at each row that has one.
    pub outputs: Vec<(Predictive, Vec<f64>)>,
}

/// Scores every value of the table's outputs. Blanks are skipped.
pub fn evaluate(schema: &Schema, posterior: &dyn Posterior, table: &Table) -> Result<Evaluation> {
    let data = schema.observations(table)?;
    let output = |output: usize| {
        let known = data.select(&data.observed_rows(output));
        Ok((posterior.predict(&known.inputs, output)?, known.y.column(output).to_vec()))
    };
    let outputs: Vec<_> = (0..schema.y.len()).map(output).collect::<Result<_>>()?;
    let scores = Scores::pooled(&outputs.iter().map(|(predictive, y)| predictive.score(y)).collect::<Vec<_>>());
    if scores.n == 0 {
        return Err(table.error(format!("there is no value of '{}' to score", schema.y.join("' or '"))).into());
    }
    Ok(Evaluation { scores, outputs })
}
