//! A convolution on any set of cells: gather each cell's window, then apply a dense layer.
//!
//! Windows are gathered a few rows at a time, so they stay in cache and are never stored.

use super::dense::add_rows;
use super::elementwise::mask_inactive;
use super::product::{Start, View, append_product, multiply};
use super::rows::{append_pieces, scatter_pieces};
use super::{Matrix, Shared, Tensor};

impl Tensor {
    /// `taps` lists the rows of self under the kernel, for each output in turn. Then as [`Tensor::dense`].
    pub fn convolve(&self, taps: Vec<u32>, weight: &Self, bias: Option<&Self>, relu: bool) -> Self {
        if let Some(gpu) = weight.sent_to {
            return gpu.product(self, Some(taps), (weight, bias), relu);
        }
        let (x, w) = (self.value.clone(), weight.value.clone());
        let (per_row, zeros) = (w.rows / x.cols, vec![0.0; x.cols]);
        let (rows, batch) = (taps.len() / per_row, (1024 / w.rows * 24).clamp(48, 192));
        let (mut data, mut windows) = (Vec::with_capacity(rows * w.cols), Vec::with_capacity(batch.min(rows) * w.rows));
        for taps in taps.chunks(batch * per_row) {
            windows.clear();
            append_pieces(&mut windows, &x.data, taps, &zeros);
            let windows = View::of(&windows, taps.len() / per_row, w.rows);
            append_product(&mut data, bias.map(|bias| &bias.data[..]), windows, &w.data, w.cols, relu);
        }
        let out = Shared::new(Matrix::new(rows, w.cols, data));
        let activations = relu.then(|| out.clone());
        let inputs = [self, weight, bias.unwrap_or(self)];
        Self::record(out, &inputs[..2 + usize::from(bias.is_some())], move |mut gradient, to| {
            if let Some(activations) = activations {
                mask_inactive(&mut gradient, &activations);
            }
            let mut windows = Vec::with_capacity(batch.min(rows) * w.rows);
            for (taps, slopes) in taps.chunks(batch * per_row).zip(gradient.data.chunks(batch * w.cols)) {
                let rows = taps.len() / per_row;
                windows.clear();
                append_pieces(&mut windows, &x.data, taps, &zeros);
                to.add_product(1, View::of(&windows, rows, w.rows).transposed(), slopes);
                if let Some(dx) = to.of(0) {
                    let slopes = View::of(slopes, rows, w.cols);
                    multiply(&mut windows, Start::Zero, slopes, &w.transpose().data, w.rows, false);
                    scatter_pieces(&mut dx.data, &windows, taps, x.cols);
                }
            }
            if let Some(db) = to.of(2) {
                add_rows(db, &gradient);
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::ABSENT;
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    fn taps(rows: u32) -> Vec<u32> {
        (0..3 * rows).map(|at| if at % 7 == 3 { ABSENT } else { at * at % 5 }).collect()
    }

    #[test]
    fn matches_plain_loops_over_several_batches() {
        let (x, w, b, taps) = (random(5, 18, 1), random(54, 20, 2), random(1, 20, 3), taps(400));
        let input = |row: usize, k: usize| x.data.get(taps[3 * row + k / 18] as usize * 18 + k % 18).unwrap_or(&0.0);
        let plain = |i, j| (b[(0, j)] + (0..54).map(|k| input(i, k) * w[(k, j)]).sum::<f32>()).max(0.0);
        let wanted = Matrix::from_fn(400, 20, plain);
        let [x, w, b] = [x, w, b].map(Tensor::constant);
        assert_close(&x.convolve(taps, &w, Some(&b), true), &wanted, 1e-4);
    }

    #[test]
    fn gradients() {
        let inputs = [random(5, 2, 1), random(6, 3, 2), random(1, 3, 3)];
        assert_gradients(&inputs, |t| t[0].convolve(taps(6), &t[1], Some(&t[2]), true));
        assert_gradients(&inputs[..2], |t| t[0].convolve(taps(200), &t[1], None, false));
    }
}
