//! Functions of an f64 that the compiler can vectorise.

use std::f64::consts::LOG2_E;

/// 1 / k!
const TAYLOR: [f64; 13] = {
    let (mut terms, mut k) = ([1.0; 13], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// From the lowest power. The even and the odd powers are summed apart, so that neither waits for the other.
#[inline(always)]
pub fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sums = [0.0; 2];
    for k in (0..N).rev() {
        sums[k % 2] = if k + 2 >= N { coefficients[k] } else { sums[k % 2] * (x * x) + coefficients[k] };
    }
    sums[0] + x * sums[1]
}

/// e^x, from -700 to 700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Adding 1.5 * 2^52 rounds to an integer, which lands in the low bits. Its product with the first part of ln 2
    // is exact.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let shifted = x * LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let rest = x - n * (355.0 / 512.0) + n * 2.121_944_400_546_905_8e-4;
    polynomial(&TAYLOR, rest) * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_library() {
        for x in (-7000..=7000).map(|step| f64::from(step) / 10.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 1e-15, "at {x}");
        }
    }
}
