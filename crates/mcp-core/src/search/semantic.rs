//! Search by meaning: gets the model, keeps the documents embedded in the background, and compares a query with them.
//! It does not know how the similarities are mixed with keyword scores.

mod backlog;
mod loader;
mod models;
mod pair_scorer;
mod phrases;
mod vector_tables;
mod vectors;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use self::backlog::Backlog;
use self::loader::Loader;
use self::models::SentenceModel;
pub(super) use self::pair_scorer::PairScorer;
use self::phrases::Phrases;
use self::vectors::Vectors;
use super::{Coverage, Embeddings, Settings, keyword::catalog::Catalog};
use crate::{Error, Health, Result, neural::threads::Threads, store::Store};

/// How long the background waits after a write: the write has yet to commit, more may follow, and a process that only
/// came to write has ended by then, without loading the model.
const DELAY_AFTER_WRITE: Duration = Duration::from_millis(250);
/// How often it looks for what it was not told of, such as a write that was slow to commit.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// With `auto`, how long a process's first search spends on documents that are not yet embedded. A command exits before
/// the background task would get to them.
const FIRST_SEARCH_GRACE: Duration = Duration::from_millis(500);
/// How often progress is reported.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// More texts than this are not embedded on the thread that queries use.
const FEW_TEXTS: usize = 16;

pub(super) struct Embedder {
    shared: Arc<Shared>,
    /// Whether a search waits for the model and for the backlog.
    waits: bool,
    collections: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Vectors>>>>,
    background: OnceLock<AbortOnDropHandle<()>>,
}

/// A query's vector.
pub(super) struct QueryVector<'a> {
    embedder: &'a Embedder,
    model: Arc<SentenceModel>,
    vector: Vec<f32>,
}

struct Shared {
    store: Store,
    loader: Loader<SentenceModel>,
    phrases: Phrases,
    backlog: Backlog,
    woken: Notify,
}

impl Embedder {
    pub(super) fn new(store: &Store, settings: &Settings) -> Result<Option<Self>> {
        if settings.embeddings == Embeddings::Off {
            return Ok(None);
        }
        Ok(Loader::new(settings.model_dir.as_deref())?.map(|loader| Self {
            shared: Arc::new(Shared {
                store: store.clone(),
                loader,
                phrases: Phrases::default(),
                backlog: Backlog::new(store),
                woken: Notify::new(),
            }),
            waits: settings.embeddings == Embeddings::On,
            collections: Mutex::default(),
            background: OnceLock::new(),
        }))
    }

    /// Has the background look for documents to embed.
    pub(super) fn wake(&self) {
        self.background.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(self.shared.clone().keep_embedding())));
        self.shared.woken.notify_one();
    }

    /// None while there is no model, and for a query that it cannot read.
    pub(super) async fn embed_query(&self, query: &str) -> Result<Option<QueryVector<'_>>> {
        let Some(model) = self.model_for_search().await? else {
            self.wake();
            return Ok(None);
        };
        if !model.encoder.can_read(query) {
            return Ok(None);
        }
        let (embedder, query) = (model.clone(), query.to_owned());
        let vector =
            Threads::Query.run(move || embedder.encoder.vectors(&[&query])).await.map_err(Error::internal)?.concat();
        Ok(Some(QueryVector { embedder: self, model, vector }))
    }

    pub(super) async fn likeness(&self, phrases: &[String], labels: &[String]) -> Result<Option<Vec<Vec<f32>>>> {
        let loader = &self.shared.loader;
        let model = if self.waits || loader.is_on_disk() { loader.obtain().await } else { loader.loaded() };
        let Some(model) = model else { return Ok(None) };
        let threads = if phrases.len() + labels.len() > FEW_TEXTS { Threads::Awaited } else { Threads::Query };
        let (shared, phrases, labels) = (self.shared.clone(), phrases.to_vec(), labels.to_vec());
        let work = threads.run(move || shared.phrases.likeness(&model.encoder, &phrases, &labels));
        work.await.map(Some).map_err(Error::internal)
    }

    pub(super) async fn embed_waiting(&self, report: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        let Some(model) = self.shared.loader.obtain().await else { return Ok(()) };
        let before = self.coverage(None).await?.embedded;
        loop {
            let is_done = self.shared.backlog.clear_for(REPORT_INTERVAL, &model, Threads::Awaited).await?;
            let Coverage { embedded, total } = self.coverage(None).await?;
            report(embedded.saturating_sub(before), total.saturating_sub(before));
            if is_done {
                return Ok(());
            }
        }
    }

    pub(super) async fn coverage(&self, collection: Option<&str>) -> Result<Coverage> {
        let model = self.shared.loader.loaded();
        let name = model.as_ref().map(|model| model.name.as_str());
        vector_tables::coverage(&mut self.shared.store.read().await?, collection, name).await
    }

    pub(super) async fn check(&self) -> (Health, String) {
        match (self.shared.loader.check().await, self.coverage(None).await) {
            ((Health::Ok, detail), Ok(Coverage { embedded, total })) if embedded < total => {
                let rest = "are not embedded yet, and are found by keyword alone. A running server embeds them, and \
                            so does a search with --embeddings on";
                (Health::Warning, format!("{detail} {} of {total} texts {rest}.", total - embedded))
            }
            (check, _) => check,
        }
    }

    async fn model_for_search(&self) -> Result<Option<Arc<SentenceModel>>> {
        let Shared { loader, backlog, .. } = &*self.shared;
        let loaded = loader.loaded();
        if !self.waits && (loaded.is_some() || !loader.is_on_disk()) {
            return Ok(loaded);
        }
        let Some(model) = loader.obtain().await else { return Ok(None) };
        if self.waits {
            backlog.clear(&model, Threads::Awaited).await?;
        } else {
            backlog.clear_for(FIRST_SEARCH_GRACE, &model, Threads::Awaited).await?;
        }
        Ok(Some(model))
    }
}

impl QueryVector<'_> {
    /// How like the query each document is, from about 0 for unrelated text to 1; NaN for one not yet embedded. None if
    /// no document is embedded yet.
    pub(super) async fn similarities(self, collection: &str, catalog: &Catalog) -> Result<Option<Vec<f32>>> {
        let Self { embedder, model, vector } = self;
        let cached = {
            let mut collections = embedder.collections.lock().unwrap_or_else(PoisonError::into_inner);
            collections.entry(collection.to_owned()).or_default().clone()
        };
        let mut vectors = cached.lock_owned().await;
        let documents = catalog.totals().documents;
        // The vectors of removed documents stay in memory until they outnumber the rest.
        if vectors.documents() > 2 * documents + 1_000 {
            *vectors = Vectors::default();
        }
        vector_tables::read_new(&mut embedder.shared.store.read().await?, collection, &model, &mut vectors).await?;
        let catalog = catalog.clone();
        let scan = Threads::Query.run(move || vectors.cosines(&vector, catalog.entries()));
        let mut cosines = scan.await.map_err(Error::internal)?;
        let embedded = cosines.iter().filter(|cosine| !cosine.is_nan()).count();
        if embedded < documents {
            embedder.wake();
        }
        cosines.iter_mut().for_each(|cosine| *cosine = model.encoder.similarity(*cosine));
        Ok(Some(cosines).filter(|_| embedded > 0 || documents == 0))
    }
}

impl Shared {
    async fn keep_embedding(self: Arc<Self>) {
        loop {
            drop(tokio::time::timeout(POLL_INTERVAL, self.woken.notified()).await);
            tokio::time::sleep(DELAY_AFTER_WRITE).await;
            if let Err(error) = self.embed_what_waits().await {
                tracing::debug!("Embedding stopped, and will be taken up again: {error}");
            }
        }
    }

    async fn embed_what_waits(&self) -> Result<()> {
        // Loading takes memory, which a process that does not search spends only if nobody else is doing the work.
        let is_wanted =
            self.loader.loaded().is_some() || !self.loader.is_on_disk() || self.backlog.needs_work().await?;
        if is_wanted && let Some(model) = self.loader.obtain().await {
            self.backlog.clear(&model, Threads::Background).await?;
        }
        Ok(())
    }
}
