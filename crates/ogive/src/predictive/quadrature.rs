//! Integrals that have no closed form once a mixture is warped.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::normal::normal_density;

const ORDER: usize = 24;

/// Gauss-Legendre nodes and weights on [-1, 1], by Newton's method on the Legendre polynomial.
static LEGENDRE: LazyLock<[(f64, f64); ORDER]> = LazyLock::new(|| {
    let n = ORDER as f64;
    std::array::from_fn(|at| {
        let (mut x, mut slope) = ((PI * (at as f64 + 0.75) / (n + 0.5)).cos(), 0.0);
        for _ in 0..8 {
            let (lower, value) = (2..=ORDER)
                .map(|k| k as f64)
                .fold((1.0, x), |(lower, value), k| (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * lower) / k));
            slope = n * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        (x, 2.0 / ((1.0 - x * x) * slope * slope))
    })
});

/// Points and their probabilities that stand for a standard Gaussian, exactly up to the ninth power.
pub const HERMITE: [(f64, f64); 5] = [
    (-2.856_970_013_872_805_6, 0.011_257_411_327_720_693),
    (-1.355_626_179_974_266, 0.222_075_922_005_612_63),
    (0.0, 8.0 / 15.0),
    (1.355_626_179_974_266, 0.222_075_922_005_612_63),
    (2.856_970_013_872_805_6, 0.011_257_411_327_720_693),
];

/// Points and their probabilities that stand for the part of a standard Gaussian between two values.
pub fn gaussian_between(from: f64, to: f64) -> impl Iterator<Item = (f64, f64)> {
    let (middle, half) = (0.5 * (from + to), 0.5 * (to - from));
    let nodes = if half > 0.0 { &LEGENDRE[..] } else { &[] };
    nodes.iter().map(move |(x, weight)| (middle + half * x, half * weight * normal_density(middle + half * x)))
}

/// The integral of a monotonic function, by adaptive Simpson's rule.
///
/// With `whole`, it is the sum of f(k) over the whole numbers from `from` to `to` - 1.
pub fn integrate(f: &impl Fn(f64) -> f64, from: f64, to: f64, tolerance: f64, whole: bool) -> f64 {
    refine(f, from, to, None, tolerance, whole)
}

/// `known` has f at the start, the middle and the end.
fn refine(f: &impl Fn(f64) -> f64, from: f64, to: f64, known: Option<[f64; 3]>, tolerance: f64, whole: bool) -> f64 {
    let width = to - from;
    if whole && width <= 8.0 {
        return (0..width as usize).map(|k| f(from + k as f64)).sum();
    }
    let at = |part: f64| f(if whole { from - 0.5 } else { from } + part * width);
    let ([a, c, e], [b, d]) = (known.unwrap_or_else(|| [0.0, 0.5, 1.0].map(at)), [0.25, 0.75].map(at));
    let (coarse, fine) = (width * (a + 4.0 * c + e) / 6.0, width * (a + 4.0 * (b + d) + 2.0 * c + e) / 12.0);
    let middle = if whole { (from + 0.5 * width).floor() } else { from + 0.5 * width };
    if (fine - coarse).abs() > tolerance && from < middle && middle < to {
        let half = |from, to, known| refine(f, from, to, (!whole).then_some(known), tolerance, whole);
        return half(from, middle, [a, b, c]) + half(middle, to, [c, d, e]);
    }
    fine + (fine - coarse) / 15.0
}
