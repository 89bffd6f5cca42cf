//! The verbs of the command line and of Python: tables in, tables or models out.

mod breakdown;
mod columns;
mod compare;
mod copies;
mod evaluate;
mod evaluate_tasks;
mod evidence;
mod fill;
mod fit;
mod info;
mod intake;
mod pictures;
mod predict;
mod sample;
mod screening;
mod simulate;
mod splits;
mod suggest;
mod train;

pub use crate::model::placed;
pub use breakdown::{GroupScores, Importance};
pub use compare::{Estimate, Results, Standing, Trial, compare};
pub use evaluate::{Evaluation, evaluate};
pub use evaluate_tasks::{TaskEvaluation, TaskOptions, evaluate_images, evaluate_prior};
pub use evidence::{Evidence, EvidenceOptions, evidence};
pub use fill::{FillOptions, Filled, Fills, HiddenScores, fill, fill_model};
pub use fit::{TableColumns, fit};
pub use info::info;
pub use pictures::{PictureDraws, Restored, inpaint, inpaint_samples, upscale};
pub use predict::{PredictOptions, batches, caution, predict};
pub use sample::sample;
pub use simulate::simulate;
pub use splits::Splits;
pub use suggest::{Acquisition, SuggestOptions, suggest};
pub use train::{train, train_on_images, train_on_prior, train_on_tasks, train_series};
