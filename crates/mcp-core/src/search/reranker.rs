//! Scores how well texts answer a question, with a cross-encoder that runs in the process.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Settings, semantic::PairScorer};
use crate::{Check, Health, Result};

/// Reads a question together with each of a few texts, which judges far better than a search can, and takes far longer:
/// give it the best that a search found. It is switched off with [`Settings::embeddings`]. Clones share the model.
#[derive(Clone)]
pub struct Reranker {
    scorer: Option<Arc<PairScorer>>,
}

impl Reranker {
    /// Checks the settings. Nothing is loaded or fetched until it is needed.
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { scorer: PairScorer::new(settings)?.map(Arc::new) })
    }

    /// For each text, the log-odds that it answers: with the default model, from about -11 to 11. None while there is no
    /// model, and for a question that it cannot read. If the model has yet to be fetched, this waits for up to half a
    /// minute while it arrives.
    pub fn scores<'a>(&'a self, question: &'a str, texts: Vec<String>) -> BoxFuture<'a, Result<Option<Vec<f32>>>> {
        Box::pin(async move {
            let Some(scorer) = &self.scorer else { return Ok(None) };
            scorer.scores(question, texts).await
        })
    }

    /// Returns once the model is on disk, or cannot be had.
    pub fn fetch(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Some(scorer) = &self.scorer {
                scorer.fetch().await;
            }
        })
    }

    /// Starts to fetch the model, if it is not on disk.
    pub fn fetch_in_background(&self) {
        self.scorer.iter().for_each(|scorer| scorer.fetch_in_background());
    }

    /// What `doctor` should say about the model. It fetches nothing.
    pub fn check(&self) -> BoxFuture<'_, Check> {
        Box::pin(async move {
            let (health, detail) = match &self.scorer {
                Some(scorer) => scorer.check().await,
                None => (Health::Ok, "Embeddings are off, so texts are not reranked.".to_owned()),
            };
            Check::new("reranker", health, detail)
        })
    }
}

impl fmt::Debug for Reranker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reranker").finish_non_exhaustive()
    }
}
