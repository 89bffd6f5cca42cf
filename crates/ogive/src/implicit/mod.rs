//! Sparse implicit processes, and the methods that they are measured against.
//!
//! A method is a loss and a forecast, built from shared `priors` and `parts`. Everything here is in
//! standardised units. Inputs are points by columns; whatever is computed from them has a column
//! for each point and a row for each draw.

mod design;
mod methods;
mod options;
mod parts;
mod priors;

pub(crate) use design::Design;
pub use options::{Divergence, FitOptions, TableModel, TablePreset};
pub use priors::ImplicitPrior;

use crate::Result;
use crate::network::{Bound, Parameter, Weights};
use crate::ops::{Matrix, Tensor};
use crate::random::Random;

/// Training rows.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub x: Matrix,
    pub y: Vec<f32>,
    /// The variance of each y's known measurement error.
    pub known_noise: Vec<f32>,
}

impl Rows {
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f32]| rows.iter().map(|&row| values[row]).collect();
        Self { x: self.x.rows_at(rows), y: pick(&self.y), known_noise: pick(&self.known_noise) }
    }
}

/// Rows that are ready for a loss.
pub(crate) struct Batch {
    pub x: Tensor,
    pub y: Vec<f32>,
    pub known_noise: Tensor,
    /// What the KL is multiplied by: its warm-up factor, over the number of training rows.
    pub kl_weight: f32,
}

impl Batch {
    pub fn new(Rows { x, y, known_noise }: Rows, kl_weight: f32) -> Self {
        Self {
            x: Tensor::constant(x),
            known_noise: Tensor::constant(Matrix::new(1, y.len(), known_noise)),
            y,
            kl_weight,
        }
    }

    /// The negative of the objective for each row: weighted KL, less the mean alpha term.
    pub fn loss(&self, forecast: &Forecast, alpha: f32, kl: &Tensor) -> Tensor {
        let fit =
            forecast.means.alpha_term(&forecast.variance, &forecast.noise.plus(&self.known_noise), &self.y, alpha);
        kl.scaled(self.kl_weight).minus(&fit.mean())
    }
}

/// The equal-weight mixture of N(mean_r, variance + noise) at each point.
pub(crate) struct Forecast {
    pub means: Tensor,
    /// Of the function, about each mean.
    pub variance: Tensor,
    pub noise: Tensor,
    /// The last hidden layer, as points by units, where the mean is linear in one.
    pub hidden: Option<Tensor>,
}

impl Forecast {
    /// One component for each whole function.
    fn of_functions(values: Tensor, log_noise: &Tensor) -> Self {
        let variance = Tensor::constant(Matrix::zeros(1, values.cols));
        Self { noise: noise_variance(log_noise, values.cols), means: values, variance, hidden: None }
    }
}

/// From one log variance, or one for each point. The bounds keep f32 arithmetic sound.
fn noise_variance(log_noise: &Tensor, points: usize) -> Tensor {
    Tensor::constant(Matrix::filled(1, points, 1e-6)).plus(&log_noise.clamped(-30.0, 6.0).exp())
}

/// A way to infer a function. Its weights live outside it, in the layout that it was built on.
pub(crate) trait Method: Send + Sync {
    /// Finishes the starting weights, and takes what it needs from the training rows.
    fn start(&mut self, _weights: &mut Weights, _data: &Rows, _random: &mut Random) -> Result<()> {
        Ok(())
    }

    /// What to minimise. It leaves the classifier's weights still.
    fn loss(&self, weights: &Bound, batch: &Batch, random: &mut Random) -> Result<Tensor>;

    /// Whether a classifier learns before this step.
    fn trains_classifier(&self, _step: usize) -> bool {
        false
    }

    /// The classifier's cross-entropy. It leaves all other weights still.
    fn classifier_loss(&self, _weights: &Bound, _random: &mut Random) -> Result<Tensor> {
        Ok(Tensor::scalar(0.0))
    }

    /// The prediction. Its draws are the same at every call.
    fn forecast(&self, weights: &Bound, x: &Tensor) -> Result<Forecast>;

    /// Rows whose sum, with standard normal coefficients, is a function with the forecast's `variance`.
    fn loadings(&self, _weights: &Bound, x: &Tensor) -> Result<Matrix> {
        Ok(Matrix::zeros(0, x.rows))
    }

    /// Functions from the prior, if it is one over functions.
    fn prior_draws(&self, _weights: &Bound, _x: &Tensor) -> Option<Tensor> {
        None
    }

    /// The width of a forecast's `hidden`.
    fn hidden_units(&self) -> Option<usize> {
        None
    }

    fn inducing_points(&self) -> Option<Parameter> {
        None
    }
}
