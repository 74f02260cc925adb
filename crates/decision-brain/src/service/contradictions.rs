//! Lists the contradictions with their sides, and records how a person resolved one.

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, MAX_TEXT_CHARS, Paging, fitting};
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::revision::Revision;
use super::{Brain, CORRECT, READ, json_length};
use crate::brief::wording::{date, dispute_reason};
use crate::codes::{ALREADY_RESOLVED, CONTRADICTION_NOT_FOUND};
use crate::fact::{Fact, Period, Predicate, Value};
use crate::reconcile::conflict::Side;
use crate::reconcile::{Fate, Statement, count_voices};
use crate::store::contradictions::{self, StoredContradiction};
use crate::store::{lanes, rulings};

const FACTS_READ: usize = 200;
const SIDES_SHOWN: usize = 10;
const FACTS_SHOWN_PER_SIDE: usize = 10;

/// One disagreement, however many sources take sides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contradiction {
    /// The contradiction's id.
    pub id: Uuid,
    /// Who or what it is about.
    pub subject: String,
    /// What is disputed.
    pub predicate: Predicate,
    /// The period in dispute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// Why the sides cannot all be true.
    pub reason: String,
    /// The later statement first.
    pub sides: Vec<ContradictionSide>,
    /// When it was found.
    pub detected_at: DateTime<Utc>,
    /// How a person resolved it. Null while it is open.
    pub resolution: Option<Resolution>,
    /// Whether earlier sides or facts were left out to fit. `query_facts` lists them all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// One value in a disagreement, with the facts that state it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ContradictionSide {
    /// What this side says.
    pub value: Value,
    /// How many independent voices say it.
    pub voices: usize,
    /// The facts, the leading one first.
    pub facts: Vec<Fact>,
}

/// A person's ruling on a contradiction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolution {
    /// The fact that was kept. Null if all sides stand.
    pub kept: Option<Uuid>,
    /// What they noted.
    pub note: Option<String>,
    /// Who ruled.
    pub resolved_by: String,
    /// When they did.
    pub resolved_at: DateTime<Utc>,
}

/// Which contradictions to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetContradictions {
    /// False lists the open ones, and true the resolved ones. Left out, it lists both.
    pub resolved: Option<bool>,
    /// The most contradictions to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of contradictions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contradictions {
    /// The one found last comes first.
    pub contradictions: Vec<Contradiction>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Rules on an open contradiction.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResolveContradiction {
    /// The contradiction's id.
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
    /// Lists contradictions, each with its sides.
    pub async fn get_contradictions(&self, caller: &Caller, request: GetContradictions) -> Result<Contradictions> {
        caller.require(READ)?;
        let GetContradictions { resolved, limit, cursor } = validated(request)?;
        let listing = Listing::new("get_contradictions", &resolved)
            .if_empty("No contradiction matches. Only facts can conflict, and query_facts shows which there are.");
        let (connection, limit) = (&mut self.store.snapshot().await?, limit.get());
        let (stored, total) =
            contradictions::page(connection, resolved, listing.position(cursor.as_ref())?, limit + 1).await?;
        let mut rows = Vec::new();
        for contradiction in &stored {
            rows.push(self.describe_contradiction(connection, contradiction).await?);
            if rows.len() % 4 == 0 && fitting(&rows, limit) < rows.len() {
                break;
            }
        }
        let last = stored.get(fitting(&rows, limit).saturating_sub(1)).map(|contradiction| contradiction.number);
        let (contradictions, paging) = listing.page(rows, limit, total, |_| last);
        Ok(Contradictions { contradictions, paging })
    }

    /// One contradiction, open or resolved.
    #[cfg(feature = "web")]
    pub(crate) async fn contradiction(&self, caller: &Caller, id: Uuid) -> Result<Contradiction> {
        caller.require(READ)?;
        let connection = &mut self.store.snapshot().await?;
        let stored = stored_contradiction(connection, id).await?;
        self.describe_contradiction(connection, &stored).await
    }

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
        let StoredContradiction { number, lane, .. } = open_contradiction(&mut transaction, contradiction_id).await?;
        let standing = lanes::active_facts(&mut transaction, &[lane]).await?;
        let view = self.view_of(&mut transaction, lane, standing).await?.in_dispute();
        let disputed = view.yardstick.sides(&view.facts).concat();
        let resolution = Resolution { kept: keep, note, resolved_by: caller.name().to_owned(), resolved_at: now() };
        let (mut revision, mut facts_superseded) = (Revision::default(), 0);
        if let Some(id) = keep {
            let kept = disputed.iter().find(|statement| statement.fact.id == id).ok_or_else(|| {
                let recovery = "Give the id of a fact in one of its sides, as get_contradictions lists them.";
                Error::invalid("keep", format!("The fact {id} is on no side of this contradiction."), recovery)
            })?;
            let overruled: Vec<_> =
                disputed.iter().filter(|other| view.yardstick.differ(kept, other)).cloned().collect();
            let (fate, note) = (Fate::Overruled(kept.fact.valid_at), resolution.note.as_deref());
            rulings::record(&mut transaction, &overruled, fate, (note, caller.name(), resolution.resolved_at)).await?;
            revision.withdraw(&mut transaction, &overruled, fate).await?;
            facts_superseded = overruled.len();
        }
        let numbers: Vec<_> = disputed.iter().map(|statement| statement.number).collect();
        contradictions::resolve(&mut transaction, number, &resolution, &numbers).await?;
        revision.rebuild(lane);
        revision.settle(self, &mut transaction, Vec::new()).await?;
        let reply = Resolved { contradiction_id, resolution, facts_superseded, dry_run, replayed: false };
        if dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    async fn describe_contradiction(
        &self,
        connection: &mut Connection,
        stored: &StoredContradiction,
    ) -> Result<Contradiction> {
        let sides = if stored.resolution.is_some() {
            let disputed = contradictions::resolved_facts(connection, stored.number, FACTS_READ).await?;
            let view = self.view_of(connection, stored.lane, disputed).await?;
            view.yardstick.group(view.facts)
        } else {
            let view = self.view_lane(connection, stored.lane, None, FACTS_READ).await?.in_dispute();
            view.yardstick.sides(&view.facts)
        };
        let Statement { fact: lead, .. } =
            sides.iter().flatten().next().ok_or_else(|| Error::inconsistent("a contradiction has no sides"))?;
        let shown = |side: &Side| ContradictionSide {
            value: side[0].fact.value.clone(),
            voices: count_voices(side),
            facts: side.iter().take(FACTS_SHOWN_PER_SIDE).map(|statement| statement.fact.clone()).collect(),
        };
        let contradiction = Contradiction {
            id: stored.id,
            subject: lead.subject.clone(),
            predicate: lead.predicate.clone(),
            period: lead.period,
            reason: dispute_reason(&self.definition(&lead.predicate).label, &sides),
            sides: sides.iter().take(SIDES_SHOWN).map(shown).collect(),
            detected_at: stored.detected_at,
            resolution: stored.resolution.clone(),
            truncated: sides.len() > SIDES_SHOWN || sides.iter().any(|side| side.len() > FACTS_SHOWN_PER_SIDE),
        };
        Ok(contradiction.cut_to_fit())
    }
}

impl Contradiction {
    fn cut_to_fit(mut self) -> Self {
        while json_length(&self) > MAX_TEXT_CHARS {
            let has_spare_side = self.sides.len() > 2;
            match self.sides.iter_mut().max_by_key(|side| side.facts.len()).filter(|side| side.facts.len() > 1) {
                Some(fullest) => drop(fullest.facts.pop()),
                None if has_spare_side => drop(self.sides.pop()),
                None => break,
            }
            self.truncated = true;
        }
        self
    }
}

async fn stored_contradiction(connection: &mut Connection, id: Uuid) -> Result<StoredContradiction> {
    let Some(contradiction) = contradictions::by_id(connection, id).await? else {
        let recovery =
            "Call get_contradictions to see the ids that exist. One goes away once its facts no longer conflict.";
        return Err(Error::new(CONTRADICTION_NOT_FOUND, format!("No contradiction has id {id}."), recovery)
            .field("contradiction_id"));
    };
    Ok(contradiction)
}

async fn open_contradiction(connection: &mut Connection, id: Uuid) -> Result<StoredContradiction> {
    let contradiction = stored_contradiction(connection, id).await?;
    let Some(resolution) = &contradiction.resolution else { return Ok(contradiction) };
    let message = format!(
        "{} resolved this contradiction on {}.",
        resolution.resolved_by,
        date(resolution.resolved_at.date_naive())
    );
    Err(Error::new(ALREADY_RESOLVED, message, "To change what stands, call correct_fact.").details(json!(resolution)))
}
