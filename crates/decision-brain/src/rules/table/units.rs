//! Works out each cell's unit and scale. Accountants write `$` and `%` on a column's first row only, and a scale that
//! is given for the whole table is not meant for its percentages, counts and figures per share.

use rust_decimal::Decimal;

use super::Part;
use super::context::Context;
use super::grid::Grid;
use super::label::{Label, Measure, notation_of};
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

/// A row or a column.
#[derive(Default)]
struct Side {
    notation: Notation,
    measure: Option<Measure>,
    /// The first that its cells show.
    currency: Option<&'static str>,
    /// Whether it holds percentages and nothing that is marked otherwise.
    is_of_percents: bool,
    /// Whether it says nothing but a time.
    is_nameless: bool,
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
        // A scale that stands over one column only, such as that of changes, is the others' too.
        let over_sums = columns.iter().filter(|side| side.measure.is_none_or(|it| it == Measure::Money));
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
        let is_percent = carried_percents(part, &cells, &rows, &columns);
        Self { table, rows, columns, is_percent, currency: currency.or(context.currency), is_accounts }
    }

    /// The cell's unit, and what its written number is multiplied by.
    pub(super) fn of_cell(&self, row: usize, column: usize, cell: &Written) -> (&'static str, Decimal) {
        let is_carried = self.is_percent[row][column];
        let (row, column) = (&self.rows[row], &self.columns[column]);
        let near = row.notation.or(column.notation);
        let measure = match (row.measure, column.measure) {
            (_, Some(Measure::Percent)) => column.measure,
            (Some(Measure::Money) | None, Some(_)) => column.measure,
            (Some(Measure::Shares | Measure::Count), Some(Measure::PerUnit | Measure::Money)) => column.measure,
            _ => row.measure,
        };
        let named = [column.notation.unit.filter(|unit| *unit == "percent"), row.notation.unit, column.notation.unit];
        let named = named.into_iter().flatten().next().or(self.table.unit.filter(|unit| !is_currency(unit)));
        let shown = row.currency.or(column.currency);
        let currency = near.currency().or(self.table.currency()).or(shown).or(self.currency).unwrap_or(NO_CURRENCY);
        let unit = match (cell.unit, named, measure) {
            // A bare "$" may be any country's dollar.
            (Some("USD"), ..) if ["CAD", "AUD", "NZD", "SGD", "HKD"].contains(&currency) => currency,
            (Some(unit), ..) => unit,
            _ if is_carried => "percent",
            (_, Some(unit), _) if !is_currency(unit) => unit,
            (.., Some(Measure::Percent)) if row.currency.is_none() || column.measure == measure => "percent",
            _ if row.notation.currency().is_some() => currency,
            (.., Some(Measure::Shares | Measure::Count | Measure::Ratio))
                if row.currency.is_none() || column.measure == measure =>
            {
                "count"
            }
            (.., Some(Measure::Money)) => currency,
            (.., Some(Measure::PerUnit)) if shown.or(self.currency).is_some() || self.is_accounts => currency,
            _ if named.is_some() || self.is_accounts => currency,
            _ if (row.currency.is_some() || row.is_nameless)
                && (column.currency.is_some() || column.is_nameless)
                && shown.is_some() =>
            {
                currency
            }
            _ if column.currency.is_some()
                && self.columns.len() > 1
                && self.columns.iter().any(|other| other.currency.is_none() && other.measure.is_some()) =>
            {
                currency
            }
            _ => "count",
        };
        // A header such as "2019 €m" speaks for the whole column, as the corner does.
        let own = row.notation.scale.or(column
            .notation
            .scale
            .filter(|_| column.measure == measure && measure.is_some_and(|it| it != Measure::PerUnit)));
        let wide = column.notation.or(self.table);
        let is_small = cell.number.abs() < Decimal::from(1000);
        let scale = match measure {
            _ if unit != "count" && !is_currency(unit) => None,
            Some(Measure::PerUnit) if is_small || cell.number.scale() > 0 || own.is_none() => None,
            Some(Measure::Shares) if unit == "count" => {
                let is_of_money = wide.currency().is_some() && wide.share_scale.is_none();
                own.or(near.share_scale).or(wide.share_scale).or(wide.scale.filter(|_| !is_of_money))
            }
            Some(Measure::Count | Measure::Ratio) if unit == "count" => {
                own.or(wide.scale.filter(|_| !self.is_accounts && measure == Some(Measure::Count)))
            }
            _ => own.or(wide.scale.filter(|_| unit != "count" || !self.is_accounts)),
        };
        (unit, cell.scale.or(scale.map(|scale| Decimal::from(scale as u64))).unwrap_or(Decimal::ONE))
    }
}

impl Side {
    fn of<'a>(labels: &[std::rc::Rc<Label>], groups: usize, cells: impl Iterator<Item = &'a Written> + Clone) -> Self {
        let (groups, own) = labels.split_at(groups);
        let measure_of = |labels: &[std::rc::Rc<Label>]| {
            let mut measures = labels.iter().rev().filter_map(|label| label.measure);
            measures.clone().find(|measure| *measure != Measure::Money).or(measures.next())
        };
        let (inner, outer) = (measure_of(own), groups.last().and_then(|label| label.measure));
        // "Net income" under "Per share" is per share, and "Customers" under "Revenue" is revenue.
        let measure = match (inner, outer) {
            (None | Some(Measure::Money), Some(Measure::PerUnit | Measure::Percent)) | (None, _) => outer,
            (Some(Measure::Count), Some(Measure::Money)) => outer,
            _ => inner,
        };
        let is_marked = |cell: &Written| cell.unit.is_some() && !cell.is_nil;
        let mut marked = cells.clone().filter(|cell| is_marked(cell)).peekable();
        let is_of_percents =
            marked.peek().is_some() && marked.all(|cell| cell.is_percent() || cell.currency().is_none());
        let mut notation = notation_of(own).or(notation_of(groups));
        notation.unit = notation.unit.filter(|unit| {
            *unit != "percent"
                || measure != Some(Measure::Money)
                || own.iter().any(|label| label.notation.unit.is_some())
        });

        let is_nameless = labels.iter().all(|label| label.name.is_empty());
        Self { notation, measure, currency: cells.clone().find_map(Written::currency), is_of_percents, is_nameless }
    }
}

/// Among sums in whole thousands or millions, a row in dollars and cents is per share, whether or not it says so.
fn mark_cents(cells: &[Vec<Option<&Written>>], rows: &mut [Side]) {
    let has_cents = |row: &Vec<Option<&Written>>| {
        let mut sums = row.iter().flatten().filter(|cell| !cell.is_percent() && !cell.is_nil).peekable();
        sums.peek().is_some() && sums.all(|cell| cell.number.scale() >= 2 && cell.number.abs() < Decimal::ONE_HUNDRED)
    };
    let is_fine =
        |row: &&Vec<Option<&Written>>| row.iter().flatten().any(|cell| !cell.is_percent() && cell.number.scale() >= 2);
    if cells.iter().filter(is_fine).count() * 2 > cells.len() || !cells.iter().filter(is_fine).all(has_cents) {
        return;
    }
    for (row, _) in rows.iter_mut().zip(cells).filter(|(row, cells)| row.notation.scale.is_none() && has_cents(cells)) {
        row.measure = row.measure.filter(|measure| *measure != Measure::Money).or(Some(Measure::PerUnit));
    }
}

/// Rows that add up are all of one kind, whatever their labels: "Customers" among sums of money is a sum too.
fn share_within_sums(part: &Part, rows: &mut [Side]) {
    for (index, total) in part.rows.iter().enumerate().rev().filter(|(_, row)| !row.parts.is_empty()) {
        let members = || total.parts.iter().copied().chain([index]);
        let currency = members().find_map(|member| rows[member].currency);
        let of_total = rows[index].measure.filter(|measure| *measure != Measure::Ratio);
        let of_first = rows[total.parts[0]].measure.filter(|it| matches!(it, Measure::Shares | Measure::PerUnit));
        let measure =
            of_total.or(of_first).filter(|it| currency.is_none() || matches!(it, Measure::Money | Measure::PerUnit));
        let Some(measure) = measure.or(currency.map(|_| Measure::Money)) else { continue };
        for member in members() {
            rows[member].measure = Some(measure);
        }
    }
}

/// The bare numbers that are percentages since a cell above them or beside them has the sign.
fn carried_percents(part: &Part, cells: &[Vec<Option<&Written>>], rows: &[Side], columns: &[Side]) -> Vec<Vec<bool>> {
    let mut carried = vec![vec![false; columns.len()]; rows.len()];
    let mut is_percent_column = vec![false; columns.len()];
    let is_bare = |cell: &Written| cell.unit.is_none() && cell.scale.is_none();
    for (column, side) in columns.iter().enumerate() {
        let down: Vec<_> = (0..rows.len()).filter_map(|row| Some((row, cells[row][column]?))).collect();
        let Some((first, top)) = down.iter().find(|(_, cell)| !cell.is_nil).copied() else { continue };
        // The column is one of percentages if it opens with one in a row that is of amounts elsewhere.
        let is_mixed = cells[first].iter().flatten().any(|cell| !cell.is_percent() && !cell.is_nil);
        is_percent_column[column] = side.is_of_percents
            && top.is_percent()
            && (part.columns[column].is_change
                || is_mixed
                    && rows[first].measure != Some(Measure::Percent)
                    && (column > 0 || rows[first].currency.is_some()));
        for run in down.chunk_by(|_, (_, next)| is_bare(next)) {
            let [(start, opening), rest @ ..] = run else { continue };
            let is_alike = |(row, cell): &(usize, &Written)| {
                let is_other = rows[*row].notation.unit.is_some()
                    || matches!(rows[*row].measure, Some(Measure::Count | Measure::Shares | Measure::PerUnit));
                cell.is_nil
                    || !is_other
                        && (opening.is_nil || cell.number.scale() == opening.number.scale())
                        && cell.number.abs() < Decimal::from(1000)
            };
            let next = down.get(down.partition_point(|(row, _)| *row <= run[run.len() - 1].0));
            let is_closed = next
                .is_some_and(|(row, cell)| cell.is_percent() && (part.rows[*row].is_total || cell.number.scale() > 0));
            let group = |row: usize| part.rows[row].labels[..part.rows[row].groups].last().map(|label| &label.text);
            let fills_group = group(*start).is_some()
                && (*start == 0 || group(*start - 1) != group(*start))
                && rest.iter().all(|(row, _)| group(*row) == group(*start))
                && rest.len() > 1
                && rest.iter().all(|(row, _)| rows[*row].measure.is_none());
            let is_run = rest.iter().all(is_alike)
                && (is_closed
                    || fills_group
                    || opening.number == Decimal::ONE_HUNDRED
                    || opening.number.scale() > 0 && rest.len() > 2 && *start == first);
            if is_percent_column[column] || opening.is_percent() && is_run {
                run.iter().for_each(|(row, _)| carried[*row][column] = true);
            }
        }
    }
    for (row, _) in rows.iter().enumerate().filter(|(_, side)| side.currency.is_none()) {
        let is_plain = |column: &usize| {
            !is_percent_column[*column]
                && !part.columns[*column].is_change
                && columns[*column].measure.is_none()
                && columns[*column].notation.unit != Some("percent")
        };
        let first =
            (0..columns.len()).filter(is_plain).find_map(|column| cells[row][column].filter(|cell| !cell.is_nil));
        if side.currency.is_none() && first.is_some_and(Written::is_percent) {
            (0..columns.len()).filter(is_plain).for_each(|column| carried[row][column] = true);
        }
    }
    carried
}
