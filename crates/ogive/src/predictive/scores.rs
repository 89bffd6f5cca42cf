//! How well distributions foretold values.

use serde::Serialize;

use super::Predictive;
use crate::statistics::mean;

/// Means over the values scored, in the user's units.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scores {
    /// The number of values.
    pub n: usize,
    /// The log density. Higher is better.
    pub log_likelihood: f64,
    /// The root mean squared error of the predictive mean.
    pub rmse: f64,
    /// The continuous ranked probability score. Lower is better.
    pub crps: f64,
    /// The share of values inside the central 90% interval, its ends included.
    pub coverage_90: f64,
}

impl Scores {
    /// The scores of several sets of values, taken together.
    pub fn pooled(parts: &[Self]) -> Self {
        let n = parts.iter().map(|part| part.n).sum();
        let average = |score: fn(&Self) -> f64| {
            parts.iter().filter(|part| part.n > 0).map(|part| part.n as f64 * score(part)).sum::<f64>() / n as f64
        };
        Self {
            n,
            log_likelihood: average(|part| part.log_likelihood),
            rmse: average(|part| part.rmse * part.rmse).sqrt(),
            crps: average(|part| part.crps),
            coverage_90: average(|part| part.coverage_90),
        }
    }
}

impl Predictive {
    /// The share of the values whose CDF falls in each of `bins` equal bins. It is flat for a calibrated model.
    ///
    /// A count or a bound spreads its share over its step of the CDF (Czado, Gneiting and Held, 2009).
    pub fn pit_histogram(&self, y: &[f64], bins: usize) -> Vec<f64> {
        let steps = self.map_values(y, |marginal, y| (marginal.below(y), marginal.cdf(y)));
        let up_to = |edge: usize| {
            let level = edge as f64 / bins as f64;
            mean(steps.iter().map(|&(from, to)| match edge {
                0 => 0.0,
                _ if level >= to => 1.0,
                _ if level <= from => 0.0,
                _ => (level - from) / (to - from),
            }))
        };
        (0..bins).map(|bin| up_to(bin + 1) - up_to(bin)).collect()
    }

    /// Scores against one value for each point.
    pub fn score(&self, y: &[f64]) -> Scores {
        Scores {
            n: y.len(),
            log_likelihood: mean(self.log_prob(y)),
            rmse: mean(self.mean().iter().zip(y).map(|(mean, y)| (mean - y).powi(2))).sqrt(),
            crps: mean(self.crps(y)),
            coverage_90: mean(
                self.map_values(y, |marginal, y| f64::from(marginal.cdf(y) >= 0.05 && marginal.below(y) <= 0.95)),
            ),
        }
    }
}
