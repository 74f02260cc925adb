//! dag-memory's global flags, and the settings file's keys for the same things.

use std::path::PathBuf;

use mcp_core::Result;
use mcp_core::search::{self, Embeddings};
use mcp_core::store::Location;
use serde::Deserialize;

use super::Invocation;
use crate::memory::Origin;
use crate::{Config, Project};

/// The global flags that only this binary has.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// The project [default: the git repository around the current folder, else `default`]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Whether search also goes by meaning [default: auto]
    #[arg(long, value_name = "WHEN", ignore_case = true)]
    embeddings: Option<Embeddings>,
    /// A folder with a sentence model, in place of the one that is fetched
    #[arg(long, value_name = "DIR")]
    model_dir: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    project: Option<String>,
    embeddings: Embeddings,
    model_dir: Option<PathBuf>,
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
    let model_dir = flags.model_dir.clone().or_else(|| settings.model_dir.map(|folder| file.resolve(&folder)));
    let search = search::Settings::new(flags.embeddings.unwrap_or(settings.embeddings)).with_model_dir(model_dir);
    Ok(Config { db, search, project, origin: Origin::from_environment() })
}
