//! Reads the records that bear on a question, and binds its plan to their columns.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use crate::domain::source::SourceType;
use crate::rules::answer::question::Question;
use crate::rules::answer::working::Attempt;
use crate::rules::compute::{Backing, Expression, Quote};
use crate::rules::records::bind::{Asked, Progress, best_of, bind, may_answer};
use crate::rules::records::finding::words_of_question;
use crate::service::Brain;
use crate::service::records::RecordSet;
use crate::store::records;

/// How many kinds of table are tried, of those that have the most of the question's words.
const MAX_SETS_TRIED: usize = 4;

impl Brain {
    pub(in crate::service) async fn try_records(
        &self,
        question: &Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Attempt> {
        if !may_answer(question) {
            return Ok(Attempt::Silent);
        }
        let connection = &mut self.store.snapshot().await?;
        let tables = records::with_words(connection, &words_of_question(&question.text), MAX_SETS_TRIED).await?;
        let mut attempts = Vec::new();
        for set in RecordSet::of(tables, as_of) {
            let is_own = set.latest().source.source_type != SourceType::Research;
            if is_own || !question.plan.is_about_us {
                let name = set.name();
                attempts.push((self.try_set(connection, question, set, as_of).await?, name));
            }
        }
        Ok(best_of(attempts))
    }

    async fn try_set(
        &self,
        connection: &mut Connection,
        question: &Question,
        set: RecordSet,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Attempt> {
        let cutoff = as_of.filter(|as_of| set.latest().source.valid_at > *as_of).map(|_| question.today);
        let mut open = self.open_records(connection, set).await?;
        let (name, headers) = (open.set.name(), open.quotes(""));
        let (mut working, rows) = loop {
            match bind(
                question,
                &Asked { frame: &open.frame, name: &name, headers: &headers, repeats: open.repeats, cutoff },
            ) {
                Progress::NeedsTexts(columns) => open.read_texts(connection, &columns).await?,
                Progress::NeedsRows(columns) => open.read(connection, &columns).await?,
                Progress::Done(Attempt::Answered(working), rows) => break (working, rows),
                Progress::Done(attempt, _) => return Ok(attempt),
            }
        };
        let mut quotes = Vec::new();
        for row in rows {
            quotes.extend(open.quote_row(connection, row).await?);
        }
        // A figure that one row states is cited by that row.
        if let (Some(Expression::Operand(operand)), [_]) = (&mut working.expression, &quotes[..])
            && let Backing::Quote(header) = &mut operand.backing
        {
            *header = Quote { location: header.location.take(), ..quotes.remove(0) };
        }
        working.quotes.splice(..0, quotes);
        Ok(Attempt::Answered(working))
    }
}
