//! What a program chooses when it opens the memory bank or the whole server.

mod open;

use mcp_core::search;
use mcp_core::store::Location;

use crate::Project;
use crate::memory::Origin;
use crate::run::RunnerConfig;

/// Where the store is, and whose memories to work with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The store.
    pub db: Location,
    /// Whether search goes by meaning too, and with which model.
    pub search: search::Settings,
    /// The project of every caller who is not confined to another.
    pub project: Project,
    /// The stage that memories are put down to, unless a call names one.
    pub origin: Origin,
    /// Where and how pipelines run.
    pub runner: RunnerConfig,
}

impl Config {
    /// The project `default`, outside any run, with the pipelines of the working folder. The environment is not read.
    pub fn new(db: impl Into<Location>) -> Self {
        let search = search::Settings::default();
        Self {
            db: db.into(),
            search,
            project: Project::default(),
            origin: Origin::default(),
            runner: RunnerConfig::new("."),
        }
    }
}
