//! Many small networks of one shape, each with its own weights, at the same points.
//!
//! Points run along the columns, so that every layer fills the vector lanes whatever its width.

use super::product::{Start, View, multiply};
use super::simd::{dot, vectorised};
use super::{Activation, Matrix, Tensor};

/// One layer's place within a network's weights, biases and hidden units.
#[derive(Clone, Copy)]
struct Layer {
    inputs: usize,
    outputs: usize,
    first_weight: usize,
    first_unit: usize,
}

impl Layer {
    fn all(widths: &[usize]) -> Vec<Self> {
        let (mut first_weight, mut first_unit) = (0, 0);
        let next = |pair: &[usize]| {
            let layer = Self { inputs: pair[0], outputs: pair[1], first_weight, first_unit };
            (first_weight, first_unit) = (first_weight + pair[0] * pair[1], first_unit + pair[1]);
            layer
        };
        widths.windows(2).map(next).collect()
    }

    fn weight(self, network: &[f32]) -> View<'_> {
        view(&network[self.first_weight..], self.inputs, self.outputs)
    }

    /// What the layer reads: `x`, or the end of the units before it.
    fn input<'a>(self, x: &'a Matrix, earlier: &'a [f32]) -> &'a [f32] {
        if self.first_unit == 0 {
            &x.data
        } else {
            &earlier[(self.first_unit - self.inputs) * x.cols..self.first_unit * x.cols]
        }
    }
}

fn view(data: &[f32], rows: usize, cols: usize) -> View<'_> {
    View { data, rows, cols, row_stride: cols, col_stride: 1 }
}

impl Tensor {
    /// Each network's one output at each point, as networks by points. Self is inputs by points.
    ///
    /// A row of `weights` holds one network's matrices in turn, each inputs by outputs. `biases` has
    /// a row for each network, or one for all.
    pub fn through_networks(&self, weights: &Self, biases: &Self, widths: &[usize], activation: Activation) -> Self {
        let (layers, points, count) = (Layer::all(widths), self.cols, weights.rows);
        assert!(self.rows == widths[0] && widths.last() == Some(&1));
        let size = biases.cols * points;
        let kept = if [self, weights, biases].iter().any(|input| input.is_tracked()) { count } else { 1 };
        let (mut units, mut out) = (Vec::with_capacity(kept * size), Matrix::zeros(count, points));
        for network in 0..count {
            units.truncate(if kept == 1 { 0 } else { network * size });
            let start = units.len();
            biases.row(network % biases.rows).iter().for_each(|&bias| units.resize(units.len() + points, bias));
            for (at, layer) in layers.iter().enumerate() {
                let (earlier, later) = units[start..].split_at_mut(layer.first_unit * points);
                let (sums, weight) = (&mut later[..layer.outputs * points], layer.weight(weights.row(network)));
                multiply(sums, Start::Output, weight.transposed(), layer.input(self, earlier), points, false);
                if at + 1 < layers.len() {
                    activation.apply(sums);
                }
            }
            out.row_mut(network).copy_from_slice(&units[start + size - points..]);
        }
        let (x, w, bias_shape) = (self.value.clone(), weights.value.clone(), (biases.rows, biases.cols));
        Self::record(out, &[self, weights, biases], move |gradient, to| {
            let (mut by_weights, mut by_biases) =
                (Matrix::zeros(count, w.cols), Matrix::zeros(bias_shape.0, bias_shape.1));
            let ones = vec![1.0; points];
            for network in 0..count {
                let mut slope = Matrix::new(1, points, gradient.row(network).to_vec());
                for layer in layers.iter().rev() {
                    let input = layer.input(&x, &units[network * size..]);
                    let sums = &mut by_biases.row_mut(network % bias_shape.0)[layer.first_unit..][..layer.outputs];
                    vectorised!(for (unit, sum) in sums.iter_mut().enumerate() {
                        *sum += dot(slope.row(unit), &ones);
                    });
                    let sums = &mut by_weights.row_mut(network)[layer.first_weight..][..layer.inputs * layer.outputs];
                    multiply(
                        sums,
                        Start::Zero,
                        view(input, layer.inputs, points),
                        &slope.transposed().data,
                        layer.outputs,
                        false,
                    );
                    let weight = layer.weight(w.row(network));
                    if layer.first_unit > 0 {
                        let mut below = Matrix::zeros(layer.inputs, points);
                        multiply(&mut below.data, Start::Zero, weight, &slope.data, points, false);
                        activation.pull_back(&mut below.data, input);
                        slope = below;
                    } else if let Some(by_x) = to.of(0) {
                        multiply(&mut by_x.data, Start::Output, weight, &slope.data, points, false);
                    }
                }
            }
            to.add(1, by_weights);
            to.add(2, by_biases);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_one_network_at_a_time_and_has_gradients() {
        let widths = [2, 4, 3, 1];
        for bias_rows in [1, 3] {
            let inputs = [random(2, 19, 1), random(3, 8 + 12 + 3, 2), random(bias_rows, 8, 3)];
            let together = |t: &[Tensor]| t[0].through_networks(&t[1], &t[2], &widths, Activation::Tanh);
            let alone = |network: usize, point: usize| {
                let (mut weights, mut biases) = (inputs[1].row(network), inputs[2].row(network % bias_rows));
                let mut h = vec![inputs[0][(0, point)], inputs[0][(1, point)]];
                for &width in &widths[1..] {
                    let sum = |j: usize| biases[j] + (0..h.len()).map(|i| h[i] * weights[i * width + j]).sum::<f32>();
                    let next: Vec<f32> = (0..width).map(|j| if width == 1 { sum(j) } else { sum(j).tanh() }).collect();
                    (weights, biases, h) = (&weights[h.len() * width..], &biases[width..], next);
                }
                h[0]
            };
            assert_close(&together(&inputs.clone().map(Tensor::constant)), &Matrix::from_fn(3, 19, alone), 1e-5);
            assert_gradients(&inputs, together);
        }
    }
}
