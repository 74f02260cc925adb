//! One write's hold on a PostgreSQL connection.
//!
//! sqlx's own transaction costs further round trips: it cannot send anything along with its `COMMIT`, and its pool
//! pings each connection that it gets back.

use futures_util::{StreamExt, TryStreamExt};
use sqlx::{AssertSqlSafe, Executor, PgConnection, Postgres, pool::PoolConnection, raw_sql};
use tokio::sync::OwnedSemaphorePermit;

use super::Database;

/// If it is dropped before it has ended, what it did is rolled back.
pub(in crate::store) struct Write {
    database: Database,
    connection: Option<PoolConnection<Postgres>>,
    _turn: OwnedSemaphorePermit,
}

impl Write {
    pub(in crate::store) fn new(
        database: Database,
        connection: PoolConnection<Postgres>,
        turn: OwnedSemaphorePermit,
    ) -> Self {
        Self { database, connection: Some(connection), _turn: turn }
    }

    pub(in crate::store) fn driver(&mut self) -> &mut PgConnection {
        self.connection.as_mut().expect("a write has its connection until it ends")
    }

    /// Commits, and in the same round trip runs `afterwards`, whose failure is not the write's.
    pub(in crate::store) async fn commit(mut self, afterwards: String) -> sqlx::Result<()> {
        let mut results = self.driver().execute_many(raw_sql(AssertSqlSafe(format!("COMMIT; {afterwards}"))));
        results.next().await.transpose()?;
        if results.try_collect::<Vec<_>>().await.is_ok() {
            self.end();
        }
        Ok(())
    }

    fn end(mut self) {
        if let Some(connection) = self.connection.take() {
            self.database.keep_as_spare(connection);
        }
    }
}

impl Drop for Write {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        tokio::spawn(async move {
            if (&mut *connection).execute(raw_sql("ROLLBACK")).await.is_err() {
                connection.close_on_drop();
            }
        });
    }
}
