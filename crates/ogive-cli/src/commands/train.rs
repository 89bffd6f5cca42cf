use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::data::check_writable;
use ogive::{Monitor, NeuralModel, Prior, Result, TrainOptions, jobs};

use crate::options::{Common, SeriesColumns};

/// Train a neural process on many related series or maps, or on a named prior
#[derive(Args)]
#[command(
    group = ArgGroup::new("source").required(true),
    after_help = "Examples:\n  ogive train patients.csv --x hour --y pulse --group patient -o pulse.ogive\n  \
                  ogive train --prior rbf -o rbf.ogive"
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
    /// The kind of network
    #[arg(long, value_name = "NAME", default_value_t)]
    model: NeuralModel,
    /// Use the published layers and sizes
    #[arg(long, value_parser = ["reference"])]
    preset: Option<String>,
    /// Optimiser steps [default: chosen from the data]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Tasks in each step [default: 16, or 32 with the preset]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Gaussians in each prediction [default: 3, or 1 for a GP prior or the preset]
    #[arg(long, value_name = "K")]
    components: Option<usize>,
    /// Write the model here
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
}

impl Train {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        check_writable(&self.output)?;
        let options = TrainOptions {
            model: self.model,
            reference: self.preset.is_some(),
            steps: self.steps,
            batch_size: self.batch_size,
            components: self.components,
            seed: common.seed,
        };
        let model = match (&self.data, self.prior) {
            (Some(path), _) => {
                jobs::train(&common.read(path)?, &self.columns.roles(), &common.range, &options, monitor)?
            }
            (None, prior) => jobs::train_on_prior(prior.expect("clap requires a source"), &options, monitor)?,
        };
        model.save(&self.output)
    }
}
