//! The default CNN. Each level halves the lattice, so the reach doubles for little work.
//!
//! The way down has no biases. It is therefore exactly zero away from the context, is computed only
//! near it, and can be patched when a point is added. The way up is computed only where targets need it.

use std::f32::consts::SQRT_2;

use super::Cells;
use crate::network::{Bound, Dense, Kind, Layout};
use crate::neural::gated::GatedLayer;
use crate::ops::Tensor;

/// A row of values for each of some cells. Every other cell is zero.
#[derive(Clone)]
pub(in crate::neural) struct Field {
    pub(super) cells: Cells,
    pub(super) values: Tensor,
}

impl Field {
    /// A kernel of 3, or one of 4 with a stride of 2.
    fn convolved(&self, weights: &Bound, layer: Dense, onto: &Cells, stride: usize, relu: bool) -> Tensor {
        let taps = onto.taps(&self.cells, stride, -1, stride + 2);
        self.values.convolve(taps, &weights[layer.weight], layer.bias.map(|bias| &weights[bias]), relu)
    }

    /// `patch` must lie within these cells.
    pub(super) fn overwrite(&mut self, patch: &Self) {
        let values = self.values.value.edit();
        for (from, to) in patch.cells.within(&self.cells).into_iter().enumerate() {
            values.row_mut(to as usize).copy_from_slice(patch.values.row(from));
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Layer {
    /// The first of a level, from the finer one or from the SetConv.
    Enter {
        dense: Dense,
        stride: usize,
        relu: bool,
    },
    Relu(Dense),
    Gated(GatedLayer),
}

impl Layer {
    /// The cells whose output depends on these.
    fn reached(self, cells: &Cells) -> Cells {
        if let Self::Enter { stride: 2, .. } = self { cells.readers() } else { cells.dilated(1) }
    }

    fn apply(self, weights: &Bound, from: &Field, cells: Cells) -> Field {
        let residual = |change: Tensor| change.plus_rows(&from.values, cells.within(&from.cells));
        let values = match self {
            Self::Enter { dense, stride, relu } => from.convolved(weights, dense, &cells, stride, relu),
            Self::Relu(dense) => {
                let active = Field { cells: from.cells.clone(), values: from.values.relu() };
                residual(active.convolved(weights, dense, &cells, 1, false))
            }
            Self::Gated(GatedLayer { open, close }) => {
                residual(close.linear(weights, &from.convolved(weights, open, &cells, 1, false).gated()))
            }
        };
        Field { cells, values }
    }
}

/// The size of one level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Storey {
    pub width: usize,
    /// Whether residual layers have gates, rather than ReLU.
    pub gated: bool,
    /// Residual layers each way.
    pub down: usize,
    pub up: usize,
}

#[derive(Clone, Debug)]
struct Level {
    /// The place of this level's last field on the way down.
    skip: usize,
    /// From the coarser level, to each child of a cell.
    expand: Option<Dense>,
    up: Vec<Layer>,
}

#[derive(Clone, Debug)]
pub(super) struct UNet {
    down: Vec<Layer>,
    levels: Vec<Level>,
    /// No output cell depends on an input cell farther than this along an axis.
    pub reach: usize,
}

impl UNet {
    /// `storeys` run from the finest to the coarsest.
    pub fn new(layout: &mut Layout, dims: usize, mut inputs: usize, storeys: &[Storey]) -> Self {
        let area = |size: usize| size.pow(dims as u32);
        let mut unet = Self { down: Vec::new(), levels: Vec::new(), reach: 0 };
        for (level, &Storey { width, gated, down, up }) in storeys.iter().enumerate() {
            let name = |part: &str| format!("unet.{level}.{part}");
            let (stride, relu) = (level.min(1) + 1, !gated);
            let (shape, gain) = ((area(stride + 2) * inputs, width), if relu { SQRT_2 } else { 1.0 });
            let dense = Dense::without_bias(layout, &name("enter"), shape, Kind::Hidden, gain);
            unet.down.push(Layer::Enter { dense, stride, relu });
            let mut residual = |way: &str, at: usize, biased: bool| {
                let (name, inputs) = (name(&format!("{way}.{at}")), area(3) * width);
                let dense = if biased { Dense::new } else { Dense::without_bias };
                match gated {
                    true => Layer::Gated(GatedLayer::new(layout, &name, [inputs, width, width], biased)),
                    false => Layer::Relu(dense(layout, &name, (inputs, width), Kind::Hidden, 0.5)),
                }
            };
            unet.down.extend((0..down).map(|at| residual("down", at, false)));
            let rising = (0..up).map(|at| residual("up", at, true)).collect();
            let expand = (storeys.get(level + 1))
                .map(|coarse| Dense::new(layout, &name("expand"), (coarse.width, area(2) * width), Kind::Hidden, 0.5));
            unet.levels.push(Level { skip: unet.down.len(), expand, up: rising });
            unet.reach += (1 + down + up) << level;
            inputs = width;
        }
        unet
    }

    /// The layers that follow a join.
    pub fn last_layers(&self) -> usize {
        self.levels[0].up.len()
    }

    /// The input, then the output of each layer on the way down.
    pub fn descend(&self, weights: &Bound, input: Field) -> Vec<Field> {
        let mut fields = vec![input];
        for (at, layer) in self.down.iter().enumerate() {
            fields.push(layer.apply(weights, &fields[at], layer.reached(&fields[at].cells)));
        }
        fields
    }

    /// Brings `fields` up to date with a changed part of the input.
    pub fn patch(&self, weights: &Bound, fields: &mut [Field], mut changed: Field) {
        for (layer, field) in self.down.iter().zip(fields.iter_mut()) {
            field.overwrite(&changed);
            changed = layer.apply(weights, field, layer.reached(&changed.cells));
        }
        fields[self.down.len()].overwrite(&changed);
    }

    /// The output at the cells `wanted`. `join` may add to what the finest level's last layers read.
    pub fn ascend(&self, weights: &Bound, fields: &[Field], wanted: &Cells, join: &dyn Fn(Field) -> Field) -> Tensor {
        self.rise(0, weights, fields, wanted, join)
    }

    fn rise(
        &self,
        at: usize,
        weights: &Bound,
        fields: &[Field],
        wanted: &Cells,
        join: &dyn Fn(Field) -> Field,
    ) -> Tensor {
        let Level { skip, expand, up } = &self.levels[at];
        let cells = wanted.dilated(up.len() as i64);
        let mut values = fields[*skip].values.select(cells.within(&fields[*skip].cells));
        if let Some(expand) = expand {
            let parents = cells.parents();
            let coarse = expand.linear(weights, &self.rise(at + 1, weights, fields, &parents, &|field| field));
            values = values.plus_rows(&coarse, cells.as_children(&parents));
        }
        let layers = up.iter().zip((0..up.len() as i64).rev());
        layers
            .fold(join(Field { cells, values }), |h, (layer, margin)| layer.apply(weights, &h, wanted.dilated(margin)))
            .values
    }
}
