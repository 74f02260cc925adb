//! A stage's `lock` between runs on one machine. Within a run, the scheduler sees to it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use mcp_core::{CancellationToken, digest, platform};

const POLL: Duration = Duration::from_millis(25);

/// Waits for the project's lock `name`, and gives `None` if `cancellation` fires first. The lock is held until the file
/// is dropped or the process dies.
pub(crate) async fn acquire(
    folder: &Path,
    project: &str,
    name: &str,
    cancellation: &CancellationToken,
) -> io::Result<Option<File>> {
    platform::create_private_folder(folder)?;
    let file = File::create(folder.join(digest::fingerprint(&(project, name))))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        if cancellation.run_until_cancelled(tokio::time::sleep(POLL)).await.is_none() {
            return Ok(None);
        }
    }
}
