//! Makes two entities one, and two again.

use std::collections::{BTreeSet, HashMap};

use mcp_core::arguments::{require_text, validated};
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::undo::nothing_to_undo;
use crate::codes::ENTITY_NOT_FOUND;
use crate::domain::fact::SubjectType;
use crate::domain::name::{VENTURE, name_key};
use crate::domain::statement::{Statement, Withdrawal, claim_key};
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
        let follow = |statement: &mut Statement| {
            statement.follow_merges(|entity| if entity == merged.key { kept.key } else { entity });
        };
        let (facts_moved, groups) = self.move_facts(&mut transaction, statements, &follow).await?;
        let open_contradictions = contradictions::open_in(&mut transaction, &groups).await?.len();
        let kept = entity(&mut transaction, "keep_id", request.keep_id).await?;
        let entity = described(&mut transaction, vec![kept]).await?.remove(0);
        let reply = Merged { entity, facts_moved, open_contradictions, dry_run: request.dry_run, replayed: false };
        if request.dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// Each of the latest names that were merged, and the name that it now stands for.
    #[cfg(feature = "web")]
    pub(crate) async fn merged_names(&self, caller: &Caller) -> Result<Vec<(String, String)>> {
        const SHOWN: usize = 200;
        caller.require(crate::roles::READ)?;
        entities::merged_names(&mut self.store.read().await?, SHOWN).await
    }

    /// Gives the entity of this name its facts back, and counts them.
    pub(super) async fn undo_merge(&self, transaction: &mut Transaction, name: &str) -> Result<usize> {
        let (from, mut merges) = (name_key(name), entities::chosen_merges(transaction).await?);
        let (into, merged) =
            (root(&merges, from), Vec::from_iter(merges.keys().map(|key| (*key, root(&merges, *key)))));
        if merges.remove(&from).is_none() {
            return Err(nothing_to_undo("merged_name", &format!("{name:?} has not been merged into another entity.")));
        }
        let family: Vec<_> = merged.iter().map(|(key, _)| *key).filter(|key| root(&merges, *key) == from).collect();
        let sources = entities::separate(transaction, (from, into), &family).await?;
        let own_type = entities::aliases(transaction, &BTreeSet::from([from])).await?.into_values().flatten().next();
        // A claim's key is made of the entities that its text named, so trying each finds those.
        let named_as = |entity: i64| merged.iter().filter(move |(_, root)| *root == entity).map(|(key, _)| *key);
        let restore = |statement: &mut Statement| {
            let (claim, subject, account) = (statement.as_claim(), statement.subject, statement.account);
            let accounts = || named_as(account.unwrap_or(VENTURE)).map(Some).chain([account]);
            let mut parties =
                named_as(subject).chain([subject]).flat_map(|it| accounts().map(move |account| (it, account)));
            let Some(named) =
                parties.find(|(subject, account)| claim_key(&claim, *subject, *account) == statement.claim)
            else {
                return;
            };
            (statement.subject, statement.account) = named;
            if subject == VENTURE {
                statement.fact.subject_type = own_type.as_ref().map_or(SubjectType::Company, |(_, kind)| *kind);
            }
            statement.follow_merges(|entity| root(&merges, entity));
        };
        let statements = facts::of_sources(transaction, &sources).await?;
        Ok(self.move_facts(transaction, statements, &restore).await?.0)
    }

    /// Gives facts other entities. Counts those that `change` moves, and gives the groups that these are now in.
    async fn move_facts(
        &self,
        transaction: &mut Transaction,
        statements: Vec<Statement>,
        change: &(dyn Fn(&mut Statement) + Sync),
    ) -> Result<(usize, Vec<i64>)> {
        let (mut changes, mut groups, mut count) = (Changes::default(), BTreeSet::new(), 0);
        for old in statements.into_iter().filter(|statement| statement.withdrawal != Some(Withdrawal::Misread)) {
            let mut statement = old.clone();
            change(&mut statement);
            if (statement.subject, statement.account) == (old.subject, old.account) {
                continue;
            }
            statement.group = old.group.map(|_| statement.group_key());
            facts::reassign(transaction, &statement).await?;
            changes.leaves(&old);
            changes.joins(&statement);
            groups.extend(statement.group);
            count += 1;
        }
        self.review_rulings_with(transaction, changes).await?;
        Ok((count, groups.into_iter().collect()))
    }
}

/// The entity that another is part of, through however many merges.
fn root(merges: &HashMap<i64, i64>, entity: i64) -> i64 {
    std::iter::successors(Some(entity), |entity| merges.get(entity).copied())
        .take(merges.len() + 1)
        .last()
        .unwrap_or(entity)
}

async fn entity(connection: &mut Connection, field: &str, id: Uuid) -> Result<StoredEntity> {
    entities::by_id(connection, id).await?.ok_or_else(|| {
        let recovery = "Call query_entities to see the ids that exist. One that was merged is gone.";
        Error::new(ENTITY_NOT_FOUND, format!("No entity has id {id}."), recovery).with_field(field)
    })
}
