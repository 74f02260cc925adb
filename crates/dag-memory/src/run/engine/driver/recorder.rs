//! Gathers what the owner has to store, and stores it in as few commits as durability allows.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mcp_core::store::Store;
use mcp_core::{ErrorCategory, Result, now};

use crate::pipeline::Pipeline;
use crate::redaction::Secrets;
use crate::run::engine::ownership::ownership_lost;
use crate::run::store::history::{self, PromptRow, StepRow};
use crate::run::store::{self, RunRow, logs, progress};
use crate::scheduler::{Changes, RunState};

/// How often an idle owner shows other machines that it lives.
const HEARTBEAT: Duration = Duration::from_secs(10);
/// Watchers are woken at most this often, however quickly steps follow each other.
const NOTIFY_INTERVAL: Duration = Duration::from_millis(100);
const MAX_UNSAVED_LOG_BYTES: usize = 1 << 20;
/// How long a run outlasts a store that is out of reach, as when PostgreSQL restarts.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Recorder {
    store: Store,
    pub(super) run: RunRow,
    steps: BTreeMap<i64, StepRow>,
    prompts: Vec<PromptRow>,
    logs: logs::Writer,
    /// There are logs, prompts or a heartbeat to store now, even if no step has ended.
    is_due: bool,
    owes_notification: bool,
    saved_at: Instant,
    notified_at: Instant,
}

impl Recorder {
    pub(super) fn new(store: Store, run: RunRow, logs: logs::Writer) -> Self {
        let (steps, prompts, begun) = (BTreeMap::new(), Vec::new(), Instant::now());
        Self {
            store,
            run,
            steps,
            prompts,
            logs,
            is_due: false,
            owes_notification: false,
            saved_at: begun,
            notified_at: begun,
        }
    }

    pub(super) fn add_step(&mut self, step: StepRow) {
        self.steps.insert(step.number, step);
    }

    pub(super) fn add_prompt(&mut self, prompt: PromptRow) {
        self.prompts.push(prompt);
    }

    pub(super) fn add_log(&mut self, stage: &str, text: String) {
        self.logs.push(stage, text);
    }

    /// How many answers and requests to cancel the run has had, as last seen in the store.
    pub(super) fn signals(&self) -> i64 {
        self.run.signals
    }

    pub(super) fn saw_signals(&mut self, count: i64) {
        self.run.signals = count;
    }

    pub(super) async fn tick(&mut self) -> Result<()> {
        self.is_due = self.owes_notification
            || !self.prompts.is_empty()
            || self.logs.unsaved_bytes() > 0
            || self.saved_at.elapsed() >= HEARTBEAT;
        if self.is_due {
            return Ok(());
        }
        let look = async { store::signals(&mut self.store.read().await?, &self.run.id).await };
        match look.await {
            Ok(found) => self.run.signals = found.ok_or_else(|| ownership_lost(&self.run.id))?.0,
            Err(error) if error.category() == ErrorCategory::Retryable => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// When this returns, `changes` are durable.
    pub(super) async fn save(
        &mut self,
        pipeline: &Pipeline,
        state: &RunState,
        changes: &Changes,
        secrets: &Secrets,
    ) -> Result<()> {
        let has_progress = !(changes.stages.is_empty() && changes.tasks.is_empty() && self.steps.is_empty());
        if !has_progress && !self.is_due && self.logs.unsaved_bytes() < MAX_UNSAVED_LOG_BYTES {
            return Ok(());
        }
        (self.run.cost_usd, self.run.steps_started) = (state.spent_usd, state.steps_started);
        // A heartbeat is announced too, so that the times on a page move on while a stage is silent.
        let notify = self.notified_at.elapsed() >= NOTIFY_INTERVAL;
        let first_try = Instant::now();
        self.run.signals = loop {
            match self.commit(pipeline, state, changes, secrets, notify).await {
                Err(error) if error.category() == ErrorCategory::Retryable && first_try.elapsed() < OUTAGE_TIMEOUT => {
                    tracing::warn!("waiting for the store: {}", error.message());
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                done => break done?,
            }
        };
        self.steps.clear();
        self.prompts.clear();
        self.logs.mark_saved();
        (self.is_due, self.owes_notification, self.saved_at) = (false, !notify, Instant::now());
        if notify {
            self.notified_at = self.saved_at;
        }
        Ok(())
    }

    async fn commit(
        &mut self,
        pipeline: &Pipeline,
        state: &RunState,
        changes: &Changes,
        secrets: &Secrets,
        notify: bool,
    ) -> Result<i64> {
        self.run.heartbeat_at = now();
        let (id, scope) = (&self.run.id, store::scope(&self.run.id));
        let mut transaction = self.store.write(&scope).await?;
        let signals = store::heartbeat(&mut transaction, &self.run).await?.ok_or_else(|| ownership_lost(id))?;
        let (stages, tasks) = (changes.stages.iter().copied().collect(), changes.tasks.iter().copied().collect());
        progress::put(&mut transaction, id, pipeline, state, secrets, stages, tasks).await?;
        history::put_steps(&mut transaction, id, self.steps.values().collect()).await?;
        history::put_prompts(&mut transaction, id, &self.prompts).await?;
        self.logs.write(&mut transaction, id).await?;
        if notify {
            transaction.notify(&scope);
        }
        transaction.commit().await?;
        Ok(signals)
    }
}
