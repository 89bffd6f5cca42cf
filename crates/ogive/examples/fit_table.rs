//! Learns a penguin's mass from a raw table, and predicts the distribution for its first rows.
//!
//!     cargo run --release --example fit_table

use std::path::Path;

use ogive::data::ReadOptions;
use ogive::jobs::{self, TableColumns};
use ogive::{FitOptions, Result, Silent, Table};

fn main() -> Result<()> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/penguins.csv");
    let table = Table::read(&file, &ReadOptions::default())?;
    let columns = TableColumns { y: "body_mass_g".into(), ..TableColumns::default() };
    let model = jobs::fit(&table, &columns, &FitOptions::default(), &Silent)?;

    let inputs = model.schema().inputs(&table.select(&[0, 1, 2]))?;
    for mass in model.posterior(None, &Silent)?.predict(&inputs, 0)?.iter() {
        let (mean, low, high) = (mass.mean(), mass.quantile(0.05), mass.quantile(0.95));
        println!("{mean:.0} g, and with 90% probability from {low:.0} to {high:.0}");
    }
    Ok(())
}
