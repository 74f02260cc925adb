//! Takes items in: each is read on its own, and then all are stored in one write.

#[cfg(feature = "files")]
pub(super) mod files;
pub(super) mod incoming;
#[cfg(feature = "model")]
mod llm;
pub(super) mod structure;
#[cfg(feature = "files")]
mod watch;
pub(super) mod writer;

use std::collections::HashSet;

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, CancellationToken, Checked, Error, IdempotencyKey, Once, Result, codes, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::incoming::{IncomingItem, PreparedItem};
use self::writer::BatchWriter;
use super::{Brain, INGEST, source_label};
use crate::domain::item::{Item, ItemResult, ItemStatus, MAX_ITEMS};
use crate::domain::name::VENTURE;
use crate::store::{entities, sources};

const NAME_THE_VENTURE: &str = "The company's name is not set, so what a source says of it by name counts as another \
    company's. Have the user set `venture` in the settings, or start the server with --venture NAME. If query_entities \
    already lists the name, call merge_entities with its id as merge_id and that of the `venture` entity as keep_id.";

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
        let (mut items, mut results) = check_items(request.items);
        let (mut transaction, prepared_items) = loop {
            let prepared_items = self.read_items(caller, items, request.dry_run).await?;
            let mut transaction = self.write().await?;
            if let Some(first) = once.replay(&mut transaction).await? {
                return Ok(first);
            }
            if are_still_known(&mut transaction, &prepared_items).await? {
                break (transaction, prepared_items);
            }
            items = prepared_items.into_iter().map(|prepared| prepared.item).collect();
        };
        for round in rounds(prepared_items) {
            for (source, mut result) in
                BatchWriter::new(self, caller, request.dry_run).store(&mut transaction, round).await?
            {
                once.quotes(&source_label(source));
                result.source_id =
                    result.source_id.filter(|_| !request.dry_run || result.status == ItemStatus::Duplicate);
                results.push(result);
            }
        }
        let mut reply = Ingested::of(results, request.dry_run);
        if reply.ingested + reply.updated > 0 && !self.knows_venture(&mut transaction).await? {
            reply.hint = Some(NAME_THE_VENTURE.to_owned());
        }
        if request.dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// Whether the company has a name, by its setting or by a merge.
    pub(super) async fn knows_venture(&self, connection: &mut Connection) -> Result<bool> {
        Ok(self.settings.venture().is_some() || entities::has_merges(connection, VENTURE).await?)
    }

    /// All the slow work, done before the write begins.
    async fn read_items(
        &self,
        caller: &Caller,
        mut items: Vec<IncomingItem>,
        is_dry_run: bool,
    ) -> Result<Vec<PreparedItem>> {
        let origins: Vec<_> = items.iter().map(|item| item.origin).collect();
        let mut stored = sources::current(&mut self.store.read().await?, &origins).await?;
        for item in &mut items {
            // If a call has two versions of one source, only the first is compared with the store; the second follows
            // the first.
            let source = stored.iter().position(|source| source.origin == item.origin).map(|at| stored.swap_remove(at));
            item.known = source.filter(|source| source.body_hash == item.body_hash);
        }
        let items = self.on_all_cores(caller, items, |brain, mut item| {
            item.find_claims(brain);
            item
        });
        let items = items.await?;
        if !self.has_llm() || is_dry_run {
            return self.on_all_cores(caller, items, |brain, item| item.prepare(&brain.settings)).await;
        }
        #[cfg(feature = "model")]
        let items = self.read_by_llm(caller, items).await;
        // What a model has read took long, and is stored even if the caller has given up waiting.
        let patient = caller.clone().cancelled_by(CancellationToken::new());
        self.on_all_cores(&patient, items, |brain, item| item.prepare(&brain.settings)).await
    }

    /// Does `work` on each item away from the async threads, and keeps their order.
    async fn on_all_cores<T: Send + 'static>(
        &self,
        caller: &Caller,
        mut items: Vec<IncomingItem>,
        work: fn(&Self, IncomingItem) -> T,
    ) -> Result<Vec<T>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let share = items.len().div_ceil(cores);
        let mut tasks = Vec::new();
        while !items.is_empty() {
            let (brain, batch): (_, Vec<_>) = (self.clone(), items.drain(..share.min(items.len())).collect());
            let all = move || batch.into_iter().map(|item| work(&brain, item)).collect::<Vec<_>>();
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
fn check_items(items: Vec<Checked<Item>>) -> (Vec<IncomingItem>, Vec<ItemResult>) {
    let (mut valid, mut failures, now) = (Vec::new(), Vec::new(), now());
    for (index, Checked(item)) in items.into_iter().enumerate() {
        let source_ref = item.as_ref().ok().map(|item| item.source_ref.chars().take(1000).collect());
        match item.and_then(|item| IncomingItem::new(index, item, now)) {
            Ok(item) => valid.push(item),
            Err(error) => failures.push(ItemResult::failed(index, source_ref, error)),
        }
    }
    (valid, failures)
}

/// False if another writer has replaced or forgotten a source that was taken as read already.
async fn are_still_known(transaction: &mut Transaction, prepared_items: &[PreparedItem]) -> Result<bool> {
    let known: Vec<_> =
        prepared_items.iter().filter_map(|prepared| Some(prepared.item.known.as_ref()?.number)).collect();
    if known.is_empty() {
        return Ok(true);
    }
    Ok(sources::by_numbers(transaction, &known).await?.iter().filter(|source| source.is_current).count() == known.len())
}

/// Cuts the items into runs in which no source comes twice, so that each run can be stored as one batch.
fn rounds(prepared_items: Vec<PreparedItem>) -> Vec<Vec<PreparedItem>> {
    let mut rounds: Vec<Vec<PreparedItem>> = Vec::new();
    let mut origins = HashSet::new();
    for prepared in prepared_items {
        match rounds.last_mut() {
            Some(round) if origins.insert(prepared.item.origin) => round.push(prepared),
            _ => {
                origins = HashSet::from([prepared.item.origin]);
                rounds.push(vec![prepared]);
            }
        }
    }
    rounds
}
