//! Hidden values, ready to be predicted by any candidate.

use rayon::prelude::*;

use super::along::Guess;
use super::baseline::Baseline;
use super::channel::Channel;
use super::gaps::{Flanks, Gap};
use super::linear::interpolate;
use super::scene::Scene;
use super::setting::Setting;
use crate::range::Warps;
use crate::statistics::Scale;
use crate::{Predictive, Result};

/// A trial sees this many points beyond its gaps.
const MARGIN: usize = 1024;

pub(super) struct Trial {
    pub output: usize,
    pub scale: Scale,
    pub channel: Channel,
    pub guesses: Vec<Guess>,
    pub asked: Vec<usize>,
    /// For each asked point: its standardised value, linear interpolation's in the user's units, and the number of its gap.
    pub truth: Vec<f64>,
    pub linear: Vec<f64>,
    pub gaps: Vec<usize>,
}

impl Trial {
    /// `hidden` is sorted, and blank in the setting. `whole` has the values.
    ///
    /// A gap at a series' end is tried alone, with all that follows it cut off.
    pub fn all(
        baseline: &Baseline,
        setting: &Setting,
        whole: &Scene,
        hidden: &[Gap],
        warps: &Warps,
    ) -> Result<Vec<Self>> {
        let numbered: Vec<(usize, Gap)> = hidden.iter().copied().enumerate().collect();
        let of_channel = |gaps: &[(usize, Gap)]| {
            let number = gaps[0].1.channel;
            let (mut channel, _) = setting.channel(baseline, number, None)?;
            gaps.iter()
                .filter(|(_, gap)| gap.new_site)
                .for_each(|(_, gap)| channel.points[gap.start].forget_estimate());
            let (scale, len) = (setting.profiles[number].scale, channel.points.len());
            let trial = |gaps: &[(usize, Gap)]| {
                let (first, last) = (gaps[0].1, gaps[gaps.len() - 1].1);
                let margin = |cut: Flanks| {
                    if first.flanks == cut {
                        0
                    } else if channel.dims == 1 {
                        MARGIN
                    } else {
                        len
                    }
                };
                let from = first.start.saturating_sub(margin(Flanks::After));
                let channel = channel.select(from..len.min(last.start + last.len + margin(Flanks::Before)));
                let value = |point: usize| scale.standardise(whole.data.y[whole.cell(number, point)]);
                let points = gaps.iter().flat_map(|(id, gap)| gap.points().map(move |point| (point, *id)));
                let (asked, gaps): (Vec<usize>, _) =
                    points.filter(|&(point, _)| !value(point).is_nan()).map(|(point, id)| (point - from, id)).unzip();
                Ok(Self {
                    output: number % whole.outputs(),
                    scale,
                    guesses: baseline.experts[channel.class].guesses(&channel)?,
                    truth: asked.iter().map(|point| value(from + point)).collect(),
                    linear: interpolate(&channel, &asked, |z| {
                        warps.of(number % whole.outputs()).restore(scale.restore(z))
                    }),
                    channel,
                    asked,
                    gaps,
                })
            };
            let together = |(_, a): &(usize, Gap), (_, b): &(usize, Gap)| {
                a.flanks == Flanks::Both
                    && b.flanks == Flanks::Both
                    && (channel.dims == 2 || a.start / (8 * MARGIN) == b.start / (8 * MARGIN))
            };
            gaps.chunk_by(together).map(trial).collect::<Result<Vec<_>>>()
        };
        let trials: Result<Vec<_>> = numbered.par_chunk_by(|a, b| a.1.channel == b.1.channel).map(of_channel).collect();
        Ok(trials?.into_iter().flatten().collect())
    }

    /// The `gp` model's prediction.
    pub fn blend(&self) -> Predictive {
        blend(&self.guesses, &self.asked)
    }

    /// How much lower the blend's total loss is than that of the channel's own expert.
    pub fn gain_from_borrowing(&self) -> f64 {
        let own = self.asked.iter().map(|&at| self.guesses[at].own).map(|own| (own.mean, own.spread));
        let [alone, blended] = [Predictive::gaussians(own), self.blend()].map(|given| self.losses(&given));
        alone.iter().zip(blended).map(|(alone, blended)| alone - blended).sum()
    }

    /// The CRPS at each asked point, in units of the blend's spread so that every channel counts alike.
    pub fn losses(&self, predictive: &Predictive) -> Vec<f64> {
        let loss = |((mixture, &truth), &at): ((crate::Marginal, &f64), &usize)| {
            mixture.crps(truth) / self.guesses[at].blend.spread
        };
        predictive.iter().zip(&self.truth).zip(&self.asked).map(loss).collect()
    }
}

pub(super) fn blend(guesses: &[Guess], asked: &[usize]) -> Predictive {
    Predictive::gaussians(asked.iter().map(|&at| (guesses[at].blend.mean, guesses[at].blend.spread)))
}
