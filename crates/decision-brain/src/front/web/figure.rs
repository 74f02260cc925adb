//! Lays out the figure that answers a question: its number, its working, and the figures behind it as bars.

use super::chart::{self, BOTTOM, LEFT, RIGHT, TOP, Tick, tenths};
use crate::domain::brief::{Brief, Citation};
use crate::domain::figure::{Breakdown, BreakdownRow, Figure, Operation, in_words};

/// The share of its room that a column fills.
const COLUMN_FILL: f64 = 0.7;
const MAX_COLUMN_WIDTH: f64 = 40.0;

/// A series as columns, in the view box of the other charts.
pub(super) struct Columns {
    pub levels: Vec<Tick>,
    pub labels: Vec<Tick>,
    pub columns: Vec<Bar>,
}

/// A rectangle, with the words for it.
pub(super) struct Bar {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub title: String,
}

impl Brief {
    /// The figure's formula in pieces, each with the citation whose marker follows it.
    pub(super) fn working(&self) -> Vec<(&str, Option<&Citation>)> {
        let Some(figure) = self.figure.as_ref().filter(|figure| figure.operation != Operation::Lookup) else {
            return Vec::new();
        };
        let (mut pieces, mut start) = (Vec::new(), 0);
        for found in regex::regex!(r"\[([0-9]+)\]").captures_iter(&figure.formula) {
            let is_marked = |citation: &&Citation| found[1] == citation.marker.to_string();
            if let Some(citation) = self.citations.iter().find(is_marked) {
                pieces.push((&figure.formula[start..found.get_match().start()], Some(citation)));
                start = found.get_match().end();
            }
        }
        pieces.push((&figure.formula[start..], None));
        pieces
    }
}

impl Figure {
    pub(super) fn how(&self) -> String {
        match self.operation {
            Operation::Lookup => "As stated".to_owned(),
            operation => super::display::capitalised(&operation.as_str().replace('_', " ")),
        }
    }
}

impl Breakdown {
    pub(super) fn in_words(&self, row: &BreakdownRow) -> String {
        in_words(row.number, &self.unit)
    }

    /// A row's bar, in a box that is 100 wide. Bars of negative figures point left.
    pub(super) fn bar(&self, row: &BreakdownRow) -> Bar {
        let (low, high) =
            self.rows.iter().fold((0.0_f64, 0.0_f64), |(low, high), row| (low.min(row.number), high.max(row.number)));
        let share = |number: f64| if high > low { tenths(number / (high - low) * 100.0) } else { 0.0 };
        Bar {
            x: share(row.number.min(0.0) - low),
            y: 0.0,
            width: share(row.number.abs()),
            height: 10.0,
            title: String::new(),
        }
    }

    /// None unless the rows are periods, and there are enough of them to show a course.
    pub(super) fn columns(&self) -> Option<Columns> {
        if !self.is_series || self.rows.len() < 3 {
            return None;
        }
        let levels = chart::levels(self.rows.iter().map(|row| row.number));
        let (low, high) = (levels[0], levels[levels.len() - 1]);
        let y = |value: f64| tenths(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP));
        let room = (RIGHT - LEFT) / self.rows.len() as f64;
        let (middle, width) =
            (|index: usize| LEFT + room * (index as f64 + 0.5), (room * COLUMN_FILL).min(MAX_COLUMN_WIDTH));
        let column = |(index, row): (usize, &BreakdownRow)| Bar {
            x: tenths(middle(index) - width / 2.0),
            y: y(row.number.max(0.0)),
            width: tenths(width),
            height: tenths((y(row.number) - y(0.0)).abs()),
            title: format!("{}: {}", row.label, self.in_words(row)),
        };
        Some(Columns {
            levels: levels
                .iter()
                .map(|level| Tick { at: y(*level), label: chart::compact(*level, &self.unit) })
                .collect(),
            labels: chart::dates(
                self.rows.iter().enumerate().map(|(index, row)| (tenths(middle(index)), short_period(&row.label))),
            ),
            columns: self.rows.iter().enumerate().map(column).collect(),
        })
    }
}

/// "Sep 2026" for "September 2026".
fn short_period(label: &str) -> String {
    match label.split_once(' ') {
        Some((month, year)) if month.parse::<chrono::Month>().is_ok() => format!("{} {year}", &month[..3]),
        _ => label.to_owned(),
    }
}
