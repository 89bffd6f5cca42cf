//! Smooth functions of each entry, and the activations of small networks.

use super::simd::{exp, vectorised};
use super::{Matrix, Tensor};

/// The natural logarithm of a positive, normal number, to about 1e-7.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = m 2^e with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    let exponent = (x.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (m - 1.0) / (m + 1.0);
    let q = s * s;
    exponent as f32 * std::f32::consts::LN_2
        + s * (2.0 + q * (2.0 / 3.0 + q * (0.4 + q * (2.0 / 7.0 + q * (2.0 / 9.0)))))
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x.max(-60.0)))
}

/// Applies a closure that gives a value and its slope.
macro_rules! pointwise {
    ($tensor:expr, |$x:ident| $curve:expr) => {
        $tensor.pointwise(
            #[inline(always)]
            |$x: f32| $curve,
        )
    };
}

/// An activation whose slope follows from its output.
#[derive(Clone, Copy, Debug)]
pub enum Activation {
    /// max(x, slope * x). A slope of zero gives ReLU.
    Leaky(f32),
    Tanh,
}

impl Activation {
    pub(super) fn apply(self, values: &mut [f32]) {
        vectorised!(match self {
            Self::Leaky(slope) => values.iter_mut().for_each(|x| *x = if *x > 0.0 { *x } else { slope * *x }),
            Self::Tanh => values.iter_mut().for_each(|x| *x = 2.0 * sigmoid(2.0 * *x) - 1.0),
        });
    }

    /// Turns the gradient of the outputs into that of the inputs.
    pub(super) fn pull_back(self, gradient: &mut [f32], outputs: &[f32]) {
        let pairs = gradient.iter_mut().zip(outputs);
        vectorised!(match self {
            Self::Leaky(slope) => pairs.for_each(|(g, &y)| *g *= if y > 0.0 { 1.0 } else { slope }),
            Self::Tanh => pairs.for_each(|(g, y)| *g *= 1.0 - y * y),
        });
    }
}

impl Tensor {
    fn pointwise(&self, curve: impl Fn(f32) -> (f32, f32)) -> Self {
        let mut out = Matrix::clone(self);
        if !self.is_tracked() {
            vectorised!(for value in &mut out.data {
                *value = curve(*value).0;
            });
            return Self::constant(out);
        }
        let mut slopes = vec![0.0; out.data.len()];
        vectorised!(for (value, slope) in out.data.iter_mut().zip(&mut slopes) {
            (*value, *slope) = curve(*value);
        });
        Self::record(out, &[self], move |mut gradient, to| {
            vectorised!(gradient.data.iter_mut().zip(&slopes).for_each(|(g, slope)| *g *= slope));
            to.add(0, gradient);
        })
    }

    pub fn activated(&self, activation: Activation) -> Self {
        let mut out = Matrix::clone(self);
        activation.apply(&mut out.data);
        let out = super::Shared::new(out);
        Self::record(out.clone(), &[self], move |mut gradient, to| {
            activation.pull_back(&mut gradient.data, &out.data);
            to.add(0, gradient);
        })
    }

    /// x * sigmoid(x).
    pub fn silu(&self) -> Self {
        pointwise!(self, |x| {
            let gate = sigmoid(x);
            (x * gate, gate * (1.0 + x * (1.0 - gate)))
        })
    }

    /// ln(1 + e^x).
    pub fn softplus(&self) -> Self {
        pointwise!(self, |x| (x.max(0.0) + ln(1.0 + exp(-x.abs())), sigmoid(x)))
    }

    /// factor * x + offset.
    pub fn affine(&self, factor: f32, offset: f32) -> Self {
        pointwise!(self, |x| (factor * x + offset, factor))
    }

    pub fn scaled(&self, factor: f32) -> Self {
        self.affine(factor, 0.0)
    }

    /// Entries outside the bounds move to them, and lose their gradient.
    pub fn clamped(&self, low: f32, high: f32) -> Self {
        pointwise!(self, |x| if x < low {
            (low, 0.0)
        } else if x > high {
            (high, 0.0)
        } else {
            (x, 1.0)
        })
    }

    pub fn exp(&self) -> Self {
        pointwise!(self, |x| (exp(x), exp(x)))
    }

    pub fn ln(&self) -> Self {
        pointwise!(self, |x| (ln(x), 1.0 / x))
    }

    pub fn square(&self) -> Self {
        pointwise!(self, |x| (x * x, 2.0 * x))
    }

    pub fn reciprocal(&self) -> Self {
        pointwise!(self, |x| (1.0 / x, -1.0 / (x * x)))
    }

    pub fn sqrt(&self) -> Self {
        pointwise!(self, |x| (x.sqrt(), 0.5 / x.sqrt()))
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients};
    use super::*;

    #[test]
    fn each_curve_matches_the_library_and_has_its_slope() {
        type Pair = (fn(&Tensor) -> Tensor, fn(f32) -> f32);
        let anywhere: [Pair; 8] = [
            (Tensor::silu, |x| x / (1.0 + (-x).exp())),
            (Tensor::softplus, |x| x.exp().ln_1p()),
            (Tensor::exp, f32::exp),
            (Tensor::square, |x| x * x),
            (|t| t.affine(2.0, -1.0), |x| 2.0 * x - 1.0),
            (|t| t.clamped(-1.0, 1.0), |x| x.clamp(-1.0, 1.0)),
            (|t| t.activated(Activation::Tanh), f32::tanh),
            (|t| t.activated(Activation::Leaky(0.2)), |x| x.max(0.2 * x)),
        ];
        let positive: [Pair; 3] = [(Tensor::ln, f32::ln), (Tensor::reciprocal, f32::recip), (Tensor::sqrt, f32::sqrt)];
        for (curves, start) in [(&anywhere[..], -2.95), (&positive[..], 0.25)] {
            let x = |_, at: usize| start + 0.3 * at as f32;
            for (curve, plain) in curves {
                let wanted = Matrix::from_fn(1, 20, |i, j| plain(x(i, j)));
                assert_close(&curve(&Tensor::constant(Matrix::from_fn(1, 20, x))), &wanted, 1e-6);
                assert_gradients(&[Matrix::from_fn(1, 20, x)], |t| curve(&t[0]));
            }
        }
        assert!([1e-30f32, 1e-6, 1e20].iter().all(|&x| (ln(x) / x.ln() - 1.0).abs() < 1e-6));
    }
}
