//! The default backbone. Each level halves the lattice, so the reach doubles for little work.
//!
//! The way down has no biases. It is therefore exactly zero away from the context, and is computed
//! only near it. The way up is computed only where the targets need it.

use std::f32::consts::SQRT_2;

use super::Cells;
use crate::network::{Bound, Dense, Kind, Layout};
use crate::ops::Tensor;

#[derive(Clone, Debug)]
struct Level {
    /// From the finer level, or from the SetConv.
    enter: Dense,
    down: Vec<Dense>,
    /// From the coarser level, to each child of a cell.
    expand: Option<Dense>,
    up: Vec<Dense>,
}

#[derive(Clone, Debug)]
pub(super) struct UNet {
    dims: u32,
    levels: Vec<Level>,
}

impl UNet {
    /// The lattice is halved `halvings` times. Each level has `depth` convolutions each way.
    pub fn new(layout: &mut Layout, dims: usize, inputs: usize, width: usize, halvings: usize, depth: usize) -> Self {
        let area = |size: usize| size.pow(dims as u32);
        let level = |level: usize| {
            let name = |part: &str| format!("unet.{level}.{part}");
            let entering = if level == 0 { area(3) * inputs } else { area(4) * width };
            let shape = (area(3) * width, width);
            Level {
                enter: Dense::without_bias(layout, &name("enter"), (entering, width), Kind::Hidden, SQRT_2),
                down: (1..depth)
                    .map(|at| Dense::without_bias(layout, &name(&format!("down.{at}")), shape, Kind::Hidden, 0.5))
                    .collect(),
                expand: (level < halvings)
                    .then(|| Dense::new(layout, &name("expand"), (width, area(2) * width), Kind::Hidden, 0.5)),
                up: (0..depth)
                    .map(|at| Dense::new(layout, &name(&format!("up.{at}")), shape, Kind::Hidden, 0.5))
                    .collect(),
            }
        };
        Self { dims: dims as u32, levels: (0..=halvings).map(level).collect() }
    }

    /// No output cell depends on an input cell farther than this along an axis.
    pub fn reach(&self) -> usize {
        (2 * self.levels[0].up.len() + 1) << self.levels.len()
    }

    fn windows(&self, h: &Tensor, from: &Cells, to: &Cells, stride: usize) -> Tensor {
        h.gather(to.taps(from, stride, -1, stride + 2), h.cols, (stride + 2).pow(self.dims))
    }

    /// From `input` on the cells `support`, to the cells `wanted`.
    pub fn forward(&self, weights: &Bound, input: &Tensor, support: &Cells, wanted: &Cells) -> Tensor {
        self.through(0, weights, input, support, wanted)
    }

    fn through(&self, at: usize, weights: &Bound, input: &Tensor, support: &Cells, wanted: &Cells) -> Tensor {
        let level = &self.levels[at];
        let (mut cells, stride) = if at == 0 { (support.dilated(1), 1) } else { (support.readers(), 2) };
        let mut h = level.enter.relu(weights, &self.windows(input, support, &cells, stride));
        for layer in &level.down {
            let wider = cells.dilated(1);
            h = layer.linear(weights, &self.windows(&h, &cells, &wider, 1)).add(&h.select(wider.within(&cells))).relu();
            cells = wider;
        }
        let mut needed = wanted.dilated(level.up.len() as i64);
        let mut out = h.select(needed.within(&cells));
        if let Some(expand) = level.expand {
            let parents = needed.parents();
            let coarse = expand.linear(weights, &self.through(at + 1, weights, &h, &cells, &parents));
            out = out.add(&coarse.gather(needed.as_children(&parents), h.cols, 1));
        }
        for (layer, margin) in level.up.iter().zip((0..level.up.len() as i64).rev()) {
            let narrower = wanted.dilated(margin);
            let change = layer.linear(weights, &self.windows(&out.relu(), &needed, &narrower, 1));
            out = change.add(&out.select(narrower.within(&needed)));
            needed = narrower;
        }
        out
    }
}
