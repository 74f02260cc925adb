//! The public retrieval sets: texts to store, and queries with the texts that they should find.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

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
        let folder = data.join("retrieval");
        let mut sets = Vec::new();
        for entry in folder.read_dir().with_context(|| format!("{} cannot be read", folder.display()))? {
            let path = entry?.path();
            if path.is_dir() {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let (corpus, queries) = (rows(&path.join("corpus.jsonl"))?, rows(&path.join("queries.jsonl"))?);
                sets.push(Self { name, corpus, queries });
            }
        }
        sets.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(sets)
    }

    /// `locomo` for `locomo-3`.
    pub(crate) fn family(&self) -> &str {
        self.name.split('-').next().unwrap_or_default()
    }
}

fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let read =
        || anyhow::Ok(serde_json::Deserializer::from_slice(&fs::read(path)?).into_iter().collect::<Result<_, _>>()?);
    read().with_context(|| format!("{} cannot be read", path.display()))
}
