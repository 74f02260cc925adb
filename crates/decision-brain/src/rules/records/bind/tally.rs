//! Makes one figure's query of some mentions: which rows, which amounts, and how they are added up.

use mcp_core::wording::{capitalised, joined};

use super::books::{Layout, is_money};
use super::filters::zero_in;
use super::mention::{Mention, Target};
use super::money::Way;
use super::period::up_to;
use super::request::Request;
use super::{Binder, Binding, Stop};
use crate::domain::records::{ColumnKind, PERCENT};
use crate::domain::time::Timeframe;
use crate::rules::answer::working::Part;
use crate::rules::records::query::{Addend, Aggregate, Filter, Query, Tally, during};
use crate::vocabulary::records::{Sense, WORDS};

/// One figure over some rows, with the words for it.
#[derive(Debug, Clone, Default)]
pub(super) struct Figure {
    pub tally: Tally,
    /// The filters by time, apart from the others so that a quiet month can be told from a name that has no rows.
    pub period: Vec<Filter>,
    pub days: Option<Timeframe>,
    /// "spending", "Units Sold", "deals".
    pub noun: String,
    /// The values that narrow it.
    pub scope: Vec<String>,
    /// "won", "open".
    pub stage: Option<String>,
    /// " over 5,000".
    pub limits: String,
    /// Whether it takes only the money that went one way.
    pub is_directed: bool,
    /// Whether one of its filters goes by a part of a cell's text.
    pub is_loose: bool,
}

impl Figure {
    pub(super) fn query(&self) -> Query {
        Query { filters: self.period.clone(), tally: self.tally.clone(), ..Query::default() }
    }

    pub(super) fn take_column(&mut self, binder: &Binder, place: usize) {
        self.noun = binder.column(place).name.replace('_', " ");
        self.tally.of = vec![binder.as_positive(place)];
    }

    /// " for Acme in March 2026".
    pub(super) fn circumstances(&self) -> String {
        let scope = if self.scope.is_empty() { String::new() } else { format!(" for {}", joined(&self.scope)) };
        scope + &self.limits + &self.days.map(|days| format!(" {}", during(days))).unwrap_or_default()
    }

    /// "the average Amount", "the number of deals".
    pub(super) fn name(&self) -> String {
        let noun = match (&self.stage, &self.tally.aggregate) {
            (Some(stage), Aggregate::Count | Aggregate::Distinct(_)) => format!("{stage} {}", self.noun),
            (Some(stage), _) => format!("{} of {stage} deals", self.noun),
            (None, _) => self.noun.clone(),
        };
        match self.tally.aggregate {
            Aggregate::Count | Aggregate::Distinct(_) => format!("the number of {noun}"),
            Aggregate::Mean => format!("the average {noun}"),
            Aggregate::Median => format!("the median {noun}"),
            Aggregate::Highest => format!("the highest {noun}"),
            Aggregate::Lowest => format!("the lowest {noun}"),
            Aggregate::Sum | Aggregate::Last(_) | Aggregate::First(_) => noun,
        }
    }

    pub(super) fn in_words(&self) -> String {
        self.name() + &self.circumstances()
    }

    pub(super) fn opening(&self) -> String {
        let verb = if self.tally.aggregate == Aggregate::Sum { "came to" } else { "was" };
        format!("{} {verb}", capitalised(&self.in_words()))
    }
}

impl Binder<'_> {
    /// The figure that these mentions name for these days. `aggregate` is the one that is asked for, if any is.
    pub(super) fn figure(
        &self,
        mentions: &[&Mention],
        days: Option<Timeframe>,
        aggregate: Option<Aggregate>,
        request: &Request,
    ) -> Binding<Figure> {
        let books = self.books;
        let has = |sense| mentions.iter().any(|mention| mention.is(sense));
        let mut figure = Figure { days, ..Figure::default() };
        self.narrow(&mut figure, mentions, request)?;
        let named = self.measured_column(mentions)?;
        let named = named.or(books.balance.filter(|_| has(Sense::Balance) || has(Sense::OpeningBalance)));
        // "How many mugs did we sell?" asks for their quantity.
        let counts_goods = request.counts
            && has(Sense::Earns)
            && request.group.is_none()
            && !mentions.iter().any(|it| it.names_rows || it.measures() && !it.is(Sense::Earns));
        let named = named.or(books.quantity.filter(|_| counts_goods));
        let counts = request.counts && !has(Sense::Duration) && named.is_none_or(|place| is_money(self.column(place)));
        let is_rate = named.is_some_and(|place| self.is_rate(place)) || has(Sense::Duration);
        let says_total = mentions.iter().any(|it| it.is_word(&["total", "sum"]));
        figure.tally.aggregate = match aggregate.clone() {
            _ if counts => Aggregate::Count,
            Some(aggregate) => aggregate,
            None if is_rate && !says_total => Aggregate::Mean,
            None => Aggregate::Sum,
        };
        let date = self.date_for(mentions);
        let is_level = named.is_some_and(|place| self.is_level(place)) && figure.tally.aggregate == Aggregate::Sum;
        if has(Sense::Today) && !is_level && books.stages.is_none() {
            return Err(self.no_period("today"));
        }
        // A list of subscriptions gives their MRR now, and a time could only pick those that started then.
        let is_standing = named.is_some_and(|place| {
            !is_level
                && books.date.is_some_and(|date| !WORDS.columns.calendar.is(&books.names[date]))
                && self.names_level(place)
                && Some(place) != books.balance
        });
        if let Some(days) = days.filter(|_| {
            is_standing
                && books.stages.is_none()
                && !has(Sense::Started)
                && mentions.iter().all(|it| it.column(ColumnKind::Date).is_none())
        }) {
            return Err(Stop::Unplaced(Part::Period, days.in_words(), Vec::new()));
        }
        if !is_level {
            figure.period = self.period_filters(date, days)?;
        }
        self.add_bounds(&mut figure, mentions, named)?;
        match (named, books.start_date.zip(books.end_date), books.journal) {
            (_, Some((start, end)), _) if has(Sense::Duration) => {
                figure.tally.of =
                    vec![Addend::plus(&self.column(end).name), Addend::plus(&self.column(start).name).negated()];
                figure.noun = format!("time from {} to {}", self.column(start).name, self.column(end).name);
            }
            (None, _, Some(accounts)) if has(Sense::Balance) => {
                self.take_postings(&mut figure, accounts, Some(Sense::Balance))?;
                (figure.noun, figure.days) = ("the balance".to_owned(), days.map(|days| up_to(days.last)));
                figure.period = self.period_filters(date, figure.days)?;
                self.gap(
                    "The balance is the sum of the postings, so it leaves out any from before the export.".to_owned(),
                );
            }
            (Some(place), ..) if !self.is_ledger_amount(place) => {
                figure.take_column(self, place);
                if has(Sense::Loss) && figure.limits.is_empty() {
                    (figure.tally.of[0].is_subtracted, figure.noun) = (true, "the loss".to_owned());
                }
                if counts && figure.limits.is_empty() && Some(place) != books.amount {
                    figure.tally.filters.push(zero_in(&self.column(place).name).negated());
                }
                if books.is_ledger()
                    && !is_level
                    && matches!(self.money_sense(mentions), Some(Sense::Revenue | Sense::Earns | Sense::Receives))
                    && !WORDS.columns.deduction.is_in(&books.names[place])
                {
                    figure.tally.of[0].when = self.flow(Way::In).remove(0).when;
                }
                if is_level {
                    self.take_level(&mut figure, place, date, request)?;
                }
            }
            _ if books.is_ledger() => self.take_ledger_amounts(&mut figure, mentions)?,
            _ if counts && figure.tally.bounds.is_empty() => {}
            _ => self.take_listed_amounts(&mut figure, mentions)?,
        }
        self.keep_what_came_about(&mut figure, mentions, request)?;
        if counts {
            self.name_counted(&mut figure, mentions, request)?;
        }
        Ok(figure)
    }

    /// The column of numbers that is measured, and not only compared with an amount.
    fn measured_column(&self, mentions: &[&Mention]) -> Binding<Option<usize>> {
        let named = mentions.iter().filter(|it| it.column(ColumnKind::Number).is_some() && !it.is_negated);
        let (compared, free): (Vec<_>, Vec<_>) = named.partition(|it| {
            self.mentions.iter().any(|bound| self.compared(bound).is_some_and(|own| own.bytes == it.bytes))
        });
        let has_other_measure = mentions.iter().any(|it| it.measures() && it.kind.is_none());
        let counts_rows = mentions.iter().any(|it| it.names_rows);
        let mut named: Vec<&&Mention> =
            if free.is_empty() && !has_other_measure && !counts_rows { compared } else { free };
        // "Amount" and "value" give way to a column that is named beside them.
        if named.iter().any(|it| !it.is(Sense::Amount) && !it.sense.is_some_and(Sense::is_verb)) {
            named.retain(|it| !it.is(Sense::Amount) && !it.sense.is_some_and(Sense::is_verb));
        }
        // "Revenue and fees" are two figures, though only one of them names a column.
        let is_noun = |it: &Mention| it.measures() && !it.sense.is_some_and(Sense::is_verb);
        if let Some(three) = mentions.windows(3).find(|it| {
            is_noun(it[0]) && it[1].is_word(&["and", "plus"]) && is_noun(it[2]) && it[2].value_of().is_none()
        }) {
            return Err(Stop::Unplaced(
                Part::Operation,
                format!("what to do with {} as well", three[2].text),
                Vec::new(),
            ));
        }
        named.dedup_by_key(|it| it.column(ColumnKind::Number));
        match named[..] {
            [only] if only.is_ambiguous => {
                Err(Stop::Unplaced(Part::Measure, only.text.clone(), self.names_of(ColumnKind::Number)))
            }
            [_, second, ..] => {
                Err(Stop::Unplaced(Part::Operation, format!("what to do with {} as well", second.text), Vec::new()))
            }
            _ => Ok(named.first().and_then(|it| it.column(ColumnKind::Number))),
        }
    }

    /// What "how many" counts must be rows of this table, and not a word that some description happens to have.
    fn name_counted(&self, figure: &mut Figure, mentions: &[&Mention], request: &Request) -> Binding<()> {
        let is_countable = |it: &&&Mention| {
            it.names_stage()
                || it.measures()
                || it.kind.is_some()
                || matches!(it.target, Target::Value { is_whole: true, .. })
                    && self
                        .mentions
                        .iter()
                        .position(|own| own.bytes == it.bytes)
                        .is_none_or(|at| self.introducer(at).is_some() || self.has(Sense::Rate))
        };
        let noun = mentions.iter().find(|it| it.names_rows).or(mentions.iter().find(is_countable));
        if noun.is_none() && request.group.is_none() && !self.has(Sense::Rate) {
            let words = mentions
                .iter()
                .find(|it| !it.is_function && !it.is(Sense::Filler))
                .map_or("what is counted", |it| &it.text);
            return Err(Stop::Unplaced(Part::Measure, words.to_owned(), Vec::new()));
        }
        let noun = noun.filter(|it| it.names_rows && !it.is(Sense::Row) && !it.names_stage());
        figure.noun = noun
            .map_or(if self.books.stages.is_some() { "deals" } else { "rows" }.to_owned(), |it| it.text.to_lowercase());
        figure.scope.retain(|value| noun.is_none_or(|noun| !value.eq_ignore_ascii_case(&noun.words.join(" "))));
        if let Some(place) = noun.and_then(|noun| self.numbered_by(noun)) {
            figure.tally.aggregate = Aggregate::Distinct(self.column(place).name.clone());
        }
        Ok(())
    }

    /// The column of numbers of the things that a noun names, where one such thing may have several rows.
    pub(super) fn numbered_by(&self, noun: &Mention) -> Option<usize> {
        (0..self.books.names.len()).filter(|_| noun.names_rows).find(|place| {
            let column = self.column(*place);
            column.kind == ColumnKind::Identifier
                && column.texts < column.filled
                && self.books.names[*place].starts_with(&noun.words)
        })
    }

    pub(super) fn is_ledger_amount(&self, place: usize) -> bool {
        match self.books.layout {
            Layout::Paired { debit, credit } => [Some(debit), Some(credit), self.books.amount].contains(&Some(place)),
            Layout::Signed(amount) | Layout::Charges(amount) | Layout::Sided { amount, .. } => place == amount,
            Layout::OneWay => false,
        }
    }

    pub(super) fn is_rate(&self, place: usize) -> bool {
        self.column(place).unit.as_deref() == Some(PERCENT) || WORDS.columns.rate.is_in(&self.books.names[place])
    }
}
