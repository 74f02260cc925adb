//! Sets figures against each other: a change, a difference, a ratio, a share or a rate.

use mcp_core::wording::capitalised;

use super::mention::{Mention, Target};
use super::money::Way;
use super::period::shifted;
use super::request::{Group, Request};
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::figure::Operation;
use crate::domain::records::ColumnKind;
use crate::domain::time::Timeframe;
use crate::rules::answer::question::Cue;
use crate::rules::answer::working::Part;
use crate::rules::compute::Function;
use crate::rules::records::query::{Aggregate, Key, Query, Tally};
use crate::vocabulary::records::Sense;

#[derive(Debug, Clone)]
pub(super) enum Calculation {
    One(Figure),
    /// With its name, if it has one such as "the win rate".
    Two(Function, Box<[Calculation; 2]>, Option<String>),
    /// The mean or the median of a figure's groups.
    PerGroup(Function, Figure, Group),
}

/// Some of a question's mentions, and the days that they are about.
#[derive(Clone)]
struct Side<'a> {
    mentions: Vec<&'a Mention>,
    days: Option<Timeframe>,
}

impl<'a> Side<'a> {
    fn without(&self, left_out: &[&Mention]) -> Self {
        let is_kept = |mention: &&&Mention| left_out.iter().all(|other| other.bytes != mention.bytes);
        Self { mentions: self.mentions.iter().filter(is_kept).copied().collect(), days: self.days }
    }

    fn during(&self, days: Timeframe) -> Self {
        Self { days: Some(days), ..self.clone() }
    }

    fn those(&self, wanted: impl Fn(&Mention) -> bool) -> Vec<&'a Mention> {
        self.mentions.iter().copied().filter(|mention| wanted(mention)).collect()
    }
}

impl Calculation {
    fn two(function: Function, first: Self, second: Self) -> Self {
        Self::Two(function, Box::new([first, second]), None)
    }

    pub(super) fn first(&self) -> &Figure {
        match self {
            Self::One(figure) | Self::PerGroup(_, figure, _) => figure,
            Self::Two(_, parts, _) => parts[0].first(),
        }
    }

    /// Its name without its circumstances, where its parts share those.
    pub(super) fn name(&self) -> String {
        match self {
            Self::One(figure) => figure.name(),
            Self::Two(_, _, Some(name)) => name.clone(),
            _ => self.in_words(),
        }
    }

    pub(super) fn in_words(&self) -> String {
        match self {
            Self::One(figure) => figure.in_words(),
            Self::Two(_, _, Some(name)) => format!("{name}{}", self.first().circumstances()),
            Self::PerGroup(function, figure, group) => {
                let per = group.step().map_or_else(|| group.noun.clone(), |step| step.to_string());
                let average = if *function == Function::Median { "at the median" } else { "on average" };
                format!("{} per {per}{}, {average},", figure.name(), figure.circumstances())
            }
            Self::Two(function, parts, None) => {
                let [first, second] = parts.each_ref().map(Self::in_words);
                match function {
                    Function::Difference => format!("{first}, less {second},"),
                    Function::PercentChange => format!("the change from {second} to {first}"),
                    Function::Share => format!("{first}, as a share of {second},"),
                    Function::Ratio => format!("{first}, divided by {second},"),
                    _ => format!("{first}, with {second},"),
                }
            }
        }
    }

    pub(super) fn opening(&self) -> String {
        match self {
            Self::One(figure) => figure.opening(),
            _ => format!("{} was", capitalised(&self.in_words())),
        }
    }

    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::One(figure) => match figure.tally.aggregate {
                Aggregate::Count | Aggregate::Distinct(_) => Operation::Count,
                Aggregate::Sum => Operation::Sum,
                Aggregate::Mean => Operation::Mean,
                Aggregate::Median => Operation::Median,
                Aggregate::Highest => Operation::Highest,
                Aggregate::Lowest => Operation::Lowest,
                Aggregate::Last(_) | Aggregate::First(_) => Operation::Lookup,
            },
            Self::Two(function, ..) | Self::PerGroup(function, ..) => match function {
                Function::Difference => Operation::Difference,
                Function::PercentChange => Operation::PercentChange,
                Function::Ratio => Operation::Ratio,
                Function::Share => Operation::Share,
                Function::Mean => Operation::Mean,
                Function::Median => Operation::Median,
                _ => Operation::Sum,
            },
        }
    }
}

impl Binder<'_> {
    /// What the question asks to have worked out, from all its mentions but those `left_out`.
    pub(super) fn calculation(
        &self,
        request: &Request,
        aggregate: Option<Aggregate>,
        left_out: &[&Mention],
    ) -> Binding<Calculation> {
        let times = self.times();
        let all = Side { mentions: self.mentions.iter().collect(), days: self.range().or(times.first().copied()) }
            .without(left_out);
        let one = |side: &Side| self.single(side, request, aggregate.clone());
        let is_choice = request.ranking.is_some() && self.mentions.iter().any(|it| it.cue == Some(Cue::Or));
        let compares = !is_choice
            && (self.has(Sense::More)
                || self.has(Sense::Less)
                || self.mentions.iter().any(|it| it.cue == Some(Cue::Against)));
        let is_share = self.asks(Operation::Share) || self.has(Sense::Share) || self.has(Sense::Rate);
        let is_change = self.asks(Operation::Difference)
            || compares
            || [Sense::YearOnYear, Sense::Change, Sense::Minus].iter().any(|it| self.has(*it));
        let is_in_amounts = self.mentions.iter().any(|it| it.is_word(&["dollar", "absolute"]));
        let names_share = self
            .mentions
            .iter()
            .any(|it| it.is(Sense::Rate) || it.words.iter().any(|word| word == "share" || word == "proportion"));
        if names_share && is_share && (is_change || self.asks(Operation::PercentChange)) {
            return Err(Stop::Unplaced(Part::Operation, "a change in a share".to_owned(), Vec::new()));
        }
        let function = match () {
            () if self.asks(Operation::PercentChange) && is_in_amounts => Function::Difference,
            () if self.asks(Operation::PercentChange) || is_share && is_change && !names_share => {
                Function::PercentChange
            }
            () if self.asks(Operation::Ratio) || self.has(Sense::Ratio) => Function::Ratio,
            () if is_share
                && all.those(|it| matches!(it.target, Target::Ratio(..)) || it.is(Sense::WinRate)).is_empty() =>
            {
                return self.share(&all, &times, request);
            }
            () if is_change => Function::Difference,
            () => return self.together(&all, &times, &one),
        };
        // Over one run of days, a balance changes by what came in less what went out.
        if function == Function::Difference
            && self.has(Sense::Balance)
            && self.books.is_ledger()
            && times.len() == 1
            && !all.mentions.iter().any(|it| it.is_word(&["than"]) || it.cue == Some(Cue::Against))
        {
            let (net, rest) = (
                Mention { sense: Some(Sense::Net), words: vec![String::new()], ..Mention::default() },
                all.without(&all.those(Mention::measures)),
            );
            return Ok(Calculation::One(self.figure(
                &[&rest.mentions[..], &[&net]].concat(),
                all.days,
                None,
                request,
            )?));
        }
        let [first, second] = self.sides(&all, &times, function)?;
        let [first, second] =
            if function == Function::Difference && self.has(Sense::Less) { [second, first] } else { [first, second] };
        Ok(Calculation::two(function, one(&first)?, one(&second)?))
    }

    /// One figure, or the sum of two where "and" joins months that lie apart, or values of different columns.
    fn together(
        &self,
        all: &Side,
        times: &[Timeframe],
        one: &dyn Fn(&Side) -> Binding<Calculation>,
    ) -> Binding<Calculation> {
        let adds_up = |calculation: &Calculation| matches!(calculation, Calculation::One(it) if matches!(it.tally.aggregate, Aggregate::Sum | Aggregate::Count));
        let sum = |first: Calculation, second: Calculation| match adds_up(&second) {
            true => Ok(Calculation::two(Function::Sum, first, second)),
            false => Err(Stop::Unplaced(Part::Operation, "two things at once".to_owned(), Vec::new())),
        };
        if self.range().is_none() && times.len() > 1 {
            let mut times = times.to_vec();
            // "Q2 of 2025" may be found as a quarter and its year.
            let wider: Vec<_> = times
                .iter()
                .copied()
                .filter(|it| times.iter().any(|other| other != it && it.contains(*other)))
                .collect();
            times.retain(|it| !wider.contains(it));
            times.sort_by_key(|days| days.first);
            times.dedup();
            if times.windows(2).all(|pair| pair[0].last.succ_opt() == Some(pair[1].first)) {
                return one(&all.during(times[0].joined(times[times.len() - 1])));
            }
            return times[1..]
                .iter()
                .try_fold(one(&all.during(times[0]))?, |total, days| sum(total, one(&all.during(*days))?));
        }
        let joins = |three: &&[&Mention]| {
            let [first, second] = [three[0], three[2]].map(|it| it.value_of().filter(|_| !it.is_negated));
            three[1].is_word(&["and", "or", "plus"]) && first.is_some() && second.is_some() && first != second
        };
        let whole = one(all);
        match all.mentions.windows(3).find(joins) {
            Some(three) if self.has_no_rows(&whole)? => {
                sum(one(&all.without(&[three[2]]))?, one(&all.without(&[three[0]]))?)
            }
            _ => whole,
        }
    }

    fn has_no_rows(&self, calculation: &Binding<Calculation>) -> Binding<bool> {
        let Ok(calculation) = calculation else { return Ok(false) };
        let tally = Tally { filters: calculation.first().tally.filters.clone(), ..Tally::default() };
        Ok(self.run(&Query { tally, ..Query::default() })?.total.parts[0].rows == 0)
    }

    /// The two things that are compared: two times, two measures or two values, or else a time and the one before it.
    fn sides<'a>(&self, all: &Side<'a>, times: &[Timeframe], function: Function) -> Binding<[Side<'a>; 2]> {
        let apart = |first: &[&Mention], second: &[&Mention]| [all.without(second), all.without(first)];
        let is_ordered =
            |it: &Mention| it.is_word(&["than"]) || it.cue == Some(Cue::Against) || it.cue == Some(Cue::Or);
        if let [first, second] = *times
            && !self.has(Sense::Minus)
        {
            let keeps_order = first.first > second.first
                || function != Function::PercentChange && !all.those(is_ordered).is_empty()
                || function == Function::Ratio;
            let keeps_order = keeps_order || !all.those(|it| it.is_word(&["than"])).is_empty();
            return Ok(if keeps_order { [first, second] } else { [second, first] }.map(|days| all.during(days)));
        }
        let values = all.those(|it| it.value_of().is_some() || it.names_stage() && !it.is(Sense::Closed));
        let column = |it: &Mention| it.value_of().or(self.books.stages.as_ref().map(|stages| stages.place));
        let pair = values
            .iter()
            .enumerate()
            .find_map(|(at, first)| Some([*first, *values[at + 1..].iter().find(|it| column(it) == column(first))?]));
        let mut measures = all.those(Mention::measures);
        if measures.iter().filter(|it| !it.sense.is_some_and(Sense::is_verb)).count() > 1 {
            measures.retain(|it| !it.sense.is_some_and(Sense::is_verb));
        }
        measures.dedup_by(|later, earlier| {
            later.sense.and_then(Way::of) == earlier.sense.and_then(Way::of)
                && (later.kind.is_none() && earlier.kind.is_none()
                    || later.target == earlier.target
                    || later.sense.and_then(Way::of).is_some())
        });
        let days = all.days.filter(|_| times.len() == 1);
        if self.has(Sense::Minus) {
            let [first, second] = measures[..] else {
                return Err(Stop::Unplaced(Part::Operation, "what is taken off".to_owned(), Vec::new()));
            };
            return Ok(apart(&[first], &[second]));
        }
        // A verb such as "make" goes with the column that is named.
        if measures.iter().any(|it| it.kind.is_some()) {
            measures.retain(|it| it.kind.is_some() || !it.sense.is_some_and(Sense::is_verb));
        }
        match (pair, &measures[..], &values[..], days) {
            (Some([first, second]), ..) => Ok(apart(&[first], &[second])),
            (_, [first, second], ..) => Ok(apart(&[first], &[second])),
            (_, _, [.., first, second], _)
                if days.is_none() || !all.those(is_ordered).is_empty() || self.asks(Operation::Ratio) =>
            {
                Ok(apart(&[first], &[second]))
            }
            (.., Some(days)) if function != Function::Ratio && self.range().is_none() && days.months() > 0 => {
                let months = if self.has(Sense::YearOnYear) { 12 } else { days.months() as i32 };
                Ok([all.clone(), all.during(shifted(days, -months).ok_or_else(|| self.no_period("the time before"))?)])
            }
            _ => Err(self.no_period("the two things that are compared")),
        }
    }

    /// The whole is what the words after "share of" name, up to the verb. The part is narrowed by the others too.
    fn share(&self, all: &Side, times: &[Timeframe], request: &Request) -> Binding<Calculation> {
        let at = all
            .mentions
            .iter()
            .position(|it| it.operation() == Some(Operation::Share) || it.is(Sense::Share) || it.is(Sense::Rate))
            .unwrap_or(0);
        let is_verb = |it: &&&Mention| {
            it.is_word(&[
                "was", "were", "is", "are", "did", "do", "does", "has", "have", "had", "came", "come", "went", "go",
                "goes", "ended", "end",
            ]) || it.words.len() > 1 && it.is(Sense::Filler)
                || it.sense.is_some_and(Sense::is_verb) && it.words.len() > 1
        };
        let length = all.mentions[at + 1..].iter().take_while(|it| !is_verb(it)).count();
        let (before, whole, after) =
            (&all.mentions[..at], &all.mentions[at + 1..at + 1 + length], &all.mentions[at + 1 + length..]);
        let narrows = |it: &&Mention| {
            it.narrows() && !it.is(Sense::Revenue)
                || it.column(ColumnKind::Text).is_some_and(|place| self.yes_in(place).is_some())
        };
        let narrowing = |mentions: &[&'_ Mention]| -> Vec<usize> {
            mentions.iter().filter(|it| narrows(it)).map(|it| it.bytes.start).collect()
        };
        let mut own = [narrowing(after), narrowing(before)].into_iter().find(|own| !own.is_empty()).unwrap_or_default();
        // "The refund rate for Acme" is of Acme's rows.
        if all.mentions[at].is(Sense::Rate) {
            own = narrowing(&before[before.len().saturating_sub(1)..]);
            if own.is_empty() {
                return Err(Stop::Unplaced(Part::Measure, "that rate".to_owned(), self.names_of(ColumnKind::Number)));
            }
        }
        let is_stage = |start: &usize| all.mentions.iter().any(|it| it.bytes.start == *start && it.names_stage());
        // "What share of deals did Ann win?" is about Ann's deals.
        if own.iter().any(is_stage) {
            own.retain(is_stage);
        }
        let counts = whole.iter().chain(before).any(|it| it.names_rows && it.value_of().is_none() || it.names_stage())
            && !all
                .mentions
                .iter()
                .any(|it| it.is(Sense::Amount) || it.measures() && !it.sense.is_some_and(Sense::is_verb));
        let request = &Request { counts: request.counts || counts, ..request.clone() };
        let is_noun =
            |it: &&&Mention| it.measures() && !it.sense.is_some_and(Sense::is_verb) && it.value_of().is_none();
        let measures = before
            .iter()
            .chain(after)
            .find(is_noun)
            .zip(whole.iter().find(is_noun))
            .filter(|(part, whole)| part.words != whole.words);
        if own.is_empty() && measures.is_none() && times.len() < 2 {
            own = Vec::from_iter(narrowing(whole).pop());
        }
        // "Payroll as a share of income" is no part of the income.
        let stands_apart =
            self.books.is_ledger() && before.iter().any(|it| it.value_of().is_some() && own.contains(&it.bytes.start));
        let own = all.those(|it| own.contains(&it.bytes.start));
        let (part, mut total) = match (measures, times) {
            (Some((part, whole)), _) => (all.without(&[whole]), all.without(&[part]).without(&own)),
            (None, [first, second]) if self.range().is_none() => {
                let [part, whole] = if first.contains(*second) { [second, first] } else { [first, second] };
                (all.during(*part), all.without(&own).during(*whole))
            }
            (None, [_]) if own.is_empty() && request.group.is_none() => {
                (all.clone(), Side { days: None, ..all.clone() })
            }
            _ if own.is_empty() && request.group.is_none() => {
                return Err(Stop::Unplaced(Part::Qualifier, "the part of the whole".to_owned(), Vec::new()));
            }
            _ if stands_apart => {
                (all.without(&Vec::from_iter(whole.iter().copied().filter(|it| it.measures()))), all.without(&own))
            }
            _ => (all.clone(), all.without(&own)),
        };
        total.mentions.retain(|it| !it.is(Sense::Share));
        let [mut part, mut total] = [
            self.figure(&part.mentions, part.days, None, request)?,
            self.figure(&total.mentions, total.days, None, request)?,
        ];
        // Both go the same way, and neither is net of refunds.
        if measures.is_none() && part.is_directed && part.tally.aggregate == Aggregate::Sum {
            part.tally.of.truncate(if self.books.journal.is_some() { 2 } else { 1 });
            if !total.is_directed {
                (total.tally.of, total.noun) = (part.tally.of.clone(), part.noun.clone());
            }
        }
        Ok(Calculation::two(Function::Share, Calculation::One(part), Calculation::One(total)))
    }

    /// One side's figure: a rate, one column per unit of another, an average over groups, or a plain tally.
    fn single(&self, side: &Side, request: &Request, aggregate: Option<Aggregate>) -> Binding<Calculation> {
        let figure = |side: &Side, aggregate| self.figure(&side.mentions, side.days, aggregate, request);
        let named = |function, parts: [Figure; 2], name: &str| {
            Ok(Calculation::Two(
                function,
                Box::new(parts.map(Calculation::One)),
                Some(format!("the {}", name.to_lowercase())),
            ))
        };
        if let [rate, ..] = side.those(|it| it.is(Sense::WinRate) || it.is(Sense::LossRate))[..] {
            let noun = Mention {
                names_rows: true,
                text: "deals".to_owned(),
                words: vec!["deal".to_owned()],
                ..Mention::default()
            };
            let mut mentions = side.those(|it| !it.names_stage());
            mentions.insert(0, &noun);
            let by_value = mentions.iter().any(|it| it.is(Sense::Amount));
            let request = &Request { counts: !by_value, ranking: None, ..request.clone() };
            let mut parts = [(); 2].map(|()| Figure::default());
            for (part, sense) in
                parts.iter_mut().zip([if rate.is(Sense::WinRate) { Sense::Won } else { Sense::Lost }, Sense::Closed])
            {
                *part = self.figure(&mentions, side.days, None, request)?;
                part.tally.filters.push(self.stage_filter(
                    sense,
                    &Mention { words: vec!["decided".to_owned()], ..rate.clone() },
                    request,
                )?);
            }
            self.remark(
                "The rate is of the deals that were won or lost, and leaves out those that are still open.".to_owned(),
            );
            return named(Function::Share, parts, &rate.text);
        }
        let ratio = side.mentions.iter().find_map(|it| {
            if let Target::Ratio(above, below) = it.target { Some((*it, [above, below])) } else { None }
        });
        if let Some((ratio, places)) = ratio {
            let rest = side.without(&side.those(|it| it.measures()));
            let sum = |place| {
                let column = Mention {
                    target: Target::Column { place, is_whole: true },
                    kind: Some(ColumnKind::Number),
                    ..Mention::default()
                };
                self.figure(&[&rest.mentions[..], &[&column]].concat(), side.days, Some(Aggregate::Sum), request)
            };
            return named(Function::Share, [sum(places[0])?, sum(places[1])?], &ratio.text);
        }
        let per = side.mentions.windows(2).find(|pair| {
            pair[0].is_word(&["per"]) && (pair[1].column(ColumnKind::Number).is_some() || pair[1].names_rows)
        });
        if let Some(&[_, unit]) = per {
            let above = side.without(&[unit]);
            let is_rate =
                above.mentions.iter().any(|it| it.column(ColumnKind::Number).is_some_and(|place| self.is_rate(place)));
            if unit.names_rows || is_rate {
                return Ok(Calculation::One(figure(&above, aggregate.or(Some(Aggregate::Mean)))?));
            }
            let below = side.without(&side.those(|it| it.measures() && it.bytes != unit.bytes));
            let parts = [figure(&above, Some(Aggregate::Sum))?, figure(&below, Some(Aggregate::Sum))?];
            let name = format!("{} per {}", parts[0].noun, unit.text);
            return named(Function::Ratio, parts, &name);
        }
        // The average order is that of the orders' totals, where an order has several lines.
        let whole = side
            .mentions
            .iter()
            .find_map(|it| Some((*it, self.numbered_by(it)?)))
            .filter(|_| request.average.is_some() && request.group.is_none());
        let orders = whole.map(|(noun, place)| Group {
            key: Key::Column(self.column(place).name.clone()),
            noun: noun.text.to_lowercase(),
            is_counted: false,
        });
        match request.group.as_ref().filter(|_| request.is_per_group).or(orders.as_ref()) {
            Some(group) => {
                let function =
                    if request.average == Some(Aggregate::Median) { Function::Median } else { Function::Mean };
                Ok(Calculation::PerGroup(function, figure(side, None)?, group.clone()))
            }
            None => Ok(Calculation::One(figure(side, aggregate)?)),
        }
    }
}
