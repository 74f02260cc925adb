//! Runs git in one folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mcp_core::child::Program;

/// Set while git runs a hook. They would point every command at the repository that the hook belongs to.
const BINDING_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];
/// Nobody is there to type a passphrase; a clean-up would outlive the command; and a commit that the store
/// records has to survive a power cut as the record does.
const SETTINGS: [&str; 4] =
    ["commit.gpgsign=false", "gc.auto=0", "maintenance.auto=false", "core.fsync=committed,reference"];
const TIME_LIMIT: Duration = Duration::from_secs(1800);
const TRIES_AT_A_LOCK: u32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
    lends_identity: bool,
}

/// `program`, freed from whichever repository our own environment is bound to.
pub(crate) fn unbound(program: Program) -> Program {
    BINDING_VARIABLES.iter().fold(program, Program::env_remove)
}

impl Git {
    pub(crate) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), lends_identity: false }
    }

    /// Commits are the user's own, unless git does not know who that is.
    pub(crate) async fn able_to_commit(self) -> Self {
        Self { lends_identity: !self.succeeds(["var", "GIT_COMMITTER_IDENT"]).await, ..self }
    }

    /// What it printed, trimmed, or why it failed.
    pub(crate) async fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String, String> {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| argument.as_ref().to_owned()).collect();
        let identity =
            ["user.name=dag-memory", "user.email=dag-memory@localhost"].into_iter().filter(|_| self.lends_identity);
        let settings = SETTINGS.into_iter().chain(identity).flat_map(|setting| ["-c", setting]);
        let git = unbound(Program::new("git"))
            .args(settings)
            .args(&arguments)
            .current_dir(&self.folder)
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
}
