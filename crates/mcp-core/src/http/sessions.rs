//! Keeps sessions in the store, so that one that began on another replica, or before a restart, goes on.

use std::time::Duration;

use rmcp::transport::streamable_http_server::session::{SessionState, SessionStore, SessionStoreError};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Result, digest, now, params,
    store::{Json, Store},
};

const MCP_SESSION_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

/// State under a secret id, which is stored hashed.
#[derive(Clone)]
pub(crate) struct Sessions(Store);

impl Sessions {
    pub(crate) fn new(store: Store) -> Self {
        Self(store)
    }

    pub(crate) async fn put(&self, id: &str, state: &(impl Serialize + Sync), life: Duration) -> Result<()> {
        let mut transaction = self.0.write("sessions").await?;
        let expire = self.0.prefixed("DELETE FROM {prefix}_sessions WHERE expires_at <= $1 OR hash = $2");
        transaction.execute(&expire, params![now(), digest::sha256_hex(id)]).await?;
        let insert = self.0.prefixed("INSERT INTO {prefix}_sessions (hash, state, expires_at) VALUES ($1, $2, $3)");
        transaction.execute(&insert, params![digest::sha256_hex(id), Json(state), now() + life]).await?;
        transaction.commit().await
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        let sql = self.0.prefixed("SELECT state FROM {prefix}_sessions WHERE hash = $1 AND expires_at > $2");
        let row = self.0.read().await?.optional(&sql, params![digest::sha256_hex(id), now()]).await?;
        Ok(row.and_then(|row| row.json("state").ok()))
    }

    /// Ends the session, and says whether it was still going.
    pub(crate) async fn end(&self, id: &str) -> Result<bool> {
        let sql = self.0.prefixed("DELETE FROM {prefix}_sessions WHERE hash = $1 AND expires_at > $2");
        let mut transaction = self.0.write("sessions").await?;
        let ended = transaction.execute(&sql, params![digest::sha256_hex(id), now()]).await?;
        transaction.commit().await?;
        Ok(ended > 0)
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        Ok(self.get(&format!("mcp/{id}")).await?)
    }

    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        Ok(self.put(&format!("mcp/{id}"), state, MCP_SESSION_LIFE).await?)
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        Ok(self.end(&format!("mcp/{id}")).await.map(drop)?)
    }
}
