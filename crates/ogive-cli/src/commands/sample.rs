use std::path::PathBuf;

use clap::Args;
use ogive::{Draws, Monitor, Result, jobs};

use crate::options::{Common, Given};
use crate::output::TableOutput;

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
}

impl Sample {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.output.check()?;
        let (model, table) = (self.given.load()?, common.read(&self.data)?);
        let posterior = self.given.posterior(&model, common, monitor)?;
        let draws = Draws { count: self.samples, noiseless: self.noiseless, seed: common.seed };
        self.output.write_batches(jobs::sample(model.schema(), &*posterior, &table, draws)?, false)
    }
}
