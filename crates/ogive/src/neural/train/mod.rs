//! Training a neural process: the options, and the network and schedule that they lead to.

mod lessons;
mod on_prior;
mod on_series;
mod on_tasks;
mod windows;

use std::path::PathBuf;

use super::{Architecture, Backbone, Network};
use crate::names::named;
use crate::ops::MixtureHead;
use crate::process::Widths;
use crate::{Error, Result};
use lessons::{BATCH_SIZE, TASKS_PER_PART};
pub(super) use lessons::{Course, Lesson};

/// The least sigma, in standardised units.
pub(super) const FLOOR: f32 = 0.01;

named! {
    /// A kind of conditional neural process.
    #[derive(Default)]
    pub enum NeuralModel ("neural process") {
        /// Averages the context. It is the fastest and the least exact.
        Cnp = "cnp",
        /// Attends to the context, for any number of inputs.
        AttnCnp = "attncnp",
        /// Convolutional, for one or two inputs.
        #[default]
        ConvCnp = "convcnp",
    }
}

impl From<Backbone> for NeuralModel {
    fn from(backbone: Backbone) -> Self {
        match backbone {
            Backbone::Set { attentive: false, .. } => Self::Cnp,
            Backbone::Set { attentive: true, .. } => Self::AttnCnp,
            _ => Self::ConvCnp,
        }
    }
}

/// How to train a neural process. None leaves the choice to the data.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// The kind of network.
    pub model: NeuralModel,
    /// Use the published layers and sizes, with Adam.
    pub reference: bool,
    /// Optimiser steps.
    pub steps: Option<usize>,
    /// Tasks in each step.
    pub batch_size: Option<usize>,
    /// Gaussians in each prediction.
    pub components: Option<usize>,
    /// Keep the state of training in this file, and resume from it if it exists.
    pub checkpoint: Option<PathBuf>,
    /// The same seed gives the same model.
    pub seed: u64,
}

/// What the data asks of a network.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub widths: Widths,
    pub halvings: usize,
    pub head: MixtureHead,
    /// Whether it learns from pictures.
    pub pictures: bool,
    /// Tasks with a learned vector of their own.
    pub series: usize,
}

impl TrainOptions {
    pub(super) fn check(&self, inputs: usize) -> Result<()> {
        let problem = if self.steps == Some(0) {
            "--steps must be at least 1".into()
        } else if self.batch_size.is_some_and(|size| !(1..=65_536).contains(&size)) {
            "--batch-size must be from 1 to 65536".into()
        } else if self.components.is_some_and(|count| !(1..=32).contains(&count)) {
            "--components must be from 1 to 32".into()
        } else if inputs == 0 {
            "a neural process needs at least one --x column".into()
        } else if inputs > 2 && self.model == NeuralModel::ConvCnp {
            format!("a ConvCNP takes one or two --x columns, not {inputs}. Use --model attncnp")
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem))
    }

    pub(super) fn network(&self, Needs { widths, halvings, head, pictures, series }: Needs) -> Result<Network> {
        self.check(widths.x)?;
        let (reference, depth) = (self.reference, 1);
        let (backbone, width) = match self.model {
            NeuralModel::Cnp => (Backbone::Set { attentive: false, reference }, 128),
            NeuralModel::AttnCnp => (Backbone::Set { attentive: true, reference }, 64),
            NeuralModel::ConvCnp if reference => {
                (if pictures { Backbone::GridReference } else { Backbone::Reference }, 0)
            }
            NeuralModel::ConvCnp if pictures => (Backbone::Grid { halvings, depth }, 32),
            NeuralModel::ConvCnp => (Backbone::Gated { halvings, depth }, 32),
        };
        // The default on-grid model has one more channel, which marks a pixel that averages a block.
        let marks = usize::from(matches!(backbone, Backbone::Grid { .. }));
        let components = self.components.unwrap_or(if reference { 1 } else { head.components });
        // Rare edges give one Gaussian's loss wild gradients. A mixture learns the same moments far sooner.
        let merged = pictures && !reference && components == 1;
        let architecture = Architecture {
            dims: widths.x,
            channels: widths.y + widths.covariates + marks,
            features: 2 * widths.covariates,
            outputs: widths.y,
            series,
            width: if reference { 128 } else { width },
            backbone,
            head_layers: if reference { 5 } else { 2 },
            head: if merged { head } else { MixtureHead { components, ..head } },
            merged,
        };
        Network::new(architecture, self.seed)
    }
}
