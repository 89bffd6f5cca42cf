//! Scoring a neural process on many tasks: fresh ones from a named prior, or one from each picture.

use ogive_data::Image;
use rayon::prelude::*;
use serde::Serialize;

use crate::neural::TaskScores;
use crate::random::{Random, Stream};
use crate::statistics::{Scale, mean};
use crate::{Error, Model, ModelKind, Monitor, Prior, Result, Scores};

const MOST_TASKS: usize = 10_000_000;

/// Which tasks to score, and how.
#[derive(Clone, Copy, Debug)]
pub struct TaskOptions {
    /// How many. Pictures give at most one each.
    pub tasks: usize,
    /// Give each target the targets before it too, as coherent sampling does.
    pub joint: bool,
    /// The same seed gives the same tasks, whatever the model.
    pub seed: u64,
}

/// Scores over many tasks.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TaskEvaluation {
    /// Means over all the targets.
    #[serde(flatten)]
    pub scores: Scores,
    /// The sum of a task's log densities, averaged over tasks.
    pub task_log_likelihood: f64,
    /// Its standard error.
    pub task_standard_error: f64,
    /// The exact GP's sum on the same tasks, if the prior is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle_task_log_likelihood: Option<f64>,
    /// The mean log density of the targets outside the context.
    pub unseen_log_likelihood: f64,
    /// The same for the exact GP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle_unseen_log_likelihood: Option<f64>,
}

/// Draws tasks from a prior and scores the model on each.
pub fn evaluate_prior(
    model: &Model,
    prior: Prior,
    options: TaskOptions,
    monitor: &dyn Monitor,
) -> Result<TaskEvaluation> {
    let process = match model.kind() {
        ModelKind::Neural(process) if process.widths() == crate::process::Widths { x: 1, covariates: 0, y: 1 } => {
            process
        }
        _ => {
            return Err(Error::Unsuitable(
                "--prior scores a model that `ogive train` made for one x and one y, and this is not one".into(),
            ));
        }
    };
    evaluate(options, monitor, &|_, random| process.score(prior, options.joint, random))
}

/// Shows the model up to 30% of each picture's pixels, and scores it on all of them.
pub fn evaluate_images(
    model: &Model,
    images: &[Image],
    options: TaskOptions,
    monitor: &dyn Monitor,
) -> Result<TaskEvaluation> {
    let (process, tasks) = (model.for_images()?, options.tasks.min(images.len()));
    evaluate(TaskOptions { tasks, ..options }, monitor, &|task, random| {
        process.score(&images[task], options.joint, random)
    })
}

fn evaluate(
    options: TaskOptions,
    monitor: &dyn Monitor,
    score: &(dyn Fn(usize, &mut Random) -> Result<TaskScores> + Sync),
) -> Result<TaskEvaluation> {
    if !(1..=MOST_TASKS).contains(&options.tasks) {
        return Err(Error::Usage(format!("--tasks must be from 1 to {MOST_TASKS}")));
    }
    monitor.begin("Scoring", options.tasks);
    let task =
        |task: usize| monitor.step().and_then(|()| score(task, &mut Random::new(options.seed, Stream::Tasks, task)));
    let tasks: Vec<TaskScores> = (0..options.tasks).into_par_iter().map(task).collect::<Result<_>>()?;
    let pooled = |scores: fn(&TaskScores) -> Scores| Scores::pooled(&tasks.iter().map(scores).collect::<Vec<_>>());
    let sums = Scale::measure(tasks.iter().map(|task| task.all.log_likelihood * task.all.n as f64));
    let oracle =
        |which: usize| tasks.iter().map(|task| Some(task.oracle?[which])).collect::<Option<Vec<_>>>().map(mean);
    let unseen = pooled(|task| task.unseen);
    Ok(TaskEvaluation {
        scores: pooled(|task| task.all),
        task_log_likelihood: sums.centre,
        task_standard_error: sums.spread / ((tasks.len() - 1) as f64).sqrt(),
        oracle_task_log_likelihood: oracle(0),
        unseen_log_likelihood: unseen.log_likelihood,
        oracle_unseen_log_likelihood: oracle(1).map(|sum| sum * tasks.len() as f64 / unseen.n as f64),
    })
}
