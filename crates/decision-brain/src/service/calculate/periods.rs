//! Reads the periods of a plan, and cuts them into months, quarters or years.

use chrono::NaiveDate;
use mcp_core::{Error, Result};

use super::{Run, field_of};
use crate::domain::time::{Length, Period, Timeframe};
use crate::rules::answer::question::{Dating, Plan};
use crate::text::calendar::around;

/// The most periods that one operand or grouping goes over.
pub(super) const MAX_PERIODS: usize = 240;

impl Run<'_> {
    pub(super) fn period_of(&self, index: usize) -> Result<Option<Timeframe>> {
        let written = self.plan.operands[index].period.as_deref().filter(|period| !period.trim().is_empty());
        written.map(|period| timeframe(period, self.dating, &field_of(index, "period"))).transpose()
    }
}

pub(super) fn timeframe(written: &str, dating: Dating, field: &str) -> Result<Timeframe> {
    let one = |text: &str| {
        let exact = text.parse::<Period>().map(Timeframe::from).ok().or(text
            .trim()
            .parse::<NaiveDate>()
            .ok()
            .map(Timeframe::day));
        // Words such as "last month" are read as in a question, if they say nothing else.
        let in_words =
            || Some(Plan::parse(&format!("in {text}"), dating)).filter(|plan| plan.terms.is_empty())?.timeframe();
        exact.or_else(in_words)
    };
    let read = match written.split_once("..") {
        Some((first, last)) => one(first)
            .zip(one(last))
            .filter(|(first, last)| first.first <= last.last)
            .map(|(first, last)| first.joined(last)),
        None => one(written),
    };
    read.ok_or_else(|| {
        let recovery = "Write it as 2026, 2026-Q1, 2026-03, 2026-03-05 or FY2026, or a range as 2026-01..2026-06.";
        Error::invalid(field, format!("{written:?} is not a period."), recovery)
    })
}

/// The periods of this length that lie wholly in `frame`, in order, and at most one more than can be used.
pub(super) fn periods_in(frame: Timeframe, length: Length) -> Vec<Period> {
    let all = std::iter::successors(around(frame.first, length), |period| period.shifted(1));
    let inside =
        all.take_while(|period| period.first_day() <= frame.last).filter(|period| frame.contains((*period).into()));
    inside.take(MAX_PERIODS + 1).collect()
}

pub(super) fn length_named(key: &str) -> Option<Length> {
    match key.trim().to_lowercase().as_str() {
        "month" => Some(Length::Month),
        "quarter" => Some(Length::Quarter),
        "year" => Some(Length::Year),
        _ => None,
    }
}
