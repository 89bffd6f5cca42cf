//! Merging hundreds of Gaussians into a few, so that quantiles and CRPS stay fast.
//!
//! Components go to equal-width bins of their means, and then to the cluster nearest in KL. Each
//! cluster keeps its components' moments, so the mixture's mean and variance are exact.

use pulp::{Simd, WithSimd};

use crate::Component;
use crate::ops::simd::{arch, vectorised};
use crate::ops::{Matrix, ln};

/// Points handled together, one in each vector lane.
const LANES: usize = 16;
type Lanes = [f32; LANES];
pub(super) const MOST_CLUSTERS: usize = 12;

/// Equally likely Gaussians that share a variance at each point.
pub(super) struct Family {
    /// Components by points.
    pub means: Matrix,
    pub variance: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Cluster {
    count: Lanes,
    mean: Lanes,
    variance: Lanes,
}

macro_rules! lanes {
    (|$lane:ident| $value:expr) => {{
        let mut out = [0.0f32; LANES];
        for $lane in 0..LANES {
            out[$lane] = $value;
        }
        out
    }};
}

#[inline(always)]
fn load(row: &[f32], first: usize) -> Lanes {
    match row[first..].first_chunk() {
        Some(whole) => *whole,
        None => lanes!(|lane| row[(first + lane).min(row.len() - 1)]),
    }
}

/// Equally likely Gaussians, at one block of points.
struct Block {
    means: Vec<Lanes>,
    variance: Lanes,
}

/// Gives each component to the nearest cluster, and takes the clusters' new moments.
struct Reassign<'a> {
    clusters: &'a mut [Cluster],
    blocks: &'a [Block],
}

impl WithSimd for Reassign<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        macro_rules! vector {
            ($lanes:expr, $at:expr) => {
                S::as_simd_f32s(&$lanes).0[$at]
            };
        }
        let (zero, one, size) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0), self.clusters.len());
        // For each cluster: its count, and the sums of the offsets from its mean, their squares and the variances.
        let mut totals = [[[0.0; LANES]; 4]; MOST_CLUSTERS];
        let mut terms = [[[0.0; LANES]; 3]; MOST_CLUSTERS];
        let mut owners = Vec::new();
        for Block { means, variance } in self.blocks {
            // Twice the KL is (offset^2 + variance) * precision - ln precision, and a constant.
            for (terms, cluster) in terms.iter_mut().zip(&*self.clusters) {
                let precision = lanes!(|i| 1.0 / cluster.variance[i]);
                *terms = [cluster.mean, precision, lanes!(|i| variance[i] * precision[i] + ln(cluster.variance[i]))];
            }
            for at in 0..LANES / S::F32_LANES {
                owners.clear();
                for mean in means {
                    let (mean, mut least, mut owner, mut index) =
                        (vector!(*mean, at), simd.splat_f32s(f32::MAX), zero, zero);
                    for [centre, precision, rest] in &terms[..size] {
                        let offset = simd.sub_f32s(mean, vector!(*centre, at));
                        let cost = simd.mul_add_e_f32s(
                            simd.mul_f32s(offset, offset),
                            vector!(*precision, at),
                            vector!(*rest, at),
                        );
                        owner = simd.select_f32s(simd.less_than_f32s(cost, least), index, owner);
                        (least, index) = (simd.min_f32s(cost, least), simd.add_f32s(index, one));
                    }
                    owners.push(owner);
                }
                for (index, (totals, [centre, ..])) in totals.iter_mut().zip(&terms[..size]).enumerate() {
                    let (index, centre, [mut count, mut sum, mut scatter]) =
                        (simd.splat_f32s(index as f32), vector!(*centre, at), [zero; 3]);
                    for (mean, &owner) in means.iter().zip(&owners) {
                        let ours = simd.equal_f32s(owner, index);
                        let offset = simd.select_f32s(ours, simd.sub_f32s(vector!(*mean, at), centre), zero);
                        (count, sum) =
                            (simd.add_f32s(count, simd.select_f32s(ours, one, zero)), simd.add_f32s(sum, offset));
                        scatter = simd.mul_add_e_f32s(offset, offset, scatter);
                    }
                    for (total, term) in
                        totals.iter_mut().zip([count, sum, scatter, simd.mul_f32s(count, vector!(*variance, at))])
                    {
                        let total = &mut S::as_mut_simd_f32s(total).0[at];
                        *total = simd.add_f32s(*total, term);
                    }
                }
            }
        }
        for (cluster, [count, sum, scatter, within]) in self.clusters.iter_mut().zip(totals) {
            let shift = lanes!(|i| sum[i] / count[i].max(1.0));
            let variance = lanes!(|i| (within[i] + (scatter[i] - sum[i] * shift[i]).max(0.0)) / count[i].max(1.0));
            *cluster = Cluster {
                count,
                mean: lanes!(|i| cluster.mean[i] + shift[i]),
                variance: lanes!(|i| if count[i] > 0.0 { variance[i] } else { cluster.variance[i] }),
            };
        }
    }
}

/// `size` components for each point in turn, whose weights sum to `weight`. Some may have none.
pub(super) fn reduced(families: &[Family], size: usize, weight: f32, rounds: usize) -> Vec<Component> {
    let (points, total) = (families[0].variance.len(), families.iter().map(|family| family.means.rows).sum::<usize>());
    let mut out = Vec::with_capacity(points * size);
    let empty = |family: &Family| Block { means: vec![[0.0; LANES]; family.means.rows], variance: [0.0; LANES] };
    let mut blocks: Vec<Block> = families.iter().map(empty).collect();
    let mut clusters = vec![Cluster { count: [0.0; LANES], mean: [0.0; LANES], variance: [0.0; LANES] }; size];
    vectorised!(for first in (0..points).step_by(LANES) {
        let (mut low, mut high) = ([f32::MAX; LANES], [f32::MIN; LANES]);
        for (family, block) in families.iter().zip(&mut blocks) {
            block.variance = load(&family.variance, first);
            for (row, mean) in block.means.iter_mut().enumerate() {
                *mean = load(family.means.row(row), first);
                low = lanes!(|i| if mean[i] < low[i] { mean[i] } else { low[i] });
                high = lanes!(|i| if mean[i] > high[i] { mean[i] } else { high[i] });
            }
        }
        for (index, cluster) in clusters.iter_mut().enumerate() {
            cluster.mean = lanes!(|i| low[i] + (high[i] - low[i]) * (index as f32 + 0.5) / size as f32);
            cluster.variance = blocks[0].variance;
        }
        for _ in 0..rounds {
            arch().dispatch(Reassign { clusters: &mut clusters, blocks: &blocks });
        }
        for lane in 0..LANES.min(points - first) {
            out.extend(clusters.iter().map(|cluster| Component {
                weight: f64::from(weight) * f64::from(cluster.count[lane]) / total as f64,
                mean: cluster.mean[lane].into(),
                std: f64::from(cluster.variance[lane]).sqrt(),
            }));
        }
    });
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Predictive;
    use crate::ops::check::random;

    #[test]
    fn keeps_the_moments_and_the_shape_of_two_modes() {
        let (points, noise) = (19, random(64, 19, 1));
        let family = |first: usize| Family {
            means: Matrix::from_fn(32, points, |row, at| (row % 2 * at) as f32 + 0.2 * noise[(first + row, at)]),
            variance: vec![0.1 + 0.002 * first as f32; points],
        };
        let families = [family(0), family(32)];
        let few = Predictive::new(reduced(&families, 12, 1.0, 2), 12);
        let component = |family: &Family, row, at| Component {
            weight: 1.0 / 64.0,
            mean: family.means[(row, at)].into(),
            std: f64::from(family.variance[at]).sqrt(),
        };
        let all = (0..points * 64).map(|index| component(&families[index % 64 / 32], index % 32, index / 64));
        for (few, all) in few.iter().zip(Predictive::new(all.collect(), 64).iter()) {
            assert!((few.mean() - all.mean()).abs() < 1e-5 && (few.std() - all.std()).abs() < 1e-5);
            assert!((-10..200).all(|y| (few.cdf(f64::from(y) / 10.0) - all.cdf(f64::from(y) / 10.0)).abs() < 0.005));
        }
    }
}
