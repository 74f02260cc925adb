//! Where the SQL of memories meets the tables of runs.

use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, page, params};

use super::MemoryFilter;
use crate::learning::notes;
use crate::memory::{Memory, RecentRun};

const ERROR_CHARS: usize = 300;
/// How the run `r` ended.
pub(super) const OUTCOME: &str = "CASE WHEN r.rejected = 1 THEN 'rejected' ELSE r.status END";

/// The last runs in which the filter's stage got as far as starting.
pub(in crate::memory) async fn recent_runs(
    connection: &mut Connection,
    filter: &MemoryFilter<'_>,
    limit: usize,
) -> Result<Vec<RecentRun>> {
    let sql = format!(
        r#"SELECT r.id, r.pipeline, r.created_at, s.status, {OUTCOME} AS outcome, s.record, r.error,
            (SELECT t.record FROM dag_steps t WHERE s.status = 'succeeded' AND t.run_id = r.id AND t.stage = s.name
                AND t.record LIKE '%"status":"failed"%' ORDER BY t.number DESC LIMIT 1) AS failed_step
        FROM dag_runs r JOIN dag_stages s ON s.run_id = r.id AND s.name = $2
        WHERE r.project = $1 AND r.pipeline = COALESCE($3, r.pipeline) AND s.status NOT IN ('pending', 'skipped')
        ORDER BY r.created_at DESC, r.id DESC LIMIT $4"#
    );
    let rows = connection.all(&sql, params![filter.project, filter.stage, filter.pipeline, limit]).await?;
    rows.iter().map(recent_run).collect()
}

/// Takes a memory's text out of the prompts that the project's stages were given.
pub(in crate::memory) async fn erase_from_prompts(
    transaction: &mut Transaction,
    project: &str,
    memory: &Memory,
) -> Result<()> {
    let sql = "SELECT run_id, stage, step FROM dag_prompts WHERE run_id IN (SELECT id FROM dag_runs WHERE project = $1)
        AND ',' || replace(replace(memories, '[', ''), ']', '') || ',' LIKE $2";
    for row in transaction.all(sql, params![project, format!("%,{},%", memory.id)]).await? {
        let (run, stage, step): (String, String, i64) = (row.at(0)?, row.at(1)?, row.at(2)?);
        let key = "run_id = $1 AND stage = $2 AND step = $3";
        let prompt: String = transaction
            .scalar(&format!("SELECT prompt FROM dag_prompts WHERE {key}"), params![run, stage, step])
            .await?;
        let sql = format!("UPDATE dag_prompts SET prompt = $4 WHERE {key}");
        transaction.execute(&sql, params![run, stage, step, notes::without(&prompt, memory.id)]).await?;
    }
    Ok(())
}

fn recent_run(row: &Row) -> Result<RecentRun> {
    let mut error = row.json::<serde_json::Value>("record")?["error"].as_str().map(str::to_owned);
    let mut run_error = row.get::<Option<String>>("error")?.filter(|_| error.is_none());
    let failed_step = row.get::<Option<Json<serde_json::Value>>>("failed_step")?;
    let mut mended_error = failed_step.and_then(|Json(step)| step["error"].as_str().map(str::to_owned));
    for text in error.iter_mut().chain(&mut run_error).chain(&mut mended_error) {
        page::cut(text, ERROR_CHARS);
    }
    Ok(RecentRun {
        run_id: row.get("id")?,
        pipeline: row.get("pipeline")?,
        started_at: row.get("created_at")?,
        status: row.word("status")?,
        outcome: row.word("outcome")?,
        error,
        run_error,
        mended_error,
    })
}
