//! Options that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use ogive::data::{DateOrder, DecimalMark, ReadOptions, Roles, TableReader};
use ogive::{Device, Engine, Error, Model, Monitor, Posterior, Result, StatedRange, Table};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// The values that y can take: real, positive, count, or bounds such as 0.. or 0..100. COL=RANGE sets one
    /// column's [default: inferred from the data]
    #[arg(long, global = true, value_name = "RANGE", value_delimiter = ',', allow_hyphen_values = true)]
    pub range: Vec<StatedRange>,
    /// Values that stand for a blank, such as -9999
    #[arg(long, global = true, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,
    /// How to read a date such as 03/04/2024, if the file does not show it: day-first or month-first
    #[arg(long, global = true, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// How to read a number such as 1,234, if the file does not show it: with a decimal point or comma
    #[arg(long, global = true, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, global = true, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook [default: the first]
    #[arg(long, global = true, value_name = "NAME")]
    sheet: Option<String>,
    /// The same seed gives the same result, on any number of threads
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Threads to use [default: all]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// What computes neural processes: cpu, or a GPU by wgpu or cuda if ogive was built with that feature
    #[arg(long, global = true, value_name = "NAME", default_value = "cpu")]
    device: Device,
    /// Print no progress, notes or report
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

impl Common {
    pub fn engine(&self) -> Result<Engine> {
        Engine::new(self.threads.map_or(0, usize::from), self.device)
    }

    /// For a job on a prior or on pictures, whose values have no range to state.
    pub fn refuse_range(&self) -> Result<()> {
        if self.range.is_empty() {
            return Ok(());
        }
        Err(Error::Usage("--range is for the columns of a table, not a --prior or --images. Leave it out".into()))
    }

    pub fn read(&self, path: &Path) -> Result<Table> {
        Ok(Table::read(path, &self.read_options())?)
    }

    /// Opens a table to be read in batches.
    pub fn open(&self, path: &Path) -> Result<TableReader> {
        Ok(TableReader::open(path, &self.read_options())?)
    }

    fn read_options(&self) -> ReadOptions {
        ReadOptions {
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            missing: self.missing.clone(),
            dates: self.dates,
            decimal: self.decimal,
        }
    }
}

/// The columns of a file of series or maps.
#[derive(Args)]
pub struct SeriesColumns {
    /// Where each row lies: a date, a time, a number, or coordinates such as lon,lat
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    x: Vec<String>,
    /// The values to predict
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    y: Vec<String>,
    /// The column that names each row's series or map
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    /// Other columns that may help
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    covariates: Vec<String>,
}

impl SeriesColumns {
    pub fn roles(&self) -> Roles {
        Roles { x: self.x.clone(), y: self.y.clone(), covariates: self.covariates.clone(), group: self.group.clone() }
    }
}

/// A model, and what it is given.
#[derive(Args)]
pub struct Given {
    /// A model file, or the name of a pretrained model such as convcnp-rbf
    pub model: PathBuf,
    /// Observations for a neural process or a GP to condition on
    #[arg(long, value_name = "FILE")]
    pub context: Option<PathBuf>,
}

impl Given {
    pub fn load(&self) -> Result<Model> {
        Model::load(&self.model)
    }

    pub fn context(&self, common: &Common) -> Result<Option<Table>> {
        self.context.as_deref().map(|path| common.read(path)).transpose()
    }

    pub fn posterior(&self, model: &Model, common: &Common, monitor: &dyn Monitor) -> Result<Box<dyn Posterior>> {
        let context = self.context(common)?;
        model.clone().within(&common.range, context.as_ref())?.posterior(context.as_ref(), monitor)
    }
}
