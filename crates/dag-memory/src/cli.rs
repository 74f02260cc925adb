//! dag-memory's own flags and commands.

mod notes_file;
mod remember;
mod search;
mod settings;

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::{App, Context, NoFlags};

use crate::DagMemory;

/// The `dag-memory` binary.
#[derive(Debug)]
pub struct DagApp;

/// The commands that only this binary has.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a memory, or all those in a notes file
    Remember(remember::Remember),
    /// Find memories, or list the newest
    Search(search::Search),
}

type Invocation = Context<DagApp>;

impl App for DagApp {
    type Server = DagMemory;
    type Flags = settings::Flags;
    type ServeFlags = NoFlags;
    type Command = Command;

    async fn open(context: &Invocation, _: &NoFlags) -> Result<DagMemory> {
        DagMemory::open(&settings::config(context, context.db()?)?).await
    }

    async fn run(command: Command, context: &Invocation) -> Result<ExitCode> {
        match command {
            Command::Remember(remember) => remember.run(context).await,
            Command::Search(search) => search.run(context).await,
        }
    }

    fn router(server: DagMemory, options: &mcp_core::http::Options) -> axum::Router {
        mcp_core::web::router(server, options)
    }
}
