//! The settings that change how a text is read. They are stored, so that every process reads alike.

use serde::{Deserialize, Serialize};

use crate::domain::key::key_of;
use crate::domain::source::ReadWith;
use crate::domain::time::DateOrder;
use crate::text::language::currency_of;

/// The version of the rules that read facts and tables. Raise it with any change to what they find in a text: stored
/// sources are then read again.
const RULES_VERSION: u32 = 1;

/// What the rules know of the company. A change of any field has the sources read again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Profile {
    pub venture: Option<String>,
    pub team: Vec<String>,
    pub currency: Option<String>,
    pub date_order: Option<DateOrder>,
    pub fiscal_year_start: Option<u32>,
    /// The digest of the vocabulary file.
    pub vocabulary: Option<String>,
    /// The speakers of whom a person has said that they are on the team, and those who are not.
    pub colleagues: Vec<String>,
    pub outsiders: Vec<String>,
    /// The order that the sources' own dates show. A change has only those with an ambiguous date read again.
    pub shown_date_order: Option<DateOrder>,
}

impl Profile {
    /// These stored settings, under those that a process has from its file and flags.
    ///
    /// A vocabulary is only ever the process's own, since its text is not stored.
    pub(crate) fn under(self, fixed: &Self) -> Self {
        let mut profile = self;
        profile.venture = fixed.venture.clone().or(profile.venture);
        profile.currency = fixed.currency.clone().or(profile.currency);
        profile.date_order = fixed.date_order.or(profile.date_order);
        profile.fiscal_year_start = fixed.fiscal_year_start.or(profile.fiscal_year_start);
        profile.vocabulary.clone_from(&fixed.vocabulary);
        if !fixed.team.is_empty() {
            profile.team.clone_from(&fixed.team);
        }
        profile
    }

    /// Without blank values or the space around any, and with the currency as its code.
    pub(crate) fn tidied(mut self) -> Self {
        let tidy = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        self.venture = self.venture.as_ref().and_then(tidy);
        self.team = self.team.iter().filter_map(tidy).collect();
        self.currency = self.currency().map(str::to_owned).or_else(|| self.currency.as_ref().and_then(tidy));
        self
    }

    pub(crate) fn venture(&self) -> Option<&str> {
        self.venture.as_deref()
    }

    pub(crate) fn currency(&self) -> Option<&'static str> {
        currency_of(&self.currency.as_ref()?.trim().to_lowercase())
    }

    /// How to read a date such as `03/04/2026` in a source that does not settle it.
    pub(crate) fn order(&self) -> Option<DateOrder> {
        self.date_order.or(self.shown_date_order)
    }

    pub(crate) fn fiscal_year_start(&self) -> u32 {
        self.fiscal_year_start.unwrap_or(1)
    }

    /// What is recorded of a source that is read now, with these settings.
    pub(crate) fn reading(&self) -> ReadWith {
        let settings = key_of(&[&serde_json::json!(Self { shown_date_order: None, ..self.clone() }).to_string()]);
        ReadWith { rules: RULES_VERSION, settings }
    }
}
