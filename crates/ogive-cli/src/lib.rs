//! Arguments, progress and plots. The work itself is done by the `ogive` crate.

mod commands;
mod interrupt;
mod options;
mod output;
mod plots;
mod terminal;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};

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

/// Runs a command line, and returns its exit code: 0 for success, 2 for a wrong call, 130 after Ctrl-C and
/// 1 for anything else. It takes over the process's signals and panics, so call it once.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Call { command, common } = match Call::try_parse_from(arguments) {
        Ok(call) => call,
        Err(wrong) => {
            wrong.print().ok();
            return wrong.exit_code() as u8;
        }
    };
    let terminal = Terminal::new(common.quiet);
    interrupt::listen();
    // A format's library may panic on a damaged file. The reader catches that, and has a better message.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let work = || common.engine().and_then(|engine| engine.run(|| command.run(&common, &terminal)));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no message");
        Err(Error::Numerical(format!("ogive panicked, which is a bug: {message}. RUST_BACKTRACE=1 shows where")))
    });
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
            match error {
                Error::Interrupted => interrupt::EXIT_CODE,
                _ if error.is_usage() => 2,
                _ => 1,
            }
        }
    }
}
