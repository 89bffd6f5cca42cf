//! Suggesting experiments.

use ogive::data::CellType;
use ogive::jobs::{self, SuggestOptions};
use pyo3::prelude::*;

use crate::messages::parse;
use crate::runner::Runner;
use crate::table::Table;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SuggestCall {
    y: String,
    maximize: bool,
    space: Vec<String>,
    constraints: Vec<String>,
    count: usize,
    acquisition: Option<String>,
    model: Option<String>,
    seed: u64,
}

/// The suggestions, and the name of each column's Python type.
#[pyfunction]
pub fn suggest(runner: Runner, trials: Option<&Table>, call: SuggestCall) -> PyResult<(Table, Vec<&'static str>)> {
    let SuggestCall { y, maximize, space, constraints, count, acquisition, model, seed } = call;
    let (acquisition, model) =
        (acquisition.as_deref().map(parse).transpose()?, model.as_deref().map(parse).transpose()?);
    let options = SuggestOptions { y, maximize, space, constraints, count, acquisition, model, seed };
    let trials = trials.map(|table| table.0.clone());
    let suggested = runner.run(move |monitor| jobs::suggest(trials.as_deref(), &options, monitor))?;
    let types = suggested.cell_types().into_iter().map(|cell_type| match cell_type {
        CellType::Integer => "int",
        CellType::Number => "float",
        _ => "str",
    });
    Ok((suggested.into(), types.collect()))
}
