//! The prompt that asks for the facts in one chunk of a source, and the check of the reply by the gate.

use std::collections::BTreeSet;

use mcp_core::arguments;
use mcp_core::model::Question;
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::fenced;
use crate::domain::fact::{Claim, Modality, Predicate, ProposedFact, Proposer, SubjectType};
use crate::domain::passage::{Passage, Span};
use crate::domain::source::Document;
use crate::rules::gate::Gate;
use crate::vocabulary::Vocabulary;

/// With the instructions and the reply, this fits the 4,096 tokens that local servers often allow.
const MAX_CHUNK_CHARACTERS: usize = 5000;
const MAX_CONTEXT_CHARACTERS: usize = 500;

/// The reply. Each fact is read by itself, so that one of the wrong shape fails alone.
#[derive(Debug, Deserialize)]
pub(crate) struct Proposals {
    facts: Vec<Value>,
}

/// How many of the first `passages` are asked about together.
pub(crate) fn chunk_length(passages: &[Passage]) -> usize {
    passages.iter().take_while(|passage| passage.span.end - passages[0].span.start <= MAX_CHUNK_CHARACTERS).count()
}

/// The question about `chunk`, which follows `earlier` in the document.
pub(crate) fn question(
    document: &Document,
    vocabulary: &Vocabulary,
    earlier: &[Passage],
    chunk: &[Passage],
) -> Question {
    let stated = |key| document.metadata.get(key).cloned();
    let about = json!({
        "venture": document.venture,
        "the_ventures_people": document.team,
        "source_type": document.source_type,
        "date": document.date_is_stated.then_some(document.date),
        "account": stated("account"),
        "author": stated("author"),
        "participants": stated("participants"),
    });
    let mut parts = vec![format!("About the source: {about}")];
    let context = context(&document.text[..earlier.iter().map(|passage| passage.text.len()).sum()]);
    if !context.is_empty() {
        parts.push(format!("It comes below this, which is not to be quoted:\n{}", fenced("above", &context)));
    }
    parts.push(fenced("text", &text_of(chunk)));
    let instructions = format!("{}\n{}", include_str!("extraction.md"), predicates(vocabulary));
    Question::new(parts.join("\n\n"), schema()).instructions(instructions)
}

impl Proposals {
    /// Each fact if it passes the gate and is about someone whom the source names, or else why it does not.
    pub(crate) fn claims(self, gate: &Gate, document: &Document, chunk: &[Passage]) -> Vec<Result<Claim, String>> {
        let (text, start) = (text_of(chunk), chunk.first().map_or(0, |passage| passage.span.start));
        let names =
            format!("{} {} {}", document.text, json!(document.metadata), document.team.join(" ")).to_lowercase();
        let is_named = |name: &String| name.to_lowercase().split_whitespace().all(|word| names.contains(word));
        let judge = |fact: Value| {
            let mut proposed: ProposedFact = arguments::parse(fact).map_err(|error| error.message().to_owned())?;
            // Where the source has the same words twice, the ones in this chunk are meant.
            let before = text.find(&proposed.verbatim_quote).unwrap_or(text.floor_char_boundary(text.len() / 2));
            let at = start + text[..before].chars().count();
            proposed.span = Some(Span { start: at, end: at });
            let claim = gate.judge(&proposed).map_err(|rejection| rejection.to_string())?;
            if claim.subject_type != SubjectType::Venture && !is_named(&claim.subject) {
                return Err("the source does not name the subject".to_owned());
            }
            // An invented account would count as one more independent voice.
            let (speaker, account) = (claim.speaker.filter(is_named), claim.account.filter(is_named));
            Ok(Claim { speaker, account, proposer: Proposer::Model, ..claim })
        };
        self.facts.into_iter().map(judge).collect()
    }
}

/// Lists every predicate in full, since a small model copies what it sees.
fn predicates(vocabulary: &Vocabulary) -> String {
    let is_open =
        |family: &&str| Predicate::new(family, "anything").is_ok_and(|new| vocabulary.definition(&new).is_some());
    let open: BTreeSet<_> = vocabulary.predicates().map(Predicate::family).filter(is_open).collect();
    format!(
        "The predicates: {}.\nThese families also take a topic of your own: {}.",
        Vec::from_iter(vocabulary.predicates().map(Predicate::as_str)).join(", "),
        Vec::from_iter(open).join(", ")
    )
}

fn text_of(chunk: &[Passage]) -> String {
    chunk.iter().map(|passage| passage.text.as_str()).collect()
}

/// The last heading of `earlier` and, if it ends inside a table, that table's header.
fn context(earlier: &str) -> String {
    let heading = earlier.lines().rev().find(|line| line.starts_with('#'));
    let header = earlier.lines().rev().take_while(|line| line.starts_with('|')).last();
    let lines = heading.into_iter().chain(header).map(|line| line.chars().take(MAX_CONTEXT_CHARACTERS).collect());
    lines.collect::<Vec<String>>().join("\n")
}

/// The quote comes first, so that a model has copied the words before it says what they mean.
fn schema() -> Value {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "number" }));
    let quantity = json!({
        "type": "object",
        "properties": { "number": number, "max": number, "unit": text },
        "required": ["number", "unit"],
    });
    let words = json!({ "type": "object", "properties": { "text": text }, "required": ["text"] });
    let fact = json!({
        "type": "object",
        "properties": {
            "verbatim_quote": text,
            "subject": text,
            "subject_type": { "type": "string", "enum": SubjectType::VARIANTS },
            "predicate": text,
            "value": { "anyOf": [quantity, words] },
            "modality": { "type": "string", "enum": Modality::VARIANTS },
            "condition": text,
            "period": text,
            "segment": text,
            "evidence_tier": { "type": "integer", "enum": [1, 2, 3, 4, 5] },
            "speaker": text,
            "account": text,
        },
        "required": ["verbatim_quote", "subject", "subject_type", "predicate", "value", "modality", "evidence_tier"],
    });
    json!({ "type": "object", "properties": { "facts": { "type": "array", "items": fact } }, "required": ["facts"] })
}
