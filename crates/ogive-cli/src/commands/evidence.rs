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
        let options =
            jobs::EvidenceOptions { by: self.by.clone(), importance: self.importance, joint, seed: common.seed };
        let evidence = jobs::evidence(model.schema(), posterior, &common.read(path)?, &options, monitor)?;
        self.plot.draw(|| Ok(plots::evidence(model.schema(), &evidence.evaluation)))?.save()?;
        Ok(json!(evidence))
    }
}
