//! A fact as a reader found it, on its way to the gate.

use std::ops::Range;

use chrono::NaiveDate;

use super::mood::Mood;
use crate::domain::fact::{Claim, Modality, Predicate, ProposedFact, SubjectType, Value};
use crate::domain::time::Period;
use crate::rules::gate::Gate;

#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub subject: Party,
    pub predicate: Predicate,
    pub segment: Option<String>,
    pub value: Value,
    pub modality: Modality,
    pub condition: Option<String>,
    pub period: Option<Period>,
    /// The day that it was said on or is given for, if that is not the source's date.
    pub day: Option<NaiveDate>,
    /// Whether its words are in the present tense, so that its period is only that of the update that it stands in.
    pub is_of_today: bool,
    /// The speaker, if it stands only once a person has said which side they are on.
    pub waits_for: Option<String>,
    /// 2 if hedged, 3 for a direct claim, 4 for one with context, and 5 for a commitment.
    pub tier: u8,
    pub confidence: f64,
    /// In bytes.
    pub quote: Range<usize>,
    /// The part of the quote that holds the value, where the quote has many others.
    pub cell: Option<Range<usize>>,
    pub speaker: Option<String>,
    pub account: Option<String>,
    /// Set for a figure that adds up over a period, which may turn out to be only a part's.
    pub basis: Option<Basis>,
}

/// Someone or something that a fact can be about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Party {
    pub name: String,
    pub kind: SubjectType,
}

/// How sure it is that a figure is the company's total for its period, the weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    /// Its period comes from the text around it.
    Implied,
    /// The same, but it is called a total.
    ImpliedTotal,
    /// Its own sentence names the period.
    Dated,
    /// The same, and it is called a total.
    DatedTotal,
    /// It is a cell of a table.
    Tabled,
}

impl Party {
    pub(crate) fn new(name: impl Into<String>, kind: SubjectType) -> Self {
        Self { name: name.into(), kind }
    }
}

impl Reading {
    pub(crate) fn in_mood(mut self, mood: &Mood) -> Self {
        (self.modality, self.condition) = (mood.modality(), mood.condition.clone());
        if mood.is_hedged {
            self.tier = 2;
        }
        self
    }

    /// Makes it conditional, if there is a scenario.
    pub(crate) fn under(mut self, scenario: Option<&str>) -> Self {
        if let Some(scenario) = scenario {
            (self.modality, self.condition) = (Modality::Conditional, Some(scenario.to_owned()));
        }
        self
    }

    pub(crate) fn judged(self, gate: &Gate, source: &str) -> Option<Claim> {
        let quote = gate.layout().with_markup(source, self.quote);
        let mut proposed = ProposedFact::new(self.subject.name, self.subject.kind, "", self.value, "");
        proposed.modality = Some(self.modality);
        proposed.segment = self.segment;
        proposed.condition = self.condition;
        proposed.period = self.period.map(String::from);
        proposed.evidence_tier = Some(self.tier);
        proposed.confidence = Some(self.confidence);
        proposed.speaker = self.speaker;
        proposed.account = self.account;
        let claim = gate.judge_at(&proposed, self.predicate, self.cell.unwrap_or(quote.clone()), quote).ok()?;
        Some(Claim { day: self.day, ..claim })
    }
}
