//! One file for each command: its arguments, and the job that it calls.

mod compare;
mod completions;
mod evaluate;
mod evidence;
mod fill;
mod fit;
mod info;
mod inpaint;
mod predict;
mod sample;
mod simulate;
mod suggest;
mod train;
mod upscale;

use clap::Subcommand;
use ogive::Result;

use crate::options::Common;
use crate::terminal::Terminal;

#[derive(Subcommand)]
pub enum Command {
    Fill(fill::Fill),
    Fit(fit::Fit),
    Compare(compare::Compare),
    Train(train::Train),
    Predict(predict::Predict),
    Sample(sample::Sample),
    Evaluate(evaluate::Evaluate),
    Info(info::Info),
    Inpaint(inpaint::Inpaint),
    Upscale(upscale::Upscale),
    Suggest(suggest::Suggest),
    Simulate(simulate::Simulate),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(&self, common: &Common, terminal: &Terminal) -> Result<()> {
        match self {
            Self::Fill(command) => command.run(common, terminal),
            Self::Fit(command) => command.run(common, terminal),
            Self::Compare(command) => command.run(common, terminal),
            Self::Train(command) => command.run(common, terminal),
            Self::Predict(command) => command.run(common, terminal),
            Self::Sample(command) => command.run(common, terminal),
            Self::Evaluate(command) => command.run(common, terminal),
            Self::Info(command) => command.run(),
            Self::Inpaint(command) => command.run(common, terminal),
            Self::Upscale(command) => command.run(terminal),
            Self::Suggest(command) => command.run(common, terminal),
            Self::Completions(command) => command.run(),
            Self::Simulate(command) => command.run(common),
        }
    }
}
