//! An item between arrival and storage: checked, dated, identified and read. None of this holds the write lock.

use chrono::{DateTime, Utc};
use mcp_core::{Checked, Error, Result, arguments, codes, digest};
use serde_json::{Map, Value};

use super::structure::Structure;
use crate::domain::fact::{Claim, ProposedFact};
use crate::domain::item::{Item, ModelFacts, RejectedFact};
use crate::domain::key::key_of;
use crate::domain::name::EntityName;
use crate::domain::passage::Passage;
use crate::domain::source::{Document, SourceType, UNNAMED_VENTURE};
use crate::domain::table::Table;
use crate::domain::time::Moment;
use crate::rules::extract::{extract, stated_date};
use crate::rules::gate::{Gate, one_per_identity};
use crate::rules::names::NameResolver;
use crate::rules::overlap::{drop_renamed, merge_with_rules, with_items_account};
use crate::service::Brain;
use crate::settings::Settings;
use crate::store::sources::StoredSource;
use crate::text::passage::split;

const MAX_METADATA_BYTES: usize = 16 * 1024;

/// A valid item on its way in.
#[derive(Debug, Clone)]
pub(crate) struct IncomingItem {
    pub index: usize,
    pub source_type: SourceType,
    pub source_ref: String,
    pub body: String,
    pub metadata: Map<String, Value>,
    pub proposed: Vec<Checked<ProposedFact>>,
    /// The key of its name and stated date, which all versions of a source share.
    pub origin: i64,
    pub body_hash: String,
    pub moment: Moment,
    pub date_is_stated: bool,
    /// The stored source with this very text, whose rules need not run again.
    pub known: Option<StoredSource>,
    /// What passed the gate.
    pub claims: Vec<Claim>,
    pub tables: Vec<Table>,
    pub rejected: Vec<RejectedFact>,
    /// How many of its first characters a model has now read.
    pub read_by_llm: usize,
    pub model_facts: Option<ModelFacts>,
    pub model_failure: Option<String>,
    /// For a person's correction, the origin of the source that it corrects.
    pub corrects: Option<i64>,
}

/// An item with its names resolved and its text cut into passages, ready to be stored.
#[derive(Debug)]
pub(in crate::service) struct PreparedItem {
    pub item: IncomingItem,
    pub passages: Vec<Passage>,
    pub structure: Structure,
    /// For each claim, its subject and its account.
    pub parties: Vec<(EntityName, Option<EntityName>)>,
    pub names: Vec<EntityName>,
}

impl IncomingItem {
    pub(in crate::service) fn new(index: usize, item: Item, now: DateTime<Utc>) -> Result<Self> {
        let field = |name: &str| format!("items[{index}].{name}");
        let item = arguments::validated(item).map_err(|error| {
            let path = field(error.field().unwrap_or_default());
            error.with_field(path)
        })?;
        for (name, text) in [("source_ref", &item.source_ref), ("body", &item.body)] {
            if text.trim().is_empty() {
                return Err(Error::invalid(
                    field(name),
                    format!("The item's {name} is blank."),
                    "Send it with its text.",
                ));
            }
        }
        let metadata = item.metadata.unwrap_or_default();
        if serde_json::to_string(&metadata).is_ok_and(|json| json.len() > MAX_METADATA_BYTES) {
            let error =
                Error::new(codes::TOO_LARGE, "The item's metadata is over 16 KiB.", "Put long text in the body.");
            return Err(error.with_field(field("metadata")));
        }
        let stated = Moment::argument(&field("valid_at"), item.valid_at.as_deref())?
            .or_else(|| metadata.get("date")?.as_str().and_then(Moment::parse))
            .or_else(|| stated_date(&item.body).map(Moment::on))
            .or_else(|| Moment::within(&item.source_ref));
        let date = stated.map(|moment| moment.instant.timestamp_millis().to_string()).unwrap_or_default();
        Ok(Self {
            index,
            source_type: item.source_type,
            origin: key_of(&[&item.source_ref, &date]),
            body_hash: digest::sha256_hex(&item.body),
            source_ref: item.source_ref,
            body: item.body,
            metadata,
            proposed: item.facts,
            moment: stated.unwrap_or(Moment::at(now)),
            date_is_stated: stated.is_some(),
            known: None,
            claims: Vec::new(),
            tables: Vec::new(),
            rejected: Vec::new(),
            read_by_llm: 0,
            model_facts: None,
            model_failure: None,
            corrects: None,
        })
    }

    /// The item as the extractors and the gate see it.
    pub(crate) fn document<'a>(&'a self, settings: &'a Settings) -> Document<'a> {
        let first_seen =
            self.known.as_ref().filter(|_| !self.date_is_stated).map(|source| source.valid_at.date_naive());
        Document {
            text: &self.body,
            name: &self.source_ref,
            source_type: self.source_type,
            date: first_seen.unwrap_or(self.moment.date),
            date_is_stated: self.date_is_stated,
            venture: settings.venture().unwrap_or(UNNAMED_VENTURE),
            team: &settings.team,
            currency: settings.currency().filter(|_| self.source_type != SourceType::Research),
            metadata: &self.metadata,
        }
    }

    /// Puts the caller's facts to the gate, and adds the rules' unless they have read this text before.
    pub(in crate::service) fn find_claims(&mut self, brain: &Brain) {
        let document = self.document(&brain.settings);
        let gate = Gate::new(&document, &brain.vocabulary);
        let (mut claims, mut rejected) = (Vec::new(), Vec::new());
        let has_news = self.known.is_none() || !self.proposed.is_empty();
        let (mut from_rules, tables) =
            if has_news { extract(&document, &brain.vocabulary) } else { Default::default() };
        for (index, Checked(proposed)) in self.proposed.iter().enumerate() {
            let judged = proposed.as_ref().map_err(Error::to_string).and_then(|proposed| {
                let claim = gate.judge(proposed).map_err(|rejection| rejection.to_string())?;
                if brain.vocabulary.entry(&claim.predicate).is_none() {
                    drop_renamed(&claim, &mut from_rules);
                }
                Ok(merge_with_rules(claim, proposed, &mut from_rules))
            });
            match judged {
                Ok(claim) => claims.push(with_items_account(claim, &self.metadata)),
                Err(reason) => rejected.push(RejectedFact { index, reason }),
            }
        }
        if self.known.is_none() {
            claims.extend(from_rules);
        }
        (self.claims, self.rejected, self.tables) = (claims, rejected, tables);
    }

    pub(in crate::service) fn prepare(mut self, settings: &Settings) -> PreparedItem {
        self.claims = one_per_identity(std::mem::take(&mut self.claims));
        let resolver = NameResolver::new(settings.venture(), &settings.team, &self.body, &self.metadata, &self.claims);
        let parties: Vec<_> = self.claims.iter().map(|claim| resolver.parties(claim)).collect();
        let mut names = resolver.named_in_metadata();
        for (claim, (subject, account)) in self.claims.iter().zip(&parties) {
            names.extend([subject].into_iter().chain(account).cloned().chain(resolver.others_named(claim)));
        }
        let passages = if self.known.is_none() { split(&self.body) } else { Vec::new() };
        let mut structure =
            if self.known.is_none() { Structure::of(&self.document(settings)) } else { Structure::default() };
        structure.tables = std::mem::take(&mut self.tables);
        PreparedItem { item: self, passages, structure, parties, names }
    }
}
