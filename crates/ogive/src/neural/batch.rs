//! What a network reads: the points of some tasks, in the model's own units.

use crate::ops::Matrix;

/// Positions, each in one task. A task's points stand together.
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

    pub fn select(&self, points: impl IntoIterator<Item = usize>) -> Self {
        let mut out = Self::new(self.points.dims, self.values.cols);
        for at in points {
            out.push(self.points.task[at], self.points.at(at).iter().copied(), self.values.row(at).iter().copied());
        }
        out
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
}
