//! The only code that differs between operating systems. It does not know what its files and processes are for.

mod files;
mod this_process;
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

pub use files::create_private_folder;
pub(crate) use files::{create_private_file, has_no_room, is_open_to_others};
#[cfg(feature = "testing")]
pub(crate) use this_process::is_root;
#[cfg(feature = "testing")]
pub use this_process::run_unprivileged;
pub use this_process::{allow_many_open_files, stop_requested};
