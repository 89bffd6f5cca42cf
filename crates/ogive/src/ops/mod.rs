//! Differentiable operations on f32 matrices, with vector instructions chosen at run time.
//!
//! Rows are points or cells, and columns are channels. Networks are written on [`Tensor`] alone.

mod algebra;
mod alpha;
mod anchor;
mod attention;
#[cfg(test)]
pub(crate) mod check;
mod convolve;
mod curves;
mod dense;
mod depthwise;
pub mod double;
mod elementwise;
mod gate;
mod gaussian;
pub(crate) mod gpu;
mod layer_norm;
mod local_ridge;
mod matrix;
mod mixture_loss;
mod moments;
mod networks;
mod piecewise;
mod pixel_filter;
mod product;
mod rows;
mod set_conv;
mod shared;
pub(crate) mod simd;
mod tape;
mod transpose;
mod waves;
mod whitening;

pub(crate) use curves::{Activation, ln};
pub(crate) use depthwise::Sweep;
pub(crate) use local_ridge::{NEAREST, Nearest, RIDGE_FEATURES};
pub(crate) use matrix::Matrix;
pub(crate) use mixture_loss::MixtureHead;
pub(crate) use moments::{MOMENTS, WINDOWS};
pub(crate) use piecewise::Knots;
pub(crate) use rows::{ABSENT, Share};
pub(crate) use set_conv::Link;
pub(crate) use shared::Shared;
pub(crate) use tape::{Tape, Tensor};
pub(crate) use whitening::Nugget;
