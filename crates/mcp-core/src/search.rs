//! Ranked search over any server's rows: BM25, fused with local sentence embeddings. It knows a row only by its id and
//! its text.
//!
//! The index lives in the store and is written in the caller's transaction, so a row is found as soon as it is
//! committed, from any process. The scoring is done here, so both back ends give the same order. A server lists
//! [`MIGRATIONS`] among the parts of its schema.
//!
//! ```no_run
//! # use mcp_core::search::{Document, Index, Query, Settings};
//! # async fn example(store: mcp_core::store::Store) -> mcp_core::Result<()> {
//! let index = Index::open(&store, &Settings::default()).await?;
//! let mut transaction = store.write("notes").await?;
//! index.put(&mut transaction, "notes", &[Document::new(1, "parseConfig rejects tabs")]).await?;
//! transaction.commit().await?;
//! assert_eq!(index.search(&Query::new("notes", "parse config")).await?.hits[0].id, 1);
//! # Ok(()) }
//! ```

mod index;
mod keyword;
mod ranked_ids;
mod reranker;
mod scoring;
#[cfg(feature = "embeddings")]
mod semantic;
#[cfg(not(feature = "embeddings"))]
#[path = "search/semantic/absent.rs"]
mod semantic;
mod settings;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use index::Index;
pub use keyword::words::words;
pub use ranked_ids::RankedIds;
pub use reranker::Reranker;
pub use settings::{Embeddings, Settings};

/// The tables of the index.
pub const MIGRATIONS: crate::store::Migrations = crate::migrations!("search", ["0001_search"]);

/// The most rows that a ranking holds.
pub const MAX_HITS: usize = 200;

/// The longest query, in characters.
pub const MAX_QUERY_CHARS: usize = 4_000;

/// The text of one row, to be indexed.
#[derive(Clone, Debug)]
pub struct Document {
    id: i64,
    text: String,
    sequence: Option<i64>,
}

/// What to look for, and where.
#[derive(Clone, Debug)]
pub struct Query {
    collection: String,
    text: String,
    best: usize,
    is_lenient: bool,
}

/// The rows that a search found, best first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// None, if nothing is related to the query.
    pub hits: Vec<Hit>,
    /// How they were ranked.
    pub mode: Mode,
}

/// One row that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The id that it was indexed under.
    pub id: i64,
    /// From 0 to 1, where 1 is the best row for this query before any filter.
    pub score: f32,
    /// From 0 to 1: the share of the query's words that the row has, with rare words counting for more.
    pub coverage: f32,
    /// From 0, for unrelated text, to 1, for the same meaning. None in a keyword search, or before the row is embedded.
    pub similarity: Option<f32>,
}

/// How many documents a search by meaning can find. The others are found by their words alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// Those that have been embedded.
    pub embedded: u64,
    /// All of them.
    pub total: u64,
}

/// How a search ranked: by words and meaning (hybrid), or by words alone (keyword).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// By words and by meaning.
    Hybrid,
    /// By words alone.
    Keyword,
}

impl Document {
    /// `id` is the row's own, and is what a search returns.
    pub fn new(id: i64, text: impl Into<String>) -> Self {
        Self { id, text: text.into(), sequence: None }
    }

    /// Places the document in a source, a thread or a run. Documents that follow one another there lend each other
    /// score, as far as their collection shows that neighbours are about the same things.
    #[must_use]
    pub fn in_sequence(self, sequence: i64) -> Self {
        Self { sequence: Some(sequence), ..self }
    }
}

impl Query {
    /// `text` is plain words: it has no syntax.
    pub fn new(collection: impl Into<String>, text: impl Into<String>) -> Self {
        Self { collection: collection.into(), text: text.into(), best: MAX_HITS, is_lenient: false }
    }

    /// Asks for fewer rows than [`MAX_HITS`].
    #[must_use]
    pub fn best(self, count: usize) -> Self {
        Self { best: count.min(MAX_HITS), ..self }
    }

    /// Returns the best rows even if the query as a whole seems unrelated to the collection.
    #[must_use]
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }
}
