//! How a long job tells its caller what it is doing, and learns that it should stop.

use crate::{Error, Result};

/// Receives progress and notes, from any thread. The library itself prints nothing.
pub trait Monitor: Sync {
    /// A stage of `steps` steps begins.
    fn begin(&self, _stage: &str, _steps: usize) {}

    /// Some steps of the present stage are done.
    fn advance(&self, _steps: usize) {}

    /// Something was decided or found that the user should know.
    fn note(&self, _message: &str) {}

    /// Whether to stop with [`Error::Interrupted`].
    fn interrupted(&self) -> bool {
        false
    }
}

/// A monitor that ignores everything.
pub struct Silent;

impl Monitor for Silent {}

impl dyn Monitor + '_ {
    /// Counts a step, and fails if the job should stop.
    pub(crate) fn step(&self) -> Result<()> {
        self.advance(1);
        if self.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
