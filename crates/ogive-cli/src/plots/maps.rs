//! Maps: the mean beside the spread, with a coloured mark at each site.

use kuva::prelude::*;
use ogive::Observations;
use ogive::data::Schema;

use super::panel::extent;
use super::{Panel, Predicted, Sheet, subjects};
use crate::output::short;

const MOST_MAPS: usize = 2;
const MOST_MARKS: usize = 40_000;

/// A place and a value.
type Mark = ([f64; 2], f64);

pub(super) fn sheet(schema: &Schema, observed: Option<&Observations>, predicted: &[Predicted]) -> Sheet {
    let place = |x: &ndarray::Array2<f64>, row: usize| [0, 1].map(|axis| schema.x[axis].decode(x[[row, axis]]));
    let mut panels = Vec::new();
    for subject in subjects(schema, observed, predicted, MOST_MAPS) {
        let Predicted { inputs, predictive } = &predicted[subject.output];
        let mark = |data: &Observations, row: usize| (place(&data.inputs.x, row), data.y[[row, subject.output]]);
        let seen: Vec<Mark> =
            observed.iter().flat_map(|data| subject.observed.iter().map(|&row| mark(data, row))).collect();
        let ours = predictive.select(subject.predicted.iter().copied());
        let marks = |values: Vec<f64>| {
            subject.predicted.iter().map(|&row| place(&inputs.x, row)).zip(values).collect::<Vec<_>>()
        };
        let title = |what: &str| [what, &subject.title].map(str::to_owned).join(", ").trim_end_matches(", ").to_owned();
        let name = &schema.y[subject.output];
        panels.push(map(schema, &title(name), &seen, &marks(ours.mean()), ColorMap::Viridis));
        let sites: Vec<Mark> = seen.iter().map(|&(place, _)| (place, f64::NAN)).collect();
        panels.push(map(
            schema,
            &title(&format!("Standard deviation of {name}")),
            &sites,
            &marks(ours.std()),
            ColorMap::Plasma,
        ));
    }
    Sheet { panels, columns: 2, size: (620.0, 460.0) }
}

/// Observed sites are circles and predicted ones are squares. A site with no value is grey.
fn map(schema: &Schema, title: &str, seen: &[Mark], guessed: &[Mark], colours: ColorMap) -> Panel {
    let all = || seen.iter().chain(guessed);
    let (low, high) = extent(all().map(|mark| mark.1));
    let colour = |value: f64| match value.is_nan() {
        true => "#d0d4da".to_owned(),
        false => colours.map(if high > low { (value - low) / (high - low) } else { 0.5 }),
    };
    let stride = all().count().div_ceil(MOST_MARKS).max(1);
    let size = (190.0 / ((all().count() / stride) as f64).sqrt()).clamp(1.0, 6.0);
    let layer = |(marks, shape): (&[Mark], MarkerShape)| {
        let shown = || marks.iter().step_by(stride);
        let plot = ScatterPlot::new().with_data(shown().map(|([x, y], _)| (*x, *y))).with_marker(shape).with_size(size);
        Plot::Scatter(plot.with_colors(shown().map(|mark| colour(mark.1))))
    };
    let layers = [(seen, MarkerShape::Circle), (guessed, MarkerShape::Square)];
    let plots = layers.into_iter().filter(|(marks, _)| !marks.is_empty()).map(layer).collect();
    let [x, y] = [0, 1].map(|axis| extent(all().map(|mark| mark.0[axis])));
    let levels = (0..5).rev().map(|step| low + (high - low) * f64::from(step) / 4.0).filter(|level| level.is_finite());
    let key = levels.map(|level| (short(level), colour(level), LegendShape::Rect)).chain([
        ("observed".into(), colour(f64::NAN), LegendShape::Circle),
        ("predicted".into(), colour(f64::NAN), LegendShape::Rect),
    ]);
    Panel::new(plots, title, &schema.x[0].name, &schema.x[1].name).framed(x, y).keyed(key)
}
