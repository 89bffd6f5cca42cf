//! The ConvCNP of `fill`. It reads a channel with the experts' guesses, and predicts the blend's error.

use std::f64::consts::TAU;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::along::{CALENDAR, Guess};
use super::analogues::{Analogues, Analogy};
use super::baseline::Baseline;
use super::channel::Channel;
use crate::model_file::{Arrays, Damage, ensure};
use crate::network::Weights;
use crate::neural::{Architecture, Backbone, Batch, Network};
use crate::ops::MixtureHead;
use crate::statistics::{Scale, squash};
use crate::{Predictive, Result};

const WIDTH: usize = 32;
pub(super) const MOST_HALVINGS: usize = 6;
/// The numbers that need only the channel itself. They come first, and the pretrained network reads no others.
const OWN_WIDTHS: (usize, usize) = (3, 13);
const HEAD: MixtureHead = MixtureHead { components: 3, floor: 0.02 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Correction {
    /// Cycles whose phase each target is told, in cycles per cell.
    frequencies: Vec<f64>,
    /// Whether the network reads estimates along the channel, and not only at its targets.
    reads_estimates: bool,
    /// In cells, where it trained on windows. Those held too little of any longer cycle to show its analogues.
    longest_period: Option<f64>,
    /// Whether it is `series`, as it came.
    pub is_pretrained: bool,
    pub network: Network,
}

impl Correction {
    /// The untrained network of `series`.
    pub fn for_any_series(seed: u64) -> Result<Self> {
        let network = Network::new(architecture(1, OWN_WIDTHS, 0, MOST_HALVINGS), seed)?;
        Ok(Self { frequencies: Vec::new(), reads_estimates: false, longest_period: None, is_pretrained: true, network })
    }

    /// A network to train on a file. For series, it starts as the pretrained one. `span` is the longest, in cells.
    pub fn new(baseline: &Baseline, span: f64, window: usize, halvings: usize, seed: u64) -> Result<Self> {
        let (frame, dims) = (&baseline.frame, baseline.frame.lattice.len());
        let calendar = frame.day.into_iter().flat_map(|day| CALENDAR.map(|days| 1.0 / (days * day)));
        let mut frequencies: Vec<f64> =
            calendar.filter(|frequency| *frequency < 0.3 && frequency * span > 1.5).collect();
        let is_new = |line: &f64| frequencies.iter().all(|known| (line / known - (line / known).round()).abs() > 1e-6);
        frequencies.extend(baseline.experts[0].fundamental().filter(is_new));
        let reads_estimates = baseline.borrows() && dims == 1;
        let widths = Self::widths(baseline, frequencies.len(), reads_estimates);
        let series = if baseline.known.len() > 1 { baseline.known.len() } else { 0 };
        let mut network = Network::new(architecture(dims, widths, series, halvings), seed)?;
        if dims == 1 {
            network.adopt(&Self::pretrained().network);
        }
        let longest_period = ((window as f64) < 0.9 * span).then_some(window as f64 / 3.0);
        Ok(Self { frequencies, reads_estimates, longest_period, is_pretrained: false, network })
    }

    /// The numbers at each context point, and at each target.
    fn widths(baseline: &Baseline, frequencies: usize, reads_estimates: bool) -> (usize, usize) {
        let (siblings, covariates) = (baseline.frame.siblings(), baseline.frame.covariates.len());
        let channels = OWN_WIDTHS.0 + if reads_estimates { 4 } else { 0 } + siblings + covariates;
        (channels, OWN_WIDTHS.1 + 6 + 2 * frequencies + 2 * covariates)
    }

    /// Adds a channel to a batch as one task, moved by a whole number of cells.
    pub fn add(&self, batch: &mut Batch, channel: &Channel, guesses: &[Guess], asked: &[usize], shift: f64) {
        let (task, Architecture { channels, features, .. }) = (batch.series.len() as u32, self.network.architecture);
        batch.series.push(channel.vector);
        let place = |at: usize| channel.points[at].x.into_iter().take(channel.dims).map(move |x| x + shift);
        for (at, (point, guess)) in
            channel.points.iter().zip(guesses).enumerate().filter(|(_, (point, _))| !point.query)
        {
            let own = [point.z, 2.0 * (point.z - point.trends[0]), (point.z - guess.own.mean) / guess.own.spread];
            let borrowed = [
                point.estimate,
                point.estimate_change.into(),
                (point.z - point.estimate) / channel.usual_error,
                (point.z - guess.borrowed.mean) / guess.borrowed.spread,
            ];
            let borrowed = borrowed.into_iter().take(if self.reads_estimates { 4 } else { 0 });
            let values = own
                .into_iter()
                .chain(borrowed)
                .chain(channel.side(at).iter().map(|&value| value.into()))
                .take(channels);
            if values.clone().any(|value| !value.is_nan()) {
                batch.context.push(task, place(at), values.map(squash));
            }
        }
        let period = channel.period.filter(|&period| self.longest_period.is_none_or(|longest| period <= longest));
        let analogues = Analogues::new(channel, period);
        let analogy = |&at: &usize| analogues.at(channel.points[at].x[0]);
        let analogies: Vec<Analogy> = asked.par_iter().with_min_len(1024).map(analogy).collect();
        for (&at, Analogy { plain, bridged, evidence, distance, one_sided }) in asked.iter().zip(analogies) {
            let (point, Guess { blend, own, borrowed, weight }) = (&channel.points[at], guesses[at]);
            let offset = |mean: f64| (mean - blend.mean) / blend.spread;
            let ratio = |spread: f64| (spread / blend.spread + 0.02).ln();
            let experts = [
                blend.mean,
                point.trends[0],
                2.0 * (blend.mean - point.trends[0]),
                1.0 + 0.5 * blend.spread.ln(),
                offset(point.trends[0] + plain.mean) / 2.0,
                offset(point.trends[0] + bridged.mean),
                ratio(plain.spread),
                ratio(bridged.spread),
                evidence / 4.0,
                0.5 * distance.ln_1p(),
                f64::from(one_sided),
                f64::from(period.is_some()),
                0.5 * (channel.values.clamp(8, 1500) as f64 / 200.0).ln(),
                offset(own.mean) / 2.0,
                (own.spread / blend.spread).ln(),
                offset(borrowed.mean),
                offset(point.estimate),
                weight,
                (f64::from(point.estimate_spread) / blend.spread).ln(),
            ];
            let phases = self
                .frequencies
                .iter()
                .flat_map(|frequency| <[f64; 2]>::from((TAU * frequency * point.x[0]).sin_cos()));
            let covariates = channel.covariates(at).iter().flat_map(|&value| [value.into(), f64::from(value.is_nan())]);
            let known = |value: f64| if value.is_nan() { 0.0 } else { squash(value) };
            batch.targets.push(
                task,
                place(at),
                experts.into_iter().chain(phases).chain(covariates).take(features).map(known),
            );
        }
    }

    /// The distribution at the asked points, in the channel's standardised units.
    pub fn predict(&self, weights: &Weights, channel: &Channel, guesses: &[Guess], asked: &[usize]) -> Predictive {
        let mut batch = self.network.empty_batch();
        self.add(&mut batch, channel, guesses, asked, 0.0);
        let raw = self.network.answer(weights, &batch.context, &batch.targets, channel.vector);
        let blend = |at: usize| guesses[asked[at]].blend;
        self.network.decode(&raw, 0).restored(|at| Scale { centre: blend(at).mean, spread: blend(at).spread })
    }

    /// Without a baseline, it must be a network for any series.
    pub fn restore(&mut self, baseline: Option<&Baseline>, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let Architecture { dims, channels, features, outputs, series, .. } = self.network.architecture;
        let (widths, known) = match baseline.filter(|_| !self.is_pretrained) {
            Some(baseline) => {
                (Self::widths(baseline, self.frequencies.len(), self.reads_estimates), baseline.known.len())
            }
            None => (OWN_WIDTHS, 0),
        };
        let inputs = baseline.map_or(1, |baseline| baseline.frame.lattice.len());
        ensure(
            (channels, features) == widths && (dims, outputs) == (inputs, 1) && [0, known].contains(&series),
            "network",
        )?;
        self.network.restore(arrays)
    }
}

fn architecture(dims: usize, (channels, features): (usize, usize), series: usize, halvings: usize) -> Architecture {
    let backbone = Backbone::Unet { halvings, depth: 1 };
    Architecture {
        dims,
        channels,
        features,
        outputs: 1,
        series,
        width: WIDTH,
        backbone,
        head_layers: 3,
        head: HEAD,
        merged: false,
    }
}
