//! Connects to PostgreSQL, and begins its transactions.

use std::{sync::Arc, time::Duration};

use sqlx::{
    AssertSqlSafe, Connection, PgConnection, PgPool, Postgres, Transaction,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{Location, connection::Link, failure};
use crate::{Error, Result, codes};

/// With the one that listens, a process holds ten connections at the most.
const CONNECTIONS: u32 = 9;
/// Writers that wait for a lock hold a connection, so some are kept from them for reads.
const WRITERS: usize = 7;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Database {
    pub(super) pool: PgPool,
    /// Whether the address says `pgbouncer=true`: each transaction may then get another session, so nothing that lives
    /// in one can be used, neither a named statement nor `LISTEN`.
    pub(super) is_behind_pooler: bool,
    writers: Arc<Semaphore>,
}

impl Database {
    pub(super) async fn open(url: &str, server: &str) -> Result<Self> {
        let mut options = url.parse::<PgConnectOptions>().map_err(|_| {
            Error::new(
                codes::INVALID_SETTINGS,
                "The PostgreSQL address cannot be read.",
                "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
            )
            .field("db")
        })?;
        if options.get_application_name().is_none() {
            options = options.application_name(server);
        }
        // PgBouncer refuses this start-up parameter, and doubles travel in binary anyway.
        let options = options.extra_float_digits(None).statement_cache_capacity(256);
        // A pool hides why it cannot connect behind a time-out, so the first attempt is made without one.
        let first = timeout(CONNECT_TIMEOUT, async { PgConnection::connect_with(&options).await?.close().await }).await;
        let first = first.unwrap_or(Err(sqlx::Error::PoolTimedOut));
        let location = Location::Postgres(url.to_owned());
        first.map_err(|cause| match unreadable_certificate(url) {
            Some(problem) => failure::insecure(problem, &location),
            None => failure::explain(&cause, &location),
        })?;
        let is_behind_pooler = parameters(url).any(|(name, value)| name == "pgbouncer" && value == "true");
        Ok(Self { pool: pool(CONNECTIONS, options), is_behind_pooler, writers: Arc::new(Semaphore::new(WRITERS)) })
    }

    pub(super) async fn read(&self) -> sqlx::Result<Link> {
        if !self.is_behind_pooler {
            return self.pool.acquire().await.map(Link::Postgres);
        }
        // A query is parsed in one round trip and run in the next, and only a transaction keeps both in one session.
        self.pool.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY").await.map(Link::PostgresTransaction)
    }

    pub(super) async fn begin_snapshot(&self) -> sqlx::Result<Transaction<'static, Postgres>> {
        self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    pub(super) async fn begin_write(
        &self,
        scope: i64,
    ) -> sqlx::Result<(Transaction<'static, Postgres>, OwnedSemaphorePermit)> {
        let turn = timeout(LOCK_TIMEOUT, self.writers.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or(sqlx::Error::PoolTimedOut)?;
        // Read committed, whatever the database's default: each query must see what the lock's last holder wrote.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; SELECT pg_advisory_xact_lock({scope})",
            LOCK_TIMEOUT.as_millis()
        );
        Ok((self.pool.begin_with(AssertSqlSafe(begin)).await?, turn))
    }

    /// A pool of its own for the listener, so that listening takes no connection from the calls.
    pub(super) fn listener_pool(&self) -> PgPool {
        pool(1, (*self.pool.connect_options()).clone())
    }
}

fn parameters(url: &str) -> url::form_urlencoded::Parse<'_> {
    url::form_urlencoded::parse(url.split_once('?').unwrap_or_default().1.as_bytes())
}

/// The driver reports this as it does a server that is down, and does not name the file.
fn unreadable_certificate(url: &str) -> Option<String> {
    let mut files = parameters(url).filter(|(name, _)| ["sslrootcert", "sslcert", "sslkey"].contains(&&**name));
    files.find_map(|(_, path)| Some(format!("{path} cannot be read: {}", std::fs::File::open(&*path).err()?)))
}

fn pool(size: u32, options: PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(false)
        // A connection that has lain idle may have lost its server; a busy one is not worth the round trip.
        .before_acquire(|connection, usage| {
            Box::pin(async move { Ok(usage.idle_for < Duration::from_millis(100) || connection.ping().await.is_ok()) })
        })
        .connect_lazy_with(options)
}
