//! Finds the year, quarter or month under which a cell's fact is kept. Six or nine months have none, and a day stands
//! for its month only where it closes it and the figure is a level.

use std::collections::BTreeSet;

use chrono::{Datelike, Days, NaiveDate};

use crate::domain::table::{Cell, Scenario, Table};
use crate::domain::time::{Length, Period, Timeframe};
use crate::text::calendar::{Calendar, around};

/// A year of 52 weeks ends up to this many days from the end of a month.
const SLACK_DAYS: u64 = 6;

/// What a table's times show together.
pub(super) struct Periods {
    pub is_dated: bool,
    pub has_several_lengths: bool,
    /// What its days stand for, if they close quarters or years one after another.
    closes: Option<Length>,
    /// Whether it has several days of one month.
    pub is_daily: bool,
}

impl Periods {
    pub(super) fn of(table: &Table) -> Self {
        let frames = || table.cells.iter().filter_map(|cell| cell.timeframe);
        let days: BTreeSet<_> = frames().filter(|frame| frame.first == frame.last).map(|frame| frame.last).collect();
        let months: Option<Vec<_>> = days.iter().map(|day| month_closed_by(*day)).collect();
        let are_apart = |length: &Length| {
            let follows = |pair: &[Period]| pair[0].shifted(length.months() as i32) == Some(pair[1]);
            months.as_ref().is_some_and(|months| months.len() > 1 && months.windows(2).all(follows))
        };
        let distinct: BTreeSet<_> = days.iter().map(|day| (day.year(), day.month())).collect();
        Self {
            is_dated: frames().next().is_some(),
            has_several_lengths: frames().zip(frames().skip(1)).any(|(one, next)| one.months() != next.months()),
            closes: [Length::Quarter, Length::Year].into_iter().find(are_apart),
            is_daily: distinct.len() < days.len(),
        }
    }

    pub(super) fn of_cell(&self, cell: &Cell, is_level: bool) -> Option<Period> {
        let frame = cell.timeframe?;
        if frame.first != frame.last {
            return of_length(frame, frame.months());
        }
        let closed = self.closes.and_then(|length| of_length(frame, length.months()));
        closed.or_else(|| month_closed_by(frame.last).filter(|_| is_level && !self.is_daily))
    }
}

/// The latest period that has begun among a table's columns.
pub(crate) fn latest_period(table: &Table, calendar: Calendar) -> Option<Period> {
    let periods = Periods::of(table);
    let is_headed = |cell: &&Cell| {
        let column = &table.columns[cell.column];
        cell.scenario == Scenario::Actual && column.names.is_empty() && !column.path.is_empty()
    };
    let has_begun = |period: &Period| calendar.today.is_none_or(|today| period.first_day() <= today);
    table.cells.iter().filter(is_headed).filter_map(|cell| periods.of_cell(cell, true)).filter(has_begun).max()
}

/// A fiscal year goes by its name. A quarter that is none of the calendar's has no name that all sources would share.
fn of_length(frame: Timeframe, months: u32) -> Option<Period> {
    let last = month_closed_by(frame.last)?;
    match months {
        12 if last.last_day().month() == 12 => around(last.last_day(), Length::Year),
        12 => Period::year(frame.year),
        3 if last.last_day().month() % 3 == 0 => around(last.last_day(), Length::Quarter),
        1 => Some(last),
        _ => None,
    }
}

fn month_closed_by(day: NaiveDate) -> Option<Period> {
    let month = around(day.checked_sub_days(Days::new(3))?, Length::Month)?;
    (day + Days::new(SLACK_DAYS) >= month.last_day()).then_some(month)
}
