//! What happened at like places nearby: whole cycles away, or a gap's length away if there is no cycle.
//!
//! Interpolating over the same stretch there shows which way interpolation errs here, and by how much.

use super::along::Normal;
use super::channel::Channel;

/// Analogues on each side of a gap. Each counts for this share of the one before.
const EACH_SIDE: i32 = 6;
const FADE: f64 = 0.75;

/// A channel's observed places, and what the trend leaves at each.
pub(super) struct Analogues {
    x: Vec<f64>,
    left: Vec<f64>,
    period: Option<f64>,
}

/// Two guesses of what the trend leaves, which are NaN without analogues.
pub(super) struct Analogy {
    /// From the analogues' values.
    pub plain: Normal,
    /// From interpolation, and its errors at the analogues.
    pub bridged: Normal,
    /// The total weight of those.
    pub evidence: f64,
    /// To the nearest observation.
    pub distance: f64,
    pub one_sided: bool,
}

impl Analogues {
    pub fn new(channel: &Channel, period: Option<f64>) -> Self {
        let seen = channel.points.iter().filter(|point| channel.dims == 1 && !point.z.is_nan());
        let (x, left) = seen.map(|point| (point.x[0], point.z - point.trends[0])).unzip();
        Self { x, left, period }
    }

    /// The observation within about half a cell, or NaN.
    fn near(&self, x: f64) -> f64 {
        let at = self.x.partition_point(|&own| own < x - 0.55);
        if self.x.get(at).is_some_and(|&own| own < x + 0.55) { self.left[at] } else { f64::NAN }
    }

    pub fn at(&self, x: f64) -> Analogy {
        let after = self.x.partition_point(|&own| own <= x);
        let flanks = [after.wrapping_sub(1), after].map(|at| self.x.get(at).copied());
        let (a, b) = (flanks[0].or(flanks[1]).unwrap_or(f64::NAN), flanks[1].or(flanks[0]).unwrap_or(f64::NAN));
        let share = if a < b { (x - a) / (b - a) } else { 0.0 };
        let bridge = |shift: f64| (1.0 - share) * self.near(a + shift) + share * self.near(b + shift);
        let length = (b.max(x) - a.min(x)).max(1.0);
        let step = self.period.unwrap_or((length / 2.0).round());
        let (mut plain, mut errors) = (Moments::default(), Moments::default());
        for (rank, side) in (0..EACH_SIDE).flat_map(|rank| [(rank, -1.0), (rank, 1.0)]) {
            let shift = side * step * ((length / step - 0.01).ceil().max(1.0) + f64::from(rank));
            let value = self.near(x + shift);
            plain.add(value, FADE.powi(rank));
            errors.add(value - bridge(shift), FADE.powi(rank));
        }
        Analogy {
            plain: plain.about(0.0),
            bridged: errors.about(bridge(0.0)),
            evidence: errors.weight,
            distance: (x - a).abs().min((x - b).abs()),
            one_sided: flanks.contains(&None),
        }
    }
}

#[derive(Default)]
struct Moments {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        if !value.is_nan() {
            self.weight += weight;
            self.sum += weight * value;
            self.squares += weight * value * value;
        }
    }

    fn about(&self, origin: f64) -> Normal {
        let mean = self.sum / self.weight;
        let spread = (self.squares / self.weight - mean * mean).abs().sqrt();
        Normal { mean: origin + mean, spread: if self.weight > 1.0 { spread } else { f64::NAN } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeating_shape_on_a_slope_is_guessed_exactly() {
        let value = |x: f64| 0.3 * x + (x % 7.0).powi(2);
        let x: Vec<f64> = (0..200).filter(|x| !(90..110).contains(x)).map(f64::from).collect();
        let analogues = Analogues { left: x.iter().map(|&x| value(x)).collect(), x, period: Some(7.0) };
        for x in [90.0, 101.0, 205.0] {
            let Normal { mean, spread } = analogues.at(x).bridged;
            assert!((mean - value(x)).abs() < 1e-9 && spread < 1e-5, "{mean} at {x}");
        }
    }
}
