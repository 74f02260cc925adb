//! The SQL in which runs and memories meet.

use futures_util::future::BoxFuture;
use mcp_core::store::{Connection, Json, Row, Transaction};
use mcp_core::{Result, page, params};

use super::notes;
use crate::memory::{RecentRun, RunHistory};

const ERROR_CHARS: usize = 300;

/// See [`RunHistory::outcomes_query`]. The last three columns are for [`recent_runs`].
const OUTCOMES: &str = "SELECT id, project, CASE WHEN rejected = 1 THEN 'rejected' ELSE status END AS outcome, \
    rejected, commit_sha, pipeline, created_at, error FROM dag_runs";

/// Answers the bank's questions from the tables of runs.
#[derive(Debug)]
pub(crate) struct StoredRuns;

impl RunHistory for StoredRuns {
    fn outcomes_query(&self) -> &'static str {
        OUTCOMES
    }

    fn recent_runs<'a>(
        &self,
        connection: &'a mut Connection,
        project: &'a str,
        pipeline: Option<&'a str>,
        stage: &'a str,
        limit: usize,
    ) -> BoxFuture<'a, Result<Vec<RecentRun>>> {
        Box::pin(recent_runs(connection, project, pipeline, stage, limit))
    }

    fn erase_copies<'a>(
        &self,
        transaction: &'a mut Transaction,
        project: &'a str,
        memory: i64,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(erase_from_prompts(transaction, project, memory))
    }
}

/// Whether the run added or confirmed a memory that still exists.
pub(crate) async fn has_memories(connection: &mut Connection, run: &str) -> Result<bool> {
    let sql = "SELECT 1 WHERE EXISTS (SELECT 1 FROM dag_memories WHERE run_id = $1) \
        OR EXISTS (SELECT 1 FROM dag_memory_confirmations WHERE run_id = $1)";
    Ok(connection.optional(sql, params![run]).await?.is_some())
}

async fn recent_runs(
    connection: &mut Connection,
    project: &str,
    pipeline: Option<&str>,
    stage: &str,
    limit: usize,
) -> Result<Vec<RecentRun>> {
    let sql = format!(
        r#"SELECT r.id, r.pipeline, r.created_at, s.status, r.outcome, s.record, r.error,
            (SELECT t.record FROM dag_steps t WHERE s.status = 'succeeded' AND t.run_id = r.id AND t.stage = s.name
                AND t.record LIKE '%"status":"failed"%' ORDER BY t.number DESC LIMIT 1) AS failed_step
        FROM ({OUTCOMES}) r JOIN dag_stages s ON s.run_id = r.id AND s.name = $2
        WHERE r.project = $1 AND r.pipeline = COALESCE($3, r.pipeline) AND s.status NOT IN ('pending', 'skipped')
        ORDER BY r.created_at DESC, r.id DESC LIMIT $4"#
    );
    let rows = connection.all(&sql, params![project, stage, pipeline, limit]).await?;
    rows.iter().map(recent_run).collect()
}

/// Takes a memory's text out of the prompts that the project's stages were given.
async fn erase_from_prompts(transaction: &mut Transaction, project: &str, memory: i64) -> Result<()> {
    let sql = "SELECT run_id, stage, step FROM dag_prompts WHERE run_id IN (SELECT id FROM dag_runs WHERE project = $1)
        AND ',' || replace(replace(memories, '[', ''), ']', '') || ',' LIKE $2";
    for row in transaction.all(sql, params![project, format!("%,{memory},%")]).await? {
        let (run, stage, step): (String, String, i64) = (row.at(0)?, row.at(1)?, row.at(2)?);
        let key = "run_id = $1 AND stage = $2 AND step = $3";
        let prompt: String = transaction
            .scalar(&format!("SELECT prompt FROM dag_prompts WHERE {key}"), params![run, stage, step])
            .await?;
        let sql = format!("UPDATE dag_prompts SET prompt = $4 WHERE {key}");
        transaction.execute(&sql, params![run, stage, step, notes::without(&prompt, memory)]).await?;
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
