//! Lists the entities, finds them by name, and merges two that are one.

use std::collections::BTreeSet;

use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::revision::Revision;
use super::{Brain, CORRECT, NAMES_LABEL, READ, require_text};
use crate::codes::ENTITY_NOT_FOUND;
use crate::fact::SubjectType;
use crate::names::{VENTURE, is_venture, name_key};
use crate::reconcile::Statement;
use crate::store::entities::{self, StoredEntity};
use crate::store::facts::FactFilter;
use crate::store::{contradictions, facts};

const MAX_ALIASES: usize = 20;

/// A person, company, investor, product or deal that the sources name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entity {
    /// The entity's id.
    pub id: Uuid,
    /// The fullest spelling of its name.
    pub name: String,
    /// What kind of thing it is.
    #[serde(rename = "type")]
    pub entity_type: SubjectType,
    /// Its other names and spellings, up to 20.
    pub aliases: Vec<String>,
    /// How many active facts are about it or in its voice.
    pub fact_count: u64,
}

/// Which entities to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryEntities {
    /// Only entities of this kind.
    #[serde(rename = "type")]
    pub entity_type: Option<SubjectType>,
    /// A part of a name or alias. Letter case, accents and punctuation do not matter.
    #[schemars(length(max = 200))]
    pub name: Option<String>,
    /// The most entities to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of entities.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Entities {
    /// In the order in which they became known.
    pub entities: Vec<Entity>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Says that two entities are one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MergeEntities {
    /// The entity that stays, under its own name.
    pub keep_id: Uuid,
    /// The entity whose names and facts go over to it.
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
    /// Lists entities with their aliases.
    pub async fn query_entities(&self, caller: &Caller, request: QueryEntities) -> Result<Entities> {
        caller.require(READ)?;
        let request = validated(request)?;
        let (filters, limit) = ((request.entity_type, request.name.as_deref()), request.limit.get());
        let listing = Listing::new("query_entities", &filters)
            .if_empty("No entity matches. Give a shorter part of the name, or leave type out.");
        let connection = &mut self.store.snapshot().await?;
        let (stored, total) =
            entities::page(connection, filters, listing.position(request.cursor.as_ref())?, limit + 1).await?;
        let (entities, paging) = listing.page(described(connection, stored).await?, limit, total, |entity| entity.id);
        Ok(Entities { entities, paging })
    }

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
        let lanes = self.move_facts(&mut transaction, statements, (merged.key, kept.key)).await?;
        let open_contradictions = contradictions::open_in(&mut transaction, &lanes).await?.len();
        let kept = entity(&mut transaction, "keep_id", request.keep_id).await?;
        let entity = described(&mut transaction, vec![kept]).await?.remove(0);
        let reply = Merged { entity, facts_moved, open_contradictions, dry_run: request.dry_run, replayed: false };
        if request.dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// The entities that go by a name or, failing that, whose names start with that word.
    pub(super) async fn entities_named(&self, connection: &mut Connection, name: &str) -> Result<Vec<i64>> {
        if is_venture(name, self.settings.venture()) {
            return Ok(vec![VENTURE]);
        }
        let key = name_key(name);
        let aliases = entities::aliases_matching(connection, &[key], &[key]).await?;
        let has_exact = aliases.iter().any(|alias| alias.name_key == key);
        let named = aliases.iter().filter(|alias| alias.name_key == key || !has_exact).map(|alias| alias.entity);
        Ok(named.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Gives the lanes that the facts are now in.
    async fn move_facts(
        &self,
        transaction: &mut Transaction,
        mut statements: Vec<Statement>,
        (from, into): (i64, i64),
    ) -> Result<Vec<i64>> {
        let (mut revision, mut lanes) = (Revision::default(), BTreeSet::new());
        for statement in &mut statements {
            revision.leaves(statement);
            let old_lane = statement.lane;
            statement.follow_merges(|entity| if entity == from { into } else { entity });
            statement.lane = old_lane.map(|_| statement.lane_key());
            facts::reassign(transaction, statement).await?;
            revision.joins(statement);
            lanes.extend(old_lane.zip(statement.lane));
        }
        for &(old, new) in &lanes {
            contradictions::move_resolved(transaction, old, new).await?;
        }
        revision.settle(self, transaction, Vec::new()).await?;
        Ok(lanes.into_iter().map(|(_, new)| new).collect())
    }
}

async fn entity(connection: &mut Connection, field: &str, id: Uuid) -> Result<StoredEntity> {
    entities::by_id(connection, id).await?.ok_or_else(|| {
        let recovery = "Call query_entities to see the ids that exist. One that was merged is gone.";
        Error::new(ENTITY_NOT_FOUND, format!("No entity has id {id}."), recovery).field(field)
    })
}

async fn described(connection: &mut Connection, stored: Vec<StoredEntity>) -> Result<Vec<Entity>> {
    let mut spellings = entities::aliases(connection, &stored.iter().map(|entity| entity.key).collect()).await?;
    let mut described = Vec::new();
    for StoredEntity { key, id, name, entity_type } in stored {
        let all: BTreeSet<_> = spellings.remove(&key).into_iter().flatten().map(|(alias, _)| alias).collect();
        let aliases = all.into_iter().filter(|alias| *alias != name).take(MAX_ALIASES).collect();
        let filter = FactFilter { entities: Some(vec![key]), ..FactFilter::standing(None) };
        described.push(Entity { id, name, entity_type, aliases, fact_count: facts::count(connection, &filter).await? });
    }
    Ok(described)
}
