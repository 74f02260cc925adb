//! Search by meaning: gets the model, keeps the documents embedded in the background, and compares a query with them.
//! It does not know how the similarities are mixed with keyword scores.

mod backlog;
mod default_model;
mod encoder;
mod loader;
mod vector_tables;
mod vectors;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use self::backlog::Backlog;
use self::encoder::Encoder;
use self::loader::Loader;
use self::vectors::Vectors;
use super::{Embeddings, Settings, keyword::catalog::Catalog};
use crate::{Error, Health, Result, neural::threads::Threads, store::Store};

/// How long the background waits after a write: the write has yet to commit, more may follow, and a process that only
/// came to write has ended by then, without loading the model.
const DELAY_AFTER_WRITE: Duration = Duration::from_millis(250);
/// How often it looks for what it was not told of, such as a write that was slow to commit.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// With `auto`, how long a process's first search spends on documents that are not yet embedded. A command exits before
/// the background task would get to them.
const FIRST_SEARCH_GRACE: Duration = Duration::from_millis(500);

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
    model: Arc<Encoder>,
    vector: Vec<f32>,
}

struct Shared {
    store: Store,
    loader: Loader,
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
        if !model.can_read(query) {
            return Ok(None);
        }
        let (embedder, query) = (model.clone(), query.to_owned());
        let vector = Threads::Query.run(move || embedder.vector(&query)).await.map_err(Error::internal)?;
        Ok(Some(QueryVector { embedder: self, model, vector }))
    }

    pub(super) async fn check(&self) -> (Health, String) {
        self.shared.loader.check().await
    }

    async fn model_for_search(&self) -> Result<Option<Arc<Encoder>>> {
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
        cosines.iter_mut().for_each(|cosine| *cosine = (*cosine - model.baseline) / (1.0 - model.baseline));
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
