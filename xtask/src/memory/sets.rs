//! The public retrieval sets: texts to store, and queries with the texts that they should find.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::data::{paths_in, rows_in};

pub(crate) struct RetrievalSet {
    pub(crate) name: String,
    pub(crate) corpus: Vec<Text>,
    pub(crate) queries: Vec<Question>,
}

#[derive(Deserialize)]
pub(crate) struct Text {
    pub(crate) id: i64,
    pub(crate) text: String,
}

#[derive(Deserialize)]
pub(crate) struct Question {
    pub(crate) text: String,
    pub(crate) relevant: Vec<i64>,
    /// The text that the query was taken from, which does not count as a result.
    pub(crate) exclude: Option<i64>,
}

impl RetrievalSet {
    /// Every set in `data/retrieval`, by name.
    pub(crate) fn all_in(data: &Path) -> Result<Vec<Self>> {
        let read = |folder: &PathBuf| {
            Ok(Self {
                name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                corpus: rows_in(&folder.join("corpus.jsonl"))?,
                queries: rows_in(&folder.join("queries.jsonl"))?,
            })
        };
        paths_in(&data.join("retrieval"))?.iter().filter(|path| path.is_dir()).map(read).collect()
    }

    /// `locomo` for `locomo-3`.
    pub(crate) fn family(&self) -> &str {
        self.name.split('-').next().unwrap_or_default()
    }
}
