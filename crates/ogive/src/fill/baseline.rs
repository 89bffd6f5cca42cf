//! Everything that is learned before the network: scales, neighbours and experts.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::across::{Common, Kinship, Neighbours, Tracks};
use super::along::{Effort, Experts};
use super::channel::Channel;
use super::profiles::{Likeness, Population, Summary, classify};
use super::scene::Scene;
use super::setting::Setting;
use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::process::Widths;
use crate::statistics::{Scale, median, spread_out};
use crate::{Monitor, Result};

/// How a file's columns are read, whichever of its values are hidden.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Frame {
    pub lattice: Vec<Scale>,
    pub covariates: Vec<Scale>,
    pub outputs: usize,
    /// The cells in a day, if x is a time.
    pub day: Option<f64>,
    pub kinship: Kinship,
    /// Whether each series is read alone, and its processes only roughly fitted.
    pub quick: bool,
}

impl Frame {
    pub fn widths(&self) -> Widths {
        Widths { x: self.lattice.len(), covariates: self.covariates.len(), y: self.outputs }
    }

    /// The other outputs that the network reads beside a channel.
    pub fn siblings(&self) -> usize {
        if self.kinship.outputs && self.outputs <= Kinship::FEW_OUTPUTS { self.outputs - 1 } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Profile {
    pub scale: Scale,
    pub class: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub frame: Frame,
    /// The series that it learned from, and each of their channels. Maps are not remembered.
    pub names: Vec<String>,
    pub known: Vec<Profile>,
    populations: Vec<Population>,
    likenesses: Vec<Likeness>,
    pub experts: Vec<Experts>,
    pub common: Option<Common>,
    pub neighbours: Option<Neighbours>,
}

impl Baseline {
    /// Also returns the scene's setting, whose estimates are out of fold so that a network can train on them.
    pub fn learn(frame: &Frame, scene: Scene, monitor: &dyn Monitor) -> Result<(Self, Setting)> {
        let summaries = Summary::all(&scene);
        let (likenesses, members): (Vec<_>, Vec<_>) = classify(&summaries, frame.outputs).into_iter().unzip();
        let mut baseline = Self {
            frame: frame.clone(),
            names: Vec::new(),
            known: Vec::new(),
            populations: (0..frame.outputs).map(|output| Population::learn(&scene, &summaries, output)).collect(),
            likenesses,
            experts: Vec::new(),
            common: None,
            neighbours: None,
        };
        if scene.dims == 1 {
            baseline.names = scene.data.inputs.groups.names.clone();
            baseline.known = (0..)
                .zip(&summaries)
                .map(|(channel, summary)| baseline.profile(channel % frame.outputs, summary))
                .collect();
            for (class, members) in members.iter().enumerate() {
                members.iter().for_each(|&channel| baseline.known[channel].class = class);
            }
        }
        let short = median(summaries.iter().map(|summary| summary.count as f64)) < 100.0;
        if !frame.quick
            && scene.dims == 1
            && scene.series.len() >= Common::LEAST_SERIES
            && (short || !frame.kinship.places)
        {
            baseline.common = Some(Common::learn(&scene));
        }
        let tracks = baseline.tracks(&scene);
        let (neighbours, out_of_fold) =
            tracks.as_ref().map(|tracks| Neighbours::fit(tracks, frame.kinship, monitor)).transpose()?.unzip();
        baseline.neighbours = neighbours.filter(|neighbours| neighbours.borrowers() > 0);
        let setting = Setting::for_training(&baseline, scene, summaries, tracks, out_of_fold.unwrap_or_default());

        monitor.begin("Fitting Gaussian processes", members.len());
        let budget = if frame.quick { 2000 } else { (24_000 / members.len()).clamp(3000, 12_000) };
        let effort = Effort { values: budget, evaluations: if frame.quick { 16 } else { 80 } };
        let experts = |members: &Vec<usize>| {
            let typical = members.first().map_or(1, |&channel| setting.summaries[channel].count);
            let chosen = spread_out(members.len(), (budget / typical).clamp(24, 400).min(2_000_000 / typical).max(1));
            let channels: Vec<Channel> =
                chosen.map(|at| setting.bare_channel(&baseline, members[at], None).0).collect();
            let shape = setting.bare_channel(&baseline, 0, None).0.select(0..0);
            let experts = Experts::learn(&channels.iter().collect::<Vec<_>>(), &shape, frame.day, effort)?;
            monitor.step().map(|()| experts)
        };
        baseline.experts = members.par_iter().map(experts).collect::<Result<_>>()?;
        Ok((baseline, setting))
    }

    /// A scene's tracks, unless none could borrow.
    pub fn tracks(&self, scene: &Scene) -> Option<Tracks> {
        let Frame { kinship, outputs, covariates, .. } = &self.frame;
        let related = match scene.dims {
            1 => {
                (kinship.places && scene.series.len() > 1)
                    || (kinship.outputs && *outputs > 1)
                    || !covariates.is_empty()
                    || self.common.is_some()
            }
            _ => kinship.places && scene.series.len() >= 16,
        };
        (related && !self.frame.quick).then(|| Tracks::of(scene, self.common.as_ref()))
    }

    /// Whether channels may have an estimate.
    pub fn borrows(&self) -> bool {
        self.neighbours.is_some() || self.common.is_some()
    }

    /// For a channel that was not learned from.
    pub fn profile(&self, output: usize, summary: &Summary) -> Profile {
        let distance = |&class: &usize| self.likenesses[class].distance(output, summary);
        let class = (0..self.likenesses.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
        Profile { scale: self.populations[output].scale(summary), class }
    }
}

impl Stored for Baseline {
    fn store(&self, arrays: &mut Arrays) {
        self.neighbours.iter().for_each(|neighbours| neighbours.store(arrays));
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let Widths { x, covariates, y } = self.frame.widths();
        let classes = self.experts.len();
        let positive = self.frame.lattice.iter().chain(&self.frame.covariates).all(|scale| scale.spread > 0.0);
        ensure((1..=2).contains(&x) && y > 0 && y == self.populations.len() && positive, "frame")?;
        ensure(
            classes > 0
                && classes == self.likenesses.len()
                && self.experts.iter().all(|experts| experts.suits(x, covariates)),
            "list of experts",
        )?;
        ensure(
            self.known.len() == self.names.len() * y && self.known.iter().all(|profile| profile.class < classes),
            "list of series",
        )?;
        ensure(
            self.neighbours
                .iter()
                .all(|neighbours| neighbours.suits(y + covariates + self.common.as_ref().map_or(0, |_| y))),
            "list of neighbours",
        )?;
        ensure(self.common.iter().all(|common| x == 1 && common.is_sound(y)), "common course")?;
        self.neighbours.iter_mut().try_for_each(|neighbours| neighbours.restore(arrays))
    }
}
