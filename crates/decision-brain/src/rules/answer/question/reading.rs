//! Gives every calculation that a question's words can mean.
//!
//! "Average", "change" and "total" may ask for an operation or belong to a label, and "and" may join two terms or stand
//! inside one. Only the tables can tell, so each way is kept, at a cost, for the binder to choose among.

use std::ops::Range;

use super::calculation::{Calculation, NamedTime, Times};
use super::instructions::Instructions;
use super::lexicon::Cue;
use super::piece::{Piece, PieceKind, pieces_of};
use super::plan::{Dating, Goal};
use super::survey::Survey;
use super::{Question, is_framing};
use crate::domain::figure::Operation;
use crate::domain::time::Period;
use crate::rules::compute::Function;
use crate::vocabulary::Formula;

/// A longer question is no request for one figure.
const MAX_PIECES: usize = 60;
const MAX_NESTING: usize = 2;
const MAX_SPLITS: usize = 6;
/// A label that has the operation's word is preferred to the operation.
const OPERATION_COST: f64 = 0.12;
/// The operation that is named first is usually the outer one.
const RANK_COST: f64 = 0.06;
const SPLIT_COST: f64 = 0.08;
/// For an operation that only a word such as "per" or "margin" suggests.
const HINT_COST: f64 = 0.2;

const CHANGES: &str = "changes rise rose risen fall fell fallen drop dropped decline declined increases decreases \
    improve improved improving improvement worsened movement reduction variance gap differences";
const SHARES: &str = "percentage percent % proportion fraction share portion weightage constitute constitutes";
/// These only go on naming a share: "percentage contribution of".
const SHARE_NOUNS: &str = "constitution contribution composition share amount value";
/// These stand between a part and its whole, and now and then between a whole and its part.
const PART_THEN_WHOLE: &str = "in among amongst over to of within against under from by for on";
const WHOLE_THEN_PART: &str = "is was were are does do did came comes went goes";

/// One way to answer a question from tables.
#[derive(Debug, Clone)]
pub(crate) enum Reading {
    Figure(Calculation),
    Survey(Survey),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verb {
    Change,
    PercentChange,
    Compound,
    Gather(Function),
    Share,
    Ratio,
    Margin,
}

impl Question {
    /// Its readings, to be tried in order.
    pub(crate) fn readings(&self) -> Vec<Reading> {
        let (mut reader, plan) = (self.reader(), &self.plan);
        if plan.pieces.len() > MAX_PIECES {
            return Vec::new();
        }
        let (before, after) = reader.surveys(plan);
        let mut readings = Vec::from_iter(before.into_iter().map(Reading::Survey));
        if let Some(variance) = reader.against_plan(&plan.pieces) {
            return vec![Reading::Figure(variance)];
        }
        if !matches!(plan.goal, Goal::Choice | Goal::Party) {
            let mut pieces = plan.pieces.clone();
            // "What percentage did rent rise by?"
            if let [(first, Verb::Share | Verb::PercentChange), (_, Verb::Change | Verb::PercentChange), ..] =
                &verbs(&pieces)[..]
                && pieces.get(first.end).is_some_and(|next| is_among(next, "did has have does do is are"))
            {
                pieces.drain(first.clone());
                reader.wants_percent = true;
            }
            let variants = with_times_as_words(&pieces);
            readings.extend(variants.iter().map(|pieces| Reading::Figure(reader.read(pieces, 0))));
        }
        readings.extend(after.into_iter().map(Reading::Survey));
        readings
    }

    /// What it says that some of its terms mean.
    pub(crate) fn definitions(&self) -> Vec<(&str, Calculation)> {
        let definitions = self.plan.instructions.definitions.iter();
        definitions.map(|(name, formula)| (name.as_str(), self.reader().formula(formula))).collect()
    }

    fn reader(&self) -> Reader<'_> {
        Reader { text: &self.text, dating: self.plan.dating, wants_percent: self.plan.instructions.wants_percent }
    }
}

pub(super) struct Reader<'a> {
    text: &'a str,
    pub dating: Dating,
    wants_percent: bool,
}

impl Reader<'_> {
    pub(super) fn read(&self, pieces: &[Piece], depth: usize) -> Calculation {
        let (times, rest) = Times::taken_from(pieces, self.dating);
        let mut readings = vec![(0.0, Calculation::Term(self.words(&rest)).at(times))];
        let verbs = verbs(pieces);
        for (rank, (place, verb)) in verbs.iter().take(3).cloned().enumerate().filter(|_| depth < MAX_NESTING) {
            // "The change in the average" is no average of changes.
            if matches!(verb, Verb::Gather(_)) && verbs[..rank].iter().any(|(_, verb)| !matches!(verb, Verb::Gather(_)))
            {
                continue;
            }
            // Nor is a change in a margin the margin of a change.
            if verb == Verb::Margin && verbs.iter().any(|(_, verb)| matches!(verb, Verb::Change | Verb::PercentChange))
            {
                continue;
            }
            let found = self.applied(verb, pieces, place, depth + 1).into_iter();
            readings.extend(found.map(|(cost, reading)| (cost + OPERATION_COST + RANK_COST * rank as f64, reading)));
        }
        let sign = |piece: &Piece| match piece.written.as_str() {
            "+" | "plus" => Some(Function::Sum),
            "minus" | "less" | "excluding" => Some(Function::Difference),
            "/" | "per" => Some(Function::Ratio),
            "×" | "*" | "times" | "multiplied" => Some(Function::Product),
            _ => None,
        };
        // The last sign of the lowest rank is the outermost.
        let signs = pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, sign(piece)?)));
        let is_additive = |function| matches!(function, Function::Sum | Function::Difference);
        if let Some((index, function)) = signs.max_by_key(|(index, function)| (is_additive(*function), *index))
            && depth <= MAX_NESTING
        {
            let pair = self.pair(function, &pieces[..index], &pieces[index + 1..], depth + 1);
            readings.extend(pair.map(|pair| (HINT_COST, pair)));
        }
        Calculation::Either(readings)
    }

    /// The readings in which the pieces at `place` name the outermost operation.
    fn applied(&self, verb: Verb, pieces: &[Piece], place: Range<usize>, depth: usize) -> Vec<(f64, Calculation)> {
        let (mut before, after) = (&pieces[..place.start], &pieces[place.end..]);
        if let [earlier @ .., last] = before
            && matches!(verb, Verb::Change | Verb::PercentChange)
            && is_among(last, "net total overall")
        {
            before = earlier;
        }
        let rest = [before, after].concat();
        let (mut times, mut timeless) = Times::taken_from(&rest, self.dating);
        let splits = |function, links: &str| {
            let places = (0..rest.len()).filter(|index| {
                is_among(&rest[*index], links) || links.contains("versus") && rest[*index].cue() == Some(Cue::Against)
            });
            let pairs = places.filter_map(|index| self.pair(function, &rest[..index], &rest[index + 1..], depth));
            Vec::from_iter(pairs.take(MAX_SPLITS).map(|pair| (SPLIT_COST, pair)))
        };
        let around = |function| self.pair(function, before, after, depth).map(|pair| (0.0, pair));
        let named = &pieces[place.start];
        match verb {
            Verb::Change | Verb::PercentChange => {
                let is_relative = verb == Verb::PercentChange || self.wants_percent;
                let function = if is_relative { Function::PercentChange } else { Function::Difference };
                if times.named.len() != 1 {
                    times.take_count(&mut timeless);
                }
                let inner = self.read(&timeless, depth);
                let sets_apart = ["differ", "how m", "gap", "variance"].iter().any(|word| named.written.contains(word));
                let mut readings = match self.two_ranges(&rest) {
                    Some(ranges) => {
                        vec![(0.0, Calculation::Of(function, ranges.map(|it| inner.clone().at(it)).into()))]
                    }
                    None => vec![(
                        if sets_apart && times.named.len() < 2 { HINT_COST } else { 0.0 },
                        inner.over(function).at(times),
                    )],
                };
                if named.cue() == Some(Cue::Against) {
                    readings.extend(around(function));
                } else if sets_apart || after.first().is_some_and(|next| next.written == "between") {
                    readings.extend(splits(function, "and than from to with versus"));
                }
                readings
            }
            Verb::Compound => {
                times.take_count(&mut timeless);
                timeless.retain(|piece| !is_among(piece, "annual annually rate") && verb_of(piece).is_none());
                vec![(0.0, self.read(&timeless, depth).over(Function::CompoundGrowth).at(times))]
            }
            Verb::Gather(function) => {
                times.take_count(&mut timeless);
                let lists = self.lists(&timeless).into_iter().map(|terms| Calculation::of_terms(function, terms));
                let mut readings = Vec::new();
                for list in lists {
                    readings.push((SPLIT_COST, list.clone().at(times.clone())));
                    readings
                        .extend((times.named.len() > 1).then(|| (HINT_COST, list.over(function).at(times.clone()))));
                }
                // "Total revenue in 2023 and 2024" adds up the years, and still means the row of totals.
                let inner = match named.cue() {
                    Some(Cue::Total) => Calculation::Term(self.words(&Times::taken_from(pieces, self.dating).1)),
                    _ => self.read(&timeless, depth),
                };
                readings.push((0.0, inner.over(function).at(times)));
                readings.extend(splits(function, "and").into_iter().filter(|_| has_own_times(&rest)));
                readings
            }
            Verb::Share => {
                let unnamed = |side: &[Piece]| {
                    let named = verbs(side).into_iter().find(|(_, verb)| *verb == Verb::Share);
                    named
                        .map_or_else(|| side.to_vec(), |(place, _)| [&side[..place.start], &side[place.end..]].concat())
                };
                let mut readings =
                    Vec::from_iter(self.pair(Function::Share, &unnamed(before), after, depth).map(|pair| (0.0, pair)));
                if readings.is_empty() || !named.written.starts_with("as ") {
                    for (cost, pair) in splits(Function::Share, PART_THEN_WHOLE) {
                        readings.extend([(cost + RANK_COST, swapped(&pair)), (cost, pair)]);
                    }
                    readings
                        .extend(splits(Function::Share, WHOLE_THEN_PART).iter().map(|(_, pair)| (0.0, swapped(pair))));
                    let parts = vec![self.read(&timeless, depth), Calculation::Term("total".into())];
                    readings.push((HINT_COST * 2.0, Calculation::Of(Function::Share, parts).at(times)));
                }
                readings
            }
            Verb::Ratio => {
                let function = if self.wants_percent { Function::Share } else { Function::Ratio };
                let mut readings = splits(function, "to over / : than versus");
                readings.extend(splits(function, "and").into_iter().map(|(cost, pair)| (cost + HINT_COST, pair)));
                readings.extend(around(function).filter(|_| {
                    named.written == "divided by" || before.iter().rev().take(2).any(|it| it.written == "as")
                }));
                readings
            }
            Verb::Margin => {
                timeless.retain(|piece| !is_among(piece, "% percent percentage"));
                let parts = vec![self.read(&timeless, depth), Calculation::Term("revenue".into())];
                vec![(HINT_COST, Calculation::Of(Function::Share, parts).at(times))]
            }
        }
    }

    /// A function of two sides. A time that only one of them names holds for both, and so do words.
    fn pair(&self, function: Function, left: &[Piece], right: &[Piece], depth: usize) -> Option<Calculation> {
        let [(left_times, left_rest), (mut right_times, right_rest)] =
            [left, right].map(|side| Times::taken_from(side, self.dating));
        // "March as a share of that year".
        if let ([part], []) = (&left_times.named[..], &right_times.named[..])
            && right.iter().any(|piece| is_among(piece, "year annual"))
            && let Some(year) = Period::year(part.frame.year).filter(|_| (1..12).contains(&part.frame.months()))
        {
            right_times.named.push(NamedTime { frame: year.into(), ..*part });
        }
        let is_dated = !left_times.named.is_empty() && !right_times.named.is_empty();
        let divides = matches!(function, Function::Ratio | Function::Share);
        let side = |pieces: &[Piece]| match &Vec::from_iter(pieces.iter().filter(|piece| says_something(piece)))[..] {
            [Piece { kind: PieceKind::Amount(amount), .. }] if !matches!(function, Function::Share) => {
                amount.number.to_string().parse().ok().map(Calculation::Number)
            }
            [] => None,
            // "Rent and travel as a share of costs" adds the two up.
            _ if divides => {
                let sums = self
                    .lists(pieces)
                    .into_iter()
                    .map(|terms| (HINT_COST * 1.5, Calculation::of_terms(Function::Sum, terms)));
                Some(Calculation::Either([(0.0, self.read(pieces, depth))].into_iter().chain(sums).collect()))
            }
            _ => Some(self.read(pieces, depth)),
        };
        let (left_side, right_side) = match (side(&left_rest), side(&right_rest)) {
            (Some(left), Some(right)) => (left, right),
            (Some(both), None) | (None, Some(both)) if is_dated && divides => (both.clone(), both),
            _ => return None,
        };
        Some(match is_dated {
            true => Calculation::Of(function, vec![left_side.at(left_times), right_side.at(right_times)]),
            false => {
                let (times, _) = Times::taken_from(&[left, right].concat(), self.dating);
                Calculation::Of(function, vec![left_side, right_side]).at(times)
            }
        })
    }

    /// The ways to read some pieces as a list of terms: cut at every comma and "and", or at one.
    pub(super) fn lists(&self, pieces: &[Piece]) -> Vec<Vec<String>> {
        let is_cut = |piece: &Piece| is_among(piece, "and , or");
        let terms = |runs: Vec<&[Piece]>| {
            let named = runs.into_iter().filter(|run| run.iter().any(says_something));
            Vec::from_iter(named.map(|run| self.words(run)))
        };
        let mut lists = vec![terms(pieces.split(is_cut).collect())];
        if lists[0].len() > 2 {
            let cuts = (0..pieces.len()).filter(|index| is_among(&pieces[*index], "and or")).take(MAX_SPLITS);
            lists.extend(cuts.map(|index| terms(vec![&pieces[..index], &pieces[index + 1..]])));
        }
        lists.retain(|terms| terms.len() > 1);
        lists
    }

    /// "Between 2022-2023 and 2023-2024", the later first.
    fn two_ranges(&self, pieces: &[Piece]) -> Option<[Times; 2]> {
        let places = Vec::from_iter((0..pieces.len()).filter(|index| pieces[*index].time().is_some()));
        let [_, second, _, _] = places[..] else { return None };
        let mut ranges = [&pieces[..=second], &pieces[second + 1..]].map(|side| Times::taken_from(side, self.dating).0);
        ranges.sort_by_key(|times| std::cmp::Reverse(times.named.last().map(|time| time.frame.last)));
        Some(ranges)
    }

    /// "Did we beat the budget?", "How far over plan was rent?": the result less what was planned.
    fn against_plan(&self, pieces: &[Piece]) -> Option<Calculation> {
        let is_plan = |piece: &Piece| {
            matches!(piece.cue(), Some(Cue::Scenario(_) | Cue::Target)) && piece.written != "will"
                || piece.written == "plan"
        };
        let compares = |piece: &Piece| {
            matches!(piece.cue(), Some(Cue::Threshold(..) | Cue::Against | Cue::Meets))
                && !is_among(piece, "actual actuals")
                || is_among(piece, "variance behind")
        };
        let plan = (0..pieces.len()).find(|&index| {
            let before = pieces[..index].iter().rev().find(|piece| says_something(piece) || compares(piece));
            let is_met = pieces.iter().any(|piece| compares(piece) && piece.cue() == Some(Cue::Meets));
            let is_compared = pieces.get(index + 1).is_some_and(|next| is_among(next, "variance vs versus"));
            is_plan(&pieces[index]) && (before.is_some_and(compares) || is_met || is_compared)
        })?;
        let is_relative = self.wants_percent || pieces.iter().any(|piece| piece.written.contains("percent"));
        let (times, mut rest) = Times::taken_from(pieces, self.dating);
        rest.retain(|piece| {
            !is_plan(piece) && !compares(piece) && verb_of(piece).is_none_or(|_| piece.cue() == Some(Cue::Total))
        });
        let words = self.words(&rest);
        let parts =
            vec![Calculation::Term(words.clone()), Calculation::Term(format!("{words} {}", pieces[plan].written))];
        Some(Calculation::Of(if is_relative { Function::PercentChange } else { Function::Difference }, parts).at(times))
    }

    fn formula(&self, formula: &Formula) -> Calculation {
        match formula {
            Formula::Name(text) => {
                let pieces = pieces_of(text, &Instructions::of(text), self.dating);
                Reader { text, dating: self.dating, wants_percent: false }.read(&pieces, 1)
            }
            Formula::Number(number) => Calculation::Number(*number),
            Formula::Apply(operator, left, right) => {
                Calculation::Of((*operator).into(), vec![self.formula(left), self.formula(right)])
            }
            Formula::Timed(timed, inner) => {
                let name = format!("{timed:?} {}", inner.names().join(" ")).to_lowercase();
                self.formula(&Formula::Name(name))
            }
        }
    }

    /// The pieces as they were written, but for those that only make a question of them.
    pub(super) fn words(&self, pieces: &[Piece]) -> String {
        let only_asks = |piece: &&Piece| match piece.cue() {
            Some(Cue::Goal(goal)) => !goal.wants_words(),
            Some(Cue::Us) => &self.text[piece.bytes.clone()] != "US",
            Some(Cue::HowMany | Cue::Against) => true,
            _ => piece.written == "?",
        };
        let (mut words, mut end) = (String::new(), 0);
        for piece in pieces.iter().filter(|piece| !only_asks(piece)) {
            if piece.bytes.start >= end {
                words += if piece.bytes.start == end || words.is_empty() { "" } else { " " };
                words += &self.text[piece.bytes.clone()];
                end = piece.bytes.end;
            }
        }
        words
    }
}

/// The question as it stands; then with each time, and with all, as words of a label: "notes due 2031", "current year".
fn with_times_as_words(pieces: &[Piece]) -> Vec<Vec<Piece>> {
    let places = Vec::from_iter((0..pieces.len()).filter(|index| pieces[*index].time().is_some()));
    let undated = |places: &[usize]| {
        let mut pieces = pieces.to_vec();
        places.iter().for_each(|index| pieces[*index].kind = PieceKind::Word);
        pieces
    };
    let mut variants = vec![pieces.to_vec()];
    let is_beside_label = |index: &&usize| {
        pieces[**index].time().is_some_and(|time| time.is_relative)
            || [index.wrapping_sub(1), **index + 1].iter().filter_map(|at| pieces.get(*at)).any(says_something)
    };
    variants
        .extend(places.iter().filter(is_beside_label).take(3).filter(|_| places.len() > 1).map(|it| undated(&[*it])));
    variants.extend((!places.is_empty()).then(|| undated(&places)));
    variants
}

/// The operations that are named, each with its pieces. "Percentage increase / (decrease)" is one.
fn verbs(pieces: &[Piece]) -> Vec<(Range<usize>, Verb)> {
    let mut found: Vec<(Range<usize>, Verb)> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let is_next =
            |place: &Range<usize>| pieces[place.end.min(index)..index].iter().all(|it| is_among(it, "/ ( ) or of -"));
        match (found.last_mut().filter(|(place, _)| is_next(place)), verb_of(piece)) {
            (Some((place, Verb::Share)), None) if place.end == index && is_among(piece, SHARE_NOUNS) => place.end += 1,
            (Some((place, last @ (Verb::Change | Verb::PercentChange | Verb::Share))), Some(verb))
                if matches!(verb, Verb::Change | Verb::PercentChange)
                    || verb == Verb::Share && piece.written == "%" =>
            {
                *last = if *last == verb { verb } else { Verb::PercentChange };
                place.end = index + 1 + usize::from(pieces.get(index + 1).is_some_and(|next| next.written == ")"));
            }
            (Some((place, last @ Verb::Share)), Some(Verb::Margin)) if pieces[index - 1].written == "%" => {
                *last = Verb::Margin;
                place.end = index + 1;
            }
            (Some((place, Verb::Share)), Some(Verb::Share)) => place.end = index + 1,
            (_, Some(verb)) => found.push((index..index + 1, verb)),
            (_, None) => {}
        }
    }
    found
}

fn verb_of(piece: &Piece) -> Option<Verb> {
    Some(match piece.cue() {
        Some(Cue::Operation(Operation::Difference) | Cue::Against) => Verb::Change,
        Some(Cue::Operation(Operation::PercentChange)) => Verb::PercentChange,
        Some(Cue::Operation(Operation::Sum) | Cue::Total) => Verb::Gather(Function::Sum),
        Some(Cue::Operation(Operation::Mean)) => Verb::Gather(Function::Mean),
        Some(Cue::Operation(Operation::Median)) => Verb::Gather(Function::Median),
        Some(Cue::Operation(Operation::Share)) => Verb::Share,
        Some(Cue::Operation(Operation::Ratio)) => Verb::Ratio,
        _ if is_among(piece, CHANGES) => Verb::Change,
        _ if is_among(piece, SHARES) => Verb::Share,
        _ if is_among(piece, "cagr compound compounded") => Verb::Compound,
        _ if is_among(piece, "aggregate") => Verb::Gather(Function::Sum),
        _ if is_among(piece, "ratio") => Verb::Ratio,
        _ if is_among(piece, "margin") => Verb::Margin,
        _ => return None,
    })
}

pub(super) fn is_among(piece: &Piece, words: &str) -> bool {
    words.split_whitespace().any(|word| word == piece.written)
}

/// Whether a piece could be, or be part of, a label.
pub(super) fn says_something(piece: &Piece) -> bool {
    match piece.kind {
        PieceKind::Word | PieceKind::Amount(_) => {
            piece.written == "other"
                || !piece.stems.iter().all(|stem| is_framing(stem))
                    && !is_among(piece, "year years fiscal period ended")
        }
        PieceKind::Cue(cue) => {
            matches!(cue, Cue::Total | Cue::Scenario(_) | Cue::Target | Cue::Meets | Cue::Outcome(_))
        }
        PieceKind::Time(_) | PieceKind::Mark => false,
    }
}

/// Whether words stand between its times, as in "rent in 2023 and wages in 2024".
fn has_own_times(pieces: &[Piece]) -> bool {
    let runs = Vec::from_iter(pieces.split(|piece| piece.time().is_some()));
    runs.len() == 3 && runs[1].iter().any(says_something)
}

fn swapped(pair: &Calculation) -> Calculation {
    match pair {
        Calculation::At(times, inner) => swapped(inner).at(times.clone()),
        Calculation::Of(function, parts) => Calculation::Of(*function, parts.iter().rev().cloned().collect()),
        other => other.clone(),
    }
}
