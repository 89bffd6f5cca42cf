//! Several f64 numbers that move in step, so that one filter pass tries several sets of parameters.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Debug)]
pub struct Lanes<const L: usize>(pub [f64; L]);

impl<const L: usize> Lanes<L> {
    pub const ZERO: Self = Self([0.0; L]);
    pub const ONE: Self = Self([1.0; L]);
}

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl<const L: usize> $operator for Lanes<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

pub type Pair<const L: usize> = [Lanes<L>; 2];
/// Two rows.
pub type Square<const L: usize> = [Pair<L>; 2];

/// A v.
#[inline(always)]
pub fn apply<const L: usize>(a: &Square<L>, v: &Pair<L>) -> Pair<L> {
    [a[0][0] * v[0] + a[0][1] * v[1], a[1][0] * v[0] + a[1][1] * v[1]]
}

#[inline(always)]
pub fn transpose<const L: usize>(a: &Square<L>) -> Square<L> {
    [[a[0][0], a[1][0]], [a[0][1], a[1][1]]]
}

/// A C B'.
#[inline(always)]
pub fn sandwich<const L: usize>(a: &Square<L>, c: &Square<L>, b: &Square<L>) -> Square<L> {
    let columns = transpose(&[apply(b, &c[0]), apply(b, &c[1])]);
    [apply(&columns, &a[0]), apply(&columns, &a[1])]
}
