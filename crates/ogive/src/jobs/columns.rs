//! How the summaries of a distribution are named and rounded in a table.

use crate::{Predictive, Range};

/// Each point's summaries, rounded for a table.
pub(super) struct Summaries {
    pub mean: Vec<f64>,
    pub std: Vec<f64>,
    /// One column for each level.
    pub quantiles: Vec<Vec<f64>>,
}

impl Summaries {
    pub fn of(predictive: &Predictive, levels: &[f64]) -> Self {
        let (mean, std): (Vec<f64>, Vec<f64>) = predictive.map(|_, marginal| marginal.moments()).into_iter().unzip();
        let (low, high) =
            if predictive.range() == Range::Positive { (0.0, f64::INFINITY) } else { predictive.range().bounds() };
        // Near a bound the distance to it matters more than the spread, and rounding must not cross it.
        let within_range = |values: Vec<f64>| {
            let scales: Vec<f64> = values.iter().zip(&std).map(|(y, std)| std.min(y - low).min(high - y)).collect();
            rounded(values, &scales)
        };
        let quantiles = levels.iter().map(|&level| within_range(predictive.quantile(level))).collect();
        Self { mean: within_range(mean), quantiles, std: rounded(std.clone(), &std) }
    }
}

/// `q05` for 0.05, and `q97.5` for 0.975.
pub(super) fn quantile_name(level: f64) -> String {
    let percent = (level * 1e10).round() / 1e8;
    format!("q{}{percent}", if percent < 10.0 { "0" } else { "" })
}

/// Drops the digits that are far below each point's spread. They are noise, and would double a file's size.
fn rounded(mut values: Vec<f64>, spreads: &[f64]) -> Vec<f64> {
    for (value, spread) in values.iter_mut().zip(spreads) {
        let decimals = 7.0 - spread.log10().floor();
        // Powers of ten are exact up to 1e22, so the result is the double nearest to a short decimal.
        let unit = 10f64.powi(decimals.abs() as i32);
        if (0.0..=22.0).contains(&decimals) && (*value * unit).abs() < 1e15 {
            *value = (*value * unit).round() / unit;
        }
    }
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_and_digits() {
        assert_eq!([0.05, 0.5, 0.975, 0.001].map(super::quantile_name), ["q05", "q50", "q97.5", "q00.1"]);
        assert_eq!(super::rounded(vec![1.0 / 3.0, 1e-9 / 3.0], &[2.0, 2e-9]), [0.333_333_3, 3.333_333e-10]);
    }
}
