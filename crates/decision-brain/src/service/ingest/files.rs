//! Takes files in: reads them one at a time, and stores their items in batches.

mod batches;

use std::path::PathBuf;

use mcp_core::{Caller, Error, Result, codes};

pub(crate) use self::batches::Policy;
pub(super) use self::batches::{Batches, READERS_VERSION, stamp_of};
use super::Ingested;
use crate::codes::SOURCE_FORGOTTEN;
use crate::domain::item::ItemResult;
use crate::files::{Entry, ReadOptions, walk};
use crate::service::{Brain, INGEST};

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
        let mut batches = Batches::new(self, caller, options, Policy { dry_run, restore, ..Policy::default() }).await?;
        let total = listing.found.len() as f64;
        for (done, found) in listing.found.into_iter().enumerate() {
            caller.progress(done as f64, Some(total), found.name());
            batches.add_found(found).await?;
        }
        let skipped = listing.skipped.iter().map(|path| path.display().to_string()).collect();
        let (forgotten, results): (Vec<_>, Vec<_>) =
            batches.finish().await?.into_iter().flatten().partition(is_forgotten);
        let forgotten = forgotten.into_iter().filter_map(|result| result.source_ref).collect();
        Ok(IngestedPaths { items: Ingested::of(results, dry_run), skipped, forgotten })
    }

    /// Ingests what [`read_bytes`](crate::files::read_bytes) or [`read_paths`](crate::files::read_paths) gave, however much that is.
    ///
    /// A source that a person had erased fails with `source_forgotten`.
    pub async fn ingest_entries(&self, caller: &Caller, entries: Vec<Entry>) -> Result<Ingested> {
        caller.require(INGEST)?;
        let mut batches = Batches::new(self, caller, ReadOptions::default(), Policy::default()).await?;
        batches.add_entries(entries).await?;
        Ok(Ingested::of(batches.finish().await?.concat(), false))
    }
}

/// Does blocking work away from the async threads.
pub(super) async fn off_thread<T: Send + 'static>(
    caller: &Caller,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    caller.unless_cancelled(tokio::task::spawn_blocking(work)).await?.map_err(Error::internal)
}

/// Whether the item was left out because a person had erased it, which is no fault of its file.
pub(super) fn is_forgotten(result: &ItemResult) -> bool {
    result.error.as_ref().is_some_and(|error| error.is(SOURCE_FORGOTTEN))
}
