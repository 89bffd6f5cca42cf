//! Predict a distribution where other tools predict a number.
//!
//! Every model answers with a [`Predictive`]. Whatever can predict is a [`Posterior`], and a
//! [`Process`] becomes one when it is conditioned on observations.
//!
//! ```
//! use ogive::{GapModel, GapOptions, Observations, Process, Silent};
//!
//! let x: Vec<f64> = (0..100).map(f64::from).collect();
//! let mut y: Vec<f64> = x.iter().map(|x| (x / 5.0).sin()).collect();
//! y[40] = f64::NAN;
//! let data = Observations::series(&x, &y);
//! let (model, _) = GapModel::fit(&data, &GapOptions::default(), &Silent)?;
//! let fill = model.condition(&data)?.predict(&data.inputs.select(&[40]), 0)?;
//! assert!((fill.mean()[0] - 8f64.sin()).abs() < 0.02);
//! # Ok::<(), ogive::Error>(())
//! ```
//!
//! | To | On plain arrays | On a [`Table`], as the command line does |
//! |---|---|---|
//! | Fill gaps | [`GapModel::fit`] | [`jobs::fill`] |
//! | Learn one column from the others | [`Regressor::fit`], [`Regressor::fit_with_prior`] | [`jobs::fit`], [`jobs::compare`] |
//! | Learn from many functions | [`NeuralProcess::train`], [`NeuralProcess::train_on_tasks`] | [`jobs::train`] |
//! | Predict and draw | [`Posterior::predict`], [`Posterior::sample`] | [`jobs::predict`], [`jobs::sample`] |
//! | Score | [`Predictive::score`] | [`jobs::evidence`] |
//!
//! A job on a table also reads dates and categories, settles the target's [`Range`], and gives a [`Model`] that can
//! be saved. Long calls report to a [`Monitor`]. The examples `fill_series`, `fit_table` and `custom_prior` run with
//! `cargo run --release --example NAME`.

#![warn(missing_docs)]

mod engine;
mod error;
mod extent;
mod fill;
pub mod gp;
mod implicit;
pub mod jobs;
mod linalg;
mod minimise;
mod model;
mod model_file;
mod monitor;
mod names;
mod network;
mod neural;
mod ops;
mod predictive;
mod pretrained;
mod process;
mod random;
mod range;
mod search;
mod statistics;
mod tabular;
mod training;

pub use engine::{Device, Engine};
pub use error::{Error, Result};
pub use fill::{GapMethod, GapModel, GapOptions, Holdout, SeriesProcess};
pub use implicit::{Divergence, FitOptions, ImplicitPrior, TableModel, TablePreset};
pub use model::{Model, ModelKind};
pub use monitor::{Monitor, Silent};
pub use neural::{ImageProcess, NeuralModel, NeuralProcess, Prior, Task, TrainOptions};
pub use ogive_data as data;
pub use ogive_data::{Groups, Inputs, Observations, Table};
pub use predictive::*;
pub use process::{Draws, Posterior, Process};
pub use range::{Range, StatedRange};
pub use search::{Fitter, Setting, Space, Strategy, Trial};
pub use tabular::{Examples, FitSummary, Regressor};
