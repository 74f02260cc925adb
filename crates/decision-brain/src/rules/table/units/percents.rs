//! Finds the bare numbers that are percentages, since a cell above them or beside them has the sign.

use rust_decimal::Decimal;

use super::side::Side;
use crate::rules::table::Part;
use crate::rules::table::label::Measure;
use crate::rules::table::written::Written;

/// A column's cell, with its row.
type Placed<'a> = (usize, &'a Written);

/// For each row and column, whether a bare number there is a percentage.
pub(super) fn carried(part: &Part, cells: &[Vec<Option<&Written>>], rows: &[Side], columns: &[Side]) -> Vec<Vec<bool>> {
    let mut carried = vec![vec![false; columns.len()]; rows.len()];
    let mut plain_columns = Vec::new();
    for (column, side) in columns.iter().enumerate() {
        let down: Vec<_> = (0..rows.len()).filter_map(|row| Some((row, cells[row][column]?))).collect();
        let Some((first, top)) = down.iter().find(|(_, cell)| !cell.is_nil).copied() else { continue };
        // A column is one of percentages if it opens with one in a row that is of amounts elsewhere.
        let has_amounts = cells[first].iter().flatten().any(|cell| !cell.is_percent() && !cell.is_nil)
            && rows[first].measure != Some(Measure::Percent)
            && (column > 0 || rows[first].currency.is_some());
        let is_change = part.columns[column].is_change;
        let is_all = side.is_of_percents && top.is_percent() && (is_change || has_amounts);
        let mut passed = 0;
        for run in down.chunk_by(|_, (_, next)| next.unit.is_none() && next.scale.is_none()) {
            passed += run.len();
            if is_all || is_run_of_percents(part, rows, run, down.get(passed)) {
                run.iter().for_each(|(row, _)| carried[*row][column] = true);
            }
        }
        let is_plain = !is_all && !is_change && side.measure.is_none() && side.notation.unit != Some("percent");
        plain_columns.extend(is_plain.then_some(column));
    }
    for row in (0..rows.len()).filter(|row| rows[*row].currency.is_none()) {
        let first = plain_columns.iter().find_map(|column| cells[row][*column].filter(|cell| !cell.is_nil));
        let known = plain_columns.iter().filter(|column| carried[row][**column]).count();
        if first.is_some_and(Written::is_percent) || known * 2 > plain_columns.len() {
            plain_columns.iter().for_each(|column| carried[row][*column] = true);
        }
    }
    carried
}

/// Whether the bare numbers under a percentage are more of the same, and not the next indicators of a list.
fn is_run_of_percents(part: &Part, rows: &[Side], run: &[Placed], next: Option<&Placed>) -> bool {
    let [(start, opening), rest @ ..] = run else { return false };
    let is_alike = |(row, cell): &Placed| {
        let Side { notation, measure, .. } = rows[*row];
        let is_other =
            notation.unit.is_some() || matches!(measure, Some(Measure::Count | Measure::Shares | Measure::PerUnit));
        let has_same_decimals = opening.is_nil || cell.number.scale() == opening.number.scale();
        cell.is_nil || !is_other && has_same_decimals && cell.number.abs() < Decimal::ONE_THOUSAND
    };
    let is_closed =
        next.is_some_and(|(row, cell)| cell.is_percent() && (part.rows[*row].is_total || cell.number.scale() > 0));
    let group = |row: usize| part.rows[row].labels[..part.rows[row].groups].last().map(|label| &label.text);
    let opens_group = group(*start).is_some() && (*start == 0 || group(*start - 1) != group(*start));
    let is_member = |(row, _): &Placed| group(*row) == group(*start) && rows[*row].measure.is_none();
    let fills_group = opens_group && rest.len() > 1 && rest.iter().all(is_member);
    let fills_column = *start == 0 && opening.number.scale() > 0 && rest.len() > 2;
    opening.is_percent()
        && rest.iter().all(is_alike)
        && (is_closed || fills_group || fills_column || opening.number == Decimal::ONE_HUNDRED)
}
