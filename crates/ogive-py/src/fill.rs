//! Filling gaps.

use std::path::PathBuf;

use ogive::GapOptions;
use ogive::jobs::{self, FillOptions};
use pyo3::prelude::*;
use serde_json::{Map, json};

use crate::messages::parse_all;
use crate::model::Model;
use crate::runner::Runner;
use crate::table::{Names, Table};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct FillCall {
    method: PathBuf,
    saved: Option<Py<Model>>,
    range: Vec<String>,
    independent: bool,
    every: Option<String>,
    horizon: usize,
    max_gap: Option<String>,
    samples: usize,
    steps: Option<usize>,
    seed: u64,
}

/// The filled table, the model, and a report on each output as JSON.
#[pyfunction]
pub fn fill(runner: Runner, table: &Table, names: Names, call: FillCall) -> PyResult<(Table, Model, String)> {
    let FillCall { method, saved, range, independent, every, horizon, max_gap, samples, steps, seed } = call;
    let (table, ranges, saved) = (table.0.clone(), parse_all(&range)?, saved.map(|model| model.get().0.clone()));
    let filled = runner.run(move |monitor| {
        let (method, loaded) = jobs::fill_model(&method)?;
        let fitting = GapOptions { method, independent, steps, seed, ..GapOptions::default() };
        let model = saved.as_deref().cloned().or(loaded);
        let options = FillOptions { roles: names.into(), ranges, fitting, model, every, horizon, max_gap, samples };
        jobs::fill(ogive::Table::clone(&table), &options, monitor)
    })?;
    let outputs = filled.model.schema().y.iter().zip(&filled.fills).map(|(name, fills)| {
        (name.clone(), json!({"filled": fills.rows.len(), "left_blank": fills.left_blank, "hidden": fills.hidden}))
    });
    let report = json!(outputs.collect::<Map<_, _>>()).to_string();
    Ok((filled.table.into(), filled.model.into(), report))
}
