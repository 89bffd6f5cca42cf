//! From a table's features, with their blanks and categories, to bounded inputs near zero.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examples::{Examples, MOST_CODES, feature};
use super::novelty::{FAR, ramp};
use crate::ops::Matrix;
use crate::random::{Random, Stream};
use crate::statistics::{Scale, quantile, spread_out, squash};
use crate::{Error, Inputs, Result};

/// Past this many inputs, the first layers of an ensemble no longer fit in memory.
const MOST_INPUTS: usize = 20_000;
/// The commonest levels get an input each. If there are more, every level also gets its effect on y.
const MOST_INDICATORS: usize = 32;
/// A level's effect shrinks as if it also had this many average rows.
const SHRINKAGE: f32 = 4.0;
const EFFECT_FOLDS: usize = 5;
/// A model learns what a blank means from this many of them.
const ENOUGH_BLANKS: usize = 5;

/// Inputs for an engine.
pub(super) struct Prepared {
    pub x: Matrix,
    /// For each row, from 0 for one like the training rows to 1 for one that they say nothing about.
    pub doubt: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Preparation(Vec<Column>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Column {
    feature: usize,
    coding: Coding,
    /// The doubt that a blank brings, unless blanks were common. It adds back the variance that the feature explains.
    blank_doubt: f32,
    /// From 0 to 1. Going beyond the range of a feature that explains little, such as a row's number, matters less.
    relevance: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Coding {
    /// A blank takes the centre. If training had blanks, a second input marks them.
    ///
    /// The scale applies to exact differences from `origin`, so that a large offset changes nothing.
    Number { origin: f64, scale: Scale, range: (f64, f64), marks_blanks: bool },
    /// Blank is level 0, and each code is the level above it.
    Category { levels: Levels, indicated: Vec<usize>, has_effects: bool, expects_new: bool },
}

/// The number of rows and the sum of y, for each level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Levels(Vec<(f32, f32)>);

fn level_of(code: f64) -> usize {
    if code.is_nan() {
        0
    } else if code >= 0.0 {
        code.min(MOST_CODES) as usize + 1
    } else {
        usize::MAX
    }
}

impl Levels {
    fn count(rows: impl Iterator<Item = (usize, f32)>) -> Self {
        let mut levels = Vec::new();
        for (level, y) in rows {
            levels.resize(levels.len().max(level + 1), (0.0, 0.0));
            levels[level] = (levels[level].0 + 1.0, levels[level].1 + y);
        }
        Self(levels)
    }

    fn get(&self, level: usize) -> (f32, f32) {
        self.0.get(level).copied().unwrap_or_default()
    }

    /// The level's shrunk mean, and how well known it is.
    fn effect(&self, level: usize) -> [f32; 2] {
        let (rows, sum) = self.get(level);
        [2.0 * sum / (rows + SHRINKAGE), 2.0 * rows / (rows + SHRINKAGE) - 1.0]
    }

    /// The share of a unit variance that lies between the levels, less what chance puts there.
    fn explained(&self) -> f32 {
        let rows: f32 = self.0.iter().map(|level| level.0).sum();
        (self.0.iter().map(|(count, sum)| (sum * sum - count) / (count + SHRINKAGE)).sum::<f32>() / rows)
            .clamp(0.0, 1.0)
    }
}

impl Coding {
    /// The scale ignores the outer hundredths, unless nothing else varies.
    fn number(values: &[f64]) -> Self {
        let [least, low, high, most] = [0.0, 0.01, 0.99, 1.0].map(|level| quantile(values.iter().copied(), level));
        let (low, high) = if low < high { (low, high) } else { (least, most) };
        let scale = Scale::of(values.iter().map(|value| value.clamp(low, high) - low));
        Self::Number {
            origin: low,
            scale,
            range: (least, most),
            marks_blanks: values.iter().any(|value| value.is_nan()),
        }
    }

    fn category(levels: Levels, rows: usize) -> Self {
        let mut indicated: Vec<usize> = (0..levels.0.len()).filter(|&level| levels.0[level].0 > 0.0).collect();
        indicated.sort_by(|&a, &b| levels.0[b].0.total_cmp(&levels.0[a].0));
        let has_effects = indicated.len() > MOST_INDICATORS;
        // Where many levels occur once, effects from other folds have shown the model what a new level is like.
        let expects_new = has_effects && 200 * levels.0.iter().filter(|level| level.0 == 1.0).count() >= rows;
        indicated.retain(|&level| !has_effects || 100.0 * levels.0[level].0 >= (rows as f32).max(500.0));
        indicated.truncate(MOST_INDICATORS);
        Self::Category { levels, indicated, has_effects, expects_new }
    }

    fn width(&self) -> usize {
        match self {
            Self::Number { marks_blanks, .. } => 1 + usize::from(*marks_blanks),
            Self::Category { indicated, has_effects, .. } => indicated.len() + 2 * usize::from(*has_effects),
        }
    }

    /// Appends a value's inputs, and returns its doubt.
    fn encode(&self, value: f64, relevance: f32, out: &mut Vec<f32>) -> f32 {
        match self {
            Self::Number { origin, scale, range: (least, most), marks_blanks } => {
                let nearest = value.max(*least).min(*most);
                let input = scale.standardise(nearest - origin + f64::from(relevance) * (value - nearest));
                out.push(if value.is_nan() { 0.0 } else { squash(input.clamp(-1e9, 1e9)) });
                out.extend(marks_blanks.then_some(2.0 * f32::from(value.is_nan())));
                let beyond = ((value - nearest).abs() / (most - least)) as f32;
                if beyond > 0.0 { ramp(beyond, 1.0, 2.5).max(relevance * ramp(beyond, 0.15, 0.6)) } else { 0.0 }
            }
            Self::Category { levels, indicated, has_effects, expects_new } => {
                let level = level_of(value);
                out.extend(indicated.iter().map(|&own| 1.5 * f32::from(own == level)));
                out.extend(has_effects.then(|| levels.effect(level)).into_iter().flatten());
                if level > 0 && levels.get(level).0 == 0.0 && !expects_new { FAR } else { 0.0 }
            }
        }
    }
}

impl Column {
    /// None if the feature never varies.
    fn fit(examples: &Examples, feature: usize, y: &[f32]) -> Option<Self> {
        let values = examples.column(feature);
        if values.iter().all(|&value| value == values[0] || (value.is_nan() && values[0].is_nan())) {
            return None;
        }
        let count = |level: &dyn Fn(f64) -> usize| {
            Levels::count(values.iter().map(|&value| level(value)).zip(y.iter().copied()))
        };
        let (explained, coding) = if examples.categories.contains(&feature) {
            let levels = count(&level_of);
            (levels.explained(), Coding::category(levels, y.len()))
        } else {
            let some = spread_out(values.len(), 1000).map(|row| values[row]);
            let edges = [1, 2, 3, 4, 5, 6, 7].map(|eighth| quantile(some.clone(), f64::from(eighth) / 8.0));
            (count(&|value| edges.partition_point(|&edge| edge < value)).explained(), Coding::number(&values))
        };
        let is_common = values.iter().filter(|value| value.is_nan()).count() >= ENOUGH_BLANKS;
        let blank_doubt = if is_common { 0.0 } else { 0.5 * explained.max(0.02) };
        Some(Self { feature, coding, blank_doubt, relevance: explained })
    }
}

impl Preparation {
    /// Learns the codings, and gives the training rows' inputs. `y` is standardised.
    pub fn fit(examples: &Examples, y: &[f32], seed: u64) -> Result<(Self, Matrix)> {
        let columns = (0..examples.features()).into_par_iter().filter_map(|feature| Column::fit(examples, feature, y));
        let mut preparation = Self(columns.collect());
        let most = preparation.0.iter().map(|column| column.relevance).fold(0.0, f32::max);
        for column in &mut preparation.0 {
            column.relevance = (4.0 * (column.relevance + 1e-6) / (most + 1e-6)).min(1.0);
        }
        if preparation.width() > MOST_INPUTS {
            let width = preparation.width();
            return Err(Error::Unsuitable(format!(
                "the columns make {width} inputs, and the limit is {MOST_INPUTS}. Choose some with --x"
            )));
        }
        let mut x = preparation.apply(&examples.data.inputs, 0..y.len()).x;

        // A row's own y must not reach its inputs, so its level's effect comes from the other folds.
        let (folds, mut end) = (Random::new(seed, Stream::Holdout, 1).permutation(y.len()), 0);
        for Column { feature, coding, .. } in &preparation.0 {
            end += coding.width();
            let Coding::Category { has_effects: true, .. } = coding else { continue };
            let of_row: Vec<usize> = examples.column(*feature).into_iter().map(level_of).collect();
            for fold in 0..EFFECT_FOLDS {
                let (inside, others): (Vec<usize>, Vec<usize>) =
                    (0..y.len()).partition(|&row| folds[row] % EFFECT_FOLDS == fold);
                let levels = Levels::count(others.iter().map(|&row| (of_row[row], y[row])));
                inside
                    .iter()
                    .for_each(|&row| x.row_mut(row)[end - 2..end].copy_from_slice(&levels.effect(of_row[row])));
            }
        }
        Ok((preparation, x))
    }

    /// The number of inputs. With no useful feature there is one, which is always zero.
    pub fn width(&self) -> usize {
        self.0.iter().map(|column| column.coding.width()).sum::<usize>().max(1)
    }

    pub fn suits(&self, features: usize) -> bool {
        self.width() <= MOST_INPUTS && self.0.iter().all(|column| column.feature < features)
    }

    pub fn apply(&self, inputs: &Inputs, rows: Range<usize>) -> Prepared {
        let (width, mut data) = (self.width(), Vec::with_capacity(rows.len() * self.width()));
        let encode = |(at, row): (usize, usize)| {
            let doubts = self.0.iter().map(|column| {
                let value = feature(inputs, row, column.feature);
                column.coding.encode(value, column.relevance, &mut data)
                    + if value.is_nan() { column.blank_doubt } else { 0.0 }
            });
            let doubt = doubts.sum::<f32>().min(1.0);
            data.resize((at + 1) * width, 0.0);
            doubt
        };
        let doubt: Vec<f32> = rows.enumerate().map(encode).collect();
        Prepared { x: Matrix::new(doubt.len(), width, data), doubt }
    }

    /// The same codings, with no doubt about numbers within the range of these inputs.
    pub fn covering(&self, inputs: &Inputs) -> Self {
        let mut covering = self.clone();
        for column in &mut covering.0 {
            let Coding::Number { range, .. } = &mut column.coding else { continue };
            let values = (0..inputs.rows()).map(|row| feature(inputs, row, column.feature));
            *range = values.fold(*range, |(least, most), value| (least.min(value), most.max(value)));
        }
        covering
    }

    /// The first feature's value, from the first input. None if that input is no number.
    pub fn restore_first(&self, input: f32) -> Option<f64> {
        let Column { feature: 0, coding: Coding::Number { origin, scale, .. }, .. } = self.0.first()? else {
            return None;
        };
        // The inverse of `squash`.
        let input = f64::from(input).clamp(-7.9, 7.9);
        Some(origin + scale.restore(input / (1.0 - input * input / 64.0).sqrt()))
    }
}
