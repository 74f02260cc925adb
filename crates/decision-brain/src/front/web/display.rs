//! How facts, decisions and sources are named and linked on every page.

use chrono::{DateTime, Utc};

use crate::domain::brief::Citation;
use crate::domain::contradiction::Contradiction;
use crate::domain::decision::{Decision, DecisionStatus};
use crate::domain::fact::{Fact, Modality, Predicate, SubjectType};
use crate::domain::source::SourceType;
use crate::domain::time::Period;
use crate::service::Brain;
use crate::text::snippet::snippet;

pub(super) use mcp_core::wording::{capitalised, counted};

pub(super) use crate::text::wording::{short_name, shortened, without_markup};

/// "6 Apr 2026". A source's date is always shown as a date, never as "3 weeks ago".
pub(super) fn day(moment: &DateTime<Utc>) -> String {
    moment.format("%-d %b %Y").to_string()
}

pub(super) fn quote(text: &str) -> String {
    const MAX_CHARACTERS: usize = 420;
    snippet(text, MAX_CHARACTERS)
}

impl Brain {
    pub(super) fn heading(&self, predicate: &Predicate) -> String {
        capitalised(&self.full_label(predicate))
    }
}

impl Fact {
    /// Its source, opened at its quote.
    pub(super) fn link(&self) -> String {
        format!("sources/{}?start={}&end={}&fact={}", self.source_id, self.span.start, self.span.end, self.id)
    }

    /// Whose it is, unless it is the company's own.
    pub(super) fn other_subject(&self) -> Option<&str> {
        (self.subject_type != SubjectType::Venture).then_some(&self.subject)
    }

    /// "Dana Reyes, Acme".
    pub(super) fn said_by(&self) -> Option<String> {
        if let Some(corrector) = &self.corrected_by {
            return Some(format!("Corrected by {corrector}"));
        }
        match (&self.speaker, &self.account) {
            (Some(speaker), Some(account)) if speaker != account => Some(format!("{speaker}, {account}")),
            (speaker, account) => speaker.clone().or(account.clone()),
        }
    }

    /// "Forecast" or "Conditional", unless it is a result.
    pub(super) fn caveat(&self) -> Option<&'static str> {
        match self.modality {
            Modality::Actual => None,
            Modality::Forecast => Some("Forecast"),
            Modality::Conditional => Some("Conditional"),
        }
    }

    pub(super) fn tier_name(&self) -> &'static str {
        match self.evidence_tier {
            ..=1 => "Casual mention",
            2 => "Hint",
            3 => "Direct claim",
            4 => "Claim with context",
            _ => "Committed statement",
        }
    }

    /// The time that it speaks of.
    pub(super) fn when(&self) -> String {
        self.period.map_or_else(|| self.day(), Period::in_words)
    }
}

impl Citation {
    /// "page 3", "sheet Costs, B4".
    pub(crate) fn place(&self) -> Option<String> {
        let parts =
            Vec::from_iter(self.page.map(|page| format!("page {page}")).into_iter().chain(self.location.clone()));
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    pub(super) fn link(&self) -> String {
        let numbers = Vec::from_iter(self.numbers.iter().map(f64::to_string)).join(",");
        let numbers = if numbers.is_empty() { numbers } else { format!("&numbers={numbers}") };
        let passage = || format!("sources/{}?start={}&end={}{numbers}", self.source_id, self.span.start, self.span.end);
        self.fact.as_ref().map_or_else(passage, Fact::link)
    }
}

impl Decision {
    pub(super) fn title(&self) -> &str {
        self.proposal.as_deref().unwrap_or(&self.question)
    }

    /// Its status as a word and a tone. A question with no proposal waits for nobody.
    pub(super) fn badge(&self) -> (&'static str, &'static str) {
        match self.status {
            DecisionStatus::Pending if self.proposal.is_none() => ("Look-up", ""),
            status => status.badge(),
        }
    }
}

impl DecisionStatus {
    pub(super) fn badge(self) -> (&'static str, &'static str) {
        match self {
            Self::Pending => ("Pending", "info"),
            Self::Approved => ("Approved", "good"),
            Self::Rejected => ("Rejected", "bad"),
            Self::Reversed => ("Reversed", "warn"),
        }
    }
}

impl Contradiction {
    /// "Revenue, March 2026", or "Acme: deal status".
    pub(super) fn title(&self, brain: &Brain) -> String {
        let subject = self.sides.iter().flat_map(|side| &side.facts).next().and_then(Fact::other_subject);
        let segment = self.segment.as_ref().map(|segment| format!(" ({segment})")).unwrap_or_default();
        let label = brain.full_label(&self.predicate) + &segment;
        let title = subject.map_or_else(|| capitalised(&label), |subject| format!("{subject}: {label}"));
        self.period.map_or_else(|| title.clone(), |period| format!("{title}, {}", period.in_words()))
    }
}

impl SourceType {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Call => "Call",
            Self::Email => "Email",
            Self::Note => "Note",
            Self::Tweet => "Post",
            Self::Doc => "Document",
            Self::Research => "Research",
        }
    }
}
