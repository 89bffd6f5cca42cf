//! Depthwise convolution. One vector of channels at a time is packed with its padding, so that it stays in cache.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::dense::add_rows;
use super::simd::prefetch;
use super::{ABSENT, Matrix, Tensor};

/// How a kernel passes over some cells.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The kernel's lines, and the taps along each.
    pub lines: usize,
    pub taps: usize,
    /// The input row of every cell under the kernel, or `ABSENT`.
    pub padded: Vec<u32>,
    /// Each run of adjacent outputs.
    pub runs: Vec<Range<usize>>,
    /// For each run and line, the place in `padded` of the first output's first tap.
    pub starts: Vec<usize>,
}

impl Tensor {
    /// bias + weight * self, or * relu(self). `reversed` gives the sweep from the outputs onto the inputs.
    ///
    /// The channels must be a multiple of 16.
    pub fn depthwise(
        &self,
        (weight, bias): (&Self, Option<&Self>),
        relu: bool,
        sweep: Sweep,
        reversed: impl FnOnce() -> Sweep + 'static,
    ) -> Self {
        if let Some(gpu) = weight.sent_to {
            return gpu.depthwise(&if relu { gpu.relu(self) } else { self.clone() }, (weight, bias), sweep, reversed);
        }
        let (x, w, rows) = (self.value.clone(), weight.value.clone(), sweep.runs.last().map_or(0, |run| run.end));
        assert!(x.cols.is_multiple_of(16) && (w.rows, w.cols) == (sweep.lines * sweep.taps, x.cols));
        let start = bias.map_or_else(|| vec![0.0; rows * x.cols], |bias| bias.data.repeat(rows));
        let mut out = Matrix::new(rows, x.cols, start);
        Pass { sweep: &sweep, input: &x, relu, other: &w, out: &mut out, task: Task::Forward }.run();
        let inputs = [self, weight, bias.unwrap_or(self)];
        Self::record(out, &inputs[..2 + usize::from(bias.is_some())], move |gradient, to| {
            if let Some(out) = to.of(0) {
                let task = Task::InputSlopes { active: relu.then_some(&*x) };
                Pass { sweep: &reversed(), input: &gradient, relu: false, other: &w, out, task }.run();
            }
            if let Some(out) = to.of(1) {
                Pass { sweep: &sweep, input: &x, relu, other: &gradient, out, task: Task::KernelSlopes }.run();
            }
            if let Some(db) = to.of(2) {
                add_rows(db, &gradient);
            }
        })
    }
}

#[derive(Clone, Copy)]
enum Task<'a> {
    Forward,
    /// The kernel is flipped, and nothing is added where `active` is not positive.
    InputSlopes {
        active: Option<&'a Matrix>,
    },
    KernelSlopes,
}

/// Adds the correlation of `input` and `other` to `out`.
struct Pass<'a> {
    sweep: &'a Sweep,
    input: &'a Matrix,
    relu: bool,
    other: &'a Matrix,
    out: &'a mut Matrix,
    task: Task<'a>,
}

/// Vectors past the packed input, which a last, partial block may read.
const SLACK: usize = 16;

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (zero, per_row) = (simd.splat_f32s(0.0), self.input.cols / S::F32_LANES);
        let (input, other) = (S::as_simd_f32s(&self.input.data).0, S::as_simd_f32s(&self.other.data).0);
        let (mut packed, mut factors) = (vec![zero; self.sweep.padded.len() + SLACK], vec![zero; self.other.rows]);
        let least = simd.splat_f32s(if self.relu { 0.0 } else { f32::NEG_INFINITY });
        for col in 0..per_row {
            for (to, &row) in packed.iter_mut().zip(&self.sweep.padded) {
                if row != ABSENT {
                    *to = simd.max_f32s(least, input[row as usize * per_row + col]);
                }
            }
            for (row, to) in factors.iter_mut().enumerate() {
                let flipped = matches!(self.task, Task::InputSlopes { .. });
                *to = other[if flipped { self.other.rows - 1 - row } else { row } * per_row + col];
            }
            match self.task {
                Task::KernelSlopes => self.onto_kernel(simd, &packed, &factors, col),
                _ if S::REGISTER_COUNT >= 32 => self.onto_cells::<S, 16>(simd, &packed, &factors, col),
                _ => self.onto_cells::<S, 8>(simd, &packed, &factors, col),
            }
        }
    }
}

impl Pass<'_> {
    fn run(self) {
        super::simd::arch().dispatch(self);
    }

    #[inline(always)]
    fn onto_cells<S: Simd, const N: usize>(&mut self, simd: S, packed: &[S::f32s], kernel: &[S::f32s], col: usize) {
        let (sweep, zero, per_row) = (self.sweep, simd.splat_f32s(0.0), self.out.cols / S::F32_LANES);
        let out = S::as_mut_simd_f32s(&mut self.out.data).0;
        let active = if let Task::InputSlopes { active } = self.task { active } else { None };
        for (run, starts) in sweep.runs.iter().zip(sweep.starts.chunks(sweep.lines)) {
            for first in run.clone().step_by(N) {
                // These lie a row apart, and can arrive during the sums.
                for at in (first..run.end.min(first + N)).map(|row| row * per_row + col) {
                    prefetch(out, at);
                    prefetch(&self.input.data, (at + 1) * S::F32_LANES);
                    active.inspect(|active| prefetch(&active.data, at * S::F32_LANES));
                }
                let mut sums = [zero; N];
                for (start, line) in starts.iter().zip(kernel.chunks(sweep.taps)) {
                    sums = slide(simd, sums, &packed[start + first - run.start..], line);
                }
                for (row, &sum) in (first..run.end).zip(&sums) {
                    let (at, mut sum) = (row * per_row + col, sum);
                    if let Some(active) = active {
                        let on = simd.greater_than_f32s(S::as_simd_f32s(&active.data).0[at], zero);
                        sum = simd.select_f32s(on, sum, zero);
                    }
                    out[at] = simd.add_f32s(out[at], sum);
                }
            }
        }
    }

    #[inline(always)]
    fn onto_kernel<S: Simd>(&mut self, simd: S, packed: &[S::f32s], slopes: &[S::f32s], col: usize) {
        const TAPS: usize = 10;
        let (sweep, per_row) = (self.sweep, self.out.cols / S::F32_LANES);
        let out = S::as_mut_simd_f32s(&mut self.out.data).0;
        for line in 0..sweep.lines {
            for first in (0..sweep.taps).step_by(TAPS) {
                let mut sums = [simd.splat_f32s(0.0); TAPS];
                for (run, starts) in sweep.runs.iter().zip(sweep.starts.chunks(sweep.lines)) {
                    for row in run.clone().skip(line).step_by(sweep.lines).filter(|_| first == 0) {
                        prefetch(&self.input.data, (row * per_row + col + 1) * S::F32_LANES);
                        prefetch(&self.other.data, (row * per_row + col + 1) * S::F32_LANES);
                    }
                    sums = slide(simd, sums, &packed[starts[line] + first..], &slopes[run.clone()]);
                }
                for (tap, &sum) in (first..sweep.taps).zip(&sums) {
                    let at = (line * sweep.taps + tap) * per_row + col;
                    out[at] = simd.add_f32s(out[at], sum);
                }
            }
        }
    }
}

/// sums[i] + sum_k factors[k] * input[i + k].
#[inline(always)]
fn slide<S: Simd, const N: usize>(
    simd: S,
    mut sums: [S::f32s; N],
    input: &[S::f32s],
    factors: &[S::f32s],
) -> [S::f32s; N] {
    for (&factor, window) in factors.iter().zip(input.windows(N)) {
        for at in 0..N {
            sums[at] = simd.mul_add_e_f32s(factor, window[at], sums[at]);
        }
    }
    sums
}

#[cfg(test)]
impl Sweep {
    /// Three lines of eleven taps, over two lines of nineteen cells with zeros around them.
    pub(super) fn example() -> Self {
        let cell = |line: u32, c: u32| {
            if (1..3).contains(&line) && (5..24).contains(&c) { (line - 1) * 19 + c - 5 } else { ABSENT }
        };
        let padded = (0..4 * 29).map(|at| cell(at / 29, at % 29)).collect();
        Self { lines: 3, taps: 11, padded, runs: vec![0..19, 19..38], starts: vec![0, 29, 58, 29, 58, 87] }
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_plain_loops() {
        let (x, w, b) = (random(38, 32, 1), random(33, 32, 2), random(1, 32, 3));
        let plain = |i: usize, c| {
            let under = |k: usize| Sweep::example().padded[(i / 19 + k / 11) * 29 + i % 19 + k % 11];
            let taps = (0..33).filter(|&k| under(k) != ABSENT);
            b[(0, c)] + taps.map(|k| w[(k, c)] * x[(under(k) as usize, c)].max(0.0)).sum::<f32>()
        };
        let wanted = Matrix::from_fn(38, 32, plain);
        let [x, w, b] = [x, w, b].map(Tensor::constant);
        assert_close(&x.depthwise((&w, Some(&b)), true, Sweep::example(), Sweep::example), &wanted, 1e-5);
    }

    #[test]
    fn gradients() {
        let mut inputs = [random(38, 16, 1), random(33, 16, 2), random(1, 16, 3)];
        // Keep the inputs away from ReLU's corner.
        inputs[0].data.iter_mut().for_each(|x| *x += 0.01 * x.signum());
        assert_gradients(&inputs, |t| t[0].depthwise((&t[1], Some(&t[2])), true, Sweep::example(), Sweep::example));
        assert_gradients(&inputs[..2], |t| t[0].depthwise((&t[1], None), false, Sweep::example(), Sweep::example));
    }
}
