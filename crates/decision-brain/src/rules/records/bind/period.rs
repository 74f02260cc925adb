//! Chooses the column of dates, and checks that the table covers the time that is asked about.

use chrono::{Datelike, Days, Months, NaiveDate};
use mcp_core::wording::joined;

use super::mention::Mention;
use super::{Binder, Binding, Stop};
use crate::domain::records::ColumnKind;
use crate::domain::time::{Period, Timeframe};
use crate::rules::answer::working::Part;
use crate::rules::records::query::{Filter, Key, Order, Query, Step, Test, during, squeezed};
use crate::vocabulary::records::Sense;

/// A table that starts or ends this near a period's edge covers it, since not every day has a row.
const USUAL_QUIET_DAYS: i64 = 4;

impl Binder<'_> {
    /// The column of dates that these words mean.
    pub(super) fn date_for(&self, mentions: &[&Mention]) -> Option<usize> {
        let books = self.books;
        let has = |sense| mentions.iter().any(|mention| mention.is(sense));
        let is_settled = !books.is_ledger()
            && (has(Sense::Receives) || has(Sense::Pays) && mentions.iter().any(|it| it.is_word(&["pay", "paid"])));
        let named =
            mentions.iter().filter(|mention| !mention.is(Sense::Day)).find_map(|it| it.column(ColumnKind::Date));
        named
            .or(books.start_date.filter(|_| has(Sense::Started)))
            .or(books.end_date.filter(|_| is_settled))
            .or(books.date)
    }

    /// The times that the question names, in its order.
    pub(super) fn times(&self) -> Vec<Timeframe> {
        self.mentions.iter().filter_map(|mention| Some(self.in_tables_year(mention, mention.time?.frame))).collect()
    }

    /// The run of days that "from … to" or "since" makes of them.
    pub(super) fn range(&self) -> Option<Timeframe> {
        let mut timed = self.mentions.iter().filter(|mention| mention.time.is_some());
        let (first, range) = (timed.next()?, self.question.plan.range?);
        Some(if timed.next().is_some() { self.in_tables_year(first, range) } else { range })
    }

    /// "March" is the table's own, if it has only one and ended too long ago for this year's to be meant.
    fn in_tables_year(&self, mention: &Mention, days: Timeframe) -> Timeframe {
        let is_named = mention.words.iter().any(|word| {
            word.parse::<chrono::Month>().is_ok()
                || matches!(&**word, "q" | "h" | "first" | "second" | "third" | "fourth")
        });
        let is_bare = is_named
            && mention.time.is_some_and(|time| time.is_relative)
            && !mention.words.iter().any(|word| matches!(&**word, "last" | "this" | "next"));
        let covered = self.date_for(&Vec::from_iter(&self.mentions)).and_then(|date| self.covered(date));
        let Some(covered) = covered.filter(|it| is_bare && (self.question.today - it.last).num_days() > 366) else {
            return days;
        };
        let years = covered.first.year()..=covered.last.year();
        let mut own = years
            .filter_map(|year| shifted(days, (year - days.first.year()) * 12))
            .filter(|it| overlap(*it, covered).is_some());
        own.next().filter(|_| own.next().is_none()).unwrap_or(days)
    }

    /// From a column's first day to its last.
    pub(super) fn covered(&self, date: usize) -> Option<Timeframe> {
        let (first, last) = self.column(date).days()?;
        let last =
            if self.column(date).is_monthly { Period::month(last.year(), last.month())?.last_day() } else { last };
        Some(Timeframe::between(
            first,
            self.table
                .cutoff
                .filter(|_| self.books.stages.is_none())
                .map_or(last, |cutoff| cutoff.min(last).max(first)),
        ))
    }

    pub(super) fn no_period(&self, words: &str) -> Stop {
        let covered = self.date_for(&Vec::from_iter(&self.mentions)).and_then(|date| self.covered(date));
        Stop::Unplaced(Part::Period, words.to_owned(), Vec::from_iter(covered.map(Timeframe::in_words)))
    }

    /// The filters that keep the rows of these days, and none that came after the question is asked.
    pub(super) fn period_filters(&self, date: Option<usize>, days: Option<Timeframe>) -> Binding<Vec<Filter>> {
        let Some((date, covered)) = date.and_then(|date| Some((date, self.covered(date)?))) else {
            return days.map_or(Ok(Vec::new()), |days| self.by_calendar_columns(days));
        };
        let column = self.column(date);
        let mut filters = Vec::from_iter(days.map(|days| Filter::new(&column.name, Test::Within(days))));
        filters.extend(self.cutoff_filter(date));
        let Some(days) = days else {
            self.check_months(date, covered)?;
            return Ok(filters);
        };
        let cuts_month = column.is_monthly
            && (days.first.day() != 1 || (days.last + Days::new(1)).day() != 1 && days.last < covered.last);
        let Some(shared) = overlap(days, covered).filter(|_| !cuts_month) else {
            return Err(self.no_period(during(days).trim_start_matches("in ")));
        };
        let quiet = USUAL_QUIET_DAYS.max(3 * (covered.last - covered.first).num_days() / column.filled.max(1) as i64);
        let starts_late = days.first.year() > 1900 && (shared.first - days.first).num_days() > quiet;
        if starts_late || (days.last.min(self.question.today) - shared.last).num_days() > quiet {
            self.gap(format!("{} covers only part of that time: it runs {}.", self.table.name, during(covered)));
        } else if days.last > self.question.today && covered.last <= self.question.today {
            self.remark(format!("Its last row is dated {}.", Timeframe::day(covered.last).in_words()));
        }
        self.check_months(date, shared)?;
        Ok(filters)
    }

    /// An open deal's closing date is a plan, so such deals count from the day on which they were entered.
    fn cutoff_filter(&self, date: usize) -> Option<Filter> {
        let is_of_outcome = self.mentions.iter().any(|it| {
            it.names_stage() && !it.is(Sense::Open) && !it.is_negated
                || it.is(Sense::WinRate)
                || it.sense.is_some_and(Sense::is_money)
        });
        let column =
            self.column(if self.books.stages.is_some() && !is_of_outcome { self.books.start_date? } else { date });
        let (cutoff, (_, last)) = self.table.cutoff.zip(column.days()).filter(|(cutoff, (_, last))| cutoff < last)?;
        Some(Filter::new(&column.name, Test::Within(Timeframe::between(cutoff + Days::new(1), last))).negated())
    }

    /// Among several exports, a month without any row is one whose export is missing.
    fn check_months(&self, date: usize, days: Timeframe) -> Binding<()> {
        if self.table.headers.len() < 2 {
            return Ok(());
        }
        let group_by = vec![Key::Period(self.column(date).name.clone(), Step::Month)];
        let months = self.run(&Query { group_by, order: Order::Natural, ..Query::default() })?.groups;
        let asked =
            std::iter::successors(Period::month(days.first.year(), days.first.month()), |month| month.shifted(1));
        let asked: Vec<_> = asked.take_while(|month| month.first_day() <= days.last).map(Period::in_words).collect();
        let missing: Vec<_> =
            asked.iter().filter(|month| months.iter().all(|line| line.labels[0] != **month)).cloned().collect();
        match missing.len() {
            0 => {}
            all if all == asked.len() => return Err(self.no_period(&days.in_words())),
            1..=6 => self.gap(format!("No export has any row for {}.", joined(&missing))),
            many => self.gap(format!("No export has any row for {many} of those months.")),
        }
        Ok(())
    }

    /// For a table without dates, the cells that name a period: "Q1 2026", or "2026" beside "March".
    fn by_calendar_columns(&self, days: Timeframe) -> Binding<Vec<Filter>> {
        let frame = self.table.frame;
        let filter = |name: &str| {
            frame.shape.columns.iter().zip(&frame.cells).filter(|(column, _)| column.kind == ColumnKind::Text).find_map(
                |(column, cells)| {
                    let text = cells
                        .texts
                        .iter()
                        .find(|text| text.len() <= name.len() + 1 && squeezed(text) == squeezed(name))?;
                    Some(Filter::new(&column.name, Test::OneOf(vec![text.to_owned()])))
                },
            )
        };
        let name = days.period().map(Period::in_words).unwrap_or_default();
        let filters = filter(&name).map(|whole| vec![whole]).or_else(|| name.split(' ').map(filter).collect());
        filters.filter(|_| !name.is_empty()).ok_or_else(|| self.no_period(&days.in_words()))
    }
}

pub(super) fn overlap(one: Timeframe, other: Timeframe) -> Option<Timeframe> {
    let (first, last) = (one.first.max(other.first), one.last.min(other.last));
    (first <= last).then(|| Timeframe::between(first, last))
}

/// The same days, so many months later or earlier.
pub(super) fn shifted(days: Timeframe, months: i32) -> Option<Timeframe> {
    let moved = |day: NaiveDate| match Months::new(months.unsigned_abs()) {
        by if months < 0 => day.checked_sub_months(by),
        by => day.checked_add_months(by),
    };
    Some(Timeframe::between(moved(days.first)?, moved(days.last.succ_opt()?)?.pred_opt()?))
}

/// All days up to and including this one.
pub(super) fn up_to(last: NaiveDate) -> Timeframe {
    Timeframe::between(NaiveDate::from_ymd_opt(1900, 1, 1).unwrap_or_default(), last)
}

/// How many days, weeks, months, quarters or years these days reach into.
pub(super) fn steps_in(days: Timeframe, step: Step) -> i64 {
    let place = |day: NaiveDate| match step {
        Step::Day | Step::Weekday => day.num_days_from_ce(),
        Step::Week => (day.num_days_from_ce() - 1) / 7,
        Step::Month => day.year() * 12 + day.month0() as i32,
        Step::Quarter => day.year() * 4 + day.month0() as i32 / 3,
        Step::Year => day.year(),
    };
    (place(days.last) - place(days.first) + 1).into()
}
