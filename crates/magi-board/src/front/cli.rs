//! The board's own commands.

mod arbitrate;
mod debate;
mod decide;
mod decisions;
mod demo;
mod follower;
mod init;
mod input;
mod outcome;
mod quoting;
mod tail;
mod verify;
mod wait;

use std::env;
use std::process::ExitCode;

use mcp_core::cli::{App, Context, NoFlags, SearchFlags, output, until_interrupted};
use mcp_core::{Error, Result, Server};
use serde_json::json;

use crate::service;
pub use crate::service::Lens;
use crate::{Board, Config, RelayScope, codes, roles};

/// The `magi-board` binary.
#[derive(Debug)]
pub struct BoardApp;

/// The commands that only this binary has.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Watch three heads debate a sample diff; needs no set-up and no key
    Demo,
    /// Write the settings file, with a head for each seat
    Init(init::Init),
    /// Put a question to the heads and print the ruling
    #[command(after_help = outcome::EXIT_CODES)]
    Decide(decide::Decide),
    /// List the newest decisions
    Decisions(decisions::Decisions),
    /// Follow a decision to its end and print the ruling
    #[command(after_help = outcome::EXIT_CODES)]
    Wait(wait::Wait),
    /// Rule on a split decision
    Arbitrate(arbitrate::Arbitrate),
    /// Print a decision's record as Markdown
    Report {
        /// The decision
        #[arg(value_parser = input::decision_id)]
        id: i64,
    },
    /// Print a thread's last messages, and new ones as they come
    Tail(tail::Tail),
    /// Run the heads of every open decision until stopped
    Relay,
    /// Check that no message or decision was altered, and print each thread's head
    Verify(verify::Verify),
    /// Be a head that needs no model: judge the diff on standard input by fixed checks
    Inspect {
        /// What to look for
        #[arg(ignore_case = true)]
        lens: Lens,
    },
}

type Invocation = Context<BoardApp>;

/// Runs the `magi-board` binary.
pub fn main() -> ExitCode {
    mcp_core::cli::run::<BoardApp>()
}

impl App for BoardApp {
    type Server = Board;
    type Flags = SearchFlags;
    type ServeFlags = NoFlags;
    type Command = Command;

    // A proposer can neither vote nor arbitrate, so an agent cannot approve its own work.
    const AGENT_IDENTITY: &'static [&'static str] = &["--as", "agent", "--role", roles::PROPOSER];

    async fn open(context: &Invocation, _: &NoFlags) -> Result<Board> {
        let config = Config::new(context.db()?)
            .with_settings_file(context.settings().clone())
            .with_embeddings(context.flags.embeddings)
            .with_model_dir(context.flags.model_dir.clone());
        confined_to_head_turn(Board::open(config).await?, context)
    }

    fn router(board: Board, options: &mcp_core::http::Options) -> axum::Router {
        mcp_core::web::router(board, options)
    }

    async fn run(command: Command, context: &Invocation) -> Result<ExitCode> {
        match command {
            Command::Demo => demo::run(context).await,
            Command::Init(init) => init.run(context),
            Command::Decide(decide) => decide.run(context).await,
            Command::Decisions(decisions) => decisions.run(context).await,
            Command::Wait(wait) => wait.run(context).await,
            Command::Arbitrate(arbitrate) => arbitrate.run(context).await,
            Command::Report { id } => report(id, context).await,
            Command::Tail(tail) => tail.run(context).await,
            Command::Relay => relay(context).await,
            Command::Verify(verify) => verify.run(context).await,
            Command::Inspect { lens } => inspect(lens),
        }
    }
}

/// In a process that a head started on its own board, holds the caller to that head's seat and round. An agent program
/// may bring along its user's MCP settings, whose flags would beat the variables that bind it.
fn confined_to_head_turn(board: Board, context: &Invocation) -> Result<Board> {
    let is_its_board = env::var("MAGI_BOARD_DB").is_ok_and(|db| db == board.store().location().to_argument());
    let Some(seat) = env::var("MAGI_SEAT").ok().filter(|_| is_its_board) else { return Ok(board) };
    let caller = context.caller(&board);
    if caller.name() != seat || ![roles::SEAT, roles::READER].contains(&caller.role()) {
        let message = format!("This process belongs to the head of {seat}, and can act only as that seat.");
        return Err(Error::new(codes::FORBIDDEN, message, "Leave --as and --role out."));
    }
    let variable = |name| env::var(name).unwrap_or_default();
    Ok(board.confined_to(variable("MAGI_DECISION_ID").parse().ok().zip(variable("MAGI_ROUND").parse().ok())))
}

async fn report(id: i64, context: &Invocation) -> Result<ExitCode> {
    let (board, caller) = context.open().await?;
    let record = board.get_record(&caller, id).await?;
    if context.json() {
        output::json(&record);
    } else {
        output::line(record.to_markdown().trim_end());
    }
    Ok(ExitCode::SUCCESS)
}

async fn relay(context: &Invocation) -> Result<ExitCode> {
    let (board, caller) = context.open().await?;
    caller.require(roles::RELAY)?;
    let caller = until_interrupted(caller).reporting_to(|progress| output::note(progress.message));
    output::note(format_args!("Running the heads of open decisions in {}. Ctrl-C stops.", board.store().location()));
    board.relay(&caller, RelayScope::All).await?;
    Ok(ExitCode::SUCCESS)
}

fn inspect(lens: Lens) -> Result<ExitCode> {
    const LONGEST_PROMPT: usize = 64 * 1024 * 1024;
    let answer = service::inspect(lens, &input::text("-".as_ref(), LONGEST_PROMPT, "prompt")?);
    output::json(&json!({"position": answer.position, "reasoning": answer.reasoning, "conditions": answer.conditions}));
    Ok(ExitCode::SUCCESS)
}
