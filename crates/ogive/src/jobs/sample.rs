//! Coherent functions at the rows of a table.

use ndarray::{Array3, s};
use ogive_data::{Column, Schema};

use crate::{Draws, Error, Monitor, Posterior, Result, Table};

/// Values that are drawn at once, unless one function has more.
const DRAWN_VALUES: usize = 1 << 20;
/// Rows in each table that is handed on.
const BATCH_ROWS: usize = 1 << 14;

/// The table once for each draw, with `sample` and each output added. Outputs that it had are replaced.
///
/// The rows come in batches, so that memory does not grow with the number of draws.
pub fn sample<'a>(
    schema: &'a Schema,
    posterior: &'a dyn Posterior,
    table: &'a Table,
    draws: Draws,
    monitor: &dyn Monitor,
) -> Result<impl Iterator<Item = Result<Table>> + use<'a>> {
    if draws.count == 0 {
        return Err(Error::Usage("--samples must be at least 1".into()));
    }
    table.check_unused("sample")?;
    let inputs = schema.inputs(table)?;
    super::caution(schema, posterior, &inputs, monitor)?;
    let at_once = if table.rows() == 0 { draws.count } else { (DRAWN_VALUES / table.rows()).max(1) };
    let batches = move |first: usize| -> Box<dyn Iterator<Item = Result<Table>>> {
        // An odd multiplier gives each lot of draws a seed of its own.
        let seed = draws.seed ^ (first as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let count = if table.rows() == 0 { 1 } else { at_once.min(draws.count - first) };
        match posterior.sample(&inputs, Draws { count, seed, ..draws }) {
            Err(error) => Box::new(std::iter::once(Err(error))),
            Ok(values) => {
                let rows = count * table.rows();
                let starts = (0..rows.max(1)).step_by(BATCH_ROWS);
                Box::new(starts.map(move |at| batch(schema, table, &values, first, at..rows.min(at + BATCH_ROWS))))
            }
        }
    };
    Ok((0..draws.count).step_by(at_once).flat_map(batches))
}

/// Some rows of the result for `values`, which are draws from number `first` on.
fn batch(
    schema: &Schema,
    table: &Table,
    values: &Array3<f64>,
    first: usize,
    rows: std::ops::Range<usize>,
) -> Result<Table> {
    let places = rows.clone().map(|row| (row / table.rows(), row % table.rows()));
    let mut out = table.select(&places.clone().map(|(_, row)| row).collect::<Vec<_>>());
    out.push_integers("sample", places.clone().map(|(draw, _)| first + draw))?;
    for (output, name) in schema.y.iter().enumerate() {
        let values = values.slice(s![.., .., output]);
        let drawn: Vec<f64> = places.clone().map(|place| values[place]).collect();
        match out.find(name) {
            Ok(column) => out.set_numbers(column, &Vec::from_iter(0..rows.len()), &drawn),
            Err(_) => out.push(Column::numbers(name, drawn))?,
        }
    }
    Ok(out)
}
