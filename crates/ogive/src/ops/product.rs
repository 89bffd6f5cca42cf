//! The matrix product behind every dense layer and convolution.
//!
//! Layers here are 16 to 128 wide, so only a small panel of the right-hand matrix is packed at a time.
//! Each output is summed in one fixed order, whatever rows stand beside it. That makes a
//! prediction independent, bit for bit, of the other points asked.

use std::mem::MaybeUninit;

use pulp::{MemMask, Simd, WithSimd};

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
                    (_, false) => self.sweep::<S, 8, 1, false>(simd, panel),
                    _ => self.sweep::<S, 8, 1, true>(simd, panel),
                }
            }
        }
    }
}

/// The vectors of one row of a panel. With RAGGED, `mask` says how much of the last is used.
///
/// # Safety
///
/// That much must be readable at `from`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn load<S: Simd, const VECTORS: usize, const RAGGED: bool>(
    simd: S,
    mask: MemMask<S::m32s>,
    from: *const f32,
) -> [S::f32s; VECTORS] {
    let mut vectors = [simd.splat_f32s(0.0); VECTORS];
    for v in 0..VECTORS {
        // SAFETY: the caller's promise.
        vectors[v] = unsafe {
            match RAGGED && v == VECTORS - 1 {
                true => simd.mask_load_ptr_f32s(mask, from.add(v * S::F32_LANES)),
                false => from.cast::<S::f32s>().add(v).read_unaligned(),
            }
        };
    }
    vectors
}

impl Panel {
    #[inline(always)]
    fn mask<S: Simd, const VECTORS: usize>(self, simd: S) -> MemMask<S::m32s> {
        simd.mask_between_m32s(0, (self.width - (VECTORS - 1) * S::F32_LANES) as u32)
    }
}

impl Product<'_> {
    #[inline(always)]
    fn sweep<S: Simd, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(&mut self, simd: S, panel: Panel) {
        // Unpacked, the rows of a wide matrix would share a few sets of the cache, and masked loads are slow.
        let mut packed = [MaybeUninit::<[S::f32s; VECTORS]>::uninit(); DEPTH];
        let mut right = (self.b.as_ptr().wrapping_add(panel.first * self.cols + panel.col), self.cols);
        if RAGGED || (self.a.rows > 8 * ROWS && self.cols.is_multiple_of(128)) {
            let mask = panel.mask::<S, VECTORS>(simd);
            for (term, to) in packed[..panel.end - panel.first].iter_mut().enumerate() {
                // SAFETY: `multiply_into` checked the length of `b`, and the panel lies within it.
                to.write(unsafe { load::<S, VECTORS, RAGGED>(simd, mask, right.0.add(term * right.1)) });
            }
            right = (packed.as_ptr().cast(), VECTORS * S::F32_LANES);
        }
        let mut row = 0;
        while row + ROWS <= self.a.rows {
            self.tile::<S, ROWS, VECTORS, RAGGED>(simd, row, panel, right);
            row += ROWS;
        }
        if row + 4 <= self.a.rows {
            self.tile::<S, 4, VECTORS, RAGGED>(simd, row, panel, right);
            row += 4;
        }
        if row + 2 <= self.a.rows {
            self.tile::<S, 2, VECTORS, RAGGED>(simd, row, panel, right);
            row += 2;
        }
        if row < self.a.rows {
            self.tile::<S, 1, VECTORS, RAGGED>(simd, row, panel, right);
        }
    }

    /// Keeps ROWS x VECTORS sums in registers. The panel of `b` is given by its start and its stride.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(
        &mut self,
        simd: S,
        row: usize,
        panel: Panel,
        (b, stride): (*const f32, usize),
    ) {
        let (lanes, cols, a) = (S::F32_LANES, self.cols, self.a);
        let (mask, zero) = (panel.mask::<S, VECTORS>(simd), simd.splat_f32s(0.0));
        // SAFETY: `multiply_into` checked every length. The tile's rows lie in `0..a.rows` and its terms in
        // `0..a.cols`, a ragged panel of `b` is padded, and the mask keeps other accesses within the panel.
        unsafe {
            let out = self.out.add(row * cols + panel.col);
            let mut sums = [[zero; VECTORS]; ROWS];
            match self.start {
                Start::Zero if panel.first == 0 => {}
                Start::Bias(bias) if panel.first == 0 => {
                    sums = [load::<S, VECTORS, RAGGED>(simd, mask, bias.as_ptr().add(panel.col)); ROWS];
                }
                _ => {
                    for r in 0..ROWS {
                        sums[r] = load::<S, VECTORS, RAGGED>(simd, mask, out.add(r * cols));
                    }
                }
            }
            for term in panel.first..panel.end {
                let left = a.data.as_ptr().add(row * a.row_stride + term * a.col_stride);
                let right = load::<S, VECTORS, false>(simd, mask, b.add((term - panel.first) * stride));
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
