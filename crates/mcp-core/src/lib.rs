//! What Cabinet's MCP servers share. It knows no domain.
//!
//! A service implements [`Server`] and describes each [`Tool`] once. It can then be called in process through a
//! [`Registry`], served with [`serve_stdio`] or `http::router`, or made a whole binary with `cli::run`. It keeps its
//! data in a [`store::Store`], on SQLite or PostgreSQL.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `http` | Streamable HTTP, and the shell of the web pages |
//! | `cli` | The command line |
//! | `client` | Calling other MCP servers |
//! | `model` | Asking a model for JSON |
//! | `embeddings` | Search by meaning, and reranking |
//!
//! The hidden modules, and the features `agents` and `testing`, serve Cabinet's own crates and are no part of the API.

// The folders are layers; docs/architecture.md has their order. This file gives each public item its public path.
mod access;
mod contract;
mod error;
#[cfg(feature = "embeddings")]
mod neural;
mod outbound;
pub mod search;
mod serve;
pub mod store;
mod system;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod text;

pub use access::token;
pub use contract::paging as page;
#[cfg(feature = "model")]
pub use outbound::llm as model;
#[cfg(feature = "client")]
pub use outbound::mcp_client as client;
#[cfg(feature = "cli")]
pub use serve::cli;
#[cfg(feature = "http")]
pub use serve::{http, web};
pub use system::{child, clock, settings};

#[cfg(feature = "agents")]
#[doc(hidden)]
pub use outbound::agents;
#[doc(hidden)]
pub use system::{digest, platform};
#[doc(hidden)]
pub use text::{exact, spelling, terminal, wording};

pub use contract::{
    caller::{Access, Caller, OWNER, Progress},
    confirmation::{Confirm, ConfirmedVia},
    directions::Directions,
    idempotency::{IdempotencyKey, Once},
    message_limits::MAX_MESSAGE_BYTES,
    server::{About, Role, Server},
    tool::{Checked, Effect, Registry, Spec, Tool, arguments},
};
pub use error::{Code, Error, ErrorCategory, Result, codes};
pub use serve::mcp::serve_stdio;
pub use system::{
    clock::now,
    health::{Check, Health},
};
pub use tokio_util::sync::CancellationToken;
