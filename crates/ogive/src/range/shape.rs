//! Choosing the curve under which values look most like a Gaussian that is cut off at the bounds.

use super::{Range, Warp};
use crate::predictive::normal_quantile;
use crate::statistics::mean;

/// Quantiles that stand for the values. The outermost 1% play no part, so one wild value cannot either.
const LEVELS: usize = 50;

/// How values are spread over a range.
pub struct Shape {
    /// The shares of the values on the lower bound and on the upper.
    pub on_bounds: (f64, f64),
    /// The number of the other values.
    pub inside: usize,
    /// Their quantiles, each with the standard Gaussian's at the same level.
    quantiles: Vec<(f64, f64)>,
}

impl Shape {
    pub fn of(values: impl Iterator<Item = f64>, range: Range) -> Self {
        let (low, high) = range.bounds();
        let (mut inside, mut on_low, mut on_high) = (Vec::new(), 0.0, 0.0);
        for value in values.filter(|value| !value.is_nan()) {
            match value {
                _ if value <= low => on_low += 1.0,
                _ if value >= high => on_high += 1.0,
                _ => inside.push(if range == Range::Count { value - 0.5 } else { value }),
            }
        }
        inside.sort_unstable_by(f64::total_cmp);
        let all = on_low + on_high + inside.len().max(1) as f64;
        let quantiles = crate::statistics::spread_out(inside.len(), LEVELS)
            .map(|at| (inside[at], normal_quantile((on_low + at as f64 + 0.5) / all)));
        Self { on_bounds: (on_low / all, on_high / all), inside: inside.len(), quantiles: quantiles.collect() }
    }

    /// The best curve for the range.
    pub fn warp(&self, range: Range) -> Warp {
        let straight = Warp { unit: self.spread(Warp::straight(range)), ..Warp::straight(range) };
        let Some(&(largest, _)) = self.quantiles.last() else { return straight };
        let (median, (low, high)) = (self.quantiles[self.quantiles.len() / 2].0, range.bounds());
        let misfit = |warp: &Warp| self.line(*warp).map_or(f64::INFINITY, |(_, unexplained)| unexplained);
        let best = |warps: &[Warp]| *warps.iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(&straight);
        if range == Range::Positive {
            return best(
                &[median / 16.0, median / 4.0, median, (median * largest).sqrt(), largest]
                    .map(|unit| Warp { unit, ..straight }),
            );
        }
        if low.is_infinite() || high.is_finite() {
            return straight;
        }
        // A straight line keeps the model's own errors, so a bend must do clearly better.
        let bent = best(&[2, 3].map(|power| Warp { unit: median - low, power, ..straight }));
        if misfit(&bent) < 0.5 * misfit(&straight) { bent } else { straight }
    }

    /// The standard deviation of the latent Gaussian.
    pub fn spread(&self, warp: Warp) -> f64 {
        let (low, high) = warp.range.bounds();
        // With no values between two bounds, little probability should fall there.
        let otherwise = match warp.range {
            _ if (high - low).is_finite() => 20.0 * (high - low),
            Range::Positive => 1.0,
            _ if warp.power == 1 => warp.unit,
            _ => 1.0,
        };
        self.line(warp).map_or(otherwise, |(slope, _)| slope)
    }

    /// Regresses latent quantiles on Gaussian ones: the slope, and the share of the squares left unexplained.
    ///
    /// Where values lie on a bound the line passes through it, so that no gap opens beside the bound.
    fn line(&self, warp: Warp) -> Option<(f64, f64)> {
        let points: Vec<(f64, f64)> = self.quantiles.iter().map(|&(y, score)| (score, warp.latent(y))).collect();
        let (low, high) = warp.range.bounds();
        let pivot = match self.on_bounds {
            (0.0, 0.0) => (mean(points.iter().map(|point| point.0)), mean(points.iter().map(|point| point.1))),
            (0.0, share) => (-normal_quantile(share), warp.latent(high)),
            (share, _) => (normal_quantile(share), warp.latent(low)),
        };
        let moment = |of: fn(f64, f64) -> f64| mean(points.iter().map(|(t, z)| of(t - pivot.0, z - pivot.1)));
        let (tt, tz, zz) = (moment(|t, _| t * t), moment(|t, z| t * z), moment(|_, z| z * z));
        (tz > 0.0).then(|| (tz / tt, 1.0 - tz / tt * tz / zz))
    }
}
