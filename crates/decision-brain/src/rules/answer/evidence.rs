//! The evidence that a brief is composed from.

pub(crate) mod arrangement;
pub(crate) mod binding;
pub(crate) mod calculation;
pub(crate) mod derivation;
pub(crate) mod figure;
pub(crate) mod gaps;
pub(crate) mod list;
pub(crate) mod ranking;
mod rivalry;
pub(crate) mod second_look;
pub(crate) mod selection;
pub(crate) mod series;

use chrono::{DateTime, NaiveDate, Utc};
use mcp_core::search::Mode;
use uuid::Uuid;

use crate::domain::brief::Precedent;
use crate::domain::ladder::SignalStatus;
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::rules::answer::working::{Unplaced, Working};
use crate::rules::reconcile::conflict::Side;

/// All that was found for one question.
#[derive(Debug, Clone)]
pub(crate) struct Evidence {
    /// The calculation that answers. The findings then only tell of disagreements over its operands.
    pub working: Option<Working>,
    /// The part of the question that nothing matched.
    pub unplaced: Option<Unplaced>,
    pub findings: Vec<Finding>,
    pub passages: Vec<FoundPassage>,
    /// Whether the passages answer the question and the findings are only background.
    pub passages_lead: bool,
    /// What was looked for in vain, in words.
    pub gaps: Vec<String>,
    pub precedents: Vec<Precedent>,
    pub mode: Option<Mode>,
}

/// What the facts say on one predicate or family.
#[derive(Debug, Clone)]
pub(crate) enum Finding {
    Figure(Box<StatedFigure>),
    Ranking(Ranking),
    List(List),
}

/// The value of something that has one value at a time.
#[derive(Debug, Clone)]
pub(crate) struct StatedFigure {
    pub label: String,
    pub is_flow: bool,
    /// Whether it only bears on a decision, and was not asked for.
    pub is_background: bool,
    /// One side, or every side of a disagreement.
    pub sides: Vec<Side>,
    pub agreement: Agreement,
    /// Earlier values, the latest first.
    pub trend: Vec<Statement>,
    /// The periods of the trend on which the sources disagree.
    pub disputed_in_trend: Vec<StatedFigure>,
    /// For a result, what was expected of its period. For an expectation, the result that comes nearest to its period.
    pub counterpart: Option<Statement>,
    /// What is expected next.
    pub outlook: Option<Statement>,
    /// Cash and burn, by which a stated runway can be checked.
    pub cash_and_burn: Option<[Statement; 2]>,
    /// Categories that the question offers and no source supports.
    pub unsupported: Vec<String>,
}

/// Whether a figure's sides are at odds.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Agreement {
    Agreed,
    Disputed { id: Option<Uuid>, reason: String },
}

/// Signals, by how many voices stand behind each.
#[derive(Debug, Clone)]
pub(crate) struct Ranking {
    /// What is ranked, such as "objection".
    pub label: String,
    pub entries: Vec<Ranked>,
    /// The lost deals among the accounts heard, where the question is what loses them.
    pub lost_deals: Option<Vec<Statement>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Ranked {
    pub name: String,
    pub voices: u32,
    pub status: SignalStatus,
    pub lacks: Option<(SignalStatus, String)>,
    /// One statement for each of the latest voices.
    pub statements: Vec<Statement>,
}

/// Values that hold side by side, or one value for each of several subjects.
#[derive(Debug, Clone)]
pub(crate) struct List {
    pub label: String,
    /// For each entry, the statements that make it.
    pub entries: Vec<Vec<Statement>>,
    /// For each entry, what it is, where the list's own label does not say.
    pub entry_labels: Vec<Option<String>>,
    pub left_out: usize,
    /// The disagreements among the entries.
    pub disputes: Vec<StatedFigure>,
}

/// Words of a source: a whole passage as a search finds it, and a sentence or two once it has been read.
#[derive(Debug, Clone)]
pub(crate) struct FoundPassage {
    pub passage: Passage,
    /// The quote as a brief shows it: on one line, and without markup.
    pub shown: String,
    /// Whether it is a row of a table, and no sentence.
    pub is_row: bool,
    /// The chance that it answers, from 0 to 1.
    pub score: f64,
    /// Why it may not hold, as a sentence.
    pub caveat: Option<String>,
    pub source: i64,
    pub source_id: Uuid,
    pub source_ref: String,
    pub source_type: SourceType,
    pub valid_at: DateTime<Utc>,
    /// Whether `valid_at` is only the day on which its source was taken in.
    pub undated: bool,
}

impl StatedFigure {
    /// Whether it has no result, but only what is expected or would be.
    pub(crate) fn is_expectation(&self) -> bool {
        self.sides.iter().all(|side| !side[0].is_actual())
    }
}

impl FoundPassage {
    /// The day on which it was written, if that is known.
    pub(crate) fn day(&self) -> Option<NaiveDate> {
        (!self.undated).then(|| self.valid_at.date_naive())
    }

    pub(crate) fn overlaps(&self, source: i64, span: Span) -> bool {
        self.source == source && self.passage.span.start < span.end && span.start < self.passage.span.end
    }

    /// Those of the facts that were read in it.
    pub(crate) fn facts_in<'a>(&'a self, facts: &'a [Statement]) -> impl Iterator<Item = &'a Statement> {
        facts.iter().filter(|read| self.overlaps(read.source, read.fact.span))
    }
}

impl Finding {
    /// The statement that the answer rests on most.
    pub(crate) fn lead(&self) -> &Statement {
        match self {
            Self::Figure(figure) => &figure.sides[0][0],
            Self::Ranking(ranking) => &ranking.entries[0].statements[0],
            Self::List(list) => &list.entries[0][0],
        }
    }

    /// The first statement of each side or entry.
    pub(crate) fn leading_statements(&self) -> Vec<&Statement> {
        match self {
            Self::Figure(figure) => figure.sides.iter().map(|side| &side[0]).collect(),
            Self::Ranking(ranking) => ranking.entries.iter().map(|entry| &entry.statements[0]).collect(),
            Self::List(list) => list.entries.iter().map(|entry| &entry[0]).collect(),
        }
    }

    /// The results that it gives as the present state, in answer to a question about no particular time.
    pub(crate) fn current_results(&self) -> Vec<&Statement> {
        let mut results = self.leading_statements();
        if let Self::Figure(figure) = self {
            results.extend(figure.cash_and_burn.iter().flatten());
        }
        results.retain(|result| result.is_actual() && result.group.is_some());
        results
    }

    /// Whether it is on the family of a predicate. Each metric is a matter of its own.
    pub(crate) fn is_of_family(&self, target: &str) -> bool {
        let family = self.lead().fact.predicate.family();
        family != "metric" && target.split(':').next() == Some(family)
    }

    /// Whether `other` would only say again some of what this says.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let lead = other.lead();
        self.leading_statements().iter().any(|own| own.number == lead.number)
            || matches!((self, other), (Self::Ranking(ours), Self::Ranking(theirs)) if ours.label == theirs.label)
    }
}
