//! Where to look: allowed settings that nobody has tried.

use std::collections::HashSet;

use super::{Setting, Space};
use crate::random::Random;

/// A space with at most this many settings is listed, so that its last ones are surely found.
const MOST_LISTED: usize = 200_000;

pub(super) struct Candidates<'a> {
    space: &'a Space,
    taken: HashSet<Vec<u64>>,
    /// All the untried settings of a small space.
    left: Option<Vec<Setting>>,
    random: Random,
}

fn key(setting: &Setting) -> Vec<u64> {
    setting.iter().map(|value| (value + 0.0).to_bits()).collect()
}

impl<'a> Candidates<'a> {
    pub fn new<'s>(space: &'a Space, tried: impl Iterator<Item = &'s Setting>, random: Random) -> Self {
        let (taken, mut left): (HashSet<_>, _) = (tried.map(key).collect(), space.all(MOST_LISTED));
        left.iter_mut().for_each(|left| left.retain(|setting| !taken.contains(&key(setting))));
        Self { space, taken, left, random }
    }

    pub fn take(&mut self, setting: &Setting) {
        self.taken.insert(key(setting));
        self.left.iter_mut().for_each(|left| left.retain(|other| other != setting));
    }

    /// Up to `count`, from anywhere. Empty only if nothing is left.
    pub fn anywhere(&mut self, count: usize) -> Vec<Setting> {
        if let Some(left) = &self.left {
            return self.random.permutation(left.len()).into_iter().take(count).map(|at| left[at].clone()).collect();
        }
        let dims = self.space.dimensions.len();
        self.gather(count, |random| (0..dims).map(|_| random.between(0.0, 1.0)).collect())
    }

    /// Up to `count`, each a move from one of the `parents` of a size from 0.001 to `reach`.
    pub fn near(&mut self, parents: &[&Setting], reach: f64, count: usize) -> Vec<Setting> {
        let (space, dims) = (self.space, self.space.dimensions.len());
        let parents: Vec<_> = parents.iter().map(|setting| space.positions(setting)).collect();
        self.gather(count, |random| {
            let (mut positions, surely) = (random.pick(&parents).clone(), random.below(dims));
            let (size, share) =
                (reach * (0.001 / reach).powf(random.between(0.0, 1.0).powi(2)), random.between(0.0, 1.0));
            for (axis, (at, dimension)) in positions.iter_mut().zip(&space.dimensions).enumerate() {
                if axis == surely && dimension.unordered().is_some() {
                    *at = random.between(0.0, 1.0);
                } else if axis == surely {
                    *at += random.normal() * size.max(1.0 / dimension.count().unwrap_or(f64::MAX));
                } else if dimension.unordered().is_none() && random.chance(share) {
                    *at += random.normal() * size;
                }
            }
            positions
        })
    }

    fn gather(&mut self, count: usize, mut draw: impl FnMut(&mut Random) -> Vec<f64>) -> Vec<Setting> {
        let mut seen = HashSet::new();
        let settings = (0..count).filter_map(|_| self.space.settle(draw(&mut self.random), &mut self.random));
        settings.filter(|setting| !self.taken.contains(&key(setting)) && seen.insert(key(setting))).collect()
    }

    /// The best setting that an evolution from `start` finds. `score` takes a generation at once.
    pub fn climb(&mut self, start: Vec<Setting>, score: impl Fn(&[Setting]) -> Vec<f64>) -> Option<Setting> {
        const GENERATIONS: i32 = 12;
        let (mut best, mut next) = (Vec::<(f64, Setting)>::new(), start);
        for generation in 0..GENERATIONS {
            best.extend(score(&next).into_iter().zip(next));
            best.sort_by(|a, b| b.0.total_cmp(&a.0));
            best.dedup_by(|a, b| a.1 == b.1);
            best.truncate((16 >> (generation / 3)).max(1));
            let parents: Vec<&Setting> = best.iter().map(|(_, setting)| setting).collect();
            let more = generation + 1 < GENERATIONS && !parents.is_empty();
            next = self.near(&parents, 0.3 * 0.8f64.powi(generation), if more { 160 } else { 0 });
        }
        best.into_iter().next().map(|(_, setting)| setting)
    }
}
