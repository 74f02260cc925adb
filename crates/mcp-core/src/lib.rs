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
//! | `embeddings` | Search by meaning |
//!
//! The hidden modules, and the features `agents` and `testing`, serve Cabinet's own crates and are no part of the API.

#[cfg(feature = "agents")]
#[doc(hidden)]
pub mod agents;
mod caller;
pub mod child;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "client")]
pub mod client;
pub mod clock;
mod confirmation;
#[doc(hidden)]
pub mod digest;
mod directions;
mod error;
#[doc(hidden)]
pub mod exact;
#[cfg(feature = "http")]
pub mod http;
#[cfg(any(feature = "client", feature = "embeddings", feature = "model"))]
mod http_client;
mod idempotency;
mod mcp;
mod metrics;
#[cfg(feature = "model")]
pub mod model;
mod named_enum;
pub mod page;
#[doc(hidden)]
pub mod platform;
pub mod search;
mod server;
pub mod settings;
#[doc(hidden)]
pub mod spelling;
pub mod store;
#[doc(hidden)]
pub mod terminal;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
pub mod token;
mod tool;
#[cfg(feature = "http")]
pub mod web;
#[doc(hidden)]
pub mod wording;

pub use caller::{Access, Caller, OWNER, Progress};
pub use clock::now;
pub use confirmation::{Confirm, ConfirmedVia};
pub use directions::Directions;
pub use error::{Code, Error, ErrorCategory, Result, codes};
pub use idempotency::{IdempotencyKey, Once};
pub use mcp::{MAX_MESSAGE_BYTES, serve_stdio};
pub use server::{About, Check, Health, Role, Server};
pub use tokio_util::sync::CancellationToken;
pub use tool::{Checked, Effect, Registry, Spec, Tool, arguments};
