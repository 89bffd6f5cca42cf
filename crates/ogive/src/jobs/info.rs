//! What a model is.

use serde_json::{Map, Value, json};

use crate::model_file::FORMAT_VERSION;
use crate::{Model, ModelKind};

/// Facts about a model, by name, in the order to show them.
pub fn info(model: &Model) -> Map<String, Value> {
    let schema = model.schema();
    let distances = |lengths: Vec<f64>| -> Vec<String> {
        schema.x.iter().zip(lengths).map(|(axis, length)| axis.describe(length)).collect()
    };
    let particular = match model.kind() {
        ModelKind::Gaps(process) => json!({
            "model": process.method(),
            "borrowing_series": process.borrowers(),
            "resolution": distances(process.resolution()),
            "cycles": process.periods().into_iter().map(|period| schema.x[0].describe(period)).collect::<Vec<_>>(),
        }),
        ModelKind::Series(process) => json!({ "model": "series", "parameters": process.parameter_count() }),
        ModelKind::Neural(process) => json!({
            "model": process.model(),
            "components": process.components(),
            "parameters": process.parameter_count(),
            "resolution": distances(process.resolution()),
            "reach": distances(process.reach()),
        }),
        ModelKind::Table(regressor) => json!(regressor.summary()),
        ModelKind::Images(process) => json!({
            "model": process.model(),
            "components": process.components(),
            "parameters": process.parameter_count(),
            "pictures": if process.colours() == 1 { "grey" } else { "colour" },
            "reach": process.reach().map(|reach| format!("{reach} pixels")),
        }),
    };
    let common = json!({
        "x": schema.x.iter().map(|axis| &axis.name).collect::<Vec<_>>(),
        "y": schema.y,
        "range": model.ranges(),
        "covariates": schema.covariates.iter().map(|feature| feature.name()).collect::<Vec<_>>(),
        "group": schema.group,
        "format": FORMAT_VERSION,
    });
    [particular, common].iter().filter_map(Value::as_object).flat_map(Map::clone).collect()
}
