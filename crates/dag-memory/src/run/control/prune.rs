//! Deletes old runs that hold no work of their own, and discards those that are named.

use std::collections::BTreeMap;
use std::time::Duration;

use mcp_core::{Caller, Result, now};
use serde::Serialize;

use super::resume::require_no_owner;
use crate::learning;
use crate::run::engine::ownership::ownership_lost;
use crate::run::store::{self, RunFilter, RunRow};
use crate::run::{Runner, reread};
use crate::status::RunStatus;
use crate::workspace::worktree::UnsavedWork;

const RUNS_AT_A_TIME: usize = 200;

/// What to prune.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PruneRuns {
    /// The runs to discard, whatever their age and whatever their worktrees hold. With none, old runs are pruned.
    pub runs: Vec<String>,
    /// Runs that ended at least this long ago are deleted, with their logs and worktrees. The default is 30 days.
    pub older_than: Duration,
    /// Say what would go, but change nothing.
    pub dry_run: bool,
}

/// What was pruned, and what was not.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// The branches that were removed, with their worktrees.
    pub removed_worktrees: Vec<String>,
    /// The ids of the runs that were deleted.
    pub deleted_runs: Vec<String>,
    /// The runs whose worktrees had to stay.
    pub kept: Vec<KeptWorktree>,
    /// What the runs that were named held that is nowhere else.
    pub discarded: Vec<DiscardedWork>,
    /// What else to know, such as that a branch stays in a submodule.
    pub notes: Vec<String>,
    /// Whether this only shows what would happen.
    pub dry_run: bool,
}

/// A run that keeps its worktree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeptWorktree {
    /// The run's id.
    pub run_id: String,
    /// Its branch.
    pub branch: String,
    /// Why it stays.
    pub reason: String,
}

/// Work that went with a run that was named.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DiscardedWork {
    /// The run's id.
    pub run_id: String,
    /// Its branch.
    pub branch: String,
    /// What pruning by age would have kept it for.
    pub losses: Vec<String>,
    /// A commit with all of it but the ignored files. git keeps that until it next collects old garbage.
    pub commit: Option<String>,
}

impl Default for PruneRuns {
    fn default() -> Self {
        Self { runs: Vec::new(), older_than: Duration::from_secs(30 * 24 * 3600), dry_run: false }
    }
}

impl Runner {
    /// Deletes old runs with their worktrees and branches, but keeps those with work that is not merged, not committed
    /// or ignored by git. Runs that are named go whatever they hold. Memories stay.
    pub async fn prune(&self, caller: &Caller, request: PruneRuns) -> Result<Pruned> {
        self.require_running(caller)?;
        let mut pruned = Pruned { dry_run: request.dry_run, ..Pruned::default() };
        if request.runs.is_empty() {
            self.prune_old(self.project(caller), request.older_than, &mut pruned).await?;
        }
        // All are looked up first, so that one wrong name changes nothing.
        let mut named = BTreeMap::new();
        for id in &request.runs {
            let run = self.find(caller, id).await?;
            require_no_owner(&run)?;
            named.insert(run.id.clone(), run);
        }
        for run in named.into_values() {
            self.prune_run(run, true, &mut pruned).await?;
        }
        Ok(pruned)
    }

    async fn prune_old(&self, project: &str, age: Duration, pruned: &mut Pruned) -> Result<()> {
        let is_old = |run: &RunRow| run.finished_at.is_some_and(|at| (now() - at).to_std().unwrap_or_default() >= age);
        for status in [RunStatus::Succeeded, RunStatus::Failed, RunStatus::Cancelled] {
            let filter = RunFilter { project, pipeline: None, status: Some(status) };
            let mut after = None;
            loop {
                let runs = store::list(&mut self.store().read().await?, &filter, after, RUNS_AT_A_TIME).await?;
                let Some(last) = runs.last() else { break };
                after = Some((last.created_at.timestamp_millis(), last.id.clone()));
                for run in runs.into_iter().filter(is_old) {
                    self.prune_run(run, false, pruned).await?;
                }
            }
        }
        Ok(())
    }

    async fn prune_run(&self, run: RunRow, is_named: bool, pruned: &mut Pruned) -> Result<()> {
        let (id, workspace) = (&run.id, &run.workspace);
        let worktree = workspace.worktree.as_ref().filter(|it| it.exists || workspace.is_here() && it.folder.exists());
        let branch = worktree.map(|worktree| worktree.branch.clone()).unwrap_or_default();
        let kept = |reason: String| KeptWorktree { run_id: id.clone(), branch: branch.clone(), reason };
        let mut unsaved = UnsavedWork::default();
        if let Some(worktree) = worktree {
            if !workspace.is_here() {
                pruned.kept.push(kept("it is on another machine".to_owned()));
                return Ok(());
            }
            unsaved = worktree.unsaved_work(&workspace.origin, run.created_at).await;
            if !is_named && !unsaved.losses.is_empty() {
                pruned.kept.push(kept(unsaved.losses.join("; ")));
                return Ok(());
            }
        }
        if !pruned.dry_run {
            // The write stays open while git works, so that nobody resumes the run into a vanishing worktree.
            let mut transaction = self.store().write(&store::scope(id)).await?;
            let current = reread(&mut transaction, id).await?;
            if current.heartbeat_at != run.heartbeat_at {
                return if is_named { Err(ownership_lost(id)) } else { Ok(()) };
            }
            if let Some(worktree) = worktree
                && let Err(reason) = worktree.remove(&workspace.origin, &mut unsaved).await
            {
                pruned.kept.push(kept(reason));
                return Ok(());
            }
            // Memories show how their run ended, and those of a rejected run must stay out of prompts.
            let keep_outcome = learning::has_memories(&mut transaction, id).await?;
            store::delete(&mut transaction, id, keep_outcome).await?;
            transaction.commit().await?;
        }
        let UnsavedWork { losses, commit, notes } = unsaved;
        if !losses.is_empty() {
            pruned.discarded.push(DiscardedWork { run_id: id.clone(), branch: branch.clone(), losses, commit });
        }
        pruned.notes.extend(notes);
        pruned.removed_worktrees.extend(worktree.map(|_| branch));
        pruned.deleted_runs.push(id.clone());
        Ok(())
    }
}
