//! A mixture head that corrects a first guess: mean = trust * guess + STEP * raw.

use super::simd::exp;
use super::{Matrix, MixtureHead, Tensor};

/// Corrections are small, and must be exact to well within the floor on sigma.
const STEP: f32 = 0.2;

/// It starts near 1, and reaches exactly 0 or 1 with modest weights.
fn trust(raw: f32) -> f32 {
    1.0 / (1.0 + exp(-3.0 - 2.0 * raw))
}

impl Tensor {
    /// self has the head's columns and one for the trust, for each guess in turn. The result lacks the last.
    pub fn anchored(&self, head: MixtureHead, guesses: Vec<f32>) -> Self {
        let (raw, k, width) = (self.value.clone(), head.components, head.width());
        assert_eq!(raw.data.len(), guesses.len() * (width + 1));
        let mut out = Matrix::zeros(raw.rows, raw.cols / (width + 1) * width);
        for ((out, raw), guess) in out.data.chunks_mut(width).zip(raw.data.chunks(width + 1)).zip(&guesses) {
            let anchor = trust(raw[width]) * guess;
            out.copy_from_slice(&raw[..width]);
            out[..k].iter_mut().for_each(|mean| *mean = anchor + STEP * *mean);
        }
        Self::record(out, &[self], move |gradient, to| {
            let mut slopes = Matrix::clone(&raw);
            for ((slope, by), guess) in slopes.data.chunks_mut(width + 1).zip(gradient.data.chunks(width)).zip(&guesses)
            {
                let trust = trust(slope[width]);
                slope[..width].copy_from_slice(by);
                slope[..k].iter_mut().for_each(|slope| *slope *= STEP);
                slope[width] = by[..k].iter().sum::<f32>() * guess * 2.0 * trust * (1.0 - trust);
            }
            to.add(0, slopes);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_its_definition_and_its_slope() {
        let raw = Tensor::constant(Matrix::new(1, 3, vec![1.0, 7.0, -1.5]));
        let found = raw.anchored(MixtureHead { components: 1, floor: 0.01 }, vec![0.8]);
        assert_close(&found, &Matrix::new(1, 2, vec![0.5 * 0.8 + STEP, 7.0]), 1e-6);
        let head = MixtureHead { components: 2, floor: 0.01 };
        assert_gradients(&[random(2, 14, 1)], |t| t[0].anchored(head, vec![0.1, 0.9, 0.5, 0.3]));
    }
}
