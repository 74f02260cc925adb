//! What the board tells of a decision: the ruling, who was behind it, who dissented and who was missing.

use chrono::{DateTime, Utc};
use mcp_core::{ConfirmedVia, page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Decision, Vote};
use crate::rules::position::{Position, Protocol, Ruling, SplitReason, Status};
use crate::rules::tally::votes_needed;
use crate::rules::thread_name;

/// Where a decision stands and how it got there. Votes that are still sealed have no part in it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Dossier {
    /// The decision's id.
    pub id: i64,
    /// The question.
    pub title: String,
    /// What it concerns, as a reference.
    pub artifact: Option<String>,
    /// When it goes to another round.
    pub protocol: Protocol,
    /// The thread that holds its journal.
    pub thread: String,
    /// The seats that it opened with.
    pub heads: Vec<String>,
    /// Where it stands. A split waits for an arbiter.
    pub status: Status,
    /// The current or last round, from 1.
    pub round: u32,
    /// The seats whose votes are missing in this round.
    pub awaiting: Vec<String>,
    /// The outcome; null unless closed.
    pub ruling: Option<Ruling>,
    /// All the conditions that the seats behind the ruling attached, after those of an arbiter who ruled
    /// `conditional`.
    pub conditions: Vec<String>,
    /// The share of all seats behind the ruling, from 0 to 1: agreement, not a probability. Null while there is no
    /// ruling, or if the ruling names no position.
    pub confidence: Option<f64>,
    /// The last word of each seat that disagrees with the ruling. In a split, that of every seat.
    pub minority_report: Vec<Dissent>,
    /// The seats that are absent; `absences` says why.
    pub degraded: Vec<String>,
    /// Why each absent seat is absent.
    pub absences: Vec<Absence>,
    /// Each time that a seat voted otherwise than in the round before.
    pub mind_changes: Vec<MindChange>,
    /// Why it went to an arbiter; null if it never did.
    pub split_reason: Option<SplitReason>,
    /// The arbiter's ruling on a split.
    pub arbitration: Option<Arbitration>,
    /// Who cancelled it, and why.
    pub cancellation: Option<Cancellation>,
    /// How many seats a ruling needs.
    pub votes_needed: u32,
    /// Whether votes stay hidden until their round ends.
    pub sealed: bool,
    /// The most rounds that it may take.
    pub max_rounds: u32,
    /// The message that holds the context, for get_message.
    pub context_message_id: Option<i64>,
    /// Who opened it.
    pub created_by: String,
    /// When it opened.
    pub created_at: DateTime<Utc>,
    /// When it last changed.
    pub updated_at: DateTime<Utc>,
    /// When missing votes become absences.
    pub deadline_at: Option<DateTime<Utc>>,
    /// When it was closed or cancelled.
    pub closed_at: Option<DateTime<Utc>>,
    /// Every vote that is not still sealed, by round and seat.
    pub positions: Vec<RecordedPosition>,
}

/// One vote.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordedPosition {
    /// The seat.
    pub head: String,
    /// The round, from 1.
    pub round: u32,
    /// What it said.
    pub position: Position,
    /// The conditions that it attached.
    pub conditions: Vec<String>,
    /// The message that holds its reasoning. Null only in a dry run.
    pub message_id: Option<i64>,
}

/// The last word of a seat that did not carry the decision.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Dissent {
    /// The seat.
    pub head: String,
    /// What it said.
    pub position: Position,
    /// The conditions that it attached.
    pub conditions: Vec<String>,
    /// Its reasoning.
    pub body: String,
    /// The round in which it said so.
    pub round: u32,
    /// The message that holds the whole of it. Null only in a dry run.
    pub message_id: Option<i64>,
    /// Whether `body` was cut; get_message reads the rest.
    pub truncated: bool,
}

/// A seat that dropped out.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Absence {
    /// The seat.
    pub head: String,
    /// The first round that it missed.
    pub round: u32,
    /// What went wrong, in the program's or the provider's own words.
    pub cause: String,
}

/// A seat that voted otherwise than in the round before.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MindChange {
    /// The seat.
    pub head: String,
    /// The round of the new position.
    pub round: u32,
    /// Its position before.
    pub from: Position,
    /// Its position after.
    pub to: Position,
}

/// An arbiter's ruling on a split.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Arbitration {
    /// The arbiter.
    pub by: String,
    /// The ruling given, or `arbitrated` if none was.
    pub ruling: Ruling,
    /// The body of the arbiter's message.
    pub reasons: String,
    /// Whether `reasons` was cut; get_message reads the rest.
    pub truncated: bool,
    /// The arbiter's message.
    pub message_id: i64,
    /// How a person confirmed it.
    pub confirmed_via: ConfirmedVia,
    /// When it was given.
    pub at: DateTime<Utc>,
}

/// The withdrawal of a decision.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cancellation {
    /// Who cancelled it.
    pub by: String,
    /// The reason given.
    pub reason: String,
    /// When it was cancelled.
    pub at: DateTime<Utc>,
}

impl Dossier {
    /// One sentence on where the decision stands.
    pub fn summary(&self) -> String {
        let (seats, needed, round) = (self.heads.len(), self.votes_needed, self.round);
        let behind = (self.confidence.unwrap_or_default() * seats as f64).round();
        match (self.ruling, &self.arbitration, &self.cancellation) {
            (_, _, Some(cancellation)) => format!("Cancelled by {}.", cancellation.by),
            (Some(Ruling::Arbitrated), Some(arbitration), _) => format!("Closed by {}, with reasons.", arbitration.by),
            (Some(ruling), Some(arbitration), _) => format!("Ruling: {ruling}, by {} on a split.", arbitration.by),
            (Some(ruling), None, _) => format!("Ruling: {ruling}, by {behind} of {seats} seats."),
            _ if self.split_reason == Some(SplitReason::TooFewVotes) => {
                format!("Split: too few seats are left for the {needed} of {seats} that a ruling needs.")
            }
            _ if self.status == Status::Split => {
                format!("Split: no position has the {needed} of {seats} that it needs.")
            }
            _ => format!("Open: round {round} is waiting for {}.", self.awaiting.join(", ")),
        }
    }

    /// Cuts the long texts to equal shares of the room that the rest leaves on a page.
    pub(crate) fn cut_to_fit(mut self) -> Self {
        const ROOM: usize = 28_000;
        const LEAST_SHARE: usize = 200;
        // An arbiter's reasons for `conditional` are also the first condition, and so take two shares.
        let is_repeated = self.arbitration.as_ref().is_some_and(|it| it.ruling == Ruling::Conditional);
        if is_repeated {
            self.conditions.remove(0);
        }
        let texts: Vec<_> = self.long_texts().map(|(text, _)| std::mem::take(text)).collect();
        let shares = (texts.len() + usize::from(is_repeated)).max(1);
        let share = ROOM.saturating_sub(serde_json::json!(self).to_string().len()) / shares;
        for ((text, truncated), whole) in self.long_texts().zip(texts) {
            *text = whole;
            *truncated = page::cut(text, share.max(LEAST_SHARE));
        }
        if let Some(Arbitration { reasons, truncated, message_id, .. }) =
            self.arbitration.as_ref().filter(|_| is_repeated)
        {
            let rest =
                if *truncated { format!("… (cut: message {message_id} has all of it)") } else { String::new() };
            self.conditions.insert(0, format!("{reasons}{rest}"));
        }
        self
    }

    fn long_texts(&mut self) -> impl Iterator<Item = (&mut String, &mut bool)> {
        let dissents = self.minority_report.iter_mut().map(|dissent| (&mut dissent.body, &mut dissent.truncated));
        dissents.chain(self.arbitration.iter_mut().map(|it| (&mut it.reasons, &mut it.truncated)))
    }
}

impl Decision {
    pub(crate) fn dossier(&self) -> Dossier {
        let terms = &self.terms;
        let absences = self.absences();
        Dossier {
            id: self.id,
            title: terms.title.clone(),
            artifact: terms.artifact.clone(),
            protocol: terms.protocol,
            thread: thread_name::of_decision(self.id),
            heads: self.seats.iter().map(|seat| seat.name.clone()).collect(),
            status: self.status,
            round: self.round,
            awaiting: self.awaiting().map(|seat| seat.name.clone()).collect(),
            ruling: self.outcome.ruling,
            conditions: self.conditions(),
            confidence: self.ruled_position().map(|_| self.backing().count() as f64 / self.seats.len() as f64),
            minority_report: self.dissent().map(Dissent::of).collect(),
            degraded: absences.iter().map(|absence| absence.head.clone()).collect(),
            absences,
            mind_changes: self.votes_in_order().filter_map(|vote| self.mind_change(vote)).collect(),
            split_reason: self.outcome.split_reason,
            arbitration: self.outcome.arbitration.clone(),
            cancellation: self.outcome.cancellation.clone(),
            votes_needed: votes_needed(self.seats.len()) as u32,
            sealed: terms.sealed,
            max_rounds: terms.max_rounds,
            context_message_id: terms.context_message_id,
            created_by: terms.created_by.clone(),
            created_at: terms.created_at,
            updated_at: self.updated_at,
            deadline_at: terms.deadline_at,
            closed_at: self.closed_at,
            positions: self.votes_in_order().map(RecordedPosition::of).collect(),
        }
    }

    /// The shown votes, by round and then in the order of the seats.
    pub(crate) fn votes_in_order(&self) -> impl Iterator<Item = &Vote> {
        let mut votes: Vec<_> = self.shown_votes().collect();
        votes.sort_by_key(|vote| (vote.round, self.seats.iter().position(|seat| seat.name == vote.seat)));
        votes.into_iter()
    }

    pub(super) fn conditions(&self) -> Vec<String> {
        let arbiters = self.outcome.arbitration.iter().filter(|arbitration| arbitration.ruling == Ruling::Conditional);
        let arbiters = arbiters.map(|arbitration| arbitration.reasons.clone());
        arbiters.chain(self.conditions_behind(self.ruled_position())).collect()
    }

    /// What the seats that would back a ruling for `position` have attached.
    pub(crate) fn conditions_behind(&self, position: Option<Position>) -> Vec<String> {
        let mut conditions = Vec::new();
        for condition in self.behind(position).flat_map(|vote| &vote.answer.conditions) {
            if !conditions.contains(condition) {
                conditions.push(condition.clone());
            }
        }
        conditions
    }

    /// The last vote of each seat that is against the ruling, even if the seat has dropped out since.
    pub(super) fn dissent(&self) -> impl Iterator<Item = &Vote> {
        let is_counted = matches!(self.status, Status::Split | Status::Closed);
        self.last_votes().filter(move |vote| is_counted && Some(vote.answer.position) != self.ruled_position())
    }

    fn backing(&self) -> impl Iterator<Item = &Vote> {
        self.behind(self.ruled_position())
    }

    /// The last votes for `position`. A `yes` from round 1 does not back a ruling of round 2 that the seat missed.
    fn behind(&self, position: Option<Position>) -> impl Iterator<Item = &Vote> {
        let since = self.outcome.ruling_round.unwrap_or(1);
        self.last_votes().filter(move |vote| vote.round >= since && Some(vote.answer.position) == position)
    }

    fn ruled_position(&self) -> Option<Position> {
        self.outcome.ruling?.position()
    }

    pub(crate) fn last_votes(&self) -> impl Iterator<Item = &Vote> {
        let last_of = |name: &str| self.shown_votes().filter(|vote| vote.seat == name).max_by_key(|vote| vote.round);
        self.seats.iter().filter_map(move |seat| last_of(&seat.name))
    }

    fn mind_change(&self, vote: &Vote) -> Option<MindChange> {
        let from = self.vote_of(&vote.seat, vote.round.checked_sub(1)?)?.answer.position;
        let to = vote.answer.position;
        (from != to).then(|| MindChange { head: vote.seat.clone(), round: vote.round, from, to })
    }

    fn absences(&self) -> Vec<Absence> {
        let absent = self.seats.iter().filter_map(|seat| Some((seat, seat.absent_from.as_ref()?)));
        absent
            .map(|(seat, from)| Absence { head: seat.name.clone(), round: from.round, cause: from.cause.clone() })
            .collect()
    }
}

impl RecordedPosition {
    fn of(vote: &Vote) -> Self {
        Self {
            head: vote.seat.clone(),
            round: vote.round,
            position: vote.answer.position,
            conditions: vote.answer.conditions.clone(),
            message_id: vote.message_id,
        }
    }
}

impl Dissent {
    fn of(vote: &Vote) -> Self {
        let RecordedPosition { head, round, position, conditions, message_id } = RecordedPosition::of(vote);
        Self { head, position, conditions, body: vote.answer.reasoning.clone(), round, message_id, truncated: false }
    }
}
