//! Each channel's scale, and the class of like channels whose experts it shares.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::along::variances;
use super::scene::Scene;
use crate::gp::Sample;
use crate::statistics::{Scale, median, spread_out};

/// A channel with fewer values leans on the others for its scale, and teaches nothing.
pub(super) const ENOUGH: usize = 20;
/// Up to this many long channels each get experts of their own.
const FEW: usize = 12;

/// What a channel's own values say.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub count: usize,
    pub scale: Scale,
    /// The log of the mean squared step, over the variance.
    pub roughness: f64,
}

impl Summary {
    pub fn all(scene: &Scene) -> Vec<Self> {
        let summary = |channel: usize| {
            let scale = Scale::measure(scene.values(channel));
            let x = scene.series_of(channel).x.iter().map(|x| x[0]).collect();
            let sample = Sample { dims: 1, x, y: scene.values(channel).map(|y| scale.standardise(y)).collect() };
            let (total, step) = variances(&[sample.without_blanks()]);
            let roughness = if scene.dims == 1 { (step / total).ln() } else { 0.0 };
            Self { count: scene.values(channel).filter(|y| !y.is_nan()).count(), scale, roughness }
        };
        (0..scene.channels()).into_par_iter().map(summary).collect()
    }

    pub fn varies(&self) -> bool {
        self.scale.spread > 0.0
    }
}

/// The scales of an output's channels, as a prior for one with few values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Population {
    pooled: Scale,
    examples: Vec<Scale>,
}

impl Population {
    pub fn learn(scene: &Scene, summaries: &[Summary], output: usize) -> Self {
        let ours = || summaries.iter().skip(output).step_by(scene.outputs()).filter(|summary| summary.varies());
        let least = median(ours().map(|summary| summary.count as f64)).min(ENOUGH as f64);
        let all: Vec<Scale> =
            ours().filter(|summary| summary.count as f64 >= least).map(|summary| summary.scale).collect();
        let values = (output..scene.channels()).step_by(scene.outputs()).flat_map(|channel| scene.values(channel));
        Self { pooled: Scale::of(values), examples: spread_out(all.len(), 64).map(|at| all[at]).collect() }
    }

    pub fn scale(&self, summary: &Summary) -> Scale {
        const PRIOR_WEIGHT: f64 = 3.0;
        let Summary { count, scale, .. } = *summary;
        if count == 0 {
            return self.pooled;
        }
        if count >= ENOUGH {
            return if summary.varies() { scale } else { Scale::of([scale.centre]) };
        }
        // Series at a like level have a like spread, even where levels differ a thousandfold.
        let mut near = self.examples.clone();
        near.sort_by(|a, b| (a.centre - scale.centre).abs().total_cmp(&(b.centre - scale.centre).abs()));
        near.truncate((near.len() / 4).clamp(1, 5));
        let prior = if near.is_empty() { self.pooled.spread } else { median(near.iter().map(|scale| scale.spread)) };
        let own = (count - 1) as f64;
        let pull = if summary.varies() { own / (own + PRIOR_WEIGHT) } else { 0.0 };
        Scale { spread: prior * (scale.spread / prior).powf(pull), ..scale }
    }
}

/// What a class's channels have in common.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Likeness {
    /// None where the outputs are the many columns of a wide file.
    output: Option<usize>,
    roughness: f64,
}

impl Likeness {
    pub fn distance(&self, output: usize, summary: &Summary) -> f64 {
        let apart =
            if summary.count >= ENOUGH && summary.varies() { (self.roughness - summary.roughness).abs() } else { 0.0 };
        apart + if self.output.is_some_and(|ours| ours != output) { 1e3 } else { 0.0 }
    }
}

/// Sorts the channels that vary into classes, from the largest. There is always at least one.
pub(super) fn classify(summaries: &[Summary], outputs: usize) -> Vec<(Likeness, Vec<usize>)> {
    let varied: Vec<usize> = (0..summaries.len()).filter(|&channel| summaries[channel].varies()).collect();
    let kind = |channel: usize| (outputs <= FEW).then_some(channel % outputs);
    let mut classes = Vec::new();
    for output in (0..if outputs <= FEW { outputs } else { 1 }).map(kind) {
        let mut ours: Vec<usize> = varied.iter().copied().filter(|&channel| kind(channel) == output).collect();
        let long = |least: usize| ours.iter().filter(|&&channel| summaries[channel].count >= least).count();
        let (alone, least) =
            (varied.len() <= FEW && long(100) > 0, if 2 * long(ENOUGH) > ours.len() { ENOUGH } else { 0 });
        ours.retain(|&channel| summaries[channel].count >= if alone { 100 } else { least });
        let middle = median(ours.iter().map(|&channel| summaries[channel].roughness));
        // Within a class, roughness varies by a factor of about five. A short channel's is too noisy to go by.
        let band = |&channel: &usize| match summaries[channel] {
            _ if alone => channel as i64,
            Summary { count: 60.., roughness, .. } => ((roughness - middle) / 1.6).round() as i64,
            _ => 0,
        };
        ours.sort_by_key(band);
        for members in ours.chunk_by(|a, b| band(a) == band(b)) {
            let roughness = median(members.iter().map(|&channel| summaries[channel].roughness));
            classes.push((Likeness { output, roughness }, members.to_vec()));
        }
    }
    classes.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    if classes.is_empty() {
        classes.push((Likeness { output: None, roughness: 0.0 }, Vec::new()));
    }
    classes
}
