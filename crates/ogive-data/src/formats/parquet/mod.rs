//! Apache Parquet, with flat columns.

mod read;
mod write;

pub use read::Reader;
pub use write::write;
