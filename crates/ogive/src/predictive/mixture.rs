//! The mathematics of one Gaussian mixture.

use std::f64::consts::TAU;

use super::normal::{expected_distance, log_normal_cdf, normal_cdf, normal_density};
use crate::ops::simd::vectorised;

/// One Gaussian of a mixture.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Component {
    /// Its probability.
    pub weight: f64,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub std: f64,
}

/// A mixture of Gaussians.
#[derive(Clone, Copy, Debug)]
pub struct Mixture<'a> {
    /// The Gaussians, whose weights sum to one.
    pub components: &'a [Component],
}

/// The standard Gaussian's quantile.
pub(crate) fn normal_quantile(level: f64) -> f64 {
    Mixture { components: &[Component { weight: 1.0, mean: 0.0, std: 1.0 }] }.quantile(level)
}

/// The expectation of each of some values over a mixture's components, in vectors.
macro_rules! expect_each {
    ($mixture:expr, |$part:ident| $values:expr) => {
        $mixture.expect_each(
            #[inline(always)]
            move |$part: &Component| $values,
        )
    };
}

impl Mixture<'_> {
    fn expect(&self, value: impl Fn(&Component) -> f64) -> f64 {
        self.components.iter().map(|part| part.weight * value(part)).sum()
    }

    /// The terms wait in a buffer, because the compiler would not vectorise a loop that also sums them in order.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn expect_each<const N: usize>(&self, values: impl Fn(&Component) -> [f64; N]) -> [f64; N] {
        const BLOCK: usize = 16;
        vectorised!({
            let (mut sums, mut terms) = ([0.0; N], [[0.0; BLOCK]; N]);
            for parts in self.components.chunks(BLOCK) {
                for at in 0..parts.len().min(BLOCK) {
                    let values = values(&parts[at]);
                    for which in 0..N {
                        terms[which][at] = parts[at].weight * values[which];
                    }
                }
                sums.iter_mut().zip(&terms).for_each(|(sum, terms)| *sum += terms[..parts.len()].iter().sum::<f64>());
            }
            sums
        })
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        // Differences keep their digits when the values lie far from zero.
        let anchor = self.components[0].mean;
        anchor + self.expect(|part| part.mean - anchor)
    }

    /// The standard deviation.
    pub fn std(&self) -> f64 {
        let mean = self.mean();
        self.expect(|part| part.std * part.std + (part.mean - mean).powi(2)).sqrt()
    }

    /// P(Y <= y).
    pub fn cdf(&self, y: f64) -> f64 {
        expect_each!(self, |part| [normal_cdf((y - part.mean) / part.std)])[0].clamp(0.0, 1.0)
    }

    /// P(Y > y), accurate far into the tail.
    pub fn above(&self, y: f64) -> f64 {
        expect_each!(self, |part| [normal_cdf((part.mean - y) / part.std)])[0].clamp(0.0, 1.0)
    }

    /// The log density at y.
    pub fn log_prob(&self, y: f64) -> f64 {
        let exponent = |part: &Component| -0.5 * ((y - part.mean) / part.std).powi(2);
        let top = self.components.iter().filter(|part| part.weight > 0.0).map(exponent).fold(f64::MIN, f64::max);
        top + (self.expect(|part| (exponent(part) - top).min(0.0).exp() / part.std) / TAU.sqrt()).ln()
    }

    /// log P(from < Y <= to), finite however far off that is.
    pub(super) fn log_mass(&self, from: f64, to: f64) -> f64 {
        let of_part = |part: &Component| {
            let (a, b) = ((from - part.mean) / part.std, (to - part.mean) / part.std);
            // By symmetry, work in the lower tail.
            let (outer, inner) = if a + b > 0.0 { (-b, -a) } else { (a, b) };
            let (outer, inner) = (log_normal_cdf(outer), log_normal_cdf(inner));
            part.weight.ln() + inner + (-(outer - inner).exp_m1()).max(f64::MIN_POSITIVE).ln()
        };
        let logs: Vec<f64> = self.components.iter().map(of_part).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
    }

    /// CRPS = E|Y - y| - E|Y - Y'| / 2.
    pub fn crps(&self, y: f64) -> f64 {
        let mut between = 0.0;
        for (at, a) in self.components.iter().enumerate() {
            let earlier = Self { components: &self.components[..at] };
            let [apart] =
                expect_each!(earlier, |b| [expected_distance(a.mean - b.mean, (a.std * a.std + b.std * b.std).sqrt())]);
            between += a.weight * (apart + a.weight * a.std / std::f64::consts::PI.sqrt());
        }
        expect_each!(self, |part| [expected_distance(y - part.mean, part.std)])[0] - between
    }

    /// The y with P(Y <= y) = `level`, by Halley's method kept inside a shrinking bracket.
    pub fn quantile(&self, level: f64) -> f64 {
        if !(level > 0.0 && level < 1.0) {
            return if (0.0..=1.0).contains(&level) { (level - 0.5) * f64::INFINITY } else { f64::NAN };
        }
        let (mean, std) = (self.mean(), self.std());
        // Cantelli's inequality brackets the quantile, and Tukey's lambda curve gives a first guess.
        let odds = (level / (1.0 - level)).sqrt();
        let (mut low, mut high) = (-std / odds, std * odds);
        let mut y = (4.91 * std * (level.powf(0.14) - (1.0 - level).powf(0.14))).clamp(low, high);
        for _ in 0..200 {
            let [below, slope, bend] = expect_each!(self, |part| {
                let precision = part.std.recip();
                let z = (y - (part.mean - mean)) * precision;
                let density = normal_density(z) * precision;
                [normal_cdf(z), density, -density * z * precision]
            });
            let excess = below - level;
            let (next, tail) = (y - excess / (slope - 0.5 * excess * bend / slope), level.min(1.0 - level));
            let curvature = (excess / slope * (bend / slope)).abs();
            if excess.abs() <= 1e-4 * tail && curvature <= 1e-4 {
                // Convergence is cubic, so one more step is exact to about 1e-12.
                return mean + next;
            }
            if excess.abs() <= 1e-14 * tail {
                // The CDF is flat at this level, between two far components.
                break;
            }
            *(if excess > 0.0 { &mut high } else { &mut low }) = y;
            // Far out in a narrow component's tail, Halley's steps only creep.
            y = if curvature < 1.0 && next > low && next < high { next } else { 0.5 * (low + high) };
        }
        mean + y
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    fn parts(triples: &[(f64, f64, f64)]) -> Vec<Component> {
        triples.iter().map(|&(weight, mean, std)| Component { weight, mean, std }).collect()
    }

    #[test]
    fn a_gaussian_has_its_closed_forms() {
        let normal = Mixture { components: &parts(&[(1.0, 0.0, 1.0)]) };
        assert!((normal.crps(0.0) - 0.233_695).abs() < 1e-6);
        assert!((normal.quantile(0.95) - 1.644_853_626_951).abs() < 1e-10);
        assert!((normal.log_prob(50.0) + 1_250.918_938_533).abs() < 1e-8);
        assert!((normal.above(10.0) / 7.619_853_024e-24 - 1.0).abs() < 1e-8);
    }

    #[test]
    fn a_mixture_matches_numerical_integration() {
        let mixture = Mixture { components: &parts(&[(0.2, -3.0, 0.5), (0.5, 1.0, 1.5), (0.3, 4.0, 0.2)]) };
        let integral =
            |f: &dyn Fn(f64) -> f64| (-200_000..200_000).map(|i| f((f64::from(i) + 0.5) * 1e-4) * 1e-4).sum::<f64>();
        let density = |y: f64| mixture.log_prob(y).exp();
        assert!((integral(&density) - 1.0).abs() < 1e-9);
        assert!((integral(&|y| y * density(y)) - mixture.mean()).abs() < 1e-9);
        assert!((integral(&|y| (y - mixture.mean()).powi(2) * density(y)).sqrt() - mixture.std()).abs() < 1e-9);
        assert!((integral(&|y| (mixture.cdf(y) - f64::from(y > 0.5)).powi(2)) - mixture.crps(0.5)).abs() < 1e-7);
    }

    #[test]
    fn quantiles_are_ordered_and_invert_the_cdf() {
        let mut random = Random::new(0, Stream::Tasks, 0);
        for _ in 0..500 {
            let mut draw = |weight| (weight, 20.0 * random.normal(), (3.0 * random.normal()).exp());
            let mixture = Mixture { components: &parts(&[draw(0.05), draw(0.45), draw(0.5)]) };
            let levels = [1e-6, 0.05, 0.3, 0.5, 0.95, 0.999];
            assert!(levels.map(|level| mixture.quantile(level)).is_sorted());
            assert!(
                levels.iter().all(|&level| (mixture.cdf(mixture.quantile(level)) - level).abs() < 1e-8),
                "{mixture:?}"
            );
        }
    }
}
