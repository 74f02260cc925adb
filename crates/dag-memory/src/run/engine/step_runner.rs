//! Does one step: gives an agent its notes, has the executor run it, and commits what it changed.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use mcp_core::CancellationToken;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use crate::execute::step::{Answer, Cost, Ending, Job, Outcome, Step};
use crate::execute::{Executor, LogPiece, StepContext, StepLog, adapters};
use crate::learning::Learning;
use crate::pipeline::Pipeline;
use crate::redaction::{FILE_VARIABLE, Secrets};
use crate::roles;
use crate::run::Runner;
use crate::run::store::RunRow;
use crate::run::store::history::PromptRow;
use crate::scheduler::{Operation, Scheduler, Start};
use crate::text::excerpt;
use crate::workspace::private_file;
use crate::workspace::worktree::Checkout;

const COMMIT_BODY_BYTES: usize = 2000;
const ERROR_BYTES: usize = 2 * excerpt::CAUSE_BYTES;

/// What all the steps of one run share.
pub(in crate::run) struct StepRunner {
    pub(in crate::run) runner: Runner,
    pub(in crate::run) run: RunRow,
    pub(in crate::run) pipeline: Arc<Pipeline>,
    pub(in crate::run) executor: Arc<dyn Executor>,
    /// The secrets that a step's programs can find in their own environment.
    pub(in crate::run) inherited_secrets: Secrets,
    pub(in crate::run) checkout: Option<Checkout>,
    pub(in crate::run) cancellation: CancellationToken,
    pub(in crate::run) logs: mpsc::Sender<LogPiece>,
    pub(in crate::run) prompts: mpsc::UnboundedSender<PromptRow>,
}

/// What one step must not show.
pub(in crate::run) struct StepSecrets {
    secrets: Secrets,
    /// What to log in place of its stdout, if another stage takes that as a secret.
    notice: Option<String>,
}

impl StepSecrets {
    pub(in crate::run) fn of(scheduler: &Scheduler, stage: usize) -> Self {
        let notice =
            |(reader, variable)| format!("stdout is not logged, since stage {reader} takes {variable} from it");
        Self { secrets: scheduler.secrets().clone(), notice: scheduler.secret_use_of(stage).map(notice) }
    }
}

impl StepRunner {
    pub(in crate::run) async fn perform(self: Arc<Self>, start: Start, hidden: StepSecrets) -> (u64, Outcome) {
        let crashed =
            |_| Outcome::new(Ending::Impossible("The executor crashed. This is a bug; please report it.".into()));
        let mut outcome =
            AssertUnwindSafe(self.do_operation(&start, &hidden)).catch_unwind().await.unwrap_or_else(crashed);
        if let Ending::Failed { error, .. } | Ending::Impossible(error) = &mut outcome.ending {
            *error = excerpt::both_ends(&hidden.secrets.redact(error), ERROR_BYTES).into_owned();
        }
        outcome.warnings.iter_mut().for_each(|warning| *warning = hidden.secrets.redact(warning));
        if matches!(outcome.cost, Cost::Usd(amount) if !(amount.is_finite() && amount >= 0.0)) {
            outcome.cost = Cost::Unknown;
        }
        (start.number, outcome)
    }

    async fn do_operation(&self, start: &Start, hidden: &StepSecrets) -> Outcome {
        let title = self.title(start);
        let (outcome, commit) = match (&start.operation, &self.checkout) {
            (Operation::Execute { step, then_commit: true }, Some(checkout)) => {
                let outcome = self.execute(start, (**step).clone(), hidden).await;
                let message = commit_message(&title, &outcome, &self.run.id, hidden);
                (outcome, checkout.commit(&message).await)
            }
            (Operation::Execute { step, .. }, _) => return self.execute(start, (**step).clone(), hidden).await,
            (Operation::Checkpoint { reset_to: Some(commit) }, Some(checkout)) => {
                match checkout.go_back(commit).await {
                    Ok(warning) => (Outcome { warnings: Vec::from_iter(warning), ..done() }, Ok(commit.clone())),
                    Err(why) => (done(), Err(why)),
                }
            }
            (Operation::Checkpoint { .. }, Some(checkout)) => {
                (done(), checkout.commit(&format!("Changes made before {title}")).await)
            }
            (Operation::Checkpoint { .. }, None) => return done(),
        };
        match commit {
            Ok(commit) => Outcome { commit: Some(commit), ..outcome },
            Err(why) => {
                Outcome { ending: Ending::Impossible(format!("The worktree could not be committed. {why}")), ..outcome }
            }
        }
    }

    async fn execute(&self, start: &Start, mut step: Step, StepSecrets { secrets, notice }: &StepSecrets) -> Outcome {
        let mut warnings = Vec::new();
        if let Job::Agent { agent, prompt, output_schema, .. } = &mut step.job {
            // The check's failure is searched for by itself, as its few words would count for nothing in a long prompt.
            let subjects = Vec::from_iter(step.check_failure.as_deref().into_iter().chain([prompt.as_str()]));
            let notes = match agent.memory {
                true => self.learning(&step.stage).notes_for(&subjects).await,
                false => Ok(None),
            };
            let unread = |error: mcp_core::Error| {
                warnings.push(format!("No notes could be read for the prompt. {}", error.message()))
            };
            let (notes, memories) = notes.map_err(unread).ok().flatten().unzip();
            // A note may be from before one of its words was known to be a secret.
            let notes = notes.map(|notes| secrets.redact(&notes));
            for addition in notes.into_iter().chain(adapters::schema_request(agent, output_schema.as_ref())) {
                *prompt = format!("{}\n\n{addition}\n", prompt.trim_end());
            }
            let (stage, memories) = (step.stage.clone(), memories.unwrap_or_default());
            let _ =
                self.prompts.send(PromptRow { stage, step: start.number, memories, prompt: secrets.redact(prompt) });
        }
        let mut context = self.context(start, &step, secrets);
        let _file = match self.share_secrets(&step, &mut context) {
            Ok(file) => file,
            Err(cause) => {
                let folder = context.scratch.display();
                return Outcome::new(Ending::failed(format!(
                    "A private file could not be written in {folder}: {cause}."
                )));
            }
        };
        if let Some(notice) = notice.as_ref().filter(|_| !matches!(step.job, Job::Check { .. })) {
            context.log.hide_stdout(notice).await;
        }
        let slow_lines = context.log.show_slow_lines();
        let mut outcome = tokio::select! {
            outcome = self.executor.execute(&step, &mut context) => outcome,
            never = slow_lines => match never {},
        };
        context.log.close().await;
        outcome.warnings.extend(warnings);
        outcome
    }

    /// Lets a dag-memory that the step starts keep the run's secrets out of memories. The file goes when it is dropped.
    fn share_secrets(&self, step: &Step, context: &mut StepContext) -> io::Result<Option<NamedTempFile>> {
        // An agent may start its memory server with none of its own environment.
        let inherits = !matches!(&step.job, Job::Agent { agent, .. } if agent.memory);
        let unknown = context.secrets.values().filter(|value| !(inherits && self.inherited_secrets.knows(value)));
        let unknown = Vec::from_iter(unknown);
        if unknown.is_empty() {
            return Ok(None);
        }
        let file = private_file(&context.scratch, "hidden-", "", &serde_json::to_vec(&unknown)?)?;
        context.env.push((FILE_VARIABLE.to_owned(), file.path().display().to_string()));
        Ok(Some(file))
    }

    fn context(&self, start: &Start, step: &Step, secrets: &Secrets) -> StepContext {
        let mut env = self.runner.environment(&self.run, &step.stage, roles::AGENT);
        env.push(("STAGE_NAME".to_owned(), step.stage.clone()));
        let heading = [
            (start.attempt > 1).then(|| format!("attempt {}", start.attempt)),
            (start.round > 1).then(|| format!("round {}", start.round)),
            matches!(step.job, Job::Check { .. }).then(|| "check".to_owned()),
        ];
        let heading = heading.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"));
        let workspace = &self.run.workspace;
        StepContext {
            project: self.run.project.clone(),
            origin: workspace.origin.clone(),
            folder: workspace
                .worktree
                .as_ref()
                .map_or_else(|| workspace.origin.clone(), |worktree| worktree.step_folder()),
            scratch: workspace.work_folder.scratch(&self.run.id),
            own_program: self.runner.config.program.clone(),
            locks: workspace.work_folder.locks(),
            env,
            cancellation: self.cancellation.clone(),
            log: StepLog::new(start.task.stage, heading, self.item(start), secrets, self.logs.clone()),
            secrets: secrets.clone(),
        }
    }

    pub(in crate::run) fn item(&self, start: &Start) -> Option<usize> {
        self.pipeline.stages[start.task.stage].for_each.as_ref().map(|_| start.task.item)
    }

    pub(in crate::run) fn learning<'a>(&'a self, stage: &'a str) -> Learning<'a> {
        Learning::new(&self.runner.bank, &self.run.project, &self.run.pipeline, &self.run.id, stage)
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

fn commit_message(title: &str, outcome: &Outcome, run: &str, hidden: &StepSecrets) -> String {
    let body = match &outcome.ending {
        Ending::Done(Answer::Text(answer)) if hidden.notice.is_none() => {
            hidden.secrets.quoted(answer, COMMIT_BODY_BYTES).replace('\0', "")
        }
        Ending::Done(_) => String::new(),
        _ => "The stage did not finish this work.".to_owned(),
    };
    format!("{title}\n\n{body}\n\nDag-Memory-Run: {run}")
}
