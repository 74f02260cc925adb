//! Reads what the facts say on one predicate or family: a figure, a ranking or a list.

mod figure;
mod list;
mod ranking;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use crate::domain::fact::Predicate;
use crate::domain::time::{Moment, Period};
use crate::rules::answer::evidence::Finding;
use crate::rules::answer::question::Question;
use crate::service::Brain;
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};
use crate::vocabulary::About;

/// How many of the latest matching facts are weighed.
const FACTS_READ: usize = 120;

/// Looks things up for one question.
pub(super) struct FactLookup<'a> {
    pub brain: &'a Brain,
    pub connection: Connection,
    pub question: &'a Question,
    pub as_of: Option<DateTime<Utc>>,
}

impl FactLookup<'_> {
    /// What the facts say on a predicate, or on a family such as `objection:`.
    pub(super) async fn findings(&mut self, target: &str) -> Result<Vec<Finding>> {
        let predicate = target.parse::<Predicate>().ok();
        let is_single = |predicate: &&Predicate| !self.brain.definition(predicate).holds_many;
        if let Some(predicate) = predicate.as_ref().filter(is_single) {
            let is_ours = self.brain.vocabulary.entry(predicate).is_none_or(|entry| entry.about == About::Venture);
            if is_ours || !self.question.names.is_empty() {
                return self.figures(predicate, is_ours).await;
            }
        }
        let is_voiced =
            ["objection:", "pain:", "buying_signal:", "competitor:"].iter().any(|family| target.starts_with(family));
        let asks_who = self.question.asks_who() && !target.starts_with("competitor:");
        // "Is price why we lose?" is answered by ranking price among the others.
        let is_ranked = is_voiced && self.question.names.is_empty() && !asks_who;
        let target = if is_ranked && self.question.weighs_rivals() {
            target.split_inclusive(':').next().unwrap_or(target)
        } else {
            target
        };
        let filter = FactFilter { predicates: Some(Predicates::named(target)), ..FactFilter::standing(self.as_of) };
        let label = self.brain.target_label(target);
        Ok(Vec::from_iter(if is_ranked {
            self.ranking(target, filter).await?.map(Finding::Ranking)
        } else {
            self.list(label, filter).await?.map(Finding::List)
        }))
    }

    /// All that is on record about the entities that the question names.
    pub(super) async fn facts_on_named(&mut self) -> Result<Option<Finding>> {
        Ok(self.list("fact".to_owned(), FactFilter::standing(self.as_of)).await?.map(Finding::List))
    }

    /// Narrows a filter to the sources of the time that is asked about, if there are any.
    async fn within_asked_time(&mut self, filter: FactFilter) -> Result<FactFilter> {
        let Some(asked) = &self.question.period else { return Ok(filter) };
        let since = Some(Moment::on(asked.period.first_day()).instant);
        let within = FactFilter { since, as_of: Some(self.as_of_end_of(asked.period)), ..filter.clone() };
        Ok(if facts::recent(&mut self.connection, &within, 1).await?.is_empty() { filter } else { within })
    }

    /// The last instant of a period, or `as_of` if that is earlier.
    fn as_of_end_of(&self, period: Period) -> DateTime<Utc> {
        let end = Moment::on(period.last_day()).end();
        self.as_of.map_or(end, |as_of| as_of.min(end))
    }
}
