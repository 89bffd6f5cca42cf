//! The inverse Cholesky factor of a Monte Carlo covariance, and its derivative.

use faer::Mat;

use super::{Matrix, Shared, Tensor};
use crate::Result;
use crate::linalg::{Cholesky, product};

/// White noise that gives a covariance full rank: `relative` times its mean diagonal, plus `absolute`.
#[derive(Clone, Copy, Debug)]
pub struct Nugget {
    pub relative: f32,
    pub absolute: f32,
}

impl Nugget {
    /// Its variance, for the covariance F F'.
    pub fn variance(self, features: &Matrix) -> f32 {
        self.relative * features.squared_norm() / features.rows as f32 + self.absolute
    }
}

impl Tensor {
    /// W = L^-1, where L L' = F F' + nugget and F is self. The factorisation is in f64.
    pub fn whitening(&self, nugget: Nugget) -> Result<Self> {
        let n = self.rows;
        let wide = Mat::from_fn(self.cols, n, |i, j| f64::from(self[(j, i)]));
        let (mut covariance, variance) = (product(wide.transpose(), wide.as_ref()), nugget.variance(self));
        (0..n).for_each(|i| covariance[(i, i)] += f64::from(variance));
        let mut inverse = Mat::identity(n, n);
        Cholesky::new(covariance.as_ref())?.whiten(inverse.as_mut());
        let out = Shared::new(Matrix::from_fn(n, n, |i, j| inverse[(i, j)] as f32));
        let (w, features) = (out.clone(), self.value.clone());
        Ok(Self::record(out, &[self], move |gradient, to| {
            // dW = -lower(W dK W') W, where `lower` halves the diagonal and drops what is above it.
            let inner = gradient.times(w.transpose());
            let symmetric = Matrix::from_fn(n, n, |i, j| -inner[(i.max(j), i.min(j))]);
            let mut slope = w.transposed_times(&symmetric.times(&w));
            let through_nugget = nugget.relative * slope.data.iter().step_by(n + 1).sum::<f32>() / n as f32;
            slope.data.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += through_nugget);
            to.add(0, slope.times(&features));
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn whitens_at_full_and_low_rank_and_has_gradients() {
        let nugget = Nugget { relative: 0.1, absolute: 0.2 };
        for features in [random(4, 9, 1), random(6, 2, 2)] {
            let w = Tensor::constant(features.clone()).whitening(nugget).unwrap();
            let mut covariance = features.times_transposed(&features);
            covariance.add_scaled(nugget.variance(&features), &Matrix::identity(features.rows));
            assert_close(&w.times(&covariance).times_transposed(&w), &Matrix::identity(features.rows), 1e-5);
            assert_gradients(&[features], |t| t[0].whitening(nugget).unwrap());
        }
    }
}
