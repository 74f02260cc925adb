//! The stages and tasks of a run: the scheduler's state, row by row.

use std::collections::{BTreeMap, HashMap};

use mcp_core::store::{Connection, Json, Param, Row, ToParam, Transaction};
use mcp_core::{Result, params};
use serde_json::Value;

use crate::pipeline::{Pipeline, StageKind};
use crate::redaction::Secrets;
use crate::scheduler::{RunState, StageRecord, TaskId, TaskRecord};

#[derive(Clone, Debug)]
pub(in crate::run) struct StageRow {
    pub(in crate::run) name: String,
    pub(in crate::run) kind: StageKind,
    pub(in crate::run) needs: Vec<String>,
    pub(in crate::run) record: StageRecord,
}

/// Tasks by stage and item.
pub(in crate::run) type Tasks = HashMap<String, BTreeMap<usize, TaskRecord>>;

/// Which tasks to load. Outputs can be megabytes, so `RecordsOnly` leaves them out.
#[derive(Clone, Copy)]
pub(in crate::run) enum Load<'a> {
    All,
    RecordsOnly,
    OneStage(&'a str),
}

/// Writes a run's whole state, in the place of any that it had.
pub(in crate::run) async fn replace(
    transaction: &mut Transaction,
    run: &str,
    pipeline: &Pipeline,
    state: &RunState,
    secrets: &Secrets,
) -> Result<()> {
    transaction.execute("DELETE FROM dag_stages WHERE run_id = $1", params![run]).await?;
    transaction.execute("DELETE FROM dag_tasks WHERE run_id = $1", params![run]).await?;
    let tasks =
        state.tasks.iter().enumerate().flat_map(|(stage, tasks)| tasks.keys().map(move |&item| TaskId { stage, item }));
    put(transaction, run, pipeline, state, secrets, (0..state.stages.len()).collect(), tasks.collect()).await
}

/// Writes the given stages and tasks, with one statement for each kind.
pub(in crate::run) async fn put(
    transaction: &mut Transaction,
    run: &str,
    pipeline: &Pipeline,
    state: &RunState,
    secrets: &Secrets,
    stages: Vec<usize>,
    tasks: Vec<TaskId>,
) -> Result<()> {
    let mut cells = Vec::new();
    for position in stages {
        let (stage, record) = (&pipeline.stages[position], &state.stages[position]);
        let needs: Vec<&str> = stage.needs.iter().map(|&need| pipeline.stages[need].name.as_str()).collect();
        cells.extend([run.to_param(), stage.name.to_param(), owned(position), stage.kind().as_str().to_param()]);
        cells.extend([owned(Json(needs)), record.status.as_str().to_param(), owned(Json(record))]);
    }
    let head = "INSERT INTO dag_stages (run_id, name, position, kind, needs, status, record)";
    let tail = "ON CONFLICT (run_id, name) DO UPDATE SET status = excluded.status, record = excluded.record";
    transaction.insert_many(head, 7, &cells, tail).await?;

    cells.clear();
    for TaskId { stage, item } in tasks {
        let task = as_stored(&state.tasks[stage][&item], pipeline.stages[stage].is_read, secrets);
        cells.extend([run.to_param(), pipeline.stages[stage].name.to_param(), owned(item)]);
        cells.extend([owned(Json(&task)), owned(task.output.as_ref().map(Json))]);
    }
    let head = "INSERT INTO dag_tasks (run_id, stage, item, record, output)";
    let tail = "ON CONFLICT (run_id, stage, item) DO UPDATE SET record = excluded.record, output = excluded.output";
    transaction.insert_many(head, 5, &cells, tail).await.map(drop)
}

/// Changes one stage from outside the scheduler: an answer to an approval, or a cancellation.
pub(in crate::run) async fn update(transaction: &mut Transaction, run: &str, stage: &StageRow) -> Result<()> {
    let sql = "UPDATE dag_stages SET status = $1, record = $2 WHERE run_id = $3 AND name = $4";
    transaction
        .execute(sql, params![stage.record.status.as_str(), Json(&stage.record), run, stage.name])
        .await
        .map(drop)
}

pub(in crate::run) async fn stages(connection: &mut Connection, run: &str) -> Result<Vec<StageRow>> {
    let sql = "SELECT name, kind, needs, record FROM dag_stages WHERE run_id = $1 ORDER BY position";
    let decode = |row: &Row| {
        Ok(StageRow {
            name: row.get("name")?,
            kind: row.word("kind")?,
            needs: row.json("needs")?,
            record: row.json("record")?,
        })
    };
    connection.all(sql, params![run]).await?.iter().map(decode).collect()
}

pub(in crate::run) async fn tasks(connection: &mut Connection, run: &str, load: Load<'_>) -> Result<Tasks> {
    let (output, condition, values) = match &load {
        Load::All => ("output", "", vec![run.to_param()]),
        Load::RecordsOnly => ("CAST(NULL AS TEXT)", "", vec![run.to_param()]),
        Load::OneStage(stage) => ("output", "AND stage = $2", vec![run.to_param(), stage.to_param()]),
    };
    let sql = format!("SELECT stage, item, record, {output} AS output FROM dag_tasks WHERE run_id = $1 {condition}");
    let mut tasks = Tasks::new();
    for row in connection.all(&sql, &values).await? {
        let mut task: TaskRecord = row.json("record")?;
        task.output = row.get::<Option<Json<Value>>>("output")?.map(|Json(output)| output);
        tasks.entry(row.get("stage")?).or_default().insert(row.get("item")?, task);
    }
    Ok(tasks)
}

/// The output of one stage without its secrets, if it has one.
pub(in crate::run) async fn shown_output(connection: &mut Connection, run: &str, stage: &str) -> Result<Option<Value>> {
    let sql = "SELECT record FROM dag_stages WHERE run_id = $1 AND name = $2";
    let Some(row) = connection.optional(sql, params![run, stage]).await? else { return Ok(None) };
    let tasks = tasks(connection, run, Load::OneStage(stage)).await?.remove(stage).unwrap_or_default();
    Ok(row.json::<StageRecord>("record")?.shown_output(&tasks))
}

/// Redacts the output of a task that has ended, unless another stage reads it and so may need the secret.
fn as_stored(task: &TaskRecord, is_read: bool, secrets: &Secrets) -> TaskRecord {
    let mut stored = task.clone();
    if task.status.has_ended() && !is_read {
        stored.output = stored.output.map(|output| secrets.redact_json(output));
        stored.is_redacted |= stored.output != task.output;
    }
    stored.secrets_in_output = secrets.places_in(stored.output.as_ref().as_slice());
    stored
}

pub(super) fn owned(value: impl ToParam) -> Param<'static> {
    value.to_param().into_owned()
}
