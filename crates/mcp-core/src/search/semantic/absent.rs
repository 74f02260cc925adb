//! Stands in for the models in a build without the feature `embeddings`. No value of these can exist.

use super::{Coverage, Embeddings, Settings, keyword::catalog::Catalog};
use crate::{Error, Health, Result, codes, store::Store};

pub(super) enum Embedder {}

pub(super) enum PairScorer {}

impl Embedder {
    pub(super) fn new(_: &Store, settings: &Settings) -> Result<Option<Self>> {
        check_not_required(settings).map(|()| None)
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

    pub(super) async fn likeness(&self, _: &[String], _: &[String]) -> Result<Option<Vec<Vec<f32>>>> {
        match *self {}
    }

    pub(super) async fn embed_waiting(&self, _: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        match *self {}
    }

    pub(super) async fn coverage(&self, _: Option<&str>) -> Result<Coverage> {
        match *self {}
    }

    pub(super) async fn check(&self) -> (Health, String) {
        match *self {}
    }
}

impl PairScorer {
    pub(super) fn new(settings: &Settings) -> Result<Option<Self>> {
        check_not_required(settings).map(|()| None)
    }

    pub(super) async fn scores(&self, _: &str, _: Vec<String>) -> Result<Option<Vec<f32>>> {
        match *self {}
    }

    pub(super) async fn fetch(&self) {
        match *self {}
    }

    pub(super) fn fetch_in_background(&self) {
        match *self {}
    }

    pub(super) async fn check(&self) -> (Health, String) {
        match *self {}
    }
}

fn check_not_required(settings: &Settings) -> Result<()> {
    if settings.embeddings != Embeddings::On {
        return Ok(());
    }
    let recovery = "Turn on the cargo feature `embeddings`, or set embeddings to auto or off.";
    Err(Error::new(codes::INVALID_SETTINGS, "This build cannot embed text.", recovery).with_field("embeddings"))
}
