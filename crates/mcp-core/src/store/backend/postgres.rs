//! Connects to PostgreSQL, and begins its transactions. It knows no table.

pub(in crate::store) mod address;
pub(in crate::store) mod tunnel;
pub(in crate::store) mod write;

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

use super::failure;
use crate::{
    Error, Result, codes,
    store::{Location, connection::Handle},
};
use address::Address;
use write::Write;

/// With the one that listens, a process holds ten connections at the most.
const CONNECTIONS: u32 = 9;
/// Writers that wait for a lock hold a connection, so their number is limited to leave some for reads.
const WRITERS: usize = 7;
const PING_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// A connection that has lain idle for longer may have lost its server; a busy one is not worth a round trip to check.
const TRUSTED_FOR: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(in crate::store) struct Database {
    pool: PgPool,
    /// Whether the address says `pgbouncer=true`: each transaction may then get another session, so nothing that lives
    /// in one can be used, neither a named statement nor `LISTEN`.
    pub(in crate::store) is_behind_pooler: bool,
    writers: Arc<Semaphore>,
    spare: Arc<Spare>,
}

/// The connection of the last write, and when that ended. It is known to be clean, so it need not go through the pool.
#[derive(Default)]
struct Spare(Mutex<Option<(PoolConnection<Postgres>, Instant)>>);

impl Database {
    pub(in crate::store) async fn open(url: &str, server: &str) -> Result<Self> {
        let (mut address, location) = (Address::read(url)?, Location::Postgres(url.to_owned()));
        let name = address.options.get_application_name().unwrap_or(server).to_owned();
        // PgBouncer refuses `extra_float_digits`, and doubles travel in binary anyway.
        address.options =
            address.options.application_name(&name).extra_float_digits(None).statement_cache_capacity(256);
        let tunnel = match &address.authorities {
            Some(file) => {
                Some(tunnel::open(&address, file).await.map_err(|cause| failure::insecure(cause, &location))?)
            }
            None => None,
        };
        let (tunnel, options) = tunnel.unzip();
        let options = options.unwrap_or_else(|| address.options.clone());
        check_first_connection(&address, &options, &location).await?;
        let pool = pool_options(&address, tunnel).connect_lazy_with(options);
        let writers = Arc::new(Semaphore::new(WRITERS));
        Ok(Self { pool, is_behind_pooler: address.is_behind_pooler, writers, spare: Arc::default() })
    }

    pub(in crate::store) async fn read(&self) -> sqlx::Result<Handle> {
        if !self.is_behind_pooler {
            return self.acquire().await.map(Handle::Postgres);
        }
        // A query is parsed in one round trip and run in the next, and only a transaction keeps both in one session.
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY").await.map(Handle::PostgresTransaction)
    }

    pub(in crate::store) async fn begin_snapshot(&self) -> sqlx::Result<Transaction<'static, Postgres>> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    pub(in crate::store) async fn begin_write(&self, scopes: &[i64]) -> sqlx::Result<Write> {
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
    pub(in crate::store) async fn take_turn(&self) -> sqlx::Result<Write> {
        let turn = timeout(LOCK_TIMEOUT, self.writers.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or(sqlx::Error::PoolTimedOut)?;
        Ok(Write::new(self.clone(), self.acquire().await?, turn))
    }

    pub(in crate::store) fn keep_as_spare(&self, connection: PoolConnection<Postgres>) {
        let mut place = self.spare.place();
        if !self.pool.is_closed() {
            *place = Some((connection, Instant::now()));
        }
    }

    pub(in crate::store) async fn close(&self) {
        // The pool counts as closed from this call on, so no write can leave another spare connection.
        let closed = self.pool.close();
        drop(self.spare.place().take());
        closed.await;
    }

    async fn begin(&self, statement: &'static str) -> sqlx::Result<Transaction<'static, Postgres>> {
        Transaction::begin(self.acquire().await?, Some(sqlx::SqlStr::from_static(statement))).await
    }

    async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        let spare = self.spare.place().take();
        if let Some((mut connection, since)) = spare {
            if since.elapsed() < TRUSTED_FOR || matches!(timeout(PING_TIMEOUT, connection.ping()).await, Ok(Ok(()))) {
                return Ok(connection);
            }
            drop(connection.detach());
        }
        self.pool.acquire().await
    }

    /// A pool of its own for the listener, so that listening takes no connection from the calls.
    pub(in crate::store) fn listener_pool(&self) -> PgPool {
        self.pool.options().clone().max_connections(1).connect_lazy_with((*self.pool.connect_options()).clone())
    }
}

impl Spare {
    fn place(&self) -> MutexGuard<'_, Option<(PoolConnection<Postgres>, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        // Going back to the pool would take a runtime, and a store may be dropped outside one.
        if let Some((connection, _)) = self.place().take() {
            drop(connection.detach());
        }
    }
}

/// A pool hides why it cannot connect behind a time-out, so the first attempt is made without one.
async fn check_first_connection(address: &Address, options: &PgConnectOptions, location: &Location) -> Result<()> {
    let attempt = async {
        let mut connection = PgConnection::connect_with(options).await?;
        let is_unwanted = is_unwanted(&mut connection, address.is_unwanted).await?;
        connection.close().await.map(|()| is_unwanted)
    };
    match timeout(address.connect_timeout, attempt).await.unwrap_or(Err(sqlx::Error::PoolTimedOut)) {
        Ok(false) => Ok(()),
        Ok(true) => Err(Error::new(
            codes::STORE_UNAVAILABLE,
            format!("{location} is a standby or read-only, which `target_session_attrs` rules out."),
            "Give the primary's address, or try again once a failover has ended.",
        )),
        Err(cause) => {
            // The driver reports this as it does a server that is down, and does not name the file.
            let mut files = address.identity.iter().flat_map(|(certificate, key)| [certificate, key]);
            let unreadable = files.find_map(|path| Some((path.display(), std::fs::File::open(path).err()?)));
            Err(match unreadable {
                Some((path, why)) => failure::insecure(format!("{path} cannot be read: {why}"), location),
                None => failure::explain(&cause, location),
            })
        }
    }
}

async fn is_unwanted(connection: &mut PgConnection, query: Option<&'static str>) -> sqlx::Result<bool> {
    let Some(query) = query else { return Ok(false) };
    sqlx::Row::try_get(&connection.fetch_one(sqlx::raw_sql(query)).await?, 0)
}

fn pool_options(address: &Address, tunnel: Option<tunnel::Tunnel>) -> PgPoolOptions {
    let query = address.is_unwanted;
    PgPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(address.connect_timeout)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            // Held here, the tunnel stays open for as long as any pool can connect to it.
            let _tunnel = &tunnel;
            Box::pin(async move {
                if is_unwanted(connection, query).await? { Err(sqlx::Error::PoolTimedOut) } else { Ok(()) }
            })
        })
        .before_acquire(|connection, usage| {
            Box::pin(async move { Ok(usage.idle_for < TRUSTED_FOR || connection.ping().await.is_ok()) })
        })
}
