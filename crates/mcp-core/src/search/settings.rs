//! What a user can choose about search.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Whether search also goes by meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Embeddings {
    /// Fetch the model in the background, and search by keyword until it is there.
    #[default]
    Auto,
    /// Make a search wait for the model, and for rows that are not yet embedded.
    On,
    /// Search by keyword alone, and fetch nothing.
    Off,
}

/// The settings of an [`Index`](super::Index) and of a [`Reranker`](super::Reranker).
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Whether search also goes by meaning.
    pub embeddings: Embeddings,
    /// A folder with a sentence model, to use in place of the one that is fetched.
    pub model_dir: Option<PathBuf>,
    /// A folder with a cross-encoder, to use in place of the one that is fetched.
    pub reranker_dir: Option<PathBuf>,
}

impl Settings {
    /// Settings for the default model.
    pub fn new(embeddings: Embeddings) -> Self {
        Self { embeddings, ..Self::default() }
    }

    /// Uses the model in `folder`, if one is given.
    #[must_use]
    pub fn with_model_dir(self, folder: impl Into<Option<PathBuf>>) -> Self {
        Self { model_dir: folder.into(), ..self }
    }

    /// Uses the cross-encoder in `folder`, if one is given.
    #[must_use]
    pub fn with_reranker_dir(self, folder: impl Into<Option<PathBuf>>) -> Self {
        Self { reranker_dir: folder.into(), ..self }
    }
}

impl FromStr for Embeddings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        serde_json::from_value(text.to_lowercase().into()).map_err(|_| format!("{text:?} is not auto, on or off"))
    }
}
