//! What `doctor` says of the project's pipelines, and of the programs that they need.

use std::collections::BTreeSet;

use mcp_core::child::Program;
use mcp_core::{Check, Health};

use crate::pipeline::{Action, McpServer, Pipeline};
use crate::run::catalog::{FOLDER, pipeline_files, project_folder};
use crate::run::{PipelineFile, Runner};

impl Runner {
    /// Programs are only looked for, never started.
    pub(crate) fn checks(&self) -> Vec<Check> {
        let folder = project_folder(&self.config.folder);
        let files = pipeline_files(&folder);
        if files.is_empty() {
            return vec![Check::new(
                "pipelines",
                Health::Ok,
                format!("There are none in {FOLDER}; `dag-memory init` writes three."),
            )];
        }
        let is_missing =
            |program: &&str| Program::new(program).envs(self.search_path()).current_dir(&folder).locate().is_none();
        let check = |path: &std::path::PathBuf| {
            let name = format!("pipeline {}", path.file_stem().unwrap_or_default().display());
            let Ok(file) = PipelineFile::read(path) else {
                return Check::new(name, Health::Failed, "It has errors, which `dag-memory validate` lists.");
            };
            match Vec::from_iter(programs(file.pipeline()).into_iter().filter(is_missing)).join(", ").as_str() {
                "" => Check::new(name, Health::Ok, "It is valid, and the programs that it names are there."),
                missing => Check::new(name, Health::Warning, format!("It needs {missing}, which cannot be found.")),
            }
        };
        files.iter().map(check).collect()
    }
}

fn programs(pipeline: &Pipeline) -> BTreeSet<&str> {
    let named = pipeline.stages.iter().filter_map(|stage| match &stage.action {
        Action::Agent { agent, .. } => agent.command.first(),
        Action::Mcp { server: McpServer::Command(command), .. } => command.first(),
        _ => None,
    });
    named.map(String::as_str).chain(pipeline.worktree.then_some("git")).collect()
}
