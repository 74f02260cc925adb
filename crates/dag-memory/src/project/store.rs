//! Maps a repository's other identifiers, called marks in the store, to its project. A mark is made from its first
//! commit or from its origin's address.

use mcp_core::{Result, params, store::Store};

pub(super) async fn project_marked(store: &Store, mark: &str) -> Result<Option<String>> {
    let sql = "SELECT project FROM dag_project_marks WHERE mark = $1";
    Ok(store.read().await?.column(sql, params![mark]).await?.pop())
}

/// The first project to claim a mark keeps it. It writes only then, so that a start does not wait for the disk.
pub(super) async fn mark(store: &Store, mark: &str, project: &str) -> Result<()> {
    if project_marked(store, mark).await?.is_some() {
        return Ok(());
    }
    let mut transaction = store.write("project marks").await?;
    let sql = "INSERT INTO dag_project_marks (mark, project) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    transaction.execute(sql, params![mark, project]).await?;
    transaction.commit().await
}
