//! Priors that the caller writes.

use std::sync::Arc;

use super::{Functions, Sampler};
use crate::network::{Bound, Kind, Layout, Parameter};
use crate::ops::{Matrix, Tensor};
use crate::random::Random;

/// An implicit process: f(x) = g(parameters, z, x), where z is standard normal noise.
///
/// SIP only samples it, and learns its parameters. It sees each input standardised, and its values
/// are those of the standardised target. See [`Regressor::fit_with_prior`](crate::Regressor::fit_with_prior).
pub trait ImplicitPrior: Send + Sync {
    /// The parameters' starting values. There may be none.
    fn start(&self) -> Vec<f64>;

    /// The length of z.
    fn noise_length(&self) -> usize;

    /// The value at `x` of the function that `z` picks.
    fn value(&self, parameters: &[f64], z: &[f64], x: &[f64]) -> f64;

    /// Writes the value's derivatives: along each parameter, then along each input.
    ///
    /// Central differences serve unless this is overridden, which pays with many parameters.
    fn slopes(&self, parameters: &[f64], z: &[f64], x: &[f64], slopes: &mut [f64]) {
        const STEP: f64 = 1e-5;
        let mut point = [parameters, x].concat();
        for (at, slope) in slopes.iter_mut().enumerate() {
            let mut moved = |step: f64| {
                point[at] += step;
                self.value(&point[..parameters.len()], z, &point[parameters.len()..])
            };
            *slope = (moved(STEP) - moved(-2.0 * STEP)) / (2.0 * STEP);
            point[at] += STEP;
        }
    }

    /// How many functions the covariance is estimated from. The paper preset has its own number.
    fn draws(&self) -> usize {
        64
    }
}

/// A caller's prior on the tape.
pub struct Custom {
    prior: Arc<dyn ImplicitPrior>,
    start: Vec<f64>,
    /// How far each parameter has moved from its start.
    shifts: Parameter,
}

impl Custom {
    pub fn new(layout: &mut Layout, prior: Arc<dyn ImplicitPrior>) -> Self {
        let start = prior.start();
        Self { shifts: layout.add("prior.shifts", (1, start.len()), Kind::Free, (0.0, 0.0)), start, prior }
    }
}

fn wide_rows(matrix: &Matrix) -> Vec<Vec<f64>> {
    (0..matrix.rows).map(|row| matrix.row(row).iter().map(|&value| f64::from(value)).collect()).collect()
}

impl Sampler for Custom {
    fn draw(&self, weights: &Bound, points: &[Tensor], count: usize, random: &mut Random) -> Functions {
        let (prior, shifts, x) = (self.prior.clone(), &weights[self.shifts], Tensor::stacked(points));
        let parameters: Vec<f64> =
            self.start.iter().zip(&shifts.data).map(|(start, &shift)| start + f64::from(shift)).collect();
        let (noise, rows) = (wide_rows(&Matrix::gaussian(count, prior.noise_length(), random)), wide_rows(&x));
        let values =
            Matrix::from_fn(count, x.rows, |draw, at| prior.value(&parameters, &noise[draw], &rows[at]) as f32);
        let inputs = x.cols;
        Functions::of_draws(&Tensor::record(values, &[shifts, &x], move |gradient, to| {
            let (mut by_parameters, mut by_x) = (Matrix::zeros(1, parameters.len()), Matrix::zeros(rows.len(), inputs));
            let mut slopes = vec![0.0; parameters.len() + inputs];
            for (draw, z) in noise.iter().enumerate() {
                for (at, x) in rows.iter().enumerate() {
                    prior.slopes(&parameters, z, x, &mut slopes);
                    let sums = by_parameters.data.iter_mut().chain(by_x.row_mut(at));
                    sums.zip(&slopes).for_each(|(sum, &slope)| *sum += gradient[(draw, at)] * slope as f32);
                }
            }
            to.add(0, by_parameters);
            to.add(1, by_x);
        }))
    }
}
