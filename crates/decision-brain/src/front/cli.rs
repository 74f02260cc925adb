//! The brain's own commands.

mod ask;
mod check;
mod demo;
mod ingest;
mod progress;
mod reread;
mod review;
mod show;
mod team;
mod verdict;

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::{App, Context, NoFlags, SearchFlags};

use crate::{Brain, Config, HumanDecision, Settings};

/// The `decision-brain` binary.
#[derive(Debug)]
pub struct BrainApp;

/// The global flags that only this binary has.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// The company's name: whom "we" means
    #[arg(long, value_name = "NAME")]
    venture: Option<String>,
    #[command(flatten)]
    search: SearchFlags,
    /// A folder with a cross-encoder, in place of the one that is fetched
    #[arg(long, value_name = "DIR")]
    reranker_dir: Option<std::path::PathBuf>,
}

/// The commands that only this binary has.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Take in a sample company and answer questions on it; needs no set-up and no key
    Demo,
    /// Read files and folders into the brain
    Ingest(ingest::Files),
    /// Read the stored sources again, after an upgrade or a change of settings
    Reread(reread::Arguments),
    /// Answer a question, with citations
    Ask(ask::Arguments),
    /// Check the figures of a draft; exits with 1 if one is contradicted or outdated
    Check(check::Arguments),
    /// Approve a pending decision
    Approve(verdict::Verdict),
    /// Reject a pending decision
    Reject(verdict::Verdict),
    /// List what is pending, in conflict, or needs another look
    Review(review::Review),
    /// Say whether a speaker is on your team, or list those whose figures wait for that
    Team(team::Arguments),
}

type Invocation = Context<BrainApp>;

/// The whole program. It is here so that the binary does not compile a second copy of all that it awaits.
pub fn main() -> ExitCode {
    mcp_core::cli::run::<BrainApp>()
}

impl App for BrainApp {
    type Server = Brain;
    type Flags = Flags;
    type ServeFlags = NoFlags;
    type Command = Command;

    async fn open(context: &Invocation, _: &NoFlags) -> Result<Brain> {
        let (flags, mut settings) = (&context.flags, Settings::read(context.settings())?);
        settings.venture = flags.venture.clone().or(settings.venture);
        settings.embeddings = flags.search.embeddings.unwrap_or(settings.embeddings);
        settings.model_dir = flags.search.model_dir.clone().or(settings.model_dir);
        settings.reranker_dir = flags.reranker_dir.clone().or(settings.reranker_dir);
        Brain::open(Config::new(context.db()?).with_settings(settings)).await
    }

    fn router(brain: Brain, options: &mcp_core::http::Options) -> axum::Router {
        mcp_core::web::router(brain, options)
    }

    async fn run(command: Command, context: &Invocation) -> Result<ExitCode> {
        match command {
            Command::Demo => demo::run(context).await,
            Command::Ingest(files) => files.run(context).await,
            Command::Reread(sources) => sources.run(context).await,
            Command::Ask(question) => question.run(context).await,
            Command::Check(draft) => draft.run(context).await,
            Command::Approve(verdict) => verdict.run(HumanDecision::Approved, context).await,
            Command::Reject(verdict) => verdict.run(HumanDecision::Rejected, context).await,
            Command::Team(team) => team.run(context).await,
            Command::Review(review) => review.run(context).await,
        }
    }
}
