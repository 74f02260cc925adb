//! The pipeline file: what it says once it has been read and checked. Nothing here does I/O.
//!
//! `read` turns the YAML into stages, `check` links them and checks what spans stages, and `template` is the Jinja that
//! both look into and that a run fills in.

pub(crate) mod agent;
mod check;
mod fingerprint;
pub(crate) mod graph;
mod inputs;
mod json;
mod mermaid;
mod output_schema;
mod problem;
mod read;
pub(crate) mod shell;
mod stage;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(crate) use self::fingerprint::Fingerprint;
pub use self::inputs::{Input, InputType};
pub(crate) use self::output_schema::OutputSchema;
use self::problem::Faults;
pub use self::problem::{Problem, Severity};
pub(crate) use self::shell::Script;
pub use self::shell::Shell;
pub(crate) use self::stage::{Action, Items, Stage};
pub use self::stage::{Adapter, Agent, McpServer, StageKind};

/// The most stages in a pipeline, and the most items in a `for_each`.
pub(crate) const MAX_FAN: usize = 10_000;
/// The largest pipeline file.
pub(crate) const MAX_FILE_BYTES: usize = 4 << 20;
/// The largest output of a stage.
pub(crate) const MAX_OUTPUT_BYTES: usize = 8 << 20;
/// The lock that stages hold while they change a run's worktree.
pub(crate) const WORKTREE_LOCK: &str = "worktree";

/// A pipeline that has passed every check.
///
/// ```
/// let text = "stages:\n  greet: { run: echo hello }";
/// let pipeline = dag_memory::pipeline::Pipeline::parse(text, "hello").unwrap();
/// assert_eq!(pipeline.stage_names().collect::<Vec<_>>(), ["greet"]);
/// ```
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) max_parallel: usize,
    pub(crate) budget_usd: Option<f64>,
    pub(crate) worktree: bool,
    pub(crate) skip_if_going: bool,
    pub(crate) on_waiting: Option<Script>,
    pub(crate) on_failure: Option<Script>,
    /// In the file's order.
    pub(crate) stages: Vec<Stage>,
    /// Positions in `stages`, each after all that it needs.
    pub(crate) order: Vec<usize>,
    pub(crate) warnings: Vec<Problem>,
    pub(crate) source: String,
    /// Empty, except in the definition of a run that a version with fewer checks began.
    faults: Faults,
}

impl Pipeline {
    /// Reads and checks the text of a pipeline file. `default_name` stands in for a missing `name`.
    ///
    /// # Errors
    /// Everything that is wrong with the file, in the order of its lines.
    pub fn parse(text: &str, default_name: &str) -> Result<Self, Vec<Problem>> {
        read::pipeline(text, default_name, &Faults::is_empty)
    }

    /// Reads the definition that a run began with. An earlier version may have accepted what this one refuses. Such a
    /// fault is put in [`Stage::fault`], and fails that stage if it is still to run, rather than the whole run.
    pub(crate) fn parse_stored(text: &str, name: &str) -> Result<Self, Vec<Problem>> {
        read::pipeline(text, name, &|_| true)
    }

    /// Reads the file again for a resume, accepting the faults that this stored definition had but no new ones.
    /// Otherwise a finished stage would have to be mended, and would then run again.
    pub(crate) fn parse_edited(&self, text: &str) -> Option<Self> {
        read::pipeline(text, &self.name, &|faults| faults.is_subset(&self.faults)).ok()
    }

    /// The JSON Schema of a pipeline file, for editors.
    pub fn json_schema() -> Value {
        read::keys::json_schema()
    }

    /// The name under which its runs and memories are filed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values that a run takes.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The stages' names, in the file's order.
    pub fn stage_names(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().map(|stage| stage.name.as_str())
    }

    /// What is allowed in the file but probably not meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        mermaid::flowchart(self)
    }

    pub(crate) fn position(&self, stage: &str) -> Option<usize> {
        self.stages.iter().position(|candidate| candidate.name == stage)
    }

    /// Whether the stage has the worktree to itself while it runs, and gets a commit of its own.
    pub(crate) fn writes_worktree(&self, stage: &Stage) -> bool {
        let asks_for_a_turn = stage.lock.as_deref() == Some(WORKTREE_LOCK);
        self.worktree
            && (asks_for_a_turn || stage.is_lone_command || stage.agent().is_some_and(|agent| !agent.read_only))
    }

    /// Whether the stage is a command that runs beside others in the worktree, so that they share a commit.
    pub(crate) fn shares_worktree(&self, stage: &Stage) -> bool {
        self.worktree && stage.kind() == StageKind::Run && !self.writes_worktree(stage)
    }
}
