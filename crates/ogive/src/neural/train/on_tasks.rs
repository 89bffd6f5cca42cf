//! Training on tasks that the caller makes, such as the draws of a simulator.

use std::collections::HashMap;
use std::sync::Mutex;

use ndarray::{Array2, Axis, concatenate};
use ogive_data::{Groups, Inputs, Observations};

use super::{BATCH_SIZE, Course, Lesson, TASKS_PER_PART, TrainOptions};
use crate::neural::{NeuralProcess, Task};
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::statistics::Scale;
use crate::{Error, Monitor, Result};

/// The first tasks set the scales and the lattice. Every eighth of them is held out.
const SURVEYED: usize = 1024;
/// Tasks are kept, in case the stream ends, until they have this many rows.
const KEPT_ROWS: usize = 5_000_000;
const STEPS: usize = 4000;

/// Hands out a stream's tasks in the same order whichever thread asks first.
struct Dealer<I> {
    stream: std::iter::Fuse<I>,
    widths: Widths,
    kept: Vec<Task>,
    kept_rows: usize,
    /// How many tasks have been dealt from those that were kept.
    dealt: usize,
    /// The tasks of each part that a later part's thread has drawn early, and the next part to draw.
    waiting: HashMap<usize, Vec<Task>>,
    next_part: usize,
    served: Vec<usize>,
}

impl<I: Iterator<Item = Result<Task>>> Dealer<I> {
    /// The stream's next task, or an earlier one once it has ended.
    fn next(&mut self) -> Result<Task> {
        let Some(task) = self.stream.next() else {
            self.dealt += 1;
            return Ok(self.kept[self.dealt % self.kept.len()].clone());
        };
        let task = checked(task?, self.widths)?;
        self.kept_rows += task.context.y.nrows() + task.targets.y.nrows();
        if self.kept_rows < KEPT_ROWS {
            self.kept.push(task.clone());
        }
        Ok(task)
    }

    /// Only the last part of a step may be short, so each earlier one is full.
    fn deal(&mut self, count: usize, part: usize) -> Result<Vec<Task>> {
        if self.served.contains(&part) {
            (self.served, self.next_part) = (Vec::new(), 0);
        }
        self.served.push(part);
        while self.next_part <= part {
            let size = if self.next_part == part { count } else { TASKS_PER_PART };
            let tasks = (0..size).map(|_| self.next()).collect::<Result<_>>()?;
            self.waiting.insert(self.next_part, tasks);
            self.next_part += 1;
        }
        Ok(self.waiting.remove(&part).unwrap_or_default())
    }
}

fn checked(task: Task, widths: Widths) -> Result<Task> {
    widths.check(&task.context).and_then(|()| widths.check(&task.targets)).map(|()| task)
}

/// The tasks as one table, with a group for each.
fn joined(tasks: &[Task]) -> Observations {
    let parts = || tasks.iter().flat_map(|task| [&task.context, &task.targets]);
    let stacked = |array: fn(&Observations) -> &Array2<f64>| {
        concatenate(Axis(0), &parts().map(|part| array(part).view()).collect::<Vec<_>>()).expect("widths were checked")
    };
    let groups = Groups {
        names: (0..tasks.len()).map(|task| task.to_string()).collect(),
        of_row: (0..).zip(parts()).flat_map(|(at, part)| std::iter::repeat_n(at / 2, part.y.nrows())).collect(),
    };
    let inputs =
        Inputs { x: stacked(|part| &part.inputs.x), covariates: stacked(|part| &part.inputs.covariates), groups };
    Observations { inputs, y: stacked(|part| &part.y) }
}

impl NeuralProcess {
    /// Learns from a stream of tasks, which may be endless. One that ends is repeated.
    pub fn train_on_tasks(
        tasks: impl IntoIterator<Item = Result<Task>, IntoIter: Send>,
        options: &TrainOptions,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        if options.checkpoint.is_some() {
            return Err(Error::Usage("a stream of tasks cannot be rewound, so it takes no --checkpoint".into()));
        }
        let mut stream = tasks.into_iter().fuse();
        let first: Vec<Task> = stream.by_ref().take(SURVEYED).collect::<Result<_>>()?;
        let widths = first.first().map(|task| Widths::of(&task.targets));
        let widths = widths.ok_or_else(|| Error::Unsuitable("there are no tasks to train on".into()))?;
        let first: Vec<Task> = first.into_iter().map(|task| checked(task, widths)).collect::<Result<_>>()?;
        let (process, _) = Self::untrained(&joined(&first), options)?;
        let scaled = |task: Task| -> (Task, Vec<Scale>) {
            let scales = process.scales(&task.context, &Vec::from_iter(0..task.context.y.nrows()));
            (task, scales)
        };
        let (mut kept, mut held_out) = (Vec::new(), Vec::<Lesson>::new());
        let mut random = Random::new(options.seed, Stream::Holdout, 0);
        for (at, task) in first.into_iter().enumerate() {
            match at % 8 {
                7 => held_out.push(process.lesson(&[scaled(task)], &mut random)),
                _ => kept.push(task),
            }
        }
        let (waiting, served) = (HashMap::new(), Vec::new());
        let dealer = Mutex::new(Dealer { stream, widths, kept, kept_rows: 0, dealt: 0, waiting, next_part: 0, served });
        let tasks = |count, part, _: &mut Random| {
            let dealt = dealer.lock().map_err(|_| Error::Interrupted)?.deal(count, part)?;
            Ok(dealt.into_iter().map(scaled).collect())
        };
        let course = Course {
            source: &tasks,
            checksum: &|_| (),
            held_out: &held_out,
            steps: STEPS,
            batch_size: BATCH_SIZE,
            tasks_per_part: TASKS_PER_PART,
        };
        process.clone().learn(course, options, monitor)
    }
}
