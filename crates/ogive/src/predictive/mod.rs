//! The one answer type: a Gaussian mixture for each point, with the map to the user's units.

mod calibration;
mod marginal;
mod mixture;
mod normal;
mod quadrature;
mod scores;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::range::{Range, Warp};
pub(crate) use calibration::Calibration;
pub use marginal::Marginal;
pub(crate) use mixture::normal_quantile;
pub use mixture::{Component, Mixture};
pub(crate) use normal::normal_cdf;
pub use scores::Scores;

/// A distribution for each of some points. It includes observation noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Predictive {
    components: Vec<Component>,
    per_point: usize,
    warp: Warp,
}

impl Predictive {
    /// From `per_point` components for each point in turn. A point's weights sum to one.
    pub(crate) fn new(components: Vec<Component>, per_point: usize) -> Self {
        assert!(components.len().is_multiple_of(per_point));
        Self { components, per_point, warp: Warp::default() }
    }

    /// Takes the mixtures as latent. This comes last: the other builders work on the real line.
    pub(crate) fn warped(self, warp: Warp) -> Self {
        Self { warp, ..self }
    }

    /// The values that the target can take.
    pub fn range(&self) -> Range {
        self.warp.range
    }

    /// One Gaussian for each pair of a mean and a standard deviation.
    pub fn gaussians(moments: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(moments.into_iter().map(|(mean, std)| Component { weight: 1.0, mean, std }).collect(), 1)
    }

    /// Joins parts that each answer the listed rows. Between them they cover `0..rows` once.
    pub(crate) fn assemble(parts: &[(Vec<usize>, Self)]) -> Self {
        let per_point = parts.first().map_or(1, |(_, part)| part.per_point);
        let rows: usize = parts.iter().map(|(rows, _)| rows.len()).sum();
        let mut components = vec![Component { weight: 0.0, mean: 0.0, std: 0.0 }; rows * per_point];
        for (rows, part) in parts {
            for (row, mixture) in rows.iter().zip(part.iter()) {
                components[row * per_point..][..per_point].copy_from_slice(mixture.components);
            }
        }
        Self::new(components, per_point)
    }

    /// The points of each part in turn.
    pub(crate) fn chain(parts: impl IntoIterator<Item = Self>) -> Self {
        let joined = parts.into_iter().filter(|part| !part.is_empty()).reduce(|mut all, part| {
            assert_eq!(all.per_point, part.per_point);
            all.components.extend(part.components);
            all
        });
        joined.unwrap_or(Self::new(Vec::new(), 1))
    }

    /// The given points, in the given order.
    pub fn select(&self, points: impl IntoIterator<Item = usize>) -> Self {
        Self::new(points.into_iter().flat_map(|point| self.at(point).components).copied().collect(), self.per_point)
            .warped(self.warp)
    }

    /// Maps each point's standardised distribution through its scale.
    pub(crate) fn restored(mut self, scale: impl Fn(usize) -> crate::statistics::Scale) -> Self {
        for (point, components) in self.components.chunks_mut(self.per_point).enumerate() {
            let scale = scale(point);
            for component in components {
                (component.mean, component.std) = (scale.restore(component.mean), scale.spread * component.std);
            }
        }
        self
    }

    /// Fails, rather than let a NaN reach the user.
    pub(crate) fn checked(self) -> crate::Result<Self> {
        // Squares must stay finite too.
        let sound =
            |part: &Component| part.weight >= 0.0 && part.mean.abs() < 1e150 && part.std > 0.0 && part.std < 1e150;
        if self.components.iter().all(sound) {
            return Ok(self);
        }
        Err(crate::Error::Numerical("the model gave no finite prediction. Look for wild values in the data".into()))
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.components.len() / self.per_point
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
    }

    /// One point's distribution.
    pub fn at(&self, point: usize) -> Marginal<'_> {
        Marginal { components: &self.components[point * self.per_point..][..self.per_point], warp: self.warp }
    }

    /// Each point's distribution.
    pub fn iter(&self) -> impl Iterator<Item = Marginal<'_>> + Clone {
        self.components.chunks(self.per_point).map(|components| Marginal { components, warp: self.warp })
    }

    /// Any summary of each point's distribution, in parallel.
    pub fn map<T: Send>(&self, summary: impl Fn(usize, Marginal) -> T + Sync) -> Vec<T> {
        (0..self.len()).into_par_iter().with_min_len(256).map(|point| summary(point, self.at(point))).collect()
    }

    fn map_values<T: Send>(&self, y: &[f64], summary: impl Fn(Marginal, f64) -> T + Sync) -> Vec<T> {
        assert_eq!(y.len(), self.len(), "there must be one value for each point");
        self.map(|point, marginal| summary(marginal, y[point]))
    }

    /// Each point's mean.
    pub fn mean(&self) -> Vec<f64> {
        self.map(|_, marginal| marginal.mean())
    }

    /// Each point's standard deviation.
    pub fn std(&self) -> Vec<f64> {
        self.map(|_, marginal| marginal.std())
    }

    /// Each point's quantile at a level between 0 and 1.
    pub fn quantile(&self, level: f64) -> Vec<f64> {
        if self.per_point > 1 {
            return self.map(|_, marginal| marginal.quantile(level));
        }
        let z = normal_quantile(level);
        self.map(|point, _| self.warp.restore(self.components[point].mean + z * self.components[point].std))
    }

    /// The lower and upper ends of the central interval with this much probability.
    pub fn interval(&self, mass: f64) -> (Vec<f64>, Vec<f64>) {
        (self.quantile(0.5 - mass / 2.0), self.quantile(0.5 + mass / 2.0))
    }

    /// P(Y <= y), with one y for each point.
    pub fn cdf(&self, y: &[f64]) -> Vec<f64> {
        self.map_values(y, |marginal, y| marginal.cdf(y))
    }

    /// The log density, or the log probability of a count or a bound, with one y for each point.
    pub fn log_prob(&self, y: &[f64]) -> Vec<f64> {
        self.map_values(y, |marginal, y| marginal.log_prob(y))
    }

    /// The continuous ranked probability score, with one y for each point. Lower is better.
    pub fn crps(&self, y: &[f64]) -> Vec<f64> {
        self.map_values(y, |marginal, y| marginal.crps(y))
    }
}
