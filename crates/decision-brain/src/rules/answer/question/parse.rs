//! Makes a plan of a question's pieces.

use chrono::NaiveDate;

use super::instructions::Instructions;
use super::lexicon::Cue;
use super::piece::{Piece, PieceKind, pieces_of};
use super::plan::{Basis, Dating, Goal, Group, Plan, Premise, Term, Threshold};
use super::word::is_framing;
use crate::domain::figure::Operation;
use crate::domain::table::Scenario;
use crate::domain::time::{Length, Timeframe};

/// The nouns after "which" that make it a question about who.
const PARTIES: [&str; 9] =
    ["account", "accounts", "customer", "customers", "prospect", "prospects", "companies", "leads", "deals"];

impl Plan {
    pub(crate) fn parse(text: &str, dating: Dating) -> Self {
        let instructions = Instructions::of(text);
        let pieces = pieces_of(text, &instructions, dating);
        let cues = || pieces.iter().filter_map(Piece::cue);
        let times: Vec<_> = pieces.iter().filter_map(Piece::time).collect();
        let (operation, inner) = match operations(&pieces) {
            (Operation::Difference, inner) if instructions.wants_percent => (Operation::PercentChange, inner),
            (Operation::Ratio, inner) if instructions.wants_percent => (Operation::Share, inner),
            named => named,
        };
        let premise = |cue| if let Cue::Premise(premise) = cue { Some(premise) } else { None };
        Self {
            goal: goal(&pieces),
            operation,
            inner,
            terms: terms(text, &pieces),
            range: range(&pieces, dating.today),
            step: cues().find_map(|cue| if let Cue::Step(length) = cue { Some(length) } else { None }),
            basis: basis(&pieces, dating.today),
            group: group(text, &pieces),
            limit: limit(&pieces),
            thresholds: thresholds(&pieces),
            premise: cues().filter_map(premise).min_by_key(|premise| *premise as u8).unwrap_or(Premise::Nothing),
            outcome: cues().find_map(|cue| if let Cue::Outcome(outcome) = cue { Some(outcome) } else { None }),
            is_about_us: pieces.iter().any(|piece| {
                piece.cue().is_some()
                    && piece.written.split(' ').any(|word| ["we", "our", "ours", "us", "i", "my"].contains(&word))
            }),
            times,
            pieces,
            instructions,
            dating,
        }
    }
}

/// A verb such as "explain" or "decided" outweighs the word that opens the question.
fn goal(pieces: &[Piece]) -> Goal {
    let goals = || {
        pieces.iter().filter_map(|piece| match piece.cue()? {
            Cue::Goal(goal) => Some(goal),
            Cue::HowMany => Some(Goal::Amount),
            Cue::Operation(_) if piece.written.contains("how ") => Some(Goal::Amount),
            _ => None,
        })
    };
    let compares = pieces.iter().any(|piece| {
        matches!(
            piece.cue(),
            Some(Cue::Against | Cue::Operation(Operation::Difference | Operation::PercentChange | Operation::List))
        )
    });
    // "How did revenue change?" asks for figures, where "How did we find them?" asks for a story.
    let is_figure_idiom = compares && pieces.first().is_some_and(|first| first.written.starts_with("how d"));
    let ranked = [Goal::Advice, Goal::Explanation, Goal::Amount, Goal::Narrative, Goal::Overview];
    let mut stated =
        ranked.into_iter().filter(|goal| goals().skip(usize::from(is_figure_idiom)).any(|own| own == *goal));
    match stated.next().or_else(|| goals().next().filter(|_| !is_figure_idiom)) {
        Some(Goal::Choice) if pieces.get(1).is_some_and(|noun| PARTIES.contains(&&*noun.written)) => Goal::Party,
        goal => goal.unwrap_or(Goal::Value),
    }
}

/// The outer operation, and the one inside it.
fn operations(pieces: &[Piece]) -> (Operation, Option<Operation>) {
    let has = |cue: Cue| pieces.iter().any(|piece| piece.cue() == Some(cue));
    let mut named: Vec<_> = (pieces.iter().enumerate())
        .filter_map(|(index, piece)| match piece.cue()? {
            Cue::Operation(Operation::Highest)
                if pieces.get(index + 1).is_some_and(|next| next.written == "recent") =>
            {
                None
            }
            Cue::Operation(operation) => Some(operation),
            _ => None,
        })
        .collect();
    // "Percentage increase/(decrease)" is one operation.
    named.dedup_by(|later, earlier| {
        later == earlier || (*earlier, *later) == (Operation::PercentChange, Operation::Difference)
    });
    let time_count = pieces.iter().filter(|piece| piece.time().is_some()).count();
    let implied = match () {
        () if has(Cue::HowMany) => Some(Operation::Count),
        () if has(Cue::Against) && time_count > 1 => Some(Operation::Difference),
        () if pieces.iter().any(|piece| matches!(piece.cue(), Some(Cue::Step(_)))) => Some(Operation::PercentChange),
        () if has(Cue::Total) => Some(Operation::Sum),
        () => None,
    };
    match named[..] {
        [] => (implied.unwrap_or(Operation::Lookup), None),
        [Operation::Highest, ..] if limit(pieces).is_some_and(|limit| limit > 1) => {
            (Operation::Top, named.get(1).copied())
        }
        [outer] => (outer, implied.filter(|implied| *implied == Operation::Count)),
        [outer, inner, ..] => (outer, Some(inner)),
    }
}

/// The runs of content between the words that set one operand apart from the next.
fn terms(text: &str, pieces: &[Piece]) -> Vec<Term> {
    let separates = |piece: &Piece| {
        matches!(piece.cue(), Some(Cue::Against | Cue::Operation(Operation::Share | Operation::Ratio)))
            || piece.written == "and"
    };
    pieces.split(separates).filter_map(|run| term(text, run)).collect()
}

fn term(text: &str, pieces: &[Piece]) -> Option<Term> {
    let content =
        || pieces.iter().filter(|piece| piece.is_content() && !piece.stems.iter().all(|stem| is_framing(stem)));
    let written: Vec<_> = content().map(|piece| &text[piece.bytes.clone()]).collect();
    let stems = content().flat_map(|piece| piece.stems.clone()).collect();
    (!written.is_empty()).then(|| Term { text: written.join(" "), stems })
}

pub(super) fn range(pieces: &[Piece], today: NaiveDate) -> Option<Timeframe> {
    let places: Vec<_> =
        (pieces.iter().enumerate()).filter_map(|(index, piece)| Some((index, piece.time()?.frame))).collect();
    let word_before = |index: usize| {
        let mut before = pieces[..index].iter().rev().map(|piece| piece.written.as_str());
        before.find(|word| {
            !matches!(
                *word,
                "the" | "," | "start" | "beginning" | "end" | "of" | "period" | "periods" | "year" | "years" | "fiscal"
            )
        })
    };
    match places[..] {
        [(first, from), (second, to)] => match (word_before(first), word_before(second)?) {
            (_, "to" | "through" | "until" | "-") | (Some("between"), "and") => Some(from.joined(to)),
            _ => None,
        },
        [(only, frame)] => match word_before(only)? {
            "since" => Some(Timeframe::between(frame.first, today.max(frame.last))),
            "after" => Some(Timeframe::between(frame.last.succ_opt()?, today.max(frame.last.succ_opt()?))),
            "before" => Some(Timeframe::between(NaiveDate::from_ymd_opt(1900, 1, 1)?, frame.first.pred_opt()?)),
            "until" | "through" => Some(Timeframe::between(NaiveDate::from_ymd_opt(1900, 1, 1)?, frame.last)),
            _ => None,
        },
        _ => None,
    }
}

fn basis(pieces: &[Piece], today: NaiveDate) -> Basis {
    let has = |cue: Cue| pieces.iter().any(|piece| piece.cue() == Some(cue));
    let scenario = [Scenario::Forecast, Scenario::Budget].into_iter().find(|scenario| has(Cue::Scenario(*scenario)));
    let is_to_come = pieces.iter().any(|piece| piece.written == "will" || piece.written == "on track");
    let compares = has(Cue::Meets)
        || has(Cue::Against)
        || pieces.iter().any(|piece| matches!(piece.cue(), Some(Cue::Threshold(..))))
        || pieces.windows(2).any(|pair| {
            matches!(&*pair[0].written, "within" | "on" | "behind")
                && pair[1].cue() == Some(Cue::Scenario(Scenario::Budget))
        });
    let is_next =
        |piece: &Piece| piece.written.starts_with("next") && piece.time().is_none_or(|time| time.frame.first > today);
    match scenario {
        _ if (scenario.is_some() || has(Cue::Target)) && compares && !is_to_come => Basis::ResultAgainstPlan,
        _ if has(Cue::Target) => Basis::Target,
        Some(scenario) => Basis::Expectation(scenario),
        None if pieces.iter().any(is_next) => Basis::Expectation(Scenario::Forecast),
        None => Basis::Result,
    }
}

fn group(text: &str, pieces: &[Piece]) -> Option<Group> {
    pieces.iter().enumerate().find_map(|(index, piece)| {
        let is_agent = || index > 0 && pieces[index - 1].written.ends_with("ed") || piece.written == "by" && index == 0;
        let picks = match piece.cue() {
            Some(Cue::EachPeriod(length)) => return Some(Group::Period(length)),
            Some(Cue::Each) => !is_agent(),
            Some(Cue::Goal(Goal::Choice)) => piece.written.ends_with("which"),
            Some(Cue::Operation(Operation::Top | Operation::Highest | Operation::Lowest)) => true,
            _ => index == 0 && piece.written == "what",
        };
        let rest = pieces.get(index + 1..).filter(|_| picks)?;
        let rest = &rest[usize::from(matches!(rest.first()?.kind, PieceKind::Amount(_)))..];
        let nouns =
            &rest[..rest.iter().take_while(|piece| piece.kind == PieceKind::Word && piece.is_content()).count()];
        match nouns.first()?.written.trim_end_matches('s') {
            "month" => Some(Group::Period(Length::Month)),
            "quarter" => Some(Group::Period(Length::Quarter)),
            "year" => Some(Group::Period(Length::Year)),
            _ => term(text, nouns).map(Group::Label),
        }
    })
}

/// The number beside "top" or "biggest".
fn limit(pieces: &[Piece]) -> Option<usize> {
    let ranks = |piece: &Piece| {
        matches!(piece.cue(), Some(Cue::Operation(Operation::Top | Operation::Highest | Operation::Lowest)))
    };
    pieces.windows(2).find_map(|pair| match (&pair[0].kind, &pair[1].kind) {
        (_, PieceKind::Amount(amount)) if ranks(&pair[0]) => Some(amount.face as usize),
        (PieceKind::Amount(amount), _) if ranks(&pair[1]) => Some(amount.face as usize),
        _ => None,
    })
}

fn thresholds(pieces: &[Piece]) -> Vec<Threshold> {
    let threshold = |pair: &[Piece]| match (pair[0].cue()?, &pair[1].kind) {
        (Cue::Threshold(side, is_inclusive), PieceKind::Amount(amount)) => {
            Some(Threshold { side, is_inclusive, amount: amount.clone() })
        }
        _ => None,
    };
    pieces.windows(2).filter_map(threshold).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::answer::question::question;

    #[test]
    fn the_wording_gives_the_goal_and_the_operation() {
        for (text, goal, operation) in [
            ("How much revenue did we record in 2025?", Goal::Amount, Operation::Lookup),
            ("What was average revenue in 2025?", Goal::Value, Operation::Mean),
            ("What was the percentage increase/(decrease) in rent?", Goal::Value, Operation::PercentChange),
            ("How did revenue in March compare with January?", Goal::Value, Operation::Difference),
            ("What are audit fees as a percentage of all fees?", Goal::Value, Operation::Share),
            ("How many deals did we lose?", Goal::Amount, Operation::Count),
            ("Which month had the highest burn?", Goal::Choice, Operation::Highest),
            ("Who are our three biggest customers?", Goal::Party, Operation::Top),
            ("Did we win the Initech deal?", Goal::Truth, Operation::Lookup),
            ("Why did sales decrease?", Goal::Explanation, Operation::Difference),
            ("What did we decide about the logo?", Goal::Narrative, Operation::Lookup),
            ("Should we hire?", Goal::Advice, Operation::Lookup),
        ] {
            let plan = question(text).plan;
            assert_eq!((plan.goal, plan.operation), (goal, operation), "{text}");
        }
    }

    #[test]
    fn times_become_runs_of_days() {
        for (text, expected) in [
            ("What was revenue from January to March 2022?", "Q1 2022"),
            ("What did we spend in the first half of 2025?", "January 2025 to June 2025"),
            ("What did we spend in the last three months?", "March 2026 to May 2026"),
            ("What was cash on 5 March 2026?", "5 March 2026"),
            ("What is revenue so far this year?", "2026"),
            ("What have we spent since April 2026?", "1 April 2026 to 1 June 2026"),
        ] {
            assert_eq!(question(text).plan.timeframe().map(Timeframe::in_words).as_deref(), Some(expected), "{text}");
        }
    }
}
