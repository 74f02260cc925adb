//! Calls that leave this process: to other MCP servers, language models and agent programs. It knows nothing of the
//! store, or of how this server is served.

#[cfg(feature = "agents")]
#[doc(hidden)]
pub mod agents;
#[cfg(any(feature = "client", feature = "embeddings", feature = "model"))]
pub(crate) mod http_client;
#[cfg(feature = "model")]
pub mod llm;
#[cfg(feature = "client")]
pub mod mcp_client;
