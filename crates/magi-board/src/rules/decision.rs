//! A decision's state, and what changes it: a vote, an absence, an arbitration or a cancellation. Each change also
//! words the messages that the journal must get.

pub(crate) mod audit;
pub(crate) mod dossier;
pub(crate) mod journal;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::dossier::{Arbitration, Cancellation};
pub(crate) use self::journal::{ENGINE_NAME, Entry};
use super::answer::Answer;
use super::position::{Action, Protocol, Ruling, SplitReason, Status};
use super::tally::{Ballot, Majority, Step, Tally};

#[derive(Debug, Clone)]
pub(crate) struct Decision {
    pub(crate) id: i64,
    pub(crate) terms: Terms,
    pub(crate) seats: Vec<Seat>,
    pub(crate) status: Status,
    pub(crate) round: u32,
    pub(crate) votes: Vec<Vote>,
    pub(crate) outcome: Outcome,
    pub(crate) updated_at: DateTime<Utc>,
    pub(crate) closed_at: Option<DateTime<Utc>>,
    /// The messages that changes have added since it was loaded, which are yet to be stored.
    pub(crate) new_entries: Vec<Entry>,
}

/// What is fixed when a decision opens.
#[derive(Debug, Clone)]
pub(crate) struct Terms {
    pub(crate) title: String,
    pub(crate) artifact: Option<String>,
    pub(crate) protocol: Protocol,
    pub(crate) sealed: bool,
    pub(crate) max_rounds: u32,
    pub(crate) created_by: String,
    /// Where its programs run.
    pub(crate) folder: Option<String>,
    pub(crate) context_message_id: Option<i64>,
    pub(crate) created_at: DateTime<Utc>,
    pub(crate) deadline_at: Option<DateTime<Utc>>,
}

/// How a seat gets its vote.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[schemars(transform = super::position::names_only)]
pub enum SeatType {
    /// It votes by itself, through the tools or the pages.
    #[default]
    External,
    /// The relay runs a program.
    Command,
    /// The relay asks a model's API.
    Api,
}

impl SeatType {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A seat as it was when the decision opened.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) name: String,
    pub(crate) persona: String,
    #[serde(rename = "type")]
    pub(crate) seat_type: SeatType,
    /// Identifies how its head is run. The command itself is not kept: a process runs only what its own settings name.
    pub(crate) fingerprint: Option<String>,
    pub(crate) absent_from: Option<AbsentFrom>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AbsentFrom {
    pub(crate) round: u32,
    pub(crate) cause: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Vote {
    pub(crate) seat: String,
    pub(crate) round: u32,
    pub(crate) answer: Answer,
    /// Only a sealed vote has one.
    pub(crate) salt: Option<String>,
    /// The message that shows the vote, once it is shown.
    pub(crate) message_id: Option<i64>,
}

/// How the voting ended, as far as it has.
#[derive(Debug, Clone, Default)]
pub(crate) struct Outcome {
    pub(crate) ruling: Option<Ruling>,
    /// The round whose majority is the ruling.
    pub(crate) ruling_round: Option<u32>,
    pub(crate) split_reason: Option<SplitReason>,
    pub(crate) arbitration: Option<Arbitration>,
    pub(crate) cancellation: Option<Cancellation>,
}

/// Why a vote cannot be counted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Refusal {
    NotOpen,
    NotASeat,
    WrongRound,
    AlreadyVoted,
    Absent { cause: String },
}

impl Decision {
    /// Opens round 1. Seats that are absent from the start may end it at once.
    pub(crate) fn open(id: i64, terms: Terms, seats: Vec<Seat>, context: Option<String>) -> Self {
        let now = terms.created_at;
        let mut decision = Self {
            id,
            terms,
            seats,
            status: Status::Open,
            round: 1,
            votes: Vec::new(),
            outcome: Outcome::default(),
            updated_at: now,
            closed_at: None,
            new_entries: Vec::new(),
        };
        let mut entries = vec![journal::question(&decision, context.is_some())];
        entries.extend(context.map(|context| journal::context(&decision, context)));
        entries.extend(decision.seats.iter().filter_map(journal::absence));
        decision.new_entries = entries;
        decision.advance(now);
        decision
    }

    /// The seats whose votes are missing in the current round.
    pub(crate) fn awaiting(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| self.status == Status::Open && self.ballot(seat, self.round) == Ballot::Pending)
    }

    pub(crate) fn seat(&self, name: &str) -> Option<&Seat> {
        self.seats.iter().find(|seat| seat.name == name)
    }

    /// The votes that anyone may see. Everything that leaves the board is built from these.
    pub(crate) fn shown_votes(&self) -> impl DoubleEndedIterator<Item = &Vote> {
        self.votes.iter().filter(|vote| self.is_shown(vote))
    }

    pub(crate) fn is_overdue(&self, now: DateTime<Utc>) -> bool {
        self.status == Status::Open && self.terms.deadline_at.is_some_and(|deadline| deadline <= now)
    }

    pub(crate) fn may_vote(&self, name: &str, round: Option<u32>) -> Result<(), Refusal> {
        let seat = self.seat(name).ok_or(Refusal::NotASeat)?;
        if self.status != Status::Open {
            return Err(Refusal::NotOpen);
        }
        if round.is_some_and(|round| round != self.round) {
            return Err(Refusal::WrongRound);
        }
        if let Some(absent) = &seat.absent_from {
            return Err(Refusal::Absent { cause: absent.cause.clone() });
        }
        if self.ballot(seat, self.round) == Ballot::Pending { Ok(()) } else { Err(Refusal::AlreadyVoted) }
    }

    /// Counts a vote. The first entry that it adds is the vote's own.
    pub(crate) fn cast(
        &mut self,
        name: &str,
        round: Option<u32>,
        answer: Answer,
        salt: String,
        now: DateTime<Utc>,
    ) -> Result<Action, Refusal> {
        self.may_vote(name, round)?;
        let salt = self.terms.sealed.then_some(salt);
        let vote = Vote { seat: name.to_owned(), round: self.round, answer, salt, message_id: None };
        self.new_entries.push(journal::sealed_vote(self.id, &vote).unwrap_or_else(|| journal::vote(self.id, &vote)));
        self.votes.push(vote);
        Ok(self.advance(now))
    }

    /// Gives up on a seat, if its vote in `round` is still missing.
    #[cfg(any(feature = "relay", test))]
    pub(crate) fn give_up_on(&mut self, name: &str, round: u32, cause: &str, now: DateTime<Utc>) {
        if self.may_vote(name, Some(round)).is_ok() {
            self.mark_absent(name, cause);
            self.advance(now);
        }
    }

    /// Makes every seat that is still awaited absent, if the deadline has passed.
    pub(crate) fn expire(&mut self, now: DateTime<Utc>) {
        if !self.is_overdue(now) {
            return;
        }
        for name in self.awaiting().map(|seat| seat.name.clone()).collect::<Vec<_>>() {
            self.mark_absent(&name, "the deadline passed before it voted");
        }
        self.advance(now);
    }

    /// Closes a split. The first entry that it adds is the arbiter's own message.
    pub(crate) fn arbitrate(&mut self, arbitration: Arbitration, artifact: Option<String>) {
        self.outcome.ruling = Some(arbitration.ruling);
        self.end(Status::Closed, arbitration.at);
        self.new_entries.extend([journal::reasons(&arbitration, artifact), journal::arbitrated(&arbitration)]);
        self.outcome.arbitration = Some(arbitration);
    }

    pub(crate) fn cancel(&mut self, cancellation: Cancellation) {
        if self.status == Status::Open {
            self.unseal_round();
        }
        self.end(Status::Cancelled, cancellation.at);
        self.new_entries.push(journal::cancelled(&cancellation));
        self.outcome.cancellation = Some(cancellation);
    }

    fn is_shown(&self, vote: &Vote) -> bool {
        !self.terms.sealed || self.status != Status::Open || vote.round < self.round
    }

    fn mark_absent(&mut self, name: &str, cause: &str) {
        for seat in self.seats.iter_mut().filter(|seat| seat.name == name) {
            seat.absent_from = Some(AbsentFrom { round: self.round, cause: cause.to_owned() });
            self.new_entries.extend(journal::absence(seat));
        }
    }

    fn advance(&mut self, now: DateTime<Utc>) -> Action {
        self.updated_at = now;
        let step = self.tally(now).next_step();
        if step != Step::Wait {
            self.unseal_round();
        }
        match step {
            Step::Wait => {}
            Step::NextRound => {
                self.new_entries.push(journal::next_round(self));
                self.round += 1;
            }
            Step::Close(Majority { position, round }) => {
                self.outcome.ruling = Some(position.into());
                self.outcome.ruling_round = Some(round);
                self.end(Status::Closed, now);
                self.new_entries.push(journal::ruled(self, position, round));
            }
            Step::Split(reason) => {
                self.outcome.split_reason = Some(reason);
                self.status = Status::Split;
                self.new_entries.push(journal::split(self, reason));
            }
        }
        step.action()
    }

    fn end(&mut self, status: Status, now: DateTime<Utc>) {
        self.status = status;
        self.updated_at = now;
        self.closed_at = Some(now);
    }

    fn unseal_round(&mut self) {
        if self.terms.sealed {
            let votes = self.seats.iter().filter_map(|seat| self.vote_of(&seat.name, self.round));
            let entries: Vec<_> = votes.map(|vote| journal::vote(self.id, vote)).collect();
            self.new_entries.extend(entries);
        }
    }

    fn tally(&self, now: DateTime<Utc>) -> Tally {
        Tally {
            protocol: self.terms.protocol,
            max_rounds: self.terms.max_rounds,
            rounds: (1..=self.round).map(|round| self.ballots(round).collect()).collect(),
            out_of_time: self.is_overdue(now),
        }
    }

    fn ballots(&self, round: u32) -> impl Iterator<Item = Ballot> {
        self.seats.iter().map(move |seat| self.ballot(seat, round))
    }

    fn ballot(&self, seat: &Seat, round: u32) -> Ballot {
        match self.vote_of(&seat.name, round) {
            Some(vote) => Ballot::Cast(vote.answer.position),
            None if seat.absent_from.as_ref().is_some_and(|absent| absent.round <= round) => Ballot::Absent,
            None => Ballot::Pending,
        }
    }

    fn vote_of(&self, seat: &str, round: u32) -> Option<&Vote> {
        self.votes.iter().find(|vote| vote.seat == seat && vote.round == round)
    }
}

#[cfg(test)]
pub(crate) mod tests;
