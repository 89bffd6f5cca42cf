//! Sines and cosines, which let a small network resolve fine detail in its inputs.

use std::f32::consts::TAU;

use super::simd::{lanes, vectorised};
use super::{Matrix, Tensor};

/// sin(2 pi turns), to about 4e-6.
#[inline(always)]
fn sine(turns: f32) -> f32 {
    let near = turns - turns.round_ties_even();
    let x = TAU * (0.25 - (near.abs() - 0.25).abs()).copysign(near);
    let s = x * x;
    x * (1.0 + s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362_880.0)))))
}

impl Tensor {
    /// For each sixteen columns of angles, their sines and then their cosines.
    pub fn waves(&self) -> Self {
        assert!(self.cols.is_multiple_of(16));
        let data = vectorised!({
            let mut data = Vec::with_capacity(self.data.len() / 8);
            for angles in self.data.as_chunks::<16>().0 {
                for phase in [0.0, 0.25] {
                    data.push(lanes(
                        #[inline(always)]
                        |lane| sine(angles[lane] * TAU.recip() + phase),
                    ));
                }
            }
            data.into_flattened()
        });
        let out = super::Shared::new(Matrix::new(self.rows, 2 * self.cols, data));
        Self::record(out.clone(), &[self], move |gradient, to| {
            let slopes = vectorised!({
                let mut slopes = Vec::with_capacity(out.data.len() / 32);
                for (wave, by) in out.data.as_chunks::<32>().0.iter().zip(gradient.data.as_chunks::<32>().0) {
                    slopes.push(lanes(|lane| by[lane] * wave[16 + lane] - by[16 + lane] * wave[lane]));
                }
                slopes.into_flattened()
            });
            to.add(0, Matrix::new(out.rows, out.cols / 2, slopes));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_the_library_and_its_slope() {
        let mut x = random(20, 16, 1);
        x.scale(5.0);
        let plain = |row, col: usize| if col < 16 { x[(row, col)].sin() } else { x[(row, col - 16)].cos() };
        assert_close(&Tensor::constant(x.clone()).waves(), &Matrix::from_fn(20, 32, plain), 1e-5);
        assert_gradients(&[random(2, 32, 2)], |t| t[0].waves());
    }
}
