//! Job objects that end with this process, and processes that outlive it, on Windows.

use std::ffi::OsStr;
use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use win32job::{ExtendedLimitInfo, Job};

/// A child with all that it starts. The system kills them when the job's handle closes: on drop, or at our death.
#[derive(Debug)]
pub(crate) struct ProcessGroup(Job);

impl ProcessGroup {
    /// Makes an empty group.
    pub(crate) fn new() -> io::Result<Self> {
        let mut limits = ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close().limit_breakaway_ok();
        Job::create_with_limit_info(&limits).map(Self).map_err(io::Error::other)
    }

    /// Starts the group's first process.
    pub(crate) fn spawn(&mut self, command: &mut tokio::process::Command) -> io::Result<tokio::process::Child> {
        let mut child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        let assigned = child.raw_handle().map_or(Ok(()), |handle| self.0.assign_process(handle as isize));
        match assigned {
            // A process that has already exited cannot join, and need not.
            Err(error) if child.try_wait()?.is_none() => Err(io::Error::other(error)),
            _ => Ok(child),
        }
    }

    /// Gives every member the chance to clean up and exit. Returns whether this platform can.
    pub(crate) fn ask_to_end(&self) -> bool {
        false
    }
}

/// Starts a process outside our console and, where the job around us allows it, outside that job.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(flags).spawn())
}

/// The program that runs shell scripts.
pub(crate) fn shell() -> &'static str {
    "cmd.exe"
}

/// Hands a script to [`shell`], which does not undo the usual quoting of arguments.
pub(crate) fn pass_script(command: &mut Command, script: &OsStr) {
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{}\"", script.display()));
}

/// The signal that ended a process: never one on Windows.
pub(crate) fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
