//! Takes files in: reads them one at a time, and stores their items in batches.

use std::path::PathBuf;

use mcp_core::{Caller, Error, Result, arguments, codes};
use serde_json::json;

use super::{IngestItems, Ingested};
use crate::codes::UNREADABLE_FILE;
use crate::domain::item::{Item, ItemResult, MAX_ITEMS};
use crate::files::{self, Cause, Entry, ReadOptions, walk};
use crate::service::{Brain, INGEST};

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
        let IngestPaths { paths, options, dry_run } = request;
        let listing = off_thread(caller, move || walk::list(&paths)).await?;
        let (mut batches, total) = (Batches::new(self, caller, dry_run), listing.found.len() as f64);
        for (done, found) in listing.found.into_iter().enumerate() {
            caller.progress(done as f64, Some(total), found.name());
            let options = options.clone();
            batches.add(off_thread(caller, move || files::read_found(&found, &options)).await?).await?;
        }
        let skipped = listing.skipped.iter().map(|path| path.display().to_string()).collect();
        Ok(IngestedPaths { items: batches.finish().await?, skipped })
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
    pub async fn ingest_entries(&self, caller: &Caller, entries: Vec<Entry>) -> Result<Ingested> {
        caller.require(INGEST)?;
        let mut batches = Batches::new(self, caller, false);
        batches.add(entries).await?;
        batches.finish().await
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
    /// Each with its place among all results.
    waiting: Vec<(usize, Item)>,
    results: Vec<ItemResult>,
}

impl<'a> Batches<'a> {
    fn new(brain: &'a Brain, caller: &Caller, dry_run: bool) -> Self {
        // Progress is counted in files. Each batch would report its own count from 0, so its reports are dropped.
        Self { brain, caller: caller.clone().reporting_to(drop), dry_run, waiting: Vec::new(), results: Vec::new() }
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

    async fn store(&mut self) -> Result<()> {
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

    async fn finish(mut self) -> Result<Ingested> {
        self.store().await?;
        Ok(Ingested::of(self.results, self.dry_run))
    }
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
