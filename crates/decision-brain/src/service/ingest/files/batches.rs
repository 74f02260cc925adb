//! Parses files one at a time, unless they are unchanged, and stores their items in batches of bounded size.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use mcp_core::{Caller, Error, Result, arguments, codes, now};
use serde_json::json;

use super::off_thread;
use crate::codes::UNREADABLE_FILE;
use crate::domain::item::{Item, ItemResult, ItemStatus, MAX_ITEMS};
use crate::domain::key::key_of;
use crate::domain::time::DateOrder;
use crate::files::walk::Found;
use crate::files::{self, Cause, Entries, Entry, ReadOptions};
use crate::service::Brain;
use crate::service::ingest::description::{DATE_ORDER, Description};
use crate::service::ingest::identity::{Arrival, Naming};
use crate::service::ingest::incoming::IncomingItem;
use crate::settings::Profile;
use crate::store::sources::{self, StoredSource};
use crate::store::watched::{self, ReadFile};
use crate::text::dates::ambiguous_in;

/// The version of the file readers. Raise it with any change to the items that they give: files are then parsed again.
pub(in crate::service) const READERS_VERSION: &str = "3";

const MAX_BATCH_BYTES: usize = 8 << 20;
/// A model takes seconds for each item, and what it has read should not be lost to an interruption.
const MAX_BATCH_WITH_LLM: usize = 8;
const SOURCES_PER_QUERY: usize = 1000;

/// What is to be done with some files.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Policy {
    pub dry_run: bool,
    /// Whether to store the sources that a person had erased.
    pub restore: bool,
    /// Whether an upload is a new version of the latest source with its name and date.
    #[cfg_attr(not(feature = "web"), allow(dead_code))]
    pub replace: bool,
}

/// Items on their way into the store, and the results so far.
pub(in crate::service) struct Batches<'a> {
    brain: &'a Brain,
    caller: Caller,
    profile: Arc<Profile>,
    options: ReadOptions,
    /// The order of day and month that was given for these files, which their sources keep.
    given_order: Option<DateOrder>,
    policy: Policy,
    waiting: Vec<IncomingItem>,
    waiting_bytes: usize,
    /// How many results there are or will be.
    count: usize,
    /// The file that each waiting item is from.
    waiting_files: Vec<usize>,
    files: Vec<FileResults>,
    /// How many of the first files are stored in full.
    finished: usize,
    /// The first release kept no record of the files that it had read, so their sources stand in for one.
    of_first_release: Option<HashMap<String, (i64, DateTime<Utc>)>>,
}

#[derive(Default)]
struct FileResults {
    /// What will let it go unparsed next time, while none of its items has failed.
    record: Option<ReadFile>,
    results: Vec<ItemResult>,
}

/// How the entries of one file are to be identified.
#[derive(Default)]
struct Provenance {
    /// The name of an upload that is not meant to replace another.
    common_name: Option<String>,
    /// By their names, the origins that the same bytes gave under other options or readers.
    parsed_before: HashMap<String, i64>,
}

impl<'a> Batches<'a> {
    pub(in crate::service) async fn new(
        brain: &'a Brain,
        caller: &Caller,
        mut options: ReadOptions,
        policy: Policy,
    ) -> Result<Self> {
        let profile = brain.profile_for_ingest(policy.dry_run).await?;
        let given_order = options.date_order;
        options.date_order = given_order.or(profile.order());
        // Progress is counted in files. Each batch would report its own count from 0, so its reports are dropped.
        let caller = caller.clone().reporting_to(drop);
        let (waiting, waiting_bytes, count, waiting_files, files, finished) = Default::default();
        Ok(Self {
            brain,
            caller,
            profile,
            options,
            given_order,
            policy,
            waiting,
            waiting_bytes,
            count,
            waiting_files,
            files,
            finished,
            of_first_release: None,
        })
    }

    pub(in crate::service) async fn add_found(&mut self, found: Found) -> Result<()> {
        let (stamp, found) = off_thread(&self.caller, move || (stamp_of(&found), found)).await?;
        let name = found.name();
        let Some(mut provenance) = self.begin_file(&name, key_of(&["path", &name]), stamp).await? else {
            return Ok(());
        };
        if self.of_first_release.is_none() {
            self.of_first_release = Some(sources::of_first_release(&mut self.brain.store.read().await?).await?);
        }
        if let Some((origin, learned_at)) = self.of_first_release.as_ref().and_then(|sources| sources.get(&name))
            && changed_at(&found).is_some_and(|changed| changed < *learned_at)
        {
            provenance.parsed_before.insert(name, *origin);
        }
        self.add_all(files::read_found(found, &self.options), &provenance).await
    }

    #[cfg(feature = "web")]
    pub(in crate::service) async fn add_upload(&mut self, name: String, bytes: Vec<u8>) -> Result<()> {
        let (digest, bytes) = off_thread(&self.caller, move || (mcp_core::digest::sha256_hex(&bytes), bytes)).await?;
        let key = key_of(&["upload", &name, &digest]);
        let Some(mut provenance) = self.begin_file(&name, key, 0).await? else { return Ok(()) };
        provenance.common_name = Some(name.clone()).filter(|_| !self.policy.replace);
        self.add_all(files::read_upload(name, bytes, &self.options), &provenance).await
    }

    /// Adds entries that someone else has parsed.
    pub(super) async fn add_entries(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.files.push(FileResults::default());
        self.add(entries, &Provenance::default()).await
    }

    /// Stores what still waits, and gives the results of each file in order.
    pub(in crate::service) async fn finish(mut self) -> Result<Vec<Vec<ItemResult>>> {
        self.store(self.files.len()).await?;
        let sorted = |mut file: FileResults| {
            file.results.sort_by_key(|result| result.index);
            file.results
        };
        Ok(self.files.into_iter().map(sorted).collect())
    }

    /// Gives none if the file is as it was when it was last read, and its sources are too.
    async fn begin_file(&mut self, name: &str, key: i64, stamp: i64) -> Result<Option<Provenance>> {
        let reading = key_of(&[READERS_VERSION, &format!("{:?}", self.options)]);
        let connection = &mut self.brain.store.read().await?;
        let before = watched::read_file(connection, key).await?.filter(|before| before.stamp == stamp);
        let mut provenance = Provenance::default();
        let mut unchanged = before.as_ref().filter(|before| before.reading == reading).map(|_| Vec::new());
        for listed in before.iter().flat_map(|before| before.sources.chunks(SOURCES_PER_QUERY)).collect::<Vec<_>>() {
            let numbers: Vec<_> = listed.iter().map(|(number, _)| *number).collect();
            let stored = sources::by_numbers(connection, &numbers).await?;
            let stored: HashMap<_, _> = stored.into_iter().map(|source| (source.number, source)).collect();
            for (number, is_copy) in listed {
                let Some(source) = stored.get(number).filter(|source| source.is_current) else {
                    unchanged = None;
                    continue;
                };
                if !is_copy {
                    provenance.parsed_before.insert(source.source_ref.clone(), source.origin);
                }
                unchanged.take_if(|_| self.brain.has_llm() && source.read_by_llm < source.characters);
                if let Some(results) = &mut unchanged {
                    results.push(duplicate(self.count + results.len(), is_copy.then_some(name), source));
                }
            }
        }
        let Some(results) = unchanged else {
            let record = Some(ReadFile { key, stamp, reading, sources: Vec::new() });
            self.files.push(FileResults { record, results: Vec::new() });
            return Ok(Some(provenance));
        };
        self.count += results.len();
        self.files.push(FileResults { record: None, results });
        Ok(None)
    }

    /// Adds the latest file's entries as they are read, so that a large export is never in memory at once.
    async fn add_all(&mut self, mut entries: Entries, provenance: &Provenance) -> Result<()> {
        loop {
            let (batch, rest) = off_thread(&self.caller, move || entries.split_batch()).await?;
            self.add(batch, provenance).await?;
            let Some(rest) = rest else { return Ok(()) };
            entries = rest;
        }
    }

    /// Adds some of the latest file's entries.
    async fn add(&mut self, entries: Vec<Entry>, provenance: &Provenance) -> Result<()> {
        let (most, file) = (if self.brain.has_llm() { MAX_BATCH_WITH_LLM } else { MAX_ITEMS }, self.files.len() - 1);
        for entry in entries {
            let index = self.count;
            self.count += 1;
            match self.incoming(index, entry, provenance) {
                Ok(item) => {
                    self.waiting_bytes += if item.attached.is_empty() { item.body.len() } else { MAX_BATCH_BYTES };
                    self.waiting.push(item);
                    self.waiting_files.push(file);
                }
                Err(failure) => {
                    self.files[file].record = None;
                    self.files[file].results.push(*failure);
                }
            }
            if self.waiting.len() >= most || self.waiting_bytes >= MAX_BATCH_BYTES {
                self.store(file).await?;
            }
        }
        Ok(())
    }

    fn incoming(&self, index: usize, entry: Entry, provenance: &Provenance) -> Result<IncomingItem, Box<ItemResult>> {
        let name = entry.name;
        let failed = |name: &str, error| Box::new(ItemResult::failed(index, Some(name.to_owned()), error));
        let item = entry.item.map_err(|cause| error_of(&name, &cause)).and_then(arguments::parse::<Item>);
        let mut item = item.map_err(|error| failed(&name, error))?;
        if let Some(order) = self.given_order.filter(|_| ambiguous_in(&item.body).next().is_some()) {
            item.metadata.get_or_insert_default().insert(DATE_ORDER.into(), json!(order));
        }
        let source_ref = item.source_ref.clone();
        let mut item = IncomingItem::new(index, item, &self.profile, now())
            .map_err(|error| failed(&source_ref, without_place_in_batch(error)))?;
        item.attached = entry.attached;
        let naming = match &provenance.common_name {
            // It is an item that its file lists under a name of its own.
            _ if source_ref != name => Naming::Chosen,
            Some(upload) if name.starts_with(upload) => Naming::Common,
            _ => Naming::Unique,
        };
        item.places = entry.places;
        item.arrival = Arrival {
            naming,
            refuses_forgotten: !self.policy.restore,
            type_is_given: self.options.source_type.is_some(),
            parsed_before: provenance.parsed_before.get(&name).copied().filter(|_| naming != Naming::Chosen),
        };
        Ok(item)
    }

    /// Stores the waiting items, and records the first `parsed` files as read.
    async fn store(&mut self, parsed: usize) -> Result<()> {
        let (brain, caller, is_dry_run) = (self.brain, &self.caller, self.policy.dry_run);
        let items = std::mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        if items.is_empty() && self.files[self.finished..parsed].iter().all(|file| file.record.is_none()) {
            return Ok(());
        }
        let prepared_items = brain.read_items(caller, items, &self.profile, is_dry_run).await?;
        let mut transaction = brain.write().await?;
        let written = brain.store_items(caller, &mut transaction, prepared_items, &self.profile, is_dry_run).await?;
        for (file, written) in self.waiting_files.drain(..).zip(written) {
            let file = &mut self.files[file];
            match (&mut file.record, written.source) {
                (Some(record), Some(source)) => record.sources.push((source, written.is_copy)),
                _ => file.record = None,
            }
            file.record.take_if(|_| !written.result.rejected_facts.is_empty());
            file.results.push(written.result);
        }
        let records = self.files[self.finished..parsed].iter_mut().filter_map(|file| file.record.take());
        let records: BTreeMap<_, _> = records.map(|record| (record.key, record)).collect();
        self.finished = parsed;
        if is_dry_run {
            return Ok(());
        }
        watched::save_read_files(&mut transaction, &Vec::from_iter(records.into_values())).await?;
        let has_other_dates = brain.settle_date_order(&mut transaction).await?;
        transaction.commit().await?;
        self.profile =
            Arc::new(Profile { shown_date_order: brain.profile().shown_date_order, ..Profile::clone(&self.profile) });
        if has_other_dates {
            brain.read_again_briefly().await;
        }
        Ok(())
    }
}

/// The key of a file's size and times of change.
pub(in crate::service) fn stamp_of(found: &Found) -> i64 {
    // An export is a folder of files, and any of them may change.
    let parts = walkdir::WalkDir::new(&found.path).max_depth(found.depth()).follow_links(true).sort_by_file_name();
    let described = |state: std::fs::Metadata| {
        // A program can put the time of the last write back, but not this one.
        #[cfg(unix)]
        let touched =
            (std::os::unix::fs::MetadataExt::ctime(&state), std::os::unix::fs::MetadataExt::ctime_nsec(&state));
        #[cfg(not(unix))]
        let touched = state.permissions();
        format!("{} {:?} {touched:?};", state.len(), state.modified().ok())
    };
    key_of(&[&parts
        .into_iter()
        .flatten()
        .filter_map(|part| std::fs::metadata(part.path()).ok())
        .map(described)
        .collect::<String>()])
}

fn changed_at(found: &Found) -> Option<DateTime<Utc>> {
    Some(found.path.metadata().ok()?.modified().ok()?.into())
}

fn duplicate(index: usize, copys_name: Option<&str>, source: &StoredSource) -> ItemResult {
    let name = copys_name.unwrap_or(&source.source_ref).to_owned();
    ItemResult::stored(index, ItemStatus::Duplicate, name, (source.id, Description::of(source).is_dated()))
}

fn error_of(name: &str, cause: &Cause) -> Error {
    let code = if cause.name() == "too_large" { codes::TOO_LARGE } else { UNREADABLE_FILE };
    Error::new(code, format!("{name} {cause}."), cause.recovery()).with_details(json!({ "cause": cause.name() }))
}

/// `valid_at` for `items[3].valid_at`.
fn without_place_in_batch(error: Error) -> Error {
    match error.field().and_then(|field| field.split_once("].")).map(|(_, field)| field.to_owned()) {
        Some(field) => error.with_field(field),
        None => error,
    }
}
