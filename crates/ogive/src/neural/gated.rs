//! Residual gated layers: h + close(gated(open(h))).

use crate::network::{Bound, Dense, Kind, Layout};
use crate::ops::Tensor;

#[derive(Clone, Copy, Debug)]
pub(super) struct GatedLayer {
    pub open: Dense,
    pub close: Dense,
}

impl GatedLayer {
    /// `sizes` are those of the input, the gates and the output. Without biases, zero stays zero.
    pub fn new(layout: &mut Layout, name: &str, sizes: [usize; 3], biased: bool) -> Self {
        let ([inputs, gates, outputs], dense) = (sizes, if biased { Dense::new } else { Dense::without_bias });
        Self {
            open: dense(layout, &format!("{name}.open"), (inputs, 2 * gates), Kind::Hidden, 1.0),
            close: dense(layout, &format!("{name}.close"), (gates, outputs), Kind::Hidden, 0.3),
        }
    }
}

/// Gated layers that treat each row alone.
#[derive(Clone, Debug)]
pub(super) struct GatedStack(Vec<GatedLayer>);

impl GatedStack {
    pub fn new(layout: &mut Layout, name: &str, width: usize, layers: usize) -> Self {
        Self((0..layers).map(|at| GatedLayer::new(layout, &format!("{name}.{at}"), [width; 3], true)).collect())
    }

    pub fn forward(&self, weights: &Bound, h: Tensor) -> Tensor {
        self.0.iter().fold(h, |h, layer| layer.close.linear(weights, &layer.open.linear(weights, &h).gated()).onto(&h))
    }
}
