//! The Monte Carlo GP conditional: f given its values u at the inducing points.
//!
//! With L L' = K_zz + nugget, the whitened value v = L^-1 (u - m_z) is standard under the prior, and
//!
//! ```text
//! cross = L^-1 K_zx      mean = m_x + v' cross      variance = k_xx - |cross|^2
//! ```

use crate::Result;
use crate::implicit::priors::Functions;
use crate::ops::{Matrix, Nugget, Tensor};
use crate::random::Random;

/// A kernel from S draws has rank below S, and a neural sampler's is lower still. This white noise restores full rank.
const NUGGET: Nugget = Nugget { relative: 1e-3, absolute: 1e-10 };

pub struct Conditional {
    mean: Tensor,
    /// L^-1.
    whitening: Tensor,
    /// L^-1 P_z, as inducing points by prior draws.
    whitened_draws: Tensor,
    /// Turns the prior's basis at any points into `cross`.
    projection: Tensor,
    nugget_std: f32,
}

impl Conditional {
    /// From the prior's functions at the inducing points.
    pub fn new(prior: &Functions) -> Result<Self> {
        let deviations = prior.deviations().t();
        let whitening = deviations.whitening(NUGGET)?;
        let whitened_draws = whitening.dot(&deviations);
        let projection = prior.mixing.as_ref().map_or(whitened_draws.clone(), |mixing| whitened_draws.dot(mixing));
        let nugget_std = NUGGET.variance(&deviations).sqrt();
        Ok(Self { mean: prior.mean.clone(), whitening, whitened_draws, projection, nugget_std })
    }

    /// v for each row u.
    pub fn whiten(&self, u: &Tensor) -> Tensor {
        u.minus(&self.mean).dot(&self.whitening.t())
    }

    /// v for `count` of the prior's own draws, each with its white noise.
    pub fn prior_values(&self, count: usize, random: &mut Random) -> Tensor {
        let (inducing, draws) = (self.whitened_draws.rows, self.whitened_draws.cols);
        let first = random.below(draws - count + 1);
        let noise = Tensor::constant(Matrix::gaussian(inducing, count, random));
        let chosen = self.whitened_draws.block(0..inducing, first..first + count).scaled((draws as f32 - 1.0).sqrt());
        chosen.plus_multiple(self.nugget_std, &self.whitening.dot(&noise)).t()
    }

    /// The means and the variance of f, where v is each row of `centres` plus Gaussian noise of variance `spread`.
    pub fn given(&self, prior: &Functions, centres: &Tensor, spread: &Tensor) -> (Tensor, Tensor) {
        let cross = self.projection.dot(&prior.basis);
        let variance = prior.variance().plus(&spread.affine(1.0, -1.0).dot(&cross.square()));
        (centres.dot(&cross).plus(&prior.mean), variance.clamped(0.0, f32::MAX))
    }

    /// A factor of the covariance whose diagonal [`Self::given`] finds, by Matheron's rule.
    pub fn loadings(&self, prior: &Functions, spread: &Tensor) -> Tensor {
        let cross = self.projection.dot(&prior.basis);
        Tensor::stacked(&[
            prior.deviations().minus(&self.whitened_draws.t().dot(&cross)),
            self.whitening.t().dot(&cross).scaled(self.nugget_std),
            cross.by(&spread.sqrt().t()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::linalg::{Cholesky, dot};
    use crate::ops::check::{assert_close, random};

    #[test]
    fn agrees_with_the_low_rank_form_for_few_and_many_draws() {
        let (inducing, points) = (6, 5);
        for draws in [4, 30] {
            let all = Functions::of_draws(&Tensor::constant(random(draws, inducing + points, 1)));
            let (at_z, at_x) = (all.at(0..inducing), all.at(inducing..inducing + points));
            let (conditional, u) = (Conditional::new(&at_z).unwrap(), Tensor::constant(random(1, inducing, 2)));
            let none = Tensor::constant(Matrix::zeros(1, inducing));
            let (mean, variance) = conditional.given(&at_x, &conditional.whiten(&u), &none);

            // With G = P_z' P_z + j I: mean = m_x + P_x G^-1 P_z' (u - m_z), and variance = j P_x G^-1 P_x'.
            let (gram, nugget) = (at_z.basis.times_transposed(&at_z.basis), f64::from(conditional.nugget_std).powi(2));
            let gram = Mat::from_fn(draws, draws, |i, j| f64::from(gram[(i, j)]) + nugget * f64::from(i == j));
            let gram = Cholesky::new(gram.as_ref()).unwrap();
            let wide = |values: &[f32]| values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>();
            let coefficients = gram.solve(&wide(&at_z.basis.times_transposed(&u.minus(&at_z.mean)).data));
            let features = |point: usize| wide(at_x.basis.transposed().row(point));
            let wanted = |_, at| at_x.mean.data[at] + dot(&features(at), &coefficients) as f32;
            assert_close(&mean, &Matrix::from_fn(1, points, wanted), 2e-3);
            let wanted = |_, at| (nugget * dot(&features(at), &gram.solve(&features(at)))) as f32;
            assert_close(&variance, &Matrix::from_fn(1, points, wanted), 1e-4);
        }
    }

    #[test]
    fn passes_through_u_and_its_loadings_have_its_variance() {
        let all = Functions::of_draws(&Tensor::constant(random(200, 9, 1)));
        let (conditional, u) = (Conditional::new(&all.at(0..6)).unwrap(), Tensor::constant(random(2, 6, 2)));
        let none = Tensor::constant(Matrix::zeros(1, 6));
        let (means, variance) = conditional.given(&all.at(0..6), &conditional.whiten(&u), &none);
        assert_close(&means, &u, 2e-3);
        assert_close(&variance, &none, 2e-3);
        let spread = Tensor::constant(random(1, 6, 3)).square();
        assert_close(
            &conditional.loadings(&all, &spread).square().row_sum(),
            &conditional.given(&all, &u, &spread).1,
            1e-4,
        );
    }
}
