//! A worktree that is ready to work in: commits what stages change, and takes changes back without losing any.

use super::submodules::WorktreeRepository;
use crate::scheduler::Undo;
use crate::workspace::git::Git;

#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    top: WorktreeRepository,
    branch: String,
}

impl Checkout {
    pub(super) fn new(top: WorktreeRepository, branch: &str) -> Self {
        Self { top, branch: branch.to_owned() }
    }

    /// Commits whatever has changed, in submodules too, and gives the commit that the worktree is then at.
    pub(crate) async fn commit(&self, message: &str) -> Result<String, String> {
        self.top.commit_submodules(message, &self.branch).await?;
        self.git().commit_all(message).await?;
        self.git().head().await
    }

    /// Goes back to `commit`, for work to be done again. Gives a warning if that sets aside changes that no step is
    /// known to have made: they may be someone's own.
    pub(crate) async fn go_back(&self, commit: &str) -> Result<Option<String>, String> {
        let set_aside = self.commit("Set aside unfinished work").await?;
        if set_aside == commit {
            return Ok(None);
        }
        let newest = self.git().run(["log", "--max-count=2", "--format=%B%x00", &format!("{commit}..HEAD")]).await?;
        let is_a_steps_own = newest.matches('\0').count() == 1 && newest.contains("\nDag-Memory-Run: ");
        self.reset(commit).await?;
        Ok((!is_a_steps_own).then(|| format!("Unfinished changes were set aside. Commit {set_aside} has them.")))
    }

    pub(crate) async fn diffstat(&self, base: &str) -> Result<String, String> {
        let stat =
            ["diff", "--no-color", "--stat=100", "--stat-count=40", "--ignore-submodules=none", base, "HEAD", "--"];
        let stat = self.git().run(stat).await?;
        Ok(if stat.is_empty() {
            "no changes".to_owned()
        } else {
            stat.lines().map(str::trim).collect::<Vec<_>>().join("\n")
        })
    }

    /// Takes a task's commits off the branch. Gives a warning if they had to stay, or if later ones had to go with
    /// them.
    pub(super) async fn undo(&self, undo: &Undo) -> Result<Option<String>, String> {
        let (git, Undo { before, after, is_last, may_stay, .. }) = (self.git(), undo);
        let newest = after.as_ref().unwrap_or(before);
        if after.as_ref() == Some(before) || !git.is_ancestor(newest, "HEAD").await {
            return Ok(None);
        }
        if after.is_none() {
            return self.go_back(before).await;
        }
        // Changes that were not committed when the stage ended are someone else's, such as a fix by hand, so they are
        // kept.
        let head = self.commit("Keep loose changes").await?;
        if head == *newest {
            return self.reset(before).await.map(|()| None);
        }
        // Later commits are to stay, so the task's are reverted by a new commit instead of being cut out.
        let reversal = git.run(["commit-tree", &format!("{before}^{{tree}}"), "-p", newest, "-m", "Reversal"]).await?;
        let Err(conflict) = git.run(["cherry-pick", "--no-commit", &reversal]).await else {
            self.top.move_submodules().await?;
            return self.commit("Take back the changes of a stage that runs again").await.map(|_| None);
        };
        git.run(["reset", "--quiet", "--hard", &head]).await?;
        if *may_stay {
            return Ok(Some(format!(
                "A round did not finish, but later changes build on it, so commit {newest} stays."
            )));
        }
        if *is_last {
            self.reset(before).await?;
            return Ok(Some(format!(
                "Later changes built on those of a stage that runs again, and went with them. Commit {head} has them."
            )));
        }
        Err(format!(
            "a stage's earlier changes cannot be taken back, because later commits build on them. Resume with \
             --from at the stage that made those commits, or revert {before}..{newest} by hand. {conflict}"
        ))
    }

    /// Call it with all committed, so that `git reflog` has what goes.
    async fn reset(&self, commit: &str) -> Result<(), String> {
        let git = self.git();
        // The branch moves last. If we die before that, the next owner sees that the reset is still to do.
        git.run(["read-tree", "--reset", "-u", commit]).await?;
        self.top.move_submodules().await?;
        match self.may_move_branch_to(commit).await? {
            true => git.run(["reset", "--quiet", "--hard", commit]).await.map(drop),
            false => git.run(["checkout", "--quiet", "--force", "-B", &self.branch, commit]).await.map(drop),
        }
    }

    /// A stage may have switched to a branch of the user's, which must lose none of their commits.
    async fn may_move_branch_to(&self, commit: &str) -> Result<bool, String> {
        let git = self.git();
        if git.run(["branch", "--show-current"]).await? == self.branch {
            return Ok(true);
        }
        let moves = git.run(["reflog", "--format=%H %gs"]).await?;
        let was_made_here = |id: &str| moves.contains(&format!("{id} commit"));
        let dropped = git.run(["rev-list", &format!("{commit}..HEAD")]).await?;
        Ok(git.is_ancestor(commit, "HEAD").await && dropped.lines().all(was_made_here))
    }

    fn git(&self) -> &Git {
        &self.top.git
    }
}
