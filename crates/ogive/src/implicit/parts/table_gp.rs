//! A Gaussian process for a table's standardised columns: the model `gp`, and the prior of `fbnn-gp`.

use crate::Result;
use crate::gp::{GaussianProcess, Kernel, Sample, Shape};
use crate::ops::Matrix;
use crate::statistics::spread_out;

/// Hyperparameters are fitted to about this many rows, or to fewer where the columns are many.
const FITTED_ROWS: usize = 400;
const FITTED_CELLS: usize = 6000;
/// A length scale for each input needs this many rows for each. With fewer it explains noise.
const ROWS_PER_LENGTHSCALE: usize = 5;

impl Sample {
    pub fn of(x: &Matrix, y: &[f32]) -> Self {
        let wide = |values: &[f32]| values.iter().map(|&value| f64::from(value)).collect();
        Self { dims: x.cols, x: wide(&x.data), y: wide(y) }
    }

    /// The rows that hyperparameters are fitted to.
    pub fn fitted_rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        spread_out(self.y.len(), (FITTED_CELLS / self.dims).clamp(FITTED_ROWS / 4, FITTED_ROWS))
    }
}

impl GaussianProcess {
    /// The process of this shape with the greatest marginal likelihood, on a part of the rows if they are many.
    pub(crate) fn for_table(sample: &Sample, shape: Shape) -> Result<Self> {
        let mut rows: Vec<usize> = sample.fitted_rows().collect();
        rows.sort_by(|&a, &b| sample.point(a)[0].total_cmp(&sample.point(b)[0]));
        let count = if rows.len() >= ROWS_PER_LENGTHSCALE * sample.dims { sample.dims } else { 1 };
        let kernel = Kernel::Radial { shape, variance: 1.0, lengthscales: vec![(sample.dims as f64).sqrt(); count] };
        Self { kernel, noise: 0.1 }.fit_samples(&[sample.select(rows.into_iter())])
    }
}
