//! Stores a batch of read items: their sources, passages, names and facts.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use mcp_core::search::Document;
use mcp_core::store::Transaction;
use mcp_core::{Caller, Result, now};
use uuid::Uuid;

use super::draft::{Draft, Filing};
use crate::domain::fact::{Claim, Fact, FactStatus, Value};
use crate::domain::item::{ItemResult, ItemStatus};
use crate::domain::key::key_of;
use crate::domain::name::{Mention, VENTURE};
use crate::domain::statement::{Fate, Statement};
use crate::service::revision::Revision;
use crate::service::{Brain, FACTS, PASSAGES};
use crate::store::sources::{self, NewPassage, StoredSource};
use crate::store::{citations, draw_numbers, entities, facts, rulings, settings};
use crate::text::wording::short_name;

/// One batch on its way into the store. No two of its items are versions of one source.
pub(in crate::service) struct Intake<'a> {
    brain: &'a Brain,
    caller: &'a Caller,
    is_dry_run: bool,
    now: DateTime<Utc>,
    pub revision: Revision,
    sources: Vec<StoredSource>,
    passages: Vec<NewPassage>,
    passage_texts: Vec<String>,
    mentions: BTreeSet<(i64, Mention)>,
    statements: Vec<Statement>,
    retired: Vec<i64>,
}

/// What the store already holds that bears on a batch.
struct Background {
    /// The current source of each origin.
    sources: HashMap<i64, StoredSource>,
    /// The facts of those, by source.
    facts: HashMap<i64, Vec<Statement>>,
    rulings: HashMap<(i64, i64), Option<Fate>>,
    merges: HashMap<i64, i64>,
}

impl<'a> Intake<'a> {
    pub(in crate::service) fn new(brain: &'a Brain, caller: &'a Caller, is_dry_run: bool) -> Self {
        let (revision, sources, passages, passage_texts, mentions, statements, retired) = Default::default();
        Self {
            brain,
            caller,
            is_dry_run,
            now: now(),
            revision,
            sources,
            passages,
            passage_texts,
            mentions,
            statements,
            retired,
        }
    }

    /// Gives each item's result, with the number of its source.
    pub(in crate::service) async fn store(
        mut self,
        transaction: &mut Transaction,
        filings: Vec<Filing>,
    ) -> Result<Vec<(i64, ItemResult)>> {
        let background = Background::load(transaction, &filings).await?;
        let is_new = |filing: &&Filing| background.same_text(&filing.draft).is_none();
        let mut next_source = draw_numbers(transaction, "sources", filings.iter().filter(is_new).count()).await?;
        let mut results = Vec::new();
        for filing in filings {
            let (source, status) = match background.same_text(&filing.draft) {
                Some(source) => (source.clone(), ItemStatus::Duplicate),
                None => {
                    next_source += 1;
                    self.add_source(next_source - 1, &filing, background.sources.get(&filing.draft.origin))
                }
            };
            if filing.draft.read_by_model > source.read_by_model {
                sources::mark_read_by_model(transaction, source.number, filing.draft.read_by_model).await?;
            }
            let facts_added = self.add_facts(&source, &filing, &background);
            let Draft { index, source_ref, rejected: rejected_facts, model_facts, model_failure, .. } = filing.draft;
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
        self.write(transaction, &background).await?;
        Ok(results)
    }

    fn add_source(
        &mut self,
        number: i64,
        filing: &Filing,
        earlier: Option<&StoredSource>,
    ) -> (StoredSource, ItemStatus) {
        let draft = &filing.draft;
        let source = StoredSource {
            number,
            id: Uuid::now_v7(),
            origin: draft.origin,
            version: earlier.map_or(1, |earlier| earlier.version + 1),
            is_current: true,
            source_type: draft.source_type,
            source_ref: draft.source_ref.clone(),
            body_hash: draft.body_hash.clone(),
            characters: filing.passages.last().map_or(0, |passage| passage.span.end),
            metadata: draft.metadata.clone(),
            valid_at: draft.moment.instant,
            learned_at: self.now,
            ingested_by: self.caller.name().to_owned(),
            read_by_model: draft.read_by_model,
            corrects: draft.corrects,
        };
        // A call rarely names its own account, and a file's name may be its only title. The folders
        // above it are the same for all files, and say nothing of this one.
        let account = draft.metadata.get("account").and_then(|account| account.as_str()).unwrap_or_default();
        for passage in &filing.passages {
            let title = if passage.span.start == 0 { short_name(&draft.source_ref) } else { "" };
            self.passage_texts.push(format!("{}\n{account} {title}", passage.text).trim().to_owned());
            self.passages.push(NewPassage { number: 0, source: number, passage: passage.clone() });
        }
        self.retired.extend(earlier.map(|earlier| earlier.number));
        self.sources.push(source.clone());
        (source, if earlier.is_some() { ItemStatus::Updated } else { ItemStatus::Ingested })
    }

    /// Adds the claims that the source does not have yet, and counts them.
    fn add_facts(&mut self, source: &StoredSource, filing: &Filing, background: &Background) -> usize {
        let stored = background.facts.get(&source.number).map_or(&[][..], Vec::as_slice);
        let mut claims: HashSet<_> = stored.iter().map(|statement| statement.claim).collect();
        let first = self.statements.len();
        for (claim, parties) in filing.draft.claims.iter().zip(&filing.parties) {
            let statement = self.statement(source, claim, parties, background);
            if !stored.iter().any(|other| is_same_reading(&statement, other)) && claims.insert(statement.claim) {
                self.statements.push(statement);
            }
        }
        let added = self.statements.len() - first;
        if added > 0 || self.sources.last().is_some_and(|new| new.number == source.number) {
            let merged = |mention: &Mention| Mention { key: background.merged(mention.key), ..mention.clone() };
            self.mentions.extend(filing.mentions.iter().map(|mention| (source.number, merged(mention))));
        }
        added
    }

    fn statement(
        &self,
        source: &StoredSource,
        claim: &Claim,
        (subject, account): &(Mention, Option<Mention>),
        background: &Background,
    ) -> Statement {
        let key = claim_key(claim, subject, account.as_ref());
        let fate = background.rulings.get(&(source.origin, key)).copied().flatten();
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
            status: fate.map_or(FactStatus::Active, Fate::status),
            speaker: claim.speaker.clone(),
            account: account.as_ref().map(|account| account.name.clone()),
        };
        let mut statement = Statement {
            fact,
            number: 0,
            lineage: 0,
            claim: key,
            source: source.number,
            origin: source.origin,
            source_type: source.source_type,
            subject: subject.key,
            account: account.as_ref().map(|account| account.key),
            rounding: claim.rounding,
            lane: None,
            fate,
        };
        statement.follow_merges(|entity| background.merged(entity));
        statement.lane = (!self.brain.definition(&claim.predicate).holds_many).then(|| statement.lane_key());
        statement
    }

    async fn write(mut self, transaction: &mut Transaction, background: &Background) -> Result<()> {
        let first_passage = draw_numbers(transaction, "passages", self.passages.len()).await?;
        self.passages.iter_mut().zip(first_passage..).for_each(|(passage, number)| passage.number = number);
        let first_fact = draw_numbers(transaction, "facts", self.statements.len()).await?;
        for (statement, number) in self.statements.iter_mut().zip(first_fact..) {
            (statement.number, statement.lineage) = (number, number);
        }
        self.retire_versions(transaction, background).await?;
        sources::insert(transaction, &self.sources).await?;
        if let Some(venture) = self.brain.settings.venture().filter(|_| !self.sources.is_empty()) {
            settings::keep_venture(transaction, venture).await?;
        }
        sources::insert_passages(transaction, &self.passages).await?;
        entities::record_mentions(transaction, &self.mentions).await?;
        if !self.is_dry_run {
            self.index(transaction).await?;
        }
        self.revision.settle(self.brain, transaction, self.statements).await
    }

    /// Withdraws the facts of replaced versions. A claim that the new version repeats carries on as the same claim.
    async fn retire_versions(&mut self, transaction: &mut Transaction, background: &Background) -> Result<()> {
        if self.retired.is_empty() {
            return Ok(());
        }
        let replaced: Vec<_> =
            self.retired.iter().filter_map(|source| background.facts.get(source)).flatten().collect();
        let by_claim: HashMap<_, _> = replaced.iter().map(|old| ((old.origin, old.claim), *old)).collect();
        let mut successors = HashMap::new();
        for statement in &mut self.statements {
            if let Some(old) = by_claim.get(&(statement.origin, statement.claim)) {
                statement.lineage = old.lineage;
                successors.insert(old.number, statement.number);
            }
        }
        let mut cited = citations::of_facts(transaction, &successors.keys().copied().collect::<Vec<_>>()).await?;
        cited.iter_mut().for_each(|citation| citation.fact = successors[&citation.fact]);
        citations::save(transaction, &cited).await?;
        let standing: Vec<_> = replaced.into_iter().filter(|old| old.fate.is_none()).cloned().collect();
        self.revision.withdraw(transaction, &standing, Fate::Replaced).await?;
        sources::retire(transaction, &self.retired).await?;
        if self.is_dry_run {
            return Ok(());
        }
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

impl Background {
    async fn load(transaction: &mut Transaction, filings: &[Filing]) -> Result<Self> {
        let origins: Vec<_> = filings.iter().map(|filing| filing.draft.origin).collect();
        let sources = sources::current(transaction, &origins).await?;
        let keys = filings.iter().flat_map(|filing| &filing.mentions).map(|mention| mention.key).collect();
        let mut background = Self {
            sources: sources.into_iter().map(|source| (source.origin, source)).collect(),
            facts: HashMap::new(),
            rulings: HashMap::new(),
            merges: entities::merges(transaction, &keys).await?,
        };
        let brings_news =
            |filing: &&Filing| !filing.draft.claims.is_empty() || background.same_text(&filing.draft).is_none();
        let changing =
            filings.iter().filter(brings_news).filter_map(|filing| background.sources.get(&filing.draft.origin));
        let (numbers, origins): (Vec<_>, Vec<_>) = changing.map(|source| (source.number, source.origin)).unzip();
        if !numbers.is_empty() {
            background.rulings = rulings::of_origins(transaction, &origins).await?;
            for statement in facts::of_sources(transaction, &numbers).await? {
                background.facts.entry(statement.source).or_default().push(statement);
            }
        }
        Ok(background)
    }

    fn same_text(&self, draft: &Draft) -> Option<&StoredSource> {
        self.sources.get(&draft.origin).filter(|source| source.body_hash == draft.body_hash)
    }

    fn merged(&self, entity: i64) -> i64 {
        self.merges.get(&entity).copied().unwrap_or(entity)
    }
}

/// The claim's identity, with names as the entities that they stand for before any merge.
fn claim_key(claim: &Claim, subject: &Mention, account: Option<&Mention>) -> i64 {
    let (subject, account) = (subject.key.to_string(), account.map(|account| account.key.to_string()));
    key_of(&[&Claim { subject, account, ..claim.clone() }.identity()])
}

/// Whether a fact that is sent later reads the same words the same way, only leaving out the period or account.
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
