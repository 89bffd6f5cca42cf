//! Arguments, progress and plots. The work itself is done by the `ogive` crate.

mod commands;
mod options;
mod output;
mod plots;
mod terminal;

use std::ffi::OsString;

use clap::Parser;
use ogive::{Error, Result};

use commands::Command;
use options::Common;
use terminal::Terminal;

/// Predict distributions: fill gaps in series and maps, fit tables, and train neural processes.
#[derive(Parser)]
#[command(name = "ogive", bin_name = "ogive", version, max_term_width = 110)]
struct Call {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

/// Runs a command line, and returns its exit code: 0 for success, 2 for a wrong call, 1 for anything else.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Call { command, common } = match Call::try_parse_from(arguments) {
        Ok(call) => call,
        Err(wrong) => {
            wrong.print().ok();
            return wrong.exit_code() as u8;
        }
    };
    let terminal = Terminal::new(common.quiet);
    let outcome = common.thread_pool().and_then(|pool| pool.install(|| command.run(&common, &terminal)));
    terminal.finish();
    exit_code(outcome)
}

fn exit_code(outcome: Result<()>) -> u8 {
    match outcome {
        Ok(()) => 0,
        Err(Error::Data(ogive::data::Error::Write { cause, .. })) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
            0
        }
        Err(error) => {
            terminal::complain(&error);
            if error.is_usage() { 2 } else { 1 }
        }
    }
}
