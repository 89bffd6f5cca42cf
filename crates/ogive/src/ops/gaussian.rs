//! Standard normal noise in bulk. A step of a Bayesian network needs a quarter of a million values.

use super::curves::ln;
use super::simd::{add_scaled, exp, vectorised};
use super::{Matrix, Tensor};
use crate::random::Random;

const BLOCK: usize = 1024;

/// The z with 2 P(Z <= z) - 1 = `level`, by Giles's approximation of the inverse error function.
#[inline(always)]
fn centred_quantile(level: f32) -> f32 {
    const CENTRE: [f32; 9] = [
        2.810_226_4e-8,
        3.432_739_4e-7,
        -3.523_387_7e-6,
        -4.391_506_5e-6,
        2.185_808_7e-4,
        -1.253_725e-3,
        -4.177_681_6e-3,
        0.246_640_73,
        1.501_409_4,
    ];
    const TAILS: [f32; 9] = [
        -2.002_142_6e-4,
        1.009_505_6e-4,
        1.349_343_2e-3,
        -3.673_428_4e-3,
        5.739_507_7e-3,
        -7.622_461e-3,
        9.438_870_5e-3,
        1.001_674,
        2.832_976_8,
    ];
    let w = -ln((1.0 - level) * (1.0 + level));
    let (near, far) = (w - 2.5, w.sqrt() - 3.0);
    let (mut centre, mut tails) = (CENTRE[0], TAILS[0]);
    for at in 1..9 {
        (centre, tails) = (centre * near + CENTRE[at], tails * far + TAILS[at]);
    }
    std::f32::consts::SQRT_2 * level * if w < 5.0 { centre } else { tails }
}

/// A bijection in which every input bit affects every output bit.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    let x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// A uniform point on the unit circle, to about 2e-4: an angle in the right half, which the lowest bit mirrors.
#[inline(always)]
fn direction(bits: u32) -> (f32, f32) {
    let angle = bits as i32 as f32 * (std::f32::consts::FRAC_PI_2 / (1u32 << 31) as f32);
    let square = angle * angle;
    let sin = angle * (1.0 + square * (-1.0 / 6.0 + square * (1.0 / 120.0 - square * (1.0 / 5040.0))));
    let cos = 1.0 + square * (-0.5 + square * (1.0 / 24.0 + square * (-1.0 / 720.0 + square * (1.0 / 40320.0))));
    (sin, f32::from_bits(cos.to_bits() ^ (bits << 31)))
}

impl Matrix {
    /// By Box and Muller's rule. Each pair is a hash of its place and of a key from `random`, so that the loop
    /// vectorises.
    pub fn gaussian(rows: usize, cols: usize, random: &mut Random) -> Self {
        let (key, pairs) = (random.bits(), (rows * cols).div_ceil(2));
        let mut data = vec![0.0; 2 * pairs];
        let (first, second) = data.split_at_mut(pairs);
        // Three short loops keep the processor busier than one long chain of dependent steps would.
        vectorised!(
            for (block, (first, second)) in first.chunks_mut(BLOCK).zip(second.chunks_mut(BLOCK)).enumerate() {
                for (at, (first, second)) in first.iter_mut().zip(second.iter_mut()).enumerate() {
                    let bits =
                        scramble(scramble((block * BLOCK + at) as u32 ^ key as u32).wrapping_add((key >> 32) as u32));
                    *first = (((bits >> 9) as i32) as f32 + 0.5) / (1 << 23) as f32;
                    *second = f32::from_bits(scramble(bits));
                }
                for radius in first.iter_mut() {
                    *radius = (-2.0 * ln(*radius)).sqrt();
                }
                for (first, second) in first.iter_mut().zip(second) {
                    let (sin, cos) = direction(second.to_bits());
                    (*first, *second) = (*first * sin, *first * cos);
                }
            }
        );
        data.truncate(rows * cols);
        Self::new(rows, cols, data)
    }

    /// A column with one normal value from each of `rows` equally likely strata. `place` says where in each, from 0 to 1.
    pub fn strata(rows: usize, mut place: impl FnMut() -> f32) -> Self {
        let level = |row: usize, place: f32| (2.0 * (row as f32 + place) / rows as f32 - 1.0).clamp(-0.9998, 0.9998);
        Self::from_fn(rows, 1, |row, _| centred_quantile(level(row, place())))
    }
}

impl Tensor {
    /// self + exp(log_std) * noise, for each row of `noise`. Self and `log_std` are single rows.
    pub fn perturbed(&self, log_std: &Self, noise: &Self) -> Self {
        assert!(self.data.len() == noise.cols && log_std.data.len() == noise.cols);
        let (mut std, mut out) = (log_std.data.clone(), Matrix::clone(noise));
        vectorised!(std.iter_mut().for_each(|value| *value = exp(*value)));
        vectorised!(for row in out.data.chunks_mut(noise.cols) {
            row.iter_mut().zip(&self.data).zip(&std).for_each(|((e, mean), std)| *e = mean + std * *e);
        });
        let noise = noise.value.clone();
        Self::record(out, &[self, log_std], move |gradient, to| {
            let (mut means, mut spreads) = (Matrix::zeros(1, noise.cols), Matrix::zeros(1, noise.cols));
            vectorised!(for row in 0..noise.rows {
                add_scaled(&mut means.data, 1.0, gradient.row(row));
                let terms = gradient.row(row).iter().zip(noise.row(row)).zip(&std);
                spreads.data.iter_mut().zip(terms).for_each(|(sum, ((g, e), std))| *sum += g * e * std);
            });
            to.add(0, means);
            to.add(1, spreads);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;
    use crate::Predictive;
    use crate::random::Stream;

    #[test]
    fn strata_are_the_normal_quantiles() {
        let normal = Predictive::gaussians([(0.0, 1.0)]);
        let wanted = Matrix::from_fn(2000, 1, |row, _| normal.at(0).quantile((row as f64 + 0.5) / 2000.0) as f32);
        assert_close(&Matrix::strata(2000, || 0.5), &wanted, 1e-4);
    }

    #[test]
    fn noise_is_normal_and_independent() {
        let mut random = Random::new(0, Stream::Noise, 0);
        let [a, b] = [0; 2].map(|_| Matrix::gaussian(1, 400_000, &mut random).data);
        let mean = |term: &dyn Fn(usize) -> f32| (1..a.len()).map(|at| f64::from(term(at))).sum::<f64>() / 4e5;
        // Each bound is four standard errors.
        assert!(mean(&|at| a[at]).abs() < 0.0064 && (mean(&|at| a[at].powi(2)) - 1.0).abs() < 0.009);
        assert!((mean(&|at| a[at].powi(4)) - 3.0).abs() < 0.062);
        assert!(mean(&|at| a[at] * a[at - 1]).abs() < 0.0064 && mean(&|at| a[at] * b[at]).abs() < 0.0064);
        // The two values of a pair lie half the matrix apart.
        let product = |at: usize| a[at] * a[(at + 200_000) % 400_000];
        assert!(mean(&product).abs() < 0.009 && (mean(&|at| product(at).powi(2)) - 1.0).abs() < 0.026);
    }

    #[test]
    fn perturbing_matches_its_formula_and_has_gradients() {
        let (inputs, noise) = ([random(1, 19, 1), random(1, 19, 2)], Tensor::constant(random(3, 19, 3)));
        let [mean, log_std] = inputs.clone().map(Tensor::constant);
        assert_close(&mean.perturbed(&log_std, &noise), &noise.by(&log_std.exp()).plus(&mean), 1e-6);
        assert_gradients(&inputs, |t| t[0].perturbed(&t[1], &noise));
    }
}
