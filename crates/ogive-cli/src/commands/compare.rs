use std::path::PathBuf;

use clap::Args;
use ogive::jobs::{self, Estimate, Splits, Standing};
use ogive::{Error, FitOptions, Monitor, Result, Table};

use super::fit::TableArguments;
use crate::options::Common;
use crate::output::{print, short};
use crate::plots::{self, PlotFile};

/// Score several models on the same splits of a table
#[derive(Args)]
#[command(after_help = "Example:\n  ogive compare houses.csv --y price --models sip,gp,vi,sip:paper")]
pub struct Compare {
    #[command(flatten)]
    table: TableArguments,
    /// Some of sip, sip-bnn, vip, fbnn, fbnn-gp, vi, avb, aadm and gp. Each may name its preset, as in sip:paper
    #[arg(long, value_name = "NAMES", value_delimiter = ',', required = true)]
    models: Vec<String>,
    /// How many splits
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// Your own splits: a line of test rows for each, counted from 0 below the header
    #[arg(long, value_name = "FILE", conflicts_with_all = ["folds", "split_by", "order_by"])]
    test_rows: Option<PathBuf>,
    /// Keep together the rows that share this column's value, such as one patient's
    #[arg(long, value_name = "COL", conflicts_with = "order_by")]
    split_by: Option<String>,
    /// Train on the rows that come earlier in this column, and test on those that come next
    #[arg(long, value_name = "COL")]
    order_by: Option<String>,
    /// Print one JSON object, with each split's scores
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFile,
}

impl Compare {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        self.plot.check()?;
        let shared = self.table.options(common);
        let models: Vec<FitOptions> = self.models.iter().map(|label| shared.for_label(label)).collect::<Result<_>>()?;
        let table = common.read(&self.table.data)?;
        let standings = jobs::compare(&table, &self.table.columns(common), &models, &self.splits(&table)?, monitor)?;
        if standings.iter().all(|standing| standing.results.is_none()) {
            return Err(Error::Unsuitable(format!("no model could be fitted.\n{}", failures(&standings).join("\n"))));
        }
        self.plot.draw(|| Ok(plots::standings(&standings)))?.save()?;
        print(&if self.json { serde_json::json!({ "models": standings }).to_string() } else { report(&standings) })
    }

    fn splits(&self, table: &Table) -> Result<Splits> {
        let folds = self.folds;
        Ok(match (&self.test_rows, self.split_by.clone(), self.order_by.clone()) {
            (Some(file), ..) => {
                let path = file.display().to_string();
                let text = std::fs::read_to_string(file)
                    .map_err(|cause| ogive::data::Error::Read { path: path.clone(), cause })?;
                Splits::parse(&path, &text, table.rows())?
            }
            (_, Some(column), _) => Splits::Grouped { column, folds },
            (.., Some(column)) => Splits::Ordered { column, folds },
            _ => Splits::Random(folds),
        })
    }
}

fn failures(standings: &[Standing]) -> Vec<String> {
    let line = |standing: &Standing| Some(format!("{} failed: {}", standing.label(), standing.error.as_ref()?));
    standings.iter().filter_map(line).collect()
}

/// The mean, to the second digit of its standard error.
fn spell(Estimate { mean, standard_error }: Estimate) -> String {
    match standard_error {
        Some(error @ 1e-7..1e7) => {
            let decimals = (1.0 - error.log10().floor()).max(0.0) as usize;
            format!("{mean:.decimals$} ± {error:.decimals$}")
        }
        Some(error) => format!("{} ± {}", short(mean), short(error)),
        None => short(mean),
    }
}

/// A row for each model, best first.
fn report(standings: &[Standing]) -> String {
    let mut ran: Vec<_> =
        standings.iter().filter_map(|standing| Some((standing.label(), standing.results.as_ref()?))).collect();
    ran.sort_by(|a, b| a.1.mean_rank.mean.total_cmp(&b.1.mean_rank.mean));
    let mut rows =
        vec![["model", "log_likelihood", "rmse", "crps", "coverage_90", "mean_rank", "seconds"].map(String::from)];
    rows.extend(ran.iter().map(|(label, results)| {
        let [likelihood, rmse, crps, coverage] =
            [results.log_likelihood, results.rmse, results.crps, results.coverage_90].map(spell);
        [
            label.clone(),
            likelihood,
            rmse,
            crps,
            coverage,
            format!("{:.2}", results.mean_rank.mean),
            format!("{:.2}", results.seconds),
        ]
    }));
    let widths: [usize; 7] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 7]| {
        let cells = row.iter().zip(widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:1$}{2}", row[0], widths[0], cells.collect::<String>())
    };
    rows.iter().map(line).chain(failures(standings)).collect::<Vec<_>>().join("\n")
}
