//! Transposing in blocks of four by four.

use super::Matrix;

/// Writes the transpose of a block, whose rows are `from_stride` apart, with its rows `to_stride` apart.
#[inline(always)]
fn turn_block(from: &[f32], from_stride: usize, to: &mut [f32], to_stride: usize) {
    assert!(from.len() >= 3 * from_stride + 4 && to.len() >= 3 * to_stride + 4);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the assertion covers all four rows of both blocks.
    unsafe {
        use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};
        let [mut a, mut b, mut c, mut d] = [0, 1, 2, 3].map(|row| _mm_loadu_ps(from.as_ptr().add(row * from_stride)));
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        for (row, values) in [a, b, c, d].into_iter().enumerate() {
            _mm_storeu_ps(to.as_mut_ptr().add(row * to_stride), values);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..16).for_each(|at| to[at / 4 * to_stride + at % 4] = from[at % 4 * from_stride + at / 4]);
}

impl Matrix {
    pub fn transposed(&self) -> Self {
        let (rows, cols) = (self.rows, self.cols);
        if rows == 1 || cols == 1 {
            return Self::new(cols, rows, self.data.clone());
        }
        if rows < 4 || cols < 4 {
            return Self::from_fn(cols, rows, |col, row| self[(row, col)]);
        }
        // A last block that would overhang steps back, and writes some entries twice.
        let mut out = Self::zeros(cols, rows);
        for band in (0..rows).step_by(16) {
            for col in (0..cols).step_by(4).map(|col| col.min(cols - 4)) {
                for row in (band..rows.min(band + 16)).step_by(4).map(|row| row.min(rows - 4)) {
                    turn_block(&self.data[row * cols + col..], cols, &mut out.data[col * rows + row..], rows);
                }
            }
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::random;
    use super::*;

    #[test]
    fn matches_plain_indexing_at_every_edge_of_a_block() {
        for (rows, cols) in [(0, 3), (1, 5), (3, 9), (4, 4), (17, 6), (35, 19)] {
            let x = random(rows, cols, 1);
            assert_eq!(x.transposed(), Matrix::from_fn(cols, rows, |i, j| x[(j, i)]));
        }
    }
}
