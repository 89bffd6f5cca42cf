//! Calibration on held-out rows: each component becomes a core and a heavier tail.

use serde::{Deserialize, Serialize};

use crate::implicit::{Forecast, Rows};
use crate::minimise::minimise;
use crate::ops::{Matrix, Shared, Tape, Tensor};

/// A member's forecasts of rows that it never trained on.
pub(super) struct HeldOut {
    means: Shared,
    /// Of each component, with its noise.
    variance: Shared,
    known_noise: Shared,
    y: Vec<f32>,
}

/// The variance of a calibrated component: `factor` times the forecast's, plus `floor`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Widening {
    pub factor: f32,
    pub floor: f32,
}

impl Widening {
    pub fn of(self, variance: f32) -> f32 {
        self.factor * variance + self.floor
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Spread {
    pub core: Widening,
    /// The tail's probability and its variance, which is never below the core's.
    pub tail: Option<(f32, Widening)>,
}

/// Where the logs of the five numbers start, and are weakly pulled to: the core's factor and its floor
/// as a share of the mean squared error, what the tail adds to each, and the odds of the tail.
const START: [f64; 5] = [0.0, -4.0, 1.3, -2.0, -2.0];

impl HeldOut {
    pub fn new(forecast: &Forecast, rows: &Rows) -> Self {
        Self {
            means: forecast.means.value.clone(),
            variance: forecast.variance.plus(&forecast.noise).value,
            known_noise: Matrix::new(1, rows.y.len(), rows.known_noise.clone()).into(),
            y: rows.y.clone(),
        }
    }

    /// The mean squared error beyond what is known to be measurement error.
    fn squared_error(&self) -> f32 {
        let centres = Tensor::constant(self.means.clone()).row_mean();
        let errors = centres.data.iter().zip(&self.y).zip(&self.known_noise.data);
        let unexplained = errors.map(|((centre, y), known)| ((centre - y).powi(2) - 4.0 * known).max(0.0));
        unexplained.sum::<f32>() / self.y.len() as f32 + 1e-12
    }

    /// The sum of the log densities, given the five numbers in a row, with the floors as variances.
    fn log_likelihood(&self, numbers: &Tensor, tailed: bool) -> Tensor {
        let [means, variance, known] =
            [&self.means, &self.variance, &self.known_noise].map(|part| Tensor::constant(part.clone()));
        let number = |at: usize| numbers.block(0..1, at..at + 1);
        let core = variance.by(&number(0)).plus(&number(1));
        let in_core = means.alpha_term(&known, &core, &self.y, 1.0);
        if !tailed {
            return in_core.sum();
        }
        let in_tail = means.alpha_term(&known, &variance.by(&number(2)).plus(&number(3)).plus(&core), &self.y, 1.0);
        // ln((core + odds tail) / (1 + odds)), from the tail's side, which is never the far smaller one.
        let in_tail = in_tail.plus(&number(4).ln());
        in_core.minus(&in_tail).softplus().plus(&in_tail).minus(&number(4).affine(1.0, 1.0).ln()).sum()
    }

    /// The mean log loss under the best of a few calibrations. It forgives what calibration will repair.
    pub fn forgiving_loss(&self) -> f64 {
        let error = self.squared_error();
        let loss = |factor: f32| {
            let numbers = Tensor::constant(Matrix::new(1, 5, vec![factor, 0.0, 3.0 * factor, error, 1.0 / 9.0]));
            -f64::from(self.log_likelihood(&numbers, true).data[0]) / self.y.len() as f64
        };
        [1.0, 2.0, 4.0, 8.0].map(loss).into_iter().fold(f64::MAX, f64::min)
    }
}

impl Spread {
    pub const NONE: Self = Self { core: Widening { factor: 1.0, floor: 0.0 }, tail: None };

    /// The calibration under which the held-out rows are likeliest.
    pub fn fit(folds: &[HeldOut], tailed: bool) -> Self {
        let rows = folds.iter().map(|fold| fold.y.len()).sum::<usize>() as f64;
        let error = folds.iter().map(HeldOut::squared_error).sum::<f32>() / folds.len() as f32;
        let numbers = |logs: &[f64]| -> Vec<f32> {
            logs.iter()
                .zip([1.0, error, 1.0, error, 1.0])
                .map(|(log, unit)| unit * log.clamp(-20.0, 20.0).exp() as f32)
                .collect()
        };
        let best = minimise(START.to_vec(), 30, |logs| {
            let (tape, values) = (Tape::default(), numbers(logs));
            let leaf = tape.leaf(Matrix::new(1, 5, values.clone()).into());
            let total =
                folds.iter().fold(Tensor::scalar(0.0), |sum, fold| sum.plus(&fold.log_likelihood(&leaf, tailed)));
            let offsets: Vec<f64> = logs.iter().zip(START).map(|(log, start)| log - start).collect();
            let loss = 0.2 * crate::linalg::dot(&offsets, &offsets) - f64::from(total.data[0]);
            let slopes = tape.gradients(total).remove(0).unwrap_or_else(|| Matrix::zeros(1, 5)).data;
            (loss / rows, (0..5).map(|at| (0.4 * offsets[at] - f64::from(slopes[at] * values[at])) / rows).collect())
        });
        let n = numbers(&best);
        let tail = (n[4] / (1.0 + n[4]), Widening { factor: n[0] + n[2], floor: n[1] + n[3] });
        Self { core: Widening { factor: n[0], floor: n[1] }, tail: tailed.then_some(tail) }
    }
}
