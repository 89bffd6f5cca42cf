//! The extension module `ogive._core`. It converts arrays and errors, and leaves the work to the `ogive` crate.

mod fill;
mod fit;
mod messages;
mod model;
mod neural;
mod pictures;
mod predictive;
mod runner;
mod suggest;
mod table;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line, and returns its exit code.
#[pyfunction]
fn command(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| ogive_cli::run(arguments))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        command,
        fill::fill,
        fit::{compare, fit},
        model::{Model, Posterior},
        neural::{evaluate_images, evaluate_prior, simulate, train, train_on_images, train_on_prior, train_on_tasks},
        pictures::{Image, inpaint, inpaint_samples, upscale},
        predictive::Predictive,
        suggest::suggest,
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const FILL_METHODS: &[&str] = ogive::GapMethod::NAMES;
}
