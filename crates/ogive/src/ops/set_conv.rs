//! SetConv from points onto cells, and back. Only linked pairs interact, so time is linear.
//!
//! w = taper * exp(-d^2 / l^2),  density = sum w,  signal = sum w v / (density + EPSILON).

use std::array::from_fn;

use super::simd::{add_scaled, dot, exp, vectorised};
use super::{Matrix, Shared, Tensor};

/// Lets the signal fade far from any point, where a softmax would copy the nearest value.
const EPSILON: f32 = 1e-3;
const LANES: usize = 8;
type Lanes = [f32; LANES];

/// A point and a cell within each other's reach.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub point: u32,
    pub cell: u32,
    pub squared_distance: f32,
    /// Falls to zero at the cut-off, which keeps predictions continuous.
    pub taper: f32,
}

impl Link {
    /// `sharpness` is 1 / l^2.
    #[inline(always)]
    fn weight(&self, sharpness: f32) -> f32 {
        self.taper * exp(-self.squared_distance * sharpness)
    }

    /// The weight of each channel, and its value. A blank gets zero for both.
    #[inline(always)]
    fn weigh(&self, sharpness: &Lanes, values: &[Lanes]) -> (Lanes, Lanes) {
        let (mut weights, mut values) = ([0.0; LANES], values[self.point as usize]);
        for lane in 0..LANES {
            let (weight, blank) = (self.weight(sharpness[lane]), values[lane].is_nan());
            weights[lane] = if blank { 0.0 } else { weight };
            values[lane] = if blank { 0.0 } else { values[lane] };
        }
        (weights, values)
    }
}

/// The sums of eight channels at one cell.
#[derive(Clone, Copy, Default)]
struct Sums {
    density: Lanes,
    total: Lanes,
}

impl Tensor {
    /// Spreads `values` (points by channels, NaN for blanks) onto cells. self holds log l for each channel.
    ///
    /// The result has each channel's signal, then each one's density: d, or d / (1 + d) if `saturate`.
    pub fn onto_cells(&self, values: &Matrix, links: Vec<Link>, cells: usize, saturate: bool) -> Self {
        let channels = values.cols;
        let mut out = Matrix::zeros(cells, 2 * channels);
        let mut blocks = Vec::new();
        for first in (0..channels).step_by(LANES) {
            let used = LANES.min(channels - first);
            let padded = |row: &[f32]| -> Lanes { from_fn(|lane| row.get(first + lane).copied().unwrap_or(0.0)) };
            let sharpness = padded(&self.data).map(|log_length| exp(-2.0 * log_length));
            let values: Vec<Lanes> = (0..values.rows).map(|point| padded(values.row(point))).collect();
            let mut sums = vec![Sums::default(); cells];
            vectorised!({
                for link in &links {
                    let ((w, v), at) = (link.weigh(&sharpness, &values), &mut sums[link.cell as usize]);
                    *at = Sums {
                        density: from_fn(|c| at.density[c] + w[c]),
                        total: from_fn(|c| at.total[c] + w[c] * v[c]),
                    };
                }
                for (cell, Sums { density, total }) in sums.iter().enumerate() {
                    let signal: Lanes = from_fn(|c| total[c] / (density[c] + EPSILON));
                    let density = if saturate { density.map(|d| d / (1.0 + d)) } else { *density };
                    out.row_mut(cell)[first..][..used].copy_from_slice(&signal[..used]);
                    out.row_mut(cell)[channels + first..][..used].copy_from_slice(&density[..used]);
                }
            });
            blocks.push((first, used, sharpness, values, sums));
        }
        Self::record(out, &[self], move |gradient, to| {
            let mut slopes = Matrix::zeros(1, channels);
            for (first, used, sharpness, values, mut sums) in blocks {
                let mut slope = [0.0; LANES];
                vectorised!({
                    // Turn each cell's sums into their gradients.
                    for (cell, at) in sums.iter_mut().enumerate() {
                        let (mut by_signal, mut by_density) = ([0.0; LANES], [0.0; LANES]);
                        by_signal[..used].copy_from_slice(&gradient.row(cell)[first..][..used]);
                        by_density[..used].copy_from_slice(&gradient.row(cell)[channels + first..][..used]);
                        let inverse = at.density.map(|d| 1.0 / (d + EPSILON));
                        let damping = at.density.map(|d| if saturate { 1.0 / ((1.0 + d) * (1.0 + d)) } else { 1.0 });
                        *at = Sums {
                            density: from_fn(|c| {
                                by_density[c] * damping[c] - by_signal[c] * at.total[c] * inverse[c] * inverse[c]
                            }),
                            total: from_fn(|c| by_signal[c] * inverse[c]),
                        };
                    }
                    for link in &links {
                        let ((w, v), by) = (link.weigh(&sharpness, &values), &sums[link.cell as usize]);
                        slope =
                            from_fn(|c| slope[c] + w[c] * link.squared_distance * (by.density[c] + by.total[c] * v[c]));
                    }
                });
                (0..used).for_each(|c| slopes.data[first + c] = 2.0 * sharpness[c] * slope[c]);
            }
            to.add(0, slopes);
        })
    }

    /// Reads self (cells by channels) at points: the signals, then the density. `log_length` is log l.
    pub fn onto_points(&self, log_length: &Self, links: Vec<Link>, points: usize) -> Self {
        let (cells, channels) = (self.value.clone(), self.cols);
        let sharpness = exp(-2.0 * log_length.data[0]);
        let mut out = Matrix::zeros(points, channels + 1);
        let mut weights = vec![0.0; links.len()];
        vectorised!({
            weights.iter_mut().zip(&links).for_each(|(weight, link)| *weight = link.weight(sharpness));
            links.iter().zip(&weights).for_each(|(link, weight)| out.row_mut(link.point as usize)[channels] += weight);
            for (link, weight) in links.iter().zip(&weights) {
                let row = out.row_mut(link.point as usize);
                let share = weight / (row[channels] + EPSILON);
                add_scaled(&mut row[..channels], share, cells.row(link.cell as usize));
            }
        });
        let out = Shared::new(out);
        Self::record(out.clone(), &[self, log_length], move |gradient, to| {
            let mut by_cells = Matrix::zeros(cells.rows, channels);
            let mut slope = 0.0;
            vectorised!({
                let (mut point, mut along_signal) = (usize::MAX, 0.0);
                for (link, weight) in links.iter().zip(&weights) {
                    let (by, read) = (gradient.row(link.point as usize), out.row(link.point as usize));
                    if std::mem::replace(&mut point, link.point as usize) != point {
                        along_signal = dot(&by[..channels], &read[..channels]);
                    }
                    let inverse = 1.0 / (read[channels] + EPSILON);
                    add_scaled(by_cells.row_mut(link.cell as usize), weight * inverse, &by[..channels]);
                    let by_weight =
                        by[channels] + (dot(&by[..channels], cells.row(link.cell as usize)) - along_signal) * inverse;
                    slope += by_weight * weight * link.squared_distance;
                }
            });
            to.add(0, by_cells);
            to.add(1, Matrix::new(1, 1, vec![2.0 * sharpness * slope]));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    /// Each of three points linked with each of four cells.
    fn links() -> Vec<Link> {
        let link = |at: u32| Link { point: at / 4, cell: at % 4, squared_distance: 0.2 * (at % 7) as f32, taper: 0.9 };
        (0..12).map(link).collect()
    }

    /// The signal and the density of (link, value) pairs.
    fn plain(pairs: impl Iterator<Item = (Link, f32)>, log_length: f32) -> (f32, f32) {
        let (mut total, mut density) = (0.0, 0.0);
        for (link, value) in pairs.filter(|(_, value)| !value.is_nan()) {
            let weight = link.taper * (-link.squared_distance / log_length.exp().powi(2)).exp();
            (total, density) = (total + weight * value, density + weight);
        }
        (total / (density + EPSILON), density)
    }

    #[test]
    fn onto_cells_matches_its_definition_and_skips_blanks() {
        let (mut values, mut lengths) = (random(3, 10, 1), random(1, 10, 2));
        values.data[4] = f32::NAN;
        lengths.scale(0.3);
        for saturate in [false, true] {
            let wanted = Matrix::from_fn(4, 20, |cell, col| {
                let linked = links().into_iter().filter(|link| link.cell as usize == cell);
                let (signal, d) =
                    plain(linked.map(|link| (link, values[(link.point as usize, col % 10)])), lengths.data[col % 10]);
                if col < 10 {
                    signal
                } else if saturate {
                    d / (1.0 + d)
                } else {
                    d
                }
            });
            assert_close(&Tensor::constant(lengths.clone()).onto_cells(&values, links(), 4, saturate), &wanted, 1e-5);
            assert_gradients(std::slice::from_ref(&lengths), |t| t[0].onto_cells(&values, links(), 4, saturate));
        }
    }

    #[test]
    fn onto_points_matches_its_definition() {
        let inputs = [random(4, 18, 1), Matrix::new(1, 1, vec![-0.2])];
        let wanted = Matrix::from_fn(3, 19, |point, col| {
            let linked = links().into_iter().filter(|link| link.point as usize == point);
            let (signal, density) = plain(linked.map(|link| (link, inputs[0][(link.cell as usize, col % 18)])), -0.2);
            if col < 18 { signal } else { density }
        });
        let [cells, length] = inputs.clone().map(Tensor::constant);
        assert_close(&cells.onto_points(&length, links(), 3), &wanted, 1e-5);
        assert_gradients(&inputs, |t| t[0].onto_points(&t[1], links(), 3));
    }
}
