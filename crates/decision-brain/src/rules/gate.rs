//! The one check that every proposed fact must pass, whether the rules, the caller or a model proposed it.

mod quote;
#[cfg(test)]
mod tests;
mod value;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::OnceLock;

use quote::{Folded, splits_number};

use crate::domain::fact::{Claim, Modality, Predicate, ProposedFact, Proposer, SubjectType};
use crate::domain::name::{MAX_NAME_CHARACTERS, is_venture};
use crate::domain::source::{Document, SourceType};
use crate::domain::table::Table;
use crate::domain::time::Period;
use crate::text::characters::Characters;
use crate::text::layout::{Layout, overlaps};
use crate::vocabulary::Vocabulary;

const MAX_QUOTE_CHARACTERS: usize = 2000;
const MAX_TEXT_CHARACTERS: usize = 500;
const DEFAULT_TIER: u8 = 3;
const DEFAULT_CONFIDENCE: f64 = 0.8;

/// Judges proposed facts against one source.
pub(crate) struct Gate<'a> {
    document: Document<'a>,
    vocabulary: &'a Vocabulary,
    layout: OnceLock<Layout>,
    characters: OnceLock<Characters>,
    folded: OnceLock<Folded>,
    tables: OnceLock<Vec<Table>>,
}

/// Why a proposed fact was not kept, and what to send instead.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("the quote is not in the body; copy the words exactly, as one unbroken passage")]
    QuoteNotFound,
    #[error("the quote is struck through in the body, so it no longer stands")]
    QuoteStruck,
    #[error("the quote is from an earlier mail that this one only quotes; ingest that mail as its own item")]
    QuoteInReply,
    #[error("the quote does not state {number}; {stated}")]
    NumberNotStated { number: f64, stated: String },
    #[error("the quote states that number in {stated}, not in {proposed}")]
    WrongUnit { stated: &'static str, proposed: String },
    #[error("the quote does not name \"{0}\"")]
    NameNotStated(String),
    #[error("{predicate} takes {expected}")]
    WrongValue { predicate: Predicate, expected: &'static str },
    #[error("the predicate is not in the vocabulary; use one of {0}")]
    UnknownPredicate(String),
    #[error("`{field}` must have 1 to {most} characters")]
    Length { field: &'static str, most: usize },
    #[error("{0}")]
    Invalid(&'static str),
}

impl<'a> Gate<'a> {
    pub(crate) fn new(document: &Document<'a>, vocabulary: &'a Vocabulary) -> Self {
        Self {
            document: *document,
            vocabulary,
            layout: OnceLock::new(),
            characters: OnceLock::new(),
            folded: OnceLock::new(),
            tables: OnceLock::new(),
        }
    }

    /// Passes a fact whose quote is in the source, whose numbers are in the quote, and whose value fits its predicate.
    pub(crate) fn judge(&self, proposed: &ProposedFact) -> Result<Claim, Rejection> {
        let predicate =
            proposed.predicate.parse().map_err(|_| Rejection::UnknownPredicate(self.vocabulary.summary()))?;
        bounded("verbatim_quote", &proposed.verbatim_quote, MAX_QUOTE_CHARACTERS)?;
        let quote = self.locate(proposed)?;
        let claim = self.judge_at(proposed, self.vocabulary.canonical(predicate), quote.clone(), quote)?;
        Ok(Claim { proposer: Proposer::Caller, ..claim })
    }

    /// Judges a fact of the rules, whose quote is known to be the source's text at these bytes, with its value at `stated`.
    pub(crate) fn judge_at(
        &self,
        proposed: &ProposedFact,
        predicate: Predicate,
        stated: Range<usize>,
        quote: Range<usize>,
    ) -> Result<Claim, Rejection> {
        let definition = self.vocabulary.definition(&predicate);
        let definition = definition.ok_or_else(|| Rejection::UnknownPredicate(self.vocabulary.summary()))?;
        let (value, rounding) = self.checked_value(&proposed.value, &predicate, &definition, &stated)?;
        let (subject, subject_type) = self.subject(proposed)?;
        let condition = optional("condition", proposed.condition.as_deref(), MAX_TEXT_CHARACTERS)?;
        let modality =
            proposed.modality.unwrap_or(if condition.is_some() { Modality::Conditional } else { Modality::Actual });
        if modality == Modality::Conditional && condition.is_none() {
            return Err(Rejection::Invalid("a conditional fact needs its `condition`, such as \"once we hire\""));
        }
        let period = proposed.period.as_deref().filter(|period| !period.trim().is_empty()).map(str::parse::<Period>);
        let period =
            period.transpose().map_err(|_| Rejection::Invalid("`period` is written 2026, 2026-Q3 or 2026-03"))?;
        let evidence_tier = Some(proposed.evidence_tier.unwrap_or(DEFAULT_TIER)).filter(|tier| (1..=5).contains(tier));
        let confidence =
            Some(proposed.confidence.unwrap_or(DEFAULT_CONFIDENCE)).filter(|share| (0.0..=1.0).contains(share));
        Ok(Claim {
            subject,
            subject_type,
            predicate,
            segment: optional("segment", proposed.segment.as_deref(), MAX_NAME_CHARACTERS)?
                .filter(|_| value.as_quantity().is_some()),
            value,
            rounding,
            modality,
            condition: condition.filter(|_| modality == Modality::Conditional),
            period,
            day: None,
            evidence_tier: evidence_tier.ok_or(Rejection::Invalid("`evidence_tier` is from 1 to 5"))?,
            confidence: confidence.ok_or(Rejection::Invalid("`confidence` is from 0 to 1"))?,
            verbatim_quote: self.document.text[quote.clone()].to_owned(),
            span: self.characters().span(self.document.text, quote),
            speaker: optional("speaker", proposed.speaker.as_deref(), MAX_NAME_CHARACTERS)?,
            account: optional("account", proposed.account.as_deref(), MAX_NAME_CHARACTERS)?,
            proposer: Proposer::Rules,
        })
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self.document.text, self.document.source_type == SourceType::Email))
    }

    pub(crate) fn tables(&self) -> &[Table] {
        self.tables.get_or_init(|| super::table::read(&self.document, self.layout(), self.characters()))
    }

    pub(crate) fn into_tables(self) -> Vec<Table> {
        self.tables.into_inner().unwrap_or_default()
    }

    pub(crate) fn characters(&self) -> &Characters {
        self.characters.get_or_init(|| Characters::of(self.document.text))
    }

    /// Where the quote is, outside struck text and quoted mail: the occurrence nearest to the proposed span, or the
    /// first.
    fn locate(&self, proposed: &ProposedFact) -> Result<Range<usize>, Rejection> {
        let (text, layout) = (self.document.text, self.layout());
        let is_struck = |place: &Range<usize>| {
            overlaps(&layout.struck, place) && !layout.plain[place.clone()].contains(char::is_alphanumeric)
        };
        let may_cut_at = |byte: usize| !splits_number(text, byte) || layout.is_edge_of_cell(byte);
        let places = self.folded.get_or_init(|| Folded::of(text)).find(&proposed.verbatim_quote);
        let places: Vec<_> = places.filter(|place| may_cut_at(place.start) && may_cut_at(place.end)).collect();
        let standing = places.iter().filter(|place| !is_struck(place) && !overlaps(&layout.quoted_replies, place));
        let distance = |place: &&Range<usize>| {
            proposed.span.map_or(0, |span| self.characters().span(text, (*place).clone()).start.abs_diff(span.start))
        };
        standing.min_by_key(distance).cloned().ok_or(match places.first() {
            None => Rejection::QuoteNotFound,
            Some(place) if is_struck(place) => Rejection::QuoteStruck,
            Some(_) => Rejection::QuoteInReply,
        })
    }

    fn subject(&self, proposed: &ProposedFact) -> Result<(String, SubjectType), Rejection> {
        let subject = bounded("subject", &proposed.subject, MAX_NAME_CHARACTERS)?;
        Ok(match is_venture(&subject, Some(self.document.venture)) {
            true => (self.document.venture.to_owned(), SubjectType::Venture),
            false => (subject, proposed.subject_type),
        })
    }
}

/// Keeps the best supported of the claims that say the same thing, in the order of their first appearance.
pub(crate) fn one_per_identity(claims: Vec<Claim>) -> Vec<Claim> {
    let mut kept: Vec<Claim> = Vec::with_capacity(claims.len());
    let mut positions = HashMap::with_capacity(claims.len());
    for claim in claims {
        match positions.entry(claim.identity()) {
            Entry::Vacant(position) => {
                position.insert(kept.len());
                kept.push(claim);
            }
            Entry::Occupied(position) => {
                let first = &mut kept[*position.get()];
                let proposer = claim.proposer.max(first.proposer);
                // What a timeline repeats still holds on its last day.
                if (claim.evidence_tier, claim.confidence, claim.day)
                    > (first.evidence_tier, first.confidence, first.day)
                {
                    *first = claim;
                }
                first.proposer = proposer;
            }
        }
    }
    kept
}

fn bounded(field: &'static str, text: &str, most: usize) -> Result<String, Rejection> {
    let is_within = text.chars().nth(most).is_none() && !text.trim().is_empty();
    is_within.then(|| text.split_whitespace().collect::<Vec<_>>().join(" ")).ok_or(Rejection::Length { field, most })
}

fn optional(field: &'static str, text: Option<&str>, most: usize) -> Result<Option<String>, Rejection> {
    text.filter(|text| !text.trim().is_empty()).map(|text| bounded(field, text, most)).transpose()
}
