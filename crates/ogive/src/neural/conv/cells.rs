//! Sets of cells on an unbounded lattice, in one or two dimensions.
//!
//! A network computes only the cells that data reaches or a target needs. So there is no padding to
//! leak into a prediction, and far-apart points cost no more than close ones.

use crate::neural::Points;
use crate::ops::{ABSENT, Link, Run};

/// The cells `start..end` of one line of one task. In one dimension the line is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    task: u32,
    line: i64,
    start: i64,
    end: i64,
}

impl Span {
    fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// Cells, numbered in the order of task, line and place.
#[derive(Clone, Debug)]
pub(crate) struct Cells {
    dims: usize,
    spans: Vec<Span>,
    /// The number of each span's first cell, then the count.
    offsets: Vec<usize>,
}

impl Cells {
    fn union(dims: usize, pieces: impl Iterator<Item = Span>) -> Self {
        let join = |spans: &mut Vec<Span>, next: Span| match spans.last_mut() {
            Some(last)
                if (last.task, last.line) == (next.task, next.line)
                    && (last.start..=last.end).contains(&next.start) =>
            {
                last.end = last.end.max(next.end);
            }
            _ => spans.push(next),
        };
        let (mut unsorted, mut spans) = (Vec::new(), Vec::new());
        pieces.for_each(|piece| join(&mut unsorted, piece));
        unsorted.sort();
        unsorted.into_iter().for_each(|piece| join(&mut spans, piece));
        let mut offsets = vec![0];
        spans.iter().for_each(|span| offsets.push(offsets[offsets.len() - 1] + span.len()));
        Self { dims, spans, offsets }
    }

    /// The cells nearer than `radius` to a point, along each axis.
    pub fn around(points: &Points, radius: f64) -> Self {
        Self::union(points.dims, (0..points.len()).flat_map(|point| surroundings(points, point, radius)))
    }

    pub fn len(&self) -> usize {
        self.offsets[self.spans.len()]
    }

    /// Replaces each coordinate c by those from `low(c)` to `high(c)`.
    fn mapped(&self, low: impl Fn(i64) -> i64, high: impl Fn(i64) -> i64) -> Self {
        let image = |&Span { task, line, start, end }: &Span| {
            let (start, end) = (low(start), high(end - 1) + 1);
            let lines = if self.dims == 2 { low(line)..=high(line) } else { 0..=0 };
            lines.map(move |line| Span { task, line, start, end })
        };
        Self::union(self.dims, self.spans.iter().flat_map(image))
    }

    pub fn dilated(&self, by: i64) -> Self {
        self.mapped(|c| c - by, |c| c + by)
    }

    /// The cells of the next coarser lattice that contain these.
    pub fn parents(&self) -> Self {
        self.mapped(|c| c >> 1, |c| c >> 1)
    }

    /// The coarser cells that read these through a kernel of 4 and a stride of 2.
    pub fn readers(&self) -> Self {
        self.mapped(|c| (c - 1) >> 1, |c| (c + 1) >> 1)
    }

    /// Sets `numbers` to the number of each of a span's cells, or `ABSENT`.
    fn look_up(&self, wanted: Span, numbers: &mut Vec<u32>) {
        numbers.clear();
        numbers.resize(wanted.len(), ABSENT);
        let first = self
            .spans
            .partition_point(|span| (span.task, span.line, span.end) <= (wanted.task, wanted.line, wanted.start));
        for (span, offset) in self.spans[first..].iter().zip(&self.offsets[first..]) {
            if (span.task, span.line, span.start) >= (wanted.task, wanted.line, wanted.end) {
                break;
            }
            let (start, end) = (span.start.max(wanted.start), span.end.min(wanted.end));
            let shared = &mut numbers[(start - wanted.start) as usize..(end - wanted.start) as usize];
            let from = *offset as u32 + (start - span.start) as u32;
            shared.iter_mut().zip(from..).for_each(|(number, found)| *number = found);
        }
    }

    /// For each cell c, the cells of `source` from `stride * c + first` on, `size` along each axis.
    pub fn taps(&self, source: &Self, stride: usize, first: i64, size: usize) -> Vec<u32> {
        let lines = size.pow(self.dims as u32 - 1);
        let (mut index, mut numbers) = (vec![ABSENT; self.len() * lines * size], Vec::new());
        let corner = |c: i64| stride as i64 * c + first;
        for (span, offset) in self.spans.iter().zip(&self.offsets) {
            for tap in 0..lines {
                let line = if self.dims == 2 { corner(span.line) + tap as i64 } else { 0 };
                let (start, end) = (corner(span.start), corner(span.end - 1) + size as i64);
                source.look_up(Span { task: span.task, line, start, end }, &mut numbers);
                for cell in 0..span.len() {
                    let to = &mut index[((offset + cell) * lines + tap) * size..][..size];
                    to.iter_mut().zip(&numbers[stride * cell..]).for_each(|(to, &from)| *to = from);
                }
            }
        }
        index
    }

    /// Each cell's number in `source`, or `ABSENT`.
    pub fn within(&self, source: &Self) -> Vec<u32> {
        self.taps(source, 1, 0, 1)
    }

    /// Each cell's number among all the children of `parents`.
    pub fn as_children(&self, parents: &Self) -> Vec<u32> {
        let (mut index, mut numbers) = (Vec::with_capacity(self.len()), Vec::new());
        for &Span { task, line, start, end } in &self.spans {
            parents.look_up(Span { task, line: line >> 1, start: start >> 1, end: (end + 1) >> 1 }, &mut numbers);
            let parent = |c: i64| numbers[((c >> 1) - (start >> 1)) as usize];
            index.extend((start..end).map(|c| (parent(c) << self.dims) + (2 * (line & 1) + (c & 1)) as u32));
        }
        index
    }

    /// The runs of a depthwise convolution from `source`, which is these cells dilated by `half`.
    pub fn runs(&self, source: &Self, half: i64) -> Vec<Run> {
        let (mut runs, mut first) = (Vec::new(), Vec::new());
        let across = if self.dims == 2 { half } else { 0 };
        for (span, &out) in self.spans.iter().zip(&self.offsets) {
            for (tap, line) in (span.line - across..=span.line + across).enumerate() {
                source
                    .look_up(Span { line, start: span.start - half, end: span.start - half + 1, ..*span }, &mut first);
                runs.push(Run { out, len: span.len(), input: first[0] as usize, line: tap });
            }
        }
        runs
    }

    /// Links each point with those of these cells that are nearer than `radius`.
    pub fn links(&self, points: &Points, radius: f64) -> Vec<Link> {
        let (mut links, mut numbers) = (Vec::new(), Vec::new());
        let limit = (radius * radius) as f32;
        for point in 0..points.len() {
            let (along, across) = coordinates(points, point);
            for span in surroundings(points, point, radius) {
                self.look_up(span, &mut numbers);
                for (c, &cell) in (span.start..).zip(&numbers) {
                    let squared_distance = ((c as f64 - along).powi(2) + (span.line as f64 - across).powi(2)) as f32;
                    if cell != ABSENT && squared_distance < limit {
                        let taper = 1.0 - (squared_distance / limit).powi(4);
                        links.push(Link { point: point as u32, cell, squared_distance, taper });
                    }
                }
            }
        }
        links
    }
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
    let near = |x: f64| (x - radius).floor() as i64 + 1..(x + radius).ceil() as i64;
    let std::ops::Range { start, end } = near(along);
    (if points.dims == 2 { near(across) } else { 0..1 }).map(move |line| Span { task, line, start, end })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    fn listed(cells: &Cells) -> Vec<(u32, i64, i64)> {
        cells.spans.iter().flat_map(|span| (span.start..span.end).map(|c| (span.task, span.line, c))).collect()
    }

    #[test]
    fn indices_match_a_search_of_every_cell() {
        let mut random = Random::new(0, Stream::Tasks, 0);
        for dims in [1, 2] {
            let x = (0..12 * dims).map(|_| random.between(-25.0, 25.0)).collect();
            let fine = Cells::around(&Points { dims, task: (0..12).map(|point| point / 6).collect(), x }, 2.0);
            let (readers, parents) = (fine.readers(), fine.parents());
            let number =
                |cells: &Cells, cell| listed(cells).iter().position(|&c| c == cell).map_or(ABSENT, |at| at as u32);
            let mut wanted = Vec::new();
            for (task, line, c) in listed(&readers) {
                for line in if dims == 2 { 2 * line - 1..2 * line + 3 } else { 0..1 } {
                    wanted.extend((2 * c - 1..2 * c + 3).map(|c| number(&fine, (task, line, c))));
                }
            }
            assert_eq!(readers.taps(&fine, 2, -1, 4), wanted);
            assert_eq!(wanted.iter().filter(|&&tap| tap != ABSENT).count(), fine.len() << dims);
            for ((task, line, c), child) in listed(&fine).into_iter().zip(fine.as_children(&parents)) {
                assert_eq!(child >> dims, number(&parents, (task, line >> 1, c >> 1)));
            }
        }
    }
}
