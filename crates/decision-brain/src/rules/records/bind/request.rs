//! Reads from a question's mentions what is to be worked out, and over which groups.

use super::books::is_money;
use super::mention::{Mention, Target};
use super::{Binder, Binding, Stop};
use crate::domain::figure::Operation;
use crate::domain::records::ColumnKind;
use crate::rules::answer::question::{Cue, Goal};
use crate::rules::answer::working::Part;
use crate::rules::records::query::{Aggregate, Key, Order, Step};
use crate::vocabulary::records::Sense;

/// How many are listed where a question asks for "the top customers".
const USUAL_TOP: usize = 5;
const MAX_TOP: usize = 1000;

/// What a question asks of the figures that it names. The plan's own operation is not taken as it is, since a word
/// such as "best" or "average" may have turned out to be part of a label.
#[derive(Debug, Clone, Default)]
pub(super) struct Request {
    /// Whether rows are counted.
    pub counts: bool,
    /// The mean or the median.
    pub average: Option<Aggregate>,
    pub ranking: Option<Ranking>,
    pub group: Option<Group>,
    /// Whether the figure is to be divided among the groups: "per customer", "a month".
    pub is_per_group: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Ranking {
    pub order: Order,
    /// How many are passed over, as for "the second largest", and how many are wanted.
    pub skipped: usize,
    pub wanted: usize,
    /// Whether it is single rows that are ranked.
    pub is_of_rows: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Group {
    pub key: Key,
    /// The question's word for one.
    pub noun: String,
    /// Whether it is the groups that are counted: "how many customers".
    pub is_counted: bool,
}

impl Group {
    pub(super) fn step(&self) -> Option<Step> {
        if let Key::Period(_, step) = self.key { Some(step) } else { None }
    }
}

impl Mention {
    pub(super) fn ranks(&self) -> bool {
        matches!(self.operation(), Some(Operation::Top | Operation::Highest | Operation::Lowest))
            || self.is(Sense::Top)
            || self.is(Sense::Bottom)
            || self.is_word(&["busiest", "costliest", "priciest"])
    }

    pub(super) fn asks_count(&self) -> bool {
        self.cue == Some(Cue::HowMany)
            || self.operation() == Some(Operation::Count)
            || self.cue_words.starts_with("how many") && self.operation() != Some(Operation::PercentChange)
            || self.is(Sense::Count)
            || self.is(Sense::Row) && self.words[0] == "how"
    }

    fn asks_each(&self) -> bool {
        matches!(self.cue, Some(Cue::Each | Cue::EachPeriod(_))) || self.is(Sense::Per)
    }

    fn step(&self) -> Option<Step> {
        Some(match self.sense? {
            Sense::Day => Step::Day,
            Sense::Week => Step::Week,
            Sense::Month => Step::Month,
            Sense::Quarter => Step::Quarter,
            Sense::Year => Step::Year,
            Sense::Weekday => Step::Weekday,
            _ => return None,
        })
    }
}

impl Binder<'_> {
    pub(super) fn asks(&self, operation: Operation) -> bool {
        self.mentions.iter().any(|mention| mention.operation() == Some(operation))
    }

    /// The noun phrase that follows a mention: "single AWS payment" after "largest".
    fn phrase_after(&self, at: usize) -> impl Iterator<Item = &Mention> {
        let rest = self.mentions[at + 1..].iter().filter(|it| !it.is_word(&["the", "our", "s", "many", "of"]));
        rest.take_while(|it| !it.is_function || it.amount.is_some() || it.cue.is_some() && it.operation().is_some())
    }

    /// The mention whose noun phrase this one is in, if that picks or counts things.
    pub(super) fn introducer(&self, at: usize) -> Option<&Mention> {
        let picks = |it: &Mention| {
            it.ranks()
                || it.asks_count()
                || it.asks_each()
                || it.is_word(&["which", "what"])
                || it.operation() == Some(Operation::List)
        };
        let mut earlier = (0..at).rev().filter(|before| picks(&self.mentions[*before]));
        let before = earlier.find(|before| self.phrase_after(*before).any(|it| it.bytes == self.mentions[at].bytes))?;
        Some(&self.mentions[before])
    }

    pub(super) fn request(&self) -> Binding<Request> {
        let mentions = &self.mentions;
        let average = [(Operation::Mean, Aggregate::Mean), (Operation::Median, Aggregate::Median)];
        let average = average.into_iter().find(|(operation, _)| self.asks(*operation)).map(|(_, aggregate)| aggregate);
        let average = average.or(self.has(Sense::Typical).then_some(Aggregate::Mean));
        let counts_most = |at: &usize| {
            let mut phrase = self.phrase_after(*at);
            mentions[*at].is(Sense::Most)
                && phrase.any(|it| it.names_rows)
                && !self.phrase_after(*at).any(|it| it.is(Sense::Amount) || it.measures())
        };
        let counts = mentions.iter().any(Mention::asks_count) || (0..mentions.len()).any(|at| counts_most(&at));
        // "Wins against losses" and "the change in deals" say of no amount.
        let compares =
            [Operation::Ratio, Operation::Difference, Operation::PercentChange].iter().any(|it| self.asks(*it))
                || [Sense::Ratio, Sense::More, Sense::Less, Sense::Rate].iter().any(|it| self.has(*it))
                || mentions.iter().any(|it| it.cue == Some(Cue::Against));
        let has_amount = mentions
            .iter()
            .any(|it| it.measures() || it.is(Sense::Amount) || it.ranks() || it.cue_words.contains("how much"));
        let has_things = mentions.iter().any(|it| {
            it.names_rows && !it.is(Sense::Event) && it.value_of().is_none() || it.names_rows && it.names_stage()
        });
        let counts = counts || compares && !has_amount && average.is_none() && (has_things || self.has(Sense::Rate));
        let mut request = Request { counts, average, ..Request::default() };
        let group = self.group(&request)?;
        request.ranking = self.ranking(&request, group.as_ref().map(|(at, _)| *at));
        if let Some((at, group)) = group.filter(|_| request.ranking.is_none_or(|ranking| !ranking.is_of_rows)) {
            let is_per = at > 0 && mentions[at - 1].is_word(&["per", "a"]);
            let is_habit =
                mentions.iter().any(|it| it.is_word(&["do", "does"])) && mentions.iter().all(|it| it.time.is_none());
            let lists = |it: &Mention| it.is_word(&["by"]) || it.is_word(&["each", "every"]) && !is_habit;
            let wants_one = !self.asks(Operation::List) && !mentions[..at].iter().any(lists);
            let is_of_rows = mentions[..at].iter().any(|it| it.names_rows) && !request.counts;
            request.is_per_group = request.ranking.is_none()
                && !group.is_counted
                && match group.step() {
                    Some(Step::Weekday) => false,
                    Some(_) => {
                        request.average.is_some() && !self.asks(Operation::List) && (wants_one || !is_of_rows)
                            || wants_one && self.question.plan.goal != Goal::Choice
                    }
                    None => request.average.is_some() && is_per && !is_of_rows,
                };
            request.group = Some(group);
        }
        Ok(request)
    }

    /// What the rows are grouped by, and the mention that says so.
    fn group(&self, request: &Request) -> Binding<Option<(usize, Group)>> {
        let mentions = &self.mentions;
        let has_measure =
            request.counts || mentions.iter().any(Mention::measures) || self.question.plan.goal == Goal::Amount;
        let mut groups = Vec::new();
        for (at, mention) in mentions.iter().enumerate() {
            let introducer = self.introducer(at);
            let is_counted = introducer
                .is_some_and(|it| it.asks_count() && !it.is_word(&["busiest", "popular", "common", "frequent"]));
            // "The number of daily signups" counts signups.
            let is_counted = is_counted
                && !mention.words[0].ends_with("ly")
                && !mentions.get(at + 1).is_some_and(|it| it.names_rows || self.holds_counts(it));
            let key = match (mention.step(), mention.column(ColumnKind::Text), self.books.date) {
                (Some(step), _, Some(date)) if mention.value_of().is_none() => {
                    let is_adverb = mention.words[0].ends_with("ly") || mention.words[0] == "annual";
                    match () {
                        () if introducer.is_some() || is_adverb || self.has(Sense::Single) || self.has(Sense::Per) => {}
                        () if mention.is_word(&["date"]) => continue,
                        () if request.average.is_some() => {}
                        // "This week", if the plan has not placed it.
                        () => return Err(self.no_period(&mention.text)),
                    }
                    Key::Period(
                        self.column(self.date_for(&Vec::from_iter(mentions)).unwrap_or(date)).name.clone(),
                        step,
                    )
                }
                (_, Some(place), _) if !mention.names_rows && !mention.is_negated && self.yes_in(place).is_none() => {
                    let values = mentions.iter().filter(|it| it.value_of() == Some(place) && !it.is_negated).count();
                    if values == 1 && !is_counted || introducer.is_none() && (has_measure || values > 0) {
                        continue;
                    }
                    self.key_of(place)
                }
                (Some(_), ..) if mention.value_of().is_none() => return Err(self.no_period(&mention.text)),
                _ => continue,
            };
            groups.push((at, Group { key, noun: mention.text.to_lowercase(), is_counted }));
        }
        groups.dedup_by(|later, earlier| later.1.key == earlier.1.key);
        // In "the top product by country", a second grouping cannot be dropped.
        if let [_, (at, _), ..] = &groups[..] {
            let words = format!("a second grouping, by {}", mentions[*at].text);
            return Err(Stop::Unplaced(Part::Operation, words, Vec::new()));
        }
        Ok(groups.pop().or_else(|| self.implied_group()))
    }

    /// The grouping of "who", of "where does the money go", and of a choice between two named values.
    fn implied_group(&self) -> Option<(usize, Group)> {
        let (books, mentions) = (self.books, &self.mentions);
        let is_choice = mentions.iter().any(|it| it.cue == Some(Cue::Or))
            && mentions.iter().any(|it| it.ranks() || it.is(Sense::More) || it.is(Sense::Less));
        let mut values = mentions.iter().filter(|it| !it.is_negated).filter_map(Mention::value_of);
        let repeated =
            values.clone().find(|place| mentions.iter().filter(|it| it.value_of() == Some(*place)).count() > 1);
        let asks_who = mentions.iter().take(2).any(|it| it.is_word(&["who", "whom", "whose"]));
        let is_sold = mentions
            .iter()
            .any(|it| it.names_stage() && !self.question.plan.is_about_us || it.is_word(&["sold", "sell"]))
            || books.stages.is_some()
                && !mentions
                    .iter()
                    .any(|it| it.names_stage() || it.measures() && !it.is(Sense::Revenue) && !it.is(Sense::Earns));
        // "Our biggest cost" is a heading, and "the biggest expense was" one payment.
        let asks_heading = mentions.iter().any(|it| it.is_word(&["our"]))
            && !mentions.iter().any(|it| it.names_rows || it.is(Sense::Single) || it.is_word(&["was", "purchase"]));
        let place = match () {
            () if is_choice && repeated.is_some() => repeated,
            () if mentions.first().is_some_and(|it| it.is_word(&["where"]))
                && books.location.is_some()
                && !books.is_ledger() =>
            {
                books.location
            }
            () if asks_who => {
                let parties = [Sense::Seller, Sense::Customer, Sense::Vendor].map(|sense| books.party(sense));
                let order = if is_sold {
                    [0, 1, 2]
                } else if books.is_ledger() {
                    [2, 1, 0]
                } else {
                    [1, 2, 0]
                };
                order.into_iter().filter_map(|at| parties[at]).find(|place| !values.clone().any(|own| own == *place))
            }
            () if mentions.iter().any(Mention::ranks)
                && (asks_heading || mentions.iter().any(|it| it.is(Sense::Most) || it.is_word(&["top", "main"]))) =>
            {
                let is_spending = mentions.iter().any(|it| it.is(Sense::Spends) || it.is(Sense::Spending));
                books
                    .category
                    .or(books.party(Sense::Vendor))
                    .filter(|place| is_spending && !values.any(|own| own == *place))
            }
            () => None,
        }?;
        Some((
            0,
            Group {
                key: self.key_of(place),
                noun: self.column(place).name.replace('_', " ").to_lowercase(),
                is_counted: false,
            },
        ))
    }

    fn key_of(&self, place: usize) -> Key {
        let name = self.column(place).name.clone();
        if Some(place) == self.books.description && self.books.is_ledger() {
            Key::Party(name)
        } else {
            Key::Column(name)
        }
    }

    fn ranking(&self, request: &Request, group_at: Option<usize>) -> Option<Ranking> {
        let mentions = &self.mentions;
        let is_choice = group_at.is_some() && mentions.iter().any(|it| it.cue == Some(Cue::Or));
        let at =
            mentions.iter().position(|it| it.ranks() || is_choice && (it.is(Sense::More) || it.is(Sense::Less)))?;
        let is_lowest = mentions.iter().any(|it| it.operation() == Some(Operation::Lowest) || it.is(Sense::Bottom))
            || mentions[at].is(Sense::Less);
        // The biggest loss is the lowest profit.
        let is_lowest =
            is_lowest != (mentions.iter().any(|it| it.is(Sense::Loss) && it.threshold.is_some()) && !request.counts);
        let limit = mentions.iter().filter(|it| it.is_function).find_map(|it| it.amount.as_ref());
        let is_plural = self.phrase_after(at).last().is_some_and(|noun| {
            let is_thing = noun.names_rows
                || noun.column(ColumnKind::Text).is_some()
                || noun.step().is_some()
                || noun.is(Sense::Spending);
            is_thing && noun.text.ends_with('s') && !noun.words.concat().ends_with('s') && !mentions[at].is(Sense::Most)
        });
        let is_open = mentions[at].cue_words.starts_with("rank")
            || is_plural && !request.counts && group_at.is_none_or(|group| group > at || group == 0);
        let phrase: Vec<_> = self.phrase_after(at).collect();
        let names_row = phrase.iter().any(|it| it.is(Sense::Single))
            || phrase.iter().rev().find(|it| !it.is(Sense::Filler)).is_some_and(|it| it.names_rows)
            || at > 0 && mentions[at - 1].is(Sense::Single);
        let names_group = group_at.is_some_and(|group| phrase.iter().any(|it| it.bytes == mentions[group].bytes));
        Some(Ranking {
            order: if is_lowest { Order::LowestFirst } else { Order::HighestFirst },
            skipped: if self.has(Sense::Third) { 2 } else { self.has(Sense::Second).into() },
            wanted: limit.map_or(if is_open { USUAL_TOP } else { 1 }, |limit| (limit.number as usize).min(MAX_TOP)),
            is_of_rows: group_at.is_none() || names_row && !names_group && !request.counts && request.average.is_none(),
        })
    }

    /// Whether a column that is named holds what "how many" counts, as units do and dollars do not.
    pub(super) fn holds_counts(&self, mention: &Mention) -> bool {
        matches!(mention.target, Target::Column { place, .. } if mention.kind == Some(ColumnKind::Number) && !is_money(self.column(place)))
    }
}
