//! How a neural process standardises one output of a series, from the context alone.

use serde::{Deserialize, Serialize};

use crate::statistics::{Scale, median, quantile};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Scaling {
    /// Of all the training values together.
    pooled: Scale,
    /// The usual spread within a training series.
    within: f64,
    /// Whether the training series differed so much that each was standardised alone.
    pub separate: bool,
}

/// The values, without blanks and without any wild one that would set their scale alone.
fn tame(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    if values.len() >= 20 {
        let tail = (1.0 / values.len() as f64).max(0.01);
        let [low, high] = [tail, 1.0 - tail].map(|level| quantile(values.iter().copied(), level));
        values.retain(|&value| low == high || (low - value).max(value - high) <= 10.0 * (high - low));
    }
    values
}

impl Scaling {
    pub const UNIT: Self = Self { pooled: Scale::UNIT, within: 1.0, separate: false };

    pub fn learn(series: &[Vec<f64>]) -> Self {
        let series: Vec<Vec<f64>> = series.iter().map(|values| tame(values.iter().copied())).collect();
        let Scale { centre: mean, spread } = Scale::of(series.iter().flatten().copied());
        // The value nearest to the mean shifts exactly with the others, so that an offset changes no input.
        let nearest = series.iter().flatten().min_by(|a, b| (*a - mean).abs().total_cmp(&(*b - mean).abs()));
        let pooled =
            Scale { centre: nearest.copied().filter(|y| (y - mean).abs() < 0.2 * spread).unwrap_or(mean), spread };
        let long = series.iter().filter(|values| values.len() >= 8);
        let spreads: Vec<f64> =
            long.map(|values| Scale::measure(values.iter().copied()).spread).filter(|&spread| spread > 0.0).collect();
        let at = |level| quantile(spreads.iter().copied(), level);
        let within = if spreads.is_empty() { pooled.spread } else { median(spreads.iter().copied()) };
        Self { pooled, within, separate: at(0.95) > 10.0 * at(0.05) || pooled.spread > 10.0 * within }
    }

    /// The training scale, unless the context is unlike anything seen in training.
    pub fn of(&self, context: impl Iterator<Item = f64>) -> Scale {
        let context = tame(context);
        let (own, pooled, count) = (Scale::measure(context.iter().copied()), self.pooled, context.len());
        if count == 0 {
            return pooled;
        }
        let odd_spread = own.spread > 4.0 * pooled.spread || (count >= 20 && own.spread < self.within / 30.0);
        if own.spread > 0.0 && (self.separate || odd_spread) {
            // A few values understate the spread more often than not.
            return Scale { spread: own.spread * (1.0 + 2.0 / count as f64), ..own };
        }
        if self.separate {
            return Scale { spread: self.within, ..own };
        }
        if pooled.standardise(own.centre).abs() > 4.0 { Scale { spread: pooled.spread, ..own } } else { pooled }
    }

    pub fn is_sound(&self) -> bool {
        self.pooled.spread > 0.0 && self.within > 0.0
    }
}
