//! The folder in which runs keep what is not in the store.
//!
//! ```text
//! machine            a random name for this machine
//! worktrees/RUN/     a run's git worktree
//! locks/             a file for each `lock` that stages name
//! active/RUN/        the liveness lock of the run's owner, and its steps' private files
//! ```

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mcp_core::store::Location;
use mcp_core::{Error, Result, platform, settings};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use uuid::Uuid;

use crate::codes;

/// The folder on this machine for what runs keep outside the store: worktrees, locks and the machine's identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct WorkFolder(PathBuf);

/// Beside a SQLite file, or else in the user's data folder.
pub(crate) fn default_work_folder(location: &Location) -> Result<PathBuf> {
    match location {
        Location::Sqlite(_) => Ok(format!("{}.runs", location.to_argument()).into()),
        _ => Ok(settings::data_folder("dag-memory")?.join("runs")),
    }
}

impl WorkFolder {
    /// The folder that was `chosen`, or else the default one for the store.
    pub(crate) fn new(chosen: Option<PathBuf>, store: &Location) -> Result<Self> {
        chosen.map_or_else(|| default_work_folder(store), Ok).map(Self)
    }

    pub(crate) fn worktree(&self, run: &str) -> PathBuf {
        self.0.join("worktrees").join(run)
    }

    pub(crate) fn locks(&self) -> PathBuf {
        self.0.join("locks")
    }

    /// Holds the liveness lock of the run's owner, and its steps' private files.
    pub(crate) fn scratch(&self, run: &str) -> PathBuf {
        self.0.join("active").join(run)
    }

    pub(super) fn machine(&self) -> io::Result<String> {
        fs::read_to_string(self.0.join("machine"))
    }

    pub(super) fn name_machine(&self) -> io::Result<String> {
        platform::create_private_folder(&self.0)?;
        // If the store is inside a repository, this keeps the work folder out of `git status`.
        match fs::File::create_new(self.0.join(".gitignore")) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            file => file?.write_all(b"*\n")?,
        }
        let mut draft = NamedTempFile::new_in(&self.0)?;
        write!(draft, "{}", Uuid::new_v4())?;
        draft.as_file().sync_all()?;
        // If another process was first, its name stands.
        let _ = draft.persist_noclobber(self.0.join("machine"));
        self.machine()
    }

    pub(super) fn unusable(&self, cause: &io::Error) -> Error {
        let message =
            format!("Runs keep their working files in {}, which cannot be written: {cause}.", self.0.display());
        Error::new(codes::FOLDER_UNUSABLE, message, "Make that folder writable, or keep the store elsewhere with --db.")
    }
}

/// A new file in `folder` that only the user can read. It is deleted when it is dropped.
pub(crate) fn private_file(folder: &Path, prefix: &str, suffix: &str, content: &[u8]) -> io::Result<NamedTempFile> {
    if !folder.is_dir() {
        platform::create_private_folder(folder)?;
    }
    let mut file = tempfile::Builder::new().prefix(prefix).suffix(suffix).tempfile_in(folder)?;
    file.write_all(content)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_ignored_by_git_unless_it_has_rules_of_its_own() {
        for (before, after) in [(None, "*\n"), (Some("target\n"), "target\n")] {
            let folder = tempfile::tempdir().unwrap();
            let rules = folder.path().join(".gitignore");
            before.into_iter().for_each(|text| fs::write(&rules, text).unwrap());
            WorkFolder(folder.path().to_owned()).name_machine().unwrap();
            assert_eq!(fs::read_to_string(rules).unwrap(), after);
        }
    }
}
