//! The default on-grid SetConv: averages of the known pixels at five scales.
//!
//! Each scale falls back on the next where it has little weight, e_k = (sum_k + t_k e_k+1) / (density_k + t_k).
//! The finest is an interpolation, which the network corrects. It reads the differences between scales, which
//! do not depend on the brightness.

use std::ops::Range;

use super::{Cells, Field, OWN_CELL};
use crate::neural::{Points, Set};
use crate::ops::simd::vectorised;
use crate::ops::{ABSENT, Matrix, Tensor};

const SCALES: usize = 5;
/// No cell reads a pixel farther than this along an axis.
pub const RADIUS: usize = (1 << SCALES) - 1;
/// t_0, which is a fraction of the least weight that a neighbour has.
const FAINT: f32 = 0.03;
/// Differences between scales are small.
const CONTRAST: f32 = 6.0;
const PER_COLOUR: usize = 5;

/// The sum of each colour, a spare, the density of each colour, and whether the pixel averages a block.
type Sums = [f32; 8];

/// The columns that describe a cell.
pub fn width(colours: usize) -> usize {
    PER_COLOUR * colours + 4
}

/// `context` has the colours, and then a mark that is not NaN if the pixel averages a block.
///
/// A task that has a series is adrift: its frame says nothing of what lies where.
pub fn described(context: &Set, series: &[u32], colours: usize, cells: &Cells) -> Tensor {
    let mut data = Vec::with_capacity(cells.len() * width(colours));
    for (spans, around) in cells.tasks().zip(cells.hull(RADIUS as i64).tasks()) {
        let (task, first) = (spans[0].task, around[0]);
        let area = [first.line..first.line + around.len() as i64, first.start..first.end];
        let places = (first.end - first.start) as usize;
        let inside = if series[task as usize] == ABSENT { 1.0 } else { -1.0 };
        let mut scales = vec![known(context, task, colours, &area).into_flattened()];
        (0..SCALES).for_each(|scale| scales.push(blurred(&scales[scale], places, 1 << scale)));
        vectorised!(for span in spans {
            let start = (span.line - first.line) as usize * places + (span.start - first.start) as usize;
            for at in start..start + (span.end - span.start) as usize {
                describe(std::array::from_fn(|scale| scales[scale].as_chunks().0[at]), colours, &mut data);
                data.push(inside);
            }
        });
    }
    Tensor::constant(Matrix::new(cells.len(), width(colours), data))
}

/// The interpolation of each colour at each target, from the described cells.
pub fn interpolated(input: &Field, colours: usize, targets: &Points) -> Vec<f32> {
    let colours = |cell: u32| input.values.row(cell as usize).iter().step_by(PER_COLOUR).take(colours);
    input.cells.numbers(targets, OWN_CELL).into_iter().flat_map(colours).map(|level| 0.5 + 0.5 * level).collect()
}

fn known(context: &Set, task: u32, colours: usize, [lines, places]: &[Range<i64>; 2]) -> Vec<Sums> {
    let across = places.end - places.start;
    let mut sums = vec![[0.0; 8]; ((lines.end - lines.start) * across) as usize];
    for point in context.points.of_task(task) {
        let (x, values) = (context.points.at(point), context.values.row(point));
        let (line, place) = (x[0] as i64, x[1] as i64);
        if lines.contains(&line) && places.contains(&place) {
            let sums = &mut sums[((line - lines.start) * across + place - places.start) as usize];
            for (colour, &value) in values[..colours].iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                (sums[colour], sums[4 + colour]) = (value, 1.0);
            }
            sums[7] = f32::from(!values[colours].is_nan());
        }
    }
    sums
}

/// The kernel [1 2 1] / 4 along each axis, with its taps `step` apart and zeros outside.
fn blurred(sums: &[f32], places: usize, step: usize) -> Vec<f32> {
    let along = |from: &[f32], length: usize, step: usize| -> Vec<f32> {
        vectorised!({
            let mut out: Vec<f32> = from.iter().map(|value| 0.5 * value).collect();
            for (out, from) in out.chunks_mut(length).zip(from.chunks(length)).filter(|_| step < length) {
                out[step..].iter_mut().zip(from).for_each(|(out, before)| *out += 0.25 * before);
                out.iter_mut().zip(&from[step..]).for_each(|(out, after)| *out += 0.25 * after);
            }
            out
        })
    };
    let lines = along(sums, 8 * places, 8 * step);
    along(&lines, lines.len(), 8 * places * step)
}

/// `sums` holds the cell's own pixel, and then each scale.
#[inline(always)]
fn describe(sums: [Sums; SCALES + 1], colours: usize, out: &mut Vec<f32>) {
    let mut e = [[0.5; 4]; SCALES + 1];
    for scale in (0..SCALES).rev() {
        let (sums, coarser, faint) = (sums[scale + 1], e[scale + 1], FAINT / (1 << (2 * scale)) as f32);
        e[scale] = std::array::from_fn(|c| (sums[c] + faint * coarser[c]) / (sums[4 + c] + faint));
    }
    for c in 0..colours {
        let known = sums[0][4 + c];
        let guess = if known > 0.0 { sums[0][c] } else { e[0][c] };
        let bands = [guess - e[0][c], e[0][c] - e[1][c], e[1][c] - e[3][c]].map(|band| CONTRAST * band);
        out.extend_from_slice(&[2.0 * guess - 1.0, known, bands[0], bands[1], bands[2]]);
    }
    out.extend_from_slice(&[2.0 * sums[2][4].sqrt(), 2.0 * sums[4][4].sqrt(), sums[0][7]]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interpolation_keeps_known_pixels_and_fades_to_grey_beyond_its_radius() {
        let (mut context, mut targets) = (Set::new(2, 2), Set::new(2, 0));
        context.push(0, [40.0, 40.0], [0.2, f32::NAN]);
        context.push(0, [40.0, 42.0], [0.4, f32::NAN]);
        [40, 41, 42 + RADIUS, 43 + RADIUS].into_iter().for_each(|place| targets.push(0, [40.0, place as f64], []));
        let cells = Cells::around(&targets.points, OWN_CELL, Some([90, 90]));
        let field = Field { values: described(&context, &[ABSENT], 1, &cells), cells };
        let found = interpolated(&field, 1, &targets.points);
        assert!((found[0] - 0.2).abs() < 1e-6 && (found[1] - 0.3).abs() < 1e-3, "{found:?}");
        assert!(found[2] < 0.5 && found[3] == 0.5, "{found:?}");
    }
}
