//! Pages of a list: limits, opaque cursors and the size budget.
//!
//! ```
//! use mcp_core::page::{Limit, Listing};
//!
//! let listing = Listing::new("list_numbers", &"the filters");
//! let (rows, paging) = listing.page(vec![1, 2, 3], Limit::<50>::new(2).get(), 3, |row| *row);
//! assert_eq!(rows, [1, 2]);
//! assert_eq!(listing.position::<i64>(paging.next_cursor.as_ref())?, Some(2));
//! # Ok::<(), mcp_core::Error>(())
//! ```

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Result, codes, system::digest};

/// The most rows that one page holds.
pub const MAX_LIMIT: u32 = 200;

/// The most characters of JSON that the text of one row should take; see [`cut`].
pub const MAX_TEXT_CHARS: usize = 20_000;

/// A page stays under 30,000 characters. The rest is kept for the cursor and the fields beside the rows.
const ROW_BUDGET: usize = 26_000;

const CHECKSUM_CHARS: usize = 12;

/// How many rows a caller wants at the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Limit<const DEFAULT: u32 = 50>(u32);

/// Where a list goes on. It is valid in any process, but only with the filters that made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cursor(String);

/// What stands beside the rows of every page. Flatten it into the response.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Paging {
    /// How many rows match, on all pages together.
    pub total_count: u64,
    /// Whether another page follows.
    pub has_more: bool,
    /// Pass it as `cursor` to get the next page; null at the end.
    #[schemars(with = "Option<String>")]
    pub next_cursor: Option<Cursor>,
    /// What to try next, when nothing matched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// One list under one set of filters: it makes that list's cursors and accepts no others.
#[derive(Clone, Debug)]
pub struct Listing {
    identity: String,
    hint: Option<String>,
}

impl Listing {
    /// `filters` is everything that decides which rows match, and in which order.
    pub fn new(name: &str, filters: &impl Serialize) -> Self {
        Self { identity: digest::fingerprint(&(name, filters)), hint: None }
    }

    /// What an empty page tells the caller to try next.
    #[must_use]
    pub fn if_empty(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The position that an earlier page put into `cursor`.
    pub fn position<P: DeserializeOwned>(&self, cursor: Option<&Cursor>) -> Result<Option<P>> {
        let open = |Cursor(text): &Cursor| {
            let (checksum, encoded) = text.split_at_checked(CHECKSUM_CHARS)?;
            let json = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok().filter(|_| checksum == self.checksum(encoded))?;
            serde_json::from_slice(&json).ok()
        };
        let refusal = || {
            Error::new(
                codes::INVALID_CURSOR,
                "The cursor is damaged, or belongs to another list or to other filters.",
                "Pass next_cursor unchanged with the same filters, or leave cursor out to start again.",
            )
            .with_field("cursor")
        };
        cursor.map(|cursor| open(cursor).ok_or_else(refusal)).transpose()
    }

    /// A cursor that holds `position`.
    pub fn cursor(&self, position: &impl Serialize) -> Cursor {
        let encoded = BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(position).to_string());
        Cursor(self.checksum(&encoded) + &encoded)
    }

    /// Makes a page from the rows after the cursor. Pass one more than `limit`, so that it can tell if more follow.
    /// `position_after` is given the last row that fits.
    pub fn page<T: Serialize, P: Serialize>(
        &self,
        mut rows: Vec<T>,
        limit: usize,
        total_count: u64,
        position_after: impl FnOnce(&T) -> P,
    ) -> (Vec<T>, Paging) {
        let kept = fitting(&rows, limit);
        let has_more = kept < rows.len();
        rows.truncate(kept);
        let next_cursor = rows.last().filter(|_| has_more).map(|last| self.cursor(&position_after(last)));
        let hint = self.hint.clone().filter(|_| rows.is_empty());
        (rows, Paging { total_count, has_more, next_cursor, hint })
    }

    fn checksum(&self, encoded: &str) -> String {
        digest::sha256_hex(format!("{}{encoded}", self.identity))[..CHECKSUM_CHARS].to_owned()
    }
}

/// How many of the first `rows` fit on a page. The first always does, so that a caller who follows the cursors reaches
/// the end.
pub fn fitting<T: Serialize>(rows: &[T], limit: usize) -> usize {
    let mut used = 0;
    let within_budget = rows.iter().take(limit).take_while(|row| {
        used += serde_json::to_string(row).map_or(0, |json| json.encode_utf16().count()) + 1;
        used <= ROW_BUDGET
    });
    within_budget.count().max(1).min(rows.len())
}

/// Cuts `text` so that it takes at most `max_chars` as JSON, and says whether it did.
pub fn cut(text: &mut String, max_chars: usize) -> bool {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        used += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..'\x20' => 6,
            _ => character.len_utf16(),
        };
        used > max_chars
    });
    overflow.map(|(end, _)| text.truncate(end)).is_some()
}

impl<const DEFAULT: u32> Limit<DEFAULT> {
    /// A limit of `rows`, from 1 to 200.
    pub const fn new(rows: u32) -> Self {
        Self(rows)
    }

    /// The number of rows.
    pub fn get(self) -> usize {
        self.0.clamp(1, MAX_LIMIT) as usize
    }
}

impl<const DEFAULT: u32> Default for Limit<DEFAULT> {
    fn default() -> Self {
        Self(DEFAULT)
    }
}

impl<const DEFAULT: u32> JsonSchema for Limit<DEFAULT> {
    fn schema_name() -> Cow<'static, str> {
        format!("Limit{DEFAULT}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT })
    }
}

impl Cursor {
    /// The cursor as callers see it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Cursor {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl JsonSchema for Cursor {
    fn schema_name() -> Cow<'static, str> {
        "Cursor".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "maxLength": 16_000 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_is_refused_under_other_filters_or_when_damaged() {
        let listing = Listing::new("threads", &"open");
        let cursor = listing.cursor(&7);
        assert_eq!(listing.position(Some(&cursor)), Ok(Some(7)));

        let refused = |listing: &Listing, cursor: &str| {
            listing.position::<i64>(Some(&cursor.to_owned().into())).unwrap_err().is(codes::INVALID_CURSOR)
        };
        assert!(refused(&Listing::new("threads", &"closed"), cursor.as_str()));
        assert!(refused(&Listing::new("decisions", &"open"), cursor.as_str()));
        for damaged in [&format!("{}A", cursor.as_str()), &cursor.as_str()[1..], "", "ééééééééééééé", "aééééééé"]
        {
            assert!(refused(&listing, damaged), "{damaged}");
        }
    }

    #[test]
    fn a_page_ends_early_rather_than_grow_too_long() {
        let listing = Listing::new("rows", &());
        let (rows, paging) = listing.page(vec!["x".repeat(10_000); 5], 50, 5, |_| 2);
        assert_eq!((rows.len(), paging.has_more), (2, true));
    }

    #[test]
    fn only_an_empty_page_has_a_hint() {
        let listing = Listing::new("rows", &()).if_empty("Add one.");
        assert_eq!(listing.page(Vec::<u8>::new(), 50, 0, |_| 0).1.hint.as_deref(), Some("Add one."));
        assert_eq!(listing.page(vec![1], 50, 1, |_| 0).1, Paging { total_count: 1, ..Paging::default() });
    }

    #[test]
    fn cutting_counts_what_json_makes_of_the_text() {
        for (text, kept) in [("abcdef", "abcdef"), ("abcdefg", "abcdef"), ("\"\"\"\"", "\"\"\""), ("a\0", "a")] {
            let mut cut_text = text.to_owned();
            assert_eq!(cut(&mut cut_text, 6), text != kept);
            assert_eq!(cut_text, kept);
        }
    }
}
