//! Whether to trust a model: its PIT histogram, its coverage and its residuals.

use kuva::prelude::*;
use ogive::Predictive;
use ogive::data::Schema;
use ogive::jobs::Evaluation;

use super::panel::{ACCENT, INK, extent};
use super::{Panel, Sheet};

const BINS: usize = 20;
const MOST_OUTPUTS: usize = 4;
const MOST_POINTS: usize = 3000;

/// A row of three panels for each of the first few outputs.
pub fn evidence(schema: &Schema, evaluation: &Evaluation) -> Sheet {
    let scored = schema.y.iter().zip(&evaluation.outputs).filter(|(_, (_, y))| !y.is_empty());
    let row = |(name, (predictive, y)): (&String, &(Predictive, Vec<f64>))| {
        let shares = predictive.pit_histogram(y, BINS);
        [histogram(name, &shares), coverage(&shares), residuals(name, predictive, y)]
    };
    Sheet { panels: scored.take(MOST_OUTPUTS).flat_map(row).collect(), columns: 3, size: (420.0, 380.0) }
}

/// What a calibrated model would show.
fn ideal(from: (f64, f64), to: (f64, f64)) -> Plot {
    Plot::Line(LinePlot::new().with_data([from, to]).with_color(INK).with_stroke_width(1.0).with_dashed())
}

fn histogram(name: &str, shares: &[f64]) -> Panel {
    let edges = (0..BINS).flat_map(|bin| [bin, bin + 1]).map(|edge| edge as f64 / BINS as f64);
    let heights: Vec<f64> = shares.iter().flat_map(|share| [share * BINS as f64; 2]).collect();
    let bars = BandPlot::new(edges, vec![0.0; heights.len()], heights.clone()).with_color(ACCENT).with_opacity(0.6);
    let plots = vec![Plot::Band(bars), ideal((0.0, 1.0), (1.0, 1.0))];
    Panel::new(plots, "PIT: flat is calibrated", &format!("Predicted CDF at the true {name}"), "Density")
        .framed((0.0, 1.0), (0.0, extent(heights).1.max(2.0)))
}

fn coverage(shares: &[f64]) -> Panel {
    let central =
        |half: usize| (2.0 * half as f64 / BINS as f64, shares[BINS / 2 - half..BINS / 2 + half].iter().sum());
    let points: Vec<(f64, f64)> = (0..=BINS / 2).map(central).collect();
    let line = LinePlot::new().with_data(points.clone()).with_color(ACCENT).with_stroke_width(1.8);
    let dots = ScatterPlot::new().with_data(points).with_color(ACCENT).with_size(3.0);
    let plots = vec![ideal((0.0, 0.0), (1.0, 1.0)), Plot::Line(line), Plot::Scatter(dots)];
    Panel::new(plots, "Coverage", "Nominal level of the interval", "Share of values inside")
        .framed((0.0, 1.0), (0.0, 1.0))
}

fn residuals(name: &str, predictive: &Predictive, y: &[f64]) -> Panel {
    let shown = (0..y.len()).step_by(y.len().div_ceil(MOST_POINTS));
    let means = predictive.select(shown.clone()).mean();
    let points: Vec<(f64, f64)> = shown.zip(means).map(|(at, mean)| (mean, y[at] - mean)).collect();
    let (across, down) = (extent(points.iter().map(|at| at.0)), extent(points.iter().map(|at| at.1).chain([0.0])));
    let size = if points.len() > 500 { 1.3 } else { 2.5 };
    let dots = ScatterPlot::new().with_data(points).with_color(ACCENT).with_size(size);
    let plots = vec![Plot::Scatter(dots), ideal((across.0, 0.0), (across.1, 0.0))];
    Panel::new(plots, "Residuals", &format!("Predicted mean of {name}"), "True value less the mean")
        .framed(across, down)
}
