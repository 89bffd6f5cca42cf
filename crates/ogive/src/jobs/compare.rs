//! Scoring several models on the same splits of a table.

use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::fit::{Reading, latent};
use super::splits::Split;
use super::{Splits, TableColumns};
use crate::range::{Range, Warp};
use crate::statistics::mean;
use crate::{
    Error, Examples, FitOptions, Monitor, Posterior, Regressor, Result, Scores, Table, TableModel, TablePreset,
};

/// A mean over splits.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Its standard error. None for a single split.
    pub standard_error: Option<f64>,
}

impl Estimate {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (count, centre) = (values.clone().count() as f64, mean(values.clone()));
        let scatter = mean(values.map(|value| (value - centre).powi(2)));
        Self { mean: centre, standard_error: (count > 1.0).then(|| (scatter / (count - 1.0)).sqrt()) }
    }
}

/// One model on one split.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trial {
    /// On the test rows.
    #[serde(flatten)]
    pub scores: Scores,
    /// The time that fitting took, on one thread.
    pub seconds: f64,
}

/// A model's results over all the splits.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// Higher is better.
    pub log_likelihood: Estimate,
    /// Lower is better.
    pub rmse: Estimate,
    /// Lower is better.
    pub crps: Estimate,
    /// It should be near 0.9.
    pub coverage_90: Estimate,
    /// Its place among the models that ran, from 1, averaged over the three scores.
    pub mean_rank: Estimate,
    /// Its place by log-likelihood, by RMSE and by CRPS.
    pub ranks: [Estimate; 3],
    /// The mean time of a fit, on one thread.
    pub seconds: f64,
    /// Each split's own figures.
    pub splits: Vec<Trial>,
}

/// How one model fared.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    /// The model.
    pub model: TableModel,
    /// Its preset.
    pub preset: TablePreset,
    /// Its results, unless it failed.
    #[serde(flatten)]
    pub results: Option<Results>,
    /// Why it failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Standing {
    /// The model's name, with its preset unless that is the default.
    pub fn label(&self) -> String {
        if self.preset == TablePreset::Default {
            self.model.to_string()
        } else {
            format!("{}:{}", self.model, self.preset)
        }
    }
}

/// Passes on interruptions, and keeps each fit's notes once. Progress is counted in whole fits instead.
struct Hushed<'a> {
    monitor: &'a dyn Monitor,
    speaks: bool,
}

impl Monitor for Hushed<'_> {
    fn note(&self, message: &str) {
        if self.speaks {
            self.monitor.note(message);
        }
    }

    fn interrupted(&self) -> bool {
        self.monitor.interrupted()
    }
}

fn try_once(
    examples: &Examples,
    range: Range,
    split: &Split,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Trial> {
    let (training, test) = (examples.select(&split.training), examples.data.select(&split.test));
    let began = Instant::now();
    let warp = Warp::fit(range, training.data.y.iter().copied());
    let model = Regressor::fit(&latent(training, warp), options, monitor)?;
    let seconds = began.elapsed().as_secs_f64();
    Ok(Trial { scores: model.predict(&test.inputs, 0)?.warped(warp).score(&test.y.column(0).to_vec()), seconds })
}

/// Runs the tasks in parallel, each on a single thread, so that their times can be compared.
fn each_on_one_thread<T: Send>(count: usize, task: impl Fn(usize) -> Result<T> + Sync) -> Vec<Result<T>> {
    let alone = |index| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        let pool =
            pool.map_err(|cause| Error::Unsuitable(format!("cannot start a thread: {cause}. Try fewer --threads")))?;
        // A worker that waited on the pool itself would take up other tasks meanwhile.
        let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(|| task(index))).join());
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    (0..count).into_par_iter().with_max_len(1).map(alone).collect()
}

/// Fits each of `models` to each split, and scores it on the rows left out. One model's failure stops no other.
pub fn compare(
    table: &Table,
    columns: &TableColumns,
    models: &[FitOptions],
    splits: &Splits,
    monitor: &dyn Monitor,
) -> Result<Vec<Standing>> {
    models.iter().try_for_each(FitOptions::check)?;
    let first = models.first().ok_or_else(|| Error::Usage("name at least one model to compare".into()))?;
    let mut columns = columns.clone();
    if let Splits::Grouped { column, .. } = splits {
        // Every test row has a value of it that training never saw.
        columns.ignore.extend(columns.x.is_empty().then(|| column.clone()));
    }
    // A row's copy in another fold would give it away. Other splits tell rows apart by more than the model reads.
    let merged = if matches!(splits, Splits::Random(_)) { columns.without_copies(table, monitor)? } else { None };
    let (table, columns) = merged.as_ref().map_or((table, &columns), |(table, columns)| (table, columns));
    let Reading { examples, warps, rows, .. } = columns.read(table, monitor)?;
    let splits = splits.divide(table, &rows, first.seed)?;
    monitor.begin("Comparing", models.len() * splits.len());
    let mut trials = each_on_one_thread(models.len() * splits.len(), |index| {
        let (options, split) = (&models[index / splits.len()], index % splits.len());
        let trial =
            try_once(&examples, warps.of(0).range, &splits[split], options, &Hushed { monitor, speaks: split == 0 });
        monitor.step().and(trial)
    })
    .into_iter();
    if monitor.interrupted() {
        return Err(Error::Interrupted);
    }
    let mut next_model = |_| trials.by_ref().take(splits.len()).collect::<Vec<_>>().into_iter().collect();
    let outcomes: Vec<Result<Vec<Trial>>> = models.iter().map(&mut next_model).collect();
    let rivals: Vec<&Vec<Trial>> = outcomes.iter().flatten().collect();
    let standing = |(options, outcome): (&FitOptions, &Result<Vec<Trial>>)| Standing {
        model: options.model,
        preset: options.preset,
        results: outcome.as_ref().ok().map(|trials| summarise(trials, &rivals)),
        error: outcome.as_ref().err().map(Error::to_string),
    };
    Ok(models.iter().zip(&outcomes).map(standing).collect())
}

/// `rivals` includes the model itself. Ties share their places.
fn summarise(trials: &[Trial], rivals: &[&Vec<Trial>]) -> Results {
    let losses: [fn(&Scores) -> f64; 3] = [|scores| -scores.log_likelihood, |scores| scores.rmse, |scores| scores.crps];
    let rank = |loss: fn(&Scores) -> f64, split: usize| {
        let ahead = rivals.iter().map(|rival| loss(&trials[split].scores).total_cmp(&loss(&rival[split].scores)));
        0.5 + ahead.map(|order| 0.5 * f64::from(order as i8 + 1)).sum::<f64>()
    };
    let score = |pick: fn(&Scores) -> f64| Estimate::of(trials.iter().map(|trial| pick(&trial.scores)));
    Results {
        log_likelihood: score(|scores| scores.log_likelihood),
        rmse: score(losses[1]),
        crps: score(losses[2]),
        coverage_90: score(|scores| scores.coverage_90),
        mean_rank: Estimate::of((0..trials.len()).map(|split| mean(losses.map(|loss| rank(loss, split))))),
        ranks: losses.map(|loss| Estimate::of((0..trials.len()).map(|split| rank(loss, split)))),
        seconds: mean(trials.iter().map(|trial| trial.seconds)),
        splits: trials.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_share_ties_and_errors_shrink_with_the_splits() {
        let trial = |loss: f64| Trial {
            scores: Scores { n: 1, log_likelihood: -loss, rmse: loss, crps: 1.0, coverage_90: 0.9 },
            seconds: 1.0,
        };
        let (better, worse) = ([1.0, 2.0, 6.0].map(trial).to_vec(), [2.0, 3.0, 4.0].map(trial).to_vec());
        let results = summarise(&better, &[&better, &worse]);
        assert_eq!(results.ranks.map(|rank| rank.mean), [4.0 / 3.0, 4.0 / 3.0, 1.5]);
        assert!(
            results.rmse.mean == 3.0 && (results.rmse.standard_error.unwrap() - (7.0f64 / 3.0).sqrt()).abs() < 1e-12
        );
    }
}
