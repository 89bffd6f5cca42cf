//! Rows that do not say where or when they lie. A job sets them aside, and puts them back in its result.

use crate::{Cells, Column, Result, Schema, Table};

/// The rows of a table that have a blank among their positions.
#[derive(Debug)]
pub struct Unplaced {
    rows: Table,
    /// The first column that has a blank.
    column: String,
}

impl Schema {
    /// The rows that have a position, and the others if there are any.
    pub fn split_unplaced(&self, table: &Table) -> Result<Option<(Table, Unplaced)>> {
        let columns: Vec<usize> = self.x.iter().map(|axis| table.find(&axis.name)).collect::<Result<_>>()?;
        let blank_in = |row: usize| {
            columns.iter().map(|&at| &table.columns()[at]).find(|column| match &column.cells {
                Cells::Text(texts) => table.is_blank(texts.get(row)),
                Cells::Numbers(values) => values[row].is_nan(),
                Cells::Flags(_) => false,
            })
        };
        let Some(column) = (0..table.rows()).find_map(blank_in) else { return Ok(None) };
        let (placed, others): (Vec<usize>, Vec<usize>) = (0..table.rows()).partition(|&row| blank_in(row).is_none());
        Ok(Some((table.select(&placed), Unplaced { rows: table.select(&others), column: column.name.clone() })))
    }
}

impl Unplaced {
    /// What to tell the user. It holds no count, so that each batch of a file gives the same words.
    pub fn warning(&self) -> String {
        format!(
            "Some rows of {} have a blank '{}', so they are neither used nor predicted.",
            self.rows.source(),
            self.column
        )
    }

    /// A job's result for the other rows, with these in their old places. The job's new columns are blank there.
    pub fn put_back(mut self, mut result: Table) -> Result<Table> {
        let (placed, count) = (result.rows(), self.rows.rows());
        for Column { name, cells } in &result.columns()[self.rows.columns().len()..] {
            let cells = match cells {
                Cells::Flags(_) => Cells::Flags(vec![false; count]),
                _ => Cells::Numbers(vec![f64::NAN; count]),
            };
            self.rows.push(Column { name: name.clone(), cells })?;
        }
        result.append(&self.rows);
        let (mut order, mut waiting) = (Vec::new(), (placed..placed + count).peekable());
        for row in 0..placed {
            order.extend(std::iter::from_fn(|| waiting.next_if(|&other| result.line(other) < result.line(row))));
            order.push(row);
        }
        order.extend(waiting);
        Ok(result.select(&order))
    }
}
