//! Training on a user's series or maps.

use std::num::NonZeroUsize;

use ndarray::ArrayView1;
use ogive_data::Observations;

use super::windows::Windows;
use super::{BATCH_SIZE, Course, FLOOR, Lesson, Needs, NeuralModel, TASKS_PER_PART, TrainOptions};
use crate::neural::{NeuralProcess, Points, Scaling, lattice_for};
use crate::ops::MixtureHead;
use crate::predictive::Calibration;
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::statistics::{Scale, median};
use crate::{Error, Monitor, Result};

const HELD_OUT_TASKS: usize = 128;
/// Small parts keep many threads busy. With fewer rows than this, summing their gradients would cost too much.
const ROWS_PER_PART: usize = 200;

impl NeuralProcess {
    /// Learns from related series or maps, one in each group. Some are held out to stop on and to calibrate.
    pub fn train(data: &Observations, options: &TrainOptions, monitor: &dyn Monitor) -> Result<Self> {
        let (process, series) = Self::untrained(data, options)?;
        let usual_rows = median(series.iter().map(|rows| rows.len() as f64)) as usize;
        let tasks_per_part = (ROWS_PER_PART / usual_rows).clamp(1, TASKS_PER_PART);
        let halvings = process.network.architecture.backbone.unet().map_or(0, |(halvings, _)| halvings);
        let [training, spare] =
            Windows::split(&process, data, series, (4 << halvings).max(256) * process.x.len().min(2));
        let mut random = Random::new(options.seed, Stream::Holdout, 0);
        let held_out: Vec<Lesson> = (0..if spare.rows() >= 16 { HELD_OUT_TASKS } else { 0 })
            .map(|_| process.lesson(&[spare.draw(&mut random)], &mut random))
            .collect();
        let tasks = |count, _, random: &mut Random| Ok((0..count).map(|_| training.draw(random)).collect());
        let steps = (20 * training.rows().isqrt()).clamp(400, 8000);
        let checksum = |hasher: &mut crc32fast::Hasher| {
            let Observations { inputs, y } = data;
            inputs.x.iter().chain(&inputs.covariates).chain(y).for_each(|value| hasher.update(&value.to_le_bytes()));
            hasher.update(bytemuck::cast_slice(&inputs.groups.of_row));
        };
        let course = Course {
            source: &tasks,
            checksum: &checksum,
            held_out: &held_out,
            steps,
            batch_size: BATCH_SIZE,
            tasks_per_part,
        };
        process.clone().learn(course, options, monitor)
    }

    /// A process whose scales and lattice suit the data, and each usable group's observed rows, ordered by x.
    pub(super) fn untrained(data: &Observations, options: &TrainOptions) -> Result<(Self, Vec<Vec<usize>>)> {
        let widths = Widths::of(data);
        options.check(widths.x)?;
        widths.check(data)?;
        let mut series = data.inputs.sorted_rows();
        series.iter_mut().for_each(|rows| rows.retain(|&row| data.y.row(row).iter().any(|y| !y.is_nan())));
        series.retain(|rows| rows.len() > 1);
        if series.iter().all(|rows| rows.len() < 3) {
            return Err(Error::Unsuitable("training needs a series with at least 3 observed rows".into()));
        }
        let scale = |values: ArrayView1<f64>| Scale::of(values.iter().copied());
        let x = match options.model {
            NeuralModel::ConvCnp => lattice_for(&data.inputs, &series),
            _ => data.inputs.x.columns().into_iter().map(scale).collect(),
        };
        let first = data.inputs.x.column(0);
        let extent = median(series.iter().map(|rows| (first[rows[rows.len() - 1]] - first[rows[0]]) / x[0].spread));
        let halvings = ((extent / 8.0).log2().ceil() as usize).clamp(2, if widths.x == 1 { 6 } else { 4 });
        let scaling = |y: ArrayView1<f64>| {
            Scaling::learn(&series.iter().map(|rows| rows.iter().map(|&row| y[row]).collect()).collect::<Vec<_>>())
        };
        let head = MixtureHead { components: 3, floor: FLOOR };
        let mut process = Self {
            x,
            covariates: data.inputs.covariates.columns().into_iter().map(scale).collect(),
            y: data.y.columns().into_iter().map(scaling).collect(),
            calibration: Calibration::NONE,
            most_in_cell: None,
            network: options.network(Needs { widths, pictures: false, series: 0, halvings, head })?,
        };
        if options.model == NeuralModel::ConvCnp {
            let fullest = |rows: &Vec<usize>| {
                let x = rows.iter().flat_map(|&row| process.position(&data.inputs, row)).collect();
                Points { dims: widths.x, task: vec![0; rows.len()], x }.by_cell().iter().map(Vec::len).max()
            };
            process.most_in_cell = series.iter().filter_map(fullest).max().and_then(NonZeroUsize::new);
        }
        Ok((process, series))
    }
}
