//! The alpha-divergence data term, in closed form.

use std::f32::consts::TAU;

use super::curves::ln;
use super::simd::{add_scaled, exp, vectorised};
use super::{Matrix, Tensor};

impl Tensor {
    /// A = (1 / alpha) ln mean_r E[N(y | f, noise)^alpha] with f ~ N(mean_r, variance), for each point.
    ///
    /// Self holds the means, as components by points. `variance`, `noise` and the result are single rows.
    /// At alpha = 1 this is the log predictive density, and at 0 the expected log-likelihood.
    pub fn alpha_term(&self, variance: &Self, noise: &Self, y: &[f32], alpha: f32) -> Self {
        let (count, points) = (self.rows as f32, y.len());
        assert!(self.cols == points && variance.data.len() == points && noise.data.len() == points);
        let (v, s2) = (&variance.data[..points], &noise.data[..points]);
        let [mut out, mut precision, mut total, mut scatter] = [0; 4].map(|_| vec![0.0; points]);
        let (mut nearest, mut slopes) = (vec![f32::MAX; points], Matrix::zeros(self.rows, points));
        let (mut by_variance, mut by_noise) = (Matrix::zeros(1, points), Matrix::zeros(1, points));
        vectorised!({
            let (precision, nearest) = (&mut precision[..points], &mut nearest[..points]);
            let (out, total, scatter) = (&mut out[..points], &mut total[..points], &mut scatter[..points]);
            for i in 0..points {
                precision[i] = 1.0 / (s2[i] + alpha * v[i]);
            }
            for row in 0..self.rows {
                for ((nearest, y), mean) in nearest.iter_mut().zip(y).zip(self.row(row)) {
                    let square = (y - mean) * (y - mean);
                    *nearest = if square < *nearest { square } else { *nearest };
                }
            }
            for row in 0..self.rows {
                // Each loop has one output, so that the compiler vectorises it.
                let (errors, odds) = (slopes.row_mut(row), &mut *out);
                errors.iter_mut().zip(y).zip(self.row(row)).for_each(|((error, y), mean)| *error = y - mean);
                for (((odds, error), p), nearest) in odds.iter_mut().zip(&*errors).zip(&*precision).zip(&*nearest) {
                    *odds = exp(-0.5 * alpha * p * (error * error - nearest));
                }
                add_scaled(total, 1.0, odds);
                for ((scatter, odds), error) in scatter.iter_mut().zip(&*odds).zip(&*errors) {
                    *scatter += odds * error * error;
                }
                errors.iter_mut().zip(&*odds).for_each(|(error, odds)| *error *= odds);
            }
            let (by_variance, by_noise) = (&mut by_variance.data[..points], &mut by_noise.data[..points]);
            for i in 0..points {
                let (p, square) = (precision[i], scatter[i] / total[i]);
                let limit = -0.5 * p * (v[i] + square);
                let general = (ln(total[i] / count) + 0.5 * ln(p * s2[i])) / alpha - 0.5 * p * nearest[i];
                out[i] = -0.5 * ln(TAU * s2[i]) + if alpha > 0.0 { general } else { limit };
                by_variance[i] = 0.5 * p * (alpha * p * square - 1.0);
                by_noise[i] = 0.5 * ((v[i] * p - 1.0) / s2[i] + p * p * square);
                precision[i] /= total[i];
            }
        });
        Self::record(Matrix::new(1, points, out), &[self, variance, noise], move |gradient, to| {
            vectorised!(for row in slopes.data.chunks_mut(points.max(1)) {
                row.iter_mut().zip(&precision).zip(&gradient.data).for_each(|((slope, p), g)| *slope *= p * g);
            });
            to.add(0, slopes);
            for (input, mut slope) in [(1, by_variance), (2, by_noise)] {
                vectorised!(slope.data.iter_mut().zip(&gradient.data).for_each(|(slope, g)| *slope *= g));
                to.add(input, slope);
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_gradients, random};
    use super::*;

    fn term(means: &[f32], alpha: f32) -> f64 {
        let means = Tensor::constant(Matrix::new(means.len(), 1, means.to_vec()));
        means.alpha_term(&Tensor::scalar(0.7), &Tensor::scalar(0.2), &[1.1], alpha).data[0].into()
    }

    #[test]
    fn matches_quadrature_and_is_continuous_at_zero() {
        assert!((term(&[0.3], 0.5) + 1.707_638_67).abs() < 1e-5);
        let normal = |x: f64, variance: f64| (-0.5 * x * x / variance).exp() / (f64::from(TAU) * variance).sqrt();
        for alpha in [0.25, 1.0] {
            let integrand =
                |f: f64| 0.5 * (normal(f - 0.3, 0.7) + normal(f + 2.0, 0.7)) * normal(1.1 - f, 0.2).powf(alpha);
            let integral: f64 = (-10_000..10_000).map(|at| integrand(f64::from(at) * 1e-3) * 1e-3).sum();
            assert!((term(&[0.3, -2.0], alpha as f32) - integral.ln() / alpha).abs() < 1e-5);
        }
        assert!((term(&[0.3, 1.0], 0.0) - term(&[0.3, 1.0], 1e-3)).abs() < 0.01);
    }

    #[test]
    fn gradients() {
        let (inputs, y) = ([random(3, 18, 1), random(1, 18, 2), random(1, 18, 3)], random(1, 18, 4));
        for alpha in [0.0, 0.5, 1.0] {
            assert_gradients(&inputs, |t| {
                t[0].alpha_term(&t[1].square(), &t[2].square().affine(1.0, 1.0), &y.data, alpha)
            });
        }
    }
}
