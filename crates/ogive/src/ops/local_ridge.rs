//! A SetConv whose weights are decorrelated, so that it follows a curve between points that a weighted average
//! would flatten. It is kernel ridge regression on a target's few nearest points:
//!
//! k = exp(-d^2 / 2 l^2),  w = (K + ridge I)^-1 k,  signal = w'y,  slack = 1 - w'k.

use super::{Matrix, Tensor};

/// The most points that one target reads.
pub const NEAREST: usize = 8;
/// The signal, and two views of the slack. All are zero where there are no points.
pub const RIDGE_FEATURES: usize = 3;
/// The ridge spans many powers of ten, so its log moves faster than other weights.
const RIDGE_GAIN: f64 = 4.0;
const LEAST_SLACK: f64 = 1e-5;

type Vector = [f64; NEAREST];

/// Points near a target: the offset of each from it, and its value.
#[derive(Clone, Copy, Default)]
pub struct Nearest {
    count: usize,
    offsets: Vector,
    values: Vector,
}

impl Nearest {
    pub fn push(&mut self, offset: f64, value: f32) {
        (self.offsets[self.count], self.values[self.count]) = (offset, value.into());
        self.count += 1;
    }

    /// The signal and the slack, each with its slopes along log l and along the ridge.
    #[allow(clippy::needless_range_loop)]
    fn regress(&self, length: f64, ridge: f64) -> [[f64; 3]; 2] {
        let (n, x) = (self.count, self.offsets.map(|offset| offset / length));
        let kernel = |d: f64| (-0.5 * d * d).exp();
        // Gaussian elimination, with k and y as two more columns. `stretch` is dK / d log l.
        let (mut a, mut stretch, mut k) = ([[0.0; NEAREST]; NEAREST], [[0.0; NEAREST]; NEAREST], [0.0; NEAREST]);
        for i in 0..n {
            (k[i], a[i][i]) = (kernel(x[i]), 1.0 + ridge);
            for j in 0..i {
                let entry = kernel(x[i] - x[j]);
                (a[i][j], a[j][i], stretch[i][j]) = (entry, entry, entry * (x[i] - x[j]).powi(2));
            }
        }
        let (mut w, mut alpha) = (k, self.values);
        for i in 0..n {
            let (pivot, inverse) = (a[i], a[i][i].recip());
            for j in (0..n).filter(|&j| j != i) {
                let factor = a[j][i] * inverse;
                a[j] = std::array::from_fn(|col| a[j][col] - factor * pivot[col]);
                (w[j], alpha[j]) = (w[j] - factor * w[i], alpha[j] - factor * alpha[i]);
            }
        }
        (0..n).for_each(|i| (w[i], alpha[i]) = (w[i] / a[i][i], alpha[i] / a[i][i]));
        let (mut signal, mut slack) = ([0.0; 3], [1.0, 0.0, 0.0]);
        for i in 0..n {
            let stretched = k[i] * x[i] * x[i];
            signal = [signal[0] + k[i] * alpha[i], signal[1] + stretched * alpha[i], signal[2] - w[i] * alpha[i]];
            slack = [slack[0] - k[i] * w[i], slack[1] - 2.0 * stretched * w[i], slack[2] + w[i] * w[i]];
            for j in 0..i {
                signal[1] -= stretch[i][j] * (w[i] * alpha[j] + w[j] * alpha[i]);
                slack[1] += 2.0 * stretch[i][j] * w[i] * w[j];
            }
        }
        [signal, slack]
    }
}

impl Tensor {
    /// self has a row for each output, which sets its l and its ridge. Zeros give 2 and 0.02.
    ///
    /// `nearest` has each output of each target in turn. The result has a row for each target.
    pub fn local_ridge(&self, nearest: &[Nearest]) -> Self {
        let outputs = self.rows;
        let setting = |output: usize| {
            let [length, ridge] = [0, 1].map(|col| f64::from(self[(output, col)]));
            (2.0 * length.clamp(-9.0, 9.0).exp(), 0.02 * (RIDGE_GAIN * ridge).clamp(-14.0, 14.0).exp())
        };
        let settings: Vec<_> = (0..outputs).map(setting).collect();
        let (mut data, mut slopes) = (Vec::new(), Vec::new());
        for (points, &(length, ridge)) in nearest.iter().zip(settings.iter().cycle()) {
            let [signal, slack] = points.regress(length, ridge);
            let left = slack[0].max(0.0) * (1.0 - LEAST_SLACK) + LEAST_SLACK;
            let features = [
                (signal[0], 1.0, signal),
                (left.sqrt() - 1.0, 0.5 / left.sqrt(), slack),
                (0.25 * left.ln(), 0.25 / left, slack),
            ];
            for (value, by, of) in features {
                data.push(value.clamp(-60.0, 60.0) as f32);
                slopes.push([by * of[1], by * of[2] * RIDGE_GAIN * ridge].map(|slope| slope as f32));
            }
        }
        Self::record(
            Matrix::new(nearest.len() / outputs, RIDGE_FEATURES * outputs, data),
            &[self],
            move |gradient, to| {
                let Some(sum) = to.of(0) else { return };
                for (at, (by, slopes)) in gradient.data.iter().zip(slopes).enumerate() {
                    sum.row_mut(at / RIDGE_FEATURES % outputs)
                        .iter_mut()
                        .zip(slopes)
                        .for_each(|(sum, slope)| *sum += by * slope);
                }
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    fn points(pairs: &[(f64, f32)]) -> Nearest {
        let mut nearest = Nearest::default();
        pairs.iter().for_each(|&(offset, value)| nearest.push(offset, value));
        nearest
    }

    #[test]
    fn matches_the_closed_form_for_no_points_and_for_two() {
        let found =
            Tensor::constant(Matrix::zeros(1, 2)).local_ridge(&[points(&[]), points(&[(-2.0, 1.0), (2.0, 3.0)])]);
        // By symmetry both points have the same weight.
        let w = (-0.5f32).exp() / (1.02 + (-2.0f32).exp());
        let slack = 1.0 - 2.0 * w * (-0.5f32).exp();
        assert_close(
            &found,
            &Matrix::new(2, 3, vec![0.0, 0.0, 0.0, 4.0 * w, slack.sqrt() - 1.0, 0.25 * slack.ln()]),
            1e-4,
        );
    }

    #[test]
    fn gradients() {
        let nearest = [points(&[(-1.0, 0.3), (0.4, -1.0), (0.4, -0.8), (3.0, 2.0)]), points(&[(1.0, 1.0)])].repeat(2);
        let mut settings = random(2, 2, 1);
        settings.scale(0.2);
        assert_gradients(&[settings], |t| t[0].local_ridge(&nearest));
    }
}
