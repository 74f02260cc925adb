//! Makes one figure's query of some mentions: which rows, which amounts, and how they are added up.

use std::cmp::Ordering;

use chrono::Days;
use mcp_core::wording::{capitalised, joined};
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::books::{Layout, is_money, values_in};
use super::mention::{Mention, Target};
use super::money::Way;
use super::period::up_to;
use super::request::Request;
use super::{Binder, Binding, Stop};
use crate::domain::records::{ColumnKind, PERCENT, day_of};
use crate::domain::time::Timeframe;
use crate::rules::answer::working::Part;
use crate::rules::records::query::{self, Addend, Aggregate, Filter, Key, Query, Step, Tally, Test, during};
use crate::rules::records::union::SOURCE_COLUMN;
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
        scope + &self.days.map(|days| format!(" {}", during(days))).unwrap_or_default()
    }

    /// "the average Amount", "the number of deals".
    pub(super) fn name(&self) -> String {
        let noun = &self.noun;
        match self.tally.aggregate {
            Aggregate::Count | Aggregate::Distinct(_) => format!("the number of {noun}"),
            Aggregate::Mean => format!("the average {noun}"),
            Aggregate::Median => format!("the median {noun}"),
            Aggregate::Highest => format!("the highest {noun}"),
            Aggregate::Lowest => format!("the lowest {noun}"),
            Aggregate::Sum | Aggregate::Last(_) | Aggregate::First(_) => noun.clone(),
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
                if counts && figure.tally.bounds.is_empty() && Some(place) != books.amount {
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

    /// The column that an amount is compared with: "over 100 seats", or "a discount above $500".
    fn compared(&self, bound: &Mention) -> Option<&Mention> {
        let at = self.mentions.iter().position(|it| it.bytes == bound.bytes).filter(|_| bound.threshold.is_some())?;
        let is_passed = |it: &&Mention| it.is_function || it.threshold.is_some() || it.is(Sense::Filler);
        let after = self.mentions[at + 1..].iter().take(2).find(|it| !it.is_word(&["in", "of"]));
        let before = self.mentions[..at].iter().rev().find(|it| !is_passed(it));
        after.into_iter().chain(before).find(|it| it.column(ColumnKind::Number).is_some())
    }

    fn add_bounds(&self, figure: &mut Figure, mentions: &[&Mention], measured: Option<usize>) -> Binding<()> {
        for (mention, bound) in mentions.iter().filter_map(|mention| Some((mention, bound_of(mention)?))) {
            figure.scope.push(format!("amounts {bound}"));
            match self.compared(mention).and_then(|it| it.column(ColumnKind::Number)) {
                Some(place) if Some(place) != measured && !self.is_ledger_amount(place) => {
                    let filter = Filter::new(&self.column(place).name, Test::Compares(bound));
                    figure.tally.filters.push(Filter { is_negated: mention.is_negated, ..filter });
                }
                _ if mention.is_negated => {
                    return Err(Stop::Unplaced(Part::Qualifier, mention.text.clone(), Vec::new()));
                }
                _ => figure.tally.bounds.push(bound),
            }
        }
        Ok(())
    }

    /// Adds the filters that values, stages and bare columns stand for.
    fn narrow(&self, figure: &mut Figure, mentions: &[&Mention], request: &Request) -> Binding<()> {
        let mut filters: Vec<(Filter, &Mention)> = Vec::new();
        let has_stage = |wanted: &dyn Fn(&Mention) -> bool| mentions.iter().any(|it| wanted(it));
        let stage = self.books.stages.as_ref().map(|stages| stages.place);
        let has_outcome = has_stage(&|it| {
            it.is(Sense::Won) || it.is(Sense::Lost) || it.value_of().is_some() && it.value_of() == stage
        });
        for mention in mentions {
            let name = |place: usize| &self.column(place).name;
            let filter = match (&mention.target, mention.sense) {
                (Target::Value { filter, is_whole, .. }, _) => {
                    figure.is_loose |= !is_whole;
                    filter.clone()
                }
                (_, Some(Sense::Closed | Sense::Open)) if has_outcome => continue,
                (Target::Nothing, Some(sense)) if mention.names_stage() => {
                    self.stage_filter(sense, mention, request)?
                }
                (Target::Column { place, .. }, _) => match (self.yes_in(*place), mention.kind) {
                    (Some(yes), _) => yes,
                    (_, Some(ColumnKind::Number)) if mention.is_negated => zero_in(name(*place)).negated(),
                    (_, Some(ColumnKind::Date))
                        if figure.days.is_none() && self.column(*place).filled < self.table.frame.shape.rows =>
                    {
                        Filter::new(name(*place), Test::Blank).negated()
                    }
                    _ if mention.is_negated => {
                        match values_in(self.table.frame, *place, &|value| WORDS.values.none.is(value)) {
                            none if none.is_empty() => Filter::new(name(*place), Test::Blank).negated(),
                            none => Filter::new(name(*place), Test::OneOf(none)).negated(),
                        }
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let filter = Filter { is_negated: filter.is_negated != mention.is_negated, ..filter };
            let label = match &filter.test {
                Test::OneOf(values) if values.len() == 1 && mention.value_of().is_some() => &values[0],
                _ => &mention.text,
            };
            figure.scope.push(if mention.is_negated { format!("all but {label}") } else { label.clone() });
            // "Canada and France" are alternatives, but "GTX Special" is one product with both words.
            let alternative = filters.iter_mut().rev().find(|(own, earlier)| {
                let between = &self.question.text[earlier.bytes.end..mention.bytes.start];
                own.column == filter.column
                    && own.is_negated == filter.is_negated
                    && (between.contains([',', '/'])
                        || between
                            .split(' ')
                            .any(|word| matches!(word, "and" | "or" | "nor" | "plus" | "vs" | "versus")))
            });
            match (alternative, filter) {
                (Some((own, earlier)), Filter { test: Test::OneOf(more) | Test::Mentions(more), .. })
                    if matches!(own.test, Test::OneOf(_) | Test::Mentions(_)) =>
                {
                    let is_whole = matches!(own.test, Test::OneOf(_))
                        && !matches!(mention.target, Target::Value { is_whole: false, .. });
                    let (Test::OneOf(texts) | Test::Mentions(texts)) = &own.test else { continue };
                    let texts = [texts.clone(), more].concat();
                    (own.test, *earlier) = (if is_whole { Test::OneOf(texts) } else { Test::Mentions(texts) }, mention);
                }
                (_, filter) => filters.push((filter, mention)),
            }
        }
        figure.tally.filters = filters.into_iter().map(|(filter, _)| filter).collect();
        figure.tally.filters.dedup();
        Ok(())
    }

    /// To close a deal is to win it, but the closed deals are those that were won or lost.
    pub(super) fn stage_filter(&self, sense: Sense, mention: &Mention, request: &Request) -> Binding<Filter> {
        let Some(stages) = &self.books.stages else { return Err(Stop::Silent) };
        let next = self.mentions.iter().find(|next| next.bytes.start > mention.bytes.start);
        let is_adjective =
            request.counts && next.is_some_and(|next| next.names_rows) || !mention.words[0].starts_with("clos");
        let values = match sense {
            Sense::Won => stages.won.clone(),
            Sense::Lost => stages.lost.clone(),
            Sense::Closed if !is_adjective && !mention.is_negated => stages.won.clone(),
            _ => [stages.won.clone(), stages.lost.clone()].concat(),
        };
        let column = self.column(stages.place);
        match values.is_empty() {
            true => Err(Stop::Unplaced(Part::Qualifier, mention.text.clone(), column.common.clone())),
            false => Ok(Filter { is_negated: sense == Sense::Open, ..Filter::new(&column.name, Test::OneOf(values)) }),
        }
    }

    /// For a column of yes and no, the filter that keeps its yeses.
    pub(super) fn yes_in(&self, place: usize) -> Option<Filter> {
        let column = Some(self.column(place)).filter(|column| column.kind == ColumnKind::Text && column.texts <= 2)?;
        let yes = values_in(self.table.frame, place, &|value| WORDS.values.yes.is(value));
        (!yes.is_empty()).then(|| Filter::new(&column.name, Test::OneOf(yes)))
    }

    /// A deal brings revenue only if it is won, and a failed payment or a void invoice none at all.
    fn keep_what_came_about(&self, figure: &mut Figure, mentions: &[&Mention], request: &Request) -> Binding<()> {
        let is_free = |place: &usize| {
            let name = &self.column(*place).name;
            figure.tally.filters.iter().all(|filter| filter.column != *name)
                && request.group.as_ref().is_none_or(|group| group.key.column() != name)
        };
        let sense = self.money_sense(mentions);
        let has_money = figure.tally.aggregate != Aggregate::Count && !figure.tally.of.is_empty();
        let filter = if let Some(stages) =
            self.books.stages.as_ref().filter(|stages| is_free(&stages.place) && !stages.won.is_empty())
        {
            let won = Filter::new(&self.column(stages.place).name, Test::OneOf(stages.won.clone()));
            let ranks_parties =
                request.ranking.is_some() && request.group.is_some() && figure.tally.aggregate == Aggregate::Sum;
            let is_typical = matches!(figure.tally.aggregate, Aggregate::Mean | Aggregate::Median | Aggregate::Lowest);
            // Where a lost deal is entered as 0, that is no size.
            let others = Tally {
                aggregate: Aggregate::Sum,
                of: figure.tally.of.clone(),
                filters: vec![won.clone().negated()],
                ..Tally::default()
            };
            let says_all = mentions.iter().any(|mention| mention.is_word(&["all", "every", "including"]));
            let are_zeros = is_typical
                && !says_all
                && self
                    .run(&Query { tally: others, ..Query::default() })?
                    .total
                    .measure
                    .is_some_and(|it| it.number.is_zero());
            (sense.is_some() || ranks_parties || are_zeros).then_some(won)
        } else if let Some(status) =
            self.books.status.filter(|status| is_free(status) && (has_money || sense.is_some()))
        {
            let among = |words: &crate::vocabulary::records::Phrases| {
                values_in(self.table.frame, status, &|value| words.is(value))
            };
            let is_paid = !self.books.is_ledger()
                && (sense == Some(Sense::Receives)
                    || mentions.iter().any(|it| it.words.iter().any(|word| word == "pay" || word == "paid")));
            let filter = |values: Vec<String>| {
                (!values.is_empty()).then(|| Filter::new(&self.column(status).name, Test::OneOf(values)))
            };
            filter(among(&WORDS.values.paid))
                .filter(|_| is_paid)
                .or(filter(among(&WORDS.values.void)).map(Filter::negated))
        } else {
            None
        };
        figure.tally.filters.extend(filter);
        Ok(())
    }

    /// What "how many" counts must be rows of this table, and not a word that some description happens to have.
    fn name_counted(&self, figure: &mut Figure, mentions: &[&Mention], request: &Request) -> Binding<()> {
        let is_countable = |it: &&&Mention| {
            it.names_stage()
                || it.measures()
                || it.kind.is_some()
                || matches!(it.target, Target::Value { is_whole: true, .. })
        };
        let noun = mentions.iter().find(|it| it.names_rows).or(mentions.iter().find(is_countable));
        if noun.is_none() && request.group.is_none() {
            let words = mentions
                .iter()
                .find(|it| !it.is_function && !it.is(Sense::Filler))
                .map_or("what is counted", |it| &it.text);
            return Err(Stop::Unplaced(Part::Measure, words.to_owned(), Vec::new()));
        }
        let noun = noun.filter(|it| it.names_rows && it.words[0] != "how");
        figure.noun = noun.map_or("rows".to_owned(), |it| it.text.to_lowercase());
        figure.scope.retain(|value| noun.is_none_or(|noun| !value.eq_ignore_ascii_case(&noun.words.join(" "))));
        // An order may have several lines.
        let is_its_number = |place: &usize| {
            let column = self.column(*place);
            column.kind == ColumnKind::Identifier
                && column.texts < column.filled
                && noun.is_some_and(|noun| self.books.names[*place].starts_with(&noun.words))
        };
        if let Some(place) = (0..self.books.names.len()).find(is_its_number) {
            figure.tally.aggregate = Aggregate::Distinct(self.column(place).name.clone());
        }
        Ok(())
    }

    /// A balance or a level is read on the last day that has one, and never added up over days.
    fn take_level(&self, figure: &mut Figure, place: usize, date: Option<usize>, request: &Request) -> Binding<()> {
        let Some(date) = date else { return Err(self.no_period("the day of each balance")) };
        let (name, step) = (self.column(date).name.clone(), request.group.as_ref().and_then(|group| group.step()));
        let is_at_start = self.has(Sense::Start) || self.has(Sense::OpeningBalance);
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
            let is_account = WORDS.columns.account.is(&self.books.names[*other]) && !self.column(place).is_running;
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

    fn is_ledger_amount(&self, place: usize) -> bool {
        match self.books.layout {
            Layout::Paired { debit, credit } => [Some(debit), Some(credit), self.books.amount].contains(&Some(place)),
            Layout::Signed(amount) | Layout::Sided { amount, .. } => place == amount,
            Layout::OneWay => false,
        }
    }

    pub(super) fn is_rate(&self, place: usize) -> bool {
        self.column(place).unit.as_deref() == Some(PERCENT) || WORDS.columns.rate.is_in(&self.books.names[place])
    }

    /// A subscription's MRR adds up over customers, but a day's MRR does not over days.
    fn is_level(&self, place: usize) -> bool {
        let (books, columns) = (self.books, &self.table.frame.shape.columns);
        let is_series = books.date.is_some_and(|date| WORDS.columns.calendar.is(&books.names[date]))
            && !books.is_ledger()
            && columns.iter().all(|column| !column.kind.is_text() || column.texts < self.table.frame.shape.rows);
        let name = &books.names[place];
        Some(place) == books.balance
            || columns[place].is_running
            || is_series && WORDS.columns.level.is_in(name) && !WORDS.columns.movement.is_in(name)
    }
}

pub(super) fn bound_of(mention: &Mention) -> Option<query::Bound> {
    let ((side, is_inclusive), amount) = mention.threshold.zip(mention.amount.as_ref())?;
    Some(query::Bound { side, is_inclusive, number: Decimal::from_f64(amount.number)? })
}

fn zero_in(column: &str) -> Filter {
    Filter::new(
        column,
        Test::Compares(query::Bound { side: Ordering::Equal, is_inclusive: true, number: Decimal::ZERO }),
    )
}
