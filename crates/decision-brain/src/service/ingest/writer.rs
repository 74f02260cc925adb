//! Stores a batch of read items: their sources, passages, names and facts.

mod facts;
mod passages;

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use mcp_core::store::Transaction;
use mcp_core::{Caller, Error, Result, now};
use uuid::Uuid;

use self::facts::FactWriter;
use self::passages::PassageWriter;
use super::description::Description;
use super::identity::Identity;
use super::incoming::{IncomingItem, PreparedItem};
use super::structure::Structure;
use crate::codes::SOURCE_FORGOTTEN;
use crate::domain::item::{ItemResult, ItemStatus};
use crate::domain::key::key_of;
use crate::domain::name::EntityName;
use crate::service::Brain;
use crate::service::changes::Changes;
use crate::settings::Profile;
use crate::store::sources::{self, StoredSource};
use crate::store::{draw_numbers, entities, places, records};

/// The most speakers that an item's result names.
const MAX_NAMED_SPEAKERS: usize = 10;

/// One batch on its way into the store. Its items are identified, and no two of them are one source.
pub(in crate::service) struct BatchWriter<'a> {
    brain: &'a Brain,
    caller: &'a Caller,
    profile: &'a Profile,
    is_dry_run: bool,
    now: DateTime<Utc>,
    pub changes: Changes,
    /// The new sources, and those that are described anew.
    sources: Vec<StoredSource>,
    retired: Vec<i64>,
    /// The sources whose structure is read anew.
    read_again: Vec<i64>,
    /// The origins that have another date now.
    redated: Vec<i64>,
    structures: Vec<(i64, Structure)>,
    passages: PassageWriter,
    names: BTreeSet<(i64, EntityName)>,
    /// For each source that is read again, the entities that its facts and metadata still name.
    still_named: HashMap<i64, BTreeSet<i64>>,
}

/// What became of one item.
#[derive(Debug)]
pub(in crate::service) struct Written {
    /// The number of its source, unless it was refused.
    pub source: Option<i64>,
    /// Whether that source goes by another name than the item.
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub is_copy: bool,
    pub facts_misread: usize,
    pub result: ItemResult,
}

impl<'a> BatchWriter<'a> {
    pub(in crate::service) fn new(
        brain: &'a Brain,
        caller: &'a Caller,
        profile: &'a Profile,
        is_dry_run: bool,
    ) -> Self {
        let (changes, sources, retired, read_again, redated, structures, passages, names, still_named) =
            Default::default();
        Self {
            brain,
            caller,
            profile,
            is_dry_run,
            now: now(),
            changes,
            sources,
            retired,
            read_again,
            redated,
            structures,
            passages,
            names,
            still_named,
        }
    }

    pub(in crate::service) async fn store(
        mut self,
        transaction: &mut Transaction,
        prepared_items: Vec<PreparedItem>,
    ) -> Result<Vec<Written>> {
        let mut facts = FactWriter::load(self.brain, self.profile, self.now, transaction, &prepared_items).await?;
        let is_new =
            |prepared: &&PreparedItem| matches!(prepared.item.identity, Identity::New | Identity::NewVersion(_));
        let first = draw_numbers(transaction, "sources", prepared_items.iter().filter(is_new).count()).await?;
        let (mut numbers, mut written) = (first.., Vec::new());
        for mut prepared in prepared_items {
            let Some((source, status)) = self.add_source(transaction, &mut prepared, &mut numbers).await? else {
                written.push(Written::refused(prepared.item));
                continue;
            };
            if prepared.item.body_hash == source.body_hash {
                places::save(transaction, source.number, &prepared.item.places).await?;
            }
            let noted = facts.add(transaction, &source, &prepared).await?;
            if noted.added > 0 || prepared.item.identity.needs_reading() {
                self.names.extend(noted.names.iter().map(|name| (source.number, name.clone())));
            }
            if matches!(prepared.item.identity, Identity::NewReading(_)) {
                let named = noted.names.iter().map(|name| name.key).chain(noted.entities_of_others);
                self.still_named.insert(source.number, named.collect());
            }
            let doubts = &prepared.structure.doubts;
            let unknown_speakers = BTreeSet::from_iter(doubts.waiting.iter().map(|(speaker, _)| speaker.clone()));
            let ambiguous_date = doubts.unread_date().cloned();
            if prepared.item.identity.needs_reading() {
                self.structures.push((source.number, prepared.structure));
            }
            let IncomingItem { index, sent, about, rejected, model_facts, model_failure, .. } = prepared.item;
            let result = ItemResult {
                facts_added: noted.added,
                rejected_facts: rejected,
                ambiguous_date,
                unknown_speakers: unknown_speakers.into_iter().take(MAX_NAMED_SPEAKERS).collect(),
                model_facts,
                model_failure,
                ..ItemResult::stored(index, status, sent.source_ref.clone(), (source.id, about.is_dated()))
            };
            let is_copy = sent.source_ref != source.source_ref;
            written.push(Written { source: Some(source.number), is_copy, facts_misread: noted.misread, result });
        }
        self.write(transaction, facts).await?;
        Ok(written)
    }

    /// Gives the source as it will be stored, unless the item is refused.
    async fn add_source(
        &mut self,
        transaction: &mut Transaction,
        prepared: &mut PreparedItem,
        numbers: &mut std::ops::RangeFrom<i64>,
    ) -> Result<Option<(StoredSource, ItemStatus)>> {
        let item = &prepared.item;
        self.passages.unsearched = std::mem::take(&mut prepared.structure.records.unsearched);
        let (source, status) = match &item.identity {
            Identity::Forgotten => return Ok(None),
            Identity::Same(source) => {
                if item.read_by_llm > source.read_by_llm && item.body_hash == source.body_hash {
                    sources::mark_read_by_llm(transaction, source.number, item.read_by_llm).await?;
                }
                return Ok(Some((source.clone(), ItemStatus::Duplicate)));
            }
            Identity::New => {
                let source = self.new_source(numbers.next().unwrap_or_default(), item, None);
                self.passages.add(&source, std::mem::take(&mut prepared.passages));
                (source, ItemStatus::Ingested)
            }
            Identity::NewVersion(earlier) => {
                let source = self.new_source(numbers.next().unwrap_or_default(), item, Some(earlier));
                self.passages.add_version(transaction, earlier, &source, &item.body).await?;
                entities::hand_mentions_on(transaction, earlier.number, source.number).await?;
                self.retired.push(earlier.number);
                (source, ItemStatus::Updated)
            }
            Identity::NewReading(stored) => {
                let StoredSource { id, version, learned_at, ingested_by, read_by_llm, .. } = stored.clone();
                let read_by_llm = read_by_llm.max(item.read_by_llm);
                let source = self.new_source(stored.number, item, Some(stored));
                let source = StoredSource { id, version, learned_at, ingested_by, read_by_llm, ..source };
                self.passages.describe_anew(transaction, stored, &source).await?;
                self.read_again.push(source.number);
                let Description { source_ref, name_key, .. } = item.about.clone();
                let is_only_renamed = item.about == Description { source_ref, name_key, ..Description::of(stored) };
                (source, if is_only_renamed { ItemStatus::Duplicate } else { ItemStatus::Updated })
            }
        };
        let earlier = prepared.item.identity.source().map(Description::of);
        let about = &prepared.item.about;
        if earlier
            .is_some_and(|earlier| about.is_dated() && (!earlier.is_dated() || earlier.valid_at != about.valid_at))
        {
            self.redated.push(source.origin);
        }
        self.sources.push(source.clone());
        Ok(Some((source, status)))
    }

    fn new_source(&self, number: i64, item: &IncomingItem, earlier: Option<&StoredSource>) -> StoredSource {
        let (about, id) = (&item.about, Uuid::now_v7());
        let origin = earlier.map(|earlier| earlier.origin).or(item.corrects.map(|(own, _)| own));
        let voice = about.authors_voice().or(earlier.and_then(|earlier| earlier.voice));
        StoredSource {
            number,
            id,
            origin: origin.unwrap_or_else(|| key_of(&[&id.to_string()])),
            version: earlier.map_or(1, |earlier| earlier.version + 1),
            is_current: true,
            source_type: about.source_type,
            source_ref: about.source_ref.clone(),
            name_key: item.corrects.map_or(about.name_key, |(own, _)| own),
            body_hash: item.body_hash.clone(),
            text_key: Some(item.text_key),
            voice: Some(voice.unwrap_or_else(|| about.texts_voice(item.text_key))),
            characters: item.body.chars().count(),
            metadata: about.metadata.clone(),
            valid_at: about.valid_at,
            own_day: Some(about.day),
            dated_by: Some(about.dated_by),
            learned_at: self.now,
            ingested_by: self.caller.name().to_owned(),
            read_with: self.profile.reading(),
            read_by_llm: item.read_by_llm,
            corrects: item.corrects.map(|(_, corrected)| corrected),
        }
    }

    async fn write(mut self, transaction: &mut Transaction, facts: FactWriter<'_>) -> Result<()> {
        let index = (!self.is_dry_run).then_some(&self.brain.index);
        self.retire(transaction).await?;
        sources::save(transaction, &self.sources).await?;
        // They speak of the same time as the source that they correct.
        sources::mark_corrections_unread(transaction, &self.redated).await?;
        self.passages.write(transaction, index).await?;
        entities::record_mentions(transaction, &self.names).await?;
        entities::drop_other_mentions(transaction, &self.still_named, self.profile.venture()).await?;
        for (source, structure) in self.structures.into_iter().filter(|_| !self.is_dry_run) {
            structure.store(self.brain, transaction, source).await?;
        }
        let added = facts.write(transaction, index, &mut self.changes).await?;
        self.changes.apply(self.brain, transaction, added).await
    }

    /// Takes away what was read from the replaced versions, and from the sources that are read again.
    async fn retire(&self, transaction: &mut Transaction) -> Result<()> {
        if !self.retired.is_empty() {
            sources::retire(transaction, &self.retired).await?;
            records::delete_of_sources(transaction, &self.retired, true).await?;
        }
        let outdated = [&self.retired[..], &self.read_again].concat();
        if !outdated.is_empty() && !self.is_dry_run {
            Structure::remove(self.brain, transaction, &outdated).await?;
        }
        Ok(())
    }
}

impl Written {
    fn refused(item: IncomingItem) -> Self {
        let name = item.sent.source_ref;
        let message = format!("{name} was forgotten, so it was not stored again.");
        let recovery = "To store it after all, ingest it with --restore, or upload it as one to restore.";
        let result = ItemResult::failed(item.index, Some(name), Error::new(SOURCE_FORGOTTEN, message, recovery));
        Self { source: None, is_copy: false, facts_misread: 0, result }
    }
}
