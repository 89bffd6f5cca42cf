//! The spectral Stein gradient estimator: the score of a distribution, from its samples alone.

use faer::Mat;

use crate::Result;
use crate::linalg::eigen;
use crate::ops::{Matrix, Tensor};
use crate::statistics::spread_out;

/// Eigenpairs are kept while their share of the trace stays below this.
const SHARE: f64 = 0.99;
/// A median distance is taken over this many partners of each sample.
const PARTNERS: usize = 16;

/// For each dimension, 1 / h, where h is sqrt(dimensions) times the median distance between rows.
fn inverse_bandwidths(rows: &Matrix) -> Tensor {
    let (count, mut distances) = (rows.rows, Vec::new());
    let columns = rows.transposed();
    Tensor::constant(Matrix::from_fn(1, rows.cols, |_, dimension| {
        let values = columns.row(dimension);
        distances.clear();
        for offset in spread_out(count - 1, PARTNERS) {
            let partners = values[offset + 1..].iter().chain(values);
            distances.extend(values.iter().zip(partners).map(|(a, b)| (a - b).abs().to_bits()));
        }
        let middle = distances.len() / 2;
        let bandwidth = (rows.cols as f32).sqrt() * f32::from_bits(*distances.select_nth_unstable(middle).1);
        if bandwidth < 1e-6 { 1.0 } else { bandwidth.recip() }
    }))
}

/// exp(-|a_i - b_j|^2 / 2).
fn kernel(a: &Tensor, b: &Tensor) -> Tensor {
    let lengths = |rows: &Tensor| rows.t().square().row_sum();
    a.dot(&b.t()).plus_multiple(-0.5, &lengths(b)).plus_multiple(-0.5, &lengths(a).t()).exp()
}

/// The gradient of ln q at each row of `queries`, or of `samples` if there are none. Rows of `samples` come from q.
///
/// With K = V diag(l) V' on the samples, and g_j = sum_i grad k(x_i, x_j), it is -k(x, samples) V diag(l)^-2 V' g.
pub fn stein_score(samples: &Tensor, queries: Option<&Tensor>) -> Result<Tensor> {
    let (samples, queries) = (samples.detached(), queries.map(Tensor::detached));
    let pooled: Vec<Tensor> = [samples.clone()].into_iter().chain(queries.clone()).collect();
    let (scales, centre) = (inverse_bandwidths(&Tensor::stacked(&pooled)), samples.row_mean());
    let standardise = |rows: &Tensor| rows.minus(&centre).by(&scales);
    let (x, count) = (standardise(&samples), samples.rows);
    let gram = kernel(&x, &x);
    let (values, vectors) = eigen(Mat::from_fn(count, count, |i, j| f64::from(gram[(i, j)])).as_ref())?;
    let mut left = SHARE * values.iter().sum::<f64>();
    let within_share = |value: &&f64| {
        left -= **value;
        left > 0.0
    };
    let kept = values.iter().take_while(within_share).count().max(1);
    let scaled = Tensor::constant(Matrix::from_fn(count, kept, |i, t| (vectors[(i, t)] / values[t]) as f32));
    let pull = gram.dot(&x).minus(&x.by(&gram.row_sum().t())).by(&scales);
    let near = queries.map_or(gram, |queries| kernel(&standardise(&queries), &x));
    Ok(near.dot(&scaled).dot(&scaled.t().dot(&pull)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::check::random;

    #[test]
    fn finds_the_score_of_a_gaussian() {
        let (noise, elsewhere) = (Tensor::constant(random(300, 2, 1)), Tensor::constant(random(100, 2, 2)));
        let (samples, queries) = (noise.affine(2.0, 5.0), elsewhere.affine(2.0, 5.0));
        for (found, at) in [(stein_score(&samples, None), noise), (stein_score(&samples, Some(&queries)), elsewhere)] {
            let (found, wanted) = (found.unwrap(), at.scaled(-0.5));
            let slope = found.by(&wanted).sum().data[0] / wanted.squared_norm();
            assert!(
                (slope - 1.0).abs() < 0.2 && found.minus(&wanted).squared_norm() < 0.2 * wanted.squared_norm(),
                "{slope}"
            );
        }
    }

    #[test]
    fn identical_samples_keep_an_eigenpair() {
        let score = stein_score(&Tensor::constant(Matrix::filled(20, 3, 1.0)), None).unwrap();
        assert_eq!(*score, Matrix::zeros(20, 3));
    }
}
