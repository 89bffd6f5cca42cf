//! Rows of a small table that are exact copies. To an exact GP they would prove that there is no noise.

use std::collections::HashMap;

use ogive_data::Column;

use super::TableColumns;
use crate::tabular::{LEAST_FOR_NETWORKS, LEAST_ROWS};
use crate::{Monitor, Result, Table};

impl TableColumns {
    /// The table with each set of copies as one row of their summed weight, so that weighting a row is the same as
    /// repeating it. Rows of no weight go. None if nothing would change, or if repeats show noise by differing in y.
    pub(super) fn without_copies(&self, table: &Table, monitor: &dyn Monitor) -> Result<Option<(Table, Self)>> {
        if table.rows() >= LEAST_FOR_NETWORKS {
            return Ok(None);
        }
        let (y, mut inputs) = (table.numbers(table.find(&self.y)?)?, self.candidates(table)?);
        inputs.extend(self.noise.as_ref().map(|name| table.find(name)).transpose()?);
        let Ok(given) = self.weights.as_ref().map(|name| table.numbers(table.find(name)?)).transpose() else {
            return Ok(None);
        };
        let (mut rows, mut weights, mut places, mut copies) = (Vec::new(), Vec::new(), HashMap::new(), 0);
        for (row, weight) in
            given.unwrap_or(vec![1.0; y.len()]).into_iter().enumerate().filter(|(_, weight)| *weight != 0.0)
        {
            let cells: Vec<_> = inputs.iter().map(|&at| table.columns()[at].cells.text(row)).collect();
            let place = if y[row].is_nan() { rows.len() } else { *places.entry(cells).or_insert(rows.len()) };
            if place == rows.len() {
                rows.push(row);
                weights.push(weight);
            } else if y[rows[place]] == y[row] && weight > 0.0 && weights[place] > 0.0 {
                (weights[place], copies) = (weights[place] + weight, copies + 1);
            } else {
                return Ok(None);
            }
        }
        if rows.len() == table.rows() || places.len() < LEAST_ROWS {
            return Ok(None);
        }
        if copies > 0 {
            monitor.note(&format!("Rows that are exact copies of another, and only add to its weight: {copies}."));
        }
        let (mut merged, mut columns) = (table.select(&rows), self.clone());
        match &self.weights {
            Some(name) => merged.set_numbers(table.find(name)?, &Vec::from_iter(0..rows.len()), &weights),
            None => merged.push(Column::numbers(columns.weights.insert("(copies)".into()).clone(), weights))?,
        }
        Ok(Some((merged, columns)))
    }
}
