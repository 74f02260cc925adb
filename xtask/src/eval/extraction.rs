//! How well decision-brain's rules read real documents, through its library with no language model.

pub(super) mod earnings_calls;
pub(super) mod false_remarks;
pub(super) mod founder_updates;
pub(super) mod precision;
pub(super) mod remarks;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use decision_brain::{Ask, Brain, Config, Fact, IngestItems, IngestPaths, Item, QueryFacts, SourceType};
use mcp_core::Caller;
use mcp_core::search::Embeddings;
use tempfile::TempDir;

use crate::data::text_in;

/// A brain of its own that has read some files. The sentence model is off unless customers' remarks are scored, since
/// it plays no part in which other facts are found.
struct Reader {
    brain: Brain,
    _folder: TempDir,
}

impl Reader {
    async fn of(files: &[PathBuf], source_type: SourceType, venture: Option<&str>) -> Result<Self> {
        let item = |file: &PathBuf| {
            let body = text_in(file)?;
            Ok(Item::new(source_type, file.file_name().unwrap_or_default().to_string_lossy(), body))
        };
        Self::of_items(files.iter().map(item).collect::<Result<_>>()?, venture).await
    }

    async fn of_items(items: Vec<Item>, venture: Option<&str>) -> Result<Self> {
        let reader = Self::empty(venture, Embeddings::Off).await?;
        for item in items {
            let (name, items) = (item.source_ref.clone(), IngestItems::new([item]));
            ensure!(reader.brain.ingest_items(&Caller::owner(), items).await?.ingested == 1, "{name} was not ingested");
        }
        Ok(reader)
    }

    /// The brain of a company called Lumen, with the sentence model.
    async fn with_model(items: Vec<Item>) -> Result<Self> {
        let reader = Self::empty(Some("Lumen"), Embeddings::On).await?;
        for item in items {
            ensure!(reader.brain.ingest_items(&Caller::owner(), IngestItems::new([item])).await?.failed == 0);
        }
        Ok(reader)
    }

    /// With what `ingest` makes of a file. One that it refuses gives no facts.
    async fn of_file(file: PathBuf) -> Result<Self> {
        let reader = Self::empty(None, Embeddings::Off).await?;
        reader.brain.ingest_paths(&Caller::owner(), IngestPaths::new([file])).await?;
        Ok(reader)
    }

    async fn empty(venture: Option<&str>, embeddings: Embeddings) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut config = Config::new(folder.path().join("brain.db"));
        config.settings.embeddings = embeddings;
        config.settings.venture = venture.map(Into::into);
        Ok(Self { brain: Brain::open(config).await?, _folder: folder })
    }

    async fn facts(&self) -> Result<Vec<Fact>> {
        let (mut facts, mut cursor) = (Vec::new(), None);
        loop {
            let mut query = QueryFacts::default();
            query.cursor = cursor;
            let page = self.brain.query_facts(&Caller::owner(), query).await?;
            facts.extend(page.facts);
            cursor = page.paging.next_cursor;
            if cursor.is_none() {
                return Ok(facts);
            }
        }
    }

    /// The fact that the brief cites first, if that citation is a fact.
    async fn answer(&self, question: &str) -> Result<Option<Fact>> {
        let mut ask = Ask::new(question);
        ask.dry_run = true;
        let brief = self.brain.ask(&Caller::owner(), ask).await?.brief;
        Ok(brief.citations.into_iter().next().and_then(|citation| citation.fact))
    }
}

fn score(name: &str, right: usize, all: usize) -> [String; 3] {
    [name.to_owned(), format!("{right} of {all}"), format!("{:.3}", right as f64 / all as f64)]
}
