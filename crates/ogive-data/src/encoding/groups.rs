//! The column that names each row's series or map.

use std::collections::HashMap;

use crate::values::normalised;
use crate::{Axis, Groups, Result, Table};

impl Table {
    /// Groups rows by a column's text, so `007` and `7` differ. The order of rows does not matter.
    pub fn groups(&self, name: &str) -> Result<Groups> {
        let column = self.find(name)?;
        let cells = &self.columns()[column].cells;
        let (mut numbers, mut first_rows) = (HashMap::<String, u32>::new(), Vec::new());
        let mut of_row: Vec<u32> = Vec::with_capacity(self.rows());
        for row in 0..self.rows() {
            let text = cells.text(row);
            let text = normalised(&text);
            if text.is_empty() {
                return Err(self.cell_error(row, column, "should name the row's group"));
            }
            of_row.push(match numbers.get(&*text) {
                Some(&known) => known,
                None => {
                    numbers.insert(text.into_owned(), first_rows.len() as u32);
                    first_rows.push(row);
                    first_rows.len() as u32 - 1
                }
            });
        }
        let name_of = |group: usize| normalised(&cells.text(first_rows[group])).into_owned();
        let distinct = self.select(&first_rows);
        let positions = Axis::infer(&distinct, name).and_then(|axis| axis.encode(&distinct));
        let positions = positions.unwrap_or_else(|_| vec![0.0; first_rows.len()]);
        let mut order: Vec<usize> = (0..first_rows.len()).collect();
        order.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]).then_with(|| name_of(a).cmp(&name_of(b))));
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &group)| rank[group] = place as u32);
        of_row.iter_mut().for_each(|group| *group = rank[*group as usize]);
        Ok(Groups { names: order.into_iter().map(name_of).collect(), of_row })
    }
}

impl Groups {
    /// Two names that differ only in letter case, or in a last full stop or comma, so that one may be a slip.
    pub fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            let earlier = seen.insert(name.trim_end_matches(['.', ',', ';']).to_lowercase(), name)?;
            Some([earlier.as_str(), name])
        })
    }
}
