//! A company's memory as typed, quoted facts, with cited answers and signed decisions.
//!
//! ```
//! use decision_brain::{Ask, Brain, Caller, Config, Embeddings, IngestItems, Item, SourceType};
//!
//! # #[tokio::main] async fn main() -> decision_brain::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! let mut config = Config::new(folder.path().join("brain.db"));
//! config.settings.embeddings = Embeddings::Off;
//! let (brain, owner) = (Brain::open(config).await?, Caller::owner());
//! let note = Item::new(SourceType::Note, "finance.md", "We have 18 months of runway.").dated("2026-03-02");
//! brain.ingest_items(&owner, IngestItems::new([note])).await?;
//! let brief = brain.ask(&owner, Ask::new("What is our runway?")).await?.brief;
//! assert_eq!(brief.citations[0].quote, "We have 18 months of runway.");
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `embeddings` | Search by meaning |
//! | `files` | Reading files and folders |
//! | `model` | A model that proposes facts and words briefs |
//! | `web` | The web pages |
//! | `cli` (default) | All of these, and the binary |

mod brief;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod codes;
mod contradiction;
mod decision;
mod document;
mod extract;
mod fact;
#[cfg(feature = "files")]
pub mod files;
mod gate;
mod item;
mod key;
mod language;
mod layout;
#[cfg(feature = "model")]
mod model;
mod moment;
mod names;
mod overlap;
mod passage;
mod reconcile;
pub mod roles;
mod server;
mod service;
mod settings;
#[cfg(feature = "web")]
mod snippet;
mod store;
mod tools;
mod vocabulary;
#[cfg(feature = "web")]
mod web;

/// The crate that this one is built on, for serving it: `mcp_core::Server`, `serve_stdio` and `web::router`.
pub use mcp_core;
#[cfg(feature = "model")]
pub use mcp_core::model::{ApiSettings, CommandSettings, ModelSettings, Provider, Route};
pub use mcp_core::page::{Cursor, Limit, Paging};
pub use mcp_core::search::{Embeddings, Mode};
pub use mcp_core::settings::SettingsFile;
pub use mcp_core::store::Location;
pub use mcp_core::{
    Caller, CancellationToken, Checked, Code, Confirm, ConfirmedVia, Error, ErrorCategory, IdempotencyKey, Progress,
    Result,
};
pub use uuid::Uuid;

pub use brief::{Author, Brief, Citation, NotedContradiction, NotedSide, Precedent};
pub use contradiction::{Contradiction, ContradictionSide, Resolution};
pub use decision::{Amendment, AmendmentKind, Decision, DecisionStatus, HumanDecision, ReviewReason, Trouble};
pub use document::SourceType;
pub use fact::{
    Fact, FactStatus, InvalidPeriod, InvalidPredicate, Modality, Period, Predicate, ProposedFact, Quantity, Span,
    SubjectType, Value,
};
pub use item::{Item, ItemResult, ItemStatus, MAX_BODY_BYTES, MAX_ITEMS, ModelFacts, RejectedFact, UnreadFile};
pub use reconcile::ladder::{Ladder, SignalStatus};
pub use service::Brain;
pub use service::ask::{Ask, Asked};
pub use service::contradictions::{Contradictions, GetContradictions};
pub use service::corrections::{CorrectFact, Corrected};
pub use service::decisions::{Decisions, Inbox, QueryDecisions};
pub use service::entities::{Entities, Entity, QueryEntities};
pub use service::facts::{Facts, QueryFacts};
#[cfg(feature = "files")]
pub use service::files::{IngestPaths, IngestedPaths};
pub use service::forget::{ForgetSource, Forgotten};
pub use service::ingest::{IngestItems, Ingested};
pub use service::merges::{MergeEntities, Merged};
pub use service::resolutions::{ResolveContradiction, Resolved};
pub use service::signals::{QuerySignals, Signal, Signals};
pub use service::sources::{Excerpt, GetSource, QuerySources, Source, SourceText, Sources};
pub use service::verdicts::{AmendDecision, Amended, LogDecision, Logged};
pub use settings::{Config, Settings};
