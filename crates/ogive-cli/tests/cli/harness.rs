//! A scratch folder to run the command in, and ways to read what it printed.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use ogive::Table;
use ogive::data::ReadOptions;

/// A folder that is deleted with this value.
pub struct Folder(tempfile::TempDir);

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Each file's name and contents, in order.
    pub fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = std::fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read(path).unwrap_or_default())).collect();
        files.sort();
        files
    }

    /// `ogive` with these arguments, split at spaces. It has one thread unless they ask for more.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ogive"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env("RAYON_NUM_THREADS", "1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn attempt(&self, arguments: &str) -> (Option<i32>, Printed) {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code(), Printed { stdout, stderr })
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        let (code, printed) = self.attempt(arguments);
        assert_eq!(code, Some(0), "ogive {arguments}\n{}", printed.stderr);
        printed
    }

    /// Runs a command that must end with this code and say these things, with no panic and no output of any kind.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, code: i32, says: &[&str]) {
        let before = self.files();
        let (found, Printed { stdout, stderr }) = self.attempt(arguments);
        let is_clear = says.iter().all(|words| stderr.contains(words)) && !stderr.contains("panicked");
        assert!(found == Some(code) && is_clear, "ogive {arguments}\nended with {found:?}: {stderr}");
        assert!(stdout.is_empty() && self.files() == before, "ogive {arguments}\nleft some output");
    }
}

impl Printed {
    pub fn table(&self) -> Table {
        Table::parse("standard output", self.stdout.as_bytes(), &ReadOptions::default()).unwrap()
    }

    /// A column of the printed table, with NaN for blanks.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let table = self.table();
        table.numbers(table.find(name).unwrap()).unwrap()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        let table = self.table();
        let cells = &table.columns()[table.find(name).unwrap()].cells;
        (0..table.rows()).map(|row| cells.text(row).into_owned()).collect()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Fails unless standard error has these words.
    #[track_caller]
    pub fn noting(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "'{words}' is not in: {}", self.stderr);
        self
    }
}

/// A header, and a line for each of `rows` rows.
pub fn csv(header: &str, rows: usize, line: impl FnMut(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..rows).map(line)).map(|line| line + "\n").collect()
}

/// Seeded random numbers, by SplitMix64.
pub struct Noise(pub u64);

impl Noise {
    /// Between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ (mixed >> 31)) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}
