//! The course that many series have in common, such as growth with age or a drug's effect by the hour.
//!
//! It is part of a model, like its weights. So it serves series that may not borrow from each other.

use serde::{Deserialize, Serialize};

use super::Tracks;
use super::tracks::Track;
use crate::fill::scene::Scene;
use crate::statistics::median;

/// A series meets only the course of the other folds, in which it has no part.
const FOLDS: usize = 4;
/// Values behind each point of a course. So many that no one series can sway their median.
const LEAST_VALUES: usize = 12;
const MOST_POINTS: usize = 4000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::fill) struct Common {
    /// For each output and fold: medians at ascending moments.
    courses: Vec<[Track; FOLDS]>,
}

/// By name, so that a series keeps its fold in any file.
fn fold(name: &str) -> usize {
    crc32fast::hash(name.as_bytes()) as usize % FOLDS
}

impl Common {
    pub const LEAST_SERIES: usize = 20;

    pub fn learn(scene: &Scene) -> Self {
        let courses = |output: usize| {
            let mut readings = Vec::new();
            for (series, name) in scene.data.inputs.groups.names.iter().enumerate() {
                let all = scene.series[series].x.iter().zip(scene.values(series * scene.outputs() + output));
                readings.extend(all.filter(|(_, y)| !y.is_nan()).map(|(x, y)| (Tracks::moment(x[0]), y, fold(name))));
            }
            readings.sort_by_key(|reading| reading.0);
            let least = LEAST_VALUES.max(readings.len() / MOST_POINTS);
            std::array::from_fn(|fold| {
                let (mut course, mut pool) = (Track::default(), Vec::<(i64, f64, usize)>::new());
                for same in readings.chunk_by(|a, b| a.0 == b.0) {
                    pool.extend(same.iter().filter(|reading| reading.2 != fold));
                    if pool.len() >= least {
                        course.moments.push(pool[pool.len() / 2].0);
                        course.values.push(median(pool.drain(..).map(|reading| reading.1)));
                    }
                }
                course
            })
        };
        Self { courses: (0..scene.outputs()).map(courses).collect() }
    }

    pub fn is_sound(&self, outputs: usize) -> bool {
        let sound =
            |course: &Track| course.moments.len() == course.values.len() && course.moments.is_sorted_by(|a, b| a < b);
        self.courses.len() == outputs && self.courses.iter().flatten().all(sound)
    }

    /// For one series, at ascending moments. NaN beyond the course's ends.
    pub fn at(
        &self,
        name: &str,
        output: usize,
        moments: impl Iterator<Item = i64> + Clone,
    ) -> impl Iterator<Item = f64> {
        let course = &self.courses[output][fold(name)];
        let within = |moment: i64| {
            course
                .moments
                .first()
                .zip(course.moments.last())
                .is_some_and(|(&first, &last)| (first..=last).contains(&moment))
        };
        course
            .bridged(moments.clone())
            .zip(moments)
            .map(move |((value, _), moment)| if within(moment) { value } else { f64::NAN })
    }
}
