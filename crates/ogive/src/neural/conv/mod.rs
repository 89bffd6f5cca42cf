//! The ConvCNP's encoder: a SetConv onto a lattice, a CNN, and a SetConv back onto the targets.

mod cells;
mod nearby;
mod pixels;
mod reference;
mod series;
mod unet;

use super::{Architecture, Backbone, Batch, Points, Set};
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::ops::{MOMENTS, MixtureHead, Tensor};
use cells::Cells;
use nearby::{OWN_CELL, SPLINE_RADIUS};
pub(super) use reference::ReferenceEncoder;
use series::SeriesReader;
pub(super) use unet::Field;
use unet::{Storey, UNet};

/// The pair of Gaussian SetConvs, with learned length scales.
#[derive(Clone, Debug)]
struct SetConvs {
    /// Both are cut off at this many cells.
    radius: f64,
    context_lengths: Parameter,
    target_length: Parameter,
    merge: Dense,
}

impl SetConvs {
    fn new(
        layout: &mut Layout,
        &Architecture { channels, width, .. }: &Architecture,
        radius: f64,
        length: f32,
    ) -> Self {
        let mut lengths = |name, count| layout.add(name, (1, count), Kind::Free, (length.ln(), 0.0));
        Self {
            radius,
            context_lengths: lengths("onto_cells.log_length", channels),
            target_length: lengths("onto_targets.log_length", 1),
            merge: Dense::new(layout, "merge", (width + 1, width), Kind::Hidden, 1.0),
        }
    }

    fn onto_cells(&self, weights: &Bound, context: &Set, cells: &Cells, saturate: bool) -> Tensor {
        let links = cells.links(&context.points, self.radius);
        weights[self.context_lengths].onto_cells(&context.values, links, cells.len(), saturate)
    }

    fn onto_targets(&self, weights: &Bound, h: Tensor, cells: &Cells, targets: &Points) -> Tensor {
        let read =
            h.fetched().onto_points(&weights[self.target_length], cells.links(targets, self.radius), targets.len());
        self.merge.linear(weights, &read)
    }
}

/// How points reach the lattice, and are read from it.
#[derive(Clone, Debug)]
enum Reader {
    Gaussian(SetConvs),
    Series(SeriesReader),
    Pixels { colours: usize },
}

#[derive(Clone, Debug)]
pub(super) struct ConvEncoder {
    reader: Reader,
    unet: UNet,
}

impl ConvEncoder {
    pub fn new(layout: &mut Layout, architecture: &Architecture) -> Self {
        let &Architecture { dims, channels, outputs, width, backbone, .. } = architecture;
        let (halvings, depth) = backbone.unet().unwrap_or((0, 1));
        let storey = |down: usize, up: usize| Storey { width, gated: backbone.is_gated(), down, up };
        // Exactness near the context is won on the finest level, so it has the most layers.
        let (finest, coarser) = match backbone {
            Backbone::Gated { .. } if dims == 1 => (storey(1, 3 * depth), storey(1, depth)),
            Backbone::Gated { .. } | Backbone::Grid { .. } => (storey(0, 2 * depth), storey(1, depth)),
            _ => (storey(depth - 1, depth), storey(depth - 1, depth)),
        };
        let (inputs, reader) = match backbone {
            Backbone::Grid { .. } => (pixels::width(outputs), Reader::Pixels { colours: outputs }),
            Backbone::Gated { .. } if dims == 1 => {
                (MOMENTS * channels, Reader::Series(SeriesReader::new(layout, architecture, 8 << halvings.min(5))))
            }
            _ => (2 * channels, Reader::Gaussian(SetConvs::new(layout, architecture, 2.0, 0.6))),
        };
        Self { reader, unet: UNet::new(layout, dims, inputs, &[vec![finest], vec![coarser; halvings]].concat()) }
    }

    /// The radius within which a context point meets cells, and the same for a target.
    fn radii(&self) -> (f64, f64) {
        match &self.reader {
            Reader::Gaussian(pair) => (pair.radius, pair.radius),
            Reader::Series(_) => (series::RADIUS, SPLINE_RADIUS),
            Reader::Pixels { .. } => (pixels::RADIUS as f64 + OWN_CELL, OWN_CELL),
        }
    }

    /// No target depends on a context point farther than this many cells along an axis.
    pub fn reach(&self) -> f64 {
        let echo = if let Reader::Series(reader) = &self.reader { reader.span + self.unet.last_layers() } else { 0 };
        self.unet.reach.max(echo) as f64 + self.radii().0 + self.radii().1
    }

    /// What the UNet reads at these cells and, for a series, the sums that it describes.
    fn input(&self, weights: &Bound, batch: &Batch, cells: Cells) -> (Field, Option<Field>) {
        let (context, mut sums) = (&batch.context, None);
        let values = match &self.reader {
            Reader::Gaussian(pair) => pair.onto_cells(weights, context, &cells, true),
            Reader::Series(_) => sums.insert(series::moments(context, cells.clone())).values.described(),
            &Reader::Pixels { colours } => pixels::described(context, &batch.series, colours, &cells),
        };
        (Field { cells, values }, sums)
    }

    /// Encodes the context: the UNet's fields, then any sums. The result serves any of the batch's targets.
    pub fn descend(&self, weights: &Bound, batch: &Batch) -> Vec<Field> {
        let support = match self.reader {
            Reader::Pixels { .. } => {
                Cells::around(&batch.targets.points, OWN_CELL, batch.frame).hull(self.unet.reach as i64)
            }
            _ => Cells::around(&batch.context.points, self.radii().0, None),
        };
        let (input, sums) = self.input(weights, batch, support);
        self.unet.descend(weights, input).into_iter().chain(sums).collect()
    }

    /// Updates an encoding after the values at some of its context's points have changed.
    pub fn patch(&self, weights: &Bound, fields: &mut [Field], batch: &Batch, changed: &Points) {
        let (input, sums) = self.input(weights, batch, Cells::around(changed, self.radii().0, batch.frame));
        self.unet.patch(weights, fields, input);
        if let (Some(sums), Some(kept)) = (sums, fields.last_mut()) {
            kept.overwrite(&sums);
        }
    }

    /// A row for each target.
    pub fn ascend(&self, weights: &Bound, fields: &[Field], batch: &Batch) -> Tensor {
        let targets = &batch.targets.points;
        let wanted = Cells::around(targets, self.radii().1, batch.frame);
        let h = self.unet.ascend(weights, fields, &wanted, &|field| match &self.reader {
            Reader::Series(reader) => reader.with_echoes(weights, field, &fields[fields.len() - 1]),
            _ => field,
        });
        match &self.reader {
            Reader::Gaussian(pair) => pair.onto_targets(weights, h, &wanted, targets),
            Reader::Series(reader) => {
                h.blend(wanted.splines(targets), targets.len()).onto(&reader.neighbours(weights, batch))
            }
            Reader::Pixels { .. } => h.select(wanted.numbers(targets, OWN_CELL)),
        }
    }

    /// On a picture, the head's means are corrections to the SetConv's interpolation.
    pub fn anchored(&self, raw: Tensor, head: MixtureHead, fields: &[Field], targets: &Points) -> Tensor {
        match self.reader {
            Reader::Pixels { colours } => raw.anchored(head, pixels::interpolated(&fields[0], colours, targets)),
            _ => raw,
        }
    }
}
