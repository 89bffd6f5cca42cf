//! Merging hundreds of Gaussians into a few, so that quantiles and CRPS stay fast.
//!
//! Components go to equal-width bins of their means, and then to the cluster nearest in KL. Each
//! cluster keeps its components' moments, so the mixture's mean and variance are exact.

use crate::Component;
use crate::ops::simd::vectorised;
use crate::ops::{Matrix, ln};

/// Points handled together, one in each vector lane.
const LANES: usize = 16;
type Lanes = [f32; LANES];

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

/// Gives each component, a mean and a variance, to the nearest cluster, and takes the clusters' new moments.
#[inline(always)]
fn reassign(clusters: &mut [Cluster], components: &[(Lanes, Lanes)], owners: &mut [Lanes], costs: &mut [Lanes]) {
    costs.fill([f32::MAX; LANES]);
    owners.fill([0.0; LANES]);
    for (index, cluster) in clusters.iter().enumerate() {
        let (precision, size) = (lanes!(|i| 1.0 / cluster.variance[i]), lanes!(|i| ln(cluster.variance[i])));
        for (((mean, variance), owner), least) in components.iter().zip(owners.iter_mut()).zip(costs.iter_mut()) {
            let cost = lanes!(|i| ((mean[i] - cluster.mean[i]) * (mean[i] - cluster.mean[i]) + variance[i])
                * precision[i]
                + size[i]);
            *owner = lanes!(|i| if cost[i] < least[i] { index as f32 } else { owner[i] });
            *least = lanes!(|i| if cost[i] < least[i] { cost[i] } else { least[i] });
        }
    }
    for (index, cluster) in clusters.iter_mut().enumerate() {
        let [mut count, mut sum, mut scatter, mut within] = [[0.0f32; LANES]; 4];
        for ((mean, variance), owner) in components.iter().zip(owners.iter()) {
            let ours = lanes!(|i| if owner[i] == index as f32 { 1.0 } else { 0.0 });
            let offset = lanes!(|i| ours[i] * (mean[i] - cluster.mean[i]));
            (count, sum) = (lanes!(|i| count[i] + ours[i]), lanes!(|i| sum[i] + offset[i]));
            (scatter, within) =
                (lanes!(|i| scatter[i] + offset[i] * offset[i]), lanes!(|i| within[i] + ours[i] * variance[i]));
        }
        let shift = lanes!(|i| sum[i] / count[i].max(1.0));
        let variance = lanes!(|i| (within[i] + (scatter[i] - sum[i] * shift[i]).max(0.0)) / count[i].max(1.0));
        *cluster = Cluster {
            count,
            mean: lanes!(|i| cluster.mean[i] + shift[i]),
            variance: lanes!(|i| if count[i] > 0.0 { variance[i] } else { cluster.variance[i] }),
        };
    }
}

/// `size` components for each point in turn, whose weights sum to `weight`. Some may have none.
pub(super) fn reduced(families: &[Family], size: usize, weight: f32, rounds: usize) -> Vec<Component> {
    let (points, total) = (families[0].variance.len(), families.iter().map(|family| family.means.rows).sum::<usize>());
    let (mut out, mut components) = (Vec::with_capacity(points * size), Vec::with_capacity(total));
    let (mut owners, mut costs) = (vec![[0.0; LANES]; total], vec![[0.0; LANES]; total]);
    let mut clusters = vec![Cluster { count: [0.0; LANES], mean: [0.0; LANES], variance: [0.0; LANES] }; size];
    vectorised!(for first in (0..points).step_by(LANES) {
        components.clear();
        let (mut low, mut high) = ([f32::MAX; LANES], [f32::MIN; LANES]);
        for family in families {
            let variance = load(&family.variance, first);
            for row in 0..family.means.rows {
                let mean = load(family.means.row(row), first);
                low = lanes!(|i| if mean[i] < low[i] { mean[i] } else { low[i] });
                high = lanes!(|i| if mean[i] > high[i] { mean[i] } else { high[i] });
                components.push((mean, variance));
            }
        }
        for (index, cluster) in clusters.iter_mut().enumerate() {
            cluster.mean = lanes!(|i| low[i] + (high[i] - low[i]) * (index as f32 + 0.5) / size as f32);
            cluster.variance = components[0].1;
        }
        for _ in 0..rounds {
            reassign(&mut clusters, &components, &mut owners, &mut costs);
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
