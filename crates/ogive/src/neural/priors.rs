//! Named distributions over functions, and the tasks that are drawn from them.

use ogive_data::Observations;

use super::Task;
use crate::Result;
use crate::gp::{Conditioned, GaussianProcess, Kernel, Sample, Shape};
use crate::names::named;
use crate::random::Random;

named! {
    /// A distribution over functions of one input.
    pub enum Prior ("prior") {
        /// A smooth GP with no noise.
        Rbf = "rbf",
        /// A GP that repeats every 0.5.
        Periodic = "periodic",
        /// A Matérn-3/2 GP with noise.
        NoisyMatern = "noisy-matern",
        /// One of the three above.
        AllKernels = "all-kernels",
        /// A smooth GP with noise.
        Eq = "eq",
        /// A Matérn-5/2 GP with noise.
        Matern = "matern",
        /// A GP that nearly repeats, with noise.
        WeaklyPeriodic = "weakly-periodic",
        /// A sawtooth wave of random frequency, direction and phase.
        Sawtooth = "sawtooth",
        /// One of the four above.
        Mixture = "mixture",
        /// Each point lies on one of two waves.
        Bimodal = "bimodal",
        /// A wave whose noise varies along it.
        Heteroscedastic = "heteroscedastic",
    }
}

impl Prior {
    /// The Gaussian process, if this is one.
    pub fn process(self) -> Option<GaussianProcess> {
        let radial = |shape, lengthscale| Kernel::radial(shape, 1.0, lengthscale);
        let (kernel, noise) = match self {
            Self::Rbf => (radial(Shape::Rbf, 0.2), 1e-10),
            Self::Periodic => (Kernel::Periodic { period: 0.5, lengthscale: 0.5 }, 1e-10),
            Self::NoisyMatern => (radial(Shape::Matern32, 0.2), 0.1),
            Self::Eq => (radial(Shape::Rbf, 0.25), 0.05),
            Self::Matern => (radial(Shape::Matern52, 0.25), 0.05),
            Self::WeaklyPeriodic => {
                (radial(Shape::Rbf, 0.5) * Kernel::Periodic { period: 0.25, lengthscale: 1.0 }, 0.05)
            }
            _ => return None,
        };
        Some(GaussianProcess { kernel, noise })
    }

    /// Whether a task's 128 targets include its context. Otherwise the targets are separate points.
    pub(crate) fn targets_include_context(self) -> bool {
        matches!(self, Self::Rbf | Self::Periodic | Self::NoisyMatern | Self::AllKernels)
    }

    /// Inputs are uniform between minus this and this.
    pub(crate) fn half_width(self) -> f64 {
        if matches!(self, Self::Bimodal | Self::Heteroscedastic) { 4.0 } else { 2.0 }
    }

    /// The width of a ConvCNP's cell: about a third of the distance over which a function changes.
    pub(crate) fn cell(self) -> f64 {
        match self {
            Self::Bimodal | Self::Heteroscedastic => 1.0 / 8.0,
            Self::Rbf | Self::NoisyMatern | Self::Eq | Self::Matern => 1.0 / 16.0,
            Self::Periodic => 1.0 / 64.0,
            _ => 1.0 / 32.0,
        }
    }

    /// The values of `count` functions at the same inputs.
    pub(crate) fn functions(self, x: &[f64], count: usize, random: &mut Random) -> Result<Vec<Vec<f64>>> {
        if let Some(process) = self.process() {
            let factor = process.factorise(&Sample { dims: 1, x: x.to_vec(), y: Vec::new() }, &[])?;
            return Ok((0..count).map(|_| factor.draw(random)).collect());
        }
        let mixed: &[Self] = match self {
            Self::AllKernels => &[Self::Rbf, Self::Periodic, Self::NoisyMatern],
            Self::Mixture => &[Self::Eq, Self::Matern, Self::WeaklyPeriodic, Self::Sawtooth],
            _ => &[],
        };
        if !mixed.is_empty() {
            return random.pick(mixed).functions(x, count, random);
        }
        let function = |_| {
            let (frequency, phase) = (random.pick(&[-1.0, 1.0]) * random.between(2.0, 4.0), random.between(0.0, 1.0));
            let value = |&x: &f64| match self {
                Self::Bimodal => {
                    10.0 * if random.chance(0.5) { (x - 0.5).cos() } else { (x - 0.5).sin() } + random.normal()
                }
                Self::Heteroscedastic => 7.0 * x.sin() + 10.0 + 2.0 * x.sin() * random.normal(),
                _ => (frequency * x - phase).rem_euclid(1.0),
            };
            x.iter().map(value).collect()
        };
        Ok((0..count).map(function).collect())
    }

    /// Tasks that share their inputs, so that one factorisation serves all. Each has its own context size.
    ///
    /// Training adds the denser contexts that autoregression will meet.
    pub(crate) fn tasks(self, count: usize, training: bool, random: &mut Random) -> Result<Vec<Task>> {
        let targets = if matches!(self, Self::Sawtooth | Self::Mixture) { 100 } else { 50 };
        let (points, most_context) = match self {
            _ if self.targets_include_context() => (128, 50),
            _ if training && random.chance(0.5) => (30 + 2 * targets, 30 + targets),
            _ => (30 + targets, 30),
        };
        let x: Vec<f64> = (0..points).map(|_| random.between(-self.half_width(), self.half_width())).collect();
        let functions = self.functions(&x, count, random)?;
        let task = |y: Vec<f64>| {
            let (all, order) = (Observations::series(&x, &y), random.permutation(points));
            let context = all.select(&order[..random.below(most_context + 1)]);
            Task {
                context,
                targets: if self.targets_include_context() { all } else { all.select(&order[most_context..]) },
            }
        };
        Ok(functions.into_iter().map(task).collect())
    }

    /// The exact GP's sum of log densities over a task's targets: each given the context alone, or jointly.
    ///
    /// A joint density has no floor on sigma, so none is given for a GP whose noise is below the floor.
    pub(crate) fn oracle(self, task: &Task, floor: f64, joint: bool) -> Option<Result<f64>> {
        let process = self.process().filter(|process| !joint || process.noise > floor * floor)?;
        let given = |parts: &[&Observations]| {
            let x = parts.iter().flat_map(|part| &part.inputs.x).copied().collect();
            Conditioned::new(
                &process,
                Sample { dims: 1, x, y: parts.iter().flat_map(|part| &part.y).copied().collect() },
                &[],
            )
        };
        Some(given(&[&task.context]).and_then(|posterior| {
            if joint {
                return Ok(given(&[&task.context, &task.targets])?.log_evidence() - posterior.log_evidence());
            }
            let moments = posterior.predict(&task.targets.inputs.x.column(0).to_vec());
            let marginals = moments.into_iter().map(|(mean, variance)| (mean, variance.sqrt().max(floor)));
            Ok(crate::Predictive::gaussians(marginals).log_prob(&task.targets.y.column(0).to_vec()).iter().sum())
        }))
    }
}
