//! Clears away what ended runs have left, short of work that is not merged.

use std::time::Duration;

use mcp_core::{Caller, Result, now};
use serde::Serialize;

use super::store::{self, Filter, RunRow};
use super::{Runner, reread};
use crate::schedule::RunStatus;

const RUNS_AT_A_TIME: usize = 200;

/// What to prune.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PruneRuns {
    /// Runs that ended at least this long ago are deleted, with their logs. The default is 30 days.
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

impl Default for PruneRuns {
    fn default() -> Self {
        Self { older_than: Duration::from_secs(30 * 24 * 3600), dry_run: false }
    }
}

impl Runner {
    /// Removes the merged worktrees and branches of runs that succeeded or are old, and deletes old runs that have none left.
    /// Memories stay.
    pub async fn prune(&self, caller: &Caller, request: PruneRuns) -> Result<Pruned> {
        self.require_running(caller)?;
        let mut pruned = Pruned { dry_run: request.dry_run, ..Pruned::default() };
        for status in [RunStatus::Succeeded, RunStatus::Failed, RunStatus::Cancelled] {
            let filter = Filter { project: self.project(caller), pipeline: None, status: Some(status) };
            let mut after = None;
            loop {
                let runs = store::list(&mut self.store().read().await?, &filter, after, RUNS_AT_A_TIME).await?;
                let Some(last) = runs.last() else { break };
                after = Some((last.created_at.timestamp_millis(), last.id.clone()));
                for run in runs {
                    self.prune_run(run, &request, &mut pruned).await?;
                }
            }
        }
        Ok(pruned)
    }

    async fn prune_run(&self, run: RunRow, request: &PruneRuns, pruned: &mut Pruned) -> Result<()> {
        let is_old = run.finished_at.is_some_and(|at| (now() - at).to_std().unwrap_or_default() >= request.older_than);
        let worktree = run.site.worktree.as_ref().filter(|worktree| worktree.exists);
        // It may yet be resumed, and would miss the ignored files that its finished stages built.
        if !is_old && run.status != RunStatus::Succeeded {
            return Ok(());
        }
        if let Some(worktree) = worktree {
            let unmerged =
                if run.site.is_here() { worktree.unmerged_work().await } else { Ok(Some("it is on another machine")) };
            if let Some(reason) = unmerged.map_or_else(Some, |reason| reason.map(str::to_owned)) {
                pruned.kept.push(KeptWorktree { run_id: run.id, branch: worktree.branch.clone(), reason });
                return Ok(());
            }
        }
        if !request.dry_run && (is_old || worktree.is_some()) {
            // The write stays open while git works, so that nobody resumes the run into a vanishing worktree.
            let mut transaction = self.store().write(&store::scope(&run.id)).await?;
            let mut current = reread(&mut transaction, &run.id).await?;
            if current.finished_at != run.finished_at {
                return Ok(());
            }
            if let Some(worktree) = current.site.worktree.as_mut().filter(|worktree| worktree.exists)
                && let Err(reason) = worktree.remove().await
            {
                pruned.kept.push(KeptWorktree { run_id: run.id, branch: worktree.branch.clone(), reason });
                return Ok(());
            }
            match is_old {
                true => store::delete(&mut transaction, &run.id).await?,
                false => store::put(&mut transaction, &current).await?,
            }
            transaction.commit().await?;
        }
        pruned.removed_worktrees.extend(worktree.map(|worktree| worktree.branch.clone()));
        pruned.deleted_runs.extend(is_old.then_some(run.id));
        Ok(())
    }
}
