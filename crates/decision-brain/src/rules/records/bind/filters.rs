//! Makes a figure's filters of the values, stages and amounts that a question names.

use super::books::{is_money, values_in};
use super::mention::{Mention, Target};
use super::request::Request;
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::records::ColumnKind;
use crate::rules::answer::working::Part;
use crate::rules::records::query::{self, Aggregate, Filter, Query, Tally, Test};
use crate::vocabulary::records::{Phrases, Sense, WORDS};
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use std::cmp::Ordering;

impl Binder<'_> {
    /// Adds the filters that values, stages and bare columns stand for.
    pub(super) fn narrow(&self, figure: &mut Figure, mentions: &[&Mention], request: &Request) -> Binding<()> {
        let mut filters: Vec<(Filter, &Mention)> = Vec::new();
        let has_stage = |wanted: &dyn Fn(&Mention) -> bool| mentions.iter().any(|it| wanted(it));
        let stage = self.books.stages.as_ref().map(|stages| stages.place);
        let has_outcome = has_stage(&|it| {
            it.is(Sense::Won) || it.is(Sense::Lost) || it.value_of().is_some() && it.value_of() == stage
        });
        for mention in mentions {
            let name = |place: usize| &self.column(place).name;
            let filter = match (&mention.target, mention.sense) {
                (Target::Value { filter, is_whole, place }, _) => {
                    let is_second = filters.iter().any(|(own, _)| own.column == filter.column);
                    figure.is_loose |= !is_whole && (is_second || Some(*place) == self.books.description);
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
            match mention.sense.filter(|_| mention.names_stage()) {
                Some(sense) => {
                    let stage = format!(
                        "{}{}",
                        if mention.is_negated { "not " } else { "" },
                        format!("{sense:?}").to_lowercase()
                    );
                    figure.stage =
                        Some(figure.stage.take().map_or(stage.clone(), |earlier| format!("{earlier} or {stage}")));
                }
                None => figure.scope.push(if mention.is_negated { format!("all but {label}") } else { label.clone() }),
            }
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
        let is_adjective = request.counts && next.is_some_and(|next| next.names_rows)
            || !mention.words[0].starts_with("clos")
            || self.has(Sense::Won)
            || self.has(Sense::Lost);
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

    /// The column that an amount is compared with: "over 100 seats", or "a discount above $500".
    pub(super) fn compared(&self, bound: &Mention) -> Option<&Mention> {
        let at = self.mentions.iter().position(|it| it.bytes == bound.bytes).filter(|_| bound.threshold.is_some())?;
        let is_passed = |it: &&Mention| it.is_function || it.threshold.is_some() || it.is(Sense::Filler);
        let after = self.mentions[at + 1..].iter().take(2).find(|it| !it.is_word(&["in", "of"]));
        let before = self.mentions[..at].iter().rev().find(|it| !is_passed(it));
        [&self.mentions[at]].into_iter().chain(after).chain(before).find(|it| it.column(ColumnKind::Number).is_some())
    }

    pub(super) fn add_bounds(
        &self,
        figure: &mut Figure,
        mentions: &[&Mention],
        measured: Option<usize>,
    ) -> Binding<()> {
        for (mention, bound) in mentions.iter().filter_map(|mention| Some((mention, bound_of(mention)?))) {
            let compared = self.compared(mention).and_then(|it| it.column(ColumnKind::Number));
            figure.limits +=
                &format!(" with {} {bound}", compared.map_or("an amount", |place| &self.column(place).name));
            match compared {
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

    /// A deal brings revenue only if it is won, and a failed payment or a void invoice none at all.
    pub(super) fn keep_what_came_about(
        &self,
        figure: &mut Figure,
        mentions: &[&Mention],
        request: &Request,
    ) -> Binding<()> {
        let is_free = |place: &usize| {
            let name = &self.column(*place).name;
            figure.tally.filters.iter().all(|filter| filter.column != *name)
                && request.group.as_ref().is_none_or(|group| group.key.column() != name)
        };
        let sense = self.money_sense(mentions);
        let measured = figure.tally.of.first().and_then(|addend| self.table.frame.shape.place_of(&addend.column));
        let has_money =
            figure.tally.aggregate != Aggregate::Count && measured.is_some_and(|place| is_money(self.column(place)));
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
            let among = |words: &Phrases| values_in(self.table.frame, status, &|value| words.is(value));
            let is_main = figure
                .tally
                .of
                .first()
                .is_none_or(|it| self.books.amount.is_some_and(|place| self.column(place).name == it.column));
            let is_paid = is_main
                && !self.books.is_ledger()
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
}

pub(super) fn bound_of(mention: &Mention) -> Option<query::Bound> {
    let (side, is_inclusive) = mention.threshold?;
    // A loss is a profit below nothing.
    let number = mention.amount.as_ref().map_or(Some(Decimal::ZERO), |amount| Decimal::from_f64(amount.number))?;
    Some(query::Bound { side, is_inclusive, number })
}

pub(super) fn zero_in(column: &str) -> Filter {
    Filter::new(
        column,
        Test::Compares(query::Bound { side: Ordering::Equal, is_inclusive: true, number: Decimal::ZERO }),
    )
}
