//! Turns a batch's claims into facts, and brings the stored facts of its sources into line with them.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::{Document, Index};
use mcp_core::store::Transaction;
use uuid::Uuid;

use crate::domain::fact::{Claim, Fact, FactStatus, ProposedFact, Proposer, SubjectType, Value};
use crate::domain::name::{EntityName, VENTURE, name_key};
use crate::domain::source::DatedBy;
use crate::domain::statement::{Statement, Withdrawal, claim_key};
use crate::domain::time::Moment;
use crate::rules::gate::Gate;
use crate::rules::overlap::drop_covered;
use crate::rules::revision::first_release::{Witness, attribute};
use crate::rules::revision::{Revision, repeats};
use crate::service::changes::Changes;
use crate::service::ingest::identity::{Identity, Naming};
use crate::service::ingest::incoming::{IncomingItem, PreparedItem};
use crate::service::{Brain, FACTS};
use crate::settings::Profile;
use crate::store::sources::{StoredSource, passages};
use crate::store::{citations, contradictions, draw_numbers, entities, facts, rulings};

/// What the store holds that bears on a batch's facts, and what is to become of them.
pub(super) struct FactWriter<'a> {
    brain: &'a Brain,
    profile: &'a Profile,
    now: DateTime<Utc>,
    /// By source.
    stored: HashMap<i64, Vec<Statement>>,
    rulings: HashMap<(i64, i64), Option<Withdrawal>>,
    merges: HashMap<i64, i64>,
    added: Vec<Statement>,
    /// Each as it is stored, and as it is to be.
    revised: Vec<(Statement, Statement)>,
    replaced: Vec<Statement>,
    /// Each with the place in `added` of the fact that its words are now read as.
    misread: Vec<(Statement, Option<usize>)>,
}

/// What one item changes.
#[derive(Debug)]
pub(super) struct Noted {
    pub added: usize,
    pub misread: usize,
    /// The names that it uses, with any merge applied to their keys.
    pub names: Vec<EntityName>,
    /// The entities in those of its stored facts that the rules did not propose.
    pub entities_of_others: Vec<i64>,
}

impl<'a> FactWriter<'a> {
    pub(super) async fn load(
        brain: &'a Brain,
        profile: &'a Profile,
        now: DateTime<Utc>,
        transaction: &mut Transaction,
        prepared_items: &[PreparedItem],
    ) -> Result<Self> {
        let keys = prepared_items.iter().flat_map(|prepared| &prepared.names).map(|name| name.key).collect();
        let merges = entities::merges(transaction, &keys).await?;
        let (stored, rulings, added, revised, replaced, misread) = Default::default();
        let mut writer = Self { brain, profile, now, stored, rulings, merges, added, revised, replaced, misread };
        let items = prepared_items.iter().map(|prepared| &prepared.item);
        let changing = items.filter(|item| !item.claims.is_empty() || item.identity.needs_reading());
        let changing = changing.filter_map(|item| item.identity.source());
        let (numbers, origins): (Vec<_>, Vec<_>) = changing.map(|source| (source.number, source.origin)).unzip();
        if !numbers.is_empty() {
            writer.rulings = rulings::of_origins(transaction, &origins).await?;
            for statement in facts::of_sources(transaction, &numbers).await? {
                writer.stored.entry(statement.source).or_default().push(statement);
            }
        }
        Ok(writer)
    }

    /// Notes what becomes of the facts of one item, which is stored as `source`.
    pub(super) async fn add(
        &mut self,
        transaction: &mut Transaction,
        source: &StoredSource,
        prepared: &PreparedItem,
    ) -> Result<Noted> {
        let item = &prepared.item;
        let stored = item.identity.source().and_then(|earlier| self.stored.remove(&earlier.number)).unwrap_or_default();
        let carried = self.carried(transaction, source, item, &stored).await?;
        let merged = |name: &EntityName| EntityName { key: self.merged(name.key), ..name.clone() };
        let mut names: Vec<_> = prepared.names.iter().map(merged).collect();
        if let Some(name) = self.profile.venture().filter(|_| carried.iter().any(|fact| fact.subject == VENTURE)) {
            names.push(EntityName { key: VENTURE, name: name.to_owned(), entity_type: SubjectType::Venture });
        }
        let entities_of_others = carried.iter().flat_map(entities_in).collect();
        let fresh = self.fresh(source, prepared, carried);
        let Revision { kept, added, dropped } = match item.identity {
            Identity::Same(_) => Revision::of_additions(stored, fresh),
            Identity::NewReading(_) => Revision::of_new_reading(stored, fresh),
            _ => Revision::of_new_version(stored, fresh),
        };
        let returned = kept.iter().filter(|(old, _)| old.withdrawal == Some(Withdrawal::Misread)).count();
        let mut noted = Noted { added: added.len() + returned, misread: 0, names, entities_of_others };
        for (old, successor) in dropped {
            if matches!(item.identity, Identity::NewReading(_)) && old.withdrawal.is_none() {
                noted.misread += 1;
                self.misread.push((old, successor.map(|place| self.added.len() + place)));
            } else if old.withdrawal.is_none() {
                self.replaced.push(old);
            } else if matches!(item.identity, Identity::NewReading(_)) {
                // What a person did with it stays on record, whatever the rules now make of its words.
                noted.entities_of_others.extend(entities_in(&old));
            }
        }
        self.added.extend(added);
        self.revised.extend(kept.into_iter().filter(|(old, new)| old != new));
        Ok(noted)
    }

    /// Withdraws and rewrites the stored facts, and gives those that have yet to be weighed and stored.
    pub(super) async fn write(
        mut self,
        transaction: &mut Transaction,
        index: Option<&Index>,
        changes: &mut Changes,
    ) -> Result<Vec<Statement>> {
        let first = draw_numbers(transaction, "facts", self.added.len()).await?;
        for (statement, number) in self.added.iter_mut().zip(first..) {
            (statement.number, statement.first_number) = (number, number);
        }
        if !self.replaced.is_empty() {
            changes.withdraw(transaction, &self.replaced, Withdrawal::Replaced).await?;
        }
        if let Some(index) = index {
            self.index(transaction, index).await?;
        }
        self.withdraw_misread(transaction, changes).await?;
        let mut unchanged_in_weight = Vec::new();
        facts::delete(transaction, &Vec::from_iter(self.revised.iter().map(|(old, _)| old.number))).await?;
        let mut weighed_anew = Vec::new();
        for (old, new) in self.revised {
            if old.claim != new.claim && old.withdrawal.is_some() {
                rulings::follow(transaction, old.origin, (old.claim, new.claim)).await?;
            }
            if new.weighs_as(&old) {
                unchanged_in_weight.push(new);
            } else {
                changes.leaves(&old);
                weighed_anew.push(new);
            }
        }
        facts::insert(transaction, &unchanged_in_weight).await?;
        citations::follow(transaction, &weighed_anew).await?;
        self.added.extend(weighed_anew);
        Ok(self.added)
    }

    async fn withdraw_misread(&self, transaction: &mut Transaction, changes: &mut Changes) -> Result<()> {
        if self.misread.is_empty() {
            return Ok(());
        }
        self.misread.iter().for_each(|(old, _)| changes.leaves(old));
        facts::set_misread(transaction, &Vec::from_iter(self.misread.iter().map(|(old, _)| old))).await?;
        let successors: HashMap<_, _> =
            self.misread.iter().filter_map(|(old, at)| Some((old.number, (old, &self.added[(*at)?])))).collect();
        let mut cited = citations::of_facts(transaction, &Vec::from_iter(successors.keys().copied())).await?;
        cited.iter_mut().for_each(|citation| citation.rival = Some(successors[&citation.fact].1.number));
        citations::save(transaction, &cited).await?;
        contradictions::follow(transaction, &successors).await
    }

    async fn index(&self, transaction: &mut Transaction, index: &Index) -> Result<()> {
        if !self.misread.is_empty() {
            index.remove(transaction, FACTS, &Vec::from_iter(self.misread.iter().map(|(old, _)| old.number))).await?;
        }
        let is_found_otherwise = |(old, new): &&(Statement, Statement)| {
            old.withdrawal == Some(Withdrawal::Misread) || searchable_text(old) != searchable_text(new)
        };
        let statements = self.revised.iter().filter(is_found_otherwise).map(|(_, new)| new).chain(&self.added);
        let documents = statements.map(|statement| Document::new(statement.number, searchable_text(statement)));
        index.put(transaction, FACTS, &Vec::from_iter(documents)).await
    }

    /// The stored facts that stay although the rules did not propose them, as facts of `source`.
    async fn carried(
        &self,
        transaction: &mut Transaction,
        source: &StoredSource,
        item: &IncomingItem,
        stored: &[Statement],
    ) -> Result<Vec<Statement>> {
        let (Identity::NewVersion(earlier) | Identity::NewReading(earlier)) = &item.identity else {
            return Ok(Vec::new());
        };
        let is_edited = earlier.number != source.number;
        let mut others: Vec<_> = stored.to_vec();
        if others.iter().any(|statement| statement.proposer.is_none()) {
            let earlier_text = if is_edited { Some(passages::text(transaction, earlier).await?) } else { None };
            let witness = Witness {
                text: earlier_text.as_deref().unwrap_or(&item.body),
                learned_at: earlier.learned_at,
                was_read_by_llm: earlier.read_by_llm > 0,
                is_correction: earlier.corrects.is_some(),
            };
            attribute(&mut others, &witness, &self.brain.vocabulary);
        }
        others.retain(|statement| statement.proposer != Some(Proposer::Rules));
        if is_edited {
            let document = item.document(self.profile);
            let gate = Gate::new(&document, &self.brain.vocabulary);
            others.retain_mut(|statement| {
                self.outlasts_edit(statement, item) && is_found_again(&mut statement.fact, &gate)
            });
        }
        let own_name = self.profile.venture().map(name_key);
        for statement in &mut others {
            statement.follow_merges(|entity| if Some(entity) == own_name { VENTURE } else { entity });
            self.place(statement, source);
        }
        Ok(others)
    }

    /// Whoever can propose a fact again for the new text has to, and what nobody can is kept.
    fn outlasts_edit(&self, statement: &Statement, item: &IncomingItem) -> bool {
        match statement.proposer {
            Some(Proposer::Model) => !self.brain.has_llm() || statement.fact.span.end <= item.llm_starts_at,
            Some(Proposer::Person) => false,
            _ => item.arrival.naming != Naming::Chosen,
        }
    }

    /// All the facts that the source is to have or, for a text that is stored already, those that are sent with it.
    fn fresh(&self, source: &StoredSource, prepared: &PreparedItem, carried: Vec<Statement>) -> Vec<Statement> {
        let item = &prepared.item;
        let uncovered: Option<HashSet<_>> = (!carried.is_empty()).then(|| {
            let mut from_rules: Vec<_> =
                item.claims.iter().filter(|claim| claim.proposer == Proposer::Rules).cloned().collect();
            for claim in carried.iter().map(Statement::as_claim) {
                drop_covered(&claim, self.brain.vocabulary.entry(&claim.predicate).is_none(), &mut from_rules);
            }
            from_rules.iter().map(Claim::identity).collect()
        });
        let is_wanted = |claim: &Claim| match claim.proposer {
            Proposer::Rules => {
                item.identity.needs_reading() && uncovered.as_ref().is_none_or(|rest| rest.contains(&claim.identity()))
            }
            // A copy's spans are not those of its original.
            _ => item.body_hash == source.body_hash,
        };
        let claims = item.claims.iter().zip(&prepared.parties).filter(|(claim, _)| is_wanted(claim));
        let mut fresh: Vec<_> = claims.map(|(claim, parties)| self.statement(source, claim, parties)).collect();
        fresh.retain(|new| new.proposer == Some(Proposer::Rules) || !carried.iter().any(|old| repeats(new, old)));
        let mut seen = HashSet::new();
        carried.into_iter().chain(fresh).filter(|statement| seen.insert(statement.claim)).collect()
    }

    fn statement(
        &self,
        source: &StoredSource,
        claim: &Claim,
        (subject, account): &(EntityName, Option<EntityName>),
    ) -> Statement {
        let key = claim_key(claim, subject.key, account.as_ref().map(|account| account.key));
        let withdrawal = self.rulings.get(&(source.origin, key)).copied().flatten();
        let fact = Fact {
            id: Uuid::now_v7(),
            subject: subject.name.clone(),
            subject_type: subject.entity_type,
            predicate: claim.predicate.clone(),
            segment: claim.segment.clone(),
            value: claim.value.clone(),
            modality: claim.modality,
            condition: claim.condition.clone(),
            period: claim.period,
            evidence_tier: claim.evidence_tier,
            confidence: claim.confidence,
            verbatim_quote: claim.verbatim_quote.clone(),
            span: claim.span,
            source_id: source.id,
            source_ref: String::new(),
            valid_at: source.valid_at,
            undated: false,
            learned_at: self.now,
            status: FactStatus::Active,
            speaker: claim.speaker.clone(),
            account: account.as_ref().map(|account| account.name.clone()),
            corrected_by: None,
        };
        let mut statement = Statement {
            fact,
            number: 0,
            first_number: 0,
            claim: key,
            source: source.number,
            origin: source.origin,
            source_type: source.source_type,
            source_voice: source.origin,
            subject: subject.key,
            account: account.as_ref().map(|account| account.key),
            rounding: claim.rounding,
            group: None,
            withdrawal,
            proposer: Some(claim.proposer),
        };
        statement.follow_merges(|entity| self.merged(entity));
        self.place(&mut statement, source);
        if let Some(day) = claim.day {
            (statement.fact.valid_at, statement.fact.undated) = (Moment::on(day).instant, false);
        }
        statement
    }

    /// Fills in all that follows from a fact's source.
    fn place(&self, statement: &mut Statement, source: &StoredSource) {
        let fact = &mut statement.fact;
        (fact.source_id, fact.source_ref, fact.valid_at) = (source.id, source.source_ref.clone(), source.valid_at);
        fact.undated = source.dated_by == Some(DatedBy::Nothing);
        fact.corrected_by = source.corrects.map(|_| source.ingested_by.clone());
        fact.status = Withdrawal::status_under(statement.withdrawal);
        let holds_many = self.brain.vocabulary.definition_or_text(&fact.predicate).holds_many;
        (statement.source, statement.source_type) = (source.number, source.source_type);
        statement.source_voice = source.voice.unwrap_or(source.origin);
        statement.group = (!holds_many).then(|| statement.group_key());
    }

    fn merged(&self, entity: i64) -> i64 {
        self.merges.get(&entity).copied().unwrap_or(entity)
    }
}

/// Moves a fact to where an edited text has its quote, if that still stands there.
fn is_found_again(fact: &mut Fact, gate: &Gate) -> bool {
    let (predicate, value) = (fact.predicate.as_str(), fact.value.clone());
    let mut proposed = ProposedFact::new(&fact.subject, fact.subject_type, predicate, value, &fact.verbatim_quote);
    proposed.span = Some(fact.span);
    gate.judge(&proposed).map(|claim| (fact.span, fact.verbatim_quote) = (claim.span, claim.verbatim_quote)).is_ok()
}

fn entities_in(statement: &Statement) -> Vec<i64> {
    let fact = &statement.fact;
    let named = fact.speaker.as_deref().into_iter().chain(fact.value.as_text()).map(name_key);
    [statement.subject].into_iter().chain(statement.account).chain(named).collect()
}

fn searchable_text(statement: &Statement) -> String {
    let fact = &statement.fact;
    let subject = if statement.subject == VENTURE { "" } else { &fact.subject };
    let period = fact.period.map(|period| period.in_words()).unwrap_or_default();
    let value = match &fact.value {
        Value::Text(text) if !fact.verbatim_quote.contains(text) => text,
        _ => "",
    };
    let segment = fact.segment.as_ref().map(|segment| format!(" {segment}")).unwrap_or_default();
    format!(
        "{subject}{segment} {} {value} {period}: {}",
        fact.predicate.as_str().replace([':', '_'], " "),
        fact.verbatim_quote
    )
}
