//! What a network reads: the points of some tasks, in the model's own units.

use std::ops::Range;

use crate::ops::Matrix;
use crate::statistics::mean;

/// Positions, each in one task. Tasks ascend.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    pub dims: usize,
    pub task: Vec<u32>,
    pub x: Vec<f64>,
}

impl Points {
    pub fn len(&self) -> usize {
        self.task.len()
    }

    pub fn at(&self, point: usize) -> &[f64] {
        &self.x[point * self.dims..][..self.dims]
    }

    /// The number of the last task, plus one.
    pub fn tasks(&self) -> u32 {
        self.task.last().map_or(0, |last| last + 1)
    }

    /// The points in each cell of a lattice of whole numbers. They are all of one task.
    pub fn by_cell(&self) -> Vec<Vec<usize>> {
        let cell = |point: usize| [0, self.dims - 1].map(|axis| self.at(point)[axis].round() as i64);
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by_cached_key(|&point| cell(point));
        order.chunk_by(|&a, &b| cell(a) == cell(b)).map(<[usize]>::to_vec).collect()
    }

    pub fn of_task(&self, task: u32) -> Range<usize> {
        self.task.partition_point(|&other| other < task)..self.task.partition_point(|&other| other <= task)
    }
}

/// Points with a row of numbers for each.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub points: Points,
    pub values: Matrix,
}

impl Set {
    pub fn new(dims: usize, width: usize) -> Self {
        Self { points: Points { dims, task: Vec::new(), x: Vec::new() }, values: Matrix::zeros(0, width) }
    }

    pub fn push(&mut self, task: u32, x: impl IntoIterator<Item = f64>, values: impl IntoIterator<Item = f32>) {
        self.points.task.push(task);
        self.points.x.extend(x);
        self.values.data.extend(values);
        self.values.rows += 1;
    }

    /// Adds some of another set's points, in `task`.
    pub fn extend(&mut self, task: u32, from: &Self, points: impl IntoIterator<Item = usize>) {
        for at in points {
            self.push(task, from.points.at(at).iter().copied(), from.values.row(at).iter().copied());
        }
    }

    pub fn select(&self, points: impl IntoIterator<Item = usize>) -> Self {
        let mut out = Self::new(self.points.dims, self.values.cols);
        points.into_iter().for_each(|at| out.extend(self.points.task[at], self, [at]));
        out
    }

    /// One task, with the points of each fuller cell averaged down to `most`. Blank points do not count.
    pub fn merged(self, most: usize) -> Self {
        let known = self.select(self.observed(self.values.cols));
        let cells = known.points.by_cell();
        if cells.iter().all(|cell| cell.len() <= most) {
            return self;
        }
        let mut out = Self::new(self.points.dims, self.values.cols);
        for run in cells.iter().flat_map(|cell| cell.chunks(cell.len().div_ceil(most))) {
            let x = |axis| mean(run.iter().map(|&at| known.points.at(at)[axis]));
            let value = |channel| mean(run.iter().map(|&at| f64::from(known.values[(at, channel)]))) as f32;
            out.push(0, (0..self.points.dims).map(x), (0..self.values.cols).map(value));
        }
        out
    }

    /// The points with a value in one of the first `channels` channels.
    pub fn observed(&self, channels: usize) -> impl Iterator<Item = usize> {
        (0..self.points.len()).filter(move |&at| self.values.row(at)[..channels].iter().any(|value| !value.is_nan()))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Batch {
    /// The observed channels. NaN marks a blank.
    pub context: Set,
    /// What is known at each target. No blanks.
    pub targets: Set,
    /// Each task's learned vector, or `ABSENT`. Empty if the network has none.
    pub series: Vec<u32>,
    /// The height and width of every task, if they are pictures.
    pub frame: Option<[usize; 2]>,
}
