//! Choosing the lattice that suits some data.

use ogive_data::Inputs;
use rstar::RTree;

use crate::statistics::{Scale, mean, median, spread_out};

/// The origin and the width of a cell along each of one or two axes. Regular data lands on the cells.
///
/// `series` holds each group's rows, ordered by x.
pub(crate) fn lattice_for(inputs: &Inputs, series: &[Vec<usize>]) -> Vec<Scale> {
    let x = &inputs.x;
    let origin = |axis: usize| median(x.column(axis).iter().copied());
    if x.ncols() == 1 {
        let spacings =
            series.iter().flat_map(|rows| rows.array_windows().map(|&[row, next]| x[[next, 0]] - x[[row, 0]]));
        return vec![Scale { centre: origin(0), spread: usual(spacings.collect()) }];
    }
    let sampled: Vec<&Vec<usize>> = spread_out(series.len(), 16).map(|group| &series[group]).collect();
    let distinct = |axis: usize| {
        let mut values: Vec<f64> = sampled.iter().copied().flatten().map(|&row| x[[row, axis]]).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    };
    let ticks = [distinct(0), distinct(1)];
    let fullest = sampled.iter().map(|rows| rows.len()).max().unwrap_or(0);
    let widths = if ticks[0].len() * ticks[1].len() <= 4 * fullest {
        ticks.map(|ticks| usual(ticks.array_windows().map(|[tick, next]| next - tick).collect()))
    } else {
        // Axes of like spread are taken to share a unit.
        let spreads = ticks.map(|ticks| Scale::of(ticks.iter().copied()).spread);
        let units = if (0.2..5.0).contains(&(spreads[0] / spreads[1])) { [1.0; 2] } else { spreads };
        let third_nearest = |rows: &&Vec<usize>| {
            let mut sites: Vec<[f64; 2]> = rows.iter().map(|&row| [0, 1].map(|d| x[[row, d]] / units[d])).collect();
            sites.dedup();
            let tree = RTree::bulk_load(sites.clone());
            let distance = |at: usize| tree.nearest_neighbor_iter_with_distance_2(sites[at]).take(4).last();
            spread_out(sites.len(), 200).filter_map(distance).map(|(_, squared)| squared.sqrt()).collect::<Vec<_>>()
        };
        let spacing = usual(sampled.iter().flat_map(third_nearest).collect());
        units.map(|unit| unit * spacing)
    };
    (0..2).map(|axis| Scale { centre: origin(axis), spread: widths[axis] }).collect()
}

/// The mean of the spacings near the median, so that months of 28 to 31 days give their average.
fn usual(mut spacings: Vec<f64>) -> f64 {
    spacings.retain(|&spacing| spacing > 0.0);
    let middle = median(spacings.iter().copied());
    let usual = middle + mean(spacings.iter().map(|spacing| spacing - middle).filter(|off| off.abs() < 0.5 * middle));
    if usual.is_nan() { 1.0 } else { usual }
}

/// The rows nearest to a point of a series, at most `count` and still in order.
pub(crate) fn window(x: &[f64], dims: usize, centre: usize, count: usize) -> Vec<usize> {
    let len = x.len() / dims;
    let stretch = |count: usize| {
        let start = centre.saturating_sub(count / 2).min(len.saturating_sub(count));
        start..len.min(start + count)
    };
    if dims == 1 || len <= count {
        return stretch(count).collect();
    }
    let distance = |at: &usize| (0..dims).map(|d| (x[at * dims + d] - x[centre * dims + d]).abs()).fold(0.0, f64::max);
    // Points are sorted by their first coordinate, so a square of them lies within a strip of this size.
    let mut near: Vec<usize> = stretch(2 * (len * count).isqrt()).collect();
    near.select_nth_unstable_by(count, |a, b| distance(a).total_cmp(&distance(b)));
    near.truncate(count);
    near.sort_unstable();
    near
}
