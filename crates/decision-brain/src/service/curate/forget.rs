//! Erases a source, and every trace of its words.

use mcp_core::arguments::{require_text, validated};
use mcp_core::store::Transaction;
use mcp_core::wording::counted;
use mcp_core::{Caller, ConfirmedVia, Directions, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::rulings::lift;
use super::undo::corrected_by;
use crate::domain::statement::Withdrawal;
use crate::service::changes::Changes;
use crate::service::ingest::description::Description;
use crate::service::ingest::structure::Structure;
use crate::service::{Brain, CORRECT, FACTS, NAMES_LABEL, PASSAGES, source_label};
use crate::store::sources::{self, StoredSource, passages};
use crate::store::{contradictions, decisions, entities, facts, records};
use crate::text::wording::date;

/// Asks that a source be erased.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ForgetSource {
    /// The source's id, from `query_sources`. All its versions go, with the corrections made to its facts.
    pub source_id: Uuid,
    /// Why. This is kept, so leave the source's own words out of it.
    #[schemars(length(min = 1, max = 2000))]
    pub reason: String,
    /// Show what would be erased, and erase nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What was erased.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// The source's id.
    pub source_id: Uuid,
    /// How many versions and corrections were erased.
    pub sources_erased: usize,
    /// How many facts were erased.
    pub facts_erased: usize,
    /// How many decisions' briefs lost their wording and their quotes from it.
    pub briefs_redacted: usize,
    /// How many stored replies were erased. Their idempotency keys now give `erased`.
    pub replies_erased: u64,
    /// How the person confirmed it. Null in a dry run.
    pub confirmed_via: Option<ConfirmedVia>,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl ForgetSource {
    /// Erases a source for this reason.
    pub fn new(source_id: Uuid, reason: impl Into<String>) -> Self {
        Self { source_id, reason: reason.into(), dry_run: false, idempotency_key: None }
    }
}

impl Brain {
    /// Erases a source's text, facts, names and index entries, and its quotes in old briefs and stored replies.
    pub async fn forget_source(&self, caller: &Caller, request: ForgetSource) -> Result<Forgotten> {
        caller.require(CORRECT)?;
        let request = validated(request)?;
        require_text("reason", &request.reason)?;
        let forgotten = self.forget(caller, &request).await?;
        // A repeated call also wipes the freed pages, since the first may have died between its commit and this.
        if !request.dry_run {
            self.read_again_briefly().await;
            self.store.scrub().await?;
        }
        Ok(forgotten)
    }

    async fn forget(&self, caller: &Caller, request: &ForgetSource) -> Result<Forgotten> {
        let once = Once::new(caller, "forget_source", request);
        let question = {
            let connection = &mut self.store.snapshot().await?;
            if let Some(first) = once.replay(connection).await? {
                return Ok(first);
            }
            let StoredSource { number, source_ref, valid_at, .. } = self.source(connection, request.source_id).await?;
            let count: u64 =
                facts::counts_by_predicate(connection, &[number]).await?.iter().map(|(.., count)| count).sum();
            let (day, facts) = (date(valid_at.date_naive()), counted(count, "fact"));
            format!("Erase “{source_ref}” of {day} for good, with its {facts} and its quotes in old briefs?")
        };
        let arguments = json!({ "source_id": request.source_id, "reason": request.reason }).to_string();
        let directions =
            Directions::new(&["call", "forget_source", &arguments], format!("sources/{}", request.source_id));
        let confirmed_via =
            if request.dry_run { None } else { Some(caller.confirm_or_direct(&question, directions).await?) };
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let origin = self.source(&mut transaction, request.source_id).await?.origin;
        let mut versions = sources::versions_and_corrections(&mut transaction, origin).await?;
        for source in versions.iter_mut().filter(|source| source.text_key.is_none()) {
            source.text_key = Some(Description::of(source).text_key(&passages::text(&mut transaction, source).await?));
        }
        let numbers: Vec<_> = versions.iter().map(|source| source.number).collect();
        let mut replies_erased = 0;
        for label in numbers.iter().map(|number| source_label(*number)).chain([NAMES_LABEL.to_owned()]) {
            replies_erased += Once::erase(&mut transaction, &label).await?;
        }
        let reply = Forgotten {
            source_id: request.source_id,
            sources_erased: versions.len(),
            briefs_redacted: redact_briefs(&mut transaction, &versions).await?,
            facts_erased: self.erase(&mut transaction, &versions).await?,
            replies_erased,
            confirmed_via,
            dry_run: request.dry_run,
            replayed: false,
        };
        let Some(via) = confirmed_via else { return Ok(reply) };
        for source in &versions {
            sources::record_forgetting(&mut transaction, source, &request.reason, (caller.name(), via), now()).await?;
        }
        once.commit(transaction, reply).await
    }

    /// Deletes sources with all that came from them, and counts their facts.
    async fn erase(&self, transaction: &mut Transaction, versions: &[StoredSource]) -> Result<usize> {
        let numbers = &Vec::from_iter(versions.iter().map(|source| source.number));
        let statements = facts::of_sources(transaction, numbers).await?;
        let mut changes = Changes::default();
        // With a correction gone, the fact that it corrected stands again, unless a further one has followed.
        if let Some(correction) = versions.last().filter(|last| last.origin == versions[0].origin)
            && statements.iter().all(|statement| statement.withdrawal != Some(Withdrawal::Corrected))
            && let Some(wrong) = corrected_by(transaction, correction).await?
        {
            lift(transaction, &mut changes, &[(wrong.origin, wrong.claim)]).await?;
        }
        statements.iter().for_each(|statement| changes.leaves(statement));
        let passages = sources::passage_numbers(transaction, numbers).await?;
        self.index.remove(transaction, PASSAGES, &passages).await?;
        let fact_numbers: Vec<_> = statements.iter().map(|statement| statement.number).collect();
        self.index.remove(transaction, FACTS, &fact_numbers).await?;
        contradictions::unlink_facts(transaction, &fact_numbers).await?;
        Structure::remove(self, transaction, numbers).await?;
        records::delete_of_sources(transaction, numbers, true).await?;
        facts::delete_of_sources(transaction, numbers).await?;
        sources::delete(transaction, numbers).await?;
        entities::delete_of_sources(transaction, numbers).await?;
        self.review_rulings_with(transaction, changes).await?;
        Ok(statements.len())
    }
}

async fn redact_briefs(transaction: &mut Transaction, versions: &[StoredSource]) -> Result<usize> {
    let (numbers, ids): (Vec<_>, Vec<_>) = versions.iter().map(|source| (source.number, source.id)).unzip();
    let drawing = decisions::unlink_sources(transaction, &numbers).await?;
    for batch in drawing.chunks(200) {
        for mut decision in decisions::by_numbers(transaction, batch).await? {
            decision.brief = decision.brief.without_sources(&ids);
            decisions::update(transaction, &decision).await?;
        }
    }
    Ok(drawing.len())
}
