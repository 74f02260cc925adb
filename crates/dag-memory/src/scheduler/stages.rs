//! Opens and ends stages: checks their needs and `if`, lists their items, and sums up how those went.

use std::cmp::Reverse;

use mcp_core::wording::{counted, grouped};
use serde_json::{Map, Value, json};

use super::{Millis, OpenStage, RunState, Scheduler, TaskId, output};
use crate::pipeline::template::{self, Scope};
use crate::pipeline::{Action, Items, MAX_FAN, Pipeline, Problem, Stage};
use crate::status::StageStatus;
use crate::text::as_text;

/// How many failed items a stage's error names.
const FAILURES_NAMED: usize = 3;

impl Scheduler {
    pub(super) fn open_stage(&mut self, position: usize, now: Millis) {
        if let Err(error) = self.try_open(position, now) {
            self.end_stage(position, StageStatus::Failed, Some(error), now);
        }
    }

    /// Ends a stage whose tasks have all ended.
    pub(super) fn conclude(&mut self, position: usize, now: Millis) {
        let items = self.open.remove(&position).and_then(|open| open.items);
        let failures: Vec<(usize, &str)> = (self.state.tasks[position].iter())
            .filter(|(_, task)| task.status == StageStatus::Failed)
            .map(|(&item, task)| (item, task.error.as_deref().unwrap_or_default()))
            .collect();
        let error = failures.first().map(|(_, first)| match &items {
            None => (*first).to_owned(),
            Some(items) => {
                let named = failures.iter().take(FAILURES_NAMED).map(|&(index, error)| {
                    format!(
                        "\nItem {index} ({}): {error}",
                        self.secrets.quoted(&as_text(items.get(index).unwrap_or(&Value::Null)), 80)
                    )
                });
                format!(
                    "{} of {} failed.{}",
                    grouped(failures.len()),
                    counted(items.len(), "item"),
                    named.collect::<String>()
                )
            }
        });
        let status = if error.is_some() { StageStatus::Failed } else { StageStatus::Succeeded };
        self.end_stage(position, status, error, now);
    }

    pub(super) fn release_dependents(&mut self, position: usize) {
        self.learn_secrets_from(position);
        self.changes.stages.insert(position);
        for &next in &self.pipeline.stages[position].needed_by {
            self.unmet[next] -= 1;
            if self.unmet[next] == 0 && self.state.stages[next].status == StageStatus::Pending {
                self.due.push_back(next);
            }
        }
    }

    fn try_open(&mut self, position: usize, now: Millis) -> Result<(), String> {
        let pipeline = self.pipeline.clone();
        let stage = &pipeline.stages[position];
        let status_of = |need: usize| self.state.stages[need].status;
        if let Some(&need) =
            stage.needs.iter().find(|&&need| !stage.always && status_of(need) != StageStatus::Succeeded)
        {
            let what = match status_of(need) {
                StageStatus::Failed if self.state.stages[need].decision.is_some() => "was rejected",
                StageStatus::Failed => "failed",
                _ => "was skipped",
            };
            self.skip(position, format!("`{}` {what}", pipeline.stages[need].name), now);
            return Ok(());
        }
        let scope = scope_of(&pipeline, stage, &self.inputs, &self.about_run, &self.state);
        let tasks = &self.state.tasks[position];
        let has_only_successes = !tasks.is_empty() && tasks.values().all(|task| task.status == StageStatus::Succeeded);
        if let Some(fault) = stage.fault.as_ref().filter(|_| !has_only_successes) {
            let Problem { line, message, suggestion, .. } = fault;
            return Err(format!("Line {line} of the file: {message} {suggestion} Then resume the run."));
        }
        // A stage with tasks passed its `if` before a resume. If that cannot be evaluated now, the stage goes on.
        let unless_begun = |why: String| if tasks.is_empty() { Err(unusable("if", &why)) } else { Ok(true) };
        if let Some(condition) = &stage.condition
            && !condition.is_true(&scope).or_else(unless_begun)?
        {
            self.skip(position, format!("`{}` is false", condition.0), now);
            return Ok(());
        }
        if let Action::Approval { question } = &stage.action {
            let record = &mut self.state.stages[position];
            let question = question.render(&scope).map_err(|why| unusable("approval", &why))?;
            record.question = Some(self.secrets.redact(&question));
            (record.status, record.started_at) = (StageStatus::Waiting, Some(now));
            self.changes.stages.insert(position);
            self.changes.asked = true;
            return Ok(());
        }
        let items = stage.for_each.as_ref().map(|items| list(items, &scope)).transpose()?;
        self.queue_tasks(position, OpenStage { scope, items, unfinished: 0, output_bytes: 0 }, now);
        Ok(())
    }

    fn queue_tasks(&mut self, stage: usize, mut open: OpenStage, now: Millis) {
        let item_count = open.items.as_ref().map(Vec::len);
        if item_count.is_some() {
            self.state.stages[stage].item_count = item_count;
            self.changes.stages.insert(stage);
        }
        for item in 0..item_count.unwrap_or(1) {
            let (id, stored) = (TaskId { stage, item }, self.state.tasks[stage].get(&item));
            if let Some(ended) = stored.filter(|task| task.status.has_ended()) {
                open.output_bytes += ended.output.as_ref().map_or(0, output::size);
                continue;
            }
            open.unfinished += 1;
            match stored.and_then(|task| Some((task.wake_at?, task.status))) {
                Some((at, StageStatus::Waiting)) => self.sleep_at_limit(id, at),
                Some((at, _)) => self.asleep.push(Reverse((at, id))),
                None => self.ready.push_back(id),
            }
        }
        let has_ended = open.unfinished == 0;
        self.open.insert(stage, open);
        if has_ended {
            self.conclude(stage, now);
        }
    }

    fn skip(&mut self, position: usize, why: String, now: Millis) {
        self.end_stage(position, StageStatus::Skipped, None, now);
        self.state.stages[position].note = Some(why);
    }

    fn end_stage(&mut self, position: usize, status: StageStatus, error: Option<String>, now: Millis) {
        self.state.stages[position].end(status, error.map(|error| self.secrets.redact(&error)), now);
        self.release_dependents(position);
    }
}

/// What the stage's templates can read.
pub(super) fn scope_of(
    pipeline: &Pipeline,
    stage: &Stage,
    inputs: &Map<String, Value>,
    about_run: &Value,
    state: &RunState,
) -> Scope {
    let about = |position: usize| {
        let record = &state.stages[position];
        let mut fields = json!({"status": record.status, "error": record.error});
        // Left out rather than null, so that reading the output of a skipped stage is an error.
        if let Some(output) = state.output(position) {
            fields["output"] = output;
        }
        (pipeline.stages[position].name.clone(), fields)
    };
    let stages: Map<String, Value> = stage.reads_stages.iter().copied().map(about).collect();
    let inputs: Map<String, Value> =
        stage.reads_inputs.iter().filter_map(|name| Some((name.clone(), inputs.get(name)?.clone()))).collect();
    template::scope(&json!({"inputs": inputs, "stages": stages, "run": about_run}))
}

pub(super) fn unusable(key: &str, why: &str) -> String {
    let hint = if why.starts_with("undefined") { " If it may be missing, give it a `| default(…)`." } else { "" };
    format!("`{key}` could not be worked out: {why}.{hint}")
}

pub(super) fn list(items: &Items, scope: &Scope) -> Result<Vec<Value>, String> {
    let expression = match items {
        Items::Listed(items) => return Ok(items.clone()),
        Items::Computed(expression) => expression,
    };
    match expression.evaluate(scope).map_err(|why| unusable("for_each", &why))? {
        Value::Array(items) if items.len() <= MAX_FAN => Ok(items),
        Value::Array(_) => Err("`for_each` has more than 10,000 items. Give each item a batch of the work.".to_owned()),
        Value::String(_) => Err(format!(
            "`for_each` needs a list, but `{0}` is text. Write `{0} | lines`, or give its stage an `output_schema`.",
            expression.0
        )),
        _ => Err(format!("`for_each` needs a list, and `{}` is not one.", expression.0)),
    }
}
