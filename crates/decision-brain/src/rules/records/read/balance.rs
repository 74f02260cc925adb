//! Finds running balances by their arithmetic, since an invoice's "Balance" adds up and a statement's "Total" may not.

use rust_decimal::Decimal;

/// How many of the earliest rows are compared.
pub(super) const ROWS_COMPARED: usize = 200;

/// Each column that moves from row to row by another's number, with its value before the first row if that follows.
///
/// Each column is given as its numbers in order of time.
pub(super) fn find_running(columns: &[Vec<Option<Decimal>>]) -> Vec<(usize, Option<Decimal>)> {
    let running = |(place, balances): (usize, &Vec<Option<Decimal>>)| {
        let others = || columns.iter().enumerate().filter(move |(other, _)| *other != place).map(|(_, it)| it);
        let step = |row: usize| balances[row]?.checked_sub(balances[row - 1]?).filter(|step| !step.is_zero());
        let steps: Vec<_> = (1..balances.len()).filter_map(|row| Some((row, step(row)?))).collect();
        let is_explained = |(row, step): &&(usize, Decimal)| {
            others().any(|amounts| amounts[*row].is_some_and(|amount| amount.abs() == step.abs()))
        };
        let explained = steps.iter().filter(is_explained).count();
        let opening = others().find_map(|amounts| {
            let first = amounts.first().copied().flatten().filter(|first| !first.is_zero())?;
            let count = |sign: Decimal| steps.iter().filter(|(row, step)| amounts[*row] == Some(step * sign)).count();
            match (count(Decimal::ONE), count(Decimal::NEGATIVE_ONE)) {
                (1.., 0) => balances[0]?.checked_sub(first),
                (0, 1..) => balances[0]?.checked_add(first),
                _ => None,
            }
        });
        (explained >= 2 && explained * 4 >= steps.len() * 3).then_some((place, opening))
    };
    columns.iter().enumerate().filter_map(running).collect()
}
