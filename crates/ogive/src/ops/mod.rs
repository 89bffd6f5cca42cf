//! Differentiable operations on f32 matrices, with vector instructions chosen at run time.
//!
//! Rows are points or cells, and columns are channels. Networks are written on [`Tensor`] alone.

#[cfg(test)]
pub(crate) mod check;
mod dense;
mod depthwise;
mod elementwise;
mod matrix;
mod mixture_loss;
mod product;
mod rows;
mod set_conv;
pub(crate) mod simd;
mod tape;

pub(crate) use depthwise::Run;
pub(crate) use matrix::Matrix;
pub(crate) use mixture_loss::MixtureHead;
pub(crate) use rows::ABSENT;
pub(crate) use set_conv::Link;
pub(crate) use tape::{Shared, Tape, Tensor};
