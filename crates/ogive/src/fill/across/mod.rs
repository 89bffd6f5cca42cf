//! Borrowing across series: each value's estimate from other series at the same moment.
//!
//! Every track gets a Gaussian of its own over its best neighbours. Work is therefore linear in the
//! number of series, and a series that has no useful neighbour borrows nothing.

mod block;
mod common;
mod gaussian;
mod search;
mod tracks;

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model_file::{Arrays, Damage, Stored, ensure};
use crate::{Monitor, Result};
pub(super) use block::Estimate;
use block::{Block, Input};
pub(super) use common::Common;
pub(super) use search::Kinship;
use tracks::Track;
pub(super) use tracks::Tracks;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Neighbours {
    places: Vec<String>,
    /// Tracks at each place.
    columns: usize,
    /// For each track.
    blocks: Vec<Option<Block>>,
}

/// For each track, the estimate at each of its moments by a block that was fitted without them.
pub(super) type OutOfFold = Vec<Vec<Estimate>>;

impl Neighbours {
    pub fn fit(tracks: &Tracks, kinship: Kinship, monitor: &dyn Monitor) -> Result<(Self, OutOfFold)> {
        monitor.begin("Relating series", tracks.all.len());
        let candidates = search::candidates(tracks, kinship, monitor)?;
        let fit = |(track, inputs): (usize, Vec<Input>)| {
            let fitted = Block::fit(tracks, track, &inputs, kinship.stride);
            monitor.step().map(|()| fitted.map_or((None, Vec::new()), |(block, estimates)| (Some(block), estimates)))
        };
        let (blocks, out_of_fold) = candidates.into_par_iter().enumerate().map(fit).collect::<Result<_>>()?;
        Ok((Self { places: tracks.places.clone(), columns: tracks.columns, blocks }, out_of_fold))
    }

    pub fn suits(&self, columns: usize) -> bool {
        self.columns == columns
    }

    /// How many tracks borrow from others.
    pub fn borrowers(&self) -> usize {
        self.blocks.iter().flatten().count()
    }

    /// Renumbers `tracks` to this model's places. None if it has a place that the model never met.
    pub fn align(&self, tracks: &Tracks) -> Option<Tracks> {
        let numbers: HashMap<&String, usize> = self.places.iter().zip(0..).collect();
        let order: Vec<Option<usize>> = tracks.places.iter().map(|place| numbers.get(place).copied()).collect();
        let is_empty = |tracks: &[Track]| tracks.iter().all(|track| track.values.is_empty());
        let met = order
            .iter()
            .zip(tracks.all.chunks(self.columns))
            .all(|(known, tracks)| known.is_some() || is_empty(tracks));
        met.then(|| tracks.renumbered(&self.places, &order))
    }

    /// A track's usual error, if it borrows.
    pub fn usual_error(&self, track: usize) -> Option<f64> {
        self.blocks[track].as_ref().map(|block| block.usual_error)
    }

    /// A track's estimates at ascending moments. They never use its own value at that moment.
    pub fn estimates(&self, tracks: &Tracks, track: usize, moments: &[i64]) -> Vec<Estimate> {
        match &self.blocks[track] {
            Some(block) => block.estimates(tracks, moments),
            None => vec![Estimate::NONE; moments.len()],
        }
    }
}

impl Stored for Neighbours {
    fn store(&self, arrays: &mut Arrays) {
        let all: Vec<f32> = self.blocks.iter().flatten().flat_map(|block| &block.precision).copied().collect();
        arrays.put("neighbours.precisions".into(), [1, all.len()], &all);
    }

    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage> {
        let tracks = self.blocks.len();
        let sound = self.blocks.iter().flatten().all(|block| block.is_sound(tracks));
        ensure(sound && self.places.len().checked_mul(self.columns) == Some(tracks), "list of neighbours")?;
        let count = self.blocks.iter().flatten().map(|block| block.width().pow(2)).sum();
        let mut all = arrays.get::<f32>("neighbours.precisions", [1, count])?.into_iter();
        self.blocks
            .iter_mut()
            .flatten()
            .for_each(|block| block.precision = all.by_ref().take(block.width().pow(2)).collect());
        Ok(())
    }
}
