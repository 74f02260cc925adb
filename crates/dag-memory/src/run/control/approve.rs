//! Answers an approval.

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Directions, Error, IdempotencyKey, Once, Result, arguments, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resume::Continuation;
use crate::codes;
use crate::roles::DECIDE;
use crate::run::catalog::stored_pipeline;
use crate::run::store::history::{self, StepRow};
use crate::run::store::step::{StepKind, StepRecord};
use crate::run::store::{self, RunRow, StageRow, progress};
use crate::run::{Receipt, Runner, question, reread, stage_not_found};
use crate::scheduler::Decision;
use crate::status::RunStatus;

/// An answer to an approval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ApproveRun {
    /// The run's id.
    #[schemars(length(max = crate::run::MAX_ID_CHARS))]
    pub run_id: String,
    /// The approval stage that is waiting.
    #[schemars(length(max = 64))]
    pub stage: String,
    /// The answer.
    #[serde(default = "approve")]
    pub decision: Verdict,
    /// A reason or remark, which is recorded and which later stages can read.
    #[schemars(length(max = 4000))]
    pub comment: Option<String>,
    /// Check everything and say what would happen, but change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Any text that marks this call, so that repeating it gives the first answer.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// Yes or no.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The stage succeeds.
    Approve,
    /// The stage fails, and the run's memories stay out of later prompts.
    Reject,
}

/// The default for the tool `run_approve`. A Rust caller has none, and must pass a verdict.
fn approve() -> Verdict {
    Verdict::Approve
}

impl ApproveRun {
    /// Gives `decision` as the answer to `stage`.
    pub fn new(run_id: impl Into<String>, stage: impl Into<String>, decision: Verdict) -> Self {
        Self {
            run_id: run_id.into(),
            stage: stage.into(),
            decision,
            comment: None,
            dry_run: false,
            idempotency_key: None,
        }
    }
}

impl Runner {
    /// Records a person's answer, and carries the run on where this caller and machine may. It goes on by the
    /// definition that it had when it asked, whatever has happened to the file since.
    pub async fn approve(&self, caller: &Caller, request: ApproveRun) -> Result<Receipt> {
        caller.require(DECIDE)?;
        let request = arguments::validated(request)?;
        let once = Once::new(caller, "run_approve", &request);
        let run = self.find(caller, &request.run_id).await?;
        // The stage is read before the stored reply is looked for. If a retry of this same call commits in between, we
        // then replay its reply, and do not report that the stage is no longer waiting.
        let asked = waiting_stage(&mut self.store().read().await?, &run, &request.stage).await;
        if let Some(first) = once.replay(&mut self.store().read().await?).await? {
            return Ok(first);
        }
        let (asked, approved) = (asked?, request.decision == Verdict::Approve);
        let (verb, done) = if approved { ("Approve", "approved") } else { ("Reject", "rejected") };
        let question = asked.record.question.as_deref().unwrap_or_default();
        if request.dry_run {
            let (question, _) = question::within(question, question::MAX_CHARS, &run.id, &asked.name);
            let message = format!("Stage {} would be {done}. It asks:\n\n{question}", asked.name);
            return Ok(Receipt { dry_run: true, ..Receipt::new(&run, message) });
        }
        let question =
            format!("{verb} stage {} of {} (run {})? It asks:\n\n{question}", asked.name, run.pipeline, run.id);
        let directions = Directions::new(&[&verb.to_lowercase(), &run.id, &asked.name], format!("runs/{}", run.id))
            .with_note("--project", Some(&run.project))
            .with_note("--comment", request.comment.as_deref());
        let confirmed_via = caller.confirm_or_direct(&question, directions).await?;

        let mut transaction = self.store().write(&store::scope(&run.id)).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let mut run = reread(&mut transaction, &run.id).await?;
        let stage = waiting_stage(&mut transaction, &run, &request.stage).await?;
        if stage.record != asked.record {
            let message = "The run was resumed while you were being asked, and the question has changed.";
            return Err(Error::new(codes::NOT_WAITING, message, "Look at the run again, then answer anew."));
        }
        let comment = match request.comment.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
            Some(text) => Some(self.stored_secrets(&mut transaction, &run).await?.redact(text)),
            None => None,
        };
        let decision = Decision { approved, by: caller.name().to_owned(), comment, confirmed_via, at: now() };
        record(&mut transaction, &mut run, stage, decision).await?;
        self.continue_after_answer(caller, transaction, run, once, &asked.name, approved).await
    }

    async fn continue_after_answer(
        &self,
        caller: &Caller,
        mut transaction: Transaction,
        mut run: RunRow,
        once: Once,
        stage: &str,
        approved: bool,
    ) -> Result<Receipt> {
        let (done, next) = match approved {
            true => (format!("Stage {stage} is approved."), "The run goes on."),
            false => {
                (format!("Stage {stage} is rejected."), "What needs it is skipped, and the run will end as rejected.")
            }
        };
        let goes_on = format!("{done} {next}");
        if run.has_live_owner() {
            let receipt = once.commit(transaction, Receipt::new(&run, goes_on)).await?;
            return match self.watcher {
                Some(_) => Ok(Receipt { status: self.wait_while_running(caller, &run.id, None).await?, ..receipt }),
                None => Ok(receipt),
            };
        }
        let obstacle = match self.require_same_machine_and_executor(&run) {
            Err(elsewhere) => Some(format!("{} {}", elsewhere.message(), elsewhere.recovery())),
            Ok(()) if self.executes_for(caller) => None,
            Ok(()) if run.custom_executor().is_some() => {
                Some("To carry the run on, have the program that started it resume it.".to_owned())
            }
            Ok(()) => {
                Some(format!("To carry the run on, run `dag-memory resume {}` on the machine that started it.", run.id))
            }
        };
        if let Some(obstacle) = obstacle {
            // It has work to do and no process to do it, which is what `interrupted` says.
            run.status = RunStatus::Interrupted;
            store::put(&mut transaction, &run).await?;
            return once.commit(transaction, Receipt::new(&run, format!("{done} {obstacle}"))).await;
        }
        let (pipeline, inputs) = stored_pipeline(&mut transaction, &run).await?;
        let owned = self.reopen(&mut transaction, run, Continuation { pipeline, inputs, from: None }).await?;
        let receipt = once.commit(transaction, Receipt::new(&owned.run, goes_on)).await?;
        self.dispatch(caller, owned, receipt).await
    }
}

async fn record(
    transaction: &mut Transaction,
    run: &mut RunRow,
    mut stage: StageRow,
    decision: Decision,
) -> Result<()> {
    run.signals += 1;
    run.rejected |= !decision.approved;
    let asked_at = stage.record.started_at.and_then(chrono::DateTime::from_timestamp_millis).unwrap_or(decision.at);
    stage.record.decide(decision.clone());
    let record = StepRecord {
        status: stage.record.status,
        finished_at: Some(decision.at),
        decision: Some(decision),
        ..StepRecord::begun(StepKind::Approval, asked_at)
    };
    history::put_steps(
        transaction,
        &run.id,
        vec![&StepRow { stage: stage.name.clone(), number: -run.signals, record }],
    )
    .await?;
    progress::update(transaction, &run.id, &stage).await?;
    store::put(transaction, run).await
}

async fn waiting_stage(connection: &mut Connection, run: &RunRow, name: &str) -> Result<StageRow> {
    let stages = progress::stages(connection, &run.id).await?;
    let Some(stage) = stages.iter().find(|stage| stage.name == name) else {
        return Err(stage_not_found("stage", name, stages.iter().map(|stage| stage.name.as_str())));
    };
    if stage.record.awaits_decision() {
        return Ok(stage.clone());
    }
    let message = match &stage.record.decision {
        Some(Decision { approved: true, by, .. }) => format!("Stage {name} has been approved already, by {by}."),
        Some(Decision { by, .. }) => format!("Stage {name} has been rejected already, by {by}."),
        None => format!("Stage {name} is not waiting for an approval; its status is {}.", stage.record.status.as_str()),
    };
    let recovery = match stages.iter().find(|stage| stage.record.awaits_decision()) {
        Some(other) => format!("Stage {} is waiting for one.", other.name),
        None => {
            format!("No stage is waiting for one. See how the run stands with run_get or `dag-memory show {}`.", run.id)
        }
    };
    Err(Error::new(codes::NOT_WAITING, message, recovery).with_field("stage"))
}
