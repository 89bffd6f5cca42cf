//! The matrix product behind every dense layer and convolution.
//!
//! Layers here are 16 to 128 wide, so the right-hand matrix stays in cache and needs no packing.
//! Each output is summed in one fixed order, whatever rows stand beside it. That makes a
//! prediction independent, bit for bit, of the other points asked.

use pulp::{Simd, WithSimd};

use super::Matrix;

/// A read-only matrix with any strides, so that a transpose costs nothing.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub data: &'a [f32],
    pub rows: usize,
    pub cols: usize,
    pub row_stride: usize,
    pub col_stride: usize,
}

impl<'a> View<'a> {
    /// Consecutive rows of `cols` entries.
    pub fn of(data: &'a [f32], rows: usize, cols: usize) -> Self {
        Self { data, rows, cols, row_stride: cols, col_stride: 1 }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }
}

/// What the product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// One row, repeated.
    Bias(&'a [f32]),
    /// The output's present contents.
    Output,
}

/// out = start + a b, then ReLU if asked. `b` and `out` are row-major with `cols` columns.
pub fn multiply(out: &mut [f32], start: Start, a: View, b: &[f32], cols: usize, relu: bool) {
    assert_eq!(out.len(), a.rows * cols);
    // SAFETY: `out` has the right length, and is initialised.
    unsafe { multiply_into(out.as_mut_ptr(), start, a, b, cols, relu) }
}

/// [`multiply`] into a new matrix, which is never zeroed first.
pub fn product(bias: Option<&[f32]>, a: View, b: &[f32], cols: usize, relu: bool) -> Matrix {
    let mut data = Vec::new();
    append_product(&mut data, bias, a, b, cols, relu);
    Matrix::new(a.rows, cols, data)
}

/// [`product`], onto the end of `data`.
pub fn append_product(data: &mut Vec<f32>, bias: Option<&[f32]>, a: View, b: &[f32], cols: usize, relu: bool) {
    data.reserve_exact(a.rows * cols);
    // SAFETY: there is room for every entry, and with these starts each is written before it is read.
    unsafe {
        multiply_into(data.as_mut_ptr().add(data.len()), bias.map_or(Start::Zero, Start::Bias), a, b, cols, relu);
        data.set_len(data.len() + a.rows * cols);
    }
}

/// # Safety
///
/// `out` must have room for `a.rows * cols` entries, which are initialised if they are the start.
unsafe fn multiply_into(out: *mut f32, start: Start, a: View, b: &[f32], cols: usize, relu: bool) {
    assert_eq!(b.len(), a.cols * cols);
    if a.rows > 0 && a.cols > 0 {
        assert!((a.rows - 1) * a.row_stride + (a.cols - 1) * a.col_stride < a.data.len());
    }
    if let Start::Bias(bias) = start {
        assert_eq!(bias.len(), cols);
    }
    super::simd::arch().dispatch(Product { out, start, a, b, cols, relu });
}

/// Terms summed per pass, so that a panel of `b` stays in the first-level cache.
const DEPTH: usize = 128;

struct Product<'a> {
    out: *mut f32,
    start: Start<'a>,
    a: View<'a>,
    b: &'a [f32],
    cols: usize,
    relu: bool,
}

/// The columns and terms that one sweep over the rows covers.
#[derive(Clone, Copy)]
struct Panel {
    col: usize,
    width: usize,
    first: usize,
    end: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let lanes = S::F32_LANES;
        let roomy = S::REGISTER_COUNT >= 32;
        let span = lanes * if roomy { 4 } else { 2 };
        for first in (0..self.a.cols.max(1)).step_by(DEPTH) {
            for col in (0..self.cols).step_by(span) {
                let width = span.min(self.cols - col);
                let panel = Panel { col, width, first, end: self.a.cols.min(first + DEPTH) };
                match (width.div_ceil(lanes), width % lanes != 0) {
                    (4, false) if roomy => self.sweep::<S, 6, 4, false>(simd, panel),
                    (4, true) if roomy => self.sweep::<S, 6, 4, true>(simd, panel),
                    (3, _) if roomy => self.sweep::<S, 8, 3, true>(simd, panel),
                    (2, false) if roomy => self.sweep::<S, 8, 2, false>(simd, panel),
                    (2, false) => self.sweep::<S, 6, 2, false>(simd, panel),
                    (2, true) => self.sweep::<S, 6, 2, true>(simd, panel),
                    _ => self.sweep::<S, 8, 1, true>(simd, panel),
                }
            }
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn sweep<S: Simd, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(&mut self, simd: S, panel: Panel) {
        let mut row = 0;
        while row + ROWS <= self.a.rows {
            self.tile::<S, ROWS, VECTORS, RAGGED>(simd, row, panel);
            row += ROWS;
        }
        while row + 2 <= self.a.rows {
            self.tile::<S, 2, VECTORS, RAGGED>(simd, row, panel);
            row += 2;
        }
        if row < self.a.rows {
            self.tile::<S, 1, VECTORS, RAGGED>(simd, row, panel);
        }
    }

    /// Keeps ROWS x VECTORS sums in registers. With RAGGED, the last vector may be partly used.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(
        &mut self,
        simd: S,
        row: usize,
        panel: Panel,
    ) {
        let (lanes, cols, a) = (S::F32_LANES, self.cols, self.a);
        let mask = simd.mask_between_m32s(0, (panel.width - (VECTORS - 1) * lanes) as u32);
        let zero = simd.splat_f32s(0.0);
        // SAFETY: `multiply_into` checked every length. The tile's rows lie in `0..a.rows` and its terms
        // in `0..a.cols`, and the mask keeps each access within `panel.width` columns.
        unsafe {
            macro_rules! load {
                ($from:expr, $v:expr) => {
                    if RAGGED && $v == VECTORS - 1 {
                        simd.mask_load_ptr_f32s(mask, $from.add($v * lanes))
                    } else {
                        $from.add($v * lanes).cast::<S::f32s>().read_unaligned()
                    }
                };
            }
            let out = self.out.add(row * cols + panel.col);
            let mut sums = [[zero; VECTORS]; ROWS];
            let initial = match self.start {
                Start::Zero if panel.first == 0 => None,
                Start::Bias(bias) if panel.first == 0 => Some((bias.as_ptr().add(panel.col), 0)),
                _ => Some((out.cast_const(), cols)),
            };
            if let Some((from, stride)) = initial {
                for r in 0..ROWS {
                    for v in 0..VECTORS {
                        sums[r][v] = load!(from.add(r * stride), v);
                    }
                }
            }
            for term in panel.first..panel.end {
                let left = a.data.as_ptr().add(row * a.row_stride + term * a.col_stride);
                let mut right = [zero; VECTORS];
                for v in 0..VECTORS {
                    right[v] = load!(self.b.as_ptr().add(term * cols + panel.col), v);
                }
                for r in 0..ROWS {
                    let factor = simd.splat_f32s(*left.add(r * a.row_stride));
                    for v in 0..VECTORS {
                        sums[r][v] = simd.mul_add_e_f32s(factor, right[v], sums[r][v]);
                    }
                }
            }
            let relu = self.relu && panel.end == a.cols;
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    let value = if relu { simd.max_f32s(zero, sums[r][v]) } else { sums[r][v] };
                    let to = out.add(r * cols + v * lanes);
                    if RAGGED && v == VECTORS - 1 {
                        simd.mask_store_ptr_f32s(mask, to, value);
                    } else {
                        to.cast::<S::f32s>().write_unaligned(value);
                    }
                }
            }
        }
    }
}
