//! Where a model does well or badly, and which columns it leans on.

use std::collections::HashMap;

use ndarray::{Axis, s};
use ogive_data::{Observations, Schema};
use serde::Serialize;

use super::Evaluation;
use crate::random::{Random, Stream};
use crate::statistics::{mean, quantile, spread_out};
use crate::{Monitor, Posterior, Result, Scores, Table};

/// A column of measurements with more values than this is cut into fifths.
const MOST_DISTINCT: usize = 20;
/// Rows that are predicted for each column's importance. A small table is shuffled several times.
const SHUFFLED_ROWS: usize = 4000;
const MOST_SHUFFLES: usize = 10;

/// The scores of the rows that share a value of some column.
#[derive(Clone, Debug, Serialize)]
pub struct GroupScores {
    /// The value, or the span of values.
    pub group: String,
    /// The scores of its rows.
    #[serde(flatten)]
    pub scores: Scores,
}

/// How much worse the model does when one column's values are shuffled among the rows.
#[derive(Clone, Debug, Serialize)]
pub struct Importance {
    /// The column.
    pub column: String,
    /// The fall in mean log-likelihood. It also sees columns that only set the spread.
    pub log_likelihood_drop: f64,
    /// The rise in RMSE.
    pub rmse_rise: f64,
}

impl Evaluation {
    /// The scores for each value of a column of the table that was scored.
    pub fn by(&self, table: &Table, column: &str) -> Result<Vec<GroupScores>> {
        let labels = labels(table, table.find(column)?);
        let mut groups = HashMap::<&str, (f64, Vec<Vec<usize>>)>::new();
        for (output, rows) in self.rows.iter().enumerate() {
            for (point, &row) in rows.iter().enumerate() {
                let (place, label) = &labels[row];
                groups.entry(label).or_insert_with(|| (*place, vec![Vec::new(); self.rows.len()])).1[output]
                    .push(point);
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|a, b| a.1.0.total_cmp(&b.1.0).then(a.0.cmp(b.0)));
        let scored = groups.into_iter().map(|(label, (_, points))| {
            let parts = self.outputs.iter().zip(points).map(|((predictive, y), points)| {
                predictive.select(points.iter().copied()).score(&points.iter().map(|&at| y[at]).collect::<Vec<_>>())
            });
            GroupScores { group: label.to_owned(), scores: Scores::pooled(&parts.collect::<Vec<_>>()) }
        });
        Ok(scored.collect())
    }
}

/// Each row's label, after a number that orders it.
fn labels(table: &Table, column: usize) -> Vec<(f64, String)> {
    let cells = &table.columns()[column].cells;
    let values = table.numbers(column).unwrap_or_else(|_| vec![f64::NAN; table.rows()]);
    let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let is_measured = distinct.len() > MOST_DISTINCT && distinct.iter().any(|value| value.fract() != 0.0);
    let cuts = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0].map(|level| quantile(values.iter().copied(), level));
    let label = |(row, &value): (usize, &f64)| match cells.text(row).trim() {
        "" => (f64::NAN, "(blank)".to_owned()),
        _ if is_measured && !value.is_nan() => {
            let fifth = cuts[1..5].partition_point(|&cut| cut < value);
            let [from, to] = [fifth, fifth + 1].map(|at| format!("{:.5e}", cuts[at]).parse().unwrap_or(cuts[at]));
            (cuts[fifth], format!("{from} to {to}"))
        }
        text => (value, text.to_owned()),
    };
    values.iter().enumerate().map(label).collect()
}

/// The permutation importance of each input column, greatest first.
pub(super) fn importance(
    schema: &Schema,
    posterior: &dyn Posterior,
    table: &Table,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Vec<Importance>> {
    let data = schema.observations(table)?;
    let known: Vec<usize> = (0..table.rows()).filter(|&row| data.y.row(row).iter().any(|y| !y.is_nan())).collect();
    let data = data.select(&spread_out(known.len(), SHUFFLED_ROWS).map(|at| known[at]).collect::<Vec<_>>());
    let shuffles = (SHUFFLED_ROWS / data.y.nrows().max(1)).min(MOST_SHUFFLES);

    // Each column's name, and its place in x or in the covariates.
    let mut columns: Vec<_> =
        schema.x.iter().zip(0..).map(|(axis, at)| (axis.name.as_str(), at..at + 1, 0..0)).collect();
    columns.extend(schema.covariate_columns().map(|(feature, place)| (feature.name(), 0..0, place)));
    monitor.begin("Shuffling columns", columns.len() * shuffles);
    let (log_likelihood, rmse) = fit_of(posterior, &data)?;
    let mut found = Vec::new();
    for (name, in_x, in_covariates) in columns {
        let mut shuffled = data.clone();
        let mut shuffle = |round: usize| {
            let order = Random::new(seed, Stream::Holdout, round).permutation(data.y.nrows());
            let (from, to) = (&data.inputs, &mut shuffled.inputs);
            for (from, to, at) in [(&from.x, &mut to.x, &in_x), (&from.covariates, &mut to.covariates, &in_covariates)]
            {
                to.slice_mut(s![.., at.clone()]).assign(&from.slice(s![.., at.clone()]).select(Axis(0), &order));
            }
            monitor.step()?;
            fit_of(posterior, &shuffled)
        };
        let rounds: Vec<(f64, f64)> = (0..shuffles).map(&mut shuffle).collect::<Result<_>>()?;
        found.push(Importance {
            column: name.to_owned(),
            log_likelihood_drop: log_likelihood - mean(rounds.iter().map(|round| round.0)),
            rmse_rise: mean(rounds.iter().map(|round| round.1)) - rmse,
        });
    }
    found.sort_by(|a, b| b.log_likelihood_drop.total_cmp(&a.log_likelihood_drop));
    Ok(found)
}

/// The mean log-likelihood and the RMSE, without the scores that cost more.
fn fit_of(posterior: &dyn Posterior, data: &Observations) -> Result<(f64, f64)> {
    let mut scores = Vec::new();
    for (output, y) in data.y.columns().into_iter().enumerate() {
        let predictive = posterior.predict(&data.inputs, output)?;
        scores.extend(predictive.map(|row, marginal| (marginal.log_prob(y[row]), (marginal.mean() - y[row]).powi(2))));
    }
    let possible = scores.iter().map(|score| score.0).filter(|log| log.is_finite());
    Ok((mean(possible), mean(scores.iter().map(|score| score.1)).sqrt()))
}
