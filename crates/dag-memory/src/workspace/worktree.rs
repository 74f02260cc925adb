//! A run's own branch and git worktree. Every operation here can be cut off and done again.

mod checkout;
mod merged;
mod removal;
mod submodules;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::checkout::Checkout;
pub(crate) use self::removal::UnsavedWork;
use self::submodules::WorktreeRepository;
use super::git::Git;
use crate::scheduler::Undo;

const BRANCH_PREFIX: &str = "dag-memory/";

/// What is stored about a run's worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worktree {
    /// The repository's common git folder, which outlives any checkout of it.
    repository: PathBuf,
    pub(crate) folder: PathBuf,
    /// Where in the repository the run was started.
    subfolder: PathBuf,
    pub(crate) branch: String,
    pub(crate) base: String,
    /// False until it is wholly checked out, and again once it has been pruned.
    pub(crate) exists: bool,
    /// What a resume has decided to take off the branch, until that is done.
    pub(crate) undo: Vec<Undo>,
    pub(crate) diffstat: Option<String>,
}

impl Worktree {
    /// Plans a worktree at `folder` from what is checked out at `origin`. It changes nothing.
    pub(crate) async fn plan(origin: &Path, folder: PathBuf, pipeline: &str, run: &str) -> Result<Self, String> {
        let git = Git::at(origin);
        let word = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = pipeline.chars().map(word).take(40).collect();
        Ok(Self {
            repository: git.common_folder().await?,
            subfolder: git.run(["rev-parse", "--show-prefix"]).await?.into(),
            base: git.head().await?,
            branch: format!("{BRANCH_PREFIX}{name}-{run}"),
            folder,
            exists: false,
            undo: Vec::new(),
            diffstat: None,
        })
    }

    pub(crate) fn step_folder(&self) -> PathBuf {
        self.folder.join(&self.subfolder).components().collect()
    }

    /// Makes the worktree if it is not there, and carries out the pending undos. If the branch is gone too,
    /// it starts again at `last_commit`. What the user should know of that is added to `warnings`.
    pub(crate) async fn open(
        &mut self,
        origin: &Path,
        last_commit: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Checkout, String> {
        let branch_lock = self.repository.join("refs/heads").join(format!("{}.lock", self.branch));
        let _ = fs::remove_file(branch_lock);
        if self.exists && !self.folder.join(".git").exists() {
            warnings.extend(self.move_aside()?);
            self.exists = false;
        }
        if !self.exists {
            self.create(last_commit.unwrap_or(&self.base)).await?;
        }
        let mut top = self.top(origin);
        top.git = top.git.able_to_commit().await;
        top.clear_stale_locks().await?;
        warnings.extend(top.check_out_missing_submodules().await?);
        self.exists = true;
        let checkout = Checkout::new(top, &self.branch);
        self.undo.sort_by_key(|undo| std::cmp::Reverse(undo.turn));
        while let Some(undo) = self.undo.first() {
            warnings.extend(checkout.undo(undo).await?);
            self.undo.remove(0);
        }
        fs::create_dir_all(self.step_folder()).map_err(|cause| cause.to_string())?;
        Ok(checkout)
    }

    /// The worktree's top folder, paired with that of the checkout in which the run was started.
    fn top(&self, origin: &Path) -> WorktreeRepository {
        let origin = origin.canonicalize().unwrap_or_else(|_| origin.to_owned());
        let original = origin.ancestors().nth(self.subfolder.components().count()).unwrap_or(&origin);
        WorktreeRepository::top(&self.folder, original, &self.repository)
    }

    /// A folder that has lost its `.git` may still hold work.
    fn move_aside(&self) -> Result<Option<String>, String> {
        if submodules::is_empty(&self.folder) {
            return Ok(None);
        }
        let aside = self.folder.with_extension(format!("before-{}", mcp_core::now().timestamp_millis()));
        fs::rename(&self.folder, &aside)
            .map_err(|cause| format!("{} cannot be moved aside: {cause}", self.folder.display()))?;
        Ok(Some(format!("The worktree had lost its .git, and was made anew. What it held is in {}.", aside.display())))
    }

    async fn create(&self, start: &str) -> Result<(), String> {
        let (git, _lock) = (Git::at(&self.repository), self.lock_worktree_list().await?);
        // A `git worktree add` that was killed leaves its folder, and an entry so incomplete that git trips over it.
        let entry = self.repository.join("worktrees").join(self.folder.file_name().unwrap_or_default());
        for leftover in [&self.folder, &entry].into_iter().filter(|leftover| leftover.exists()) {
            fs::remove_dir_all(leftover)
                .map_err(|cause| format!("{} cannot be cleared: {cause}", leftover.display()))?;
        }
        if !git.succeeds(["rev-parse", "--verify", &self.reference()]).await {
            git.run(["branch", "--no-track", &self.branch, start]).await?;
        }
        git.run([OsStr::new("worktree"), "add".as_ref(), self.folder.as_ref(), self.branch.as_ref()]).await.map(drop)
    }

    /// git's list of worktrees is not safe against two changes at once, from any process.
    async fn lock_worktree_list(&self) -> Result<File, String> {
        let path = self.repository.join("dag-memory-worktrees");
        let lock = move || File::create(path).and_then(|file| file.lock().map(|()| file));
        let locked = tokio::task::spawn_blocking(lock).await.map_err(|cause| cause.to_string())?;
        locked.map_err(|cause| format!("The repository at {} cannot be locked: {cause}", self.repository.display()))
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }
}
