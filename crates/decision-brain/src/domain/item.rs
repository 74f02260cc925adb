//! An item as a caller hands it in, and what became of it.

use mcp_core::{Checked, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::fact::ProposedFact;
use super::source::SourceType;

/// The most that an item's body may hold.
pub const MAX_BODY_BYTES: usize = 2 * 1024 * 1024;

/// The most items that one call takes.
pub const MAX_ITEMS: usize = 200;

/// One call, mail, note, post or document.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Item {
    /// What kind of item it is.
    pub source_type: SourceType,
    /// A stable name, such as a path or message id. A changed body under the same name and date is a new version.
    #[schemars(length(min = 1, max = 1000))]
    pub source_ref: String,
    /// The full text.
    #[schemars(length(min = 1), extend("x-max-bytes" = MAX_BODY_BYTES))]
    pub body: String,
    /// Free JSON, to 16 KiB. `account`, `author` and `participants` tell whose voice it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Map<String, Value>>,
    /// When it was said, as 2026-03-31 or a time stamp. Defaults to the date that the item carries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub valid_at: Option<String>,
    /// Facts that you read in the body, beside those that are found anyway.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub facts: Vec<Checked<ProposedFact>>,
}

/// What became of one item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ItemResult {
    /// The item's place in `items`, from 0.
    pub index: usize,
    /// What was done with it.
    pub status: ItemStatus,
    /// The item's name. Null if it could not be read.
    pub source_ref: Option<String>,
    /// The stored source. Null if the item failed, or is new in a dry run.
    pub source_id: Option<Uuid>,
    /// Whether it has no date. Its figures then give way to dated ones, until `date_source` gives it one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    /// A date in it that could be two days, and so places nothing until `date_order` is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ambiguous_date: Option<String>,
    /// Its speakers whose figures wait until `set_team_member` says whether they are on the team. Ask the user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_speakers: Vec<String>,
    /// How many facts were stored for it in this call.
    pub facts_added: usize,
    /// The proposed facts that were not kept.
    pub rejected_facts: Vec<RejectedFact>,
    /// What the server's own model proposed in this call, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_facts: Option<ModelFacts>,
    /// Why that model did not finish. The text and all other facts are stored; send the item again to go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_failure: Option<String>,
    /// Why the item failed.
    pub error: Option<Error>,
}

/// What was done with an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum ItemStatus {
    /// It is a new source.
    Ingested,
    /// It is a new version of a source, or gives one another date or type.
    Updated,
    /// Its text was stored before. Only new `facts` were added.
    Duplicate,
    /// Nothing of it was stored; see `error`.
    Failed,
}

impl ItemStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A proposed fact that did not pass the gate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RejectedFact {
    /// Its place in the item's `facts`, from 0.
    pub index: usize,
    /// What is wrong with it.
    pub reason: String,
}

/// How a model's proposals fared at the gate.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelFacts {
    /// How many facts it proposed.
    pub proposed: usize,
    /// How many of them the text did not bear out.
    pub rejected: usize,
    /// The first few reasons why not.
    pub reasons: Vec<String>,
}

/// A file in the watched folder that could not be read, or not in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UnreadFile {
    /// Where it is, on the server's machine.
    pub path: String,
    /// The cause, and what to do about it.
    pub reason: String,
}

impl Item {
    /// An item with no metadata, date or facts.
    pub fn new(source_type: SourceType, source_ref: impl Into<String>, body: impl Into<String>) -> Self {
        let (source_ref, body) = (source_ref.into(), body.into());
        Self { source_type, source_ref, body, metadata: None, valid_at: None, facts: Vec::new() }
    }

    /// The item with a date, written as 2026-03-31, or a time stamp.
    #[must_use]
    pub fn dated(self, valid_at: impl Into<String>) -> Self {
        Self { valid_at: Some(valid_at.into()), ..self }
    }
}

impl ItemResult {
    /// The result of an item that is stored as this source, dated or not, before any facts are counted.
    pub(crate) fn stored(index: usize, status: ItemStatus, source_ref: String, (id, is_dated): (Uuid, bool)) -> Self {
        Self { source_id: Some(id), undated: !is_dated, ..Self::bare(index, status, Some(source_ref)) }
    }

    /// The result of an item of which nothing was stored.
    pub(crate) fn failed(index: usize, source_ref: Option<String>, error: Error) -> Self {
        Self { error: Some(error), ..Self::bare(index, ItemStatus::Failed, source_ref) }
    }

    fn bare(index: usize, status: ItemStatus, source_ref: Option<String>) -> Self {
        Self {
            index,
            status,
            source_ref,
            source_id: None,
            undated: false,
            ambiguous_date: None,
            unknown_speakers: Vec::new(),
            facts_added: 0,
            rejected_facts: Vec::new(),
            model_facts: None,
            model_failure: None,
            error: None,
        }
    }
}
