//! Adjusting spreads so that intervals hold on values that the model never saw.

use serde::{Deserialize, Serialize};

use super::normal::normal_density;
use super::{Component, Predictive};
use crate::minimise::minimise;
use crate::statistics::{quantile, spread_out};

/// Stretches each distribution about its mean, and may give each component a heavy tail.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    stretch: f64,
    tail: Option<Tail>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Tail {
    weight: f64,
    /// Its spread, relative to the core's.
    ratio: f64,
}

impl Calibration {
    pub const NONE: Self = Self { stretch: 1.0, tail: None };

    /// Fits the tail of a Gaussian prediction by likelihood. A mixture has tails of its own.
    pub fn with_tail(predictive: &Predictive, y: &[f64]) -> Self {
        if predictive.per_point > 1 || y.is_empty() {
            return Self::NONE;
        }
        let errors = spread_out(y.len(), 5000).map(|at| (y[at] - predictive.at(at).mean()) / predictive.at(at).std());
        let errors: Vec<f64> = errors.collect();
        // The parameters are log stretch, the log odds of the tail and log(ratio - 1).
        let decode = |p: &[f64]| (p[0].exp(), 1.0 / (1.0 + (-p[1]).exp()), 1.0 + p[2].exp());
        let start = [0.0, -2.0, 0.0];
        let best = minimise(start.to_vec(), 40, |p| {
            let (stretch, weight, ratio) = decode(p);
            let mut slope: Vec<f64> = p.iter().zip(start).map(|(p, start)| p - start).collect();
            let mut loss = 0.5 * slope.iter().map(|offset| offset * offset).sum::<f64>();
            for error in &errors {
                // The clamp keeps one wild value from setting the tail alone.
                let z = (error.clamp(-30.0, 30.0)) / stretch;
                let (core, tail) =
                    ((1.0 - weight) * normal_density(z), weight * normal_density(z / ratio) / ratio + 1e-300);
                let share = tail / (core + tail);
                loss -= ((core + tail) / stretch).ln();
                slope[0] += 1.0 - z * z * (1.0 - share + share / (ratio * ratio));
                slope[1] += weight - share;
                slope[2] += share * (1.0 - (z / ratio).powi(2)) * (ratio - 1.0) / ratio;
            }
            let count = errors.len() as f64;
            (loss / count, slope.iter().map(|slope| slope / count).collect())
        });
        let (stretch, weight, ratio) = decode(&best);
        Self { stretch, tail: Some(Tail { weight, ratio }) }
    }

    /// Moves the stretch towards the one whose 90% intervals cover 90% of `y`, as far as their number warrants.
    pub fn covering(self, predictive: &Predictive, y: &[f64]) -> Self {
        if y.is_empty() {
            return self;
        }
        let adjusted = self.apply(predictive);
        let (low, high) = adjusted.interval(0.9);
        let needed = adjusted.mean().into_iter().enumerate().map(|(at, mean)| {
            let reach = if y[at] < mean { mean - low[at] } else { high[at] - mean };
            // A strong skew can leave the mean outside the interval, and then no stretch is meaningful.
            if reach > 0.0 {
                (y[at] - mean).abs() / reach
            } else {
                f64::from(y[at] < low[at] || y[at] > high[at]) * 2.0
            }
        });
        let count = y.len() as f64;
        let factor = quantile(needed, (0.9 * (count + 1.0) / count).min(1.0)).clamp(0.1, 10.0);
        Self { stretch: self.stretch * factor.powf(count / (count + 30.0)), ..self }
    }

    /// With only a share of the change in spread, for when the values that it was fitted on were few.
    pub fn tempered(self, trust: f64) -> Self {
        let widening = self.tail.map_or(1.0, |Tail { weight, ratio }| 1.0 + weight * (ratio - 1.0));
        Self { stretch: (self.stretch * widening).powf(trust) / widening, ..self }
    }

    pub fn apply(self, predictive: &Predictive) -> Predictive {
        let pieces = match self.tail {
            Some(Tail { weight, ratio }) => vec![(1.0 - weight, 1.0), (weight, ratio)],
            None => vec![(1.0, 1.0)],
        };
        let mut components = Vec::with_capacity(predictive.components.len() * pieces.len());
        for mixture in predictive.iter() {
            let centre = mixture.mean();
            for part in mixture.components {
                components.extend(pieces.iter().map(|&(share, ratio)| Component {
                    weight: share * part.weight,
                    mean: centre + self.stretch * (part.mean - centre),
                    std: self.stretch * ratio * part.std,
                }));
            }
        }
        Predictive::new(components, predictive.per_point * pieces.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    #[test]
    fn repairs_a_narrow_prediction_of_heavy_tailed_values() {
        let mut random = Random::new(0, Stream::Tasks, 0);
        let mut draw = || -> Vec<f64> {
            (0..4000).map(|_| if random.chance(0.1) { 8.0 } else { 2.0 } * random.normal()).collect()
        };
        let (held_out, fresh) = (draw(), draw());
        let narrow = Predictive::gaussians(vec![(0.0, 1.0); 4000]);
        let calibration = Calibration::with_tail(&narrow, &held_out).covering(&narrow, &held_out);
        let tail = calibration.tail.unwrap();
        assert!(
            (calibration.stretch - 2.0).abs() < 0.15
                && (tail.weight - 0.1).abs() < 0.03
                && (tail.ratio - 4.0).abs() < 0.5
        );
        assert!((calibration.apply(&narrow).score(&fresh).coverage_90 - 0.9).abs() < 0.02);
    }
}
