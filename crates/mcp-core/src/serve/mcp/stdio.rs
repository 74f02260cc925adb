//! Reads messages from standard input, and answers each request that it cannot pass on.
//!
//! rmcp's own reader drops in silence a line that is too long, too deep or badly escaped, and its sender then waits for
//! ever.

use std::{
    io,
    mem::take,
    sync::{Arc, OnceLock},
};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{
        Transport,
        async_rw::AsyncRwTransport,
        io::{StdioReader, StdioWriter, stdio_pipes},
    },
};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Empty},
    task::JoinHandle,
};

use super::incoming::{Envelope, Incoming, protocol_error, without_byte_order_mark};
use crate::{CancellationToken, Error, Result, codes};

/// `receive` may be dropped at any wait and called again, so all that it has under way is kept here.
pub(super) struct Stdio {
    input: BufReader<StdioReader>,
    output: AsyncRwTransport<RoleServer, Empty, StdioWriter>,
    line: Incoming,
    refusal: Option<JoinHandle<io::Result<()>>>,
    shutdown: Arc<Shutdown>,
}

/// Stops the server once a reply cannot be written, since it would go on acting and nobody would hear of it.
pub(super) struct Shutdown {
    pub(super) stop: CancellationToken,
    /// Set by the first write that fails: to `None` if the client has only gone away.
    pub(super) failure: OnceLock<Option<Error>>,
}

impl Stdio {
    pub(super) fn new(shutdown: Arc<Shutdown>) -> Self {
        let (input, output) = stdio_pipes();
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            output: AsyncRwTransport::new(tokio::io::empty(), output),
            line: Incoming::default(),
            refusal: None,
            shutdown,
        }
    }

    /// The last line needs no line break.
    async fn next_line(&mut self) -> Option<Incoming> {
        loop {
            let arrived = self.input.fill_buf().await.ok()?;
            let Some(piece) = arrived.split_inclusive(|byte| *byte == b'\n').next() else {
                return Some(take(&mut self.line)).filter(|line| line.length() > 0);
            };
            let (length, is_whole) = (piece.len(), piece.ends_with(b"\n"));
            self.line.push(piece);
            self.input.consume(length);
            if is_whole {
                return Some(take(&mut self.line));
            }
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (sending, shutdown) = (self.output.send(message), self.shutdown.clone());
        async move {
            sending.await.inspect_err(|cause| {
                let _ = shutdown.failure.set(Error::of_output(cause));
                shutdown.stop.cancel();
            })
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusal) = &mut self.refusal {
                let sent = refusal.await;
                self.refusal = None;
                sent.ok()?.ok()?;
            }
            let mut line = self.next_line().await?;
            let error = match line.take().and_then(|bytes| parse(&bytes)) {
                Ok(message) => return Some(message),
                Err(error) => error,
            };
            match line.envelope() {
                // The answer to a question of ours, for which a tool is waiting.
                Some(Envelope { id, method: None }) => {
                    return Some(ClientJsonRpcMessage::error(protocol_error(&error), Some(id)));
                }
                Some(request) => self.refusal = Some(tokio::spawn(self.send(request.refuse(&error)))),
                None => tracing::debug!(code = error.code(), "a line that is no request was passed over"),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage> {
    serde_json::from_slice(without_byte_order_mark(line)).map_err(|fault| {
        // A complaint about the message's form would quote it.
        let cause = if fault.is_data() { "it is not a JSON-RPC 2.0 message".into() } else { fault.to_string() };
        let recovery = "Send one line of JSON in UTF-8, with no half of a surrogate pair and no infinite number.";
        Error::new(codes::INVALID_ARGUMENT, format!("The message cannot be read: {cause}."), recovery)
    })
}
