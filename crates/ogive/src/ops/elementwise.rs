//! Operations on each entry.

use super::simd::vectorised;
use super::{Matrix, Shared, Tensor};

impl Tensor {
    pub fn relu(&self) -> Self {
        if let Some(gpu) = self.gpu_holding() {
            return gpu.relu(self);
        }
        let mut out = Matrix::clone(self);
        vectorised!(for value in &mut out.data {
            *value = if *value < 0.0 { 0.0 } else { *value };
        });
        let out = Shared::new(out);
        Self::record(out.clone(), &[self], move |mut gradient, to| {
            mask_inactive(&mut gradient, &out);
            to.add(0, gradient);
        })
    }
}

/// The derivative of ReLU, from its output.
pub(super) fn mask_inactive(gradient: &mut Matrix, activations: &Matrix) {
    vectorised!(for (gradient, &activation) in gradient.data.iter_mut().zip(&activations.data) {
        *gradient = if activation > 0.0 { *gradient } else { 0.0 };
    });
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_gradients, random};

    #[test]
    fn gradients_add_up_where_a_tensor_is_used_twice() {
        assert_gradients(&[random(3, 19, 1), random(3, 19, 2)], |t| t[0].plus(&t[1]).relu().plus(&t[0]));
    }
}
