//! Every command that learns, behind one face, so that a rule about data can be checked on them all.

use crate::harness::{Folder, Noise, Printed, csv};

/// A way to predict the blanks in column `y` of `in.csv`, from column `x` and any others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learner {
    Fill,
    Fit,
    ExactGp,
    Train,
}

pub const LEARNERS: [Learner; 4] = [Learner::Fill, Learner::Fit, Learner::ExactGp, Learner::Train];

/// The predictions for a file's blanks, from the top.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub mean: Vec<f64>,
    pub std: Vec<f64>,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    pub notes: String,
}

impl Learner {
    /// The call that learns from `in.csv`, and saves `m.ogive`. Its training is brief, unless `--steps` follows.
    pub fn call(self) -> &'static str {
        match self {
            Self::Fill => "fill in.csv --x x --y y --steps 10 --save m.ogive",
            Self::Fit => "fit in.csv --y y --steps 150 -o m.ogive",
            Self::ExactGp => "fit in.csv --y y --model gp -o m.ogive",
            Self::Train => "train in.csv --x x --y y --steps 10 --batch-size 4 -o m.ogive",
        }
    }

    pub fn is_for_tables(self) -> bool {
        matches!(self, Self::Fit | Self::ExactGp)
    }

    /// What a call needs to use its model.
    pub fn context(self) -> &'static str {
        if self.is_for_tables() { "" } else { "--context in.csv" }
    }

    /// The options that make it use these columns as well.
    pub fn using(self, columns: &str) -> String {
        if self.is_for_tables() { String::new() } else { format!("--covariates {columns}") }
    }

    /// A folder with the file and the model, and what learning printed.
    #[track_caller]
    pub fn learn(self, file: &str, options: &str) -> (Folder, Printed) {
        let folder = Folder::new();
        let call =
            if options.contains("--steps") { self.call().replace("--steps 10 ", "") } else { self.call().into() };
        let printed = folder.write("in.csv", file).run(&format!("{call} {options}"));
        (folder, printed)
    }

    #[track_caller]
    pub fn answer(self, file: &str, options: &str) -> Answer {
        let (folder, learnt) = self.learn(file, options);
        if self == Self::Fill {
            return Answer::of(&learnt, "y", &learnt.numbers("y_filled"), &learnt.stderr);
        }
        let missing = options.find("--missing").map_or("", |at| &options[at..]);
        let predicted = folder.run(&format!("predict m.ogive in.csv {} {missing}", self.context()));
        let is_blank = |y: &f64| f64::from(y.is_nan() || missing.ends_with(&format!(" {y}")));
        let blanks: Vec<f64> = predicted.numbers("y").iter().map(is_blank).collect();
        Answer::of(&predicted, "y_mean", &blanks, &(learnt.stderr + &predicted.stderr))
    }

    #[track_caller]
    pub fn refuses(self, file: &str, options: &str, says: &[&str]) {
        Folder::new().write("in.csv", file).refuses(&format!("{} {options}", self.call()), 1, says);
    }
}

impl Answer {
    /// From the rows where `wanted` is one.
    #[track_caller]
    fn of(printed: &Printed, mean: &str, wanted: &[f64], notes: &str) -> Self {
        let [mean, std, low, high] = [mean, "y_std", "y_q05", "y_q95"].map(|name| {
            let values = printed.numbers(name).into_iter().zip(wanted);
            values.filter(|(_, wanted)| **wanted == 1.0).map(|(value, _)| value).collect::<Vec<_>>()
        });
        let is_sound = |at: usize| (mean[at] + std[at] + low[at] + high[at]).is_finite() && low[at] <= high[at];
        assert!(!mean.is_empty() && (0..mean.len()).all(is_sound), "{}", printed.stdout);
        Self { mean, std, low, high, notes: notes.to_owned() }
    }

    /// The answer for `(y - shift) / scale`.
    pub fn restored(mut self, scale: f64, shift: f64) -> Self {
        self.std.iter_mut().for_each(|std| *std /= scale);
        [&mut self.mean, &mut self.low, &mut self.high].into_iter().flatten().for_each(|y| *y = (*y - shift) / scale);
        self
    }

    pub fn reversed(mut self) -> Self {
        [&mut self.mean, &mut self.std, &mut self.low, &mut self.high].into_iter().for_each(|values| values.reverse());
        self
    }

    /// The largest difference, in units of the other's spread.
    pub fn distance(&self, other: &Self) -> f64 {
        assert_eq!(self.mean.len(), other.mean.len());
        let pairs =
            [(&self.mean, &other.mean), (&self.std, &other.std), (&self.low, &other.low), (&self.high, &other.high)];
        let apart = pairs.iter().flat_map(|(a, b)| (0..a.len()).map(|at| (a[at] - b[at]).abs() / other.std[at]));
        apart.fold(0.0, f64::max)
    }

    #[track_caller]
    pub fn assert_same(&self, clean: &Self, learner: Learner) {
        assert!(self.distance(clean) <= 1e-6, "{learner:?} moved by {} spreads", self.distance(clean));
    }

    #[track_caller]
    pub fn noting(self, words: &str) -> Self {
        assert!(self.notes.contains(words), "'{words}' is not in: {}", self.notes);
        self
    }

    /// The share of these true values inside the 90% intervals.
    pub fn coverage(&self, truth: impl IntoIterator<Item = (usize, f64)>) -> f64 {
        let inside: Vec<bool> = truth.into_iter().map(|(at, y)| self.low[at] <= y && y <= self.high[at]).collect();
        inside.iter().filter(|&&inside| inside).count() as f64 / inside.len() as f64
    }
}

pub const ROWS: usize = 100;

/// A noisy wave, in whole 1024ths so that a large offset loses nothing. Five values are blank.
pub fn wave(row: usize) -> Option<f64> {
    let y = 4.0 * (row as f64 / 8.0).sin() + Noise(row as u64 * 7919).normal();
    (row % 20 != 7).then(|| (1024.0 * y).round() / 1024.0)
}

pub fn cell(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The wave's file, with each value changed.
pub fn wave_file(change: impl Fn(f64) -> f64) -> String {
    csv("x,y", ROWS, |row| format!("{row},{}", cell(wave(row).map(&change))))
}

/// The wave's file with one more column, `c`.
pub fn wave_beside(c: impl Fn(usize) -> String) -> String {
    csv("x,c,y", ROWS, |row| format!("{row},{},{}", c(row), cell(wave(row))))
}

/// A file of these values, with every fifth hidden, and the hidden ones.
pub fn with_gaps(values: &[f64]) -> (String, Vec<f64>) {
    let file = csv("x,y", values.len(), |row| format!("{row},{}", cell((row % 5 != 2).then_some(values[row]))));
    (file, values.iter().copied().skip(2).step_by(5).collect())
}
