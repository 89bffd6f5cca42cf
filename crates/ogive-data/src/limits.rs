//! Sizes past which a table is refused, rather than left to exhaust the machine.

/// The most columns in a table.
pub const MOST_COLUMNS: usize = 50_000;
/// The most cells that are held in memory at once.
pub const MOST_CELLS: u64 = 200_000_000;
/// The most bytes, after decompression, that are held in memory at once.
pub const MOST_BYTES: u64 = 4 << 30;
/// The most bytes in one row of a text file.
pub const MOST_ROW_BYTES: usize = 16 << 20;
/// The most pixels in one picture.
pub const MOST_PIXELS: usize = 200_000_000;
/// The most values in a set of pictures, counting each band of each pixel.
pub const MOST_PICTURE_VALUES: usize = 2_000_000_000;

/// Fails with the limit that a table of this size passes.
pub(crate) fn check(rows: u64, columns: usize, bytes: u64) -> Result<(), String> {
    if columns > MOST_COLUMNS {
        Err(format!("it has {columns} columns, and the limit is {MOST_COLUMNS}. Stack the columns into rows"))
    } else if rows.saturating_mul(columns as u64) > MOST_CELLS {
        Err(format!("it has more cells than the limit of {} million. Split it", MOST_CELLS / 1_000_000))
    } else if bytes > MOST_BYTES {
        Err(format!("it is larger than the limit of {} GiB, after any decompression. Split it", MOST_BYTES >> 30))
    } else {
        Ok(())
    }
}
