use std::path::PathBuf;

use clap::Args;
use ogive::{Model, Result, jobs};

use crate::output::print_facts;

/// Say what a model is, and which columns it reads
#[derive(Args)]
#[command(after_help = "Example:\n  ogive info price.ogive")]
pub struct Info {
    /// A model file
    model: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        print_facts(&jobs::info(&Model::load(&self.model)?).into(), self.json)
    }
}
