//! Opens a SQLite file for many processes at once, durably.

use std::{
    fs, io,
    path::Path,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use sqlx::{
    ConnectOptions, Connection, Sqlite, SqlitePool,
    sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous},
};

use super::failure;
use crate::{Result, store::Location, system::platform};

/// Marks a file as one of our stores: "Cabi" in ASCII.
pub(in crate::store) const APPLICATION_ID: i64 = 0x4361_6269;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// How long SQLite waits for the write lock before we ask anew. Its own pauses grow to 100 ms, in which the lock lies
/// idle or goes to a process that came later.
const ONE_TRY: Duration = Duration::from_millis(3);
const HEADER_BYTES: u64 = 100;

#[derive(Clone)]
pub(in crate::store) struct Database {
    /// One connection, so that only one of this process's writers at a time polls SQLite's lock.
    writer: SqlitePool,
    pub(in crate::store) readers: SqlitePool,
}

impl Database {
    pub(in crate::store) async fn open(path: &Path) -> Result<Self> {
        let location = Location::Sqlite(path.to_owned());
        let path = &std::path::absolute(path).map_err(|cause| failure::explain_io(&cause, &location))?;
        let length = create_if_missing(path).map_err(|cause| failure::explain_io(&cause, &location))?;
        // SQLite would take a file of one byte for an empty one, and overwrite it.
        if (1..HEADER_BYTES).contains(&length) {
            return Err(failure::not_a_store(&location));
        }
        let options = SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(BUSY_TIMEOUT)
            .synchronous(SqliteSynchronous::Full)
            .statement_cache_capacity(256)
            .row_buffer_size(1024)
            // On macOS a plain fsync does not flush the disk's own cache.
            .pragma("fullfsync", "ON")
            .pragma("secure_delete", "ON")
            .pragma("journal_size_limit", "67108864");
        let pool = |size| {
            SqlitePoolOptions::new().max_connections(size).acquire_timeout(BUSY_TIMEOUT).test_before_acquire(false)
        };
        let database = Self {
            writer: pool(1).connect_lazy_with(options.clone().busy_timeout(ONE_TRY)),
            // Any commit empties a reader's cache, and the system caches the file too, so half the usual size will do.
            readers: pool(4).connect_lazy_with(options.pragma("query_only", "ON").pragma("cache_size", "-1000")),
        };
        let refusal = match database.claim().await {
            Ok(true) => return Ok(database),
            Ok(false) => failure::not_a_store(&location),
            Err(cause) => failure::explain(&cause, &location),
        };
        database.close().await;
        Err(refusal)
    }

    pub(in crate::store) async fn begin_write(&self) -> sqlx::Result<sqlx::Transaction<'static, Sqlite>> {
        while_busy(|| self.writer.begin_with("BEGIN IMMEDIATE")).await
    }

    /// Rewrites the file from its live rows and empties the log, which is where deleted bytes could linger.
    pub(in crate::store) async fn scrub(&self) -> sqlx::Result<()> {
        let _our_turn = self.writer.acquire().await?;
        // A checkpoint has to keep writers out while it waits for readers, which takes longer than one try.
        let mut patient = (*self.writer.connect_options()).clone().busy_timeout(BUSY_TIMEOUT).connect().await?;
        sqlx::query("VACUUM").execute(&mut patient).await?;
        let deadline = Instant::now() + BUSY_TIMEOUT;
        // SQLite does not wait for another process's checkpoint.
        while sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut patient).await? {
            if Instant::now() > deadline {
                return Err(sqlx::Error::PoolTimedOut);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        patient.close().await
    }

    pub(in crate::store) async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// Whether the file is ours or empty. If so, it is put in write-ahead mode.
    async fn claim(&self) -> sqlx::Result<bool> {
        while_busy(|| async {
            let outcome = self.try_claim().await;
            // Changing the journal mode gives up at once if another process is at it too.
            if outcome.as_ref().is_err_and(failure::is_busy) {
                tokio::time::sleep(Duration::from_millis(rand::random_range(1..20))).await;
            }
            outcome
        })
        .await
    }

    async fn try_claim(&self) -> sqlx::Result<bool> {
        let (owner, tables, journal): (i64, i64, String) = sqlx::query_as(
            "SELECT application_id, (SELECT count(*) FROM sqlite_schema), journal_mode
             FROM pragma_application_id, pragma_journal_mode",
        )
        .fetch_one(&self.readers)
        .await?;
        let is_ours = owner == APPLICATION_ID || (owner == 0 && tables == 0);
        if is_ours && journal != "wal" {
            sqlx::query("PRAGMA journal_mode = WAL").execute(&self.writer).await?;
        }
        Ok(is_ours)
    }
}

async fn while_busy<T, F: Future<Output = sqlx::Result<T>>>(attempt: impl Fn() -> F) -> sqlx::Result<T> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match attempt().await {
            Err(cause) if failure::is_busy(&cause) && Instant::now() < deadline => {}
            outcome => return outcome,
        }
    }
}

/// Makes the file so that only its owner can read it, which SQLite copies to its side files. Gives its length.
fn create_if_missing(path: &Path) -> io::Result<u64> {
    // Closing a file drops every POSIX lock that the process holds on it, so no connection may open it meanwhile.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(folder) = path.parent() {
        platform::create_private_folder(folder)?;
    }
    match platform::create_private_file(path) {
        Ok(_) => Ok(0),
        Err(_) if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Err(cause) => fs::metadata(path).map(|existing| existing.len()).map_err(|_| cause),
    }
}
