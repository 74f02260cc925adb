//! The brain as a library. Each method checks the caller's role itself, so no front end can forget to.

pub(crate) mod ask;
pub(crate) mod browse;
mod changes;
pub(crate) mod curate;
pub(crate) mod decide;
mod group_view;
pub(crate) mod ingest;

use std::sync::Arc;

use mcp_core::Result;
use mcp_core::search::Index;
use mcp_core::store::{Store, Transaction};

use crate::domain::fact::Predicate;
use crate::roles::{CORRECT, FINALIZE, INGEST, READ};
use crate::settings::{Config, Settings};
use crate::vocabulary::{Definition, ValueType, Vocabulary};

/// The scope of the brain's writes, and the topic on which they are announced.
const SCOPE: &str = "brain";

/// The search index's collections.
const PASSAGES: &str = "passages";
const FACTS: &str = "facts";
const DECISIONS: &str = "decisions";
const PRECEDENTS: &str = "precedents";

/// The label of stored replies that hold entities' names, which may have come from any source.
const NAMES_LABEL: &str = "names";

/// A company's memory. Clones share one store.
#[derive(Clone)]
pub struct Brain {
    pub(crate) store: Store,
    pub(crate) index: Index,
    pub(crate) settings: Arc<Settings>,
    pub(crate) vocabulary: Vocabulary,
    #[cfg(feature = "model")]
    llm: Option<mcp_core::model::Model>,
}

impl Brain {
    /// Opens the store, creating it if need be.
    pub async fn open(mut config: Config) -> Result<Self> {
        config.settings.check()?;
        let vocabulary = config.settings.load_vocabulary()?;
        let store = Store::open(&config.db, crate::store::SCHEMA).await?;
        if config.settings.venture().is_none() {
            config.settings.venture = crate::store::settings::venture(&mut store.read().await?).await?;
        }
        let index = Index::open(&store, &config.settings.search()).await?;
        Ok(Self {
            #[cfg(feature = "model")]
            llm: config.settings.model.clone().map(mcp_core::model::Model::new),
            store,
            index,
            settings: Arc::new(config.settings),
            vocabulary,
        })
    }

    /// Closes the store's connections, which leaves a SQLite store as one file.
    pub async fn close(&self) {
        self.store.close().await;
    }

    fn has_llm(&self) -> bool {
        #[cfg(feature = "model")]
        return self.llm.is_some();
        #[cfg(not(feature = "model"))]
        false
    }

    /// All writes take turns, since any fact may bear on any group, signal or decision.
    async fn write(&self) -> Result<Transaction> {
        let mut transaction = self.store.write(SCOPE).await?;
        transaction.notify(SCOPE);
        Ok(transaction)
    }

    /// A predicate's definition, or a harmless one if the vocabulary has since dropped it.
    pub(crate) fn definition(&self, predicate: &Predicate) -> Definition {
        self.vocabulary.definition(predicate).unwrap_or_else(|| Definition {
            label: predicate.topic().replace('_', " "),
            value_type: ValueType::Text,
            holds_many: true,
            tolerance: 0.2,
            is_flow: false,
            categories: Vec::new(),
        })
    }

    /// A predicate's name in a sentence that does not otherwise say its family: "price objection", "gross margin".
    pub(crate) fn full_label(&self, predicate: &Predicate) -> String {
        let Definition { label, holds_many, value_type, .. } = self.definition(predicate);
        let family = predicate.family().replace('_', " ");
        let is_topic = holds_many && value_type == ValueType::Text && !matches!(predicate.family(), "team" | "runway");
        match predicate.topic() {
            "other" if is_topic => family,
            _ if is_topic && !label.contains(&family) => format!("{family} ({label})"),
            _ => label,
        }
    }
}

impl std::fmt::Debug for Brain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Brain").field("store", &self.store).finish_non_exhaustive()
    }
}

/// The label under which a stored reply is erased with a source.
fn source_label(number: i64) -> String {
    format!("source:{number}")
}
