//! The regression part of an expert: a level, steady cycles and covariates, fitted anew to each channel.

use std::f64::consts::TAU;

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::fill::channel::Channel;
use crate::gp::Sample;
use crate::linalg::{Cholesky, dot, product};
use crate::statistics::{Scale, mean};

const MOST_ROWS: usize = 30_000;

/// Makes the steps of an Ornstein-Uhlenbeck process independent, so that slow drift cannot pose as signal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Whitener {
    /// The correlation over one cell.
    persistence: f64,
}

impl Whitener {
    pub fn new(persistence: f64) -> Self {
        Self { persistence }
    }

    /// From a value and the one `distance` before it, to its surprise.
    pub fn over(self, distance: f64) -> impl Fn(f64, f64) -> f64 {
        let kept = if distance == 1.0 { self.persistence } else { self.persistence.powf(distance.max(0.5)) };
        let gain = 1.0 / (1.0 - kept * kept).sqrt();
        move |now, before| gain * (now - kept * before)
    }
}

/// The variance about each sample's mean, and the mean squared step between close neighbours.
pub(in crate::fill) fn variances(samples: &[Sample]) -> (f64, f64) {
    let about_mean = |sample: &Sample| {
        let centre = mean(sample.y.iter().copied());
        sample.y.iter().map(|y| (y - centre).powi(2)).collect::<Vec<_>>()
    };
    let steps = |limit: f64| {
        let close = |sample: &Sample, at: usize| sample.dims > 1 || sample.x[at] - sample.x[at - 1] <= limit;
        let pairs = samples.iter().flat_map(|sample| (1..sample.y.len()).map(move |at| (sample, at)));
        mean(
            pairs
                .filter(|&(sample, at)| close(sample, at))
                .map(|(sample, at)| (sample.y[at] - sample.y[at - 1]).powi(2)),
        )
    };
    let total = mean(samples.iter().flat_map(about_mean)).max(1e-12);
    let step = [2.5, f64::MAX].into_iter().map(steps).find(|step| !step.is_nan()).unwrap_or(total);
    (total, step.max(1e-8 * total))
}

pub(super) fn persistence(samples: &[Sample]) -> f64 {
    let (total, step) = variances(samples);
    if samples.iter().all(|sample| sample.dims == 1) { (1.0 - 0.5 * step / total).clamp(0.0, 0.999) } else { 0.0 }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Trend {
    /// In cycles per cell.
    pub lines: Vec<f64>,
    whitener: Whitener,
    /// Of what the trend leaves.
    variance: f64,
    /// For each coefficient. Learned across channels, so that a short one leans on the long ones.
    prior: Vec<Scale>,
}

impl Trend {
    /// Learns from channels and their values, which it reduces to what the trend leaves.
    pub fn learn(channels: &[&Channel], values: &mut [Sample], lines: Vec<f64>, covariates: usize) -> Result<Self> {
        let seen = |values: &[Sample]| values.iter().map(Sample::without_blanks).collect::<Vec<_>>();
        let variance = variances(&seen(values)).0;
        let prior = vec![Scale { centre: 0.0, spread: variance.sqrt() }; 1 + 2 * lines.len() + covariates];
        let mut trend = Self { lines, whitener: Whitener::new(0.0), variance, prior };
        let mut left = values.to_vec();
        for round in 0..3 {
            let noise = seen(&left);
            (trend.variance, trend.whitener) = (variances(&noise).0, Whitener::new(persistence(&noise)));
            let fits = channels.iter().zip(&*values).map(|(channel, values)| trend.coefficients(channel, &values.y));
            let fits: Vec<Vec<f64>> = fits.collect::<Result<_>>()?;
            for (at, fit) in fits.iter().enumerate() {
                left[at].y =
                    trend.evaluate(channels[at], fit).iter().zip(&values[at].y).map(|(trend, y)| y - trend).collect();
            }
            if round == 1 && fits.len() >= 5 {
                for (at, prior) in trend.prior.iter_mut().enumerate() {
                    let Scale { centre, spread } = Scale::measure(fits.iter().map(|fit| fit[at]));
                    *prior = Scale { centre, spread: 1.2 * spread + 0.01 * prior.spread };
                }
            }
        }
        values.clone_from_slice(&left);
        Ok(trend)
    }

    pub fn suits(&self, covariates: usize) -> bool {
        self.prior.len() == 1 + 2 * self.lines.len() + covariates && self.prior.len() < 10_000
    }

    /// The trend of a channel's `values`, at each of its points.
    pub fn of(&self, channel: &Channel, values: &[f64]) -> Result<Vec<f64>> {
        Ok(self.evaluate(channel, &self.coefficients(channel, values)?))
    }

    /// The variance of that trend at each point: t' P^-1 t, for its terms t and the coefficients' precision P.
    pub fn variances(&self, channel: &Channel, values: &[f64]) -> Result<Vec<f64>> {
        let ((precision, _), mut terms) = (self.regression(channel, values)?, Terms::new(self));
        let variance = |point| {
            let terms = terms.at(channel, point);
            self.variance * dot(terms, &precision.solve(terms))
        };
        Ok((0..channel.points.len()).map(variance).collect())
    }

    fn evaluate(&self, channel: &Channel, coefficients: &[f64]) -> Vec<f64> {
        let mut terms = Terms::new(self);
        (0..channel.points.len()).map(|point| dot(terms.at(channel, point), coefficients)).collect()
    }

    fn coefficients(&self, channel: &Channel, values: &[f64]) -> Result<Vec<f64>> {
        self.regression(channel, values).map(|(precision, pull)| precision.solve(&pull))
    }

    /// A Bayesian regression on the whitened rows: its precision, in units of the noise's, and that times its mean.
    fn regression(&self, channel: &Channel, values: &[f64]) -> Result<(Cholesky, Vec<f64>)> {
        let width = self.prior.len();
        let seen: Vec<usize> = (0..values.len()).filter(|&point| !values[point].is_nan()).collect();
        let (mut terms, mut moments) = (Terms::new(self), Mat::<f64>::zeros(width + 1, width + 1));
        let (mut rows, mut before, mut last) = (Vec::new(), vec![0.0; width + 1], f64::MIN);
        for stretch in seen.chunks(256).step_by(seen.len().div_ceil(MOST_ROWS).max(1)) {
            rows.clear();
            for &point in stretch {
                let x = channel.points[point].x[0];
                let white = self.whitener.over(x - std::mem::replace(&mut last, x));
                let now = terms.at(channel, point).iter().chain([&values[point]]);
                rows.extend(now.zip(&mut before).map(|(&now, before)| white(now, std::mem::replace(before, now))));
            }
            let rows = MatRef::from_column_major_slice(&rows, width + 1, stretch.len());
            moments += product(rows, rows.transpose());
        }
        let mut pull = moments.col_as_slice(width)[..width].to_vec();
        for (at, prior) in self.prior.iter().enumerate() {
            let weight = self.variance / prior.spread.powi(2);
            moments[(at, at)] += weight;
            pull[at] += weight * prior.centre;
        }
        Ok((Cholesky::new(moments.submatrix(0, 0, width, width))?, pull))
    }
}

/// The regressors at each point. A step of one cell turns the waves, which is far cheaper than a sine.
struct Terms<'a> {
    lines: &'a [f64],
    turns: Vec<(f64, f64)>,
    row: Vec<f64>,
    x: f64,
}

impl<'a> Terms<'a> {
    fn new(trend: &'a Trend) -> Self {
        let turns = trend.lines.iter().map(|line| (TAU * line).sin_cos()).collect();
        Self { lines: &trend.lines, turns, row: vec![1.0; trend.prior.len()], x: f64::NAN }
    }

    fn at(&mut self, channel: &Channel, point: usize) -> &[f64] {
        let x = channel.points[point].x[0];
        let step = x - std::mem::replace(&mut self.x, x);
        let (waves, covariates) = self.row[1..].split_at_mut(2 * self.lines.len());
        for (([sin, cos], turn), line) in waves.as_chunks_mut().0.iter_mut().zip(&self.turns).zip(self.lines) {
            (*sin, *cos) = match step {
                0.0 => (*sin, *cos),
                1.0 => (*sin * turn.1 + *cos * turn.0, *cos * turn.1 - *sin * turn.0),
                _ => (TAU * (line * x).fract()).sin_cos(),
            };
        }
        for (term, &value) in covariates.iter_mut().zip(channel.covariates(point)) {
            *term = if value.is_nan() { 0.0 } else { value.clamp(-20.0, 20.0).into() };
        }
        &self.row
    }
}
