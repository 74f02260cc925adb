//! Looks at decisions: one dossier, one full record, or a list.

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Board;
use super::wait::Waiter;
use crate::roles;
use crate::rules::decision::Decision;
use crate::rules::decision::dossier::Dossier;
use crate::rules::position::{Position, Protocol, Ruling, SplitReason, Status};
use crate::rules::record::Record;
use crate::rules::thread_name;
use crate::store::decisions::{self, Filter, Order};

/// Asks for a decision's dossier.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetDecision {
    /// The decision's id.
    #[schemars(range(min = 1))]
    pub decision_id: i64,
    /// How many seconds to wait while it is open; over 300 counts as 300. Many hosts give up on a call at about 60.
    #[serde(default)]
    pub wait_secs: u64,
}

/// Asks for a page of decisions.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListDecisions {
    /// Only decisions with this status; `split` ones wait for an arbiter.
    pub status: Option<Status>,
    /// Only open decisions in which this seat's vote is missing.
    #[schemars(length(max = 200))]
    pub awaiting: Option<String>,
    /// The most decisions to return.
    #[serde(default)]
    pub limit: Limit,
    /// `next_cursor` from the page before.
    pub cursor: Option<Cursor>,
}

/// A page of decisions.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decisions {
    /// The decisions, newest first.
    pub decisions: Vec<DecisionSummary>,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

/// A decision in a list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DecisionSummary {
    /// Its id.
    pub id: i64,
    /// The question.
    pub title: String,
    /// What it concerns, as a reference.
    pub artifact: Option<String>,
    /// When it goes to another round.
    pub protocol: Protocol,
    /// The thread that holds its journal.
    pub thread: String,
    /// Its seats.
    pub heads: Vec<String>,
    /// Where it stands.
    pub status: Status,
    /// The current or last round, from 1.
    pub round: u32,
    /// The seats whose votes are missing in this round.
    pub awaiting: Vec<String>,
    /// The outcome; null unless closed.
    pub ruling: Option<Ruling>,
    /// The share of all seats behind the ruling.
    pub confidence: Option<f64>,
    /// How many seats last took each position. Sealed votes are not counted.
    pub tally: Vec<Count>,
    /// The seats that are absent.
    pub degraded: Vec<String>,
    /// Why it went to an arbiter; null if it never did.
    pub split_reason: Option<SplitReason>,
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
}

/// How many seats take one position.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Count {
    /// The position.
    pub position: Position,
    /// How many take it; never 0.
    pub seats: u32,
}

impl GetDecision {
    /// The dossier as it is now.
    pub fn new(decision_id: i64) -> Self {
        Self { decision_id, wait_secs: 0 }
    }
}

impl Board {
    /// Gives a decision's dossier: at once, or when it is no longer open or `wait_secs` have passed.
    pub async fn get_decision(&self, caller: &Caller, request: GetDecision) -> Result<Dossier> {
        caller.require(roles::READ)?;
        let GetDecision { decision_id, wait_secs } = validated(request)?;
        if wait_secs == 0 {
            return Ok(self.load(decision_id).await?.dossier());
        }
        let thread = thread_name::of_decision(decision_id);
        let mut wait = Waiter::begin(self, caller, &thread, wait_secs);
        loop {
            match self.load(decision_id).await {
                Ok(decision) if decision.status != Status::Open || wait.is_over() => return Ok(decision.dossier()),
                looked => wait.pause(looked.map(|decision| decision.terms.deadline_at)).await?,
            }
        }
    }

    /// Gives a decision with every seat's reasoning in every round that has ended.
    pub async fn get_record(&self, caller: &Caller, decision_id: i64) -> Result<Record> {
        caller.require(roles::READ)?;
        Ok(self.load(decision_id).await?.record())
    }

    /// The question behind each of these threads that is a decision's journal.
    #[cfg(feature = "web")]
    pub(crate) async fn titles_of(
        &self,
        caller: &Caller,
        threads: Vec<&str>,
    ) -> Result<std::collections::HashMap<String, String>> {
        caller.require(roles::READ)?;
        let ids: Vec<_> = threads.into_iter().filter_map(thread_name::decision_of).collect();
        let titles = decisions::titles(&mut self.store.read().await?, &ids).await?;
        Ok(titles.into_iter().map(|(id, title)| (thread_name::of_decision(id), title)).collect())
    }

    /// Lists decisions, newest first.
    pub async fn list_decisions(&self, caller: &Caller, request: ListDecisions) -> Result<Decisions> {
        self.list_in_order(caller, request, Order::Opened).await
    }

    /// Lists decisions, the one that changed last first.
    #[cfg(feature = "web")]
    pub(crate) async fn list_decisions_by_change(&self, caller: &Caller, request: ListDecisions) -> Result<Decisions> {
        self.list_in_order(caller, request, Order::Changed).await
    }

    async fn list_in_order(&self, caller: &Caller, request: ListDecisions, order: Order) -> Result<Decisions> {
        caller.require(roles::READ)?;
        let request = validated(request)?;
        let filter = Filter { status: request.status, awaiting: request.awaiting.as_deref() };
        let listing = Listing::new("list_decisions", &(filter, order)).if_empty(match filter {
            Filter { status: None, awaiting: None } => "There are no decisions yet; start_decision opens one.",
            Filter { awaiting: None, .. } => "No decision has that status. Leave it out to see them all.",
            Filter { .. } => "No such decision waits for that seat. list_seats gives the seats' exact names.",
        });
        let after = listing.position(request.cursor.as_ref())?;
        self.enforce_deadlines().await?;
        let mut snapshot = self.store.snapshot().await?;
        let total = decisions::count(&mut snapshot, filter).await?;
        let rows = decisions::list(&mut snapshot, filter, order, after, request.limit.get() + 1).await?;
        let (decisions, paging) =
            listing.page(rows.iter().map(summary).collect(), request.limit.get(), total, |last| {
                (last.updated_at, last.id)
            });
        Ok(Decisions { decisions, paging })
    }
}

fn summary(decision: &Decision) -> DecisionSummary {
    let dossier = decision.dossier();
    let count = |&position| Count {
        position,
        seats: decision.last_votes().filter(|vote| vote.answer.position == position).count() as u32,
    };
    DecisionSummary {
        tally: Position::VARIANTS.iter().map(count).filter(|count| count.seats > 0).collect(),
        id: dossier.id,
        title: dossier.title,
        artifact: dossier.artifact,
        protocol: dossier.protocol,
        thread: dossier.thread,
        heads: dossier.heads,
        status: dossier.status,
        round: dossier.round,
        awaiting: dossier.awaiting,
        ruling: dossier.ruling,
        confidence: dossier.confidence,
        degraded: dossier.degraded,
        split_reason: dossier.split_reason,
        created_by: dossier.created_by,
        created_at: dossier.created_at,
        updated_at: dossier.updated_at,
        deadline_at: dossier.deadline_at,
        closed_at: dossier.closed_at,
    }
}
