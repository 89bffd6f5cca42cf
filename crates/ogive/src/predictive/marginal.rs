//! One point's distribution in the user's units: a Gaussian mixture, seen through a warp.

use super::normal::normal_cdf;
use super::quadrature::{HERMITE, gaussian_between, integrate};
use super::{Component, Mixture};
use crate::Range;
use crate::range::Warp;

/// A Gaussian has no probability worth counting beyond this many standard deviations.
const REACH: f64 = 6.5;
/// Counts that are summed one by one. Beyond them the steps are fine enough to integrate.
const SUMMED_COUNTS: usize = 32;

/// The distribution at one point.
#[derive(Clone, Copy, Debug)]
pub struct Marginal<'a> {
    pub(crate) components: &'a [Component],
    pub(super) warp: Warp,
}

impl<'a> Marginal<'a> {
    /// The mixture on the model's real line. For a real target it is the distribution itself.
    pub fn latent(&self) -> Mixture<'a> {
        Mixture { components: self.components }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        if self.warp.is_identity() { self.latent().mean() } else { self.moments().0 }
    }

    /// The standard deviation.
    pub fn std(&self) -> f64 {
        self.moments().1
    }

    /// The mean and the standard deviation.
    pub fn moments(&self) -> (f64, f64) {
        if self.warp.is_identity() {
            return (self.latent().mean(), self.latent().std());
        }
        let centre = self.warp.restore(self.latent().mean());
        let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
        for part in self.components.iter().filter(|part| part.weight > 0.0) {
            self.visit(part, |y, probability| {
                let weight = part.weight * probability;
                (total, first, second) =
                    (total + weight, first + weight * (y - centre), second + weight * (y - centre).powi(2));
            });
        }
        let ((low, high), shift) = (self.warp.range.bounds(), first / total);
        ((centre + shift).clamp(low, high), (second / total - shift * shift).max(0.0).sqrt())
    }

    /// Calls `visit` with values and probabilities that stand for one warped component.
    fn visit(&self, part: &Component, mut visit: impl FnMut(f64, f64)) {
        let (warp, (low, high)) = (self.warp, self.warp.range.bounds());
        let standard = |y: f64| (warp.latent(y) - part.mean) / part.std;
        let curve = |t: f64| warp.curve(part.mean + part.std * t);
        let (first, last) = (standard(low), standard(high));
        let is_gentle = match warp.range {
            Range::Count => false,
            Range::Positive => part.std < 0.5 || part.mean > REACH * part.std,
            _ => first < -REACH && last > REACH,
        };
        if is_gentle {
            return HERMITE.iter().for_each(|&(t, probability)| visit(curve(t), probability));
        }
        for (bound, beyond) in [(low, first), (high, -last)].into_iter().filter(|(bound, _)| bound.is_finite()) {
            visit(bound, normal_cdf(beyond));
        }
        let (mut from, to) = (first.max(last.min(0.0) - REACH), last.min(first.max(0.0) + REACH));
        let mut rounding = 0.0;
        if warp.range == Range::Count {
            let (least, mut below) = (curve(from).floor().max(0.0) + 1.0, normal_cdf(from));
            for count in (0..SUMMED_COUNTS).map(|step| least + step as f64) {
                from = standard(count);
                let up_to = normal_cdf(from);
                visit(count, up_to - std::mem::replace(&mut below, up_to));
                if from >= to {
                    break;
                }
            }
            rounding = 0.5;
        }
        // The positive curve bends sharply at zero, and has its weight far up the Gaussian's tail.
        let (bend, to) = match warp.range {
            Range::Positive => ((-part.mean / part.std).clamp(from, to), to + 2.0),
            _ => (from, to),
        };
        for (t, probability) in gaussian_between(from, bend).chain(gaussian_between(bend, to)) {
            visit(curve(t) + rounding, probability);
        }
    }

    /// P(Y <= y).
    pub fn cdf(&self, y: f64) -> f64 {
        self.latent().cdf(self.warp.cell(y).1)
    }

    /// P(Y < y). It is less than the CDF where y has a probability of its own.
    pub fn below(&self, y: f64) -> f64 {
        self.latent().cdf(self.warp.cell(y).0)
    }

    /// P(Y > y), accurate far into the tail.
    pub fn above(&self, y: f64) -> f64 {
        self.latent().above(self.warp.cell(y).1)
    }

    /// The least y with P(Y <= y) >= `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        self.warp.restore(self.latent().quantile(level))
    }

    /// The log density at y, or the log probability of a count or a bound.
    pub fn log_prob(&self, y: f64) -> f64 {
        match self.warp.cell(y) {
            _ if y.is_nan() => f64::NAN,
            _ if y.is_infinite() || !self.warp.range.contains(y) => f64::NEG_INFINITY,
            (from, to) if from < to => self.latent().log_mass(from, to),
            (z, _) => self.latent().log_prob(z) + self.warp.latent_slope(y).ln(),
        }
    }

    /// CRPS = the integral of (F(v) - [v >= y])^2 over v.
    pub fn crps(&self, y: f64) -> f64 {
        if self.warp.is_identity() || !y.is_finite() {
            return self.latent().crps(y);
        }
        let whole = self.warp.range == Range::Count;
        if whole && y != y.floor() {
            let part = y - y.floor();
            return (1.0 - part) * self.crps(y.floor()) + part * self.crps(y.ceil());
        }
        let parts = || self.components.iter().filter(|part| part.weight > 0.0);
        let low = self.warp.restore(parts().map(|part| part.mean - REACH * part.std).fold(f64::MAX, f64::min));
        let high = self.warp.restore(parts().map(|part| part.mean + REACH * part.std).fold(f64::MIN, f64::max));
        let [lower, upper] = [0.1, 0.9].map(|level| self.quantile(level));
        let split = y.min(high).max(low);
        let mut ends = [low, lower, upper, high, split];
        ends.sort_unstable_by(f64::total_cmp);
        // Far from zero, rounding sets a floor under the tolerance.
        let tolerance = 3e-5 * (upper - lower) + 1e-8 * (high - low) + 1e-15 * high.abs();
        let panel = |ends: &[f64]| {
            let step = f64::from(ends[0] >= split);
            let squared_error = |v: f64| (self.latent().cdf(self.warp.latent(v)) - step).powi(2);
            integrate(&squared_error, ends[0], ends[1], tolerance, whole)
        };
        (y - split).abs() + ends.windows(2).filter(|ends| ends[0] < ends[1]).map(panel).sum::<f64>()
    }
}
