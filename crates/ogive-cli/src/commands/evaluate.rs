use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::{Monitor, Prior, Result, jobs};
use serde_json::json;

use super::evidence::Evidence;
use crate::options::{Common, Given};
use crate::output::print_facts;

/// Score a model on values that it has not seen
#[derive(Args)]
#[command(
    group = ArgGroup::new("source").required(true),
    override_usage = "ogive evaluate [OPTIONS] <MODEL> <DATA | --prior NAME>",
    after_help = "Examples:\n  ogive evaluate price.ogive test.csv\n  ogive evaluate rbf.ogive --prior rbf --json"
)]
pub struct Evaluate {
    #[command(flatten)]
    given: Given,
    /// A table with the true values, or - for standard input
    #[arg(group = "source")]
    data: Option<PathBuf>,
    /// Score on fresh tasks from this prior
    #[arg(long, value_name = "NAME", group = "source", conflicts_with_all = ["context", "plot"])]
    prior: Option<Prior>,
    /// How many tasks to draw
    #[arg(long, value_name = "N", default_value_t = 1000, conflicts_with = "data")]
    tasks: usize,
    #[command(flatten)]
    evidence: Evidence,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        let model = self.given.load()?;
        let scores = match (&self.data, self.prior) {
            (Some(path), _) => {
                let posterior = self.given.posterior(&model, common, monitor)?;
                self.evidence.gather(&model, &*posterior, path, common, monitor)?
            }
            (None, prior) => {
                let prior = prior.expect("clap requires a source");
                json!(jobs::evaluate_prior(&model, prior, self.tasks, common.seed, monitor)?)
            }
        };
        print_facts(&scores, self.json)
    }
}
