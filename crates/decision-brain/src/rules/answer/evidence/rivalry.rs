//! Chooses between a figure from a table and a sentence. A table's label often has the words of a question that only
//! the text beside it answers: "What are audit fees?", "How are losses recognized?".

use mcp_core::search::words;

use super::FoundPassage;
use crate::domain::figure::Operation;
use crate::rules::answer::question::{Goal, Question, WordRole};
use crate::rules::answer::working::Working;
use crate::text::language::Sentence;

/// With this fit, a table's figure is not doubted, if the question asks for a figure at all.
const SURE_FIT: f64 = 0.85;
/// The chance of answering that a sentence needs, to be set against a table.
const SURE_QUOTE: f64 = 0.7;
/// The share of the question's keywords that it needs, to take the place of a figure.
const MOST_KEYWORDS: f64 = 0.75;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Winner {
    Table,
    Sentence,
    /// The sentence states the table's figure, so it is quoted first and the figure stands.
    Both,
}

/// Whether the text is worth reading although a table has given this.
pub(super) fn is_in_doubt(working: &Working, question: &Question) -> bool {
    let is_from_facts = working.expression.as_ref().is_some_and(|expression| !expression.facts().is_empty());
    let is_often_stated = matches!(
        working.operation,
        Operation::Lookup | Operation::List | Operation::Difference | Operation::PercentChange
    );
    !is_from_facts && (may_want_words(question) || is_often_stated && working.fit < SURE_FIT)
}

pub(super) fn winner(working: &Working, quote: Option<&FoundPassage>, question: &Question) -> Winner {
    let Some(quote) =
        quote.filter(|quote| !quote.is_row && quote.score >= SURE_QUOTE && is_in_doubt(working, question))
    else {
        return Winner::Table;
    };
    let amounts = Sentence::of(&quote.shown).amounts;
    let figure = working.expression.as_ref().and_then(|expression| expression.evaluate().ok());
    let states =
        |figure: f64| amounts.iter().any(|amount| (amount.number.abs() - figure.abs()).abs() <= amount.rounding);
    if figure.is_some_and(|figure| states(figure.to_f64())) {
        return Winner::Both;
    }
    let operands = working.expression.iter().flat_map(|expression| expression.operands());
    let labels: String = operands.flat_map(|operand| [" ", operand.label.as_str()]).collect();
    let (in_table, in_quote) = (words(&format!("{}{labels}", working.opening)), words(&quote.shown));
    let asked = question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name]);
    let count = |stems: &[String]| asked.iter().filter(|stem| stems.contains(stem)).count();
    let has_more = count(&in_quote) > count(&in_table) && count(&in_quote) as f64 >= MOST_KEYWORDS * asked.len() as f64;
    if may_want_words(question) || has_more && !amounts.is_empty() { Winner::Sentence } else { Winner::Table }
}

/// Whether it has none of the marks of a question for a figure: "how much", "what was the", a time or an operation.
fn may_want_words(question: &Question) -> bool {
    let plan = &question.plan;
    let word = |place: usize| plan.pieces.get(place).map_or("", |piece| piece.written.as_str());
    let is_copula = matches!(word(1), "was" | "were")
        || matches!(word(1), "is" | "are" | "'s")
            && (matches!(word(2), "the" | "our" | "my" | "total") || word(3) == "'s");
    let asks_what_or_how = word(0) == "how" || word(0) == "what" && !is_copula;
    let is_plain = plan.times.is_empty() && plan.operation == Operation::Lookup && plan.group.is_none();
    plan.goal == Goal::Value && asks_what_or_how && is_plain && !matches!(word(2), "we" | "i")
}
