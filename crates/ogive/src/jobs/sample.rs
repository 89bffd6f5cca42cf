//! Coherent functions at the rows of a table.

use ndarray::s;
use ogive_data::{Column, Schema};

use crate::{Draws, Error, Posterior, Result, Table};

/// The table once for each draw, with `sample` and each output added. Outputs that it had are replaced.
pub fn sample(schema: &Schema, posterior: &dyn Posterior, table: &Table, draws: Draws) -> Result<Table> {
    if draws.count == 0 {
        return Err(Error::Usage("--samples must be at least 1".into()));
    }
    table.check_unused("sample")?;
    let values = posterior.sample(&schema.inputs(table)?, draws)?;
    let rows: Vec<usize> = (0..draws.count).flat_map(|_| 0..table.rows()).collect();
    let mut out = table.select(&rows);
    out.push(Column::numbers("sample", (0..rows.len()).map(|row| (row / table.rows()) as f64).collect()))?;
    for (output, name) in schema.y.iter().enumerate() {
        let drawn: Vec<f64> = values.slice(s![.., .., output]).iter().copied().collect();
        match out.find(name) {
            Ok(column) => out.set_numbers(column, &Vec::from_iter(0..rows.len()), &drawn),
            Err(_) => out.push(Column::numbers(name, drawn))?,
        }
    }
    Ok(out)
}
