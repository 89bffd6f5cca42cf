//! Scoring one task of a named prior, beside the exact GP.

use super::{NeuralProcess, Prior, Task};
use crate::random::Random;
use crate::{Process, Result, Scores};

/// How a model did on one task.
#[derive(Clone, Copy)]
pub(crate) struct TaskScores {
    pub all: Scores,
    /// On the targets outside the context.
    pub unseen: Scores,
    /// The exact GP's sums of log densities, over all targets and over the unseen ones.
    pub oracle: Option<[f64; 2]>,
}

impl NeuralProcess {
    /// With `joint`, each target outside the context is also given those before it, in a random order.
    pub(crate) fn score(&self, prior: Prior, joint: bool, random: &mut Random) -> Result<TaskScores> {
        let Task { context, targets } = prior.tasks(1, false, random)?.remove(0);
        let given = |row: &usize| context.inputs.x.iter().any(|&x| x == targets.inputs.x[[*row, 0]]);
        let (seen, unseen): (Vec<usize>, Vec<usize>) = (0..targets.y.nrows()).partition(given);
        let posterior = self.condition(&context)?;
        let predictive = posterior.predict(&targets.inputs, 0)?;
        let values = |rows: &[usize]| -> Vec<f64> { rows.iter().map(|&row| targets.y[[row, 0]]).collect() };
        let marginal = |rows: &[usize]| predictive.select(rows.iter().copied()).score(&values(rows));
        let outside = if joint {
            posterior.in_turn(&targets.select(&unseen), random.below(usize::MAX) as u64)?[0].score(&values(&unseen))
        } else {
            marginal(&unseen)
        };
        let floor = f64::from(self.network.architecture.head.floor);
        // A target that is also in the context is known exactly, down to the model's floor on sigma.
        let copied = -(seen.len() as f64) * (floor * std::f64::consts::TAU.sqrt()).ln();
        let oracle = prior.oracle(&Task { targets: targets.select(&unseen), context }, floor, joint).transpose()?;
        Ok(TaskScores {
            all: Scores::pooled(&[marginal(&seen), outside]),
            unseen: outside,
            oracle: oracle.map(|unseen| [copied + unseen, unseen]),
        })
    }
}
