//! Reads what the facts say on one predicate or family: a figure, a ranking or a list.

mod figure;
mod list;
mod ranking;
mod series;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use crate::domain::time::{Moment, Period};
use crate::rules::answer::evidence::Finding;
use crate::rules::answer::lookup::Lookup;
use crate::rules::answer::question::Question;
use crate::service::Brain;
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};

/// How many of the latest matching facts are weighed.
const FACTS_READ: usize = 120;

/// Looks things up for one question.
pub(super) struct FactLookup<'a> {
    brain: &'a Brain,
    pub connection: Connection,
    pub question: &'a Question,
    as_of: Option<DateTime<Utc>>,
}

impl<'a> FactLookup<'a> {
    /// All its look-ups see the store as it is now.
    pub(super) async fn new(brain: &'a Brain, question: &'a Question, as_of: Option<DateTime<Utc>>) -> Result<Self> {
        Ok(Self { brain, connection: brain.store.snapshot().await?, question, as_of })
    }

    /// What the facts say on a predicate, or on a family such as `objection:`.
    pub(super) async fn findings(&mut self, target: &str) -> Result<Vec<Finding>> {
        let (vocabulary, as_of) = (&self.brain.vocabulary, self.as_of);
        let filter = |target| FactFilter { predicates: Some(Predicates::named(target)), ..FactFilter::standing(as_of) };
        let finding = match Lookup::of(target, self.question, vocabulary) {
            Lookup::Figures { predicate, is_ours } => return self.figures(&predicate, is_ours).await,
            Lookup::Ranking(target) => self.ranking(target, filter(target)).await?.map(Finding::Ranking),
            Lookup::List(target) => {
                self.list(vocabulary.target_label(target), filter(target)).await?.map(Finding::List)
            }
        };
        Ok(Vec::from_iter(finding))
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
