//! dag-memory's own flags and commands.

mod control;
mod demo;
mod files;
mod labels;
mod live;
mod notes_file;
mod remember;
mod runs;
mod search;
mod settings;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use mcp_core::cli::{App, Context, until_interrupted};
use mcp_core::{Error, Result};

use self::settings::ServeFlags;
use crate::DagMemory;
use crate::codes;
use crate::run::{TAKE_OVER, Verdict};

/// The `dag-memory` binary.
#[derive(Debug)]
pub struct DagApp;

/// The commands that only this binary has.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Watch a run, and the next one learn from it; needs no set-up and no agent program
    Demo,
    /// Write three starter pipelines into .dag-memory/pipelines
    Init,
    /// Check pipeline files without running them
    Validate {
        /// Files, or names of the project's pipelines [default: all of those]
        #[arg(value_name = "FILE|NAME")]
        files: Vec<PathBuf>,
    },
    /// Print a pipeline's graph as a Mermaid flowchart
    Graph {
        /// A pipeline file, or the name of one in .dag-memory/pipelines
        #[arg(value_name = "FILE|NAME")]
        file: PathBuf,
    },
    /// Run a pipeline
    #[command(after_help = control::EXIT_CODES)]
    Run(control::StartArgs),
    /// Go on with a run, keeping what it has finished
    #[command(after_help = control::EXIT_CODES)]
    Resume(control::ResumeArgs),
    /// Say yes to a stage that waits, and carry the run on
    #[command(after_help = control::EXIT_CODES)]
    Approve(control::AnswerArgs),
    /// Say no to a stage that waits, and carry the run on
    #[command(after_help = control::EXIT_CODES)]
    Reject(control::AnswerArgs),
    /// Stop a run and its programs
    Cancel(runs::Cancel),
    /// List the project's runs, newest first
    Runs(runs::List),
    /// Print how a run and its stages stand
    Show {
        /// The run's id, or its first four or more characters
        run: String,
    },
    /// Print what a run's stages printed
    Logs(runs::Logs),
    /// Delete old runs whose work is merged, or discard runs by name
    Prune(runs::Prune),
    /// Store a memory, or all those in a notes file
    Remember(remember::Remember),
    /// Find memories, or list the newest
    Search(search::Search),
    /// Carry on a run that another process has prepared for the background
    #[command(name = TAKE_OVER, hide = true)]
    TakeOver {
        /// The run's id
        run: String,
        /// The name under which this process is expected
        owner: String,
    },
    /// Be one of the programs in the demo's pipeline
    #[command(hide = true)]
    DemoPart {
        /// Which
        part: demo::parts::Part,
    },
}

type Invocation = Context<DagApp>;

/// The whole program. It is here so that the binary does not compile a second copy of all that it awaits.
pub fn main() -> ExitCode {
    mcp_core::cli::run::<DagApp>()
}

impl App for DagApp {
    type Server = DagMemory;
    type Flags = settings::Flags;
    type ServeFlags = ServeFlags;
    type Command = Command;

    async fn arguments_for_elsewhere(context: &Invocation) -> Result<Vec<String>> {
        settings::naming_this_project(context).await
    }

    async fn open(context: &Invocation, serve: &ServeFlags) -> Result<DagMemory> {
        let mut config = settings::config_in(context, context.db()?, serve.folder.as_deref())?;
        config.runner.allow_remote_runs |= serve.allow_run;
        DagMemory::open(config).await
    }

    async fn run(command: Command, context: &Invocation) -> Result<ExitCode> {
        match command {
            Command::Demo => demo::run(context).await,
            Command::Init => files::init(context),
            Command::Validate { files } => files::validate(files, context),
            Command::Graph { file } => files::graph(&file, context),
            Command::Run(start) => start.run(context).await,
            Command::Resume(resume) => resume.run(context).await,
            Command::Approve(answer) => answer.run(Verdict::Approve, context).await,
            Command::Reject(answer) => answer.run(Verdict::Reject, context).await,
            Command::Cancel(cancel) => cancel.run(context).await,
            Command::Runs(list) => list.run(context).await,
            Command::Show { run } => runs::show(&run, context).await,
            Command::Logs(logs) => logs.run(context).await,
            Command::Prune(prune) => prune.run(context).await,
            Command::Remember(remember) => remember.run(context).await,
            Command::Search(search) => search.run(context).await,
            Command::TakeOver { run, owner } => control::take_over(&run, &owner, context).await,
            Command::DemoPart { part } => Ok(part.run().await),
        }
    }

    fn router(server: DagMemory, options: &mcp_core::http::Options) -> axum::Router {
        mcp_core::web::router(server, options)
    }
}

fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|cause| {
        Error::new(codes::FOLDER_UNUSABLE, format!("The working folder cannot be used: {cause}."), "Change to another.")
    })
}
