//! A server that runs as our child and speaks over its stdin and stdout.

use std::time::Duration;

use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::ClientError;
use crate::system::child::{ChildError, Output, Program};

/// Dropping this kills the server.
pub(super) struct ServerProcess {
    stop: CancellationToken,
    output: watch::Receiver<Option<Output>>,
    _follower: AbortOnDropHandle<()>,
}

impl ServerProcess {
    pub(super) fn start(program: Program) -> Result<(Self, (ChildStdout, ChildStdin)), ChildError> {
        let (mut running, pipes) = program.start_conversation()?;
        let stop = CancellationToken::new();
        let (report, output) = watch::channel(None);
        let stopped = stop.clone();
        let follower = tokio::spawn(async move {
            while let Some(Ok(Some(_stderr))) = stopped.run_until_cancelled(running.next()).await {}
            running.stop_after(Duration::ZERO);
            report.send_replace(running.finish().await.ok());
        });
        Ok((Self { stop, output, _follower: AbortOnDropHandle::new(follower) }, pipes))
    }

    /// Waits for the server to exit, and ends it if it takes longer than `patience`.
    pub(super) async fn end(self, patience: Duration) -> Option<Output> {
        let _ = tokio::time::timeout(patience, self.ended()).await;
        self.stop.cancel();
        self.ended().await
    }

    /// A broken pipe says little. If the server has ended, its exit code and stderr say why.
    pub(super) async fn explain(&self, error: ClientError) -> ClientError {
        if !matches!(error, ClientError::Connection(_)) {
            return error;
        }
        match tokio::time::timeout(Duration::from_secs(5), self.ended()).await {
            Ok(Some(output)) => ClientError::Ended { ending: output.ending, last_words: output.last_words() },
            _ => error,
        }
    }

    async fn ended(&self) -> Option<Output> {
        self.output.clone().wait_for(Option::is_some).await.ok()?.clone()
    }
}
