//! The standard Gaussian, without branches or library calls, so that loops over it vectorise.

use std::f64::consts::TAU;

use crate::ops::double::{exp, polynomial};

/// Beyond this, the density and the tail count as zero. They would soon be subnormal.
const REACH: f64 = 37.0;

/// The numerator and the denominator of Mills' ratio P(Z > t) / density(t), fitted from 0 to 40 with a relative
/// error of 4e-15.
const MILLS: ([f64; 9], [f64; 10]) = (
    [
        1.253_314_137_315_500_3,
        1.801_511_923_356_199_1,
        1.277_222_005_084_519_3,
        0.568_793_817_590_471_9,
        0.172_278_476_428_961,
        0.036_230_346_293_220_514,
        0.005_177_939_584_167_372,
        4.634_150_046_048_444_5e-4,
        2.022_513_652_290_235e-5,
    ],
    [
        1.0,
        2.235_283_110_551_338,
        2.302_573_601_497_539_5,
        1.439_339_697_181_639_2,
        0.604_097_751_575_644_2,
        0.177_415_947_541_248_81,
        0.036_693_761_863_860_57,
        0.005_198_164_708_950_151,
        4.634_150_047_488_376_7e-4,
        2.022_513_652_211_953_4e-5,
    ],
);

#[inline(always)]
pub(crate) fn normal_density(z: f64) -> f64 {
    if z.abs() > REACH { 0.0 } else { exp(-0.5 * z * z) * TAU.sqrt().recip() }
}

/// P(Z <= z), with thirteen digits however small it is.
#[inline(always)]
pub(crate) fn normal_cdf(z: f64) -> f64 {
    let t = if z.abs() > REACH { REACH } else { z.abs() };
    let tail = normal_density(z) * (polynomial(&MILLS.0, t) / polynomial(&MILLS.1, t));
    if z < 0.0 { tail } else { 1.0 - tail }
}

/// Far down the tail, where the CDF underflows, it is the density over |z|.
pub(super) fn log_normal_cdf(z: f64) -> f64 {
    if z > -REACH { normal_cdf(z).ln() } else { -0.5 * z * z - (-z * TAU.sqrt()).ln() }
}

/// E|X| for X ~ N(mean, std^2).
#[inline(always)]
pub(super) fn expected_distance(mean: f64, std: f64) -> f64 {
    mean * (2.0 * normal_cdf(mean / std) - 1.0) + 2.0 * std * normal_density(mean / std)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_library() {
        for z in (-3700..=3700).map(|step| f64::from(step) / 100.0) {
            assert!((normal_cdf(z) / (0.5 * libm::erfc(-z / 2f64.sqrt())) - 1.0).abs() < 5e-13, "at {z}");
            assert!((normal_density(z) * TAU.sqrt() / (-0.5 * z * z).exp() - 1.0).abs() < 2e-15, "at {z}");
        }
        assert_eq!([f64::NEG_INFINITY, -1e200, 1e200, f64::INFINITY].map(normal_cdf), [0.0, 0.0, 1.0, 1.0]);
        assert!(normal_cdf(f64::NAN).is_nan());
    }
}
