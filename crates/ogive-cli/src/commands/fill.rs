use std::path::{Path, PathBuf};

use clap::Args;
use ogive::jobs::{self, FillOptions, Filled, Fills};
use ogive::{Error, GapOptions, Model, ModelKind, Monitor, Result};

use crate::options::{Common, SeriesColumns};
use crate::output::{TableOutput, check_apart, short};
use crate::plots::{self, PlotFile, Predicted};

/// Fill the gaps in series, sensor networks and maps, with an interval for each fill
#[derive(Args)]
#[command(after_help = "Examples:\n  ogive fill co2.csv --x date --y co2 -o filled.csv --plot filled.png\n  \
                        ogive fill readings.csv --x date --y tmax,tmin --group station -o filled.csv\n  \
                        ogive fill readings.csv --x lon,lat --y tmax --group date -o filled.csv")]
pub struct Fill {
    /// A table with blanks, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    columns: SeriesColumns,
    /// The series are unrelated, so let none borrow from another
    #[arg(long)]
    independent: bool,
    /// Add the rows that a regular series lacks, such as 15min, 1h, 1d or 1mo
    #[arg(long, value_name = "STEP")]
    every: Option<String>,
    /// Add this many steps after each series' end
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    horizon: usize,
    /// Leave longer gaps blank, such as 6h or 3d
    #[arg(long, value_name = "SPAN")]
    max_gap: Option<String>,
    /// Also write this many coherent ways to fill the gaps, each as a column
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    samples: usize,
    /// auto, gp, series, convcnp, or a saved model
    #[arg(long, value_name = "NAME|FILE", default_value = "auto")]
    model: PathBuf,
    /// The ConvCNP's training steps [default: chosen from the data]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Save the model, to fill later files without training
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    output: TableOutput,
    #[command(flatten)]
    plot: PlotFile,
}

impl Fill {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        let (method, model) = jobs::fill_model(&self.model)?;
        let roles = self.columns.roles();
        if model.is_none() && (roles.x.is_empty() || roles.y.is_empty()) {
            return Err(Error::Usage(
                "name the time or the coordinates with --x, and the columns to fill with --y".into(),
            ));
        }
        if let Some(ModelKind::Gaps(saved)) = model.as_ref().map(Model::kind)
            && self.independent
            && !saved.is_independent()
            && saved.borrowers() > 0
        {
            return Err(Error::Usage(
                "this model was saved without --independent, and borrows. Leave out one of the two".into(),
            ));
        }
        if model.is_some() && self.steps.is_some() {
            monitor.note("A saved model is not trained further, so --steps has no effect.");
        }
        self.output.check()?;
        self.plot.check()?;
        self.save.iter().try_for_each(|path| check_apart(path, [&self.data, self.output.path()]))?;
        let options = FillOptions {
            roles,
            ranges: common.range.clone(),
            fitting: GapOptions {
                method,
                independent: self.independent,
                steps: self.steps,
                seed: common.seed,
                ..GapOptions::default()
            },
            model,
            every: self.every.clone(),
            horizon: self.horizon,
            max_gap: self.max_gap.clone(),
            samples: self.samples,
        };
        let filled = jobs::fill(common.read(&self.data)?, &options, monitor)?;
        let predicted = |fills: &Fills| Predicted {
            inputs: filled.observed.inputs.select(&fills.rows),
            predictive: fills.predictive.clone(),
        };
        let picture = self.plot.draw(|| {
            plots::fields(
                filled.model.schema(),
                Some(&filled.observed),
                &filled.fills.iter().map(predicted).collect::<Vec<_>>(),
            )
        })?;
        picture.save()?;
        self.save.as_deref().map(|path| filled.model.save(path)).transpose()?;
        self.output.write(&filled.table)?;
        monitor.note(&report(&filled, options.model.as_ref().map(|_| self.model.as_path())));
        Ok(())
    }
}

fn describe(model: &Model) -> String {
    match model.kind() {
        ModelKind::Gaps(gaps) if gaps.borrowers() > 0 => {
            format!("{}, borrowing from related series or columns", gaps.method())
        }
        ModelKind::Gaps(gaps) => gaps.method().to_string(),
        _ => "a neural process".into(),
    }
}

fn report(filled: &Filled, saved: Option<&Path>) -> String {
    const MOST_LINES: usize = 12;
    let source = saved.map(|path| format!(", from {}", path.display())).unwrap_or_default();
    let line = |(name, fills): (&String, &Fills)| {
        let left = if fills.left_blank > 0 {
            format!(", and left {} blank in longer gaps", fills.left_blank)
        } else {
            String::new()
        };
        let scores = match fills.hidden {
            Some(hidden) => format!(
                " On {} hidden values: RMSE {} (linear interpolation {}), and the 90% interval covered {:.1}%.",
                hidden.n,
                short(hidden.rmse),
                short(hidden.linear_rmse),
                100.0 * hidden.coverage_90
            ),
            None if saved.is_some() || fills.rows.is_empty() => String::new(),
            None => " Too few values vary to check the fills on hidden ones.".into(),
        };
        format!("\n{name}: filled {}{left}.{scores}", fills.rows.len())
    };
    let lines: String = filled.model.schema().y.iter().zip(&filled.fills).take(MOST_LINES).map(line).collect();
    let more = filled.fills.len().checked_sub(MOST_LINES + 1).map(|more| format!("\nAnd {} more columns.", more + 1));
    let hint = if filled.fills.iter().all(|fills| fills.rows.is_empty() && fills.left_blank == 0) {
        "\nNo cell was blank. If whole rows are missing, add them with --every, such as --every 1h."
    } else {
        ""
    };
    format!("Model: {}{source}.{lines}{}{hint}", describe(&filled.model), more.unwrap_or_default())
}
