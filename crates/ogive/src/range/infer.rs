//! Guessing a range from values. A wrong bound does more harm than a missed one, so each needs evidence.

use super::Range;
use crate::statistics::quantile;

/// Fewer values than this cannot show a skew.
const LEAST_FOR_SKEW: usize = 20;
/// Whole numbers that run higher are so finely spread that rounding them gains nothing.
const LARGEST_USUAL_COUNT: f64 = 100.0;

impl Range {
    /// The range that these values show. NaN is a blank.
    ///
    /// A bound shows where values pile up on it: at 0, or at 1 or 100 from below. Values that crowd
    /// towards zero are positive. Those that merely stay above it, as a temperature may, are real.
    ///
    /// `series` holds the same values by group. Their mixed scales must not pass for a skew.
    pub(crate) fn infer(values: &[f64], series: &[Vec<f64>]) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let [lowest, .., highest] = runs[..] else { return Self::Real };
        let (least, most) = (lowest[0], highest[0]);
        if least < 0.0 {
            return Self::Real;
        }
        // Were there no bound, so many values on it would have had neighbours beyond it.
        let is_pile = |run: &[f64]| run.len() >= 5 || (run.len() >= 2 && 10 * run.len() >= sorted.len());
        let just_below = runs.iter().rev().skip(1).take(3).map(|run| run.len()).max().unwrap_or(0);
        let is_binary = runs.len() == 2 && (least, most) == (0.0, 1.0);
        if is_binary || ((most == 1.0 || most == 100.0) && is_pile(highest) && highest.len() >= 2 * just_below) {
            return Self::Between { low: 0.0, high: most };
        }
        let long_enough = series.iter().filter(|values| values.len() >= LEAST_FOR_SKEW);
        let skewed = crowds_zero(&sorted)
            && 2 * long_enough.clone().filter(|values| crowds_zero(values)).count() >= long_enough.count();
        let is_whole = runs.iter().all(|run| run[0].fract() == 0.0);
        match least {
            0.0 if !is_pile(lowest) && !skewed => Self::Real,
            0.0 if is_whole && quantile(sorted.iter().copied(), 0.9) <= LARGEST_USUAL_COUNT => Self::Count,
            0.0 => Self::NON_NEGATIVE,
            // A rounded value may yet come out as zero.
            _ if skewed && lowest.len() > 1 && least < 1.5 * (runs[1][0] - least) => Self::NON_NEGATIVE,
            _ if skewed => Self::Positive,
            _ => Self::Real,
        }
    }
}

/// Whether the upper tail is over twice as long as the lower, and the lower ends near zero.
fn crowds_zero(values: &[f64]) -> bool {
    let [low, middle, high] = [0.1, 0.5, 0.9].map(|level| quantile(values.iter().copied(), level));
    values.len() >= LEAST_FOR_SKEW && high - middle > 2.0 * (middle - low) && low < 0.2 * high
}
