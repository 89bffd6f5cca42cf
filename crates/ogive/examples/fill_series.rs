//! Fills a gap in a series, from plain arrays.
//!
//!     cargo run --release --example fill_series

use ogive::{GapModel, GapOptions, Observations, Process, Silent};

fn main() -> ogive::Result<()> {
    // A tide, read every hour for twenty days. NaN marks the six readings that were lost.
    let tide = |hour: f64| (hour * std::f64::consts::TAU / 12.42).sin();
    let (hours, lost): (Vec<f64>, Vec<usize>) = ((0..480).map(f64::from).collect(), (200..206).collect());
    let mut levels: Vec<f64> = hours.iter().map(|&hour| (100.0 * tide(hour)).round() / 100.0).collect();
    lost.iter().for_each(|&row| levels[row] = f64::NAN);
    let data = Observations::series(&hours, &levels);

    let (model, _) = GapModel::fit(&data, &GapOptions::default(), &Silent)?;
    let fills = model.condition(&data)?.predict(&data.inputs.select(&lost), 0)?;

    for (&row, fill) in lost.iter().zip(fills.iter()) {
        let (low, high) = (fill.quantile(0.05), fill.quantile(0.95));
        println!("hour {row}: {:.3}, from {low:.3} to {high:.3}. It was {:.3}.", fill.mean(), tide(hours[row]));
    }
    Ok(())
}
