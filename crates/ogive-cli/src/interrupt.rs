//! Ctrl-C, and requests to terminate.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// What shells report for a command that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;
/// How long a job has to stop by itself, and to save a checkpoint.
const GRACE: Duration = Duration::from_millis(1000);

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on, a signal asks the job to stop, and soon ends the process if it has not.
pub fn listen() {
    let stop = || {
        REQUESTED.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        crate::terminal::complain(&ogive::Error::Interrupted);
        ogive::data::exit_discarding_unfinished_files(EXIT_CODE.into());
    };
    // Without the handler Ctrl-C still ends the process, and at worst leaves a temporary file.
    ctrlc::set_handler(stop).ok();
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Fails once a stop was requested, so that no result replaces an earlier file after Ctrl-C.
pub fn check() -> ogive::Result<()> {
    if requested() { Err(ogive::Error::Interrupted) } else { Ok(()) }
}
