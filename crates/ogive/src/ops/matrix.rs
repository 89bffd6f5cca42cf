//! A dense, row-major f32 matrix.

use super::product::{View, product};
use super::simd::{add_scaled, dot, vectorised};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<f32>,
}

impl Matrix {
    pub fn new(rows: usize, cols: usize, data: Vec<f32>) -> Self {
        assert_eq!(data.len(), rows * cols);
        Self { rows, cols, data }
    }

    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::new(rows, cols, vec![0.0; rows * cols])
    }

    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut data = Vec::with_capacity(rows * cols);
        (0..rows).for_each(|row| data.extend((0..cols).map(|col| entry(row, col))));
        Self::new(rows, cols, data)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.data[row * self.cols..][..self.cols]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.data[row * self.cols..][..self.cols]
    }

    pub(super) fn view(&self) -> View<'_> {
        View::of(&self.data, self.rows, self.cols)
    }

    /// self * other.
    pub fn times(&self, other: &Self) -> Self {
        product(None, self.view(), &other.data, other.cols, false)
    }

    /// self' * other.
    pub fn transposed_times(&self, other: &Self) -> Self {
        product(None, self.view().transposed(), &other.data, other.cols, false)
    }

    /// self += scale * other.
    pub fn add_scaled(&mut self, scale: f32, other: &Self) {
        assert_eq!(self.data.len(), other.data.len());
        vectorised!(add_scaled(&mut self.data, scale, &other.data));
    }

    pub fn scale(&mut self, factor: f32) {
        vectorised!(self.data.iter_mut().for_each(|value| *value *= factor));
    }

    pub fn squared_norm(&self) -> f32 {
        vectorised!(dot(&self.data, &self.data))
    }
}

impl std::ops::Index<(usize, usize)> for Matrix {
    type Output = f32;

    #[inline(always)]
    fn index(&self, (row, col): (usize, usize)) -> &f32 {
        &self.data[row * self.cols + col]
    }
}
