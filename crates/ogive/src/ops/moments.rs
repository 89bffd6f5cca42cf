//! A SetConv that keeps what a weighted average loses: where the points lie, and their slope.
//!
//! A window holds the sums of w, w d, w d^2, w y and w y d, for offsets d and values y. Sums add, so
//! they can be pooled over cells before they are described.

use super::simd::exp;
use super::{Matrix, Tensor};

/// The columns of one channel: five for each window, and one spare.
pub const MOMENTS: usize = 16;
/// Each window's centre and radius, in cells.
pub const WINDOWS: [(f32, f32); 3] = [(-0.25, 0.5), (0.25, 0.5), (0.0, 1.5)];

/// Below this weight a window's features fade to zero, which keeps predictions continuous.
const FAINT: f32 = 0.02;
/// Points whose offsets vary by less than this say little about a slope.
const RIDGE: f32 = 0.03;
/// A kernel's taps span many powers of ten, so they move faster than other weights.
const KERNEL_GAIN: f32 = 8.0;

/// The weighted regression of y on d in one window.
struct Fit {
    inverse: f32,
    fade: f32,
    offset: f32,
    level: f32,
    variance: f32,
    covariance: f32,
    precision: f32,
}

impl Fit {
    fn new(&[w, wd, wdd, wy, wyd]: &[f32; 5]) -> Self {
        let inverse = 1.0 / (w + 1e-6);
        let (offset, level) = (wd * inverse, wy * inverse);
        let (variance, covariance) = (wdd * inverse - offset * offset, wyd * inverse - offset * level);
        Self {
            inverse,
            fade: w / (w + FAINT),
            offset,
            level,
            variance,
            covariance,
            precision: 1.0 / (variance + RIDGE),
        }
    }
}

/// Where each window with any weight starts.
fn occupied(sums: &Matrix) -> impl Iterator<Item = (usize, &[f32; 5])> {
    let starts = (0..sums.data.len()).step_by(MOMENTS).flat_map(|channel| [channel, channel + 5, channel + 10]);
    starts.filter_map(|at| Some((at, sums.data[at..].first_chunk()?))).filter(|(_, sums)| sums[0] > 0.0)
}

impl Tensor {
    /// For each window: its saturating density, mean offset, mean value, spread of offsets and slope.
    pub fn described(&self) -> Self {
        assert!(self.cols.is_multiple_of(MOMENTS));
        let (sums, mut out) = (self.value.clone(), Matrix::zeros(self.rows, self.cols));
        for (at, window) in occupied(&sums) {
            let Fit { fade, offset, level, variance, covariance, precision, .. } = Fit::new(window);
            out.data[at] = 2.0 * window[0] / (1.0 + window[0]);
            let features = [2.0 * offset, level, 2.0 * variance * precision, covariance * precision];
            out.data[at + 1..][..4].copy_from_slice(&features.map(|feature| fade * feature));
        }
        Self::record(out, &[self], move |gradient, to| {
            let mut slopes = Matrix::zeros(sums.rows, sums.cols);
            for (at, window @ &[w, ..]) in occupied(&sums) {
                let Fit { inverse, fade, offset, level, variance, covariance, precision } = Fit::new(window);
                let by = &gradient.data[at..][..5];
                let by_fade =
                    2.0 * by[1] * offset + by[2] * level + (2.0 * by[3] * variance + by[4] * covariance) * precision;
                let by_covariance = fade * by[4] * precision;
                let by_variance = fade * (2.0 * by[3] * RIDGE - by[4] * covariance) * precision * precision;
                let by_offset = 2.0 * (fade * by[1] - offset * by_variance) - level * by_covariance;
                let by_level = fade * by[2] - offset * by_covariance;
                let by_sums = [by_offset, by_variance, by_level, by_covariance].map(|slope| slope * inverse);
                let diluted: f32 = by_sums.iter().zip(&window[1..]).map(|(slope, sum)| slope * sum).sum();
                slopes.data[at] =
                    2.0 * by[0] / (1.0 + w).powi(2) + by_fade * FAINT / (w + FAINT).powi(2) - diluted * inverse;
                slopes.data[at + 1..][..4].copy_from_slice(&by_sums);
            }
            to.add(0, slopes);
        })
    }

    /// A positive, symmetric kernel that `cols` channels share, from the logs of its taps at 0, 1, 2 and so on.
    pub fn symmetric_kernel(&self, cols: usize) -> Self {
        let taps: Vec<f32> = self.data.iter().map(|log| exp((KERNEL_GAIN * log).clamp(-30.0, 10.0))).collect();
        let (half, mut data) = (taps.len() - 1, Vec::with_capacity(2 * taps.len() * cols));
        (0..=2 * half).for_each(|row| data.resize((row + 1) * cols, taps[row.abs_diff(half)]));
        Self::record(Matrix::new(2 * half + 1, cols, data), &[self], move |gradient, to| {
            let Some(sum) = to.of(0) else { return };
            for (row, tap) in (0..=2 * half).map(|row| (row, row.abs_diff(half))) {
                sum.data[tap] += KERNEL_GAIN * taps[tap] * gradient.row(row).iter().sum::<f32>();
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn a_window_is_described_by_the_line_through_its_points() {
        // Points at d = -0.5 and 0.7 on y = 1 + 2 d, each of weight 1. The other windows are empty.
        let mut sums = Matrix::zeros(1, MOMENTS);
        sums.data[5..10].copy_from_slice(&[2.0, 0.2, 0.74, 2.4, 1.68]);
        let (mut wanted, fade, trust) = (Matrix::zeros(1, MOMENTS), 2.0 / 2.02, 0.36 / (0.36 + RIDGE));
        wanted.data[5..10].copy_from_slice(&[
            4.0 / 3.0,
            fade * 0.2,
            fade * 1.2,
            fade * 2.0 * trust,
            fade * 2.0 * trust,
        ]);
        assert_close(&Tensor::constant(sums).described(), &wanted, 1e-5);
    }

    #[test]
    fn gradients() {
        let mut sums = random(2, 2 * MOMENTS, 1);
        for at in (0..64).step_by(16).flat_map(|channel| [channel, channel + 5, channel + 10]) {
            sums.data[at] = 2.0 + sums.data[at].abs();
            sums.data[at + 2] = 1.0 + sums.data[at + 1].powi(2);
        }
        assert_gradients(&[sums], |t| t[0].described());
        let logs = Matrix::new(3, 1, vec![0.0, -0.1, -0.2]);
        let wanted = Matrix::from_fn(5, 2, |row, _| (-0.8 * row.abs_diff(2) as f32).exp());
        assert_close(&Tensor::constant(logs.clone()).symmetric_kernel(2), &wanted, 1e-5);
        assert_gradients(&[logs], |t| t[0].symmetric_kernel(2));
    }
}
