//! Estimating one track from its inputs.
//!
//! Most tracks are regressed on their inputs' levels. Where that leaves slow errors, as with prices or
//! a sensor read every minute, only changes matter, and a regression of changes may do better.

use serde::{Deserialize, Serialize};

use super::Tracks;
use super::gaussian::{Completer, FOLDS, Gaussian};
use super::tracks::{LEAST_VALUES, Track};
use crate::ops::simd::vectorised;
use crate::statistics::{Scale, mean, spread_out};

const MOST_ROWS: usize = 6000;
/// A block must leave less than this share of the variance unexplained.
const USEFUL: f64 = 0.95;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    pub track: usize,
    pub lag: i8,
}

impl Input {
    fn moments(self, moments: &[i64]) -> impl Iterator<Item = i64> + Clone {
        moments.iter().map(move |moment| moment + i64::from(self.lag))
    }
}

/// In the track's own units. NaN where no input has a value at that moment.
#[derive(Clone, Copy, Debug)]
pub(in crate::fill) struct Estimate {
    pub mean: f64,
    pub spread: f64,
}

impl Estimate {
    pub const NONE: Self = Self { mean: f64::NAN, spread: f64::NAN };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Block {
    inputs: Vec<Input>,
    /// Of the track, then of each input.
    scales: Vec<Scale>,
    pub usual_error: f64,
    form: Form,
    /// Of the track, its inputs and a constant.
    #[serde(skip)]
    pub precision: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    /// `inflation` is the ratio of the errors, out of fold, to the spread that the Gaussian claims.
    Levels { inflation: f64 },
    /// The weights are fitted to changes over `stride` moments, and applied to levels.
    Changes { stride: i64, offset: f64 },
}

/// A block, and its estimate at each of the track's moments.
type Fitted = (Block, Vec<Estimate>);

impl Block {
    pub fn width(&self) -> usize {
        self.inputs.len() + 2
    }

    pub fn is_sound(&self, tracks: usize) -> bool {
        (1..1000).contains(&self.inputs.len())
            && self.inputs.iter().all(|input| input.track < tracks)
            && self.scales.len() == self.inputs.len() + 1
            && self.usual_error > 0.0
    }

    /// The better form, or None if neither would help. `stride` is the usual distance to the edge of a gap.
    pub fn fit(tracks: &Tracks, track: usize, inputs: &[Input], stride: Option<i64>) -> Option<Fitted> {
        let own = &tracks.all[track];
        let variance = Scale::measure(own.values.iter().copied()).spread.powi(2);
        let levels =
            Self::fit_levels(tracks, own, inputs).filter(|(block, _)| block.usual_error.powi(2) < USEFUL * variance);
        let Some(stride) = stride else { return levels };
        let errors = |estimates: &[Estimate]| {
            own.with_values(own.values.iter().zip(estimates).map(|(value, estimate)| value - estimate.mean))
        };
        let roughness = |track: &Track| {
            mean(track.changes(track.moments.iter().copied(), stride).map(|change| 0.5 * change * change))
        };
        let (variance, rough) = match &levels {
            Some((block, estimates)) => (block.usual_error.powi(2), roughness(&errors(estimates))),
            None => (variance, USEFUL * roughness(own)),
        };
        let changes = (rough < 0.6 * variance).then(|| Self::fit_changes(tracks, own, inputs, stride)).flatten();
        let better = changes.and_then(|(mut block, _)| {
            let errors = errors(&block.estimates(tracks, &own.moments));
            block.form = Form::Changes { stride, offset: mean(errors.values.iter().copied()) };
            // These errors are not out of fold, so each input is charged for.
            block.usual_error =
                (roughness(&errors) * (1.0 + 2.0 * block.width() as f64 / own.values.len() as f64)).sqrt();
            (block.usual_error > 0.0 && block.usual_error.powi(2) < rough).then_some((block, Vec::new()))
        });
        better.or(levels)
    }

    /// Fits the Gaussian to what `read` gives of each track, keeping the inputs that vary.
    fn fit_gaussian(
        tracks: &Tracks,
        own: &Track,
        inputs: &[Input],
        form: Form,
        read: impl Fn(&Track, &mut dyn Iterator<Item = i64>) -> Vec<f64>,
    ) -> Option<(Self, Gaussian)> {
        let all = own.with_values(read(own, &mut own.moments.iter().copied()).into_iter());
        let (moments, values): (Vec<i64>, Vec<f64>) =
            spread_out(all.values.len(), MOST_ROWS).map(|at| (all.moments[at], all.values[at])).unzip();
        let column = |values: Vec<f64>| {
            let (scale, count) =
                (Scale::measure(values.iter().copied()), values.iter().filter(|value| !value.is_nan()).count());
            (count >= LEAST_VALUES.max(moments.len() / 10) && scale.spread > 0.0).then_some((scale, values))
        };
        let usable =
            |&input: &Input| Some((input, column(read(&tracks.all[input.track], &mut input.moments(&moments)))?));
        let (inputs, mut columns): (Vec<Input>, Vec<_>) = inputs.iter().filter_map(usable).unzip();
        columns.insert(0, column(values).filter(|_| inputs.iter().any(|input| input.lag == 0))?);
        let rows = interleave(columns.iter().map(|(scale, values)| (*scale, values.iter().copied())), moments.len());
        let gaussian = Gaussian::fit(&rows, columns.len() + 1)?;
        let precision = gaussian.precision(None)?.iter().map(|&entry| entry as f32).collect();
        let scales = columns.iter().map(|column| column.0).collect();
        Some((Self { inputs, scales, usual_error: 0.0, form, precision }, gaussian))
    }

    fn fit_levels(tracks: &Tracks, own: &Track, inputs: &[Input]) -> Option<Fitted> {
        let form = Form::Levels { inflation: 1.0 };
        let (mut block, gaussian) =
            Self::fit_gaussian(tracks, own, inputs, form, |track, moments| track.at(moments).collect())?;
        let held_out: Vec<_> = (0..FOLDS).map(|fold| gaussian.precision(Some(fold))).collect::<Option<_>>()?;
        let stretches =
            own.moments.chunks((gaussian.stretch * own.moments.len()).div_ceil(own.moments.len().min(MOST_ROWS)));
        let estimate = |(moments, precision): (&[i64], &Vec<f64>)| block.by_levels(precision, 1.0, tracks, moments);
        let mut estimates: Vec<_> = stretches.zip(held_out.iter().cycle()).flat_map(estimate).collect();
        let errors =
            || estimates.iter().zip(&own.values).map(|(estimate, value)| (value - estimate.mean, estimate.spread));
        block.usual_error = mean(errors().map(|(error, _)| error * error)).sqrt().max(1e-6 * block.scales[0].spread);
        let inflation = mean(errors().map(|(error, spread)| (error / spread).powi(2))).sqrt().max(1e-3);
        estimates.iter_mut().for_each(|estimate| estimate.spread *= inflation);
        Some((Self { form: Form::Levels { inflation }, ..block }, estimates))
    }

    fn fit_changes(tracks: &Tracks, own: &Track, inputs: &[Input], stride: i64) -> Option<(Self, Gaussian)> {
        let read = |track: &Track, moments: &mut dyn Iterator<Item = i64>| {
            track.changes(Vec::from_iter(moments).into_iter(), stride).collect()
        };
        Self::fit_gaussian(tracks, own, inputs, Form::Changes { stride, offset: 0.0 }, read)
    }

    /// At ascending moments.
    pub fn estimates(&self, tracks: &Tracks, moments: &[i64]) -> Vec<Estimate> {
        let precision: Vec<f64> = self.precision.iter().map(|&entry| entry.into()).collect();
        match self.form {
            Form::Levels { inflation } => self.by_levels(&precision, inflation, tracks, moments),
            Form::Changes { stride, offset } => self.by_changes(&precision, stride as f64, offset, tracks, moments),
        }
    }

    fn by_levels(&self, precision: &[f64], inflation: f64, tracks: &Tracks, moments: &[i64]) -> Vec<Estimate> {
        let (mut completer, scale) = (Completer::new(precision), self.scales[0]);
        let mut estimates = vec![Estimate::NONE; moments.len()];
        let nothing = Track::default();
        for (moments, estimates) in moments.chunks(256).zip(estimates.chunks_mut(256)) {
            let inputs = self.inputs.iter().map(|&input| (&tracks.all[input.track], input));
            let columns = std::iter::once((&nothing, self.inputs[0])).chain(inputs).zip(&self.scales);
            let mut rows = interleave(
                columns.map(|((track, input), &scale)| (scale, track.at(input.moments(moments)))),
                moments.len(),
            );
            vectorised!(for (row, estimate) in rows.chunks_mut(self.width()).zip(estimates) {
                if self.inputs.iter().zip(&row[1..]).any(|(input, value)| input.lag == 0 && !value.is_nan()) {
                    completer.complete(row);
                    let spread = inflation * scale.spread * completer.covariances(0)[0].sqrt();
                    *estimate = Estimate { mean: scale.restore(row[0]), spread };
                }
            });
        }
        estimates
    }

    /// Inputs are interpolated across their own gaps, so that the estimate never jumps.
    fn by_changes(
        &self,
        precision: &[f64],
        stride: f64,
        offset: f64,
        tracks: &Tracks,
        moments: &[i64],
    ) -> Vec<Estimate> {
        let mut sums = vec![(offset, self.usual_error.powi(2), false); moments.len()];
        for (column, (input, scale)) in (1..).zip(self.inputs.iter().zip(&self.scales[1..])) {
            let weight = -precision[column] / precision[0] * self.scales[0].spread / scale.spread;
            for (sum, (value, distance)) in sums.iter_mut().zip(tracks.all[input.track].bridged(input.moments(moments)))
            {
                let variance = (weight * scale.spread).powi(2) * distance / stride;
                *sum = (sum.0 + weight * value, sum.1 + variance, sum.2 || (input.lag == 0 && distance == 0.0));
            }
        }
        let estimate = |(mean, variance, seen): (f64, f64, bool)| {
            if seen { Estimate { mean, spread: variance.sqrt() } } else { Estimate::NONE }
        };
        sums.into_iter().map(estimate).collect()
    }
}

/// Rows of standardised values, each ending in a 1.
fn interleave(columns: impl Iterator<Item = (Scale, impl Iterator<Item = f64>)>, count: usize) -> Vec<f64> {
    let columns: Vec<_> = columns.collect();
    let width = columns.len() + 1;
    let mut rows = vec![1.0; count * width];
    for (column, (scale, values)) in columns.into_iter().enumerate() {
        let inverse = 1.0 / scale.spread;
        rows.chunks_exact_mut(width)
            .zip(values)
            .for_each(|(row, value)| row[column] = (value - scale.centre) * inverse);
    }
    rows
}
