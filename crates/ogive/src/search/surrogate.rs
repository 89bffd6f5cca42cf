//! The default surrogate: a Gaussian process on warped losses.

use std::f64::consts::TAU;

use rayon::prelude::*;

use crate::Result;
use crate::gp::{Conditioned, GaussianProcess, Kernel, Sample, Shape};
use crate::predictive::normal_cdf;
use crate::statistics::{Scale, mean, median, spread_out};

/// Hyperparameters are fitted on this many trials, plus a few for each input.
const FITTED_ON: usize = 72;
const MOST_TRIALS: usize = 800;
/// Trials gather where losses are low, so untried places are expected to be this many deviations worse.
const PESSIMISM: f64 = 1.0;

pub(super) struct Surrogate {
    pub process: GaussianProcess,
    /// The trials that it is given, with their warped losses.
    pub sample: Sample,
}

impl Surrogate {
    /// `losses` ascend, and are not all equal. A few disastrous trials would flatten all the others, so logarithms
    /// are tried too, and the evidence decides.
    pub fn of_losses(losses: &Sample) -> Result<Self> {
        let losses = thinned(losses, MOST_TRIALS);
        let above = || losses.y.iter().map(|loss| loss - losses.y[0]);
        let unit = median(above().filter(|&above| above > 0.0));
        let attempt = |&offset: &f64| {
            let warped = Sample {
                y: above().map(|above| (above / unit / offset).min(1e300).ln_1p()).collect(),
                ..losses.clone()
            };
            let scale = Scale::of(warped.y.iter().copied());
            let sample =
                Sample { y: warped.y.iter().map(|&y| scale.standardise(y) - PESSIMISM).collect(), ..warped.clone() };
            let (process, evidence) = fit(&sample)?;
            let some = thinned(&warped, fitted_on(&sample));
            let jacobian: f64 = some.y.iter().map(|y| -y - (offset * scale.spread).ln()).sum();
            Ok((evidence + jacobian, Self { process, sample }))
        };
        let mut attempts: Vec<_> = [100.0, 1.0, 0.1].par_iter().map(attempt).collect::<Result<_>>()?;
        attempts.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(attempts.swap_remove(0).1)
    }

    /// A process for whether a trial gives a result, from values of 1 for yes and 0 for no.
    pub fn of_outcomes(outcomes: &Sample) -> Result<(Conditioned, f64)> {
        let mut sample = outcomes.select(spread_out(outcomes.y.len(), MOST_TRIALS));
        let usual = mean(sample.y.iter().copied()).max(0.6);
        sample.y.iter_mut().for_each(|y| *y = 2.0 * (*y - usual));
        Ok((Conditioned::new(&fit(&sample)?.0, sample, &[])?, 2.0 * (0.5 - usual)))
    }
}

fn fitted_on(sample: &Sample) -> usize {
    (FITTED_ON + 4 * sample.dims).min(300)
}

/// The first third whole, and a spread of the rest.
fn thinned(sample: &Sample, most: usize) -> Sample {
    let first = sample.y.len().min(most / 3);
    sample.select((0..first).chain(spread_out(sample.y.len() - first, most - first).map(|at| first + at)))
}

/// The process, and its log evidence.
fn fit(sample: &Sample) -> Result<(GaussianProcess, f64)> {
    let (dims, some) = (sample.dims, thinned(sample, fitted_on(sample)));
    let lengthscales = vec![0.35 * (dims as f64).sqrt(); dims];
    let start =
        GaussianProcess { kernel: Kernel::Radial { shape: Shape::Matern52, variance: 1.0, lengthscales }, noise: 1e-3 };
    // A few trials cannot tell many length scales apart, while the noise may be anything from none to most.
    let spreads = [vec![1.5], vec![0.5; dims]].concat();
    let mut process = start.fit_within(std::slice::from_ref(&some), &spreads, 20)?;
    process.noise += 1e-8;
    let evidence = Conditioned::new(&process, some, &[])?.log_evidence();
    Ok((process, evidence))
}

/// log E[max(best - f, 0)] for a Gaussian f.
pub(super) fn log_expected_improvement(best: f64, mean: f64, spread: f64) -> f64 {
    let z = (best - mean) / spread;
    let log_density = -0.5 * (z * z + TAU.ln());
    // Far down, the two terms cancel, and the asymptotic series takes over.
    let log_gain = match z > -20.0 {
        true => (z * normal_cdf(z) + log_density.exp()).ln(),
        false => log_density - (z * z + 3.0).ln(),
    };
    spread.ln() + log_gain
}
