//! A write of one statement, which holds its locks only while the database is working on it.

use sqlx::sqlite::SqliteRow;

use super::{Backend, Param, Row, Store, connection::bound, postgres, row::Decoder, sqlite};
use crate::{Error, Result};

impl Store {
    /// Runs and commits one statement that returns the rows that it wrote. If it wrote any, `topic` is
    /// [notified](super::Transaction::notify).
    ///
    /// It takes no scope. The statement must itself check what it relies on, in a `SELECT` that ends with
    /// [`Store::unless_locked`]; and other writes must read those rows with [`Store::locking`].
    pub async fn write_at_once(&self, sql: &str, params: &[Param<'_>], topic: &str) -> Result<Vec<Row>> {
        let key = self.key(topic);
        let rows = match &self.0.backend {
            Backend::Sqlite(database) => self.on_sqlite(database, sql, params, key).await?,
            Backend::Postgres(database) if !database.is_behind_pooler => {
                self.on_postgres(database, sql, params, key).await.map_err(|cause| self.failure(cause))?
            }
            // Only a transaction keeps a statement's parsing and running in one of a pooler's sessions.
            Backend::Postgres(_) => {
                let mut transaction = self.write(topic).await?;
                let rows = transaction.all(sql, params).await?;
                transaction.notify(topic);
                return transaction.commit().await.map(|()| rows);
            }
        };
        if !rows.is_empty() {
            self.0.signals.wake_here(&[key]);
        }
        Ok(rows)
    }

    /// The end of a `SELECT` inside a write, which keeps [`Store::write_at_once`] off its rows until the write ends.
    pub fn locking(&self) -> &'static str {
        if self.location().is_postgres() { "FOR UPDATE" } else { "" }
    }

    /// The end of a `SELECT` that locks its rows, and leaves out those that another write has locked.
    pub fn unless_locked(&self) -> &'static str {
        if self.location().is_postgres() { "FOR UPDATE SKIP LOCKED" } else { "" }
    }

    async fn on_sqlite(
        &self,
        database: &sqlite::Database,
        sql: &str,
        params: &[Param<'_>],
        topic: i64,
    ) -> Result<Vec<Row>> {
        let signal = self.0.signals.adding_to_ring(&format!("SELECT ${} WHERE changes() > 0", params.len() + 1));
        let script = bound(&format!("BEGIN IMMEDIATE; {sql}; {signal}; COMMIT"), params).bind(topic);
        // A task of its own, since a script that nobody waits for stops halfway, with the file locked.
        let ran = tokio::spawn(database.clone().run_transaction(script)).await.map_err(Error::internal)?;
        let mut decoder = Decoder::default();
        let decode = |rows: Vec<SqliteRow>| rows.iter().map(|row| decoder.sqlite(row)).collect();
        ran.and_then(decode).map_err(|cause| self.failure(cause))
    }

    async fn on_postgres(
        &self,
        database: &postgres::Database,
        sql: &str,
        params: &[Param<'_>],
        topic: i64,
    ) -> sqlx::Result<Vec<Row>> {
        let mut write = database.take_turn().await?;
        let rows = bound(sql, params).fetch_all(write.driver()).await?;
        write.follow_with(if rows.is_empty() { String::new() } else { self.0.signals.notifying(&[topic]) }).await;
        let mut decoder = Decoder::default();
        rows.iter().map(|row| decoder.postgres(row)).collect()
    }
}
