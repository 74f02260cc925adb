//! Respells a table's figures and dates so that they can be read in only one way.
//!
//! `1.234` and `01/02/2026` say nothing by themselves, but the other cells of the same file usually do.

use std::ops::Range;

use chrono::{Datelike, Days, NaiveDate};
use regex::regex;

use super::Grid;
use crate::domain::time::plain_day;
use crate::files::Cause;
use crate::files::dates::{DateOrder, NumericDate};
use crate::text::language::DecimalMark;

/// The serial numbers that are taken for days: those from the year 2000 to 2050.
const SERIAL_DAYS: Range<u64> = 36_526..55_000;
/// A longer cell is no figure.
const MAX_FIGURE_CHARACTERS: usize = 40;

/// Gives every figure a decimal point. `fallback` applies where the cells do not settle the matter.
pub(in crate::files) fn respell_figures(grid: &mut Grid, fallback: Option<DecimalMark>) -> Result<(), Cause> {
    let figures = || grid.iter().flatten().filter_map(|cell| NumberCell::in_cell(cell));
    let proven = consensus(figures().filter_map(|figure| figure.proven_mark()));
    let mark = proven.or(fallback).or_else(|| consensus(figures().filter_map(|figure| figure.customary_mark())));
    for (row, cells) in (1..).zip(grid) {
        for cell in cells {
            let Some(figure) = NumberCell::in_cell(cell) else { continue };
            *cell = match figure.proven_mark().or(mark) {
                Some(mark) => figure.respelled(mark),
                None if !figure.digits.contains(['.', ',']) => figure.respelled(DecimalMark::Point),
                None => return Err(Cause::AmbiguousFigure { row, value: cell.clone() }),
            };
        }
    }
    Ok(())
}

/// Writes every date as `2026-03-01`. `fallback` applies where the cells do not settle the matter.
pub(in crate::files) fn respell_dates(grid: &mut Grid, fallback: Option<DateOrder>) -> Result<(), Cause> {
    respell_serial_dates(grid);
    grid.iter_mut().flatten().for_each(drop_midnight);
    let all: Vec<_> = grid.iter().flatten().filter_map(|cell| NumericDate::in_cell(cell)).collect();
    let proven = consensus(all.iter().filter_map(NumericDate::proven_order));
    let order = proven.or(fallback).or_else(|| order_of_monthly_rows(grid, &all));
    for (row, cells) in (1..).zip(grid) {
        for cell in cells {
            if let Some(date) = plain_day(cell) {
                *cell = date.to_string();
            } else if let Some(date) = NumericDate::in_cell(cell) {
                let day = date.settled(order).ok_or_else(|| Cause::AmbiguousDate { row, value: cell.clone() })?;
                *cell = format!("{day}{}", date.time);
            }
        }
    }
    Ok(())
}

/// Adds a zero to `1.234`, which a reader could otherwise take for a thousand and more.
pub(in crate::files) fn unambiguous(digits: String) -> String {
    if regex!(r"^[1-9][0-9]{0,2}\.[0-9]{3}$").is_match(&digits) { digits + "0" } else { digits }
}

/// The value that all the votes have, if there is any vote and they agree.
fn consensus<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|other| other == *first))
}

/// A cell that is one number, with perhaps a sign, a currency or a unit around it.
struct NumberCell {
    before: String,
    digits: String,
    after: String,
}

impl NumberCell {
    fn in_cell(cell: &str) -> Option<Self> {
        let narrow = |letter| match letter {
            '！'..='９' => char::from((letter as u32 - '！' as u32) as u8 + b'!'),
            _ => letter,
        };
        let cell: String = cell.chars().take(MAX_FIGURE_CHARACTERS + 1).map(narrow).collect();
        if regex!(r"^[-+]?[0-9](?:\.[0-9]+[eE][-+]?|[eE][-+])[0-9]{1,2}$").is_match(&cell) {
            let number: f64 = cell.parse().ok()?;
            let before = if number < 0.0 { "-" } else { "" }.to_owned();
            return Some(Self { before, digits: unambiguous(number.abs().to_string()), after: String::new() });
        }
        // "1.200,-" is a whole sum, and accounting programs write a loss as "1200.50-".
        let cell = regex!(r"([0-9]),[-–—]{1,2}( ?\D*)$").replace(&cell, "${1},00$2");
        let trailing_minus = regex!(r"^(\p{Sc}?[0-9][0-9.,' ]*)[-−]( ?(?:\p{Sc}|[A-Z]{3}))?$");
        let is_open_range = regex!(r"^(?:19|20)[0-9]{2}-$").is_match(&cell);
        let cell = if is_open_range { cell.clone() } else { trailing_minus.replace(&cell, "-$1$2") };
        let shape = regex!(
            r"(?x) ^ ( [-+−(~<>\x20]* (?: [A-Z]{0,2}\p{Sc} | USD|EUR|GBP|CHF|CAD|AUD|SEK|NOK|DKK|PLN|INR )? [-−(\x20]* )
              ( [0-9] (?: [0-9.,'’\x20]* [0-9] )? ) ( [\p{L}\p{Sc}%/.)\x20]{0,16} ) $"
        );
        let (_, [before, digits, after]) =
            shape.captures(&cell).filter(|_| cell.chars().count() <= MAX_FIGURE_CHARACTERS)?.extract();
        let figure = Self { before: before.into(), digits: digits.into(), after: after.into() };
        let is_month = regex!(r"^(?:0[1-9]|1[0-2])\.20[0-9]{2}$").is_match(&cell);
        (!is_month && (figure.fits(DecimalMark::Point) || figure.fits(DecimalMark::Comma))).then_some(figure)
    }

    fn fits(&self, mark: DecimalMark) -> bool {
        match mark {
            DecimalMark::Point => regex!(
                r"^(?:[0-9]+|[1-9][0-9]{0,2}(?:[,'’ ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?$"
            ),
            DecimalMark::Comma => regex!(r"^(?:[0-9]+|[1-9][0-9]{0,2}(?:[.'’ ][0-9]{3})+)(?:,[0-9]+)?$"),
        }
        .is_match(&self.digits)
    }

    fn proven_mark(&self) -> Option<DecimalMark> {
        consensus([DecimalMark::Point, DecimalMark::Comma].into_iter().filter(|mark| self.fits(*mark)))
    }

    /// `$1,200` and `1.200 €` are how those currencies are written.
    fn customary_mark(&self) -> Option<DecimalMark> {
        match (self.digits.contains(','), self.digits.contains('.')) {
            (true, false) if self.before.contains(['$', '£']) => Some(DecimalMark::Point),
            (false, true) if self.after.trim() == "€" => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    fn respelled(&self, mark: DecimalMark) -> String {
        let digits = self.digits.replace(['\'', '’', ' '], "");
        let digits = match mark {
            DecimalMark::Point => digits.replace(',', ""),
            DecimalMark::Comma => digits.replace('.', "").replace(',', "."),
        };
        format!("{}{}{}", self.before, unambiguous(digits), self.after)
    }
}

/// In a table by month or quarter, the part that is always 1 is the day.
fn order_of_monthly_rows(grid: &Grid, all: &[NumericDate]) -> Option<DateOrder> {
    let names_months = |cell: &String| regex!(r"(?i)^(?:month|quarter|period)\b|\bmonthly\b|^mrr\b").is_match(cell);
    let all_open_a_month = |order| all.iter().all(|date| date.read(order).is_some_and(|day| day.day() == 1));
    match (all_open_a_month(DateOrder::DayFirst), all_open_a_month(DateOrder::MonthFirst)) {
        _ if all.len() < 2 || !grid.iter().flatten().any(names_months) => None,
        (true, false) => Some(DateOrder::DayFirst),
        (false, true) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Databases and spreadsheets save a day as its first instant.
fn drop_midnight(cell: &mut String) {
    let midnight =
        regex!(r"^([-./0-9]{6,10})[T ](?:0?0:00(?::00(?:\.0+)?)?(?: ?(?:Z|UTC|[-+][0-9:]{2,5}))?|12:00(?::00)? AM)$");
    if let Some(length) = midnight.captures(cell).map(|found| found[1].len()) {
        cell.truncate(length);
    }
}

/// A spreadsheet that loses a column's format saves its dates as days since 1899.
fn respell_serial_dates(grid: &mut Grid) {
    let day_of = |cell: &str| {
        let serial = cell.parse().ok().filter(|serial| SERIAL_DAYS.contains(serial))?;
        NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(serial))
    };
    let heads_dates = |cell: &String| regex!(r"(?i)^(?:date|day|week|month|period)$").is_match(cell);
    let Some(top) = grid.iter().position(|row| row.iter().any(heads_dates)) else { return };
    let (above, below) = grid.split_at_mut(top + 1);
    for (column, _) in above[top].iter().enumerate().filter(|(_, cell)| heads_dates(cell)) {
        let cells = below.iter_mut().filter_map(|row| row.get_mut(column));
        let numbers: Vec<_> = cells.filter(|cell| cell.parse::<f64>().is_ok()).collect();
        if numbers.iter().all(|cell| day_of(cell).is_some()) {
            for cell in numbers {
                *cell = day_of(cell).map(|day| day.to_string()).unwrap_or_default();
            }
        }
    }
}
