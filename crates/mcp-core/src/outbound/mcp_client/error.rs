//! Why an MCP server could not be reached or asked.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::{
    outbound::http_client,
    system::child::{ChildError, Ending},
};

/// A request got no result. A tool that ran and failed is no error: see [`ToolReply`](super::ToolReply).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The address, a header or the arguments are unusable.
    #[error("{0}")]
    Invalid(String),
    /// The server's program could not be started.
    #[error(transparent)]
    Start(#[from] ChildError),
    /// The server's program ended while we needed it.
    #[error("The MCP server {ending} before it answered. {last_words}")]
    #[non_exhaustive]
    Ended {
        /// How it ended.
        ending: Ending,
        /// The end of its stderr.
        last_words: String,
    },
    /// The server wants a token, or another one.
    #[error("The MCP server refused our credentials. Give a valid bearer token.")]
    Unauthorized,
    /// The connection could not be made, or broke.
    #[error("The connection to the MCP server failed: {0}")]
    Connection(String),
    /// The server did not finish the handshake in time.
    #[error("The MCP server did not answer within {0:?}. Check that it speaks MCP.")]
    TimedOut(Duration),
    /// The server answered with a JSON-RPC error, as it does for a tool that it does not have.
    #[error("The MCP server answered with error {code}: {message}")]
    #[non_exhaustive]
    Rpc {
        /// The JSON-RPC code.
        code: i32,
        /// The server's own words.
        message: String,
    },
    /// The server's answer broke the protocol.
    #[error("The MCP server's answer is unusable: {0}")]
    Protocol(String),
    /// The call was cancelled.
    #[error("The call was cancelled.")]
    Cancelled,
}

impl ClientError {
    pub(super) fn of_handshake(error: ClientInitializeError) -> Self {
        match error {
            _ if error.is_authorization_required() => Self::Unauthorized,
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::of_handshake(*fallback),
            ClientInitializeError::JsonRpcError(error) => Self::of_rpc(error),
            ClientInitializeError::TransportError { error, .. } => Self::of_transport(&error),
            ClientInitializeError::ConnectionClosed(_) => Self::closed(),
            other => Self::Protocol(other.to_string()),
        }
    }

    pub(super) fn of_request(error: ServiceError) -> Self {
        match error {
            _ if error.is_authorization_required() => Self::Unauthorized,
            ServiceError::McpError(error) => Self::of_rpc(error),
            ServiceError::TransportSend(error) => Self::of_transport(&error),
            ServiceError::TransportClosed => Self::closed(),
            ServiceError::Cancelled { .. } => Self::Cancelled,
            other => Self::Protocol(other.to_string()),
        }
    }

    fn of_rpc(error: ErrorData) -> Self {
        Self::Rpc { code: error.code.0, message: error.message.into_owned() }
    }

    fn of_transport(error: &DynamicTransportError) -> Self {
        Self::Connection(match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::Client(error)) => http_client::root_cause(error),
            _ => error.error.to_string(),
        })
    }

    fn closed() -> Self {
        Self::Connection("the server hung up".into())
    }
}
