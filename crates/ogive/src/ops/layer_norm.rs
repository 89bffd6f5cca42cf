//! Normalising each row over its channels. No row affects another.

use super::simd::{dot, lanes, vectorised};
use super::{Matrix, Tensor};

const EPSILON: f32 = 1e-5;

#[inline(always)]
fn vectors(row: &[f32]) -> &[[f32; 16]] {
    row.as_chunks().0
}

impl Tensor {
    /// z * gain + shift, where z = (x - mean) / sd. The channels must be a multiple of 16.
    pub fn layer_norm(&self, gain: &Self, shift: &Self) -> Self {
        assert!(self.cols.is_multiple_of(16));
        if let Some(gpu) = self.gpu_holding() {
            return gpu.layer_norm([self, gain, shift]);
        }
        let (x, gains, share) = (self.value.clone(), gain.value.clone(), vec![1.0 / self.cols as f32; self.cols]);
        let (mut moments, mut centred) = (Vec::with_capacity(x.rows), vec![[0.0; 16]; x.cols / 16]);
        let data = vectorised!({
            let mut data = Vec::with_capacity(x.data.len() / 16);
            for row in x.data.chunks(x.cols) {
                let mean = dot(row, &share);
                for (to, x) in centred.iter_mut().zip(vectors(row)) {
                    *to = lanes(|lane| x[lane] - mean);
                }
                let inverse = (dot(centred.as_flattened(), centred.as_flattened()) * share[0] + EPSILON).sqrt().recip();
                for ((x, gain), shift) in centred.iter().zip(vectors(&gains.data)).zip(vectors(&shift.data)) {
                    data.push(lanes(|lane| x[lane] * inverse * gain[lane] + shift[lane]));
                }
                moments.push((mean, inverse));
            }
            data.into_flattened()
        });
        Self::record(Matrix::new(x.rows, x.cols, data), &[self, gain, shift], move |mut gradient, to| {
            let [mut z, mut by_z, mut by_gain, mut by_shift] = [(); 4].map(|()| vec![[0.0; 16]; x.cols / 16]);
            vectorised!(for (row, &(mean, inverse)) in moments.iter().enumerate() {
                let entries = vectors(x.row(row)).iter().zip(vectors(gradient.row(row))).zip(vectors(&gains.data));
                for (at, ((x, by), gain)) in entries.enumerate() {
                    let normal = lanes(|lane| (x[lane] - mean) * inverse);
                    let (gains, shifts) = (by_gain[at], by_shift[at]);
                    (z[at], by_z[at]) = (normal, lanes(|lane| by[lane] * gain[lane]));
                    by_gain[at] = lanes(|lane| gains[lane] + by[lane] * normal[lane]);
                    by_shift[at] = lanes(|lane| shifts[lane] + by[lane]);
                }
                let level = dot(by_z.as_flattened(), &share);
                let along = dot(by_z.as_flattened(), z.as_flattened()) * share[0];
                for ((to, by), z) in gradient.row_mut(row).as_chunks_mut().0.iter_mut().zip(&by_z).zip(&z) {
                    *to = lanes(|lane| (by[lane] - level - along * z[lane]) * inverse);
                }
            });
            to.add(0, gradient);
            to.add(1, Matrix::new(1, x.cols, by_gain.into_flattened()));
            to.add(2, Matrix::new(1, x.cols, by_shift.into_flattened()));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_its_definition_and_its_slope() {
        let inputs = [random(3, 32, 1), random(1, 32, 2), random(1, 32, 3)];
        let plain = |row, col: usize| {
            let x = inputs[0].row(row);
            let mean = x.iter().sum::<f32>() / 32.0;
            let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / 32.0;
            (x[col] - mean) / (variance + EPSILON).sqrt() * inputs[1].data[col] + inputs[2].data[col]
        };
        let [x, gain, shift] = inputs.clone().map(Tensor::constant);
        assert_close(&x.layer_norm(&gain, &shift), &Matrix::from_fn(3, 32, plain), 1e-5);
        assert_gradients(&inputs, |t| t[0].layer_norm(&t[1], &t[2]));
    }
}
