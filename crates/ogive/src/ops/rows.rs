//! Rearranging rows and columns. A convolution on any set of cells is a gather and a dense layer.

use super::simd::{add_scaled, vectorised};
use super::{Matrix, Tensor};

/// The index of a row of zeros.
pub const ABSENT: u32 = u32::MAX;

impl Tensor {
    /// Views self as pieces of `width` entries, and joins `per_row` of the indexed pieces into each row.
    pub fn gather(&self, index: Vec<u32>, width: usize, per_row: usize) -> Self {
        let mut out = Matrix::zeros(index.len() / per_row, per_row * width);
        let present = |&(_, &from): &(usize, &u32)| from != ABSENT;
        vectorised!(for (at, &from) in index.iter().enumerate().filter(present) {
            add_scaled(&mut out.data[at * width..][..width], 1.0, &self.data[from as usize * width..][..width]);
        });
        Self::record(out, &[self], move |gradient, to| {
            let Some(sum) = to.of(0) else { return };
            vectorised!(for (at, &from) in index.iter().enumerate().filter(present) {
                add_scaled(&mut sum.data[from as usize * width..][..width], 1.0, &gradient.data[at * width..][..width]);
            });
        })
    }

    /// The indexed rows.
    pub fn select(&self, rows: Vec<u32>) -> Self {
        self.gather(rows, self.cols, 1)
    }

    /// self's columns, then other's.
    pub fn beside(&self, other: &Self) -> Self {
        assert_eq!(self.rows, other.rows);
        let (left, right) = (self.cols, other.cols);
        let mut data = Vec::with_capacity(self.rows * (left + right));
        for row in 0..self.rows {
            data.extend_from_slice(self.row(row));
            data.extend_from_slice(other.row(row));
        }
        Self::record(Matrix::new(self.rows, left + right, data), &[self, other], move |gradient, to| {
            for (input, cols) in [0..left, left..left + right].into_iter().enumerate() {
                let Some(sum) = to.of(input) else { continue };
                vectorised!(for row in 0..sum.rows {
                    add_scaled(sum.row_mut(row), 1.0, &gradient.row(row)[cols.clone()]);
                });
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_gradients, random};
    use super::*;

    #[test]
    fn gather_joins_pieces_and_reads_absent_ones_as_zero() {
        let x = Tensor::constant(Matrix::new(2, 2, vec![1.0, 2.0, 3.0, 4.0]));
        assert_eq!(
            *x.gather(vec![1, ABSENT, 0, 1], 2, 2),
            Matrix::new(2, 4, vec![3.0, 4.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0])
        );
        assert_eq!(x.select(vec![1, 0]).beside(&x).data, [3.0, 4.0, 1.0, 2.0, 1.0, 2.0, 3.0, 4.0]);
    }

    #[test]
    fn gradients() {
        let inputs = [random(3, 34, 1), random(2, 3, 2)];
        assert_gradients(&inputs, |t| t[0].gather(vec![5, ABSENT, 0, 5], 17, 2).beside(&t[1]));
    }
}
