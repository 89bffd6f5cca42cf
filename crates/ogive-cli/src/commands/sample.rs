use std::path::PathBuf;

use clap::Args;
use ogive::{Draws, Monitor, Result, jobs};

use crate::options::{Common, Given};
use crate::output::TableOutput;
use crate::plots::{self, PlotFile};

/// Draw coherent functions at the rows of a table
#[derive(Args)]
#[command(after_help = "Example:\n  ogive sample pulse.ogive hours.csv --context readings.csv --samples 100")]
pub struct Sample {
    #[command(flatten)]
    given: Given,
    /// The rows to draw at, or - for standard input
    data: PathBuf,
    /// How many functions
    #[arg(long, value_name = "N")]
    samples: usize,
    /// Leave the observation noise out
    #[arg(long)]
    noiseless: bool,
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Sample {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let (model, table) = (self.given.load()?, common.read(&self.data)?);
        let posterior = self.given.posterior(&model, common, monitor)?;
        let draws = Draws { count: self.samples, noiseless: self.noiseless, seed: common.seed };
        let (mut batches, mut first) = (jobs::sample(model.schema(), &*posterior, &table, draws, monitor)?, Vec::new());
        // The picture shows the first draws of the table itself.
        let kept = batches.by_ref().inspect(|batch| first.extend(batch.as_ref().ok().cloned()));
        self.plot.draw(|| plots::draws(model.schema(), &table, kept))?.save()?;
        self.output.write_batches(first.into_iter().map(Ok).chain(batches), false)
    }
}
