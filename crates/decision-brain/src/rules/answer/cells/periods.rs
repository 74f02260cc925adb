//! Says whether a cell is for the time that is asked, which a report may name in its own way.

use chrono::{Datelike, Months, NaiveDate};

use crate::domain::time::Timeframe;
use crate::rules::answer::question::NamedTime;

/// A year of 52 or 53 weeks ends within so many days of its month's end.
const SLACK_DAYS: i64 = 7;
/// For the reading of "Q2" or "2024" that the question's wording makes the less likely.
const OTHER_CALENDAR: f64 = 0.02;
const BY_NAME: f64 = 0.06;
const INSIDE: f64 = 0.1;
const OTHER_YEAR: f64 = 0.1;
const UNDATED_YEAR_END: f64 = 0.15;

/// A cell's time.
#[derive(Clone, Copy)]
pub(super) struct Dated {
    pub frame: Timeframe,
    /// Whether its heading gives a date, and not only "2024" or "Q2".
    pub names_month: bool,
    /// The month in which the source's own year starts, where its tables show that.
    pub year_start: Option<u32>,
    /// The month and day within the year that its row names.
    pub day: Option<(u32, u32)>,
}

/// The cost of taking a cell for the time that is wanted, or None if it is of another time.
pub(super) fn cost(wanted: NamedTime, cell: Dated) -> Option<f64> {
    let (asked, frame) = (wanted.frame, cell.frame);
    if wanted.lacks_year && asked.year != frame.year {
        let years = asked.year - frame.year;
        let moved = NamedTime { lacks_year: false, ..earlier(wanted, 12 * u32::try_from(years).ok()?)? };
        return Some(cost(moved, cell)? + OTHER_YEAR + 0.05 * f64::from(years.min(10)));
    }
    if let Some((month, day)) = cell.day {
        let in_year = |year| NaiveDate::from_ymd_opt(year, month, day).filter(|date| *date <= frame.last);
        let date = in_year(frame.last.year()).or_else(|| in_year(frame.last.year() - 1))?;
        // The year is meant at its close, unless the question says otherwise.
        let opening = if day == 1 || date != frame.last && day < 24 { INSIDE } else { 0.0 };
        return match is_day(asked) {
            true => (asked.last == date).then_some(0.0),
            false => Some(cost(wanted, Dated { day: None, ..cell })? + opening),
        };
    }
    let is_year = |frame: Timeframe| (11..=13).contains(&frame.months());
    let is_calendar_by_default = !cell.names_month && frame.period().is_some();
    if is_day(asked) {
        let ends_a_month = asked.last.day() > 24 || asked.last.day() < 4 && asked.last.ordinal() > 1;
        return match () {
            () if frame.last == asked.last => Some(if is_day(frame) || is_year(frame) { 0.0 } else { BY_NAME }),
            () if is_year(frame) && is_calendar_by_default && ends_a_month && frame.year == asked.year => {
                Some(UNDATED_YEAR_END)
            }
            () => None,
        };
    }
    let own = asked.period().filter(|period| period.months() > 1 && cell.names_month && wanted.is_named);
    let own = own.zip(cell.year_start).and_then(|(period, start)| Timeframe::fiscal(period, start));
    let (own_cost, calendar_cost) =
        if wanted.is_fiscal && own.is_some() { (0.0, BY_NAME) } else { (OTHER_CALENDAR, 0.0) };
    let is_named_year =
        is_year(asked) && wanted.is_named && (asked.period().is_some() || wanted.is_fiscal || is_calendar_by_default);
    let has_name = frame.year == asked.year || frame.last.year() == asked.year;
    // Of two days in a year, the later stands for it.
    let lateness = (asked.last - frame.last).num_days().abs() as f64 / 10_000.0;
    match () {
        () if own.is_some_and(|own| is_near(own, frame)) => Some(own_cost),
        () if is_near(asked, frame) && !(wanted.is_fiscal && own.is_some() && !is_year(asked)) => Some(calendar_cost),
        () if is_named_year && has_name && is_year(frame) => Some(BY_NAME),
        () if is_named_year && has_name && is_day(frame) => Some(BY_NAME + lateness),
        () if is_day(frame) && asked.contains(frame) && !is_year(asked) => Some(INSIDE + lateness),
        () => None,
    }
}

/// The same time, so many months before.
pub(super) fn earlier(time: NamedTime, months: u32) -> Option<NamedTime> {
    let Timeframe { first, last, year } = time.frame;
    let back = |day: NaiveDate| day.checked_sub_months(Months::new(months));
    let moved = back(last.succ_opt()?)?.pred_opt()?;
    // A year before a closing day is another closing day, which may not have the same date.
    let first = if is_day(time.frame) && months > 0 { Timeframe::months_to(12, moved)?.first } else { back(first)? };
    Some(NamedTime { frame: Timeframe { first, last: moved, year: year - (last.year() - moved.year()) }, ..time })
}

/// The months from one period to the next. Between closing days that is a year.
pub(super) fn length(frame: Timeframe) -> u32 {
    if frame.months() == 0 { 12 } else { frame.months() }
}

/// Whether a shorter period lies inside a longer one.
pub(super) fn is_inside(part: Timeframe, whole: Timeframe) -> bool {
    (whole.first - part.first).num_days() <= SLACK_DAYS
        && (part.last - whole.last).num_days() <= SLACK_DAYS
        && part.months() < whole.months()
}

pub(super) fn end_together(one: Timeframe, other: Timeframe) -> bool {
    (one.last - other.last).num_days().abs() <= SLACK_DAYS
}

pub(super) fn is_day(frame: Timeframe) -> bool {
    frame.first == frame.last
}

/// "In 2024", "on 30 June 2024", "in the year to 30 June 2024".
pub(super) fn when(frame: Timeframe) -> String {
    format!("{} {}", if is_day(frame) { "on" } else { "in" }, named(frame))
}

pub(super) fn named(frame: Timeframe) -> String {
    match frame.months() {
        12 if frame.period().is_none() => format!("the year to {}", Timeframe::day(frame.last).in_words()),
        months @ 2..12 if frame.first.day() != 1 => {
            format!("the {months} months to {}", Timeframe::day(frame.last).in_words())
        }
        _ => frame.in_words(),
    }
}

/// Whether a cell's period is the one asked, or its day closes it.
fn is_near(asked: Timeframe, frame: Timeframe) -> bool {
    end_together(asked, frame)
        && (is_day(frame) || asked.months() == frame.months() && asked.months() > 0 || asked == frame)
}
