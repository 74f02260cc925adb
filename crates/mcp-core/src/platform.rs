//! The only code that differs between operating systems.

#[cfg(unix)]
mod unix_processes;
#[cfg(unix)]
mod unix_watcher;
#[cfg(windows)]
mod windows_processes;

#[cfg(unix)]
pub(crate) use unix_processes::{ProcessGroup, pass_script, shell, signal_of, spawn_detached};
#[cfg(windows)]
pub(crate) use windows_processes::{ProcessGroup, pass_script, shell, signal_of, spawn_detached};
