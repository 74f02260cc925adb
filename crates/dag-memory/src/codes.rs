//! The error codes, dag-memory's own beside the common ones. Match on them with [`Error::is`](crate::Error::is).

use mcp_core::Code;
pub use mcp_core::codes::*;

/// No memory of the project has that id.
pub const MEMORY_NOT_FOUND: Code = Code::user_fixable("memory_not_found");
/// Another memory has already replaced the one that `supersedes` names.
pub const ALREADY_SUPERSEDED: Code = Code::user_fixable("already_superseded");
/// No pipeline of the project has that name, or the file cannot be read.
pub const PIPELINE_NOT_FOUND: Code = Code::user_fixable("pipeline_not_found");
/// The pipeline's file has errors. `details.problems` lists them.
pub const INVALID_PIPELINE: Code = Code::user_fixable("invalid_pipeline");
/// No run of the project has that id.
pub const RUN_NOT_FOUND: Code = Code::user_fixable("run_not_found");
/// The run has no stage of that name.
pub const STAGE_NOT_FOUND: Code = Code::user_fixable("stage_not_found");
/// The stage is not an approval that waits for an answer.
pub const NOT_WAITING: Code = Code::user_fixable("not_waiting");
/// Another process is carrying the run on.
pub const RUN_ACTIVE: Code = Code::user_fixable("run_active");
/// The run has succeeded or failed already.
pub const RUN_FINISHED: Code = Code::user_fixable("run_finished");
/// The run's stages execute on another machine.
pub const OTHER_MACHINE: Code = Code::user_fixable("other_machine");
/// The run was begun under an executor that this process does not have.
pub const OTHER_EXECUTOR: Code = Code::user_fixable("other_executor");
/// The pipeline wants a worktree, and its folder is not in a git repository with a commit.
pub const WORKTREE_UNAVAILABLE: Code = Code::user_fixable("worktree_unavailable");
/// A folder that runs need cannot be used.
pub const FOLDER_UNUSABLE: Code = Code::user_fixable("folder_unusable");
