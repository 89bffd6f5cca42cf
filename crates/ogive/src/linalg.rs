//! Factorisations in f64. The only module that calls faer's solvers.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::linalg::evd;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::random::Random;
use crate::{Error, Result};

/// A = L L'. Work is on one thread, so that the bits do not depend on how many there are.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: Mat<f64>,
}

impl Cholesky {
    /// Reads A's lower triangle. Adds the least jitter that makes it positive definite.
    pub fn new(a: MatRef<f64>) -> Result<Self> {
        let n = a.nrows();
        let size = (0..n).map(|i| a[(i, i)]).sum::<f64>() / n as f64;
        let mut scratch = MemBuffer::new(factor::cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default()));
        for jitter in [0.0, 1e-12, 1e-9, 1e-6] {
            let mut lower = Mat::zeros(n, n);
            lower.copy_from_triangular_lower(a);
            (0..n).for_each(|i| lower[(i, i)] += jitter * size);
            let stack = MemStack::new(&mut scratch);
            if factor::cholesky_in_place(lower.as_mut(), Default::default(), Par::Seq, stack, Default::default())
                .is_ok()
            {
                (1..n).for_each(|j| lower.col_as_slice_mut(j)[..j].fill(0.0));
                return Ok(Self { lower });
            }
        }
        Err(Error::Numerical("a covariance matrix is not positive definite. Look for wild values in the data".into()))
    }

    pub fn log_determinant(&self) -> f64 {
        2.0 * (0..self.lower.nrows()).map(|i| self.lower[(i, i)].ln()).sum::<f64>()
    }

    /// B <- L^-1 B.
    pub fn whiten(&self, b: MatMut<f64>) {
        solve_lower_triangular_in_place(self.lower.as_ref(), b, Par::Seq);
    }

    /// A draw from N(0, A).
    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let z = Mat::from_fn(self.lower.nrows(), 1, |_, _| random.normal());
        product(self.lower.as_ref(), z.as_ref()).col_as_slice(0).to_vec()
    }

    /// A^-1 b.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = b.to_vec();
        self.whiten(MatMut::from_column_major_slice_mut(&mut x, b.len(), 1));
        solve_upper_triangular_in_place(
            self.lower.transpose(),
            MatMut::from_column_major_slice_mut(&mut x, b.len(), 1),
            Par::Seq,
        );
        x
    }

    pub fn inverse(&self) -> Mat<f64> {
        let n = self.lower.nrows();
        let mut out = Mat::zeros(n, n);
        let mut scratch = MemBuffer::new(inverse::inverse_scratch::<f64>(n, Par::Seq));
        inverse::inverse(out.as_mut(), self.lower.as_ref(), Par::Seq, MemStack::new(&mut scratch));
        (0..n).for_each(|j| (0..j).for_each(|i| out[(i, j)] = out[(j, i)]));
        out
    }
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns.
pub fn eigen(a: MatRef<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let (n, wanted) = (a.nrows(), evd::ComputeEigenvectors::Yes);
    let (mut values, mut vectors) = (faer::diag::Diag::<f64>::zeros(n), Mat::zeros(n, n));
    let mut scratch = MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut scratch);
    evd::self_adjoint_evd(a, values.as_mut(), Some(vectors.as_mut()), Par::Seq, stack, Default::default())
        .map_err(|_| Error::Numerical("a kernel matrix has no eigenvalues. Look for wild values in the data".into()))?;
    Ok((values.column_vector().iter().rev().copied().collect(), vectors.reverse_cols().to_owned()))
}

/// A B, on one thread.
pub fn product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    matmul(out.as_mut(), Accum::Replace, a, b, 1.0, Par::Seq);
    out
}

/// The dot product, in four running sums so that it pipelines.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let sums =
        a.iter().zip(b).fold([0.0; 4], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
