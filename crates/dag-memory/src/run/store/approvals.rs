//! Whether a run needs an approval or was rejected. Its status tells neither.

use mcp_core::store::Connection;
use mcp_core::{Result, params};

use super::RunRow;
use crate::status::RunStatus;

/// A condition on `dag_runs`: a question is open, though other stages may still be running.
const NEEDS_APPROVAL: &str = "(status IN ('waiting', 'running', 'interrupted') AND EXISTS (
    SELECT 1 FROM dag_stages s WHERE s.run_id = dag_runs.id AND s.kind = 'approval' AND s.status = 'waiting'))";

/// A condition on `dag_runs`: a person rejected it. The column `rejected` is not enough, since it stays set after a
/// resume, to keep the run's memories out of prompts.
const REJECTED: &str = "(status = 'failed' AND rejected = 1 AND EXISTS (
    SELECT 1 FROM dag_stages s WHERE s.run_id = dag_runs.id AND s.kind = 'approval' AND s.status = 'failed'))";

#[derive(Clone, Copy, Default)]
pub(in crate::run) struct ApprovalFlags {
    pub(in crate::run) needs_approval: bool,
    pub(in crate::run) rejected: bool,
}

pub(in crate::run) async fn flags(connection: &mut Connection, run: &RunRow) -> Result<ApprovalFlags> {
    let mut flags = ApprovalFlags::default();
    let (flag, condition) = match run.status {
        RunStatus::Succeeded | RunStatus::Cancelled => return Ok(flags),
        RunStatus::Failed => (&mut flags.rejected, REJECTED),
        _ => (&mut flags.needs_approval, NEEDS_APPROVAL),
    };
    let sql = format!("SELECT 1 FROM dag_runs WHERE id = $1 AND {condition}");
    *flag = connection.optional(&sql, params![run.id]).await?.is_some();
    Ok(flags)
}

/// The condition on `dag_runs` that each flag has the value given, or `None` if no value is.
pub(in crate::run) fn condition(needs_approval: Option<bool>, rejected: Option<bool>) -> Option<String> {
    let wanted = [(NEEDS_APPROVAL, needs_approval), (REJECTED, rejected)].into_iter();
    let parts = wanted.filter_map(|(condition, value)| Some(format!("{condition} = {}", value?)));
    parts.reduce(|both, one| both + " AND " + &one)
}
