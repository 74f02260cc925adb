//! The wording of what a decision writes in its thread.

use std::fmt::Write;

use strum::VariantArray;

use super::dossier::{Arbitration, Cancellation};
use super::{Decision, Seat, Terms, Vote};
use crate::rules::chain::{digest, seal};
use crate::rules::kind::Kind;
use crate::rules::position::{Position, Ruling, SplitReason};
use crate::rules::tally::{Ballot, votes_needed};

/// The author of the engine's own messages. Nobody else may write under it.
pub(crate) const ENGINE_NAME: &str = "magi";

// How the message that ends a decision begins. `verify` and clients rely on these.
pub(crate) const RULING: &str = "Ruling: ";
pub(super) const SPLIT: &str = "Split: ";
pub(super) const CANCELLED: &str = "Cancelled by ";
const TERMS: &str = "\n\nTerms: ";

/// A message that is yet to be stored.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) author: String,
    pub(crate) kind: Kind,
    pub(crate) body: String,
    pub(crate) artifact: Option<String>,
    /// The round of the author's vote that this message shows.
    shows_round: Option<u32>,
}

impl Entry {
    pub(crate) fn new(author: &str, kind: Kind, body: String, artifact: Option<String>) -> Self {
        Self { author: author.to_owned(), kind, body, artifact, shows_round: None }
    }

    fn result(body: String) -> Self {
        Self::new(ENGINE_NAME, Kind::Result, body, None)
    }
}

impl Decision {
    /// Notes the id under which one of this decision's entries was stored.
    pub(crate) fn stored_as(&mut self, entry: &Entry, message_id: i64) {
        match (entry.kind, &mut self.outcome.arbitration) {
            (Kind::Context, _) => self.terms.context_message_id = Some(message_id),
            (Kind::Arbitration, Some(arbitration)) => arbitration.message_id = message_id,
            _ => {}
        }
        let is_shown = |vote: &&mut Vote| vote.seat == entry.author && Some(vote.round) == entry.shows_round;
        if let Some(vote) = self.votes.iter_mut().find(is_shown) {
            vote.message_id = Some(message_id);
        }
    }
}

/// Opens a decision. `verify` compares stored messages with this text, so it must never change.
pub(super) fn question(decision: &Decision, has_context: bool) -> Entry {
    let mut question = question_without_terms(decision);
    let _ = write!(question.body, "{TERMS}{}", terms_hash(decision, has_context));
    question
}

/// How version 0.1.0 opened a decision. It ends in a full stop and [`question`] in a hash, so no change to a decision
/// makes the one pass for the other.
pub(super) fn question_without_terms(decision: &Decision) -> Entry {
    let terms = &decision.terms;
    let names: Vec<_> = decision.seats.iter().map(|seat| seat.name.as_str()).collect();
    let mut body = format!(
        "{}\n\nSeats: {}. A ruling needs {} of {}. Protocol: {}, with {} votes.",
        terms.title,
        names.join(", "),
        votes_needed(names.len()),
        names.len(),
        terms.protocol,
        if terms.sealed { "sealed" } else { "open" },
    );
    if let Some(deadline) = terms.deadline_at {
        let _ = write!(body, " Deadline: {}.", deadline.format("%Y-%m-%d %H:%M:%S UTC"));
    }
    Entry::new(&terms.created_by, Kind::Question, body, terms.artifact.clone())
}

/// A hash of all that is fixed when a decision opens and that its first message does not give beyond doubt.
fn terms_hash(decision: &Decision, has_context: bool) -> String {
    // Every field is named, so that one which is added cannot be left out unnoticed.
    let Terms {
        title,
        max_rounds,
        folder,
        artifact: _,
        protocol: _,
        sealed: _,
        created_by: _,
        context_message_id: _,
        created_at: _,
        deadline_at: _,
    } = &decision.terms;
    let (max_rounds, has_context) = (max_rounds.to_string(), has_context.to_string());
    let terms = [Some("magi-board terms 1"), Some(title), Some(&max_rounds), folder.as_deref(), Some(&has_context)];
    let seats = decision.seats.iter().flat_map(|Seat { name, persona, seat_type, fingerprint, absent_from: _ }| {
        [Some(name.as_str()), Some(persona), Some(seat_type.as_str()), fingerprint.as_deref()]
    });
    digest(terms.into_iter().chain(seats))
}

pub(super) fn context(decision: &Decision, context: String) -> Entry {
    Entry::new(&decision.terms.created_by, Kind::Context, context, decision.terms.artifact.clone())
}

/// Says that a seat has voted, in words whose length does not depend on the vote.
pub(super) fn sealed_vote(decision_id: i64, vote: &Vote) -> Option<Entry> {
    let seal = seal(decision_id, vote.round, &vote.seat, &vote.answer, vote.salt.as_ref()?);
    Some(Entry::new(&vote.seat, Kind::Position, format!("Voted in round {}. Seal: {seal}", vote.round), None))
}

/// Shows a vote. `verify` compares stored messages with this text, so it must never change.
pub(super) fn vote(decision_id: i64, vote: &Vote) -> Entry {
    let mut body = format!("Round {}: {}\n", vote.round, vote.answer.position);
    for condition in &vote.answer.conditions {
        let _ = writeln!(body, "Condition: {condition}");
    }
    let _ = write!(body, "\n{}", vote.answer.reasoning);
    if let Some(salt) = &vote.salt {
        let seal = seal(decision_id, vote.round, &vote.seat, &vote.answer, salt);
        let _ = write!(body, "\n\nSeal: {seal} Salt: {salt}");
    }
    Entry { shows_round: Some(vote.round), ..Entry::new(&vote.seat, Kind::Position, body, None) }
}

/// A message without the hashes that are there for `verify`. A sealed vote says nothing.
pub(crate) fn what_was_said(kind: Kind, body: &str) -> Option<&str> {
    let is_hex = |word: &str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let before = |label| {
        let split = body.rsplit_once(label).filter(|(_, hashes)| hashes.split(" Salt: ").all(is_hex));
        split.map_or(body, |(said, _)| said)
    };
    match kind {
        Kind::Question => Some(before(TERMS)),
        Kind::Position => body.starts_with("Round ").then(|| before("\n\nSeal: ")),
        _ => Some(body),
    }
}

/// The parts of the message that shows a vote.
#[cfg(feature = "web")]
pub(crate) struct VoteText<'a> {
    pub(crate) round: &'a str,
    pub(crate) position: Position,
    pub(crate) conditions: Vec<&'a str>,
    pub(crate) reasoning: &'a str,
}

/// Reads back what [`vote`] wrote, or the start of it. A sealed vote has no parts.
#[cfg(feature = "web")]
pub(crate) fn read_vote(body: &str) -> Option<VoteText<'_>> {
    let said = what_was_said(Kind::Position, body)?;
    let (heading, reasoning) = said.split_once("\n\n").unwrap_or((said, ""));
    let (round, position) = heading.lines().next()?.strip_prefix("Round ")?.split_once(": ")?;
    let conditions = heading.lines().filter_map(|line| line.strip_prefix("Condition: ")).collect();
    Some(VoteText { round, position: position.parse().ok()?, conditions, reasoning })
}

/// `verify` compares stored messages with this text, so it must never change.
pub(super) fn absence(seat: &Seat) -> Option<Entry> {
    let absent = seat.absent_from.as_ref()?;
    Some(Entry::result(format!("{}{}: {}", absent_from(seat), absent.round, absent.cause)))
}

pub(super) fn absent_from(seat: &Seat) -> String {
    format!("{} is absent from round ", seat.name)
}

pub(super) fn next_round(decision: &Decision) -> Entry {
    let round = decision.round;
    Entry::result(format!("{}{}. Round {} is open.", round_ended(round), counts_in_words(decision, round), round + 1))
}

/// How the message between two rounds begins. `verify` compares stored messages with this text.
pub(super) fn round_ended(round: u32) -> String {
    format!("Round {round} ended with ")
}

pub(super) fn ruled(decision: &Decision, position: Position, round: u32) -> Entry {
    let mut body = format!("{}ended with {}.", ruled_in(position.into(), round), counts_in_words(decision, round));
    if round < decision.round {
        body.push_str(" Too few seats were left for a later majority, so that one stands.");
    }
    let dissenters: Vec<_> =
        decision.dissent().map(|vote| format!("{} ({})", vote.seat, vote.answer.position)).collect();
    if !dissenters.is_empty() {
        let _ = write!(body, " Dissent: {}.", dissenters.join(", "));
    }
    let conditions = decision.conditions();
    if !conditions.is_empty() {
        let _ = write!(body, "\n\nConditions:\n- {}", conditions.join("\n- "));
    }
    Entry::result(body)
}

pub(super) fn split(decision: &Decision, reason: SplitReason) -> Entry {
    Entry::result(format!(
        "{}Round {} ended with {}, and a ruling needs {} of {}. An arbiter must rule.",
        split_because(reason),
        decision.round,
        counts_in_words(decision, decision.round),
        votes_needed(decision.seats.len()),
        decision.seats.len(),
    ))
}

/// How a split's message begins. `verify` compares stored messages with this text, so it must never change.
pub(super) fn split_because(reason: SplitReason) -> String {
    match reason {
        SplitReason::NoMajority => format!("{SPLIT}there is no majority. "),
        SplitReason::TooFewVotes => format!("{SPLIT}too few seats are left for a majority. "),
    }
}

pub(super) fn reasons(arbitration: &Arbitration, artifact: Option<String>) -> Entry {
    Entry::new(&arbitration.by, Kind::Arbitration, arbitration.reasons.clone(), artifact)
}

/// `verify` compares stored messages with this text, so it must never change.
pub(super) fn arbitrated(Arbitration { ruling, by, confirmed_via, .. }: &Arbitration) -> Entry {
    Entry::result(format!("{RULING}{ruling}. Arbitrated by {by}, confirmed via {confirmed_via}."))
}

/// How the seats' ruling begins. `verify` compares stored messages with this text, so it must never change.
pub(super) fn ruled_in(ruling: Ruling, round: u32) -> String {
    format!("{RULING}{ruling}. Round {round} ")
}

/// `verify` compares stored messages with this text, so it must never change.
pub(super) fn cancelled(cancellation: &Cancellation) -> Entry {
    Entry::result(format!("{CANCELLED}{}: {}", cancellation.by, cancellation.reason))
}

/// For example "2 yes, 1 absent".
fn counts_in_words(decision: &Decision, round: u32) -> String {
    let positions = Position::VARIANTS.iter().map(|position| (Ballot::Cast(*position), position.as_str()));
    let counts =
        positions.chain([(Ballot::Absent, "absent"), (Ballot::Pending, "yet to vote")]).filter_map(|(it, word)| {
            let count = decision.ballots(round).filter(|ballot| *ballot == it).count();
            (count > 0).then(|| format!("{count} {word}"))
        });
    counts.collect::<Vec<_>>().join(", ")
}
