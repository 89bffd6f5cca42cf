//! SOAP (Vyas and others, 2024): Adam, run along the principal axes of a matrix's gradients.
//!
//! It undoes correlations among a layer's inputs and among its outputs, which tables are full of.

use crate::ops::Matrix;
use crate::ops::simd::{add_scaled, dot, vectorised};

/// A longer side is left unrotated, since its axes would cost more than the layer.
const LONGEST_SIDE: usize = 128;
/// Steps between updates of the covariances, and of the axes.
const OBSERVE_EVERY: i32 = 2;
const REFRESH_EVERY: i32 = 20;

/// The principal axes of the rows, or of the columns.
struct Side {
    covariance: Matrix,
    /// One axis in each row.
    axes: Matrix,
    inverse: Matrix,
}

impl Side {
    fn new(size: usize) -> Option<Self> {
        let start = || Self {
            covariance: Matrix::zeros(size, size),
            axes: Matrix::identity(size),
            inverse: Matrix::identity(size),
        };
        (2..=LONGEST_SIDE).contains(&size).then(start)
    }

    fn observe(&mut self, covariance: &Matrix) {
        self.covariance.scale(0.95);
        self.covariance.add_scaled(1.0, covariance);
    }

    /// One round of orthogonal iteration. Returns the map from the old coordinates to the new.
    fn refresh(&mut self) -> Matrix {
        let size = self.axes.rows;
        let mut images = self.axes.times(&self.covariance);
        images.scale(1.0 / (self.covariance.data.iter().step_by(size + 1).sum::<f32>() + 1e-30));
        // The ridge keeps the axes that no gradient has touched.
        images.add_scaled(1e-6, &self.axes);
        let strengths: Vec<f32> = (0..size).map(|axis| dot(images.row(axis), self.axes.row(axis))).collect();
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
        self.axes = orthonormalised(images.rows_at(&order));
        let change = self.axes.times(&self.inverse);
        self.inverse = self.axes.transposed();
        change
    }
}

/// Modified Gram-Schmidt on the rows.
fn orthonormalised(mut rows: Matrix) -> Matrix {
    let size = rows.cols;
    vectorised!(for at in 0..rows.rows {
        let (axis, later) = rows.data[at * size..].split_at_mut(size);
        let length = dot(axis, axis).sqrt().max(1e-18);
        axis.iter_mut().for_each(|entry| *entry /= length);
        for row in later.chunks_exact_mut(size) {
            add_scaled(row, -dot(row, axis), axis);
        }
    });
    rows
}

pub(super) struct Rotation {
    left: Option<Side>,
    right: Option<Side>,
}

impl Rotation {
    pub fn new(rows: usize, cols: usize) -> Self {
        Self { left: Side::new(rows), right: Side::new(cols) }
    }

    pub fn state(&mut self) -> impl Iterator<Item = &mut Matrix> {
        let sides = self.left.iter_mut().chain(&mut self.right);
        sides.flat_map(|Side { covariance, axes, inverse }| [covariance, axes, inverse])
    }

    /// Learns from a step's gradient. When the axes move, Adam's moments move with them.
    pub fn follow(&mut self, gradient: &Matrix, step: i32, mean: &mut Matrix, square: &mut Matrix) {
        let refresh = step < 4 || step % REFRESH_EVERY == 0;
        if !refresh && step % OBSERVE_EVERY != 0 {
            return;
        }
        let squared = |mut change: Matrix| {
            change.data.iter_mut().for_each(|entry| *entry = *entry * *entry + 1e-12);
            change
        };
        if let Some(left) = &mut self.left {
            left.observe(&gradient.times_transposed(gradient));
            if refresh {
                let change = left.refresh();
                (*mean, *square) = (change.times(mean), squared(change).times(square));
            }
        }
        if let Some(right) = &mut self.right {
            right.observe(&gradient.transposed_times(gradient));
            if refresh {
                let change = right.refresh().transposed();
                (*mean, *square) = (mean.times(&change), square.times(&squared(change)));
            }
        }
    }

    /// A gradient's coordinates along the axes.
    pub fn rotate(&self, matrix: Matrix) -> Matrix {
        let matrix = self.left.iter().fold(matrix, |matrix, left| left.axes.times(&matrix));
        self.right.iter().fold(matrix, |matrix, right| matrix.times(&right.inverse))
    }

    pub fn restore(&self, matrix: Matrix) -> Matrix {
        let matrix = self.left.iter().fold(matrix, |matrix, left| left.inverse.times(&matrix));
        self.right.iter().fold(matrix, |matrix, right| matrix.times(&right.axes))
    }
}
