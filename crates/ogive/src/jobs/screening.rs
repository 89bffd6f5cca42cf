//! Deciding which of a table's columns can help to predict, and telling the user.

use ogive_data::Feature;
use rayon::prelude::*;

use crate::{Monitor, Result, Table};

const NAMES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Constant,
    Identifier,
    Counter,
    Blanks,
    Nothing,
}

/// What is said before the columns' names, and after them.
const NOTES: [(Finding, &str, &str); 4] = [
    (Finding::Constant, "Left out, as constant or empty", ""),
    (Finding::Identifier, "Left out, as identifiers", ""),
    (Finding::Counter, "Kept, but only counting the rows", " If their order means nothing, use --ignore."),
    (Finding::Blanks, "Rows with blanks are kept. There are blanks in", ""),
];

fn examine(table: &Table, column: usize) -> Result<(Feature, Finding)> {
    let feature = Feature::for_table(table, &table.columns()[column].name)?;
    let values = feature.encode(table)?.swap_remove(0);
    let filled = values.iter().filter(|value| !value.is_nan()).count();
    let finding = match &feature {
        _ if filled == 0 || values.iter().all(|&value| value == values[0]) => Finding::Constant,
        Feature::Coded { levels, .. } if filled > 2 && 20 * levels.len() > 19 * filled => Finding::Identifier,
        _ if filled < values.len() => Finding::Blanks,
        Feature::Quantity(axis) if !axis.is_time() && counts_rows(values) => Finding::Counter,
        _ => Finding::Nothing,
    };
    Ok((feature, finding))
}

/// Whether the values are distinct whole numbers that nearly fill their range, in any order.
fn counts_rows(mut values: Vec<f64>) -> bool {
    if values.len() < 10 || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    values.sort_unstable_by(f64::total_cmp);
    values[values.len() - 1] - values[0] < 1.25 * values.len() as f64 && values.is_sorted_by(|a, b| a < b)
}

/// How to read each of `columns`, without those that are constant or identifiers.
pub(super) fn screened(table: &Table, columns: &[usize], monitor: &dyn Monitor) -> Result<Vec<Feature>> {
    // Collected in order, so that the error is the first column's on any number of threads.
    let examined: Vec<_> = columns.par_iter().map(|&column| examine(table, column)).collect();
    let examined: Vec<_> = examined.into_iter().collect::<Result<_>>()?;
    Ok(useful(examined, monitor))
}

/// The covariates of a series that are neither constant nor identifiers.
pub(super) fn screened_covariates(
    table: &Table,
    covariates: Vec<Feature>,
    monitor: &dyn Monitor,
) -> Result<Vec<Feature>> {
    let judge = |feature: Feature| match examine(table, table.find(feature.name())?)?.1 {
        Finding::Counter => Ok((feature, Finding::Nothing)),
        finding => Ok((feature, finding)),
    };
    Ok(useful(covariates.into_iter().map(judge).collect::<Result<_>>()?, monitor))
}

/// Tells the findings, and keeps the features that may help.
fn useful(examined: Vec<(Feature, Finding)>, monitor: &dyn Monitor) -> Vec<Feature> {
    for (finding, opening, advice) in NOTES {
        let found = examined.iter().filter(|one| one.1 == finding);
        let mut names: Vec<String> = found.map(|(feature, _)| format!("'{}'", feature.name())).collect();
        let unshown = names.len().saturating_sub(NAMES_SHOWN);
        names.truncate(NAMES_SHOWN);
        if !names.is_empty() {
            let more = if unshown > 0 { format!(" and {unshown} more") } else { String::new() };
            monitor.note(&format!("{opening}: {}{more}.{advice}", names.join(", ")));
        }
    }
    let useful = examined.into_iter().filter(|one| !matches!(one.1, Finding::Constant | Finding::Identifier));
    useful.map(|(feature, _)| feature).collect()
}
