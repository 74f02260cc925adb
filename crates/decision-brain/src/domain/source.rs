//! A source's text with all that is known about it, as the extractors and the gate see it.

pub(crate) mod doubts;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::time::DateOrder;

/// The venture's name where no setting gives one.
pub(crate) const UNNAMED_VENTURE: &str = "Our company";

/// What kind of item a source is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum SourceType {
    /// A call's or meeting's transcript, or notes on one.
    Call,
    /// A mail.
    Email,
    /// A note or a chat message.
    Note,
    /// A public post.
    Tweet,
    /// Any other document of the company's.
    Doc,
    /// Outside material, which never outranks the company's own.
    Research,
}

impl SourceType {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// Where a source's date comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DatedBy {
    /// It has none.
    Nothing,
    /// Its text or its name, as the rules read them.
    Text,
    /// Its sender, or its file's format.
    Item,
    /// A person gave it afterwards.
    Person,
}

/// The rules and settings that read a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ReadWith {
    /// Their version.
    pub rules: u32,
    /// Their key.
    pub settings: i64,
}

/// One source, ready to be read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Document<'a> {
    /// The stored text, which spans count in.
    pub text: &'a str,
    /// Its `source_ref`.
    pub name: &'a str,
    pub source_type: SourceType,
    /// The day against which "last month" and "Q3" are read.
    pub date: NaiveDate,
    /// False when the item carried no date, so that `date` is only the day of import.
    pub date_is_stated: bool,
    /// The company's name, which is the subject of all that "we" say.
    pub venture: &'a str,
    /// The company's people, by name or mail address.
    pub team: &'a [String],
    /// The speakers of whom a person has said that they are on the team, and those who are not.
    pub colleagues: &'a [String],
    pub outsiders: &'a [String],
    /// How to read `03/04/2026`, where the text's other dates do not settle it.
    pub date_order: Option<DateOrder>,
    /// The currency of the company's sums, where the text names none.
    pub currency: Option<&'static str>,
    /// The month, from 1 to 12, in which the company's fiscal year starts.
    pub fiscal_year_start: u32,
    /// The item's metadata, of which `account`, `author` and `participants` are read.
    pub metadata: &'a serde_json::Map<String, serde_json::Value>,
}
