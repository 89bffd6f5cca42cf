//! Predict a distribution where other tools predict a number.
//!
//! Every model answers with a [`Predictive`]. Whatever can predict is a [`Posterior`], and a
//! [`Process`] becomes one when it is conditioned on observations.

mod error;
pub mod gp;
mod linalg;
mod minimise;
mod model_file;
mod monitor;
mod network;
mod ops;
mod predictive;
mod process;
mod random;
mod statistics;
mod training;

pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use ogive_data as data;
pub use ogive_data::{Groups, Inputs, Observations, Table};
pub use predictive::*;
pub use process::{Draws, Posterior, Process};
