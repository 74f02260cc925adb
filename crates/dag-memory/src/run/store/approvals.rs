//! What a run's approvals say of it, which its status does not.

use mcp_core::store::Connection;
use mcp_core::{Result, params};

use crate::run::RunSummary;
use crate::status::RunStatus;

/// A condition on `dag_runs`: a question is open, though other stages may still be running.
pub(in crate::run) const NEEDS_APPROVAL: &str = "(status IN ('waiting', 'running', 'interrupted') AND EXISTS (
    SELECT 1 FROM dag_stages s WHERE s.run_id = dag_runs.id AND s.kind = 'approval' AND s.status = 'waiting'))";

/// A condition on `dag_runs`. The column `rejected` alone outlasts a resume, since it also bars the run's memories.
pub(in crate::run) const REJECTED: &str = "(status = 'failed' AND rejected = 1 AND EXISTS (
    SELECT 1 FROM dag_stages s WHERE s.run_id = dag_runs.id AND s.kind = 'approval' AND s.status = 'failed'))";

/// Fills in `needs_approval` and `rejected`.
pub(in crate::run) async fn mark(connection: &mut Connection, run: &mut RunSummary) -> Result<()> {
    let (flag, condition) = match run.status {
        RunStatus::Succeeded | RunStatus::Cancelled => return Ok(()),
        RunStatus::Failed => (&mut run.rejected, REJECTED),
        _ => (&mut run.needs_approval, NEEDS_APPROVAL),
    };
    let sql = format!("SELECT 1 FROM dag_runs WHERE id = $1 AND {condition}");
    *flag = connection.optional(&sql, params![run.run_id]).await?.is_some();
    Ok(())
}
