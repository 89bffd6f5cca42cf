//! Training a neural process, on a named prior or on a user's series.

use ogive_data::Observations;
use rayon::prelude::*;

use super::windows::Windows;
use super::{Architecture, Backbone, Batch, Network, NeuralProcess, Prior, Scaling, Task, lattice_for};
use crate::names::named;
use crate::network::{Bound, Weights};
use crate::ops::{MixtureHead, Tensor};
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::statistics::{Scale, median};
use crate::training::{Objective, Rule, Schedule, train};
use crate::{Error, Monitor, Predictive, Result};

/// The least sigma, in standardised units.
const FLOOR: f32 = 0.01;
/// Few enough tasks that their activations stay in cache.
const TASKS_PER_PART: usize = 2;
const HELD_OUT_TASKS: usize = 128;

named! {
    /// A kind of conditional neural process.
    #[derive(Default)]
    pub enum NeuralModel ("neural process") {
        /// Convolutional, for one or two inputs.
        #[default]
        ConvCnp = "convcnp",
    }
}

/// How to train a neural process. None leaves the choice to the data.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// The kind of network.
    pub model: NeuralModel,
    /// Use the published layers and sizes, with Adam.
    pub reference: bool,
    /// Optimiser steps.
    pub steps: Option<usize>,
    /// Tasks in each step.
    pub batch_size: Option<usize>,
    /// Gaussians in each prediction.
    pub components: Option<usize>,
    /// The same seed gives the same model.
    pub seed: u64,
}

impl TrainOptions {
    fn network(&self, widths: Widths, halvings: usize, components: usize) -> Result<Network> {
        if [self.steps, self.batch_size].contains(&Some(0)) || self.components.is_some_and(|k| !(1..=32).contains(&k)) {
            return Err(Error::Usage("--steps and --batch-size must be at least 1, and --components 1 to 32".into()));
        }
        if !(1..=2).contains(&widths.x) {
            return Err(Error::Usage(format!("a ConvCNP takes one or two --x columns, not {}", widths.x)));
        }
        let (width, backbone, head_layers, components) = match (self.reference, widths.x) {
            (true, _) => (128, Backbone::Reference, 4, 1),
            (false, 1) => (64, Backbone::Unet { halvings, depth: 1 }, 2, components),
            (false, _) => (32, Backbone::Unet { halvings, depth: 1 }, 2, components),
        };
        let architecture = Architecture {
            dims: widths.x,
            channels: widths.y + widths.covariates,
            features: 2 * widths.covariates,
            outputs: widths.y,
            series: 0,
            width,
            backbone,
            head_layers,
            head: MixtureHead { components: self.components.unwrap_or(components), floor: FLOOR },
        };
        Network::new(architecture, self.seed)
    }
}

/// Draws some tasks, each with the scales of its outputs.
type Source<'a> = &'a (dyn Fn(usize, &mut Random) -> Result<Vec<(Task, Vec<Scale>)>> + Sync);

/// A batch, with the standardised value of each output at each target.
type Lesson = (Batch, Vec<f32>);

struct Lessons<'a> {
    process: &'a NeuralProcess,
    source: Source<'a>,
    batch_size: usize,
    held_out: &'a [Lesson],
}

impl Objective for Lessons<'_> {
    fn parts(&self) -> usize {
        self.batch_size.div_ceil(TASKS_PER_PART)
    }

    fn loss(&self, weights: &Bound, part: usize, random: &mut Random) -> Result<Tensor> {
        let tasks = (self.source)(TASKS_PER_PART.min(self.batch_size - part * TASKS_PER_PART), random)?;
        let lesson = self.process.lesson(&tasks, random);
        Ok(self.process.loss(weights, &lesson, tasks.len() as f32 / self.batch_size as f32))
    }

    fn held_out_loss(&self, weights: &Weights) -> Option<f64> {
        let loss = |lesson| f64::from(self.process.loss(&weights.constants(), lesson, 1.0).data[0]);
        let losses: Vec<f64> = self.held_out.par_iter().map(loss).collect();
        (!losses.is_empty()).then(|| losses.iter().sum())
    }
}

impl NeuralProcess {
    /// Learns from fresh draws of a prior.
    pub fn train_on_prior(prior: Prior, options: &TrainOptions, monitor: &dyn Monitor) -> Result<Self> {
        let mut random = Random::new(options.seed, Stream::Tasks, 0);
        let toy = prior.half_width() > 2.0;
        let values =
            prior.functions(&(0..100).map(|at| 0.08 * f64::from(at) - 4.0).collect::<Vec<_>>(), 1, &mut random)?;
        let cells_per_unit = if options.reference || prior.targets_include_context() { 32.0 } else { 64.0 };
        let mut process = Self {
            x: vec![Scale { centre: 0.0, spread: 1.0 / cells_per_unit }],
            covariates: Vec::new(),
            y: vec![if toy { Scaling::learn(&values) } else { Scaling::UNIT }],
            calibration: Calibration::NONE,
            network: options.network(
                Widths { x: 1, covariates: 0, y: 1 },
                5,
                if prior.process().is_some() { 1 } else { 3 },
            )?,
        };
        let scales = vec![process.y[0].of(std::iter::empty())];
        let source = |count, random: &mut Random| {
            Ok(prior.tasks(count, true, random)?.into_iter().map(|task| (task, scales.clone())).collect())
        };
        process.network.weights = process.learn(&source, &[], 4000, options, monitor)?;
        Ok(process)
    }

    /// Learns from related series or maps, one in each group. Some are held out to stop on and to calibrate.
    pub fn train(data: &Observations, options: &TrainOptions, monitor: &dyn Monitor) -> Result<Self> {
        let widths = Widths::of(data);
        widths.check(data)?;
        options.network(widths, 0, 1)?;
        let mut series = data.inputs.sorted_rows();
        series.iter_mut().for_each(|rows| rows.retain(|&row| data.y.row(row).iter().any(|y| !y.is_nan())));
        series.retain(|rows| rows.len() > 1);
        if series.iter().all(|rows| rows.len() < 3) {
            return Err(Error::Unsuitable("training needs a series with at least 3 observed rows".into()));
        }
        let x = lattice_for(&data.inputs, &series);
        let extent =
            |rows: &Vec<usize>| (data.inputs.x[[rows[rows.len() - 1], 0]] - data.inputs.x[[rows[0], 0]]) / x[0].spread;
        let halvings = ((median(series.iter().map(extent)) / 4.0).log2().ceil() as usize).clamp(2, 9 - 2 * widths.x);
        let scaling = |y: ndarray::ArrayView1<f64>| {
            Scaling::learn(&series.iter().map(|rows| rows.iter().map(|&row| y[row]).collect()).collect::<Vec<_>>())
        };
        let mut process = Self {
            x,
            covariates: data
                .inputs
                .covariates
                .columns()
                .into_iter()
                .map(|values| Scale::of(values.iter().copied()))
                .collect(),
            y: data.y.columns().into_iter().map(scaling).collect(),
            calibration: Calibration::NONE,
            network: options.network(widths, halvings, 3)?,
        };
        let [training, spare] = Windows::split(&process, data, series, (4 << halvings).max(256) * widths.x);
        let mut random = Random::new(options.seed, Stream::Holdout, 0);
        let held_out: Vec<Lesson> = (0..if spare.rows() >= 16 { HELD_OUT_TASKS } else { 0 })
            .map(|_| process.lesson(&[spare.draw(&mut random)], &mut random))
            .collect();
        let source = |count, random: &mut Random| Ok((0..count).map(|_| training.draw(random)).collect());
        let steps = (20 * training.rows().isqrt()).clamp(400, 8000);
        process.network.weights = process.learn(&source, &held_out, steps, options, monitor)?;
        process.calibrate(&held_out);
        Ok(process)
    }

    fn learn(
        &self,
        source: Source,
        held_out: &[Lesson],
        steps: usize,
        options: &TrainOptions,
        monitor: &dyn Monitor,
    ) -> Result<Weights> {
        let (batch_size, rule, peak_rate) = match options.reference {
            true => (32, Rule { orthogonalise: false, decay: 0.0 }, 1e-3),
            false => (16, Rule { orthogonalise: true, decay: 0.05 }, 4e-3),
        };
        let steps = options.steps.unwrap_or(steps);
        let patience = if options.steps.is_some() { usize::MAX } else { 5 };
        let schedule = Schedule { steps, rule, peak_rate, checks: 20, patience, seed: options.seed };
        let lessons = Lessons { process: self, source, batch_size: options.batch_size.unwrap_or(batch_size), held_out };
        monitor.begin("Training", steps);
        train(&lessons, &self.network.layout, self.network.weights.clone(), schedule, monitor)
    }

    /// Shifts each task at random, so that the network meets every phase of its strides.
    fn lesson(&self, tasks: &[(Task, Vec<Scale>)], random: &mut Random) -> Lesson {
        let (mut batch, mut y) = (self.network.empty_batch(), Vec::new());
        for (number, (Task { context, targets }, scales)) in (0..).zip(tasks) {
            let starts = [batch.context.points.x.len(), batch.targets.points.x.len()];
            self.add_context(&mut batch.context, number, context, &Vec::from_iter(0..context.y.nrows()), scales);
            self.add_targets(&mut batch.targets, number, &targets.inputs, &Vec::from_iter(0..targets.y.nrows()));
            let shift: Vec<f64> = self.x.iter().map(|_| random.between(0.0, 1024.0)).collect();
            for (set, start) in [&mut batch.context, &mut batch.targets].into_iter().zip(starts) {
                set.points.x[start..].iter_mut().zip(shift.iter().cycle()).for_each(|(x, shift)| *x += shift);
            }
            let standardised = targets.y.iter().zip(scales.iter().cycle()).map(|(&y, scale)| scale.standardise(y));
            y.extend(standardised.map(|y| y.clamp(-30.0, 30.0) as f32));
        }
        (batch, y)
    }

    /// `share` times the mean of -log p over a lesson's values.
    fn loss(&self, weights: &Bound, (batch, y): &Lesson, share: f32) -> Tensor {
        let count = y.iter().filter(|y| !y.is_nan()).count().max(1);
        self.network.forward(weights, batch).mixture_loss(self.network.architecture.head, y, share / count as f32)
    }

    fn calibrate(&mut self, held_out: &[Lesson]) {
        let (mut parts, mut values, outputs) = (Vec::new(), Vec::new(), self.y.len());
        for (batch, y) in held_out {
            let raw = self.network.forward(&self.network.weights.constants(), batch);
            for output in 0..outputs {
                let known: Vec<usize> = (0..raw.rows).filter(|row| !y[row * outputs + output].is_nan()).collect();
                values.extend(known.iter().map(|row| f64::from(y[row * outputs + output])));
                parts.push(self.network.decode(&raw, output).select(known));
            }
        }
        self.calibration = Calibration::NONE.covering(&Predictive::chain(parts), &values);
    }

    /// The least standard deviation that it predicts, in units of the outputs' spread.
    pub(crate) fn floor(&self) -> f64 {
        self.network.architecture.head.floor.into()
    }
}
