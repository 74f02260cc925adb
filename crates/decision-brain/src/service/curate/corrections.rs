//! A person retracts a fact or puts it right. The correction is a source of its own, so the new fact has a quote too.

use mcp_core::arguments::{require_text, validated};
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::codes::{FACT_NOT_FOUND, FACT_WITHDRAWN};
use crate::domain::fact::{Claim, Fact, Modality, ProposedFact, Proposer, SubjectType, Value};
use crate::domain::item::Item;
use crate::domain::key::key_of;
use crate::domain::name::is_venture;
use crate::domain::source::SourceType;
use crate::domain::statement::{Statement, Withdrawal};
use crate::rules::gate::Gate;
use crate::service::ingest::description::Description;
use crate::service::ingest::identity::Identity;
use crate::service::ingest::incoming::IncomingItem;
use crate::service::ingest::writer::BatchWriter;
use crate::service::{Brain, CORRECT, source_label};
use crate::settings::Profile;
use crate::store::{facts, rulings, sources};
use crate::text::wording::{short_name, shortened};

/// Corrects a fact. With none of its fields given, the fact is retracted.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CorrectFact {
    /// The id of the fact that is wrong, from `query_facts` or a citation.
    pub fact_id: Uuid,
    /// What is wrong with it, for the record. No value is read from it: with only a reason, the fact is retracted.
    #[schemars(length(min = 1, max = 2000))]
    pub reason: String,
    /// The right value, such as `{"number": 14, "unit": "months"}` or `{"text": "enterprise"}`.
    pub value: Option<Value>,
    /// The right subject. "we" is the company itself.
    #[schemars(length(max = 200))]
    pub subject: Option<String>,
    /// What kind of thing the subject is.
    pub subject_type: Option<SubjectType>,
    /// The right predicate, as `family:topic`.
    #[schemars(length(max = 130))]
    pub predicate: Option<String>,
    /// The right modality.
    pub modality: Option<Modality>,
    /// What a conditional fact depends on.
    #[schemars(length(max = 500))]
    pub condition: Option<String>,
    /// The right period (`2026`, `2026-Q3` or `2026-03`), or `none` for no period.
    #[schemars(length(max = 16))]
    pub period: Option<String>,
    /// The right segment, such as `Europe`, or `none` for the whole.
    #[schemars(length(max = 200))]
    pub segment: Option<String>,
    /// The right evidence tier.
    #[schemars(range(min = 1, max = 5))]
    pub evidence_tier: Option<u8>,
    /// Who really said it. Defaults to whoever corrects it.
    #[schemars(length(max = 200))]
    pub speaker: Option<String>,
    /// Whose voice it really is.
    #[schemars(length(max = 200))]
    pub account: Option<String>,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// What a correction changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Corrected {
    /// The new fact, whose source is the correction. Null after a retraction.
    pub fact: Option<Fact>,
    /// The fact that was wrong, now superseded or retracted.
    pub withdrawn: Fact,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl CorrectFact {
    /// Retracts a fact. Set any of the other fields to correct it instead.
    pub fn new(fact_id: Uuid, reason: impl Into<String>) -> Self {
        Self {
            fact_id,
            reason: reason.into(),
            value: None,
            subject: None,
            subject_type: None,
            predicate: None,
            modality: None,
            condition: None,
            period: None,
            segment: None,
            evidence_tier: None,
            speaker: None,
            account: None,
            dry_run: false,
            idempotency_key: None,
        }
    }

    /// The fact as it should be, without its quote. None for a retraction.
    fn applied_to(&self, wrong: &Fact) -> Option<ProposedFact> {
        let texts = [
            &self.subject,
            &self.predicate,
            &self.condition,
            &self.period,
            &self.segment,
            &self.speaker,
            &self.account,
        ];
        let others =
            [self.value.is_some(), self.subject_type.is_some(), self.modality.is_some(), self.evidence_tier.is_some()];
        if texts.iter().all(|text| text.is_none()) && !others.contains(&true) {
            return None;
        }
        let mut value = self.value.clone().unwrap_or_else(|| wrong.value.clone());
        if let (Value::Quantity(right), Some(wrong), None) = (&mut value, wrong.value.as_quantity(), &self.predicate)
            && right.unit.is_empty()
        {
            right.unit.clone_from(&wrong.unit);
        }
        let is_renamed_venture = self.subject.is_some() && wrong.subject_type == SubjectType::Venture;
        let subject_type =
            self.subject_type.unwrap_or(if is_renamed_venture { SubjectType::Company } else { wrong.subject_type });
        let subject = self.subject.as_ref().unwrap_or(&wrong.subject);
        let predicate = self.predicate.as_deref().unwrap_or(wrong.predicate.as_str());
        let modality =
            self.modality.or(self.condition.as_ref().map(|_| Modality::Conditional)).unwrap_or(wrong.modality);
        let period = self.period.clone().or(wrong.period.map(String::from));
        Some(ProposedFact {
            modality: Some(modality),
            condition: self.condition.clone().or(wrong.condition.clone()).filter(|_| modality == Modality::Conditional),
            period: period.filter(|period| !period.eq_ignore_ascii_case("none")),
            segment: self.segment.clone().or(wrong.segment.clone()).filter(|name| !name.eq_ignore_ascii_case("none")),
            evidence_tier: self.evidence_tier.or(Some(wrong.evidence_tier)),
            confidence: Some(1.0),
            speaker: self.speaker.clone(),
            account: self.account.clone().or(wrong.account.clone()),
            ..ProposedFact::new(subject, subject_type, predicate, value, "")
        })
    }
}

impl Brain {
    /// Retracts a fact, or puts a right one in its place. Ingesting its source again does not bring it back.
    pub async fn correct_fact(&self, caller: &Caller, request: CorrectFact) -> Result<Corrected> {
        caller.require(CORRECT)?;
        let request = validated(request)?;
        require_text("reason", &request.reason)?;
        let mut once = Once::new(caller, "correct_fact", &request);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let wrong = standing_fact(&mut transaction, request.fact_id).await?;
        once.quotes(&source_label(wrong.source));
        let profile = self.fresh_profile(&mut transaction).await?;
        let (right, mut prepared_items) = (request.applied_to(&wrong.fact), Vec::new());
        let withdrawal = if right.is_some() { Withdrawal::Corrected } else { Withdrawal::Retracted };
        if let Some(right) = right {
            let right = ProposedFact { speaker: right.speaker.or(Some(caller.name().to_owned())), ..right };
            let correction = self.correction(&mut transaction, &profile, &wrong, right, &request.reason).await?;
            let mut prepared = correction.prepare(&profile);
            // A role or a token's name is nobody whom the sources know.
            let (subject, _) = prepared.parties[0].clone();
            prepared.names.retain(|name| name.name != caller.name() || *name == subject || request.speaker.is_some());
            prepared_items.push(prepared);
        }
        let withdrawn = std::slice::from_ref(&wrong);
        // A correction's reason stands in its source alone, so that it is forgotten with that.
        let reason = (withdrawal == Withdrawal::Retracted).then_some(request.reason.as_str());
        rulings::record(&mut transaction, withdrawn, withdrawal, (reason, caller.name(), now())).await?;
        let mut writer = BatchWriter::new(self, caller, &profile, request.dry_run);
        writer.changes.withdraw(&mut transaction, withdrawn, withdrawal).await?;
        let sources: Vec<_> = writer
            .store(&mut transaction, prepared_items)
            .await?
            .into_iter()
            .filter_map(|written| written.source)
            .collect();
        sources.iter().for_each(|source| once.quotes(&source_label(*source)));
        let reply = Corrected {
            fact: facts::of_sources(&mut transaction, &sources).await?.pop().map(|right| right.fact),
            withdrawn: Fact { status: withdrawal.status(), ..wrong.fact },
            dry_run: request.dry_run,
            replayed: false,
        };
        if request.dry_run { Ok(reply) } else { once.commit(transaction, reply).await }
    }

    /// The note that states the right fact. It has the wrong one's date, since it speaks of the same time.
    async fn correction(
        &self,
        transaction: &mut Transaction,
        profile: &Profile,
        wrong: &Statement,
        mut right: ProposedFact,
        reason: &str,
    ) -> Result<IncomingItem> {
        let label = right
            .predicate
            .parse()
            .map_or_else(|_| right.predicate.clone(), |predicate| self.vocabulary.full_label(&predicate));
        let period = right.period.as_ref().map(|period| format!(" for {period}")).unwrap_or_default();
        let condition = right.condition.as_ref().map(|condition| format!(", {condition}")).unwrap_or_default();
        let owner = match is_venture(&right.subject, profile.venture()) {
            true => String::new(),
            false => format!(" of {}", right.subject),
        };
        let segment = right.segment.as_ref().map(|segment| format!(" ({segment})")).unwrap_or_default();
        right.verbatim_quote = format!("The right {label}{segment}{period}{owner} is {}{condition}.", right.value);
        let body = format!("{}\n\nThis corrects a fact from {}. {reason}", right.verbatim_quote, wrong.fact.source_ref);
        let source_type = if wrong.is_research() { SourceType::Research } else { SourceType::Note };
        let corrected = sources::by_numbers(transaction, &[wrong.source]).await?.pop();
        let first_corrected = corrected.as_ref().and_then(|source| source.corrects);
        let name = match first_corrected {
            Some(_) => wrong.fact.source_ref.clone(),
            None => format!("correction to {}", shortened(short_name(&wrong.fact.source_ref), 200)),
        };
        let mut item = IncomingItem::new(0, Item::new(source_type, name, body), profile, now())?;
        if let Some(corrected) = &corrected {
            item.about = item.about.with_date_of(&Description::of(corrected));
        }
        let origin = origin_of_correction(wrong);
        item.corrects = Some((origin, first_corrected.unwrap_or(wrong.origin)));
        // One that was taken back is its earlier version.
        let undone = sources::versions_and_corrections(transaction, origin).await?.pop();
        item.identity = undone.map_or(Identity::New, Identity::NewVersion);
        let mut claim = Gate::new(&item.document(profile), &self.vocabulary).judge(&right).map_err(|rejection| {
            let message = format!("The corrected fact is not valid: {rejection}.");
            Error::new(mcp_core::codes::INVALID_ARGUMENT, message, "Put the fields right, and call again.")
        })?;
        // "$69k" is written out as "$69,000" here, and is no more exact for that.
        if claim.value == wrong.fact.value {
            claim.rounding = wrong.rounding;
        }
        item.claims.push(Claim { proposer: Proposer::Person, ..claim });
        Ok(item)
    }
}

/// Two corrections to one source have the same name and date, yet neither is a version of the other.
pub(super) fn origin_of_correction(wrong: &Statement) -> i64 {
    key_of(&["correction", &wrong.fact.id.to_string()])
}

pub(super) async fn stored_fact(connection: &mut Connection, id: Uuid) -> Result<Statement> {
    facts::by_id(connection, id).await?.ok_or_else(|| refusal(FACT_NOT_FOUND, format!("No fact has id {id}.")))
}

async fn standing_fact(connection: &mut Connection, id: Uuid) -> Result<Statement> {
    let statement = stored_fact(connection, id).await?;
    let Some(withdrawal) = statement.withdrawal else { return Ok(statement) };
    Err(refusal(FACT_WITHDRAWN, format!("The fact {id} has already been {}.", withdrawal.name())))
}

fn refusal(code: mcp_core::Code, message: String) -> Error {
    Error::new(code, message, "Call query_facts to see the facts that stand.").with_field("fact_id")
}
