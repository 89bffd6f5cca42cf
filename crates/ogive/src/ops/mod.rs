//! Differentiable operations on f32 matrices, with vector instructions chosen at run time.
//!
//! Rows are points or cells, and columns are channels. Networks are written on [`Tensor`] alone.

mod algebra;
mod alpha;
#[cfg(test)]
pub(crate) mod check;
mod curves;
mod dense;
mod depthwise;
mod elementwise;
mod gaussian;
mod matrix;
mod mixture_loss;
mod networks;
mod piecewise;
mod product;
mod rows;
mod set_conv;
pub(crate) mod simd;
mod tape;
mod transpose;
mod whitening;

pub(crate) use curves::{Activation, ln};
pub(crate) use depthwise::Run;
pub(crate) use matrix::Matrix;
pub(crate) use mixture_loss::MixtureHead;
pub(crate) use piecewise::Knots;
pub(crate) use rows::ABSENT;
pub(crate) use set_conv::Link;
pub(crate) use tape::{Shared, Tape, Tensor};
pub(crate) use whitening::Nugget;
