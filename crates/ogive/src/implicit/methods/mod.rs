//! One page for each method, with what is particular to it.

mod adversarial;
mod fbnn;
mod mean_field;
mod sip;
#[cfg(test)]
pub(super) mod testing;
mod vip;

pub(super) use adversarial::Adversarial;
pub(super) use fbnn::Fbnn;
pub(super) use mean_field::MeanField;
pub(super) use sip::Sip;
pub(super) use vip::Vip;

use super::Design;
use crate::network::{Kind, Layout, Parameter};

/// Declares the log of the noise's variance, which the authors start at `published`.
fn declare_noise(layout: &mut Layout, design: &Design, published: f32) -> Parameter {
    let (pace, start) = if design.is_paper() { (1.0, published) } else { (3.0, -2.0) };
    layout.paced(pace, |layout| layout.add("log_noise", (1, 1), Kind::Free, (start, 0.0)))
}

/// The default weight of a KL over thousands of weights. At full weight it prunes the network to a few units.
fn tempering(design: &Design) -> f32 {
    if design.is_paper() { 1.0 } else { 0.1 }
}

/// Networks behind a prediction, where each is one component.
const PREDICTING_NETWORKS: usize = 100;
