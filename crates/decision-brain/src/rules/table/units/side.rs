//! What one row or column says of the kind of its numbers.

use std::rc::Rc;

use rust_decimal::Decimal;

use crate::rules::table::Part;
use crate::rules::table::label::{Label, Measure, notation_of};
use crate::rules::table::notation::Notation;
use crate::rules::table::written::Written;

/// A row or a column.
pub(super) struct Side {
    pub notation: Notation,
    pub measure: Option<Measure>,
    /// The first that its cells show.
    pub currency: Option<&'static str>,
    /// Whether it holds percentages and nothing that is marked otherwise.
    pub is_of_percents: bool,
    /// Whether it says nothing but a time.
    pub is_nameless: bool,
    /// Whether its own label has a scale, as "Revenue per employee ($000)" does.
    pub is_scaled_itself: bool,
}

impl Side {
    /// The first `groups` of the labels are those of its groups.
    pub(super) fn of<'a>(
        labels: &[Rc<Label>],
        groups: usize,
        cells: impl Iterator<Item = &'a Written> + Clone,
    ) -> Self {
        let (groups, own) = labels.split_at(groups);
        let measure_of = |labels: &[Rc<Label>]| {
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
        Self {
            notation,
            measure,
            currency: cells.clone().find_map(Written::currency),
            is_of_percents,
            is_nameless,
            is_scaled_itself: notation_of(own).scale.is_some(),
        }
    }
}

/// Among sums in whole thousands or millions, a row in dollars and cents is per share, whether or not it says so.
pub(super) fn mark_cents(cells: &[Vec<Option<&Written>>], rows: &mut [Side]) {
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
pub(super) fn share_within_sums(part: &Part, rows: &mut [Side]) {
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
