//! Tells whether a run's owner on this machine is alive, by a file lock that the system frees when a process dies.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use mcp_core::{Result, platform};

use super::Workspace;

/// A file that the owner keeps locked for as long as it has the run.
#[derive(Debug)]
pub(crate) struct LivenessLock {
    path: PathBuf,
    _lock: File,
}

impl Workspace {
    pub(crate) fn lock_liveness(&self, run: &str, owner: &str) -> Result<LivenessLock> {
        let path = self.work_folder.scratch(run).join(owner);
        let lock = platform::create_private_folder(&self.work_folder.scratch(run))
            .and_then(|()| File::create(&path))
            .and_then(|file| file.lock().map(|()| file));
        Ok(LivenessLock { _lock: lock.map_err(|cause| self.work_folder.unusable(&cause))?, path })
    }

    /// Only meaningful if the workspace [is on this machine](Self::is_here).
    pub(crate) fn is_owner_alive(&self, run: &str, owner: &str) -> bool {
        let file = File::open(self.work_folder.scratch(run).join(owner));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl LivenessLock {
    /// Removes what earlier owners left behind when they died.
    pub(crate) fn remove_leftovers(&self) {
        let files = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        files.map(|file| file.path()).filter(|path| *path != self.path).for_each(|path| drop(fs::remove_file(path)));
    }
}

impl Drop for LivenessLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // This fails, as it should, if the next owner already has files there.
        let _ = self.path.parent().map(fs::remove_dir);
    }
}
