//! What can be wrong with a file or a table.

/// The result of reading, encoding or writing data.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault in the data, with its place.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: std::io::Error },
    /// The file could not be written. Any earlier file of that name is intact.
    #[error("cannot write {path}: {cause}")]
    Write { path: String, cause: std::io::Error },
    /// A fault in the table as a whole, or in one of its columns.
    #[error("{table}: {problem}")]
    Table { table: String, problem: String },
    /// A fault in one cell. `row` counts as a spreadsheet does.
    #[error("{table}, row {row}, column '{column}': {problem}")]
    Cell { table: String, row: usize, column: String, problem: String },
    /// An option that cannot be right for any table.
    #[error("{0}")]
    Usage(String),
}
