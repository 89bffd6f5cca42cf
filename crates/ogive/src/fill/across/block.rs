//! One track and its inputs as a joint Gaussian, fitted by expectation-maximisation.
//!
//! A row is the track's value, its inputs and a constant 1, which stands in for the means. With P the
//! inverse of the rows' second moments, blanks b given the rest r are N(-P_bb^-1 P_br x_r, P_bb^-1).

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use super::Tracks;
use super::tracks::LEAST_VALUES;
use crate::linalg::{Cholesky, dot, product};
use crate::ops::simd::vectorised;
use crate::statistics::{Scale, mean, spread_out};

const FOLDS: usize = 8;
const ROUNDS: usize = 3;
const MOST_ROWS: usize = 6000;
/// A block must leave less than this share of the variance unexplained, out of fold.
const USEFUL: f64 = 0.95;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    pub track: usize,
    pub lag: i8,
}

/// In the track's own units. NaN where no input has a value at that moment.
#[derive(Clone, Copy, Debug)]
pub(in crate::fill) struct Estimate {
    pub mean: f64,
    pub spread: f64,
}

impl Estimate {
    pub const NONE: Self = Self { mean: f64::NAN, spread: f64::NAN };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Block {
    inputs: Vec<Input>,
    /// The track's, then each input's.
    scales: Vec<Scale>,
    /// Out of fold: the root mean squared error, and its ratio to the spread that the Gaussian claims.
    pub usual_error: f64,
    inflation: f64,
    #[serde(skip)]
    pub precision: Vec<f32>,
}

impl Block {
    pub fn width(&self) -> usize {
        self.inputs.len() + 2
    }

    pub fn is_sound(&self, tracks: usize) -> bool {
        self.inputs.len() < 1000
            && self.inputs.iter().all(|input| input.track < tracks)
            && self.scales.len() == self.inputs.len() + 1
            && self.usual_error > 0.0
    }

    /// The block, and its out-of-fold estimate at each of the track's moments. None if it would not help.
    pub fn fit(tracks: &Tracks, track: usize, inputs: Vec<Input>) -> Option<(Self, Vec<Estimate>)> {
        let own = &tracks.all[track];
        let chosen = spread_out(own.values.len(), MOST_ROWS);
        let moments: Vec<i64> = chosen.clone().map(|at| own.moments[at]).collect();
        let mut block = Self::with_usable(tracks, &moments, inputs, Scale::measure(own.values.iter().copied()))?;
        let (width, scale) = (block.width(), block.scales[0]);
        let mut rows = block.rows(tracks, &moments);
        rows.chunks_mut(width).zip(chosen).for_each(|(row, at)| row[0] = scale.standardise(own.values[at]));

        // Three stretches of time make a fold, so that neighbouring rows seldom vouch for each other.
        let stretch = moments.len().div_ceil(3 * FOLDS);
        let (mut ridge, mut folds) = (0.01, expected_moments(&rows, width, stretch, None));
        for _ in 0..ROUNDS {
            folds = expected_moments(&rows, width, stretch, Some(&precision(&folds, None, ridge)?));
            ridge = best_ridge(&folds, ridge);
        }
        block.precision = precision(&folds, None, ridge)?.iter().map(|&entry| entry as f32).collect();

        let held_out: Vec<_> = (0..FOLDS).map(|fold| precision(&folds, Some(fold), ridge)).collect::<Option<_>>()?;
        let stretches =
            own.moments.chunks((stretch * own.moments.len()).div_ceil(moments.len())).zip(held_out.iter().cycle());
        let mut estimates: Vec<_> =
            stretches.flat_map(|(moments, precision)| block.estimates_by(precision, tracks, moments)).collect();
        let errors =
            || estimates.iter().zip(&own.values).map(|(estimate, value)| (value - estimate.mean, estimate.spread));
        block.usual_error = mean(errors().map(|(error, _)| error * error)).sqrt().max(1e-6 * scale.spread);
        block.inflation = mean(errors().map(|(error, spread)| (error / spread).powi(2))).sqrt().max(1e-3);
        estimates.iter_mut().for_each(|estimate| estimate.spread *= block.inflation);
        ((block.usual_error / scale.spread).powi(2) < USEFUL).then_some((block, estimates))
    }

    /// Keeps the inputs that vary where the track has values.
    fn with_usable(tracks: &Tracks, moments: &[i64], inputs: Vec<Input>, own: Scale) -> Option<Self> {
        let usable = |input: Input| {
            let values: Vec<f64> = input.values(tracks, moments).filter(|value| !value.is_nan()).collect();
            let scale = Scale::measure(values.iter().copied());
            (values.len() >= LEAST_VALUES.max(moments.len() / 10) && scale.spread > 0.0).then_some((input, scale))
        };
        let (inputs, mut scales): (Vec<Input>, Vec<Scale>) = inputs.into_iter().filter_map(usable).unzip();
        scales.insert(0, own);
        let sound = own.spread > 0.0 && inputs.iter().any(|input| input.lag == 0);
        sound.then_some(Self { inputs, scales, usual_error: 0.0, inflation: 1.0, precision: Vec::new() })
    }

    /// A row for each moment, with the track's own value blank.
    fn rows(&self, tracks: &Tracks, moments: &[i64]) -> Vec<f64> {
        let width = self.width();
        let mut rows = [vec![f64::NAN; width - 1], vec![1.0]].concat().repeat(moments.len());
        for (column, (input, scale)) in (1..).zip(self.inputs.iter().zip(&self.scales[1..])) {
            let inverse = 1.0 / scale.spread;
            for (row, value) in rows.chunks_exact_mut(width).zip(input.values(tracks, moments)) {
                row[column] = (value - scale.centre) * inverse;
            }
        }
        rows
    }

    pub fn estimates(&self, tracks: &Tracks, moments: &[i64]) -> Vec<Estimate> {
        let precision: Vec<f64> = self.precision.iter().map(|&entry| entry.into()).collect();
        moments.chunks(256).flat_map(|moments| self.estimates_by(&precision, tracks, moments)).collect()
    }

    fn estimates_by(&self, precision: &[f64], tracks: &Tracks, moments: &[i64]) -> Vec<Estimate> {
        let (mut completer, scale) = (Completer::new(precision), self.scales[0]);
        let mut estimates = vec![Estimate::NONE; moments.len()];
        vectorised!(for (row, estimate) in self.rows(tracks, moments).chunks_mut(self.width()).zip(&mut estimates) {
            if self.inputs.iter().zip(&row[1..]).any(|(input, value)| input.lag == 0 && !value.is_nan()) {
                completer.complete(row);
                let spread = self.inflation * scale.spread * completer.covariance[0].sqrt();
                *estimate = Estimate { mean: scale.restore(row[0]), spread };
            }
        });
        estimates
    }
}

impl Input {
    fn values(self, tracks: &Tracks, moments: &[i64]) -> impl Iterator<Item = f64> {
        tracks.all[self.track].at(moments.iter().map(move |moment| moment + i64::from(self.lag)))
    }
}

/// Replaces a row's blanks by their conditional means.
struct Completer<'a> {
    precision: &'a [f64],
    blanks: Vec<usize>,
    /// Of the blanks. It is kept while they stay the same.
    covariance: Vec<f64>,
    earlier: Vec<usize>,
    scratch: Vec<f64>,
}

impl<'a> Completer<'a> {
    fn new(precision: &'a [f64]) -> Self {
        Self { precision, blanks: Vec::new(), covariance: Vec::new(), earlier: Vec::new(), scratch: Vec::new() }
    }

    #[inline(always)]
    fn complete(&mut self, row: &mut [f64]) {
        let (width, precision) = (row.len(), self.precision);
        std::mem::swap(&mut self.blanks, &mut self.earlier);
        self.blanks.resize(width, 0);
        let mut count = 0;
        for (column, value) in row.iter_mut().enumerate() {
            self.blanks[count] = column;
            count += usize::from(value.is_nan());
            *value = if value.is_nan() { 0.0 } else { *value };
        }
        self.blanks.truncate(count);
        if self.blanks != self.earlier {
            self.covariance.clear();
            self.blanks
                .iter()
                .for_each(|i| self.covariance.extend(self.blanks.iter().map(|j| precision[i * width + j])));
            invert(&mut self.covariance, count, &mut self.scratch);
        }
        self.scratch.clear();
        self.scratch.extend(self.blanks.iter().map(|i| dot(&precision[i * width..][..width], row)));
        for (at, &column) in self.blanks.iter().enumerate() {
            row[column] = -dot(&self.covariance[at * count..][..count], &self.scratch);
        }
    }
}

/// Gauss-Jordan inversion of a positive definite matrix. At a handful of rows, a library call would cost more.
#[inline(always)]
fn invert(a: &mut [f64], n: usize, pivot_row: &mut Vec<f64>) {
    for p in 0..n {
        let inverse = 1.0 / std::mem::replace(&mut a[p * n + p], 1.0);
        pivot_row.clear();
        pivot_row.extend(a[p * n..][..n].iter().map(|entry| entry * inverse));
        for row in a.chunks_exact_mut(n) {
            let factor = std::mem::take(&mut row[p]);
            row.iter_mut().zip(&*pivot_row).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
        a[p * n..][..n].copy_from_slice(pivot_row);
    }
}

/// Each fold's sum of E[x x']. Without a precision, blanks are first guessed from the track's own value.
fn expected_moments(rows: &[f64], width: usize, stretch: usize, precision: Option<&[f64]>) -> Vec<Mat<f64>> {
    let slope = |column: usize| mean(rows.chunks(width).map(|row| row[0] * row[column])).clamp(-1.0, 1.0);
    let slopes: Vec<f64> = if precision.is_none() { (0..width).map(slope).collect() } else { Vec::new() };
    let mut completer = precision.map(Completer::new);
    let (mut folds, mut filled) = (vec![Mat::<f64>::zeros(width, width); FOLDS], Vec::new());
    for (at, rows) in rows.chunks(stretch * width).enumerate() {
        let sum = &mut folds[at % FOLDS];
        rows.clone_into(&mut filled);
        vectorised!(for row in filled.chunks_mut(width) {
            let Some(completer) = &mut completer else {
                for column in 0..width {
                    if row[column].is_nan() {
                        row[column] = slopes[column] * row[0];
                        sum[(column, column)] += 1.0 - slopes[column].powi(2);
                    }
                }
                continue;
            };
            completer.complete(row);
            for (&j, covariances) in
                completer.blanks.iter().zip(completer.covariance.chunks(completer.blanks.len().max(1)))
            {
                let column = sum.col_as_slice_mut(j);
                completer.blanks.iter().zip(covariances).for_each(|(&i, covariance)| column[i] += covariance);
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

fn precision(folds: &[Mat<f64>], without: Option<usize>, ridge: f64) -> Option<Vec<f64>> {
    let inverse = factor(&total(folds), without.map(|fold| &folds[fold]), ridge)?.inverse();
    Some((0..inverse.ncols()).flat_map(|column| inverse.col_as_slice(column)).copied().collect())
}

/// Walks from `start` to the ridge with the least squared error out of fold. The folds' moments give it exactly.
fn best_ridge(folds: &[Mat<f64>], start: f64) -> f64 {
    let total = total(folds);
    let unit: Vec<f64> = (0..total.nrows()).map(|i| f64::from(i == 0)).collect();
    let error = |ridge: f64| {
        let of_fold = |fold: &Mat<f64>| {
            // P's first column, over its first entry, turns a row into the track's residual.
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

    #[test]
    fn completes_a_row_as_the_covariance_form_does() {
        let covariance = faer::mat![[2.0, 0.6, 0.9], [0.6, 1.0, 0.3], [0.9, 0.3, 1.5]];
        let precision = precision(&[&covariance * 1.0], None, 0.0).unwrap();
        let (mut completer, mut row) = (Completer::new(&precision), [f64::NAN, f64::NAN, 3.0]);
        completer.complete(&mut row);
        assert!((row[0] - 0.9 / 1.5 * 3.0).abs() < 1e-12 && (row[1] - 0.3 / 1.5 * 3.0).abs() < 1e-12);
        // `precision` divides by the last entry, which it takes for the count of rows.
        assert!((1.5 * completer.covariance[0] - (2.0 - 0.9 * 0.9 / 1.5)).abs() < 1e-12);
        assert!((1.5 * completer.covariance[1] - (0.6 - 0.9 * 0.3 / 1.5)).abs() < 1e-12);
    }
}
