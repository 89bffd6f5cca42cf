//! Conditioning by Cholesky factorisation, for any kernel.

use std::f64::consts::TAU;

use faer::Mat;
use rayon::prelude::*;

use super::{GaussianProcess, Kernel, Sample};
use crate::linalg::{Cholesky, dot, product};
use crate::{Error, Result};

/// The covariance of this many values takes 800 MB.
pub const MOST_ROWS: usize = 10_000;

/// A process given one function's values.
#[derive(Clone, Debug)]
pub(crate) struct Conditioned {
    process: GaussianProcess,
    sample: Sample,
    points: Mat<f64>,
    /// Of A = K + noise.
    factor: Cholesky,
    /// A^-1 y.
    alpha: Vec<f64>,
}

/// A row for each point, stored by columns.
fn by_columns(x: &[f64], dims: usize) -> Mat<f64> {
    Mat::from_fn(x.len() / dims, dims, |point, input| x[point * dims + input])
}

impl Kernel {
    /// The lower triangle of some points' covariance.
    fn among(&self, x: &[f64], dims: usize) -> Mat<f64> {
        let (points, count) = (by_columns(x, dims), x.len() / dims);
        let mut covariance = Mat::zeros(count, count);
        for (j, point) in x.chunks(dims).enumerate() {
            covariance.col_as_slice_mut(j)[j..].copy_from_slice(&self.covariances(point, points.subrows(j, count - j)));
        }
        covariance
    }
}

impl GaussianProcess {
    /// Factorises the covariance of noisy values at the sample's points. `extra_noise` may be empty.
    pub(crate) fn factorise(&self, sample: &Sample, extra_noise: &[f64]) -> Result<Cholesky> {
        let n = sample.x.len() / sample.dims;
        if n > MOST_ROWS {
            return Err(Error::Unsuitable(format!("an exact GP takes at most {MOST_ROWS} rows, and there are {n}")));
        }
        let mut a = self.kernel.among(&sample.x, sample.dims);
        (0..n).for_each(|j| a[(j, j)] += self.noise + extra_noise.get(j).unwrap_or(&0.0));
        Cholesky::new(a.as_ref())
    }
}

impl Conditioned {
    pub fn new(process: &GaussianProcess, sample: Sample, extra_noise: &[f64]) -> Result<Self> {
        let factor = process.factorise(&sample, extra_noise)?;
        Ok(Self {
            process: process.clone(),
            alpha: factor.solve(&sample.y),
            factor,
            points: by_columns(&sample.x, sample.dims),
            sample,
        })
    }

    /// The mean at each point, and L^-1 k as a column for each.
    fn project(&self, x: &[f64]) -> (Vec<f64>, Mat<f64>) {
        let mut cross = Mat::zeros(self.alpha.len(), x.len() / self.sample.dims);
        for (j, point) in x.chunks(self.sample.dims).enumerate() {
            cross.col_as_slice_mut(j).copy_from_slice(&self.process.kernel.covariances(point, self.points.as_ref()));
        }
        let means = (0..cross.ncols()).map(|j| dot(cross.col_as_slice(j), &self.alpha)).collect();
        self.factor.whiten(cross.as_mut());
        (means, cross)
    }

    /// The mean, k' A^-1 y, and the variance, k(x, x) + noise - k' A^-1 k, of a new observation at each point.
    pub fn predict(&self, x: &[f64]) -> Vec<(f64, f64)> {
        let dims = self.sample.dims;
        let chunk = |x: &[f64]| {
            let ((means, cross), prior) = (self.project(x), self.process.kernel.covariance(&x[..dims], &x[..dims]));
            let variance = |j: usize| {
                (prior - dot(cross.col_as_slice(j), cross.col_as_slice(j))).max(1e-14 * prior) + self.process.noise
            };
            means.into_iter().enumerate().map(|(j, mean)| (mean, variance(j))).collect::<Vec<_>>()
        };
        x.par_chunks(128 * dims).flat_map_iter(chunk).collect()
    }

    /// The mean of the function at some points, and the factor of its covariance, with noise if asked.
    pub fn joint(&self, x: &[f64], noisy: bool) -> Result<(Vec<f64>, Cholesky)> {
        let count = x.len() / self.sample.dims;
        if count > MOST_ROWS {
            return Err(Error::Unsuitable(format!(
                "a GP draws at most {MOST_ROWS} rows together, and {count} were asked for. Sample fewer, or use predict"
            )));
        }
        let ((means, cross), mut covariance) = (self.project(x), self.process.kernel.among(x, self.sample.dims));
        // Rounding error is relative to the prior's variance, not to what is left of it.
        (0..count)
            .for_each(|j| covariance[(j, j)] += 1e-10 * covariance[(j, j)] + f64::from(noisy) * self.process.noise);
        covariance -= product(cross.transpose(), cross.as_ref());
        Ok((means, Cholesky::new(covariance.as_ref())?))
    }

    /// The mean and variance of each observation, given all the others.
    pub fn leave_one_out(&self) -> Vec<(f64, f64)> {
        let inverse = self.factor.inverse();
        (0..self.alpha.len())
            .map(|i| (self.sample.y[i] - self.alpha[i] / inverse[(i, i)], 1.0 / inverse[(i, i)]))
            .collect()
    }

    /// log N(y | 0, A).
    pub fn log_evidence(&self) -> f64 {
        -0.5 * (dot(&self.sample.y, &self.alpha) + self.factor.log_determinant() + self.alpha.len() as f64 * TAU.ln())
    }

    /// The evidence's slopes, tr((alpha alpha' - A^-1) dA) / 2: along the kernel's parameters, then log noise.
    pub fn evidence_slopes(&self, parameters: usize) -> Vec<f64> {
        let (inverse, count, mut slopes) = (self.factor.inverse(), self.alpha.len(), vec![0.0; parameters]);
        for j in 0..count {
            let below = self.alpha[j..].iter().zip(&inverse.col_as_slice(j)[j..]);
            let mut weights: Vec<f64> = below.map(|(alpha, inverse)| alpha * self.alpha[j] - inverse).collect();
            weights[0] *= 0.5;
            let others = self.points.subrows(j, count - j);
            let noise = self.process.kernel.add_slopes(self.sample.point(j), others, &weights, &mut slopes);
            noise[0] += weights[0] * self.process.noise;
        }
        slopes
    }
}
