//! Making tasks from a user's series, by hiding values in windows of them.

use ogive_data::Observations;

use crate::neural::{NeuralProcess, Task, window};
use crate::random::Random;
use crate::statistics::Scale;

/// A series, or a stretch of one.
struct Piece {
    rows: Vec<usize>,
    /// In cells.
    x: Vec<f64>,
    scales: Vec<Scale>,
    /// Whether it is only the end of a series, which is never met without the rest.
    is_tail: bool,
}

pub(super) struct Windows<'a> {
    process: &'a NeuralProcess,
    data: &'a Observations,
    pieces: Vec<Piece>,
    /// The running count of rows.
    ends: Vec<usize>,
    size: usize,
}

impl<'a> Windows<'a> {
    /// Windows for training, and others that share no row with them, if there are enough to spare.
    pub fn split(
        process: &'a NeuralProcess,
        data: &'a Observations,
        series: Vec<Vec<usize>>,
        size: usize,
    ) -> [Self; 2] {
        let (mut parts, many) = ([Vec::new(), Vec::new()], series.len() >= 10);
        for (at, mut rows) in series.into_iter().enumerate() {
            let scales = process.scales(data, &rows);
            let spared = if many { rows.len() * usize::from(at % 10 == 9) } else { rows.len() / 8 };
            let held_out = rows.split_off(rows.len() - spared);
            let pieces = [(rows, false), (held_out, !many)];
            for (part, (rows, is_tail)) in parts.iter_mut().zip(pieces).filter(|(_, (rows, _))| rows.len() > 1) {
                let x = rows.iter().flat_map(|&row| process.position(&data.inputs, row)).collect();
                part.push(Piece { rows, x, scales: scales.clone(), is_tail });
            }
        }
        parts.map(|pieces: Vec<Piece>| {
            let ends = pieces.iter().scan(0, |count, piece| {
                *count += piece.rows.len();
                Some(*count)
            });
            Self { process, data, ends: ends.collect(), pieces, size }
        })
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// A task, with the scale of each output.
    pub fn draw(&self, random: &mut Random) -> (Task, Vec<Scale>) {
        let row = random.below(self.rows());
        let piece = &self.pieces[self.ends.partition_point(|&end| end <= row)];
        let dims = self.process.x.len();
        let points = window(&piece.x, dims, random.below(piece.rows.len()), self.size);
        let mut context = self.data.select(&points.iter().map(|&point| piece.rows[point]).collect::<Vec<_>>());
        let mut targets = context.clone();
        let x: Vec<&[f64]> = points.iter().map(|&point| &piece.x[point * dims..][..dims]).collect();
        let (mut hidden, shared) = (mask(&x, random), random.chance(0.5));
        for output in 0..self.process.y.len() {
            for (at, &hide) in hidden.iter().enumerate() {
                if hide { &mut context } else { &mut targets }.y[[at, output]] = f64::NAN;
            }
            if !shared {
                hidden = mask(&x, random);
            }
        }
        let used = |data: &Observations| -> Vec<usize> {
            (0..points.len()).filter(|&at| data.y.row(at).iter().any(|y| !y.is_nan())).collect()
        };
        let (given, asked) = (used(&context), used(&targets));
        let whole = points.len() == piece.rows.len() && !piece.is_tail;
        let scales = if whole { self.process.scales(&context, &given) } else { piece.scales.clone() };
        (Task { context: context.select(&given), targets: targets.select(&asked) }, scales)
    }
}

/// Thins the points to any density, and often also hides a hole or everything to one side.
fn mask(x: &[&[f64]], random: &mut Random) -> Vec<bool> {
    let kept = if random.chance(0.5) { random.between(0.0, 1.0) } else { random.between(-4.0, 0.0).exp() };
    let (a, b, axis) = (*random.pick(x), *random.pick(x), random.below(x[0].len()));
    let distance = |point: &[f64]| point.iter().zip(a).map(|(p, a)| (p - a).abs()).fold(0.0, f64::max);
    let (radius, kind) = (distance(b) * random.between(-3.0, -0.7).exp(), random.below(8));
    let outage = |point: &[f64]| match kind {
        0 | 1 => distance(point) <= radius,
        2 => point[axis] >= a[axis],
        3 => point[axis] <= a[axis],
        _ => false,
    };
    let kept = if kind < 4 && random.chance(0.5) { 1.0 } else { kept };
    x.iter().map(|point| outage(point) || !random.chance(kept)).collect()
}
