//! Takes a task through its attempts and rounds, one step at a time.

use std::cmp::Reverse;
use std::time::Duration;

use chrono::DateTime;
use mcp_core::wording::counted;
use serde_json::{Value, json};

use super::stages::unusable;
use super::state::{Commits, Phase};
use super::{Lesson, Millis, Operation, Scheduler, Start, TaskId, TaskRecord, output};
use crate::execute::step::{Answer, Cost, Ending, Job, Outcome, Step};
use crate::pipeline::template::{self, Scope, Template};
use crate::pipeline::{Action, Agent, MAX_OUTPUT_BYTES, Stage};
use crate::redaction::Secrets;
use crate::status::StageStatus;
use crate::text::{as_text, excerpt};

const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// An agent that is still limited after this many resets is taken to be broken.
const MOST_LIMITS_IN_A_ROW: u32 = 10;

impl Scheduler {
    pub(super) fn start_task(&mut self, id: TaskId, now: Millis) -> Option<Start> {
        let writes = self.pipeline.writes_worktree(&self.pipeline.stages[id.stage]);
        let task = self.task(id);
        (task.status, task.wake_at) = (StageStatus::Running, None);
        if task.round == 0 || std::mem::take(&mut task.is_next_attempt) {
            (task.attempts, task.round) = (task.attempts + 1, task.round.max(1));
        }
        if task.phase == Phase::Checked {
            (task.round, task.phase) = (task.round + 1, Phase::Work);
            // The prompt gets the check's output as feedback, and the error would only repeat it.
            task.error.take_if(|_| task.feedback.is_some());
        }
        match task.phase {
            Phase::Checkpoint if !writes => task.phase = Phase::Work,
            Phase::Work if writes && task.commits.is_none() => task.phase = Phase::Checkpoint,
            _ => {}
        }
        let (attempt, round) = (task.attempts, task.round);
        self.mark_running(id, now);
        match self.operation(id, writes) {
            Ok(operation) => {
                self.state.steps_started += 1;
                self.running.insert(self.state.steps_started, id);
                Some(Start { number: self.state.steps_started, task: id, attempt, round, operation })
            }
            Err(error) => {
                self.end_task(id, Some(error), now);
                None
            }
        }
    }

    pub(super) fn finish_step(&mut self, id: TaskId, outcome: Outcome, now: Millis) {
        if let Cost::Usd(amount) = outcome.cost {
            self.state.spent_usd += amount;
        }
        let turn = self.state.steps_started;
        let task = self.task(id);
        match (outcome.commit, &mut task.commits) {
            (Some(commit), Some(commits)) => commits.unfinished = (task.phase == Phase::Work).then_some(commit),
            (Some(commit), commits) => {
                *commits = Some(Commits { before: commit.clone(), latest: commit, unfinished: None, turn });
            }
            (None, _) => {}
        }
        if !matches!(outcome.ending, Ending::Cancelled | Ending::Limited(_)) {
            task.limits = 0;
        }
        match (task.phase, outcome.ending) {
            (_, Ending::Cancelled) => self.cancel(),
            (_, Ending::Limited(until)) => self.wait_out_limit(id, until.timestamp_millis(), now),
            (_, Ending::Impossible(error)) => self.end_task(id, Some(error), now),
            (Phase::Checkpoint, Ending::Done(_)) => self.continue_with(id, Phase::Work),
            (Phase::Work, Ending::Done(answer)) => self.take_answer(id, answer, now),
            (Phase::Check | Phase::Checked, Ending::Done(_)) => self.pass_check(id, now),
            (Phase::Check, Ending::Failed { error, output }) => self.fail_check(id, error, output, now),
            (_, Ending::Failed { error, output }) => {
                let stage = &self.pipeline.stages[id.stage];
                let output = output.and_then(|text| output::read(Answer::Text(text), stage, &self.secrets).ok());
                let task = self.task(id);
                if !task.has_rounds_to_keep() {
                    task.output = output.filter(|output| output::size(output) <= MAX_OUTPUT_BYTES);
                }
                self.fail_attempt(id, error, now);
            }
        }
    }

    pub(super) fn sleep_at_limit(&mut self, id: TaskId, until: Millis) {
        let time = DateTime::from_timestamp_millis(until).unwrap_or_default().format("%Y-%m-%d %H:%M:%S UTC");
        let record = &mut self.state.stages[id.stage];
        (record.status, record.note) = (StageStatus::Waiting, Some(format!("at a usage limit until {time}")));
        self.changes.stages.insert(id.stage);
        self.limited.insert(id);
        self.asleep.push(Reverse((until, id)));
    }

    fn mark_running(&mut self, TaskId { stage: position, item }: TaskId, now: Millis) {
        let (stage, record) = (&self.pipeline.stages[position], &mut self.state.stages[position]);
        let task = &self.state.tasks[position][&item];
        let note = (task.round > 1 && stage.for_each.is_none())
            .then(|| format!("round {} of {}", task.round, task.last_round(stage)));
        if record.status != StageStatus::Running || record.note != note {
            (record.status, record.note) = (StageStatus::Running, note);
            record.started_at.get_or_insert(now);
            self.changes.stages.insert(position);
        }
    }

    fn task(&mut self, id: TaskId) -> &mut TaskRecord {
        self.changes.tasks.insert(id);
        self.state.tasks[id.stage].entry(id.item).or_default()
    }

    fn continue_with(&mut self, id: TaskId, phase: Phase) {
        self.task(id).phase = phase;
        self.ready.push_front(id);
    }

    fn wait_out_limit(&mut self, id: TaskId, resets_at: Millis, now: Millis) {
        let task = self.task(id);
        task.limits += 1;
        if task.limits > MOST_LIMITS_IN_A_ROW {
            let error = "The agent is still at its usage limit after ten resets. Resume the run once it is lifted.";
            return self.end_task(id, Some(error.to_owned()), now);
        }
        // Clocks differ, so a reset that has already passed must not make us ask in a tight loop.
        let until = resets_at.max(now + (500 << task.limits));
        (task.status, task.wake_at) = (StageStatus::Waiting, Some(until));
        task.repeat_work();
        self.sleep_at_limit(id, until);
    }

    fn take_answer(&mut self, id: TaskId, answer: Answer, now: Millis) {
        let stage = &self.pipeline.stages[id.stage];
        let has_check = stage.until.is_some();
        match output::read(answer, stage, &self.secrets) {
            Err(error) => self.fail_attempt(id, error, now),
            Ok(output) => {
                let task = self.task(id);
                (task.output, task.error) = (Some(output), None);
                if let Some(commits) = &mut task.commits
                    && let Some(finished) = commits.unfinished.take()
                {
                    commits.latest = finished;
                }
                if has_check { self.continue_with(id, Phase::Check) } else { self.apply_fail_if(id, now) }
            }
        }
    }

    fn pass_check(&mut self, id: TaskId, now: Millis) {
        let (stage, task) = (&self.pipeline.stages[id.stage], &self.state.tasks[id.stage][&id.item]);
        if let (Some(check), Some(failure), Some(output)) = (&stage.until, &task.feedback, &task.output)
            && stage.agent().is_some_and(|agent| agent.memory)
        {
            let answer = self.secrets.redact(&as_text(output));
            self.changes.lessons.push(Lesson {
                stage: id.stage,
                check: self.secrets.redact(check),
                failure: failure.clone(),
                answer,
            });
        }
        let task = self.task(id);
        (task.phase, task.feedback) = (Phase::Checked, None);
        self.apply_fail_if(id, now);
    }

    fn fail_check(&mut self, id: TaskId, error: String, printed: Option<String>, now: Millis) {
        let feedback = self.secrets.redact(printed.as_ref().filter(|text| !text.trim().is_empty()).unwrap_or(&error));
        let pipeline = self.pipeline.clone();
        let task = self.task(id);
        (task.phase, task.feedback) = (Phase::Checked, Some(feedback));
        if task.round < task.last_round(&pipeline.stages[id.stage]) {
            return self.ready.push_front(id);
        }
        task.renew_rounds();
        let rounds = counted(task.round, "round");
        self.fail_attempt(id, format!("`until` still failed after {rounds}. {error}"), now);
    }

    fn fail_attempt(&mut self, id: TaskId, error: String, now: Millis) {
        let Stage { retries, retry_delay, .. } = self.pipeline.stages[id.stage];
        let error = self.secrets.redact(&error);
        let task = self.task(id);
        task.failures += 1;
        if task.failures > retries {
            return self.end_task(id, Some(error), now);
        }
        let doubled = retry_delay.saturating_mul(1 << (task.failures - 1).min(20));
        let delay = doubled.min(LONGEST_BACK_OFF.max(retry_delay));
        let wake_at = now + delay.as_millis() as Millis;
        task.try_again();
        (task.error, task.wake_at) = (Some(error), Some(wake_at));
        let note = format!("retry {} of {retries} in {}", task.failures, humantime::format_duration(delay));
        self.state.stages[id.stage].note = Some(note);
        self.changes.stages.insert(id.stage);
        self.asleep.push(Reverse((wake_at, id)));
    }

    /// Ends a task whose work is done. A true `fail_if` is a result and not an accident, so it is never retried.
    fn apply_fail_if(&mut self, id: TaskId, now: Millis) {
        let error = self.pipeline.stages[id.stage].fail_if.as_ref().and_then(|condition| {
            let output = &self.state.tasks[id.stage][&id.item].output;
            match condition.is_true(&template::extended(&self.scope_of_task(id), &json!({"output": output}))) {
                Ok(false) => None,
                Ok(true) => Some(format!("`fail_if` is true: {}", condition.0)),
                Err(why) => Some(unusable("fail_if", &why)),
            }
        });
        self.end_task(id, error, now);
    }

    fn end_task(&mut self, id: TaskId, error: Option<String>, now: Millis) {
        let mut error = error.map(|error| self.secrets.redact(&error));
        let size = self.task(id).output.as_ref().map_or(0, output::size);
        let Some(open) = self.open.get_mut(&id.stage) else { return };
        open.unfinished -= 1;
        let is_last = open.unfinished == 0;
        if open.output_bytes + size > MAX_OUTPUT_BYTES {
            error = Some("The stage's output is over 8 MiB. Write large results to a file, and print its path.".into());
            self.task(id).output = None;
        } else {
            open.output_bytes += size;
        }
        let task = self.task(id);
        task.status = if error.is_some() { StageStatus::Failed } else { StageStatus::Succeeded };
        task.error = error;
        for next in self.locks.release(id, &self.pipeline) {
            self.ready.push_front(next);
        }
        self.leave_worktree(id);
        if is_last {
            self.conclude(id.stage, now);
        }
    }

    fn scope_of_task(&self, id: TaskId) -> Scope {
        let (open, round) = (&self.open[&id.stage], self.state.tasks[id.stage][&id.item].round);
        let names = match &open.items {
            Some(items) => json!({"round": round, "item": items[id.item], "index": id.item}),
            None => json!({"round": round}),
        };
        template::extended(&open.scope, &names)
    }

    fn operation(&self, id: TaskId, writes: bool) -> Result<Operation, String> {
        let (stage, task) = (&self.pipeline.stages[id.stage], &self.state.tasks[id.stage][&id.item]);
        let scope = self.scope_of_task(id);
        let render = |key: &str, template: &Template| template.render(&scope).map_err(|why| unusable(key, &why));
        let job = match (task.phase, &stage.action) {
            (Phase::Checkpoint, _) => {
                return Ok(Operation::Checkpoint {
                    reset_to: task.commits.as_ref().map(|commits| commits.latest.clone()),
                });
            }
            (Phase::Check | Phase::Checked, _) => Job::Check {
                script: stage.until.clone().unwrap_or_default(),
                shell: stage.shell.for_script(stage.until.as_deref().unwrap_or_default()),
                stdin: task.output.as_ref().map(as_text).unwrap_or_default(),
            },
            (Phase::Work, Action::Run { script, stdin }) => Job::Command {
                script: script.clone(),
                shell: stage.shell.for_script(script),
                stdin: stdin.as_ref().map(|stdin| render("stdin", stdin)).transpose()?.unwrap_or_default(),
            },
            (Phase::Work, Action::Agent { agent, prompt }) => Job::Agent {
                agent: agent.rendered(&scope).map_err(|why| unusable("model", &why))?,
                budget_usd: self.share_of_budget()?,
                prompt: render("prompt", prompt)? + &feedback_for_prompt(stage, task, &self.secrets),
                output_schema: stage.output_schema.as_ref().map(|schema| schema.json.clone()),
            },
            (Phase::Work, Action::Mcp { server, tool, arguments }) => Job::Mcp {
                server: server.clone(),
                tool: tool.clone(),
                arguments: template::render_json(arguments, &scope).map_err(|why| unusable("arguments", &why))?,
            },
            (Phase::Work, Action::Approval { .. }) => return Err("An approval has no steps.".to_owned()),
        };
        let env = stage.env.iter().map(|(name, value)| Ok((name.clone(), render(&format!("env.{name}"), value)?)));
        let step = Step {
            stage: stage.name.clone(),
            job,
            env: env.collect::<Result<_, String>>()?,
            cwd: stage.cwd.as_ref().map(|cwd| render("cwd", cwd)).transpose()?,
            timeout: stage.timeout,
            lock: stage.lock.clone(),
            check_failure: task.feedback.clone(),
        };
        Ok(Operation::Execute { step: Box::new(step), then_commit: writes && task.phase == Phase::Work })
    }

    /// Agents that run side by side divide what is left between them.
    fn share_of_budget(&self) -> Result<Option<f64>, String> {
        let (Some(budget), spent) = (self.pipeline.budget_usd, self.state.spent_usd) else { return Ok(None) };
        // Sums of cents are not exact in binary.
        if budget - spent < 1e-6 {
            return Err(format!(
                "The run has used its budget: ${spent:.2} of ${budget:.2}. Raise `budget_usd`, then resume it."
            ));
        }
        let spends_beside =
            |stage: &Stage| stage.agent().is_some_and(Agent::takes_budget) && !self.pipeline.writes_worktree(stage);
        let beside = self.running.values().chain(&self.ready).take(self.pipeline.max_parallel - 1);
        let others = beside.filter(|task| spends_beside(&self.pipeline.stages[task.stage])).count();
        Ok(Some((budget - spent) / (others + 1) as f64))
    }
}

/// Each round is a new conversation, so the agent has to be told what it did and how that went.
fn feedback_for_prompt(stage: &Stage, task: &TaskRecord, secrets: &Secrets) -> String {
    let mut told = String::new();
    if let (Some(check), Some(printed)) = (&stage.until, &task.feedback) {
        let answer = task.output.as_ref().map(Value::to_string).unwrap_or_default();
        told = format!(
            "\n\nThis is round {} of {}. In the last round you answered {}, and then the check `{}` failed. \
             Mend what it reports, and say what you did. Its output:\n<check-output>\n{printed}\n</check-output>",
            task.round,
            task.last_round(stage),
            secrets.quoted(&answer, excerpt::CAUSE_BYTES),
            check.trim(),
        );
    }
    told.extend(task.error.as_ref().map(|error| format!("\n\nYour last attempt at this failed. {error}")));
    told
}
