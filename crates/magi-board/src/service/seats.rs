//! Tells who sits on the council, who arbitrates, and whether the heads can run.

use mcp_core::{Caller, Check, Health, Result};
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

/// Whether a decision's heads could rule without its external seats.
#[cfg(feature = "cli")]
pub(crate) struct Prospects {
    pub(crate) n_seats: usize,
    pub(crate) external: Vec<String>,
    pub(crate) runnable: usize,
    pub(crate) needed: usize,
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

    /// The role that the settings give a name.
    pub(crate) fn role_of(&self, name: &str) -> Option<&'static str> {
        self.settings.last_valid().role_of(name)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn arbiter_names(&self) -> Vec<String> {
        self.settings.last_valid().arbiter_names().map(str::to_owned).collect()
    }

    #[cfg(feature = "web")]
    pub(crate) fn seals_by_default(&self) -> bool {
        self.settings.last_valid().sealed
    }

    #[cfg(feature = "cli")]
    pub(crate) fn prospects_of(&self, request: &super::StartDecision) -> Result<Prospects> {
        let seats = request.chosen_seats(&*self.settings.latest()?)?;
        let (external, heads): (Vec<_>, Vec<_>) = seats.iter().partition(|seat| seat.seat_type == SeatType::External);
        Ok(Prospects {
            n_seats: seats.len(),
            external: external.iter().map(|seat| seat.name.clone()).collect(),
            runnable: heads.iter().filter(|seat| seat.absent_from.is_none()).count(),
            needed: votes_needed(seats.len()),
        })
    }

    /// What `doctor` reports: each seat, the council as a whole, and the search index.
    pub(crate) async fn health(&self) -> Vec<Check> {
        let settings = self.settings.last_valid();
        let mut checks: Vec<_> = settings.active_seats().map(check_seat).collect();
        let needed = votes_needed(checks.len());
        let heads = settings.active_seats().filter_map(|seat| seat.head.as_ref());
        let runnable = heads.filter(|head| head.obstacle().is_none()).count();
        let detail = format!("{runnable} of {} active seats can run, and a ruling needs {needed}.", checks.len());
        checks.push(if runnable >= needed.max(1) {
            Check::new("council", Health::Ok, detail)
        } else {
            Check::new(
                "council",
                Health::Warning,
                detail + " For `decide`, give the seats heads: run `magi-board init`.",
            )
        });
        checks.push(self.index.check().await);
        checks
    }
}

fn check_seat(seat: &SeatSettings) -> Check {
    let name = format!("seat {}", seat.name);
    match seat.head.as_ref().map(Head::obstacle) {
        None => Check::new(name, Health::Ok, "It is external: a person or an agent casts its vote."),
        Some(None) => Check::new(name, Health::Ok, format!("Its {} head is set up.", seat.seat_type)),
        Some(Some(obstacle)) => Check::new(name, Health::Failed, obstacle),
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
