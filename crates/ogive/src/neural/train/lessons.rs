//! From tasks to a loss, and from the loss to trained weights.

use rayon::prelude::*;

use super::TrainOptions;
use crate::network::{Bound, Weights};
use crate::neural::{Batch, Network, NeuralProcess, Task};
use crate::ops::Tensor;
use crate::predictive::Calibration;
use crate::random::Random;
use crate::statistics::Scale;
use crate::training::{Keeping, Objective, Rule, Schedule, train_resumably};
use crate::{Monitor, Predictive, Result};

/// For series and maps.
pub(super) const BATCH_SIZE: usize = 16;
/// For short ones, and for a prior, whose tasks in a part share a factorisation.
pub(super) const TASKS_PER_PART: usize = 4;
const LONG_RUN: usize = 5000;

/// A batch, with the standardised value of each output at each target.
pub(in crate::neural) struct Lesson {
    pub batch: Batch,
    pub y: Vec<f32>,
    /// Whether the mean matters for its own sake, as in a photograph. Likelihood alone would neglect its edges.
    pub is_seen_by_mean: bool,
}

impl Lesson {
    /// `share` times the mean of -log p over the values.
    fn loss(&self, network: &Network, weights: &Bound, share: f32) -> Tensor {
        let count = self.y.iter().filter(|y| !y.is_nan()).count().max(1);
        let raw = network.forward(weights, &self.batch);
        let loss = raw.mixture_loss(network.architecture.head, &self.y, share / count as f32);
        if !self.is_seen_by_mean {
            return loss;
        }
        // The log of the squared error is the PSNR. The constant keeps a flat crop from counting like a busy one.
        let squared = raw.mixture_squared_error(network.architecture.head, &self.y);
        loss.plus_multiple(4.0 * share, &squared.affine(1.0, 1e-3).ln())
    }
}

/// Draws so many tasks, for this part of a step.
type Source<'a, T> = &'a (dyn Fn(usize, usize, &mut Random) -> Result<T> + Sync);

/// What a network learns from. Options override its sizes.
pub(in crate::neural) struct Course<'a, T = Lesson> {
    pub source: Source<'a, T>,
    /// Feeds in what the source draws from, so that a checkpoint of other data is refused.
    pub checksum: &'a (dyn Fn(&mut crc32fast::Hasher) + Sync),
    pub held_out: &'a [Lesson],
    pub steps: usize,
    pub batch_size: usize,
    /// Few enough tasks that their activations stay in cache.
    pub tasks_per_part: usize,
}

impl Course<'_> {
    /// Trains the network in place.
    pub fn teach(mut self, network: &mut Network, options: &TrainOptions, monitor: &dyn Monitor) -> Result<()> {
        let steps = options.steps.unwrap_or(self.steps);
        let (batch_size, rule, peak_rate) = match options.reference {
            true => (32, Rule { orthogonalise: false, decay: 0.0 }, 1e-3),
            // Sharp edges make gated layers explode once their weights have grown, so on a grid they are kept small.
            false if network.architecture.backbone.is_on_grid() => {
                (self.batch_size, Rule { orthogonalise: true, decay: 0.1 }, 2.5e-3)
            }
            // Off the grid, it takes a mixture's sharp modes and a long run.
            false if network.architecture.head.components > 1 && steps > LONG_RUN => (
                self.batch_size,
                Rule { orthogonalise: true, decay: 0.06 },
                6e-3 * (LONG_RUN as f32 / steps as f32).sqrt(),
            ),
            false => (self.batch_size, Rule { orthogonalise: true, decay: 0.02 }, 6e-3),
        };
        self.batch_size = options.batch_size.unwrap_or(batch_size);
        let patience = if options.steps.is_some() { usize::MAX } else { 5 };
        let schedule = Schedule { steps, rule, peak_rate, checks: 20, patience, seed: options.seed };
        monitor.begin("Training", steps);
        let checkpoint = options.checkpoint.as_deref().map(|file| {
            let mut hasher = crc32fast::Hasher::new();
            (self.checksum)(&mut hasher);
            Keeping { file, data: hasher.finalize() }
        });
        let (pupil, start) = (Pupil { network, course: self }, network.weights.clone());
        let mut weights = train_resumably(&pupil, &network.layout, start, schedule, checkpoint, monitor)?;
        // Half precision halves the file. Its error is far below the usual floor on sigma, but not a lower one.
        if network.architecture.head.floor >= super::FLOOR {
            weights.0.iter_mut().flat_map(|weight| &mut weight.edit().data).for_each(crate::model_file::shorten);
        }
        network.weights = weights;
        Ok(())
    }
}

struct Pupil<'a> {
    network: &'a Network,
    course: Course<'a>,
}

impl Objective for Pupil<'_> {
    fn parts(&self) -> usize {
        self.course.batch_size.div_ceil(self.course.tasks_per_part)
    }

    fn loss(&self, weights: &Bound, part: usize, random: &mut Random) -> Result<Tensor> {
        let Course { source, batch_size, tasks_per_part, .. } = self.course;
        let tasks = tasks_per_part.min(batch_size - part * tasks_per_part);
        Ok(source(tasks, part, random)?.loss(self.network, weights, tasks as f32 / batch_size as f32))
    }

    fn held_out_loss(&self, weights: &Weights) -> Option<f64> {
        let loss = |lesson: &Lesson| f64::from(lesson.loss(self.network, &weights.constants(), 1.0).data[0]);
        let losses: Vec<f64> = self.course.held_out.par_iter().map(loss).collect();
        (!losses.is_empty()).then(|| losses.iter().sum())
    }
}

impl NeuralProcess {
    /// Trains on tasks, each with the scales of its outputs, and calibrates on the held-out ones.
    pub(super) fn learn(
        mut self,
        course: Course<Vec<(Task, Vec<Scale>)>>,
        options: &TrainOptions,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let Course { source: tasks, checksum, held_out, steps, batch_size, tasks_per_part } = course;
        let source = |count, part, random: &mut Random| Ok(self.lesson(&tasks(count, part, random)?, random));
        let mut network = self.network.clone();
        Course { source: &source, checksum, held_out, steps, batch_size, tasks_per_part }.teach(
            &mut network,
            options,
            monitor,
        )?;
        self.network = network;
        self.calibrate(held_out);
        Ok(self)
    }

    /// Shifts each task on the lattice at random, so that the network meets every phase of its strides.
    pub(super) fn lesson(&self, tasks: &[(Task, Vec<Scale>)], random: &mut Random) -> Lesson {
        let (mut batch, mut y) = (self.network.empty_batch(), Vec::new());
        let most_shift = if self.network.architecture.backbone.has_lattice() { 1024.0 } else { 0.0 };
        for (number, (Task { context, targets }, scales)) in (0..).zip(tasks) {
            let starts = [batch.context.points.x.len(), batch.targets.points.x.len()];
            self.add_context(&mut batch.context, number, context, &Vec::from_iter(0..context.y.nrows()), scales);
            self.add_targets(&mut batch.targets, number, &targets.inputs, &Vec::from_iter(0..targets.y.nrows()));
            let shift: Vec<f64> = self.x.iter().map(|_| random.between(0.0, most_shift)).collect();
            for (set, start) in [&mut batch.context, &mut batch.targets].into_iter().zip(starts) {
                set.points.x[start..].iter_mut().zip(shift.iter().cycle()).for_each(|(x, shift)| *x += shift);
            }
            let standardised = targets.y.iter().zip(scales.iter().cycle()).map(|(&y, scale)| scale.standardise(y));
            y.extend(standardised.map(|y| y.clamp(-30.0, 30.0) as f32));
        }
        Lesson { batch, y, is_seen_by_mean: false }
    }

    fn calibrate(&mut self, held_out: &[Lesson]) {
        let (mut parts, mut values, outputs) = (Vec::new(), Vec::new(), self.y.len());
        for Lesson { batch, y, .. } in held_out {
            let raw = self.network.forward(&self.network.weights.constants(), batch);
            for output in 0..outputs {
                let known: Vec<usize> = (0..raw.rows).filter(|row| !y[row * outputs + output].is_nan()).collect();
                values.extend(known.iter().map(|row| f64::from(y[row * outputs + output])));
                parts.push(self.network.decode(&raw, output).select(known));
            }
        }
        if !values.is_empty() {
            self.calibration = Calibration::NONE.covering(&Predictive::chain(parts), &values);
        }
    }
}
