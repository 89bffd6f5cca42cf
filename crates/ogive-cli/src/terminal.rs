//! Progress, notes and errors, on standard error.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use ogive::Monitor;

pub struct Terminal {
    /// It draws only on a terminal.
    bar: ProgressBar,
    quiet: bool,
    /// Batches and splits repeat their notes. Each is shown once.
    said: Mutex<HashSet<String>>,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        let target = if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("").expect("an empty template is valid");
        Self { bar: ProgressBar::with_draw_target(None, target).with_style(style), quiet, said: Mutex::default() }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Terminal {
    fn begin(&self, stage: &str, steps: usize) {
        let style =
            ProgressStyle::with_template("{msg} [{bar:30}] {percent}%, {eta} left").expect("the template is valid");
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.reset();
        self.bar.set_length(steps as u64);
        self.bar.set_message(stage.to_owned());
    }

    fn advance(&self, steps: usize) {
        self.bar.inc(steps as u64);
    }

    fn note(&self, message: &str) {
        if !self.quiet && self.said.lock().is_ok_and(|mut said| said.insert(message.to_owned())) {
            self.bar.suspend(|| writeln!(std::io::stderr(), "{message}").ok());
        }
    }

    fn interrupted(&self) -> bool {
        crate::interrupt::requested()
    }
}

pub fn complain(error: &ogive::Error) {
    writeln!(std::io::stderr(), "error: {error}").ok();
}
