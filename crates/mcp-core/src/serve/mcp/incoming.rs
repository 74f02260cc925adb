//! Measures a JSON message as its bytes arrive, so that one past a limit is refused without being parsed or kept.

use rmcp::{
    ErrorData,
    model::{RequestId, ServerJsonRpcMessage, ServerResult},
};
use serde::Deserialize;

use crate::{Error, MAX_MESSAGE_BYTES, Result, contract::message_limits::Shape};

/// One message, or as much of it as has arrived.
#[derive(Default)]
pub(crate) struct Incoming {
    bytes: Vec<u8>,
    shape: Shape,
}

/// What a message says outside its parameters, which is enough to answer it.
#[derive(Deserialize)]
pub(crate) struct Envelope {
    pub(crate) id: RequestId,
    pub(crate) method: Option<String>,
}

impl Incoming {
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.shape.measure(piece);
        if self.shape.length <= MAX_MESSAGE_BYTES {
            self.bytes.extend_from_slice(piece);
        } else {
            self.bytes = Vec::new();
        }
    }

    pub(crate) fn length(&self) -> usize {
        self.shape.length
    }

    /// The whole message, unless it is past a limit.
    pub(crate) fn take(&mut self) -> Result<Vec<u8>> {
        self.shape.check().map(|()| std::mem::take(&mut self.bytes))
    }

    /// `None` for a notification, and for what is no JSON-RPC.
    pub(crate) fn envelope(&self) -> Option<Envelope> {
        serde_json::from_slice(without_byte_order_mark(&self.shape.outline)).ok()
    }
}

impl Envelope {
    pub(crate) fn is_tool_call(&self) -> bool {
        self.method.as_deref() == Some("tools/call")
    }

    /// A tool call is answered with a tool's error, which the model can read and act on.
    pub(crate) fn refuse(self, error: &Error) -> ServerJsonRpcMessage {
        if self.is_tool_call() {
            return ServerJsonRpcMessage::response(ServerResult::CallToolResult(super::failure(error)), self.id);
        }
        ServerJsonRpcMessage::error(protocol_error(error), Some(self.id))
    }
}

pub(super) fn protocol_error(error: &Error) -> ErrorData {
    ErrorData::invalid_request(error.to_string(), Some(error.to_json()))
}

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::message_limits::{MAX_LEVELS, MAX_VALUES};

    /// In pieces of three bytes, so that escapes and strings are cut apart.
    fn call_with(params: &str) -> Incoming {
        let mut incoming = Incoming::default();
        let message = format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":"a\"}}"}}"#);
        message.as_bytes().chunks(3).for_each(|piece| incoming.push(piece));
        incoming
    }

    #[test]
    fn a_message_past_a_limit_is_refused_and_can_still_be_answered() {
        for (params, words) in [
            (format!("[\"{}\"]", "a".repeat(MAX_MESSAGE_BYTES)), "16 MiB"),
            ("[".repeat(MAX_LEVELS) + &"]".repeat(MAX_LEVELS), "64 levels"),
            (format!("[{}0]", "0,".repeat(MAX_VALUES)), "200000 values"),
        ] {
            let mut incoming = call_with(&params);
            assert!(incoming.take().unwrap_err().message().contains(words), "{words}");
            assert_eq!(incoming.envelope().unwrap().id, RequestId::String("a\"}".into()));
        }
    }

    #[test]
    fn what_stands_in_a_string_counts_for_nothing() {
        let params = format!(r#"["\\", "\"{}"]"#, "[{,".repeat(MAX_VALUES));
        assert!(serde_json::from_slice::<serde_json::Value>(&call_with(&params).take().unwrap()).is_ok());
    }
}
