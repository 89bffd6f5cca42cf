//! The plain arrays that every model takes.

use ndarray::{Array2, Axis};

/// Which series or map each row belongs to.
#[derive(Clone, Debug)]
pub struct Groups {
    /// The groups' names. Dates and numbers are in their natural order.
    pub names: Vec<String>,
    /// For each row, an index into `names`.
    pub of_row: Vec<u32>,
}

impl Groups {
    /// One unnamed group that holds every row.
    pub fn single(rows: usize) -> Self {
        Self { names: vec![String::new()], of_row: vec![0; rows] }
    }

    /// The rows of each group, in ascending order.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.names.len()];
        for (row, &group) in self.of_row.iter().enumerate() {
            rows[group as usize].push(row);
        }
        rows
    }
}

/// The places where values were observed, or are wanted. NaN marks a blank covariate.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Rows by input dimensions.
    pub x: Array2<f64>,
    /// Rows by covariates.
    pub covariates: Array2<f64>,
    /// The series or map of each row.
    pub groups: Groups,
}

impl Inputs {
    /// Inputs in a single group, with no covariates.
    pub fn new(x: Array2<f64>) -> Self {
        let rows = x.nrows();
        Self { x, covariates: Array2::zeros((rows, 0)), groups: Groups::single(rows) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.x.nrows()
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let of_row = rows.iter().map(|&row| self.groups.of_row[row]).collect();
        Self {
            x: self.x.select(Axis(0), rows),
            covariates: self.covariates.select(Axis(0), rows),
            groups: Groups { names: self.groups.names.clone(), of_row },
        }
    }

    /// The rows of each group, ordered by x.
    pub fn sorted_rows(&self) -> Vec<Vec<usize>> {
        let mut groups = self.groups.rows();
        for rows in &mut groups {
            rows.sort_by(|&a, &b| {
                let mut orders = (0..self.x.ncols()).map(|d| self.x[[a, d]].total_cmp(&self.x[[b, d]]));
                orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        groups
    }
}

/// Inputs with their values. NaN marks a blank.
#[derive(Clone, Debug)]
pub struct Observations {
    /// Where each row lies.
    pub inputs: Inputs,
    /// Rows by outputs.
    pub y: Array2<f64>,
}

impl Observations {
    /// Observations in a single group, with no covariates.
    pub fn new(x: Array2<f64>, y: Array2<f64>) -> Self {
        Self { inputs: Inputs::new(x), y }
    }

    /// One output over one input.
    pub fn series(x: &[f64], y: &[f64]) -> Self {
        let column = |values: &[f64]| Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row]);
        Self::new(column(x), column(y))
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { inputs: self.inputs.select(rows), y: self.y.select(Axis(0), rows) }
    }

    /// The rows where `output` has a value.
    pub fn observed_rows(&self, output: usize) -> Vec<usize> {
        (0..self.y.nrows()).filter(|&row| !self.y[[row, output]].is_nan()).collect()
    }
}
