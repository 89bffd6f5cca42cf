//! Training the ConvCNP: windows of the file, with values hidden like its real gaps.

use rayon::prelude::*;

use super::baseline::Baseline;
use super::channel::Channel;
use super::correction::{Correction, MOST_HALVINGS};
use super::gaps::{Flanks, Gap};
use super::profiles::ENOUGH;
use super::setting::Setting;
use super::trial::Trial;
use crate::network::{Bound, Weights};
use crate::neural::window;
use crate::ops::{ABSENT, Tensor};
use crate::random::Random;
use crate::statistics::{mean, spread_out};
use crate::training::{Objective, Rule, Schedule, train};
use crate::{Monitor, Result};

/// The share of a window that is hidden.
const HIDDEN: f64 = 0.15;
const POINTS_PER_STEP: usize = 3072;
/// A network that will be of any use is ahead within this many of its ten checks.
const GRACE: usize = 3;
/// More training values than this would never be met.
const MOST_VALUES: usize = 1_500_000;

/// A real gap, as far as a copy of it needs.
#[derive(Clone, Copy)]
struct Outage {
    len: usize,
    flanks: Flanks,
    /// Whether there was no estimate from other series, and whether the other outputs were blank too.
    alone: bool,
    with_siblings: bool,
}

struct Practice<'a> {
    baseline: &'a Baseline,
    correction: &'a Correction,
    channels: Vec<(Channel, Vec<f64>)>,
    /// The running count of points.
    ends: Vec<usize>,
    outages: Vec<Outage>,
    window: usize,
    checks: Checks<'a>,
}

/// Hidden values to stop on.
#[derive(Clone, Copy)]
pub(super) struct Checks<'a> {
    pub trials: &'a [&'a Trial],
    /// Their mean loss without the network, if it must earn its place.
    pub to_beat: Option<f64>,
}

/// Trains a network on the setting, and stops it on `checks`.
pub(super) fn learn(
    baseline: &Baseline,
    setting: &Setting,
    real: &[Gap],
    checks: Checks,
    (steps, seed): (Option<usize>, u64),
    monitor: &dyn Monitor,
) -> Result<Option<Correction>> {
    let count = |&channel: &usize| setting.summaries[channel].count;
    let longest = (0..setting.scene.channels()).map(|channel| count(&channel)).max().unwrap_or(0);
    let usable = |channel: &usize| setting.summaries[*channel].varies() && count(channel) >= ENOUGH.min(longest / 2);
    let usable: Vec<usize> = (0..setting.scene.channels()).filter(usable).collect();
    let values: usize = usable.iter().map(count).sum();
    if usable.is_empty() {
        return Ok(None);
    }
    let chosen: Vec<usize> =
        spread_out(usable.len(), (usable.len() * MOST_VALUES).div_ceil(values)).map(|at| usable[at]).collect();
    let prepare =
        |&channel: &usize| setting.channel(baseline, channel, None).map(|(channel, _)| (channel.positions(), channel));
    let (positions, channels): (Vec<Vec<f64>>, Vec<Channel>) = chosen.par_iter().map(prepare).collect::<Result<_>>()?;
    let outage = |gap: &Gap| {
        let (channel, middle) = (&channels[chosen.binary_search(&gap.channel).ok()?], gap.start + gap.len / 2);
        let with_siblings = channel.side(middle)[..channel.siblings].iter().all(|value| value.is_nan());
        Some(Outage {
            len: gap.len,
            flanks: gap.flanks,
            alone: channel.points[middle].estimate.is_nan(),
            with_siblings,
        })
    };
    let outages: Vec<Outage> = real.iter().filter_map(outage).collect();
    let dims = setting.scene.dims;
    let halvings = if dims == 1 {
        Gap::usual_length(real, 0.8).next_power_of_two().ilog2().clamp(3, MOST_HALVINGS as u32) as usize
    } else {
        2
    };
    let span = positions.iter().map(|x| x[x.len() - dims] - x[0]).fold(0.0, f64::max);
    let window = (6 << halvings).max(192).min(channels.iter().map(|channel| channel.points.len()).max().unwrap_or(1));
    let mut correction = Correction::new(baseline, span, window, halvings, seed)?;

    let ends = channels.iter().scan(0, |count, channel| {
        *count += channel.points.len();
        Some(*count)
    });
    let (ends, channels) = (ends.collect(), channels.into_iter().zip(positions).collect());
    let practice = Practice { baseline, correction: &correction, channels, ends, outages, window, checks };
    let patience = if steps.is_some() { usize::MAX } else { 4 };
    let steps = steps.unwrap_or((3 * values.isqrt() / 2 / dims).clamp(250, 2000));
    let schedule =
        Schedule { steps, rule: Rule { orthogonalise: true, decay: 0.1 }, peak_rate: 8e-3, checks: 10, patience, seed };
    monitor.begin("Training the ConvCNP", steps);
    let weights = train(&practice, &correction.network.layout, correction.network.weights.clone(), schedule, monitor)?;
    correction.network.weights = weights;
    Ok(Some(correction))
}

impl Practice<'_> {
    /// A window with some values hidden, and those values with their points.
    fn draw(&self, random: &mut Random) -> (Channel, Vec<(usize, f64)>) {
        let point = random.below(self.ends[self.ends.len() - 1]);
        let (whole, x) = &self.channels[self.ends.partition_point(|&end| end <= point)];
        let mut channel =
            whole.select(window(x, whole.dims, random.below(whole.points.len()), self.window).into_iter());
        if random.chance(0.1) {
            channel.vector = ABSENT;
        }
        let (size, mut hidden) = (channel.points.len(), Vec::new());
        let (quota, mut placed) = ((HIDDEN * size as f64).ceil() as usize, 0);
        while placed < quota {
            let outage = self.outage(random);
            let len = outage.len.min(size.div_ceil(2));
            let start = match outage.flanks {
                Flanks::Both => random.below(size - len + 1),
                Flanks::Before => size - len,
                Flanks::After => 0,
            };
            let points: Vec<usize> = match channel.dims {
                2 if random.chance(0.02) => window(&channel.positions(), 2, start, 1 + random.below(quota)),
                _ => (start..start + len).collect(),
            };
            placed += points.len();
            for at in points {
                let point = &mut channel.points[at];
                let value = std::mem::replace(&mut point.z, f64::NAN);
                hidden.extend((!value.is_nan()).then_some((at, value)));
                if outage.alone {
                    point.forget_estimate();
                }
                if outage.with_siblings {
                    channel.blank_siblings(at);
                }
            }
        }
        hidden.sort_by_key(|&(at, _)| at);
        (channel, hidden)
    }

    /// Mostly a real one. The rest keep a saved model fit for other gaps.
    fn outage(&self, random: &mut Random) -> Outage {
        if !self.outages.is_empty() && random.chance(0.97) {
            return *random.pick(&self.outages);
        }
        let longest = if self.baseline.frame.lattice.len() == 1 { self.window as f64 / 6.0 } else { 1.0 };
        let len = longest.max(1.0).powf(random.between(0.0, 1.0)) as usize;
        Outage { len, flanks: Flanks::Both, alone: random.chance(0.2), with_siblings: random.chance(0.5) }
    }

    /// In each step.
    fn windows(&self) -> usize {
        4 * (POINTS_PER_STEP / 4 / self.window).clamp(1, 16)
    }
}

impl Objective for Practice<'_> {
    fn parts(&self) -> usize {
        self.windows().min(16)
    }

    fn loss(&self, weights: &Bound, part: usize, random: &mut Random) -> Result<Tensor> {
        let network = &self.correction.network;
        let (mut batch, mut errors) = (network.empty_batch(), Vec::new());
        for _ in 0..(self.windows() + part) / self.parts() {
            let (channel, hidden) = self.draw(random);
            let guesses = self.baseline.experts[channel.class].guesses(&channel)?;
            let asked: Vec<usize> = hidden.iter().map(|&(at, _)| at).collect();
            self.correction.add(&mut batch, &channel, &guesses, &asked, random.below(1024) as f64);
            errors.extend(hidden.iter().map(|&(at, z)| guesses[at].error(z)));
        }
        let expected = HIDDEN * (self.windows() * self.window) as f64;
        Ok(network.forward(weights, &batch).mixture_loss(network.architecture.head, &errors, (1.0 / expected) as f32))
    }

    fn held_out_loss(&self, weights: &Weights) -> Option<f64> {
        let losses = |trial: &&Trial| {
            trial.losses(&self.correction.predict(weights, &trial.channel, &trial.guesses, &trial.asked))
        };
        let losses: Vec<f64> = self.checks.trials.par_iter().flat_map_iter(losses).collect();
        Some(mean(losses)).filter(|loss| loss.is_finite())
    }

    fn is_hopeless(&self, least: f64, checks: usize) -> bool {
        checks >= GRACE && self.checks.to_beat.is_some_and(|to_beat| least >= to_beat)
    }
}
