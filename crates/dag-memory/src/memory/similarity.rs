//! Picks the memories that a new one may be meant to replace.

use std::collections::HashSet;

use mcp_core::{page, search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Memory};

const THRESHOLD: f64 = 0.5;
const MOST: usize = 5;
const EXCERPT_CHARS: usize = 1_000;

/// A stored memory that is worded much like a new one. It may say the same, or the opposite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Similar {
    /// Pass it as `supersedes` if the new memory replaces it.
    pub id: i64,
    /// What kind of thing it is.
    pub category: Category,
    /// Its text.
    pub content: String,
    /// The share of their words that the two have in common, from 0.5 to 1.
    pub similarity: f64,
    /// Present if `content` was cut; `memory_search` with this `id` reads the rest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// Those of `candidates` that are like `content`, the most alike first.
pub(super) fn most_similar(content: &str, candidates: Vec<Memory>) -> Vec<Similar> {
    let words = words_of(content);
    let judged = candidates.into_iter().map(|Memory { id, category, mut content, .. }| {
        let similarity = dice(&words, &words_of(&content));
        let truncated = page::cut(&mut content, EXCERPT_CHARS);
        Similar { id, category, content, similarity, truncated }
    });
    let mut similar: Vec<_> = judged.filter(|memory| memory.similarity >= THRESHOLD).collect();
    similar.sort_by(|left, right| right.similarity.total_cmp(&left.similarity).then(right.id.cmp(&left.id)));
    similar.truncate(MOST);
    similar
}

fn words_of(text: &str) -> HashSet<String> {
    search::words(text).into_iter().collect()
}

fn dice(left: &HashSet<String>, right: &HashSet<String>) -> f64 {
    let shared = left.intersection(right).count();
    (200.0 * shared as f64 / (left.len() + right.len()).max(1) as f64).round() / 100.0
}
