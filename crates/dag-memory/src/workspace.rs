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
pub(crate) struct WorkFolder(PathBuf);

/// The machine and folders of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Workspace {
    /// A random name kept in the yard, since host names change and are shared.
    machine: String,
    #[serde(rename = "yard")]
    pub(crate) work_folder: WorkFolder,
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
pub(crate) struct LivenessLock {
    path: PathBuf,
    _lock: File,
}

/// Beside a SQLite file, or else in the user's data folder.
pub(crate) fn default_work_folder(location: &Location) -> Result<PathBuf> {
    match location {
        Location::Sqlite(_) => Ok(format!("{}.runs", location.to_argument()).into()),
        _ => Ok(settings::data_folder("dag-memory")?.join("runs")),
    }
}

impl WorkFolder {
    pub(crate) fn of(config: &RunnerConfig, location: &Location) -> Result<Self> {
        config
            .working_files
            .as_ref()
            .map_or_else(|| default_work_folder(location), |folder| Ok(config.folder.join(folder)))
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

impl Workspace {
    pub(crate) fn here(work_folder: WorkFolder, origin: &Path, file: &Path, executor: &str) -> Result<Self> {
        let machine = work_folder
            .machine()
            .or_else(|_| work_folder.name_machine())
            .map_err(|cause| work_folder.unusable(&cause))?;
        let (origin, file, executor) = (origin.to_owned(), file.to_owned(), Some(executor.to_owned()));
        let workspace =
            Self { machine, work_folder, origin, file, worktree: None, executor, secrets_in_inputs: Places::default() };
        match serde_json::to_string(&workspace) {
            Ok(_) => Ok(workspace),
            Err(_) => Err(Error::new(
                codes::FOLDER_UNUSABLE,
                "The path of the pipeline or its folder is not Unicode.",
                "Rename it.",
            )),
        }
    }

    pub(crate) fn is_here(&self) -> bool {
        self.work_folder.machine().is_ok_and(|machine| machine == self.machine)
    }

    /// The name of the run's executor, unless that is the local shell.
    pub(crate) fn custom_executor(&self) -> Option<&str> {
        self.executor.as_deref().filter(|name| *name != execute::LOCAL)
    }

    pub(crate) fn lock_liveness(&self, run: &str, owner: &str) -> Result<LivenessLock> {
        let path = self.work_folder.scratch(run).join(owner);
        let lock = platform::create_private_folder(&self.work_folder.scratch(run))
            .and_then(|()| File::create(&path))
            .and_then(|file| file.lock().map(|()| file));
        Ok(LivenessLock { _lock: lock.map_err(|cause| self.work_folder.unusable(&cause))?, path })
    }

    /// Removes the private files of the steps of an owner that has died. Call it inside a write on the run.
    pub(crate) fn clear_scratch(&self, run: &str) {
        if self.is_here() {
            let _ = fs::remove_dir_all(self.work_folder.scratch(run));
        }
    }

    /// Only meaningful if the site [is here](Self::is_here).
    pub(crate) fn is_owner_alive(&self, run: &str, owner: &str) -> bool {
        let file = File::open(self.work_folder.scratch(run).join(owner));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl LivenessLock {
    /// Removes what earlier owners left behind when they died.
    pub(crate) fn remove_leftovers(&self) {
        let files = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        files.map(|file| file.path()).filter(|path| *path != self.path).for_each(|path| drop(fs::remove_file(path)));
    }
}

impl Drop for LivenessLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // This fails, as it should, if the next owner has moved in already.
        let _ = self.path.parent().map(fs::remove_dir);
    }
}
