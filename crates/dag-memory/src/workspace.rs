//! All that ties a run to one disk: its folders, its git worktree and its file locks. Nothing here reads the store.

pub(crate) mod git;
mod liveness;
pub(crate) mod locks;
mod work_folder;
pub(crate) mod worktree;

use std::fs;
use std::path::{Path, PathBuf};

use mcp_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use self::liveness::LivenessLock;
#[cfg(feature = "cli")]
pub(crate) use self::work_folder::default_work_folder;
pub(crate) use self::work_folder::{WorkFolder, private_file};
use self::worktree::Worktree;
use crate::codes;
use crate::redaction::{Places, Secrets, secrets_in_fields};

/// The machine and folders of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Workspace {
    /// A random name kept in the work folder, since host names change and are shared.
    machine: String,
    #[serde(rename = "yard")]
    pub(crate) work_folder: WorkFolder,
    pub(crate) origin: PathBuf,
    /// The pipeline's file, which a resume reads again.
    pub(crate) file: PathBuf,
    pub(crate) worktree: Option<Worktree>,
    /// The name of the executor that its steps go to. Version 0.1.0 did not record it.
    pub(crate) executor: Option<String>,
    /// Where the inputs hold secrets. Another process could not always tell: an input may merely equal a token in the
    /// environment of the process that started the run.
    #[serde(default, skip_serializing_if = "Places::is_empty")]
    secrets_in_inputs: Places,
}

impl Workspace {
    pub(crate) fn here(work_folder: WorkFolder, origin: &Path, file: &Path, executor: &str) -> Result<Self> {
        let machine = work_folder
            .machine()
            .or_else(|_| work_folder.name_machine())
            .map_err(|cause| work_folder.unusable(&cause))?;
        let (origin, file, executor) = (origin.to_owned(), file.to_owned(), Some(executor.to_owned()));
        let workspace =
            Self { machine, work_folder, origin, file, worktree: None, executor, secrets_in_inputs: Places::default() };
        match serde_json::to_string(&workspace) {
            Ok(_) => Ok(workspace),
            Err(_) => Err(Error::new(
                codes::FOLDER_UNUSABLE,
                "The path of the pipeline or its folder is not Unicode.",
                "Rename it.",
            )),
        }
    }

    pub(crate) fn is_here(&self) -> bool {
        self.work_folder.machine().is_ok_and(|machine| machine == self.machine)
    }

    /// Removes the private files of the steps of an owner that has died. Call it inside a write on the run.
    pub(crate) fn clear_scratch(&self, run: &str) {
        if self.is_here() {
            let _ = fs::remove_dir_all(self.work_folder.scratch(run));
        }
    }

    /// Records where `inputs` hold secrets. Call it whenever the inputs are stored.
    pub(crate) fn record_secrets(&mut self, inputs: &Map<String, Value>, secrets: &Secrets) {
        self.secrets_in_inputs = secrets.places_in(&Vec::from_iter(inputs.values()));
    }

    /// The secrets in the run's stored inputs.
    pub(crate) fn secrets_in(&self, inputs: &Map<String, Value>) -> Vec<String> {
        [self.secrets_in_inputs.read(&Vec::from_iter(inputs.values())), secrets_in_fields(inputs)].concat()
    }

    /// The run's stored inputs, as they may be shown.
    pub(crate) fn shown(&self, inputs: Map<String, Value>) -> Map<String, Value> {
        Secrets::default().with(self.secrets_in(&inputs)).redact_fields(inputs)
    }
}
