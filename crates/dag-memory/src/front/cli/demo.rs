//! `demo`: runs a sample pipeline twice, so that the second run can show what it learned from the first.

pub(super) mod parts;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use mcp_core::cli::{DemoStore, output};
use mcp_core::search::Embeddings;
use mcp_core::wording::counted;
use mcp_core::{Caller, Error, Result};
use serde_json::json;

use super::live::Live;
use super::summary::indented;
use super::{Invocation, until_interrupted};
use crate::run::{
    ApproveRun, PipelineFile, Run, RunStatus, Runner, RunnerConfig, StageReport, Verdict, default_work_folder,
};
use crate::{Config, DagMemory, codes};

const PIPELINE: &str = include_str!("../../../sample/release-notes.yaml");
const AGENT_STAGE: &str = "draft";
const APPROVAL_STAGE: &str = "sign_off";

const OPENING: &str = "A pipeline has an agent write release notes, and a check holds them to a house style that the \
    agent was never told.\nThe agent is a small script inside this binary. It knows only what its prompt says.\n";

const NEXT_STEPS: &str = "
With your own project and agents:

    dag-memory init                 # three pipelines to start from
    dag-memory setup claude-code    # the memory and pipeline tools, for an agent's own sessions";

struct Demo {
    server: DagMemory,
    file: PipelineFile,
    caller: Caller,
    show: fn(String),
}

pub(super) async fn run(context: &Invocation) -> Result<ExitCode> {
    let store = DemoStore::new(context)?;
    let mut config = super::settings::config(context, store.location())?;
    config.search.embeddings = Embeddings::Off;
    let show: fn(String) = if context.json() { drop } else { output::line };
    let demo = Demo::set_up(config, show).await?;
    let runs = demo.play(store.is_kept()).await;
    demo.server.close().await;
    let runs = runs?;
    if context.json() {
        output::json(&json!({"runs": runs}));
    }
    Ok(ExitCode::SUCCESS)
}

impl Demo {
    async fn set_up(mut config: Config, show: fn(String)) -> Result<Self> {
        // Beside the store, so that a run which is left waiting can go on later.
        let folder = default_work_folder(&config.db)?.join("demo");
        let program = env::current_exe().map_err(unusable)?;
        let path = write_sample(&folder, &program).map_err(unusable)?;
        config.runner = RunnerConfig { program: Some(program), ..RunnerConfig::new(folder) };
        config.runner.env.push(("DAG_MEMORY_EMBEDDINGS".into(), "off".into()));
        let caller = until_interrupted(Caller::named("demo", mcp_core::OWNER));
        Ok(Self { server: DagMemory::open(config).await?, file: PipelineFile::read(path)?, caller, show })
    }

    async fn play(&self, leave_waiting: bool) -> Result<[Run; 2]> {
        (self.show)(OPENING.to_owned());
        let first = self.release("1.4.0", "Invoices can be exported as CSV", true).await?;
        let learned = self.server.bank().get(&self.caller, &agent_of(&first)?.memories_added).await?;
        (self.show)(format!(
            "\nThe agent needed {}. The run remembered:\n",
            counted(agent_of(&first)?.rounds, "round")
        ));
        learned
            .iter()
            .for_each(|memory| (self.show)(format!("  {}\n{}\n", memory.category, indented(&memory.content))));

        let second = self.release("1.5.0", "Reminders go out on the due date", !leave_waiting).await?;
        let (given, rounds) = (agent_of(&second)?.memories_given.len(), agent_of(&second)?.rounds);
        (self.show)(format!(
            "\nThis time the prompt held {}, and the agent needed {}.",
            counted(given, "note"),
            counted(rounds, "round")
        ));
        if leave_waiting {
            let db = self.server.location();
            (self.show)(format!(
                "\nThe run waits for you. To approve it in a browser:\n\n    dag-memory --db {db} serve --http 127.0.0.1:8080 --allow-run"
            ));
        }
        (self.show)(NEXT_STEPS.to_owned());
        Ok([first, second])
    }

    async fn release(&self, version: &str, change: &str, approve: bool) -> Result<Run> {
        let runner: Runner = Live::new(false).watching(self.server.runner());
        let inputs = [("version", version), ("change", change)].map(|(name, text)| (name.to_owned(), text.into()));
        let receipt = runner.start_file(&self.caller, &self.file, &inputs.into_iter().collect()).await?;
        if approve && receipt.status == RunStatus::Waiting {
            (self.show)("The demo approves it, in the place of a person.".to_owned());
            runner.approve(&self.caller, ApproveRun::new(&receipt.run_id, APPROVAL_STAGE, Verdict::Approve)).await?;
        }
        let run = runner.report(&self.caller, &receipt.run_id).await?;
        match &run.summary.error {
            Some(why) => Err(Error::new(
                codes::FOLDER_UNUSABLE,
                format!("The demo did not finish. {why}"),
                "Run `dag-memory doctor`.",
            )),
            None => Ok(run),
        }
    }
}

fn agent_of(run: &Run) -> Result<&StageReport> {
    run.stages.iter().find(|stage| stage.name == AGENT_STAGE).ok_or_else(|| Error::internal("the sample has no agent"))
}

fn write_sample(folder: &Path, program: &Path) -> io::Result<PathBuf> {
    mcp_core::platform::create_private_folder(folder)?;
    let path = folder.join("release-notes.yaml");
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    fs::write(&path, PIPELINE.replace("dag-memory", &name))?;
    Ok(path)
}

fn unusable(cause: io::Error) -> Error {
    Error::new(
        codes::FOLDER_UNUSABLE,
        format!("The demo cannot set up its folder: {cause}."),
        "Set TMPDIR to a writable folder.",
    )
}
