//! Builds a list from the facts that the service reads for it.

use mcp_core::search::words;

use super::List;
use super::selection::list_entries;
use crate::domain::fact::SubjectType;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::rules::answer::question::{Question, WordRole};
use crate::vocabulary::Vocabulary;

/// Which predicates a list's facts may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    OnePredicate,
    OneFamily,
    Any,
}

impl List {
    /// The statements that best match the question, with no disputes yet. None if there are no statements.
    pub(crate) fn of(
        label: String,
        statements: Vec<Statement>,
        breadth: Breadth,
        question: &Question,
        vocabulary: &Vocabulary,
    ) -> Option<Self> {
        let first = statements.first()?;
        let mut keywords = question.stems_of(&[WordRole::Open, WordRole::Cue]);
        keywords.retain(|stem| !words(&label).contains(stem));
        if breadth == Breadth::OnePredicate {
            keywords.extend(words(&vocabulary.categories_in(&first.fact.predicate, &question.text).join(" ")));
            keywords.extend(question.plan.outcome.map(|outcome| outcome.status().to_owned()));
        }
        let named: Vec<_> = question.names.iter().map(|named| named.entity).collect();
        let (entries, left_out) = list_entries(statements, &keywords, &named);
        let entry_label = |entry: &Vec<Statement>| {
            let predicate = &entry[0].fact.predicate;
            match breadth {
                Breadth::Any => Some(vocabulary.full_label(predicate)),
                Breadth::OneFamily if predicate.topic() != "other" => {
                    Some(vocabulary.definition_or_text(predicate).label)
                }
                _ => None,
            }
        };
        let entry_labels = entries.iter().map(entry_label).collect();
        Some(Self { label, entries, entry_labels, left_out, disputes: Vec::new() })
    }
}

/// Whether to add facts that name the question's entity without being about it: "We lost to Acme".
pub(crate) fn wants_passing_mentions(question: &Question, breadth: Breadth) -> bool {
    !question.names.is_empty() && (breadth != Breadth::Any || question.plan.goal.wants_words())
}

/// Adds those of the `others` that name the question's entity.
pub(crate) fn add_passing_mentions(statements: &mut Vec<Statement>, mut others: Vec<Statement>, question: &Question) {
    others.retain(|other| question.is_named_in(other) && statements.iter().all(|known| known.number != other.number));
    statements.extend(others);
}

/// Drops other companies' prices, rounds and figures, where the question is about ours.
pub(crate) fn keep_ours_if_asked(statements: &mut Vec<Statement>, question: &Question) {
    if (question.plan.is_about_us || question.is_decision()) && question.names.is_empty() {
        statements.retain(|statement| !is_another_companys(statement));
    }
}

fn is_another_companys(Statement { subject, fact, .. }: &Statement) -> bool {
    *subject != VENTURE
        && fact.subject_type == SubjectType::Company
        && matches!(fact.predicate.family(), "pricing" | "funding" | "runway" | "risk" | "metric")
}
