//! dag-memory's global flags, and the settings file's keys for the same things.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use mcp_core::Result;
use mcp_core::cli::SearchFlags;
use mcp_core::search::{self, Embeddings};
use mcp_core::store::Location;
use serde::Deserialize;

use super::Invocation;
use crate::memory::Origin;
use crate::run::RunnerConfig;
use crate::{Config, Project};

/// The global flags that only this binary has.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// The project [default: the git repository around the current folder, else `default`]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    search: SearchFlags,
}

/// What only this binary adds to `serve`.
#[derive(Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServeFlags {
    /// Let callers over HTTP start runs and carry them on, which executes commands on this machine
    #[arg(long, env = "DAG_MEMORY_ALLOW_RUN", value_parser = clap::builder::BoolishValueParser::new())]
    pub(super) allow_run: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    project: Option<String>,
    embeddings: Embeddings,
    model_dir: Option<PathBuf>,
    allow_run: bool,
}

/// What the flags, the environment and the settings file say, for the store at `db`.
pub(super) fn config(context: &Invocation, db: Location) -> Result<Config> {
    let (flags, file) = (&context.flags, context.settings());
    let settings: Settings = file.read()?;
    let here = std::env::current_dir().unwrap_or_default();
    let project = match flags.project.as_ref().or(settings.project.as_ref()) {
        Some(name) => Project::named(name)?.working_in(&here),
        None => Project::detect(&here),
    };
    let model_dir = flags.search.model_dir.clone().or_else(|| settings.model_dir.map(|folder| file.resolve(&folder)));
    let embeddings = flags.search.embeddings.unwrap_or(settings.embeddings);
    // The servers and background processes that runs start are to be set up as this one is.
    let absolute = |path: &Path| Some(std::path::absolute(path).ok()?.to_str()?.to_owned());
    let inherited = [
        ("DAG_MEMORY_CONFIG", absolute(file.path()).filter(|_| file.was_named())),
        ("DAG_MEMORY_EMBEDDINGS", embeddings.to_possible_value().map(|value| value.get_name().to_owned())),
        ("DAG_MEMORY_MODEL_DIR", model_dir.as_deref().and_then(absolute)),
    ];
    let runner = RunnerConfig {
        program: std::env::current_exe().ok(),
        env: inherited.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect(),
        allow_remote_runs: settings.allow_run,
        ..RunnerConfig::new(here)
    };
    let search = search::Settings::new(embeddings).with_model_dir(model_dir);
    Ok(Config { db, search, project, origin: Origin::from_environment(), runner })
}
