//! Made-up data from a named prior.

use ogive_data::Values;
use rayon::prelude::*;

use crate::random::{Random, Stream};
use crate::{Error, Prior, Result, Table};

const MOST_ROWS: usize = 100_000_000;

/// A table of `task`, `x` and `y`: `points` values of each of `tasks` functions, in the order of x.
pub fn simulate(prior: Prior, tasks: usize, points: usize, seed: u64) -> Result<Table> {
    if !(1..=MOST_ROWS).contains(&tasks.saturating_mul(points)) {
        return Err(Error::Usage(format!("--tasks times --points must be from 1 to {MOST_ROWS}")));
    }
    let function = |task: usize| {
        let mut random = Random::new(seed, Stream::Tasks, task);
        let mut x: Vec<f64> = (0..points).map(|_| random.between(-prior.half_width(), prior.half_width())).collect();
        x.sort_by(f64::total_cmp);
        let y = prior.functions(&x, 1, &mut random)?.remove(0);
        Ok((x, y))
    };
    let (x, y): (Vec<Vec<f64>>, Vec<Vec<f64>>) = (0..tasks).into_par_iter().map(function).collect::<Result<_>>()?;
    let task = Values::Integers((0..tasks * points).map(|row| Some((row / points) as i128)).collect());
    let columns = [("task", task), ("x", Values::Numbers(x.concat())), ("y", Values::Numbers(y.concat()))];
    Ok(Table::of_values(&prior.to_string(), columns.map(|(name, values)| (name.into(), values)).into())?)
}
