//! The order in which a sample's targets are drawn.
//!
//! Two close draws differ by the network's own errors, which it would take for a steep slope and follow across a
//! gap. So the widest gaps are settled first, and no region runs far ahead of the next: all meet whenever the
//! number of targets drawn has doubled.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use rstar::RTree;

use super::tiles::tile_of;
use super::{Network, Points};

/// Along the first and the last axis.
fn place(x: &[f64]) -> [f64; 2] {
    [x[0], x[x.len() - 1]]
}

/// The targets, each the farthest from the known points and from the targets before it.
pub(super) fn farthest_first<'a>(known: impl Iterator<Item = &'a [f64]>, targets: &Points) -> Vec<usize> {
    let (mut taken, mut order) = (RTree::bulk_load(known.map(place).collect()), Vec::with_capacity(targets.len()));
    // The bits of a distance sort as it does. It can only shrink, so it is found again only when it leads.
    let mut waiting = BinaryHeap::from_iter((0..targets.len()).map(|target| (u64::MAX, Reverse(target))));
    while let Some((_, Reverse(target))) = waiting.pop() {
        let [u, v] = place(targets.at(target));
        let nearest = taken.nearest_neighbor([u, v]);
        let distance = nearest.map_or(u64::MAX, |near| ((near[0] - u).powi(2) + (near[1] - v).powi(2)).to_bits());
        if waiting.peek().is_some_and(|&(next, _)| next > distance) {
            waiting.push((distance, Reverse(target)));
            continue;
        }
        order.push(target);
        if distance > 0 {
            taken.insert([u, v]);
        }
    }
    order
}

/// Parts the targets into those that find fewer than `most` points in their cell when their turn comes, and the rest.
pub(super) fn within_density<'a>(
    known: impl Iterator<Item = &'a [f64]>,
    targets: &Points,
    order: &[usize],
    most: usize,
) -> (Vec<usize>, Vec<usize>) {
    let mut counts = HashMap::<_, usize>::new();
    let mut has_room = |x: &[f64]| {
        let count = counts.entry(place(x).map(|x| x.round() as i64)).or_default();
        *count += 1;
        *count <= most
    };
    known.for_each(|x| _ = has_room(x));
    order.iter().partition(|&&target| has_room(targets.at(target)))
}

impl Network {
    /// Tiles of the targets, to be drawn one after another.
    pub(super) fn tiles_in_order(&self, targets: &Points, order: &[usize]) -> Vec<Vec<usize>> {
        let of = |stage: &[usize]| {
            let x = stage.iter().flat_map(|&target| targets.at(target)).copied().collect();
            let mut tiles = self.tiles(&Points { dims: targets.dims, task: vec![0; stage.len()], x });
            tiles.iter_mut().flatten().for_each(|target| *target = stage[*target]);
            tiles
        };
        match of(order) {
            whole if whole.len() <= 1 => whole,
            _ => (0..=order.len().ilog2())
                .flat_map(|stage| of(&order[(1 << stage) - 1..order.len().min((2 << stage) - 1)]))
                .collect(),
        }
    }
}

/// The targets of each pass, in ascending order.
///
/// Squares as wide as the reach take turns like a chessboard's, so that no two in a pass are adjacent.
/// A square gives one target to each pass at first, and more once drawn points screen them from each other.
pub(super) fn passes(targets: &Points, ranks: &[f64], reach: f64) -> Vec<Vec<usize>> {
    #[derive(Default)]
    struct Square {
        drawn: usize,
        turn: usize,
        /// For more targets in that turn.
        room: usize,
    }
    let (singly, growth) = if targets.dims == 1 { (128, 16) } else { (8, 8) };
    let mut passes = Vec::<Vec<usize>>::new();
    for task in 0..targets.tasks() {
        let mut order = Vec::from_iter(targets.of_task(task));
        order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
        let (mut squares, mut meeting, mut latest) = (HashMap::<_, Square>::new(), 0, 0);
        for (count, target) in (1usize..).zip(order) {
            if count.is_power_of_two() {
                meeting = latest + 1;
            }
            let place = tile_of(targets.at(target), reach);
            let Square { drawn, turn, room } = squares.entry(place).or_default();
            if *room == 0 || *turn < meeting {
                (*turn, *room) = (meeting.max(*turn + 1), 1 + drawn.saturating_sub(singly) / growth);
            }
            (*drawn, *room, latest) = (*drawn + 1, *room - 1, latest.max(*turn));
            let pass = 4 * *turn + (2 * (place[0] & 1) + (place[1] & 1)) as usize;
            passes.resize(passes.len().max(pass + 1), Vec::new());
            passes[pass].push(target);
        }
    }
    passes.retain(|pass| !pass.is_empty());
    passes.iter_mut().for_each(|pass| pass.sort_unstable());
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_halves_the_widest_gap() {
        let targets = Points { dims: 1, task: vec![0; 6], x: vec![0.0, 1.2, 3.0, 4.0, 8.0, 6.5] };
        assert_eq!(farthest_first([&[0.0][..]].into_iter(), &targets), [4, 3, 5, 1, 2, 0]);
    }
}
