//! The on-grid SetConv: density = conv(|W|, M), and signal = conv(|W|, M I) / density.

use super::{ABSENT, Matrix, Shared, Tensor};

const LEAST_DENSITY: f32 = 1e-5;

/// Visits each tap, cell, channel and value that an observed pixel reaches.
fn each_term(values: &Matrix, reached: &[u32], taps: usize, mut visit: impl FnMut(usize, usize, usize, f32)) {
    for (point, cells) in reached.chunks(taps).enumerate() {
        for (channel, &value) in values.row(point).iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            for (tap, &cell) in cells.iter().enumerate().filter(|&(_, &cell)| cell != ABSENT) {
                visit(tap, cell as usize, channel, value);
            }
        }
    }
}

impl Tensor {
    /// self is W, taps by channels. `reached` lists the cell under each tap, for each row of `values` in turn.
    ///
    /// The result has each channel's signal, then each one's density.
    pub fn onto_pixels(&self, values: Matrix, reached: Vec<u32>, cells: usize) -> Self {
        let (filter, channels) = (self.value.clone(), self.cols);
        let mut out = Matrix::zeros(cells, 2 * channels);
        each_term(&values, &reached, filter.rows, |tap, cell, channel, value| {
            let (weight, sums) = (filter[(tap, channel)].abs(), out.row_mut(cell));
            sums[channel] += weight * value;
            sums[channels + channel] += weight;
        });
        for (signals, densities) in out.data.chunks_mut(2 * channels).map(|row| row.split_at_mut(channels)) {
            signals.iter_mut().zip(densities).for_each(|(signal, density)| *signal /= density.max(LEAST_DENSITY));
        }
        let out = Shared::new(out);
        Self::record(out.clone(), &[self], move |gradient, to| {
            let Some(sum) = to.of(0) else { return };
            each_term(&values, &reached, filter.rows, |tap, cell, channel, value| {
                let (by, read) = (gradient.row(cell), out.row(cell));
                let by_signal = by[channel] * (value - read[channel]) / read[channels + channel].max(LEAST_DENSITY);
                sum.row_mut(tap)[channel] += filter[(tap, channel)].signum() * (by_signal + by[channels + channel]);
            });
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients};
    use super::*;

    #[test]
    fn matches_its_definition_and_its_slope() {
        let filter = Matrix::new(2, 2, vec![1.0, 0.5, -3.0, 2.0]);
        let values = Matrix::new(2, 2, vec![2.0, f32::NAN, 6.0, 1.0]);
        let spread = |filter: &Tensor| filter.onto_pixels(values.clone(), vec![ABSENT, 0, 0, 1], 3);
        let wanted = Matrix::new(3, 4, vec![3.0, 1.0, 4.0, 0.5, 6.0, 1.0, 3.0, 2.0, 0.0, 0.0, 0.0, 0.0]);
        assert_close(&spread(&Tensor::constant(filter.clone())), &wanted, 1e-6);
        assert_gradients(&[filter], |t| spread(&t[0]));
    }
}
