use std::path::PathBuf;

use clap::Args;
use ogive::jobs::{self, TableColumns};
use ogive::{Divergence, FitOptions, Monitor, Result, TableModel, TablePreset};

use crate::options::Common;
use crate::output::check_apart;
use crate::plots::{self, PlotFile};

/// Learn the distribution of one column of a table from the others
#[derive(Args)]
#[command(after_help = "Example:\n  ogive fit houses.csv --y price -o price.ogive")]
pub struct Fit {
    #[command(flatten)]
    table: TableArguments,
    /// sip, sip-bnn, vip, fbnn, fbnn-gp, vi, avb, aadm or gp
    #[arg(long, value_name = "NAME", default_value_t)]
    model: TableModel,
    /// Start SIP's inducing points in one bunch and hold its prior still, to --plot how they spread
    #[arg(long, hide_short_help = true)]
    bunched: bool,
    /// Write the model here
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    plot: PlotFile,
}

/// A table, its columns' roles, and how to train on it.
#[derive(Args)]
pub struct TableArguments {
    /// A table, or - for standard input
    pub data: PathBuf,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    y: String,
    /// The columns to predict it from [default: all the others]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    x: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// How much each row counts, relative to the others
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The standard deviation of each y's known measurement error
    #[arg(long, value_name = "COL")]
    noise: Option<String>,
    /// Use paper for the method as published
    #[arg(long, value_name = "NAME", default_value_t)]
    preset: TablePreset,
    /// From 0, which explains spread as noise, to 1, which finds several modes [default: 1, or 0.5 with paper]
    #[arg(long, allow_hyphen_values = true)]
    alpha: Option<f64>,
    /// SIP's inducing points [default: 16, or 50 to 100 with paper]
    #[arg(long, value_name = "N")]
    inducing: Option<usize>,
    /// The most training steps [default: chosen from the rows]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Rows in each step [default: chosen from the rows]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// SIP's KL divergence from its prior: symmetrised or one-sided
    #[arg(long, value_name = "KIND", default_value_t, hide_short_help = true)]
    divergence: Divergence,
}

impl TableArguments {
    pub fn columns(&self, common: &Common) -> TableColumns {
        TableColumns {
            y: self.y.clone(),
            x: self.x.clone(),
            ignore: self.ignore.clone(),
            weights: self.weights.clone(),
            noise: self.noise.clone(),
            range: common.range.clone(),
        }
    }

    pub fn options(&self, common: &Common) -> FitOptions {
        let Self { preset, alpha, inducing, steps, batch_size, divergence, .. } = *self;
        FitOptions {
            preset,
            alpha,
            inducing,
            steps,
            batch_size,
            divergence,
            seed: common.seed,
            ..FitOptions::default()
        }
    }
}

impl Fit {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        let options = FitOptions { model: self.model, bunched: self.bunched, ..self.table.options(common) };
        options.check()?;
        check_apart(&self.output, [&*self.table.data])?;
        self.plot.check()?;
        let table = common.read(&self.table.data)?;
        let model = jobs::fit(&table, &self.table.columns(common), &options, monitor)?;
        let picture = self.plot.draw(|| plots::fitted(&model, &table))?;
        model.save(&self.output)?;
        picture.save()
    }
}
