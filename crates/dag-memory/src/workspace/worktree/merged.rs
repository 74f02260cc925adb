//! Tells whether a run's commits have reached another branch, by a merge, a squash or a rebase.

use chrono::{DateTime, TimeDelta, Utc};

use super::BRANCH_PREFIX;
use crate::workspace::git::Git;

/// Past these, a squash or a rebase may be missed, and the branch is kept.
const MOST_FILES: usize = 200;
const MOST_CANDIDATES: usize = 200;

/// Whether a branch that is no run's has the commit. A copy of a run's branch on a remote is a backup, and no merge.
pub(super) async fn is_on_another_branch(git: &Git, commit: &str) -> Result<bool, String> {
    let holders =
        git.run(["for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads", "refs/remotes"]).await?;
    Ok(holders.lines().any(|holder| !holder.contains(&format!("/{BRANCH_PREFIX}"))))
}

/// Whether some commit of another branch, made since the run began, has every change from `base` to `tip`.
pub(super) async fn is_merged(git: &Git, base: &str, tip: &str, begun: DateTime<Utc>) -> Result<bool, String> {
    let changed = git.run(["diff-tree", "-r", "--name-only", "-z", "--ignore-submodules=none", base, tip]).await?;
    if changed.is_empty() || is_on_another_branch(git, tip).await? {
        return Ok(true);
    }
    let mut search =
        ["log", "--format=%H %T", "--no-show-signature", "--reverse", "--full-history"].map(String::from).to_vec();
    // The clock of whoever merged it may be behind.
    search.push(format!("--since={}", (begun - TimeDelta::days(1)).to_rfc3339()));
    search.extend([format!("--exclude={BRANCH_PREFIX}*"), "--branches".into()]);
    search.extend([format!("--exclude=*/{BRANCH_PREFIX}*"), "--remotes".into(), format!("^{tip}"), "--".into()]);
    search.extend(changed.split_terminator('\0').take(MOST_FILES).map(|file| format!(":(literal){file}")));
    for line in git.run(search).await?.lines().take(MOST_CANDIDATES) {
        let Some((commit, tree)) = line.split_once(' ') else { continue };
        // Merging the run into a commit that has its changes already changes nothing.
        if git.run(["merge-tree", "--write-tree", commit, tip]).await.is_ok_and(|merged| merged == tree) {
            return Ok(true);
        }
    }
    Ok(false)
}
