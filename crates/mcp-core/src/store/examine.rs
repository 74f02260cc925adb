//! Looks a store over for `doctor`.

use futures_util::future::BoxFuture;

use super::{Location, Store, backend::failure, table_info};
use crate::{Check, Health, Result, system::platform};

impl Store {
    /// Whether the store is whole, takes writes, and is kept from others.
    pub fn examine(&self) -> BoxFuture<'_, Vec<Check>> {
        Box::pin(async move {
            let examined = async {
                self.try_a_write().await?;
                match self.location() {
                    Location::Sqlite(path) => self.examine_sqlite(path).await,
                    Location::Postgres(_) => self.examine_postgres().await,
                }
            };
            examined.await.unwrap_or_else(|error| vec![Check::new("store", Health::Failed, error.to_string())])
        })
    }

    async fn try_a_write(&self) -> Result<()> {
        let undone = self.prefixed("UPDATE {prefix}_migrations SET applied_at = applied_at + 1");
        self.write("migrations").await?.execute(&undone, &[]).await.map(drop)
    }

    async fn examine_sqlite(&self, path: &std::path::Path) -> Result<Vec<Check>> {
        let mut connection = self.read().await?;
        let verdict: String = connection.scalar("PRAGMA integrity_check(1)", &[]).await?;
        if verdict != "ok" {
            return Err(failure::damaged(&verdict.replace('\n', " "), self.location()));
        }
        let version: String = connection.scalar("SELECT sqlite_version()", &[]).await?;
        let path_text = path.display();
        let mut checks = vec![Check::new("store", Health::Ok, format!("{path_text} is whole (SQLite {version})."))];
        if platform::is_open_to_others(path) {
            let detail = format!("Other users can read the store. Run: chmod 600 {path_text}");
            checks.push(Check::new("privacy", Health::Warning, detail));
        }
        Ok(checks)
    }

    async fn examine_postgres(&self) -> Result<Vec<Check>> {
        let sql = "SELECT current_setting('server_version') AS version,
                   current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS durable,
                   coalesce((SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()), false) AS encrypted,
                   coalesce(inet_client_addr() = inet_server_addr(), true) AS local";
        let mut connection = self.read().await?;
        for table in table_info::table_names(&mut connection).await? {
            // Counting whole rows reads the table's own pages, and not just an index.
            connection.one(&format!("SELECT count({table}.*) FROM {table}"), &[]).await?;
        }
        let server = connection.one(sql, &[]).await?;
        let detail = format!("{} takes writes (PostgreSQL {}).", self.location(), server.get::<String>("version")?);
        let mut checks = vec![Check::new("store", Health::Ok, detail)];
        if !server.get::<bool>("durable")? {
            let detail = "A power loss can undo acknowledged writes. Turn fsync and synchronous_commit on.";
            checks.push(Check::new("durability", Health::Warning, detail));
        }
        if !server.get::<bool>("encrypted")? && !server.get::<bool>("local")? {
            let detail = "The connection is not encrypted. Add ?sslmode=verify-full to the address.";
            checks.push(Check::new("privacy", Health::Warning, detail));
        }
        Ok(checks)
    }
}
