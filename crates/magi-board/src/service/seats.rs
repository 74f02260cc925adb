//! Tells who sits on the council, and who arbitrates.

use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Board;
use crate::heads::Head;
use crate::roles;
use crate::rules::decision::SeatType;
use crate::rules::tally::votes_needed;
use crate::settings::SeatSettings;

/// The registry as it is now.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Council {
    /// Every seat, active or not.
    pub seats: Vec<SeatInfo>,
    /// The people who open and arbitrate decisions.
    pub arbiters: Vec<String>,
    /// How many of the active seats a ruling needs.
    pub votes_needed: u32,
}

/// One seat of the registry.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SeatInfo {
    /// The name that it writes and votes under.
    pub name: String,
    /// What it is asked to weigh.
    pub persona: String,
    /// An `external` seat calls cast_position itself; the others are run for you.
    #[serde(rename = "type")]
    pub seat_type: SeatType,
    /// Whether it is asked when a decision names no seats.
    pub active: bool,
    /// Whether this server can run its head. False for an external seat, which has none.
    pub can_run: bool,
    /// Why its head cannot run here.
    pub problem: Option<String>,
    /// The longest context that it votes on.
    pub max_context_chars: Option<usize>,
}

impl Board {
    /// Lists the seats and the arbiters. Nothing is started or contacted to find out whether a head can run.
    pub async fn list_seats(&self, caller: &Caller) -> Result<Council> {
        caller.require(roles::READ)?;
        let settings = self.settings.latest()?;
        Ok(Council {
            seats: settings.seats.iter().map(info).collect(),
            arbiters: settings.arbiter_names().map(str::to_owned).collect(),
            votes_needed: votes_needed(settings.active_seats().count()) as u32,
        })
    }
}

fn info(seat: &SeatSettings) -> SeatInfo {
    let problem = seat.head.as_ref().and_then(Head::obstacle);
    SeatInfo {
        name: seat.name.clone(),
        persona: seat.persona.clone(),
        seat_type: seat.seat_type,
        active: seat.active,
        can_run: cfg!(feature = "relay") && seat.head.is_some() && problem.is_none(),
        problem,
        max_context_chars: seat.max_context_chars,
    }
}
