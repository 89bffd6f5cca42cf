//! A linear layer with its bias and ReLU, in one pass.

use super::elementwise::mask_inactive;
use super::product::product;
use super::simd::{add_scaled, vectorised};
use super::{Matrix, Shared, Tensor};

impl Tensor {
    /// self * weight + bias, then ReLU if asked.
    pub fn dense(&self, weight: &Self, bias: Option<&Self>, relu: bool) -> Self {
        assert_eq!(self.cols, weight.rows);
        if let Some(gpu) = weight.sent_to {
            return gpu.product(self, None, (weight, bias), relu);
        }
        let out = Shared::new(product(bias.map(|bias| &bias.data[..]), self.view(), &weight.data, weight.cols, relu));
        let (x, w, activations) = (self.value.clone(), weight.value.clone(), relu.then(|| out.clone()));
        let inputs = [self, weight, bias.unwrap_or(self)];
        Self::record(out, &inputs[..2 + usize::from(bias.is_some())], move |mut gradient, to| {
            if let Some(activations) = activations {
                mask_inactive(&mut gradient, &activations);
            }
            if to.wants(0) {
                // For a few rows, transposing a large weight would cost more than the product.
                match w.data.len() > 1 << 15 && x.rows <= 32 {
                    true => to.add(0, gradient.times_transposed(&w)),
                    false => to.add_product(0, gradient.view(), &w.transpose().data),
                }
            }
            to.add_product(1, x.view().transposed(), &gradient.data);
            if let Some(db) = to.of(2) {
                add_rows(db, &gradient);
            }
        })
    }
}

/// Adds every row of `rows` to the single row of `sum`.
pub(super) fn add_rows(sum: &mut Matrix, rows: &Matrix) {
    vectorised!(for row in 0..rows.rows {
        add_scaled(&mut sum.data, 1.0, rows.row(row));
    });
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn matches_plain_loops_at_every_edge_of_a_tile() {
        for (rows, inner, cols) in
            [(0, 3, 2), (3, 0, 2), (1, 1, 1), (13, 7, 17), (9, 130, 33), (23, 260, 50), (7, 5, 129)]
        {
            let (x, w, b) = (random(rows, inner, 1), random(inner, cols, 2), random(1, cols, 3));
            let plain = |i, j| (b[(0, j)] + (0..inner).map(|k| x[(i, k)] * w[(k, j)]).sum::<f32>()).max(0.0);
            let wanted = Matrix::from_fn(rows, cols, plain);
            let [x, w, b] = [x, w, b].map(Tensor::constant);
            assert_close(&x.dense(&w, Some(&b), true), &wanted, 1e-4);
        }
    }

    #[test]
    fn a_row_has_the_same_bits_alone() {
        let (x, w) = (random(29, 200, 1), random(200, 70, 2));
        let together = x.times(&w);
        for row in 0..x.rows {
            assert_eq!(Matrix::new(1, 200, x.row(row).to_vec()).times(&w).data, together.row(row));
        }
    }

    #[test]
    fn gradients() {
        let inputs = [random(7, 5, 1), random(5, 18, 2), random(1, 18, 3)];
        assert_gradients(&inputs, |t| t[0].dense(&t[1], Some(&t[2]), true));
        assert_gradients(&inputs[..2], |t| t[0].dense(&t[1], None, false));
    }
}
