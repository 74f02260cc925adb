//! Reads what the times along a header, or down the labels, show only together.

use chrono::{Datelike, NaiveDate};

use super::TimeWords;
use crate::domain::time::{DateOrder, Length, Period, Timeframe};
use crate::text::calendar::Calendar;
use crate::text::language::{When, Year};

/// Completes the times along a header or down the labels by what they show together. Each comes with whether it is of
/// a plan. `is_fiscal` says whether the calendar's year is a fiscal one.
pub(in crate::rules::table) fn complete(
    mut times: Vec<(&mut TimeWords, bool)>,
    calendar: Calendar,
    is_fiscal: bool,
    order: Option<DateOrder>,
) {
    settle_day_order(&mut times, order);
    date_by_total(&mut times);
    let undated: Vec<_> = (0..times.len()).filter(|at| times[*at].0.names_part() && !times[*at].0.is_dated()).collect();
    let days: Vec<_> =
        times.iter().filter_map(|(time, _)| time.month.zip(time.day).filter(|_| !time.is_dated())).collect();
    let is_year = |day: u32| (15..28).contains(&day) && days.iter().filter(|other| other.1 == day).count() > 1;
    let are_years = days.len() > 1 && days.len() < 200 && days.windows(2).all(|pair| pair[0].0 != pair[1].0);
    let mut previous: Option<Period> = None;
    for (time, is_ahead) in times.iter_mut().filter(|(time, _)| !time.has_length()) {
        // In "Jan 26, Feb 26" the number is the year.
        if let Some(day) = time.day.filter(|day| are_years && !time.is_dated() && is_year(*day)) {
            (time.year, time.day) = (Some(2000 + day as i32), None);
        }
        let year = time.year().map_or(Year::Unstated, Year::Stated);
        let when = match (time.relative, time.month, time.quarter) {
            (Some((length, offset)), ..) if !time.is_dated() => When::Relative { length, offset },
            (_, Some(number), _) if time.day.is_none() || days.len() > 2 => {
                When::Named { length: Length::Month, number, year }
            }
            (.., Some(number)) => When::Named { length: Length::Quarter, number, year },
            _ => continue,
        };
        let Some(mut period) = calendar.place(when, *is_ahead) else { continue };
        // "Nov, Dec, Jan" run on from one another, even past the day of writing.
        if let (When::Named { year: Year::Unstated, .. }, Some(previous)) = (when, previous) {
            let is_same_part = |other: &Period| {
                (other.length(), other.last_day().month()) == (period.length(), period.last_day().month())
            };
            period =
                [0, 1, -1].into_iter().filter_map(|steps| previous.shifted(steps)).find(is_same_part).unwrap_or(period);
        }
        previous = Some(period);
        let last = period.last_day();
        match period.length() {
            Length::Month => time.month = Some(last.month()),
            Length::Quarter => time.quarter = Some(last.quarter()),
            Length::Year => {}
        }
        time.year = time.year.or(time.date.is_none().then_some(last.year()));
    }
    if let Some(year) = calendar.year.filter(|_| is_fiscal).map(|year| year.last_day().year()) {
        // The months of a fiscal year end in the year that names it.
        let runs_over = undated.iter().any(|at| times[*at].0.year > Some(year));
        for at in undated {
            let time = &mut times[at].0;
            (time.year, time.is_fiscal) = (time.year.map(|own| own - i32::from(runs_over)), !runs_over);
        }
    }
    widen_days(&mut times);
}

/// Four quarters or twelve months that name no year are those of the year that follows them as their total.
fn date_by_total(times: &mut [(&mut TimeWords, bool)]) {
    for end in 0..times.len() {
        let total = *times[end].0;
        let Some(year) = total.year.filter(|_| !total.names_part() && !total.has_day()) else { continue };
        let run = times[..end].iter().rev().take_while(|(time, _)| time.names_part() && !time.is_dated()).count();
        if run == 0 || run != if times[end - 1].0.quarter.is_some() { 4 } else { 12 } {
            continue;
        }
        let last_month = times[end - 1].0.month;
        for (time, _) in &mut times[end - run..end] {
            time.year = Some(year - i32::from(time.month > last_month));
            time.is_fiscal = total.is_fiscal && time.quarter.is_some();
        }
    }
}

/// For each of some rows or columns, the time between the two dated balances that it stands between.
pub(in crate::rules::table) fn movements(times: impl Iterator<Item = TimeWords>) -> Vec<Option<Timeframe>> {
    let days: Vec<_> = times.map(TimeWords::single_day).collect();
    let balances: Vec<_> = days.iter().enumerate().filter_map(|(index, day)| Some((index, (*day)?))).collect();
    let mut found = vec![None; days.len()];
    for pair in balances.windows(2) {
        let [(first, opening), (last, closing)] = [pair[0], pair[1]];
        // A balance on the first of a month is that of the night before.
        let start = if opening.day() == 1 { Some(opening) } else { opening.succ_opt() };
        let end = if closing.day() == 1 { closing.pred_opt() } else { Some(closing) };
        let days = start.zip(end).filter(|(start, end)| start < end);
        found[first + 1..last].fill(days.map(|(start, end)| Timeframe::between(start, end)));
    }
    found
}

/// Where nothing gives the order, "01/02/2026" has its day first if all such dates then open a month.
fn settle_day_order(times: &mut [(&mut TimeWords, bool)], order: Option<DateOrder>) {
    let readings: Vec<_> = times.iter().filter_map(|(time, _)| time.ambiguous).collect();
    let open_months = |reading: &usize| readings.len() > 1 && readings.iter().all(|days| days[*reading].day() == 1);
    let ordered = order.map(|order| usize::from(order == DateOrder::MonthFirst));
    let Some(reading) = ordered.or_else(|| (0..2).find(open_months)) else { return };
    for (time, _) in times {
        time.date = time.date.or(time.ambiguous.take().map(|days| days[reading]));
    }
}

/// A spreadsheet writes a month as its first or last day, and a quarter as its first.
fn widen_days(times: &mut [(&mut TimeWords, bool)]) {
    let mut days: Vec<_> =
        times.iter().filter(|(time, _)| !time.is_instant).filter_map(|(time, _)| time.single_day()).collect();
    days.sort_unstable();
    days.dedup();
    let are_first = days.iter().all(|day| day.day() == 1);
    let are_last = days.iter().all(|day| day.succ_opt().is_some_and(|next| next.day() == 1));
    let index = |day: NaiveDate| day.year() * 12 + day.month0() as i32;
    let step = days.windows(2).map(|pair| index(pair[1]) - index(pair[0])).min();
    let are_quarters = are_first && step == Some(3) && days.iter().all(|day| day.month0() % 3 == 0);
    if !(are_quarters || (are_first || are_last) && step == Some(1)) {
        return;
    }
    for (time, _) in times.iter_mut().filter(|(time, _)| !time.is_instant) {
        if let Some(day) = time.single_day() {
            let (month, quarter) = if are_quarters { (None, Some(day.quarter())) } else { (Some(day.month()), None) };
            **time = TimeWords { year: Some(day.year()), month, quarter, ..TimeWords::default() };
        }
    }
}
