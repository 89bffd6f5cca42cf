//! Conditioning by Cholesky factorisation, for any kernel.

use std::f64::consts::TAU;

use faer::Mat;
use rayon::prelude::*;

use super::{GaussianProcess, Sample};
use crate::linalg::{Cholesky, dot, product};
use crate::{Error, Result};

/// The covariance of this many values takes 800 MB.
pub const MOST_ROWS: usize = 10_000;

fn check_rows(rows: usize) -> Result<()> {
    if rows > MOST_ROWS {
        return Err(Error::Unsuitable(format!("an exact GP takes at most {MOST_ROWS} rows, and there are {rows}")));
    }
    Ok(())
}

/// A process given one function's values.
#[derive(Clone, Debug)]
pub(crate) struct Conditioned {
    process: GaussianProcess,
    sample: Sample,
    /// Of A = K + noise.
    factor: Cholesky,
    /// A^-1 y.
    alpha: Vec<f64>,
}

impl GaussianProcess {
    /// Factorises the covariance of noisy values at the sample's points. `extra_noise` may be empty.
    pub(crate) fn factorise(&self, sample: &Sample, extra_noise: &[f64]) -> Result<Cholesky> {
        let n = sample.x.len() / sample.dims;
        check_rows(n)?;
        let mut a = Mat::zeros(n, n);
        for j in 0..n {
            let column = a.col_as_slice_mut(j);
            (j..n).for_each(|i| column[i] = self.kernel.covariance(sample.point(i), sample.point(j)));
            column[j] += self.noise + extra_noise.get(j).unwrap_or(&0.0);
        }
        Cholesky::new(a.as_ref())
    }
}

impl Conditioned {
    pub fn new(process: &GaussianProcess, sample: Sample, extra_noise: &[f64]) -> Result<Self> {
        let factor = process.factorise(&sample, extra_noise)?;
        Ok(Self { process: process.clone(), alpha: factor.solve(&sample.y), factor, sample })
    }

    /// The mean, k' A^-1 y, and the variance, k(x, x) + noise - k' A^-1 k, of a new observation at each point.
    pub fn predict(&self, x: &[f64]) -> Vec<(f64, f64)> {
        let (kernel, dims) = (&self.process.kernel, self.sample.dims);
        let chunk = |x: &[f64]| {
            let point = |j: usize| &x[j * dims..][..dims];
            let mut cross = Mat::from_fn(self.alpha.len(), x.len() / dims, |i, j| {
                kernel.covariance(self.sample.point(i), point(j))
            });
            let means: Vec<f64> = (0..cross.ncols()).map(|j| dot(cross.col_as_slice(j), &self.alpha)).collect();
            self.factor.whiten(cross.as_mut());
            let variance = |j: usize| {
                let prior = kernel.covariance(point(j), point(j));
                (prior - dot(cross.col_as_slice(j), cross.col_as_slice(j))).max(1e-14 * prior) + self.process.noise
            };
            means.into_iter().enumerate().map(|(j, mean)| (mean, variance(j))).collect::<Vec<_>>()
        };
        x.par_chunks(128 * dims).flat_map_iter(chunk).collect()
    }

    /// The mean of the function at some points, and the factor of its covariance, with noise if asked.
    pub fn joint(&self, x: &[f64], noisy: bool) -> Result<(Vec<f64>, Cholesky)> {
        let (kernel, dims) = (&self.process.kernel, self.sample.dims);
        let (count, point) = (x.len() / dims, |j: usize| &x[j * dims..][..dims]);
        check_rows(count)?;
        let mut cross = Mat::from_fn(self.alpha.len(), count, |i, j| kernel.covariance(self.sample.point(i), point(j)));
        let means = (0..count).map(|j| dot(cross.col_as_slice(j), &self.alpha)).collect();
        self.factor.whiten(cross.as_mut());
        let mut covariance = product(cross.transpose(), cross.as_ref());
        for j in 0..count {
            (j..count).for_each(|i| covariance[(i, j)] = kernel.covariance(point(i), point(j)) - covariance[(i, j)]);
            // Rounding error is relative to the prior's variance, not to what is left of it.
            covariance[(j, j)] +=
                1e-10 * kernel.covariance(point(j), point(j)) + if noisy { self.process.noise } else { 0.0 };
        }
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
        let (inverse, mut slopes) = (self.factor.inverse(), vec![0.0; parameters]);
        for j in 0..self.alpha.len() {
            for i in j..self.alpha.len() {
                let weight = (self.alpha[i] * self.alpha[j] - inverse[(i, j)]) * if i == j { 0.5 } else { 1.0 };
                let noise =
                    self.process.kernel.add_slopes(self.sample.point(i), self.sample.point(j), weight, &mut slopes);
                noise[0] += if i == j { weight * self.process.noise } else { 0.0 };
            }
        }
        slopes
    }
}
