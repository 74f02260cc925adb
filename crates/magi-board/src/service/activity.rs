//! Tells what the heads are doing while their votes are missing, and what went wrong.

use std::path::Path;

use chrono::{DateTime, Utc};
use mcp_core::{Caller, Result, now};

use super::Board;
use crate::roles;
use crate::rules::decision::{Decision, SeatType};
use crate::rules::turn::{FailedAttempt, Turn};
use crate::settings::Settings;
use crate::store::attempts::{self, Attempts};
use crate::store::decisions::{self, Filter, Order};

const TURNS_OF_A_SEAT: usize = 5;
const RECENT_DECISIONS: usize = 50;

/// What one head is doing about one turn.
pub(crate) struct Activity {
    pub(crate) turn: Turn,
    /// The attempt that is under way or comes next, from 1.
    pub(crate) attempt: u32,
    pub(crate) state: AttemptState,
    pub(crate) failures: Vec<FailedAttempt>,
}

pub(crate) enum AttemptState {
    /// No process has taken the attempt yet.
    Queued,
    /// The same, and this is why this process will not.
    CannotStart(String),
    Thinking {
        since: DateTime<Utc>,
    },
    /// The process that took the attempt has let its lease run out.
    Abandoned,
    /// It waits after a failure.
    Pausing {
        until: DateTime<Utc>,
    },
}

/// How a seat has been doing.
pub(crate) struct SeatActivity {
    pub(crate) turns: Vec<Activity>,
    /// The decision and the cause, if it was absent from the latest recent one that no longer waits for it.
    pub(crate) last_absence: Option<(i64, String)>,
}

impl Board {
    /// One entry for each head that the decision waits for.
    pub(crate) async fn activity_in(&self, caller: &Caller, decision_id: i64) -> Result<Vec<Activity>> {
        caller.require(roles::READ)?;
        let (settings, all) =
            (self.settings.last_valid(), attempts::in_decision(&mut self.store.read().await?, decision_id).await?);
        Ok(all.into_iter().map(|attempts| activity(attempts, &settings)).collect())
    }

    /// One entry for each of `seats`, in the same order.
    pub(crate) async fn activity_of(&self, caller: &Caller, seats: &[&str]) -> Result<Vec<SeatActivity>> {
        caller.require(roles::READ)?;
        self.enforce_deadlines().await?;
        let (settings, mut snapshot) = (self.settings.last_valid(), self.store.snapshot().await?);
        let recent = decisions::list(&mut snapshot, Filter::default(), Order::Opened, None, RECENT_DECISIONS).await?;
        let mut all = Vec::new();
        for seat in seats {
            let turns = attempts::of_seat(&mut snapshot, seat, TURNS_OF_A_SEAT).await?;
            let turns = turns.into_iter().map(|attempts| activity(attempts, &settings)).collect();
            all.push(SeatActivity { turns, last_absence: last_absence(&recent, seat) });
        }
        Ok(all)
    }
}

fn last_absence(recent: &[Decision], name: &str) -> Option<(i64, String)> {
    let mut settled = recent.iter().filter(|decision| decision.awaiting().all(|seat| seat.name != name));
    let (id, seat) = settled.find_map(|decision| Some((decision.id, decision.seat(name)?)))?;
    Some((id, seat.absent_from.as_ref()?.cause.clone()))
}

fn activity(attempts: Attempts, settings: &Settings) -> Activity {
    let state = match (attempts.claimed_since, attempts.available_at > now()) {
        (Some(since), true) => AttemptState::Thinking { since },
        (Some(_), false) => AttemptState::Abandoned,
        (None, true) => AttemptState::Pausing { until: attempts.available_at },
        (None, false) => obstacle(&attempts, settings).map_or(AttemptState::Queued, AttemptState::CannotStart),
    };
    Activity { turn: attempts.turn, attempt: attempts.n_failures + 1, state, failures: attempts.failures }
}

fn obstacle(Attempts { turn, folder, .. }: &Attempts, settings: &Settings) -> Option<String> {
    let seat = settings.seat(&turn.seat);
    let Some((seat, head)) = seat.and_then(|seat| Some((seat, seat.head.as_ref()?))) else {
        return Some("This server's settings give the seat no head".to_owned());
    };
    if seat.seat_type == SeatType::Command && folder.as_ref().is_some_and(|folder| !Path::new(folder).is_dir()) {
        return Some("The folder that the decision was opened from is not on this server's machine".to_owned());
    }
    head.obstacle()
}
