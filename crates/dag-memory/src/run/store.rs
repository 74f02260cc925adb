//! The SQL of runs.

pub(super) mod approvals;
pub(super) mod history;
pub(super) mod logs;
pub(super) mod progress;
pub(super) mod step;

use chrono::{DateTime, Utc};
use mcp_core::store::{Connection, Json, Row, ToParam, Transaction, Word};
use mcp_core::{Result, params};
use serde_json::{Map, Value};

pub(super) use self::progress::StageRow;
use crate::status::RunStatus;
use crate::workspace::Workspace;

const COLUMNS: &str = "id, project, pipeline, status, started_by, created_at, finished_at, error, warnings, budget_usd, \
    cost_usd, cost_unknown, steps_started, rejected, commit_sha, site, owner, owner_starting, heartbeat_at, signals, \
    cancelled_by";

#[derive(Clone, Debug)]
pub(super) struct RunRow {
    pub(super) id: String,
    pub(super) project: String,
    pub(super) pipeline: String,
    pub(super) status: RunStatus,
    pub(super) started_by: String,
    pub(super) created_at: DateTime<Utc>,
    pub(super) finished_at: Option<DateTime<Utc>>,
    pub(super) error: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) budget_usd: Option<f64>,
    pub(super) cost_usd: f64,
    pub(super) cost_unknown: bool,
    pub(super) steps_started: u64,
    pub(super) rejected: bool,
    pub(super) commit: Option<String>,
    /// In the column `site`.
    pub(super) workspace: Workspace,
    pub(super) owner: Option<String>,
    /// The owner is a background process that has been started, and has not yet taken the run over.
    pub(super) owner_starting: bool,
    pub(super) heartbeat_at: DateTime<Utc>,
    /// Goes up with each answer to an approval and each request to cancel, which tells the owner to look for them.
    pub(super) signals: i64,
    pub(super) cancelled_by: Option<String>,
}

/// The pipeline as the run has it.
pub(super) struct Definition {
    pub(super) source: String,
    pub(super) inputs: Map<String, Value>,
}

#[derive(serde::Serialize)]
pub(super) struct RunFilter<'a> {
    pub(super) project: &'a str,
    pub(super) pipeline: Option<&'a str>,
    pub(super) status: Option<RunStatus>,
}

/// The write scope of one run, and the topic on which its changes are announced.
pub(super) fn scope(run: &str) -> String {
    format!("run/{run}")
}

/// Writes the whole row. The caller has read it in the same transaction, or has just made it.
pub(super) async fn put(transaction: &mut Transaction, run: &RunRow) -> Result<()> {
    let changing = COLUMNS.split(", ").skip(1).map(|column| format!("{column} = excluded.{column}"));
    let on_conflict = format!("ON CONFLICT (id) DO UPDATE SET {}", changing.collect::<Vec<_>>().join(", "));
    let (status, warnings, workspace) = (Word(run.status), Json(&run.warnings), Json(&run.workspace));
    let cells = params![
        run.id,
        run.project,
        run.pipeline,
        status,
        run.started_by,
        run.created_at,
        run.finished_at,
        run.error,
        warnings,
        run.budget_usd,
        run.cost_usd,
        run.cost_unknown,
        run.steps_started,
        run.rejected,
        run.commit,
        workspace,
        run.owner,
        run.owner_starting,
        run.heartbeat_at,
        run.signals,
        run.cancelled_by,
    ];
    transaction.insert_many(&format!("INSERT INTO dag_runs ({COLUMNS})"), cells.len(), cells, &on_conflict).await?;
    transaction.notify(&scope(&run.id));
    Ok(())
}

pub(super) async fn get(connection: &mut Connection, id: &str) -> Result<Option<RunRow>> {
    let row = connection.optional(&format!("SELECT {COLUMNS} FROM dag_runs WHERE id = $1"), params![id]).await?;
    row.as_ref().map(decode).transpose()
}

/// Up to two runs whose ids begin with `prefix`.
pub(super) async fn beginning_with(connection: &mut Connection, project: &str, prefix: &str) -> Result<Vec<RunRow>> {
    // The project is compared in a way that no index serves, so that the planner goes by the id.
    let sql = format!("SELECT {COLUMNS} FROM dag_runs WHERE id >= $1 AND id < $2 AND project || '' = $3 LIMIT 2");
    connection.all(&sql, params![prefix, format!("{prefix}~"), project]).await?.iter().map(decode).collect()
}

/// Newest first, beginning after the run that was created at `after.0` and has the id `after.1`.
pub(super) async fn list(
    connection: &mut Connection,
    filter: &RunFilter<'_>,
    after: Option<(i64, String)>,
    limit: usize,
) -> Result<Vec<RunRow>> {
    list_where(connection, filter, None, after, limit).await
}

/// As [`list`], but only the runs that `also` holds for, which is made of the conditions in [`approvals`].
pub(super) async fn list_where(
    connection: &mut Connection,
    filter: &RunFilter<'_>,
    also: Option<&str>,
    after: Option<(i64, String)>,
    limit: usize,
) -> Result<Vec<RunRow>> {
    let (condition, mut values) = filter.to_sql(also);
    let (created_at, id) = after.unwrap_or((i64::MAX, String::new()));
    let next = values.len() + 1;
    values.extend([created_at.to_param(), id.to_param(), limit.to_param()]);
    let sql = format!(
        "SELECT {COLUMNS} FROM dag_runs WHERE {condition} AND (created_at, id) < (${next}, ${}) \
         ORDER BY created_at DESC, id DESC LIMIT ${}",
        next + 1,
        next + 2
    );
    connection.all(&sql, &values).await?.iter().map(decode).collect()
}

pub(super) async fn count(connection: &mut Connection, filter: &RunFilter<'_>, also: Option<&str>) -> Result<u64> {
    let (condition, values) = filter.to_sql(also);
    connection.scalar(&format!("SELECT COUNT(*) FROM dag_runs WHERE {condition}"), &values).await
}

/// The owner's write at every step. It gives the count of signals, or `None` if the run has another owner by now.
pub(super) async fn heartbeat(transaction: &mut Transaction, run: &RunRow) -> Result<Option<i64>> {
    let sql = "UPDATE dag_runs SET heartbeat_at = $1, cost_usd = $2, cost_unknown = $3, steps_started = $4 \
               WHERE id = $5 AND owner = $6 RETURNING signals, status";
    let values = params![run.heartbeat_at, run.cost_usd, run.cost_unknown, run.steps_started, run.id, run.owner];
    let Some(row) = transaction.optional(sql, values).await? else { return Ok(None) };
    if row.word::<RunStatus>("status")? == RunStatus::Interrupted {
        // Another machine missed our heartbeats and marked the run as interrupted.
        transaction.execute("UPDATE dag_runs SET status = 'running' WHERE id = $1", params![run.id]).await?;
    }
    row.get("signals").map(Some)
}

pub(super) async fn signals(connection: &mut Connection, run: &str) -> Result<Option<(i64, Option<String>)>> {
    let row = connection.optional("SELECT signals, cancelled_by FROM dag_runs WHERE id = $1", params![run]).await?;
    row.map(|row| Ok((row.get("signals")?, row.get("cancelled_by")?))).transpose()
}

pub(super) async fn put_definition(
    transaction: &mut Transaction,
    run: &str,
    source: &str,
    inputs: &Map<String, Value>,
) -> Result<()> {
    let sql = "INSERT INTO dag_definitions (run_id, source, inputs) VALUES ($1, $2, $3) \
               ON CONFLICT (run_id) DO UPDATE SET source = excluded.source, inputs = excluded.inputs";
    transaction.execute(sql, params![run, source, Json(inputs)]).await.map(drop)
}

pub(super) async fn definition(connection: &mut Connection, run: &str) -> Result<Definition> {
    let row = connection.one("SELECT source, inputs FROM dag_definitions WHERE run_id = $1", params![run]).await?;
    Ok(Definition { source: row.get("source")?, inputs: row.json("inputs")? })
}

pub(super) async fn inputs(connection: &mut Connection, run: &str) -> Result<Map<String, Value>> {
    connection.one("SELECT inputs FROM dag_definitions WHERE run_id = $1", params![run]).await?.json("inputs")
}

/// The inputs of a run of the project without their secrets, unless they are too large to read for a list.
#[cfg(feature = "web")]
pub(super) async fn small_inputs(connection: &mut Connection, project: &str, run: &str) -> Result<Map<String, Value>> {
    let sql = "SELECT inputs, site FROM dag_definitions JOIN dag_runs ON id = run_id \
               WHERE run_id = $1 AND project = $2 AND octet_length(inputs) < 65536";
    let Some(row) = connection.optional(sql, params![run, project]).await? else { return Ok(Map::new()) };
    Ok(row.json::<Workspace>("site")?.shown(row.json("inputs")?))
}

/// With `keep_outcome`, the row that says how the run ended stays, in no project, where no list finds it.
pub(super) async fn delete(transaction: &mut Transaction, run: &str, keep_outcome: bool) -> Result<()> {
    for table in ["definitions", "stages", "tasks", "steps", "prompts", "logs"] {
        transaction.execute(&format!("DELETE FROM dag_{table} WHERE run_id = $1"), params![run]).await?;
    }
    transaction.notify(&scope(run));
    if !keep_outcome {
        return transaction.execute("DELETE FROM dag_runs WHERE id = $1", params![run]).await.map(drop);
    }
    let sql = "UPDATE dag_runs SET project = '', error = NULL, warnings = '[]', \
               status = CASE WHEN finished_at IS NULL THEN 'cancelled' ELSE status END WHERE id = $1";
    transaction.execute(sql, params![run]).await.map(drop)
}

impl RunFilter<'_> {
    fn to_sql(&self, also: Option<&str>) -> (String, Vec<mcp_core::store::Param<'_>>) {
        let (mut condition, mut values) = ("project = $1".to_owned(), vec![self.project.to_param()]);
        let status = self.status.map(|status| status.as_str().to_param());
        for (column, value) in [("pipeline", self.pipeline.map(ToParam::to_param)), ("status", status)] {
            if let Some(value) = value {
                values.push(value);
                condition += &format!(" AND {column} = ${}", values.len());
            }
        }
        condition.extend(also.map(|also| format!(" AND {also}")));
        (condition, values)
    }
}

fn decode(row: &Row) -> Result<RunRow> {
    Ok(RunRow {
        id: row.get("id")?,
        project: row.get("project")?,
        pipeline: row.get("pipeline")?,
        status: row.word("status")?,
        started_by: row.get("started_by")?,
        created_at: row.get("created_at")?,
        finished_at: row.get("finished_at")?,
        error: row.get("error")?,
        warnings: row.json("warnings")?,
        budget_usd: row.get("budget_usd")?,
        cost_usd: row.get("cost_usd")?,
        cost_unknown: row.get("cost_unknown")?,
        steps_started: row.get("steps_started")?,
        rejected: row.get("rejected")?,
        commit: row.get("commit_sha")?,
        workspace: row.json("site")?,
        owner: row.get("owner")?,
        owner_starting: row.get("owner_starting")?,
        heartbeat_at: row.get("heartbeat_at")?,
        signals: row.get("signals")?,
        cancelled_by: row.get("cancelled_by")?,
    })
}
