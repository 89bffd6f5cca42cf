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
    /// The share of values inside the central 90% interval.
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
    /// Scores against one value for each point.
    pub fn score(&self, y: &[f64]) -> Scores {
        Scores {
            n: y.len(),
            log_likelihood: mean(self.log_prob(y)),
            rmse: mean(self.mean().iter().zip(y).map(|(mean, y)| (mean - y).powi(2))).sqrt(),
            crps: mean(self.crps(y)),
            coverage_90: mean(self.cdf(y).iter().map(|level| f64::from((level - 0.5).abs() <= 0.45))),
        }
    }
}
