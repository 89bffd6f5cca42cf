//! The cells near points, and the weights between them.

use super::cells::{Cells, Span};
use crate::neural::Points;
use crate::ops::{ABSENT, Link, Share};

/// A cubic B-spline spans this many cells each way.
pub const SPLINE_RADIUS: f64 = 2.0;
/// Within this radius, a pixel meets only its own cell.
pub const OWN_CELL: f64 = 0.5;

impl Cells {
    /// The cells nearer than `radius` to a point, along each axis.
    pub fn around(points: &Points, radius: f64, frame: Option<[usize; 2]>) -> Self {
        let pieces = (0..points.len()).flat_map(|point| surroundings(points, point, radius));
        Self::union(points.dims, frame.map(|sides| sides.map(|side| side as i64)), pieces)
    }

    /// Visits each of `which` points with each cell around it, or `ABSENT`, and its offsets from that cell.
    pub fn visit(
        &self,
        points: &Points,
        which: impl Iterator<Item = usize>,
        radius: f64,
        mut visit: impl FnMut(usize, u32, [f32; 2]),
    ) {
        let mut numbers = Vec::new();
        for point in which {
            let (along, across) = coordinates(points, point);
            for span in surroundings(points, point, radius) {
                self.look_up(span, &mut numbers);
                for (c, &cell) in (span.start..).zip(&numbers) {
                    visit(point, cell, [(along - c as f64) as f32, (across - span.line as f64) as f32]);
                }
            }
        }
    }

    /// The number of each cell around each point, or `ABSENT`.
    pub fn numbers(&self, points: &Points, radius: f64) -> Vec<u32> {
        let mut numbers = Vec::with_capacity(points.len());
        self.visit(points, 0..points.len(), radius, |_, cell, _| numbers.push(cell));
        numbers
    }

    /// Links each point with those of these cells that are nearer than `radius`.
    pub fn links(&self, points: &Points, radius: f64) -> Vec<Link> {
        let mut links = Vec::new();
        self.visit(points, 0..points.len(), radius, |point, cell, [along, across]| {
            if cell != ABSENT {
                links.extend(link(point, cell, along * along + across * across, radius));
            }
        });
        links
    }

    /// Cubic B-spline weights from these cells onto points. They reproduce a smooth field with no ripple.
    pub fn splines(&self, points: &Points) -> Vec<Share> {
        let spline = |d: f32| if d < 1.0 { 2.0 / 3.0 - d * d * (1.0 - 0.5 * d) } else { (2.0 - d).powi(3) / 6.0 };
        let mut shares = Vec::with_capacity(points.len() << (2 * points.dims));
        self.visit(points, 0..points.len(), SPLINE_RADIUS, |point, from, offsets| {
            let weight = offsets[..points.dims].iter().map(|offset| spline(offset.abs())).product();
            shares.push(Share { from, to: point as u32, weight });
        });
        shares
    }
}

/// None beyond the radius.
pub fn link(point: usize, cell: u32, squared_distance: f32, radius: f64) -> Option<Link> {
    let share = squared_distance / (radius * radius) as f32;
    (share < 1.0).then(|| Link { point: point as u32, cell, squared_distance, taper: 1.0 - share.powi(4) })
}

/// The last coordinate runs along a line, so that points in sorted order meet cells in theirs.
fn coordinates(points: &Points, point: usize) -> (f64, f64) {
    const FARTHEST: f64 = (1u64 << 50) as f64;
    let x = points.at(point);
    let bounded = |value: f64| value.clamp(-FARTHEST, FARTHEST);
    (bounded(x[x.len() - 1]), if x.len() == 2 { bounded(x[0]) } else { 0.0 })
}

fn surroundings(points: &Points, point: usize, radius: f64) -> impl Iterator<Item = Span> {
    let (task, (along, across)) = (points.task[point], coordinates(points, point));
    // Casts, because `floor` is a slow library call where the build assumes no SSE4.
    let floor = |x: f64| x as i64 - i64::from((x as i64 as f64) > x);
    let near = |x: f64| floor(x - radius) + 1..-floor(-x - radius);
    let std::ops::Range { start, end } = near(along);
    (if points.dims == 2 { near(across) } else { 0..1 }).map(move |line| Span { task, line, start, end })
}
