//! Gets the cross-encoder, without holding a question up for long, and runs it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cabinet_bert::CrossEncoder;
use tokio_util::task::AbortOnDropHandle;

use super::loader::Loader;
use crate::{
    Error, Health, Result,
    neural::threads::Threads,
    search::{Embeddings, Settings},
};

/// With `auto`, how long after a download began a question still waits for it. Hosts give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(30);
/// Nor does it wait once nothing has arrived for this long, as behind a firewall.
const SILENCE: Duration = Duration::from_secs(3);

pub(in crate::search) struct PairScorer {
    loader: Arc<Loader<CrossEncoder>>,
    /// Whether a question waits for the model, however long that takes.
    waits: bool,
    download: Mutex<Option<Download>>,
}

struct Download {
    task: AbortOnDropHandle<()>,
    began: Instant,
    /// How many bytes were last seen, and since when.
    progress: (u64, Instant),
}

impl PairScorer {
    pub(in crate::search) fn new(settings: &Settings) -> Result<Option<Self>> {
        if settings.embeddings == Embeddings::Off {
            return Ok(None);
        }
        let waits = settings.embeddings == Embeddings::On;
        let scorer = |loader| Self { loader: Arc::new(loader), waits, download: Mutex::default() };
        Ok(Loader::new(settings.reranker_dir.as_deref())?.map(scorer))
    }

    pub(in crate::search) async fn scores(&self, question: &str, texts: Vec<String>) -> Result<Option<Vec<f32>>> {
        let Some(model) = self.model().await.filter(|model| model.can_read(question)) else { return Ok(None) };
        let question = question.to_owned();
        let work = Threads::Awaited.run(move || model.scores(&question, &texts));
        let (scores, tokens) = work.await.map_err(Error::internal)?;
        tracing::debug!(?tokens, "reranked");
        Ok(Some(scores))
    }

    pub(in crate::search) async fn fetch(&self) {
        self.loader.fetch().await;
    }

    pub(in crate::search) fn fetch_in_background(&self) {
        let mut download = self.download.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.loader.is_on_disk() && download.as_ref().is_none_or(|download| download.task.is_finished()) {
            let (loader, began) = (self.loader.clone(), Instant::now());
            let task = AbortOnDropHandle::new(tokio::spawn(async move { loader.fetch().await }));
            *download = Some(Download { task, began, progress: (0, began) });
        }
    }

    pub(in crate::search) async fn check(&self) -> (Health, String) {
        self.loader.check().await
    }

    async fn model(&self) -> Option<Arc<CrossEncoder>> {
        if !self.waits && self.loader.loaded().is_none() {
            self.fetch_in_background();
            while self.is_worth_waiting_for() {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            if !self.loader.is_on_disk() {
                return None;
            }
        }
        self.loader.obtain().await
    }

    fn is_worth_waiting_for(&self) -> bool {
        let mut download = self.download.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(Download { task, began, progress }) = &mut *download else { return false };
        let bytes = self.loader.bytes_on_disk();
        if bytes != progress.0 {
            *progress = (bytes, Instant::now());
        }
        !task.is_finished() && began.elapsed() < PATIENCE && progress.1.elapsed() < SILENCE
    }
}
