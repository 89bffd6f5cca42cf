//! The off-grid ConvCNP's encoder: SetConv onto a lattice, a CNN, and SetConv back onto the targets.

mod cells;
mod residual;
mod unet;

use serde::{Deserialize, Serialize};

use super::Batch;
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::ops::Tensor;
use cells::Cells;
use residual::ResidualStack;
use unet::UNet;

/// The CNN between the two SetConvs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Backbone {
    Unet { halvings: usize, depth: usize },
    Reference,
}

#[derive(Clone, Debug)]
enum Cnn {
    UNet(UNet),
    Reference { lift: Dense, stack: ResidualStack },
}

#[derive(Clone, Debug)]
pub(super) struct ConvEncoder {
    /// Both SetConvs are cut off at this many cells.
    radius: f64,
    context_lengths: Parameter,
    target_length: Parameter,
    cnn: Cnn,
}

impl ConvEncoder {
    pub fn new(layout: &mut Layout, dims: usize, channels: usize, width: usize, backbone: Backbone) -> Self {
        let (radius, length, cnn) = match backbone {
            Backbone::Unet { halvings, depth } => {
                (2.0, 0.6f32, Cnn::UNet(UNet::new(layout, dims, 2 * channels, width, halvings, depth)))
            }
            Backbone::Reference => {
                let lift = Dense::new(layout, "lift", (2 * channels, width), Kind::Edge, 1.0);
                (4.0, 0.77, Cnn::Reference { lift, stack: ResidualStack::new(layout, dims, width) })
            }
        };
        let mut lengths = |name, count| layout.add(name, (1, count), Kind::Free, (length.ln(), 0.0));
        let context_lengths = lengths("onto_cells.log_length", channels);
        Self { radius, context_lengths, target_length: lengths("onto_targets.log_length", 1), cnn }
    }

    /// No target depends on a context point farther than this many cells along an axis.
    pub fn reach(&self) -> f64 {
        let cells = match &self.cnn {
            Cnn::UNet(unet) => unet.reach(),
            Cnn::Reference { stack, .. } => stack.reach(),
        };
        cells as f64 + 2.0 * self.radius
    }

    /// A row for each target: the CNN's channels, then the density of cells.
    pub fn forward(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let (context, targets) = (&batch.context, &batch.targets.points);
        let onto = |cells: &Cells, saturate| {
            let links = cells.links(&context.points, self.radius);
            weights[self.context_lengths].onto_cells(&context.values, links, cells.len(), saturate)
        };
        let wanted = Cells::around(targets, self.radius);
        let h = match &self.cnn {
            Cnn::UNet(unet) => {
                let support = Cells::around(&context.points, self.radius);
                unet.forward(weights, &onto(&support, true), &support, &wanted)
            }
            Cnn::Reference { lift, stack } => {
                let input = onto(&wanted.dilated(stack.reach() as i64), false);
                stack.forward(weights, lift.linear(weights, &input), &wanted)
            }
        };
        h.onto_points(&weights[self.target_length], wanted.links(targets, self.radius), targets.len())
    }
}
