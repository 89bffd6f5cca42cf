//! Fitting a gap model: hide values, try the candidates on them, and calibrate the winner.

use ndarray::Array2;
use ogive_data::Observations;
use rayon::prelude::*;

use super::baseline::{Baseline, Frame};
use super::correction::Correction;
use super::hiding::Hiding;
use super::trial::Trial;
use super::{GapMethod, GapModel, GapOptions, Holdout, practice};
use crate::predictive::Calibration;
use crate::range::Warps;
use crate::statistics::{Scale, mean, spread_out};
use crate::{Monitor, Predictive, Result, Silent};

/// With fewer values, `auto` trains no network.
const LEAST_FOR_NETWORK: usize = 1500;
/// A lone series has nothing to teach that the pretrained network lacks, unless it is this long.
const LEAST_FOR_LONE_NETWORK: usize = 20_000;
/// A small file is hidden afresh, up to this often, until this many gaps have been tried.
const SMALL: usize = 30_000;
const MOST_ROUNDS: usize = 8;
const VALUES_IN_ALL_ROUNDS: usize = 24_000;
const ENOUGH_GAPS: usize = 300;

impl GapModel {
    /// Learns to fill the blanks of `data`. Also returns, for each output, its predictions of hidden values.
    pub fn fit(data: &Observations, options: &GapOptions, monitor: &dyn Monitor) -> Result<(Self, Vec<Holdout>)> {
        Self::fit_for(data, &data.y.mapv(f64::is_nan), &Warps::default(), options, monitor)
    }

    /// Like [`GapModel::fit`], where only the `wanted` blanks will be filled, and `data` is latent under `warps`.
    pub(crate) fn fit_for(
        data: &Observations,
        wanted: &Array2<bool>,
        warps: &Warps,
        options: &GapOptions,
        monitor: &dyn Monitor,
    ) -> Result<(Self, Vec<Holdout>)> {
        let (mut frame, whole, hiding) = Hiding::plan(data, wanted, options)?;
        if whole.wild > 0 {
            monitor.note(&format!(
                "Lone values far outside all the others: {}. They are kept in the output, but not learned from.",
                whole.wild
            ));
        }
        let (real, values) = (&hiding.real, hiding.values);
        let round = |frame: &Frame, round, monitor: &dyn Monitor| hiding.round(frame, &whole, warps, round, monitor);
        let (mut baseline, mut setting, mut trials) = round(&frame, 0, monitor)?;
        // A site's regression on other sites pays only where it has quirks that its place does not explain.
        if whole.dims == 2 && baseline.borrows() && trials.iter().map(Trial::gain_from_borrowing).sum::<f64>() < 0.0 {
            frame.kinship.places = false;
            (baseline, setting, trials) = round(&frame, 0, monitor)?;
        }
        let ready = ready_network(&baseline, options);
        let least = if ready.is_some() && whole.channels() == 1 && frame.covariates.is_empty() {
            LEAST_FOR_LONE_NETWORK
        } else {
            LEAST_FOR_NETWORK
        };
        // A network soon knows each site by its surroundings, and would look better than it is at new ones.
        let new_sites = 3 * real.iter().filter(|gap| gap.new_site).count() > real.len();
        let trained = match options.method {
            GapMethod::Gp | GapMethod::Series => None,
            GapMethod::Auto if values < least || new_sites => None,
            method => {
                let some =
                    Vec::from_iter(spread_out(trials.len(), trials.len().div_ceil(3).max(4)).map(|at| &trials[at]));
                let is_on_trial = method == GapMethod::Auto && options.steps.is_none();
                let to_beat = is_on_trial.then(|| mean(losses(ready, &some).concat()));
                let checks = practice::Checks { trials: &some, to_beat };
                let trained =
                    practice::learn(&baseline, &setting, real, checks, (options.steps, options.seed), monitor)?;
                trained.filter(|trained| method == GapMethod::ConvCnp || beats(Some(trained), ready, &trials))
            }
        };
        drop(setting);
        if trained.is_none() && values < SMALL {
            let most = if !frame.quick { (VALUES_IN_ALL_ROUNDS / values.max(1)).clamp(2, MOST_ROUNDS) } else { 1 };
            let rounds = ENOUGH_GAPS.div_ceil(count_gaps(&trials).max(1)).min(most);
            monitor.begin("Checking on hidden values", rounds - 1);
            let more = |at| round(&frame, at, &Silent).and_then(|(_, _, trials)| monitor.step().map(|()| trials));
            let (more, last) = rayon::join(
                || (1..rounds).into_par_iter().map(more).collect::<Result<Vec<_>>>(),
                || Baseline::learn(&frame, whole.without(&[]), &Silent),
            );
            trials.extend(more?.into_iter().flatten());
            baseline = last?.0;
        }
        let suits = |ready: &&Correction| frame.quick || !(baseline.borrows() || beats(None, Some(ready), &trials));
        let correction = trained.or_else(|| ready.filter(suits).cloned());
        let predictions: Vec<Predictive> = trials.par_iter().map(|trial| predict(correction.as_ref(), trial)).collect();
        let (calibrations, holdouts) = calibrate(&trials, &predictions, frame.outputs, warps);
        Ok((Self { baseline, correction, calibrations }, holdouts))
    }
}

/// The pretrained network, where it applies.
pub(super) fn ready_network(baseline: &Baseline, options: &GapOptions) -> Option<&'static Correction> {
    (baseline.frame.lattice.len() == 1 && !baseline.borrows() && options.method != GapMethod::Gp)
        .then(Correction::pretrained)
}

pub(super) fn predict(correction: Option<&Correction>, trial: &Trial) -> Predictive {
    match correction {
        Some(correction) => {
            correction.predict(&correction.network.weights, &trial.channel, &trial.guesses, &trial.asked)
        }
        None => trial.blend(),
    }
}

fn count_gaps<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> usize {
    trials.into_iter().map(|trial| trial.gaps.chunk_by(|a, b| a == b).count()).sum()
}

/// The loss at each point of each trial. With no network, it is that of the calibrated blend.
fn losses(network: Option<&Correction>, trials: &[&Trial]) -> Vec<Vec<f64>> {
    let calibration = if network.is_some() {
        Calibration::NONE
    } else {
        let truth: Vec<f64> = trials.iter().flat_map(|trial| &trial.truth).copied().collect();
        Calibration::with_tail(&Predictive::chain(trials.iter().map(|trial| trial.blend())), &truth)
    };
    trials.par_iter().map(|trial| trial.losses(&calibration.apply(&predict(network, trial)))).collect()
}

/// Whether one network's CRPS is lower than another's, by more than luck with the gaps would give.
fn beats(challenger: Option<&Correction>, holder: Option<&Correction>, trials: &[Trial]) -> bool {
    let [ours, theirs] = [challenger, holder].map(|network| losses(network, &Vec::from_iter(trials)));
    let gains = |(at, trial): (usize, &Trial)| {
        let gains: Vec<_> =
            theirs[at].iter().zip(&ours[at]).map(|(theirs, ours)| theirs - ours).zip(&trial.gaps).collect();
        gains.chunk_by(|a, b| a.1 == b.1).map(|gap| gap.iter().map(|point| point.0).sum()).collect::<Vec<f64>>()
    };
    let gains: Vec<f64> = trials.iter().enumerate().flat_map(gains).collect();
    let Scale { centre, spread } = Scale::measure(gains.iter().copied());
    gains.len() >= 4 && centre > spread / (gains.len() as f64).sqrt()
}

/// A calibration for each output, and its hidden values as predicted with a calibration that never saw them.
pub(super) fn calibrate(
    trials: &[Trial],
    predictions: &[Predictive],
    outputs: usize,
    warps: &Warps,
) -> (Vec<Calibration>, Vec<Holdout>) {
    /// Errors within a gap are alike, so it is the number of gaps that makes a calibration trustworthy.
    const DOUBT: f64 = 8.0;
    let fit = |points: &[(usize, usize)]| {
        let predictive = Predictive::chain(points.iter().map(|&(trial, at)| predictions[trial].select([at])));
        let truth: Vec<f64> = points.iter().map(|&(trial, at)| trials[trial].truth[at]).collect();
        let gaps = points.chunk_by(|a, b| a.0 == b.0 && trials[a.0].gaps[a.1] == trials[b.0].gaps[b.1]).count() as f64;
        Calibration::with_tail(&predictive, &truth).covering(&predictive, &truth).tempered(gaps / (gaps + DOUBT))
    };
    let points = |keep: &dyn Fn(&Trial, usize) -> bool| -> Vec<(usize, usize)> {
        let all =
            trials.iter().enumerate().flat_map(|(number, trial)| (0..trial.asked.len()).map(move |at| (number, at)));
        all.filter(|&(number, at)| keep(&trials[number], at)).collect()
    };
    // One for all the gaps, and one without each half of them.
    let fit_all = |only: Option<usize>| {
        let ours = |trial: &Trial| only.is_none_or(|output| trial.output == output);
        [None, Some(0), Some(1)]
            .map(|without| fit(&points(&|trial, at| ours(trial) && without != Some(trial.gaps[at] % 2))))
    };
    let pooled = fit_all(None);
    let of_output = |output: usize| {
        let ours = || trials.iter().zip(predictions).filter(|(trial, _)| trial.output == output);
        let fitted =
            if outputs > 1 && count_gaps(ours().map(|pair| pair.0)) >= 100 { fit_all(Some(output)) } else { pooled };
        let (mut parts, mut y, mut linear) = (Vec::new(), Vec::new(), Vec::new());
        for (trial, predictive) in ours() {
            let point =
                |at: usize| fitted[1 + trial.gaps[at] % 2].apply(&predictive.select([at])).restored(|_| trial.scale);
            parts.extend((0..trial.asked.len()).map(point));
            y.extend(trial.truth.iter().map(|&z| warps.of(output).restore(trial.scale.restore(z))));
            linear.extend(&trial.linear);
        }
        (fitted[0], Holdout { predictive: Predictive::chain(parts).warped(warps.of(output)), y, linear })
    };
    (0..outputs).into_par_iter().map(of_output).unzip()
}
