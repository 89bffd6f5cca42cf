//! Predict a distribution where other tools predict a number.
//!
//! Every model answers with a [`Predictive`]. Whatever can predict is a [`Posterior`], and a
//! [`Process`] becomes one when it is conditioned on observations.

mod error;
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
