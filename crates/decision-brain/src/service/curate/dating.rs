//! A person says when a source was written.

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::domain::source::DatedBy;
use crate::domain::time::Moment;
use crate::service::ingest::description::Description;
use crate::service::{Brain, INGEST};

/// Gives a source its date.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DateSource {
    /// The source's id, from `query_sources` or a citation.
    pub source_id: Uuid,
    /// When it was written or said, as 2026-03-31 or a time stamp.
    #[schemars(length(min = 1, max = 64))]
    pub valid_at: String,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What a source's new date changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Dated {
    /// The source's id.
    pub source_id: Uuid,
    /// Its date now.
    pub valid_at: DateTime<Utc>,
    /// How many facts were read in it that were not before, as where "last month" is another month now.
    pub facts_added: usize,
    /// How many of its facts it turned out not to state.
    pub facts_misread: usize,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl DateSource {
    /// Dates a source, with the date written as 2026-03-31.
    pub fn new(source_id: Uuid, valid_at: impl Into<String>) -> Self {
        Self { source_id, valid_at: valid_at.into(), dry_run: false, idempotency_key: None }
    }
}

impl Brain {
    /// Gives a source a date, or another one, and reads it against that. Later versions of it keep the date.
    pub async fn date_source(&self, caller: &Caller, request: DateSource) -> Result<Dated> {
        caller.require(INGEST)?;
        let request = validated(request)?;
        let moment = Moment::required("valid_at", &request.valid_at)?;
        let (once, DateSource { source_id, dry_run, .. }) = (Once::new(caller, "date_source", &request), request);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let source = self.source(&mut transaction, source_id).await?;
        if !source.is_current || source.corrects.is_some() {
            let message = match source.is_current {
                true => "This source is a correction, which has the date of the source that it corrects.",
                false => "A later version has replaced this source.",
            };
            return Err(Error::invalid("source_id", message, "Give the date to that one, which query_sources lists."));
        }
        let (valid_at, day) = (moment.instant, moment.date);
        let about = Description { valid_at, day, dated_by: DatedBy::Person, ..Description::of(&source) };
        let written = self.describe_anew(caller, &mut transaction, (source, about), dry_run).await?;
        let (facts_added, facts_misread) = (written.result.facts_added, written.facts_misread);
        let reply = Dated { source_id, valid_at, facts_added, facts_misread, dry_run, replayed: false };
        if dry_run {
            return Ok(reply);
        }
        let reply = once.commit(transaction, reply).await?;
        self.read_again_briefly().await;
        Ok(reply)
    }
}
