//! Stands in for the embedder in a build without the feature `embeddings`. No value of it can exist.

use super::{Embeddings, Settings, keyword::catalog::Catalog};
use crate::{Error, Health, Result, codes, store::Store};

pub(super) enum Embedder {}

impl Embedder {
    pub(super) fn new(_: &Store, settings: &Settings) -> Result<Option<Self>> {
        if settings.embeddings != Embeddings::On {
            return Ok(None);
        }
        let recovery = "Turn on the cargo feature `embeddings`, or set embeddings to auto or off.";
        Err(Error::new(codes::INVALID_SETTINGS, "This build cannot embed text.", recovery).with_field("embeddings"))
    }

    pub(super) fn wake(&self) {
        match *self {}
    }

    pub(super) async fn embed_query(&self, _: &str) -> Result<Option<&Self>> {
        match *self {}
    }

    pub(super) async fn similarities(&self, _: &str, _: &Catalog) -> Result<Option<Vec<f32>>> {
        match *self {}
    }

    pub(super) async fn check(&self) -> (Health, String) {
        match *self {}
    }
}
