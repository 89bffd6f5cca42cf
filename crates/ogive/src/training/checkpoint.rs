//! The whole state of a training run, in a file that it can resume from.

use std::path::Path;
use std::time::{Duration, Instant};

use ogive_data::{check_writable, write_atomically};
use serde::{Deserialize, Serialize};

use super::{Optimiser, Phased, Schedule, Turn};
use crate::model_file::{self, Arrays, Damage, Stored};
use crate::network::Weights;
use crate::ops::{Matrix, Shared};
use crate::random::{Random, Stream};
use crate::{Error, Monitor, Result};

const INTERVAL: Duration = Duration::from_secs(30);

/// Where a run stands.
pub(super) struct Progress {
    pub steps: usize,
    /// Optimiser steps, of which a step has one for each phase.
    pub turns: usize,
    /// Checks since the best one.
    pub stale: usize,
    pub best: Option<(f64, Weights)>,
    pub weights: Weights,
    pub optimiser: Optimiser,
}

impl Progress {
    fn state(&mut self) -> (Vec<&mut i32>, Vec<&mut Matrix>) {
        let (counts, mut matrices) = self.optimiser.state();
        let best = self.best.iter_mut().flat_map(|(_, weights)| &mut weights.0);
        matrices.extend(self.weights.0.iter_mut().chain(best).map(Shared::edit));
        (counts, matrices)
    }
}

/// Where a run is kept.
#[derive(Clone, Copy)]
pub(crate) struct Keeping<'a> {
    pub file: &'a Path,
    /// A checksum of what the run learns from.
    pub data: u32,
}

/// What tells one run from another. The loss before any step depends on the network and the batch.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    steps: usize,
    seed: u64,
    data: u32,
    first_loss: f64,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    run: Run,
    /// The steps, turns and stale checks.
    counters: [usize; 3],
    least_loss: Option<f64>,
    counts: Vec<i32>,
    shapes: Vec<[usize; 2]>,
    #[serde(skip)]
    values: Vec<Vec<f32>>,
}

impl Stored for Saved {
    fn store(&self, arrays: &mut Arrays) {
        for (at, (&shape, values)) in self.shapes.iter().zip(&self.values).enumerate() {
            arrays.put(at.to_string(), shape, values);
        }
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let values = self.shapes.iter().enumerate().map(|(at, &shape)| arrays.get(&at.to_string(), shape));
        values.collect::<std::result::Result<_, _>>().map(|values| self.values = values)
    }
}

fn shapes(matrices: &[&mut Matrix]) -> Vec<[usize; 2]> {
    matrices.iter().map(|matrix| [matrix.rows, matrix.cols]).collect()
}

pub(super) struct Checkpoint<'a> {
    file: &'a Path,
    run: Run,
    saved_at: Instant,
}

impl<'a> Checkpoint<'a> {
    /// Moves `now` on to where the file left off, if it exists. It must be from the same run.
    pub fn open(
        Keeping { file, data }: Keeping<'a>,
        objective: &impl Phased,
        schedule: Schedule,
        now: &mut Progress,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        check_writable(file)?;
        let (weights, mut random) = (now.weights.constants(), Random::new(schedule.seed, Stream::Batches, 0));
        let loss =
            |part| Ok(f64::from(objective.loss_at(&weights, Turn { step: 0, phase: 0, part }, &mut random)?.data[0]));
        let first_loss = (0..objective.part_count()).map(loss).sum::<Result<f64>>()?;
        let run = Run { steps: schedule.steps, seed: schedule.seed, data, first_loss };
        if file.exists() {
            let saved = match model_file::load(file) {
                Err(unreadable @ Error::Data(_)) => return Err(unreadable),
                saved => saved.ok(),
            };
            saved.and_then(|saved| resume(saved, run, now)).ok_or_else(|| {
                Error::Unsuitable(format!(
                    "{} is not a checkpoint of this training, or is damaged. Repeat the data and the options that \
                     made it, or name another --checkpoint",
                    file.display()
                ))
            })?;
            monitor.note(&format!("Resuming from {} after {} of {} steps.", file.display(), now.steps, run.steps));
            monitor.advance(now.steps);
        }
        Ok(Self { file, run, saved_at: Instant::now() })
    }

    /// Saves the state now and then, and whenever training is `ending`.
    pub fn keep(&mut self, now: &mut Progress, ending: bool) -> Result<()> {
        if !ending && self.saved_at.elapsed() < INTERVAL {
            return Ok(());
        }
        let (counters, least_loss) = ([now.steps, now.turns, now.stale], now.best.as_ref().map(|best| best.0));
        let (counts, matrices) = now.state();
        let bytes = model_file::to_bytes(&Saved {
            run: self.run,
            counters,
            least_loss,
            counts: counts.iter().map(|count| **count).collect(),
            shapes: shapes(&matrices),
            values: matrices.iter().map(|matrix| matrix.data.clone()).collect(),
        })?;
        self.saved_at = Instant::now();
        Ok(write_atomically(self.file, |out| out.write_all(&bytes))?)
    }
}

/// None if the file is from another run.
fn resume(saved: Saved, run: Run, now: &mut Progress) -> Option<()> {
    // Another processor may round the loss differently.
    let alike = (saved.run.first_loss - run.first_loss).abs() <= 1e-5 * (1.0 + run.first_loss.abs());
    [now.steps, now.turns, now.stale] = saved.counters;
    now.best = saved.least_loss.map(|loss| (loss, now.weights.clone()));
    let (counts, matrices) = now.state();
    (alike
        && (saved.run.steps, saved.run.seed, saved.run.data) == (run.steps, run.seed, run.data)
        && shapes(&matrices) == saved.shapes)
        .then(|| {
            counts.into_iter().zip(saved.counts).for_each(|(count, saved)| *count = saved);
            matrices.into_iter().zip(saved.values).for_each(|(matrix, values)| matrix.data = values);
        })
}
