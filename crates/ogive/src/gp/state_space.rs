//! The same exact GP in linear time, for one input and kernels that have a state-space form.
//!
//! Each term of the kernel is the first of two states that evolve by a 2 x 2 matrix A(dt). The
//! Kalman filter tracks C = P - P_inf, which needs no process noise: C <- A C A'. The backward
//! pass is de Jong's, and keeps one vector for each point.

use std::f64::consts::TAU;

use super::lanes::{Lanes, Pair, Square, apply, sandwich, transpose};
use super::{GaussianProcess, Kernel, Sample, Shape};
use crate::ops::simd::vectorised;
use crate::random::Random;

const MOST_TERMS: usize = 6;
/// Regular series have few distinct steps, so their transitions are kept.
const KEPT_STEPS: usize = 24;

#[derive(Clone, Copy)]
enum Term {
    /// variance * exp(-rate d) cos(frequency d)
    Cycle { variance: f64, rate: f64, frequency: f64 },
    /// variance * (1 + rate d) exp(-rate d)
    Smooth { variance: f64, rate: f64 },
}

impl Term {
    fn all_of(kernel: &Kernel) -> Option<Vec<Self>> {
        use Kernel::{Cosine, Product, Radial, Sum};
        let cycle = |envelope: &Kernel, frequency| match envelope {
            Radial { shape: Shape::Matern12, variance, lengthscales } => {
                Some(vec![Self::Cycle { variance: *variance, rate: 1.0 / lengthscales[0], frequency }])
            }
            _ => None,
        };
        match kernel {
            Radial { shape: Shape::Matern32, variance, lengthscales } => {
                Some(vec![Self::Smooth { variance: *variance, rate: 3f64.sqrt() / lengthscales[0] }])
            }
            Product(envelope, wave) => match **wave {
                Cosine { period } => cycle(envelope, TAU / period),
                _ => None,
            },
            Sum(terms) => terms.iter().map(Self::all_of).collect::<Option<Vec<_>>>().map(|terms| terms.concat()),
            other => cycle(other, 0.0),
        }
    }

    fn variance(self) -> f64 {
        let (Self::Cycle { variance, .. } | Self::Smooth { variance, .. }) = self;
        variance
    }

    fn transition(self, dt: f64) -> [[f64; 2]; 2] {
        let (Self::Cycle { rate, .. } | Self::Smooth { rate, .. }) = self;
        let t = rate * dt;
        let shape = match self {
            _ if t > 100.0 => return [[0.0; 2]; 2],
            Self::Smooth { .. } => [[1.0 + t, t], [-t, 1.0 - t]],
            Self::Cycle { frequency, .. } => {
                let (sin, cos) = (frequency * dt).sin_cos();
                [[cos, sin], [-sin, cos]]
            }
        };
        let decay = (-t).exp();
        shape.map(|row| row.map(|entry| decay * entry))
    }
}

/// A process as B terms and noise.
#[derive(Clone)]
pub(super) struct StateSpace {
    terms: Vec<Term>,
    noise: f64,
}

/// Calls a function with the number of terms as a constant, so that its loops unroll.
macro_rules! with_terms {
    ($count:expr, $function:ident $arguments:tt) => {
        match $count {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            4 => $function::<4> $arguments,
            5 => $function::<5> $arguments,
            _ => $function::<MOST_TERMS> $arguments,
        }
    };
}

/// Sets of parameters that one pass evaluates.
pub(super) const LANES: usize = 8;

impl StateSpace {
    pub fn of(process: &GaussianProcess) -> Option<Self> {
        let terms = Term::all_of(&process.kernel).filter(|terms| (1..=MOST_TERMS).contains(&terms.len()))?;
        Some(Self { terms, noise: process.noise })
    }

    /// The log evidence of a sorted sample under each of these processes, which share a structure.
    pub fn log_evidence(processes: [&Self; LANES], sample: &Sample) -> [f64; LANES] {
        with_terms!(processes[0].terms.len(), log_evidence(processes, sample))
    }

    /// Noisy values of one function at sorted points.
    pub fn simulate(&self, x: &[f64], random: &mut Random) -> Vec<f64> {
        with_terms!(self.terms.len(), simulate(self, x, random))
    }

    /// The mean and variance of the observation at each sorted point, given all the others. NaN is unobserved.
    pub fn smooth(&self, sample: &Sample, extra_noise: &[f64]) -> Vec<(f64, f64)> {
        with_terms!(self.terms.len(), smooth(self, sample, extra_noise))
    }
}

/// A vector and a symmetric matrix over the states. Only blocks on and above the diagonal are kept.
struct Moments<const B: usize, const L: usize> {
    vector: [Pair<L>; B],
    matrix: [[Square<L>; B]; B],
}

#[allow(clippy::needless_range_loop)]
impl<const B: usize, const L: usize> Moments<B, L> {
    const ZERO: Self = Self { vector: [[Lanes::ZERO; 2]; B], matrix: [[[[Lanes::ZERO; 2]; 2]; B]; B] };

    #[inline(always)]
    fn advance(&mut self, a: &[Square<L>; B]) {
        for i in 0..B {
            self.vector[i] = apply(&a[i], &self.vector[i]);
            for j in i..B {
                self.matrix[i][j] = sandwich(&a[i], &self.matrix[i][j], &a[j]);
            }
        }
    }

    #[inline(always)]
    fn block(&self, i: usize, j: usize) -> Square<L> {
        if i <= j { self.matrix[i][j] } else { transpose(&self.matrix[j][i]) }
    }

    /// The covariance k = P h of the states with the function, and the function's mean and variance.
    #[inline(always)]
    fn forecast(&self, variances: &[Lanes<L>; B]) -> ([Pair<L>; B], Lanes<L>, Lanes<L>) {
        let (mut k, mut mean, mut variance) = ([[Lanes::ZERO; 2]; B], Lanes::ZERO, Lanes::ZERO);
        for i in 0..B {
            k[i][0] = variances[i];
            for j in 0..B {
                let block = self.block(i, j);
                k[i] = [k[i][0] + block[0][0], k[i][1] + block[1][0]];
            }
            (mean, variance) = (mean + self.vector[i][0], variance + k[i][0]);
        }
        (k, mean, variance)
    }

    /// The Kalman update for an error with the given precision.
    #[inline(always)]
    fn absorb(&mut self, k: &[Pair<L>; B], error: Lanes<L>, precision: Lanes<L>) {
        for i in 0..B {
            for r in 0..2 {
                let gain = k[i][r] * precision;
                self.vector[i][r] = self.vector[i][r] + gain * error;
                for j in i..B {
                    let row = &mut self.matrix[i][j][r];
                    *row = [row[0] - gain * k[j][0], row[1] - gain * k[j][1]];
                }
            }
        }
    }
}

struct Transitions<'a, const B: usize, const L: usize> {
    processes: [&'a StateSpace; L],
    kept: Vec<(f64, [Square<L>; B])>,
}

impl<const B: usize, const L: usize> Transitions<'_, B, L> {
    fn variances(&self) -> [Lanes<L>; B] {
        std::array::from_fn(|term| Lanes(self.processes.map(|process| process.terms[term].variance())))
    }

    #[inline(always)]
    fn over(&mut self, dt: f64) -> &[Square<L>; B] {
        let at = self.kept.iter().position(|(known, _)| *known == dt).unwrap_or_else(|| self.compute(dt));
        &self.kept[at].1
    }

    fn compute(&mut self, dt: f64) -> usize {
        self.kept.truncate(KEPT_STEPS);
        let block = |term: usize| {
            let lanes = self.processes.map(|process| process.terms[term].transition(dt));
            [0, 1].map(|row| [0, 1].map(|col| Lanes(lanes.map(|a| a[row][col]))))
        };
        self.kept.push((dt, std::array::from_fn(block)));
        self.kept.len() - 1
    }
}

fn log_evidence<const B: usize>(processes: [&StateSpace; LANES], sample: &Sample) -> [f64; LANES] {
    let mut transitions = Transitions::<B, LANES> { processes, kept: Vec::new() };
    let (variances, noise) = (transitions.variances(), Lanes(processes.map(|process| process.noise)));
    // The product of the variances is taken in this unit, so that it neither overflows nor underflows.
    let unit = processes[0].noise + processes[0].terms.iter().map(|term| term.variance()).sum::<f64>();
    let per_unit = Lanes([unit.recip(); LANES]);
    let (mut state, mut deviance, mut determinant) = (Moments::ZERO, Lanes::ZERO, Lanes::ONE);
    vectorised!(for (at, &y) in sample.y.iter().enumerate() {
        state.advance(transitions.over(sample.x[at] - sample.x[at.saturating_sub(1)]));
        let (k, mean, variance) = state.forecast(&variances);
        let (error, precision) = (Lanes([y; LANES]) - mean, Lanes::ONE / (variance + noise));
        state.absorb(&k, error, precision);
        (deviance, determinant) = (deviance + error * error * precision, determinant * ((variance + noise) * per_unit));
        if at % 16 == 15 || at + 1 == sample.y.len() {
            (deviance, determinant) = (deviance + Lanes(determinant.0.map(f64::ln)), Lanes::ONE);
        }
    });
    deviance.0.map(|deviance| -0.5 * (deviance + sample.y.len() as f64 * (TAU * unit).ln()))
}

fn simulate<const B: usize>(process: &StateSpace, x: &[f64], random: &mut Random) -> Vec<f64> {
    let mut transitions = Transitions::<B, 1> { processes: [process], kept: Vec::new() };
    let (variances, mut state) = (transitions.variances(), Moments::ZERO);
    let least = process.noise + 1e-12 * process.terms.iter().map(|term| term.variance()).sum::<f64>();
    let next = |at: usize| {
        state.advance(transitions.over(x[at] - x[at.saturating_sub(1)]));
        let (k, Lanes([mean]), Lanes([variance])) = state.forecast(&variances);
        let variance = variance.max(0.0) + least;
        let error = variance.sqrt() * random.normal();
        state.absorb(&k, Lanes([error]), Lanes([1.0 / variance]));
        mean + error
    };
    (0..x.len()).map(next).collect()
}

#[allow(clippy::needless_range_loop)]
fn smooth<const B: usize>(process: &StateSpace, sample: &Sample, extra_noise: &[f64]) -> Vec<(f64, f64)> {
    let mut transitions = Transitions::<B, 1> { processes: [process], kept: Vec::new() };
    let variances = transitions.variances();
    let step = |at: usize| sample.x[at] - sample.x[at.saturating_sub(1)];
    let (mut covariances, mut out) = (Vec::with_capacity(sample.y.len()), Vec::with_capacity(sample.y.len()));
    let (mut state, mut future) = (Moments::ZERO, Moments::<B, 1>::ZERO);
    vectorised!({
        for (at, &y) in sample.y.iter().enumerate() {
            state.advance(transitions.over(step(at)));
            let (k, Lanes([mean]), Lanes([variance])) = state.forecast(&variances);
            let variance = variance.max(0.0) + process.noise + extra_noise.get(at).unwrap_or(&0.0);
            if !y.is_nan() {
                state.absorb(&k, Lanes([y - mean]), Lanes([1.0 / variance]));
            }
            covariances.push(k);
            out.push((mean, variance));
        }
        // `future` holds r and N: the slope and the curvature of the later values' log likelihood.
        for (at, k) in covariances.iter().enumerate().rev() {
            let (mut pull, mut shift, mut explained) = ([[Lanes::ZERO; 2]; B], 0.0, 0.0);
            for i in 0..B {
                for j in 0..B {
                    let term = apply(&future.block(i, j), &k[j]);
                    pull[i] = [pull[i][0] + term[0], pull[i][1] + term[1]];
                }
                shift += (k[i][0] * future.vector[i][0] + k[i][1] * future.vector[i][1]).0[0];
                explained += (k[i][0] * pull[i][0] + k[i][1] * pull[i][1]).0[0];
            }
            let ((mean, variance), y) = (out[at], sample.y[at]);
            if y.is_nan() {
                out[at] = (mean + shift, (variance - explained).max(process.noise));
            } else {
                let precision = 1.0 / variance;
                let (u, d) = ((y - mean - shift) * precision, precision * (1.0 + explained * precision));
                out[at] = (y - u / d, 1.0 / d);
                let pull = pull.map(|pair| pair.map(|entry| entry * Lanes([precision])));
                for i in 0..B {
                    future.vector[i][0] = future.vector[i][0] + Lanes([u]);
                    for j in i..B {
                        let [top, bottom] = &mut future.matrix[i][j];
                        *top = [top[0] + Lanes([d]) - pull[i][0] - pull[j][0], top[1] - pull[j][1]];
                        bottom[0] = bottom[0] - pull[i][1];
                    }
                }
            }
            future.advance(&transitions.over(step(at)).map(|a| transpose(&a)));
        }
    });
    out
}
