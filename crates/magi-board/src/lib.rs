//! A lasting journal that agents and people post to and wait on, and a council of seats that votes in it. Votes are
//! counted in code, dissent is kept, and where there is no majority a person rules.
//!
//! ```
//! use magi_board::{Board, Caller, CastPosition, Config, GetDecision, Position, Ruling, StartDecision};
//!
//! # #[tokio::main] async fn main() -> magi_board::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! let board = Board::open(Config::new(folder.path().join("board.db"))).await?;
//! let owner = Caller::owner();
//! let id = board.start_decision(&owner, StartDecision::new("Ship on Friday?")).await?.decision_id;
//! for (seat, position) in [("melchior", Position::Yes), ("balthasar", Position::No), ("casper", Position::Yes)] {
//!     board.cast_position(&owner, CastPosition::new(id, position, "My reasons.").by(seat)).await?;
//! }
//! let dossier = board.get_decision(&owner, GetDecision::new(id)).await?;
//! assert_eq!(dossier.ruling, Some(Ruling::Yes));
//! assert_eq!(dossier.minority_report[0].head, "balthasar");
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `relay` | Running `command` and `api` heads in this process |
//! | `web` | The web pages |
//! | `embeddings` | Search by meaning |
//! | `cli` (default) | All three, and the binary |

pub mod codes;
mod front;
mod heads;
pub mod roles;
mod rules;
mod service;
mod settings;
mod store;

/// The crate that this one is built on, for serving it: `mcp_core::Server`, `serve_stdio` and `web::router`.
pub use mcp_core;
pub use mcp_core::page::{Cursor, Limit, Paging};
pub use mcp_core::search::{Embeddings, Mode};
pub use mcp_core::settings::SettingsFile;
pub use mcp_core::store::Location;
pub use mcp_core::{
    Caller, CancellationToken, Code, Confirm, ConfirmedVia, Error, ErrorCategory, IdempotencyKey, Progress, Result,
};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use front::cli;
pub use rules::decision::SeatType;
pub use rules::decision::dossier::{
    Absence, Arbitration, Cancellation, Dissent, Dossier, MindChange, RecordedPosition,
};
pub use rules::kind::Kind;
pub use rules::message::{Message, ThreadSummary};
pub use rules::position::{Action, Position, Protocol, Ruling, SplitReason, Status};
pub use rules::record::{Participation, Record, SeatRecord};
#[cfg(feature = "relay")]
pub use service::RelayScope;
pub use service::{
    Audit, Board, CancelDecision, Cancelled, Cast, CastPosition, Config, Council, Count, DecisionSummary, Decisions,
    Fault, Found, GetDecision, GetMessage, Hit, ListDecisions, ListThreads, MessageRange, PostMessage, Posted,
    ReadThread, SearchMessages, SeatInfo, StartDecision, Started, ThreadHead, ThreadPage, Threads, Unvouched,
    WaitMessages, Waited,
};
pub use settings::Settings;
