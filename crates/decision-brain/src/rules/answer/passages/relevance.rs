//! Judges whether the passages that a search found bear on the question.

use std::collections::HashSet;

use chrono::Datelike;
use mcp_core::search::words;

use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::FoundPassage;
use crate::rules::answer::question::{Goal, Question, WordRole};
use crate::text::language::written_sentences;
use crate::vocabulary::Vocabulary;

/// The share of a short question that a passage must have, to answer it.
const ENOUGH_COVERAGE: f64 = 0.52;
/// One word of two is half a question, however rare it is.
const ENOUGH_OF_TWO_WORDS: f64 = 0.75;
/// How near in meaning a passage must be, to answer in other words.
const ENOUGH_SIMILARITY: f64 = 0.38;
/// The shares of the best passage's coverage and similarity, one of which the others must reach.
const NEAR_BEST_COVERAGE: f64 = 0.6;
const NEAR_BEST_SIMILARITY: f64 = 0.8;
/// A source dated up to this long after a period is taken to report on it.
pub(crate) const REPORTING_DAYS: i64 = 45;

/// What to search for. A question with no keywords of its own is searched by the labels that had no facts, too.
pub(crate) fn search_text(question: &Question, missing: &[String]) -> String {
    let labels = if question.stems_of(&[WordRole::Open]).is_empty() { missing.join(" ") } else { String::new() };
    format!("{} {labels}", question.search_text()).trim().to_owned()
}

/// The passages that bear on the question, with outside research last. None, if together they have too little of it.
pub(crate) fn keep_relevant(
    mut passages: Vec<FoundPassage>,
    question: &Question,
    read: &[Statement],
    vocabulary: &Vocabulary,
) -> Vec<FoundPassage> {
    passages.retain(|found| bears_on(found, question, read, vocabulary));
    if !answer_between_them(&passages, question) {
        return Vec::new();
    }
    keep_the_closest(&mut passages, question);
    passages.sort_by_key(|found| found.source_type == SourceType::Research);
    passages
}

/// Whether the passage says something of what is asked, rather than merely sharing a word with the question. `read`
/// are facts on the question's topic that do not answer it.
fn bears_on(found: &FoundPassage, question: &Question, read: &[Statement], vocabulary: &Vocabulary) -> bool {
    let (cues, open) = (question.stems_of(&[WordRole::Cue]), question.stems_of(&[WordRole::Open]));
    if cues.is_empty()
        || open.len() > 2
        || question.plan.goal.wants_words() && !open.is_empty() && !(question.plan.goal == Goal::Explanation)
    {
        return is_in_time(found, question);
    }
    // With little else to go by, a passage on something else is no answer, however near in meaning.
    let is_on_topic = |sentence: &str| {
        let stems = words(sentence);
        cues.iter().all(|cue| stems.contains(cue))
            || vocabulary.asked_about(sentence).iter().any(|it| question.targets.contains(it))
    };
    let mut statements = written_sentences(&found.passage.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
    let is_not_ours = found.source_type == SourceType::Research && question.plan.is_about_us;
    !is_not_ours
        && is_in_time(found, question)
        && statements.any(|sentence| is_on_topic(sentence) && !found.was_read(sentence, read))
}

/// Whether the passages have enough of the question. No one passage has all of a long one.
fn answer_between_them(passages: &[FoundPassage], question: &Question) -> bool {
    let stated: HashSet<_> =
        passages.iter().flat_map(|found| words(&format!("{} {}", found.passage.text, found.source_ref))).collect();
    let open = question.tokens.iter().enumerate().filter(|(_, token)| token.role == WordRole::Open);
    let (found, absent): (Vec<_>, Vec<_>) =
        open.partition(|(_, token)| token.stems.iter().all(|stem| stated.contains(stem)));
    if found.len() <= 2
        && absent.iter().any(|(place, token)| *place > 0 && token.is_capitalised() && token.names_something())
    {
        // Nothing on "the office" answers a question on "the Berlin office".
        return false;
    }
    let length = question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name]).len();
    let enough = if length == 2 && !question.plan.goal.wants_words() {
        ENOUGH_OF_TWO_WORDS
    } else {
        ENOUGH_COVERAGE * (3.0 / length.max(3) as f64).sqrt()
    };
    // A question on what was said puts much of it in its own words.
    let is_touched_on = found.len() >= 2
        || found.len() > absent.len()
        || question.plan.goal == Goal::Explanation && !question.targets.is_empty();
    found.len() + absent.len() == 0
        || passages
            .iter()
            .any(|passage| !found.is_empty() && passage.coverage >= enough || passage.similarity >= ENOUGH_SIMILARITY)
        || question.plan.goal.wants_words() && is_touched_on
}

/// For a question of fact, keeps the passages that have all of it in one sentence or, with none, those near the best.
fn keep_the_closest(passages: &mut Vec<FoundPassage>, question: &Question) {
    if question.plan.goal.wants_words() {
        return;
    }
    let wanted = question.stems_of(&[WordRole::Open, WordRole::Cue]);
    let has_it_all = |found: &FoundPassage| {
        let statements = written_sentences(&found.passage.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
        wanted.len() > 1 && statements.map(words).any(|stems| wanted.iter().all(|stem| stems.contains(stem)))
    };
    let best = |measure: fn(&FoundPassage) -> f64| passages.iter().map(measure).fold(f64::MIN_POSITIVE, f64::max);
    let (coverage, similarity) = (best(|found| found.coverage), best(|found| found.similarity));
    if passages.iter().any(has_it_all) {
        passages.retain(has_it_all);
    } else {
        passages.retain(|found| {
            found.coverage >= NEAR_BEST_COVERAGE * coverage || found.similarity >= NEAR_BEST_SIMILARITY * similarity
        });
    }
}

/// A passage from years away does not answer a question about a named time, unless it names that year.
fn is_in_time(found: &FoundPassage, question: &Question) -> bool {
    let Some(period) = question.fixed_period() else { return true };
    let days_after = (found.valid_at.date_naive() - period.last_day()).num_days();
    let is_of_that_time = found.valid_at.date_naive() >= period.first_day() && days_after <= REPORTING_DAYS;
    let name = period.in_words();
    let year = period.last_day().year().to_string();
    let names_it = if period.months() == 1 { &name } else { &year };
    is_of_that_time || found.passage.text.contains(names_it) || found.passage.text.contains(&period.to_string())
}
