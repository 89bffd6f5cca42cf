//! The summaries of a distribution, over arrays.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use ogive::Marginal;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::runner::Runner;

#[pyclass(frozen, module = "ogive._core")]
pub struct Predictive(pub Arc<ogive::Predictive>);

impl Predictive {
    fn points(&self, points: PyReadonlyArray1<i64>) -> PyResult<Vec<usize>> {
        let within = |&point: &i64| usize::try_from(point).ok().filter(|&point| point < self.0.len());
        let points: Option<Vec<usize>> = points.as_array().iter().map(within).collect();
        points.ok_or_else(|| PyIndexError::new_err("there is no such point"))
    }
}

#[pymethods]
impl Predictive {
    /// Reads what `to_json` wrote.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn range(&self) -> String {
        self.0.range().to_string()
    }

    fn select(&self, points: PyReadonlyArray1<i64>) -> PyResult<Self> {
        Ok(Self(Arc::new(self.0.select(self.points(points)?))))
    }

    /// A named summary of each of these points, given an argument for each.
    fn summary<'py>(
        &self,
        py: Python<'py>,
        runner: Runner,
        name: &str,
        points: PyReadonlyArray1<i64>,
        arguments: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let summary: fn(Marginal, f64) -> f64 = match name {
            "mean" => |marginal, _| marginal.mean(),
            "std" => |marginal, _| marginal.std(),
            "quantile" => |marginal, level| marginal.quantile(level),
            "cdf" => |marginal, y| marginal.cdf(y),
            "above" => |marginal, y| marginal.above(y),
            "log_prob" => |marginal, y| marginal.log_prob(y),
            "crps" => |marginal, y| marginal.crps(y),
            _ => return Err(PyValueError::new_err(format!("there is no summary '{name}'"))),
        };
        let (predictive, points, arguments) = (self.0.clone(), self.points(points)?, arguments.as_array().to_vec());
        let values = runner.run(move |_| {
            let pairs = points.into_par_iter().zip(arguments).with_min_len(256);
            Ok(pairs.map(|(point, argument)| summary(predictive.at(point), argument)).collect::<Vec<_>>())
        })?;
        Ok(values.into_pyarray(py))
    }

    /// The scores against one value for each point, as JSON.
    fn score(&self, runner: Runner, y: PyReadonlyArray1<f64>) -> PyResult<String> {
        let (predictive, y) = (self.0.clone(), y.as_array().to_vec());
        if y.len() != predictive.len() {
            return Err(PyValueError::new_err("there must be one value for each point"));
        }
        runner.run(move |_| Ok(serde_json::json!(predictive.score(&y)).to_string()))
    }
}
