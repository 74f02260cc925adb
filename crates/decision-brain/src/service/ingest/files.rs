//! Takes files in: reads them one at a time, and stores their items in batches.

use std::path::PathBuf;

use mcp_core::{Caller, Error, Result, arguments, codes, now};
use serde_json::json;

use super::incoming::IncomingItem;
use super::{IngestItems, Ingested};
use crate::codes::{SOURCE_FORGOTTEN, UNREADABLE_FILE};
use crate::domain::item::{Item, ItemResult, MAX_ITEMS};
use crate::files::{self, Cause, Entry, ReadOptions, walk};
use crate::service::{Brain, INGEST};
use crate::store::sources;

const MAX_BATCH_BYTES: usize = 8 << 20;
/// A model takes seconds for each item, and what it has read should not be lost to an interruption.
const MAX_BATCH_WITH_LLM: usize = 8;

/// Files and folders to take in.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IngestPaths {
    /// Folders are read with all their subfolders.
    pub paths: Vec<PathBuf>,
    /// What the files do not say themselves.
    pub options: ReadOptions,
    /// Report what would happen, and store nothing.
    pub dry_run: bool,
    /// Also store the sources that a person had erased with `forget_source`, which are otherwise left out.
    pub restore: bool,
}

/// What became of some files.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct IngestedPaths {
    /// One result for each item, and for each file that could not be read.
    #[serde(flatten)]
    pub items: Ingested,
    /// The files in folders that are no documents, such as pictures.
    pub skipped: Vec<String>,
    /// The sources that were left out because a person had erased them.
    pub forgotten: Vec<String>,
}

impl IngestPaths {
    /// A request for these files and folders.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl Brain {
    /// Reads files and folders, and ingests all that they hold. A file that cannot be read fails alone.
    ///
    /// After an error, what was stored before it stays, and the same call goes on from there.
    pub async fn ingest_paths(&self, caller: &Caller, request: IngestPaths) -> Result<IngestedPaths> {
        caller.require(INGEST)?;
        if caller.is_remote() {
            let message = "A caller who came over the network may not read the server's files.";
            return Err(Error::new(codes::FORBIDDEN, message, "Send the text with ingest_items, or upload the files."));
        }
        let IngestPaths { paths, options, dry_run, restore } = request;
        let listing = off_thread(caller, move || walk::list(&paths)).await?;
        let mut batches = Batches { dry_run, restore, ..Batches::new(self, caller) };
        let total = listing.found.len() as f64;
        for (done, found) in listing.found.into_iter().enumerate() {
            caller.progress(done as f64, Some(total), found.name());
            let options = options.clone();
            batches.add(off_thread(caller, move || files::read_found(&found, &options)).await?).await?;
        }
        let skipped = listing.skipped.iter().map(|path| path.display().to_string()).collect();
        let (forgotten, results): (Vec<_>, Vec<_>) = batches.finish().await?.into_iter().partition(is_forgotten);
        let forgotten = forgotten.into_iter().filter_map(|result| result.source_ref).collect();
        Ok(IngestedPaths { items: Ingested::of(results, dry_run), skipped, forgotten })
    }

    /// Reads and ingests files that are in memory, each given with its name.
    #[cfg(feature = "web")]
    pub(crate) async fn ingest_uploads(
        &self,
        caller: &Caller,
        uploads: Vec<(String, Vec<u8>)>,
        options: ReadOptions,
    ) -> Result<Ingested> {
        caller.require(INGEST)?;
        let read = move || uploads.iter().flat_map(|(name, bytes)| files::read_bytes(name, bytes, &options)).collect();
        self.ingest_entries(caller, off_thread(caller, read).await?).await
    }

    /// Ingests what [`files::read_bytes`] or [`files::read_paths`] gave, however much that is.
    ///
    /// A source that a person had erased fails with `source_forgotten`.
    pub async fn ingest_entries(&self, caller: &Caller, entries: Vec<Entry>) -> Result<Ingested> {
        caller.require(INGEST)?;
        let mut batches = Batches::new(self, caller);
        batches.add(entries).await?;
        Ok(Ingested::of(batches.finish().await?, false))
    }
}

/// Does blocking work away from the async threads.
pub(super) async fn off_thread<T: Send + 'static>(
    caller: &Caller,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    caller.unless_cancelled(tokio::task::spawn_blocking(work)).await?.map_err(Error::internal)
}

/// Items on their way to `ingest_items`, and the results so far.
struct Batches<'a> {
    brain: &'a Brain,
    caller: Caller,
    dry_run: bool,
    restore: bool,
    /// Each with its place among all results.
    waiting: Vec<(usize, Item)>,
    results: Vec<ItemResult>,
}

impl<'a> Batches<'a> {
    fn new(brain: &'a Brain, caller: &Caller) -> Self {
        // Progress is counted in files. Each batch would report its own count from 0, so its reports are dropped.
        let caller = caller.clone().reporting_to(drop);
        Self { brain, caller, dry_run: false, restore: false, waiting: Vec::new(), results: Vec::new() }
    }

    async fn add(&mut self, entries: Vec<Entry>) -> Result<()> {
        let most = if self.brain.has_llm() { MAX_BATCH_WITH_LLM } else { MAX_ITEMS };
        for Entry { name, item } in entries {
            let index = self.results.len() + self.waiting.len();
            match item.map_err(|cause| error_of(&name, &cause)).and_then(arguments::parse::<Item>) {
                Ok(item) => self.waiting.push((index, item)),
                Err(error) => self.results.push(ItemResult::failed(index, Some(name), error)),
            }
            let bytes: usize = self.waiting.iter().map(|(_, item)| item.body.len()).sum();
            if self.waiting.len() >= most || bytes >= MAX_BATCH_BYTES {
                self.store().await?;
            }
        }
        Ok(())
    }

    /// Fails the waiting items that a person had erased. A folder or a mailbox is read again whenever it gains a file or
    /// a message, and that must not bring them back.
    async fn refuse_forgotten(&mut self) -> Result<()> {
        let forgotten = sources::forgotten_origins(&mut self.brain.store.read().await?).await?;
        if forgotten.is_empty() {
            return Ok(());
        }
        let was_erased = |(_, item): &mut (usize, Item)| {
            IncomingItem::new(0, item.clone(), now()).is_ok_and(|item| forgotten.contains(&item.origin))
        };
        for (index, Item { source_ref, .. }) in self.waiting.extract_if(.., was_erased) {
            let message = format!("{source_ref} was forgotten, so it was not stored again.");
            let error = Error::new(SOURCE_FORGOTTEN, message, "To store it after all, give it another name.");
            self.results.push(ItemResult::failed(index, Some(source_ref), error));
        }
        Ok(())
    }

    async fn store(&mut self) -> Result<()> {
        if !self.restore {
            self.refuse_forgotten().await?;
        }
        let (places, items): (Vec<_>, Vec<_>) = self.waiting.drain(..).unzip();
        if items.is_empty() {
            return Ok(());
        }
        let request = IngestItems { dry_run: self.dry_run, ..IngestItems::new(items) };
        let results = self.brain.ingest_items(&self.caller, request).await?.results;
        self.results.extend(results.into_iter().map(|result| ItemResult {
            index: places[result.index],
            error: result.error.map(without_place_in_batch),
            ..result
        }));
        Ok(())
    }

    async fn finish(mut self) -> Result<Vec<ItemResult>> {
        self.store().await?;
        Ok(self.results)
    }
}

/// Whether the item was left out because a person had erased it, which is no fault of its file.
pub(super) fn is_forgotten(result: &ItemResult) -> bool {
    result.error.as_ref().is_some_and(|error| error.is(SOURCE_FORGOTTEN))
}

fn error_of(name: &str, cause: &Cause) -> Error {
    let code = if matches!(cause, Cause::TooLarge { .. }) { codes::TOO_LARGE } else { UNREADABLE_FILE };
    Error::new(code, format!("{name} {cause}."), cause.recovery()).with_details(json!({ "cause": cause.name() }))
}

/// `valid_at` for `items[3].valid_at`.
fn without_place_in_batch(error: Error) -> Error {
    match error.field().and_then(|field| field.split_once("].")).map(|(_, field)| field.to_owned()) {
        Some(field) => error.with_field(field),
        None => error,
    }
}
