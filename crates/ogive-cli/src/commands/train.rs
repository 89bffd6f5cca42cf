use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::data::read_images;
use ogive::{Monitor, NeuralModel, Prior, Result, TrainOptions, jobs};

use crate::options::{Common, SeriesColumns};
use crate::output::check_apart;
use crate::plots::{self, PlotFile};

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
    #[arg(long, value_name = "PATH", group = "source", conflicts_with_all = ["x", "y", "group", "covariates", "plot"])]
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
    #[command(flatten)]
    plot: PlotFile,
}

impl Train {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        check_apart(
            &self.output,
            [&self.data, &self.images, &self.checkpoint].into_iter().flatten().map(PathBuf::as_path),
        )?;
        self.plot.check()?;
        if self.data.is_none() {
            common.refuse_range()?;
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
        let table = self.data.as_deref().map(|path| common.read(path)).transpose()?;
        let model = match (&table, &self.images) {
            (Some(table), _) => jobs::train(table, &self.columns.roles(), &common.range, &options, monitor)?,
            (_, Some(path)) => jobs::train_on_images(&read_images(path, self.size, usize::MAX)?, &options, monitor)?,
            _ => jobs::train_on_prior(self.prior.expect("clap requires a source"), &options, monitor)?,
        };
        // Training is long, so its model is kept even if it cannot be drawn.
        model.save(&self.output)?;
        if !self.plot.is_wanted() {
            return Ok(());
        }
        let simulated = self.prior.map(|prior| jobs::simulate(prior, 2, 160, common.seed)).transpose()?;
        table.or(simulated).map_or(Ok(()), |table| self.plot.draw(|| plots::trained(&model, &table))?.save())
    }
}
