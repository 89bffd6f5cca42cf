use std::path::Path;

use clap::Args;
use ogive::{Model, Monitor, Posterior, Result, jobs};
use serde_json::{Value, json};

use crate::options::Common;
use crate::plots::{self, PlotFile};

/// What `evaluate` can add to its scores on a table.
#[derive(Args)]
pub struct Evidence {
    /// Also score each value of this column apart. A column of measurements is cut into fifths
    #[arg(long, value_name = "COL", requires = "data")]
    by: Option<String>,
    /// Also say how much worse the scores get when each column is shuffled
    #[arg(long, requires = "data")]
    importance: bool,
    #[command(flatten)]
    plot: PlotFile,
}

impl Evidence {
    /// Scores the table, and draws any picture.
    pub fn gather(
        &self,
        model: &Model,
        posterior: &dyn Posterior,
        path: &Path,
        joint: bool,
        common: &Common,
        monitor: &dyn Monitor,
    ) -> Result<Value> {
        self.plot.check()?;
        let (schema, table) = (model.schema(), common.read(path)?);
        let evaluation = match joint {
            true => jobs::evaluate_jointly(schema, posterior, &table, common.seed)?,
            false => jobs::evaluate(schema, posterior, &table)?,
        };
        evaluation.cautions(schema, &table).iter().for_each(|caution| monitor.note(caution));
        let mut facts = json!(evaluation.scores);
        if let Some(column) = &self.by {
            facts["by"] = json!(evaluation.by(&table, column)?);
        }
        if self.importance {
            facts["importance"] = json!(jobs::importance(schema, posterior, &table, common.seed, monitor)?);
        }
        self.plot.draw(|| Ok(plots::evidence(schema, &evaluation)))?.save()?;
        Ok(facts)
    }
}
