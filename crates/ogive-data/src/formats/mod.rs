//! The kinds of file that hold a table. Each is read and written in batches of rows.

mod delimited;
mod grid;
mod npy;
mod overlap;
mod parquet;
mod reader;
mod writer;
mod xlsx;

pub use overlap::overlapped;
pub use reader::{ReadOptions, TableReader};
pub use writer::{Format, write_tables};

use crate::Table;

/// Rows in a batch, at most. Enough to keep every thread busy, and few enough to keep memory flat.
const BATCH_ROWS: usize = 1 << 14;

/// Why a file cannot be read, in words for the user.
type Fault = Box<dyn std::error::Error + Send + Sync>;

/// An open file of any format.
trait Source {
    /// The next rows, or all that are left if `whole`. There are none once the file has ended.
    fn batch(&mut self, whole: bool) -> Result<Table, Fault>;
}

/// Tables with the same columns, to be written one below the other.
type Batches<'a> = dyn Iterator<Item = std::io::Result<std::borrow::Cow<'a, Table>>> + 'a;

/// The rows in a batch of this width.
pub(crate) fn batch_rows(columns: usize) -> usize {
    (64 * BATCH_ROWS / columns.max(1)).clamp(1, BATCH_ROWS)
}
