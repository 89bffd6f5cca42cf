//! A comparison: each model's rank by each score, and each score against training time.

use kuva::prelude::*;
use ogive::jobs::{Estimate, Results, Standing};

use super::panel::extent;
use super::{Panel, Sheet};

const SCORES: [&str; 3] = ["Log-likelihood", "RMSE", "CRPS"];

/// Two standard errors.
fn margin(estimate: Estimate) -> f64 {
    2.0 * estimate.standard_error.unwrap_or(0.0)
}

pub fn standings(standings: &[Standing]) -> Sheet {
    let ran: Vec<(String, &Results)> =
        standings.iter().filter_map(|one| Some((one.label(), one.results.as_ref()?))).collect();
    let palette = Palette::category10();
    let mark = |at: usize, x: f64, y: Estimate| {
        ScatterPlot::new().with_data([(x, y.mean)]).with_y_err([margin(y)]).with_color(&palette[at]).with_size(5.0)
    };
    let bounds =
        |all: Vec<Estimate>| extent(all.into_iter().flat_map(|one| [one.mean - margin(one), one.mean + margin(one)]));
    let ranks = |score: usize| {
        let plots = ran
            .iter()
            .enumerate()
            .map(|(at, (_, results))| Plot::Scatter(mark(at, at as f64 + 1.0, results.ranks[score])));
        let (low, high) = bounds(ran.iter().map(|(_, results)| results.ranks[score]).collect());
        let panel = Panel::new(plots.collect(), SCORES[score], "", "Mean rank (lower is better)");
        let mut panel = panel.framed((0.5, ran.len() as f64 + 0.5), (low.min(1.0), high.max(ran.len() as f64)));
        panel.layout = panel
            .layout
            .with_x_categories(ran.iter().map(|(label, _)| label.clone()).collect())
            .with_x_tick_rotate(-35.0);
        panel
    };
    let against_time = |score: usize| {
        let of = |results: &Results| [results.log_likelihood, results.rmse, results.crps][score];
        let seconds = |results: &Results| results.seconds.max(1e-3);
        let dot = |(at, (label, results)): (usize, &(String, &Results))| {
            let mark = mark(at, seconds(results), of(results));
            Plot::Scatter(if score == 2 { mark.with_legend(label) } else { mark })
        };
        let (fastest, slowest) = extent(ran.iter().map(|(_, results)| seconds(results)));
        let panel =
            Panel::new(ran.iter().enumerate().map(dot).collect(), "", "Seconds to fit, on one thread", SCORES[score]);
        let mut panel = panel.framed((fastest, slowest), bounds(ran.iter().map(|(_, results)| of(results)).collect()));
        panel.layout = panel.layout.with_log_x().with_x_axis_min(fastest / 1.5).with_x_axis_max(slowest * 1.5);
        panel
    };
    Sheet { panels: (0..3).map(ranks).chain((0..3).map(against_time)).collect(), columns: 3, size: (460.0, 360.0) }
}
