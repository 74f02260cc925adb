//! Decides which stored source an item is, if any: the same again, a copy, a renamed file or an edit.

use std::collections::HashSet;
use std::path::Path;

use mcp_core::Result;
use mcp_core::store::Connection;

use super::description::Description;
use super::incoming::IncomingItem;
use crate::domain::name::normal_form;
use crate::domain::source::DatedBy;
use crate::store::sources::{self, StoredSource, passages};

/// A text that keeps this share of another's words is an edit of it, and not a new text in its place.
const SHARE_KEPT_BY_AN_EDIT: f64 = 2.0 / 3.0;

/// What an item is to the store.
#[derive(Debug, Clone, Default)]
pub(crate) enum Identity {
    #[default]
    New,
    /// This source again, or a copy of it.
    Same(StoredSource),
    /// An edit of this source.
    NewVersion(StoredSource),
    /// This source's text under another name, date, type or metadata, or under other rules.
    NewReading(StoredSource),
    /// A source that a person had erased.
    Forgotten,
}

/// How an item came, which says how far its name identifies it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(not(feature = "web"), allow(dead_code))]
pub(crate) enum Naming {
    /// Its sender chose the name, and means another source by another one.
    #[default]
    Chosen,
    /// It is a file, or a part of an export, and the only one of that name.
    Unique,
    /// It is an upload, whose name any other file may have.
    Common,
}

/// What is known of the file that an item was read from.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Arrival {
    pub naming: Naming,
    /// A folder is read again whenever it gains a file, and that must not bring back what a person had erased.
    pub refuses_forgotten: bool,
    /// Whether a person gave its type, which otherwise follows from its format and folder.
    pub type_is_given: bool,
    /// The origin that these very bytes gave under other options or readers.
    pub parsed_before: Option<i64>,
}

/// The stored sources that some items may be.
struct Candidates {
    /// Current ones, the latest first.
    named: Vec<StoredSource>,
    /// Those of any version that have a file's text.
    twins: Vec<StoredSource>,
    forgotten: HashSet<i64>,
}

impl Identity {
    pub(crate) fn source(&self) -> Option<&StoredSource> {
        match self {
            Self::Same(source) | Self::NewVersion(source) | Self::NewReading(source) => Some(source),
            Self::New | Self::Forgotten => None,
        }
    }

    /// Whether the rules have to read the item.
    pub(crate) fn needs_reading(&self) -> bool {
        !matches!(self, Self::Same(_) | Self::Forgotten)
    }
}

/// What each item is to the store as it stands, and how the source is then described.
pub(super) async fn identify(
    connection: &mut Connection,
    items: &[&IncomingItem],
) -> Result<Vec<(Identity, Description)>> {
    let candidates = Candidates::load(connection, items).await?;
    let mut identities = Vec::new();
    for item in items {
        identities.push(candidates.identify(connection, item).await?);
    }
    Ok(identities)
}

/// How many of the first items cannot be each other's versions or copies, and so can be identified together.
pub(super) fn independent_count(items: &[&IncomingItem]) -> usize {
    let mut seen = HashSet::new();
    let is_first = |item: &&&IncomingItem| {
        !seen.contains(&item.sent.undated_key())
            && seen.insert(item.sent.name_key)
            && (item.arrival.naming == Naming::Chosen || seen.insert(item.text_key))
    };
    items.iter().take_while(is_first).count()
}

impl Candidates {
    async fn load(connection: &mut Connection, items: &[&IncomingItem]) -> Result<Self> {
        let names: Vec<_> = items.iter().flat_map(|item| [item.sent.name_key, item.sent.undated_key()]).collect();
        let origins: Vec<_> = items.iter().filter_map(|item| item.arrival.parsed_before).collect();
        let is_filed = |item: &&&IncomingItem| item.arrival.naming != Naming::Chosen || item.arrival.refuses_forgotten;
        let texts: Vec<_> = items.iter().filter(is_filed).map(|item| item.text_key).collect();
        let mut candidates =
            Self { named: sources::named(connection, &names).await?, twins: Vec::new(), forgotten: HashSet::new() };
        if !texts.is_empty() {
            candidates.named.extend(sources::current(connection, &origins).await?);
            candidates.twins = sources::with_texts(connection, &texts).await?;
            candidates.forgotten = sources::forgotten_keys(connection, &names, &texts).await?;
        }
        Ok(candidates)
    }

    async fn identify(&self, connection: &mut Connection, item: &IncomingItem) -> Result<(Identity, Description)> {
        let IncomingItem { sent, arrival, .. } = item;
        let twins: Vec<_> = self.twins.iter().filter(|twin| twin.text_key == Some(item.text_key)).collect();
        let is_refused = |key| arrival.refuses_forgotten && self.forgotten.contains(&key);
        if twins.is_empty() && is_refused(item.text_key) {
            return Ok((Identity::Forgotten, sent.clone()));
        }
        if let Some(source) = self.by_name(connection, item).await? {
            return Ok(succeeding(item, source));
        }
        if arrival.naming != Naming::Chosen
            && let Some(found) = by_text(connection, item, &twins).await?
        {
            return Ok(found);
        }
        let is_name_in_use = self.named.iter().any(|source| source.name_key == sent.name_key);
        let was_erased = !is_name_in_use && (is_refused(sent.name_key) || is_refused(sent.undated_key()));
        Ok((if was_erased { Identity::Forgotten } else { Identity::New }, sent.clone()))
    }

    async fn by_name(&self, connection: &mut Connection, item: &IncomingItem) -> Result<Option<&StoredSource>> {
        let naming = item.arrival.naming;
        let called = |key: i64| self.named.iter().filter(move |source| source.name_key == key);
        let has_text =
            |source: &&StoredSource| source.body_hash == item.body_hash || source.text_key == Some(item.text_key);
        let found = (self.named.iter().find(|source| Some(source.origin) == item.arrival.parsed_before))
            .or_else(|| called(item.sent.name_key).find(has_text))
            .or_else(|| called(item.sent.name_key).find(|_| naming != Naming::Common));
        if found.is_some() || !item.sent.is_dated() {
            return Ok(found);
        }
        // Adding a date is an edit. Where a name may stand for several sources, the text has to bear that out.
        for undated in called(item.sent.undated_key()) {
            if naming == Naming::Unique || share_kept(&passages::text(connection, undated).await?, &item.body) == 1.0 {
                return Ok(Some(undated));
            }
        }
        Ok(None)
    }
}

/// The source that a file is a copy of, or was before it was renamed.
async fn by_text(
    connection: &mut Connection,
    item: &IncomingItem,
    twins: &[&StoredSource],
) -> Result<Option<(Identity, Description)>> {
    let sent = &item.sent;
    let account = |about: &Description| about.text_field("account").map(normal_form);
    let mut copied = None;
    for &twin in twins {
        let stored = Description::of(twin);
        // One form letter from two customers is two sources.
        if account(sent).zip(account(&stored)).is_some_and(|(one, other)| one != other) {
            continue;
        }
        let has_moved = item.arrival.naming == Naming::Unique && is_gone(&twin.source_ref);
        if twin.is_current && (has_moved || twin.source_ref == sent.source_ref) {
            return Ok(Some(succeeding(item, twin)));
        }
        let is_of_one_day = !sent.is_dated() || !stored.is_dated() || sent.day == stored.day;
        if is_of_one_day && copied.is_none_or(|_| twin.is_current) {
            copied = Some(twin);
        }
    }
    let Some(original) = copied else { return Ok(None) };
    if original.is_current {
        return Ok(Some(copy_of(item, original)));
    }
    let Some(latest) = sources::current(connection, &[original.origin]).await?.pop() else { return Ok(None) };
    let is_edited = share_kept(&item.body, &passages::text(connection, &latest).await?) >= SHARE_KEPT_BY_AN_EDIT;
    Ok(is_edited.then(|| (Identity::Same(latest.clone()), Description::of(&latest))))
}

/// The item as the latest word of a source, whose name it takes over.
fn succeeding(item: &IncomingItem, source: &StoredSource) -> (Identity, Description) {
    let (stored, mut about) = (Description::of(source), item.sent.clone());
    let is_same_text = source.body_hash == item.body_hash;
    let is_known_so = stored.name_key == about.name_key;
    let keeps_date = match about.is_dated() {
        true => is_known_so && (is_same_text || stored.dated_by == DatedBy::Person),
        false => is_same_text || stored.is_dated(),
    };
    if keeps_date {
        about = about.with_date_of(&stored);
    }
    if !is_same_text {
        return (Identity::NewVersion(source.clone()), about);
    }
    if item.arrival.naming != Naming::Chosen {
        // An option that was given once need not be given each time.
        about.metadata = stored.metadata.clone().into_iter().chain(about.metadata).collect();
        if !item.arrival.type_is_given && about.source_ref == stored.source_ref {
            about.source_type = stored.source_type;
        }
    }
    let is_same = about == stored || is_known_so && item.arrival.naming == Naming::Chosen;
    (if is_same { Identity::Same(source.clone()) } else { Identity::NewReading(source.clone()) }, about)
}

/// The item as a copy of a source, which it can only tell what that did not know.
fn copy_of(item: &IncomingItem, source: &StoredSource) -> (Identity, Description) {
    let stored = Description::of(source);
    let mut about = if stored.is_dated() || !item.sent.is_dated() {
        stored.clone()
    } else {
        Description { dated_by: DatedBy::Item, ..stored.clone().with_date_of(&item.sent) }
    };
    if let (None, Some(account)) = (stored.text_field("account"), item.sent.text_field("account")) {
        about.metadata.insert("account".into(), account.into());
    }
    if item.arrival.type_is_given {
        about.source_type = item.sent.source_type;
    }
    match about != stored && source.body_hash == item.body_hash {
        true => (Identity::NewReading(source.clone()), about),
        false => (Identity::Same(source.clone()), stored),
    }
}

/// Whether a name is the path of a file, or of a part of one, that is not there any more.
fn is_gone(name: &str) -> bool {
    let files = name.match_indices('#').map(|(at, _)| &name[..at]).chain([name]).map(Path::new);
    Path::new(name).is_absolute() && !files.flat_map(Path::ancestors).any(Path::is_file)
}

/// The share of one text's words that another has.
fn share_kept(text: &str, other: &str) -> f64 {
    let (words, others): (HashSet<_>, HashSet<_>) =
        (text.split_whitespace().collect(), other.split_whitespace().collect());
    words.intersection(&others).count() as f64 / words.len().max(1) as f64
}
