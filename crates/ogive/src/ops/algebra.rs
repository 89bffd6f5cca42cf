//! Arithmetic on whole tensors, for the formulas of implicit processes.

use std::ops::Range;

use super::dense::add_rows;
use super::simd::{add_scaled, dot, vectorised};
use super::{Matrix, Tensor};

/// Combines each entry of `left` with its entry of `right`, which may be one row, one column or one number.
fn broadcast(left: &mut Matrix, right: &Matrix, combine: impl Fn(f32, f32) -> f32) {
    assert!([1, left.rows].contains(&right.rows) && [1, left.cols].contains(&right.cols));
    let same_shape = left.data.len() == right.data.len();
    let span = if same_shape || right.data.len() == 1 { left.data.len() } else { left.cols };
    vectorised!(for (at, part) in left.data.chunks_mut(span.max(1)).enumerate() {
        if same_shape || right.cols > 1 {
            part.iter_mut().zip(&right.data).for_each(|(a, &b)| *a = combine(*a, b));
        } else {
            let b = right.data[at];
            part.iter_mut().for_each(|a| *a = combine(*a, b));
        }
    });
}

/// Adds `terms` to `sum`, summing along each axis where `sum` has a single entry.
fn add_reduced(sum: &mut Matrix, terms: &Matrix) {
    if sum.data.len() == terms.data.len() {
        sum.add_scaled(1.0, terms);
    } else if sum.cols > 1 {
        add_rows(sum, terms);
    } else {
        let ones = vec![1.0; terms.data.len() / sum.rows];
        vectorised!(for (sum, part) in sum.data.iter_mut().zip(terms.data.chunks(ones.len().max(1))) {
            *sum += dot(part, &ones);
        });
    }
}

impl Matrix {
    pub fn filled(rows: usize, cols: usize, value: f32) -> Self {
        Self::new(rows, cols, vec![value; rows * cols])
    }

    pub fn identity(size: usize) -> Self {
        let mut out = Self::zeros(size, size);
        out.data.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 1.0);
        out
    }

    /// self * other', transposing whichever is cheaper: `other`, or self and the result.
    pub fn times_transposed(&self, other: &Self) -> Self {
        if self.data.len() + self.rows * other.rows < other.data.len() {
            return other.times(&self.transposed()).transposed();
        }
        self.times(&other.transposed())
    }

    /// The least and the greatest entry of each column.
    pub fn column_ranges(&self) -> Vec<(f32, f32)> {
        let mut ranges = vec![(f32::MAX, f32::MIN); self.cols];
        for row in 0..self.rows {
            ranges.iter_mut().zip(self.row(row)).for_each(|(range, &x)| *range = (range.0.min(x), range.1.max(x)));
        }
        ranges
    }

    /// The given rows, in the given order.
    pub fn rows_at(&self, rows: &[usize]) -> Self {
        let mut data = Vec::with_capacity(rows.len() * self.cols);
        rows.iter().for_each(|&row| data.extend_from_slice(self.row(row)));
        Self::new(rows.len(), self.cols, data)
    }
}

impl Tensor {
    pub fn scalar(value: f32) -> Self {
        Self::constant(Matrix::filled(1, 1, value))
    }

    /// The same values, through which no gradient flows.
    pub fn detached(&self) -> Self {
        Self::constant(self.value.clone())
    }

    /// self + other, where `other` may be one row, one column or one number.
    pub fn plus(&self, other: &Self) -> Self {
        self.plus_multiple(1.0, other)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus_multiple(-1.0, other)
    }

    /// self + factor * other.
    pub fn plus_multiple(&self, factor: f32, other: &Self) -> Self {
        let mut out = Matrix::clone(self);
        broadcast(&mut out, other, |a, b| a + factor * b);
        Self::record(out, &[self, other], move |gradient, to| {
            if let Some(sum) = to.of(1) {
                let mut term = Matrix::zeros(sum.rows, sum.cols);
                add_reduced(&mut term, &gradient);
                sum.add_scaled(factor, &term);
            }
            to.add(0, gradient);
        })
    }

    /// The product of each pair of entries. `other` may be one row, one column or one number.
    pub fn by(&self, other: &Self) -> Self {
        let mut out = Matrix::clone(self);
        broadcast(&mut out, other, |a, b| a * b);
        let (left, right) = (self.value.clone(), other.value.clone());
        Self::record(out, &[self, other], move |mut gradient, to| {
            if let Some(sum) = to.of(1) {
                let mut terms = gradient.clone();
                broadcast(&mut terms, &left, |a, b| a * b);
                add_reduced(sum, &terms);
            }
            broadcast(&mut gradient, &right, |a, b| a * b);
            to.add(0, gradient);
        })
    }

    /// The matrix product self * other.
    pub fn dot(&self, other: &Self) -> Self {
        self.dense(other, None, false)
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        Self::record(self.transposed(), &[self], |gradient, to| to.add(0, gradient.transposed()))
    }

    fn reduced(&self, rows: usize, factor: f32, cols: usize) -> Self {
        let mut out = Matrix::zeros(rows, cols);
        add_reduced(&mut out, self);
        out.scale(factor);
        Self::record(out, &[self], move |gradient, to| {
            if let Some(sum) = to.of(0) {
                broadcast(sum, &gradient, |a, b| a + factor * b);
            }
        })
    }

    /// The sum of the rows, as one row.
    pub fn row_sum(&self) -> Self {
        self.reduced(1, 1.0, self.cols)
    }

    /// The mean of the rows, as one row.
    pub fn row_mean(&self) -> Self {
        self.reduced(1, 1.0 / self.rows as f32, self.cols)
    }

    pub fn sum(&self) -> Self {
        self.reduced(1, 1.0, 1)
    }

    pub fn mean(&self) -> Self {
        self.reduced(1, 1.0 / self.data.len() as f32, 1)
    }

    /// The entries in the given rows and columns.
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let mut data = Vec::with_capacity(rows.len() * cols.len());
        rows.clone().for_each(|row| data.extend_from_slice(&self.row(row)[cols.clone()]));
        Self::record(Matrix::new(rows.len(), cols.len(), data), &[self], move |gradient, to| {
            let Some(sum) = to.of(0) else { return };
            vectorised!(for (at, row) in rows.enumerate() {
                add_scaled(&mut sum.row_mut(row)[cols.clone()], 1.0, gradient.row(at));
            });
        })
    }

    /// The rows of each part in turn.
    pub fn stacked(parts: &[Self]) -> Self {
        if let [only] = parts {
            return only.clone();
        }
        let (cols, heights): (usize, Vec<usize>) = (parts[0].cols, parts.iter().map(|part| part.rows).collect());
        let data = parts.iter().map(|part| &part.data[..]).collect::<Vec<_>>().concat();
        let out = Matrix::new(heights.iter().sum(), cols, data);
        Self::record(out, &parts.iter().collect::<Vec<_>>(), move |gradient, to| {
            let mut rest = &gradient.data[..];
            for (input, rows) in heights.into_iter().enumerate() {
                let part;
                (part, rest) = rest.split_at(rows * cols);
                to.add(input, Matrix::new(rows, cols, part.to_vec()));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn broadcasting_matches_plain_loops_and_has_gradients() {
        for (rows, cols) in [(3, 19), (1, 19), (3, 1), (1, 1)] {
            let inputs = [random(3, 19, 1), random(rows, cols, 2)];
            let formula = |t: &[Tensor]| t[0].by(&t[1]).plus_multiple(-0.5, &t[1]);
            let plain = |i, j| (inputs[0][(i, j)] - 0.5) * inputs[1][(i % rows, j % cols)];
            assert_close(&formula(&inputs.clone().map(Tensor::constant)), &Matrix::from_fn(3, 19, plain), 1e-6);
            assert_gradients(&inputs, formula);
        }
    }

    #[test]
    fn sums_and_rearrangements_match_their_definitions() {
        let x = Tensor::constant(Matrix::new(2, 3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
        assert_eq!((x.sum().data[0], x.mean().data[0]), (21.0, 3.5));
        assert_eq!(Tensor::stacked(&[x.row_sum(), x.row_mean()]).data, [5.0, 7.0, 9.0, 2.5, 3.5, 4.5]);
        assert_eq!(x.t().block(1..3, 1..2).data, [5.0, 6.0]);
        let (few, many) = (random(2, 30, 1), random(20, 30, 2));
        assert_close(&few.times_transposed(&many), &many.times_transposed(&few).transposed(), 1e-5);
        assert_gradients(&[random(4, 5, 1), random(4, 3, 2)], |t| {
            let product = t[0].t().dot(&t[1]);
            Tensor::stacked(&[product.block(1..4, 0..3), product.row_mean(), t[1].row_sum()]).plus(&t[0].mean())
        });
    }
}
