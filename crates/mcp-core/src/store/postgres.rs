//! Connects to PostgreSQL, and begins its transactions.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use sqlx::{
    AssertSqlSafe, Connection, Executor, PgConnection, PgPool, Postgres, Transaction,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::{sync::Semaphore, time::timeout};

use super::{Location, connection::Link, failure, postgres_write::Write};
use crate::{Error, Result, codes};

/// With the one that listens, a process holds ten connections at the most.
const CONNECTIONS: u32 = 9;
/// Writers that wait for a lock hold a connection, so some are kept from them for reads.
const WRITERS: usize = 7;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// A connection that has lain idle for longer may have lost its server; a busy one is not worth a round trip to check.
const TRUSTED_FOR: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Database {
    pool: PgPool,
    /// Whether the address says `pgbouncer=true`: each transaction may then get another session, so nothing that lives
    /// in one can be used, neither a named statement nor `LISTEN`.
    pub(super) is_behind_pooler: bool,
    writers: Arc<Semaphore>,
    at_hand: Arc<AtHand>,
}

/// The connection of the last write, and when that ended. It is known to be clean, so it need not go through the pool.
#[derive(Default)]
struct AtHand(Mutex<Option<(PoolConnection<Postgres>, Instant)>>);

impl Database {
    pub(super) async fn open(url: &str, server: &str) -> Result<Self> {
        let mut options = url.parse::<PgConnectOptions>().map_err(|_| {
            Error::new(
                codes::INVALID_SETTINGS,
                "The PostgreSQL address cannot be read.",
                "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
            )
            .with_field("db")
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
        let writers = Arc::new(Semaphore::new(WRITERS));
        Ok(Self { pool: pool(CONNECTIONS, options), is_behind_pooler, writers, at_hand: Arc::default() })
    }

    pub(super) async fn read(&self) -> sqlx::Result<Link> {
        if !self.is_behind_pooler {
            return self.acquire().await.map(Link::Postgres);
        }
        // A query is parsed in one round trip and run in the next, and only a transaction keeps both in one session.
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY").await.map(Link::PostgresTransaction)
    }

    pub(super) async fn begin_snapshot(&self) -> sqlx::Result<Transaction<'static, Postgres>> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    pub(super) async fn begin_write(&self, scopes: &[i64]) -> sqlx::Result<Write> {
        let locks = Vec::from_iter(scopes.iter().map(|scope| format!("pg_advisory_xact_lock({scope})"))).join(", ");
        // Read committed, whatever the database's default: each query must see what the lock's last holder wrote.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; SELECT {locks}",
            LOCK_TIMEOUT.as_millis()
        );
        let mut write = self.take_turn().await?;
        write.driver().execute(sqlx::raw_sql(AssertSqlSafe(begin))).await?;
        Ok(write)
    }

    /// A connection to write on, with no transaction begun.
    pub(super) async fn take_turn(&self) -> sqlx::Result<Write> {
        let turn = timeout(LOCK_TIMEOUT, self.writers.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or(sqlx::Error::PoolTimedOut)?;
        Ok(Write::new(self.clone(), self.acquire().await?, turn))
    }

    pub(super) fn keep_at_hand(&self, connection: PoolConnection<Postgres>) {
        let mut place = self.at_hand.place();
        if !self.pool.is_closed() {
            *place = Some((connection, Instant::now()));
        }
    }

    pub(super) async fn close(&self) {
        // The pool counts as closed from this call on, so no write can leave another connection at hand.
        let closed = self.pool.close();
        drop(self.at_hand.place().take());
        closed.await;
    }

    async fn begin(&self, statement: &'static str) -> sqlx::Result<Transaction<'static, Postgres>> {
        Transaction::begin(self.acquire().await?, Some(sqlx::SqlStr::from_static(statement))).await
    }

    async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        let at_hand = self.at_hand.place().take();
        if let Some((mut connection, since)) = at_hand {
            if since.elapsed() < TRUSTED_FOR || matches!(timeout(CONNECT_TIMEOUT, connection.ping()).await, Ok(Ok(())))
            {
                return Ok(connection);
            }
            drop(connection.detach());
        }
        self.pool.acquire().await
    }

    /// A pool of its own for the listener, so that listening takes no connection from the calls.
    pub(super) fn listener_pool(&self) -> PgPool {
        pool(1, (*self.pool.connect_options()).clone())
    }
}

impl AtHand {
    fn place(&self) -> MutexGuard<'_, Option<(PoolConnection<Postgres>, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for AtHand {
    fn drop(&mut self) {
        // Going back to the pool would take a runtime, and a store may be dropped outside one.
        if let Some((connection, _)) = self.place().take() {
            drop(connection.detach());
        }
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
        .before_acquire(|connection, usage| {
            Box::pin(async move { Ok(usage.idle_for < TRUSTED_FOR || connection.ping().await.is_ok()) })
        })
        .connect_lazy_with(options)
}
