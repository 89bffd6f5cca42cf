//! Fitting tables, and comparing models on them.

use ogive::FitOptions;
use ogive::jobs::{self, Splits, TableColumns};
use pyo3::prelude::*;

use crate::messages::{parse, parse_all, to_exception};
use crate::model::Model;
use crate::runner::Runner;
use crate::table::Table;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct FitCall {
    y: String,
    x: Vec<String>,
    ignore: Vec<String>,
    weights: Option<String>,
    noise: Option<String>,
    range: Vec<String>,
    preset: Option<String>,
    alpha: Option<f64>,
    inducing: Option<usize>,
    steps: Option<usize>,
    batch_size: Option<usize>,
    seed: u64,
}

impl FitCall {
    fn parse(self) -> PyResult<(TableColumns, FitOptions)> {
        let Self { y, x, ignore, weights, noise, range, preset, alpha, inducing, steps, batch_size, seed } = self;
        let preset = preset.as_deref().map(parse).transpose()?.unwrap_or_default();
        let options = FitOptions { preset, alpha, inducing, steps, batch_size, seed, ..FitOptions::default() };
        Ok((TableColumns { y, x, ignore, weights, noise, range: parse_all(&range)? }, options))
    }
}

#[pyfunction]
pub fn fit(runner: Runner, table: &Table, model: &str, call: FitCall) -> PyResult<Model> {
    let (table, (columns, options)) = (table.0.clone(), call.parse()?);
    let options = FitOptions { model: parse(model)?, ..options };
    runner.run(move |monitor| jobs::fit(&table, &columns, &options, monitor)).map(Model::from)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SplitCall {
    folds: usize,
    /// A line of test rows for each split.
    test_rows: Option<String>,
    split_by: Option<String>,
    order_by: Option<String>,
}

/// Each model's standing, as JSON.
#[pyfunction]
pub fn compare(
    runner: Runner,
    table: &Table,
    models: Vec<String>,
    call: FitCall,
    split: SplitCall,
) -> PyResult<String> {
    let (table, (columns, shared), folds) = (table.0.clone(), call.parse()?, split.folds);
    let splits = match (split.test_rows, split.split_by, split.order_by) {
        (Some(text), ..) => Splits::parse("test_rows", &text, table.rows()).map_err(to_exception)?,
        (_, Some(column), _) => Splits::Grouped { column, folds },
        (.., Some(column)) => Splits::Ordered { column, folds },
        _ => Splits::Random(folds),
    };
    runner.run(move |monitor| {
        let models: Vec<FitOptions> = models.iter().map(|label| shared.for_label(label)).collect::<Result<_, _>>()?;
        Ok(serde_json::json!(jobs::compare(&table, &columns, &models, &splits, monitor)?).to_string())
    })
}
