//! Reads a list: values that hold side by side, or one value for each of several subjects.

use mcp_core::Result;

use super::{FACTS_READ, FactLookup};
use crate::rules::answer::evidence::List;
use crate::rules::answer::evidence::list::{Breadth, add_passing_mentions, keep_ours_if_asked, wants_passing_mentions};
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};

const MAX_DISPUTES: usize = 3;

impl FactLookup<'_> {
    pub(super) async fn list(&mut self, label: String, mut filter: FactFilter) -> Result<Option<List>> {
        let question = self.question;
        let breadth = match filter.predicates {
            Some(Predicates::Exactly(_)) => Breadth::OnePredicate,
            Some(_) => Breadth::OneFamily,
            None => Breadth::Any,
        };
        filter.entities =
            Some(Vec::from_iter(question.names.iter().map(|named| named.entity))).filter(|named| !named.is_empty());
        filter.segment = filter.segment.or(Some(None));
        let filter = self.within_asked_time(filter).await?;
        let mut statements = facts::recent(&mut self.connection, &filter, FACTS_READ).await?;
        if wants_passing_mentions(question, breadth) {
            let of_anyone = FactFilter { entities: None, ..filter };
            let others = facts::recent(&mut self.connection, &of_anyone, FACTS_READ).await?;
            add_passing_mentions(&mut statements, others, question);
        }
        keep_ours_if_asked(&mut statements, question);
        let Some(mut list) = List::of(label, statements, breadth, question, &self.brain.vocabulary) else {
            return Ok(None);
        };
        list.disputes = self.disputes_over(list.entries.iter().map(|entry| &entry[0]).collect(), self.as_of).await?;
        list.disputes.truncate(MAX_DISPUTES);
        Ok(Some(list))
    }
}
