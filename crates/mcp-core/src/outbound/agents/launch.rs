//! All that an agent program is started with.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::Refusal;
use crate::system::{child::Program, platform, settings};

/// A prepared start. Keep it until the program has ended, since it owns the files that the program is given.
pub struct Launch {
    /// The program and all its arguments.
    pub command: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    /// Where the program starts, if that must not be the folder that it works on.
    pub(super) folder: Option<PathBuf>,
    stdin: String,
    files: Option<TempDir>,
}

impl Launch {
    /// Gives `program`, which was made from [`command`](Self::command), the rest. Call it after setting the folder.
    pub fn apply(&self, program: Program) -> Program {
        // Claude Code refuses to start while this says that it is inside another session.
        let program = program.env_remove("CLAUDECODE").envs(self.env.iter().cloned());
        self.folder.iter().fold(program.stdin(self.stdin.as_str()), Program::current_dir)
    }

    pub(super) fn new(command: &[String], stdin: String) -> Self {
        Self { command: command.to_vec(), env: Vec::new(), folder: None, stdin, files: None }
    }

    pub(super) fn add(&mut self, words: impl IntoIterator<Item = impl Into<String>>) {
        self.command.extend(words.into_iter().map(Into::into));
    }

    /// Writes the launch's one file into a new private folder, and gives its path.
    pub(super) fn write(&mut self, name: &str, text: &str) -> Result<PathBuf, Refusal> {
        // Not in the system's temporary folder: programs look for settings in the folders above theirs, and anyone
        // can write there.
        let parent = settings::cache_folder().map_err(|error| Refusal::new("command", error.message(), "Set HOME."))?;
        let parent = parent.join("agents");
        let mut write = || {
            platform::create_private_folder(&parent)?;
            let path = self.files.insert(tempfile::tempdir_in(&parent)?).path().join(name);
            fs::write(&path, text).map(|()| path)
        };
        write().map_err(|cause| {
            let message = format!("The agent's settings cannot be written in {}: {cause}.", parent.display());
            Refusal::new("command", message, "Make that folder writable, or set XDG_CACHE_HOME.")
        })
    }
}

/// Reads a settings file of the program's user. One that does not exist counts as empty.
pub(super) fn read_settings<T: Default>(
    path: Option<&Path>,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Refusal> {
    let Some(path) = path else { return Ok(T::default()) };
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        text => text.map_err(|cause| cause.to_string()).and_then(|text| parse(&text)).map_err(|cause| {
            Refusal::new("command", format!("{} cannot be read: {cause}.", path.display()), "Mend that file.")
        }),
    }
}
