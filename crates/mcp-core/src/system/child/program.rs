//! Describes a program to run, and starts it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fmt, io};

use tokio_util::sync::CancellationToken;

use super::{ChildError, Output, Running};
use crate::system::platform::{self, ProcessGroup};

/// A program with its arguments, environment, input and limits. It inherits our environment and working folder.
#[derive(Clone)]
#[must_use]
pub struct Program {
    executable: OsString,
    script: Option<OsString>,
    args: Vec<OsString>,
    env: BTreeMap<OsString, Option<OsString>>,
    folder: Option<PathBuf>,
    pub(super) stdin: Vec<u8>,
    pub(super) time_limit: Option<Duration>,
    pub(super) cancellation: CancellationToken,
    pub(super) max_stdout: Option<usize>,
}

impl Program {
    /// How much of stdout is kept unless [`max_stdout`](Self::max_stdout) says otherwise: 8 MiB.
    pub const DEFAULT_MAX_STDOUT: usize = 8 << 20;

    /// A program by name, looked up on its own `PATH`, or by path, relative to its own working folder.
    pub fn new(executable: impl AsRef<OsStr>) -> Self {
        Self {
            executable: executable.as_ref().into(),
            script: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            folder: None,
            stdin: Vec::new(),
            time_limit: None,
            cancellation: CancellationToken::new(),
            max_stdout: Some(Self::DEFAULT_MAX_STDOUT),
        }
    }

    /// A program and its arguments, as settings files list them. An empty list names a program that is never found.
    pub fn from_words(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut words = words.into_iter();
        words.next().map_or_else(|| Self::new(""), Self::new).args(words)
    }

    /// A script for `/bin/sh`, or for `cmd.exe` on Windows.
    pub fn shell(script: impl AsRef<OsStr>) -> Self {
        Self { script: Some(script.as_ref().into()), ..Self::new(platform::shell()) }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets an environment variable.
    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    /// Sets environment variables.
    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.env.extend(variables.into_iter().map(|(name, value)| (name.as_ref().into(), Some(value.as_ref().into()))));
        self
    }

    /// Keeps one of our environment variables from the program.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.as_ref().into(), None);
        self
    }

    /// Sets the working folder.
    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder = Some(folder.as_ref().into());
        self
    }

    /// Gives the program input of any size, which it is free not to read. Without this, its stdin is empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// Ends the program after this long. There is no limit by default.
    pub fn time_limit(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.time_limit = limit.into();
        self
    }

    /// Ends the program when the token fires.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.cancellation = token;
        self
    }

    /// Ends the program if it prints more than this on stdout.
    pub fn max_stdout(mut self, bytes: usize) -> Self {
        self.max_stdout = Some(bytes);
        self
    }

    /// Neither keeps nor limits stdout, for a caller that takes it from [`Running::next`].
    pub fn discard_stdout(mut self) -> Self {
        self.max_stdout = None;
        self
    }

    /// The program as it was named, for messages.
    pub fn name(&self) -> String {
        self.executable.to_string_lossy().into_owned()
    }

    /// The file that would run, if there is one.
    pub fn locate(&self) -> Option<PathBuf> {
        let search_path = self.env.get(OsStr::new("PATH")).cloned().unwrap_or_else(|| env::var_os("PATH"));
        let folder = std::path::absolute(self.folder.as_deref().unwrap_or(Path::new("."))).unwrap_or_default();
        which::which_in(&self.executable, search_path, folder).ok()
    }

    /// Runs the program to its end.
    pub async fn run(self) -> Result<Output, ChildError> {
        self.start()?.finish().await
    }

    /// Starts the program, for a caller that wants its output as it comes. Call this inside a tokio runtime.
    pub fn start(self) -> Result<Running, ChildError> {
        let stdin = if self.stdin.is_empty() { Stdio::null() } else { Stdio::piped() };
        let (child, group) = self.spawn(stdin)?;
        Ok(Running::new(self, child, group))
    }

    /// Starts a process that outlives this one, and returns its id.
    ///
    /// It has no input and no limits, and both of its output streams go to `log`, or nowhere.
    pub fn start_detached(self, log: Option<File>) -> Result<u32, ChildError> {
        let sink = || log.as_ref().map_or(Ok(Stdio::null()), |file| file.try_clone().map(Stdio::from));
        let start = || {
            let mut command = self.command();
            command.stdin(Stdio::null()).stdout(sink()?).stderr(sink()?);
            let mut child = while_file_is_busy(|| platform::spawn_detached(&mut command))?;
            let id = child.id();
            // Should it end first, it would stay defunct for as long as we live.
            std::thread::Builder::new().name("detached-child".into()).spawn(move || child.wait())?;
            Ok(id)
        };
        start().map_err(|cause| self.explain(cause))
    }

    /// Starts the program and hands over its stdout and stdin, for a caller that holds a conversation with it.
    #[cfg(feature = "client")]
    pub(crate) fn start_conversation(
        self,
    ) -> Result<(Running, (tokio::process::ChildStdout, tokio::process::ChildStdin)), ChildError> {
        let (mut child, group) = self.spawn(Stdio::piped())?;
        let pipes = child.stdout.take().zip(child.stdin.take());
        let pipes = pipes.ok_or_else(|| self.explain(io::ErrorKind::BrokenPipe.into()))?;
        Ok((Running::new(self, child, group), pipes))
    }

    fn spawn(&self, stdin: Stdio) -> Result<(tokio::process::Child, ProcessGroup), ChildError> {
        let mut group = ProcessGroup::new().map_err(|cause| ChildError::System { program: self.name(), cause })?;
        let mut command = tokio::process::Command::from(self.command());
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let child = while_file_is_busy(|| group.spawn(&mut command)).map_err(|cause| self.explain(cause))?;
        Ok((child, group))
    }

    fn command(&self) -> Command {
        // Given a full path, the standard library keeps to posix_spawn even under a changed PATH, and Windows finds
        // the `.cmd` files that npm installs.
        let mut command = Command::new(self.locate().unwrap_or_else(|| self.executable.clone().into()));
        if let Some(script) = &self.script {
            platform::pass_script(&mut command, script);
        }
        command.args(&self.args);
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    fn explain(&self, cause: io::Error) -> ChildError {
        let program = self.name();
        if let Some(folder) = self.folder.clone().filter(|folder| !folder.is_dir()) {
            return ChildError::NoFolder { folder };
        }
        if let Some((what, _)) = self.values().find(|(_, value)| value.as_encoded_bytes().contains(&0)) {
            return ChildError::NulByte { program, what };
        }
        let largest = self.values().max_by_key(|(_, value)| value.len());
        match (cause.kind(), largest) {
            (io::ErrorKind::ArgumentListTooLong, Some((what, value))) => {
                ChildError::TooLarge { program, what, bytes: value.len() }
            }
            (io::ErrorKind::NotFound, _) if self.locate().is_none() => ChildError::NotFound { program },
            // The file is there, so what is missing is the interpreter that it names.
            (io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied, _) => {
                ChildError::NotExecutable { program, cause }
            }
            _ => ChildError::System { program, cause },
        }
    }

    /// Every value that the system is handed, with words that name it.
    fn values(&self) -> impl Iterator<Item = (String, &OsString)> {
        let script = self.script.iter().map(|script| ("the script".to_owned(), script));
        let args = self.args.iter().zip(1..).map(|(arg, position)| (format!("argument {position}"), arg));
        let env = self.env.iter().filter_map(|(name, value)| {
            Some((format!("the environment variable {}", name.display()), value.as_ref()?))
        });
        script.chain(args).chain(env)
    }
}

/// Arguments, environment and input may hold secrets, so only the name shows.
impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("executable", &self.executable).finish_non_exhaustive()
    }
}

/// Retries on "text file busy". A child that another thread forks while a script is being written holds that file open
/// until it calls exec.
fn while_file_is_busy<T>(mut spawn: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..100 {
        match spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(10));
            }
            result => return result,
        }
    }
    spawn()
}
