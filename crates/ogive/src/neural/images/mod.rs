//! Neural processes on pictures: functions from a pixel's place to its grey or its colour, from 0 to 1.

mod complete;
mod contrast;
mod holes;
mod masks;
mod score;
mod train;

use std::ops::Range;

use ogive_data::Image;
use serde::{Deserialize, Serialize};

use super::{Architecture, Batch, Network, NeuralModel};
use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::{Error, Result};
pub(crate) use contrast::Contrast;

/// A neural process trained on pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageProcess {
    /// The height and width of the pictures, or of the crops, that it trained on.
    size: [usize; 2],
    /// Whether most of them were faint.
    #[serde(default)]
    knows_faint: bool,
    network: Network,
}

/// A picture as a model reads it. NaN marks what is unknown.
#[derive(Clone, Debug)]
pub(crate) struct Canvas {
    pub size: [usize; 2],
    pub colours: usize,
    pub values: Vec<f32>,
    /// Whether each known pixel holds the average of the block around it.
    pub averaged: bool,
}

/// Rows and columns.
type Rectangle = [Range<usize>; 2];

impl Canvas {
    pub fn blank(size: [usize; 2], colours: usize) -> Self {
        Self { size, colours, values: vec![f32::NAN; size[0] * size[1] * colours], averaged: false }
    }

    /// Some of a picture's bands, within a rectangle.
    pub fn of(image: &Image, bands: &[usize], area: Rectangle) -> Self {
        let size = [area[0].len(), area[1].len()];
        let values =
            pixels_in(area, image.size()[1]).flat_map(|pixel| bands.iter().map(move |&band| image.value(pixel, band)));
        Self { size, colours: bands.len(), values: values.collect(), averaged: false }
    }

    pub fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn at(&self, pixel: usize) -> &[f32] {
        &self.values[pixel * self.colours..][..self.colours]
    }

    pub fn at_mut(&mut self, pixel: usize) -> &mut [f32] {
        &mut self.values[pixel * self.colours..][..self.colours]
    }

    /// Each whole block of `factor` by `factor` pixels, row by row, with the pixel that stands for it.
    pub fn blocks(
        &self,
        factor: usize,
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = usize> + Clone + use<>)> + use<> {
        let [height, width] = self.size;
        let corners =
            (0..height / factor).flat_map(move |row| (0..width / factor).map(move |col| [row * factor, col * factor]));
        corners.map(move |[row, col]| {
            ((row + factor / 2) * width + col + factor / 2, pixels_in([row..row + factor, col..col + factor], width))
        })
    }
}

fn pixels_in([rows, cols]: Rectangle, width: usize) -> impl Iterator<Item = usize> + Clone {
    rows.flat_map(move |row| cols.clone().map(move |col| row * width + col))
}

pub(crate) fn whole([height, width]: [usize; 2]) -> Rectangle {
    [0..height, 0..width]
}

impl ImageProcess {
    /// The kind of network.
    pub fn model(&self) -> NeuralModel {
        self.network.architecture.backbone.into()
    }

    /// The number of trained values.
    pub fn parameter_count(&self) -> usize {
        self.network.layout.size()
    }

    /// 1 for grey, or 3 for colour.
    pub fn colours(&self) -> usize {
        self.network.architecture.outputs
    }

    /// The Gaussians in each prediction.
    pub fn components(&self) -> usize {
        self.network.architecture.components()
    }

    /// The distance in pixels beyond which one has no effect on another. Only a ConvCNP has one.
    pub fn reach(&self) -> Option<usize> {
        Some(self.network.reach()).filter(|reach| reach.is_finite()).map(|reach| reach as usize)
    }

    /// The height and width of the pictures, or of the crops, that it trained on.
    pub fn training_size(&self) -> [usize; 2] {
        self.size
    }

    /// A CNP knows only the places that it trained on, and attention's cost is quadratic.
    pub(crate) fn check_size(&self, size: [usize; 2]) -> Result<()> {
        if self.reach().is_none() && (0..2).any(|axis| size[axis] > 4 * self.size[axis]) {
            let ([height, width], [rows, cols], model) = (size, self.size, self.model());
            return Err(Error::Unsuitable(format!(
                "this {model} learnt pictures of {cols} by {rows} pixels, and cannot make one of {width} by {height}. \
                 A convcnp takes any size"
            )));
        }
        Ok(())
    }

    /// Whether it can be told that the frame says nothing of what lies where. Its one series stands for that.
    fn knows_adrift(&self) -> bool {
        self.network.architecture.series == 1
    }

    /// Adds a task: the canvas's known pixels within `area` as context, and `wanted` as targets.
    fn add_task(&self, batch: &mut Batch, canvas: &Canvas, area: Rectangle, wanted: impl IntoIterator<Item = usize>) {
        let Architecture { channels, backbone, .. } = self.network.architecture;
        let (task, on_grid) = (batch.series.len() as u32, backbone.is_on_grid());
        // Without a lattice, a training picture spans -1 to 1, and a larger one extends beyond it.
        let place = |pixel: usize| {
            let index = [pixel / canvas.size[1], pixel % canvas.size[1]].map(|index| index as f64);
            let centred = |axis: usize| {
                (2.0 * index[axis] + 1.0 - canvas.size[axis] as f64) / (self.size[axis].max(2) - 1) as f64
            };
            if on_grid { index } else { [centred(0), centred(1)] }
        };
        let mark = if canvas.averaged { 1.0 } else { f32::NAN };
        for pixel in pixels_in(area, canvas.size[1]).filter(|&pixel| !canvas.at(pixel)[0].is_nan()) {
            batch.context.push(task, place(pixel), canvas.at(pixel).iter().copied().chain([mark]).take(channels));
        }
        wanted.into_iter().for_each(|pixel| batch.targets.push(task, place(pixel), []));
        // What whole pictures of one size hold near their frame is no guide to a picture of another.
        let adrift = self.knows_adrift() && canvas.size != self.size;
        batch.series.push(if adrift { 0 } else { crate::ops::ABSENT });
        batch.frame = Some(canvas.size);
    }

    /// One task, with the context that can reach a rectangle's targets.
    fn batch(&self, canvas: &Canvas, around: &Rectangle, wanted: &[usize]) -> Batch {
        let (mut batch, reach) = (self.network.empty_batch(), self.reach().unwrap_or(usize::MAX));
        let widened = |axis: usize| {
            around[axis].start.saturating_sub(reach)..around[axis].end.saturating_add(reach).min(canvas.size[axis])
        };
        self.add_task(&mut batch, canvas, [widened(0), widened(1)], wanted.iter().copied());
        batch
    }
}

impl Stored for ImageProcess {
    fn store(&self, arrays: &mut Arrays) {
        self.network.store(arrays);
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let Architecture { dims, channels, features, outputs, series, backbone, .. } = self.network.architecture;
        ensure(
            (dims, features) == (2, 0) && series <= 1 && matches!(outputs, 1 | 3) && channels <= outputs + 1,
            "network",
        )?;
        ensure(backbone.is_on_grid() || !backbone.has_lattice(), "network")?;
        ensure(self.size.iter().all(|side| (1..=train::LARGEST_WHOLE).contains(side)), "picture size")?;
        self.network.restore(arrays)
    }
}

#[cfg(test)]
mod tests;
