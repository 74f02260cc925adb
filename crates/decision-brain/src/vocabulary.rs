//! The predicates that facts may have, with the cue words by which text and questions are matched to them.

mod derived;
mod file;
mod formula;
mod label;
mod mention;
#[cfg(feature = "web")]
mod possible;
mod question;
pub(crate) mod records;
pub(crate) mod timing;

use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;

use derived::TermIndex;
pub(crate) use derived::{DerivedUnit, FinancialStatement, KnownTerm};
pub(crate) use file::{Cues, Hint};
use file::{Declarations, Declared};
pub(crate) use formula::{Formula, Operator, Timed};
use mention::CueIndex;
pub(crate) use mention::{CueKind, Mention};

use crate::domain::fact::Predicate;
use crate::text::language::Pattern;

const BUILT_IN: [&str; 6] = [
    include_str!("vocabulary/figures.toml"),
    include_str!("vocabulary/customers.toml"),
    include_str!("vocabulary/hints.toml"),
    include_str!("vocabulary/examples.toml"),
    include_str!("vocabulary/company.toml"),
    include_str!("vocabulary/derived.toml"),
];
const DEFAULT_TOLERANCE: f64 = 0.2;

/// The built-in predicates, and any from the user's file. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Vocabulary(Arc<Compiled>);

struct Compiled {
    declarations: Declarations,
    entries: Vec<Entry>,
    index: CueIndex,
    term_index: OnceLock<TermIndex>,
}

/// A vocabulary file that cannot be used, with the place and the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the vocabulary is not valid: {0}")]
pub(crate) struct VocabularyError(String);

/// How a predicate's facts are checked and compared.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Definition {
    /// Its name in a sentence, such as "gross margin".
    pub label: String,
    /// What its values are.
    pub value_type: ValueType,
    /// Whether several values can hold at once, so that they never conflict.
    pub holds_many: bool,
    /// The share by which two figures without a period may differ and still agree.
    pub tolerance: f64,
    /// Whether it adds up over a period, as revenue does, or stands at a level, as cash does.
    pub is_flow: bool,
    /// The categories that it knows by name. Others are accepted too.
    pub categories: Vec<String>,
}

/// What a predicate's values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ValueType {
    /// A sum in a currency.
    Money,
    /// A number of things.
    Count,
    /// A percentage.
    Percent,
    /// A length of time.
    Months,
    /// A quantity in any unit.
    Number,
    /// One of a few known kinds.
    Category,
    /// The name of a company, person or product.
    Name,
    /// A phrase.
    Text,
    /// A sum where one is stated, else a name: a price tier or a funding round.
    MoneyOrText,
}

/// Whom the rules take as a predicate's subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum About {
    Venture,
    Customer,
    Speaker,
    Person,
    Investor,
    Deal,
}

/// How a figure relates to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Timing {
    Flow,
    Level,
    /// It holds as of the source's date, whatever period the source reports on.
    Current,
}

/// A declared predicate, with its family's settings filled in.
#[derive(Debug)]
pub(crate) struct Entry {
    pub predicate: Predicate,
    pub definition: Definition,
    pub about: About,
    pub timing: Timing,
    /// Money going out, which is stored as a positive number however it is written.
    pub is_outflow: bool,
    /// A monthly rate, unless its sentence says otherwise.
    pub is_rate: bool,
    /// The categories that are only a stage, such as a deal's pilot, so that a later one follows them without conflict.
    pub passing: Vec<String>,
    /// A figure, such as runway, that a founder would give on a sales call and a customer would not.
    pub is_confided: bool,
    /// Its place among the declared predicates. Of two readings of the same words, the earlier wins.
    pub rank: usize,
    pub counts_in_questions: bool,
    pub stances: Cues,
    pub unless: Cues,
    pub hints: Vec<Hint>,
    pub hints_unless: Cues,
    pub values: Cues,
    declared: Declared,
}

/// The pattern under `[table]` and `key` in `grammar.toml`.
pub(crate) fn word_list(table: &str, key: &str) -> &'static str {
    static GRAMMAR: LazyLock<toml::Table> =
        LazyLock::new(|| include_str!("vocabulary/grammar.toml").parse().expect("the built-in grammar is valid"));
    GRAMMAR[table][key].as_str().expect("a word list is a string")
}

impl Vocabulary {
    /// The predicates that ship with the crate.
    pub(crate) fn built_in() -> Self {
        static SHARED: LazyLock<Vocabulary> = LazyLock::new(|| {
            let mut declarations = Declarations::default();
            BUILT_IN.iter().try_for_each(|file| declarations.add(file)).expect("the built-in vocabulary is valid");
            Vocabulary::compile(declarations)
        });
        SHARED.clone()
    }

    /// This vocabulary with a TOML file's predicates and cues added.
    pub(crate) fn extended(&self, toml: &str) -> Result<Self, VocabularyError> {
        let mut declarations = self.0.declarations.clone();
        declarations.add(toml)?;
        Ok(Self::compile(declarations))
    }

    /// The definition of a declared predicate, or of any topic in an open family.
    pub(crate) fn definition(&self, predicate: &Predicate) -> Option<Definition> {
        if let Some(entry) = self.entry(predicate) {
            return Some(entry.definition.clone());
        }
        let family = self.0.declarations.families.get(predicate.family()).filter(|family| family.open == Some(true))?;
        Some(Entry::of(predicate, &Declared::default(), family).definition)
    }

    /// The declared predicates.
    pub(crate) fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.0.entries.iter().map(|entry| &entry.predicate)
    }

    /// Names every predicate in one line: `runway:months; objection:{price, timing, or any topic}; …`.
    pub(crate) fn summary(&self) -> String {
        let mut families: Vec<(&str, Vec<&str>)> = Vec::new();
        for predicate in self.predicates() {
            match families.iter_mut().find(|(family, _)| *family == predicate.family()) {
                Some((_, topics)) => topics.push(predicate.topic()),
                None => families.push((predicate.family(), vec![predicate.topic()])),
            }
        }
        let describe = |(family, topics): (&str, Vec<&str>)| {
            let is_open = self.0.declarations.families.get(family).is_some_and(|family| family.open == Some(true));
            match (&topics[..], is_open) {
                ([only], false) => format!("{family}:{only}"),
                (_, false) => format!("{family}:{{{}}}", topics.join(", ")),
                (_, true) => format!("{family}:{{{}, or any topic}}", topics.join(", ")),
            }
        };
        families.into_iter().map(describe).collect::<Vec<_>>().join("; ")
    }

    /// The declared predicate that this one is another name for, or itself.
    pub(crate) fn canonical(&self, predicate: Predicate) -> Predicate {
        let is_alias = |entry: &&Entry| {
            entry.predicate.family() == predicate.family()
                && entry.declared.aliases.iter().any(|alias| alias == predicate.topic())
        };
        match self.entry(&predicate).or_else(|| self.0.entries.iter().find(is_alias)) {
            Some(entry) => entry.predicate.clone(),
            None => predicate,
        }
    }

    pub(crate) fn entry(&self, predicate: &Predicate) -> Option<&Entry> {
        self.0.entries.iter().find(|entry| entry.predicate == *predicate)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    /// The pattern of this name under `[words]`.
    pub(crate) fn words(&self, name: &str) -> Option<&Pattern> {
        self.0.declarations.words.get(name).map(|pattern| &**pattern)
    }

    /// Every example of a remark with its predicate, and then every counter-example.
    pub(crate) fn examples(&self) -> impl Iterator<Item = (Option<&Predicate>, &String)> {
        let Compiled { entries, declarations, .. } = &*self.0;
        let examples =
            entries.iter().flat_map(|entry| entry.examples().iter().map(|text| (Some(&entry.predicate), text)));
        let tables = declarations.families.values().chain(entries.iter().map(|entry| &entry.declared));
        examples.chain(tables.flat_map(|table| &table.counter_examples).map(|text| (None, text)))
    }

    fn compile(declarations: Declarations) -> Self {
        let no_family = Declared::default();
        let entry = |(rank, (predicate, declared)): (usize, &(Predicate, Declared))| {
            let family = declarations.families.get(predicate.family()).unwrap_or(&no_family);
            Entry { rank, ..Entry::of(predicate, declared, family) }
        };
        let entries: Vec<Entry> = declarations.predicates.iter().enumerate().map(entry).collect();
        Self(Arc::new(Compiled { index: CueIndex::of(&entries), entries, declarations, term_index: OnceLock::new() }))
    }
}

impl std::fmt::Debug for Vocabulary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.predicates().map(Predicate::as_str)).finish()
    }
}

impl ValueType {
    /// Whether its values are always quantities.
    pub(crate) fn is_quantity(self) -> bool {
        matches!(self, Self::Money | Self::Count | Self::Percent | Self::Months | Self::Number)
    }
}

impl Entry {
    pub(crate) fn examples(&self) -> &[String] {
        &self.declared.examples
    }

    fn of(predicate: &Predicate, own: &Declared, family: &Declared) -> Self {
        let both = |own: &Cues, family: &Cues| Cues([&own.0[..], &family.0[..]].concat());
        let timing = own.timing.or(family.timing).unwrap_or(Timing::Current);
        let value_type = own.value.or(family.value).unwrap_or(ValueType::Text);
        let topic = predicate.topic().replace('_', " ");
        let definition = Definition {
            label: own.label.clone().unwrap_or(topic),
            value_type,
            holds_many: own.many.or(family.many).unwrap_or(false),
            tolerance: own.tolerance.or(family.tolerance).unwrap_or(DEFAULT_TOLERANCE),
            is_flow: timing == Timing::Flow,
            categories: own.categories.keys().cloned().collect(),
        };
        Self {
            predicate: predicate.clone(),
            definition,
            about: own.about.or(family.about).unwrap_or(About::Venture),
            timing,
            is_outflow: own.outflow.or(family.outflow).unwrap_or(false),
            passing: own.passing.clone(),
            is_rate: own.rate.or(family.rate).unwrap_or(false),
            is_confided: own.confided.or(family.confided).unwrap_or(false),
            rank: 0,
            counts_in_questions: own.in_questions.or(family.in_questions).unwrap_or(false),
            stances: both(&own.stances, &family.stances),
            unless: both(&own.unless, &family.unless),
            hints: own.hints.clone(),
            hints_unless: both(&own.hints_unless, &family.hints_unless),
            values: both(&own.values, &family.values),
            declared: own.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_would_have_no_effect_is_refused() {
        for (file, advice) in [
            ("[families.objection]\ncues = ['no way']", "`cues` belongs to one predicate"),
            ("[predicates.'runway:months']\nopen = true", "under [families.runway]"),
        ] {
            let fault = Vocabulary::built_in().extended(file).unwrap_err().to_string();
            assert!(fault.contains(advice), "{fault}");
        }
    }

    #[test]
    fn questions_name_their_predicates() {
        for (question, expected) in [
            ("What is our runway?", "runway:months"),
            ("Which objection is costing us deals?", "objection:"),
            ("Is our ICP mid-market or enterprise?", "icp:segment"),
            ("What was total revenue in March 2022?", "metric:revenue"),
            ("How many customers do we have?", "metric:customers"),
        ] {
            assert!(
                Vocabulary::built_in().asked_about(question).first().is_some_and(|first| first == expected),
                "{question}: {:?}",
                Vocabulary::built_in().asked_about(question)
            );
        }
    }
}
