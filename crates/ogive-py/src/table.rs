//! Columns of NumPy arrays to a table, and back.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use ogive::data::{Axis, CellType, Cells, ReadOptions, Roles, Values};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::messages::{parse, to_exception};

/// A blank among integers, as NaT is among times.
const BLANK: i64 = i64::MIN;
const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000;

/// A column as Python hands it over: its name, its kind, its data, and for times the nanoseconds in a tick.
type Offered<'py> = (String, String, Bound<'py, PyAny>, i64);

/// The names of the x, y, covariate and group columns.
#[derive(FromPyObject)]
pub struct Names(Vec<String>, Vec<String>, Vec<String>, Option<String>);

impl From<Names> for Roles {
    fn from(Names(x, y, covariates, group): Names) -> Self {
        Self { x, y, covariates, group }
    }
}

#[pyclass(frozen, module = "ogive._core")]
pub struct Table(pub Arc<ogive::Table>);

fn values(kind: &str, data: &Bound<PyAny>, tick: i64) -> PyResult<Values> {
    let numbers = || Ok::<_, PyErr>(data.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec());
    let integers = |unit: i64| {
        let scaled = |&value: &i64| (value != BLANK).then(|| i128::from(value) * i128::from(unit));
        Ok::<Vec<_>, PyErr>(data.extract::<PyReadonlyArray1<i64>>()?.as_array().iter().map(scaled).collect())
    };
    Ok(match kind {
        "numbers" => Values::Numbers(numbers()?),
        "integers" => Values::Integers(integers(1)?),
        "flags" => Values::Flags(integers(1)?.into_iter().map(|flag| Some(flag? != 0)).collect()),
        "times" if tick == NANOSECONDS_PER_DAY => {
            Values::Dates(integers(1)?.into_iter().map(|day| Some(day? as i64)).collect())
        }
        "times" | "zoned times" => Values::Times { nanoseconds: integers(tick)?, zoned: kind != "times" },
        "texts" => Values::Texts(data.extract::<Vec<PyBackedStr>>()?.iter().map(|text| &**text).collect()),
        _ => return Err(PyValueError::new_err(format!("there is no kind of column '{kind}'"))),
    })
}

#[pymethods]
impl Table {
    #[new]
    fn new(
        source: &str,
        columns: Vec<Offered>,
        missing: Vec<String>,
        dates: Option<&str>,
        decimal: Option<&str>,
    ) -> PyResult<Self> {
        let options = ReadOptions {
            missing,
            dates: dates.map(parse).transpose()?,
            decimal: decimal.map(parse).transpose()?,
            ..ReadOptions::default()
        };
        let columns = columns.into_iter().map(|(name, kind, data, tick)| Ok((name, values(&kind, &data, tick)?)));
        let table = ogive::Table::of_values(source, columns.collect::<PyResult<_>>()?).map_err(to_exception)?;
        // Python counts rows from 0.
        let lines = (0..table.rows() as u32).collect();
        Ok(table.with_options(&options).with_lines(lines).into())
    }

    fn names(&self) -> Vec<String> {
        self.0.columns().iter().map(|column| column.name.clone()).collect()
    }

    /// The position of a column, found as the command line finds it.
    fn find(&self, name: &str) -> PyResult<usize> {
        self.0.find(name).map_err(to_exception)
    }

    /// A column of flags or of numbers.
    fn column<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyAny>> {
        Ok(match &self.0.columns()[column].cells {
            Cells::Flags(flags) => PyArray1::from_slice(py, flags).into_any(),
            _ => self.0.numbers(column).map_err(to_exception)?.into_pyarray(py).into_any(),
        })
    }

    fn texts(&self, column: usize) -> Vec<String> {
        (0..self.0.rows()).map(|row| self.0.columns()[column].cells.text(row).into_owned()).collect()
    }

    /// A column of times, as ticks of this many nanoseconds since 1970 began.
    fn ticks<'py>(&self, py: Python<'py>, column: usize, tick: i64) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let times = self.0.values(column, CellType::Time { zoned: false, fine: true }).map_err(to_exception)?;
        let Values::Times { nanoseconds, .. } = times else { unreachable!("times were asked for") };
        let ticks = |since: Option<i128>| i64::try_from(since?.div_euclid(tick.into())).ok();
        Ok(PyArray1::from_iter(py, nanoseconds.into_iter().map(|since| ticks(since).unwrap_or(BLANK))))
    }

    /// A column of numbers or times, as numbers in the same order.
    fn positions<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let axis = Axis::infer(&self.0, name).map_err(to_exception)?;
        Ok(PyArray1::from_iter(py, axis.encode(&self.0).map_err(to_exception)?.into_iter().map(|at| axis.decode(at))))
    }

    /// For a table that grew out of another: the row there that each row is, or follows.
    fn origins<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, (0..self.0.rows()).map(|row| self.0.line(row) as i64))
    }

    /// Whether each cell of a column is the one in its row of origin.
    fn inherited<'py>(&self, py: Python<'py>, earlier: &Self, column: usize) -> Bound<'py, PyArray1<bool>> {
        let (now, before) = (&self.0.columns()[column].cells, &earlier.0.columns()[column].cells);
        PyArray1::from_iter(py, (0..self.0.rows()).map(|row| now.text(row) == before.text(self.0.line(row))))
    }
}

impl From<ogive::Table> for Table {
    fn from(table: ogive::Table) -> Self {
        Self(Arc::new(table))
    }
}
