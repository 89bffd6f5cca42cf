//! A scratch folder to run commands in, and made-up tables.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// Enough training to tell one model from another, for tests that ask no accuracy.
pub const BRIEF: &str = "--steps 30";
/// Enough to learn the simple tables here.
pub const SHORT: &str = "--steps 300";

pub struct Folder(tempfile::TempDir);

/// What a command wrote to standard output, and to standard error.
pub struct Answer {
    pub text: String,
    pub notes: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn call(&self, line: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_ogive")).args(line.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Answer {
        let Output { status, stdout, stderr } = self.call(line);
        let [text, notes] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{line}: {notes}");
        Answer { text, notes }
    }

    /// The command must fail with this code, say all of `words`, and print nothing.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, words: &[&str]) {
        let Output { status, stdout, stderr } = self.call(line);
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(code) && stdout.is_empty(), "{line}: {status}, {message}");
        assert!(words.iter().all(|word| message.contains(word)) && !message.contains("panic"), "{line}: {message}");
    }

    /// Fits the column y, into the file `model`. Returns the notes.
    #[track_caller]
    pub fn fit(&self, table: &str, options: &str) -> String {
        self.write("train.csv", table);
        self.run(&format!("fit train.csv --y y -o model {options}")).notes
    }

    #[track_caller]
    pub fn predict(&self, table: &str, options: &str) -> Answer {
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

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn cells(&self, name: &str) -> Vec<&str> {
        let mut lines = self.text.lines();
        let column = lines.next().unwrap().split(',').position(|own| own == name).unwrap();
        lines.map(|line| line.split(',').nth(column).unwrap()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.cells(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// Every summary of the predictions.
    pub fn summaries(&self) -> Vec<f64> {
        ["y_mean", "y_std", "y_q05", "y_q50", "y_q95"].iter().flat_map(|name| self.numbers(name)).collect()
    }
}

/// A linear congruential generator, so that the tables never change.
pub struct Dice(u64);

impl Dice {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 >> 33) as f64 + 0.5) / (1u64 << 31) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }
}

/// A CSV file. Tables of different lengths have different draws.
pub fn table(header: &str, rows: usize, mut row: impl FnMut(usize, &mut Dice) -> String) -> String {
    let mut dice = Dice((rows as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (0..rows).fold(format!("{header}\n"), |text, at| text + &row(at, &mut dice) + "\n")
}

/// y = 2 a - b, with noise of 0.1, and with a and b from 0 to 1.
pub fn plane(rows: usize) -> String {
    table("a,b,y", rows, |_, dice| {
        let (a, b) = (dice.uniform(), dice.uniform());
        format!("{a},{b},{}", 2.0 * a - b + 0.1 * dice.normal())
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
