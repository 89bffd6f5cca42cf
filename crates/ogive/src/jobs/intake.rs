//! From a table to the values that a model learns. Every job that learns starts here.

use ogive_data::{Observations, Schema};

use crate::range::Warps;
use crate::{Monitor, Result, StatedRange, Table};

/// Warns of sentinels, settles each output's range, and moves the table's observations onto the real line.
pub(crate) fn intake(
    table: &Table,
    schema: &Schema,
    data: Observations,
    stated: &[StatedRange],
    monitor: &dyn Monitor,
) -> Result<(Observations, Warps)> {
    let names = schema.y.iter().map(String::as_str).chain(schema.covariates.iter().map(|feature| feature.name()));
    table.sentinel_warnings(names).iter().for_each(|warning| monitor.note(warning));
    let warps = Warps::choose(schema, table, &data, stated, monitor)?;
    Ok((warps.latent(data), warps))
}
