//! Gathers the evidence for a question: the facts on what it names, then tables, then text for whatever is still open.
//!
//! This only reads the store. Each choice of what to read next is a rule in `rules::answer`.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::Query;
use mcp_core::store::Connection;

use super::findings::FactLookup;
use crate::domain::fact::Predicate;
use crate::domain::figure::Operation;
use crate::domain::name::VENTURE;
use crate::rules::answer::evidence::arrangement::Candidates;
use crate::rules::answer::evidence::binding::sole_answer;
use crate::rules::answer::evidence::derivation::derived_term;
use crate::rules::answer::evidence::{Evidence, Finding, gaps, second_look};
use crate::rules::answer::lookup::{self, MAX_FINDINGS};
use crate::rules::answer::question::{Goal, Question, WordRole};
use crate::rules::answer::topics::{self, PossibleNames};
use crate::rules::answer::working::{Attempt, Working};
use crate::service::{Brain, FACTS};
use crate::store::facts::{self, FactFilter};
use crate::store::{entities, groups, labels};

const MAX_FIGURES_READ: usize = 2000;
/// How many of the figures with the most periods are read, to suggest others to ask for.
const FIGURES_READ_FOR_SUGGESTION: usize = 12;
/// How many facts a search for a decision's words gives.
const RELATED_FACTS_READ: usize = 5;
/// The share of a decision's words that such a fact must have.
const RELATED_COVERAGE: f32 = 0.5;

impl Brain {
    pub(in crate::service) async fn gather(
        &self,
        question: &mut Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Evidence> {
        let candidates = self.candidates(question, as_of).await?;
        let (mut passages, mut mode) = (Vec::new(), None);
        if candidates.needs_passages(question) {
            let searched =
                self.passages(question, candidates.lacks_facts().then_some(&candidates.missing), as_of).await?;
            (passages, mode) = (searched.0, Some(searched.1));
        }
        let mut evidence = candidates.arrange(question, passages, mode);
        if evidence.working.is_some() {
            return Ok(evidence);
        }
        self.add_newer_source(&mut evidence, question, as_of).await?;
        if let Some(warning) = gaps::may_be_the_venture(question, &evidence.findings)
            && !self.knows_venture(&mut self.store.read().await?).await?
        {
            evidence.gaps.push(warning);
        }
        if as_of.is_none() && evidence.unplaced.is_none() && gaps::lacks_metric(question, &evidence.findings) {
            let on_record = our_figures(&mut self.store.read().await?, FIGURES_READ_FOR_SUGGESTION).await?;
            evidence.gaps.extend(gaps::other_figures(question, &on_record, &self.vocabulary));
        }
        Ok(evidence)
    }

    /// The calculation that would give the brief its figure, if there is one. No text is searched for it.
    pub(in crate::service) async fn worked_out(
        &self,
        question: &mut Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Option<Working>> {
        Ok(self.candidates(question, as_of).await?.into_working())
    }

    /// What the facts, the cells and the records make of the question.
    async fn candidates(&self, question: &mut Question, as_of: Option<DateTime<Utc>>) -> Result<Candidates> {
        let labels = self.match_names_and_labels(question).await?;
        self.match_segments(question, &labels, as_of).await?;
        let labelled = self.labelled_findings(question, &labels, as_of).await?;
        let (mut findings, missing) = self.target_findings(question, labelled, as_of).await?;
        let measures = lookup::measures(question, &labels, &self.vocabulary);
        let mut computed = Attempt::Silent;
        if !measures.is_empty()
            && (question.plan.operation != Operation::Lookup || sole_answer(question, &findings).is_none())
        {
            computed = FactLookup::new(self, question, as_of).await?.calculation(&measures, &mut findings).await?;
        }
        let mut cells = None;
        if let Some(answer) = second_look::doubtful(question, &findings, &computed) {
            let attempt = cells.insert(self.try_cells(question, as_of).await?);
            if second_look::overrules(attempt, &answer) {
                (findings, computed) = (Vec::new(), Attempt::Silent);
            }
        }
        let mut candidates = Candidates::of_facts(question, findings, missing, computed);
        if let Some(term) = derived_term(question, &self.vocabulary).filter(|_| candidates.may_derive(question)) {
            let series = FactLookup::new(self, question, as_of).await?.derived_series(term).await?;
            candidates.derive(question, term, series);
        }
        if candidates.needs_tables(question) {
            candidates.weigh(match cells {
                Some(attempt) => attempt,
                None => self.try_cells(question, as_of).await?,
            });
        }
        if candidates.needs_tables(question) {
            candidates.weigh(self.try_records(question, as_of).await?);
        }
        Ok(candidates)
    }

    /// Marks the entities that the question names, and gives the stored figures whose labels it has.
    async fn match_names_and_labels(&self, question: &mut Question) -> Result<Vec<Predicate>> {
        let connection = &mut self.store.read().await?;
        let names = PossibleNames::in_question(question);
        if !names.keys.is_empty() {
            let aliases = entities::aliases_matching(connection, &names.keys, &names.first_words).await?;
            names.mark(question, &aliases, self.profile().venture());
        }
        let stems = topics::label_stems(question);
        if stems.is_empty() {
            return Ok(Vec::new());
        }
        let stored = labels::predicates_with(connection, &stems).await?;
        Ok(topics::matching_labels(question, stored, &self.vocabulary))
    }

    /// Marks the words that name a part of one of the figures that are asked for.
    async fn match_segments(
        &self,
        question: &mut Question,
        labels: &[Predicate],
        as_of: Option<DateTime<Utc>>,
    ) -> Result<()> {
        if !topics::may_name_segment(question, labels) {
            return Ok(());
        }
        let connection = &mut self.store.read().await?;
        for predicate in lookup::measures(question, &[], &self.vocabulary).into_iter().take(MAX_FINDINGS) {
            let stored = groups::segments(connection, (VENTURE, &predicate), as_of).await?;
            topics::mark_segments(question, &predicate, stored);
        }
        Ok(())
    }

    /// The findings of the first stored label that has any. The question's words for it become cues.
    async fn labelled_findings(
        &self,
        question: &mut Question,
        labels: &[Predicate],
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for label in labels {
            if !lookup::wants_label(question, label, &findings) {
                continue;
            }
            let found = FactLookup::new(self, question, as_of).await?.findings(label.as_str()).await?;
            if !found.is_empty() {
                question.explain(&label.topic_stems(), WordRole::Cue);
            }
            lookup::add_new(&mut findings, found);
        }
        if let Some(closest) = labels.first().filter(|_| findings.is_empty()) {
            lookup::aim_at_label(question, closest);
        }
        Ok(findings)
    }

    /// Adds the findings on the question's targets, and gives the labels of those that have no facts.
    async fn target_findings(
        &self,
        question: &Question,
        mut findings: Vec<Finding>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Vec<Finding>, Vec<String>)> {
        let related =
            if question.is_decision() { self.related_to_decision(question, as_of).await? } else { Vec::new() };
        let (mut facts, mut missing) = (FactLookup::new(self, question, as_of).await?, Vec::new());
        for target in &question.targets {
            if lookup::has_enough(question, &findings) {
                break;
            }
            let found = facts.findings(target).await?;
            missing.extend(found.is_empty().then_some(target));
            lookup::add_new(&mut findings, found);
        }
        missing.retain(|target| gaps::is_gap(target, question, &findings));
        for predicate in related {
            lookup::add_background(&mut findings, facts.findings(predicate.as_str()).await?);
        }
        if question.targets.is_empty() && findings.is_empty() {
            findings = facts.overview().await?;
        }
        findings.truncate(MAX_FINDINGS);
        Ok((findings, missing.into_iter().map(|target| self.vocabulary.target_label(target)).collect()))
    }

    async fn related_to_decision(&self, question: &Question, as_of: Option<DateTime<Utc>>) -> Result<Vec<Predicate>> {
        let query = Query::new(FACTS, question.search_text()).best(RELATED_FACTS_READ);
        let hits = self.search_facts(&query, &FactFilter::standing(as_of)).await?.hits;
        let numbers: Vec<_> = hits.iter().filter(|hit| hit.coverage >= RELATED_COVERAGE).map(|hit| hit.id).collect();
        let connection = &mut self.store.read().await?;
        let statements = facts::by_numbers(connection, &numbers).await?;
        let sharing_words = statements.into_iter().map(|statement| statement.fact.predicate).collect();
        let figures =
            if question.spends_money() { our_figures(connection, MAX_FIGURES_READ).await? } else { Vec::new() };
        Ok(lookup::related_to_decision(question, &figures, sharing_words, &self.vocabulary))
    }
}

impl FactLookup<'_> {
    /// For a question that names no topic: all on the entity that it names, or the company's main figures.
    async fn overview(&mut self) -> Result<Vec<Finding>> {
        if lookup::wants_all_on_named(self.question) {
            return Ok(Vec::from_iter(self.facts_on_named().await?));
        }
        let mut findings = Vec::new();
        if self.question.plan.goal == Goal::Overview {
            for predicate in lookup::overview_figures(our_figures(&mut self.connection, MAX_FINDINGS).await?) {
                lookup::add_new(&mut findings, self.findings(predicate.as_str()).await?);
            }
        }
        Ok(findings)
    }
}

/// The company's own figures, those with the most periods first.
async fn our_figures(connection: &mut Connection, limit: usize) -> Result<Vec<Predicate>> {
    Ok(groups::series(connection, &[VENTURE], limit).await?.into_iter().map(|(_, predicate)| predicate).collect())
}
