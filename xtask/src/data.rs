//! Reads the folders and files of public data, with errors that name the path.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// Which of a set's reports, files or questions to score. Every third is held back from development.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Part {
    #[default]
    All,
    Developed,
    HeldBack,
}

impl Part {
    /// Whether it has the one at this place, counted from 0.
    pub(crate) fn has(self, index: usize) -> bool {
        self == Self::All || (self == Self::HeldBack) == (index % 3 == 2)
    }
}

/// What a folder holds, by name.
pub(crate) fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| unreadable(folder))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub(crate) fn text_in(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| unreadable(file))
}

/// The rows of a JSON Lines file.
pub(crate) fn rows_in<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    let text = text_in(file)?;
    serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>().with_context(|| unreadable(file))
}

fn unreadable(path: &Path) -> String {
    format!("{} cannot be read", path.display())
}
