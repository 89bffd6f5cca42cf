//! A matrix that threads and closures share, with the copies of it that operations need.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::Matrix;
use super::gpu::{Array, Gpu};

#[derive(Clone, Debug, Default)]
struct Copies {
    /// If a GPU computed the values, this has only their shape.
    matrix: Matrix,
    transpose: OnceLock<Matrix>,
    on_gpu: OnceLock<Array>,
}

/// A weight is transposed, or sent to a GPU, once per step and not per use.
#[derive(Clone, Debug, Default)]
pub struct Shared(Arc<Copies>);

impl Shared {
    pub fn new(matrix: Matrix) -> Self {
        Self(Arc::new(Copies { matrix, ..Copies::default() }))
    }

    pub(super) fn from_gpu((rows, cols): (usize, usize), array: Array) -> Self {
        let matrix = Matrix { rows, cols, data: Vec::new() };
        Self(Arc::new(Copies { matrix, on_gpu: array.into(), ..Copies::default() }))
    }

    pub fn transpose(&self) -> &Matrix {
        self.0.transpose.get_or_init(|| self.transposed())
    }

    /// The matrix, copied first if others hold it.
    pub fn edit(&mut self) -> &mut Matrix {
        let copies = Arc::make_mut(&mut self.0);
        (copies.transpose, copies.on_gpu) = Default::default();
        &mut copies.matrix
    }

    /// The values, if only a GPU has them.
    pub(super) fn only_on_gpu(&self) -> Option<&Array> {
        self.0.on_gpu.get().filter(|_| self.data.len() < self.rows * self.cols)
    }

    pub(super) fn on(&self, gpu: &'static Gpu) -> Array {
        let kept = self.0.on_gpu.get_or_init(|| gpu.upload(&self.data));
        if std::ptr::eq(kept.gpu(), gpu) { kept.clone() } else { gpu.upload(&self.data) }
    }
}

impl From<Matrix> for Shared {
    fn from(matrix: Matrix) -> Self {
        Self::new(matrix)
    }
}

impl Deref for Shared {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.0.matrix
    }
}
