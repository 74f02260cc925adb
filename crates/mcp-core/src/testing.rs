//! Throw-away stores and server processes, for tests and benchmarks. Whatever cannot be set up panics. It knows no
//! particular server.

mod browser;
mod cluster;
mod process;

use std::{
    io::Write,
    path::Path,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;

pub use browser::{Browser, Look};
pub use cluster::Cluster;
pub use process::{HttpServer, Outcome, program, run, run_with_input};

use crate::store::Location;

/// How long a test waits for something that should happen at once. It allows for a machine that is very busy.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Makes two tests, `NAME::sqlite` and `NAME::postgres`, of each `async fn NAME(store: TestStore)` that it names.
#[macro_export]
macro_rules! on_both_back_ends {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                Box::pin(super::$name($crate::testing::TestStore::sqlite())).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                if let Some(store) = $crate::testing::TestStore::postgres().await {
                    Box::pin(super::$name(store)).await;
                }
            }
        }
    )+};
}

/// An empty store that nobody has opened, and an empty folder that serves as home. Keep it until the test ends.
#[derive(Clone, Debug)]
pub struct TestStore {
    location: Location,
    folder: Arc<TempDir>,
}

impl TestStore {
    /// A SQLite file that does not exist yet.
    pub fn sqlite() -> Self {
        let folder = Arc::new(TempDir::new().expect("a temporary folder"));
        Self { location: Location::Sqlite(folder.path().join("store.db")), folder }
    }

    /// A new database in the cluster that this process's tests share, or `None` if PostgreSQL is not installed.
    pub async fn postgres() -> Option<Self> {
        Some(Self::in_cluster(Cluster::shared()?).await)
    }

    /// A new database in `cluster`.
    pub async fn in_cluster(cluster: &Cluster) -> Self {
        Self { location: cluster.create_database().await, ..Self::sqlite() }
    }

    /// Another empty store on the same back end.
    pub async fn another(&self) -> Self {
        if self.location.is_postgres() { Self::postgres().await.expect("a cluster") } else { Self::sqlite() }
    }

    /// Where the store is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The folder for the test's own files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `binary --db STORE`, in the test's folder and cut off from the user's own settings.
    pub fn command(&self, binary: impl AsRef<Path>) -> Command {
        let mut command = self.command_without_db(binary);
        command.arg("--db").arg(self.location.to_argument());
        command
    }

    /// `program`, in the test's folder and cut off from the user's own settings, keys and network.
    pub fn command_without_db(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let kept = ["PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "LLVM_PROFILE_FILE"];
        command.env_clear().envs(kept.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, self.folder())));
        command.env("HF_HUB_OFFLINE", "1").current_dir(self.folder());
        command
    }

    /// Runs `binary call TOOL -` with `arguments`.
    pub fn call(&self, binary: impl AsRef<Path>, tool: &str, arguments: serde_json::Value) -> Outcome {
        run_with_input(self.command(binary).args(["call", tool, "-"]), arguments.to_string())
    }

    /// Runs SQL behind the servers' backs, and gives the first value that it returns, which must be text.
    pub async fn sql(&self, statement: &str) -> Option<String> {
        let statement = AssertSqlSafe(statement);
        match &self.location {
            Location::Sqlite(path) => {
                let mut link = SqliteConnectOptions::new().filename(path).connect().await.expect("the store opens");
                let value = sqlx::query_scalar(statement).fetch_optional(&mut link).await.expect("the SQL runs");
                link.close().await.expect("the store closes");
                value
            }
            Location::Postgres(url) => {
                let mut link = PgConnection::connect(url).await.expect("the cluster answers");
                sqlx::query_scalar(statement).fetch_optional(&mut link).await.expect("the SQL runs")
            }
        }
    }

    /// What `pg_dump` makes of a store in the shared cluster, with `options` such as `--schema-only`.
    pub fn dump(&self, options: &[&str]) -> String {
        Cluster::shared().expect("a cluster").dump(&self.location.to_argument(), options)
    }

    /// Loads a [dump](Self::dump) into this empty PostgreSQL database.
    pub async fn restore(&self, dump: &str) {
        let mut link = PgConnection::connect(&self.location.to_argument()).await.expect("the cluster answers");
        sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut link).await.expect("the dump loads");
    }

    /// The same folder, with the store somewhere else.
    #[must_use]
    pub fn at(&self, location: impl Into<Location>) -> Self {
        Self { location: location.into(), folder: self.folder.clone() }
    }

    /// Makes a token with `binary token create`.
    pub fn token(&self, binary: impl AsRef<Path>, name: &str, role: &str) -> String {
        let made = run(self.command(binary).args(["token", "create", "--name", name, "--role", role]));
        made.success().stdout.trim().to_owned()
    }
}

/// Asks `probe` again and again until it has an answer.
pub async fn eventually<T>(waiting_for: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(answer) = probe().await {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {waiting_for}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// Says plainly that something goes untested. In CI, where everything must be tested, that is a failure.
fn missing<T>(how: &str, reason: &str) -> Option<T> {
    assert!(std::env::var_os("CI").is_none(), "CI must test {}, but {reason}", how.to_lowercase());
    // Written past the test harness, which hides what a passing test prints.
    let _ = writeln!(std::io::stderr(), "\nNOT TESTED {how}: {reason}.");
    None
}

/// An HTTP client for loopback servers. It follows no redirect.
pub fn http_client() -> reqwest::Client {
    let loopback = "http://127.0.0.1".parse().expect("an address");
    let builder = crate::outbound::http_client::builder_for(&loopback).expect("TLS settings");
    builder.redirect(reqwest::redirect::Policy::none()).build().expect("a client")
}
