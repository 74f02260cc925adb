//! Keeps sessions in the store, so that one that began on another replica, or before a restart, goes on.

use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Result, now, params,
    store::{Json, Store},
    system::digest,
};

/// A session's state, kept under a secret id, which is stored hashed.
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
