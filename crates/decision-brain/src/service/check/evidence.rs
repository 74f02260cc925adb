//! Reads what the record has on an assertion: from the facts, then from cells and records as `ask` would, then from text.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, NaiveDate, Utc};
use mcp_core::Result;
use mcp_core::search::Query;

use crate::domain::fact::{FactStatus, segment_key};
use crate::domain::figure::Verdict;
use crate::domain::name::{VENTURE, name_key};
use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::domain::time::Timeframe;
use crate::rules::answer::question::{Dating, Question};
use crate::rules::check::assertion::{Assertion, Base, Mood, Role, Timed, Topic};
use crate::rules::check::draft::Names;
use crate::rules::check::echo::echoes;
use crate::rules::check::label::{self, Label};
use crate::rules::check::recorded::Recorded;
use crate::rules::check::series::Series;
use crate::rules::check::verdict::{Evidence, Judgement, lack_in_words};
use crate::rules::compute::Quote;
use crate::service::{Brain, PASSAGES};
use crate::store::facts::{self, FactFilter};
use crate::store::sources::StoredPassage;
use crate::store::{Predicates, contradictions, entities, groups, sources};

const MAX_LABELS: usize = 20_000;
const MAX_FACTS_OF_A_LABEL: usize = 2000;
const PASSAGES_READ: usize = 8;
const NEAR_LABELS: usize = 3;

/// The record as of some time, read as far as it is needed.
pub(in crate::service) struct Record<'a> {
    brain: &'a Brain,
    dating: Dating,
    as_of: Option<DateTime<Utc>>,
    /// Today or, if the newest source is over a year older, that source's date.
    pub horizon: NaiveDate,
    pub names: Names,
    pub labels: Vec<Label>,
    /// For each label that has been read, its facts and those of them that a person has let stand side by side.
    facts: HashMap<(i64, String), (Vec<Statement>, Vec<Statement>)>,
    /// What cells and records have answered to each question.
    answers: HashMap<String, Option<Recorded>>,
}

impl<'a> Record<'a> {
    /// `keys` are those of the names that may come up.
    pub(in crate::service) async fn open(
        brain: &'a Brain,
        keys: &BTreeSet<i64>,
        dating: Dating,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Self> {
        let connection = &mut brain.store.read().await?;
        let keys = Vec::from_iter(keys.iter().copied().chain([VENTURE]));
        let aliases = entities::aliases_matching(connection, &keys, &[]).await?;
        let mut names: Names = aliases.iter().map(|alias| (alias.name_key, alias.entity)).collect();
        names.extend(brain.profile().venture().map(|venture| (name_key(venture), VENTURE)));
        let subjects = BTreeSet::from_iter(names.values().copied().chain([VENTURE]));
        let mut measured = groups::measured(connection, &Vec::from_iter(subjects), MAX_LABELS).await?;
        measured.retain(|(_, predicate, _)| brain.vocabulary.definition_or_text(predicate).value_type.is_quantity());
        let labels = measured
            .into_iter()
            .map(|(subject, predicate, segment)| Label::new(subject, predicate, segment, &brain.vocabulary))
            .collect();
        let newest = sources::list(connection, None, None, 1).await?.0.pop().map(|source| source.valid_at.date_naive());
        let horizon = newest.filter(|newest| (dating.today - *newest).num_days() > 365).unwrap_or(dating.today);
        Ok(Self { brain, dating, as_of, horizon, names, labels, facts: HashMap::new(), answers: HashMap::new() })
    }

    pub(super) async fn judge(&mut self, assertion: &Assertion) -> Result<Judgement> {
        let (from_facts, bound) = self.in_facts(assertion).await?;
        let by_facts = Judgement::of(assertion, &from_facts);
        if let Some(judgement) = by_facts.as_ref().filter(|judgement| judgement.verdict != Verdict::Unsupported) {
            return Ok(judgement.clone());
        }
        let by_tables = Judgement::of(assertion, &self.in_tables(assertion, &from_facts).await?);
        let (decided, undecided) = match by_tables {
            Some(judgement) if judgement.verdict != Verdict::Unsupported => (Some(judgement), None),
            other => (None, other),
        };
        let mut judgement = decided.or(by_facts).or(undecided);
        // A measure that has facts is not sought in the text, which would bring back what a person has corrected.
        if judgement.is_none() && bound.is_none() && from_facts.value.is_none() && assertion.topic.has_measure() {
            judgement =
                Judgement::of(assertion, &Evidence { value: self.in_text(assertion).await?, others: Vec::new() });
        }
        Ok(judgement.unwrap_or_else(|| {
            let near = label::nearest(&assertion.topic, &self.labels).into_iter().take(NEAR_LABELS);
            let near: Vec<_> = near.map(|label| label.name.clone()).collect();
            Judgement::unsupported(lack_in_words(assertion, &from_facts, bound.as_deref(), &near))
        }))
    }

    /// The evidence, and the name of the label that the assertion surely means.
    async fn in_facts(&mut self, assertion: &Assertion) -> Result<(Evidence, Option<String>)> {
        let mut evidence = Evidence::default();
        let mut bound = None;
        for (label, is_sure) in self.read_labels(&assertion.topic).await? {
            let series = |mood: &Mood| self.series(&label, mood, &|unit| assertion.stated.unit.fits(unit));
            if is_sure {
                bound = Some(series(&Mood::Actual).map_or(label.name.clone(), |series| series.label().to_owned()));
            }
            let value = series(&assertion.mood).and_then(|series| series.of(assertion));
            let frame = value.as_ref().and_then(|value| value.frame).or(assertion.time.frame());
            // What a forecast is compared with is a result, and what a result is compared with may be its plan.
            let earlier = series(&if assertion.base == Base::Plan { Mood::Forecast } else { Mood::Actual });
            let others = assertion
                .bases(frame)
                .into_iter()
                .filter_map(|base| earlier.as_ref()?.before(frame, &base, assertion.manner));
            let weighed = |recorded: Recorded| Recorded { is_sure: is_sure && recorded.is_sure, ..recorded };
            evidence = Evidence { others: others.map(weighed).collect(), value: value.map(weighed) };
            if evidence.value.is_some() || !evidence.others.is_empty() && matches!(assertion.role, Role::Baseline) {
                break;
            }
        }
        if let (Role::Share(whole), Some(frame)) =
            (&assertion.role, evidence.value.as_ref().and_then(|part| part.frame))
        {
            let labels = self.read_labels(whole).await?;
            let value = |(label, _): &(Label, bool)| {
                self.series(label, &assertion.mood, &|_| true)?.at(frame, assertion.manner)
            };
            evidence.others = Vec::from_iter(labels.iter().find_map(value));
        }
        Ok((evidence, bound))
    }

    /// Fills in from cells and records what the facts left open.
    async fn in_tables(&mut self, assertion: &Assertion, from_facts: &Evidence) -> Result<Evidence> {
        let is_placed =
            !matches!(assertion.time, Timed::Unplaced(_)) && !matches!(assertion.mood, Mood::Conditional(_));
        if !is_placed || !assertion.topic.has_measure() {
            return Ok(Evidence::default());
        }
        let (topic, frame) = (&assertion.topic, assertion.time.frame());
        let frame =
            frame.or(from_facts.value.as_ref().and_then(|value| value.frame).filter(|frame| frame.months() > 0));
        let mut evidence =
            Evidence { value: self.ask(assertion, topic, frame, &assertion.mood).await?, others: Vec::new() };
        if let Role::Share(whole) = &assertion.role {
            evidence.others.extend(self.ask(assertion, whole, frame, &assertion.mood).await?);
        }
        for base in assertion.bases(frame) {
            let mood = if base == Base::Plan { Mood::Forecast } else { Mood::Actual };
            if let Some(earlier) = base.frame_before(frame) {
                evidence.others.extend(self.ask(assertion, topic, Some(earlier), &mood).await?);
            }
        }
        Ok(evidence)
    }

    /// The value that the company's own documents and notes give in the same words.
    async fn in_text(&self, assertion: &Assertion) -> Result<Option<Recorded>> {
        let (brain, topic) = (self.brain, &assertion.topic);
        let dated = |numbers: Vec<i64>| async move {
            let found = sources::passages_among(&mut brain.store.read().await?, &numbers, None, self.as_of).await?;
            Ok(found.into_iter().map(|(number, _)| number).collect())
        };
        let query = Query::new(PASSAGES, format!("{} {}", topic.verbs.join(" "), topic.in_words())).best(PASSAGES_READ);
        let numbers = Vec::from_iter(brain.index.search_where(&query, dated).await?.hits.iter().map(|hit| hit.id));
        let quote = |(_, found): (i64, StoredPassage)| {
            let StoredPassage { passage, source, source_id, source_ref, source_type, valid_at, .. } = found;
            let quote = Quote { passage, source, source_id, source_ref, source_type, valid_at, location: None };
            matches!(source_type, SourceType::Doc | SourceType::Note).then_some(quote)
        };
        let passages = sources::passages_by_numbers(&mut brain.store.read().await?, &numbers).await?;
        let quotes = Vec::from_iter(passages.into_iter().filter_map(quote));
        Ok(echoes(assertion, &quotes, self.dating, &self.names, &brain.vocabulary))
    }

    async fn ask(
        &mut self,
        assertion: &Assertion,
        topic: &Topic,
        frame: Option<Timeframe>,
        mood: &Mood,
    ) -> Result<Option<Recorded>> {
        let is_implied = |subject: &&i64| **subject != VENTURE && topic.words.iter().all(|word| word.entity.is_none());
        let mut owner = None;
        if let Some(subject) = topic.subjects.last().filter(is_implied) {
            let names = entities::aliases(&mut self.brain.store.read().await?, &BTreeSet::from([*subject])).await?;
            owner = names.into_values().flatten().next().map(|(name, _)| name);
        }
        for text in assertion.questions(topic, owner.as_deref(), frame, mood) {
            if !self.answers.contains_key(&text) {
                let mut question = Question::read(&text, None, self.dating, &self.brain.vocabulary);
                let working = Box::pin(self.brain.worked_out(&mut question, self.as_of)).await?;
                let answer = working.and_then(|working| Recorded::of_working(working, topic.in_words(), frame));
                self.answers.insert(text.clone(), answer);
            }
            if let Some(answer) = &self.answers[&text] {
                return Ok(Some(answer.clone()));
            }
        }
        Ok(None)
    }

    /// Reads the facts of the labels that a topic may mean, and gives those labels, each with whether it is sure.
    pub(in crate::service) async fn read_labels(&mut self, topic: &Topic) -> Result<Vec<(Label, bool)>> {
        let bound = Vec::from_iter(
            label::bindings(topic, &self.labels).into_iter().map(|bound| (bound.label.clone(), bound.is_sure)),
        );
        for (label, _) in &bound {
            let key = (label.subject, label.name.clone());
            if !self.facts.contains_key(&key) {
                let read = self.read_facts(label).await?;
                self.facts.insert(key, read);
            }
        }
        Ok(bound)
    }

    pub(in crate::service) fn series(
        &self,
        label: &Label,
        mood: &Mood,
        fits_unit: &dyn Fn(&str) -> bool,
    ) -> Option<Series<'_>> {
        let (facts, accepted) = self.facts.get(&(label.subject, label.name.clone()))?;
        Series::new((facts, accepted), mood, fits_unit, self.dating.today, &self.brain.vocabulary)
    }

    async fn read_facts(
        &self,
        Label { subject, predicate, segment, .. }: &Label,
    ) -> Result<(Vec<Statement>, Vec<Statement>)> {
        let connection = &mut self.brain.store.snapshot().await?;
        let predicates = Some(Predicates::Exactly(predicate.to_string()));
        let segment = Some(segment.as_deref().map(segment_key));
        let filter = FactFilter { predicates, segment, subjects: Some(vec![*subject]), ..FactFilter::default() };
        let mut all = facts::latest(connection, &filter, None, MAX_FACTS_OF_A_LABEL).await?;
        if let Some(as_of) = self.as_of {
            all.retain(|statement| statement.fact.valid_at <= as_of);
            let numbers = Vec::from_iter(all.iter().map(|statement| statement.number));
            let stood = facts::among(connection, &FactFilter::standing(self.as_of), &numbers).await?;
            for statement in all.iter_mut().filter(|statement| stood.contains(&statement.number)) {
                (statement.fact.status, statement.withdrawal) = (FactStatus::Active, None);
            }
        }
        let groups = BTreeSet::from_iter(all.iter().filter_map(|statement| statement.group));
        let accepted = contradictions::accepted_facts(connection, &Vec::from_iter(groups)).await?;
        Ok((all, accepted))
    }
}
