//! Embeds the documents that have no vectors yet. A short lease in the store lets one process at a time do so, and
//! passes on if that process dies.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{
    models::SentenceModel,
    vector_tables::{self, Waiting},
    vectors,
};
use crate::{Error, Result, neural::threads::Threads, now, search::keyword::writer::SEGMENTS_LOCK, store::Store};

const LEASE: Duration = Duration::from_secs(5);
const RENEWAL: Duration = Duration::from_millis(1_500);
/// A batch is one commit, and all that is lost if the process ends: at most about a second of work.
const BATCH_DOCUMENTS: usize = 64;
const BATCH_BYTES: usize = 24_000;

pub(super) struct Backlog {
    store: Store,
    holder: i64,
    turn: tokio::sync::Mutex<()>,
    /// Another model's vectors are replaced only once, or two processes with different models would never finish.
    has_caught_up: AtomicBool,
}

impl Backlog {
    pub(super) fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            holder: rand::random(),
            turn: tokio::sync::Mutex::new(()),
            has_caught_up: false.into(),
        }
    }

    /// Whether a document has not been embedded by any model, and no other process is seeing to it.
    pub(super) async fn needs_work(&self) -> Result<bool> {
        let mut connection = self.store.read().await?;
        let is_empty = vector_tables::waiting(&mut connection, None, 1).await?.is_empty();
        Ok(!is_empty && !vector_tables::is_leased_to_another(&mut connection, self.holder).await?)
    }

    /// Returns once no document waits, whichever process embeds them.
    pub(super) async fn clear(&self, model: &Arc<SentenceModel>, threads: Threads) -> Result<()> {
        self.clear_for(Duration::MAX, model, threads).await.map(drop)
    }

    /// The same, but begins no batch after `patience` has run out. Tells whether it finished.
    pub(super) async fn clear_for(
        &self,
        patience: Duration,
        model: &Arc<SentenceModel>,
        threads: Threads,
    ) -> Result<bool> {
        let start = Instant::now();
        while !self.waiting(model, 1).await?.is_empty() {
            if start.elapsed() > patience {
                return Ok(false);
            }
            let turn = self.turn.lock().await;
            let is_free = !vector_tables::is_leased_to_another(&mut self.store.read().await?, self.holder).await?;
            if is_free && self.renew().await? {
                self.embed_batch(model, threads).await?;
            } else {
                drop(turn);
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
        self.has_caught_up.store(true, Ordering::Relaxed);
        Ok(true)
    }

    async fn waiting(&self, model: &SentenceModel, limit: usize) -> Result<Vec<Waiting>> {
        let replacing_all_but = Some(model.name.as_str()).filter(|_| !self.has_caught_up.load(Ordering::Relaxed));
        vector_tables::waiting(&mut self.store.read().await?, replacing_all_but, limit).await
    }

    async fn renew(&self) -> Result<bool> {
        let mut transaction = self.store.write("search lease").await?;
        let is_ours = vector_tables::lease(&mut transaction, self.holder, now() + LEASE).await?.is_some();
        transaction.commit().await?;
        Ok(is_ours)
    }

    /// Embeds and stores one batch, and gives up the lease.
    async fn embed_batch(&self, model: &Arc<SentenceModel>, threads: Threads) -> Result<()> {
        let mut documents = self.waiting(model, BATCH_DOCUMENTS).await?;
        let mut bytes = 0;
        documents.retain(|document| {
            bytes += document.text.len();
            bytes - document.text.len() < BATCH_BYTES
        });
        let embedder = model.clone();
        let mut work = pin!(threads.run(move || {
            let embedded = embedder
                .encoder
                .window_vectors(&Vec::from_iter(documents.iter().map(|document| document.text.as_str())))?;
            Ok(Vec::from_iter(embedded.iter().map(|windows| vectors::encode(windows)).zip(documents)))
        }));
        let embedded = loop {
            match tokio::time::timeout(RENEWAL, &mut work).await {
                Ok(embedded) => break embedded.map_err(Error::internal)?,
                Err(_) => self.renew().await?,
            };
        };
        // A removal deletes several documents under this lock; without it, each could wait for a row of the other's.
        let mut transaction = self.store.write(SEGMENTS_LOCK).await?;
        if let Some(batch) = vector_tables::lease(&mut transaction, self.holder, chrono::DateTime::UNIX_EPOCH).await? {
            for (vectors, document) in &embedded {
                vector_tables::store(&mut transaction, document, &model.name, batch, vectors).await?;
            }
        }
        transaction.commit().await
    }
}
