//! Sets of cells on an unbounded lattice, in one or two dimensions.
//!
//! A network computes only the cells that data reaches or a target needs. So there is no padding to
//! leak into a prediction, and far-apart points cost no more than close ones. A picture's
//! cells end at its frame, and read zeros beyond it.

use crate::ops::{ABSENT, Sweep};

/// The cells `start..end` of one line of one task. In one dimension the line is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub task: u32,
    pub line: i64,
    pub start: i64,
    pub end: i64,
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
    /// The number of lines and of places, if the lattice is a picture's.
    frame: Option<[i64; 2]>,
    spans: Vec<Span>,
    /// The number of each span's first cell, then the count.
    offsets: Vec<usize>,
}

impl Cells {
    pub(super) fn union(dims: usize, frame: Option<[i64; 2]>, pieces: impl Iterator<Item = Span>) -> Self {
        let clipped = |span: Span| {
            let Some([lines, places]) = frame else { return Some(span) };
            let (start, end) = (span.start.max(0), span.end.min(places));
            ((0..lines).contains(&span.line) && start < end).then_some(Span { start, end, ..span })
        };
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
        pieces.filter_map(clipped).for_each(|piece| join(&mut unsorted, piece));
        unsorted.sort();
        unsorted.into_iter().for_each(|piece| join(&mut spans, piece));
        let mut offsets = vec![0];
        spans.iter().for_each(|span| offsets.push(offsets[offsets.len() - 1] + span.len()));
        Self { dims, frame, spans, offsets }
    }

    pub fn len(&self) -> usize {
        self.offsets[self.spans.len()]
    }

    /// Replaces each coordinate c by those from `low(c)` to `high(c)`.
    fn mapped(&self, frame: Option<[i64; 2]>, low: impl Fn(i64) -> i64, high: impl Fn(i64) -> i64) -> Self {
        let image = |&Span { task, line, start, end }: &Span| {
            let (start, end) = (low(start), high(end - 1) + 1);
            let lines = if self.dims == 2 { low(line)..=high(line) } else { 0..=0 };
            lines.map(move |line| Span { task, line, start, end })
        };
        Self::union(self.dims, frame, self.spans.iter().flat_map(image))
    }

    pub fn dilated(&self, by: i64) -> Self {
        self.mapped(self.frame, |c| c - by, |c| c + by)
    }

    /// For each task of a picture, the rectangle that holds its cells with a margin.
    pub fn hull(&self, margin: i64) -> Self {
        let rectangle = |spans: &[Span]| {
            let start = spans.iter().map(|span| span.start - margin).fold(i64::MAX, i64::min);
            let end = spans.iter().map(|span| span.end + margin).fold(i64::MIN, i64::max);
            let (task, lines) = (spans[0].task, spans[0].line - margin..=spans[spans.len() - 1].line + margin);
            lines.map(move |line| Span { task, line, start, end })
        };
        Self::union(self.dims, self.frame, self.tasks().flat_map(rectangle))
    }

    /// Each task's spans.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &[Span]> {
        self.spans.chunk_by(|a, b| a.task == b.task)
    }

    fn halved_frame(&self) -> Option<[i64; 2]> {
        self.frame.map(|sides| sides.map(|side| (side + 1) >> 1))
    }

    /// The cells of the next coarser lattice that contain these.
    pub fn parents(&self) -> Self {
        self.mapped(self.halved_frame(), |c| c >> 1, |c| c >> 1)
    }

    /// The coarser cells that read these through a kernel of 4 and a stride of 2.
    pub fn readers(&self) -> Self {
        self.mapped(self.halved_frame(), |c| (c - 1) >> 1, |c| (c + 1) >> 1)
    }

    /// Sets `numbers` to the number of each of a span's cells, or `ABSENT`.
    pub(super) fn look_up(&self, wanted: Span, numbers: &mut Vec<u32>) {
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
                    match (to, &numbers[stride * cell..]) {
                        // The usual sizes, without a call to copy them.
                        ([a], [from, ..]) => *a = *from,
                        ([a, b, c], [x, y, z, ..]) => (*a, *b, *c) = (*x, *y, *z),
                        (to, from) => to.copy_from_slice(&from[..size]),
                    }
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

    /// How a depthwise kernel that extends `half` cells each way reads `source` for these cells.
    pub fn sweep(&self, source: &Self, half: i64) -> Sweep {
        let padded = self.mapped(None, |c| c - half, |c| c + half);
        let across = if self.dims == 2 { half } else { 0 };
        let (mut starts, mut first) = (Vec::new(), Vec::new());
        for span in &self.spans {
            for line in span.line - across..=span.line + across {
                let start = span.start - half;
                padded.look_up(Span { task: span.task, line, start, end: start + 1 }, &mut first);
                starts.push(first[0] as usize);
            }
        }
        let runs = self.offsets.array_windows().map(|&[start, end]| start..end).collect();
        Sweep {
            lines: 2 * across as usize + 1,
            taps: 2 * half as usize + 1,
            padded: padded.within(source),
            runs,
            starts,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neural::Points;
    use crate::random::{Random, Stream};

    fn listed(cells: &Cells) -> Vec<(u32, i64, i64)> {
        cells.spans.iter().flat_map(|span| (span.start..span.end).map(|c| (span.task, span.line, c))).collect()
    }

    #[test]
    fn indices_match_a_search_of_every_cell() {
        let mut random = Random::new(0, Stream::Tasks, 0);
        for dims in [1, 2] {
            let x = (0..12 * dims).map(|_| random.between(-25.0, 25.0)).collect();
            let fine = Cells::around(&Points { dims, task: (0..12).map(|point| point / 6).collect(), x }, 2.0, None);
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
