//! Priors over functions that can only be sampled: f(x) = g(x, z), with z standard normal.

mod bayesian_network;
mod custom;
mod neural_sampler;

use std::ops::Range;

pub(super) use bayesian_network::{Architecture, BayesianNetwork, PerWeight};
pub(super) use custom::Custom;
pub use custom::ImplicitPrior;
pub(super) use neural_sampler::NeuralSampler;

use super::Rows;
use crate::network::{Bound, Weights};
use crate::ops::Tensor;
use crate::random::Random;

/// A prior, as the tape sees it.
pub(super) trait Sampler: Send + Sync {
    /// Finishes the starting weights.
    fn start(&self, _weights: &mut Weights, _data: &Rows) {}

    /// `count` functions, each at every set of points in turn.
    fn draw(&self, weights: &Bound, points: &[Tensor], count: usize, random: &mut Random) -> Functions;

    /// The width of its functions' `hidden`, if they have one. They then have `log_noise` too.
    fn trunk_width(&self) -> Option<usize> {
        None
    }
}

/// S functions at some points. Their sample covariance is P' P, where P = mixing * basis.
pub(super) struct Functions {
    pub mean: Tensor,
    pub basis: Tensor,
    /// A row for each function. None is the identity.
    pub mixing: Option<Tensor>,
    /// The log of the noise's variance.
    pub log_noise: Option<Tensor>,
    /// The layer that the mean is linear in, as points by units.
    pub hidden: Option<Tensor>,
}

/// Rows less their mean, over sqrt(rows - 1).
fn centred(rows: &Tensor, mean: &Tensor) -> Tensor {
    rows.minus(mean).scaled((rows.rows as f32 - 1.0).sqrt().recip())
}

impl Functions {
    /// From a row of values for each function.
    pub fn of_draws(values: &Tensor) -> Self {
        let mean = values.row_mean();
        Self { basis: centred(values, &mean), mean, mixing: None, log_noise: None, hidden: None }
    }

    /// The same functions at some of the points.
    pub fn at(&self, points: Range<usize>) -> Self {
        let cut = |rows: &Tensor| rows.block(0..rows.rows, points.clone());
        let (mixing, log_noise) = (self.mixing.clone(), self.log_noise.as_ref().map(cut));
        Self { mean: cut(&self.mean), basis: cut(&self.basis), mixing, log_noise, hidden: None }
    }

    /// P.
    pub fn deviations(&self) -> Tensor {
        self.mixing.as_ref().map_or(self.basis.clone(), |mixing| mixing.dot(&self.basis))
    }

    /// A row of values for each function.
    pub fn values(&self) -> Tensor {
        let deviations = self.deviations();
        deviations.scaled((deviations.rows as f32 - 1.0).sqrt()).plus(&self.mean)
    }

    /// The diagonal of P' P.
    pub fn variance(&self) -> Tensor {
        match &self.mixing {
            Some(mixing) => mixing.t().dot(mixing).dot(&self.basis).by(&self.basis).row_sum(),
            None => self.basis.square().row_sum(),
        }
    }
}
