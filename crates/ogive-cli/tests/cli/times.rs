//! Time stamps, dates, zones and changes of the clocks.

use crate::harness::{Folder, csv};
use crate::learners::{LEARNERS, Learner, ROWS, cell, wave, wave_file};

fn wave_at(time: impl Fn(usize) -> String) -> String {
    csv("x,y", ROWS, |row| format!("{},{}", time(row), cell(wave(row))))
}

/// The day so many after 1 February 2024, as its month and day.
fn month_and_day(days: usize) -> (usize, usize) {
    let (month, start) = [(5, 90), (4, 60), (3, 29), (2, 0)].into_iter().find(|&(_, start)| days >= start).unwrap();
    (month, days - start + 1)
}

fn hour(hours: usize, zone: &str) -> String {
    format!("2024-06-{:02}T{:02}:00:00{zone}", 1 + hours / 24, hours % 24)
}

#[test]
fn unix_times_and_dates_are_the_same_as_day_numbers() {
    let seconds = wave_at(|row| (1_700_000_000 + row).to_string());
    let nanoseconds = wave_at(|row| (1_700_000_000_000_000_000 + row).to_string());
    let dates = wave_at(|row| format!("2024-{:02}-{:02}", month_and_day(row).0, month_and_day(row).1));
    for learner in LEARNERS {
        let clean = learner.answer(&wave_file(|y| y), "");
        // A table model is also told a date's day of the week, which a bare number does not have.
        for file in [&seconds, &nanoseconds].into_iter().chain((!learner.is_for_tables()).then_some(&dates)) {
            learner.answer(file, "").assert_same(&clean, learner);
        }
    }
}

#[test]
fn an_ambiguous_date_is_refused_until_its_order_is_given() {
    let file = "x,y\n03/04/2024,1\n04/04/2024,2\n05/04/2024,\n06/04/2024,4\n";
    LEARNERS.iter().for_each(|learner| learner.refuses(file, "", &["row 2, column 'x'", "--dates day-first"]));
    assert!((Learner::Fill.answer(file, "--dates day-first").mean[0] - 3.0).abs() < 1.0);
}

#[test]
fn mixed_zones_are_the_same_as_utc_and_a_missing_zone_is_refused() {
    let mixed = wave_at(|row| if row % 2 == 0 { hour(row, "Z") } else { hour(row + 2, "+02:00") });
    for learner in LEARNERS {
        learner.answer(&mixed, "").assert_same(&learner.answer(&wave_at(|row| hour(row, "Z")), ""), learner);
        learner.refuses(&mixed.replacen("+02:00", "", 1), "", &["row 3, column 'x'", "with and without a zone"]);
    }
}

#[test]
fn a_change_of_the_clocks_invents_no_gap_and_an_ambiguous_hour_is_refused() {
    let file = |day: &str, times: [&str; 4]| csv("x,y", 4, |row| format!("{day}T{},{row}", times[row]));
    let spring = file("2024-03-31", ["00:30+01:00", "01:30+01:00", "03:30+02:00", "04:30+02:00"]);
    let autumn = file("2024-10-27", ["01:30+02:00", "02:30+02:00", "02:30+01:00", "03:30+01:00"]);
    for (file, rows_by_half_hours) in [(&spring, 7), (&autumn, 7)] {
        assert_eq!(Learner::Fill.learn(file, "--every 1h").1.table().rows(), 4);
        assert_eq!(Learner::Fill.learn(file, "--every 30min").1.table().rows(), rows_by_half_hours);
    }
    let local = file("2024-10-27", ["01:30", "02:30", "02:30", "03:30"]);
    for learner in [Learner::Fill, Learner::Train] {
        learner.refuses(&local, "", &["row 4, column 'x'", "ambiguous"]);
    }
    // On any other night, two readings at one time are just that.
    assert_eq!(Learner::Fill.learn(&local.replace("10-27", "10-20"), "").1.table().rows(), 4);
}

/// The last x of a series of 24 rows, once a row is added.
fn next_after(x: impl Fn(usize) -> String, more: &str, options: &str) -> String {
    let folder = Folder::new();
    folder.write("in.csv", csv("x,y", 24, |row| format!("{},{}", x(row), row % 5)) + more);
    let filled = folder.run(&format!("fill in.csv --x x --y y --model gp --horizon 1 {options}"));
    filled.texts("x").into_iter().rfind(|x| !x.is_empty()).unwrap()
}

#[test]
fn the_calendar_is_followed_however_it_is_spelled() {
    let month = |row: usize| (2020 + row / 12, 1 + row % 12);
    assert_eq!(next_after(|row| format!("202003{:02}", 8 + row), ",3\n", ""), "20200401");
    assert_eq!(next_after(|row| format!("{}{:02}", month(row).0, month(row).1), "", ""), "202201");
    assert_eq!(next_after(|row| format!("20200131{row:02}"), "", ""), "2020020100");
    assert_eq!(
        next_after(|row| format!("{:02}.01.{}", month(row).1, month(row).0), "", "--dates month-first"),
        "01.01.2022"
    );
    assert_eq!(
        next_after(|row| format!("{}-02-{} 23:59", 2000 + row, 28 + usize::from(row % 4 == 0)), "", ""),
        "2024-02-29 23:59"
    );
    let year: f64 = next_after(|row| format!("{:.2}", 2020.0 + row as f64 / 12.0), "", "").parse().unwrap();
    assert!((year - 2022.0033).abs() < 1e-3, "{year}");
}

#[test]
fn years_of_two_digits_are_refused_where_the_century_would_cut_the_record() {
    assert_eq!(next_after(|row| format!("01-Jan-{:02}", (90 + row) % 100), "", ""), "01-Jan-14");
    Learner::Fill.refuses(&csv("x,y", 24, |row| format!("01-Jan-{},{row}", 60 + row)), "", &["century"]);
}
