//! The Gaussian mixture that a network's last layer describes, and its log loss.

use serde::{Deserialize, Serialize};

use super::simd::exp;
use super::{Matrix, Tensor};

const HALF_LOG_TAU: f32 = 0.918_938_5;

/// Each output has K means, K raw scales and, if K > 1, K logits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MixtureHead {
    pub components: usize,
    /// sigma = floor + (1 - floor) softplus(raw), in standardised units.
    pub floor: f32,
}

impl MixtureHead {
    /// Columns for each output.
    pub fn width(self) -> usize {
        if self.components == 1 { 2 } else { 3 * self.components }
    }

    fn weights(self, raw: &[f32]) -> impl Iterator<Item = f32> + Clone {
        let logits = &raw[2 * self.components..];
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let total: f32 = logits.iter().map(|logit| exp(logit - top)).sum();
        (0..self.components).map(move |c| logits.get(c).map_or(1.0, |logit| exp(logit - top) / total))
    }

    /// The weight, mean and sigma of each component.
    pub fn decode(self, raw: &[f32]) -> impl Iterator<Item = (f32, f32, f32)> {
        self.weights(raw).enumerate().map(move |(c, weight)| {
            let scale = raw[self.components + c];
            let softplus = scale.max(0.0) + exp(-scale.abs()).ln_1p();
            (weight, raw[c], self.floor + (1.0 - self.floor) * softplus)
        })
    }
}

impl Tensor {
    /// `scale` times the sum of -log p(y), over the entries of `y` (points by outputs) that are not NaN.
    pub fn mixture_loss(&self, head: MixtureHead, y: &[f32], scale: f32) -> Self {
        let (k, width) = (head.components, head.width());
        assert_eq!(self.data.len(), y.len() * width);
        let mut slopes = Matrix::zeros(self.rows, self.cols);
        let (mut loss, mut parts) = (0.0, Vec::with_capacity(k));
        let points = self.data.chunks(width).zip(slopes.data.chunks_mut(width)).zip(y);
        for ((raw, slope), y) in points.filter(|(_, y)| !y.is_nan()) {
            parts.clear();
            parts.extend(head.decode(raw).map(|(weight, mean, sigma)| {
                let z = (y - mean) / sigma;
                (weight, z, sigma, (weight / sigma).ln() - 0.5 * z * z)
            }));
            let top = parts.iter().map(|part| part.3).fold(f32::MIN, f32::max);
            let total: f32 = parts.iter().map(|part| exp(part.3 - top)).sum();
            loss += f64::from(HALF_LOG_TAU - top - total.ln());
            for (c, &(weight, z, sigma, log_joint)) in parts.iter().enumerate() {
                let share = exp(log_joint - top) / total;
                slope[c] = -share * z / sigma;
                slope[k + c] = share * (1.0 - z * z) / sigma * (1.0 - head.floor) / (1.0 + exp(-raw[k + c]));
                if k > 1 {
                    slope[2 * k + c] = weight - share;
                }
            }
        }
        Self::record(Matrix::new(1, 1, vec![scale * loss as f32]), &[self], move |gradient, to| {
            slopes.scale(scale * gradient.data[0]);
            to.add(0, slopes);
        })
    }

    /// The mean squared error of the mixtures' means, over the entries of `y`. None is NaN.
    pub fn mixture_squared_error(&self, head: MixtureHead, y: &[f32]) -> Self {
        let (k, width, mut total) = (head.components, head.width(), 0.0);
        let mut slopes = Matrix::zeros(self.rows, self.cols);
        for ((raw, slope), y) in self.data.chunks(width).zip(slopes.data.chunks_mut(width)).zip(y) {
            let weights = head.weights(raw);
            let mean: f32 = weights.clone().zip(raw).map(|(weight, mean)| weight * mean).sum();
            total += f64::from(mean - y).powi(2);
            for (c, weight) in weights.enumerate() {
                slope[c] = (mean - y) * weight;
                if k > 1 {
                    slope[2 * k + c] = slope[c] * (raw[c] - mean);
                }
            }
        }
        let count = y.len().max(1) as f32;
        Self::record(Matrix::new(1, 1, vec![total as f32 / count]), &[self], move |gradient, to| {
            slopes.scale(2.0 * gradient.data[0] / count);
            to.add(0, slopes);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_gradients, random};
    use super::*;

    #[test]
    fn matches_the_density_and_its_slope() {
        let y = [0.3, f32::NAN, -1.2, 0.8];
        for k in [1, 3] {
            let head = MixtureHead { components: k, floor: 0.1 };
            let raw = random(2, 2 * head.width(), 5);
            let density = |(raw, y): (&[f32], &f32)| {
                let odds = |c: usize| raw.get(2 * k + c).map_or(1.0, |logit| logit.exp());
                let normal = |c: usize| {
                    let sigma = 0.1 + 0.9 * raw[k + c].exp().ln_1p();
                    (-0.5 * ((y - raw[c]) / sigma).powi(2)).exp() / (sigma * std::f32::consts::TAU.sqrt())
                };
                (0..k).map(|c| odds(c) * normal(c)).sum::<f32>() / (0..k).map(odds).sum::<f32>()
            };
            let wanted: f32 =
                raw.data.chunks(head.width()).zip(&y).map(density).filter(|p| !p.is_nan()).map(|p| -p.ln()).sum();
            assert!((Tensor::constant(raw.clone()).mixture_loss(head, &y, 0.5).data[0] / wanted - 0.5).abs() < 1e-5);
            assert_gradients(&[raw], |t| t[0].mixture_loss(head, &y, 0.5));
        }
    }

    #[test]
    fn the_squared_error_is_that_of_the_mean() {
        let head = MixtureHead { components: 2, floor: 0.1 };
        let even = Tensor::constant(Matrix::new(1, 6, vec![1.0, 3.0, 0.0, 0.0, 0.7, 0.7]));
        assert!((even.mixture_squared_error(head, &[5.0]).data[0] - 9.0).abs() < 1e-5);
        assert_gradients(&[random(2, 12, 5)], |t| t[0].mixture_squared_error(head, &[0.3, 0.1, -1.2, 0.8]));
    }
}
