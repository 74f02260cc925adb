//! Keeps the folder in the `watch` setting ingested.
//!
//! The folder is polled, which works on every file system, synced and remote ones included. Each agent starts its own
//! server, so a process claims a file in the store before it reads it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use mcp_core::{Caller, Check, Health, Result, now};

use super::files::{Batches, Policy, READERS_VERSION, is_forgotten, off_thread, stamp_of};
use crate::domain::item::{ItemResult, UnreadFile};
use crate::domain::key::key_of;
use crate::files::ReadOptions;
use crate::files::walk::{self, Found};
use crate::roles::OPS_LEAD;
use crate::service::{Brain, READ, SCOPE};
use crate::store::watched::{self, WatchedFile};

/// Claims take turns among themselves, and need not wait for an ingest.
const CLAIMS_SCOPE: &str = "brain_watched_files";
/// The least time between two looks. A file is read once two looks find it the same, so not while it is being copied.
const PAUSE: Duration = Duration::from_secs(1);
/// The pause is at least this many times as long as a look takes, so that a large folder costs little.
const PAUSE_PER_LOOK: u32 = 50;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(30);
/// How long a file is left to the process that claimed it, and how long a model that failed is left alone.
const RETRY_AFTER: TimeDelta = TimeDelta::minutes(10);
/// How often a file that another process has claimed is looked up.
const RECHECK_AFTER: TimeDelta = TimeDelta::seconds(10);
const MAX_ATTEMPTS: u32 = 5;
const FILES_AT_ONCE: usize = 20;
const MAX_FAILURES_LISTED: usize = 200;

/// One process's view of the folder.
struct Watcher<'a> {
    brain: &'a Brain,
    caller: Caller,
    folder: PathBuf,
    /// By the key of their path, the files of the last look.
    seen: HashMap<i64, Sighting>,
}

#[derive(Clone, Copy)]
struct Sighting {
    stamp: i64,
    /// When to ask the store about it next. None once this version of the file is finished.
    check_at: Option<DateTime<Utc>>,
}

impl Brain {
    /// Ingests each file that appears or changes in the `watch` folder, until `caller` is cancelled.
    ///
    /// The setting is the owner's, so this does not depend on the caller's role. Without it, this returns at once.
    pub async fn watch(&self, caller: &Caller) {
        let Some(folder) = self.settings.watch.clone() else { return };
        let caller = Caller::named("watched folder", OPS_LEAD).cancelled_by(caller.cancellation().clone());
        if !folder.is_dir() {
            tracing::warn!("the folder in the `watch` setting is not there; it is read once it is");
        }
        let mut watcher = Watcher { brain: self, caller, folder, seen: HashMap::new() };
        loop {
            let pause = watcher.look().await.unwrap_or_else(|error| {
                if !watcher.caller.cancellation().is_cancelled() {
                    tracing::warn!(
                        code = error.code(),
                        "the watched folder could not be ingested; trying again shortly"
                    );
                }
                PAUSE_AFTER_ERROR
            });
            if watcher.caller.unless_cancelled(tokio::time::sleep(pause)).await.is_err() {
                return;
            }
        }
    }

    /// The files in the watched folder that could not be read, or not in full.
    pub(in crate::service) async fn unread_files(&self, caller: &Caller) -> Result<Vec<UnreadFile>> {
        caller.require(READ)?;
        let Some(folder) = &self.settings.watch else { return Ok(Vec::new()) };
        let failures =
            watched::failures(&mut self.store.read().await?, key_of_path(folder), MAX_FAILURES_LISTED).await?;
        let mut files: Vec<_> = failures.into_iter().map(|(_, file)| file).collect();
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }

    /// What `doctor` says of the watched folder.
    pub(in crate::service) async fn check_watched_folder(&self) -> Option<Check> {
        let folder = self.settings.watch.as_ref()?;
        let unread = self.unread_files(&Caller::owner()).await.map_or(0, |files| files.len());
        let (health, state) = match folder.read_dir() {
            Err(error) => {
                (Health::Failed, format!("cannot be opened: {error}. Create it, or correct the `watch` setting."))
            }
            Ok(_) if unread > 0 => (Health::Warning, "holds files that could not be read. `review` lists them.".into()),
            Ok(_) => (Health::Ok, "is ingested while a server runs.".into()),
        };
        Some(Check::new("watched folder", health, format!("{} {state}", folder.display())))
    }
}

impl Watcher<'_> {
    /// Ingests what has settled since the last look, and says how long to wait for the next.
    async fn look(&mut self) -> Result<Duration> {
        let (folder, started) = (self.folder.clone(), Instant::now());
        let reading = format!("{READERS_VERSION} {:?}", self.brain.profile().date_order);
        let present = off_thread(&self.caller, move || stamped_files(&folder, &reading)).await?;
        let pause = PAUSE.max(started.elapsed() * PAUSE_PER_LOOK);
        let earlier = std::mem::take(&mut self.seen);
        let mut due = Vec::new();
        for (found, stamp) in present {
            let key = key_of_path(&found.path);
            let settled = earlier.get(&key).filter(|sighting| sighting.stamp == stamp);
            self.seen.insert(key, settled.copied().unwrap_or(Sighting { stamp, check_at: Some(now()) }));
            if settled.and_then(|sighting| sighting.check_at).is_some_and(|time| time <= now()) {
                due.push((key, found));
            }
        }
        if !due.is_empty() || earlier.is_empty() || earlier.keys().any(|key| !self.seen.contains_key(key)) {
            self.drop_failures_of_removed_files().await?;
        }
        for files in due.chunks(if self.brain.has_llm() { 1 } else { FILES_AT_ONCE }) {
            let claimed = self.claim(files).await?;
            if !claimed.is_empty() {
                self.ingest(claimed).await?;
            }
        }
        Ok(pause)
    }

    /// Those of the files that no process has read, or is reading, in their present state.
    async fn claim(&mut self, files: &[(i64, Found)]) -> Result<Vec<(WatchedFile, Found)>> {
        let keys: Vec<_> = files.iter().map(|(key, _)| *key).collect();
        let mut transaction = self.brain.store.write(CLAIMS_SCOPE).await?;
        let stored = watched::by_keys(&mut transaction, &keys).await?;
        let mut claimed = Vec::new();
        for (key, found) in files {
            let Some(sighting) = self.seen.get_mut(key) else { continue };
            let known = stored.get(key).filter(|known| known.stamp == sighting.stamp);
            let attempts = known.map_or(0, |known| known.attempts);
            let due_at =
                known.map_or(Some(DateTime::UNIX_EPOCH), |known| known.due_at).filter(|_| attempts < MAX_ATTEMPTS);
            sighting.check_at = due_at.map(|_| now() + RECHECK_AFTER);
            if due_at.is_some_and(|time| time <= now()) {
                // Should this process die on the file at the last attempt, this is what remains.
                let failure =
                    (attempts + 1 == MAX_ATTEMPTS).then(|| unread(found, "Reading it did not finish.".into()));
                let (stamp, due_at) = (sighting.stamp, Some(now() + RETRY_AFTER));
                claimed
                    .push((WatchedFile { key: *key, stamp, attempts: attempts + 1, due_at, failure }, found.clone()));
            }
        }
        if !claimed.is_empty() {
            let rows: Vec<_> = claimed.iter().map(|(row, _)| row.clone()).collect();
            watched::save(&mut transaction, key_of_path(&self.folder), &rows).await?;
            transaction.commit().await?;
        }
        Ok(claimed)
    }

    async fn ingest(&self, claimed: Vec<(WatchedFile, Found)>) -> Result<()> {
        let (mut rows, files): (Vec<_>, Vec<_>) = claimed.into_iter().unzip();
        let outcome = self.results_of(files.clone()).await;
        for (index, (row, found)) in rows.iter_mut().zip(&files).enumerate() {
            match &outcome {
                Ok(results) if !self.caller.cancellation().is_cancelled() => note_outcome(row, found, &results[index]),
                // It was not the file's fault, so the next process may go on at once.
                _ => (row.attempts, row.due_at, row.failure) = (row.attempts - 1, Some(now()), None),
            }
        }
        let unread = rows.iter().filter(|row| row.failure.is_some()).count();
        if unread > 0 {
            tracing::warn!(unread, "files in the watched folder could not be read; `review` lists them");
        }
        let mut transaction = self.brain.store.write(CLAIMS_SCOPE).await?;
        watched::save(&mut transaction, key_of_path(&self.folder), &rows).await?;
        transaction.notify(SCOPE);
        transaction.commit().await?;
        outcome.map(drop)
    }

    /// For each file, the results of its items.
    async fn results_of(&self, files: Vec<Found>) -> Result<Vec<Vec<ItemResult>>> {
        let mut batches = Batches::new(self.brain, &self.caller, ReadOptions::default(), Policy::default()).await?;
        for found in files {
            batches.add_found(found).await?;
        }
        batches.finish().await
    }

    async fn drop_failures_of_removed_files(&self) -> Result<()> {
        let (store, folder) = (&self.brain.store, key_of_path(&self.folder));
        let failures = watched::failures(&mut store.read().await?, folder, MAX_FAILURES_LISTED).await?;
        let removed: Vec<_> =
            failures.into_iter().map(|(key, _)| key).filter(|key| !self.seen.contains_key(key)).collect();
        if removed.is_empty() {
            return Ok(());
        }
        let mut transaction = store.write(CLAIMS_SCOPE).await?;
        watched::delete(&mut transaction, &removed).await?;
        transaction.notify(SCOPE);
        transaction.commit().await
    }
}

/// A file is finished unless the model failed on it. The model's error is not kept, since it may quote the file.
fn note_outcome(row: &mut WatchedFile, found: &Found, results: &[ItemResult]) {
    let errors: Vec<_> =
        results.iter().filter(|result| !is_forgotten(result)).filter_map(|result| result.error.as_ref()).collect();
    let model_failed = results.iter().any(|result| result.model_failure.is_some());
    row.due_at = model_failed.then(|| now() + RETRY_AFTER);
    row.failure = match errors[..] {
        [] if model_failed => {
            Some("It is stored, but the model did not finish it. `ingest` tries again and says why.".into())
        }
        [] => None,
        [only] => Some(format!("{} {}", only.message(), only.recovery())),
        [first, ..] => Some(format!("{} of its parts failed. {} {}", errors.len(), first.message(), first.recovery())),
    }
    .map(|reason| unread(found, reason));
}

fn unread(found: &Found, reason: String) -> UnreadFile {
    let path = found.name();
    UnreadFile { reason: reason.replace(&format!("{path} "), "It "), path }
}

/// Each document in the folder, with a key that changes when it does, or when it would be parsed otherwise.
fn stamped_files(folder: &Path, reading: &str) -> Vec<(Found, i64)> {
    let stamped = |found: Found| {
        let stamp = key_of(&[&stamp_of(&found).to_string(), reading]);
        (found, stamp)
    };
    walk::list_within(folder).into_iter().map(stamped).collect()
}

fn key_of_path(path: &Path) -> i64 {
    key_of(&[&path.to_string_lossy()])
}
