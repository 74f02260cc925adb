//! Does one step: gives an agent its notes, has the executor run it, and commits what it changed.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use mcp_core::CancellationToken;
use tokio::sync::mpsc;

use super::Runner;
use super::learning::Learning;
use super::store::RunRow;
use super::store::history::PromptRow;
use super::worktree::Checkout;
use crate::agent;
use crate::execute::{Executor, LogPiece, StepContext, StepLog};
use crate::pipeline::Pipeline;
use crate::redaction::{quoted, redact};
use crate::roles;
use crate::schedule::{Answer, Cost, Duty, Ending, Job, Outcome, Start, Step};

const COMMIT_BODY_BYTES: usize = 2000;

/// What all the steps of one run share.
pub(super) struct Worker {
    pub(super) runner: Runner,
    pub(super) run: RunRow,
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) executor: Arc<dyn Executor>,
    pub(super) checkout: Option<Checkout>,
    pub(super) cancellation: CancellationToken,
    pub(super) logs: mpsc::Sender<LogPiece>,
    pub(super) prompts: mpsc::UnboundedSender<PromptRow>,
}

impl Worker {
    pub(super) async fn perform(self: Arc<Self>, start: Start) -> (u64, Outcome) {
        let crashed =
            |_| Outcome::new(Ending::Impossible("The executor crashed. This is a bug; please report it.".into()));
        let mut outcome = AssertUnwindSafe(self.do_duty(&start)).catch_unwind().await.unwrap_or_else(crashed);
        if let Ending::Failed { error, .. } | Ending::Impossible(error) = &mut outcome.ending {
            *error = redact(error).text;
        }
        if matches!(outcome.cost, Cost::Usd(amount) if !(amount.is_finite() && amount >= 0.0)) {
            outcome.cost = Cost::Unknown;
        }
        (start.number, outcome)
    }

    async fn do_duty(&self, start: &Start) -> Outcome {
        let title = self.title(start);
        let (outcome, commit) = match (&start.duty, &self.checkout) {
            (Duty::Execute { step, then_commit: true }, Some(checkout)) => {
                let outcome = self.execute(start, (**step).clone()).await;
                let message = commit_message(&title, &outcome, &self.run.id);
                (outcome, checkout.commit(&message).await)
            }
            (Duty::Execute { step, .. }, _) => return self.execute(start, (**step).clone()).await,
            (Duty::Checkpoint { reset_to: Some(commit) }, Some(checkout)) => match checkout.go_back(commit).await {
                Ok(warning) => (Outcome { warnings: Vec::from_iter(warning), ..done() }, Ok(commit.clone())),
                Err(why) => (done(), Err(why)),
            },
            (Duty::Checkpoint { .. }, Some(checkout)) => {
                (done(), checkout.commit(&format!("Changes made before {title}")).await)
            }
            (Duty::Checkpoint { .. }, None) => return done(),
        };
        match commit {
            Ok(commit) => Outcome { commit: Some(commit), ..outcome },
            Err(why) => {
                Outcome { ending: Ending::Impossible(format!("The worktree could not be committed. {why}")), ..outcome }
            }
        }
    }

    async fn execute(&self, start: &Start, mut step: Step) -> Outcome {
        let mut warnings = Vec::new();
        if let Job::Agent { agent, prompt, output_schema, .. } = &mut step.job {
            // In a long prompt, the few words of an error would count for nothing.
            let subjects = Vec::from_iter(step.to_mend.as_deref().into_iter().chain([prompt.as_str()]));
            let notes = match agent.memory {
                true => Learning::new(&self.runner, &self.run, &step.stage).notes_for(&subjects).await,
                false => Ok(None),
            };
            let unread = |error: mcp_core::Error| {
                warnings.push(format!("No notes could be read for the prompt. {}", error.message()))
            };
            let (notes, memories) = notes.map_err(unread).ok().flatten().unzip();
            for addition in notes.into_iter().chain(agent::schema_request(agent, output_schema.as_ref())) {
                *prompt = format!("{}\n\n{addition}\n", prompt.trim_end());
            }
            let (stage, memories) = (step.stage.clone(), memories.unwrap_or_default());
            let _ = self.prompts.send(PromptRow { stage, step: start.number, memories, prompt: redact(prompt).text });
        }
        let mut context = self.context(start, &step);
        let mut outcome = self.executor.execute(&step, &mut context).await;
        context.log.close().await;
        outcome.warnings.extend(warnings);
        outcome
    }

    fn context(&self, start: &Start, step: &Step) -> StepContext {
        let mut env = self.runner.environment(&self.run, &step.stage, roles::AGENT);
        env.push(("STAGE_NAME".to_owned(), step.stage.clone()));
        let heading = [
            (start.attempt > 1).then(|| format!("attempt {}", start.attempt)),
            (start.round > 1).then(|| format!("round {}", start.round)),
            matches!(step.job, Job::Check { .. }).then(|| "check".to_owned()),
        ];
        let heading = heading.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"));
        let site = &self.run.site;
        StepContext {
            project: self.run.project.clone(),
            origin: site.origin.clone(),
            folder: site.worktree.as_ref().map_or_else(|| site.origin.clone(), |worktree| worktree.working_folder()),
            scratch: site.yard.scratch(&self.run.id),
            own_program: self.runner.config.program.clone(),
            locks: site.yard.locks(),
            env,
            cancellation: self.cancellation.clone(),
            log: StepLog::new(start.task.stage, heading, self.item(start), self.logs.clone()),
        }
    }

    pub(super) fn item(&self, start: &Start) -> Option<usize> {
        self.pipeline.stages[start.task.stage].for_each.as_ref().map(|_| start.task.item)
    }

    fn title(&self, start: &Start) -> String {
        let item = self.item(start).map(|item| format!("[{item}]")).unwrap_or_default();
        let round = if start.round > 1 { format!(", round {}", start.round) } else { String::new() };
        format!("{}: {}{item}{round}", self.run.pipeline, self.pipeline.stages[start.task.stage].name)
    }
}

fn done() -> Outcome {
    Outcome::new(Ending::Done(Answer::Text(String::new())))
}

fn commit_message(title: &str, outcome: &Outcome, run: &str) -> String {
    let body = match &outcome.ending {
        Ending::Done(Answer::Text(answer)) => quoted(answer, COMMIT_BODY_BYTES).replace('\0', ""),
        Ending::Done(_) => String::new(),
        _ => "The stage did not finish this work.".to_owned(),
    };
    format!("{title}\n\n{body}\n\nDag-Memory-Run: {run}")
}
