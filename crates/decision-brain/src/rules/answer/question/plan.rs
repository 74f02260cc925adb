//! What a question asks to have done, as a typed value. Its words are not yet bound to anything that is stored.

use std::cmp::Ordering;

use chrono::NaiveDate;

use super::instructions::Instructions;
use super::piece::Piece;
use crate::domain::figure::Operation;
use crate::domain::table::Scenario;
use crate::domain::time::{Length, Period, Timeframe};
use crate::text::language::Amount;

/// What gives a question's times their meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dating {
    /// The day on which it is asked, which is `as_of` if that is given.
    pub today: NaiveDate,
    /// The month, from 1, in which the company's fiscal year starts.
    pub fiscal_year_start: u32,
}

/// A question, parsed.
#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub goal: Goal,
    pub operation: Operation,
    /// What is done first, where operations are nested: the mean in "the change in the average price".
    pub inner: Option<Operation>,
    /// What is operated on, in order. A label may have an "and" of its own, so a binder may join neighbours.
    pub terms: Vec<Term>,
    /// The times that it names, in the order of their mention.
    pub times: Vec<AskedTime>,
    /// The run of time that "from … to", "between", "since" or "before" makes of them.
    pub range: Option<Timeframe>,
    /// How far apart the periods are that it compares, where "year over year" or "MoM" says so.
    pub step: Option<Length>,
    pub basis: Basis,
    pub group: Option<Group>,
    /// The 5 of "top 5".
    pub limit: Option<usize>,
    pub thresholds: Vec<Threshold>,
    pub premise: Premise,
    /// The end of a deal that it speaks of.
    pub outcome: Option<Outcome>,
    /// Whether it says "we" or "our".
    pub is_about_us: bool,
    /// All of the question in order, for a binder that reads it another way: "average" may be part of a label.
    pub pieces: Vec<Piece>,
    /// What it says of how to answer, which is no part of `pieces`.
    pub instructions: Instructions,
    pub dating: Dating,
}

/// The kind of reply that is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// "What is…": a figure or a short statement.
    Value,
    /// "How much", "how many": a figure and nothing else.
    Amount,
    /// "Who", "which customers".
    Party,
    /// "Which", "where", "when".
    Choice,
    /// "Did we…", "is…".
    Truth,
    /// A cause, a definition or a method, which no typed fact gives.
    Explanation,
    /// What was said, decided or learned.
    Narrative,
    /// "Should we…".
    Advice,
    /// "How are we doing?"
    Overview,
}

/// One thing that is measured or named.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Term {
    /// Its words as they were written.
    pub text: String,
    /// The stems of those that bear meaning.
    pub stems: Vec<String>,
}

/// A time in a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct AskedTime {
    pub frame: Timeframe,
    /// The period by which a fact would name it. A day gives its month, and a half or a run of months none.
    pub period: Option<Period>,
    /// Whether it was placed from the day of asking, as "this quarter" and "March" are.
    pub is_relative: bool,
}

/// Whether results or expectations are asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Result,
    /// "Did we beat the budget?"
    ResultAgainstPlan,
    Expectation(Scenario),
    /// The expectation for the longest period that is still running.
    Target,
}

/// What the answer is broken down by, or chosen among.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Group {
    Period(Length),
    /// The words after "by", "per" or "which". They may run on past the label, and are in the terms too.
    Label(Term),
}

/// "Over $5,000", "at most 10".
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Threshold {
    /// How a figure that passes compares with the amount.
    pub side: Ordering,
    pub is_inclusive: bool,
    pub amount: Amount,
}

/// What a question takes for granted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Premise {
    Nothing,
    /// "If we hire".
    Supposed,
    /// "What can I safely promise?"
    Cautious,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Won,
    Lost,
}

impl Plan {
    /// Whether it asks what will be, or was meant to be.
    pub(crate) fn looks_ahead(&self) -> bool {
        matches!(self.basis, Basis::Expectation(_) | Basis::Target)
    }

    /// The days that its figures must lie in: its range, or its one time.
    pub(crate) fn timeframe(&self) -> Option<Timeframe> {
        self.range.or(match self.times[..] {
            [only] => Some(only.frame),
            _ => None,
        })
    }
}

impl Threshold {
    pub(crate) fn admits(&self, number: f64) -> bool {
        let order = number.partial_cmp(&self.amount.number);
        order == Some(self.side) || self.is_inclusive && order == Some(Ordering::Equal)
    }
}

impl Goal {
    /// Whether only the sources' own words can answer.
    pub(crate) fn wants_words(self) -> bool {
        matches!(self, Self::Explanation | Self::Narrative)
    }
}

impl Outcome {
    /// The status of such a deal.
    pub(crate) fn status(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost => "lost",
        }
    }
}
