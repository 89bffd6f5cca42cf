//! The verbs of the command line and of Python: tables in, tables or models out.

mod breakdown;
mod columns;
mod compare;
mod evaluate;
mod evaluate_prior;
mod fill;
mod fit;
mod info;
mod intake;
mod predict;
mod sample;
mod screening;
mod simulate;
mod splits;
mod train;

pub use breakdown::{GroupScores, Importance, importance};
pub use compare::{Estimate, Results, Standing, Trial, compare};
pub use evaluate::{Evaluation, evaluate};
pub use evaluate_prior::{PriorEvaluation, evaluate_prior};
pub use fill::{FillOptions, Filled, Fills, HiddenScores, fill, fill_model};
pub use fit::{TableColumns, fit};
pub use info::info;
pub use predict::{PredictOptions, predict};
pub use sample::sample;
pub use simulate::simulate;
pub use splits::Splits;
pub use train::{train, train_on_prior};
