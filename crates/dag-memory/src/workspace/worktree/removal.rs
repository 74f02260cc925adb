//! Finds what a run's worktree and branch hold that is nowhere else, and removes them.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use chrono::{DateTime, Utc};
use mcp_core::wording::{counted, grouped};

use super::merged::{is_merged, is_on_another_branch};
use super::submodules::{WorktreeRepository, is_empty};
use super::{Checkout, Worktree};
use crate::workspace::git::Git;

const FILES_NAMED: usize = 5;

#[derive(Default)]
pub(crate) struct UnsavedWork {
    /// What removing them would lose, a clause each.
    pub(crate) losses: Vec<String>,
    /// The last commit of the run's work.
    pub(crate) commit: Option<String>,
    /// What stays in any case, a sentence each.
    pub(crate) notes: Vec<String>,
}

impl Worktree {
    /// What git cannot tell counts as a loss.
    pub(crate) async fn unsaved_work(&self, origin: &Path, begun: DateTime<Utc>) -> UnsavedWork {
        let mut unsaved = UnsavedWork::default();
        let commits = self.find_unmerged(begun, &mut unsaved).await;
        let files = self.find_loose_work(origin, &mut unsaved.losses).await;
        unsaved.losses.extend(commits.and(files).err().map(|why| format!("what it holds is unknown: {why}")));
        unsaved
    }

    /// Removes the worktree and the branch, whatever they hold.
    pub(crate) async fn remove(&self, origin: &Path, unsaved: &mut UnsavedWork) -> Result<(), String> {
        let remove_folder = || match self.folder.exists() {
            true => fs::remove_dir_all(&self.folder).map_err(|cause| format!("it cannot be removed: {cause}")),
            false => Ok(()),
        };
        if !self.repository.exists() {
            return remove_folder();
        }
        let (mut top, mut submodules) = (self.top(origin), Vec::new());
        if self.folder.join(".git").exists() {
            submodules = top.nested().await.unwrap_or_default();
            if !unsaved.losses.is_empty() {
                top.git = top.git.able_to_commit().await;
                let last = Checkout::new(top, &self.branch).commit("Changes in a run that was discarded").await;
                unsaved.commit = last.ok().or(unsaved.commit.take());
            }
        } else {
            remove_folder()?;
        }
        let (git, _lock) = (Git::at(&self.repository), self.lock_worktree_list().await?);
        // git removes no worktree with submodules unless it is forced.
        let removed =
            git.run([OsStr::new("worktree"), "remove".as_ref(), "--force".as_ref(), self.folder.as_ref()]).await;
        if self.folder.exists() {
            removed?;
        }
        if git.succeeds(["rev-parse", "--verify", &self.reference()]).await {
            git.run(["branch", "-D", &self.branch]).await?;
        }
        for submodule in submodules {
            unsaved.notes.extend(self.remove_branch_in(&submodule).await?);
        }
        Ok(())
    }

    /// The project may now link to the run's commits in a submodule, so their branch stays until another has them.
    async fn remove_branch_in(&self, submodule: &WorktreeRepository) -> Result<Option<String>, String> {
        let Some(git) = submodule.source.as_deref().map(Git::at) else { return Ok(None) };
        let Ok(tip) = git.run(["rev-parse", "--verify", &self.reference()]).await else { return Ok(None) };
        if is_on_another_branch(&git, &tip).await? && git.succeeds(["branch", "-D", &self.branch]).await {
            return Ok(None);
        }
        let (path, branch) = (submodule.path.display(), &self.branch);
        Ok(Some(format!("The run's commits in the submodule {path} stay there, on the branch {branch}.")))
    }

    async fn find_unmerged(&self, begun: DateTime<Utc>, unsaved: &mut UnsavedWork) -> Result<(), String> {
        let git = Git::at(&self.repository);
        let mut tips = Vec::from_iter(git.run(["rev-parse", "--verify", &self.reference()]).await);
        if self.folder.join(".git").exists() {
            tips.push(Git::at(&self.folder).head().await?);
        }
        tips.dedup();
        for tip in tips {
            if !is_merged(&git, &self.base, &tip, begun).await? {
                let commits = git.run(["rev-list", "--count", &format!("{}..{tip}", self.base)]).await?;
                unsaved
                    .losses
                    .push(format!("its branch is not merged ({}, up to {tip:.12})", counted(commits, "commit")));
                unsaved.commit = Some(tip);
            }
        }
        Ok(())
    }

    async fn find_loose_work(&self, origin: &Path, losses: &mut Vec<String>) -> Result<(), String> {
        if !self.folder.join(".git").exists() {
            return if is_empty(&self.folder) { Ok(()) } else { Err("its worktree has lost its .git".to_owned()) };
        }
        let top = self.top(origin);
        let submodules = top.nested().await?;
        let (mut changed, mut ignored, mut unseen) = (Vec::new(), Vec::new(), Vec::new());
        for WorktreeRepository { git, path, .. } in [&top].into_iter().chain(&submodules) {
            let status = ["status", "--porcelain", "-z", "--branch", "--no-renames", "--ignore-submodules=dirty"];
            let status = git.run(status.into_iter().chain(["--untracked-files=normal", "--ignored"])).await?;
            // `--branch` adds a first line, which is skipped. Without it, trimming would take the first entry's leading
            // space.
            for (state, file) in status.split('\0').skip(1).filter_map(|entry| entry.split_at_checked(3)) {
                let list = if state == "!! " { &mut ignored } else { &mut changed };
                list.push(path.join(file).display().to_string());
            }
        }
        for repository in [&top].into_iter().chain(&submodules) {
            for link in repository.links().await? {
                let path = repository.path.join(&link.path);
                if !is_empty(&self.folder.join(&path)) && submodules.iter().all(|known| known.path != path) {
                    unseen.push(path.display().to_string());
                }
            }
        }
        let mut only_here = Vec::new();
        for submodule in &submodules {
            if has_commits_of_its_own(submodule).await? {
                only_here.push(submodule.path.display().to_string());
            }
        }
        let kinds = [
            ("changes that are not committed", changed),
            ("files that git ignores", ignored),
            ("folders whose files are in no commit", unseen),
            ("submodules with commits that are nowhere else", only_here),
        ];
        let found = kinds.into_iter().filter(|(_, files)| !files.is_empty());
        losses.extend(found.map(|(kind, files)| format!("its worktree has {kind} ({})", named(&files))));
        Ok(())
    }
}

/// Whether its `HEAD`, a branch or a stash is at a commit that neither its remote nor the project's copy has.
async fn has_commits_of_its_own(submodule: &WorktreeRepository) -> Result<bool, String> {
    let unpushed =
        ["rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "--tags"];
    if submodule.git.run(unpushed).await?.is_empty() {
        return Ok(false);
    }
    let Some(source) = &submodule.source else { return Ok(true) };
    let tips = submodule.git.run(["rev-parse", "HEAD", "--branches", "--glob=refs/stas[h]"]).await?;
    let has_all = ["rev-list", "--max-count=1"].into_iter().chain(tips.lines()).collect::<Vec<_>>();
    Ok(!Git::at(source).succeeds(has_all).await)
}

fn named(files: &[String]) -> String {
    let first = files[..files.len().min(FILES_NAMED)].join(", ");
    match files.len().saturating_sub(FILES_NAMED) {
        0 => first,
        more => format!("{first} and {} more", grouped(more)),
    }
}
