//! A run's own branch and git worktree. Every operation here can be cut off and done again.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::Git;
use crate::schedule::Undo;

const BRANCH_PREFIX: &str = "dag-memory/";

/// What is stored about a run's worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Worktree {
    /// The repository's common git folder, which outlives any checkout of it.
    repository: PathBuf,
    pub(super) folder: PathBuf,
    /// Where in the repository the run was started.
    subfolder: PathBuf,
    pub(super) branch: String,
    pub(super) base: String,
    /// False until it is wholly checked out, and again once it has been pruned.
    pub(super) exists: bool,
    /// What a resume has decided to take off the branch, until that is done.
    pub(super) undo: Vec<Undo>,
    pub(super) diffstat: Option<String>,
}

/// A worktree that is ready to work in.
#[derive(Clone, Debug)]
pub(super) struct Checkout(Git);

impl Worktree {
    /// Plans a worktree at `folder` from what is checked out at `origin`. It changes nothing.
    pub(super) async fn plan(origin: &Path, folder: PathBuf, pipeline: &str, run: &str) -> Result<Self, String> {
        let git = Git::at(origin);
        let word = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = pipeline.chars().map(word).take(40).collect();
        Ok(Self {
            repository: git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?.into(),
            subfolder: git.run(["rev-parse", "--show-prefix"]).await?.into(),
            base: git.head().await?,
            branch: format!("{BRANCH_PREFIX}{name}-{run}"),
            folder,
            exists: false,
            undo: Vec::new(),
            diffstat: None,
        })
    }

    pub(super) fn working_folder(&self) -> PathBuf {
        self.folder.join(&self.subfolder).components().collect()
    }

    /// Makes the worktree if it is not there, and carries out the pending undos. If the branch is gone too,
    /// it starts again at `last_commit`. What the user should know of that is added to `warnings`.
    pub(super) async fn open(
        &mut self,
        last_commit: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Checkout, String> {
        let branch_lock = self.repository.join("refs/heads").join(format!("{}.lock", self.branch));
        let _ = fs::remove_file(branch_lock);
        if !self.exists || !self.folder.join(".git").exists() {
            self.create(last_commit.unwrap_or(&self.base)).await?;
            self.exists = true;
        }
        let checkout = Checkout(Git::at(&self.folder).able_to_commit().await);
        checkout.clear_stale_locks().await?;
        self.undo.sort_by_key(|undo| std::cmp::Reverse(undo.turn));
        for undo in &self.undo {
            warnings.extend(checkout.undo(undo).await?);
        }
        self.undo.clear();
        fs::create_dir_all(self.working_folder()).map_err(|cause| cause.to_string())?;
        Ok(checkout)
    }

    /// Why removing the worktree and its branch would lose work, if it would.
    pub(super) async fn unmerged_work(&self) -> Result<Option<&'static str>, String> {
        let repository = Git::at(&self.repository);
        let mut tips = Vec::from_iter(repository.run(["rev-parse", "--verify", &self.reference()]).await);
        if self.folder.exists() {
            let git = Git::at(&self.folder);
            if !git.run(["status", "--porcelain", "--untracked-files=normal"]).await?.is_empty() {
                return Ok(Some("its worktree has changes that are not committed"));
            }
            tips.push(git.head().await?);
        }
        for tip in tips.iter().filter(|tip| **tip != self.base) {
            let holders = repository
                .run(["for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads", "refs/remotes"])
                .await?;
            // A copy of a run's branch on a remote is a backup, and no merge.
            if holders.lines().all(|holder| holder.contains(&format!("/{BRANCH_PREFIX}"))) {
                return Ok(Some("its branch is not merged"));
            }
        }
        Ok(None)
    }

    /// Call it only when [`Self::unmerged_work`] has found none.
    pub(super) async fn remove(&mut self) -> Result<(), String> {
        let (git, _turn) = (Git::at(&self.repository), self.take_turn().await?);
        let removed = git.run([OsStr::new("worktree"), "remove".as_ref(), self.folder.as_ref()]).await;
        if self.folder.exists() {
            removed?;
        }
        if git.succeeds(["rev-parse", "--verify", &self.reference()]).await {
            git.run(["branch", "-D", &self.branch]).await?;
        }
        self.exists = false;
        Ok(())
    }

    async fn create(&self, start: &str) -> Result<(), String> {
        let (git, _turn) = (Git::at(&self.repository), self.take_turn().await?);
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
    async fn take_turn(&self) -> Result<File, String> {
        let path = self.repository.join("dag-memory-worktrees");
        let lock = move || File::create(path).and_then(|file| file.lock().map(|()| file));
        let locked = tokio::task::spawn_blocking(lock).await.map_err(|cause| cause.to_string())?;
        locked.map_err(|cause| format!("The repository at {} cannot be locked: {cause}", self.repository.display()))
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }
}

impl Checkout {
    /// Commits whatever has changed, and gives the commit that the worktree is then at.
    pub(super) async fn commit(&self, message: &str) -> Result<String, String> {
        self.0.run(["add", "--all"]).await?;
        if !self.0.succeeds(["diff", "--cached", "--quiet"]).await {
            self.0.run(["commit", "--quiet", "--no-verify", "--message", message]).await?;
        }
        self.0.head().await
    }

    /// Goes back to `commit`. What is thrown away is committed first, so that `git reflog` still has it.
    pub(super) async fn reset(&self, commit: &str) -> Result<String, String> {
        self.commit("Set aside unfinished work").await?;
        self.0.run(["reset", "--quiet", "--hard", commit]).await?;
        Ok(commit.to_owned())
    }

    pub(super) async fn diffstat(&self, base: &str) -> Result<String, String> {
        let stat = self.0.run(["diff", "--no-color", "--stat=100", "--stat-count=40", base, "HEAD", "--"]).await?;
        Ok(if stat.is_empty() {
            "no changes".to_owned()
        } else {
            stat.lines().map(str::trim).collect::<Vec<_>>().join("\n")
        })
    }

    /// Gives a warning if more than the stretch itself had to go.
    async fn undo(&self, Undo { before, after, is_last, .. }: &Undo) -> Result<Option<String>, String> {
        let newest = after.as_ref().unwrap_or(before);
        let is_on_branch = self.0.succeeds(["merge-base", "--is-ancestor", newest, "HEAD"]).await;
        if !is_on_branch || after.as_ref() == Some(before) {
            return Ok(None);
        }
        // What lies loose after a stage that ended is someone else's, such as a mend by hand.
        let head = self.commit("Keep loose changes").await?;
        if after.is_none() || head == *newest {
            return self.reset(before).await.map(|_| None);
        }
        // Later commits are to stay, so the stretch is reversed by a new commit instead of being cut out.
        let reversal =
            self.0.run(["commit-tree", &format!("{before}^{{tree}}"), "-p", newest, "-m", "Reversal"]).await?;
        if let Err(conflict) = self.0.run(["cherry-pick", "--no-commit", &reversal]).await {
            self.0.run(["reset", "--quiet", "--hard", &head]).await?;
            if *is_last {
                self.reset(before).await?;
                return Ok(Some(format!(
                    "Later changes built on those of a stage that runs again, and went with them. Commit {head} has them."
                )));
            }
            return Err(format!(
                "a stage's earlier changes cannot be taken back, because later commits build on them. Resume with \
                 --from at the stage that made those commits, or revert {before}..{newest} by hand. {conflict}"
            ));
        }
        self.commit("Take back the changes of a stage that runs again").await.map(|_| None)
    }

    /// We own the run, so a lock in its worktree was left by a git that died with the last owner.
    async fn clear_stale_locks(&self) -> Result<(), String> {
        let git_folder = PathBuf::from(self.0.run(["rev-parse", "--absolute-git-dir"]).await?);
        let entries = fs::read_dir(git_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        entries
            .filter(|path| path.extension().is_some_and(|it| it == "lock"))
            .for_each(|lock| drop(fs::remove_file(lock)));
        Ok(())
    }
}
