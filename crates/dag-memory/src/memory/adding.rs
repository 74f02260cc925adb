//! Adds memories: redacts them, tells a duplicate from a near match, and supersedes.

use mcp_core::search::Document;
use mcp_core::store::Transaction;
use mcp_core::{Caller, Error, ErrorCategory, IdempotencyKey, Once, Result, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::origin::ResolvedOrigin;
use super::similarity::{Similar, most_similar};
use super::store::{self, Draft};
use super::{Category, ContextSource, Memory, MemoryBank, RunHistory, label, not_found};
use super::{MAX_NAME_CHARS, MAX_TAG_CHARS, MAX_TAGS};
use crate::codes::ALREADY_SUPERSEDED;
use crate::redaction::MARK;
use crate::roles::WRITE;

/// How many of the index's nearest memories are compared word for word.
const CANDIDATES: usize = 8;

/// Something to remember.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AddMemory {
    /// One lesson, worded so that it makes sense on its own.
    #[schemars(length(min = 1), extend("x-max-bytes" = 16384))]
    pub content: String,
    /// What kind of thing it is.
    #[serde(default)]
    pub category: Category,
    /// Labels to filter by. Search finds their words too.
    #[serde(default)]
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    pub tags: Vec<String>,
    /// The pipeline that it belongs to. Default: the one that is running, else `manual`.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub pipeline: Option<String>,
    /// The stage that should recall it. Default: the one that is running, else `agent`.
    #[schemars(length(max = MAX_NAME_CHARS))]
    pub stage: Option<String>,
    /// The id of a memory that this one replaces.
    pub supersedes: Option<i64>,
    /// Any unique text. A retry with the same key and arguments returns the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What became of a memory that was added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Added {
    /// The new memory's id or, for a duplicate, that of the one with the same text.
    pub id: i64,
    /// Whether the text was new.
    pub status: AddStatus,
    /// The memory that it now supersedes, if any.
    pub superseded: Option<i64>,
    /// The pipeline that it was put down to.
    pub pipeline: String,
    /// The stage that it was put down to.
    pub stage: String,
    /// Where those two came from.
    pub context_source: ContextSource,
    /// Memories in much the same words. If one is now out of date, add the text again with its id as `supersedes`.
    pub similar: Vec<Similar>,
    /// What the caller should know, such as that a secret was redacted.
    pub warnings: Vec<String>,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

/// Whether a memory's text was new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddStatus {
    /// It was stored.
    Added,
    /// The same text was there already, and now counts as confirmed.
    Duplicate,
}

impl AddMemory {
    /// A fact, with no tags.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            category: Category::default(),
            tags: Vec::new(),
            pipeline: None,
            stage: None,
            supersedes: None,
            idempotency_key: None,
        }
    }
}

impl MemoryBank {
    /// Stores a memory durably, and returns the stored ones that are worded like it.
    pub async fn add(&self, caller: &Caller, request: AddMemory) -> Result<Added> {
        caller.require(WRITE)?;
        let request = arguments::validated(request)?;
        let mut once = Once::new(caller, "memory_add", &request);
        let draft = self.draft(caller, request)?;
        let scope = self.scope_of(caller);
        let candidates = self.index.resembling(&scope, &draft.content, CANDIDATES).await?;

        let mut transaction = self.store.write(&scope).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let (mut added, document) = write(&mut transaction, self.runs, &draft).await?;
        // Read inside the write, so that a reply never quotes a memory that was forgotten a moment ago.
        let mut candidates = store::by_ids(&mut transaction, self.runs, draft.project, &candidates).await?;
        candidates.retain(|memory| memory.superseded_by.is_none() && memory.id != added.id);
        added.similar = most_similar(&draft.content, candidates);
        self.index.put(&mut transaction, &scope, document.as_slice()).await?;
        added.similar.iter().map(|memory| memory.id).chain([added.id]).for_each(|id| once.quotes(&label(id)));
        transaction.notify(&scope);
        once.commit(transaction, added).await
    }

    /// Stores many memories in one write. A faulty one fails alone. It looks for no similar ones, and keeps no
    /// idempotency keys: the same text again is a duplicate anyway.
    pub async fn add_all(&self, caller: &Caller, requests: Vec<AddMemory>) -> Result<Vec<Result<Added>>> {
        caller.require(WRITE)?;
        let drafts: Vec<_> =
            requests.into_iter().map(|request| self.draft(caller, arguments::validated(request)?)).collect();
        let scope = self.scope_of(caller);
        let mut transaction = self.store.write(&scope).await?;
        let (mut outcomes, mut documents) = (Vec::new(), Vec::new());
        for draft in drafts {
            let written = match draft {
                Ok(draft) => write(&mut transaction, self.runs, &draft).await,
                Err(fault) => Err(fault),
            };
            outcomes.push(match written {
                Ok((added, document)) => {
                    documents.extend(document);
                    Ok(added)
                }
                Err(fault) if fault.category() == ErrorCategory::UserFixable => Err(fault),
                Err(failure) => return Err(failure),
            });
        }
        self.index.put(&mut transaction, &scope, &documents).await?;
        transaction.notify(&scope);
        transaction.commit().await?;
        Ok(outcomes)
    }

    pub(super) fn draft<'a>(&'a self, caller: &'a Caller, request: AddMemory) -> Result<Draft<'a>> {
        if request.content.trim().is_empty() {
            return Err(Error::invalid("content", "The content is blank.", "Say what should be remembered."));
        }
        let mut kinds = Vec::new();
        let mut without_secrets = |text: &str| {
            let redacted = self.secrets.redact_with_kinds(text);
            kinds.extend(redacted.kinds);
            redacted.text
        };
        let content = without_secrets(&request.content);
        let tags = merged_tags(&[], request.tags.iter().map(|tag| without_secrets(tag.trim())));
        let origin = self.origin_of(caller).resolve(request.pipeline.as_deref(), request.stage.as_deref());
        kinds.sort_unstable();
        kinds.dedup();
        let redacted = kinds.iter().map(|kind| {
            format!(
                "What looks like {kind} was redacted: {MARK} stands in its place. Say where a secret is kept instead."
            )
        });
        let warnings = redacted.chain(origin.warning.clone()).collect();
        let AddMemory { category, supersedes, .. } = request;
        let (project, added_by) = (self.project_of(caller), caller.name());
        Ok(Draft { project, added_by, content, category, tags, origin, supersedes, warnings })
    }
}

/// Stores one memory, and gives what the index should now hold for it. A refusal comes before any change.
async fn write(
    transaction: &mut Transaction,
    runs: &dyn RunHistory,
    draft: &Draft<'_>,
) -> Result<(Added, Option<Document>)> {
    let same_text = store::with_content(transaction, runs, draft.project, &draft.content).await?;
    let duplicate = same_text.iter().find(|memory| memory.superseded_by.is_none());
    if let Some(id) = draft.supersedes {
        check_replaceable(transaction, runs, draft.project, id, duplicate).await?;
    }
    let mut warnings = draft.warnings.clone();
    let (id, status, document) = match duplicate {
        Some(memory) => (memory.id, AddStatus::Duplicate, confirm(transaction, memory, draft, &mut warnings).await?),
        None => {
            let outdated = same_text.last().and_then(|memory| Some((memory.id, memory.superseded_by?)));
            if let Some((old, newer)) = outdated.filter(|(_, newer)| Some(*newer) != draft.supersedes) {
                warnings
                    .push(format!("Memory {old} had this text, and memory {newer} superseded it. Check which holds."));
            }
            let id = store::insert(transaction, draft).await?;
            let ResolvedOrigin { pipeline, stage, run_id, .. } = &draft.origin;
            (id, AddStatus::Added, Some(document(id, &draft.content, &draft.tags, (pipeline, stage, run_id))))
        }
    };
    match draft.supersedes {
        Some(old) if old == id => warnings.push(format!("Memory {id} has this very text, so nothing was superseded.")),
        Some(old) => store::supersede(transaction, old, id).await?,
        None => {}
    }
    let superseded = draft.supersedes.filter(|old| *old != id);
    let ResolvedOrigin { pipeline, stage, source: context_source, .. } = &draft.origin;
    let (pipeline, stage, context_source) = (pipeline.clone(), stage.clone(), *context_source);
    Ok((
        Added {
            id,
            status,
            superseded,
            pipeline,
            stage,
            context_source,
            similar: Vec::new(),
            warnings,
            replayed: false,
        },
        document,
    ))
}

async fn check_replaceable(
    transaction: &mut Transaction,
    runs: &dyn RunHistory,
    project: &str,
    id: i64,
    by: Option<&Memory>,
) -> Result<()> {
    let old =
        store::by_ids(transaction, runs, project, &[id]).await?.pop().ok_or_else(|| not_found(id, "supersedes"))?;
    match old.superseded_by {
        Some(newer) if by.is_none_or(|memory| memory.id != newer) => Err(Error::new(
            ALREADY_SUPERSEDED,
            format!("Memory {id} has already been superseded by memory {newer}."),
            format!("Read memory {newer} with memory_search, and supersede that one if it is wrong."),
        )
        .with_field("supersedes")
        .with_details(serde_json::json!({ "superseded_by": newer }))),
        _ => Ok(()),
    }
}

/// Counts the draft as a confirmation of `memory`, which gains its tags.
async fn confirm(
    transaction: &mut Transaction,
    memory: &Memory,
    draft: &Draft<'_>,
    warnings: &mut Vec<String>,
) -> Result<Option<Document>> {
    if ![memory.category, Category::default()].contains(&draft.category) {
        warnings.push(format!("Memory {} keeps its category, {}.", memory.id, memory.category));
    }
    let mut tags = merged_tags(&memory.tags, draft.tags.iter().cloned());
    if tags.len() > MAX_TAGS {
        warnings.push(format!("A memory has at most {MAX_TAGS} tags, so not all of the new ones were kept."));
        tags.truncate(MAX_TAGS);
    }
    store::confirm(transaction, memory.id, &draft.origin, &tags).await?;
    let source = (&memory.pipeline, &memory.source_stage, &memory.run_id);
    Ok((tags != memory.tags).then(|| document(memory.id, &memory.content, &tags, source)))
}

/// `kept`, and those of `new` that are not blank and differ from all before them in more than letter case.
fn merged_tags(kept: &[String], new: impl Iterator<Item = String>) -> Vec<String> {
    let mut tags = kept.to_vec();
    for tag in new {
        if !tag.is_empty() && tags.iter().all(|known| known.to_lowercase() != tag.to_lowercase()) {
            tags.push(tag);
        }
    }
    tags
}

/// What the index holds for a memory. Those with one `source` (pipeline, stage and run) form a sequence, since each may
/// go on from the one before.
pub(super) fn document(
    id: i64,
    content: &str,
    tags: &[String],
    source: (&String, &String, &Option<String>),
) -> Document {
    let text = if tags.is_empty() { content.to_owned() } else { format!("{content}\n{}", tags.join(", ")) };
    Document::new(id, text).in_sequence(store::short_hash(&serde_json::json!(source).to_string()))
}
