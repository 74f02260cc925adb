//! The brain as a library. Each method checks the caller's role itself, so no front end can forget to.

mod ask;
mod browse;
mod calculate;
mod changes;
mod check;
mod curate;
mod decide;
mod group_view;
mod health;
mod ingest;
mod profile;
mod records;

use std::sync::Arc;

use mcp_core::Result;
use mcp_core::search::{Index, Reranker};
use mcp_core::store::{Store, Transaction};

pub use ask::{Ask, Asked};
pub use browse::contradictions::{Contradictions, GetContradictions};
pub use browse::decisions::{Decisions, Inbox, QueryDecisions};
pub use browse::entities::{Entities, Entity, QueryEntities};
pub use browse::facts::{Facts, QueryFacts};
#[cfg(feature = "web")]
pub(crate) use browse::history::{MetricHistory, Point, Series};
pub use browse::signals::{QuerySignals, Signal, Signals};
pub use browse::sources::{Excerpt, GetSource, QuerySources, Source, SourceText, Sources};
pub use browse::tables::{FoundTable, QueryTables, TableColumn, TableKind, Tables};
pub use calculate::{Calculate, Calculated, CalculatedGroup};
pub use check::{CheckText, CheckedText};
pub use curate::corrections::{CorrectFact, Corrected};
pub use curate::dating::{DateSource, Dated};
pub use curate::forget::{ForgetSource, Forgotten};
pub use curate::merges::{MergeEntities, Merged};
pub use curate::resolutions::{ResolveContradiction, Resolved};
pub use curate::speakers::{QuerySpeakers, SetTeamMember, Speakers, TeamAnswer, TeamMemberSet};
pub use curate::undo::{Undo, Undone};
pub use decide::verdicts::{AmendDecision, Amended, LogDecision, Logged};
#[cfg(feature = "files")]
pub use ingest::files::{IngestPaths, IngestedPaths};
pub use ingest::reread::{Reread, RereadSources};
pub use ingest::{IngestItems, Ingested};
#[cfg(feature = "web")]
pub(crate) use ingest::{files::Policy, uploads::Upload};
pub use profile::{CompanySettings, Setting, UpdateSettings};

#[cfg(feature = "web")]
use crate::domain::fact::Predicate;
use crate::roles::{CONFIGURE, CORRECT, FINALIZE, INGEST, READ};
use crate::settings::{Config, Settings};
use crate::vocabulary::Vocabulary;

/// The scope of the brain's writes, and the topic on which they are announced.
const SCOPE: &str = "brain";

/// The search index's collections.
const PASSAGES: &str = "passages";
const FACTS: &str = "facts";
const TABLES: &str = "tables";
const DECISIONS: &str = "decisions";
const PRECEDENTS: &str = "precedents";

/// The label of stored replies that hold entities' names, which may have come from any source.
const NAMES_LABEL: &str = "names";

/// A company's memory. Clones share one store.
#[derive(Clone)]
pub struct Brain {
    store: Store,
    index: Index,
    reranker: Reranker,
    settings: Arc<Settings>,
    profiles: Arc<profile::Profiles>,
    has_caught_up: Arc<tokio::sync::OnceCell<()>>,
    vocabulary: Vocabulary,
    #[cfg(feature = "model")]
    llm: Option<mcp_core::model::Model>,
}

impl Brain {
    /// Opens the store, creating it if need be.
    pub async fn open(config: Config) -> Result<Self> {
        let (fixed, vocabulary) = config.settings.for_reading()?;
        let store = Store::open(&config.db, crate::store::SCHEMA).await?;
        let index = Index::open(&store, &config.settings.search()).await?;
        let brain = Self {
            #[cfg(feature = "model")]
            llm: config.settings.model.clone().map(mcp_core::model::Model::new),
            store,
            index,
            reranker: Reranker::new(&config.settings.search())?,
            settings: Arc::new(config.settings),
            profiles: Arc::new(profile::Profiles::new(fixed)),
            has_caught_up: Arc::default(),
            vocabulary,
        };
        brain.fresh_profile(&mut brain.store.read().await?).await?;
        Ok(brain)
    }

    /// Closes the store's connections, which leaves a SQLite store as one file.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// Does a server's upkeep until `caller` is cancelled: it embeds the texts that wait, reads sources again when the
    /// rules or settings have changed, and keeps the watched folder ingested.
    pub(crate) async fn keep_up(&self, caller: &mcp_core::Caller) {
        self.index.embed_in_background();
        self.reranker.fetch_in_background();
        #[cfg(feature = "files")]
        tokio::join!(self.keep_reading(caller), self.watch(caller));
        #[cfg(not(feature = "files"))]
        self.keep_reading(caller).await;
    }

    /// The store, for the commands and pages that every server shares, such as `export`.
    pub(crate) fn shared_store(&self) -> &Store {
        &self.store
    }

    #[cfg(feature = "web")]
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A predicate's name for people, such as "gross margin".
    #[cfg(feature = "web")]
    pub(crate) fn full_label(&self, predicate: &Predicate) -> String {
        self.vocabulary.full_label(predicate)
    }

    /// The predicates that the vocabulary declares.
    #[cfg(feature = "web")]
    pub(crate) fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.vocabulary.predicates()
    }

    /// The only values that a predicate can have, if it has such.
    #[cfg(feature = "web")]
    pub(crate) fn stages(&self, predicate: &Predicate) -> Vec<String> {
        self.vocabulary.stages(predicate)
    }

    /// Why a predicate cannot have a value, if it cannot: "cannot be below 0".
    #[cfg(feature = "web")]
    pub(crate) fn impossibility(&self, predicate: &Predicate, value: &crate::domain::fact::Value) -> Option<String> {
        self.vocabulary.impossibility(predicate, value)
    }

    fn has_llm(&self) -> bool {
        #[cfg(feature = "model")]
        return self.llm.is_some();
        #[cfg(not(feature = "model"))]
        false
    }

    /// All writes take turns, since any fact may affect any group, signal or decision.
    async fn write(&self) -> Result<Transaction> {
        let mut transaction = self.store.write(SCOPE).await?;
        transaction.notify(SCOPE);
        Ok(transaction)
    }
}

impl std::fmt::Debug for Brain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Brain").field("store", &self.store).finish_non_exhaustive()
    }
}

/// The label of the stored replies that quote a source, by which forgetting the source erases them.
fn source_label(number: i64) -> String {
    format!("source:{number}")
}
