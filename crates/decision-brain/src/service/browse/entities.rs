//! Lists the entities, and finds them by name.

use std::collections::BTreeSet;

use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::domain::fact::SubjectType;
use crate::domain::name::{VENTURE, is_venture, name_key};
use crate::service::{Brain, READ};
use crate::store::entities::{self, StoredEntity};
use crate::store::facts::{self, FactFilter};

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
            entities::list(connection, filters, listing.position(request.cursor.as_ref())?, limit + 1).await?;
        let (entities, paging) = listing.page(described(connection, stored).await?, limit, total, |entity| entity.id);
        Ok(Entities { entities, paging })
    }

    /// The entities that go by a name or, failing that, whose names start with that word.
    pub(in crate::service) async fn entities_named(&self, connection: &mut Connection, name: &str) -> Result<Vec<i64>> {
        if is_venture(name, self.profile().venture()) {
            return Ok(vec![VENTURE]);
        }
        let key = name_key(name);
        let aliases = entities::aliases_matching(connection, &[key], &[key]).await?;
        let has_exact = aliases.iter().any(|alias| alias.name_key == key);
        let named = aliases.iter().filter(|alias| alias.name_key == key || !has_exact).map(|alias| alias.entity);
        Ok(named.collect::<BTreeSet<_>>().into_iter().collect())
    }
}

pub(in crate::service) async fn described(
    connection: &mut Connection,
    stored: Vec<StoredEntity>,
) -> Result<Vec<Entity>> {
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
