//! Where a run executes, and whether the process that owns it is alive.

pub(crate) mod git;
pub(crate) mod worktree;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mcp_core::store::Location;
use mcp_core::{Error, Result, platform, settings};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use self::worktree::Worktree;
use crate::redaction::Places;
use crate::run::RunnerConfig;
use crate::{codes, execute};

/// The folder on this machine for what runs keep outside the store: worktrees, locks and the machine's identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Yard(PathBuf);

/// The machine and folders of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Site {
    /// A random name kept in the yard, since host names change and are shared.
    machine: String,
    pub(crate) yard: Yard,
    pub(crate) origin: PathBuf,
    /// The pipeline's file, which a resume reads again.
    pub(crate) file: PathBuf,
    pub(crate) worktree: Option<Worktree>,
    /// The name of the executor that its steps go to. Version 0.1.0 did not record it.
    pub(crate) executor: Option<String>,
    /// Where the inputs hold secrets, some of which only the environment of the run's process showed to be such.
    #[serde(default, skip_serializing_if = "Places::is_empty")]
    pub(crate) secrets_in_inputs: Places,
}

/// Shows other processes on this machine that an owner lives. The system takes it back when the process dies.
#[derive(Debug)]
pub(crate) struct Presence {
    path: PathBuf,
    _lock: File,
}

/// Beside a SQLite file, or else in the user's data folder.
pub(crate) fn yard_folder(location: &Location) -> Result<PathBuf> {
    match location {
        Location::Sqlite(_) => Ok(format!("{}.runs", location.to_argument()).into()),
        _ => Ok(settings::data_folder("dag-memory")?.join("runs")),
    }
}

impl Yard {
    pub(crate) fn of(config: &RunnerConfig, location: &Location) -> Result<Self> {
        config
            .working_files
            .as_ref()
            .map_or_else(|| yard_folder(location), |folder| Ok(config.folder.join(folder)))
            .map(Self)
    }

    pub(crate) fn worktree(&self, run: &str) -> PathBuf {
        self.0.join("worktrees").join(run)
    }

    pub(crate) fn locks(&self) -> PathBuf {
        self.0.join("locks")
    }

    /// Holds the presence of the run's owner, and its steps' private files.
    pub(crate) fn scratch(&self, run: &str) -> PathBuf {
        self.0.join("active").join(run)
    }

    fn machine(&self) -> io::Result<String> {
        fs::read_to_string(self.0.join("machine"))
    }

    fn name_machine(&self) -> io::Result<String> {
        platform::create_private_folder(&self.0)?;
        // A yard beside a store inside a repository is none of that repository's business.
        fs::write(self.0.join(".gitignore"), "*\n")?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
        write!(draft, "{}", Uuid::new_v4())?;
        draft.as_file().sync_all()?;
        // If another process was first, its name stands.
        let _ = draft.persist_noclobber(self.0.join("machine"));
        self.machine()
    }

    fn unusable(&self, cause: &io::Error) -> Error {
        let message =
            format!("Runs keep their working files in {}, which cannot be written: {cause}.", self.0.display());
        Error::new(codes::FOLDER_UNUSABLE, message, "Make that folder writable, or keep the store elsewhere with --db.")
    }
}

impl Site {
    pub(crate) fn here(yard: Yard, origin: &Path, file: &Path, executor: &str) -> Result<Self> {
        let machine = yard.machine().or_else(|_| yard.name_machine()).map_err(|cause| yard.unusable(&cause))?;
        let (origin, file, executor) = (origin.to_owned(), file.to_owned(), Some(executor.to_owned()));
        let site = Self { machine, yard, origin, file, worktree: None, executor, secrets_in_inputs: Places::default() };
        match serde_json::to_string(&site) {
            Ok(_) => Ok(site),
            Err(_) => Err(Error::new(
                codes::FOLDER_UNUSABLE,
                "The path of the pipeline or its folder is not Unicode.",
                "Rename it.",
            )),
        }
    }

    pub(crate) fn is_here(&self) -> bool {
        self.yard.machine().is_ok_and(|machine| machine == self.machine)
    }

    /// The name of the run's executor, unless that is the local shell.
    pub(crate) fn custom_executor(&self) -> Option<&str> {
        self.executor.as_deref().filter(|name| *name != execute::LOCAL)
    }

    pub(crate) fn announce(&self, run: &str, owner: &str) -> Result<Presence> {
        let path = self.yard.scratch(run).join(owner);
        let lock = platform::create_private_folder(&self.yard.scratch(run))
            .and_then(|()| File::create(&path))
            .and_then(|file| file.lock().map(|()| file));
        Ok(Presence { _lock: lock.map_err(|cause| self.yard.unusable(&cause))?, path })
    }

    /// Removes the private files of the steps of an owner that has died. Call it inside a write on the run.
    pub(crate) fn clear_scratch(&self, run: &str) {
        if self.is_here() {
            let _ = fs::remove_dir_all(self.yard.scratch(run));
        }
    }

    /// Only meaningful if the site [is here](Self::is_here).
    pub(crate) fn is_present(&self, run: &str, owner: &str) -> bool {
        let file = File::open(self.yard.scratch(run).join(owner));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Presence {
    /// Removes what earlier owners left behind when they died.
    pub(crate) fn sweep(&self) {
        let files = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        files.map(|file| file.path()).filter(|path| *path != self.path).for_each(|path| drop(fs::remove_file(path)));
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // This fails, as it should, if the next owner has moved in already.
        let _ = self.path.parent().map(fs::remove_dir);
    }
}
