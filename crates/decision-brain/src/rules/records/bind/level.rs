//! Balances and other levels, which are read on a day and never added up over days.

use super::mention::Mention;
use super::period::up_to;
use super::request::Request;
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::records::day_of;
use crate::domain::time::Timeframe;
use crate::rules::answer::working::Part;
use crate::rules::records::query::{self, Aggregate, Filter, Key, Query, Step, Tally, Test};
use crate::rules::records::union::SOURCE_COLUMN;
use crate::vocabulary::records::{Sense, WORDS};
use chrono::Days;

impl Binder<'_> {
    /// A subscription's MRR adds up over customers, but a day's MRR does not over days.
    pub(super) fn is_level(&self, place: usize) -> bool {
        let (books, columns) = (self.books, &self.table.frame.shape.columns);
        let is_series = books.date.is_some_and(|date| WORDS.columns.calendar.is(&books.names[date]))
            && !books.is_ledger()
            && columns.iter().all(|column| !column.kind.is_text() || column.texts < self.table.frame.shape.rows);
        Some(place) == books.balance || columns[place].is_running || is_series && self.names_level(place)
    }

    pub(super) fn names_level(&self, place: usize) -> bool {
        let name = &self.books.names[place];
        WORDS.columns.level.is_in(name) && !WORDS.columns.movement.is_in(name)
    }

    /// A balance or a level is read on the last day that has one, and never added up over days.
    pub(super) fn take_level(
        &self,
        figure: &mut Figure,
        place: usize,
        date: Option<usize>,
        request: &Request,
    ) -> Binding<()> {
        let Some(date) = date else { return Err(self.no_period("the day of each balance")) };
        let (name, step) = (self.column(date).name.clone(), request.group.as_ref().and_then(|group| group.step()));
        // Of two times, the word belongs to the one that follows it.
        let follows_start = |it: &Mention| {
            self.mentions
                .iter()
                .find(|next| next.bytes.start > it.bytes.start && next.time.is_some())
                .and_then(|next| next.time)
                .map(|time| time.frame)
        };
        let is_at_start = self.has(Sense::OpeningBalance)
            || self
                .mentions
                .iter()
                .any(|it| it.is(Sense::Start) && (self.times().len() < 2 || follows_start(it) == figure.days));
        // This says whether the table reaches those days.
        figure.period = self.period_filters(Some(date), figure.days)?;
        if let Some(days) = figure.days.filter(|_| step.is_none()) {
            let last = if is_at_start { days.first - Days::new(1) } else { days.last };
            figure.period[0].test = Test::Within(up_to(last));
        }
        figure.tally.aggregate = Aggregate::Last(name.clone());
        let frame = self.table.frame;
        let is_split = |other: &usize| {
            let column = self.column(*other);
            let is_account = WORDS.columns.account.is(&self.books.names[*other])
                && (!self.column(place).is_running || self.books.names[*other] == ["group"]);
            let is_part =
                Some(place) != self.books.balance && column.name != SOURCE_COLUMN && column.filled == frame.shape.rows;
            column.kind.is_text() && column.texts > 1 && (is_account || is_part)
        };
        if let Some(split) = (0..frame.shape.columns.len()).find(is_split) {
            if Some(place) == self.books.balance {
                let is_chosen = figure
                    .tally
                    .filters
                    .iter()
                    .map(|it| &it.column)
                    .chain(request.group.as_ref().map(|it| it.key.column()))
                    .any(|it| *it == self.column(split).name);
                return if is_chosen {
                    Ok(())
                } else {
                    Err(Stop::Unplaced(Part::Qualifier, "the account".to_owned(), self.column(split).common.clone()))
                };
            }
            figure.tally.aggregate = Aggregate::Sum;
            if step.is_some() {
                let has_one_day = step == Some(Step::Day) || step == Some(Step::Month) && self.column(date).is_monthly;
                return if has_one_day {
                    Ok(())
                } else {
                    Err(Stop::Unplaced(Part::Operation, format!("a sum of {}", figure.noun), Vec::new()))
                };
            }
            let tally = Tally::of(Aggregate::Last(name.clone()), &self.column(place).name);
            let last =
                self.run(&Query { filters: figure.period.clone(), tally, ..Query::default() })?.total.parts[0].row;
            let day = last.map(|row| Timeframe::day(day_of(frame.cells[date].values[row])));
            figure.period = vec![Filter::new(name, Test::Within(day.ok_or_else(|| self.no_period("that day"))?))];
        } else if self.has_several_accounts(figure, date)? {
            return Err(Stop::Unplaced(
                Part::Qualifier,
                "the account".to_owned(),
                Vec::from_iter(self.table.headers.iter().map(|it| it.source_ref.clone())),
            ));
        }
        Ok(())
    }

    /// Whether the exports that remain run side by side, as those of two bank accounts do.
    fn has_several_accounts(&self, figure: &Figure, date: usize) -> Binding<bool> {
        if self.table.headers.len() < 2 {
            return Ok(false);
        }
        let (name, times) = (&self.column(date).name, &self.table.frame.cells[date].values);
        let ends = |aggregate| {
            let tally = Tally { aggregate, ..figure.tally.clone() };
            let query = Query {
                tally,
                group_by: vec![Key::Column(SOURCE_COLUMN.to_owned())],
                order: query::Order::Natural,
                ..Query::default()
            };
            Ok::<_, Stop>(Vec::from_iter(
                self.run(&query)?.groups.iter().filter_map(|line| Some(times[line.parts[0].row?])),
            ))
        };
        let mut runs: Vec<_> =
            ends(Aggregate::First(name.clone()))?.into_iter().zip(ends(Aggregate::Last(name.clone()))?).collect();
        runs.sort_unstable();
        Ok(runs.windows(2).any(|pair| pair[1].0 < pair[0].1))
    }
}
