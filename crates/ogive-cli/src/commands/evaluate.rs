use std::path::PathBuf;

use clap::{ArgGroup, Args};
use ogive::data::read_images;
use ogive::jobs::{self, TaskOptions};
use ogive::{Monitor, Prior, Result};
use serde_json::json;

use super::evidence::Evidence;
use crate::options::{Common, Given};
use crate::output::print_facts;

/// Score a model on values that it has not seen
#[derive(Args)]
#[command(
    group = ArgGroup::new("source").required(true),
    override_usage = "ogive evaluate [OPTIONS] <MODEL> <DATA | --prior NAME | --images PATH>",
    after_help = "Examples:\n  ogive evaluate price.ogive test.csv\n  ogive evaluate convcnp-rbf --prior rbf --json"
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
    /// Score on pictures, each with up to 30% of its pixels given: a folder or an IDX file
    #[arg(long, value_name = "PATH", group = "source", conflicts_with_all = ["context", "plot"])]
    images: Option<PathBuf>,
    /// Resize each picture to a square of this many pixels
    #[arg(long, value_name = "N", conflicts_with_all = ["data", "prior"])]
    size: Option<usize>,
    /// How many tasks to score [default: 1000 of a prior, or every picture]
    #[arg(long, value_name = "N", conflicts_with = "data", value_parser = clap::value_parser!(u32).range(1..))]
    tasks: Option<u32>,
    /// Score a neural process's targets jointly, each given those before it
    #[arg(long, conflicts_with = "importance")]
    joint: bool,
    #[command(flatten)]
    evidence: Evidence,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        if self.data.is_none() {
            common.refuse_range()?;
        }
        let model = self.given.load()?;
        let tasks = |default| self.tasks.map_or(default, |tasks| tasks as usize);
        let options = |default| TaskOptions { tasks: tasks(default), joint: self.joint, seed: common.seed };
        let scores = match (&self.data, &self.images) {
            (Some(path), _) => {
                let posterior = self.given.posterior(&model, common, monitor)?;
                self.evidence.gather(&model, &*posterior, path, self.joint, common, monitor)?
            }
            (_, Some(path)) => {
                model.for_images()?;
                let images = read_images(path, self.size, tasks(usize::MAX))?;
                json!(jobs::evaluate_images(&model, &images, options(images.len()), monitor)?)
            }
            _ => json!(jobs::evaluate_prior(
                &model,
                self.prior.expect("clap requires a source"),
                options(1000),
                monitor
            )?),
        };
        print_facts(&scores, self.json)
    }
}
