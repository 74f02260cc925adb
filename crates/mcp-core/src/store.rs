//! One store interface over SQLite and PostgreSQL. It knows no server's tables, and nothing of tools or callers.
//!
//! Each query is written once, with `$1` parameters. Columns are integers, doubles, text or bytes: a time is integer
//! milliseconds, a boolean 0 or 1, and JSON, a date or a UUID is text. Where the dialects differ:
//!
//! - cast a `SUM` to `BIGINT`, and say `NULLS FIRST` or `NULLS LAST`;
//! - declare a text column that is ordered or compared by range as [`{ordered_text}`](Migration);
//! - `LIKE` ignores case on SQLite alone, so compare text that was folded before it was stored;
//! - PostgreSQL cannot index a value of over 2,700 bytes.
//!
//! A method that calls the database driver returns a boxed future. An `async fn` would be compiled anew in each crate
//! that awaits it.

mod backend;
mod connection;
mod examine;
mod location;
mod migrate;
mod row;
mod signals;
mod table_info;
mod transfer;
mod value;

use std::{fmt, sync::Arc};

pub use connection::{Connection, Transaction, placeholders};
pub use location::Location;
pub use migrate::{Migration, Migrations, Schema};
pub use row::Row;
pub use signals::Subscription;
pub use transfer::Transferred;
pub use value::{FromValue, Json, Param, ToParam, Value, Word};

use futures_util::future::BoxFuture;

use crate::{Result, params, system::digest};
use backend::{failure, postgres, sqlite};
use connection::Handle;

/// A server's tables in a database. Clones share one set of connections.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    location: Location,
    schema: Schema,
    backend: Backend,
    signals: signals::Signals,
}

#[derive(Clone)]
enum Backend {
    Sqlite(sqlite::Database),
    Postgres(postgres::Database),
}

impl Store {
    /// Opens the store, creating and migrating it as needed. One from a newer version, or a file that is no store, is
    /// refused and left untouched.
    pub fn open(location: &Location, schema: Schema) -> BoxFuture<'_, Result<Self>> {
        Box::pin(async move {
            let backend = match location {
                Location::Sqlite(path) => Backend::Sqlite(sqlite::Database::open(path).await?),
                Location::Postgres(url) => Backend::Postgres(postgres::Database::open(url, schema.server).await?),
            };
            let signals = signals::Signals::new(backend.clone(), schema.prefix);
            let store = Self(Arc::new(Shared { location: location.clone(), schema, backend, signals }));
            if let Err(error) = migrate::run(&store).await {
                store.close().await;
                return Err(error);
            }
            Ok(store)
        })
    }

    /// Where the store is.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// Whose tables these are.
    pub fn schema(&self) -> Schema {
        self.0.schema
    }

    /// A connection for reading, on which each query sees the latest commit. Drop it before taking another.
    pub fn read(&self) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            let handle = match &self.0.backend {
                Backend::Sqlite(database) => database.readers.acquire().await.map(Handle::Sqlite),
                Backend::Postgres(database) => database.read().await,
            };
            Ok(Connection::new(self.clone(), handle.map_err(|cause| self.failure(cause))?))
        })
    }

    /// A connection for reading, on which all queries see the same moment.
    pub fn snapshot(&self) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            let handle = match &self.0.backend {
                Backend::Sqlite(database) => database.readers.begin().await.map(Handle::SqliteTransaction),
                Backend::Postgres(database) => database.begin_snapshot().await.map(Handle::PostgresTransaction),
            };
            Ok(Connection::new(self.clone(), handle.map_err(|cause| self.failure(cause))?))
        })
    }

    /// Begins a write. Until it ends, no other write in the same `scope` runs in any process, so what it reads of that
    /// scope stays true and the ids that it is given there commit in order. Never begin one inside another.
    pub async fn write(&self, scope: &str) -> Result<Transaction> {
        self.write_in_all(&[scope]).await
    }

    /// Begins a [write](Self::write) in several scopes, which it takes in the order given.
    pub async fn write_in_all(&self, scopes: &[impl AsRef<str> + Sync]) -> Result<Transaction> {
        self.begin_write(scopes.iter().map(AsRef::as_ref).collect()).await
    }

    fn begin_write<'a>(&'a self, scopes: Vec<&'a str>) -> BoxFuture<'a, Result<Transaction>> {
        Box::pin(async move {
            let handle = match &self.0.backend {
                Backend::Sqlite(database) => database.begin_write().await.map(Handle::SqliteTransaction),
                Backend::Postgres(database) => {
                    let keys: Vec<_> = scopes.iter().map(|scope| self.key(scope)).collect();
                    database.begin_write(&keys).await.map(Handle::PostgresWrite)
                }
            };
            Ok(Transaction::new(self.clone(), handle.map_err(|cause| self.failure(cause))?))
        })
    }

    /// Listens for commits that [notify](Transaction::notify) `topic`, from any process. Subscribe first, then look,
    /// then wait: that way no commit falls between.
    pub fn subscribe(&self, topic: &str) -> Subscription {
        self.0.signals.subscribe(self.key(topic))
    }

    /// Listens for commits that notify any topic.
    pub fn subscribe_to_all(&self) -> Subscription {
        self.0.signals.subscribe(signals::ANY_TOPIC)
    }

    /// Returns once every write that has so far touched `table` has ended. Writes in different scopes commit their ids
    /// out of order; after this, no id that was drawn before it can still appear.
    pub fn wait_for_writers<'a>(&'a self, table: &'a str) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            // On SQLite writes take turns, so their ids are always in order.
            let Backend::Postgres(_) = self.0.backend else { return Ok(()) };
            let select =
                "SELECT virtualtransaction FROM pg_locks WHERE relation = to_regclass($1) AND mode = 'RowExclusiveLock'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
            let mut awaited: Vec<String> = self.read().await?.column(select, params![table]).await?;
            for pause in (0..12).map(|step| std::time::Duration::from_millis(1 << step)) {
                if awaited.is_empty() {
                    return Ok(());
                }
                tokio::time::sleep(pause).await;
                let writers: Vec<String> = self.read().await?.column(select, params![table]).await?;
                awaited.retain(|writer| writers.contains(writer));
            }
            if awaited.is_empty() { Ok(()) } else { Err(self.failure(sqlx::Error::PoolTimedOut)) }
        })
    }

    /// Clears what has been deleted out of a SQLite store's files. On PostgreSQL there is nothing that we can do.
    pub fn scrub(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            match &self.0.backend {
                Backend::Sqlite(database) => database.scrub().await.map_err(|cause| self.failure(cause)),
                Backend::Postgres(_) => Ok(()),
            }
        })
    }

    /// Closes the connections, once those in use are given back.
    pub fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            self.0.signals.stop();
            match &self.0.backend {
                Backend::Sqlite(database) => database.close().await,
                Backend::Postgres(database) => database.close().await,
            }
        })
    }

    /// A random key that every process on this store shares, made when it is first asked for.
    pub(crate) async fn secret(&self, name: &str) -> Result<String> {
        let select = self.prefixed("SELECT secret FROM {prefix}_secrets WHERE name = $1");
        if let Some(row) = self.read().await?.optional(&select, params![name]).await? {
            return row.get("secret");
        }
        let mut transaction = self.write("secrets").await?;
        let insert =
            self.prefixed("INSERT INTO {prefix}_secrets (name, secret) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        transaction.execute(&insert, params![name, digest::random_secret()]).await?;
        let secret = transaction.scalar(&select, params![name]).await?;
        transaction.commit().await?;
        Ok(secret)
    }

    /// Puts this server's table prefix in the place of `{prefix}`, for components that serve any server.
    pub fn prefixed(&self, sql: &str) -> String {
        sql.replace("{prefix}", self.0.schema.prefix)
    }

    fn keeps_statements(&self) -> bool {
        !matches!(&self.0.backend, Backend::Postgres(database) if database.is_behind_pooler)
    }

    fn key(&self, name: &str) -> i64 {
        digest::short_hash(&format!("{}/{name}", self.0.schema.prefix))
    }

    fn failure(&self, cause: sqlx::Error) -> crate::Error {
        failure::explain(&cause, &self.0.location)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Store").field(&self.0.location).finish()
    }
}
