//! Functions drawn from a prior or from a model, each in a colour of its own.

use kuva::prelude::*;
use ogive::data::{Feature, Schema};
use ogive::{Observations, Result, Table};

use super::panel::{extent, thinned};
use super::{Panel, Sheet};

const MOST_POINTS: usize = 3000;
const MOST_DRAWS: usize = 6;
const MOST_OUTPUTS: usize = 4;

fn dots(points: &[(f64, f64)], colour: &str) -> Plot {
    let shown = thinned(points.iter().copied(), MOST_POINTS);
    Plot::Scatter(ScatterPlot::new().with_data(shown).with_color(colour).with_size(2.0))
}

/// The first few functions that `simulate` made, each of `points` rows.
pub fn functions(table: &Table, points: usize) -> Result<Sheet> {
    let (all, palette) = (Vec::from_iter(table.numbers(1)?.into_iter().zip(table.numbers(2)?)), Palette::wong());
    let plots = all.chunks(points).take(3).enumerate().map(|(at, points)| dots(points, &palette[at])).collect();
    Ok(Sheet { panels: vec![Panel::new(plots, table.source(), "x", "y")], columns: 1, size: (900.0, 400.0) })
}

/// The first draws at the first group of `asked`, from the batches that `sample` writes.
///
/// A series is drawn as lines. A table is drawn as dots, against its one input or else the row.
pub fn draws(schema: &Schema, asked: &Table, mut batches: impl Iterator<Item = Result<Table>>) -> Result<Sheet> {
    let mut drawn = batches.next().expect("there is always a batch")?;
    while drawn.rows() < MOST_DRAWS * asked.rows()
        && let Some(batch) = batches.next()
    {
        drawn.append(&batch?);
    }
    let (Observations { inputs, y }, palette) = (schema.observations(&drawn)?, Palette::wong());
    let along = match (&schema.x[..], &schema.covariates[..]) {
        ([axis], _) => Some((axis, &inputs.x)),
        ([], [Feature::Quantity(axis)]) => Some((axis, &inputs.covariates)),
        _ => None,
    };
    let place = |row: usize| along.map_or(asked.line(row) as f64, |(axis, values)| axis.decode(values[[row, 0]]));
    let mut rows =
        Vec::from_iter((0..asked.rows()).filter(|&row| inputs.groups.of_row[row] == 0 && !place(row).is_nan()));
    rows.sort_by(|&a, &b| place(a).total_cmp(&place(b)));
    let panel = |(output, name): (usize, &String)| {
        let draw =
            |draw: usize| Vec::from_iter(rows.iter().map(|&row| (place(row), y[[draw * asked.rows() + row, output]])));
        let all = Vec::from_iter((0..(drawn.rows() / asked.rows().max(1)).min(MOST_DRAWS)).map(draw));
        let mark = |(at, points): (usize, &Vec<(f64, f64)>)| match schema.x.len() {
            1 if points.len() > 1 => {
                let shown = thinned(points.iter().copied(), MOST_POINTS);
                Plot::Line(LinePlot::new().with_data(shown).with_color(&palette[at]).with_stroke_width(1.2))
            }
            _ => dots(points, &palette[at]),
        };
        let (x, y) = (extent(rows.iter().map(|&row| place(row))), extent(all.iter().flatten().map(|point| point.1)));
        let title = format!("The first {} samples", all.len());
        let label = along.map_or("row", |(axis, _)| &axis.name);
        let panel = Panel::new(all.iter().enumerate().map(mark).collect(), &title, label, name).framed(x, y);
        if along.is_some_and(|(axis, _)| axis.is_time()) && x.0 < x.1 { panel.dated(x) } else { panel }
    };
    Ok(Sheet {
        panels: schema.y.iter().take(MOST_OUTPUTS).enumerate().map(panel).collect(),
        columns: 1,
        size: (900.0, 400.0),
    })
}
