//! dag-memory's global flags, and the settings file's keys for the same things.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use mcp_core::cli::{SearchFlags, output};
use mcp_core::search::{self, Embeddings};
use mcp_core::store::Location;
use mcp_core::{Error, Result};
use serde::Deserialize;

use super::Invocation;
use crate::memory::Origin;
use crate::run::{FOLDER, RunnerConfig, project_folder};
use crate::{Config, Project, codes};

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
    /// Find the project and its pipelines in this folder [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub(super) folder: Option<PathBuf>,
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
    config_in(context, db, None)
}

/// The same, as if the process had been started in `folder`.
pub(super) fn config_in(context: &Invocation, db: Location, folder: Option<&Path>) -> Result<Config> {
    let (flags, file) = (&context.flags, context.settings());
    let settings: Settings = file.read()?;
    let here = match folder {
        Some(folder) => std::path::absolute(folder).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
            let message = format!("The folder {} does not exist.", folder.display());
            Error::new(codes::FOLDER_UNUSABLE, message, "Correct --folder, or run `setup` again in the project.")
        })?,
        None => std::env::current_dir().unwrap_or_default(),
    };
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

/// The arguments of `serve` that lead to this project and its pipelines from any folder.
pub(super) async fn naming_this_project(context: &Invocation) -> Result<Vec<String>> {
    let Config { project, runner, .. } = config(context, context.db()?)?;
    let mut arguments = Vec::new();
    // A shallow clone has another id in a store that already knows its repository.
    let opened = if project.root().is_some() { context.open().await.ok() } else { None };
    let id = opened.as_ref().map_or(&project, |(server, _)| server.bank().project()).id().to_owned();
    if project.root().is_some() || project_folder(&runner.folder).join(FOLDER).is_dir() {
        arguments.extend(["--folder".to_owned(), runner.folder.display().to_string()]);
    }
    if project == Project::default() {
        output::note(
            "This folder is in no git repository. For a project's memories, run `setup` there, or give --project.",
        );
    } else {
        output::note(format!("This entry is for the project `{id}` alone, wherever the client starts it."));
        arguments.extend(context.flags.project.is_none().then(|| ["--project".to_owned(), id]).into_iter().flatten());
    }
    Ok(arguments)
}
