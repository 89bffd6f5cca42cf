use clap::Args;
use ogive::{Prior, Result, jobs};

use crate::options::Common;
use crate::output::TableOutput;
use crate::plots::{self, PlotFile};

/// Make up data from a named prior, as the columns task, x and y
#[derive(Args)]
#[command(after_help = "Example:\n  ogive simulate --prior bimodal --points 2000 -o toy.csv")]
pub struct Simulate {
    #[arg(long, value_name = "NAME", help = format!("One of {}", Prior::NAMES.join(", ")))]
    prior: Prior,
    /// How many functions
    #[arg(long, value_name = "N", default_value_t = 1)]
    tasks: usize,
    /// Points on each
    #[arg(long, value_name = "N", default_value_t = 128)]
    points: usize,
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Simulate {
    pub fn run(&self, common: &Common) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let table = jobs::simulate(self.prior, self.tasks, self.points, common.seed)?;
        self.plot.draw(|| plots::functions(&table, self.points))?.save()?;
        self.output.write(&table)
    }
}
