//! Standardising the target, so that a few wild values cannot set its scale.

use crate::Monitor;
use crate::statistics::Scale;

/// Only this share of the values at each end can be wild, and always one of them.
const WILD_SHARE: f64 = 0.01;
/// A wild value lies beyond the others by this many times their whole range.
const WILD_DISTANCE: f64 = 5.0;
/// Fewer values cannot show what is usual.
const LEAST_VALUES: usize = 10;

/// The scale, and the standardised values. A wild one counts as the most extreme of the rest.
pub(super) fn standardised(y: &[f64], monitor: &dyn Monitor) -> (Scale, Vec<f32>) {
    let mut sorted = y.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let ends = ((WILD_SHARE * y.len() as f64) as usize).max(1);
    let (low, high) = (sorted[ends], sorted[y.len() - 1 - ends]);
    if y.len() >= LEAST_VALUES && high > low {
        let reach = WILD_DISTANCE * (high - low);
        sorted.retain(|value| (low - reach..=high + reach).contains(value));
    }
    let (least, most) = (sorted[0], sorted[sorted.len() - 1]);
    if sorted.len() < y.len() {
        monitor.note(&format!(
            "Values of the target that lie far from all the others: {}. Each counts as the nearest ordinary value. \
             If they are mistakes, correct them or name them with --missing.",
            y.len() - sorted.len()
        ));
    }
    // Differences from one of the values are exact, so that a large offset changes nothing.
    let tamed = y.iter().map(|y| y.clamp(least, most) - least);
    let scale = Scale::of(tamed.clone());
    let own = if least < most { Scale { centre: least + scale.centre, ..scale } } else { Scale::of([least]) };
    (own, tamed.map(|y| scale.standardise(y) as f32).collect())
}
