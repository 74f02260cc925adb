//! Works out each cell's unit and scale. Accountants write `$` and `%` on a column's first row only, and a scale that
//! is given for the whole table is not meant for its percentages, counts and figures per share.

mod percents;
mod side;

use rust_decimal::Decimal;

use self::side::{Side, mark_cents, share_within_sums};
use super::Part;
use super::context::Context;
use super::grid::Grid;
use super::label::Measure;
use super::notation::Notation;
use super::written::{Written, is_currency};
use crate::domain::fact::NO_CURRENCY;

/// What the table as a whole, and each row and column, says of its numbers.
pub(super) struct Units {
    table: Notation,
    rows: Vec<Side>,
    columns: Vec<Side>,
    /// By row and column, whether a bare number is a percentage because of the cells around it.
    is_percent: Vec<Vec<bool>>,
    /// The currency of a sum that shows none.
    currency: Option<&'static str>,
    /// Whether it is a statement of accounts, in which a number is a sum unless its label says otherwise.
    is_accounts: bool,
}

impl Units {
    pub(super) fn of(grid: &Grid, part: &Part, corner: Notation, context: &Context) -> Self {
        let line = |row: &super::Row| {
            part.columns.iter().map(|column| grid.lines[row.line].slots[column.slot].written.as_ref()).collect()
        };
        let cells: Vec<Vec<Option<&Written>>> = part.rows.iter().map(line).collect();
        let down = |column: usize| cells.iter().filter_map(move |row| row[column]);
        let mut columns: Vec<_> =
            (part.columns.iter().enumerate()).map(|(index, column)| Side::of(&column.labels, 0, down(index))).collect();
        let mut rows: Vec<_> = (part.rows.iter().zip(&cells))
            .map(|(row, cells)| {
                let mut side = Side::of(&row.labels, row.groups, cells.iter().flatten().copied());
                side.notation = side.notation.or(row.notation);
                side
            })
            .collect();
        share_within_sums(part, &mut rows);
        let in_corner = part.corner.iter().rev().find_map(|label| label.measure).filter(|it| *it != Measure::Money);
        let is_percent_table = corner.unit == Some("percent") || context.notation.unit == Some("percent");
        let shown = columns.iter().find_map(|column| column.currency);
        for column in columns.iter_mut().filter(|column| column.measure.is_none() && shown.is_none()) {
            column.measure = in_corner.or(is_percent_table.then_some(Measure::Percent));
        }
        // A scale that stands over one year only is the other years' too, whereas "Revenue (€m)" speaks for itself.
        let over_sums = columns.iter().filter(|side| side.is_nameless);
        let in_header = over_sums.fold(Notation::default(), |notation, side| notation.or(side.notation));
        let mut table = corner.or(Notation { unit: in_header.currency(), ..in_header }).or(context.notation);
        table.unit = table.unit.filter(|unit| *unit != "percent");
        let sums = cells.iter().flatten().flatten().filter(|cell| cell.scale.is_none() && !cell.is_percent());
        if table.scale.is_none() {
            table.scale = context.scale_shown_by(sums.copied());
            table.share_scale = table.share_scale.or(Some(1.0));
        }
        if table.scale.is_some() {
            mark_cents(&cells, &mut rows);
        }
        let currency = table.currency().or(shown);
        let marked = rows.iter().filter(|row| row.currency.is_some()).count();
        let of_money = |sides: &[Side]| sides.iter().filter(|side| side.measure == Some(Measure::Money)).count();
        let has_money =
            currency.is_some() || of_money(&rows) * 3 >= rows.len() || of_money(&columns) * 3 >= columns.len();
        let has_counts = rows.iter().chain(&columns).any(|side| side.measure == Some(Measure::Count));
        let is_accounts = has_money && (table.scale.is_some() || shown.is_none() && !has_counts)
            || table.currency().is_some()
            || rows.first().is_some_and(|row| row.currency.is_some())
                && rows.len() > 3
                && marked * 2 <= rows.len()
                && part.rows.iter().any(|row| !row.parts.is_empty());
        let is_percent = percents::carried(part, &cells, &rows, &columns);
        Self { table, rows, columns, is_percent, currency: currency.or(context.currency), is_accounts }
    }

    /// The cell's unit, and what its written number is multiplied by.
    pub(super) fn of_cell(&self, row: usize, column: usize, cell: &Written) -> (&'static str, Decimal) {
        let is_percent = cell.unit.is_none() && self.is_percent[row][column];
        let (row, column) = (&self.rows[row], &self.columns[column]);
        let measure = match (row.measure, column.measure) {
            (_, Some(Measure::Percent))
            | (Some(Measure::Money) | None, Some(_))
            | (Some(Measure::Shares | Measure::Count), Some(Measure::PerUnit | Measure::Money)) => column.measure,
            _ => row.measure,
        };
        let unit = if is_percent { "percent" } else { self.unit(row, column, measure, cell) };
        let has_scale = unit == "count" || is_currency(unit);
        let scale = has_scale.then(|| self.scale(row, column, measure, unit == "count")).flatten();
        (unit, cell.scale.or(scale.map(|scale| Decimal::from(scale as u64))).unwrap_or(Decimal::ONE))
    }

    fn unit(&self, row: &Side, column: &Side, measure: Option<Measure>, cell: &Written) -> &'static str {
        let named = [column.notation.unit.filter(|unit| *unit == "percent"), row.notation.unit, column.notation.unit];
        let named = named.into_iter().flatten().next().or(self.table.unit.filter(|unit| !is_currency(unit)));
        let stated = row.notation.or(column.notation).currency().or(self.table.currency());
        let shown = row.currency.or(column.currency);
        let currency = stated.or(shown).or(self.currency).unwrap_or(NO_CURRENCY);
        // A sign elsewhere in the row outweighs the words of its label.
        let is_as_worded = row.currency.is_none() || column.measure == measure;
        match (cell.unit, named, measure) {
            // A bare "$" may be any country's dollar.
            (Some("USD"), ..) if ["CAD", "AUD", "NZD", "SGD", "HKD"].contains(&currency) => currency,
            (Some(unit), ..) => unit,
            (_, Some(unit), _) if !is_currency(unit) => unit,
            (.., Some(Measure::Percent)) if is_as_worded => "percent",
            _ if row.notation.currency().is_some() => currency,
            (.., Some(Measure::Shares | Measure::Count | Measure::Ratio)) if is_as_worded => "count",
            (.., Some(Measure::Money)) => currency,
            (.., Some(Measure::PerUnit)) if shown.or(self.currency).is_some() => currency,
            _ if named.is_some() || self.is_accounts || self.is_among_sums(row, column) => currency,
            _ => "count",
        }
    }

    /// Whether a currency sign in its row or column is meant for a bare number. In a list of indicators it is not.
    fn is_among_sums(&self, row: &Side, column: &Side) -> bool {
        let is_other_kind = |other: &Side| other.currency.is_none() && other.measure.is_some();
        match (row.currency, column.currency) {
            (Some(_), Some(_)) => true,
            (Some(_), None) => column.is_nameless,
            (None, Some(_)) => row.is_nameless || self.columns.iter().any(is_other_kind),
            (None, None) => false,
        }
    }

    fn scale(&self, row: &Side, column: &Side, measure: Option<Measure>, is_count: bool) -> Option<f64> {
        // A header such as "2019 €m" speaks for all kinds of row, as the corner does, and "Units (000s)" for its own.
        let own =
            row.notation.scale.or(column.notation.scale.filter(|_| column.measure == measure && !column.is_nameless));
        let wide = column.notation.or(self.table);
        match measure {
            Some(Measure::PerUnit) => row.notation.scale.filter(|_| row.is_scaled_itself),
            Some(Measure::Shares) if is_count => {
                let general = wide.scale.filter(|_| wide.currency().is_none());
                own.or(row.notation.share_scale).or(wide.share_scale).or(general)
            }
            Some(Measure::Ratio) if is_count => own,
            _ => own.or(wide.scale.filter(|_| !(is_count && self.is_accounts))),
        }
    }
}
