//! Multi-head attention within each task, in one operation.
//!
//! Shares are held as keys by queries, so the softmax runs down columns and no query affects another.
//! They are computed for a few queries at a time, and again for the gradient, so memory stays linear.

use std::ops::Range;

use super::product::{View, product};
use super::simd::{add_scaled, append, exp, vectorised};
use super::{Matrix, Tensor};

/// The width of a head.
const HEAD: usize = 16;
/// 1 / sqrt(HEAD).
const SCALE: f32 = 0.25;
const QUERIES_AT_ONCE: usize = 128;

/// One head's columns, in some rows.
#[derive(Clone)]
struct Patch(Range<usize>, usize);

impl Patch {
    fn of<'a>(&self, matrix: &'a Matrix) -> View<'a> {
        let data = &matrix.data[self.0.start * matrix.cols + self.1..];
        View { data, rows: self.0.len(), cols: HEAD, row_stride: matrix.cols, col_stride: 1 }
    }

    fn copied(&self, matrix: &Matrix) -> Matrix {
        let mut data = Vec::with_capacity(self.0.len() * HEAD);
        vectorised!(for row in self.0.clone() {
            append(&mut data, &matrix.row(row)[self.1..][..HEAD]);
        });
        Matrix::new(self.0.len(), HEAD, data)
    }

    fn add_to(&self, matrix: &mut Matrix, scale: f32, part: &Matrix) {
        vectorised!(for (at, row) in self.0.clone().enumerate() {
            add_scaled(&mut matrix.row_mut(row)[self.1..][..HEAD], scale, part.row(at));
        });
    }
}

fn times(a: View, b: &Matrix) -> Matrix {
    product(None, a, &b.data, b.cols, false)
}

/// softmax(K Q' * SCALE) down each column.
fn shares(keys: View, queries: &Matrix, leaky: bool) -> Matrix {
    let mut shares = times(keys, &queries.transposed());
    let (mut tops, mut totals) = (vec![if leaky { 0.0 } else { f32::MIN }; shares.cols], vec![0.0; shares.cols]);
    vectorised!({
        for row in shares.data.chunks(shares.cols) {
            for (top, &score) in tops.iter_mut().zip(row) {
                *top = if score > *top { score } else { *top };
            }
        }
        for row in shares.data.chunks_mut(shares.cols) {
            for ((share, top), total) in row.iter_mut().zip(&tops).zip(&mut totals) {
                *share = exp(((*share - top) * SCALE).max(-30.0));
                *total += *share;
            }
        }
        for (total, top) in totals.iter_mut().zip(&tops) {
            *total = 1.0 / (*total + if leaky { exp(-top * SCALE) } else { 0.0 });
        }
        for row in shares.data.chunks_mut(shares.cols) {
            for (share, inverse) in row.iter_mut().zip(&totals) {
                *share *= inverse;
            }
        }
    });
    shares
}

/// Turns the gradient of the shares into that of the scores.
fn through_softmax(slopes: &mut Matrix, shares: &Matrix) {
    let mut means = vec![0.0; shares.cols];
    vectorised!({
        for row in 0..shares.rows {
            for ((mean, slope), share) in means.iter_mut().zip(slopes.row(row)).zip(shares.row(row)) {
                *mean += slope * share;
            }
        }
        for row in 0..shares.rows {
            for ((slope, mean), share) in slopes.row_mut(row).iter_mut().zip(&means).zip(shares.row(row)) {
                *slope = share * (*slope - mean);
            }
        }
    });
}

impl Tensor {
    /// Each row of self averages the values of its task. `tasks` holds the rows of each one's queries and keys.
    ///
    /// If `leaky`, there is one more key, with a score and a value of zero. With no keys the result is zero.
    pub fn attend(&self, keys: &Self, values: &Self, tasks: &[[Range<usize>; 2]], leaky: bool) -> Self {
        assert!(self.cols.is_multiple_of(HEAD) && self.cols == keys.cols && self.cols == values.cols);
        if let Some(gpu) = self.gpu_holding().or(keys.gpu_holding()) {
            return gpu.attend([self, keys, values], tasks, leaky);
        }
        let mut patches = Vec::new();
        for [asking, given] in tasks.iter().filter(|[_, given]| !given.is_empty()) {
            for first in asking.clone().step_by(QUERIES_AT_ONCE) {
                let asking = first..asking.end.min(first + QUERIES_AT_ONCE);
                let heads = (0..self.cols).step_by(HEAD);
                patches.extend(heads.map(|col| (Patch(asking.clone(), col), Patch(given.clone(), col))));
            }
        }
        let (q, k, v) = (self.value.clone(), keys.value.clone(), values.value.clone());
        let mut out = Matrix::zeros(q.rows, q.cols);
        for (asking, given) in &patches {
            let shares = shares(given.of(&k), &asking.copied(&q), leaky);
            asking.add_to(&mut out, 1.0, &times(given.of(&v).transposed(), &shares).transposed());
        }
        Self::record(out, &[self, keys, values], move |gradient, to| {
            let [mut dq, mut dk, mut dv] = [&q, &k, &v].map(|input| Matrix::zeros(input.rows, input.cols));
            for (asking, given) in &patches {
                let (queries, by_out) = (asking.copied(&q), asking.copied(&gradient));
                let shares = shares(given.of(&k), &queries, leaky);
                given.add_to(&mut dv, 1.0, &shares.times(&by_out));
                let mut slopes = times(given.of(&v), &by_out.transposed());
                through_softmax(&mut slopes, &shares);
                given.add_to(&mut dk, SCALE, &slopes.times(&queries));
                asking.add_to(&mut dq, SCALE, &times(given.of(&k).transposed(), &slopes).transposed());
            }
            [dq, dk, dv].into_iter().enumerate().for_each(|(input, slopes)| to.add(input, slopes));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_plain_loops() {
        let (q, k, v) = (random(140, 32, 1), random(9, 32, 2), random(9, 32, 3));
        let tasks = [[0..3, 0..4], [3..5, 4..4], [5..140, 4..9]];
        for leaky in [false, true] {
            let plain = |row, col: usize| {
                let [_, keys] = tasks.iter().find(|[asking, _]| asking.contains(&row)).unwrap();
                let head = col / 16 * 16..col / 16 * 16 + 16;
                let odds = |key| (head.clone().map(|c| q[(row, c)] * k[(key, c)]).sum::<f32>() / 4.0).exp();
                let total = keys.clone().map(odds).sum::<f32>() + f32::from(leaky);
                keys.clone().map(|key| odds(key) / total * v[(key, col)]).sum()
            };
            let [queries, keys, values] = [&q, &k, &v].map(|input| Tensor::constant(input.clone()));
            assert_close(&queries.attend(&keys, &values, &tasks, leaky), &Matrix::from_fn(140, 32, plain), 1e-5);
        }
    }

    #[test]
    fn gradients() {
        let inputs = [random(5, 32, 1), random(6, 32, 2), random(6, 32, 3)];
        for leaky in [false, true] {
            assert_gradients(&inputs, |t| t[0].attend(&t[1], &t[2], &[[0..2, 0..4], [2..5, 4..6]], leaky));
        }
    }
}
