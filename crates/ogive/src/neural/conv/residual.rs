//! The reference backbone: five residual blocks of depthwise-separable convolutions.

use super::Cells;
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::ops::Tensor;

const BLOCKS: usize = 5;

#[derive(Clone, Debug)]
struct Separable {
    kernel: Parameter,
    bias: Parameter,
    pointwise: Dense,
}

#[derive(Clone, Debug)]
pub(super) struct ResidualStack {
    /// Half of the kernel's side.
    half: i64,
    blocks: Vec<[Separable; 2]>,
}

impl ResidualStack {
    pub fn new(layout: &mut Layout, dims: usize, width: usize) -> Self {
        let side: usize = if dims == 1 { 19 } else { 9 };
        let taps = side.pow(dims as u32);
        let mut separable = |name: String| Separable {
            kernel: layout.add(format!("{name}.kernel"), (taps, width), Kind::Edge, (0.0, (taps as f32).powf(-0.5))),
            bias: layout.add(format!("{name}.bias"), (1, width), Kind::Free, (0.0, 0.0)),
            pointwise: Dense::new(layout, &format!("{name}.pointwise"), (width, width), Kind::Hidden, 0.9),
        };
        let blocks = (0..BLOCKS).map(|block| ["a", "b"].map(|half| separable(format!("blocks.{block}.{half}"))));
        Self { half: side as i64 / 2, blocks: blocks.collect() }
    }

    pub fn reach(&self) -> usize {
        2 * BLOCKS * self.half as usize
    }

    /// `input` lies on `wanted` dilated by the reach. Each convolution drops the rim that it used up.
    pub fn forward(&self, weights: &Bound, input: Tensor, wanted: &Cells) -> Tensor {
        let depthwise = |layer: &Separable, h: &Tensor, from: &Cells, to: &Cells| {
            let side = 2 * self.half as usize + 1;
            h.relu().depthwise(&weights[layer.kernel], &weights[layer.bias], side, to.runs(from, self.half))
        };
        self.blocks.iter().zip((0..BLOCKS as i64).rev()).fold(input, |h, ([a, b], later)| {
            let [outer, middle, inner] = [2, 1, 0].map(|rims| wanted.dilated((2 * later + rims) * self.half));
            let first = a.pointwise.linear(weights, &depthwise(a, &h, &outer, &middle));
            b.pointwise.linear(weights, &depthwise(b, &first, &middle, &inner).add(&h.select(inner.within(&outer))))
        })
    }
}
