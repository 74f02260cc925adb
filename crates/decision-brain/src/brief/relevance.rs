//! Judges what answers a question: whether a passage bears on it, and whether facts or passages should lead.

use std::collections::HashSet;

use chrono::Datelike;
use mcp_core::search::{Mode, words};

use super::evidence::{Evidence, Finding, FoundPassage};
use super::excerpt::sentences;
use super::question::{Question, Role, Token};
use super::wording::joined;
use crate::document::SourceType;
use crate::reconcile::Statement;
use crate::vocabulary::Vocabulary;

const MAX_LEADING_PASSAGES: usize = 4;
/// The share of a short question that a passage must have, to answer it.
const ENOUGH_COVERAGE: f64 = 0.52;
/// How near in meaning a passage must be, to answer in other words.
const ENOUGH_SIMILARITY: f64 = 0.38;
const MAX_CONTEXT_PASSAGES: usize = 2;

/// Whether the facts leave some of the question open.
pub(crate) fn needs_passages(question: &Question, findings: &[Finding]) -> bool {
    findings.is_empty() || question.wants_reasons() || !unexplained(question, findings).is_empty()
}

/// Whether the passage says something of what is asked, rather than merely sharing a word with the question. `read`
/// are facts on the question's topic that do not answer it.
pub(crate) fn bears_on(found: &FoundPassage, question: &Question, read: &[Statement], vocabulary: &Vocabulary) -> bool {
    let (cues, open) = (question.stems_of(&[Role::Cue]), question.stems_of(&[Role::Open]));
    if cues.is_empty() || open.len() > 2 || question.wants_account() && !open.is_empty() && !question.wants_reasons() {
        return is_in_time(found, question);
    }
    // With little else to go by, a passage on something else is no answer, however near in meaning.
    let is_read = |sentence: &str| {
        let in_source =
            read.iter().filter(|statement| statement.source == found.source).map(|statement| &statement.fact);
        in_source
            .into_iter()
            .any(|fact| fact.verbatim_quote.contains(sentence) || sentence.contains(&fact.verbatim_quote))
    };
    let is_on_topic = |sentence: &str| {
        let stems = words(sentence);
        cues.iter().all(|cue| stems.contains(cue))
            || vocabulary.asked_about(sentence).iter().any(|it| question.targets.contains(it))
    };
    let mut statements = sentences(&found.passage.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
    let is_not_ours = found.source_type == SourceType::Research && question.speaks_of_us();
    !is_not_ours
        && is_in_time(found, question)
        && statements.any(|sentence| is_on_topic(sentence) && !is_read(sentence))
}

/// Whether the passages have enough of the question. No one passage has all of a long one.
pub(crate) fn answer_between_them(passages: &[FoundPassage], question: &Question) -> bool {
    let stated: HashSet<_> =
        passages.iter().flat_map(|found| words(&format!("{} {}", found.passage.text, found.source_ref))).collect();
    let open = question.tokens.iter().enumerate().filter(|(_, token)| token.role == Role::Open);
    let (found, absent): (Vec<_>, Vec<_>) =
        open.partition(|(_, token)| token.stems.iter().all(|stem| stated.contains(stem)));
    if found.len() <= 2
        && absent.iter().any(|(place, token)| *place > 0 && token.is_capitalised() && token.names_something())
    {
        // Nothing on "the office" answers a question on "the Berlin office".
        return false;
    }
    let length = question.stems_of(&[Role::Open, Role::Cue, Role::Name]).len();
    // One word of two is half a question, however rare it is.
    let enough = if length == 2 && !question.wants_account() {
        0.75
    } else {
        ENOUGH_COVERAGE * (3.0 / length.max(3) as f64).sqrt()
    };
    // A question on what was said puts much of it in its own words.
    let is_touched_on =
        found.len() >= 2 || found.len() > absent.len() || question.wants_reasons() && !question.targets.is_empty();
    found.len() + absent.len() == 0
        || passages
            .iter()
            .any(|passage| !found.is_empty() && passage.coverage >= enough || passage.similarity >= ENOUGH_SIMILARITY)
        || question.wants_account() && is_touched_on
}

/// For a question of fact, keeps the passages that have all of it in one sentence or, with none, those near the best.
pub(crate) fn keep_the_closest(passages: &mut Vec<FoundPassage>, question: &Question) {
    if question.wants_account() {
        return;
    }
    let wanted = question.stems_of(&[Role::Open, Role::Cue]);
    let has_it_all = |found: &FoundPassage| {
        let statements = sentences(&found.passage.text).into_iter().filter(|sentence| !sentence.ends_with('?'));
        wanted.len() > 1 && statements.map(words).any(|stems| wanted.iter().all(|stem| stems.contains(stem)))
    };
    let best = |measure: fn(&FoundPassage) -> f64| passages.iter().map(measure).fold(f64::MIN_POSITIVE, f64::max);
    let (coverage, similarity) = (best(|found| found.coverage), best(|found| found.similarity));
    if passages.iter().any(has_it_all) {
        passages.retain(has_it_all);
    } else {
        passages.retain(|found| found.coverage >= 0.6 * coverage || found.similarity >= 0.8 * similarity);
    }
}

/// Decides what leads, and notes what was looked for in vain. `missing` are the topics that have no facts.
pub(crate) fn arrange(
    question: &Question,
    mut findings: Vec<Finding>,
    mut passages: Vec<FoundPassage>,
    missing: &[String],
    mode: Option<Mode>,
) -> Evidence {
    let open = unexplained(question, &findings);
    let is_figure =
        matches!(findings.first(), Some(Finding::Figure(_)) | None) && !question.stems_of(&[Role::Cue]).is_empty();
    let mut qualifiers = question.qualifiers();
    qualifiers
        .retain(|token| is_figure && !question.is_decision() && token.stems.iter().any(|stem| open.contains(stem)));
    // A metric has parts, such as a region's, but "our runway for the board" is still our runway.
    if question.speaks_of_us()
        && findings.first().is_some_and(|finding| finding.lead().fact.predicate.family() != "metric")
    {
        qualifiers.clear();
    }
    let owners = question.names.iter().filter(|named| named.is_owner).map(|named| named.written.as_str());
    let strangers = qualifiers.iter().filter(|token| token.names_something()).map(|token| token.written.as_str());
    let owners: Vec<_> = owners.filter(|_| findings.is_empty()).chain(strangers).collect();
    let mut gaps = Vec::new();
    if is_figure && !owners.is_empty() && !question.wants_account() {
        // The company's own figure says nothing of Globex's, and neither does a passage that never names Globex.
        gaps.extend(findings.drain(..).next().map(|finding| absence(question, finding.label(), &owners)));
        passages.retain(|found| owners.iter().any(|owner| mentions(found, &words(owner))));
    }
    gaps.extend(
        missing
            .first()
            .filter(|_| findings.is_empty() && !question.wants_account())
            .map(|label| absence(question, label, &owners)),
    );
    gaps.extend(missing.iter().filter(|_| !findings.is_empty()).map(|label| absence(question, label, &[])));
    let is_broken_out = |found: &FoundPassage| qualifiers.iter().any(|token| states_figure_for(found, token, question));
    // No price on record is the price of the Voyager, if none of them names it.
    let is_unmatched = |token: &Token| {
        token.role == Role::Open && token.names_something() && token.stems.iter().any(|stem| open.contains(stem))
    };
    let names_another = question.tokens.iter().skip(1).any(is_unmatched);
    let passages_lead = match findings.first() {
        None => true,
        Some(_) if passages.iter().any(is_broken_out) && !question.wants_account() => {
            passages.retain(is_broken_out);
            true
        }
        Some(Finding::Ranking(_)) => question.wants_account() && open.len() > 1,
        Some(_) if question.is_decision() => false,
        Some(Finding::List(_)) => {
            question.wants_reasons() || question.wants_account() && !open.is_empty() || open.len() > 2 || names_another
        }
        Some(Finding::Figure(figure)) => {
            let is_number = figure.sides[0][0].fact.value.as_quantity().is_some();
            let wants_words = question.wants_account() || is_number && question.wants_name() || open.len() > 3;
            question.wants_reasons() || wants_words && !open.is_empty()
        }
    } && !passages.is_empty();
    if let (Some(finding), [_, ..]) = (findings.first(), &qualifiers[..]) {
        let narrowed: Vec<_> = qualifiers.iter().map(|token| format!("“{}”", token.written)).collect();
        gaps.push(format!(
            "No fact narrows {} to {}, so the figure given is the overall one.",
            finding.label(),
            joined(&narrowed)
        ));
    }
    if passages_lead {
        passages.truncate(MAX_LEADING_PASSAGES);
        findings.truncate(1);
    } else {
        passages.retain(|found| {
            found.coverage >= 0.5 && open.iter().any(|stem| mentions(found, std::slice::from_ref(stem)))
        });
        passages.truncate(MAX_CONTEXT_PASSAGES);
    }
    Evidence { findings, passages, passages_lead, gaps, precedents: Vec::new(), mode }
}

/// The question's open words that the findings do not have.
fn unexplained(question: &Question, findings: &[Finding]) -> Vec<String> {
    let mut open = question.stems_of(&[Role::Open]);
    if !open.is_empty() {
        let text =
            |Statement { fact, .. }: &Statement| format!("{} {} {}", fact.verbatim_quote, fact.value, fact.source_ref);
        let stated: HashSet<_> =
            findings.iter().flat_map(Finding::leading_statements).flat_map(|lead| words(&text(lead))).collect();
        open.retain(|stem| !stated.contains(stem));
    }
    open
}

fn absence(question: &Question, label: &str, owners: &[&str]) -> String {
    let owners: Vec<_> = owners.iter().map(|owner| (*owner).to_owned()).collect();
    let whose = if owners.is_empty() { String::new() } else { format!(" for {}", joined(&owners)) };
    let when = question.period.as_ref().map(|asked| format!(" in {}", asked.period.in_words())).unwrap_or_default();
    format!("No fact on {label}{whose}{when} is on record.")
}

fn mentions(found: &FoundPassage, stems: &[String]) -> bool {
    let stated = words(&format!("{} {}", found.passage.text, found.source_ref));
    stems.iter().all(|stem| stated.contains(stem))
}

/// Whether one sentence has a number, what is measured, and the word that narrows it.
fn states_figure_for(found: &FoundPassage, qualifier: &Token, question: &Question) -> bool {
    let cues = question.stems_of(&[Role::Cue]);
    let with_numbers =
        sentences(&found.passage.text).into_iter().filter(|sentence| sentence.contains(|it: char| it.is_ascii_digit()));
    with_numbers.map(words).any(|stems| qualifier.stems.iter().chain(&cues).all(|stem| stems.contains(stem)))
}

/// A passage from years away does not answer a question about a named time, unless it names that year.
fn is_in_time(found: &FoundPassage, question: &Question) -> bool {
    let Some(asked) = question.period.as_ref().filter(|asked| !asked.is_relative) else { return true };
    let days_after = (found.valid_at.date_naive() - asked.period.last_day()).num_days();
    let is_of_that_time = found.valid_at.date_naive() >= asked.period.first_day() && days_after <= 45;
    let name = asked.period.in_words();
    let year = asked.period.last_day().year().to_string();
    let names_it = if asked.period.months() == 1 { &name } else { &year };
    is_of_that_time || found.passage.text.contains(names_it) || found.passage.text.contains(&asked.period.to_string())
}
