//! What comes of binding a plan to facts, cells or records: a calculation, or the part that could not be placed.

use crate::domain::figure::{Breakdown, Operation};
use crate::rules::compute::{Expression, Quote};

const MAX_NEAR: usize = 5;

/// One answerer's try at a plan.
#[derive(Debug, Clone)]
pub(crate) enum Attempt {
    /// Every part of the plan is bound.
    Answered(Box<Working>),
    /// It has something near, but not what was asked.
    Unplaced(Box<Unplaced>),
    /// It has nothing on the matter.
    Silent,
}

/// An answer that is computed or looked up.
#[derive(Debug, Clone)]
pub(crate) struct Working {
    /// The answer's first sentence up to its figure, as plain text: "Revenue in 2025 came to". With no `expression`
    /// it is the whole sentence, less the full stop.
    pub opening: String,
    pub operation: Operation,
    /// What gives the figure. None if the answer is no single number, such as a list.
    pub expression: Option<Expression>,
    /// What is cited besides the operands.
    pub quotes: Vec<Quote>,
    pub breakdown: Option<Breakdown>,
    /// Sentences on how it was read, such as which column was used.
    pub remarks: Vec<String>,
    /// Sentences on what it leaves open, such as months that are missing.
    pub gaps: Vec<String>,
    /// The chance that this is what was asked, from 0 to 1.
    pub fit: f64,
}

/// The part of a plan that nothing matches.
#[derive(Debug, Clone)]
pub(crate) struct Unplaced {
    pub part: Part,
    /// The question's words for that part.
    pub words: String,
    /// The nearest labels, values or periods on record.
    pub near: Vec<String>,
    /// The rows or tables that come nearest, the best first.
    pub near_cells: Vec<Quote>,
    /// The numbers of the sources whose words `near` holds.
    pub sources: Vec<i64>,
    /// The share of the question that it did place, from 0 to 1.
    pub closeness: f64,
}

/// A part of a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Part {
    Subject,
    Measure,
    Qualifier,
    Period,
    Operation,
    /// Several figures match all of it.
    Choice,
}

impl Working {
    /// An answer that is the result of one calculation.
    pub(crate) fn new(opening: String, operation: Operation, expression: Expression, fit: f64) -> Self {
        let (quotes, remarks, gaps) = Default::default();
        Self { opening, operation, expression: Some(expression), quotes, breakdown: None, remarks, gaps, fit }
    }
}

impl Unplaced {
    /// The gap that a brief states. None where tables are cited in place of a figure.
    pub(crate) fn in_words(&self) -> Option<String> {
        let (part, words) = (self.part, &self.words);
        let (gap, near) = match part {
            Part::Operation if !self.near_cells.is_empty() => return None,
            Part::Operation => (format!("The operation “{words}” cannot be done on what is on record."), "The nearest"),
            Part::Choice => ("Several figures fit, and the question does not say which.".to_owned(), "They are"),
            _ => (format!("No figure or fact on record matches the {part} “{words}”."), "The nearest"),
        };
        let names = self.near[..self.near.len().min(MAX_NEAR)].join("; ");
        Some(if names.is_empty() { gap } else { format!("{gap} {near}: {names}.") })
    }
}

impl From<Working> for Attempt {
    fn from(working: Working) -> Self {
        Self::Answered(Box::new(working))
    }
}

impl From<Unplaced> for Attempt {
    fn from(unplaced: Unplaced) -> Self {
        Self::Unplaced(Box::new(unplaced))
    }
}
