//! Runs queries on one connection, inside a transaction or outside.

use std::ops::{Deref, DerefMut};

use futures_util::{StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
use sqlx::{AssertSqlSafe, Database, Encode, PgConnection, Postgres, Sqlite, SqliteConnection, Type, query::Query};

use super::{FromValue, Param, Row, Store, backend::postgres::write::Write, row::Decoder, value::hide_nul};
use crate::{Error, Result};

/// Both databases take over 32,000 parameters, but a longer statement is no faster.
const PARAMS_PER_INSERT: usize = 4096;

/// A connection to the store. Queries take a `&mut Connection`, which a [`Transaction`] also gives.
///
/// SQL is the program's own text: whatever comes from a user goes in `params`.
pub struct Connection {
    store: Store,
    handle: Handle,
}

/// A write. It is undone if it is dropped without [`Transaction::commit`].
pub struct Transaction {
    connection: Connection,
    topics: Vec<i64>,
}

pub(super) enum Handle {
    Sqlite(sqlx::pool::PoolConnection<Sqlite>),
    SqliteTransaction(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::pool::PoolConnection<Postgres>),
    PostgresTransaction(sqlx::Transaction<'static, Postgres>),
    PostgresWrite(Write),
}

enum Driver<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

/// `$first, …`, for `count` parameters in a row, as in `IN (…)`. With none it is `NULL`, which matches nothing.
pub fn placeholders(first: usize, count: usize) -> String {
    if count == 0 {
        return "NULL".into();
    }
    (first..first + count).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ")
}

impl Connection {
    pub(super) fn new(store: Store, handle: Handle) -> Self {
        Self { store, handle }
    }

    /// Every row of a query.
    pub fn all<'a>(&'a mut self, sql: &'a str, params: &'a [Param<'_>]) -> BoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(async move { self.stream(sql, params).try_collect().await })
    }

    /// The first row, if there is one.
    pub async fn optional(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Option<Row>> {
        Ok(self.all(sql, params).await?.into_iter().next())
    }

    /// The row of a query that always has one.
    pub async fn one(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Row> {
        self.optional(sql, params).await?.ok_or_else(|| Error::internal("a query that must return a row did not"))
    }

    /// The first value of a query that always has a row.
    pub async fn scalar<T: FromValue>(&mut self, sql: &str, params: &[Param<'_>]) -> Result<T> {
        self.one(sql, params).await?.at(0)
    }

    /// The first value of every row.
    pub async fn column<T: FromValue>(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<T>> {
        self.all(sql, params).await?.iter().map(|row| row.at(0)).collect()
    }

    /// The rows one at a time, for a result that is too large to hold.
    pub fn stream(&mut self, sql: &str, params: &[Param<'_>]) -> BoxStream<'_, Result<Row>> {
        let store = self.store.clone();
        let mut decoder = Decoder::default();
        let rows = match self.handle.driver() {
            Driver::Sqlite(driver) => bound(sql, params).fetch(driver).map(move |row| decoder.sqlite(&row?)).boxed(),
            Driver::Postgres(driver) => {
                let query = bound(sql, params).persistent(store.keeps_statements());
                query.fetch(driver).map(move |row| decoder.postgres(&row?)).boxed()
            }
        };
        rows.map_err(move |cause| store.failure(cause)).boxed()
    }

    /// Inside a write, also keeps other writes out of `scope` until this one ends. Take scopes in a fixed order.
    pub async fn lock(&mut self, scope: &str) -> Result<()> {
        // On SQLite a write has the whole file to itself.
        if let Handle::PostgresWrite(_) = self.handle {
            let key = Param::Integer(Some(self.store.key(scope)));
            self.all("SELECT pg_advisory_xact_lock($1)", &[key]).await?;
        }
        Ok(())
    }

    /// The store that this is a connection to.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// See [`Store::prefixed`].
    pub fn prefixed(&self, sql: &str) -> String {
        self.store.prefixed(sql)
    }

    /// A subquery for `IN`, over the integers that parameter `number` holds as [`Json`](super::Json). One prepared
    /// statement then serves lists of any length.
    pub fn integers_in(&self, number: usize) -> String {
        if self.is_postgres() {
            format!("(SELECT unnest(CAST(translate(${number}, '[]', '{{}}') AS BIGINT[])))")
        } else {
            format!("(SELECT value FROM json_each(${number}))")
        }
    }

    pub(super) fn is_postgres(&self) -> bool {
        self.store.location().is_postgres()
    }
}

impl Transaction {
    pub(super) fn new(store: Store, handle: Handle) -> Self {
        Self { connection: Connection { store, handle }, topics: Vec::new() }
    }

    /// Runs one statement, and counts the rows that it changed.
    pub fn execute<'a>(&'a mut self, sql: &'a str, params: &'a [Param<'_>]) -> BoxFuture<'a, Result<u64>> {
        Box::pin(async move {
            let is_kept = self.store.keeps_statements();
            let changed = match self.connection.handle.driver() {
                Driver::Sqlite(driver) => bound(sql, params).execute(driver).await.map(|done| done.rows_affected()),
                Driver::Postgres(driver) => {
                    bound(sql, params).persistent(is_kept).execute(driver).await.map(|done| done.rows_affected())
                }
            };
            changed.map_err(|cause| self.store.failure(cause))
        })
    }

    /// Runs `{head} VALUES (…), (…) {tail}` for any number of rows, which stand one after another in `cells`, `width`
    /// to a row. It gives what a `RETURNING` in `tail` returns, in no promised order.
    pub fn insert_many<'a>(
        &'a mut self,
        head: &'a str,
        width: usize,
        cells: &'a [Param<'_>],
        tail: &'a str,
    ) -> BoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(async move {
            let mut returned = Vec::new();
            let mut rest = cells;
            while rest.len() >= width {
                // Powers of two keep the number of distinct statements, which both back ends cache, small.
                let rows = 1 << (rest.len().min(PARAMS_PER_INSERT.max(width)) / width).ilog2();
                let (batch, later) = rest.split_at(rows * width);
                let values: Vec<_> = (0..rows).map(|row| self.row_of_placeholders(row, width)).collect();
                returned.extend(self.all(&format!("{head} VALUES ({}) {tail}", values.join("), (")), batch).await?);
                rest = later;
            }
            Ok(returned)
        })
    }

    /// Wakes the subscribers to `topic`, in every process, once this write has committed.
    pub fn notify(&mut self, topic: &str) {
        let key = self.store.key(topic);
        if !self.topics.contains(&key) {
            self.topics.push(key);
        }
    }

    /// Makes the write durable.
    pub fn commit(mut self) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let topics = std::mem::take(&mut self.topics);
            let store = self.store.clone();
            store.0.signals.before_commit(&mut self, &topics).await?;
            let committed = match self.connection.handle {
                Handle::SqliteTransaction(transaction) => transaction.commit().await,
                Handle::PostgresWrite(write) => write.commit(store.0.signals.notifying(&topics)).await,
                Handle::Sqlite(_) | Handle::Postgres(_) | Handle::PostgresTransaction(_) => Ok(()),
            };
            committed.map_err(|cause| store.failure(cause))?;
            store.0.signals.wake_here(&topics);
            Ok(())
        })
    }

    /// Runs several statements that have no parameters.
    pub(super) async fn script(&mut self, sql: String) -> Result<()> {
        use sqlx::Executor;
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        let ran = match self.connection.handle.driver() {
            Driver::Sqlite(driver) => driver.execute(script).await.map(drop),
            Driver::Postgres(driver) => driver.execute(script).await.map(drop),
        };
        ran.map_err(|cause| self.store.failure(cause))
    }

    fn row_of_placeholders(&self, row: usize, width: usize) -> String {
        // SQLite looks each named parameter up in a list, which is quadratic in a long statement.
        if self.is_postgres() { placeholders(row * width + 1, width) } else { vec!["?"; width].join(", ") }
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}

impl Handle {
    fn driver(&mut self) -> Driver<'_> {
        match self {
            Self::Sqlite(connection) => Driver::Sqlite(connection),
            Self::SqliteTransaction(transaction) => Driver::Sqlite(transaction),
            Self::Postgres(connection) => Driver::Postgres(connection),
            Self::PostgresTransaction(transaction) => Driver::Postgres(transaction),
            Self::PostgresWrite(write) => Driver::Postgres(write.driver()),
        }
    }
}

fn bound<DB: Database>(sql: &str, params: &[Param<'_>]) -> Query<'static, DB, DB::Arguments>
where
    for<'a> Option<i64>: Encode<'a, DB> + Type<DB>,
    for<'a> Option<f64>: Encode<'a, DB> + Type<DB>,
    for<'a> Option<&'a str>: Encode<'a, DB> + Type<DB>,
    for<'a> Option<&'a [u8]>: Encode<'a, DB> + Type<DB>,
{
    params.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, param| match param {
        Param::Integer(number) => query.bind(*number),
        Param::Real(number) => query.bind(*number),
        Param::Text(text) => query.bind(text.as_deref().map(hide_nul).as_deref()),
        Param::Bytes(bytes) => query.bind(bytes.as_deref()),
    })
}
