//! Answering one task of any size, a tile at a time.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::{Batch, Network, Points, Set};
use crate::network::Weights;
use crate::ops::Matrix;

const MOST_TARGETS: usize = 4096;

impl Network {
    /// Groups of targets that lie close together and fit in memory.
    pub(super) fn tiles(&self, targets: &Points) -> Vec<Vec<usize>> {
        let (dims, reach) = (targets.dims, self.reach());
        let side = (4.0 * reach).max(if dims == 1 { 4096.0 } else { 64.0 });
        let mut tiles = BTreeMap::<_, Vec<usize>>::new();
        let [left, top] = self.bounds(targets).0.map(|span| if reach.is_finite() { *span.start() } else { 0.0 });
        for target in 0..targets.len() {
            let x = targets.at(target);
            tiles.entry(tile_of(&[x[0] - left, x[dims - 1] - top], side)).or_default().push(target);
        }
        let most = if side.is_finite() { MOST_TARGETS.max(side.powi(dims as i32) as usize) } else { MOST_TARGETS };
        tiles.values().flat_map(|tile| tile.chunks(most)).map(Vec::from).collect()
    }

    /// The box outside which no context point matters to these targets.
    pub(super) fn bounds(&self, targets: &Points) -> Bounds {
        let bounds = |axis: usize| {
            let along = || targets.x.iter().copied().skip(axis).step_by(targets.dims);
            along().fold(f64::MAX, f64::min) - self.reach()..=along().fold(f64::MIN, f64::max) + self.reach()
        };
        Bounds([bounds(0), bounds(targets.dims - 1)])
    }

    /// [`Network::forward`] for one task of any size. The context must ascend in its first coordinate.
    pub fn answer(&self, weights: &Weights, context: &Set, targets: &Set, series: u32) -> Matrix {
        let answer = |tile: &Vec<usize>| {
            let targets = targets.select(tile.iter().copied());
            let context = context.select(self.bounds(&targets.points).among_sorted(&context.points));
            self.forward(&weights.constants(), &Batch { context, targets, series: vec![series], frame: None }).value
        };
        let tiles = self.tiles(&targets.points);
        let answers: Vec<_> = tiles.par_iter().map(answer).collect();
        let mut out = Matrix::zeros(targets.points.len(), self.architecture.outputs * self.architecture.head.width());
        for (tile, answer) in tiles.iter().zip(answers) {
            tile.iter().enumerate().for_each(|(at, &target)| out.row_mut(target).copy_from_slice(answer.row(at)));
        }
        out
    }
}

/// A point's square, along the first and the last axis.
pub(super) fn tile_of(x: &[f64], side: f64) -> [i64; 2] {
    [x[0], x[x.len() - 1]].map(|x| (x / side).floor() as i64)
}

/// Along the first and the last axis.
pub(super) struct Bounds([RangeInclusive<f64>; 2]);

impl Bounds {
    pub fn contain(&self, x: &[f64]) -> bool {
        self.0[0].contains(&x[0]) && self.0[1].contains(&x[x.len() - 1])
    }

    /// The points inside, of those that ascend in their first coordinate.
    pub fn among_sorted(&self, points: &Points) -> impl Iterator<Item = usize> {
        let count_below = |limit: f64| match points.dims {
            1 => points.x.partition_point(|&x| x < limit),
            2 => points.x.as_chunks::<2>().0.partition_point(|x| x[0] < limit),
            _ => points.x.chunks(points.dims).take_while(|x| x[0] < limit).count(),
        };
        (count_below(*self.0[0].start())..count_below(*self.0[0].end())).filter(|&point| self.contain(points.at(point)))
    }
}
