//! Gathers the evidence for a question: first the facts on what it names, then passages for whatever they leave open.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::search::Query;
use mcp_core::wording::joined;

use super::findings::FactLookup;
use crate::domain::fact::Predicate;
use crate::domain::name::VENTURE;
use crate::rules::answer::evidence::arrangement::{arrange, needs_passages};
use crate::rules::answer::evidence::{Evidence, Finding};
use crate::rules::answer::question::{Named, Question, WordRole, is_false_cue};
use crate::service::{Brain, FACTS};
use crate::store::facts::{self, FactFilter};
use crate::store::groups;
use crate::store::labels::predicate_words;

const MAX_FINDINGS: usize = 4;
const MAX_FIGURES_LISTED: usize = 2000;
/// Of so many figures with the most periods, so many are named as others to ask for.
const FIGURES_WEIGHED: usize = 12;
const FIGURES_SUGGESTED: usize = 6;
/// Of so many facts that match a decision's words, those with this share of them bear on it.
const RELATED_FACTS_WEIGHED: usize = 5;
const RELATED_COVERAGE: f32 = 0.5;
/// How many figures on money, and how many other topics, a decision is shown unasked.
const MAX_RELATED: usize = 2;
/// What shows whether the company can afford something, the most telling first.
const AFFORDABILITY_FIGURES: [&str; 5] =
    ["runway:months", "metric:burn", "metric:cash", "metric:profit", "metric:revenue"];

impl Brain {
    pub(super) async fn gather(&self, question: &mut Question, as_of: Option<DateTime<Utc>>) -> Result<Evidence> {
        let labels = {
            let connection = &mut self.store.read().await?;
            self.match_names(connection, question).await?;
            self.match_labels(connection, question).await?
        };
        let mut findings = self.labelled_findings(question, &labels, as_of).await?;
        let related =
            if question.is_decision() { self.bearing_on_decision(question, as_of).await? } else { Vec::new() };
        let mut lookup = FactLookup { brain: self, connection: self.store.snapshot().await?, question, as_of };
        let mut missing = Vec::new();
        for target in &question.targets {
            let wants_several = question.joins_topics() || question.wants_all_complaints() || question.is_decision();
            let has_enough = !findings.is_empty() && !wants_several;
            if has_enough || findings.len() >= MAX_FINDINGS {
                break;
            }
            let found = lookup.findings(target).await?;
            missing.extend(found.is_empty().then(|| target.clone()));
            add(&mut findings, found);
        }
        // Another predicate of the family has answered, or another reading of the same words.
        missing.retain(|target| {
            let of_family = findings.iter().find(|found| found.is_of_family(target));
            // Asked whether Acme objects to the price, its other objections are no yes.
            let is_topic = target.parse().is_ok_and(|predicate: Predicate| predicate.is_stated_by_topic());
            findings.is_empty() || of_family.map_or(question.joins_topics(), |_| is_topic)
        });
        for predicate in related {
            let mut found = lookup.findings(predicate.as_str()).await?;
            for finding in &mut found {
                if let Finding::Figure(figure) = finding {
                    figure.is_background = !findings.is_empty();
                }
            }
            add(&mut findings, found);
        }
        if question.targets.is_empty() && findings.is_empty() {
            findings = lookup.overview().await?;
        }
        drop(lookup);
        findings.truncate(MAX_FINDINGS);
        let missing: Vec<_> = missing.iter().map(|target| self.target_label(target)).collect();
        let (mut passages, mut mode) = (Vec::new(), None);
        if needs_passages(question, &findings) {
            let searched = self.passages(question, findings.is_empty().then_some(&missing), as_of).await?;
            (passages, mode) = (searched.0, Some(searched.1));
        }
        let mut evidence = arrange(question, findings, passages, &missing, mode);
        self.add_newer_source(&mut evidence, question, as_of).await?;
        evidence.gaps.extend(self.unnamed_venture(question, &evidence.findings).await?);
        if evidence.findings.is_empty()
            && question.names.is_empty()
            && question.targets.iter().any(|it| it.starts_with("metric:"))
        {
            evidence.gaps.extend(self.figures_on_record(question).await?.filter(|_| as_of.is_none()));
        }
        Ok(evidence)
    }

    /// Warns that a company whose figure none of our sources gives may be our own, while that has no name.
    async fn unnamed_venture(&self, question: &Question, findings: &[Finding]) -> Result<Option<String>> {
        let is_unanswered = findings.first().is_none_or(|finding| finding.lead().is_research());
        let owner = question.names.iter().find(|named| named.is_owner && !question.targets.is_empty());
        let Some(Named { written, .. }) = owner.filter(|_| is_unanswered) else { return Ok(None) };
        let is_known = self.knows_venture(&mut self.store.read().await?).await?;
        Ok((!is_known).then(|| {
            format!(
                "No venture is set, so {written} counts as another company. If it is yours, ask about “our” figure."
            )
        }))
    }

    /// Names other figures that could be asked for. They are the vocabulary's, so that no source's words are in it.
    async fn figures_on_record(&self, question: &Question) -> Result<Option<String>> {
        let series = groups::series(&mut self.store.read().await?, &[VENTURE], FIGURES_WEIGHED).await?;
        let others =
            series.iter().filter(|(_, predicate)| !question.targets.iter().any(|target| target == predicate.as_str()));
        let declared =
            others.filter_map(|(_, predicate)| self.vocabulary.entry(predicate)).map(|entry| &entry.definition);
        let labels: Vec<_> = declared
            .filter(|it| it.value_type.is_quantity())
            .map(|it| it.label.clone())
            .take(FIGURES_SUGGESTED)
            .collect();
        Ok((!labels.is_empty()).then(|| format!("There are figures for {}.", joined(&labels))))
    }

    /// The findings of the first stored label that has any. The question's words for it become cues.
    async fn labelled_findings(
        &self,
        question: &mut Question,
        labels: &[Predicate],
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for predicate in labels {
            let (words, open) = (predicate_words(predicate), question.stems_of(&[WordRole::Open]));
            let is_another_topic = question.joins_topics() && words.iter().any(|word| open.contains(word));
            if !findings.is_empty() && !is_another_topic {
                continue;
            }
            let mut lookup = FactLookup { brain: self, connection: self.store.snapshot().await?, question, as_of };
            let found = lookup.findings(predicate.as_str()).await?;
            if !found.is_empty() {
                question.explain(&words, WordRole::Cue);
            }
            add(&mut findings, found);
        }
        if let Some(closest) =
            labels.first().filter(|_| findings.is_empty() && question.targets.is_empty() && !question.wants_narrative())
        {
            question.explain(&predicate_words(closest), WordRole::Cue);
            question.targets.push(closest.to_string());
        }
        Ok(findings)
    }

    /// What a careful person would look at before deciding: the facts that share its words, and the money if it costs any.
    async fn bearing_on_decision(&self, question: &Question, as_of: Option<DateTime<Utc>>) -> Result<Vec<Predicate>> {
        let query = Query::new(FACTS, question.search_text()).best(RELATED_FACTS_WEIGHED);
        let ranking = self.search_facts(&query, &FactFilter::standing(as_of)).await?;
        let numbers: Vec<_> =
            ranking.hits.iter().filter(|hit| hit.coverage >= RELATED_COVERAGE).map(|hit| hit.id).collect();
        let statements = facts::by_numbers(&mut self.store.read().await?, &numbers).await?;
        let mut money = Vec::new();
        if question.spends_money() {
            let on_record = groups::series(&mut self.store.read().await?, &[VENTURE], MAX_FIGURES_LISTED).await?;
            let stored = |name: &&str| on_record.iter().map(|(_, predicate)| predicate).find(|it| it.as_str() == *name);
            money.extend(AFFORDABILITY_FIGURES.iter().filter_map(stored).take(MAX_RELATED).cloned());
        }
        let related = statements.into_iter().map(|statement| statement.fact.predicate);
        let related = related.filter(|predicate| !is_false_cue(&question.text, predicate, &self.vocabulary));
        Ok(money.into_iter().chain(related.take(MAX_RELATED)).collect())
    }
}

impl FactLookup<'_> {
    /// For a question that names no topic: all on the entity that it names, or the company's main figures.
    async fn overview(&mut self) -> Result<Vec<Finding>> {
        if !self.question.names.is_empty() && self.question.stems_of(&[WordRole::Open]).is_empty() {
            return Ok(Vec::from_iter(self.facts_on_named().await?));
        }
        let mut findings = Vec::new();
        if self.question.wants_overview() {
            let usual =
                ["runway:months", "metric:arr", "metric:mrr", "metric:revenue", "metric:profit", "metric:customers"];
            let fullest = groups::series(&mut self.connection, &[VENTURE], MAX_FINDINGS)
                .await?
                .into_iter()
                .map(|(_, predicate)| predicate);
            for predicate in Vec::from_iter(usual.into_iter().filter_map(|name| name.parse().ok()).chain(fullest)) {
                add(&mut findings, self.findings(predicate.as_str()).await?);
            }
        }
        Ok(findings)
    }
}

/// Adds the findings that say something new.
fn add(findings: &mut Vec<Finding>, found: Vec<Finding>) {
    for finding in found {
        if !findings.iter().any(|known| known.repeats(&finding)) {
            findings.push(finding);
        }
    }
}
