//! What a run has done: its steps and prompts.

use mcp_core::store::{Connection, Json, Row, ToParam, Transaction};
use mcp_core::{Result, params};

use super::progress::owned;
use super::step::StepRecord;

#[derive(Clone, Debug)]
pub(in crate::run) struct StepRow {
    pub(in crate::run) stage: String,
    /// The owner counts up from 1. Answers to approvals, which come from other processes, count down from -1.
    pub(in crate::run) number: i64,
    pub(in crate::run) record: StepRecord,
}

#[derive(Clone, Debug)]
pub(in crate::run) struct PromptRow {
    pub(in crate::run) stage: String,
    pub(in crate::run) step: u64,
    pub(in crate::run) memories: Vec<i64>,
    pub(in crate::run) prompt: String,
}

pub(in crate::run) async fn put_steps(transaction: &mut Transaction, run: &str, steps: Vec<&StepRow>) -> Result<()> {
    let mut cells = Vec::new();
    for step in steps {
        cells.extend([run.to_param(), step.stage.to_param(), step.number.to_param(), owned(Json(&step.record))]);
    }
    let tail = "ON CONFLICT (run_id, stage, number) DO UPDATE SET record = excluded.record";
    transaction.insert_many("INSERT INTO dag_steps (run_id, stage, number, record)", 4, &cells, tail).await.map(drop)
}

/// In the order in which they started.
pub(in crate::run) async fn steps(connection: &mut Connection, run: &str) -> Result<Vec<StepRow>> {
    let rows = connection.all("SELECT stage, number, record FROM dag_steps WHERE run_id = $1", params![run]).await?;
    let decode =
        |row: &Row| Ok(StepRow { stage: row.get("stage")?, number: row.get("number")?, record: row.json("record")? });
    let mut steps = rows.iter().map(decode).collect::<Result<Vec<_>>>()?;
    steps.sort_by_key(|step| (step.record.started_at, step.number));
    Ok(steps)
}

pub(in crate::run) async fn put_prompts(transaction: &mut Transaction, run: &str, prompts: &[PromptRow]) -> Result<()> {
    let mut cells = Vec::new();
    for row in prompts {
        cells.extend([
            run.to_param(),
            row.stage.to_param(),
            row.step.to_param(),
            owned(Json(&row.memories)),
            row.prompt.to_param(),
        ]);
    }
    let head = "INSERT INTO dag_prompts (run_id, stage, step, memories, prompt)";
    transaction.insert_many(head, 5, &cells, "ON CONFLICT DO NOTHING").await.map(drop)
}

pub(in crate::run) async fn latest_prompt(
    connection: &mut Connection,
    run: &str,
    stage: &str,
) -> Result<Option<String>> {
    let sql = "SELECT prompt FROM dag_prompts WHERE run_id = $1 AND stage = $2 ORDER BY step DESC LIMIT 1";
    Ok(connection.column(sql, params![run, stage]).await?.pop())
}

/// For each prompt, its stage and the memories in it.
pub(in crate::run) async fn memories_given(connection: &mut Connection, run: &str) -> Result<Vec<(String, Vec<i64>)>> {
    let rows =
        connection.all("SELECT stage, memories FROM dag_prompts WHERE run_id = $1 ORDER BY step", params![run]).await?;
    rows.iter().map(|row| Ok((row.get("stage")?, row.json("memories")?))).collect()
}
