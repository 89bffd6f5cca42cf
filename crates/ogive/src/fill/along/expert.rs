//! An expert predicts one quantity along a channel: a trend, plus a Gaussian process for what it leaves.

use serde::{Deserialize, Serialize};

use super::spectrum::Spectrum;
use super::trend::{Trend, variances};
use crate::Result;
use crate::fill::channel::{Channel, Point};
use crate::gp::{GaussianProcess, Kernel, Sample, Shape};
use crate::neural::window;
use crate::statistics::spread_out;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Expert {
    pub trend: Trend,
    /// Of the main cycle, in cycles per cell.
    pub fundamental: Option<f64>,
    pub process: GaussianProcess,
}

/// About how many values a process is fitted on, and how often their likelihood is evaluated.
#[derive(Clone, Copy)]
pub(in crate::fill) struct Effort {
    pub values: usize,
    pub evaluations: usize,
}

impl Expert {
    /// Learns from channels of one kind.
    pub fn learn(
        channels: &[&Channel],
        value: impl Fn(&Channel, &Point) -> f64,
        shape: &Channel,
        day: Option<f64>,
        effort: Effort,
    ) -> Result<Self> {
        let mut values: Vec<Sample> =
            channels.iter().map(|channel| channel.sample(|point| value(channel, point))).collect();
        let seen = |values: &[Sample]| -> Vec<Sample> {
            values.iter().map(Sample::without_blanks).filter(|sample| !sample.y.is_empty()).collect()
        };
        let some = |mut samples: Vec<Sample>| {
            samples.truncate((100_000 / samples.first().map_or(1, |first| first.y.len())).clamp(1, 16));
            samples
        };
        let spectrum = if shape.dims == 1 { Spectrum::of(some(seen(&values)), day) } else { Spectrum::default() };
        let cycles: Vec<f64> = spectrum
            .lines
            .iter()
            .copied()
            .chain(spectrum.hump)
            .take(2)
            .map(|cycle| round_beside(cycle, cycle))
            .collect();
        let trend = Trend::learn(channels, &mut values, spectrum.lines, shape.covariates)?;
        let samples = rounded(seen(&values));
        let start = starting_process(&samples, shape.dims, &cycles);
        let excerpts = excerpts(samples, if shape.dims == 1 { effort.values } else { effort.values / 10 });
        Ok(Self {
            trend,
            fundamental: spectrum.fundamental,
            process: start.fit_within(&excerpts, &[], effort.evaluations)?,
        })
    }
}

/// To about a 4,000th of `size`. A search would magnify the last digits, which depend on the user's units.
fn round_beside(value: f64, size: f64) -> f64 {
    let unit = (size.log2().round() - 12.0).exp2();
    (value / unit).round() * unit
}

fn rounded(mut samples: Vec<Sample>) -> Vec<Sample> {
    let step = variances(&samples).1.sqrt();
    samples.iter_mut().flat_map(|sample| &mut sample.y).for_each(|y| *y = round_beside(*y, step));
    samples
}

/// A slow and a quick smooth term, a rough one, wandering cycles and noise. Each gets a share of the variation.
fn starting_process(samples: &[Sample], dims: usize, cycles: &[f64]) -> GaussianProcess {
    let (total, step) = if samples.is_empty() { (1.0, 1.0) } else { variances(samples) };
    let extent = |sample: &Sample| sample.point(sample.y.len() - 1)[0] - sample.x[0];
    let span = samples.iter().map(extent).fold(4.0, f64::max);
    if dims == 2 {
        let term =
            |shape, variance, lengthscale| Kernel::Radial { shape, variance, lengthscales: vec![lengthscale; 2] };
        let kernel = term(Shape::Matern32, total, span / 2.0) + term(Shape::Matern12, 0.2 * total, span / 8.0);
        return GaussianProcess { kernel, noise: 0.05 * total };
    }
    let ratio = total / step;
    let mut kernel = Kernel::radial(Shape::Matern32, 0.3 * total, span / 5.0)
        + Kernel::radial(Shape::Matern32, 0.3 * total, (3.0 * ratio).sqrt().clamp(1.5, span))
        + Kernel::radial(Shape::Matern12, 0.2 * total, (2.0 * ratio).clamp(2.0, span));
    for frequency in cycles {
        let variance = (0.1 * total).min(0.02 * step / frequency);
        kernel = kernel
            + Kernel::radial(Shape::Matern12, variance, 3.0 / frequency) * Kernel::Cosine { period: 1.0 / frequency };
    }
    GaussianProcess { kernel, noise: 0.1 * step }
}

/// About `budget` values: whole samples, or dense windows of them beside a thinned copy that shows the slow terms.
fn excerpts(samples: Vec<Sample>, budget: usize) -> Vec<Sample> {
    let Some(dims) = samples.first().map(|sample| sample.dims) else { return samples };
    let size = if dims == 1 { budget / 4 } else { 160 };
    let total: usize = samples.iter().map(|sample| sample.y.len()).sum();
    if total <= budget && dims == 1 {
        return samples;
    }
    let count = budget.min(total).div_ceil(size.min(total / samples.len()).max(1));
    let excerpt = |at: usize| {
        let (sample, share) = (&samples[at * samples.len() / count], (0.618 * (at + 1) as f64).fract());
        let len = sample.y.len();
        if at % 4 == 1 && len > 2 * size {
            return sample.select(spread_out(len, size));
        }
        sample.select(window(&sample.x, dims, (share * len as f64) as usize, size).into_iter())
    };
    (0..count).map(excerpt).collect()
}
