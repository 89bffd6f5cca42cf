//! A learned piecewise-linear curve for each input, which lets a network follow steps and kinks.
//!
//! Feeding a dense layer one ramp per bin would cost a product for every bin. Summing the bins'
//! weights first leaves a table of values at the knots, and each input then reads two of its rows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::simd::{add_scaled, dot, vectorised};
use super::{Matrix, Tensor};

/// For each input, the ascending edges of its bins. An input may have none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Knots(pub Arc<Vec<Vec<f32>>>);

/// Where a value falls: the table's row on its left, how far along, and that share's slope.
#[derive(Clone, Copy)]
struct Place {
    input: usize,
    row: usize,
    share: f32,
    slope: f32,
}

impl Knots {
    /// The rows of a table.
    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The input that each row of a table belongs to.
    pub fn inputs(&self) -> Vec<u32> {
        self.0.iter().zip(0..).flat_map(|(edges, input)| std::iter::repeat_n(input, edges.len())).collect()
    }

    pub fn suit(&self, inputs: usize) -> bool {
        let sound = |edges: &Vec<f32>| edges.len() != 1 && edges.array_windows().all(|[low, high]| high - low > 1e-9);
        (self.0.is_empty() || self.0.len() == inputs) && self.0.iter().all(sound)
    }

    /// Each input that has knots, with its first row in the table.
    fn spans(&self) -> Vec<(usize, usize, &[f32])> {
        let mut end = 0;
        let span = |(input, edges): (usize, &'_ Vec<f32>)| {
            end += edges.len();
            (input, end - edges.len())
        };
        let starts = self.0.iter().enumerate().filter(|(_, edges)| !edges.is_empty()).map(span);
        starts.map(|(input, first)| (input, first, &self.0[input][..])).collect()
    }

    fn locate(&self, x: &Matrix) -> Vec<Place> {
        let spans = self.spans();
        let mut places = Vec::with_capacity(x.rows * spans.len());
        let mut bins = vec![0u32; x.rows];
        for &(input, first, edges) in &spans {
            let values: Vec<f32> = (0..x.rows).map(|row| x[(row, input)]).collect();
            bins.fill(0);
            vectorised!(for edge in &edges[1..edges.len() - 1] {
                bins.iter_mut().zip(&values).for_each(|(bin, value)| *bin += u32::from(value >= edge));
            });
            places.extend(values.iter().zip(&bins).map(|(value, &bin)| {
                let slope = 1.0 / (edges[bin as usize + 1] - edges[bin as usize]);
                let share = (value - edges[bin as usize]) * slope;
                let inside = (0.0..=1.0).contains(&share);
                Place {
                    input,
                    row: first + bin as usize,
                    share: share.clamp(0.0, 1.0),
                    slope: if inside { slope } else { 0.0 },
                }
            }));
        }
        places
    }
}

/// Within each input, row k becomes `gain` times: the rows before k, less half of all the rows.
///
/// With `backwards`, "before" is "after", which is the transpose of the same map.
fn accumulate(rises: &Matrix, knots: &Knots, gain: f32, backwards: bool) -> Matrix {
    let mut out = Matrix::zeros(rises.rows, rises.cols);
    vectorised!(for (_, first, edges) in knots.spans() {
        let (rows, mut level) = (first..first + edges.len(), vec![0.0; rises.cols]);
        for row in rows.clone() {
            add_scaled(&mut level, -0.5 * gain, rises.row(row));
        }
        for at in 0..rows.len() {
            let row = if backwards { rows.end - 1 - at } else { first + at };
            add_scaled(out.row_mut(row), 1.0, &level);
            add_scaled(&mut level, gain, rises.row(row));
        }
    });
    out
}

impl Tensor {
    /// The curves' values at the knots. Self holds each curve's rise after each knot.
    pub fn knot_values(&self, knots: &Knots, gain: f32) -> Self {
        let owned = knots.clone();
        Self::record(accumulate(self, knots, gain, false), &[self], move |gradient, to| {
            to.add(0, accumulate(&gradient, &owned, gain, true));
        })
    }

    /// For each row of self, the sum over inputs of `table` interpolated there. Curves are flat beyond their ends.
    pub fn interpolated(&self, table: &Self, knots: &Knots) -> Self {
        let (places, rows, width) = (knots.locate(self), self.rows, table.cols);
        let mut out = Matrix::zeros(rows, width);
        vectorised!(for column in places.chunks(rows.max(1)) {
            for (sum, place) in out.data.chunks_exact_mut(width).zip(column) {
                add_scaled(sum, 1.0 - place.share, table.row(place.row));
                add_scaled(sum, place.share, table.row(place.row + 1));
            }
        });
        let values = table.value.clone();
        Self::record(out, &[self, table], move |gradient, to| {
            if let Some(by_x) = to.of(0) {
                vectorised!(for column in places.chunks(rows.max(1)) {
                    for (row, place) in column.iter().enumerate() {
                        let rise = dot(gradient.row(row), values.row(place.row + 1))
                            - dot(gradient.row(row), values.row(place.row));
                        by_x.row_mut(row)[place.input] += place.slope * rise;
                    }
                });
            }
            let Some(by_table) = to.of(1) else { return };
            vectorised!(for column in places.chunks(rows.max(1)) {
                for (slope, place) in gradient.data.chunks_exact(width).zip(column) {
                    add_scaled(by_table.row_mut(place.row), 1.0 - place.share, slope);
                    add_scaled(by_table.row_mut(place.row + 1), place.share, slope);
                }
            });
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::check::{assert_close, assert_gradients, random};
    use super::*;

    #[test]
    fn equals_a_dense_layer_on_one_ramp_for_each_bin() {
        let knots = Knots(Arc::new(vec![vec![-1.0, 0.0, 0.5, 2.0], vec![], vec![-0.5, 0.5]]));
        let x = Matrix::from_fn(9, 3, |row, input| -1.83 + 0.47 * ((row + 3 * input) % 9) as f32);
        let inputs = [x.clone(), random(6, 17, 2)];
        let ramp = |row: usize, knot: usize| {
            let (input, at) = if knot < 4 { (0, knot) } else { (2, knot - 4) };
            let (low, high) = (knots.0[input][at], knots.0[input].get(at + 1));
            0.4 * (high.map_or(0.0, |high| ((x[(row, input)] - low) / (high - low)).clamp(0.0, 1.0)) - 0.5)
        };
        let curves = |t: &[Tensor]| t[0].interpolated(&t[1].knot_values(&knots, 0.4), &knots);
        assert_close(
            &curves(&inputs.clone().map(Tensor::constant)),
            &Matrix::from_fn(9, 6, ramp).times(&inputs[1]),
            1e-5,
        );
        assert_gradients(&inputs, curves);
    }
}
