//! A column that helps to predict another: numbers, times, flags or categories.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::values::normalised;
use crate::{Axis, Cells, Result, Table};

/// The commonest categories get a column each. The rest share the code of all zeros.
const MOST_LEVELS: usize = 32;
/// The spellings of a flag, false before true. A column is taken for one only if it uses the first two pairs.
const FLAGS: [&str; 10] = ["false", "true", "no", "yes", "f", "t", "n", "y", "0", "1"];
/// The lengths of a day, a week and a year, in days.
const CYCLES: [f64; 3] = [1.0, 7.0, 365.2425];

/// How one column becomes one or more columns of numbers. Blanks become NaN.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// A number or a time.
    Quantity(Axis),
    /// 1 for true or yes, and 0 for false or no.
    Flag { name: String },
    /// One indicator for each level, in any letter case.
    Category { name: String, levels: Vec<String> },
    /// One column with each level's place among `levels`, which ascend. A new level comes after the last.
    Coded { name: String, levels: Vec<String> },
    /// A time, and how far it lies through each of some cycles, whose lengths are in days.
    Calendar { axis: Axis, cycles: Vec<f64> },
}

impl Feature {
    /// Decides what a column holds. A column that is mostly numbers must be all numbers.
    pub fn infer(table: &Table, name: &str) -> Result<Self> {
        Self::decide(table, name, |name, mut levels| {
            levels.sort_by_key(|level| std::cmp::Reverse(level.1));
            Self::Category { name, levels: levels.into_iter().take(MOST_LEVELS).map(|level| level.0).collect() }
        })
    }

    /// Like [`Feature::infer`], for a model that takes categories of any size as codes, and knows no calendar.
    pub fn for_table(table: &Table, name: &str) -> Result<Self> {
        let coded = |name, levels: Vec<(String, usize)>| Self::Coded {
            name,
            levels: levels.into_iter().map(|level| level.0).collect(),
        };
        Ok(match Self::decide(table, name, coded)? {
            Self::Quantity(axis) if axis.is_time() => match cycles_shown(axis.encode(table)?) {
                cycles if cycles.is_empty() => Self::Quantity(axis),
                cycles => Self::Calendar { axis, cycles },
            },
            feature => feature,
        })
    }

    /// `category` gets the column's name, and its levels in ascending order with their counts.
    fn decide(table: &Table, name: &str, category: impl Fn(String, Vec<(String, usize)>) -> Self) -> Result<Self> {
        let column = table.find(name)?;
        let has_flags = matches!(table.columns()[column].cells, Cells::Flags(_));
        if !has_flags && (table.share_of_numbers(column) >= 0.5 || table.starts_with_time(column)) {
            return Axis::infer(table, name).map(Self::Quantity);
        }
        let mut counts = HashMap::<String, usize>::new();
        levels(table, column).flatten().for_each(|level| *counts.entry(level).or_default() += 1);
        let name = table.columns()[column].name.clone();
        if counts.keys().all(|level| FLAGS[..4].contains(&level.as_str())) {
            return Ok(Self::Flag { name });
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable();
        Ok(category(name, counts))
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Quantity(Axis { name, .. })
            | Self::Calendar { axis: Axis { name, .. }, .. }
            | Self::Flag { name }
            | Self::Category { name, .. }
            | Self::Coded { name, .. } => name,
        }
    }

    /// How many columns of numbers it becomes.
    pub fn width(&self) -> usize {
        match self {
            Self::Category { levels, .. } => levels.len(),
            Self::Calendar { cycles, .. } => 1 + cycles.len(),
            _ => 1,
        }
    }

    /// Whether an encoded value stands for a level that the feature was not made from.
    pub fn is_new_level(&self, code: f64) -> bool {
        matches!(self, Self::Coded { levels, .. } if code == levels.len() as f64)
    }

    /// Those columns.
    pub fn encode(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        let column = table.find(self.name())?;
        let found = levels(table, column);
        match self {
            Self::Quantity(axis) => Ok(vec![axis.encode(table)?]),
            Self::Calendar { axis, cycles } => {
                let days = axis.encode(table)?;
                let phase = |day: f64, cycle: f64| (axis.decode(day).round() / 86_400.0).rem_euclid(cycle) / cycle;
                let phases = cycles.iter().map(|&cycle| days.iter().map(|&day| phase(day, cycle)).collect());
                Ok([days.clone()].into_iter().chain(phases).collect())
            }
            Self::Flag { .. } => {
                let read = |(row, level): (usize, Option<String>)| {
                    let Some(level) = level else { return Ok(f64::NAN) };
                    let spelling = FLAGS.iter().position(|flag| *flag == level);
                    spelling
                        .map(|at| (at % 2) as f64)
                        .ok_or_else(|| table.cell_error(row, column, "should be true or false"))
                };
                Ok(vec![found.enumerate().map(read).collect::<Result<_>>()?])
            }
            Self::Category { levels, .. } => {
                let found: Vec<_> = found.collect();
                let indicator = |wanted: &String| {
                    found
                        .iter()
                        .map(|level| level.as_ref().map_or(f64::NAN, |level| f64::from(level == wanted)))
                        .collect()
                };
                Ok(levels.iter().map(indicator).collect())
            }
            Self::Coded { levels, .. } => {
                let code = |level: String| levels.binary_search(&level).unwrap_or(levels.len()) as f64;
                Ok(vec![found.map(|level| level.map_or(f64::NAN, code)).collect()])
            }
        }
    }
}

/// The cycles that these times run through more than once, and are fine enough to see inside.
fn cycles_shown(mut days: Vec<f64>) -> Vec<f64> {
    days.retain(|day| !day.is_nan());
    days.sort_unstable_by(f64::total_cmp);
    let gaps = days.array_windows().map(|[day, next]| next - day).filter(|&gap| gap > 0.0);
    let (least, span) = gaps.fold((f64::MAX, 0.0), |(least, span), gap| (gap.min(least), span + gap));
    CYCLES.into_iter().filter(|&cycle| least <= 0.5 * cycle && span >= 1.5 * cycle).collect()
}

/// Each row's text in lower case, or None for a blank.
fn levels(table: &Table, column: usize) -> impl Iterator<Item = Option<String>> {
    (0..table.rows()).map(move |row| {
        let text = table.columns()[column].cells.text(row);
        (!table.is_blank(&text)).then(|| normalised(&text).to_lowercase())
    })
}
