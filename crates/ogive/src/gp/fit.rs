//! Choosing hyperparameters by marginal likelihood.

use rayon::prelude::*;

use super::state_space::{LANES, StateSpace};
use super::{Conditioned, GaussianProcess, Sample};
use crate::Result;
use crate::minimise::minimise;

/// Each log parameter has a Gaussian prior of this spread about its start. It matters only for tiny data.
const PRIOR_SPREAD: f64 = 3.0;
/// And it stays within this distance, which keeps the arithmetic finite.
const BOUND: f64 = 16.0;
const EVALUATIONS: usize = 80;

impl GaussianProcess {
    fn visit(&mut self, mut visitor: impl FnMut(&mut f64, f64)) {
        self.kernel.visit(&mut visitor);
        visitor(&mut self.noise, 1.0);
    }

    pub(super) fn parameter_count(&self) -> usize {
        let mut count = 0;
        self.clone().visit(|_, _| count += 1);
        count
    }

    /// This process with each log parameter shifted.
    pub(super) fn shifted(&self, shifts: &[f64]) -> Self {
        let (mut process, mut shifts) = (self.clone(), shifts.iter());
        process.visit(|value, units| *value *= (shifts.next().unwrap_or(&0.0).clamp(-BOUND, BOUND) / units).exp());
        process
    }

    /// One sample's log evidence, and its slope along each log parameter.
    pub(super) fn evidence_with_slopes(&self, sample: &Sample) -> Result<(f64, Vec<f64>)> {
        const STEP: f64 = 1e-5;
        let count = self.parameter_count();
        // Variant 0 is the process itself, and variant i has parameter i - 1 moved by a step.
        let variant = |at: usize| {
            StateSpace::of(&self.shifted(&(1..=count).map(|i| STEP * f64::from(i == at)).collect::<Vec<_>>()))
        };
        let Some(variants) = (0..=count).map(variant).collect::<Option<Vec<_>>>().filter(|_| sample.dims == 1) else {
            let posterior = Conditioned::new(self, sample.clone(), &[])?;
            return Ok((posterior.log_evidence(), posterior.evidence_slopes(count)));
        };
        let pass = |lanes: &[StateSpace]| {
            StateSpace::log_evidence(std::array::from_fn(|lane| &lanes[lane % lanes.len()]), sample)
        };
        let values: Vec<f64> = variants.par_chunks(LANES).flat_map_iter(pass).collect();
        Ok((values[0], values[1..=count].iter().map(|value| (value - values[0]) / STEP).collect()))
    }

    /// Fits to independent samples, each sorted and without blanks.
    pub(crate) fn fit_samples(&self, samples: &[Sample]) -> Result<Self> {
        self.fit_within(samples, &[], EVALUATIONS)
    }

    /// With other spreads for the priors of the first log parameters, and another budget of evaluations.
    pub(crate) fn fit_within(&self, samples: &[Sample], spreads: &[f64], evaluations: usize) -> Result<Self> {
        let all = |process: &Self| {
            samples.par_iter().map(|sample| process.evidence_with_slopes(sample)).collect::<Result<Vec<_>>>()
        };
        let values = samples.iter().map(|sample| sample.y.len()).sum::<usize>().max(1) as f64;
        // A failure at the start is the caller's to hear of. A later one only turns the search back.
        all(self)?;
        let best = minimise(vec![0.0; self.parameter_count()], evaluations, |shifts| {
            let mut slopes: Vec<f64> = shifts
                .iter()
                .zip(spreads.iter().chain(std::iter::repeat(&PRIOR_SPREAD)))
                .map(|(shift, spread)| shift / spread.powi(2))
                .collect();
            let mut loss = 0.5 * crate::linalg::dot(shifts, &slopes);
            let Ok(parts) = all(&self.shifted(shifts)) else { return (f64::NAN, slopes) };
            for (evidence, rises) in parts {
                loss -= evidence;
                slopes.iter_mut().zip(rises).for_each(|(slope, rise)| *slope -= rise);
            }
            (loss / values, slopes.iter().map(|slope| slope / values).collect())
        });
        Ok(self.shifted(&best))
    }
}
