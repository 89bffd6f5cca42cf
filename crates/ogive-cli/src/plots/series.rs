//! Series: observations as dots, predictions as a line in a band.

use kuva::prelude::*;
use ogive::data::Schema;
use ogive::{Observations, Result, Table};

use super::panel::{ACCENT, INK, extent};
use super::{Panel, Predicted, Sheet, Subject, subjects};

/// The accent, as it looks in a band.
const BAND: &str = "#f4c8b7";
const MOST_PANELS: usize = 4;
/// A longer series is shown around its longest gap.
const MOST_POINTS: usize = 3000;

/// x, then the 5% quantile, the mean and the 95% quantile.
type Guess = [f64; 4];

pub(super) fn sheet(schema: &Schema, observed: Option<&Observations>, predicted: &[Predicted]) -> Sheet {
    let axis = &schema.x[0];
    let panel = |subject: Subject| {
        let Predicted { inputs, predictive } = &predicted[subject.output];
        let dot =
            |data: &Observations, row: usize| (axis.decode(data.inputs.x[[row, 0]]), data.y[[row, subject.output]]);
        let mut dots: Vec<_> =
            observed.iter().flat_map(|data| subject.observed.iter().map(|&row| dot(data, row))).collect();
        let ours = predictive.select(subject.predicted.iter().copied());
        let ((low, high), mean) = (ours.interval(0.9), ours.mean());
        let guess = |(at, &row): (usize, &usize)| [axis.decode(inputs.x[[row, 0]]), low[at], mean[at], high[at]];
        let mut guesses: Vec<Guess> = subject.predicted.iter().enumerate().map(guess).collect();
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        guesses.sort_by(|a, b| a[0].total_cmp(&b[0]));
        crop(&mut dots, &mut guesses);
        let x = extent(dots.iter().map(|dot| dot.0).chain(guesses.iter().map(|guess| guess[0])));
        let y = extent(dots.iter().map(|dot| dot.1).chain(guesses.iter().flat_map(|guess| guess[1..].to_vec())));
        let panel = Panel::new(marks(&dots, &guesses), &subject.title, &axis.name, &schema.y[subject.output])
            .framed(x, y)
            .keyed([
                ("observed".into(), INK.into(), LegendShape::Circle),
                ("predicted".into(), ACCENT.into(), LegendShape::Line),
                ("90% interval".into(), BAND.into(), LegendShape::Rect),
            ]);
        if axis.is_time() && x.0 < x.1 { panel.dated(x) } else { panel }
    };
    let panels: Vec<_> = subjects(schema, observed, predicted, MOST_PANELS).into_iter().map(panel).collect();
    Sheet { size: (1100.0, if panels.len() == 1 { 400.0 } else { 250.0 }), panels, columns: 1 }
}

/// The stretches of guesses that no observation interrupts.
fn gaps<'a>(dots: &'a [(f64, f64)], guesses: &'a [Guess]) -> impl Iterator<Item = &'a [Guess]> {
    let before = |guess: &Guess| dots.partition_point(|dot| dot.0 < guess[0]);
    // Guesses far denser than the observations are a curve through them.
    let curve = guesses.len() > 3 * dots.len();
    guesses.chunk_by(move |a, b| curve || before(a) == before(b))
}

fn crop(dots: &mut Vec<(f64, f64)>, guesses: &mut Vec<Guess>) {
    if dots.len() > MOST_POINTS {
        let longest = gaps(dots, guesses).max_by_key(|gap| gap.len()).map_or(f64::MIN, |gap| gap[0][0]);
        let centre = dots.partition_point(|dot| dot.0 < longest);
        let start = centre.saturating_sub(MOST_POINTS / 2).min(dots.len() - MOST_POINTS);
        let from = start.checked_sub(1).map_or(f64::MIN, |earlier| dots[earlier].0);
        let to = dots.get(start + MOST_POINTS).map_or(f64::MAX, |later| later.0);
        guesses.retain(|guess| (from..to).contains(&guess[0]));
        *dots = dots[start..][..MOST_POINTS].to_vec();
    }
    *guesses = guesses.iter().copied().step_by(guesses.len().div_ceil(MOST_POINTS).max(1)).collect();
}

fn marks(dots: &[(f64, f64)], guesses: &[Guess]) -> Vec<Plot> {
    let width = extent(dots.iter().map(|dot| dot.0).chain(guesses.iter().map(|guess| guess[0])));
    let size = if dots.len() > 500 { 1.3 } else { 2.5 };
    let mut plots = Vec::new();
    for gap in gaps(dots, guesses) {
        // A lone guess is given a little width, to be seen at all.
        let nudged = |guess: &Guess, by: f64| [guess[0] + by * (width.1 - width.0), guess[1], guess[2], guess[3]];
        let gap = [&[nudged(&gap[0], -8e-4)], gap, &[nudged(&gap[gap.len() - 1], 8e-4)]].concat();
        let column = |at: usize| gap.iter().map(move |guess| guess[at]);
        let band = BandPlot::new(column(0), column(1), column(3)).with_color(ACCENT).with_opacity(0.3);
        let line = LinePlot::new().with_data(column(0).zip(column(2))).with_color(ACCENT).with_stroke_width(1.4);
        plots.extend([Plot::Band(band), Plot::Line(line)]);
    }
    if !dots.is_empty() {
        let seen = ScatterPlot::new().with_data(dots.iter().copied()).with_color(INK).with_size(size);
        plots.push(Plot::Scatter(seen));
    }
    plots
}

/// The first few functions that `simulate` made, each of `points` rows.
pub fn functions(table: &Table, points: usize) -> Result<Sheet> {
    let (x, y) = (table.numbers(1)?, table.numbers(2)?);
    let palette = Palette::wong();
    let function = |(at, (x, y)): (usize, (&[f64], &[f64]))| {
        let dots = x.iter().copied().zip(y.iter().copied()).step_by(points.div_ceil(MOST_POINTS));
        Plot::Scatter(ScatterPlot::new().with_data(dots).with_color(&palette[at]).with_size(2.0))
    };
    let plots = x.chunks(points).zip(y.chunks(points)).take(3).enumerate().map(function).collect();
    Ok(Sheet { panels: vec![Panel::new(plots, table.source(), "x", "y")], columns: 1, size: (900.0, 400.0) })
}
