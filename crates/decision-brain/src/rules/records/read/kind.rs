//! Tells a table of records from a report's table.

use std::collections::HashSet;

use chrono::Datelike;
use regex::regex;

use super::stamp::Stamp;
use super::typing::{is_placeholder, kind_of_cells};
use crate::domain::records::{ColumnKind, day_of};
use crate::vocabulary::records::{WORDS, plain_words};

/// How many rows are enough to tell.
pub(super) const ROWS_LOOKED_AT: usize = 200;
const MIN_ROWS: usize = 3;
/// No report lists this many things under a plain header.
const LONG_LIST: usize = 50;
/// A report by month may have this many rows for a few of its parts.
const MAX_MONTHLY_REPORT_ROWS: usize = 24;

/// Whether each row is one of many like things (a payment, a deal, a day), and not a line or a period of a report.
pub(crate) fn holds_records(header: &[&str], rows: &[Vec<&str>]) -> bool {
    let is_filled = |cell: &&&str| cell.contains(char::is_alphanumeric);
    let rows: Vec<_> = rows
        .iter()
        .take(ROWS_LOOKED_AT)
        .filter(|row| row.iter().filter(is_filled).count() > 1 && row[..] != *header)
        .collect();
    let names_period = regex!(r"(?i)\b(?:(?:19|20)[0-9]{2}|[qh][1-4]|fy ?[0-9]{2})\b");
    let is_period = |name: &&&str| {
        names_period.is_match(name)
            || Stamp::parse(name.trim()).is_some()
            || name.trim().parse::<chrono::Month>().is_ok()
    };
    // A wide export may have one "Revenue 2025" among its fields.
    if rows.len() < MIN_ROWS || header.iter().filter(is_period).count() * 6 >= header.len() {
        return false;
    }
    let columns: Vec<_> = header.iter().enumerate().map(|(place, name)| Sample::of(name, place, &rows)).collect();
    if columns.iter().any(|column| WORDS.columns.metric.is(&column.name) && column.kind == ColumnKind::Text) {
        return false;
    }
    let is_label = |column: &&Sample| {
        column.kind.is_text() && column.cells.len() * 2 > rows.len() && !WORDS.columns.calendar.is(&column.name)
    };
    let labels: Vec<_> = columns.iter().filter(is_label).collect();
    let has_categories = labels.iter().any(|column| column.distinct() < column.cells.len());
    let names_things = labels.iter().any(|column| column.kind == ColumnKind::Identifier || column.names_things());
    let is_dated = |column: &&Sample| column.kind == ColumnKind::Date && column.cells.len() * 3 >= rows.len() * 2;
    let by_period = |column: &Sample| {
        WORDS.columns.calendar.is(&column.name) || column.cells.iter().all(|cell| names_period.is_match(cell))
    };
    match columns.iter().find(is_dated) {
        Some(dates) if !dates.is_by_month(labels.is_empty()) => true,
        Some(dates) if dates.distinct() == dates.cells.len() => names_things,
        Some(_) => names_things || rows.len() > MAX_MONTHLY_REPORT_ROWS,
        None if columns.iter().skip(1).any(|column| column.name.is_empty() && !column.cells.is_empty()) => false,
        None if columns.first().is_some_and(by_period) => names_things || has_categories && rows.len() >= LONG_LIST,
        None if rows.len() >= LONG_LIST => columns.first().is_some_and(|first| !first.name.is_empty()) || names_things,
        // Without a figure or a category, it is a table of terms.
        None => {
            labels.len() > 1 && names_things && (has_categories || columns.iter().any(|it| it.kind != ColumnKind::Text))
        }
    }
}

/// One column's first cells.
struct Sample<'a> {
    name: Vec<String>,
    kind: ColumnKind,
    cells: Vec<&'a str>,
}

impl<'a> Sample<'a> {
    fn of(name: &str, place: usize, rows: &[&Vec<&'a str>]) -> Self {
        let cells = rows.iter().filter_map(|row| Some(row.get(place)?.trim())).filter(|cell| !is_placeholder(cell));
        let cells: Vec<_> = cells.collect();
        Self { name: plain_words(name), kind: kind_of_cells(name, &cells), cells }
    }

    fn distinct(&self) -> usize {
        self.cells.iter().collect::<HashSet<_>>().len()
    }

    fn names_things(&self) -> bool {
        WORDS.columns.thing.is_in(&self.name)
    }

    /// Whether its dates stand for months or longer: each opens or closes one or, beside figures alone, has its own.
    fn is_by_month(&self, has_only_figures: bool) -> bool {
        if matches!(&self.name[..], [only] if ["month", "quarter", "year"].contains(&only.as_str())) {
            return true;
        }
        let stamps: Vec<_> = self.cells.iter().filter_map(|it| Stamp::parse(it).or(Stamp::from_digits(it))).collect();
        [true, false].into_iter().any(|day_first| {
            let days: Option<Vec<_>> = stamps.iter().map(|stamp| stamp.read(day_first).map(day_of)).collect();
            days.is_some_and(|days| {
                days.iter().all(|day| day.day() == 1)
                    || days.iter().all(|day| day.succ_opt().is_some_and(|next| next.day() == 1))
                    || has_only_figures && days.windows(2).all(|pair| (pair[1] - pair[0]).num_days().abs() >= 27)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ledgers_and_lists_are_records_and_reports_are_not() {
        for (table, expected) in [
            ("Date,Payee,Amount/2026-01-03,Ann,5/2026-01-09,Bo,6/2026-02-11,Cy,7", true),
            ("Day,Signups/2026-01-01,5/2026-01-02,6/2026-01-03,7", true),
            ("Deal,Stage,Amount/Acme,Won,5/Bolt,Lost,6/Core,Won,7", true),
            ("Customer,MRR,Month/Acme,5,2026-01/Bolt,6,2026-01/Acme,7,2026-02", true),
            ("Month,MRR/2026-01,5/2026-02,6/2026-03,7", false),
            ("Date,MRR,Note/2026-01-31,5,Launch/2026-02-28,6,Slow/2026-03-31,7,Good", false),
            ("Date,Cash/2026-01-15,5/2026-02-14,6/2026-03-16,7", false),
            ("Quarter,Region,Revenue/Q1 2026,EU,5/Q1 2026,US,6/Q2 2026,EU,7", false),
            (",2025,2026/Revenue,5,6/Costs,3,4/Profit,2,2", false),
            ("Metric,Date,Value/MRR,2026-01-05,5/Cash,2026-01-05,6/MRR,2026-01-09,7", false),
            ("Line,Amount,Note/Rent,5,Fixed/Wages,6,Rising/Travel,7,Fixed", false),
            ("Customer size,Means/Small,few devs/Medium,more devs/Large,many devs", false),
            ("Date,Payee,Amount/2026-01-03,Ann,5", false),
        ] {
            let rows: Vec<Vec<_>> = table.split('/').map(|row| row.split(',').collect()).collect();
            assert_eq!(holds_records(&rows[0], &rows[1..]), expected, "{table}");
        }
    }
}
