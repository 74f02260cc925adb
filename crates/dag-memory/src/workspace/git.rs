//! Runs git in one folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mcp_core::child::Program;

/// Set while git runs a hook. They would point every command at the repository that the hook belongs to.
const BINDING_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
/// In order: no signing, as nobody is there to type a passphrase; no clean-up (two settings), which would outlive the
/// command; commits are flushed to disk, as the store's record of them is; and no recursion, as we handle submodules
/// one by one.
const SETTINGS: [&str; 5] = [
    "commit.gpgsign=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsync=committed,reference",
    "submodule.recurse=false",
];
/// A fetch that needs a password fails, where it would wait for a terminal that it cannot have.
const NO_PROMPTS: [(&str, &str); 2] = [("GIT_TERMINAL_PROMPT", "0"), ("SSH_ASKPASS_REQUIRE", "force")];
/// Enough to list every file of a large repository.
const MAX_PRINTED_BYTES: usize = 256 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(1800);
const TRIES_AT_A_LOCK: u32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
    settings: Vec<String>,
}

/// `program` without `GIT_DIR` and the like, so that git finds the repository of the folder that it runs in.
pub(crate) fn unbound(program: Program) -> Program {
    BINDING_VARIABLES.iter().fold(program, Program::env_remove)
}

impl Git {
    pub(crate) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), settings: Vec::new() }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// With one more `NAME=VALUE` of configuration.
    pub(crate) fn with(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    /// Commits are the user's own, unless git does not know who that is.
    pub(crate) async fn able_to_commit(self) -> Self {
        match self.succeeds(["var", "GIT_COMMITTER_IDENT"]).await {
            true => self,
            false => self.with("user.name=dag-memory").with("user.email=dag-memory@localhost"),
        }
    }

    /// What it printed, trimmed, or why it failed.
    pub(crate) async fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String, String> {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| argument.as_ref().to_owned()).collect();
        let own = self.settings.iter().map(String::as_str);
        let settings: Vec<&str> = SETTINGS.into_iter().chain(own).flat_map(|setting| ["-c", setting]).collect();
        let git = unbound(Program::new("git"))
            .args(settings)
            .args(&arguments)
            .envs(NO_PROMPTS)
            .current_dir(&self.folder)
            .max_stdout(MAX_PRINTED_BYTES)
            .time_limit(TIME_LIMIT);
        let mut tries = 0;
        loop {
            let output = git.clone().run().await.map_err(|error| error.to_string())?;
            if output.ending.is_success() {
                return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
            }
            let words = output.last_words();
            tries += 1;
            // A stage's own `git status` takes the index's lock for a moment.
            if !words.contains(".lock") || tries == TRIES_AT_A_LOCK {
                return Err(format!("`git {}` {}: {words}", arguments[0].display(), output.ending));
            }
            tokio::time::sleep(Duration::from_millis(20 << tries)).await;
        }
    }

    pub(crate) async fn succeeds(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> bool {
        self.run(arguments).await.is_ok()
    }

    pub(crate) async fn head(&self) -> Result<String, String> {
        self.run(["rev-parse", "--verify", "HEAD"]).await
    }

    /// The git folder that all the repository's worktrees share.
    pub(crate) async fn common_folder(&self) -> Result<PathBuf, String> {
        self.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]).await.map(PathBuf::from)
    }

    pub(crate) async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.succeeds(["merge-base", "--is-ancestor", older, newer]).await
    }

    /// Commits all that has changed, if anything has.
    pub(crate) async fn commit_all(&self, message: &str) -> Result<(), String> {
        self.run(["add", "--all"]).await?;
        if !self.succeeds(["diff", "--cached", "--quiet", "--ignore-submodules=none"]).await {
            // To `git commit`, a change to a submodule with `ignore = all` looks like none.
            self.run(["commit", "--quiet", "--no-verify", "--allow-empty", "--message", message]).await?;
        }
        Ok(())
    }
}
