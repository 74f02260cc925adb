//! Opens a decision.

use chrono::TimeDelta;
use mcp_core::arguments::{require_text, validated};
use mcp_core::spelling::suggestion;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::authors::Names;
use super::{Board, MAX_ARTIFACT_CHARS};
use crate::rules::decision::{AbsentFrom, Decision, Seat, SeatType, Terms};
use crate::rules::position::{Protocol, Status};
use crate::settings::{MAX_SEATS, SeatSettings, Settings};
use crate::store::{DECISIONS, decisions};
use crate::{codes, roles};

pub(crate) const MAX_CONTEXT_BYTES: usize = 2 * 1024 * 1024;
const SECONDS_IN_A_YEAR: u32 = 365 * 24 * 3600;

/// A question to put to the seats.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StartDecision {
    /// The question, put so that yes or no answers it.
    #[schemars(length(min = 1, max = 1000))]
    pub title: String,
    /// What the seats should judge: a diff, a plan, a log.
    #[schemars(extend("x-max-bytes" = MAX_CONTEXT_BYTES))]
    pub context: Option<String>,
    /// What it concerns: a reference such as `src/paper.rs:120`, never content.
    #[schemars(length(max = MAX_ARTIFACT_CHARS))]
    pub artifact: Option<String>,
    /// `vote`: one round. `adaptive`: further rounds while there is no majority. `critique`: further rounds until the
    /// seats are unanimous.
    #[serde(default)]
    pub protocol: Protocol,
    /// The seats to ask, from list_seats. The default is all that are active.
    #[schemars(length(min = 1, max = MAX_SEATS), inner(length(max = 200)))]
    pub seats: Option<Vec<String>>,
    /// The arbiter who opens it. The default is the caller's own name, or else the first arbiter.
    #[schemars(length(max = 200))]
    pub created_by: Option<String>,
    /// Hide each vote until its round ends. Default: true, unless the server's settings say otherwise.
    pub sealed: Option<bool>,
    /// The most rounds that `adaptive` and `critique` may take.
    #[serde(default = "default_max_rounds")]
    #[schemars(range(min = 1, max = 20))]
    pub max_rounds: u32,
    /// Seconds from now, for all rounds together, after which a missing vote is an absence.
    #[schemars(range(min = 1, max = SECONDS_IN_A_YEAR))]
    pub deadline_secs: Option<u32>,
    /// Makes a retry safe: the same key and arguments return the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A decision that was opened.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Started {
    /// Its id.
    pub decision_id: i64,
    /// The thread that holds its journal.
    pub thread: String,
    /// Its seats.
    pub seats: Vec<String>,
    /// The seats that are absent from the start; get_decision says why.
    pub degraded: Vec<String>,
    /// `open`, or `split` if too few seats are left for a majority.
    pub status: Status,
    /// What to do next.
    pub hint: String,
    /// Whether this is the result of an earlier call with the same key.
    pub replayed: bool,
}

fn default_max_rounds() -> u32 {
    3
}

impl StartDecision {
    /// One round of all the active seats, sealed unless the settings say otherwise.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            context: None,
            artifact: None,
            protocol: Protocol::default(),
            seats: None,
            created_by: None,
            sealed: None,
            max_rounds: default_max_rounds(),
            deadline_secs: None,
            idempotency_key: None,
        }
    }

    /// The seats that it would open with, each absent if it is already known that it cannot vote.
    pub(crate) fn chosen_seats(&self, settings: &Settings) -> Result<Vec<Seat>> {
        let context_chars = self.context.as_ref().map_or(0, |context| context.chars().count());
        let chosen: Vec<_> = match &self.seats {
            Some(names) => named_seats(names, settings)?,
            None => settings.active_seats().collect(),
        };
        if chosen.is_empty() {
            let recovery = "Name the seats to ask, or make one active in the settings.";
            return Err(Error::invalid("seats", "The registry has no active seat.", recovery));
        }
        Ok(chosen.into_iter().map(|seat| seated(seat, context_chars)).collect())
    }
}

impl Board {
    /// Opens a decision. Its `command` and `api` heads are run by any relay on the store.
    pub async fn start_decision(&self, caller: &Caller, request: StartDecision) -> Result<Started> {
        caller.require(roles::PROPOSE)?;
        let request = validated(request)?;
        require_text("title", &request.title)?;
        let once = Once::new(caller, "start_decision", &request);
        let mut transaction = self.store.write(DECISIONS).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let settings = self.settings.latest()?;
        let (seats, terms) = (request.chosen_seats(&settings)?, self.terms(caller, &request, &settings)?);
        may_choose(caller, &seats, &settings)?;
        let mut decision = Decision::open(decisions::next_id(&mut transaction).await?, terms, seats, request.context);
        decisions::save(&mut transaction, &mut decision).await?;
        once.commit(transaction, started(&decision)).await
    }

    fn terms(&self, caller: &Caller, request: &StartDecision, settings: &Settings) -> Result<Terms> {
        let opener = Names { settings, decision: None }.opener(caller, request.created_by.as_deref(), "created_by")?;
        opener.require(roles::PROPOSE).map_err(|error| error.with_field("created_by"))?;
        let now = now();
        Ok(Terms {
            title: request.title.trim().to_owned(),
            artifact: request.artifact.clone(),
            protocol: request.protocol,
            sealed: request.sealed.unwrap_or(settings.sealed),
            max_rounds: request.max_rounds,
            created_by: opener.name,
            folder: self.folder.as_deref().map(str::to_owned),
            context_message_id: None,
            created_at: now,
            deadline_at: request.deadline_secs.map(|seconds| now + TimeDelta::seconds(seconds.into())),
        })
    }
}

/// A proposer asks all the active seats. Otherwise it could ask only the one that will say yes.
fn may_choose(caller: &Caller, seats: &[Seat], settings: &Settings) -> Result<()> {
    let is_seated = |active: &SeatSettings| seats.iter().any(|seat| seat.name == active.name);
    let is_the_council = seats.len() == settings.active_seats().count() && settings.active_seats().all(is_seated);
    if is_the_council || caller.role() != roles::PROPOSER || settings.proposers_choose_seats {
        return Ok(());
    }
    let recovery = "Leave `seats` out. The setting proposers_choose_seats = true would allow it.";
    Err(Error::new(codes::FORBIDDEN, "A proposer asks all the active seats, and no others.", recovery)
        .with_field("seats"))
}

fn named_seats<'a>(names: &[String], settings: &'a Settings) -> Result<Vec<&'a SeatSettings>> {
    let find = |(index, name): (usize, &String)| {
        if names[..index].contains(name) {
            return Err(Error::invalid("seats", format!("`seats` names {name} twice."), "Name each seat once."));
        }
        settings.seat(name).ok_or_else(|| {
            let known = Vec::from_iter(settings.seat_names()).join(", ");
            let recovery = format!("{}The seats are: {known}.", suggestion(name, settings.seat_names()));
            Error::new(codes::UNKNOWN_SEAT, format!("The registry has no seat called {name:?}."), recovery)
                .with_field("seats")
        })
    };
    names.iter().enumerate().map(find).collect()
}

fn seated(seat: &SeatSettings, context_chars: usize) -> Seat {
    let too_long = seat
        .max_context_chars
        .filter(|most| context_chars > *most)
        .map(|most| format!("the context has {context_chars} characters, and its max_context_chars is {most}"));
    // A key may be set only for the process that runs the relay, so a missing one is left for that to find.
    let missing_program = || seat.head.as_ref().filter(|_| seat.seat_type == SeatType::Command)?.obstacle();
    Seat {
        name: seat.name.clone(),
        persona: seat.persona.clone(),
        seat_type: seat.seat_type,
        fingerprint: seat.head.as_ref().map(|head| head.fingerprint.clone()),
        absent_from: too_long.or_else(missing_program).map(|cause| AbsentFrom { round: 1, cause }),
    }
}

fn started(decision: &Decision) -> Started {
    let external = decision.awaiting().filter(|seat| seat.seat_type == SeatType::External);
    let hint = match Vec::from_iter(external.map(|seat| seat.name.as_str())).as_slice() {
        _ if decision.status != Status::Open => "Too few seats can vote; get_decision says why.".to_owned(),
        [] => "Any running server, or `magi-board wait`, runs the heads. Call get_decision with wait_secs for the outcome.".to_owned(),
        external => format!(
            "Nothing runs these seats, so each must call cast_position: {}. get_decision with wait_secs waits for the \
             outcome. If nobody holds them, tell the user: `magi-board init` gives the seats heads that run by \
             themselves. A decision keeps the seats that it opened with, so then cancel this one and start it again.",
            external.join(", ")
        ),
    };
    let dossier = decision.dossier();
    Started {
        decision_id: dossier.id,
        thread: dossier.thread,
        seats: dossier.heads,
        degraded: dossier.degraded,
        status: dossier.status,
        hint,
        replayed: false,
    }
}
