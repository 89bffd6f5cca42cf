//! Dense layers, convolutions and activations on a GPU. Each matches its namesake on the processor.

use super::super::tape::Gradients;
use super::super::{ABSENT, Sweep, Tensor};
use super::kernels::{COLUMN_SUMS, DEPTHWISE, DEPTHWISE_SLOPES, GATE, GROUP, PRODUCT, RELU, WHERE_ACTIVE};
use super::{Array, Gpu};

/// A long sum is cut into at most this many slices, which are then added.
const SLICES: usize = 64;

pub(super) fn column_sums(mut x: Array, cols: usize) -> Array {
    loop {
        let rows = x.len() / cols;
        x = COLUMN_SUMS.run(rows.div_ceil(SLICES).max(1) * cols, [&x], [rows, cols, SLICES]);
        if rows <= SLICES {
            return x;
        }
    }
}

/// The rows that a product reads: those of x, or for each one several of them side by side.
struct Windows {
    x: Array,
    width: usize,
    rows: usize,
    /// The list of rows, and how many each window has.
    taps: Option<(Array, usize)>,
}

#[derive(Clone, Copy)]
enum Product<'a> {
    Forward { bias: Option<&'a Array>, relu: bool },
    InputSlopes,
    WeightSlopes,
}

impl Windows {
    fn times(&self, w: &Array, cols: usize, product: Product) -> Array {
        let (taps, per_row) = self.taps.as_ref().map_or((w, 0), |(taps, per_row)| (taps, *per_row));
        let entries = self.width * per_row.max(1);
        let (task, rows, depth, slice, bias, relu) = match product {
            Product::Forward { bias, relu } => (0, self.rows, entries, entries, bias, relu),
            Product::InputSlopes => (1, self.rows, entries, entries, None, false),
            Product::WeightSlopes => (2, entries, self.rows, self.rows.div_ceil(SLICES).max(64), None, false),
        };
        let parts = depth.div_ceil(slice).max(1);
        let sizes = [rows, cols, depth, slice, self.width, per_row, task, bias.is_some().into(), relu.into()];
        let items = parts * rows.div_ceil(64) * cols.div_ceil(64) * GROUP;
        let sums = PRODUCT.run_on(items, parts * rows * cols, [&self.x, taps, w, bias.unwrap_or(w)], sizes);
        if parts == 1 { sums } else { column_sums(sums, rows * cols) }
    }
}

/// For each of `rows` inputs and each tap, the output that reads it there. A convolution has at most one.
fn readers(taps: &[u32], per_row: usize, rows: usize) -> Vec<u32> {
    let mut readers = vec![ABSENT; rows * per_row];
    for (output, taps) in (0..).zip(taps.chunks(per_row)) {
        for (tap, &input) in taps.iter().enumerate().filter(|(_, input)| **input != ABSENT) {
            readers[input as usize * per_row + tap] = output;
        }
    }
    readers
}

/// A sweep, cut into the blocks that `depthwise.c` describes.
struct Blocks {
    padded: Array,
    list: Array,
    lines: usize,
    taps: usize,
    rows: usize,
}

impl Blocks {
    fn new(gpu: &'static Gpu, Sweep { lines, taps, padded, runs, starts }: Sweep) -> Self {
        let mut list = Vec::new();
        for (run, starts) in runs.iter().zip(starts.chunks(lines)) {
            for first in run.clone().step_by(8) {
                list.extend([first as u32, (run.end - first).min(8) as u32]);
                list.extend(starts.iter().map(|start| (start + first - run.start) as u32));
            }
        }
        let rows = runs.last().map_or(0, |run| run.end);
        Self { padded: gpu.upload(&padded), list: gpu.upload(&list), lines, taps, rows }
    }

    fn count(&self) -> usize {
        self.list.len() / (self.lines + 2)
    }

    fn correlate(&self, x: &Array, w: &Array, bias: Option<&Array>, flipped: bool) -> Array {
        let cols = w.len() / (self.lines * self.taps);
        let sizes = [cols, self.lines, self.taps, flipped.into(), bias.is_some().into()];
        let arrays = [x, &self.padded, &self.list, w, bias.unwrap_or(w)];
        DEPTHWISE.run_on(self.count() * cols, self.rows * cols, arrays, sizes)
    }

    fn kernel_slopes(&self, x: &Array, by: &Array, cols: usize) -> Array {
        let (slice, size) = (self.count().div_ceil(SLICES).max(1), self.lines * self.taps * cols);
        let sizes = [cols, self.lines, self.taps, self.count(), slice];
        let parts = self.count().div_ceil(slice);
        column_sums(DEPTHWISE_SLOPES.run(parts * size, [x, &self.padded, &self.list, by], sizes), size)
    }
}

fn where_active(by: Array, activations: Option<&Array>) -> Array {
    activations.map_or(by.clone(), |activations| WHERE_ACTIVE.run(by.len(), [&by, activations], []))
}

impl Gpu {
    /// A convolution or, without `taps`, a dense layer.
    pub(in crate::ops) fn product(
        &'static self,
        x: &Tensor,
        taps: Option<Vec<u32>>,
        (weight, bias): (&Tensor, Option<&Tensor>),
        relu: bool,
    ) -> Tensor {
        let (w, cols, per_row, input_rows) = (weight.on(self), weight.cols, weight.rows / x.cols, x.rows);
        let rows = taps.as_ref().map_or(x.rows, |taps| taps.len() / per_row);
        let listed = move |taps: &[u32]| (self.upload(taps), per_row);
        let windows = Windows { x: x.on(self), width: x.cols, rows, taps: taps.as_deref().map(listed) };
        let out = windows.times(&w, cols, Product::Forward { bias: bias.map(|bias| bias.on(self)).as_ref(), relu });
        let activations = relu.then(|| out.clone());
        let inputs: Vec<&Tensor> = [x, weight].into_iter().chain(bias).collect();
        Tensor::record_on_gpu((rows, cols), out, &inputs, move |by, to: &mut Gradients| {
            let by = where_active(by, activations.as_ref());
            to.add_on_gpu(0, || {
                let taps = taps.map(|taps| listed(&readers(&taps, per_row, input_rows)));
                let slopes = Windows { x: by.clone(), width: cols, rows: input_rows, taps };
                slopes.times(&w, windows.width, Product::InputSlopes)
            });
            to.add_on_gpu(1, || windows.times(&by, cols, Product::WeightSlopes));
            to.add_on_gpu(2, || column_sums(by, cols));
        })
    }

    pub(in crate::ops) fn depthwise(
        &'static self,
        input: &Tensor,
        (weight, bias): (&Tensor, Option<&Tensor>),
        sweep: Sweep,
        reversed: impl FnOnce() -> Sweep + 'static,
    ) -> Tensor {
        let (x, w, cols, blocks) = (input.on(self), weight.on(self), input.cols, Blocks::new(self, sweep));
        let out = blocks.correlate(&x, &w, bias.map(|bias| bias.on(self)).as_ref(), false);
        let inputs: Vec<&Tensor> = [input, weight].into_iter().chain(bias).collect();
        Tensor::record_on_gpu((blocks.rows, cols), out, &inputs, move |by, to| {
            to.add_on_gpu(0, || Blocks::new(self, reversed()).correlate(&by, &w, None, true));
            to.add_on_gpu(1, || blocks.kernel_slopes(&x, &by, cols));
            to.add_on_gpu(2, || column_sums(by, cols));
        })
    }

    pub(in crate::ops) fn relu(&'static self, x: &Tensor) -> Tensor {
        let out = RELU.run(x.rows * x.cols, [&x.on(self)], []);
        Tensor::record_on_gpu((x.rows, x.cols), out.clone(), &[x], move |by, to| {
            to.add_on_gpu(0, || where_active(by, Some(&out)));
        })
    }

    pub(in crate::ops) fn gated(&'static self, input: &Tensor) -> Tensor {
        let x = input.on(self);
        let out = GATE.run(x.len() / 2, [&x, &x], [0]);
        Tensor::record_on_gpu((input.rows, input.cols / 2), out, &[input], move |by, to| {
            to.add_on_gpu(0, || GATE.run_on(by.len(), x.len(), [&x, &by], [1]));
        })
    }
}
