//! Entities, their aliases, and people's merges.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Row, Transaction, Word};
use mcp_core::{Result, params};
use uuid::Uuid;

use super::{Conditions, add_row, listed};
use crate::domain::fact::SubjectType;
use crate::domain::key::key_of;
use crate::domain::name::{
    AliasMatch, EntityName, VENTURE, better_spelling, better_type, first_word_key, name_key, normal_form,
};

#[derive(Debug, Clone)]
pub(crate) struct StoredEntity {
    pub key: i64,
    pub id: Uuid,
    pub name: String,
    pub entity_type: SubjectType,
}

/// For each of these keys that was merged into another entity, that entity.
pub(crate) async fn merges(connection: &mut Connection, keys: &BTreeSet<i64>) -> Result<HashMap<i64, i64>> {
    let sql = format!("SELECT entity, merged_into FROM brain_merges WHERE entity IN ({})", listed(keys));
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// Whether a person has merged any entity into this one.
pub(crate) async fn has_merges(connection: &mut Connection, key: i64) -> Result<bool> {
    let sql = "SELECT 1 FROM brain_merges WHERE merged_into = $1 LIMIT 1";
    Ok(connection.optional(sql, params![key]).await?.is_some())
}

/// Records the names that sources used, each given with its source and with any merge applied to its key.
pub(crate) async fn record_mentions(
    transaction: &mut Transaction,
    mentions: &BTreeSet<(i64, EntityName)>,
) -> Result<()> {
    let (mut aliases, mut uses, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (source, EntityName { key: entity, name, entity_type }) in mentions {
        let alias = key_of(&[&entity.to_string(), name, entity_type.as_str()]);
        add_row(&mut uses, params![source, alias]);
        if seen.insert(alias) {
            add_row(&mut aliases, params![alias, entity, name, entity_type.as_str()]);
            add_row(&mut aliases, params![normal_form(name), name_key(name), first_word_key(name)]);
        }
    }
    transaction.insert_many("INSERT INTO brain_mentions (source, alias)", 2, &uses, "ON CONFLICT DO NOTHING").await?;
    let head = "INSERT INTO brain_aliases (key, entity, name, entity_type, normal_form, name_key, first_word_key)";
    let added = transaction.insert_many(head, 7, &aliases, "ON CONFLICT DO NOTHING RETURNING entity").await?;
    refresh(transaction, &added.iter().map(|row| row.at(0)).collect::<Result<_>>()?).await
}

/// Lets a new version stand for the names that the one before it used.
pub(crate) async fn hand_mentions_on(transaction: &mut Transaction, source: i64, next: i64) -> Result<()> {
    transaction
        .execute("UPDATE brain_mentions SET source = $2 WHERE source = $1", params![source, next])
        .await
        .map(drop)
}

/// Removes each source's mentions of any but the given entities, and of the company under another name than `venture`.
pub(crate) async fn drop_other_mentions(
    transaction: &mut Transaction,
    kept: &HashMap<i64, BTreeSet<i64>>,
    venture: Option<&str>,
) -> Result<()> {
    if kept.is_empty() {
        return Ok(());
    }
    let sql = format!(
        "SELECT m.source, m.alias, a.entity, a.name, a.entity_type
         FROM brain_mentions m JOIN brain_aliases a ON a.key = m.alias WHERE m.source IN ({})",
        listed(kept.keys())
    );
    let mut dropped = BTreeSet::new();
    for row in transaction.all(&sql, &[]).await? {
        let (source, alias, entity, name): (i64, i64, i64, String) = (row.at(0)?, row.at(1)?, row.at(2)?, row.at(3)?);
        let is_ours = entity == VENTURE && row.word::<SubjectType>("entity_type")? == SubjectType::Venture;
        if !kept[&source].contains(&entity) || is_ours && venture.is_some_and(|venture| venture != name) {
            let sql = "DELETE FROM brain_mentions WHERE source = $1 AND alias = $2";
            transaction.execute(sql, params![source, alias]).await?;
            dropped.insert(alias);
        }
    }
    if dropped.is_empty() {
        return Ok(());
    }
    let dropped = listed(&dropped);
    let unused = format!(
        "DELETE FROM brain_aliases WHERE key IN ({dropped})
         AND key NOT IN (SELECT alias FROM brain_mentions WHERE alias IN ({dropped})) RETURNING entity"
    );
    let touched: BTreeSet<i64> = transaction.column(&unused, &[]).await?.into_iter().collect();
    let keep_names = format!(
        "UPDATE brain_facts SET last_subject = (SELECT name FROM brain_entities WHERE key = subject)
         WHERE subject IN (SELECT key FROM brain_entities e WHERE key IN ({})
                           AND NOT EXISTS (SELECT 1 FROM brain_aliases a WHERE a.entity = e.key))",
        listed(&touched)
    );
    transaction.execute(&keep_names, &[]).await?;
    refresh(transaction, &touched).await
}

/// Makes `from` and all its names part of `into`, now and in later ingests.
pub(crate) async fn merge(
    transaction: &mut Transaction,
    (from, into): (i64, i64),
    (reason, by, at): (&str, &str, DateTime<Utc>),
) -> Result<()> {
    transaction.execute("UPDATE brain_aliases SET entity = $2 WHERE entity = $1", params![from, into]).await?;
    transaction.execute("UPDATE brain_merges SET merged_into = $2 WHERE merged_into = $1", params![from, into]).await?;
    let sql = "INSERT INTO brain_merges (entity, merged_into, first_into, reason, merged_by, merged_at)
         VALUES ($1, $2, $2, $3, $4, $5)";
    transaction.execute(sql, params![from, into, reason, by, at]).await?;
    refresh(transaction, &BTreeSet::from([from, into])).await
}

/// For each entity that was merged, the one that the person chose for it.
pub(crate) async fn chosen_merges(connection: &mut Connection) -> Result<HashMap<i64, i64>> {
    let rows = connection.all("SELECT entity, coalesce(first_into, merged_into) FROM brain_merges", &[]).await?;
    rows.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// Makes `from` an entity again, of its own names and those of the rest of its `family`, which were merged into it.
/// Gives every version of the sources that use any of these.
pub(crate) async fn separate(
    transaction: &mut Transaction,
    (from, into): (i64, i64),
    family: &[i64],
) -> Result<Vec<i64>> {
    let family = listed(family);
    transaction.execute("DELETE FROM brain_merges WHERE entity = $1", params![from]).await?;
    transaction
        .execute(&format!("UPDATE brain_merges SET merged_into = $1 WHERE entity IN ({family})"), params![from])
        .await?;
    let sql = format!("UPDATE brain_aliases SET entity = $1 WHERE entity = $2 AND name_key IN ({family})");
    transaction.execute(&sql, params![from, into]).await?;
    refresh(transaction, &BTreeSet::from([from, into])).await?;
    let sql = "SELECT number FROM brain_sources WHERE origin IN (
                   SELECT s.origin FROM brain_mentions m JOIN brain_aliases a ON a.key = m.alias
                   JOIN brain_sources s ON s.number = m.source WHERE a.entity = $1)";
    transaction.column(sql, params![from]).await
}

/// A name of each entity that was merged, and the name of the one that it is part of. The latest merge comes first.
#[cfg(feature = "web")]
pub(crate) async fn merged_names(connection: &mut Connection, limit: usize) -> Result<Vec<(String, String)>> {
    let sql = format!(
        "SELECT max(a.name), max(e.name) FROM brain_merges m JOIN brain_aliases a ON a.name_key = m.entity
         JOIN brain_entities e ON e.key = m.merged_into GROUP BY m.entity ORDER BY max(m.merged_at) DESC LIMIT {limit}"
    );
    connection.all(&sql, &[]).await?.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}

/// Removes the names that only these sources used. An entity that is left with none goes.
pub(crate) async fn delete_of_sources(transaction: &mut Transaction, sources: &[i64]) -> Result<()> {
    transaction.execute(&format!("DELETE FROM brain_mentions WHERE source IN ({})", listed(sources)), &[]).await?;
    let unused = "DELETE FROM brain_aliases WHERE key NOT IN (SELECT alias FROM brain_mentions) RETURNING entity";
    let touched = transaction.column(unused, &[]).await?.into_iter().collect();
    refresh(transaction, &touched).await?;
    // The merge stays, as it is only numbers, but its reason is likely to spell out the name.
    let nameless = "UPDATE brain_merges SET reason = '' WHERE entity NOT IN (SELECT name_key FROM brain_aliases)
                    OR merged_into NOT IN (SELECT name_key FROM brain_aliases)";
    transaction.execute(nameless, &[]).await.map(drop)
}

pub(crate) async fn by_id(connection: &mut Connection, id: Uuid) -> Result<Option<StoredEntity>> {
    connection
        .optional("SELECT * FROM brain_entities WHERE id = $1", params![id])
        .await?
        .as_ref()
        .map(entity)
        .transpose()
}

/// The aliases that have one of `names` as their name, or one of `first_words` as their first word.
pub(crate) async fn aliases_matching(
    connection: &mut Connection,
    names: &[i64],
    first_words: &[i64],
) -> Result<Vec<AliasMatch>> {
    let columns = "SELECT entity, name_key, first_word_key FROM brain_aliases";
    let mut sql = format!("{columns} WHERE name_key IN ({})", listed(names));
    for word in first_words {
        sql += &format!(" UNION ALL SELECT * FROM ({columns} WHERE first_word_key = {word} LIMIT 20) AS alike");
    }
    let alias = |row: &Row| Ok(AliasMatch { entity: row.at(0)?, name_key: row.at(1)?, first_word_key: row.at(2)? });
    connection.all(&sql, &[]).await?.iter().map(alias).collect()
}

/// Entities in the order in which they became known, and how many match in all.
pub(crate) async fn list(
    connection: &mut Connection,
    (entity_type, name): (Option<SubjectType>, Option<&str>),
    after: Option<Uuid>,
    limit: usize,
) -> Result<(Vec<StoredEntity>, u64)> {
    let mut conditions = Conditions::default();
    conditions.add_with("entity_type = ?", entity_type.map(Word));
    let has_part = "key IN (SELECT entity FROM brain_aliases WHERE replace(normal_form, ?, '') <> normal_form)";
    conditions.add_with(has_part, name.map(normal_form));
    let count = format!("SELECT count(*) FROM brain_entities WHERE {}", conditions.sql());
    let total = connection.scalar(&count, &conditions.params).await?;
    conditions.add_with("id > ?", after);
    let sql = format!("SELECT * FROM brain_entities WHERE {} ORDER BY id LIMIT {limit}", conditions.sql());
    Ok((connection.all(&sql, &conditions.params).await?.iter().map(entity).collect::<Result<_>>()?, total))
}

/// Every spelling of each entity's name, with the type that it was given.
pub(crate) async fn aliases(
    connection: &mut Connection,
    keys: &BTreeSet<i64>,
) -> Result<BTreeMap<i64, Vec<(String, SubjectType)>>> {
    let sql = format!("SELECT entity, name, entity_type FROM brain_aliases WHERE entity IN ({})", listed(keys));
    let mut aliases: BTreeMap<i64, Vec<_>> = BTreeMap::new();
    for row in connection.all(&sql, &[]).await? {
        aliases.entry(row.get("entity")?).or_default().push((row.get("name")?, row.word("entity_type")?));
    }
    Ok(aliases)
}

/// Works out the name and type of each entity from its aliases.
async fn refresh(transaction: &mut Transaction, keys: &BTreeSet<i64>) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let aliases = aliases(transaction, keys).await?;
    let mut cells = Vec::new();
    for (key, aliases) in &aliases {
        // After a merge, the entity that was kept goes by its own name.
        let is_own = |(name, entity_type): &&(String, SubjectType)| {
            name_key(name) == *key || *entity_type == SubjectType::Venture
        };
        let best = |own_only: bool| {
            aliases
                .iter()
                .filter(|alias| !own_only || is_own(alias))
                .map(|(name, _)| name.as_str())
                .reduce(better_spelling)
        };
        let entity_type = aliases.iter().map(|(_, entity_type)| *entity_type).reduce(better_type);
        add_row(&mut cells, params![key, Uuid::now_v7(), best(true).or_else(|| best(false)), entity_type.map(Word)]);
    }
    let tail = "ON CONFLICT (key) DO UPDATE SET name = excluded.name, entity_type = excluded.entity_type";
    transaction.insert_many("INSERT INTO brain_entities (key, id, name, entity_type)", 4, &cells, tail).await?;
    if aliases.len() < keys.len() {
        let nameless = listed(keys.iter().filter(|key| !aliases.contains_key(key)));
        transaction.execute(&format!("DELETE FROM brain_entities WHERE key IN ({nameless})"), &[]).await?;
    }
    Ok(())
}

fn entity(row: &Row) -> Result<StoredEntity> {
    Ok(StoredEntity {
        key: row.get("key")?,
        id: row.get("id")?,
        name: row.get("name")?,
        entity_type: row.word("entity_type")?,
    })
}
