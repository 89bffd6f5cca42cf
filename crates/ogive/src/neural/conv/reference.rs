//! The published ConvCNPs, off and on the grid: five residual blocks of depthwise-separable convolutions.

use super::{Cells, OWN_CELL, SetConvs};
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::neural::{Architecture, Batch};
use crate::ops::Tensor;

const BLOCKS: usize = 5;
/// The on-grid SetConv's filter is 11 by 11.
const FILTER_RADIUS: f64 = 5.5;

#[derive(Clone, Debug)]
struct Separable {
    kernel: Parameter,
    bias: Parameter,
    pointwise: Dense,
}

#[derive(Clone, Debug)]
enum Reader {
    OffGrid(SetConvs),
    OnGrid { filter: Parameter },
}

#[derive(Clone, Debug)]
pub(in crate::neural) struct ReferenceEncoder {
    reader: Reader,
    lift: Dense,
    /// Half of a kernel's side.
    half: i64,
    blocks: Vec<[Separable; 2]>,
}

impl ReferenceEncoder {
    pub fn new(layout: &mut Layout, architecture: &Architecture) -> Self {
        let &Architecture { dims, channels, width, backbone, .. } = architecture;
        let reader = match backbone.is_on_grid() {
            true => Reader::OnGrid { filter: layout.add("filter", (121, channels), Kind::Free, (0.0, 0.06)) },
            false => Reader::OffGrid(SetConvs::new(layout, architecture, 4.0, 0.77)),
        };
        let lift = Dense::new(layout, "lift", (2 * channels, width), Kind::Edge, 1.0);
        let side: usize = if dims == 1 { 19 } else { 9 };
        let taps = side.pow(dims as u32);
        let mut separable = |name: String| Separable {
            kernel: layout.add(format!("{name}.kernel"), (taps, width), Kind::Edge, (0.0, (taps as f32).powf(-0.5))),
            bias: layout.add(format!("{name}.bias"), (1, width), Kind::Free, (0.0, 0.0)),
            pointwise: Dense::new(layout, &format!("{name}.pointwise"), (width, width), Kind::Hidden, 0.9),
        };
        let blocks = (0..BLOCKS).map(|block| ["a", "b"].map(|half| separable(format!("blocks.{block}.{half}"))));
        Self { reader, lift, half: side as i64 / 2, blocks: blocks.collect() }
    }

    fn rim(&self) -> i64 {
        2 * BLOCKS as i64 * self.half
    }

    pub fn reach(&self) -> f64 {
        self.rim() as f64 + if let Reader::OffGrid(pair) = &self.reader { 2.0 * pair.radius } else { FILTER_RADIUS }
    }

    pub fn forward(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let (context, targets) = (&batch.context, &batch.targets.points);
        match &self.reader {
            Reader::OffGrid(pair) => {
                let wanted = Cells::around(targets, pair.radius, None);
                let h = self.stack(weights, &wanted, |cells| pair.onto_cells(weights, context, cells, false));
                pair.onto_targets(weights, h, &wanted, targets)
            }
            Reader::OnGrid { filter } => {
                let wanted = Cells::around(targets, OWN_CELL, batch.frame);
                let input = |cells: &Cells| {
                    let reached = cells.numbers(&context.points, FILTER_RADIUS);
                    weights[*filter].onto_pixels(context.values.clone(), reached, cells.len())
                };
                self.stack(weights, &wanted, input).select(wanted.numbers(targets, OWN_CELL))
            }
        }
    }

    /// The input lies on `wanted` with a rim. Each convolution drops the part of it that it used up.
    fn stack(&self, weights: &Bound, wanted: &Cells, input: impl FnOnce(&Cells) -> Tensor) -> Tensor {
        let mut rings = vec![wanted.clone()];
        (0..2 * BLOCKS).for_each(|at| rings.push(rings[at].dilated(self.half)));
        rings.reverse();
        let depthwise = |layer: &Separable, h: &Tensor, ring: usize| {
            let (from, to, half) = (rings[ring].clone(), rings[ring + 1].clone(), self.half);
            let kernel = (&weights[layer.kernel], Some(&weights[layer.bias]));
            h.depthwise(kernel, true, to.sweep(&from, half), move || from.sweep(&to, half))
        };
        let lifted = self.lift.linear(weights, &input(&rings[0]));
        self.blocks.iter().zip((0..).step_by(2)).fold(lifted, |h, ([a, b], ring)| {
            let first = a.pointwise.linear(weights, &depthwise(a, &h, ring));
            let second = depthwise(b, &first, ring + 1).plus_rows(&h, rings[ring + 2].within(&rings[ring]));
            b.pointwise.linear(weights, &second)
        })
    }
}
