use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::jobs::{self, Acquisition, SuggestOptions};
use ogive::{Monitor, Result, TableModel};

use crate::options::Common;
use crate::output::TableOutput;
use crate::plots::{self, PlotFile};

/// Suggest the next experiments, from a table of those so far
#[derive(Args)]
#[command(group(ArgGroup::new("goal").required(true)), after_help = "Example:\n  \
    ogive suggest trials.csv --y loss --minimize --space rate=1e-5..0.1:log layers=1..8:int kind=a,b,c -n 4")]
pub struct Suggest {
    /// A row for each trial, with a blank outcome if it failed or is still running. It may have no rows
    trials: PathBuf,
    /// The column of outcomes
    #[arg(long, value_name = "COL")]
    y: String,
    /// Lower outcomes are better
    #[arg(long, group = "goal", alias = "minimise")]
    minimize: bool,
    /// Higher outcomes are better
    #[arg(long, group = "goal", alias = "maximise")]
    maximize: bool,
    /// What may be set: name=0..1, name=1e-5..0.1:log, name=1..8:int or name=a,b,c
    #[arg(long, value_name = "SPEC", num_args = 1.., required = true)]
    space: Vec<String>,
    /// A linear inequality that every suggestion must meet, such as 'a + 2*b <= 10'. It may be repeated
    #[arg(long, value_name = "RULE", allow_hyphen_values = true)]
    constraint: Vec<String>,
    /// How many suggestions
    #[arg(short, long = "n", value_name = "N", default_value_t = 1)]
    n: usize,
    /// improvement or thompson [default: improvement]
    #[arg(long, value_name = "NAME")]
    acquisition: Option<Acquisition>,
    /// The surrogate: gp, or for Thompson sampling any model of `ogive fit` [default: gp]
    #[arg(long, value_name = "NAME")]
    model: Option<TableModel>,
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Suggest {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let options = SuggestOptions {
            y: self.y.clone(),
            maximize: self.maximize,
            space: self.space.clone(),
            constraints: self.constraint.clone(),
            count: self.n,
            acquisition: self.acquisition,
            model: self.model,
            seed: common.seed,
        };
        let is_empty = self.trials.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        let trials = (!is_empty).then(|| common.read(&self.trials)).transpose()?;
        let suggested = jobs::suggest(trials.as_ref(), &options, monitor)?;
        self.plot.draw(|| Ok(plots::trials(trials.as_ref(), &suggested, &self.y)))?.save()?;
        self.output.write(&suggested)
    }
}
