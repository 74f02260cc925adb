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

pub mod codes;
mod domain;
#[cfg(feature = "files")]
pub mod files;
mod front;
pub mod roles;
mod rules;
mod service;
mod settings;
mod store;
mod text;
mod vocabulary;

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

pub use domain::brief::{Author, Brief, Citation, NotedContradiction, NotedSide, Precedent};
pub use domain::contradiction::{Contradiction, ContradictionSide, Resolution};
pub use domain::decision::{Amendment, AmendmentKind, Decision, DecisionStatus, HumanDecision, ReviewReason, Trouble};
pub use domain::fact::{
    Fact, FactStatus, InvalidPredicate, Modality, Predicate, ProposedFact, Quantity, SubjectType, Value,
};
pub use domain::figure::{
    Breakdown, BreakdownRow, CheckedClaim, Condition, ConditionTest, Figure, GroupOrder, Operation, PlanAggregate,
    PlanOperand, PlanOperation, Verdict,
};
pub use domain::item::{Item, ItemResult, ItemStatus, MAX_BODY_BYTES, MAX_ITEMS, ModelFacts, RejectedFact, UnreadFile};
pub use domain::ladder::{Ladder, SignalStatus};
pub use domain::passage::Span;
pub use domain::source::SourceType;
pub use domain::source::doubts::{AmbiguousDate, UnknownSpeaker};
pub use domain::table::Scenario;
pub use domain::time::{DateOrder, InvalidPeriod, Period};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use front::cli;
pub use service::{
    AmendDecision, Amended, Ask, Asked, Brain, Contradictions, CorrectFact, Corrected, Decisions, Entities, Entity,
    Excerpt, Facts, ForgetSource, Forgotten, GetContradictions, GetSource, Inbox, IngestItems, Ingested, LogDecision,
    Logged, MergeEntities, Merged, QueryDecisions, QueryEntities, QueryFacts, QuerySignals, QuerySources,
    ResolveContradiction, Resolved, Signal, Signals, Source, SourceText, Sources,
};
pub use service::{
    Calculate, Calculated, CalculatedGroup, CheckText, CheckedText, FoundTable, QueryTables, TableColumn, TableKind,
    Tables,
};
pub use service::{CompanySettings, DateSource, Dated, Reread, RereadSources, Setting, Undo, Undone, UpdateSettings};
#[cfg(feature = "files")]
pub use service::{IngestPaths, IngestedPaths};
pub use service::{QuerySpeakers, SetTeamMember, Speakers, TeamAnswer, TeamMemberSet};
pub use settings::{Config, Settings};
