//! Runs what a question asks for, over all rows or by group, and words the result.

use std::cmp::Reverse;

use mcp_core::wording::{capitalised, counted, joined};

use super::calculation::Calculation;
use super::filters::bound_of;
use super::mention::{Mention, Target};
use super::request::{Group, Ranking, Request};
use super::{Binder, Binding, Stop};
use crate::domain::figure::{Breakdown, BreakdownRow, Operation};
use crate::domain::records::{ColumnKind, day_of};
use crate::domain::time::Timeframe;
use crate::rules::answer::question::Goal;
use crate::rules::answer::working::{Part, Working};
use crate::rules::compute::{Expression, Function, Measure};
use crate::rules::records::query::{Aggregate, Key, Order, QueryError, Step, during};
use crate::vocabulary::records::Sense;

/// How many groups or rows a breakdown shows, and how many of those a sentence names.
pub(super) const MAX_SHOWN: usize = 36;
pub(super) const MAX_NAMED: usize = 10;
/// The fit of an answer to a question that says what to work out, and to one that only names a column.
const SURE: f64 = 0.92;
const UNSURE: f64 = 0.5;

impl Binder<'_> {
    pub(super) fn reply(&self) -> Binding<Working> {
        let request = self.request()?;
        let (goal, mentions) = (self.question.plan.goal, &self.mentions);
        let is_narrowed = mentions.iter().any(|it| it.narrows() || it.time.is_some());
        let has_operation = request.counts
            || goal == Goal::Amount
            || request.ranking.is_some()
            || request.average.is_some()
            || mentions.iter().any(|it| it.operation().is_some() || it.is_word(&["total"]));
        let has_matter = mentions.iter().any(|it| {
            it.measures()
                || it.names_rows
                || it.names_stage()
                || it.kind.is_some()
                || it.is(Sense::WinRate)
                || it.is(Sense::LossRate)
        });
        let has_value = mentions.iter().any(|it| it.value_of().is_some());
        // A name alone asks what is known of it, and a word that a description has is not yet a sum.
        let has_time = mentions.iter().any(|it| it.time.is_some());
        if !has_matter
            && !(has_value
                && (has_operation
                    || has_time
                    || request.group.is_some()
                    || request.average.is_some()
                    || self.has(Sense::Amount)
                    || self.has(Sense::Rate)
                    || self.has(Sense::Share)))
            && !(request.group.is_some() && request.ranking.is_some())
        {
            return Err(Stop::Silent);
        }
        let is_place = |it: &&Mention| it.target == Target::Nothing && (it.is(Sense::Second) || it.is(Sense::Third));
        if let Some(place) = mentions.iter().find(is_place).filter(|_| request.ranking.is_none()) {
            return Err(Stop::Unplaced(Part::Operation, place.text.clone(), Vec::new()));
        }
        if request.ranking.is_some()
            && request.group.is_none()
            && mentions.first().is_some_and(|it| it.is_word(&["where"]))
            && self.has(Sense::Most)
        {
            return Err(Stop::Unplaced(Part::Qualifier, "where".to_owned(), self.names_of(ColumnKind::Text)));
        }
        if self.asks(Operation::Highest) && self.asks(Operation::Lowest) {
            return Err(Stop::Unplaced(Part::Operation, "the highest and the lowest at once".to_owned(), Vec::new()));
        }
        let mut working = match (&request.group, request.ranking) {
            _ if goal == Goal::Truth && self.asks_of_stage(&request) => self.verdict(&request)?,
            (Some(group), _) if !request.is_per_group => self.by_groups(&request, group)?,
            (_, Some(ranking)) => self.ranked_rows(&request, ranking)?,
            _ if self.has(Sense::OpeningBalance)
                || self.has(Sense::Start) && self.has(Sense::Balance) && self.times().len() < 2 =>
            {
                self.opening_balance(&request)?
            }
            _ if self.asks_for_rows(&request) => self.listed_rows(&request)?,
            _ if self.asks(Operation::List) => {
                let date = self.date_for(&Vec::from_iter(mentions)).ok_or_else(|| self.no_period("the months"))?;
                let group = Group {
                    key: Key::Period(self.column(date).name.clone(), Step::Month),
                    noun: "month".to_owned(),
                    is_counted: false,
                };
                self.by_groups(&Request { group: Some(group.clone()), ..request.clone() }, &group)?
            }
            _ => self.one_figure(&request)?,
        };
        let is_dated = matches!(working.operation, Operation::Sum | Operation::Count) && !has_time;
        if let Some(covered) = self.books.date.and_then(|date| self.covered(date)).filter(|_| is_dated) {
            self.remark(format!("The table runs {}.", during(covered)));
        }
        working.fit =
            if has_operation && has_matter || is_narrowed && (has_matter || has_operation) { SURE } else { UNSURE };
        Ok(working)
    }

    fn one_figure(&self, request: &Request) -> Binding<Working> {
        // "Did we spend over $5,000 in March?" is about the total.
        let is_truth = self.question.plan.goal == Goal::Truth;
        let limits: Vec<_> = self
            .mentions
            .iter()
            .filter(|it| is_truth && it.threshold.is_some() && !self.mentions.iter().any(|it| it.names_rows))
            .collect();
        let calculation = self.calculation(request, request.average.clone(), &limits)?;
        let expression = self.expression(&calculation, None)?;
        let result = expression.evaluate().map_err(QueryError::from)?;
        let mut opening = calculation.opening();
        if let (Calculation::One(figure), Some(row)) = (&calculation, self.only_row())
            && let Aggregate::Last(date) = &figure.tally.aggregate
            && let Some(date) = self.table.frame.shape.place_of(date)
        {
            let day = Timeframe::day(day_of(self.table.frame.cells[date].values[row]));
            self.remark(format!("That is its figure in the last row by then, which is dated {}.", day.in_words()));
        }
        if is_truth {
            let holds = match &calculation {
                _ if !limits.is_empty() => {
                    limits.iter().filter_map(|it| bound_of(it)).all(|bound| bound.admits(result.number))
                }
                Calculation::Two(Function::PercentChange, ..) if self.has(Sense::Less) => {
                    result.number.is_sign_negative()
                }
                _ => result.number > 0.into(),
            };
            let is_plain =
                !matches!(calculation, Calculation::Two(..)) || self.has(Sense::More) || self.has(Sense::Less);
            if is_plain && !self.mentions.iter().any(|it| it.is_word(&["or"])) {
                opening = format!("{}. {opening}", if holds { "Yes" } else { "No" });
            }
        }
        Ok(Working::new(opening, calculation.operation(), expression, SURE))
    }

    pub(super) fn only_row(&self) -> Option<usize> {
        if let [row] = self.notes.borrow().rows[..] { Some(row) } else { None }
    }

    /// The balance before a period's first row, which for the table's first is the one that it opens with.
    fn opening_balance(&self, request: &Request) -> Binding<Working> {
        let first_day = self.books.date.and_then(|date| self.covered(date)).map(|days| days.first);
        let asked = self.times().first().copied();
        if asked.zip(first_day).is_some_and(|(asked, first)| asked.first > first) {
            return self.one_figure(request);
        }
        self.period_filters(self.books.date, asked)?;
        let column = self.books.balance.map(|place| self.column(place));
        let opening = column.and_then(|column| Some((column, column.number(column.opening?.into())?)));
        let (column, number) = opening.ok_or_else(|| self.no_period("the time before the first row"))?;
        let measure = Measure::new(number, column.unit.as_deref().unwrap_or("count"));
        let operand =
            self.cited(measure, "the opening balance".to_owned(), format!("{} before the first row", column.name));
        Ok(Working::new(
            format!("The opening balance of {} was", self.table.name),
            Operation::Lookup,
            operand.into(),
            SURE,
        ))
    }

    fn by_groups(&self, request: &Request, group: &Group) -> Binding<Working> {
        let mentions = &self.mentions;
        // "Customers who paid over $10,000" is about each one's total, unless it speaks of single rows.
        let limits: Vec<_> = mentions
            .iter()
            .filter(|it| it.threshold.is_some() && !mentions.iter().any(|it| it.names_rows || it.is(Sense::Single)))
            .collect();
        let has_measure = mentions
            .iter()
            .any(|it| it.measures() || it.is(Sense::Amount) || it.is(Sense::WinRate) || it.is(Sense::LossRate));
        let only_names = !has_measure
            && request.ranking.is_none()
            && request.average.is_none()
            && limits.is_empty()
            && self.question.plan.goal != Goal::Amount;
        let counts_rows = match group.is_counted {
            true => limits.is_empty() && !mentions.iter().any(|it| self.holds_counts(it)),
            false => {
                request.counts || only_names || self.books.amount.is_none() && !has_measure && !self.books.is_ledger()
            }
        };
        let request = &Request { counts: counts_rows, ..request.clone() };
        let is_share = self.asks(Operation::Share) || self.has(Sense::Share);
        let mut calculation = self.calculation(request, request.average.clone(), &limits)?;
        // A share by group, with nothing else to set the part apart, is each group's share of all.
        let whole = match &calculation {
            Calculation::Two(Function::Share, parts, None)
                if is_share && parts[0].first().query() == parts[1].first().query() =>
            {
                Some(parts[1].clone())
            }
            _ => None,
        };
        calculation = whole.clone().unwrap_or(calculation);
        let mut groups = self.by_group(&calculation, &group.key)?;
        groups.retain(|(_, measure)| {
            limits.iter().filter_map(|it| bound_of(it)).all(|bound| bound.admits(measure.number))
        });
        if groups.iter().any(|(_, measure)| measure.unit != groups[0].1.unit) && request.ranking.is_some() {
            return Err(Stop::Unplaced(
                Part::Qualifier,
                "one currency for rows that are in several".to_owned(),
                Vec::new(),
            ));
        }
        let figure = calculation.first();
        let location = format!("{}, by {}", figure.query().in_words(&figure.tally), group.key.column());
        if group.is_counted && request.ranking.is_none() {
            return self.count_groups(group, &calculation, groups.len(), &limits, location);
        }
        if groups.is_empty() {
            return Err(Stop::NoRows(calculation.in_words(), Vec::new()));
        }
        let is_series = group.step().is_some() && request.ranking.is_none();
        match request.ranking.map(|ranking| ranking.order) {
            Some(Order::LowestFirst) => groups.sort_by_key(|(_, measure)| measure.number),
            _ if is_series => {}
            _ => groups.sort_by_key(|(_, measure)| Reverse(measure.number)),
        }
        let mut working = match request.ranking {
            Some(ranking) => self.best_groups(&calculation, group, &groups, ranking, whole.as_ref())?,
            None if only_names => self.told(format!(
                "{}: {}",
                capitalised(&format!("{}{}", group.noun, figure.circumstances())),
                named(&groups, groups.len() > 1)
            )),
            None => {
                if let Some(whole) = &whole {
                    let total = self.expression(whole, None)?.evaluate().map_err(|_| Stop::Silent)?;
                    groups.retain_mut(|(_, it)| {
                        Function::Share.apply(&[it.clone(), total.clone()]).map(|share| *it = share).is_ok()
                    });
                }
                self.told(format!(
                    "{}, by {}: {}",
                    capitalised(calculation.in_words().trim_end_matches(',')),
                    group.noun,
                    named(&groups, true)
                ))
            }
        };
        if working.expression.is_none() {
            self.tell_working(&location);
            working.quotes.push(self.header(location));
        }
        if groups.len() > 1 {
            let shown =
                request.ranking.map_or(MAX_SHOWN, |ranking| (ranking.skipped + ranking.wanted).clamp(5, MAX_SHOWN));
            working.breakdown = Some(breakdown(&group.noun, is_series, &groups, shown));
        }
        Ok(working)
    }

    fn count_groups(
        &self,
        group: &Group,
        calculation: &Calculation,
        count: usize,
        limits: &[&Mention],
        location: String,
    ) -> Binding<Working> {
        // Two spellings in a bank's descriptions may be one party, and a payer need not be a customer.
        // Nor is the one label "Enterprise" a count of enterprise customers.
        let is_one_label = self
            .mentions
            .iter()
            .any(|it| it.value_of().is_some_and(|place| self.column(place).name == *group.key.column()));
        if matches!(group.key, Key::Party(_)) || is_one_label && count < 2 || count == 0 && limits.is_empty() {
            return Err(Stop::Unplaced(
                Part::Measure,
                format!("the number of {}", group.noun),
                self.names_of(ColumnKind::Text),
            ));
        }
        let figure = calculation.first();
        if figure.tally.filters.is_empty() && figure.days.is_none()
            || self.books.is_ledger() && self.has(Sense::Customer)
        {
            self.doubt();
            self.doubt();
        }
        let bounds: Vec<_> = limits.iter().filter_map(|it| bound_of(it)).map(|bound| bound.to_string()).collect();
        let with =
            if bounds.is_empty() { String::new() } else { format!(" with {} {}", calculation.name(), joined(&bounds)) };
        let location = format!("{location}{with}: {}", counted(count, "group"));
        self.tell_working(&location);
        let name = format!("the number of {}{with}{}", group.noun, figure.circumstances());
        let operand = self.cited(Measure::new(count.into(), "count"), name.clone(), location);
        Ok(Working::new(format!("{} was", capitalised(&name)), Operation::Count, operand.into(), SURE))
    }

    /// `whole` is given if their share of it is wanted.
    fn best_groups(
        &self,
        calculation: &Calculation,
        group: &Group,
        groups: &[(String, Measure)],
        ranking: Ranking,
        whole: Option<&Calculation>,
    ) -> Binding<Working> {
        let best = groups
            .get(ranking.skipped..)
            .filter(|rest| !rest.is_empty())
            .ok_or_else(|| Stop::NoRows(calculation.in_words(), Vec::new()))?;
        let best = &best[..ranking.wanted.min(best.len())];
        let is_lowest = ranking.order == Order::LowestFirst;
        let place =
            ["", "second ", "third "][ranking.skipped].to_owned() + if is_lowest { "lowest" } else { "highest" };
        let by = capitalised(&format!("by {}", calculation.in_words().trim_end_matches(',')));
        let of_group = |(label, _): &(String, Measure)| self.expression(calculation, Some((&group.key, label)));
        let adds_up = matches!(calculation.operation(), Operation::Sum | Operation::Count) && best.len() <= MAX_NAMED;
        let is_summed = whole.is_some() || self.question.plan.goal == Goal::Amount || self.asks(Operation::Sum);
        let (opening, operation, expression) = match best {
            [only] => {
                let tied: Vec<_> = groups
                    .iter()
                    .filter(|other| other.1 == only.1)
                    .map(|other| other.0.as_str())
                    .take(MAX_NAMED)
                    .collect();
                let verb = if tied.len() > 1 { "are, in a tie," } else { "is" };
                (
                    format!("{by}, the {place} {verb} {}, with", joined(&tied)),
                    if is_lowest { Operation::Lowest } else { Operation::Highest },
                    of_group(only)?,
                )
            }
            _ if is_summed && adds_up => {
                let sum = Expression::Apply(Function::Sum, best.iter().map(of_group).collect::<Binding<_>>()?);
                (
                    format!("{by}, the {place} {} are {}, which together make", best.len(), named(best, false)),
                    Operation::Sum,
                    sum,
                )
            }
            _ => {
                let opening = format!("{by}, the {place} {} are {}. The first has", best.len(), named(best, true));
                (opening, Operation::Top, of_group(&best[0])?)
            }
        };
        Ok(match whole {
            Some(whole) => Working::new(
                opening,
                Operation::Share,
                Expression::Apply(Function::Share, vec![expression, self.expression(whole, None)?]),
                SURE,
            ),
            None => Working::new(opening, operation, expression, SURE),
        })
    }

    /// An answer that is no single number.
    pub(super) fn told(&self, sentence: String) -> Working {
        Working { expression: None, ..Working::new(sentence, Operation::List, Expression::Constant(0.into()), SURE) }
    }
}

/// "Acme ($5), Bolt ($4) and 3 more".
pub(super) fn named(groups: &[(String, Measure)], with_figures: bool) -> String {
    let name = |(label, measure): &(String, Measure)| {
        if with_figures { format!("{label} ({})", measure.in_words()) } else { label.clone() }
    };
    let shown = if groups.len() > MAX_NAMED + 2 { MAX_NAMED } else { groups.len() };
    let mut names: Vec<_> = groups[..shown].iter().map(name).collect();
    names.extend((groups.len() > shown).then(|| format!("{} more", groups.len() - shown)));
    joined(&names)
}

pub(super) fn breakdown(by: &str, is_series: bool, groups: &[(String, Measure)], most: usize) -> Breakdown {
    // Of a long series, the end is what matters.
    let left_out = groups.len().saturating_sub(most);
    let shown = groups.iter().skip(if is_series { left_out } else { 0 }).take(most);
    let rows = shown.map(|(label, measure)| BreakdownRow { label: label.clone(), number: measure.to_f64() }).collect();
    Breakdown {
        by: by.to_owned(),
        unit: groups.first().map(|it| it.1.unit.clone()).unwrap_or_default(),
        is_series,
        rows,
        left_out,
    }
}
