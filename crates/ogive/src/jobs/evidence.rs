//! Everything that `evaluate` can say about a table.

use ogive_data::Schema;
use serde::Serialize;

use super::breakdown::importance;
use super::evaluate::evaluate_jointly;
use super::{Evaluation, GroupScores, Importance, evaluate};
use crate::model::placed;
use crate::{Monitor, Posterior, Result, Scores, Table};

/// What to find, beside the scores.
#[derive(Clone, Debug, Default)]
pub struct EvidenceOptions {
    /// Also score each value of this column apart.
    pub by: Option<String>,
    /// Also find each input's permutation importance.
    pub importance: bool,
    /// Score each value given those before it, in a random order.
    pub joint: bool,
    /// The same seed gives the same shuffles.
    pub seed: u64,
}

/// How well a model did on a table. It serialises as `ogive evaluate --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    /// Over all outputs.
    #[serde(flatten)]
    pub scores: Scores,
    /// For each value of a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Vec<GroupScores>>,
    /// For each input, greatest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<Vec<Importance>>,
    /// The predictions themselves.
    #[serde(skip)]
    pub evaluation: Evaluation,
}

/// Scores a table, and tells the monitor of any reason to doubt the scores.
pub fn evidence(
    schema: &Schema,
    posterior: &dyn Posterior,
    table: &Table,
    options: &EvidenceOptions,
    monitor: &dyn Monitor,
) -> Result<Evidence> {
    options.by.iter().try_for_each(|column| table.find(column).map(drop))?;
    let table = &*placed(schema, table, monitor)?;
    let evaluation = if options.joint {
        evaluate_jointly(schema, posterior, table, options.seed)?
    } else {
        evaluate(schema, posterior, table)?
    };
    evaluation.cautions(schema, table).iter().for_each(|caution| monitor.note(caution));
    Ok(Evidence {
        scores: evaluation.scores,
        by: options.by.as_ref().map(|column| evaluation.by(table, column)).transpose()?,
        importance: options
            .importance
            .then(|| importance(schema, posterior, table, options.seed, monitor))
            .transpose()?,
        evaluation,
    })
}
