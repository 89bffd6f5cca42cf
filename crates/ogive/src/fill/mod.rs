//! Filling gaps in series, networks and maps. The file itself is the training set.
//!
//! Each output of each series is a *channel*, predicted in three stages:
//!
//! 1. `across` estimates each value from other series at the same moment.
//! 2. `along` blends two Gaussian processes: one of the channel, one of that estimate's errors.
//! 3. A ConvCNP predicts the blend's error: the pretrained `series`, or one trained further on the file.

mod across;
mod along;
mod analogues;
mod baseline;
mod bounds;
mod channel;
mod correction;
mod fit;
mod gaps;
mod hiding;
mod linear;
mod posterior;
mod practice;
mod profiles;
mod scene;
mod series;
mod setting;
mod trial;

use serde::{Deserialize, Serialize};

use crate::Predictive;
use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::names::named;
use crate::predictive::Calibration;
use crate::process::Widths;
use baseline::Baseline;
pub(crate) use bounds::better_warps;
use correction::Correction;
pub use series::SeriesProcess;

named! {
    /// How gaps are filled.
    #[derive(Default)]
    pub enum GapMethod ("model for filling") {
        /// Whichever of the others does best on hidden values.
        #[default]
        Auto = "auto",
        /// Gaussian processes, along and across the series.
        Gp = "gp",
        /// A pretrained ConvCNP that improves on those. It reads each series alone.
        Series = "series",
        /// That ConvCNP, trained further on the file.
        ConvCnp = "convcnp",
    }
}

/// How to fit a [`GapModel`].
#[derive(Clone, Debug, Default)]
pub struct GapOptions {
    /// Which model.
    pub method: GapMethod,
    /// Whether the series are unrelated, so that none borrows from another.
    pub independent: bool,
    /// Whether x counts days, so that daily, weekly and yearly cycles are looked for.
    pub dated: bool,
    /// The network's training steps. None leaves them to the data.
    pub steps: Option<usize>,
    /// The same seed gives the same model.
    pub seed: u64,
}

/// One output's values that were hidden from a model, and what it made of them.
#[derive(Clone, Debug)]
pub struct Holdout {
    /// The model's predictions.
    pub predictive: Predictive,
    /// The values.
    pub y: Vec<f64>,
    /// Linear interpolation's predictions.
    pub linear: Vec<f64>,
}

/// A process that was fitted to one file's series and gaps. Condition it on that file, or on a later one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GapModel {
    baseline: Baseline,
    correction: Option<Correction>,
    /// For each output.
    calibrations: Vec<Calibration>,
}

impl GapModel {
    pub(crate) fn widths(&self) -> Widths {
        self.baseline.frame.widths()
    }

    /// The model that was chosen.
    pub fn method(&self) -> GapMethod {
        match &self.correction {
            None => GapMethod::Gp,
            Some(correction) if correction.is_pretrained => GapMethod::Series,
            Some(_) => GapMethod::ConvCnp,
        }
    }

    /// How many series or sites borrow from others, counting each output.
    pub fn borrowers(&self) -> usize {
        self.baseline.neighbours.as_ref().map_or(0, |neighbours| neighbours.borrowers())
    }

    /// Whether it was fitted to let no series borrow from another.
    pub fn is_independent(&self) -> bool {
        !self.baseline.frame.kinship.places
    }

    /// The width of a lattice cell along each input.
    pub fn resolution(&self) -> Vec<f64> {
        self.baseline.frame.lattice.iter().map(|scale| scale.spread).collect()
    }

    /// The periods of the strongest steady cycles, in the units of x.
    pub fn periods(&self) -> Vec<f64> {
        self.baseline.experts[0].lines().iter().take(4).map(|line| self.resolution()[0] / line).collect()
    }
}

impl Stored for GapModel {
    fn store(&self, arrays: &mut Arrays) {
        self.baseline.store(arrays);
        self.correction.iter().for_each(|correction| correction.network.store(arrays));
    }

    fn restore(&mut self, arrays: &Arrays) -> Result<(), Damage> {
        self.baseline.restore(arrays)?;
        ensure(self.calibrations.len() == self.widths().y, "calibration")?;
        self.correction.iter_mut().try_for_each(|correction| correction.restore(Some(&self.baseline), arrays))
    }
}

#[cfg(test)]
mod tests;
