//! Rearranging rows and columns.

use super::simd::{add_scaled, append, vectorised};
use super::{Matrix, Tensor};

/// The index of a row of zeros.
pub const ABSENT: u32 = u32::MAX;

/// Appends the indexed pieces of `from`, each as long as `zeros`.
pub(super) fn append_pieces(to: &mut Vec<f32>, from: &[f32], index: &[u32], zeros: &[f32]) {
    let width = zeros.len();
    vectorised!({
        // A local vector keeps its length in a register.
        let mut out = std::mem::take(to);
        for &piece in index {
            append(&mut out, if piece == ABSENT { zeros } else { &from[piece as usize * width..][..width] });
        }
        *to = out;
    });
}

/// Adds each piece of `from` to the indexed piece of `to`.
pub(super) fn scatter_pieces(to: &mut [f32], from: &[f32], index: &[u32], width: usize) {
    vectorised!(for (at, &piece) in index.iter().enumerate() {
        if piece != ABSENT {
            add_scaled(&mut to[piece as usize * width..][..width], 1.0, &from[at * width..][..width]);
        }
    });
}

/// A share of one row that goes to another.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub from: u32,
    pub to: u32,
    pub weight: f32,
}

impl Tensor {
    /// The indexed rows.
    pub fn select(&self, rows: Vec<u32>) -> Self {
        if let Some(gpu) = self.gpu_holding() {
            return gpu.pick(self, rows, self.cols, None);
        }
        let mut data = Vec::with_capacity(rows.len() * self.cols);
        append_pieces(&mut data, &self.data, &rows, &vec![0.0; self.cols]);
        Self::record(Matrix::new(rows.len(), self.cols, data), &[self], move |gradient, to| {
            if let Some(sum) = to.of(0) {
                scatter_pieces(&mut sum.data, &gradient.data, &rows, gradient.cols);
            }
        })
    }

    /// Views `source` as rows of self's width, and adds the indexed one to each row of self, in place.
    pub fn plus_rows(mut self, source: &Self, index: Vec<u32>) -> Self {
        assert_eq!(index.len(), self.rows);
        if let Some(gpu) = self.gpu_holding().or(source.gpu_holding()) {
            return gpu.pick(source, index, self.cols, Some(&self));
        }
        let (width, sum) = (self.cols, self.value.edit());
        vectorised!(for (row, &from) in index.iter().enumerate() {
            if from != ABSENT {
                add_scaled(sum.row_mut(row), 1.0, &source.data[from as usize * width..][..width]);
            }
        });
        Self::record(self.value.clone(), &[&self, source], move |gradient, to| {
            if let Some(sum) = to.of(1) {
                scatter_pieces(&mut sum.data, &gradient.data, &index, width);
            }
            to.add(0, gradient);
        })
    }

    /// self + other, in place.
    pub fn onto(self, other: &Self) -> Self {
        self.plus_rows(other, (0..other.rows as u32).collect())
    }

    /// `rows` weighted sums of self's rows.
    pub fn blend(&self, shares: Vec<Share>, rows: usize) -> Self {
        if let Some(gpu) = self.gpu_holding() {
            return gpu.blend(self, shares, rows);
        }
        let mut out = Matrix::zeros(rows, self.cols);
        vectorised!(for share in &shares {
            add_scaled(out.row_mut(share.to as usize), share.weight, self.row(share.from as usize));
        });
        Self::record(out, &[self], move |gradient, to| {
            let Some(sum) = to.of(0) else { return };
            vectorised!(for share in &shares {
                add_scaled(sum.row_mut(share.from as usize), share.weight, gradient.row(share.to as usize));
            });
        })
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
    fn rows_are_picked_added_and_blended_and_absent_ones_are_zero() {
        let x = Tensor::constant(Matrix::new(2, 2, vec![1.0, 2.0, 3.0, 4.0]));
        assert_eq!(x.select(vec![1, ABSENT]).beside(&x).data, [3.0, 4.0, 1.0, 2.0, 0.0, 0.0, 3.0, 4.0]);
        assert_eq!(x.clone().plus_rows(&x, vec![ABSENT, 0]).data, [1.0, 2.0, 4.0, 6.0]);
        assert_eq!(x.blend(shares(), 2).data, [0.0, 0.0, -2.5, -3.0]);
    }

    fn shares() -> Vec<Share> {
        vec![Share { from: 0, to: 1, weight: 0.5 }, Share { from: 1, to: 1, weight: -1.0 }]
    }

    #[test]
    fn gradients() {
        let inputs = [random(3, 17, 1), random(2, 34, 2), random(2, 3, 3)];
        assert_gradients(&inputs, |t| {
            let picked = t[0].select(vec![2, 2, ABSENT]).plus_rows(&t[1], vec![3, ABSENT, 3]);
            picked.blend(shares(), 2).beside(&t[2])
        });
    }
}
