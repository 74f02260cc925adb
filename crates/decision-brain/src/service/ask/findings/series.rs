//! Reads the series of the measures that a question names, and runs its plan on them.

use std::collections::HashMap;

use mcp_core::Result;

use super::FactLookup;
use crate::domain::fact::Predicate;
use crate::domain::name::VENTURE;
use crate::rules::answer::evidence::Finding;
use crate::rules::answer::evidence::calculation::{calculate, lacking};
use crate::rules::answer::evidence::derivation::{Derivation, parts_of};
use crate::rules::answer::evidence::series::{Series, Wanted};
use crate::rules::answer::lookup::{self, MAX_FINDINGS};
use crate::rules::answer::topics::segments_asked;
use crate::rules::answer::working::Attempt;
use crate::store::groups;
use crate::vocabulary::KnownTerm;

/// Twenty years of months.
const PERIODS_READ: usize = 240;

impl FactLookup<'_> {
    /// Runs the plan on the first of `measures` that has figures, or on each if the question names several. The
    /// disagreements over its operands go to the first finding.
    pub(in crate::service::ask) async fn calculation(
        &mut self,
        measures: &[Predicate],
        findings: &mut [Finding],
    ) -> Result<Attempt> {
        let question = self.question;
        let mut found: Vec<Series> = Vec::new();
        for predicate in measures.iter().take(MAX_FINDINGS) {
            if found.iter().all(|known| question.has_several_topics() && known.predicate() != predicate) {
                let mut segments = segments_asked(question, predicate);
                // A part may be set against its whole.
                segments.extend((question.has_several_topics() && segments != [None]).then_some(None));
                for segment in segments {
                    found.extend(self.series(predicate, segment, false).await?);
                }
            }
        }
        if !lookup::order_as_asked(&mut found, question, &self.brain.vocabulary) {
            return Ok(Attempt::Silent);
        }
        let attempt = calculate(question, &found);
        match (&attempt, findings.first_mut(), found.first().zip(question.plan.timeframe())) {
            (Attempt::Answered(working), Some(Finding::Figure(figure)), _) => {
                let facts = working.expression.iter().flat_map(|expression| expression.facts());
                figure.disputed_in_trend = self.disputes_over(facts.collect(), self.as_of).await?;
            }
            (Attempt::Silent, None, Some((series, frame))) => return Ok(Attempt::Unplaced(lacking(series, frame))),
            _ => {}
        }
        Ok(attempt)
    }

    /// The series of a term that is worked out from others. None if none of those is on record.
    pub(in crate::service::ask) async fn derived_series(&mut self, term: &KnownTerm) -> Result<Option<Series>> {
        let (vocabulary, mut parts) = (&self.brain.vocabulary, HashMap::new());
        for (name, predicates) in parts_of(term, vocabulary) {
            for predicate in &predicates {
                let is_current =
                    vocabulary.entry(predicate).is_some_and(|entry| !entry.definition.is_flow || entry.is_rate);
                if let Some(series) = self.series(predicate, None, is_current).await? {
                    parts.insert(name, series);
                    break;
                }
            }
        }
        Ok(Series::derived(Derivation { term: term.clone(), parts, vocabulary: vocabulary.clone() }))
    }

    /// The series of the one whose figure is asked for.
    async fn series(
        &mut self,
        predicate: &Predicate,
        segment: Option<&str>,
        takes_undated: bool,
    ) -> Result<Option<Series>> {
        let (question, vocabulary) = (self.question, &self.brain.vocabulary);
        let subject = question.names.iter().find(|named| named.is_owner).map_or(VENTURE, |named| named.entity);
        let leaders =
            groups::leaders_of(&mut self.connection, (subject, predicate), segment, None, self.as_of, PERIODS_READ)
                .await?;
        let leaders = self.prefer_unconditional(leaders, self.as_of).await?;
        let wanted = Wanted { looks_ahead: question.plan.looks_ahead(), takes_undated };
        Ok(Series::of(&vocabulary.definition_or_text(predicate).label, vocabulary.adds_up(predicate), leaders, wanted))
    }
}
