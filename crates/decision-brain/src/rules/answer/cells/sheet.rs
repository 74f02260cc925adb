//! A table made ready for binding: its labels as words, and its cells strung into lines through time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use chrono::{DateTime, Month, Utc};

use super::word_lists::is_neutral;
use crate::domain::passage::Passage;
use crate::domain::table::{Cell, Heading, Scenario, Table};
use crate::domain::time::Timeframe;
use crate::rules::compute::Quote;
use crate::text::label::{Role, Word, stems_of, words_of};
use crate::text::language::{Token, tokenize};
use crate::vocabulary::FinancialStatement;

/// The words of a label are counted in the bits of one number.
pub(super) const MAX_LABEL_WORDS: usize = 128;
/// A longer line above a table is a sentence, which may only mention a statement.
const MAX_TITLE_TOKENS: usize = 24;

/// A table, or the figures of one sentence.
pub(crate) struct Sheet {
    pub(super) table: Table,
    /// Its source. The passage is not used.
    pub(super) origin: Quote,
    pub(super) is_sentence: bool,
    pub(super) is_undated: bool,
    pub(super) rows: Vec<Label>,
    pub(super) columns: Vec<Label>,
    pub(super) title: Vec<Vec<Word>>,
    /// The stems of all its rows and columns.
    pub(super) stems: HashSet<String>,
    /// For each cell, a number that it shares with the same figure at other times.
    pub(super) line_of: Vec<usize>,
    pub(super) statement: Option<FinancialStatement>,
}

/// The words of a row's or a column's path.
pub(super) struct Label {
    pub words: Vec<Word>,
    /// Where each group's words are, and then its own.
    pub parts: Vec<Range<usize>>,
    /// The last part that says more than "Total" or a time.
    pub own: Option<usize>,
    /// Whether time alone sets it apart from the others, so that its words need not.
    pub is_alone: bool,
    /// Whether that part stands over every column, as a title would.
    pub is_shared: bool,
    pub names_month: bool,
    /// The month and day of "At 1 April", whose year is the column's.
    pub day: Option<(u32, u32)>,
}

impl Sheet {
    pub(crate) fn new(table: Table, origin: Quote) -> Self {
        let (mut rows, mut columns): (Vec<_>, Vec<_>) =
            (table.rows.iter().map(Label::of).collect(), table.columns.iter().map(Label::of).collect());
        let kind = |cell: &Cell| (cell.timeframe, cell.scenario);
        mark_rivals(&mut rows, table.cells.iter().map(|cell| (cell.row, (cell.column, false, kind(cell)))));
        mark_rivals(
            &mut columns,
            table.cells.iter().map(|cell| (cell.column, (cell.row, is_percent(cell), kind(cell)))),
        );

        for index in 0..columns.len() {
            let has_it =
                |other: &Label| other.parts.iter().any(|part| other.words[part.clone()] == *columns[index].own_words());
            columns[index].is_shared = columns.len() > 1 && columns.iter().take(MAX_LABEL_WORDS).all(has_it);
        }
        let title = table.title.iter().chain([&table.corner]).map(|text| words_of(text));
        let title: Vec<_> = title.map(|words| words.into_iter().take(MAX_LABEL_WORDS).collect()).collect();
        let stems = rows.iter().chain(&columns).flat_map(|label| &label.words).map(|word| word.stem.clone()).collect();
        let (line_of, statement) = (lines(&table, &rows, &columns), statement(&table, &rows));
        Self { table, origin, is_sentence: false, is_undated: false, rows, columns, title, stems, line_of, statement }
    }

    /// Says whether its source's date is only the day of import.
    pub(crate) fn undated(self, is_undated: bool) -> Self {
        Self { is_undated, ..self }
    }

    /// Its place in time among the sources. One with no date of its own restates none that has.
    pub(super) fn date(&self) -> (bool, DateTime<Utc>) {
        (!self.is_undated, self.origin.valid_at)
    }

    /// What a cell is, in the source's own words and without its time.
    pub(super) fn name(&self, cell: &Cell) -> String {
        let (row, column) = (&self.table.rows[cell.row], &self.table.columns[cell.column]);
        let mut names: Vec<&str> = row.names.iter().map(|name| name.trim_end_matches(':')).collect();
        // "Total revenue" under "Revenue" needs no more.
        if let [.., group, own] = names[..]
            && own.to_lowercase().contains(&group.to_lowercase())
        {
            names.remove(names.len() - 2);
        }
        let is_unique = || self.table.rows.iter().filter(|other| other.names.last() == row.names.last()).count() == 1;
        let groups = usize::from(self.statement.is_none() || !is_unique());
        names.drain(..names.len().saturating_sub(1 + groups));
        if !self.columns[cell.column].is_alone || names.is_empty() {
            names.extend(column.names.iter().map(String::as_str));
        }
        let is_bare = self.rows[cell.row].own.is_none() && self.columns[cell.column].own.is_none();
        let title = self.table.title.iter().rev().find(|title| is_bare && title.split(' ').count() <= 8);
        names.splice(0..0, title.map(|title| title.trim_end_matches([':', '.'])));
        names.extend(match cell.scenario {
            Scenario::Actual => None,
            Scenario::Budget => Some("budget"),
            Scenario::Forecast => Some("forecast"),
        });
        names.retain(|name| !name.is_empty());
        if names.is_empty() { "the figure".to_owned() } else { names.join(", ") }
    }

    /// A row, as it is cited.
    pub(super) fn quote(&self, row: usize) -> Quote {
        let Heading { span, text, .. } = &self.table.rows[row];
        Quote { passage: Passage { span: *span, text: text.clone() }, ..self.origin.clone() }
    }

    /// What a cell has in common with the same figure in another table.
    pub(super) fn identity(&self, cell: &Cell) -> (Vec<&str>, bool, Scenario) {
        let words = self.rows[cell.row].telling().chain(self.columns[cell.column].telling());
        let mut stems: Vec<_> = words.map(|word| word.stem.as_str()).collect();
        stems.sort_unstable();
        stems.dedup();
        (stems, is_percent(cell), cell.scenario)
    }

    /// Whether the nearest titles of two tables could be those of one table at two times.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|sheet| {
            let nearest = sheet.title[..sheet.table.title.len()].last().into_iter().flatten();
            HashSet::<&str>::from_iter(nearest.filter(|word| is_telling(word)).map(|word| word.stem.as_str()))
        });
        self.is_sentence == other.is_sentence
            && self.table.subject == other.table.subject
            && (own.is_subset(&others) || others.is_subset(&own))
    }
}

impl Label {
    fn of(heading: &Heading) -> Self {
        let named: Vec<_> = heading.names.iter().flat_map(|name| stems_of(name)).collect();
        let (mut words, mut parts) = (Vec::new(), Vec::new());
        for text in &heading.path {
            let (start, own) = (words.len(), words_of(text));
            let has_year = own.iter().any(is_year);
            words.extend(own.into_iter().take(MAX_LABEL_WORDS - start).map(|word| {
                let role = match (word.role, named.contains(&word.stem)) {
                    (Role::Minor, _) => Role::Minor,
                    // The year in "Notes due 2031" dates no cell.
                    (Role::Time, true) if has_year => Role::Tail,
                    (Role::Time, true) => Role::Gloss,
                    (role, true) => role,
                    (_, false) => Role::Time,
                };
                Word { role, ..word }
            }));
            parts.push(start..words.len());
        }
        let own = parts.iter().rposition(|part| words[part.clone()].iter().any(is_telling));
        let names_month = words.iter().any(|word| word.role == Role::Time && word.written.parse::<Month>().is_ok());
        let day = words.windows(2).filter(|pair| pair.iter().all(|word| word.role == Role::Gloss)).find_map(|pair| {
            let read = |month: &Word, day: &Word| {
                Some((month.written.parse::<Month>().ok()?.number_from_month(), day.written.parse().ok()?))
            };
            read(&pair[0], &pair[1]).or_else(|| read(&pair[1], &pair[0]))
        });
        Self { words, parts, own, is_alone: true, is_shared: false, names_month, day }
    }

    /// The words of its own part.
    pub(super) fn own_words(&self) -> &[Word] {
        self.own.map_or(&[], |own| &self.words[self.parts[own].clone()])
    }

    pub(super) fn telling(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| is_telling(word))
    }

    fn key(&self) -> Vec<&str> {
        let named = self.words.iter().filter(|word| !self.is_alone && word.role != Role::Time);
        named.map(|word| word.stem.as_str()).collect()
    }
}

/// Whether a word sets its figure apart from others.
pub(super) fn is_telling(word: &Word) -> bool {
    matches!(word.role, Role::Head | Role::Tail) && !is_neutral(&word.stem)
}

pub(super) fn is_year(word: &Word) -> bool {
    let digits = word.written.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    digits.parse::<u32>().is_ok() && (digits.len() == 4 || digits.len() < word.written.len())
}

pub(super) fn is_percent(cell: &Cell) -> bool {
    cell.unit == "percent"
}

type Slot = (usize, bool, (Option<Timeframe>, Scenario));

/// Marks the labels whose cells have a neighbour of the same time and kind.
fn mark_rivals(labels: &mut [Label], cells: impl Iterator<Item = (usize, Slot)>) {
    let mut first = HashMap::new();
    for (label, slot) in cells {
        let other = *first.entry(slot).or_insert(label);
        if other != label {
            (labels[label].is_alone, labels[other].is_alone) = (false, false);
        }
    }
}

fn lines(table: &Table, rows: &[Label], columns: &[Label]) -> Vec<usize> {
    let [rows, columns] = [rows, columns].map(|labels| {
        let mut numbers = HashMap::new();
        let numbered = labels.iter().enumerate().map(|(index, label)| *numbers.entry(label.key()).or_insert(index));
        Vec::from_iter(numbered)
    });
    let (mut seen, mut numbers) = (HashMap::new(), HashMap::new());
    let line = |(index, cell): (usize, &Cell)| {
        let key = (rows[cell.row], columns[cell.column], is_percent(cell), cell.scenario, cell.timeframe.is_some());
        // Two rows with one label are two lines.
        let repeat = *seen.entry((key, cell.timeframe)).and_modify(|count| *count += 1).or_insert(0);
        *numbers.entry((key, repeat)).or_insert(index)
    };
    table.cells.iter().enumerate().map(line).collect()
}

/// Which of the main statements a table is, by its title or else by the rows that only that one has.
fn statement(table: &Table, rows: &[Label]) -> Option<FinancialStatement> {
    let by_title = table.title.iter().rev().take(3).chain([&table.corner]).find_map(|title| {
        let tokens = tokenize(title, 0..title.len());
        let is_prose =
            |token: &Token| ["our", "following", "follows", "is", "are", "was", "were", "on"].contains(&&*token.word);
        let is_title = tokens.len() <= MAX_TITLE_TOKENS && !tokens.iter().any(is_prose);
        let named = (0..tokens.len()).find_map(|start| Some((start, FinancialStatement::named_at(&tokens, start)?.0)));
        // "Supplemental balance sheet information" is a note.
        let is_note = [
            "information",
            "supplemental",
            "component",
            "detail",
            "note",
            "consolidating",
            "parent",
            "guarant",
            "obligor",
            "location",
        ];
        let lower = title.to_lowercase();
        named.filter(|_| is_title && !is_note.iter().any(|word| lower.contains(word))).map(|(_, statement)| statement)
    });
    let has = |words: &[&str]| {
        rows.iter().any(|row| words.iter().all(|sought| row.words.iter().any(|word| word.written.starts_with(sought))))
    };
    let by_rows = || match (
        has(&["total", "assets"]),
        has(&["net", "income"]) || has(&["net", "earnings"]) || has(&["net", "loss"]),
    ) {
        _ if rows.len() < 12 => None,
        (false, _) if has(&["operating", "activities"]) && has(&["investing", "activities"]) => {
            Some(FinancialStatement::CashFlow)
        }
        (true, false) if has(&["total", "liabilities"]) && has(&["equity"]) => Some(FinancialStatement::Balance),
        (false, true) if has(&["before", "tax"]) && has(&["per", "share"]) => Some(FinancialStatement::Income),
        _ => None,
    };
    by_title.or_else(by_rows)
}
