//! `series`: the network of `fill`, trained once on made-up series so that it serves any real one.
//!
//! It has no units. A context gives its own level, spread, cycles and time scales.

mod simulator;

use std::sync::LazyLock;

use ogive_data::Observations;
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::correction::Correction;
use super::scene::Scene;
use super::{GapMethod, GapModel, GapOptions, hiding};
use crate::gp::{GaussianProcess, Kernel, Shape};
use crate::model_file::{Arrays, Damage, Stored};
use crate::network::Bound;
use crate::neural::Batch;
use crate::ops::Tensor;
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::random::Random;
use crate::training::{Objective, Rule, Schedule, train};
use crate::{Model, ModelKind, Monitor, Posterior, Process, Result, Silent};
use simulator::Simulated;

const PARTS: usize = 4;
const SERIES_PER_PART: usize = 4;
const MOST_TARGETS: usize = 96;

/// A pretrained process for any series: one input, and one output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeriesProcess {
    correction: Correction,
}

impl Correction {
    /// The one inside the library.
    pub(super) fn pretrained() -> &'static Self {
        static SERIES: LazyLock<Correction> = LazyLock::new(|| {
            let model = Model::from_bytes("series", crate::pretrained::find("series").unwrap_or_default());
            match model.as_ref().map(Model::kind) {
                Ok(ModelKind::Series(process)) => process.correction.clone(),
                _ => unreachable!("the library's own model file is sound"),
            }
        });
        &SERIES
    }
}

impl SeriesProcess {
    pub(crate) const WIDTHS: Widths = Widths { x: 1, covariates: 0, y: 1 };

    /// Trains the network from nothing.
    pub fn train(steps: usize, seed: u64, monitor: &dyn Monitor) -> Result<Self> {
        let mut correction = Correction::for_any_series(seed)?;
        let rule = Rule { orthogonalise: true, decay: 0.02 };
        let schedule = Schedule { steps, rule, peak_rate: 3e-3, checks: 1, patience: 1, seed };
        monitor.begin("Training on made-up series", steps);
        let network = &correction.network;
        correction.network.weights =
            train(&Lessons(&correction), &network.layout, network.weights.clone(), schedule, monitor)?;
        Ok(Self { correction })
    }

    /// The number of trained values.
    pub fn parameter_count(&self) -> usize {
        self.correction.network.layout.size()
    }
}

impl Process for SeriesProcess {
    fn condition(&self, context: &Observations) -> Result<Box<dyn Posterior>> {
        Self::WIDTHS.check(context)?;
        if context.observed_rows(0).is_empty() {
            return GaussianProcess { kernel: Kernel::radial(Shape::Matern32, 0.9, 1.0), noise: 0.1 }
                .condition(context);
        }
        let options = GapOptions { method: GapMethod::Series, ..GapOptions::default() };
        let frame = hiding::frame(context, &context.y.mapv(f64::is_nan), &options)?;
        let (baseline, _) = Baseline::learn(&frame, Scene::new(&frame.lattice, context), &Silent)?;
        GapModel { baseline, correction: Some(self.correction.clone()), calibrations: vec![Calibration::NONE] }
            .condition(context)
    }
}

impl Stored for SeriesProcess {
    fn store(&self, arrays: &mut Arrays) {
        self.correction.network.store(arrays);
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        self.correction.restore(None, arrays)
    }
}

struct Lessons<'a>(&'a Correction);

impl Lessons<'_> {
    /// Adds a series as `fill` would meet it, and returns the blend's errors at some of its blanks.
    fn add(&self, batch: &mut Batch, random: &mut Random) -> Result<Vec<f32>> {
        let Simulated { data, truth, dated } = Simulated::draw(random);
        // `auto` runs the network on closely fitted processes, so it must know those too.
        let method = if random.chance(0.1) { GapMethod::Gp } else { GapMethod::Series };
        let frame =
            hiding::frame(&data, &data.y.mapv(f64::is_nan), &GapOptions { method, dated, ..GapOptions::default() })?;
        let (baseline, setting) = Baseline::learn(&frame, Scene::new(&frame.lattice, &data), &Silent)?;
        let (channel, _) = setting.channel(&baseline, 0, None)?;
        let guesses = baseline.experts[channel.class].guesses(&channel)?;
        let blanks = random.permutation(truth.len()).into_iter().filter(|&at| data.y[[at, 0]].is_nan());
        let mut asked: Vec<usize> = blanks.take(MOST_TARGETS).collect();
        asked.sort_unstable();
        self.0.add(batch, &channel, &guesses, &asked, random.below(1024) as f64);
        Ok(asked.iter().map(|&at| guesses[at].error(setting.profiles[0].scale.standardise(truth[at]))).collect())
    }
}

impl Objective for Lessons<'_> {
    fn parts(&self) -> usize {
        PARTS
    }

    fn loss(&self, weights: &Bound, _: usize, random: &mut Random) -> Result<Tensor> {
        let network = &self.0.network;
        let mut batch = network.empty_batch();
        let errors = (0..SERIES_PER_PART).map(|_| self.add(&mut batch, random)).collect::<Result<Vec<_>>>()?.concat();
        let share = 2.0 / (PARTS * SERIES_PER_PART * MOST_TARGETS) as f32;
        Ok(network.forward(weights, &batch).mixture_loss(network.architecture.head, &errors, share))
    }
}
