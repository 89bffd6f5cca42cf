//! A search so far: the outcome against each setting, and where the suggestions lie.

use kuva::prelude::*;
use ogive::Table;

use super::panel::{ACCENT, INK, extent};
use super::{Panel, Sheet};

const MOST_SETTINGS: usize = 8;

/// NaN where a cell holds no number, as a failed trial's outcome may not.
fn numbers(table: Option<&Table>, name: &str) -> Vec<f64> {
    let Some((table, column)) = table.and_then(|table| Some((table, table.find(name).ok()?))) else {
        return Vec::new();
    };
    let cell = |row: usize| table.select(&[row]).numbers(column).map_or(f64::NAN, |values| values[0]);
    table.numbers(column).unwrap_or_else(|_| (0..table.rows()).map(cell).collect())
}

/// A panel for the order of the trials, and one for each setting that is a number.
pub fn trials(trials: Option<&Table>, suggested: &Table, y: &str) -> Sheet {
    let outcomes = numbers(trials, y);
    let (low, high) = Some(extent(outcomes.iter().copied())).filter(|(low, high)| low < high).unwrap_or((0.0, 1.0));
    let panel = |name: &str, tried: Vec<f64>, next: Vec<f64>| {
        let (least, most) = extent(tried.iter().chain(&next).copied());
        let is_wide = least > 0.0 && most > 100.0 * least;
        let place = |x: f64| if is_wide { x.log10() } else { x };
        let dots = tried.iter().zip(&outcomes).map(|(&x, &y)| (place(x), y)).filter(|(x, y)| !(x + y).is_nan());
        let line =
            |&x: &f64| Plot::Line(LinePlot::new().with_data([(place(x), low), (place(x), high)]).with_color(ACCENT));
        let mut plots = Vec::from_iter(next.iter().map(line));
        plots.push(Plot::Scatter(ScatterPlot::new().with_data(dots).with_color(INK).with_size(2.5)));
        let label = if is_wide { format!("log10 of {name}") } else { name.into() };
        Panel::new(plots, "", &label, y)
            .framed((place(least), place(most)), extent(outcomes.iter().copied().chain([low, high])))
    };
    let order = |from: usize, count: usize| (from..from + count).map(|trial| trial as f64).collect();
    let mut panels =
        vec![panel("trial", order(1, outcomes.len()), order(outcomes.len() + 1, suggested.rows())).keyed([
            ("tried".into(), INK.into(), LegendShape::Circle),
            ("suggested".into(), ACCENT.into(), LegendShape::Line),
        ])];
    let settings = suggested.columns().iter().map(|column| (&column.name, numbers(Some(suggested), &column.name)));
    let settings = settings.filter(|(_, next)| next.iter().all(|value| !value.is_nan())).take(MOST_SETTINGS);
    panels.extend(settings.map(|(name, next)| panel(name, numbers(trials, name), next)));
    Sheet { columns: panels.len().min(3), panels, size: (440.0, 320.0) }
}
