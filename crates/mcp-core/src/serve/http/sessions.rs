//! Lets rmcp keep its MCP sessions in the store.

use std::time::Duration;

use rmcp::transport::streamable_http_server::session::{SessionState, SessionStore, SessionStoreError};

use crate::access::sessions::Sessions;

const MCP_SESSION_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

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
