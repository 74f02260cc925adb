//! Runs the `command` and `api` heads whose votes are missing. Any number of processes may do so on one store.

mod attempt;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use futures_util::stream::{FuturesUnordered, StreamExt};
use mcp_core::{Caller, CancellationToken, Result, now};
use tokio::task::JoinHandle;

use self::attempt::Attempt;
use crate::heads::Head;
use crate::roles;
use crate::rules::decision::SeatType;
use crate::rules::turn::Turn;
use crate::service::Board;
use crate::settings::Settings;
use crate::store::claims::{self, ClaimableTurn};
use crate::store::{DECISIONS, decisions};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const LOOK_FOR_HEADS_EVERY: Duration = Duration::from_millis(500);

/// Which decisions a relay serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelayScope {
    /// All on the store.
    All,
    /// The one with this id.
    Decision(i64),
}

struct Relay {
    board: Board,
    scope: RelayScope,
    caller: Caller,
    /// Every head that this process's settings have named, by seat and fingerprint, so that a decision keeps its heads
    /// when the settings change.
    known_heads: HashMap<(String, String), Head>,
    /// Each with the token that tells it that its turn is over.
    running: HashMap<Turn, CancellationToken>,
    tasks: FuturesUnordered<JoinHandle<Turn>>,
}

impl Board {
    /// Runs heads until the caller's [cancellation](Caller::cancelled_by) fires. It then stops its heads and gives
    /// their turns back. Each start and failure of a head is reported as progress.
    pub async fn relay(&self, caller: &Caller, scope: RelayScope) -> Result<()> {
        caller.require(roles::RELAY)?;
        let relay = Relay {
            board: self.clone(),
            scope,
            caller: caller.clone(),
            known_heads: HashMap::new(),
            running: HashMap::new(),
            tasks: FuturesUnordered::new(),
        };
        relay.run().await;
        Ok(())
    }
}

impl Relay {
    async fn run(mut self) {
        let stop = self.caller.cancellation().clone();
        // With no head to run it does not listen, since PostgreSQL wakes every listener for every post.
        while self.board.settings.last_valid().seats.iter().all(|seat| seat.head.is_none()) {
            if stop.run_until_cancelled(tokio::time::sleep(LOOK_FOR_HEADS_EVERY)).await.is_none() {
                return;
            }
        }
        let mut changes = self.board.store.subscribe(DECISIONS).relaxed();
        while let Some(looked) = stop.run_until_cancelled(self.start_due_turns()).await {
            let pause = match looked {
                Ok(next) => next.map_or(Duration::MAX, |next| (next - now()).to_std().unwrap_or_default()),
                Err(error) => {
                    tracing::warn!("the relay cannot read the store, and will try again: {}", error.message());
                    PAUSE_AFTER_FAILURE
                }
            };
            tokio::select! {
                _ = tokio::time::timeout(pause, changes.changed()) => {}
                Some(Ok(turn)) = self.tasks.next() => drop(self.running.remove(&turn)),
                () = stop.cancelled() => {}
            }
        }
        while self.tasks.next().await.is_some() {}
    }

    /// Starts the turns that are due, and tells when the next lease, pause or deadline ends.
    async fn start_due_turns(&mut self) -> Result<Option<DateTime<Utc>>> {
        let settings = self.board.settings.last_valid();
        self.learn_heads(&settings);
        let mut connection = self.board.store.read().await?;
        let mut next = decisions::next_deadline(&mut connection, None).await?;
        let turns = claims::claimable_turns(&mut connection).await?;
        drop(connection);
        if next.is_some_and(|deadline| deadline <= now()) {
            self.board.enforce_deadlines().await?;
            return Ok(next);
        }
        let open: HashSet<_> = turns.iter().map(|open| &open.turn).collect();
        self.running.iter().filter(|(turn, _)| !open.contains(turn)).for_each(|(_, is_over)| is_over.cancel());
        for open in &turns {
            let Some(head) = self.head_for(open, &settings) else { continue };
            let claimable_from = claimable_from(open, &head, &settings);
            if claimable_from > now() {
                next = Some(next.map_or(claimable_from, |next| next.min(claimable_from)));
            } else if self.running.len() < settings.relay.max_parallel_turns as usize {
                self.start(open.turn.clone(), head, &settings);
            }
        }
        Ok(next)
    }

    fn learn_heads(&mut self, settings: &Settings) {
        for (seat, head) in settings.seats.iter().filter_map(|seat| Some((seat, seat.head.as_ref()?))) {
            self.known_heads.insert((seat.name.clone(), head.fingerprint.clone()), head.clone());
        }
    }

    /// The head with which this process would take the turn; none if it leaves the turn to another.
    fn head_for(&self, open: &ClaimableTurn, settings: &Settings) -> Option<Head> {
        let Turn { decision_id, seat, .. } = &open.turn;
        let is_served = self.scope == RelayScope::All || self.scope == RelayScope::Decision(*decision_id);
        if !is_served || self.running.contains_key(&open.turn) {
            return None;
        }
        let as_opened = self.known_heads.get(&(seat.clone(), open.fingerprint.clone()));
        let head = as_opened.or_else(|| settings.seat(seat)?.head.as_ref())?;
        let has_folder = || open.folder.as_ref().is_none_or(|folder| Path::new(folder).is_dir());
        (head.seat_type == SeatType::Api || has_folder()).then(|| head.clone())
    }

    fn start(&mut self, turn: Turn, head: Head, settings: &Settings) {
        let is_over = CancellationToken::new();
        self.running.insert(turn.clone(), is_over.clone());
        let (board, caller, limits) = (self.board.clone(), self.caller.clone(), settings.relay);
        let names_decision = self.scope == RelayScope::All;
        self.tasks.push(tokio::spawn(async move {
            let attempt = Attempt { board, caller, turn: turn.clone(), head, limits, is_over, names_decision };
            // A task of its own, so that even a panic gives the turn back to this loop.
            if !matches!(tokio::spawn(attempt.run()).await, Ok(true)) {
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
            turn
        }));
    }
}

/// Processes with different settings may share a store. One whose head for the seat is not the one that the decision
/// opened with steps in only once nobody has claimed the turn for a whole lease.
fn claimable_from(open: &ClaimableTurn, head: &Head, settings: &Settings) -> DateTime<Utc> {
    if head.fingerprint == open.fingerprint {
        return open.available_at;
    }
    open.available_at.max(open.updated_at) + TimeDelta::seconds(settings.relay.lease_secs.into())
}
