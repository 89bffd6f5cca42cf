//! Which rows each round of a comparison trains on, and which it tests.

use ogive_data::Axis;

use crate::random::{Random, Stream};
use crate::{Error, Result, Table};

/// How to divide a table's rows.
#[derive(Clone, Debug)]
pub enum Splits {
    /// This many random folds, each tested once.
    Random(usize),
    /// Folds that keep together the rows with the same value of a column.
    Grouped {
        /// The column.
        column: String,
        /// How many folds.
        folds: usize,
    },
    /// Stretches along a column, each tested on a model of all the rows before it.
    Ordered {
        /// The column.
        column: String,
        /// How many stretches are tested. One more only trains.
        folds: usize,
    },
    /// The test rows of each split, counted from 0 below the header.
    Listed(Vec<Vec<usize>>),
}

/// Places among the usable rows.
pub(super) struct Split {
    pub training: Vec<usize>,
    pub test: Vec<usize>,
}

impl Splits {
    /// Reads a line of test rows for each split of a table with `rows` rows. `source` names the text in messages.
    pub fn parse(source: &str, text: &str, rows: usize) -> Result<Self> {
        let split = |(at, line): (usize, &str)| {
            let fault = |problem: String| Error::Unsuitable(format!("{source}, line {}: {problem}", at + 1));
            let (mut listed, mut test) = (vec![false; rows], Vec::new());
            for word in line.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
                let Some(row) = word.parse::<usize>().ok().filter(|&row| row < rows) else {
                    let (word, last) = (word.chars().take(30).collect::<String>(), rows.saturating_sub(1));
                    return Err(fault(format!(
                        "'{word}' is not a row of the table. Its rows are counted from 0 to {last}"
                    )));
                };
                if std::mem::replace(&mut listed[row], true) {
                    return Err(fault(format!("row {row} is listed twice")));
                }
                test.push(row);
            }
            if test.len() == rows {
                Err(fault("every row is a test row, which leaves none to train on".into()))
            } else {
                Ok(test)
            }
        };
        let lines = text.trim_start_matches('\u{feff}').lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
        match lines.map(split).collect::<Result<Vec<_>>>()? {
            splits if splits.is_empty() => {
                Err(Error::Unsuitable(format!("{source} is empty. Give each split a line of test rows")))
            }
            splits => Ok(Self::Listed(splits)),
        }
    }

    /// Divides `usable`, which are the table's rows that have a target.
    pub(super) fn divide(&self, table: &Table, usable: &[usize], seed: u64) -> Result<Vec<Split>> {
        let (all, mut random) = (0..usable.len(), Random::new(seed, Stream::Holdout, 2));
        let testing = |is_test: &dyn Fn(usize) -> bool| {
            let (test, training) = all.clone().partition(|&at| is_test(at));
            Split { training, test }
        };
        let enough = |folds: usize, least: usize, most: usize, limit: &str| match (least..=most).contains(&folds) {
            true => Ok(0..folds),
            false if folds < least => Err(Error::Usage(format!("--folds must be at least {least}"))),
            false => Err(Error::Unsuitable(format!("the {limit} allow only {most} folds. Ask for fewer with --folds"))),
        };
        let splits: Vec<Split> = match self {
            Self::Random(folds) => {
                let order = random.permutation(usable.len());
                enough(*folds, 2, usable.len(), "rows")?.map(|fold| testing(&|at| order[at] % folds == fold)).collect()
            }
            Self::Grouped { column, folds } => {
                let groups = table.select(usable).groups(column)?;
                let each = enough(*folds, 2, groups.names.len(), &format!("values of '{column}'"))?;
                let fold_of = balanced(&groups.rows(), *folds, &mut random);
                each.map(|fold| testing(&|at| fold_of[groups.of_row[at] as usize] == fold)).collect()
            }
            Self::Ordered { column, folds } => {
                let places = positions(&table.select(usable), column)?;
                let mut sorted = places.clone();
                sorted.sort_unstable_by(f64::total_cmp);
                sorted.dedup();
                // Rows that share a place stay together, so that no model sees the moment it is tested on.
                let start =
                    |stretch: usize| sorted.get(stretch * sorted.len() / (folds + 1)).copied().unwrap_or(f64::INFINITY);
                let within = |from: f64, to: f64| all.clone().filter(|&at| (from..to).contains(&places[at])).collect();
                let split = |fold| Split {
                    training: within(start(0), start(fold + 1)),
                    test: within(start(fold + 1), start(fold + 2)),
                };
                enough(*folds, 1, sorted.len() - 1, &format!("values of '{column}'"))?.map(split).collect()
            }
            Self::Listed(lists) => {
                let split = |rows: &Vec<usize>| {
                    let listed: std::collections::HashSet<usize> = rows.iter().copied().collect();
                    testing(&|at| listed.contains(&usable[at]))
                };
                lists.iter().map(split).collect()
            }
        };
        match splits.iter().position(|split| split.test.is_empty()) {
            Some(at) => Err(Error::Unsuitable(format!("split {} has no test row with a value to score", at + 1))),
            None => Ok(splits),
        }
    }
}

/// A fold for each group: the largest first, each into the fold with the fewest rows so far.
fn balanced(groups: &[Vec<usize>], folds: usize, random: &mut Random) -> Vec<usize> {
    let (mut order, mut sizes, mut fold_of) = (random.permutation(groups.len()), vec![0; folds], vec![0; groups.len()]);
    order.sort_by_key(|&group| std::cmp::Reverse(groups[group].len()));
    for group in order {
        fold_of[group] = (0..folds).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[fold_of[group]] += groups[group].len();
    }
    fold_of
}

fn positions(table: &Table, column: &str) -> Result<Vec<f64>> {
    let places = Axis::infer(table, column)?.encode(table)?;
    match places.iter().position(|place| place.is_nan()) {
        Some(row) => {
            Err(table.cell_error(row, table.find(column)?, "should say where the row lies in the order").into())
        }
        None => Ok(places),
    }
}

#[cfg(test)]
mod tests {
    use ogive_data::Column;

    use super::*;

    #[test]
    fn no_group_straddles_a_split_and_no_model_sees_the_future() {
        let key: Vec<f64> = (0..60).map(|row| f64::from(row * 7 % 12)).collect();
        let table = Table::new("made", vec![Column::numbers("key", key.clone())]).unwrap();
        let divide = |splits: Splits| splits.divide(&table, &Vec::from_iter(0..60), 0).unwrap();
        let pairs = |split: &Split, holds: fn(f64, f64) -> bool| {
            split.training.iter().all(|&a| split.test.iter().all(|&b| holds(key[a], key[b])))
        };
        let grouped = divide(Splits::Grouped { column: "key".into(), folds: 4 });
        assert!(
            grouped
                .iter()
                .all(|split| split.test.len() == 15 && split.training.len() == 45 && pairs(split, |a, b| a != b))
        );
        let ordered = divide(Splits::Ordered { column: "key".into(), folds: 3 });
        assert!(ordered.iter().zip(1..).all(|(split, at)| split.training.len() == 15 * at
            && split.test.len() == 15
            && pairs(split, |a, b| a < b)));
        let mut tested: Vec<usize> = divide(Splits::Random(7)).into_iter().flat_map(|split| split.test).collect();
        tested.sort_unstable();
        assert_eq!(tested, Vec::from_iter(0..60));
    }
}
