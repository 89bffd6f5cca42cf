//! Adding the rows that a regular series lacks, and rows after its end.

use jiff::{SignedDuration, Span};

use crate::values::{Moment, Times, push_number};
use crate::{Cells, Column, Error, Inputs, Result, Schema, Step, Table};

/// More new rows than this come from a mistaken step.
const MOST_NEW_ROWS: f64 = 5e7;

/// A row of the result: an old row, or a new one some steps after an old row.
#[derive(Clone, Copy)]
struct Row {
    old: usize,
    steps: i64,
    past_end: bool,
}

/// Adds a blank row wherever `every` finds one absent, and `horizon` rows after each series.
///
/// Old rows keep their order. New rows are spelled like them, and copy the columns that never
/// change within a series. Also returns, for each row, whether it lies in the horizon.
pub fn add_rows(table: &Table, schema: &Schema, every: Option<Step>, horizon: usize) -> Result<(Table, Vec<bool>)> {
    let [axis] = &schema.x[..] else {
        return Err(Error::Usage("--every and --horizon need a single --x column".into()));
    };
    let column = table.find(&axis.name)?;
    let inputs = schema.inputs(table)?;
    let series = inputs.sorted_rows();
    let x = |row: usize| inputs.x[[row, 0]];
    let times = axis.is_time().then(|| table.times(column)).transpose()?;
    let step = every.or_else(|| usual_step(&inputs, &series, times.as_ref()));
    let step = step.ok_or_else(|| table.error("no series has two rows to show the step. Pass --every"))?;

    // How many new rows follow each old one.
    let mut following = vec![(0.0, false); table.rows()];
    for rows in &series {
        for pair in rows.windows(2).filter(|_| every.is_some()) {
            following[pair[0]].0 = (((x(pair[1]) - x(pair[0])) / step.length()).round() - 1.0).max(0.0);
        }
        rows.last().into_iter().for_each(|&last| following[last] = (horizon as f64, true));
    }
    let count: f64 = following.iter().map(|(count, _)| count).sum();
    if count > MOST_NEW_ROWS {
        return Err(table.error(format!(
            "that would add {count} rows, and the limit is {MOST_NEW_ROWS}. Use a longer --every or a shorter --horizon"
        )));
    }
    let rows = arrange(&following, &series, x, step.length());

    let spelling = times.as_ref().map(|times| times.spelling(table, column)).unwrap_or_default();
    let month_ends = times.as_ref().is_some_and(|times| times.moments.iter().flatten().all(is_month_end));
    let mark = table.mark_in(column);
    let position = |row: Row| match (step, &times) {
        (Step::Time(span), Some(times)) => {
            let moment = advance(times.moments[row.old]?, span.checked_mul(row.steps).ok()?, month_ends)?;
            Some(Times::spell(moment, &spelling))
        }
        _ if axis.is_large_integer() => {
            let start: i64 = table.columns()[column].cells.text(row.old).trim().parse().ok()?;
            Some(start.checked_add((row.steps as f64 * step.length()).round() as i64)?.to_string())
        }
        _ => {
            let mut text = String::new();
            let value = tidy(x(row.old) + row.steps as f64 * step.length(), step.length());
            push_number(value, mark, &mut text);
            Some(text)
        }
    };
    let outputs: Vec<usize> = schema.y.iter().map(|name| table.find(name)).collect::<Result<_>>()?;
    let extend = |(index, Column { name, cells }): (usize, &Column)| {
        let is_constant = |rows: &Vec<usize>| rows.iter().all(|&row| cells.text(row) == cells.text(rows[0]));
        let copied = !outputs.contains(&index) && series.iter().all(is_constant);
        if let Cells::Numbers(values) = cells
            && index != column
        {
            let value = |row: &Row| if row.steps == 0 || copied { values[row.old] } else { f64::NAN };
            return Ok(Column::numbers(name, rows.iter().map(value).collect()));
        }
        let cell = |&row: &Row| match row.steps {
            1.. if index == column => {
                position(row).ok_or_else(|| table.cell_error(row.old, column, "cannot be advanced that far"))
            }
            1.. if !copied => Ok(String::new()),
            _ => {
                let mut text = String::new();
                cells.push_text(row.old, mark, &mut text);
                Ok(text)
            }
        };
        Ok(Column { name: name.clone(), cells: Cells::Text(rows.iter().map(cell).collect::<Result<_>>()?) })
    };
    let columns = table.columns().iter().enumerate().map(extend).collect::<Result<_>>()?;
    let origins: Vec<usize> = rows.iter().map(|row| row.old).collect();
    let mut extended = table.with_rows(columns, &origins);
    // New positions may be finer than the column's type.
    extended.types[column] = None;
    Ok((extended, rows.iter().map(|row| row.past_end).collect()))
}

/// Places new rows so that a file sorted by x, or by series and then x, stays so, up or down.
fn arrange(following: &[(f64, bool)], series: &[Vec<usize>], x: impl Fn(usize) -> f64, step: f64) -> Vec<Row> {
    let descending = series.iter().filter_map(|rows| Some((*rows.first()?, *rows.last()?)));
    let descending = descending.map(|(first, last)| (first.cmp(&last)) as i64).sum::<i64>() > 0;
    let mut rows = Vec::new();
    for (old, &(count, past_end)) in following.iter().enumerate() {
        let start = rows.len();
        rows.extend((0..=count as i64).map(|steps| Row { old, steps, past_end: past_end && steps > 0 }));
        if descending {
            rows[start..].reverse();
        }
    }
    let direction = if descending { -1.0 } else { 1.0 };
    if (0..following.len()).map(|row| direction * x(row)).is_sorted() {
        let place = |row: &Row| direction * (x(row.old) + row.steps as f64 * step);
        rows.sort_by(|a, b| place(a).total_cmp(&place(b)));
    }
    rows
}

/// The median distance between neighbouring rows, in whole months where the dates are monthly.
fn usual_step(inputs: &Inputs, series: &[Vec<usize>], times: Option<&Times>) -> Option<Step> {
    let distance = |pair: &[usize]| inputs.x[[pair[1], 0]] - inputs.x[[pair[0], 0]];
    let mut pairs: Vec<&[usize]> =
        series.iter().flat_map(|rows| rows.windows(2)).filter(|pair| distance(pair) > 0.0).collect();
    let middle = pairs.len().checked_sub(1)? / 2;
    let pair = *pairs.select_nth_unstable_by(middle, |a, b| distance(a).total_cmp(&distance(b))).1;
    let Some(times) = times else {
        // Rounded positions, such as months in years to two places, step by a little more or less than they should.
        let near = pairs.iter().map(|other| distance(other)).filter(|other| (other / distance(pair) - 1.0).abs() < 0.2);
        let usual = near.clone().sum::<f64>() / near.count() as f64;
        return Some(Step::Number(tidy(usual, usual)));
    };
    let (from, to) = (times.moments[pair[0]]?, times.moments[pair[1]]?);
    let months = (distance(pair) * 12.0 / 365.25).round() as i64;
    let every = || times.moments.iter().flatten();
    if months > 0 && (every().all(is_month_end) || every().all(|moment| moment.clock.day() == from.clock.day())) {
        return Span::new().try_months(months).ok().map(Step::Time);
    }
    let duration = SignedDuration::from_nanos(i64::try_from(to.nanoseconds() - from.nanoseconds()).ok()?);
    Span::try_from(duration).ok().map(Step::Time)
}

fn is_month_end(moment: &Moment) -> bool {
    moment.clock.date() == moment.clock.date().last_of_month()
}

fn advance(moment: Moment, span: Span, month_ends: bool) -> Option<Moment> {
    let clock = moment.clock.checked_add(span).ok()?;
    let by_months = span.get_months() != 0 || span.get_years() != 0;
    Some(Moment { clock: if month_ends && by_months { clock.last_of_month() } else { clock }, ..moment })
}

/// Drops rounding error, so that three steps of 0.1 give 0.3.
fn tidy(value: f64, step: f64) -> f64 {
    let digits = (value.abs().max(step) / step).log10() as usize + 7;
    format!("{value:.*e}", digits.min(14)).parse().unwrap_or(value)
}
