use std::path::PathBuf;

use clap::Args;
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
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Predict {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.output.check()?;
        self.plot.check()?;
        let (model, table) = (self.given.load()?, common.read(&self.data)?);
        let context = self.given.context(common)?;
        let posterior = model.posterior(context.as_ref(), monitor)?;
        let picture = self.plot.draw(|| plots::prediction(model.schema(), &*posterior, &table, context.as_ref()))?;
        let options = PredictOptions { quantiles: self.quantiles.clone(), above: self.above };
        self.output.write(&jobs::predict(model.schema(), &*posterior, table, &options)?)?;
        picture.save()
    }
}
