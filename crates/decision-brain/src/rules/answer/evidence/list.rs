//! Builds a list from the facts that the service reads for it.

use mcp_core::search::words;

use super::List;
use super::selection::list_entries;
use crate::domain::fact::SubjectType;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::rules::answer::question::{Cue, Outcome, Question, WordRole};
use crate::text::language::Sentence;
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
        mut statements: Vec<Statement>,
        breadth: Breadth,
        question: &Question,
        vocabulary: &Vocabulary,
    ) -> Option<Self> {
        if breadth == Breadth::OnePredicate && question.names.is_empty() {
            keep_asked_value(&mut statements, question, vocabulary);
        }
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

/// Drops the facts with another value than the one that is asked for: the CTO for "our CFO", a win for "did we lose".
fn keep_asked_value(statements: &mut Vec<Statement>, question: &Question, vocabulary: &Vocabulary) {
    let Some(entry) = statements.first().and_then(|first| vocabulary.entry(&first.fact.predicate)) else { return };
    let sentence = Sentence::of(&question.text);
    let named = entry.values.find(&sentence.tokens, sentence.all()).map(|place| sentence.text(place));
    let status = question
        .plan
        .outcome
        .map(Outcome::status)
        .filter(|status| entry.definition.categories.iter().any(|it| it == status));
    let is_open_choice =
        question.plan.pieces.iter().any(|piece| piece.cue() == Some(Cue::Or) || piece.written == "and");
    if let Some(asked) = status.map(str::to_owned).or(named).filter(|_| !is_open_choice) {
        statements.retain(|statement| statement.fact.value.as_text().is_none_or(|value| is_same_title(&asked, value)));
    }
}

/// Whether `stated` has the words of `asked`, or one is the other's initials. "Runs sales" is also "Head of Sales".
fn is_same_title(asked: &str, stated: &str) -> bool {
    let initials = |title: &str| {
        let main = title.split([' ', '-']).filter(|word| !["of", "the", "and"].contains(word));
        main.filter_map(|word| word.chars().next()).collect::<String>().to_lowercase()
    };
    let (leads, held) = (words("lead run head own manage"), words(stated));
    let wanted: Vec<_> = words(asked).into_iter().filter(|stem| !leads.contains(stem)).collect();
    let has = |title: &str, letters: String| {
        letters.len() > 1 && title.to_lowercase().split(|it: char| !it.is_alphanumeric()).any(|word| word == letters)
    };
    wanted.iter().all(|stem| held.contains(stem)) || has(stated, initials(asked)) || has(asked, initials(stated))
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
