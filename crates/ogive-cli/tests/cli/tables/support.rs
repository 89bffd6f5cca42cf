//! Made-up tables, and short ways to fit and predict them.

pub use crate::harness::{Folder, Noise, Printed, csv};

/// Enough training to tell one model from another, for tests that ask no accuracy.
pub const BRIEF: &str = "--steps 30";
/// Enough to learn the simple tables here.
pub const SHORT: &str = "--steps 300";

impl Folder {
    /// Fits the column y, into the file `model`. Returns the notes.
    #[track_caller]
    pub fn fit(&self, table: &str, options: &str) -> String {
        self.write("train.csv", table);
        self.run(&format!("fit train.csv --y y -o model {options}")).stderr
    }

    #[track_caller]
    pub fn predict(&self, table: &str, options: &str) -> Printed {
        self.write("ask.csv", table);
        let answer = self.run(&format!("predict model ask.csv {options}"));
        let [low, middle, high] = ["y_q05", "y_q50", "y_q95"].map(|name| answer.numbers(name));
        assert!(
            (0..low.len()).all(|at| [low[at], middle[at], high[at]].is_sorted() && (high[at] - low[at]).is_finite())
        );
        answer
    }

    /// A score of the model on a table.
    #[track_caller]
    pub fn score(&self, table: &str, name: &str) -> f64 {
        self.write("test.csv", table);
        self.run("evaluate model test.csv --json").json()[name].as_f64().unwrap()
    }
}

impl Printed {
    /// Every summary of the predictions.
    pub fn summaries(&self) -> Vec<f64> {
        ["y_mean", "y_std", "y_q05", "y_q50", "y_q95"].iter().flat_map(|name| self.numbers(name)).collect()
    }
}

/// A CSV file. Tables of different lengths have different draws.
pub fn table(header: &str, rows: usize, mut row: impl FnMut(usize, &mut Noise) -> String) -> String {
    let mut random = Noise(rows as u64);
    csv(header, rows, |at| row(at, &mut random))
}

/// y = 2 a - b, with noise of 0.1, and with a and b from 0 to 1.
pub fn plane(rows: usize) -> String {
    table("a,b,y", rows, |_, random| {
        let (a, b) = (random.uniform(), random.uniform());
        format!("{a},{b},{}", 2.0 * a - b + 0.1 * random.normal())
    })
}

/// The table with another header, and each row made anew from its place and its cells.
pub fn rewritten(text: &str, header: &str, row: impl Fn(usize, &[&str]) -> String) -> String {
    let lines: Vec<&str> = text.lines().skip(1).collect();
    table(header, lines.len(), |at, _| row(at, &lines[at].split(',').collect::<Vec<_>>()))
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_within(value: f64, low: f64, high: f64) {
    assert!((low..=high).contains(&value), "{value} is not from {low} to {high}");
}

#[track_caller]
pub fn assert_near(found: &[f64], wanted: &[f64], tolerance: f64) {
    let is_near = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not within {tolerance} of {wanted:?}");
}
