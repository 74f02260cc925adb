//! An item between arrival and storage: checked, dated and read. None of this holds the write lock.

use std::mem::discriminant;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use mcp_core::{Checked, Error, Result, arguments, codes, digest};

use super::description::Description;
use super::identity::{Arrival, Identity};
use super::structure::Structure;
use crate::domain::fact::{Claim, ProposedFact};
use crate::domain::item::{Item, ModelFacts, RejectedFact};
use crate::domain::name::EntityName;
use crate::domain::passage::Passage;
use crate::domain::passage::place::Placed;
use crate::domain::records::Records;
use crate::domain::source::doubts::Doubts;
use crate::domain::source::{DatedBy, Document, SourceType, UNNAMED_VENTURE};
use crate::domain::table::Table;
use crate::domain::time::Moment;
use crate::rules::extract::{Extraction, Unheard, extract};
use crate::rules::gate::{Gate, one_per_identity};
use crate::rules::names::NameResolver;
use crate::rules::overlap::{drop_renamed, merge_with_rules, with_items_account};
use crate::settings::Profile;
use crate::store::sources::StoredSource;
use crate::text::passage::split;
use crate::vocabulary::Vocabulary;

const MAX_METADATA_BYTES: usize = 16 * 1024;

/// A valid item on its way in.
#[derive(Debug, Clone)]
pub(crate) struct IncomingItem {
    pub index: usize,
    pub body: String,
    pub body_hash: String,
    pub text_key: i64,
    pub proposed: Vec<Checked<ProposedFact>>,
    pub arrival: Arrival,
    /// Where in its file the text stood. The text itself does not say, so reading it again leaves them alone.
    pub places: Vec<Placed>,
    /// As it came.
    pub sent: Description,
    /// As it is read and stored, with what its stored source adds.
    pub about: Description,
    pub identity: Identity,
    /// What passed the gate.
    pub claims: Vec<Claim>,
    pub tables: Vec<Table>,
    /// The rows of its file's tables that are too long for its body.
    pub attached: Vec<Arc<Records>>,
    pub doubts: Doubts,
    /// The customers' sentences that the sentence model has yet to read.
    pub unheard: Vec<Unheard>,
    pub rejected: Vec<RejectedFact>,
    /// How many of its first characters a model had read before.
    pub llm_starts_at: usize,
    /// How many it has read now.
    pub read_by_llm: usize,
    pub model_facts: Option<ModelFacts>,
    pub model_failure: Option<String>,
    /// For a person's correction, its own origin and that of the source that it corrects.
    pub corrects: Option<(i64, i64)>,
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
    pub(in crate::service) fn new(index: usize, item: Item, profile: &Profile, now: DateTime<Utc>) -> Result<Self> {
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
        let given = Moment::argument(&field("valid_at"), item.valid_at.as_deref())?
            .or_else(|| metadata.get("date")?.as_str().and_then(Moment::parse));
        let undated = Description::undated(item.source_type, item.source_ref, metadata, now);
        let sent = match given {
            Some(moment) => undated.dated(moment, DatedBy::Item),
            None => undated.dated_by_text(&item.body, profile),
        };
        Ok(Self { index, proposed: item.facts, ..Self::described(sent, item.body) })
    }

    /// A stored source, to be read again.
    pub(in crate::service) fn stored(source: StoredSource, text: String, about: Description) -> Self {
        Self {
            read_by_llm: source.read_by_llm,
            corrects: source.corrects.map(|corrected| (source.origin, corrected)),
            identity: Identity::NewReading(source),
            ..Self::described(about, text)
        }
    }

    fn described(sent: Description, body: String) -> Self {
        Self {
            index: 0,
            body_hash: digest::sha256_hex(&body),
            text_key: sent.text_key(&body),
            body,
            proposed: Vec::new(),
            arrival: Arrival::default(),
            places: Vec::new(),
            about: sent.clone(),
            sent,
            identity: Identity::New,
            claims: Vec::new(),
            tables: Vec::new(),
            attached: Vec::new(),
            doubts: Doubts::default(),
            unheard: Vec::new(),
            rejected: Vec::new(),
            llm_starts_at: 0,
            read_by_llm: 0,
            model_facts: None,
            model_failure: None,
            corrects: None,
        }
    }

    /// The item as the extractors and the gate see it.
    pub(crate) fn document<'a>(&'a self, profile: &'a Profile) -> Document<'a> {
        let about = &self.about;
        Document {
            text: &self.body,
            name: &about.source_ref,
            source_type: about.source_type,
            date: about.day,
            date_is_stated: about.is_dated(),
            venture: profile.venture().unwrap_or(UNNAMED_VENTURE),
            team: &profile.team,
            colleagues: &profile.colleagues,
            outsiders: &profile.outsiders,
            date_order: about.given_order().or(profile.order()),
            currency: profile.currency().filter(|_| about.source_type != SourceType::Research),
            fiscal_year_start: if about.source_type == SourceType::Research { 1 } else { profile.fiscal_year_start() },
            metadata: &about.metadata,
        }
    }

    /// Puts the caller's facts to the gate, and adds the rules' unless they have read this text before.
    pub(in crate::service) fn find_claims(&mut self, profile: &Profile, vocabulary: &Vocabulary) {
        let document = self.document(profile);
        let gate = Gate::new(&document, vocabulary);
        let (mut claims, mut rejected) = (Vec::new(), Vec::new());
        // A correction says one thing, which its writer has put as a fact.
        let is_for_rules = self.identity.needs_reading() && self.corrects.is_none();
        let has_news = is_for_rules || !self.proposed.is_empty();
        let Extraction { claims: mut from_rules, tables, doubts, unheard } =
            if has_news { extract(&document, vocabulary) } else { Default::default() };
        for (index, Checked(proposed)) in self.proposed.iter().enumerate() {
            let judged = proposed.as_ref().map_err(Error::to_string).and_then(|proposed| {
                let claim = gate.judge(proposed).map_err(|rejection| rejection.to_string())?;
                if vocabulary.entry(&claim.predicate).is_none() {
                    drop_renamed(&claim, &mut from_rules);
                }
                Ok(merge_with_rules(claim, proposed, &mut from_rules))
            });
            match judged {
                Ok(claim) => claims.push(with_items_account(claim, &self.about.metadata)),
                Err(reason) => rejected.push(RejectedFact { index, reason }),
            }
        }
        if is_for_rules {
            claims.extend(from_rules);
            let ambiguous_date = doubts.ambiguous_date.filter(|_| self.about.given_order().is_none());
            (self.doubts, self.unheard) =
                (Doubts { ambiguous_date, is_unheard: !unheard.is_empty(), ..doubts }, unheard);
        }
        (self.claims, self.rejected, self.tables) = (claims, rejected, tables);
    }

    pub(in crate::service) fn prepare(mut self, profile: &Profile) -> PreparedItem {
        self.claims = one_per_identity(std::mem::take(&mut self.claims));
        let resolver =
            NameResolver::new(profile.venture(), &profile.team, &self.body, &self.about.metadata, &self.claims);
        let parties: Vec<_> = self.claims.iter().map(|claim| resolver.parties(claim)).collect();
        let mut names = resolver.named_in_metadata();
        for (claim, (subject, account)) in self.claims.iter().zip(&parties) {
            names.extend([subject].into_iter().chain(account).cloned().chain(resolver.others_named(claim)));
        }
        let passages = if matches!(self.identity, Identity::New) { split(&self.body) } else { Vec::new() };
        let mut structure =
            if self.identity.needs_reading() { Structure::of(&self.document(profile)) } else { Structure::default() };
        // A source that is read again keeps the rows that it has.
        if matches!(self.identity, Identity::New | Identity::NewVersion(_)) {
            structure.records.attach(&self.attached, &self.document(profile));
        }
        structure.doubts = std::mem::take(&mut self.doubts);
        structure.tables = std::mem::take(&mut self.tables);
        PreparedItem { item: self, passages, structure, parties, names }
    }
}

impl PreparedItem {
    /// Adds what the sentence model has found, but for the remarks and the words that have a fact already.
    pub(super) fn add_remarks(&mut self, remarks: Vec<Claim>, profile: &Profile) {
        let item = &mut self.item;
        let resolver = NameResolver::new(profile.venture(), &profile.team, &item.body, &item.about.metadata, &remarks);
        for remark in &remarks {
            let is_covered = |other: &Claim| {
                other.predicate.is_stated_by_topic()
                    && (other.span.start < remark.span.end && remark.span.start < other.span.end
                        || other.identity() == remark.identity())
            };
            if !item.claims.iter().any(is_covered) {
                let (subject, account) = resolver.parties(remark);
                self.names
                    .extend([subject.clone()].into_iter().chain(account.clone()).chain(resolver.others_named(remark)));
                self.parties.push((subject, account));
                item.claims.push(remark.clone());
            }
        }
        self.structure.doubts.is_unheard = false;
    }

    /// The item as what it has turned out to be under the write lock. It is read anew if another write has come between.
    pub(super) fn identified(
        mut self,
        (identity, about): (Identity, Description),
        profile: &Profile,
        vocabulary: &Vocabulary,
    ) -> Self {
        let item = &mut self.item;
        let is_read = item.identity.needs_reading()
            && item.about == about
            && (item.attached.is_empty() || discriminant(&item.identity) == discriminant(&identity));
        (item.identity, item.about) = (identity, about);
        if item.identity.needs_reading() && !is_read {
            (item.llm_starts_at, item.read_by_llm) = (0, 0);
            item.find_claims(profile, vocabulary);
            return self.item.prepare(profile);
        }
        if matches!(item.identity, Identity::New) && self.passages.is_empty() {
            self.passages = split(&item.body);
        }
        self
    }
}
