//! Reads the logs of all a run's stages together, in the order in which they were written.

use mcp_core::{Caller, Result};

use crate::roles::WATCH;
use crate::run::Runner;
use crate::run::store::logs;
use crate::status::RunStatus;

/// The next lines of all a run's logs.
pub(crate) struct LogLines {
    /// Stages and what they printed, in order.
    pub(crate) pieces: Vec<(String, String)>,
    /// Pass it to the next call.
    pub(crate) position: u64,
    /// The run's status before they were read. If it is not running and there are no pieces, no more will come.
    pub(crate) status: RunStatus,
}

impl Runner {
    /// What the run's stages have printed after `position`, which is 0 at first.
    pub(crate) async fn log_lines(&self, caller: &Caller, id: &str, position: u64) -> Result<LogLines> {
        caller.require(WATCH)?;
        let run = self.find(caller, id).await?;
        let pieces = logs::after(&mut self.store().read().await?, &run.id, position).await?;
        let position = pieces.last().map_or(position, |piece| piece.number);
        let pieces = pieces.into_iter().map(|piece| (piece.stage, piece.content)).collect();
        Ok(LogLines { pieces, position, status: run.status })
    }
}
