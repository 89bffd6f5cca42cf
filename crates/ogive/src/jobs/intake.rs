//! From a table to the values that a model learns. Every job that learns starts here.

use ogive_data::{Observations, Roles, Schema};

use super::screening::screened_covariates;
use crate::range::Warps;
use crate::{Monitor, Result, StatedRange, Table};

/// How to read a file of series or maps, without the covariates that cannot help.
pub(super) fn series_schema(table: &Table, roles: &Roles, monitor: &dyn Monitor) -> Result<Schema> {
    let schema = Schema::infer(table, roles)?;
    Ok(Schema { covariates: screened_covariates(table, schema.covariates, monitor)?, ..schema })
}

/// Warns of sentinels, and settles each output's range. `data` holds the table's rows.
pub(crate) fn intake(
    table: &Table,
    schema: &Schema,
    data: &Observations,
    stated: &[StatedRange],
    monitor: &dyn Monitor,
) -> Result<Warps> {
    let names = schema.y.iter().map(String::as_str).chain(schema.covariates.iter().map(|feature| feature.name()));
    table.sentinel_warnings(names).iter().for_each(|warning| monitor.note(warning));
    if let (Some(column), Some([one, other])) = (&schema.group, data.inputs.groups.lookalikes()) {
        monitor.note(&format!(
            "'{one}' and '{other}' in '{column}' are taken as two groups. If they are one, spell them alike."
        ));
    }
    Warps::choose(schema, table, data, stated, monitor)
}
