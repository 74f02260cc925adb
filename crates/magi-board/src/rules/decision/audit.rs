//! Checks that every field of a decision is what its hash-chained journal says.

use chrono::{DateTime, Utc};

use super::dossier::Arbitration;
use super::journal::{self, CANCELLED, ENGINE_NAME, Entry, RULING, SPLIT};
use super::{Decision, Outcome, Seat, Vote};
use crate::rules::answer::Answer;
use crate::rules::chain::{Break, Link};
use crate::rules::kind::Kind;
use crate::rules::position::Status;

/// How much of a decision its journal vouches for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vouched {
    Wholly,
    /// Version 0.1.0 opened it, and wrote no hash of its terms.
    ExceptTerms,
}

/// The fields that only the hash of the terms covers.
pub(crate) const ONLY_IN_TERMS: [&str; 5] =
    ["max_rounds", "folder", "seats.persona", "seats.type", "seats.fingerprint"];

/// A decision beside all the messages of its thread.
struct Comparison<'a> {
    decision: &'a Decision,
    journal: &'a [Link<'a>],
}

impl Decision {
    /// Compares the decision with all the messages of its thread.
    pub(crate) fn agrees_with(&self, journal: &[Link<'_>]) -> Result<Vouched, Break> {
        let comparison = Comparison { decision: self, journal };
        let vouched = comparison.opening()?;
        comparison.votes()?;
        comparison.absences()?;
        comparison.outcome()?;
        comparison.progress()?;
        Ok(vouched)
    }
}

impl<'a> Comparison<'a> {
    fn opening(&self) -> Result<Vouched, Break> {
        const FIXED: &str = "its title, artifact, seats or terms";
        let (decision, terms) = (self.decision, &self.decision.terms);
        let Some(first) = self.journal.first() else { return Err(self.difference(None, FIXED)) };
        let is = |asked: Entry| is_same(first, &asked) && first.content.artifact == asked.artifact.as_deref();
        // A post can also be of the kind `contexto`, but only the opening writes two messages at one instant.
        let second = self.journal.get(1).filter(|second| {
            let (first, second) = (first.content, second.content);
            second.kind == Kind::Context.as_str()
                && (second.author, second.artifact, second.created_at_ms)
                    == (first.author, first.artifact, first.created_at_ms)
        });
        let (vouched, context) = if is(journal::question(decision, true)) {
            (Vouched::Wholly, second)
        } else if is(journal::question(decision, false)) {
            (Vouched::Wholly, None)
        } else if is(journal::question_without_terms(decision)) {
            (Vouched::ExceptTerms, second)
        } else {
            return Err(self.difference(Some(first.id), FIXED));
        };
        let context_id = context.map(|context| context.id);
        self.require(terms.context_message_id == context_id, context_id.or(terms.context_message_id), "its context")?;
        self.require(is_at(first, terms.created_at), Some(first.id), "the time of its opening")?;
        // The message gives the deadline to the second, and it lies a whole number of seconds after the opening.
        let is_whole = terms.deadline_at.is_none_or(|deadline| (deadline - terms.created_at).subsec_nanos() == 0);
        self.require(is_whole, Some(first.id), "its deadline").map(|()| vouched)
    }

    fn votes(&self) -> Result<(), Break> {
        let votes = &self.decision.votes;
        for vote in votes {
            let what = format!("the vote of {} in round {}", vote.seat, vote.round);
            self.require(self.has_vote(vote), vote.message_id, &what)?;
        }
        let n_messages =
            votes.iter().map(|vote| usize::from(vote.salt.is_some()) + usize::from(vote.message_id.is_some()));
        self.require(self.of_kind(Kind::Position).count() == n_messages.sum::<usize>(), None, "the number of votes")
    }

    fn has_vote(&self, vote: &Vote) -> bool {
        let Decision { id, terms, .. } = self.decision;
        // The journal has conditions one to a line, so it could not tell `["a", "b"]` from `["a\nb"]`.
        let Answer { position, reasoning, conditions } = &vote.answer;
        let is_well_formed = Answer::new(*position, reasoning, conditions).is_ok_and(|answer| answer == vote.answer);
        let has_its_seal = match journal::sealed_vote(*id, vote) {
            Some(sealed) => terms.sealed && self.of_kind(Kind::Position).any(|link| is_same(link, &sealed)),
            None => !terms.sealed,
        };
        let is_shown_as_cast = match vote.message_id {
            Some(message_id) => self.has(message_id, &journal::vote(*id, vote)),
            None => !self.decision.is_shown(vote),
        };
        is_well_formed && has_its_seal && is_shown_as_cast
    }

    fn absences(&self) -> Result<(), Break> {
        self.decision.seats.iter().try_for_each(|seat: &Seat| {
            let recorded = self.result_that_begins(&journal::absent_from(seat));
            let is_as_recorded =
                recorded.map(|link| link.content.body) == journal::absence(seat).as_ref().map(|it| it.body.as_str());
            self.require(is_as_recorded, recorded.map(|link| link.id), &format!("the absence of {}", seat.name))
        })
    }

    /// The messages that end the voting and the decision must be just those that the outcome calls for.
    fn outcome(&self) -> Result<(), Break> {
        let Decision { status, outcome, closed_at, .. } = self.decision;
        let Outcome { ruling, ruling_round, split_reason, arbitration, cancellation } = outcome;
        let is_ending =
            |link: &&Link<'_>| [RULING, SPLIT, CANCELLED].iter().any(|it| link.content.body.starts_with(it));
        let endings: Vec<_> = self.of_kind(Kind::Result).filter(is_ending).collect();
        let last_id = endings.last().map(|last| last.id);
        let after_split = match (split_reason, endings.as_slice()) {
            (None, all) => all,
            (Some(reason), [split, rest @ ..]) if split.content.body.starts_with(&journal::split_because(*reason)) => {
                rest
            }
            (Some(_), _) => return Err(self.difference(last_id, "its outcome")),
        };
        let is_as_recorded = match (status, after_split, ruling, ruling_round, arbitration, cancellation) {
            (Status::Open, [], None, None, None, None) => split_reason.is_none(),
            (Status::Split, [], None, None, None, None) => split_reason.is_some(),
            (Status::Closed, [end], Some(ruling), Some(round), None, None) => {
                end.content.body.starts_with(&journal::ruled_in(*ruling, *round))
            }
            (Status::Closed, [end], Some(ruling), None, Some(arbitration), None) => {
                self.require(self.has_arbitration(arbitration, end), Some(end.id), "its arbitration")?;
                arbitration.ruling == *ruling
            }
            (Status::Cancelled, [end], None, None, None, Some(cancellation)) => {
                is_same(end, &journal::cancelled(cancellation)) && is_at(end, cancellation.at)
            }
            _ => false,
        };
        self.require(is_as_recorded, last_id, "its outcome")?;
        let ended_at = after_split.last().map(|end| end.content.created_at_ms);
        self.require(closed_at.map(|at| at.timestamp_millis()) == ended_at, last_id, "the time of its end")
    }

    fn has_arbitration(&self, arbitration: &Arbitration, end: &Link<'_>) -> bool {
        let before_end = self.journal.iter().take_while(|link| link.id != end.id).last();
        let are_its_reasons =
            |link: &Link<'_>| link.id == arbitration.message_id && is_same(link, &journal::reasons(arbitration, None));
        before_end.is_some_and(are_its_reasons)
            && is_same(end, &journal::arbitrated(arbitration))
            && is_at(end, arbitration.at)
            && !arbitration.truncated
    }

    /// The round that it has reached, and when it last moved.
    fn progress(&self) -> Result<(), Break> {
        let Decision { round, updated_at, .. } = self.decision;
        let current = (1..).find(|round| self.result_that_begins(&journal::round_ended(*round)).is_none());
        self.require(current == Some(*round), None, "its round")?;
        let moves = self.journal.iter().take(1).chain(self.of_kind(Kind::Position)).chain(self.of_kind(Kind::Result));
        let last = moves.max_by_key(|link| link.number);
        let is_as_recorded = last.is_some_and(|last| is_at(last, *updated_at));
        self.require(is_as_recorded, last.map(|last| last.id), "the time of its last change")
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Link<'a>> {
        let is_right_author = move |author: &str| (author == ENGINE_NAME) == (kind == Kind::Result);
        self.journal
            .iter()
            .filter(move |link| link.content.kind == kind.as_str() && is_right_author(link.content.author))
    }

    fn result_that_begins(&self, start: &str) -> Option<&'a Link<'a>> {
        self.of_kind(Kind::Result).find(|link| link.content.body.starts_with(start))
    }

    fn has(&self, id: i64, entry: &Entry) -> bool {
        self.journal.iter().any(|link| link.id == id && is_same(link, entry))
    }

    fn require(&self, holds: bool, message_id: Option<i64>, what: &str) -> Result<(), Break> {
        if holds { Ok(()) } else { Err(self.difference(message_id, what)) }
    }

    fn difference(&self, message_id: Option<i64>, what: &str) -> Break {
        Break { message_id, problem: format!("decision {} differs from its journal in {what}", self.decision.id) }
    }
}

fn is_same(link: &Link<'_>, entry: &Entry) -> bool {
    (link.content.kind, link.content.author, link.content.body) == (entry.kind.as_str(), &entry.author, &entry.body)
}

fn is_at(link: &Link<'_>, time: DateTime<Utc>) -> bool {
    link.content.created_at_ms == time.timestamp_millis() && time.timestamp_subsec_nanos().is_multiple_of(1_000_000)
}
