//! Table models: the density over one input, or predicted against observed for several.

use kuva::prelude::*;
use ndarray::Array2;
use ogive::data::{Axis, Feature, Schema};
use ogive::{Draws, Inputs, Model, Posterior, Result, Silent, Table};

use super::panel::{ACCENT, INK, extent, thinned};
use super::{Panel, Sheet};

/// Cells of the density, across and down.
const GRID: (usize, usize) = (160, 110);
const MOST_DOTS: usize = 1500;
const MOST_INTERVALS: usize = 300;
const PRIOR_CURVES: usize = 12;
const SIZE: (f64, f64) = (560.0, 400.0);

/// A model's one numeric input, with evenly spaced places along it.
struct Sweep<'a> {
    axis: &'a Axis,
    y_name: &'a str,
    grid: Inputs,
    /// The places in the column's own units.
    x: Vec<f64>,
}

fn dots(points: Vec<(f64, f64)>, colour: &str) -> Plot {
    let size = if points.len() > 500 { 1.2 } else { 2.4 };
    Plot::Scatter(ScatterPlot::new().with_data(points).with_color(colour).with_size(size))
}

fn curve(points: impl IntoIterator<Item = (f64, f64)>, colour: &str) -> Plot {
    Plot::Line(LinePlot::new().with_data(points).with_color(colour).with_stroke_width(1.0))
}

impl<'a> Sweep<'a> {
    fn of(schema: &'a Schema, inputs: &Inputs) -> Option<Self> {
        let [Feature::Quantity(axis)] = &schema.covariates[..] else { return None };
        let (low, high) = extent(inputs.covariates.iter().copied());
        let covariates =
            Array2::from_shape_fn((GRID.0, 1), |(at, _)| low + (high - low) * (at as f64 + 0.5) / GRID.0 as f64);
        let x = covariates.iter().map(|&place| axis.decode(place)).collect();
        let grid = Inputs { covariates, ..Inputs::new(Array2::zeros((GRID.0, 0))) };
        (low < high).then_some(Self { axis, y_name: &schema.y[0], grid, x })
    }

    fn panel(&self, plots: Vec<Plot>, title: &str, y_label: &str, y: (f64, f64)) -> Panel {
        let x = extent(self.x.iter().copied());
        let panel = Panel::new(plots, title, &self.axis.name, y_label).framed(x, y);
        if self.axis.is_time() { panel.dated(x) } else { panel }
    }

    /// The density under the observations, and samples beside it.
    fn prediction(&self, posterior: &dyn Posterior, inputs: &Inputs, y: &[f64]) -> Result<Vec<Panel>> {
        let predictive = posterior.predict(&self.grid, 0)?;
        let pairs = inputs.covariates.iter().zip(y).map(|(&x, &y)| (self.axis.decode(x), y));
        let seen: Vec<_> = thinned(pairs, MOST_DOTS).filter(|(x, y)| !(x + y).is_nan()).collect();
        let (low, high) = predictive.interval(0.99);
        let range = extent(low.into_iter().chain(high).chain(seen.iter().map(|dot| dot.1)));
        let edge = |at: usize| range.0 + (range.1 - range.0) * at as f64 / GRID.1 as f64;
        // Each column has its own scale, so that a sharp prediction does not hide a broad one.
        let columns = predictive.map(|_, marginal| {
            let masses: Vec<f64> =
                (0..GRID.1).map(|at| marginal.cdf(edge(at + 1)) - marginal.below(edge(at))).collect();
            let peak = extent(masses.iter().copied()).1.max(1e-300);
            masses.into_iter().map(|mass| (mass / peak).max(0.0)).collect::<Vec<_>>()
        });
        let rows = (0..GRID.1).map(|at| columns.iter().map(|column| column[at]).collect::<Vec<_>>());
        let shade = |level: f64| {
            let [red, green, blue] =
                [(255.0, 240.0), (255.0, 130.0), (255.0, 70.0)].map(|(from, to)| (from + (to - from) * level) as u8);
            format!("#{red:02x}{green:02x}{blue:02x}")
        };
        let across = extent(self.x.iter().copied());
        let density = Heatmap::new().with_data(rows).with_color_map(ColorMap::Custom(std::sync::Arc::new(shade)));
        let density = density.with_x_range(across.0, across.1).with_y_range(range.0, range.1).with_cell_size(1.0);
        let title = if seen.is_empty() { "Predictive density" } else { "Predictive density, and the data" };
        let mut density = self.panel(vec![Plot::Heatmap(density), dots(seen, INK)], title, self.y_name, range);
        density.layout.show_colorbar = false;

        let drawn = posterior.sample(&self.grid, Draws { count: 12, noiseless: false, seed: 0 })?;
        let samples = drawn
            .indexed_iter()
            .map(|((_, at, _), &y)| (self.x[at], y))
            .filter(|dot| (range.0..=range.1).contains(&dot.1));
        let plots = vec![dots(samples.collect(), ACCENT), curve(self.x.iter().copied().zip(predictive.mean()), INK)];
        Ok(vec![density, self.panel(plots, "Predictive samples, and their mean", self.y_name, range)])
    }

    fn prior(&self, draws: &Array2<f64>, title: &str) -> Panel {
        let (palette, shown) = (Palette::wong(), draws.rows().into_iter().take(PRIOR_CURVES).collect::<Vec<_>>());
        let line = |at: usize| curve(self.x.iter().copied().zip(shown[at].iter().copied()), &palette[at % 7]);
        self.panel((0..shown.len()).map(line).collect(), title, self.y_name, extent(shown.iter().flatten().copied()))
    }

    fn paths(&self, paths: &Array2<f64>) -> Panel {
        let (x, done) =
            (extent(self.x.iter().copied()), |stage: usize| 100.0 * stage as f64 / (paths.nrows() - 1).max(1) as f64);
        let path = |places: ndarray::ArrayView1<f64>| {
            curve(
                places.iter().enumerate().map(|(stage, &place)| (self.axis.decode(place).clamp(x.0, x.1), done(stage))),
                ACCENT,
            )
        };
        self.panel(paths.columns().into_iter().map(path).collect(), "Inducing points", "Training done, %", (0.0, 100.0))
    }
}

/// Each row's mean and 90% interval: against its observed value, or in order of the means if there are none.
fn intervals(schema: &Schema, posterior: &dyn Posterior, inputs: &Inputs, y: &[f64]) -> Result<Panel> {
    let (name, observed) = (&schema.y[0], y.iter().any(|y| !y.is_nan()));
    let rows: Vec<usize> = (0..y.len()).filter(|&row| !observed || !y[row].is_nan()).collect();
    let rows: Vec<usize> = thinned(rows.into_iter(), MOST_INTERVALS).collect();
    let predictive = posterior.predict(&inputs.select(&rows), 0)?;
    let ((low, high), mean) = (predictive.interval(0.9), predictive.mean());
    let place = |at: usize| {
        if observed { y[rows[at]] } else { 1.0 + mean.iter().filter(|&&other| other < mean[at]).count() as f64 }
    };
    let x: Vec<f64> = (0..rows.len()).map(place).collect();
    let (across, down) = (extent(x.iter().copied()), extent(low.iter().chain(&high).copied()));
    let mut plots: Vec<Plot> = (0..x.len()).map(|at| curve([(x[at], low[at]), (x[at], high[at])], "#f5b99b")).collect();
    plots.extend(observed.then(|| curve([(across.0, across.0), (across.1, across.1)], INK)));
    plots.push(dots(x.into_iter().zip(mean).collect(), ACCENT));
    let x_label = if observed { format!("Observed {name}") } else { "Rows, in order of their mean".into() };
    let down = if observed { extent([down.0, down.1, across.0, across.1]) } else { down };
    Ok(Panel::new(plots, "Means and 90% intervals", &x_label, &format!("Predicted {name}")).framed(across, down))
}

fn panels<'a>(schema: &'a Schema, posterior: &dyn Posterior, table: &Table) -> Result<(Vec<Panel>, Option<Sweep<'a>>)> {
    let inputs = schema.inputs(table)?;
    let y = table.find(&schema.y[0]).map_or(Ok(vec![f64::NAN; table.rows()]), |column| table.numbers(column))?;
    Ok(match Sweep::of(schema, &inputs) {
        Some(sweep) => (sweep.prediction(posterior, &inputs, &y)?, Some(sweep)),
        None => (vec![intervals(schema, posterior, &inputs, &y)?], None),
    })
}

fn sheet(panels: Vec<Panel>) -> Sheet {
    Sheet { columns: if panels.len() > 4 { 3 } else { panels.len().min(2) }, panels, size: SIZE }
}

/// What a table model predicts at the rows of a table.
pub(super) fn prediction(schema: &Schema, posterior: &dyn Posterior, table: &Table) -> Result<Sheet> {
    Ok(sheet(panels(schema, posterior, table)?.0))
}

/// The same on the training rows. With one input it also shows how the prior and the inducing points moved.
pub fn fitted(model: &Model, table: &Table) -> Result<Sheet> {
    let (mut panels, sweep) = panels(model.schema(), &*model.posterior(None, &Silent)?, table)?;
    if let (Some(sweep), ogive::ModelKind::Table(regressor)) = (sweep, model.kind()) {
        panels.extend(regressor.inducing_paths().map(|paths| sweep.paths(&paths)));
        if let Some([before, after]) = model.prior_draws(&sweep.grid)? {
            panels.extend([sweep.prior(&before, "Prior before training"), sweep.prior(&after, "Prior after training")]);
        }
    }
    Ok(sheet(panels))
}
