//! The signals, limits and user of our own process.

/// Resolves at the first interrupt or request to terminate. On Unix they are caught from this call on.
#[cfg(unix)]
pub fn stop_requested() -> impl Future<Output = ()> + Send + 'static {
    use tokio::signal::unix::{SignalKind, signal};
    let caught = (signal(SignalKind::interrupt()), signal(SignalKind::terminate()));
    async move {
        let (Ok(mut interrupt), Ok(mut terminate)) = caught else { return std::future::pending().await };
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

/// Resolves at the first Ctrl-C.
#[cfg(not(unix))]
pub async fn stop_requested() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Raises the soft limit on open files as far as the system lets us.
pub fn allow_many_open_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        // macOS has no hard limit, yet refuses more than this.
        let current = limit.maximum.unwrap_or(10_240).min(65_536).max(limit.current.unwrap_or(u64::MAX));
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(current), ..limit });
    }
}

/// If we are root, hands `folder` to the user `nobody` and makes `command` run as that user. PostgreSQL will not run
/// as root, and root would not notice a file that cannot be written.
#[cfg(feature = "testing")]
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn run_unprivileged(command: &mut std::process::Command, folder: &std::path::Path) {
    #[cfg(unix)]
    if is_root() {
        use std::os::unix::process::CommandExt;
        const NOBODY: u32 = 65534;
        std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).expect("root can give a folder away");
        command.uid(NOBODY).gid(NOBODY);
    }
}

#[cfg(feature = "testing")]
pub(crate) fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}
