//! Models, their files, and what they answer.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray3};
use ogive::jobs::{self, PredictOptions};
use ogive::{Draws, ModelKind, Monitor};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::messages::{parse_all, to_exception};
use crate::predictive::Predictive;
use crate::runner::Runner;
use crate::table::Table;

#[pyclass(frozen, module = "ogive._core")]
pub struct Model(pub Arc<ogive::Model>);

impl From<ogive::Model> for Model {
    fn from(model: ogive::Model) -> Self {
        Self(Arc::new(model))
    }
}

#[pymethods]
impl Model {
    /// From the bytes of a model file. Pickles hold those.
    #[new]
    fn new(runner: Runner, data: Vec<u8>) -> PyResult<Self> {
        runner.run(move |_| ogive::Model::from_bytes("the pickle", &data)).map(Self::from)
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(to_exception)
    }

    #[staticmethod]
    fn load(runner: Runner, path: PathBuf) -> PyResult<Self> {
        runner.run(move |_| ogive::Model::load(&path)).map(Self::from)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(to_exception)
    }

    /// The command that made it.
    fn made_by(&self) -> &'static str {
        match self.0.kind() {
            ModelKind::Gaps(_) => "fill",
            ModelKind::Table(_) => "fit",
            _ => "train",
        }
    }

    /// What `ogive info --json` prints.
    fn info(&self) -> String {
        Value::from(jobs::info(&self.0)).to_string()
    }

    fn offered_columns(&self) -> Vec<String> {
        self.0.offered_columns().to_vec()
    }

    fn posterior(&self, runner: Runner, context: Option<&Table>, ranges: Vec<String>) -> PyResult<Posterior> {
        let (model, context, ranges) = (self.0.clone(), context.map(|table| table.0.clone()), parse_all(&ranges)?);
        runner.run(move |monitor| {
            let model = ogive::Model::clone(&model).within(&ranges, context.as_deref())?;
            let posterior = model.posterior(context.as_deref(), monitor)?;
            Ok(Posterior(Arc::new(Ready { model, posterior })))
        })
    }
}

struct Ready {
    model: ogive::Model,
    posterior: Box<dyn ogive::Posterior>,
}

impl Ready {
    fn distribution(
        &self,
        table: &ogive::Table,
        output: usize,
        monitor: &dyn Monitor,
    ) -> ogive::Result<ogive::Predictive> {
        let inputs = self.model.schema().inputs(table)?;
        jobs::caution(self.model.schema(), &*self.posterior, &inputs, monitor)?;
        self.posterior.predict(&inputs, output)
    }
}

#[pyclass(frozen, module = "ogive._core")]
pub struct Posterior(Arc<Ready>);

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[pymethods]
impl Posterior {
    fn distribution(&self, runner: Runner, table: &Table, output: usize) -> PyResult<Predictive> {
        let (ready, table) = (self.0.clone(), table.0.clone());
        let predictive = runner.run(move |monitor| ready.distribution(&table, output, monitor))?;
        Ok(Predictive(Arc::new(predictive)))
    }

    /// The mean and the standard deviation. Only a batch of whole distributions is held at a time.
    fn moments<'py>(
        &self,
        py: Python<'py>,
        runner: Runner,
        table: &Table,
        output: usize,
    ) -> PyResult<(Vector<'py>, Vector<'py>)> {
        let (ready, table) = (self.0.clone(), table.0.clone());
        let (mean, std) = runner.run(move |monitor| {
            let mut moments: (Vec<f64>, Vec<f64>) = Default::default();
            for batch in jobs::batches(&table, monitor) {
                moments.extend(ready.distribution(&batch?, output, monitor)?.map(|_, marginal| marginal.moments()));
            }
            Ok(moments)
        })?;
        Ok((mean.into_pyarray(py), std.into_pyarray(py)))
    }

    /// The table with the columns that `ogive predict` adds.
    fn predict(
        &self,
        runner: Runner,
        table: &Table,
        quantiles: Vec<f64>,
        above: Option<f64>,
        mark_far: bool,
    ) -> PyResult<Table> {
        let (ready, table, options) = (self.0.clone(), table.0.clone(), PredictOptions { quantiles, above, mark_far });
        let predicted = runner.run(move |monitor| {
            options.check(&ready.model, monitor)?;
            let predict = |batch| jobs::predict(ready.model.schema(), &*ready.posterior, batch, &options, monitor);
            let mut batches = jobs::batches(&table, monitor).map(|batch| predict(batch?));
            let mut all = batches.next().expect("every table has a batch")?;
            batches.try_for_each(|batch| batch.map(|batch| all.append(&batch)))?;
            Ok(all)
        });
        predicted.map(Table::from)
    }

    /// Draws by rows by outputs.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        runner: Runner,
        table: &Table,
        count: usize,
        noiseless: bool,
        seed: u64,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let (ready, table, draws) = (self.0.clone(), table.0.clone(), Draws { count, noiseless, seed });
        let values = runner.run(move |monitor| {
            let inputs = ready.model.schema().inputs(&table)?;
            jobs::caution(ready.model.schema(), &*ready.posterior, &inputs, monitor)?;
            ready.posterior.sample(&inputs, draws)
        })?;
        Ok(values.into_pyarray(py))
    }

    /// What `ogive evaluate --json` prints.
    fn evaluate(
        &self,
        runner: Runner,
        table: &Table,
        by: Option<String>,
        importance: bool,
        joint: bool,
        seed: u64,
    ) -> PyResult<String> {
        let (ready, table) = (self.0.clone(), table.0.clone());
        runner.run(move |monitor| {
            let options = jobs::EvidenceOptions { by, importance, joint, seed };
            Ok(json!(jobs::evidence(ready.model.schema(), &*ready.posterior, &table, &options, monitor)?).to_string())
        })
    }
}
