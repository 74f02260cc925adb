//! Reads a list: values that hold side by side, or one value for each of several subjects.

use mcp_core::Result;
use mcp_core::search::words;

use super::{FACTS_READ, FactLookup};
use crate::domain::fact::SubjectType;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::List;
use crate::rules::answer::evidence::selection::list_entries;
use crate::rules::answer::question::WordRole;
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};

const MAX_DISPUTES: usize = 3;

impl FactLookup<'_> {
    pub(super) async fn list(&mut self, label: String, mut filter: FactFilter) -> Result<Option<List>> {
        let question = self.question;
        let is_mixed = !matches!(filter.predicates, Some(Predicates::Exactly(_)));
        filter.entities =
            Some(Vec::from_iter(question.names.iter().map(|named| named.entity))).filter(|named| !named.is_empty());
        let statements = self.candidates(&filter).await?;
        let mut keywords = question.stems_of(&[WordRole::Open, WordRole::Cue]);
        keywords.retain(|stem| !words(&label).contains(stem));
        if let Some(first) = statements.first().filter(|_| !is_mixed) {
            let offered = self.brain.vocabulary.categories_in(&first.fact.predicate, &question.text);
            keywords.extend(words(&offered.join(" ")));
            keywords.extend(question.outcome().map(str::to_owned));
        }
        let (entries, left_out) = list_entries(statements, &keywords, filter.entities.as_deref().unwrap_or_default());
        let mut disputes = self.disputes_over(entries.iter().map(|entry| &entry[0]).collect(), self.as_of).await?;
        disputes.truncate(MAX_DISPUTES);
        let entry_label = |entry: &Vec<Statement>| match (&entry[0].fact.predicate, &filter.predicates) {
            (predicate, None) => Some(self.brain.full_label(predicate)),
            (predicate, Some(_)) => {
                (is_mixed && predicate.topic() != "other").then(|| self.brain.definition(predicate).label)
            }
        };
        let entry_labels = entries.iter().map(entry_label).collect();
        Ok((!entries.is_empty()).then_some(List { label, entries, entry_labels, left_out, disputes }))
    }

    /// The latest facts that pass the filter, and are about those whom the question means.
    async fn candidates(&mut self, filter: &FactFilter) -> Result<Vec<Statement>> {
        let question = self.question;
        let within = self.within_asked_time(filter.clone()).await?;
        let mut statements = facts::recent(&mut self.connection, &within, FACTS_READ).await?;
        if !question.names.is_empty() && (filter.predicates.is_some() || question.wants_narrative()) {
            // Also those that name the entity without being about it: "We lost to Acme", "I will send it to Acme".
            let others =
                facts::recent(&mut self.connection, &FactFilter { entities: None, ..within }, FACTS_READ).await?;
            let is_new = |other: &Statement| statements.iter().all(|known| known.number != other.number);
            statements.extend(Vec::from_iter(
                others.into_iter().filter(|other| question.is_named_in(other) && is_new(other)),
            ));
        } else if (question.speaks_of_us() || question.is_decision()) && question.names.is_empty() {
            statements.retain(|statement| !is_another_companys(statement));
        }
        Ok(statements)
    }
}

/// Whether a fact is another company's own affair, as its prices and rounds are.
fn is_another_companys(Statement { subject, fact, .. }: &Statement) -> bool {
    *subject != VENTURE
        && fact.subject_type == SubjectType::Company
        && matches!(fact.predicate.family(), "pricing" | "funding" | "runway" | "risk" | "metric")
}
