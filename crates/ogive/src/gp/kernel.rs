//! Covariance functions, their sums and their products.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use faer::MatRef;
use serde::{Deserialize, Serialize};

use crate::linalg::dot;
use crate::ops::double::exp;
use crate::ops::simd::vectorised;

/// Likelihood is far sharper along a period than along a scale, so a period is optimised as this times its log.
const PERIOD_UNITS: f64 = 30.0;

/// How correlation falls with the scaled distance r.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// exp(-r^2 / 2)
    Rbf,
    /// exp(-r)
    Matern12,
    /// (1 + t) exp(-t), with t = sqrt(3) r
    Matern32,
    /// (1 + t + t^2 / 3) exp(-t), with t = sqrt(5) r
    Matern52,
}

impl Shape {
    /// Replaces each r^2 with the correlation c or, for `fall`, with -2 dc / d(r^2).
    fn apply(self, squares: &mut [f64], fall: bool) {
        macro_rules! each {
            ($t_of:expr, |$t:pat_param, $decay:ident| $value:expr) => {
                vectorised!(for square in squares.iter_mut() {
                    let t: f64 = $t_of(*square);
                    // Further off, a factorisation would multiply its way into subnormal numbers.
                    let t = if t > 150.0 { 150.0 } else { t };
                    let ($t, $decay) = (t, exp(-t));
                    *square = $value;
                })
            };
        }
        let root = |order: f64| move |square: f64| (order * square).sqrt();
        match (self, fall) {
            (Self::Rbf, _) => each!(|square: f64| 0.5 * square, |_, decay| decay),
            (Self::Matern12, false) => each!(root(1.0), |_, decay| decay),
            (Self::Matern12, true) => each!(root(1.0), |t, decay| decay / (t + 1e-100)),
            (Self::Matern32, false) => each!(root(3.0), |t, decay| (1.0 + t) * decay),
            (Self::Matern32, true) => each!(root(3.0), |_, decay| 3.0 * decay),
            (Self::Matern52, false) => each!(root(5.0), |t, decay| (1.0 + t + t * t * (1.0 / 3.0)) * decay),
            (Self::Matern52, true) => each!(root(5.0), |t, decay| 5.0 / 3.0 * (1.0 + t) * decay),
        }
    }
}

/// A stationary covariance function. Combine kernels with `+` and `*`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kernel {
    /// variance * shape(r), where r^2 = sum (d_i / lengthscale_i)^2.
    Radial {
        /// How correlation falls.
        shape: Shape,
        /// The variance at a point.
        variance: f64,
        /// One for all inputs, or one for each.
        lengthscales: Vec<f64>,
    },
    /// exp(-2 sum sin^2(pi d_i / period) / lengthscale^2)
    Periodic {
        /// The distance after which the function repeats.
        period: f64,
        /// Smaller values allow more detail within a period.
        lengthscale: f64,
    },
    /// cos(2 pi d / period), along the first input.
    Cosine {
        /// The wave's length.
        period: f64,
    },
    /// The sum of independent functions.
    Sum(Vec<Kernel>),
    /// The product of two covariances.
    Product(Box<Kernel>, Box<Kernel>),
}

impl Kernel {
    /// A kernel with one length scale for all inputs.
    pub fn radial(shape: Shape, variance: f64, lengthscale: f64) -> Self {
        Self::Radial { shape, variance, lengthscales: vec![lengthscale] }
    }

    /// The covariance of the function's values at two points.
    pub fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.covariances(a, MatRef::from_column_major_slice(b, 1, b.len()))[0]
    }

    /// The covariance between a point and each row of `others`.
    pub(super) fn covariances(&self, point: &[f64], others: MatRef<f64>) -> Vec<f64> {
        match self {
            Self::Radial { shape, variance, lengthscales } => {
                let mut values = squared_distances(point, others, lengthscales, 0..point.len());
                shape.apply(&mut values, false);
                values.iter_mut().for_each(|value| *value *= variance);
                values
            }
            Self::Periodic { period, lengthscale } => {
                let sines = |row| angles(point, others, row, *period).map(|angle| angle.sin().powi(2)).sum::<f64>();
                (0..others.nrows()).map(|row| (-2.0 * sines(row) / lengthscale.powi(2)).exp()).collect()
            }
            Self::Cosine { period } => {
                column(others, 0).iter().map(|x| (TAU * (point[0] - x) / period).cos()).collect()
            }
            Self::Sum(terms) => terms.iter().fold(vec![0.0; others.nrows()], |mut sums, term| {
                sums.iter_mut().zip(term.covariances(point, others)).for_each(|(sum, value)| *sum += value);
                sums
            }),
            Self::Product(left, right) => times(left.covariances(point, others), &right.covariances(point, others)),
        }
    }

    /// Adds the slope of the weighted sum of those covariances along each parameter. Returns the slopes left over.
    pub(super) fn add_slopes<'a>(
        &self,
        point: &[f64],
        others: MatRef<f64>,
        weights: &[f64],
        slopes: &'a mut [f64],
    ) -> &'a mut [f64] {
        match self {
            Self::Radial { shape, variance, lengthscales } => {
                slopes[0] += dot(&self.covariances(point, others), weights);
                let mut falls = squared_distances(point, others, lengthscales, 0..point.len());
                shape.apply(&mut falls, true);
                let falls = times(falls, weights);
                for input in 0..point.len() {
                    let squares = squared_distances(point, others, lengthscales, input..input + 1);
                    slopes[1 + input.min(lengthscales.len() - 1)] += variance * dot(&falls, &squares);
                }
                &mut slopes[1 + lengthscales.len()..]
            }
            Self::Periodic { period, lengthscale } => {
                for (row, value) in times(self.covariances(point, others), weights).into_iter().enumerate() {
                    let factor = value * 2.0 / lengthscale.powi(2);
                    for angle in angles(point, others, row, *period) {
                        slopes[0] += factor * (2.0 * angle).sin() * angle / PERIOD_UNITS;
                        slopes[1] += factor * 2.0 * angle.sin().powi(2);
                    }
                }
                &mut slopes[2..]
            }
            Self::Cosine { period } => {
                for (x, weight) in column(others, 0).iter().zip(weights) {
                    let angle = TAU * (point[0] - x) / period;
                    slopes[0] += weight * angle.sin() * angle / PERIOD_UNITS;
                }
                &mut slopes[1..]
            }
            Self::Sum(terms) => terms.iter().fold(slopes, |rest, term| term.add_slopes(point, others, weights, rest)),
            Self::Product(left, right) => {
                let rest = left.add_slopes(point, others, &times(right.covariances(point, others), weights), slopes);
                right.add_slopes(point, others, &times(left.covariances(point, others), weights), rest)
            }
        }
    }

    /// Visits each positive parameter, with the factor on its log in the optimiser's space.
    pub(super) fn visit(&mut self, visitor: &mut impl FnMut(&mut f64, f64)) {
        match self {
            Self::Radial { variance, lengthscales, .. } => {
                std::iter::once(variance).chain(lengthscales).for_each(|value| visitor(value, 1.0));
            }
            Self::Periodic { period, lengthscale } => {
                visitor(period, PERIOD_UNITS);
                visitor(lengthscale, 1.0);
            }
            Self::Cosine { period } => visitor(period, PERIOD_UNITS),
            Self::Sum(terms) => terms.iter_mut().for_each(|term| term.visit(visitor)),
            Self::Product(left, right) => [left, right].into_iter().for_each(|factor| factor.visit(visitor)),
        }
    }

    pub(super) fn suits(&self, dims: usize) -> bool {
        let mut positive = dims > 0;
        self.clone().visit(&mut |value, _| positive &= *value > 0.0 && value.is_finite());
        positive
            && match self {
                Self::Radial { lengthscales, .. } => [1, dims].contains(&lengthscales.len()),
                Self::Sum(terms) => terms.iter().all(|term| term.suits(dims)),
                Self::Product(left, right) => left.suits(dims) && right.suits(dims),
                Self::Periodic { .. } | Self::Cosine { .. } => true,
            }
    }
}

fn column<'a>(points: MatRef<'a, f64>, input: usize) -> &'a [f64] {
    points.col(input).try_as_col_major().expect("points are stored by columns").as_slice()
}

/// For each row, the sum of (d_i / lengthscale_i)^2 over these inputs.
fn squared_distances(point: &[f64], others: MatRef<f64>, lengthscales: &[f64], inputs: Range<usize>) -> Vec<f64> {
    let mut sums = vec![0.0; others.nrows()];
    vectorised!(for input in inputs {
        let (own, precision) = (point[input], lengthscales[input.min(lengthscales.len() - 1)].recip());
        for (sum, x) in sums.iter_mut().zip(column(others, input)) {
            *sum += ((own - x) * precision).powi(2);
        }
    });
    sums
}

fn angles(point: &[f64], others: MatRef<f64>, row: usize, period: f64) -> impl Iterator<Item = f64> {
    (0..point.len()).map(move |input| PI * (point[input] - others[(row, input)]) / period)
}

fn times(mut values: Vec<f64>, factors: &[f64]) -> Vec<f64> {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
    values
}

impl std::ops::Add for Kernel {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let terms = |kernel| if let Self::Sum(terms) = kernel { terms } else { vec![kernel] };
        Self::Sum([terms(self), terms(other)].concat())
    }
}

impl std::ops::Mul for Kernel {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::Product(self.into(), other.into())
    }
}
