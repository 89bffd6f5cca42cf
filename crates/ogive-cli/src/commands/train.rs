use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::data::{check_writable, read_images};
use ogive::{Error, Monitor, NeuralModel, Prior, Result, TrainOptions, jobs};

use crate::options::{Common, SeriesColumns};

/// Train a neural process on many related series or maps, on pictures, or on a named prior
#[derive(Args)]
#[command(
    group = ArgGroup::new("source").required(true),
    after_help = "Examples:\n  ogive train patients.csv --x hour --y pulse --group patient -o pulse.ogive\n  \
                  ogive train --prior rbf -o rbf.ogive\n  ogive train --images faces/ --size 32 -o faces.ogive"
)]
pub struct Train {
    /// A table of series or maps, or - for standard input
    #[arg(group = "source", requires_all = ["x", "y"])]
    data: Option<PathBuf>,
    #[command(flatten)]
    columns: SeriesColumns,
    /// Train on fresh draws of a prior, such as rbf, periodic or sawtooth
    #[arg(long, value_name = "NAME", group = "source", conflicts_with_all = ["x", "y", "group", "covariates"])]
    prior: Option<Prior>,
    /// Train on pictures: a folder of PNG and JPEG files, or an IDX file
    #[arg(long, value_name = "PATH", group = "source", conflicts_with_all = ["x", "y", "group", "covariates"])]
    images: Option<PathBuf>,
    /// Resize each picture to a square of this many pixels [default: train on crops of large ones]
    #[arg(long, value_name = "N", conflicts_with_all = ["data", "prior"])]
    size: Option<usize>,
    /// The kind of network: cnp, attncnp or convcnp
    #[arg(long, value_name = "NAME", default_value_t)]
    model: NeuralModel,
    /// Use the published layers and sizes
    #[arg(long, value_parser = ["reference"])]
    preset: Option<String>,
    /// Optimiser steps [default: chosen from the data]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Tasks in each step [default: 16, 8 for a ConvCNP on pictures, or 32 with the preset]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Gaussians in each prediction [default: 3, or 1 for a GP prior or the preset]
    #[arg(long, value_name = "K")]
    components: Option<usize>,
    /// Save the state of training here as it goes, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Write the model here
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
}

impl Train {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        check_writable(&self.output)?;
        if self.checkpoint.as_ref() == Some(&self.output) {
            return Err(Error::Usage("--checkpoint and -o must name different files".into()));
        }
        let options = TrainOptions {
            model: self.model,
            reference: self.preset.is_some(),
            steps: self.steps,
            batch_size: self.batch_size,
            components: self.components,
            checkpoint: self.checkpoint.clone(),
            seed: common.seed,
        };
        let model = match (&self.data, &self.images) {
            (Some(path), _) => {
                jobs::train(&common.read(path)?, &self.columns.roles(), &common.range, &options, monitor)?
            }
            (_, Some(path)) => jobs::train_on_images(&read_images(path, self.size, usize::MAX)?, &options, monitor)?,
            _ => jobs::train_on_prior(self.prior.expect("clap requires a source"), &options, monitor)?,
        };
        model.save(&self.output)
    }
}
