//! The gated linear unit. It lets one feature scale another, which interpolation needs and ReLU does poorly.

use super::simd::{exp, lanes, vectorised};
use super::{Matrix, Tensor};

/// Sixteen gates, then the sixteen values that they scale.
fn pairs(matrix: &Matrix) -> &[[[f32; 16]; 2]] {
    matrix.data.as_chunks().0.as_chunks().0
}

#[inline(always)]
fn opening(gate: &[f32; 16]) -> [f32; 16] {
    lanes(
        #[inline(always)]
        |lane| 2.0 / (1.0 + exp(-gate[lane].max(-30.0))),
    )
}

impl Tensor {
    /// 2 sigmoid(gate) * value, with half as many columns. Zero stays zero.
    pub fn gated(&self) -> Self {
        assert!(self.cols.is_multiple_of(32));
        if let Some(gpu) = self.gpu_holding() {
            return gpu.gated(self);
        }
        let input = self.value.clone();
        let data = vectorised!({
            let mut data = Vec::with_capacity(input.data.len() / 32);
            for [gate, value] in pairs(&input) {
                let open = opening(gate);
                data.push(lanes(|lane| open[lane] * value[lane]));
            }
            data.into_flattened()
        });
        Self::record(Matrix::new(self.rows, self.cols / 2, data), &[self], move |gradient, to| {
            let slopes = vectorised!({
                let mut slopes = Vec::with_capacity(input.data.len() / 16);
                for ([gate, value], by) in pairs(&input).iter().zip(gradient.data.as_chunks::<16>().0) {
                    let open = opening(gate);
                    slopes.push(lanes(|lane| by[lane] * value[lane] * open[lane] * (1.0 - 0.5 * open[lane])));
                    slopes.push(lanes(|lane| by[lane] * open[lane]));
                }
                slopes.into_flattened()
            });
            to.add(0, Matrix::new(input.rows, input.cols, slopes));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_its_definition_and_its_slope() {
        let x = random(3, 64, 1);
        let gate = |col: usize| col + col / 16 * 16;
        let plain = |row, col| 2.0 * x[(row, gate(col) + 16)] / (1.0 + (-x[(row, gate(col))]).exp());
        assert_close(&Tensor::constant(x.clone()).gated(), &Matrix::from_fn(3, 32, plain), 1e-5);
        assert_gradients(&[x], |t| t[0].gated());
    }
}
