//! Reads a vocabulary file, and adds it to what earlier files declared.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::derived::{self, KnownTerm, TermTable};
use super::{About, Timing, ValueType, VocabularyError};
use crate::domain::fact::Predicate;
use crate::text::language::{Pattern, WordLists};

const MAX_FILE_BYTES: usize = 1 << 20;

/// All that the files so far have declared.
#[derive(Debug, Clone, Default)]
pub(super) struct Declarations {
    pub words: WordLists,
    pub families: BTreeMap<String, Declared>,
    /// In the order of declaration.
    pub predicates: Vec<(Predicate, Declared)>,
    pub terms: Vec<KnownTerm>,
}

/// One family's or predicate's table.
#[derive(Debug, Clone, Default)]
pub(super) struct Declared {
    pub label: Option<String>,
    pub value: Option<ValueType>,
    pub many: Option<bool>,
    pub tolerance: Option<f64>,
    #[cfg_attr(not(feature = "web"), allow(dead_code))]
    pub range: Option<[f64; 2]>,
    pub about: Option<About>,
    pub timing: Option<Timing>,
    pub open: Option<bool>,
    pub outflow: Option<bool>,
    pub rate: Option<bool>,
    pub confided: Option<bool>,
    pub in_questions: Option<bool>,
    pub aliases: Vec<String>,
    pub passing: Vec<String>,
    pub cues: Cues,
    pub negative_cues: Cues,
    pub customer_cues: Cues,
    pub topics: Cues,
    pub stances: Cues,
    pub unless: Cues,
    pub hints: Vec<Hint>,
    pub hints_unless: Cues,
    pub examples: Vec<String>,
    pub counter_examples: Vec<String>,
    pub labels: Cues,
    pub values: Cues,
    pub asked_by: Cues,
    pub categories: BTreeMap<String, Cues>,
}

/// Patterns that suggest a remark when one clause has them all, in any order.
#[derive(Debug, Clone)]
pub(crate) struct Hint {
    pub topic: Arc<Pattern>,
    pub beside: Vec<Arc<Pattern>>,
}

/// Patterns of which any may match.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cues(pub(super) Vec<Cue>);

#[derive(Debug, Clone)]
pub(super) struct Cue {
    pub pattern: Arc<Pattern>,
    pub holds_amount: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    words: BTreeMap<toml::Spanned<String>, String>,
    #[serde(default)]
    families: BTreeMap<String, Table>,
    #[serde(default)]
    predicates: BTreeMap<toml::Spanned<String>, Table>,
    #[serde(default)]
    terms: BTreeMap<String, TermTable>,
    #[serde(default)]
    synonyms: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Table {
    label: Option<String>,
    value: Option<ValueType>,
    many: Option<bool>,
    tolerance: Option<f64>,
    range: Option<[f64; 2]>,
    about: Option<About>,
    timing: Option<Timing>,
    open: Option<bool>,
    outflow: Option<bool>,
    rate: Option<bool>,
    confided: Option<bool>,
    in_questions: Option<bool>,
    aliases: Vec<String>,
    passing: Vec<String>,
    cues: Vec<String>,
    negative_cues: Vec<String>,
    customer_cues: Vec<String>,
    topics: Vec<String>,
    stances: Vec<String>,
    unless: Vec<String>,
    hints: Vec<Vec<String>>,
    hints_unless: Vec<String>,
    examples: Vec<String>,
    counter_examples: Vec<String>,
    labels: Vec<String>,
    values: Vec<String>,
    asked_by: Vec<String>,
    categories: BTreeMap<String, Vec<String>>,
}

impl Declarations {
    /// Adds a file. Its settings replace earlier ones, and its lists add to them.
    pub(super) fn add(&mut self, text: &str) -> Result<(), VocabularyError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(VocabularyError("it is larger than 1 MiB".into()));
        }
        let file: File = toml::from_str(text).map_err(|error| VocabularyError(error.to_string()))?;
        for (name, source) in in_file_order(file.words) {
            let pattern =
                compile(&source, &self.words).map_err(|why| VocabularyError(format!("words.{name}: {why}")))?;
            self.words.insert(name, pattern);
        }
        for (name, table) in file.families {
            let fault = |why| VocabularyError(format!("families.{name}: {why}"));
            if let Some(key) = table.key_for_predicates() {
                return Err(fault(format!("`{key}` belongs to one predicate, under [predicates.\"{name}:TOPIC\"]")));
            }
            let family = Predicate::new(&name, "any").map_err(|error| fault(error.to_string()))?;
            self.families.entry(family.family().into()).or_default().add(table, &self.words).map_err(fault)?;
        }
        for (name, table) in in_file_order(file.predicates) {
            let fault = |why| VocabularyError(format!("predicates.\"{name}\": {why}"));
            let predicate = name.parse::<Predicate>().map_err(|error| fault(error.to_string()))?;
            if table.open.is_some() {
                return Err(fault(format!("`open` belongs to its family, under [families.{}]", predicate.family())));
            }
            let family_value = self.families.get(predicate.family()).and_then(|family| family.value);
            let index = self.predicates.iter().position(|(known, _)| *known == predicate).unwrap_or_else(|| {
                self.predicates.push((predicate, Declared::default()));
                self.predicates.len() - 1
            });
            let declared = &mut self.predicates[index].1;
            declared.add(table, &self.words).map_err(fault)?;
            if declared.value.or(family_value).is_none() {
                return Err(fault("it needs a `value`, such as \"money\", \"count\" or \"text\"".into()));
            }
        }
        derived::add(&mut self.terms, file.terms, file.synonyms)
    }
}

impl Table {
    /// The first key that is set and that a family does not pass on.
    fn key_for_predicates(&self) -> Option<&'static str> {
        let counts = [
            ("label", self.label.iter().len()),
            ("aliases", self.aliases.len()),
            ("passing", self.passing.len()),
            ("cues", self.cues.len()),
            ("negative_cues", self.negative_cues.len()),
            ("customer_cues", self.customer_cues.len()),
            ("topics", self.topics.len()),
            ("hints", self.hints.len()),
            ("examples", self.examples.len()),
            ("labels", self.labels.len()),
            ("categories", self.categories.len()),
        ];
        counts.into_iter().find(|(_, count)| *count > 0).map(|(key, _)| key)
    }
}

impl Declared {
    fn add(&mut self, table: Table, words: &WordLists) -> Result<(), String> {
        if table.tolerance.is_some_and(|tolerance| !(0.0..=10.0).contains(&tolerance)) {
            return Err("`tolerance` is a share from 0 to 10, such as 0.2 for 20%".into());
        }
        self.label = table.label.or(self.label.take());
        self.value = table.value.or(self.value);
        self.many = table.many.or(self.many);
        self.range = table.range.or(self.range);
        self.tolerance = table.tolerance.or(self.tolerance);
        self.about = table.about.or(self.about);
        self.timing = table.timing.or(self.timing);
        self.open = table.open.or(self.open);
        self.outflow = table.outflow.or(self.outflow);
        self.rate = table.rate.or(self.rate);
        self.passing.extend(table.passing);
        self.confided = table.confided.or(self.confided);
        self.in_questions = table.in_questions.or(self.in_questions);
        self.aliases.extend(table.aliases);
        self.cues.add(table.cues, words)?;
        self.negative_cues.add(table.negative_cues, words)?;
        self.customer_cues.add(table.customer_cues, words)?;
        self.topics.add(table.topics, words)?;
        self.stances.add(table.stances, words)?;
        self.unless.add(table.unless, words)?;
        for parts in table.hints {
            let mut parts = parts.iter().map(|source| compile(source, words));
            let topic = parts.next().ok_or("each of `hints` is a list of one or more patterns")??;
            self.hints.push(Hint { topic, beside: parts.collect::<Result<_, _>>()? });
        }
        self.hints_unless.add(table.hints_unless, words)?;
        self.examples.extend(table.examples);
        self.counter_examples.extend(table.counter_examples);
        self.labels.add(table.labels, words)?;
        self.values.add(table.values, words)?;
        self.asked_by.add(table.asked_by, words)?;
        table
            .categories
            .into_iter()
            .try_for_each(|(name, cues)| self.categories.entry(name).or_default().add(cues, words))
    }
}

impl Cues {
    fn add(&mut self, sources: Vec<String>, words: &WordLists) -> Result<(), String> {
        for source in sources {
            self.0.push(Cue { pattern: compile(&source, words)?, holds_amount: source.contains("<amount>") });
        }
        Ok(())
    }
}

fn compile(source: &str, words: &WordLists) -> Result<Arc<Pattern>, String> {
    Pattern::parse(source, words).map(Arc::new).map_err(|why| format!("\"{source}\" is not a pattern: {why}"))
}

fn in_file_order<T>(table: BTreeMap<toml::Spanned<String>, T>) -> Vec<(String, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    entries.into_iter().map(|(name, value)| (name.into_inner(), value)).collect()
}
