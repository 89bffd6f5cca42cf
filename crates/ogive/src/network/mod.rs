//! Named weights, and the layers that every network is built from.

mod layers;
mod weights;

pub(crate) use layers::{Dense, Mlp};
pub(crate) use weights::{Bound, Kind, Layout, Parameter, Weights};
