//! Makes two entities one.

use std::collections::BTreeSet;

use mcp_core::arguments::{require_text, validated};
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::codes::ENTITY_NOT_FOUND;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::service::browse::entities::{Entity, described};
use crate::service::changes::Changes;
use crate::service::{Brain, CORRECT, NAMES_LABEL};
use crate::store::entities::{self, StoredEntity};
use crate::store::{contradictions, facts};

/// Says that two entities are one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MergeEntities {
    /// The id, from `query_entities`, of the entity that stays, under its own name.
    pub keep_id: Uuid,
    /// The id, from `query_entities`, of the entity whose names and facts go over to it.
    pub merge_id: Uuid,
    /// Why they are one, for the record.
    #[schemars(length(min = 1, max = 2000))]
    pub reason: String,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What a merge changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Merged {
    /// The entity that stays, with all its names.
    pub entity: Entity,
    /// How many facts went over to it.
    pub facts_moved: usize,
    /// How many contradictions are open among the facts that moved.
    pub open_contradictions: usize,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl MergeEntities {
    /// Makes `merge_id` part of `keep_id`.
    pub fn new(keep_id: Uuid, merge_id: Uuid, reason: impl Into<String>) -> Self {
        Self { keep_id, merge_id, reason: reason.into(), dry_run: false, idempotency_key: None }
    }
}

impl Brain {
    /// Makes one entity part of another, in the stored facts and in all that come later.
    pub async fn merge_entities(&self, caller: &Caller, request: MergeEntities) -> Result<Merged> {
        caller.require(CORRECT)?;
        let request = validated(request)?;
        require_text("reason", &request.reason)?;
        let mut once = Once::new(caller, "merge_entities", &request);
        once.quotes(NAMES_LABEL);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let kept = entity(&mut transaction, "keep_id", request.keep_id).await?;
        let merged = entity(&mut transaction, "merge_id", request.merge_id).await?;
        if merged.key == kept.key {
            return Err(Error::invalid(
                "merge_id",
                "keep_id and merge_id are the same entity.",
                "Give two different ids.",
            ));
        }
        if merged.key == VENTURE {
            return Err(Error::invalid(
                "merge_id",
                "The company itself cannot be merged into another entity.",
                "Swap the two ids.",
            ));
        }
        let statements = facts::of_entity(&mut transaction, merged.key).await?;
        entities::merge(&mut transaction, (merged.key, kept.key), (&request.reason, caller.name(), now())).await?;
        let facts_moved = statements.len();
        let groups = self.move_facts(&mut transaction, statements, (merged.key, kept.key)).await?;
        let open_contradictions = contradictions::open_in(&mut transaction, &groups).await?.len();
        let kept = entity(&mut transaction, "keep_id", request.keep_id).await?;
        let entity = described(&mut transaction, vec![kept]).await?.remove(0);
        let reply = Merged { entity, facts_moved, open_contradictions, dry_run: request.dry_run, replayed: false };
        if request.dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// Gives the groups that the facts are now in.
    async fn move_facts(
        &self,
        transaction: &mut Transaction,
        mut statements: Vec<Statement>,
        (from, into): (i64, i64),
    ) -> Result<Vec<i64>> {
        let (mut changes, mut groups) = (Changes::default(), BTreeSet::new());
        for statement in &mut statements {
            changes.leaves(statement);
            let old_group = statement.group;
            statement.follow_merges(|entity| if entity == from { into } else { entity });
            statement.group = old_group.map(|_| statement.group_key());
            facts::reassign(transaction, statement).await?;
            changes.joins(statement);
            groups.extend(statement.group);
        }
        self.review_rulings_with(transaction, changes).await?;
        Ok(groups.into_iter().collect())
    }
}

async fn entity(connection: &mut Connection, field: &str, id: Uuid) -> Result<StoredEntity> {
    entities::by_id(connection, id).await?.ok_or_else(|| {
        let recovery = "Call query_entities to see the ids that exist. One that was merged is gone.";
        Error::new(ENTITY_NOT_FOUND, format!("No entity has id {id}."), recovery).with_field(field)
    })
}
