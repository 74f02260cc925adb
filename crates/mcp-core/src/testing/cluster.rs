//! A throw-away PostgreSQL cluster on loopback.

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::OnceLock,
};

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::{store::Location, system::platform};

/// Stops the cluster and removes its folder once our end of the pipe closes, however this process ends.
const JANITOR: &str = r#"trap '' INT TERM HUP; read -r _; "$0" stop -D "$1/data" -m immediate; rm -rf "$1""#;

/// A PostgreSQL server of our own. It goes away with this value, or with the process.
#[derive(Debug)]
pub struct Cluster {
    programs: PathBuf,
    folder: PathBuf,
    port: u16,
    options: String,
    janitor: Child,
}

impl Cluster {
    /// The cluster that this process's tests share. Without PostgreSQL's server programs it says so and gives `None`;
    /// where `CI` is set it panics instead.
    pub fn shared() -> Option<&'static Self> {
        static SHARED: OnceLock<Option<Cluster>> = OnceLock::new();
        SHARED.get_or_init(Self::start).as_ref()
    }

    /// A cluster for one test that stops or restarts it. It outlives a crash of its own, but not a power loss.
    pub fn start() -> Option<Self> {
        Self::start_with("-c fsync=off")
    }

    /// A cluster with PostgreSQL's defaults, apart from `options` such as `-c ssl=on`.
    pub fn start_with(options: &str) -> Option<Self> {
        let Some(programs) = find_programs() else {
            return super::missing("ON POSTGRESQL", "its server programs (initdb, pg_ctl) are not installed");
        };
        let folder = tempfile::Builder::new().prefix("cabinet-postgres-").tempdir().expect("a folder").keep();
        let mut janitor = Command::new("sh");
        janitor.args(["-c", JANITOR]).arg(programs.join("pg_ctl")).arg(&folder).stdin(Stdio::piped());
        platform::run_unprivileged(janitor.stdout(Stdio::null()).stderr(Stdio::null()), &folder);
        let janitor = janitor.spawn().expect("sh starts");
        let mut cluster = Self { programs, folder, port: 0, options: options.to_owned(), janitor };

        let made = cluster.run("initdb", &["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]);
        made.expect("initdb makes a cluster");
        let mut attempt = || {
            cluster.port = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port").port();
            cluster.try_resume()
        };
        // Another process can take the port between our finding it and PostgreSQL's binding it.
        attempt().or_else(|_| attempt()).or_else(|_| attempt()).expect("PostgreSQL starts");
        Some(cluster)
    }

    /// Makes an empty database.
    pub async fn create_database(&self) -> Location {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let url = |database| format!("postgres://postgres@127.0.0.1:{}/{database}", self.port);
        let mut connection = PgConnection::connect(&url("postgres")).await.expect("the cluster answers");
        let create = sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}")));
        create.execute(&mut connection).await.expect("a new database");
        Location::Postgres(url(&name))
    }

    /// The database at `url` as plain SQL, from `pg_dump` with `options`.
    pub(super) fn dump(&self, url: &str, options: &[&str]) -> String {
        let mut command = Command::new(self.programs.join("pg_dump"));
        let dump = super::run(command.args(["--inserts", "--no-owner", url]).args(options)).success().stdout;
        // These lines are for psql alone, and hold a random key.
        let is_for_psql = |line: &&str| line.starts_with("\\restrict ") || line.starts_with("\\unrestrict ");
        dump.split_inclusive('\n').filter(|line| !is_for_psql(line)).collect()
    }

    /// Stops the server as a crash would.
    pub fn stop(&self) {
        self.run("pg_ctl", &["stop", "-m", "immediate"]).expect("PostgreSQL stops");
    }

    /// Starts the stopped server again, on the same port.
    pub fn resume(&self) {
        self.try_resume().expect("PostgreSQL starts again");
    }

    /// Stops the server and starts it again.
    pub fn restart(&self) {
        self.stop();
        self.resume();
    }

    fn try_resume(&self) -> Result<(), String> {
        let options = format!(
            "-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300 {}",
            self.port, self.options
        );
        self.run("pg_ctl", &["start", "-l", "log", "-t", "120", "-o", &options])
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<(), String> {
        let mut command = Command::new(self.programs.join(program));
        command.args(arguments).env("PGDATA", self.folder.join("data")).current_dir(&self.folder);
        platform::run_unprivileged(&mut command, &self.folder);
        let outcome = super::run(&mut command);
        let log = || std::fs::read_to_string(self.folder.join("log")).unwrap_or_default();
        if outcome.code == 0 { Ok(()) } else { Err(format!("{}\n{}", outcome.stderr, log())) }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.janitor.wait();
    }
}

/// On `PATH`, or else where Debian and Ubuntu keep the newest version.
fn find_programs() -> Option<PathBuf> {
    let on_path: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    let mut packaged: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    packaged.sort_by(|left, right| right.cmp(left));
    let has_server =
        |folder: &PathBuf| ["initdb", "pg_ctl", "pg_dump", "postgres"].iter().all(|name| folder.join(name).is_file());
    on_path.into_iter().chain(packaged).find(has_server)
}
