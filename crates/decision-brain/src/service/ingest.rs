//! Takes items in: each is read on its own, and then all are stored in one write.

pub(super) mod description;
mod doubts;
mod embedding;
#[cfg(feature = "files")]
pub(super) mod files;
pub(super) mod identity;
pub(super) mod incoming;
#[cfg(feature = "model")]
mod llm;
pub(super) mod reread;
pub(super) mod structure;
#[cfg(feature = "web")]
pub(super) mod uploads;
#[cfg(feature = "files")]
mod watch;
pub(super) mod writer;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, CancellationToken, Checked, Error, IdempotencyKey, Once, Result, codes, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::identity::{Identity, identify, independent_count};
use self::incoming::{IncomingItem, PreparedItem};
use self::writer::{BatchWriter, Written};
use super::{Brain, INGEST, source_label};
use crate::domain::item::{Item, ItemResult, ItemStatus, MAX_ITEMS};
use crate::domain::name::VENTURE;
use crate::settings::Profile;
use crate::store::entities;

const NAME_THE_VENTURE: &str = "The company's name is not set, so what a source says of it by name counts as another \
    company's. Ask the user for it, and give it to update_settings as `venture`: the stored sources are then read \
    again.";

/// The items to take in.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct IngestItems {
    /// The items. A bad one fails alone.
    #[schemars(length(min = 1, max = MAX_ITEMS))]
    pub items: Vec<Checked<Item>>,
    /// Report what would happen, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What became of each item, and the totals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ingested {
    /// One result for each item, in order.
    pub results: Vec<ItemResult>,
    /// How many items were new.
    pub ingested: usize,
    /// How many were new versions.
    pub updated: usize,
    /// How many were stored before.
    pub duplicates: usize,
    /// How many failed.
    pub failed: usize,
    /// How many facts were stored in all.
    pub facts_added: usize,
    /// How many proposed facts were rejected in all.
    pub facts_rejected: usize,
    /// What to do so that the items are read better. Tell the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl IngestItems {
    /// A request for these items.
    pub fn new(items: impl IntoIterator<Item = Item>) -> Self {
        Self { items: items.into_iter().map(Checked::from).collect(), ..Self::default() }
    }
}

impl Ingested {
    /// The totals for people: "3 new, 1 failed; 27 facts added".
    #[cfg(feature = "web")]
    pub(crate) fn summary(&self) -> String {
        let counts = [
            (self.ingested, "new"),
            (self.updated, "updated"),
            (self.duplicates, "unchanged"),
            (self.failed, "failed"),
        ];
        let parts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
        match parts.is_empty() {
            true => "There was nothing to read".to_owned(),
            false => {
                format!("{}; {} added", parts.join(", "), mcp_core::wording::counted(self.facts_added, "fact"))
            }
        }
    }

    /// Adds up some results.
    pub(super) fn of(mut results: Vec<ItemResult>, dry_run: bool) -> Self {
        results.sort_by_key(|result| result.index);
        let count = |status| results.iter().filter(|result| result.status == status).count();
        Self {
            ingested: count(ItemStatus::Ingested),
            updated: count(ItemStatus::Updated),
            duplicates: count(ItemStatus::Duplicate),
            failed: count(ItemStatus::Failed),
            facts_added: results.iter().map(|result| result.facts_added).sum(),
            facts_rejected: results.iter().map(|result| result.rejected_facts.len()).sum(),
            results,
            hint: None,
            dry_run,
            replayed: false,
        }
    }
}

impl Brain {
    /// Stores items as sources, with the facts that the rules and the caller find in them.
    pub async fn ingest_items(&self, caller: &Caller, request: IngestItems) -> Result<Ingested> {
        caller.require(INGEST)?;
        check_count(request.items.len())?;
        let keyed = request.idempotency_key.as_ref().map(|_| &request);
        let mut once = Once::new(caller, "ingest_items", &keyed);
        if let Some(first) = once.replay(&mut self.store.read().await?).await? {
            return Ok(first);
        }
        let profile = self.profile_for_ingest(request.dry_run).await?;
        let (items, mut results) = check_items(request.items, &profile);
        let prepared_items = self.read_items(caller, items, &profile, request.dry_run).await?;
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        for written in self.store_items(caller, &mut transaction, prepared_items, &profile, request.dry_run).await? {
            written.source.into_iter().for_each(|source| once.quotes(&source_label(source)));
            results.push(written.result);
        }
        let mut reply = Ingested::of(results, request.dry_run);
        if reply.ingested + reply.updated > 0 && !self.knows_venture(&mut transaction).await? {
            reply.hint = Some(NAME_THE_VENTURE.to_owned());
        }
        if request.dry_run {
            return Ok(reply);
        }
        let has_other_dates = self.settle_date_order(&mut transaction).await?;
        let reply = once.commit(transaction, reply).await?;
        if has_other_dates {
            self.read_again_briefly().await;
        }
        Ok(reply)
    }

    /// Whether the company has a name, by its setting or by a merge.
    pub(super) async fn knows_venture(&self, connection: &mut Connection) -> Result<bool> {
        Ok(self.profile().venture().is_some() || entities::has_merges(connection, VENTURE).await?)
    }

    async fn profile_for_ingest(&self, is_dry_run: bool) -> Result<Arc<Profile>> {
        if !is_dry_run {
            self.store_own_settings().await?;
        }
        self.fresh_profile(&mut self.store.read().await?).await
    }

    /// All the slow work, done before the write begins.
    async fn read_items(
        &self,
        caller: &Caller,
        mut items: Vec<IncomingItem>,
        profile: &Arc<Profile>,
        is_dry_run: bool,
    ) -> Result<Vec<PreparedItem>> {
        let profile = &doubts::with_order_shown_by(&mut items, profile);
        let identities = identify(&mut self.store.read().await?, &Vec::from_iter(&items)).await?;
        let mut changing = HashSet::new();
        for (item, (identity, about)) in items.iter_mut().zip(identities) {
            // If a call has two versions of one source, only the first is compared with the store; the second follows
            // the first.
            let origin = identity.source().map(|source| source.origin);
            if !origin.is_some_and(|origin| changing.contains(&origin)) {
                changing.extend(origin.filter(|_| identity.needs_reading()));
                (item.identity, item.about) = (identity, about);
            }
        }
        let items = self.on_all_cores(caller, items, profile, |brain, profile, mut item| {
            item.find_claims(profile, &brain.vocabulary);
            item
        });
        let items = items.await?;
        let uses_llm = self.has_llm() && !is_dry_run;
        #[cfg(feature = "model")]
        let items = if uses_llm { self.read_by_llm(caller, items, profile).await? } else { items };
        // What a model has read took long, and is stored even if the caller has given up waiting.
        let caller = &if uses_llm { caller.clone().cancelled_by(CancellationToken::new()) } else { caller.clone() };
        let mut prepared = self.on_all_cores(caller, items, profile, |_, profile, item| item.prepare(profile)).await?;
        self.hear(caller, &mut prepared, profile).await?;
        Ok(prepared)
    }

    /// Stores items in their order, as many at a time as are different sources.
    async fn store_items(
        &self,
        caller: &Caller,
        transaction: &mut Transaction,
        prepared_items: Vec<PreparedItem>,
        profile: &Profile,
        is_dry_run: bool,
    ) -> Result<Vec<Written>> {
        let (mut waiting, mut written) = (VecDeque::from(prepared_items), Vec::new());
        let mut has_new_reading = false;
        while !waiting.is_empty() {
            let mut items: Vec<_> = waiting.iter().map(|prepared| &prepared.item).collect();
            items.truncate(independent_count(&items));
            let (mut origins, mut batch) = (HashSet::new(), Vec::new());
            for identified in identify(transaction, &items).await? {
                if identified.0.source().is_some_and(|source| !origins.insert(source.origin)) {
                    break;
                }
                has_new_reading |= matches!(identified.0, Identity::NewReading(_));
                batch.extend(waiting.pop_front().map(|item| item.identified(identified, profile, &self.vocabulary)));
            }
            written.extend(BatchWriter::new(self, caller, profile, is_dry_run).store(transaction, batch).await?);
        }
        if has_new_reading {
            self.review_rulings(transaction).await?;
        }
        for Written { result, .. } in written.iter_mut().filter(|_| is_dry_run) {
            result.source_id.take_if(|_| result.status != ItemStatus::Duplicate);
        }
        Ok(written)
    }

    /// Does `work` on each item away from the async threads, and keeps their order.
    async fn on_all_cores<T: Send + 'static>(
        &self,
        caller: &Caller,
        mut items: Vec<IncomingItem>,
        profile: &Arc<Profile>,
        work: fn(&Self, &Profile, IncomingItem) -> T,
    ) -> Result<Vec<T>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let share = items.len().div_ceil(cores);
        let mut tasks = Vec::new();
        while !items.is_empty() {
            let (brain, profile) = (self.clone(), profile.clone());
            let batch: Vec<_> = items.drain(..share.min(items.len())).collect();
            let all = move || batch.into_iter().map(|item| work(&brain, &profile, item)).collect::<Vec<_>>();
            tasks.push(tokio::task::spawn_blocking(all));
        }
        let mut done = Vec::new();
        for task in tasks {
            done.extend(caller.unless_cancelled(task).await?.map_err(Error::internal)?);
        }
        Ok(done)
    }
}

fn check_count(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::invalid("items", "There are no items.", "Send at least one item.")),
        1..=MAX_ITEMS => Ok(()),
        _ => {
            let message = format!("There are {count} items, and one call takes {MAX_ITEMS}.");
            Err(Error::new(codes::TOO_LARGE, message, "Send them in several calls.").with_field("items"))
        }
    }
}

/// Splits the items into the valid ones and the results of the others.
fn check_items(items: Vec<Checked<Item>>, profile: &Profile) -> (Vec<IncomingItem>, Vec<ItemResult>) {
    let (mut valid, mut failures, now) = (Vec::new(), Vec::new(), now());
    for (index, Checked(item)) in items.into_iter().enumerate() {
        let source_ref = item.as_ref().ok().map(|item| item.source_ref.chars().take(1000).collect());
        match item.and_then(|item| IncomingItem::new(index, item, profile, now)) {
            Ok(item) => valid.push(item),
            Err(error) => failures.push(ItemResult::failed(index, source_ref, error)),
        }
    }
    (valid, failures)
}
