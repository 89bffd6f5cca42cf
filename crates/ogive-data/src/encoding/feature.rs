//! A column that helps to predict another: numbers, times or categories.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Axis, Result, Table};

/// The commonest categories get a column each. The rest share the code of all zeros.
const MOST_LEVELS: usize = 32;

/// How one column becomes one or more columns of numbers. Blanks become NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// A number or a time.
    Quantity(Axis),
    /// One indicator for each level, in any letter case.
    Category { name: String, levels: Vec<String> },
}

impl Feature {
    /// Decides what a column holds. A column that is mostly numbers must be all numbers.
    pub fn infer(table: &Table, name: &str) -> Result<Self> {
        let column = table.find(name)?;
        if table.share_of_numbers(column) >= 0.5 || table.starts_with_time(column) {
            return Axis::infer(table, name).map(Self::Quantity);
        }
        let mut counts = HashMap::<String, usize>::new();
        (0..table.rows())
            .filter_map(|row| level(table, row, column))
            .for_each(|level| *counts.entry(level).or_default() += 1);
        let mut levels: Vec<_> = counts.into_iter().collect();
        levels.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let levels = levels.into_iter().take(MOST_LEVELS).map(|(level, _)| level).collect();
        Ok(Self::Category { name: table.columns()[column].name.clone(), levels })
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Quantity(Axis { name, .. }) | Self::Category { name, .. } => name,
        }
    }

    /// How many columns of numbers it becomes.
    pub fn width(&self) -> usize {
        match self {
            Self::Quantity(_) => 1,
            Self::Category { levels, .. } => levels.len(),
        }
    }

    /// Those columns.
    pub fn encode(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        match self {
            Self::Quantity(axis) => Ok(vec![axis.encode(table)?]),
            Self::Category { name, levels } => {
                let column = table.find(name)?;
                let found: Vec<_> = (0..table.rows()).map(|row| level(table, row, column)).collect();
                let indicator = |wanted: &String| {
                    found
                        .iter()
                        .map(|level| level.as_ref().map_or(f64::NAN, |level| f64::from(level == wanted)))
                        .collect()
                };
                Ok(levels.iter().map(indicator).collect())
            }
        }
    }
}

fn level(table: &Table, row: usize, column: usize) -> Option<String> {
    let text = table.columns()[column].cells.text(row);
    (!table.is_blank(&text)).then(|| text.trim().to_lowercase())
}
