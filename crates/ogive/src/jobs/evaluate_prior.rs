//! Scoring a neural process on fresh tasks from a named prior, beside the exact GP.

use rayon::prelude::*;
use serde::Serialize;

use crate::random::{Random, Stream};
use crate::statistics::mean;
use crate::{Error, Model, ModelKind, Monitor, Prior, Process, Result, Scores};

/// Scores over many tasks.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PriorEvaluation {
    /// Means over all the targets.
    #[serde(flatten)]
    pub scores: Scores,
    /// The sum of a task's log densities, averaged over tasks.
    pub task_log_likelihood: f64,
    /// The same for the exact GP, if the prior is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle_task_log_likelihood: Option<f64>,
}

/// Draws `tasks` tasks and scores the model on each.
pub fn evaluate_prior(
    model: &Model,
    prior: Prior,
    tasks: usize,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<PriorEvaluation> {
    let ModelKind::Neural(process) = model.kind() else {
        return Err(Error::Unsuitable(
            "--prior scores a model made by `ogive train`. Score this one on a table".into(),
        ));
    };
    if tasks == 0 {
        return Err(Error::Usage("--tasks must be at least 1".into()));
    }
    monitor.begin("Scoring", tasks);
    let score = |index: usize| {
        let task = prior.tasks(1, false, &mut Random::new(seed, Stream::Tasks, index))?.remove(0);
        let predictive = process.condition(&task.context)?.predict(&task.targets.inputs, 0)?;
        monitor.step()?;
        Ok((predictive.score(&task.targets.y.column(0).to_vec()), prior.oracle(&task, process.floor()).transpose()?))
    };
    let (scores, oracles): (Vec<Scores>, Vec<Option<f64>>) =
        (0..tasks).into_par_iter().map(score).collect::<Result<_>>()?;
    Ok(PriorEvaluation {
        scores: Scores::pooled(&scores),
        task_log_likelihood: mean(scores.iter().map(|task| task.log_likelihood * task.n as f64)),
        oracle_task_log_likelihood: oracles.into_iter().collect::<Option<Vec<_>>>().map(mean),
    })
}
