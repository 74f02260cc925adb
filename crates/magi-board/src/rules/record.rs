//! A decision with every seat's reasoning in every round.

use serde::Serialize;

use super::decision::dossier::Dossier;
use super::decision::{Decision, SeatType};
use super::position::{Position, Status};

/// A decision with all that its seats said. Votes that are still sealed have no part in it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// Where the decision stands.
    pub dossier: Dossier,
    /// Each seat's part in it, in the order of `dossier.heads`.
    pub seats: Vec<SeatRecord>,
}

/// One seat's part in a decision.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SeatRecord {
    /// The seat's name.
    pub name: String,
    /// Its persona when the decision opened.
    pub persona: String,
    /// How it gets its vote.
    #[serde(rename = "type")]
    pub seat_type: SeatType,
    /// What it did in each round so far.
    pub rounds: Vec<Participation>,
}

/// What one seat did in one round.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Participation {
    /// Its vote is missing, and the round is open.
    Awaited,
    /// It has voted, and the vote is hidden until the round ends.
    Sealed,
    /// It had dropped out.
    Absent,
    /// The decision ended before it voted.
    Unheard,
    /// It voted.
    #[non_exhaustive]
    Voted {
        /// What it said.
        position: Position,
        /// The conditions that it attached.
        conditions: Vec<String>,
        /// Why it said so.
        reasoning: String,
        /// Its position in the round before, if that was another.
        changed_from: Option<Position>,
    },
}

impl Decision {
    pub(crate) fn record(&self) -> Record {
        let dossier = self.dossier();
        let seats = self.seats.iter().map(|seat| SeatRecord {
            name: seat.name.clone(),
            persona: seat.persona.clone(),
            seat_type: seat.seat_type,
            rounds: (1..=self.round).map(|round| self.participation(&dossier, &seat.name, round)).collect(),
        });
        Record { seats: seats.collect(), dossier }
    }

    fn participation(&self, dossier: &Dossier, seat: &str, round: u32) -> Participation {
        if let Some(vote) = self.shown_votes().find(|vote| vote.seat == seat && vote.round == round) {
            let change = dossier.mind_changes.iter().find(|change| change.head == seat && change.round == round);
            Participation::Voted {
                position: vote.answer.position,
                conditions: vote.answer.conditions.clone(),
                reasoning: vote.answer.reasoning.clone(),
                changed_from: change.map(|change| change.from),
            }
        } else if dossier.degraded.iter().any(|absent| absent == seat) {
            Participation::Absent
        } else if dossier.awaiting.iter().any(|awaited| awaited == seat) {
            Participation::Awaited
        } else if self.status == Status::Open {
            Participation::Sealed
        } else {
            Participation::Unheard
        }
    }
}

impl Participation {
    /// The position, or what stands in its place.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Awaited => "awaited",
            Self::Sealed => "sealed",
            Self::Absent => "absent",
            Self::Unheard => "no vote",
            Self::Voted { position, .. } => position.as_str(),
        }
    }
}
