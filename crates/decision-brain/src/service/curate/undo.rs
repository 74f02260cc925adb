//! Takes back a ruling, a correction, a retraction or a merge.

use mcp_core::arguments::validated;
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::corrections::{origin_of_correction, stored_fact};
use super::rulings::lift;
use crate::codes::NOTHING_TO_UNDO;
use crate::domain::statement::{Statement, Withdrawal};
use crate::service::browse::contradictions::stored_contradiction;
use crate::service::changes::Changes;
use crate::service::{Brain, CORRECT, PASSAGES};
use crate::store::sources::{self, StoredSource};
use crate::store::{contradictions, facts, rulings};

/// What to take back. Give exactly one of the first three.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Undo {
    /// A resolved contradiction, from `get_contradictions`. It is open again, and all its sides stand.
    pub contradiction_id: Option<Uuid>,
    /// A fact that was corrected or retracted, or the one that corrected it. The first stands again.
    pub fact_id: Option<Uuid>,
    /// A name that was merged into another entity, as `query_entities` lists it in `aliases`. It is its own again.
    #[schemars(length(min = 1, max = 200))]
    pub merged_name: Option<String>,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What was put back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// How many facts count again, or went back to their own entity.
    pub facts_restored: usize,
    /// The fact that counts again after a correction or a retraction.
    pub fact_id: Option<Uuid>,
    /// The contradiction that is open again after a ruling. Null if its facts no longer conflict.
    pub contradiction_id: Option<Uuid>,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl Undo {
    /// Takes back the ruling on a contradiction.
    pub fn ruling(contradiction_id: Uuid) -> Self {
        Self { contradiction_id: Some(contradiction_id), ..Self::default() }
    }

    /// Takes back the correction or retraction of a fact.
    pub fn correction(fact_id: Uuid) -> Self {
        Self { fact_id: Some(fact_id), ..Self::default() }
    }

    /// Takes back the merge of the entity that had this name.
    pub fn merge(merged_name: impl Into<String>) -> Self {
        Self { merged_name: Some(merged_name.into()), ..Self::default() }
    }
}

impl Brain {
    /// Takes back a ruling, a correction, a retraction or a merge. Decisions and signals follow.
    pub async fn undo(&self, caller: &Caller, request: Undo) -> Result<Undone> {
        caller.require(CORRECT)?;
        let request = validated(request)?;
        let once = Once::new(caller, "undo", &request);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let dry_run = request.dry_run;
        let mut reply = Undone { facts_restored: 0, fact_id: None, contradiction_id: None, dry_run, replayed: false };
        match (request.contradiction_id, request.fact_id, &request.merged_name) {
            (Some(id), None, None) => {
                (reply.facts_restored, reply.contradiction_id) = self.undo_ruling(&mut transaction, id).await?;
            }
            (None, Some(id), None) => {
                reply.fact_id = self.undo_correction(&mut transaction, id).await?;
                reply.facts_restored = reply.fact_id.iter().count();
            }
            (None, None, Some(name)) => reply.facts_restored = self.undo_merge(&mut transaction, name).await?,
            _ => {
                let recovery = "Give exactly one of contradiction_id, fact_id and merged_name.";
                return Err(Error::invalid("contradiction_id", "It is not clear what to take back.", recovery));
            }
        }
        if dry_run {
            return Ok(reply);
        }
        let reply = once.commit(transaction, reply).await?;
        self.read_again_briefly().await;
        Ok(reply)
    }

    async fn undo_ruling(&self, transaction: &mut Transaction, id: Uuid) -> Result<(usize, Option<Uuid>)> {
        let contradiction = stored_contradiction(transaction, id).await?;
        if contradiction.resolution.is_none() {
            return Err(nothing_to_undo("contradiction_id", "This contradiction is open."));
        }
        contradictions::reopen(transaction, &contradiction).await?;
        let mut changes = Changes::default();
        changes.rebuild(contradiction.group);
        let before = rulings::overrulings(transaction).await?.len();
        self.review_rulings_with(transaction, changes).await?;
        let restored = before - rulings::overrulings(transaction).await?.len();
        let open = contradictions::open_in(transaction, &[contradiction.group]).await?;
        Ok((restored, open.into_values().next()))
    }

    /// Gives the fact that counts again, unless an edit has taken it out of its source.
    async fn undo_correction(&self, transaction: &mut Transaction, id: Uuid) -> Result<Option<Uuid>> {
        let named = stored_fact(transaction, id).await?;
        let source = sources::by_numbers(transaction, &[named.source]).await?.pop();
        let wrong = match (named.withdrawal, source) {
            (Some(Withdrawal::Corrected | Withdrawal::Retracted), _) => Some(named),
            (Some(Withdrawal::Overruled(_)), _) => {
                let recovery = "Give the id of that contradiction, from get_contradictions, as contradiction_id.";
                return Err(Error::invalid("fact_id", "This fact lost a ruling on a contradiction.", recovery));
            }
            (None, Some(source)) => corrected_by(transaction, &source).await?,
            _ => None,
        };
        let wrong = wrong.ok_or_else(|| nothing_to_undo("fact_id", "This fact is neither corrected nor retracted."))?;
        let mut changes = Changes::default();
        // A correction may have been corrected in its turn.
        let mut corrected = versions_of(transaction, &wrong).await?;
        while let Some(earlier) = corrected.pop() {
            let Some(correction) = sources::current(transaction, &[origin_of_correction(&earlier)]).await?.pop() else {
                continue;
            };
            let stated = facts::of_sources(transaction, &[correction.number]).await?;
            rulings::delete(transaction, &Vec::from_iter(stated.iter().map(|fact| (fact.origin, fact.claim)))).await?;
            changes.withdraw(transaction, &stated, Withdrawal::Undone).await?;
            sources::retire(transaction, &[correction.number]).await?;
            let passages = sources::passage_numbers(transaction, &[correction.number]).await?;
            self.index.remove(transaction, PASSAGES, &passages).await?;
            corrected.extend(stated);
        }
        let restored = lift(transaction, &mut changes, &[(wrong.origin, wrong.claim)]).await?;
        self.review_rulings_with(transaction, changes).await?;
        Ok(restored.first().map(|statement| statement.fact.id))
    }
}

/// The fact that a source corrects, if it is a correction that stands.
pub(super) async fn corrected_by(connection: &mut Connection, source: &StoredSource) -> Result<Option<Statement>> {
    let Some(origin) = source.corrects.filter(|_| source.is_current) else { return Ok(None) };
    let family = sources::versions_and_corrections(connection, origin).await?;
    let stated = facts::of_sources(connection, &Vec::from_iter(family.iter().map(|source| source.number))).await?;
    let Some(wrong) = stated.into_iter().find(|statement| origin_of_correction(statement) == source.origin) else {
        return Ok(None);
    };
    Ok(facts::as_current(connection, std::slice::from_ref(&wrong)).await?.pop().or(Some(wrong)))
}

/// The same claim in every version of its source, any of which a correction may have been made to.
async fn versions_of(connection: &mut Connection, statement: &Statement) -> Result<Vec<Statement>> {
    let family = sources::versions_and_corrections(connection, statement.origin).await?;
    let mut stated = facts::of_sources(connection, &Vec::from_iter(family.iter().map(|source| source.number))).await?;
    let is_same = |other: &Statement| other.claim == statement.claim || other.first_number == statement.first_number;
    stated.retain(|other| other.origin == statement.origin && is_same(other));
    Ok(stated)
}

pub(super) fn nothing_to_undo(field: &str, message: &str) -> Error {
    Error::new(NOTHING_TO_UNDO, message, "There is nothing to take back. It may have been already.").with_field(field)
}
