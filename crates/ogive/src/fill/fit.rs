//! Fitting a gap model: hide values, try the candidates on them, and calibrate the winner.

use ndarray::Array2;
use ogive_data::Observations;
use rayon::prelude::*;

use super::across::Kinship;
use super::baseline::{Baseline, Frame};
use super::correction::Correction;
use super::gaps::{Gap, imitate};
use super::profiles::Summary;
use super::scene::{Scene, Series};
use super::setting::Setting;
use super::trial::Trial;
use super::{GapMethod, GapModel, GapOptions, Holdout, practice};
use crate::neural::lattice_for;
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::range::Warps;
use crate::statistics::{Scale, mean, spread_out};
use crate::{Error, Monitor, Predictive, Result, Silent};

/// With fewer values, `auto` trains no network.
const LEAST_FOR_NETWORK: usize = 1500;
/// A lone series has nothing to teach that the pretrained network lacks, unless it is this long.
const LEAST_FOR_LONE_NETWORK: usize = 20_000;
const MOST_HIDDEN: usize = 12_000;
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
        let mut frame = frame(data, wanted, options)?;
        let whole = Scene::new(&frame.lattice, data);
        if whole.wild > 0 {
            monitor.note(&format!(
                "Lone values far outside all the others: {}. They are kept in the output, but not learned from.",
                whole.wild
            ));
        }
        let summaries = Summary::all(&whole);
        let values: usize = summaries.iter().filter(|summary| summary.varies()).map(|summary| summary.count).sum();
        let real = Gap::all(&whole, &summaries, wanted, &mut Random::new(options.seed, Stream::Holdout, 0));
        frame.kinship.stride = (whole.dims == 1).then(|| (Gap::usual_length(&real, 0.5) as i64 / 3).clamp(1, 64));
        let round = |frame: &Frame, round: usize, monitor: &dyn Monitor| -> Result<(Baseline, Setting, Vec<Trial>)> {
            let mut random = Random::new(options.seed, Stream::Holdout, 1 + round);
            let hidden = imitate(&whole, &summaries, &real, values.div_ceil(10).min(MOST_HIDDEN), &mut random);
            let (baseline, setting) = Baseline::learn(frame, whole.without(&hidden), monitor)?;
            let trials = Trial::all(&baseline, &setting, &whole, &hidden, warps)?;
            Ok((baseline, setting, trials))
        };

        let (mut baseline, mut setting, mut trials) = round(&frame, 0, monitor)?;
        // A site's regression on other sites pays only where it has quirks that its place does not explain.
        if whole.dims == 2 && baseline.borrows() && trials.iter().map(Trial::gain_from_borrowing).sum::<f64>() < 0.0 {
            frame.kinship.places = false;
            (baseline, setting, trials) = round(&frame, 0, monitor)?;
        }
        let ready =
            (whole.dims == 1 && !baseline.borrows() && options.method != GapMethod::Gp).then(Correction::pretrained);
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
                    practice::learn(&baseline, &setting, &real, checks, (options.steps, options.seed), monitor)?;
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

pub(super) fn frame(data: &Observations, wanted: &Array2<bool>, options: &GapOptions) -> Result<Frame> {
    let widths = Widths::of(data);
    if !(1..=2).contains(&widths.x) || widths.y == 0 {
        let problem = "filling takes one --x column for series or two for maps, and at least one --y column";
        return Err(Error::Usage(format!("{problem}. Name other inputs with --covariates")));
    }
    if options.method == GapMethod::Series && widths.x > 1 {
        return Err(Error::Usage("--model series takes one --x column. For maps, leave out --model".into()));
    }
    if options.steps == Some(0) {
        return Err(Error::Usage("--steps must be at least 1".into()));
    }
    widths.check(data)?;
    if let Some(output) = (0..widths.y).find(|&output| data.observed_rows(output).is_empty()) {
        return Err(Error::Unsuitable(format!("output {output} is all blank, so there is nothing to learn from")));
    }
    let mut series = data.inputs.sorted_rows();
    let groups = series.len();
    if widths.x == 2 {
        // A dense grid of sites to predict says nothing about the detail that the readings can show.
        series.iter_mut().for_each(|rows| rows.retain(|&row| data.y.row(row).iter().any(|y| !y.is_nan())));
    }
    let lattice = lattice_for(&data.inputs, &series);
    // Outputs that nearly always fail together would teach the network to rely on what it will not have.
    let blanks = wanted.indexed_iter().filter(|(_, wanted)| **wanted);
    let fail_together = mean(blanks.map(|((row, _), _)| f64::from(data.y.row(row).iter().all(|y| y.is_nan())))) > 0.7;
    let outputs = match (groups > 1, options.independent) {
        (false, independent) => !independent,
        (true, independent) => independent || !fail_together || widths.y > Kinship::FEW_OUTPUTS,
    };
    Ok(Frame {
        day: (options.dated && widths.x == 1).then(|| 1.0 / lattice[0].spread),
        lattice,
        covariates: data
            .inputs
            .covariates
            .columns()
            .into_iter()
            .map(|values| Scale::of(values.iter().copied()))
            .collect(),
        outputs: widths.y,
        kinship: Kinship { places: !options.independent, outputs, stride: None },
        quick: options.method == GapMethod::Series,
    })
}

impl Scene {
    fn without(&self, hidden: &[Gap]) -> Self {
        let mut data = self.data.clone();
        for gap in hidden {
            gap.points().for_each(|point| data.y[self.cell(gap.channel, point)] = f64::NAN);
        }
        let series = self.series.iter().map(|series| Series { rows: series.rows.clone(), x: series.x.clone() });
        Self { data, series: series.collect(), ..*self }
    }
}

fn predict(correction: Option<&Correction>, trial: &Trial) -> Predictive {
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
fn calibrate(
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
