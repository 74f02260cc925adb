//! Stores a batch of read items: their sources, passages, names and facts.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use mcp_core::search::Document;
use mcp_core::store::Transaction;
use mcp_core::{Caller, Result, now};
use uuid::Uuid;

use super::incoming::{IncomingItem, PreparedItem};
use super::structure::Structure;
use crate::domain::fact::{Claim, Fact, FactStatus, Value};
use crate::domain::item::{ItemResult, ItemStatus};
use crate::domain::key::key_of;
use crate::domain::name::{EntityName, VENTURE};
use crate::domain::statement::{Statement, Withdrawal};
use crate::service::changes::Changes;
use crate::service::{Brain, FACTS, PASSAGES};
use crate::store::sources::{self, NewPassage, StoredSource};
use crate::store::{citations, draw_numbers, entities, facts, rulings, settings};
use crate::text::wording::short_name;

/// One batch on its way into the store. No two of its items are versions of one source.
pub(in crate::service) struct BatchWriter<'a> {
    brain: &'a Brain,
    caller: &'a Caller,
    is_dry_run: bool,
    now: DateTime<Utc>,
    pub changes: Changes,
    sources: Vec<StoredSource>,
    passages: Vec<NewPassage>,
    passage_texts: Vec<String>,
    names: BTreeSet<(i64, EntityName)>,
    statements: Vec<Statement>,
    retired: Vec<i64>,
}

/// What the store already holds that bears on a batch.
struct Existing {
    /// The current source of each origin.
    sources: HashMap<i64, StoredSource>,
    /// The facts of those, by source.
    facts: HashMap<i64, Vec<Statement>>,
    rulings: HashMap<(i64, i64), Option<Withdrawal>>,
    merges: HashMap<i64, i64>,
}

impl<'a> BatchWriter<'a> {
    pub(in crate::service) fn new(brain: &'a Brain, caller: &'a Caller, is_dry_run: bool) -> Self {
        let (changes, sources, passages, passage_texts, names, statements, retired) = Default::default();
        Self {
            brain,
            caller,
            is_dry_run,
            now: now(),
            changes,
            sources,
            passages,
            passage_texts,
            names,
            statements,
            retired,
        }
    }

    /// Gives each item's result, with the number of its source.
    pub(in crate::service) async fn store(
        mut self,
        transaction: &mut Transaction,
        prepared_items: Vec<PreparedItem>,
    ) -> Result<Vec<(i64, ItemResult)>> {
        let existing = Existing::load(transaction, &prepared_items).await?;
        let is_new = |prepared: &&PreparedItem| existing.same_text(&prepared.item).is_none();
        let mut next_source =
            draw_numbers(transaction, "sources", prepared_items.iter().filter(is_new).count()).await?;
        let mut results = Vec::new();
        for prepared in prepared_items {
            let (source, status) = match existing.same_text(&prepared.item) {
                Some(source) => (source.clone(), ItemStatus::Duplicate),
                None => {
                    next_source += 1;
                    self.add_source(next_source - 1, &prepared, existing.sources.get(&prepared.item.origin))
                }
            };
            if prepared.item.read_by_llm > source.read_by_llm {
                sources::mark_read_by_llm(transaction, source.number, prepared.item.read_by_llm).await?;
            }
            let facts_added = self.add_facts(&source, &prepared, &existing);
            if status != ItemStatus::Duplicate && !self.is_dry_run {
                prepared.structure.store(self.brain, transaction, source.number).await?;
            }
            let IncomingItem { index, source_ref, rejected: rejected_facts, model_facts, model_failure, .. } =
                prepared.item;
            let (source_ref, source_id) = (Some(source_ref), Some(source.id));
            results.push((
                source.number,
                ItemResult {
                    index,
                    status,
                    source_ref,
                    source_id,
                    facts_added,
                    rejected_facts,
                    model_facts,
                    model_failure,
                    error: None,
                },
            ));
        }
        self.write(transaction, &existing).await?;
        Ok(results)
    }

    fn add_source(
        &mut self,
        number: i64,
        prepared: &PreparedItem,
        earlier: Option<&StoredSource>,
    ) -> (StoredSource, ItemStatus) {
        let item = &prepared.item;
        let source = StoredSource {
            number,
            id: Uuid::now_v7(),
            origin: item.origin,
            version: earlier.map_or(1, |earlier| earlier.version + 1),
            is_current: true,
            source_type: item.source_type,
            source_ref: item.source_ref.clone(),
            body_hash: item.body_hash.clone(),
            characters: prepared.passages.last().map_or(0, |passage| passage.span.end),
            metadata: item.metadata.clone(),
            valid_at: item.moment.instant,
            learned_at: self.now,
            ingested_by: self.caller.name().to_owned(),
            read_by_llm: item.read_by_llm,
            corrects: item.corrects,
        };
        // A call rarely names its own account, and a file's name may be its only title. The folders
        // above it are the same for all files, and say nothing of this one.
        let account = item.metadata.get("account").and_then(|account| account.as_str()).unwrap_or_default();
        for passage in &prepared.passages {
            let title = if passage.span.start == 0 { short_name(&item.source_ref) } else { "" };
            self.passage_texts.push(format!("{}\n{account} {title}", passage.text).trim().to_owned());
            self.passages.push(NewPassage { number: 0, source: number, passage: passage.clone() });
        }
        self.retired.extend(earlier.map(|earlier| earlier.number));
        self.sources.push(source.clone());
        (source, if earlier.is_some() { ItemStatus::Updated } else { ItemStatus::Ingested })
    }

    /// Adds the claims that the source does not have yet, and counts them.
    fn add_facts(&mut self, source: &StoredSource, prepared: &PreparedItem, existing: &Existing) -> usize {
        let stored = existing.facts.get(&source.number).map_or(&[][..], Vec::as_slice);
        let mut claims: HashSet<_> = stored.iter().map(|statement| statement.claim).collect();
        let first = self.statements.len();
        for (claim, parties) in prepared.item.claims.iter().zip(&prepared.parties) {
            let statement = self.statement(source, claim, parties, existing);
            if !stored.iter().any(|other| is_same_reading(&statement, other)) && claims.insert(statement.claim) {
                self.statements.push(statement);
            }
        }
        let added = self.statements.len() - first;
        if added > 0 || self.sources.last().is_some_and(|new| new.number == source.number) {
            let merged = |name: &EntityName| EntityName { key: existing.merged(name.key), ..name.clone() };
            self.names.extend(prepared.names.iter().map(|name| (source.number, merged(name))));
        }
        added
    }

    fn statement(
        &self,
        source: &StoredSource,
        claim: &Claim,
        (subject, account): &(EntityName, Option<EntityName>),
        existing: &Existing,
    ) -> Statement {
        let key = claim_key(claim, subject, account.as_ref());
        let withdrawal = existing.rulings.get(&(source.origin, key)).copied().flatten();
        let fact = Fact {
            id: Uuid::now_v7(),
            subject: subject.name.clone(),
            subject_type: subject.entity_type,
            predicate: claim.predicate.clone(),
            value: claim.value.clone(),
            modality: claim.modality,
            condition: claim.condition.clone(),
            period: claim.period,
            evidence_tier: claim.evidence_tier,
            confidence: claim.confidence,
            verbatim_quote: claim.verbatim_quote.clone(),
            span: claim.span,
            source_id: source.id,
            source_ref: source.source_ref.clone(),
            valid_at: source.valid_at,
            learned_at: self.now,
            status: withdrawal.map_or(FactStatus::Active, Withdrawal::status),
            speaker: claim.speaker.clone(),
            account: account.as_ref().map(|account| account.name.clone()),
        };
        let mut statement = Statement {
            fact,
            number: 0,
            first_number: 0,
            claim: key,
            source: source.number,
            origin: source.origin,
            source_type: source.source_type,
            subject: subject.key,
            account: account.as_ref().map(|account| account.key),
            rounding: claim.rounding,
            group: None,
            withdrawal,
        };
        statement.follow_merges(|entity| existing.merged(entity));
        statement.group =
            (!self.brain.vocabulary.definition_or_text(&claim.predicate).holds_many).then(|| statement.group_key());
        statement
    }

    async fn write(mut self, transaction: &mut Transaction, existing: &Existing) -> Result<()> {
        let first_passage = draw_numbers(transaction, "passages", self.passages.len()).await?;
        self.passages.iter_mut().zip(first_passage..).for_each(|(passage, number)| passage.number = number);
        let first_fact = draw_numbers(transaction, "facts", self.statements.len()).await?;
        for (statement, number) in self.statements.iter_mut().zip(first_fact..) {
            (statement.number, statement.first_number) = (number, number);
        }
        self.retire_versions(transaction, existing).await?;
        sources::insert(transaction, &self.sources).await?;
        if let Some(venture) = self.brain.settings.venture().filter(|_| !self.sources.is_empty()) {
            settings::keep_venture(transaction, venture).await?;
        }
        sources::insert_passages(transaction, &self.passages).await?;
        entities::record_mentions(transaction, &self.names).await?;
        if !self.is_dry_run {
            self.index(transaction).await?;
        }
        self.changes.apply(self.brain, transaction, self.statements).await
    }

    /// Withdraws the facts of replaced versions. A claim that the new version repeats carries on as the same claim.
    async fn retire_versions(&mut self, transaction: &mut Transaction, existing: &Existing) -> Result<()> {
        if self.retired.is_empty() {
            return Ok(());
        }
        let replaced: Vec<_> = self.retired.iter().filter_map(|source| existing.facts.get(source)).flatten().collect();
        let by_claim: HashMap<_, _> = replaced.iter().map(|old| ((old.origin, old.claim), *old)).collect();
        let mut successors = HashMap::new();
        for statement in &mut self.statements {
            if let Some(old) = by_claim.get(&(statement.origin, statement.claim)) {
                statement.first_number = old.first_number;
                successors.insert(old.number, statement.number);
            }
        }
        let mut cited = citations::of_facts(transaction, &successors.keys().copied().collect::<Vec<_>>()).await?;
        cited.iter_mut().for_each(|citation| citation.fact = successors[&citation.fact]);
        citations::save(transaction, &cited).await?;
        let standing: Vec<_> = replaced.into_iter().filter(|old| old.withdrawal.is_none()).cloned().collect();
        self.changes.withdraw(transaction, &standing, Withdrawal::Replaced).await?;
        sources::retire(transaction, &self.retired).await?;
        if self.is_dry_run {
            return Ok(());
        }
        Structure::remove(self.brain, transaction, &self.retired).await?;
        let passages = sources::passage_numbers(transaction, &self.retired).await?;
        self.brain.index.remove(transaction, PASSAGES, &passages).await
    }

    async fn index(&self, transaction: &mut Transaction) -> Result<()> {
        let passages: Vec<_> = (self.passages.iter().zip(&self.passage_texts))
            .filter(|(_, text)| !text.is_empty())
            .map(|(passage, text)| Document::new(passage.number, text.as_str()))
            .collect();
        self.brain.index.put(transaction, PASSAGES, &passages).await?;
        let texts: Vec<_> = self.statements.iter().map(searchable_text).collect();
        let facts: Vec<_> = self
            .statements
            .iter()
            .zip(&texts)
            .map(|(statement, text)| Document::new(statement.number, text.as_str()))
            .collect();
        self.brain.index.put(transaction, FACTS, &facts).await
    }
}

impl Existing {
    async fn load(transaction: &mut Transaction, prepared_items: &[PreparedItem]) -> Result<Self> {
        let origins: Vec<_> = prepared_items.iter().map(|prepared| prepared.item.origin).collect();
        let sources = sources::current(transaction, &origins).await?;
        let keys = prepared_items.iter().flat_map(|prepared| &prepared.names).map(|name| name.key).collect();
        let mut existing = Self {
            sources: sources.into_iter().map(|source| (source.origin, source)).collect(),
            facts: HashMap::new(),
            rulings: HashMap::new(),
            merges: entities::merges(transaction, &keys).await?,
        };
        let brings_news =
            |prepared: &&PreparedItem| !prepared.item.claims.is_empty() || existing.same_text(&prepared.item).is_none();
        let changing = prepared_items
            .iter()
            .filter(brings_news)
            .filter_map(|prepared| existing.sources.get(&prepared.item.origin));
        let (numbers, origins): (Vec<_>, Vec<_>) = changing.map(|source| (source.number, source.origin)).unzip();
        if !numbers.is_empty() {
            existing.rulings = rulings::of_origins(transaction, &origins).await?;
            for statement in facts::of_sources(transaction, &numbers).await? {
                existing.facts.entry(statement.source).or_default().push(statement);
            }
        }
        Ok(existing)
    }

    fn same_text(&self, item: &IncomingItem) -> Option<&StoredSource> {
        self.sources.get(&item.origin).filter(|source| source.body_hash == item.body_hash)
    }

    fn merged(&self, entity: i64) -> i64 {
        self.merges.get(&entity).copied().unwrap_or(entity)
    }
}

/// The claim's identity, with names as the entities that they stand for before any merge.
fn claim_key(claim: &Claim, subject: &EntityName, account: Option<&EntityName>) -> i64 {
    let (subject, account) = (subject.key.to_string(), account.map(|account| account.key.to_string()));
    key_of(&[&Claim { subject, account, ..claim.clone() }.identity()])
}

/// Whether a fact that is sent later repeats a stored one from the same words, apart from a missing period or account.
fn is_same_reading(new: &Statement, stored: &Statement) -> bool {
    let (ours, theirs) = (&new.fact, &stored.fact);
    ours.predicate == theirs.predicate
        && (new.subject, ours.modality) == (stored.subject, theirs.modality)
        && ours.span.start < theirs.span.end
        && theirs.span.start < ours.span.end
        && (ours.period.is_none() || ours.period == theirs.period)
        && (ours.predicate.is_worded_freely() || new.value_key() == stored.value_key())
}

fn searchable_text(statement: &Statement) -> String {
    let fact = &statement.fact;
    let subject = if statement.subject == VENTURE { "" } else { &fact.subject };
    let period = fact.period.map(|period| period.in_words()).unwrap_or_default();
    let value = match &fact.value {
        Value::Text(text) if !fact.verbatim_quote.contains(text) => text,
        _ => "",
    };
    format!("{subject} {} {value} {period}: {}", fact.predicate.as_str().replace([':', '_'], " "), fact.verbatim_quote)
}
