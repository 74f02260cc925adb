//! Reads the tables that bear on a question, and binds its plan to their cells.

use chrono::{DateTime, Utc};
use mcp_core::search::Query;
use mcp_core::{Result, now};
use uuid::Uuid;

use crate::domain::name::VENTURE;
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;
use crate::domain::statement::Statement;
use crate::domain::table::Scenario;
use crate::domain::time::Timeframe;
use crate::rules::answer::cells::{self, Sheet, Shelf};
use crate::rules::answer::question::{Goal, Question};
use crate::rules::answer::working::{Attempt, Unplaced};
use crate::rules::compute::{Expression, Quote};
use crate::service::{Brain, PASSAGES};
use crate::store::sources::{self, StoredPassage};
use crate::store::tables::StoredTable;
use crate::store::{facts, tables};
use crate::text::wording::short_name;
use crate::vocabulary::FinancialStatement;

/// For the question's own words, and for each statement that holds one of its figures.
const TABLES_READ: [usize; 2] = [16, 8];
const PASSAGES_READ: usize = 8;
/// A filing names its company within so many characters.
const OPENING: Span = Span { start: 0, end: 3000 };
const OPENINGS_READ: usize = 8;
/// With a better fit than this, the text around the tables is not read.
const GOOD_FIT: f64 = 0.9;
/// How alike two words must be in meaning, and by how much more than the next, for one to stand for the other.
const SAME_MEANING: f32 = 0.78;
const CLEARLY_NEARER: f32 = 0.05;
const MAX_WORDS_COMPARED: [usize; 2] = [2, 300];

/// A figure that a caller names by its labels.
pub(in crate::service) struct CellQuery<'a> {
    /// A row's label, or any words for the figure.
    pub row: &'a str,
    pub column: Option<&'a str>,
    pub table: Option<Uuid>,
    /// None for the latest.
    pub timeframe: Option<Timeframe>,
    pub scenario: Scenario,
}

impl Brain {
    pub(in crate::service) async fn try_cells(
        &self,
        question: &Question,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Attempt> {
        if question.plan.goal == Goal::Explanation {
            return Ok(Attempt::Silent);
        }
        let readings = question.readings();
        let words = cells::words_asked(question, &readings);
        let sheets =
            self.sheets(self.tables_on(&words, &question.plan.instructions.statements, as_of).await?, as_of).await?;
        let is_dated = question.plan.times.iter().any(|time| !time.is_relative);
        if sheets.is_empty() && !is_dated {
            return Ok(Attempt::Silent);
        }
        let mut shelf = Shelf::new(sheets, self.profile().venture(), &self.vocabulary, question.today);
        let first = cells::attempt(question, &readings, &mut shelf);
        if matches!(&first, Attempt::Answered(working) if working.fit >= GOOD_FIT) {
            return Ok(first);
        }
        self.add_text(&mut shelf, question, &words, is_dated, as_of).await?;
        let second = cells::attempt(question, &readings, &mut shelf);
        if matches!(second, Attempt::Answered(_)) || !self.add_meanings(&mut shelf, &words).await? {
            return Ok(second);
        }
        Ok(cells::attempt(question, &readings, &mut shelf))
    }

    /// The figure that some labels name: a cell, the sum of a year's months, or what the vocabulary derives.
    pub(in crate::service) async fn find_cell(
        &self,
        query: &CellQuery<'_>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Result<Expression, Unplaced>> {
        let words = query.column.map_or_else(|| query.row.to_owned(), |column| format!("{}, {column}", query.row));
        let mut found = match query.table {
            Some(id) => Vec::from_iter(tables::by_id(&mut self.store.read().await?, id).await?),
            None => self.tables_on(&words, &[], as_of).await?,
        };
        // A table that is asked for by its id is meant, whoever it is about.
        found.iter_mut().filter(|_| query.table.is_some()).for_each(|found| found.table.subject = None);
        let today = as_of.unwrap_or_else(now).date_naive();
        let shelf = Shelf::new(self.sheets(found, as_of).await?, self.profile().venture(), &self.vocabulary, today);
        Ok(cells::find(&words, query.timeframe, query.scenario, &shelf).map_err(|unplaced| *unplaced))
    }

    async fn tables_on(
        &self,
        words: &str,
        named: &[FinancialStatement],
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<StoredTable>> {
        let mut found: Vec<StoredTable> = Vec::new();
        for (index, search) in cells::searches(words, named, &self.vocabulary).iter().enumerate() {
            let limit = TABLES_READ[index.min(1)];
            let more = self.tables_for(search, as_of, limit).await?;
            let is_all = index == 0 && more.len() < limit.min(2);
            let new =
                Vec::from_iter(more.into_iter().filter(|more| found.iter().all(|known| known.number != more.number)));
            found.extend(new);
            if is_all {
                break;
            }
        }
        Ok(found)
    }

    /// The tables without the cells whose facts a person has corrected, retracted or overruled.
    async fn sheets(&self, found: Vec<StoredTable>, as_of: Option<DateTime<Utc>>) -> Result<Vec<Sheet>> {
        let mut sheets = Vec::new();
        for stored in found {
            let withdrawn = self.withdrawn_cells(&stored, as_of).await?;
            let StoredTable { mut table, source, source_id, source_ref, source_type, valid_at, is_undated, .. } =
                stored;
            let cells = table.cells.into_iter().enumerate();
            table.cells =
                cells.filter(|(at, _)| withdrawn.iter().all(|(cell, _)| cell != at)).map(|(_, cell)| cell).collect();
            if source_type == SourceType::Research {
                table.subject.get_or_insert_with(|| short_name(&source_ref).to_owned());
            }
            let passage = Passage { span: table.span, text: String::new() };
            let origin = Quote { passage, source, source_id, source_ref, source_type, valid_at, location: None };
            sheets.push(Sheet::new(table, origin).undated(is_undated));
        }
        Ok(sheets)
    }

    /// Adds what the sources' text says: whose tables they are, what they are about, and the figures of its sentences.
    async fn add_text(
        &self,
        shelf: &mut Shelf<'_>,
        question: &Question,
        words: &str,
        is_dated: bool,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let dated = |numbers: Vec<i64>| async move {
            let dated = sources::passages_among(&mut self.store.read().await?, &numbers, None, as_of).await?;
            Ok(dated.into_iter().map(|(number, _)| number).collect())
        };
        let hits =
            self.index.search_where(&Query::new(PASSAGES, words).best(PASSAGES_READ).lenient(), dated).await?.hits;
        let numbers = Vec::from_iter(hits.iter().map(|hit| hit.id));
        if numbers.is_empty() {
            return Ok(());
        }
        let passages = sources::passages_by_numbers(&mut self.store.read().await?, &numbers).await?;
        let places =
            Vec::from_iter(passages.iter().filter(|_| is_dated).map(|(_, found)| (found.source, found.passage.span)));
        let mut read = facts::in_passages(&mut self.store.read().await?, &places, &[String::new()]).await?;
        read.retain(|statement| statement.withdrawal.is_some() || statement.subject != VENTURE);
        for (_, StoredPassage { passage, source, source_id, source_ref, source_type, valid_at, .. }) in passages {
            let quote = Quote { passage, source, source_id, source_ref, source_type, valid_at, location: None };
            shelf.add_text(&quote);
            // In a call or a mail, "our revenue" may be a customer's, and only the facts know who speaks.
            if is_dated && source_type == SourceType::Doc {
                let is_withheld = |span| read.iter().any(|fact| lies_in(fact, source, span));
                shelf.add_sheets(cells::sheets_in(&quote, question.plan.dating, &is_withheld));
            }
        }
        for source in shelf.sources().into_iter().take(OPENINGS_READ) {
            let opening = sources::passages_in(&mut self.store.read().await?, source, OPENING).await?;
            shelf.add_opening(source, &String::from_iter(opening.into_iter().map(|passage| passage.text)));
        }
        Ok(())
    }

    /// Pairs a word that no label has with a label's word of the same meaning. False if there is no such pair.
    async fn add_meanings(&self, shelf: &mut Shelf<'_>, words: &str) -> Result<bool> {
        let (open, labels) = shelf.open_words(words);
        if !(1..=MAX_WORDS_COMPARED[0]).contains(&open.len()) || !(1..=MAX_WORDS_COMPARED[1]).contains(&labels.len()) {
            return Ok(false);
        }
        let mut is_paired = false;
        for (word, likeness) in open.iter().zip(self.index.likeness(&open, &labels).await?.unwrap_or_default()) {
            let mut ranked = Vec::from_iter(likeness.into_iter().zip(&labels));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let next = ranked.get(1).map_or(0.0, |next| next.0);
            if ranked[0].0 >= SAME_MEANING.max(next + CLEARLY_NEARER) {
                shelf.add_meaning(word, ranked[0].1);
                is_paired = true;
            }
        }
        Ok(is_paired)
    }
}

fn lies_in(statement: &Statement, source: i64, span: Span) -> bool {
    statement.source == source && statement.fact.span.start < span.end && span.start < statement.fact.span.end
}
