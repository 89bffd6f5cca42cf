//! Tables and times to numbers, and back. This crate knows no model.
//!
//! A file becomes a [`Table`], which keeps every cell as it was written. A [`Schema`] learns how
//! the table's columns map to numbers, and turns any table with those columns into
//! [`Observations`].

mod encoding;
mod error;
mod files;
mod formats;
mod images;
pub mod limits;
mod observations;
mod table;
mod values;

pub use encoding::{Axis, Feature, Roles, Schema, Step, Unplaced, add_rows};
pub use error::{Error, Result};
pub use files::{check_writable, exit_discarding_unfinished_files, is_same_file, write_atomically};
pub use formats::{Format, ReadOptions, TableReader, overlapped, write_tables};
pub use images::{Image, read_images};
pub use observations::{Groups, Inputs, Observations};
pub use table::{Cells, Column, Table, Texts, find_name};
pub use values::{CellType, DateOrder, DecimalMark, Values};
