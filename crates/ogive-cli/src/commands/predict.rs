use std::path::PathBuf;

use clap::Args;
use ogive::data::overlapped;
use ogive::jobs::{self, PredictOptions};
use ogive::{Monitor, Result};

use crate::options::{Common, Given};
use crate::output::TableOutput;
use crate::plots::{self, PlotFile};

/// Predict the mean, spread and quantiles at each row of a table
#[derive(Args)]
#[command(after_help = "Example:\n  ogive predict price.ogive new.csv --above 500000")]
pub struct Predict {
    #[command(flatten)]
    given: Given,
    /// The rows to predict, or - for standard input
    data: PathBuf,
    /// Levels between 0 and 1
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', default_value = "0.05,0.5,0.95")]
    quantiles: Vec<f64>,
    /// Also give the chance of exceeding this
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    above: Option<f64>,
    /// Add a column that is true where a row lies far from the training data
    #[arg(long)]
    mark_far: bool,
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Predict {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let (model, context) = (self.given.load()?, self.given.context(common)?);
        let model = model.within(&common.range, context.as_ref())?;
        let options = PredictOptions { quantiles: self.quantiles.clone(), above: self.above, mark_far: self.mark_far };
        options.check(&model, monitor)?;
        let posterior = model.posterior(context.as_ref(), monitor)?;
        let predict = |table| jobs::predict(model.schema(), &*posterior, table, &options, monitor);
        if !self.plot.is_wanted() {
            return self.output.write_batches(overlapped(common.open(&self.data)?, |batch| predict(batch?)), true);
        }
        let table = common.read(&self.data)?;
        let picture = self.plot.draw(|| plots::prediction(model.schema(), &*posterior, &table, context.as_ref()))?;
        let predicted = predict(table)?;
        picture.save()?;
        self.output.write(&predicted)
    }
}
