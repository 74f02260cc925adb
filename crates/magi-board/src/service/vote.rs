//! Casts a seat's vote.

use mcp_core::arguments::validated;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Board;
use super::authors::Names;
use crate::rules::answer::{Answer, MAX_BODY_BYTES, MAX_CONDITION_CHARS, MAX_CONDITIONS, NotAVote};
use crate::rules::decision::{Decision, Refusal};
use crate::rules::position::{Action, Position};
use crate::store::decisions;
use crate::{codes, roles};
use mcp_core::spelling::suggestion;

/// A seat's vote.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CastPosition {
    /// The decision's id.
    #[schemars(range(min = 1))]
    pub decision_id: i64,
    /// The seat that votes. A caller who is bound to a name may leave it out.
    #[schemars(length(max = 200))]
    pub author: Option<String>,
    /// The vote. `conditional` is yes only if `conditions` are met; `info` is "cannot decide without more information".
    pub position: Position,
    /// The reasoning.
    #[schemars(length(min = 1), extend("x-max-bytes" = MAX_BODY_BYTES))]
    pub body: String,
    /// What must be done, one to an item. `conditional` needs at least one.
    #[serde(default)]
    #[schemars(length(max = MAX_CONDITIONS), inner(length(max = MAX_CONDITION_CHARS)))]
    pub conditions: Vec<String>,
    /// The round that the vote is meant for. Give it, so that a late vote is refused and not counted in the next.
    #[schemars(range(min = 1))]
    pub round: Option<u32>,
    /// Check everything and show the effect, but store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments return the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A vote that was counted.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cast {
    /// The message that records the vote; null in a dry run.
    pub message_id: Option<i64>,
    /// What the vote set off. Null only in a dry run that would end a sealed round, as it would betray the other votes.
    pub action: Option<Action>,
    /// The round in which it was counted.
    pub round: u32,
    /// Whether nothing was stored, because this was a dry run.
    pub dry_run: bool,
    /// Whether this is the result of an earlier call with the same key.
    pub replayed: bool,
}

impl CastPosition {
    /// A vote in the current round, under the caller's own name.
    pub fn new(decision_id: i64, position: Position, body: impl Into<String>) -> Self {
        Self {
            decision_id,
            author: None,
            position,
            body: body.into(),
            conditions: Vec::new(),
            round: None,
            dry_run: false,
            idempotency_key: None,
        }
    }

    /// Names the seat, which a caller who is bound to no name must do.
    #[must_use]
    pub fn by(self, seat: impl Into<String>) -> Self {
        Self { author: Some(seat.into()), ..self }
    }
}

impl Board {
    /// Counts a seat's vote, and ends the round if it was the last one missing.
    pub async fn cast_position(&self, caller: &Caller, request: CastPosition) -> Result<Cast> {
        caller.require(roles::VOTE)?;
        let request = validated(request)?;
        let answer = Answer::new(request.position, &request.body, &request.conditions).map_err(incomplete)?;
        let once = Once::new(caller, "cast_position", &request);
        let (mut transaction, mut decision) = self.begin_change(request.decision_id).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let seat = self.voter(caller, &request, &decision)?;
        let (round, salt) = (decision.round, format!("{:032x}", rand::random::<u128>()));
        let turn = self.head_turn.filter(|(id, _)| *id == decision.id).map(|(_, round)| round);
        let action = decision
            .cast(&seat, request.round.or(turn), answer, salt, now())
            .map_err(|refusal| refused(refusal, &decision, &seat))?;
        if request.dry_run {
            let action = Some(action).filter(|action| *action == Action::Wait || !decision.terms.sealed);
            return Ok(Cast { message_id: None, action, round, dry_run: true, replayed: false });
        }
        let message_id = decisions::save(&mut transaction, &mut decision).await?.first().copied();
        once.commit(transaction, Cast { message_id, action: Some(action), round, dry_run: false, replayed: false })
            .await
    }

    fn voter(&self, caller: &Caller, request: &CastPosition, decision: &Decision) -> Result<String> {
        let names = Names { settings: &self.settings.last_valid(), decision: Some(decision) };
        match (names.author(caller, request.author.as_deref(), "author"), &request.author) {
            (Err(error), Some(name)) if error.is(codes::UNKNOWN_AUTHOR) => {
                Err(refused(Refusal::NotASeat, decision, name))
            }
            (author, _) => author.map(|author| author.name),
        }
    }
}

fn incomplete(fault: NotAVote) -> Error {
    let (field, recovery) = match fault {
        NotAVote::NoConditions | NotAVote::Conditions => ("conditions", "List what must be done, or vote yes or no."),
        _ => ("body", "Give the reasons for the vote."),
    };
    Error::invalid(field, format!("This is not a whole vote: {fault}."), recovery)
}

fn refused(refusal: Refusal, decision: &Decision, seat: &str) -> Error {
    let Decision { id, round, status, .. } = decision;
    let error = match refusal {
        Refusal::NotOpen => Error::new(
            codes::DECISION_NOT_OPEN,
            format!("Decision {id} is {status}, and takes no more votes."),
            "Call get_decision to see how it ended.",
        ),
        Refusal::NotASeat => {
            let seats: Vec<_> = decision.seats.iter().map(|seat| seat.name.as_str()).collect();
            let recovery = format!("{}Its seats are: {}.", suggestion(seat, seats.iter().copied()), seats.join(", "));
            Error::new(codes::UNKNOWN_SEAT, format!("{seat:?} has no seat in decision {id}."), recovery)
                .with_field("author")
        }
        Refusal::WrongRound => Error::new(
            codes::WRONG_ROUND,
            format!("Decision {id} is in round {round}, and the vote names another."),
            format!("Read thread d{id} for what has been said, then vote in round {round}."),
        )
        .with_field("round"),
        Refusal::AlreadyVoted => Error::new(
            codes::ALREADY_VOTED,
            format!("{seat} has already voted in round {round} of decision {id}, and a vote cannot be changed."),
            format!("Call wait_messages on thread d{id} for the end of the round."),
        ),
        Refusal::Absent { cause } => Error::new(
            codes::SEAT_ABSENT,
            format!("{seat} is absent from decision {id}: {}.", cause.trim_end_matches('.')),
            format!("It cannot vote there again, but it can post to thread d{id}."),
        ),
    };
    error.with_details(json!({"status": status, "round": round}))
}
