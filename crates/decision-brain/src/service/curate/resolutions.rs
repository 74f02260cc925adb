//! Records how a person resolved a contradiction.

use mcp_core::arguments::validated;
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::codes::ALREADY_RESOLVED;
use crate::domain::contradiction::Resolution;
use crate::domain::fact::Modality;
use crate::domain::statement::{Statement, Withdrawal};
use crate::rules::reconcile::conflict::turns_on_condition;
use crate::service::browse::contradictions::stored_contradiction;
use crate::service::changes::Changes;
use crate::service::{Brain, CORRECT};
use crate::store::contradictions::{self, StoredContradiction};
use crate::store::{groups, rulings};
use crate::text::wording::date;

/// Rules on an open contradiction.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResolveContradiction {
    /// The contradiction's id, from `get_contradictions`.
    pub contradiction_id: Uuid,
    /// The id of a fact on the side that is right. The other sides are superseded. Left out, all sides stand.
    pub keep: Option<Uuid>,
    /// Why, for the record.
    #[schemars(length(max = 2000))]
    pub note: Option<String>,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// How a contradiction was resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolved {
    /// The contradiction's id.
    pub contradiction_id: Uuid,
    /// The ruling.
    pub resolution: Resolution,
    /// How many facts it superseded.
    pub facts_superseded: usize,
    /// Whether a conditional figure still differs from the one kept. `get_contradictions` then lists the two anew.
    pub still_disputed: bool,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl ResolveContradiction {
    /// Keeps the side of one fact or, with `None`, lets all sides stand.
    pub fn new(contradiction_id: Uuid, keep: Option<Uuid>) -> Self {
        Self { contradiction_id, keep, note: None, dry_run: false, idempotency_key: None }
    }
}

impl Brain {
    /// Keeps one side of a contradiction, or lets all stand. The ruling outlasts new versions of the sources.
    pub async fn resolve_contradiction(&self, caller: &Caller, request: ResolveContradiction) -> Result<Resolved> {
        caller.require(CORRECT)?;
        let request = validated(request)?;
        let once = Once::new(caller, "resolve_contradiction", &request);
        let ResolveContradiction { contradiction_id, keep, note, dry_run, .. } = request;
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let StoredContradiction { number, group, .. } = open_contradiction(&mut transaction, contradiction_id).await?;
        let standing = groups::active_facts(&mut transaction, &[group]).await?;
        let view = self.view_of(&mut transaction, group, standing).await?.in_dispute();
        let sides = view.comparison.sides(&view.facts);
        let mut disputed = sides.concat();
        let resolution = Resolution { kept: keep, note, resolved_by: caller.name().to_owned(), resolved_at: now() };
        let (mut changes, mut facts_superseded) = (Changes::default(), 0);
        if let Some(id) = keep {
            let kept = sides.iter().flatten().find(|statement| statement.fact.id == id).ok_or_else(|| {
                let recovery = "Give the id of a fact in one of its sides, as get_contradictions lists them.";
                Error::invalid("keep", format!("The fact {id} is on no side of this contradiction."), recovery)
            })?;
            // To choose between 14 and 18 months is no ruling on "11 months if we hire".
            let is_plain = |statement: &Statement| statement.fact.modality != Modality::Conditional;
            if is_plain(kept) && !turns_on_condition(&sides) {
                disputed.retain(is_plain);
            }
            let overruled: Vec<_> =
                disputed.iter().filter(|other| view.comparison.differ(kept, other)).cloned().collect();
            let (withdrawal, note) = (Withdrawal::Overruled(kept.fact.valid_at), resolution.note.as_deref());
            rulings::record(&mut transaction, &overruled, withdrawal, (note, caller.name(), resolution.resolved_at))
                .await?;
            changes.withdraw(&mut transaction, &overruled, withdrawal).await?;
            facts_superseded = overruled.len();
        }
        let numbers: Vec<_> = disputed.iter().map(|statement| statement.number).collect();
        contradictions::resolve(&mut transaction, number, &resolution, &numbers).await?;
        changes.rebuild(group);
        changes.apply(self, &mut transaction, Vec::new()).await?;
        let still_disputed = !contradictions::open_in(&mut transaction, &[group]).await?.is_empty();
        let reply =
            Resolved { contradiction_id, resolution, facts_superseded, still_disputed, dry_run, replayed: false };
        if dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }
}

async fn open_contradiction(connection: &mut Connection, id: Uuid) -> Result<StoredContradiction> {
    let contradiction = stored_contradiction(connection, id).await?;
    let Some(resolution) = &contradiction.resolution else { return Ok(contradiction) };
    let message = format!(
        "{} resolved this contradiction on {}.",
        resolution.resolved_by,
        date(resolution.resolved_at.date_naive())
    );
    Err(Error::new(ALREADY_RESOLVED, message, "To rule anew, first take that back with undo.")
        .with_details(json!(resolution)))
}
