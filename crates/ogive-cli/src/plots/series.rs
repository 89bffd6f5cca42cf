//! Series: observations as dots, predictions as a line in a band.

use kuva::prelude::*;
use ogive::Observations;
use ogive::data::{Axis, Schema};

use super::panel::{ACCENT, INK, extent};
use super::{Panel, Predicted, Sheet, Subject, subjects};

/// The accent, as it looks in a band.
const BAND: &str = "#f4c8b7";
const MOST_PANELS: usize = 4;
/// A longer series is shown around its longest gap.
const MOST_POINTS: usize = 3000;
/// A close-up shows this many observations for each prediction in its gap, and at least `FEWEST_POINTS`.
const SURROUNDINGS: usize = 8;
const FEWEST_POINTS: usize = 150;

/// x, then the 5% quantile, the mean and the 95% quantile.
type Guess = [f64; 4];

/// One series, in the order of x.
struct Trace {
    dots: Vec<(f64, f64)>,
    guesses: Vec<Guess>,
}

pub(super) fn sheet(schema: &Schema, observed: Option<&Observations>, predicted: &[Predicted]) -> Sheet {
    let (axis, subjects) = (&schema.x[0], subjects(schema, observed, predicted, MOST_PANELS));
    let panel = |trace: Trace, title: &str, output: usize| {
        let (x, y) = trace.extents();
        let panel = Panel::new(trace.marks(), title, &axis.name, &schema.y[output]).framed(x, y).keyed([
            ("observed".into(), INK.into(), LegendShape::Circle),
            ("predicted".into(), ACCENT.into(), LegendShape::Line),
            ("90% interval".into(), BAND.into(), LegendShape::Rect),
        ]);
        if axis.is_time() && x.0 < x.1 { panel.dated(x) } else { panel }
    };
    let mut panels = Vec::new();
    for subject in &subjects {
        let trace = Trace::of(subject, axis, observed, &predicted[subject.output]);
        panels.push(panel(trace.cropped(MOST_POINTS), &subject.title, subject.output));
        let close = trace.longest_gap().map(|gap| (SURROUNDINGS * gap.len()).max(FEWEST_POINTS));
        if let Some(points) = close.filter(|points| subjects.len() == 1 && 3 * points < trace.dots.len()) {
            panels.push(panel(trace.cropped(points.min(MOST_POINTS / 3)), "Around the longest gap", subject.output));
        }
    }
    Sheet { size: (1100.0, if panels.len() == 1 { 400.0 } else { 250.0 }), panels, columns: 1 }
}

impl Trace {
    fn of(subject: &Subject, axis: &Axis, observed: Option<&Observations>, predicted: &Predicted) -> Self {
        let dot =
            |data: &Observations, row: usize| (axis.decode(data.inputs.x[[row, 0]]), data.y[[row, subject.output]]);
        let mut dots: Vec<_> =
            observed.iter().flat_map(|data| subject.observed.iter().map(|&row| dot(data, row))).collect();
        let ours = predicted.predictive.select(subject.predicted.iter().copied());
        let ((low, high), mean, x) = (ours.interval(0.9), ours.mean(), &predicted.inputs.x);
        let guess = |(at, &row): (usize, &usize)| [axis.decode(x[[row, 0]]), low[at], mean[at], high[at]];
        let mut guesses: Vec<Guess> = subject.predicted.iter().enumerate().map(guess).collect();
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        guesses.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Self { dots, guesses }
    }

    fn extents(&self) -> ((f64, f64), (f64, f64)) {
        let (dots, guesses) = (self.dots.iter(), self.guesses.iter());
        let x = extent(dots.clone().map(|dot| dot.0).chain(guesses.clone().map(|guess| guess[0])));
        (x, extent(dots.map(|dot| dot.1).chain(guesses.flat_map(|guess| guess[1..].to_vec()))))
    }

    /// The stretches of guesses that no observation interrupts.
    fn gaps(&self) -> impl Iterator<Item = &[Guess]> {
        let before = |guess: &Guess| self.dots.partition_point(|dot| dot.0 < guess[0]);
        // Guesses far denser than the observations are a curve through them.
        let curve = self.guesses.len() > 3 * self.dots.len();
        self.guesses.chunk_by(move |a, b| curve || before(a) == before(b))
    }

    fn longest_gap(&self) -> Option<&[Guess]> {
        self.gaps().max_by_key(|gap| gap.len())
    }

    /// At most `points` observations around the longest gap, and the guesses among them.
    fn cropped(&self, points: usize) -> Self {
        let (dots, points) = (&self.dots, points.min(self.dots.len()));
        let longest = self.longest_gap().map_or(f64::MIN, |gap| gap[0][0]);
        let start = dots.partition_point(|dot| dot.0 < longest).saturating_sub(points / 2).min(dots.len() - points);
        let from = start.checked_sub(1).map_or(f64::MIN, |earlier| dots[earlier].0);
        let to = dots.get(start + points).map_or(f64::MAX, |later| later.0);
        let guesses: Vec<_> = self.guesses.iter().filter(|guess| (from..to).contains(&guess[0])).collect();
        let stride = guesses.len().div_ceil(MOST_POINTS).max(1);
        Self { dots: dots[start..][..points].to_vec(), guesses: guesses.into_iter().step_by(stride).copied().collect() }
    }

    fn marks(&self) -> Vec<Plot> {
        let (width, size) = (self.extents().0, if self.dots.len() > 500 { 1.3 } else { 2.5 });
        let mut plots = Vec::new();
        for gap in self.gaps() {
            // A lone guess is given a little width, to be seen at all.
            let nudged = |guess: &Guess, by: f64| [guess[0] + by * (width.1 - width.0), guess[1], guess[2], guess[3]];
            let gap = [&[nudged(&gap[0], -8e-4)], gap, &[nudged(&gap[gap.len() - 1], 8e-4)]].concat();
            let column = |at: usize| gap.iter().map(move |guess| guess[at]);
            let band = BandPlot::new(column(0), column(1), column(3)).with_color(ACCENT).with_opacity(0.3);
            let line = LinePlot::new().with_data(column(0).zip(column(2))).with_color(ACCENT).with_stroke_width(1.4);
            plots.extend([Plot::Band(band), Plot::Line(line)]);
        }
        if !self.dots.is_empty() {
            let seen = ScatterPlot::new().with_data(self.dots.iter().copied()).with_color(INK).with_size(size);
            plots.push(Plot::Scatter(seen));
        }
        plots
    }
}
