//! Training neural processes, and scoring them on many tasks.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use numpy::PyReadonlyArray2;
use ogive::jobs::{self, TaskOptions};
use ogive::{Error, Observations, Task, TrainOptions};
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use serde_json::json;

use crate::messages::{parse, parse_all};
use crate::model::Model;
use crate::pictures::Album;
use crate::runner::Runner;
use crate::table::{Names, Table};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TrainCall {
    model: String,
    reference: bool,
    steps: Option<usize>,
    batch_size: Option<usize>,
    components: Option<usize>,
    checkpoint: Option<PathBuf>,
    seed: u64,
}

impl TrainCall {
    fn options(self) -> PyResult<TrainOptions> {
        let Self { model, reference, steps, batch_size, components, checkpoint, seed } = self;
        Ok(TrainOptions { model: parse(&model)?, reference, steps, batch_size, components, checkpoint, seed })
    }
}

#[pyfunction]
pub fn train(runner: Runner, table: &Table, names: Names, ranges: Vec<String>, call: TrainCall) -> PyResult<Model> {
    let (table, roles, ranges, options) = (table.0.clone(), names.into(), parse_all(&ranges)?, call.options()?);
    runner.run(move |monitor| jobs::train(&table, &roles, &ranges, &options, monitor)).map(Model::from)
}

#[pyfunction]
pub fn train_on_prior(runner: Runner, prior: &str, call: TrainCall) -> PyResult<Model> {
    let (prior, options) = (parse(prior)?, call.options()?);
    runner.run(move |monitor| jobs::train_on_prior(prior, &options, monitor)).map(Model::from)
}

#[pyfunction]
pub fn train_on_images(runner: Runner, album: Album, size: Option<usize>, call: TrainCall) -> PyResult<Model> {
    let options = call.options()?;
    runner.run(move |monitor| jobs::train_on_images(&album.load(size, usize::MAX)?, &options, monitor)).map(Model::from)
}

/// From the context's x and y, then the targets'.
fn task(arrays: Bound<PyAny>) -> PyResult<Task> {
    let arrays: [PyReadonlyArray2<f64>; 4] = arrays.extract()?;
    let [xc, yc, xt, yt] = arrays.map(|array| array.as_array().to_owned());
    Ok(Task { context: Observations::new(xc, yc), targets: Observations::new(xt, yt) })
}

/// An exception in the iterator ends the training, and is raised as it was.
#[pyfunction]
pub fn train_on_tasks(runner: Runner, tasks: Py<PyIterator>, call: TrainCall) -> PyResult<Model> {
    let (options, raised) = (call.options()?, Arc::new(OnceLock::<PyErr>::new()));
    let keep = raised.clone();
    let next = move || {
        let found = Python::try_attach(|py| tasks.bind(py).clone().next().map(|arrays| task(arrays?)))??;
        Some(found.map_err(|exception| {
            keep.set(exception).ok();
            Error::Interrupted
        }))
    };
    // A simulator may itself call this package, and must not wait for the threads that are waiting for it.
    let trained = runner.run_apart(move |monitor| jobs::train_on_tasks(std::iter::from_fn(next), &options, monitor));
    Python::attach(|py| raised.get().map_or(trained.map(Model::from), |exception| Err(exception.clone_ref(py))))
}

/// What `ogive evaluate --prior --json` prints.
#[pyfunction]
pub fn evaluate_prior(
    runner: Runner,
    model: &Model,
    prior: &str,
    tasks: usize,
    joint: bool,
    seed: u64,
) -> PyResult<String> {
    let (model, prior, options) = (model.0.clone(), parse(prior)?, TaskOptions { tasks, joint, seed });
    runner.run(move |monitor| Ok(json!(jobs::evaluate_prior(&model, prior, options, monitor)?).to_string()))
}

/// What `ogive evaluate --images --json` prints.
#[pyfunction]
pub fn evaluate_images(
    runner: Runner,
    model: &Model,
    album: Album,
    size: Option<usize>,
    tasks: usize,
    joint: bool,
    seed: u64,
) -> PyResult<String> {
    let (model, options) = (model.0.clone(), TaskOptions { tasks, joint, seed });
    runner.run(move |monitor| {
        Ok(json!(jobs::evaluate_images(&model, &album.load(size, tasks)?, options, monitor)?).to_string())
    })
}

#[pyfunction]
pub fn simulate(runner: Runner, prior: &str, tasks: usize, points: usize, seed: u64) -> PyResult<Table> {
    let prior = parse(prior)?;
    runner.run(move |_| jobs::simulate(prior, tasks, points, seed)).map(Table::from)
}
