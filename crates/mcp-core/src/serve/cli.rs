//! The command line that every server has, to which each adds commands of its own. It knows a server only through
//! [`App`].

mod commands;
mod context;
mod logging;
pub mod output;
mod prompt;

use std::{io::IsTerminal, path::PathBuf, process::ExitCode};

use clap::{Args, Command, FromArgMatches, Subcommand};

pub use context::Context;
pub use demo::DemoStore;

use self::commands::{call, demo, doctor, serve, setup, tokens, transfer};
use crate::{
    Caller, CancellationToken, Error, Registry, Result, Server, search::Embeddings, serve::http, system::platform,
};

/// A server's binary. Its `main` is `cli::run::<App>()`.
#[expect(async_fn_in_trait, reason = "these run on the main thread, so they need not be Send")]
pub trait App: Sized {
    /// The service.
    type Server: Server;
    /// Global flags of its own, or [`NoFlags`]. Each also gets an environment variable.
    type Flags: Args;
    /// Flags of its own for `serve`, or [`NoFlags`].
    type ServeFlags: Args + Default;
    /// Commands of its own.
    type Command: Subcommand;

    /// The name and role that `setup` gives a coding agent, unless `--as` or `--role` says otherwise.
    const AGENT_IDENTITY: &'static [&'static str] = &[];

    /// The further arguments that `setup` gives `serve` for a client that starts it in some other folder than this.
    async fn arguments_for_elsewhere(_context: &Context<Self>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Opens the service. `serve` holds the defaults, except under the `serve` command.
    async fn open(context: &Context<Self>, serve: &Self::ServeFlags) -> Result<Self::Server>;

    /// Runs one of its own commands. An error is printed, and decides the exit status.
    async fn run(command: Self::Command, context: &Context<Self>) -> Result<ExitCode>;

    /// Everything that `serve --http` offers. A server with pages returns [`crate::web::router`].
    fn router(server: Self::Server, options: &http::Options) -> axum::Router {
        http::router(server, options)
    }
}

/// For an [`App`] that adds no flags.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct NoFlags {}

/// The global flags of an [`App`] that searches.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct SearchFlags {
    /// Whether search also goes by meaning [default: auto]
    #[arg(long, value_name = "WHEN", ignore_case = true)]
    pub embeddings: Option<Embeddings>,
    /// A folder with a sentence model, in place of the one that is fetched
    #[arg(long, value_name = "DIR")]
    pub model_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Commands<Own: Subcommand, ServeFlags: Args> {
    #[command(flatten)]
    Own(Own),
    /// Serve MCP over stdio, or MCP and the web pages over HTTP
    Serve {
        #[command(flatten)]
        common: serve::Flags,
        #[command(flatten)]
        own: ServeFlags,
    },
    /// Call one tool and print its JSON (exit 0, or 2 user-fixable, 75 retryable, 1 fatal)
    Call(call::Call),
    /// Print every tool's definition as JSON
    Tools,
    /// Print the configuration that adds this server to an MCP client
    Setup(setup::Setup),
    /// Make, list and revoke bearer tokens for HTTP
    #[command(subcommand)]
    Token(tokens::Command),
    /// Write the whole store as JSON Lines, for a backup or a move to another back end
    Export(transfer::Export),
    /// Load an export into an empty store, all or nothing
    Import(transfer::Import),
    /// Check the store, the settings, and the models and programs that they name
    Doctor,
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

type CommandsOf<A> = Commands<<A as App>::Command, <A as App>::ServeFlags>;

/// Reads the process's arguments and does what they say.
pub fn run<A: App>() -> ExitCode {
    let runtime = match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime,
        Err(cause) => return output::report(&Error::internal(cause), false),
    };
    let status = runtime.block_on(Box::pin(run_to_the_end::<A>()));
    // A read of standard input cannot be interrupted, so the runtime's threads are not waited for.
    runtime.shutdown_background();
    output::finish(status)
}

/// The whole command line of `A`, as `--help`, completions and the manual see it.
pub fn command<A: App>() -> Command {
    let about = A::Server::ABOUT;
    let flags = A::Flags::augment_args(context::Flags::augment_args(Command::new(about.name)));
    let flags = flags.mut_args(|flag| {
        let variable = about.variable(flag.get_long().unwrap_or_default());
        flag.global(true).env(variable).hide_env_values(true).help_heading("Global options")
    });
    CommandsOf::<A>::augment_subcommands(flags)
        .subcommand_required(false)
        .arg_required_else_help(false)
        .version(about.version)
        .about(about.summary)
        .long_about(None)
}

/// The same caller, cancelled by Ctrl-C or a request to terminate.
pub fn until_interrupted(caller: Caller) -> Caller {
    caller.cancelled_by(interruption())
}

fn interruption() -> CancellationToken {
    let (interrupted, signal) = (CancellationToken::new(), platform::stop_requested());
    let trigger = interrupted.clone();
    tokio::spawn(async move {
        signal.await;
        trigger.cancel();
    });
    interrupted
}

async fn run_to_the_end<A: App>() -> ExitCode {
    let matches = match command::<A>().try_get_matches() {
        Ok(matches) => matches,
        Err(fault) if fault.use_stderr() => fault.exit(),
        Err(help_or_version) => {
            output::record(help_or_version.print());
            return ExitCode::SUCCESS;
        }
    };
    let chosen = match matches.subcommand() {
        Some(_) => parsed::<CommandsOf<A>>(&matches),
        None if std::io::stdin().is_terminal() => {
            output::line(command::<A>().render_help());
            return ExitCode::from(2);
        }
        None => Commands::Serve { common: serve::Flags::default(), own: A::ServeFlags::default() },
    };
    let flags = parsed::<context::Flags>(&matches);
    // Under `serve`, standard output belongs to the protocol.
    let as_json = matches!(chosen, Commands::Call(_)) || (flags.json && !matches!(chosen, Commands::Serve { .. }));
    let context = match Context::<A>::new(flags, &matches) {
        Ok(context) => context,
        Err(error) => return output::report(&error, as_json),
    };
    let is_serving_http = matches!(&chosen, Commands::Serve { common, .. } if common.http.is_some());
    logging::start(A::Server::ABOUT.name, context.common.log.as_deref(), is_serving_http);
    let outcome = dispatch(chosen, &context).await;
    context.close().await;
    outcome.unwrap_or_else(|error| output::report(&error, as_json))
}

async fn dispatch<A: App>(chosen: CommandsOf<A>, context: &Context<A>) -> Result<ExitCode> {
    match chosen {
        Commands::Own(command) => return A::run(command, context).await,
        Commands::Doctor => return Ok(doctor::run(context).await),
        Commands::Serve { common, own } => serve::run(common, &own, context).await?,
        Commands::Call(call) => call.run(context).await?,
        Commands::Tools => output::json(&Registry::<A::Server>::manifest()),
        Commands::Setup(setup) => setup.run(context).await?,
        Commands::Token(command) => command.run(context).await?,
        Commands::Export(export) => export.run(context).await?,
        Commands::Import(import) => import.run(context).await?,
        Commands::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command::<A>(), A::Server::ABOUT.name, &mut script);
            output::verbatim(script);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn parsed<T: FromArgMatches>(matches: &clap::ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|fault| fault.exit())
}
