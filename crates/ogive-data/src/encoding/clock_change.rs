//! Local times that are ambiguous, because the clocks went back and showed them twice.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::{Axis, Inputs};

/// Whether seconds since 1970 fall in the small hours of a Sunday on which Europe, North America or Australasia
/// ends its summer time.
fn may_come_twice(seconds: f64) -> bool {
    const SUNDAY: i64 = 3;
    let seconds = seconds.round() as i64;
    let is_sunday_night =
        seconds.div_euclid(86_400).rem_euclid(7) == SUNDAY && (1..4).contains(&(seconds.rem_euclid(86_400) / 3600));
    is_sunday_night
        && Timestamp::from_second(seconds)
            .map(|time| Offset::UTC.to_datetime(time))
            .is_ok_and(|clock| matches!((clock.month(), clock.day()), (10, 25..) | (4 | 11, ..=7)))
}

/// The first row that repeats a time of its series on such a night, unless times repeat on other nights too.
pub(super) fn repeated_hour(axis: &Axis, inputs: &Inputs) -> Option<usize> {
    let first_repeat = |on_such_a_night: bool| {
        let mut seen = HashSet::new();
        (0..inputs.rows())
            .filter(|&row| may_come_twice(axis.decode(inputs.x[[row, 0]])) == on_such_a_night)
            .find(|&row| !seen.insert((inputs.groups.of_row[row], inputs.x[[row, 0]].to_bits())))
    };
    first_repeat(true).filter(|_| first_repeat(false).is_none())
}
