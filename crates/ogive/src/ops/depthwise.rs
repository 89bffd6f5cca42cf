//! Depthwise convolution, vectorised over channels.

use pulp::{Simd, WithSimd};

use super::dense::add_rows;
use super::{Matrix, Tensor};

/// Consecutive output cells, and the consecutive input cells under one line of the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub out: usize,
    pub len: usize,
    pub input: usize,
    pub line: usize,
}

impl Tensor {
    /// out[run.out + i] = bias + sum over runs and k < taps of weight[run.line * taps + k] * self[run.input + i + k].
    ///
    /// The channels must be a multiple of 16.
    pub fn depthwise(&self, weight: &Self, bias: &Self, taps: usize, runs: Vec<Run>) -> Self {
        let (x, w, cols) = (self.value.clone(), weight.value.clone(), self.cols);
        let rows = runs.last().map_or(0, |run| run.out + run.len);
        let span = move |start: usize, len: usize| start * cols..(start + len) * cols;
        let mut out = Matrix::new(rows, cols, bias.data.repeat(rows));
        for run in &runs {
            let (input, kernel) = (&x.data[span(run.input, run.len + taps - 1)], &w.data[span(run.line * taps, taps)]);
            correlate(&mut out.data[span(run.out, run.len)], input, kernel, cols);
        }
        Self::record(out, &[self, weight, bias], move |gradient, to| {
            if let Some(dx) = to.of(0) {
                let flipped: Vec<f32> = w.data.rchunks(cols).flatten().copied().collect();
                let mut padded = Vec::new();
                for run in &runs {
                    padded.clear();
                    padded.resize((taps - 1) * cols, 0.0);
                    padded.extend_from_slice(&gradient.data[span(run.out, run.len)]);
                    padded.resize((run.len + 2 * (taps - 1)) * cols, 0.0);
                    let kernel = &flipped[span(w.rows - (run.line + 1) * taps, taps)];
                    correlate(&mut dx.data[span(run.input, run.len + taps - 1)], &padded, kernel, cols);
                }
            }
            if let Some(dw) = to.of(1) {
                // Short stretches keep both factors in the first-level cache.
                for run in &runs {
                    for start in (0..run.len).step_by(32) {
                        let len = (run.len - start).min(32);
                        let input = &x.data[span(run.input + start, len + taps - 1)];
                        correlate(
                            &mut dw.data[span(run.line * taps, taps)],
                            input,
                            &gradient.data[span(run.out + start, len)],
                            cols,
                        );
                    }
                }
            }
            if let Some(db) = to.of(2) {
                add_rows(db, &gradient);
            }
        })
    }
}

/// out[i] += sum_k kernel[k] * input[i + k], over rows of `cols` channels.
fn correlate(out: &mut [f32], input: &[f32], kernel: &[f32], cols: usize) {
    assert!(cols.is_multiple_of(16) && input.len() + cols == out.len() + kernel.len());
    super::simd::arch().dispatch(Correlation { out, input, kernel, cols });
}

struct Correlation<'a> {
    out: &'a mut [f32],
    input: &'a [f32],
    kernel: &'a [f32],
    cols: usize,
}

impl WithSimd for Correlation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let rows = self.out.len() / self.cols;
        let mut row = 0;
        while row < rows {
            row += match rows - row {
                10.. => self.rows::<S, 10>(simd, row),
                9 => self.rows::<S, 9>(simd, row),
                4.. => self.rows::<S, 4>(simd, row),
                _ => self.rows::<S, 1>(simd, row),
            };
        }
    }
}

impl Correlation<'_> {
    /// Computes ROWS rows. A window of inputs slides through registers, so each is loaded once.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn rows<S: Simd, const ROWS: usize>(&mut self, simd: S, first: usize) -> usize {
        let (cols, taps) = (self.cols, self.kernel.len() / self.cols);
        for col in (0..cols).step_by(S::F32_LANES) {
            // SAFETY: `correlate` checked that the input has rows + taps - 1 rows, and that a vector
            // never crosses a row's end. The caller keeps first + ROWS within the output.
            unsafe {
                let load =
                    |from: &[f32], row: usize| from.as_ptr().add(row * cols + col).cast::<S::f32s>().read_unaligned();
                let mut sums = [simd.splat_f32s(0.0); ROWS];
                let mut window = sums;
                for r in 0..ROWS {
                    sums[r] = load(self.out, first + r);
                    window[r] = load(self.input, first + r.saturating_sub(1));
                }
                for tap in 0..taps {
                    let weight = load(self.kernel, tap);
                    for r in 0..ROWS {
                        window[r] = if r + 1 < ROWS { window[r + 1] } else { load(self.input, first + r + tap) };
                        sums[r] = simd.mul_add_e_f32s(weight, window[r], sums[r]);
                    }
                }
                for r in 0..ROWS {
                    self.out.as_mut_ptr().add((first + r) * cols + col).cast::<S::f32s>().write_unaligned(sums[r]);
                }
            }
        }
        ROWS
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    /// Two lines of three taps, over two runs of output.
    fn runs() -> Vec<Run> {
        [(0, 35, 0, 0), (0, 35, 9, 1), (35, 9, 2, 0), (35, 9, 30, 1)]
            .map(|(out, len, input, line)| Run { out, len, input, line })
            .into()
    }

    #[test]
    fn matches_plain_loops() {
        let (x, w, b) = (random(46, 32, 1), random(6, 32, 2), random(1, 32, 3));
        let plain = |i: usize, c| {
            let covering = runs().into_iter().filter(|run| (run.out..run.out + run.len).contains(&i));
            let line =
                |run: Run| (0..3).map(|k| w[(3 * run.line + k, c)] * x[(run.input + i - run.out + k, c)]).sum::<f32>();
            b[(0, c)] + covering.map(line).sum::<f32>()
        };
        let wanted = Matrix::from_fn(44, 32, plain);
        let [x, w, b] = [x, w, b].map(Tensor::constant);
        assert_close(&x.depthwise(&w, &b, 3, runs()), &wanted, 1e-5);
    }

    #[test]
    fn gradients() {
        let inputs = [random(46, 16, 1), random(6, 16, 2), random(1, 16, 3)];
        assert_gradients(&inputs, |t| t[0].depthwise(&t[1], &t[2], 3, runs()));
    }
}
