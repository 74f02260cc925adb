//! The handle through which a service writes to the index and searches it.

use std::collections::HashSet;
use std::fmt;
use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{
    Coverage, Document, Hit, MAX_QUERY_CHARS, Mode, Query, Ranking, Settings,
    keyword::{
        bm25::{Matches, QueryTerm},
        catalog::Catalogs,
        writer,
    },
    scoring,
    semantic::Embedder,
};
use crate::{
    Check, Error, Health, Result, codes,
    store::{Store, Transaction},
};

/// The most ids that a filter is given at once.
const LARGEST_BATCH: usize = 2_048;

/// A server's search index, which holds any number of named collections. Clones share what has been loaded.
#[derive(Clone)]
pub struct Index {
    store: Store,
    catalogs: Arc<Catalogs>,
    embedder: Option<Arc<Embedder>>,
}

impl Index {
    /// Checks the settings. Nothing is loaded or fetched until it is needed.
    pub async fn open(store: &Store, settings: &Settings) -> Result<Self> {
        Ok(Self {
            store: store.clone(),
            catalogs: Arc::default(),
            embedder: Embedder::new(store, settings)?.map(Arc::new),
        })
    }

    /// Adds documents, or replaces those with the same ids. Embedding follows in the background.
    ///
    /// Now and then this takes a lock that all collections share, so call it after taking any other.
    pub fn put<'a>(
        &'a self,
        transaction: &'a mut Transaction,
        collection: &'a str,
        documents: &'a [Document],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            writer::put(transaction, collection, documents).await?;
            self.embed_in_background();
            Ok(())
        })
    }

    /// Deletes the documents' text, terms and vectors. Unknown ids are passed over.
    pub fn remove<'a>(
        &'a self,
        transaction: &'a mut Transaction,
        collection: &'a str,
        ids: &'a [i64],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move { writer::remove(transaction, collection, ids).await })
    }

    /// The best rows for `query`. Do not call it inside a write, which embedding may have to wait for.
    pub async fn search(&self, query: &Query) -> Result<Ranking> {
        self.search_where(query, |ids| ready(Ok(ids))).await
    }

    /// The best rows that pass a filter. `passing` is given batches of ids, the best first, and returns those of them
    /// that pass, in any order.
    pub async fn search_where<F>(&self, query: &Query, passing: impl FnMut(Vec<i64>) -> F) -> Result<Ranking>
    where
        F: Future<Output = Result<Vec<i64>>>,
    {
        let (candidates, mode) = self.candidates(query).await?;
        Ok(Ranking { hits: best_passing(candidates, query.best, passing).await?, mode })
    }

    /// Every row that bears on `query`, in no order.
    fn candidates<'a>(&'a self, query: &'a Query) -> BoxFuture<'a, Result<(Vec<Hit>, Mode)>> {
        Box::pin(async move {
            if query.text.chars().nth(MAX_QUERY_CHARS).is_some() {
                let message = format!("The query is longer than {MAX_QUERY_CHARS} characters.");
                return Err(Error::new(codes::TOO_LARGE, message, "Keep to the words that matter.").with_field("query"));
            }
            let sought = QueryTerm::all_in(&query.text);
            let meaning = async {
                let Some(embedder) = &self.embedder else { return Ok(None) };
                embedder.embed_query(&query.text).await
            };
            // The model has a thread of its own, so the words are looked up meanwhile.
            let keywords = async {
                let (catalog, pages) = self.catalogs.read(&self.store, &query.collection, &sought).await?;
                Ok((Matches::in_context(&catalog, &pages, &sought), catalog))
            };
            let (meaning, keywords): (Result<_>, Result<_>) = tokio::join!(meaning, keywords);
            let (meaning, (matches, catalog)) = (meaning?, keywords?);
            let similarities = match meaning {
                Some(meaning) => meaning.similarities(&query.collection, &catalog).await?,
                None => None,
            };
            let candidates = scoring::rank(&catalog, matches, similarities.as_deref(), query.is_lenient);
            let mode = if similarities.is_some() { Mode::Hybrid } else { Mode::Keyword };
            Ok((candidates, mode))
        })
    }

    /// The ids of up to `count` documents that share the most with a sample of the words of `text`. It is quick
    /// whatever the length of the text, and never waits for the model, so a write can afford it.
    pub fn resembling<'a>(
        &'a self,
        collection: &'a str,
        text: &'a str,
        count: usize,
    ) -> BoxFuture<'a, Result<Vec<i64>>> {
        Box::pin(async move {
            let sought = QueryTerm::sample_of(text);
            let (catalog, pages) = self.catalogs.read(&self.store, collection, &sought).await?;
            let mut candidates = scoring::near_best(&catalog, Matches::alone(&catalog, &pages, &sought));
            Ok(take_best(&mut candidates, count).iter().map(|hit| hit.id).collect())
        })
    }

    /// For each of `phrases`, how like each of `labels` it is in meaning: from 0, for unrelated text, to 1. None while
    /// there is no model.
    pub fn likeness<'a>(
        &'a self,
        phrases: &'a [String],
        labels: &'a [String],
    ) -> BoxFuture<'a, Result<Option<Vec<Vec<f32>>>>> {
        Box::pin(async move {
            let Some(embedder) = &self.embedder else { return Ok(None) };
            embedder.likeness(phrases, labels).await
        })
    }

    /// Fetches the model if need be, and embeds every document that waits. `report` is told how many are done, and of
    /// how many. If this is cut short, what is done stays done. Without a model it does nothing.
    pub fn embed_waiting<'a>(&'a self, report: &'a (dyn Fn(u64, u64) + Sync)) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let Some(embedder) = &self.embedder else { return Ok(()) };
            embedder.embed_waiting(report).await
        })
    }

    /// Starts on the documents that wait, which is otherwise left until the first write or search.
    pub fn embed_in_background(&self) {
        self.embedder.iter().for_each(|embedder| embedder.wake());
    }

    /// How much of one collection, or of all, is embedded. None if embeddings are off.
    pub fn coverage<'a>(&'a self, collection: Option<&'a str>) -> BoxFuture<'a, Result<Option<Coverage>>> {
        Box::pin(async move {
            let Some(embedder) = &self.embedder else { return Ok(None) };
            embedder.coverage(collection).await.map(Some)
        })
    }

    /// What `doctor` should say about the model. It fetches nothing.
    pub fn check(&self) -> BoxFuture<'_, Check> {
        Box::pin(async move {
            let (health, detail) = match &self.embedder {
                Some(embedder) => embedder.check().await,
                None => (Health::Ok, "Embeddings are off, so search is by keyword.".to_owned()),
            };
            Check::new("search", health, detail)
        })
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Index").field("store", &self.store).finish_non_exhaustive()
    }
}

async fn best_passing<F>(
    mut candidates: Vec<Hit>,
    count: usize,
    mut passing: impl FnMut(Vec<i64>) -> F,
) -> Result<Vec<Hit>>
where
    F: Future<Output = Result<Vec<i64>>>,
{
    let mut hits = Vec::new();
    // A little more than is asked for, so that a filter that turns away a few is called only once.
    let mut batch_size = count + count / 4;
    while hits.len() < count && !candidates.is_empty() {
        let batch = take_best(&mut candidates, batch_size);
        let passed: HashSet<i64> = passing(batch.iter().map(|hit| hit.id).collect()).await?.into_iter().collect();
        hits.extend(batch.into_iter().filter(|hit| passed.contains(&hit.id)));
        batch_size = (batch_size * 4).min(LARGEST_BATCH);
    }
    hits.truncate(count);
    Ok(hits)
}

/// Takes the best `count` out of `candidates`, in order. Of equals, the one with the higher id comes first.
fn take_best(candidates: &mut Vec<Hit>, count: usize) -> Vec<Hit> {
    let worst_first = |left: &Hit, right: &Hit| left.score.total_cmp(&right.score).then(left.id.cmp(&right.id));
    let left_over = candidates.len().saturating_sub(count);
    if (1..candidates.len()).contains(&left_over) {
        candidates.select_nth_unstable_by(left_over, worst_first);
    }
    let mut best = candidates.split_off(left_over);
    best.sort_unstable_by(|left, right| worst_first(right, left));
    best
}
