//! Binds a question's plan to a table of records, and words the result.
//!
//! `mention` finds what each word refers to, and `books` what each column is for. `tally` makes one figure's query of
//! some mentions, `calculation` sets such figures against each other, `operand` runs them, and `reply` words the result.
//! A word that refers to nothing leaves the question unanswered.

mod books;
mod calculation;
#[cfg(test)]
mod cases;
mod context;
mod filters;
mod labels;
mod level;
mod mention;
mod money;
mod operand;
mod period;
mod reply;
mod request;
mod rows;
mod tally;

use std::cell::RefCell;

use chrono::NaiveDate;
use mcp_core::wording::counted;

use self::books::Books;
use self::mention::{Mention, Target, mentions};
use super::finding::FEW_TEXTS;
use super::query::{Query, QueryError, nearest};
use super::{Outcome, evaluate};
use crate::domain::records::{Column, ColumnKind, Frame};
use crate::rules::answer::question::{Cue, Goal, Premise, Question};
use crate::rules::answer::working::{Attempt, Part, Unplaced, Working};
use crate::rules::compute::{Backing, Quote};
use crate::vocabulary::records::{Sense, WORDS};

/// How many labels are offered in place of one that is not there.
const MAX_NEAR: usize = 5;
const MAX_HEADERS_CITED: usize = 24;

/// A table as it is put to a question.
#[derive(Debug)]
pub(crate) struct Asked<'a> {
    pub frame: &'a Frame,
    /// What it is called in a sentence.
    pub name: &'a str,
    /// The header of each export that it is made of, the latest first.
    pub headers: &'a [Quote],
    /// How many rows were left out because two exports have them.
    pub repeats: usize,
    /// The last day whose rows count, if the question is asked as of a time before the source's.
    pub cutoff: Option<NaiveDate>,
}

/// How far binding got with the columns that are in memory.
#[derive(Debug)]
pub(crate) enum Progress {
    /// With the rows that the answer is about, if they are few.
    Done(Attempt, Vec<usize>),
    /// It needs the different texts of these columns.
    NeedsTexts(Vec<usize>),
    NeedsRows(Vec<usize>),
}

/// Why binding ends without an answer.
#[derive(Debug)]
enum Stop {
    Silent,
    Unplaced(Part, String, Vec<String>),
    /// All is bound, but no row is what was meant. Another reading may find some.
    NoRows(String, Vec<String>),
    NeedsRows(Vec<usize>),
}

type Binding<T> = Result<T, Stop>;

/// One reading of a question against one table.
struct Binder<'a> {
    question: &'a Question,
    table: &'a Asked<'a>,
    books: &'a Books,
    mentions: Vec<Mention>,
    notes: RefCell<Notes>,
}

/// What is gathered on the way to an answer.
#[derive(Debug, Default)]
struct Notes {
    remarks: Vec<String>,
    gaps: Vec<String>,
    /// How many choices were made that a person might have made otherwise.
    doubts: i32,
    rows: Vec<usize>,
}

/// Whether a table could answer a question of this kind at all.
pub(crate) fn may_answer(question: &Question) -> bool {
    matches!(question.plan.goal, Goal::Value | Goal::Amount | Goal::Party | Goal::Choice | Goal::Truth)
}

pub(crate) fn bind(question: &Question, table: &Asked) -> Progress {
    let frame = table.frame;
    let unread = |wanted: &dyn Fn(&Column) -> bool| -> Vec<usize> {
        let is_unread =
            |(place, column): &(usize, &Column)| column.kind.is_text() && wanted(column) && !frame.has_texts(*place);
        frame.shape.columns.iter().enumerate().filter(is_unread).map(|(place, _)| place).collect()
    };
    let short = unread(&|column| column.texts <= FEW_TEXTS);
    if !short.is_empty() {
        return Progress::NeedsTexts(short);
    }
    let books = Books::of(table);
    let mut first_failure = None;
    // "Payments" may be a type in this table, and yet not the type that is meant.
    for prefers_senses in [false, true] {
        let mentions = mentions(question, table, &books, prefers_senses);
        let binder = Binder { question, table, books: &books, mentions, notes: RefCell::default() };
        let mut unknown = binder.mentions.iter().filter(|mention| mention.is_unknown()).peekable();
        if unknown.peek().is_some() {
            let has_digits = unknown.any(|mention| mention.text.contains(|letter: char| letter.is_ascii_digit()));
            let long = unread(&|column| column.kind == ColumnKind::Text || has_digits);
            if !long.is_empty() && binder.closeness() > 0.0 {
                return Progress::NeedsTexts(long);
            }
        }
        let stop = match binder.check_words().and_then(|()| binder.reply()) {
            Ok(working) => return binder.finish(working),
            Err(Stop::NeedsRows(columns)) => return Progress::NeedsRows(columns),
            Err(stop) => stop,
        };
        let is_final = !matches!(stop, Stop::NoRows(..));
        first_failure.get_or_insert_with(|| binder.failure(stop));
        if is_final {
            break;
        }
    }
    Progress::Done(first_failure.unwrap_or(Attempt::Silent), Vec::new())
}

impl Binder<'_> {
    fn column(&self, place: usize) -> &Column {
        &self.table.frame.shape.columns[place]
    }

    fn has(&self, sense: Sense) -> bool {
        self.mentions.iter().any(|mention| mention.is(sense))
    }

    /// The query's figure for all rows, and for every group.
    fn run(&self, query: &Query) -> Binding<Outcome> {
        self.require(query.columns(&self.table.frame.shape)?)?;
        Ok(evaluate(query, self.table.frame, 0..usize::MAX)?)
    }

    fn require(&self, mut columns: Vec<usize>) -> Binding<()> {
        columns.retain(|place| !(self.table.frame.has_rows(*place) && self.table.frame.has_texts(*place)));
        if columns.is_empty() { Ok(()) } else { Err(Stop::NeedsRows(columns)) }
    }

    fn remark(&self, remark: String) {
        add_new(&mut self.notes.borrow_mut().remarks, remark);
    }

    /// Says which column, filter and count of rows a figure takes.
    fn tell_working(&self, location: &str) {
        let has_own_name = self.table.headers.len() == 1 && self.table.frame.shape.title.is_empty();
        let table = if has_own_name { String::new() } else { format!(", in {}", self.table.name) };
        self.remark(format!("It takes {location}{table}."));
    }

    fn gap(&self, gap: String) {
        add_new(&mut self.notes.borrow_mut().gaps, gap);
    }

    fn doubt(&self) {
        self.notes.borrow_mut().doubts += 1;
    }

    fn names_of(&self, kind: ColumnKind) -> Vec<String> {
        let columns = self.table.frame.shape.columns.iter().filter(|column| column.kind == kind);
        columns.map(|column| column.name.clone()).collect()
    }

    /// Every word must refer to something, and a forecast is never read from what has happened.
    fn check_words(&self) -> Binding<()> {
        let is_plan = |mention: &&Mention| {
            matches!(mention.cue, Some(Cue::Scenario(_) | Cue::Target)) && mention.target == Target::Nothing
        };
        if let Some(planned) = self.mentions.iter().find(is_plan) {
            return Err(Stop::Unplaced(Part::Qualifier, planned.text.clone(), Vec::new()));
        }
        // "If you leave out rent" supposes nothing, unlike "if we win".
        let supposes = |at: &usize| {
            let mut next = self.mentions[at + 1..].iter().take(3);
            self.mentions[*at].cue == Some(Cue::Premise(Premise::Supposed))
                && !next
                    .any(|it| it.is_word(&["you", "add"]) || it.is_negated || WORDS.senses[&Sense::Not].is(&it.words))
        };
        if (0..self.mentions.len()).any(|at| supposes(&at)) {
            return Err(Stop::Silent);
        }
        let Some(first) = self.mentions.iter().position(Mention::is_unknown) else { return Ok(()) };
        let run: Vec<_> = self.mentions[first..].iter().take_while(|mention| mention.is_unknown()).collect();
        let words = self.question.text[run[0].bytes.start..run[run.len() - 1].bytes.end].to_owned();
        let frame = self.table.frame;
        let labels = frame.shape.columns.iter().zip(&frame.cells);
        let labels = labels.filter(|(column, _)| column.kind == ColumnKind::Text && column.texts <= FEW_TEXTS);
        let values = labels.flat_map(|(_, cells)| cells.texts.iter());
        Err(match () {
            () if first > 0 && words.starts_with(char::is_uppercase) => {
                Stop::Unplaced(Part::Subject, words.clone(), nearest(&words, values))
            }
            () if self.mentions.iter().any(|mention| mention.measures() || mention.names_rows) => {
                Stop::Unplaced(Part::Qualifier, words.clone(), nearest(&words, values))
            }
            () => Stop::Unplaced(Part::Measure, words, self.names_of(ColumnKind::Number)),
        })
    }

    /// The share of the question's telling words that refer to something in the table.
    fn closeness(&self) -> f64 {
        let known = self.mentions.iter().filter(|mention| mention.is_about_table()).count();
        let unknown = self.mentions.iter().filter(|mention| mention.is_unknown()).count();
        known as f64 / (known + unknown).max(1) as f64
    }

    fn failure(&self, stop: Stop) -> Attempt {
        let (part, words, mut near) = match stop {
            _ if self.closeness() == 0.0 => return Attempt::Silent,
            Stop::Unplaced(part, words, near) => (part, words, near),
            Stop::NoRows(words, near) => (Part::Qualifier, words, near),
            Stop::Silent | Stop::NeedsRows(_) => return Attempt::Silent,
        };
        near.truncate(MAX_NEAR);
        let sources = self.table.headers.iter().map(|header| header.source).collect();
        // All its words may be known, and yet its period or its operation not.
        let closeness = self.closeness().min(0.9);
        Unplaced { part, words, near, near_cells: Vec::new(), sources, closeness }.into()
    }

    fn finish(self, mut working: Working) -> Progress {
        let Notes { mut remarks, gaps, doubts, rows } = self.notes.into_inner();
        if self.table.headers.len() > 1 {
            let joined = format!("{} exports with the same columns were joined", self.table.headers.len());
            remarks.push(match self.table.repeats {
                0 => format!("{joined}."),
                repeats => format!("{joined}, leaving out {} that two of them have.", counted(repeats, "row")),
            });
            let location = Some("joined with the latest export".to_owned());
            let others =
                self.table.headers[1..].iter().map(|header| Quote { location: location.clone(), ..header.clone() });
            working.quotes.extend(others.take(MAX_HEADERS_CITED));
        }
        let fit = working.fit * 0.85_f64.powi(doubts.min(3));
        Progress::Done(Working { remarks, gaps, fit, ..working }.into(), rows)
    }
}

impl From<QueryError> for Stop {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::NoValue { value, near, .. } => Self::Unplaced(Part::Qualifier, value, near),
            QueryError::Currencies { currencies, .. } => {
                Self::Unplaced(Part::Qualifier, "one currency for rows that are in several".to_owned(), currencies)
            }
            QueryError::NoColumn { name, near } | QueryError::WrongKind { column: name, near, .. } => {
                Self::Unplaced(Part::Measure, name, near)
            }
            QueryError::NoAmount { near } => Self::Unplaced(Part::Measure, "the amount".to_owned(), near),
            QueryError::RunningBalance(name) => Self::Unplaced(Part::Operation, format!("a sum of {name}"), Vec::new()),
            QueryError::Uncomputable(why) => {
                Self::Unplaced(Part::Operation, format!("the result, as {why}"), Vec::new())
            }
        }
    }
}

fn add_new(sentences: &mut Vec<String>, sentence: String) {
    if !sentences.contains(&sentence) {
        sentences.push(sentence);
    }
}

/// The best of several tables' attempts, each given with its table's name and the latest table first.
pub(crate) fn best_of(mut attempts: Vec<(Attempt, String)>) -> Attempt {
    let worth = |attempt: &Attempt| match attempt {
        Attempt::Answered(working) => 2.0 + working.fit - 0.05 * working.gaps.len() as f64,
        Attempt::Unplaced(unplaced) => unplaced.closeness,
        Attempt::Silent => -1.0,
    };
    attempts.sort_by(|(one, _), (other, _)| worth(other).total_cmp(&worth(one)));
    let mut attempts = attempts.into_iter();
    let Some((mut best, _)) = attempts.next() else { return Attempt::Silent };
    let figure = |working: &Working| working.expression.as_ref()?.evaluate().ok();
    if let Attempt::Answered(working) = &mut best {
        for (attempt, name) in attempts {
            if let Attempt::Answered(other) = attempt
                && let Some(measure) =
                    figure(&other).filter(|other| figure(working).is_some_and(|own| own.number != other.number))
            {
                working.gaps.push(format!(
                    "{name} has other columns, so it is not counted in. By it the figure is {}.",
                    measure.in_words()
                ));
                working.quotes.extend(other.expression.iter().flat_map(|it| it.operands()).find_map(|it| {
                    match &it.backing {
                        Backing::Quote(quote) => Some(quote.clone()),
                        _ => None,
                    }
                }));
                working.fit *= 0.85;
            }
        }
    }
    best
}
