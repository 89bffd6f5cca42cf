//! A Gaussian over rows with blanks, fitted by expectation-maximisation.
//!
//! A row ends in a constant 1, which stands in for the means. With P the inverse of the rows' second
//! moments, blanks b given the rest r are N(-P_bb^-1 P_br x_r, P_bb^-1).

use std::array::from_fn;

use faer::{Mat, MatRef};

use crate::linalg::{Cholesky, dot, product};
use crate::ops::simd::vectorised;
use crate::statistics::mean;

pub(super) const FOLDS: usize = 8;
const ROUNDS: usize = 2;
const LANES: usize = 8;

pub(super) struct Gaussian {
    /// Each fold's sum of E[x x'].
    folds: Vec<Mat<f64>>,
    ridge: f64,
    /// Consecutive rows in one fold. Three stretches make a fold, so neighbours seldom vouch for each other.
    pub stretch: usize,
}

impl Gaussian {
    /// Rows are standardised. The first entry is never blank, and the ridge is the best for predicting it.
    pub fn fit(rows: &[f64], width: usize) -> Option<Self> {
        let stretch = (rows.len() / width).div_ceil(3 * FOLDS);
        let mut gaussian = Self { folds: expected_moments(rows, width, stretch, None), ridge: 0.01, stretch };
        for _ in 0..ROUNDS {
            gaussian.folds = expected_moments(rows, width, stretch, Some(&gaussian.precision(None)?));
            gaussian.ridge = best_ridge(&gaussian.folds, gaussian.ridge);
        }
        Some(gaussian)
    }

    /// P, from all the folds or all but one.
    pub fn precision(&self, without: Option<usize>) -> Option<Vec<f64>> {
        let inverse = factor(&total(&self.folds), without.map(|fold| &self.folds[fold]), self.ridge)?.inverse();
        Some((0..inverse.ncols()).flat_map(|column| inverse.col_as_slice(column)).copied().collect())
    }
}

/// Replaces a row's blanks by their conditional means.
pub(super) struct Completer<'a> {
    precision: &'a [f64],
    blanks: Vec<usize>,
    earlier: Vec<usize>,
    /// Of the blanks, with each row padded to whole vectors. It is kept while they stay the same.
    covariance: Vec<[f64; LANES]>,
    scratch: Vec<[f64; LANES]>,
}

impl<'a> Completer<'a> {
    pub fn new(precision: &'a [f64]) -> Self {
        Self { precision, blanks: Vec::new(), earlier: Vec::new(), covariance: Vec::new(), scratch: Vec::new() }
    }

    /// The covariances of one blank, counted from the left, with each of the others.
    #[inline(always)]
    pub fn covariances(&self, blank: usize) -> &[f64] {
        let vectors = self.blanks.len().div_ceil(LANES);
        self.covariance[blank * vectors..][..vectors].as_flattened()
    }

    #[inline(always)]
    pub fn complete(&mut self, row: &mut [f64]) {
        let width = row.len();
        std::mem::swap(&mut self.blanks, &mut self.earlier);
        self.blanks.resize(width, 0);
        let mut count = 0;
        for (column, value) in row.iter().enumerate() {
            self.blanks[count] = column;
            count += usize::from(value.is_nan());
        }
        self.blanks.truncate(count);
        row.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value });
        if self.blanks != self.earlier {
            self.invert(width);
        }
        self.scratch.fill([0.0; LANES]);
        let vectors = self.scratch.len();
        for (&blank, covariances) in self.blanks.iter().zip(self.covariance.chunks_exact(vectors.max(1))) {
            subtract(&mut self.scratch, dot(&self.precision[blank * width..][..width], row), covariances);
        }
        self.blanks.iter().zip(self.scratch.as_flattened()).for_each(|(&blank, &mean)| row[blank] = mean);
    }

    /// Gauss-Jordan inversion of P_bb. At a handful of rows, a library call would cost more than the work.
    #[inline(always)]
    fn invert(&mut self, width: usize) {
        let (count, vectors) = (self.blanks.len(), self.blanks.len().div_ceil(LANES));
        self.covariance.clear();
        self.covariance.resize(count * vectors, [0.0; LANES]);
        self.scratch.resize(vectors, [0.0; LANES]);
        for (row, &i) in self.covariance.chunks_exact_mut(vectors.max(1)).zip(&self.blanks) {
            let from = &self.precision[i * width..][..width];
            row.as_flattened_mut().iter_mut().zip(&self.blanks).for_each(|(entry, &j)| *entry = from[j]);
        }
        for p in 0..count {
            let (vector, lane) = (p / LANES, p % LANES);
            let inverse = 1.0 / self.covariance[p * vectors + vector][lane];
            // With 1 + 1 / pivot in its place, one subtraction also turns column p into the inverse's.
            for (at, (to, from)) in self.scratch.iter_mut().zip(&self.covariance[p * vectors..]).enumerate() {
                *to = from_fn(|l| if at * LANES + l == p { 1.0 + inverse } else { from[l] * inverse });
            }
            for row in self.covariance.chunks_exact_mut(vectors) {
                let factor = row[vector][lane];
                subtract(row, factor, &self.scratch);
            }
            for (at, (to, from)) in self.covariance[p * vectors..].iter_mut().zip(&self.scratch).enumerate() {
                *to = from_fn(|l| if at * LANES + l == p { inverse } else { from[l] });
            }
        }
    }
}

/// to -= factor * from.
#[inline(always)]
fn subtract(to: &mut [[f64; LANES]], factor: f64, from: &[[f64; LANES]]) {
    match (to, from) {
        ([to], [from]) => *to = from_fn(|l| to[l] - factor * from[l]),
        ([to, to_next], [from, from_next]) => {
            (*to, *to_next) = (from_fn(|l| to[l] - factor * from[l]), from_fn(|l| to_next[l] - factor * from_next[l]));
        }
        (to, from) => {
            to.as_flattened_mut().iter_mut().zip(from.as_flattened()).for_each(|(to, from)| *to -= factor * from)
        }
    }
}

/// Each fold's sum of E[x x']. Without a precision, blanks are guessed from the first entry.
fn expected_moments(rows: &[f64], width: usize, stretch: usize, precision: Option<&[f64]>) -> Vec<Mat<f64>> {
    let some = || rows.chunks(width).step_by((rows.len() / width / 400).max(1));
    let slope = |column: usize| mean(some().map(|row| row[0] * row[column])).clamp(-1.0, 1.0);
    let slopes = (0..if precision.is_none() { width } else { 0 }).map(slope);
    let slopes: Vec<f64> = slopes.map(|slope| if slope.is_nan() { 0.0 } else { slope }).collect();
    let mut completer = precision.map(Completer::new);
    let (mut folds, mut filled) = (vec![Mat::<f64>::zeros(width, width); FOLDS], Vec::new());
    for (at, rows) in rows.chunks(stretch * width).enumerate() {
        let sum = &mut folds[at % FOLDS];
        rows.clone_into(&mut filled);
        vectorised!(for row in filled.chunks_mut(width) {
            let Some(completer) = &mut completer else {
                let first = row[0];
                for (column, value) in row.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                    *value = slopes[column] * first;
                    sum[(column, column)] += 1.0 - slopes[column].powi(2);
                }
                continue;
            };
            completer.complete(row);
            for (blank, &j) in completer.blanks.iter().enumerate() {
                let column = sum.col_as_slice_mut(j);
                completer
                    .blanks
                    .iter()
                    .zip(completer.covariances(blank))
                    .for_each(|(&i, covariance)| column[i] += covariance);
            }
        });
        let x = MatRef::from_column_major_slice(&filled, width, filled.len() / width);
        *sum += product(x, x.transpose());
    }
    folds
}

/// The factor of the mean second moments of all folds but one, with a ridge on all but the constant.
fn factor(total: &Mat<f64>, without: Option<&Mat<f64>>, ridge: f64) -> Option<Cholesky> {
    let mut moments = without.map_or_else(|| total.clone(), |fold| total - fold);
    let last = moments.nrows() - 1;
    let rows = moments[(last, last)];
    moments *= 1.0 / rows;
    (0..last).for_each(|i| moments[(i, i)] += ridge);
    Cholesky::new(moments.as_ref()).ok()
}

fn total(folds: &[Mat<f64>]) -> Mat<f64> {
    folds[1..].iter().fold(folds[0].clone(), |sum, fold| sum + fold)
}

/// Walks from `start` to the ridge with the least squared error out of fold. The folds' moments give it exactly.
fn best_ridge(folds: &[Mat<f64>], start: f64) -> f64 {
    let total = total(folds);
    let unit: Vec<f64> = (0..total.nrows()).map(|i| f64::from(i == 0)).collect();
    let error = |ridge: f64| {
        let of_fold = |fold: &Mat<f64>| {
            // P's first column, over its first entry, turns a row into its first entry's residual.
            let w = factor(&total, Some(fold), ridge)?.solve(&unit);
            Some((0..w.len()).map(|j| w[j] * dot(fold.col_as_slice(j), &w)).sum::<f64>() / (w[0] * w[0]))
        };
        folds.iter().map(of_fold).sum::<Option<f64>>().unwrap_or(f64::MAX)
    };
    let mut best = (start, error(start));
    for step in [1.0 / 3.0, 3.0] {
        while (1e-5..10.0).contains(&(best.0 * step)) {
            let next = (best.0 * step, error(best.0 * step));
            if next.1 >= best.1 {
                break;
            }
            best = next;
        }
        if best.0 != start {
            break;
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    #[test]
    fn completes_a_row_as_the_covariance_form_does() {
        let mut random = Random::new(0, Stream::Tasks, 0);
        let root = Mat::from_fn(24, 40, |_, _| random.normal());
        let covariance = product(root.as_ref(), root.transpose());
        let inverse = Cholesky::new(covariance.as_ref()).unwrap().inverse();
        let precision: Vec<f64> = (0..24).flat_map(|column| inverse.col_as_slice(column)).copied().collect();
        let mut completer = Completer::new(&precision);
        for blanks in [3, 3, 0, 11, 20] {
            let mut row: Vec<f64> = (0..24).map(|at| if at < blanks { f64::NAN } else { random.normal() }).collect();
            let given = Cholesky::new(covariance.submatrix(blanks, blanks, 24 - blanks, 24 - blanks)).unwrap();
            completer.complete(&mut row);
            for blank in 0..blanks {
                let weights = given.solve(&covariance.col_as_slice(blank)[blanks..]);
                let left = covariance[(0, blank)] - dot(&weights, &covariance.col_as_slice(0)[blanks..]);
                assert!((row[blank] - dot(&weights, &row[blanks..])).abs() < 1e-9);
                assert!((completer.covariances(blank)[0] - left).abs() < 1e-9);
            }
        }
    }
}
