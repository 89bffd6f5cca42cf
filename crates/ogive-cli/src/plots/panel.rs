//! The parts that every picture is made of.

use kuva::prelude::*;
use kuva::render::render::Scene;

pub const INK: &str = "#3b4252";
pub const ACCENT: &str = "#d9480f";

/// One pair of axes and what is drawn on them.
pub struct Panel {
    pub plots: Vec<Plot>,
    pub layout: Layout,
}

/// Keeps a user's text as it is. The plotting library would read `$...$` as mathematics.
pub fn literal(text: &str) -> String {
    text.chars().filter(|symbol| !symbol.is_control()).collect::<String>().replace('$', "\\$")
}

impl Panel {
    /// Axes that hold all the plots. An empty title is left out.
    pub fn new(plots: Vec<Plot>, title: &str, x_label: &str, y_label: &str) -> Self {
        let layout = Layout::auto_from_plots(&plots).with_x_label(literal(x_label)).with_y_label(literal(y_label));
        Self { plots, layout: if title.is_empty() { layout } else { layout.with_title(literal(title)) } }
    }

    /// Fits the axes closely to these ranges, which may lie far from zero.
    pub fn framed(mut self, x: (f64, f64), y: (f64, f64)) -> Self {
        let padded = |(low, high): (f64, f64), share: f64| {
            let margin =
                if high > low { share * (high - low) } else { 0.01 * low.abs().max(1e-300) + f64::from(low == 0.0) };
            if low <= high { (low - margin, high + margin) } else { (0.0, 1.0) }
        };
        let (x, y) = (padded(x, 0.015), padded(y, 0.05));
        self.layout = self.layout.with_x_axis_min(x.0).with_x_axis_max(x.1).with_y_axis_min(y.0).with_y_axis_max(y.1);
        self
    }

    /// With a legend of labels, colours and shapes.
    pub fn keyed(mut self, key: impl IntoIterator<Item = (String, String, LegendShape)>) -> Self {
        let entry = |(label, color, shape)| LegendEntry { label, color, shape, dasharray: None };
        self.layout = self.layout.with_legend_entries(key.into_iter().map(entry).collect());
        self
    }

    /// Labels x, which is seconds since 1970, with about eight dates.
    pub fn dated(mut self, (first, last): (f64, f64)) -> Self {
        let axis = DateTimeAxis::auto(first, last);
        let seconds = match axis.unit {
            DateUnit::Year => 31_557_600.0,
            DateUnit::Month => 2_629_800.0,
            DateUnit::Week => 604_800.0,
            DateUnit::Day => 86_400.0,
            DateUnit::Hour => 3600.0,
            DateUnit::Minute => 60.0,
            DateUnit::Second => 1.0,
        };
        let step = ((last - first) / seconds / 8.0).ceil().max(1.0) as usize;
        self.layout = self.layout.with_x_datetime(axis.with_step(step));
        self
    }
}

/// The least and the greatest.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// Evenly spaced items, `most` or fewer.
pub fn thinned<T>(items: impl ExactSizeIterator<Item = T>, most: usize) -> impl Iterator<Item = T> {
    let stride = items.len().div_ceil(most).max(1);
    items.step_by(stride)
}

/// Panels in rows.
pub struct Sheet {
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// Of each panel, in pixels.
    pub size: (f64, f64),
}

impl Sheet {
    pub fn render(self) -> Scene {
        let figure = Figure::new(self.panels.len().div_ceil(self.columns).max(1), self.columns);
        let (plots, layouts) = self.panels.into_iter().map(|panel| (panel.plots, panel.layout)).unzip();
        figure.with_plots(plots).with_layouts(layouts).with_cell_size(self.size.0, self.size.1).render()
    }
}
