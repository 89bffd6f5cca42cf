//! Training on fresh draws of a named prior.

use super::{BATCH_SIZE, Course, FLOOR, Needs, NeuralModel, TASKS_PER_PART, TrainOptions};
use crate::neural::{NeuralProcess, Prior, Scaling};
use crate::ops::MixtureHead;
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::statistics::Scale;
use crate::{Monitor, Result};

const STEPS: usize = 30_000;

impl NeuralProcess {
    /// Learns from fresh draws of a prior.
    pub fn train_on_prior(prior: Prior, options: &TrainOptions, monitor: &dyn Monitor) -> Result<Self> {
        let unit = match options.model {
            NeuralModel::ConvCnp if options.reference => 1.0 / 32.0,
            NeuralModel::ConvCnp => prior.cell(),
            _ => prior.half_width(),
        };
        let scaling = if matches!(prior, Prior::Bimodal | Prior::Heteroscedastic) {
            let x: Vec<f64> = (-50..50).map(|at| f64::from(at) * prior.half_width() / 50.0).collect();
            Scaling::learn(&prior.functions(&x, 1, &mut Random::new(options.seed, Stream::Tasks, 0))?)
        } else {
            Scaling::UNIT
        };
        let gaussian = prior.process().is_some() || prior.targets_include_context();
        let needs = Needs {
            widths: Widths { x: 1, covariates: 0, y: 1 },
            pictures: false,
            series: 0,
            halvings: (prior.half_width() / unit / 4.0).log2().max(0.0).round() as usize,
            // Each suite of tasks states its own floor.
            head: MixtureHead {
                components: if gaussian { 1 } else { 3 },
                floor: if prior.targets_include_context() { FLOOR } else { FLOOR / 10.0 },
            },
        };
        let process = Self {
            x: vec![Scale { centre: 0.0, spread: unit }],
            covariates: Vec::new(),
            y: vec![scaling],
            calibration: Calibration::NONE,
            most_in_cell: None,
            network: options.network(needs)?,
        };
        let scales = vec![scaling.of(std::iter::empty())];
        let tasks = |count, _, random: &mut Random| {
            Ok(prior.tasks(count, true, random)?.into_iter().map(|task| (task, scales.clone())).collect())
        };
        let course = Course {
            source: &tasks,
            checksum: &|hasher| hasher.update(prior.to_string().as_bytes()),
            held_out: &[],
            steps: STEPS,
            batch_size: BATCH_SIZE,
            tasks_per_part: TASKS_PER_PART,
        };
        process.learn(course, options, monitor)
    }
}
