//! One seed gives an independent stream for each purpose and index, so threads cannot change a result.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Saved models keep a seed in place of their draws, so these numbers and the generator are part of the file format.
#[derive(Clone, Copy)]
pub enum Stream {
    Weights = 0,
    Batches = 1,
    Holdout = 2,
    Tasks = 3,
    Samples = 4,
    Noise = 5,
    Jitter = 6,
    Latent = 255,
}

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, stream: Stream, index: usize) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream((stream as u64) << 56 | index as u64);
        Self(generator)
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn bits(&mut self) -> u64 {
        self.0.random()
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// A whole number from 0 to `count` - 1.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// The numbers below `count`, shuffled.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut self.0);
        order
    }
}
