//! Conditional neural processes: trained on many functions, they predict a new one in one pass.

mod architecture;
mod autoregress;
mod batch;
mod conv;
mod gated;
mod images;
mod lattice;
mod network;
mod order;
mod posterior;
mod priors;
mod scaling;
mod score;
mod sets;
mod tiles;
mod train;

use std::num::NonZeroUsize;

use ogive_data::{Inputs, Observations};
use serde::{Deserialize, Serialize};

use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::statistics::{Scale, squash};
pub(crate) use architecture::{Architecture, Backbone};
pub(crate) use autoregress::Question;
pub(crate) use batch::{Batch, Points, Set};
pub use images::ImageProcess;
pub(crate) use images::{Canvas, Contrast, whole};
pub(crate) use lattice::{lattice_for, window};
pub(crate) use network::Network;
pub use priors::Prior;
use scaling::Scaling;
pub(crate) use score::TaskScores;
pub use train::{NeuralModel, TrainOptions};

/// A context, and values to predict from it. Each is a single group.
#[derive(Clone, Debug)]
pub struct Task {
    /// What the model is given.
    pub context: Observations,
    /// What it is asked. NaN marks a value that does not count.
    pub targets: Observations,
}

/// A trained conditional neural process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeuralProcess {
    /// The origin and the unit of each input. A ConvCNP's unit is one cell.
    x: Vec<Scale>,
    covariates: Vec<Scale>,
    y: Vec<Scaling>,
    calibration: Calibration,
    /// The most rows that one cell held in training, if it is a ConvCNP that learnt from data.
    most_in_cell: Option<NonZeroUsize>,
    network: Network,
}

impl NeuralProcess {
    pub(crate) fn widths(&self) -> Widths {
        Widths { x: self.x.len(), covariates: self.covariates.len(), y: self.y.len() }
    }

    /// The number of trained values.
    pub fn parameter_count(&self) -> usize {
        self.network.layout.size()
    }

    /// The kind of network.
    pub fn model(&self) -> NeuralModel {
        self.network.architecture.backbone.into()
    }

    /// The Gaussians in each prediction.
    pub fn components(&self) -> usize {
        self.network.architecture.components()
    }

    /// Along each input, the distance beyond which an observation has no effect. Empty unless it is a ConvCNP.
    pub fn reach(&self) -> Vec<f64> {
        self.resolution().into_iter().map(|cell| cell * self.network.reach()).collect()
    }

    /// The width of a lattice cell along each input. Empty unless it is a ConvCNP.
    pub fn resolution(&self) -> Vec<f64> {
        self.x.iter().map(|scale| scale.spread).filter(|_| self.model() == NeuralModel::ConvCnp).collect()
    }

    /// The scale of each output, from these rows of a context.
    fn scales(&self, context: &Observations, rows: &[usize]) -> Vec<Scale> {
        let scale = |(output, scaling): (usize, &Scaling)| scaling.of(rows.iter().map(|&row| context.y[[row, output]]));
        self.y.iter().enumerate().map(scale).collect()
    }

    fn position(&self, inputs: &Inputs, row: usize) -> impl Iterator<Item = f64> {
        self.x.iter().enumerate().map(move |(axis, scale)| scale.standardise(inputs.x[[row, axis]]))
    }

    fn covariates(&self, inputs: &Inputs, row: usize) -> impl Iterator<Item = f32> {
        self.covariates
            .iter()
            .enumerate()
            .map(move |(at, scale)| squash(scale.standardise(inputs.covariates[[row, at]])))
    }

    /// A context point has each output, then each covariate.
    fn add_context(&self, set: &mut Set, task: u32, context: &Observations, rows: &[usize], scales: &[Scale]) {
        for &row in rows {
            let y =
                scales.iter().zip(context.y.row(row)).map(|(scale, &y)| scale.standardise(y).clamp(-30.0, 30.0) as f32);
            set.push(task, self.position(&context.inputs, row), y.chain(self.covariates(&context.inputs, row)));
        }
    }

    /// A target has each covariate, with whether it is known.
    fn add_targets(&self, set: &mut Set, task: u32, targets: &Inputs, rows: &[usize]) {
        for &row in rows {
            let known =
                self.covariates(targets, row).flat_map(|value| if value.is_nan() { [0.0; 2] } else { [value, 1.0] });
            set.push(task, self.position(targets, row), known);
        }
    }
}

impl Stored for NeuralProcess {
    fn store(&self, arrays: &mut Arrays) {
        self.network.store(arrays);
    }

    fn restore(&mut self, arrays: &Arrays) -> Result<(), Damage> {
        let Architecture { dims, channels, features, outputs, series, .. } = self.network.architecture;
        let Widths { x, covariates, y } = self.widths();
        ensure((dims, channels, features, outputs, series) == (x, y + covariates, 2 * covariates, y, 0), "network")?;
        ensure(!self.network.architecture.backbone.is_on_grid(), "network")?;
        let positive = self.x.iter().chain(&self.covariates).all(|scale| scale.spread > 0.0);
        ensure(positive && self.y.iter().all(Scaling::is_sound), "scaling")?;
        self.network.restore(arrays)
    }
}

#[cfg(test)]
mod tests;
