//! CSV and its relatives.

mod read;
mod write;

pub use read::Records;
pub use write::{write, write_rows};
