//! The owner's loop: asks the scheduler, stores what has changed, and only then starts what comes next.
//!
//! One commit holds the end of a step and the start of the steps that waited for it. Steps that end together share one.

mod lifecycle;
mod recorder;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mcp_core::{Caller, CancellationToken, Error, Result, now};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};

use self::recorder::Recorder;
use super::hooks;
use super::ownership::OwnedRun;
use super::step_runner::{StepRunner, StepSecrets};
use crate::execute::LogPiece;
use crate::execute::step::{Cost, Ending, Job, Outcome};
use crate::pipeline::Script;
use crate::run::store::history::{PromptRow, StepRow};
use crate::run::store::step::{StepKind, StepRecord};
use crate::run::store::{self, progress};
use crate::run::watch::emit_stage_event;
use crate::run::{RunEvent, Runner};
use crate::scheduler::{Operation, Scheduler, Start, TaskId};
use crate::status::{RunStatus, StageStatus};

/// How often logs are stored, and the store is asked for approvals and cancellations.
const TICK: Duration = Duration::from_millis(150);
const LOG_PIECES_IN_FLIGHT: usize = 32;

struct Driver {
    step_runner: Arc<StepRunner>,
    scheduler: Scheduler,
    recorder: Recorder,
    steps: JoinSet<(u64, Outcome)>,
    running: HashMap<u64, (TaskId, StepRow)>,
    logs: mpsc::Receiver<LogPiece>,
    prompts: mpsc::UnboundedReceiver<PromptRow>,
    hooks: JoinSet<()>,
    /// An approval has begun to wait, and `on_waiting` has not been run for it.
    owes_on_waiting: bool,
    signals_seen: i64,
    next_tick: Instant,
}

/// Executes a run until it has ended or waits. On an error its programs are ended, and it is left interrupted.
pub(in crate::run) async fn drive(runner: &Runner, owned: OwnedRun, caller: &Caller) -> Result<RunStatus> {
    let OwnedRun { mut run, pipeline, inputs, state, secrets, logs, liveness } = owned;
    liveness.iter().for_each(|liveness| liveness.remove_leftovers());
    if let Some(watcher) = &runner.watcher {
        watcher(RunEvent::Began { run_id: &run.id, pipeline: &run.pipeline });
    }
    let checkout = match lifecycle::open_worktree(runner, &mut run, &secrets).await? {
        Ok(checkout) => checkout,
        Err(why) => {
            lifecycle::fail_before_start(runner, &run, why).await?;
            drop(liveness);
            if let Some(script) = pipeline.on_failure.clone() {
                hooks::fire(runner.clone(), run, "on_failure", script, secrets).await;
            }
            return Ok(RunStatus::Failed);
        }
    };
    let mut about_run = json!({"id": run.id, "pipeline": run.pipeline});
    if let Some(worktree) = &run.workspace.worktree {
        (about_run["branch"], about_run["base"]) = (json!(worktree.branch), json!(worktree.base));
    }
    let ((log_sender, log_receiver), (prompt_sender, prompts)) =
        (mpsc::channel(LOG_PIECES_IN_FLIGHT), mpsc::unbounded_channel());
    let mut driver = Driver {
        scheduler: Scheduler::new(pipeline.clone(), inputs, about_run, state, secrets),
        recorder: Recorder::new(runner.store().clone(), run.clone(), logs),
        // A request to cancel may have come while a background owner was starting.
        signals_seen: if run.cancelled_by.is_some() { -1 } else { run.signals },
        step_runner: Arc::new(StepRunner {
            executor: runner.executor(),
            inherited_secrets: runner.own_secrets(),
            runner: runner.clone(),
            run,
            pipeline,
            checkout,
            cancellation: CancellationToken::new(),
            logs: log_sender,
            prompts: prompt_sender,
        }),
        steps: JoinSet::new(),
        running: HashMap::new(),
        logs: log_receiver,
        prompts,
        hooks: JoinSet::new(),
        owes_on_waiting: false,
        next_tick: Instant::now() + TICK,
    };
    let status = driver.run_until_stopped(caller).await;
    driver.steps.shutdown().await;
    // The run is released before its hooks run, so that `on_waiting` can itself answer the approval.
    drop(liveness);
    driver.fire_last_hooks(status?).await
}

impl Driver {
    async fn run_until_stopped(&mut self, caller: &Caller) -> Result<RunStatus> {
        loop {
            if self.recorder.signals() != self.signals_seen {
                self.take_signals().await?;
            }
            let starts = self.scheduler.advance(now().timestamp_millis());
            starts.iter().for_each(|start| self.record_start(start));
            self.store_changes().await?;
            for start in starts {
                let hidden = StepSecrets::of(&self.scheduler, start.task.stage);
                self.steps.spawn(self.step_runner.clone().perform(start, hidden));
            }
            match self.scheduler.stop_status() {
                Some(status) if self.try_release(status).await? => return Ok(status),
                Some(_) => {}
                None => {
                    self.fire_on_waiting();
                    self.wait(caller).await?;
                }
            }
        }
    }

    /// Returns when there may be something to start or store.
    async fn wait(&mut self, caller: &Caller) -> Result<()> {
        // Sleep is measured by the wall clock at every tick, so that it also passes while a laptop is shut.
        let until_wake =
            self.scheduler.next_wake().map(|at| (at - now().timestamp_millis()).clamp(0, 1000).unsigned_abs());
        let alarm = until_wake
            .map_or(self.next_tick, |millis| self.next_tick.min(Instant::now() + Duration::from_millis(millis)));
        tokio::select! {
            () = caller.cancellation().cancelled(), if !self.step_runner.cancellation.is_cancelled() => self.cancel(caller.name()),
            Some(joined) = self.steps.join_next() => self.record_finish(joined)?,
            Some(piece) = self.logs.recv() => self.record_log(piece),
            () = sleep_until(alarm) => {}
        }
        while let Some(joined) = self.steps.try_join_next() {
            self.record_finish(joined)?;
        }
        // A step has sent all its log before it ends, so this takes in all that belongs in the same commit.
        for _ in 0..self.logs.len() {
            self.logs.try_recv().into_iter().for_each(|piece| self.record_log(piece));
        }
        while let Ok(prompt) = self.prompts.try_recv() {
            self.recorder.add_prompt(prompt);
        }
        if Instant::now() >= self.next_tick {
            self.next_tick = Instant::now() + TICK;
            self.recorder.tick().await?;
        }
        Ok(())
    }

    async fn store_changes(&mut self) -> Result<()> {
        let mut changes = self.scheduler.take_changes();
        let (step_runner, state) = (&self.step_runner, self.scheduler.state());
        // Lessons are stored before the step's end is. A crash in between repeats the check, and the same lesson is
        // then a duplicate; in the other order it would be lost.
        for lesson in changes.lessons.drain(..) {
            let learning = step_runner.learning(&step_runner.pipeline.stages[lesson.stage].name);
            if let Err(error) = learning.store_lesson(&lesson).await {
                tracing::warn!("what an agent mended could not be remembered: {}", error.message());
            }
        }
        self.recorder.save(&step_runner.pipeline, state, &changes, self.scheduler.secrets()).await?;
        self.owes_on_waiting |= changes.asked;
        if let Some(watcher) = &step_runner.runner.watcher {
            let mut stages = Vec::from_iter(changes.stages);
            stages.sort_by_key(|&stage| {
                (!state.stages[stage].status.has_ended(), state.stages[stage].started_at.is_none())
            });
            for stage in stages {
                emit_stage_event(watcher, &step_runner.pipeline.stages[stage].name, &state.stages[stage]);
            }
        }
        Ok(())
    }

    async fn take_signals(&mut self) -> Result<()> {
        let (mut connection, id) = (self.step_runner.runner.store().snapshot().await?, self.step_runner.run.id.clone());
        let (signals, cancelled_by) = store::signals(&mut connection, &id).await?.unwrap_or_default();
        for (position, stage) in progress::stages(&mut connection, &id).await?.into_iter().enumerate() {
            stage.record.decision.into_iter().for_each(|decision| self.scheduler.decide(position, decision));
        }
        cancelled_by.iter().for_each(|name| self.cancel(name));
        self.signals_seen = signals;
        self.recorder.saw_signals(signals);
        Ok(())
    }

    fn cancel(&mut self, by: &str) {
        self.recorder.run.cancelled_by = Some(by.to_owned());
        self.scheduler.cancel();
        self.step_runner.cancellation.cancel();
    }

    fn record_start(&mut self, start: &Start) {
        let kind = match &start.operation {
            Operation::Checkpoint { .. } => StepKind::Checkpoint,
            Operation::Execute { step, .. } => match step.job {
                Job::Command { .. } => StepKind::Command,
                Job::Check { .. } => StepKind::Check,
                Job::Agent { .. } => StepKind::Agent,
                Job::Mcp { .. } => StepKind::Call,
            },
        };
        let record = StepRecord {
            item: self.step_runner.item(start),
            attempt: start.attempt,
            round: start.round,
            ..StepRecord::begun(kind, now())
        };
        let row = StepRow {
            stage: self.step_runner.pipeline.stages[start.task.stage].name.clone(),
            number: start.number as i64,
            record,
        };
        self.recorder.add_step(row.clone());
        self.running.insert(start.number, (start.task, row));
    }

    fn record_finish(&mut self, joined: Result<(u64, Outcome), JoinError>) -> Result<()> {
        let (number, outcome) = joined.map_err(Error::internal)?;
        let Some((task, mut row)) = self.running.remove(&number) else { return Ok(()) };
        let record = &mut row.record;
        (record.finished_at, record.commit, record.warnings) =
            (Some(now()), outcome.commit.clone(), outcome.warnings.clone());
        record.cost_usd = match outcome.cost {
            Cost::Free => Some(0.0),
            Cost::Usd(amount) => Some(amount),
            Cost::Unknown => None,
        };
        (record.status, record.error) = match &outcome.ending {
            Ending::Done(_) => (StageStatus::Succeeded, None),
            Ending::Failed { error, .. } | Ending::Impossible(error) => (StageStatus::Failed, Some(error.clone())),
            Ending::Limited(_) => (StageStatus::Waiting, None),
            Ending::Cancelled => (StageStatus::Cancelled, None),
        };
        self.recorder.run.cost_unknown |= record.cost_usd.is_none();
        let failures_before = self.scheduler.state().tasks[task.stage][&task.item].failures;
        self.scheduler.finish(number, outcome, now().timestamp_millis());
        let stored_task = &self.scheduler.state().tasks[task.stage][&task.item];
        // The program succeeded, but its answer did not fit the schema or met `fail_if`.
        if record.status == StageStatus::Succeeded
            && (stored_task.failures > failures_before || stored_task.status == StageStatus::Failed)
        {
            (record.status, record.error) = (StageStatus::Failed, stored_task.error.clone());
        }
        self.recorder.add_step(row);
        Ok(())
    }

    fn record_log(&mut self, LogPiece { stage, text }: LogPiece) {
        let stage = &self.step_runner.pipeline.stages[stage].name;
        if let Some(watcher) = &self.step_runner.runner.watcher {
            watcher(RunEvent::Printed { stage, text: &text });
        }
        self.recorder.add_log(stage, text);
    }

    fn fire_on_waiting(&mut self) {
        if std::mem::take(&mut self.owes_on_waiting) {
            self.fire("on_waiting", self.step_runner.pipeline.on_waiting.clone());
        }
    }

    fn fire(&mut self, key: &'static str, script: Option<Script>) {
        if let Some(script) = script {
            let (step_runner, secrets) = (&self.step_runner, self.scheduler.secrets().clone());
            self.hooks.spawn(hooks::fire(step_runner.runner.clone(), step_runner.run.clone(), key, script, secrets));
        }
    }

    async fn fire_last_hooks(mut self, status: RunStatus) -> Result<RunStatus> {
        match status {
            RunStatus::Waiting => self.fire_on_waiting(),
            RunStatus::Failed => self.fire("on_failure", self.step_runner.pipeline.on_failure.clone()),
            _ => {}
        }
        while self.hooks.join_next().await.is_some() {}
        Ok(status)
    }
}
