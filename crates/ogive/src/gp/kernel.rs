//! Covariance functions, their sums and their products.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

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
    /// The correlation c at r^2, and -2 dc / d(r^2).
    #[inline]
    fn correlation(self, squared: f64) -> (f64, f64) {
        let decay = |order: f64| {
            let t = (order * squared).sqrt().min(700.0);
            (t, (-t).exp())
        };
        match self {
            Self::Rbf => {
                let value = (-0.5 * squared).exp();
                (value, value)
            }
            Self::Matern12 => {
                let (t, e) = decay(1.0);
                (e, e / t.max(1e-100))
            }
            Self::Matern32 => {
                let (t, e) = decay(3.0);
                ((1.0 + t) * e, 3.0 * e)
            }
            Self::Matern52 => {
                let (t, e) = decay(5.0);
                ((1.0 + t + t * t / 3.0) * e, 5.0 / 3.0 * (1.0 + t) * e)
            }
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
        match self {
            Self::Radial { shape, variance, lengthscales } => {
                variance * shape.correlation(scaled(a, b, lengthscales).sum()).0
            }
            Self::Periodic { period, lengthscale } => {
                (-2.0 * angles(a, b, *period).map(|angle| angle.sin().powi(2)).sum::<f64>() / lengthscale.powi(2)).exp()
            }
            Self::Cosine { period } => (TAU * (a[0] - b[0]) / period).cos(),
            Self::Sum(terms) => terms.iter().map(|term| term.covariance(a, b)).sum(),
            Self::Product(left, right) => left.covariance(a, b) * right.covariance(a, b),
        }
    }

    /// Adds `weight` times the covariance's slope along each parameter. Returns the slopes left over.
    pub(super) fn add_slopes<'a>(&self, a: &[f64], b: &[f64], weight: f64, slopes: &'a mut [f64]) -> &'a mut [f64] {
        match self {
            Self::Radial { shape, variance, lengthscales } => {
                let (value, fall) = shape.correlation(scaled(a, b, lengthscales).sum());
                slopes[0] += weight * variance * value;
                for (input, squared) in scaled(a, b, lengthscales).enumerate() {
                    slopes[1 + input.min(lengthscales.len() - 1)] += weight * variance * fall * squared;
                }
                &mut slopes[1 + lengthscales.len()..]
            }
            Self::Periodic { period, lengthscale } => {
                let factor = weight * self.covariance(a, b) * 2.0 / lengthscale.powi(2);
                for angle in angles(a, b, *period) {
                    slopes[0] += factor * (2.0 * angle).sin() * angle / PERIOD_UNITS;
                    slopes[1] += factor * 2.0 * angle.sin().powi(2);
                }
                &mut slopes[2..]
            }
            Self::Cosine { period } => {
                let angle = TAU * (a[0] - b[0]) / period;
                slopes[0] += weight * angle.sin() * angle / PERIOD_UNITS;
                &mut slopes[1..]
            }
            Self::Sum(terms) => terms.iter().fold(slopes, |rest, term| term.add_slopes(a, b, weight, rest)),
            Self::Product(left, right) => {
                let rest = left.add_slopes(a, b, weight * right.covariance(a, b), slopes);
                right.add_slopes(a, b, weight * left.covariance(a, b), rest)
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

/// (d_i / lengthscale_i)^2 for each input.
#[inline]
fn scaled(a: &[f64], b: &[f64], lengthscales: &[f64]) -> impl Iterator<Item = f64> {
    a.iter().zip(b).zip(lengthscales.iter().cycle()).map(|((a, b), lengthscale)| ((a - b) / lengthscale).powi(2))
}

fn angles(a: &[f64], b: &[f64], period: f64) -> impl Iterator<Item = f64> {
    a.iter().zip(b).map(move |(a, b)| PI * (a - b) / period)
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
