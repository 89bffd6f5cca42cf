//! Choosing the vector width, and scalar functions that the compiler can vectorise.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest instructions that the processor has, unless `OGIVE_SIMD` is `avx2` or `portable`.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("OGIVE_SIMD").as_deref() {
        Ok("portable") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    });
    *ARCH
}

/// The bound makes the closure a plain `FnOnce`. Any other kind is called through a shim, which is
/// not inlined and so is compiled without the wide instructions.
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    arch().dispatch(body)
}

/// Compiles a block once for each instruction set, and runs the best.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::ops::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

/// e^x to about 2e-7, saturating at e^-60 and e^80 so that no product becomes subnormal.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to an integer, which lands in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-60.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = x - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// One vector, from the value of each lane.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub fn lanes(mut value: impl FnMut(usize) -> f32) -> [f32; 16] {
    let mut vector = [0.0; 16];
    for lane in 0..16 {
        vector[lane] = value(lane);
    }
    // Without this, the compiler vectorises the caller's loop across its turns, with slow gathers.
    std::hint::black_box(());
    vector
}

/// Asks for an item that will soon be read, in an order that the processor cannot foresee.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch<T>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(items.as_ptr().wrapping_add(at).cast());
    }
}

/// Appends a short row, without the cost of a call to copy it.
#[inline(always)]
pub fn append(to: &mut Vec<f32>, from: &[f32]) {
    let (vectors, rest) = from.as_chunks::<16>();
    for vector in vectors {
        to.extend_from_slice(vector);
    }
    for &value in rest {
        to.push(value);
    }
}

/// to += scale * from. Rows are short, so the loop is in whole vectors with no further unrolling.
#[inline(always)]
pub fn add_scaled(to: &mut [f32], scale: f32, from: &[f32]) {
    let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut::<16>(), from.as_chunks::<16>());
    for (to, from) in to.iter_mut().zip(from) {
        *to = lanes(|lane| to[lane] + scale * from[lane]);
    }
    to_rest.iter_mut().zip(from_rest).for_each(|(to, from)| *to += scale * from);
}

/// The dot product, summed in sixteen lanes whatever the vector width.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let quarters: [f32; 4] =
        std::array::from_fn(|lane| (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]));
    quarters.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_library() {
        for x in (-5900..7900).map(|step| step as f32 / 100.0) {
            assert!((f64::from(super::exp(x)) / f64::from(x).exp() - 1.0).abs() < 4e-7, "at {x}");
        }
    }
}
