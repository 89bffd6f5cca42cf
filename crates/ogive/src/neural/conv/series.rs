//! How the default ConvCNP reads a series: by moments, by their echoes, and by each target's neighbours.
//!
//! - The SetConv keeps local moments, so a cell knows where its points lie and how they slope.
//! - A long, learned kernel pools those moments. It finds a period, and folds the context by it.
//! - Two more SetConvs go straight from each target's nearest points to it, and keep what is finer than a cell.
//!   One averages them at several scales. The other interpolates them.

use std::cmp::Ordering;

use super::nearby::link;
use super::{Cells, Field};
use crate::network::{Bound, Dense, Kind, Layout, Parameter};
use crate::neural::{Architecture, Batch, Set};
use crate::ops::{ABSENT, MOMENTS, Matrix, NEAREST, Nearest, RIDGE_FEATURES, Tensor, WINDOWS};

/// No window extends farther from its cell.
pub const RADIUS: f64 = 1.5;
/// The direct SetConv's first length scales, in cells, and its cut-off.
const CLOSE_LENGTHS: [f32; 4] = [0.003, 0.02, 0.12, 0.6];
const CLOSE_RADIUS: f64 = 2.0;
/// It reads at most this many points on each side, so that a dense context costs no more.
const NEIGHBOURS: usize = NEAREST / 2;

#[derive(Clone, Debug)]
pub(super) struct SeriesReader {
    /// The longest lag of an echo, in cells.
    pub span: usize,
    outputs: usize,
    echo_kernel: Parameter,
    echo: Dense,
    close_lengths: Parameter,
    close: Dense,
    ridge_settings: Parameter,
    ridge: Dense,
}

impl SeriesReader {
    pub fn new(layout: &mut Layout, architecture: &Architecture, span: usize) -> Self {
        let &Architecture { channels, outputs, width, .. } = architecture;
        let scales = CLOSE_LENGTHS.len() * outputs;
        Self {
            span,
            outputs,
            echo_kernel: layout.add("echo.log_kernel", (span + 1, 1), Kind::Free, (-0.45, 0.0)),
            echo: Dense::without_bias(layout, "echo", (MOMENTS * channels, width), Kind::Hidden, 0.5),
            close_lengths: layout.add("close.log_length", (1, scales), Kind::Free, (0.0, 0.0)),
            // It starts at zero, and stays there for scales at which training never finds a neighbour.
            close: Dense::without_bias(layout, "close", (2 * scales, width), Kind::Edge, 0.0),
            ridge_settings: layout.add("ridge.settings", (outputs, 2), Kind::Free, (0.0, 0.0)),
            ridge: Dense::without_bias(layout, "ridge", (RIDGE_FEATURES * outputs, width), Kind::Edge, 1.0),
        }
    }

    /// Adds the description of the pooled moments to a field.
    pub fn with_echoes(&self, weights: &Bound, field: Field, moments: &Field) -> Field {
        let Field { cells: support, values: sums } = moments;
        let kernel = weights[self.echo_kernel].symmetric_kernel(sums.cols);
        let sweep = field.cells.sweep(support, self.span as i64);
        let pooled = sums.depthwise((&kernel, None), false, sweep, || unreachable!("the sums are constant"));
        Field { values: field.values.onto(&self.echo.linear(weights, &pooled.described())), ..field }
    }

    /// What each target's nearest observations add to its row.
    pub fn neighbours(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let (context, targets) = (&batch.context, &batch.targets.points);
        let place = |at: usize| (context.points.task[at], context.points.x[at]);
        let by_values = |a: usize, b: usize| {
            let bits = |at: usize| context.values.row(at).iter().map(|value| value.to_bits());
            bits(a).cmp(bits(b))
        };
        let mut sorted: Vec<usize> = context.observed(self.outputs).collect();
        sorted
            .sort_by(|&a, &b| place(a).partial_cmp(&place(b)).unwrap_or(Ordering::Equal).then_with(|| by_values(a, b)));
        let of_output =
            |output: usize| sorted.iter().copied().filter(|&at| !context.values[(at, output)].is_nan()).collect();
        let observed: Vec<Vec<usize>> = (0..self.outputs).map(of_output).collect();
        let (mut links, mut nearest) = (Vec::new(), Vec::new());
        for (target, (&task, &x)) in (0..).zip(targets.task.iter().zip(&targets.x)) {
            // The nearest of some sorted points on each side, with their offsets.
            let around = |sorted: &'_ [usize], visit: &mut dyn FnMut(usize, f64)| {
                let next = sorted.partition_point(|&at| place(at) < (task, x));
                for &at in &sorted[next.saturating_sub(NEIGHBOURS)..sorted.len().min(next + NEIGHBOURS)] {
                    if place(at).0 == task && (place(at).1 - x).abs() < self.span as f64 {
                        visit(at, place(at).1 - x);
                    }
                }
            };
            around(&sorted, &mut |at, offset| links.extend(link(at, target, offset.powi(2) as f32, CLOSE_RADIUS)));
            for (output, sorted) in observed.iter().enumerate() {
                let mut points = Nearest::default();
                around(sorted, &mut |at, offset| points.push(offset, context.values[(at, output)]));
                nearest.push(points);
            }
        }
        let scales = CLOSE_LENGTHS.len();
        let values =
            Matrix::from_fn(context.values.rows, scales * self.outputs, |at, c| context.values[(at, c / scales)]);
        let starts = Tensor::constant(Matrix::from_fn(1, values.cols, |_, c| CLOSE_LENGTHS[c % scales].ln()));
        let read = starts.onto(&weights[self.close_lengths]).onto_cells(&values, links, targets.len(), true);
        let interpolated = weights[self.ridge_settings].local_ridge(&nearest);
        self.close.linear(weights, &read).onto(&self.ridge.linear(weights, &interpolated))
    }
}

/// The sums in each window of each cell, with w = (1 - d^2)^2.
pub fn moments(context: &Set, cells: Cells) -> Field {
    let channels = context.values.cols;
    let mut sums = Matrix::zeros(cells.len(), MOMENTS * channels);
    // A patch has few cells, and most of the context is far from them.
    let near = cells.tasks().flat_map(|spans| {
        let stretch = spans[0].start as f64 - RADIUS..spans[spans.len() - 1].end as f64 + RADIUS;
        context.points.of_task(spans[0].task).filter(move |&point| stretch.contains(&context.points.x[point]))
    });
    cells.visit(&context.points, near, RADIUS, |point, cell, [offset, _]| {
        for (window, (centre, radius)) in WINDOWS.into_iter().enumerate().filter(|_| cell != ABSENT) {
            let d = (offset - centre) / radius;
            let w = (1.0 - d * d).powi(2);
            let channels = sums.row_mut(cell as usize).chunks_mut(MOMENTS).zip(context.values.row(point));
            for (sums, y) in channels.filter(|(_, y)| d.abs() < 1.0 && !y.is_nan()) {
                let terms = [w, w * d, w * d * d, w * y, w * y * d];
                sums[5 * window..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
    });
    Field { cells, values: Tensor::constant(sums) }
}
