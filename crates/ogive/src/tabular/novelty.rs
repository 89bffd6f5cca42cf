//! How far a row lies from the training rows.
//!
//! A network says nothing trustworthy there, however sure it seems. As a row's doubt goes from 0
//! to 1, its prediction gives way to a Gaussian about the target's mean, with twice the target's variance.

use serde::{Deserialize, Serialize};

use crate::model_file::{Arrays, Damage, ensure};
use crate::ops::Matrix;
use crate::ops::simd::{dot, vectorised};
use crate::statistics::spread_out;

/// From this doubt on, a row is marked as far. Its standard deviation is then over 0.7 of the target's.
pub(super) const FAR: f32 = 0.25;
const MOST_LANDMARKS: usize = 128;
const MOST_CANDIDATES: usize = 20_000;
/// In standard deviations. However dense the rows are, a short step beyond them is no novelty.
const LEAST_RADIUS: f32 = 0.2;

/// Zero up to `from`, and one from `to`.
pub(super) fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0).powi(2)
}

/// A standardised prediction f becomes a f + b e, with e standard normal. Returns a and b.
pub(super) fn blend(doubt: f32) -> (f64, f64) {
    (1.0 - f64::from(doubt).powi(2), f64::from(2.0 * doubt).sqrt())
}

/// Training rows chosen so that each of the others lies within `radius` of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Novelty {
    radius: f32,
    count: usize,
    #[serde(skip)]
    landmarks: Matrix,
}

/// For each column x of `points`, the least |x - landmark|^2.
fn nearest(landmarks: &Matrix, points: &Matrix, lengths: &[f32]) -> Vec<f32> {
    let (products, mut least) = (landmarks.times(points), vec![f32::MAX; points.cols]);
    vectorised!(for at in 0..landmarks.rows {
        let own = dot(landmarks.row(at), landmarks.row(at));
        for ((least, product), length) in least.iter_mut().zip(products.row(at)).zip(lengths) {
            let distance = own + length - 2.0 * product;
            *least = if distance < *least { distance } else { *least };
        }
    });
    least
}

fn squared_lengths(x: &Matrix) -> Vec<f32> {
    (0..x.rows).map(|row| dot(x.row(row), x.row(row))).collect()
}

impl Novelty {
    /// Each landmark is the row farthest from the earlier ones.
    pub fn fit(x: &Matrix) -> Self {
        let x = x.rows_at(&spread_out(x.rows, MOST_CANDIDATES).collect::<Vec<_>>());
        let (points, lengths) = (x.transposed(), squared_lengths(&x));
        let (mut chosen, mut next, mut distances) = (Vec::new(), 0, vec![f32::MAX; x.rows]);
        while chosen.len() < (x.rows / 4).clamp(1, MOST_LANDMARKS) {
            chosen.push(next);
            let fresh = nearest(&x.rows_at(&[next]), &points, &lengths);
            distances.iter_mut().zip(fresh).for_each(|(distance, fresh)| *distance = distance.min(fresh));
            next = (0..x.rows).max_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0);
        }
        Self {
            radius: distances[next].max(0.0).sqrt().max(LEAST_RADIUS),
            count: chosen.len(),
            landmarks: x.rows_at(&chosen),
        }
    }

    /// Raises the doubt of rows that are several radii from every landmark.
    pub fn raise(&self, x: &Matrix, doubts: &mut [f32]) {
        for (doubt, squared) in doubts.iter_mut().zip(nearest(&self.landmarks, &x.transposed(), &squared_lengths(x))) {
            *doubt = doubt.max(ramp(squared.max(0.0).sqrt() / self.radius, 2.0, 4.0));
        }
    }

    pub fn store(&self, arrays: &mut Arrays) {
        arrays.put("landmarks".into(), [self.count, self.landmarks.cols], &self.landmarks.data);
    }

    pub fn restore(&mut self, inputs: usize, arrays: &Arrays) -> Result<(), Damage> {
        self.landmarks = Matrix::new(self.count, inputs, arrays.get("landmarks", [self.count, inputs])?);
        ensure(self.radius > 0.0, "radius")
    }
}
