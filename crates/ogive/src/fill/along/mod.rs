//! Predicting along a series or over a map, with two experts.
//!
//! One predicts the channel from its own values. The other predicts the error of the estimate from
//! other series. Their blend is the `gp` model, and the ConvCNP's starting point.

mod expert;
mod spectrum;
mod trend;

use serde::{Deserialize, Serialize};

use super::channel::{Channel, Point};
use super::profiles::ENOUGH;
use crate::Result;
use crate::gp::{GaussianProcess, Sample};
use crate::statistics::mean;
pub(super) use expert::Effort;
use expert::Expert;
pub(super) use spectrum::CALENDAR;
pub(super) use trend::variances;

/// The experts for channels of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Experts {
    own: Expert,
    borrowed: Option<Expert>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Normal {
    pub mean: f64,
    pub spread: f64,
}

/// A point's distribution given all the others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guess {
    pub blend: Normal,
    pub own: Normal,
    /// NaN where there is no estimate.
    pub borrowed: Normal,
    /// Of `borrowed` in the blend.
    pub weight: f64,
}

impl Guess {
    /// What the network learns: the blend's error, in units of its spread.
    pub fn error(&self, z: f64) -> f32 {
        ((z - self.blend.mean) / self.blend.spread).clamp(-20.0, 20.0) as f32
    }
}

fn own_value(_: &Channel, point: &Point) -> f64 {
    point.z
}

fn estimate_error(channel: &Channel, point: &Point) -> f64 {
    (point.z - point.estimate) / channel.usual_error
}

impl Experts {
    /// `shape` is any channel, for its sizes. `day` is the cells in a day, if x is a time.
    pub fn learn(channels: &[&Channel], shape: &Channel, day: Option<f64>, effort: Effort) -> Result<Self> {
        // On a map, one site's estimate uses the others' values, so their errors would give its own away.
        let borrows = |channel: &&Channel| {
            shape.dims == 1 && channel.points.iter().any(|point| !estimate_error(channel, point).is_nan())
        };
        let borrowers: Vec<&Channel> = channels.iter().copied().filter(borrows).collect();
        let (own, borrowed) = rayon::join(
            || Expert::learn(channels, own_value, shape, day, effort),
            || (!borrowers.is_empty()).then(|| Expert::learn(&borrowers, estimate_error, shape, day, effort)),
        );
        Ok(Self { own: own?, borrowed: borrowed.transpose()? })
    }

    pub fn suits(&self, dims: usize, covariates: usize) -> bool {
        std::iter::once(&self.own)
            .chain(&self.borrowed)
            .all(|expert| expert.trend.suits(covariates) && expert.process.suits(dims))
    }

    /// The frequencies of the steady cycles, from the strongest.
    pub fn lines(&self) -> &[f64] {
        &self.own.trend.lines
    }

    /// The cycle that the strongest of them are harmonics of.
    pub fn fundamental(&self) -> Option<f64> {
        self.own.fundamental
    }

    /// Fits each expert's trend to a channel.
    pub fn add_trends(&self, channel: &mut Channel) -> Result<()> {
        channel.period = self.fundamental().map(f64::recip);
        let experts = [(Some(&self.own), own_value as fn(&_, &_) -> _), (self.borrowed.as_ref(), estimate_error)];
        for (at, (expert, value)) in experts.into_iter().enumerate() {
            let Some(expert) = expert else { continue };
            let values: Vec<f64> = channel.points.iter().map(|point| value(channel, point)).collect();
            let trend = expert.trend.of(channel, &values)?;
            channel.points.iter_mut().zip(trend).for_each(|(point, trend)| point.trends[at] = trend);
        }
        if channel.values < ENOUGH && !self.lines().is_empty() {
            let variances = self.own.trend.variances(channel, &channel.sample(|point| point.z).y)?;
            channel
                .points
                .iter_mut()
                .zip(variances)
                .for_each(|(point, variance)| point.trend_variance = variance as f32);
        }
        Ok(())
    }

    /// Each expert's process, with what its trend leaves of the channel.
    pub fn residuals(&self, channel: &Channel) -> [Option<(&GaussianProcess, Sample)>; 2] {
        let borrows = channel.points.iter().any(|point| !point.estimate.is_nan());
        let errors = || channel.sample(|point| estimate_error(channel, point) - point.trends[1]);
        [
            Some((&self.own.process, channel.sample(|point| point.z - point.trends[0]))),
            self.borrowed.as_ref().filter(|_| borrows).map(|expert| (&expert.process, errors())),
        ]
    }

    pub fn guesses(&self, channel: &Channel) -> Result<Vec<Guess>> {
        // An estimate is noisier than usual where its best inputs are blank.
        let excess = |point: &Point| ((f64::from(point.estimate_spread) / channel.usual_error).powi(2) - 1.0).max(0.0);
        let [own, errors] = self.residuals(channel);
        let own = own.map(|(process, sample)| smooth(process, &sample, &[])).transpose()?.unwrap_or_default();
        let errors = errors
            .map(|(process, sample)| smooth(process, &sample, &channel.points.iter().map(excess).collect::<Vec<_>>()));
        let errors = errors.transpose()?;
        let guess = |(at, point): (usize, &Point)| {
            // A channel with no values has the scale of all the others together, and an unknown level within it.
            let variance =
                (own[at].spread.powi(2) + f64::from(point.trend_variance)).max(f64::from(channel.values == 0));
            let own = Normal { mean: point.trends[0] + own[at].mean, spread: variance.sqrt() };
            let borrowed = match &errors {
                Some(errors) => Normal {
                    mean: point.estimate + channel.usual_error * (point.trends[1] + errors[at].mean),
                    spread: channel.usual_error * errors[at].spread,
                },
                None => Normal { mean: point.estimate, spread: point.estimate_spread.into() },
            };
            if (borrowed.mean + borrowed.spread).is_nan() {
                return Guess { blend: own, own, borrowed, weight: 0.0 };
            }
            // The two errors are correlated, so the better expert gets more than its precision's share.
            let weight = 1.0 / (1.0 + (borrowed.spread / own.spread).powi(4));
            let mix = |own: f64, borrowed: f64| own + weight * (borrowed - own);
            let blend = Normal { mean: mix(own.mean, borrowed.mean), spread: mix(own.spread, borrowed.spread) };
            Guess { blend, own, borrowed, weight }
        };
        Ok(channel.points.iter().enumerate().map(guess).collect())
    }
}

/// Each point given the others, with its spread scaled by the size of the errors around it.
fn smooth(process: &GaussianProcess, sample: &Sample, extra_noise: &[f64]) -> Result<Vec<Normal>> {
    /// The errors fade over this many observations, and the process's own claim counts as this many.
    const MEMORY: f64 = 40.0;
    const TRUST: f64 = 12.0;
    let moments = process.smooth(sample, extra_noise)?;
    let seen = || sample.y.iter().zip(&moments).filter(|(y, _)| !y.is_nan());
    let usual = mean(seen().map(|(_, &(_, variance))| variance));
    let keep = if sample.dims == 1 { 1.0 - 1.0 / MEMORY } else { 1.0 };
    let mut sums = vec![(1.0, 1.0); moments.len()];
    let mut sweep = |order: &mut dyn Iterator<Item = usize>| {
        let (mut squares, mut count) = (0.0, 0.0);
        for at in order {
            sums[at] = (sums[at].0 + squares, sums[at].1 + count);
            if !sample.y[at].is_nan() {
                let square = (sample.y[at] - moments[at].0).powi(2) / moments[at].1;
                (squares, count) = (keep * squares + square.min(25.0), keep * count + 1.0);
            }
        }
    };
    sweep(&mut (0..moments.len()));
    sweep(&mut (0..moments.len()).rev());
    let scaled = |(&(mean, variance), (squares, count)): (&(f64, f64), (f64, f64))| {
        // Those errors are of single points, and say less about the middle of a long gap.
        let relevance = 0.5 + 0.5 * (usual / variance).sqrt().min(1.0);
        // Shrunk as a logarithm, or a calm stretch of a wild series could never come down to its own size.
        Normal { mean, spread: (variance * (squares / count).powf(relevance * count / (count + TRUST))).sqrt() }
    };
    Ok(moments.iter().zip(sums).map(scaled).collect())
}
