//! A whole server on mcp-core, as small as one can be: `cargo run --example notes --features cli -- --help`.

mod notes;
mod pages;

use std::process::ExitCode;

use mcp_core::{
    Result,
    cli::{self, App, Context, NoFlags, output},
};
use notes::{ListNotes, Notes};

struct NotesApp;

#[derive(clap::Subcommand)]
enum Command {
    /// Show the first notes
    Show,
}

impl App for NotesApp {
    type Server = Notes;
    type Flags = NoFlags;
    type ServeFlags = NoFlags;
    type Command = Command;

    async fn open(context: &Context<Self>, _: &NoFlags) -> Result<Notes> {
        Notes::open(&context.db()?).await
    }

    fn router(notes: Notes, options: &mcp_core::http::Options) -> axum::Router {
        mcp_core::web::router(notes, options)
    }

    async fn run(Command::Show: Command, context: &Context<Self>) -> Result<ExitCode> {
        let (notes, caller) = context.open().await?;
        let page = notes.list(&caller, ListNotes::default()).await?;
        output::table(["id", "text"], page.notes.into_iter().map(|note| [note.id.to_string(), note.text]));
        Ok(ExitCode::SUCCESS)
    }
}

fn main() -> ExitCode {
    cli::run::<NotesApp>()
}
