//! The tables that were found for a question, with what is known of their sources.

use std::collections::{HashMap, HashSet};

use chrono::{Datelike, Days, NaiveDate};
use mcp_core::search::words;

use super::sheet::{Label, Sheet, is_telling, is_year};
use super::sought::is_misspelling;
use super::word_lists::is_light;
use crate::domain::time::Timeframe;
use crate::rules::compute::Quote;
use crate::text::label::{Role, Word, stems_of, words_of};
use crate::text::language::is_common_word;
use crate::text::wording::short_name;
use crate::vocabulary::{FinancialStatement, KnownTerm, Vocabulary};

const COMPANY_FORMS: [&str; 12] =
    ["inc", "incorporated", "corp", "corporation", "company", "co", "ltd", "limited", "plc", "llc", "gmbh", "ag"];
const MISSPELT: f64 = 0.15;
const BY_MEANING: f64 = 0.6;
const DATED_BY_TITLE: f64 = 0.15;
const DATED_BY_TEXT: f64 = 0.5;
/// For a table on a named company, where the question names none and ours is not known.
const UNNAMED_COMPANY: f64 = 0.1;

/// What a question is bound to.
pub(crate) struct Shelf<'a> {
    pub(super) sheets: Vec<Sheet>,
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) today: NaiveDate,
    /// The statements that the question points to.
    pub(super) statements: Vec<FinancialStatement>,
    /// Whether only the venture's own tables can answer a question that names no company.
    pub(super) is_ours_only: bool,
    venture: Vec<String>,
    /// For each source, the stems of the company that it opens with.
    companies: HashMap<i64, Vec<String>>,
    /// For each source, the stems of the text that was found.
    texts: HashMap<i64, HashSet<String>>,
    /// The stem in a label that a word of the question means.
    meanings: HashMap<String, String>,
}

impl<'a> Shelf<'a> {
    pub(crate) fn new(sheets: Vec<Sheet>, venture: Option<&str>, vocabulary: &'a Vocabulary, today: NaiveDate) -> Self {
        let (statements, companies, texts, meanings) = Default::default();
        let (is_ours_only, venture) = (venture.is_some(), venture.map(stems_of).unwrap_or_default());
        Self { sheets, vocabulary, today, statements, is_ours_only, venture, companies, texts, meanings }
    }

    /// The numbers of the sources that its tables are from.
    pub(crate) fn sources(&self) -> Vec<i64> {
        let mut sources: Vec<_> = self.sheets.iter().map(|sheet| sheet.origin.source).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    pub(crate) fn add_sheets(&mut self, sheets: Vec<Sheet>) {
        self.sheets.extend(sheets);
    }

    /// Adds some of a source's text, whose words may say what its tables are about.
    pub(crate) fn add_text(&mut self, text: &Quote) {
        self.texts.entry(text.source).or_default().extend(words(&text.passage.text));
    }

    /// Takes the first company that a source names in full, as a filing's cover does, for the one that it is about.
    pub(crate) fn add_opening(&mut self, source: i64, text: &str) {
        let named = text.lines().find_map(|line| {
            let words = words_of(line.trim_matches(['#', '*', ' ']));
            let end = words.iter().position(|word| COMPANY_FORMS.contains(&&*word.written) && word.may_be_name)?;
            let name = &words[..end];
            let is_name = name.iter().all(|word| word.may_be_name || word.role == Role::Minor);
            (is_name && words.len() <= end + 3 && name.iter().any(is_telling)).then(|| words[..=end].to_vec())
        });
        let Some(name) = named else { return };
        let initials = name[..name.len() - 1].iter().filter_map(|word| word.written.chars().next());
        let initials = String::from_iter(initials);
        self.companies.insert(source, name.into_iter().map(|word| word.stem).chain([initials]).collect());
    }

    /// The words of a text that no label or title has, and the labels' words, which the sentence model may pair.
    pub(crate) fn open_words(&self, text: &str) -> (Vec<String>, Vec<String>) {
        let is_plain =
            |word: &Word| is_telling(word) && !word.is_short_form && word.written.chars().all(char::is_alphabetic);
        let asked = words_of(text);
        let open =
            asked.iter().filter(|word| is_plain(word) && !word.may_be_name && !is_light(word) && !self.has(word));
        let labels = self.label_words().filter(|word| is_plain(word) && asked.iter().all(|own| own.stem != word.stem));
        let mut labels: Vec<_> = labels.map(|word| word.written.clone()).collect();
        labels.sort_unstable();
        labels.dedup();
        (open.map(|word| word.written.clone()).collect(), labels)
    }

    pub(crate) fn add_meaning(&mut self, word: &str, meant: &str) {
        self.meanings.extend(stems_of(word).into_iter().zip(stems_of(meant)));
    }

    /// Puts a label's word in place of each that is a misspelling of it or means the same, and gives the cost of that.
    pub(super) fn respell(&self, words: &mut [Word]) -> f64 {
        let mut cost = 0.0;
        for word in words.iter_mut().filter(|word| is_telling(word) && !word.is_short_form && !self.has(word)) {
            let is_word =
                is_common_word(&word.written) || is_light(word) || self.vocabulary.term(&word.written).is_some();
            let labels = self.label_words().chain(self.sheets.iter().flat_map(|sheet| sheet.title.iter().flatten()));
            let mut spelled =
                labels.filter(|other| !is_word && is_telling(other) && is_misspelling(&word.written, &other.written));
            if let Some(meant) = self.meanings.get(&word.stem) {
                (word.stem, cost) = (meant.clone(), cost + BY_MEANING);
            } else if let Some(other) = spelled.next().filter(|other| other.written.chars().all(char::is_alphabetic)) {
                (word.stem, cost) = (other.stem.clone(), cost + MISSPELT);
            }
        }
        cost
    }

    /// Whether a word names the company whose table this is, or its file.
    pub(super) fn is_owner(&self, sheet: &Sheet, word: &Word) -> bool {
        if word.role == Role::Minor || word.role == Role::Time {
            return false;
        }
        let is_named = match &sheet.table.subject {
            Some(subject) => subject.to_lowercase().split([' ', ',', '.']).any(|part| part == word.written),
            None => self.venture.contains(&word.stem),
        };
        let is_in_file_name = || {
            let file = short_name(&sheet.origin.source_ref).to_lowercase();
            let first = file.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
            first == word.written || word.written.len() >= 3 && first.contains(&word.written) && first.len() > 6
        };
        let is_on_cover = || self.companies.get(&sheet.origin.source).is_some_and(|name| name.contains(&word.stem));
        // A file may be named for one of its rows.
        let is_label = |label: &Label| label.telling().count() <= 2 && label.telling().any(|own| own.stem == word.stem);
        let is_only_file = || is_in_file_name() && !sheet.rows.iter().chain(&sheet.columns).any(is_label);
        is_named || word.may_be_name && (is_on_cover() || is_only_file())
    }

    /// None if another company's table cannot answer a question that does not name it.
    pub(super) fn cost_of_other_company(&self) -> Option<f64> {
        (!self.is_ours_only).then_some(UNNAMED_COMPANY)
    }

    /// Whether the text near a table has a word that is no name.
    pub(super) fn is_in_text(&self, sheet: &Sheet, word: &Word) -> bool {
        !word.may_be_name && self.texts.get(&sheet.origin.source).is_some_and(|text| text.contains(&word.stem))
    }

    /// The cost of taking a table that has no times for one of this year or day, which the words around it name.
    pub(super) fn cost_of_dating(&self, sheet: &Sheet, asked: Timeframe) -> Option<f64> {
        let is_undated = sheet.table.cells.iter().all(|cell| cell.timeframe.is_none());
        let year = (is_undated && matches!(asked.months(), 0 | 12)).then(|| asked.year.to_string())?;
        let years = || sheet.title.iter().flatten().filter(|word| is_year(word));
        match years().any(|word| word.written == year) {
            true => Some(DATED_BY_TITLE),
            false if years().next().is_some() => None,
            false => self.texts.get(&sheet.origin.source)?.contains(&year).then_some(DATED_BY_TEXT),
        }
    }

    /// The known figure that these words, all together, name.
    pub(super) fn figure_named(&self, words: &[Word]) -> Option<&'a KnownTerm> {
        let stems = Vec::from_iter(words.iter().filter(|word| is_telling(word)).map(|word| word.stem.clone()));
        let mut found = self.vocabulary.terms_in(&stems).into_iter();
        found.find(|found| found.term.is_figure && found.range.len() == stems.len()).map(|found| found.term)
    }

    /// Whether a table is the first of its source to give one of the statements at about its full length.
    pub(super) fn is_main_statement(&self, sheet: &Sheet) -> bool {
        let is_alike =
            |other: &&Sheet| other.statement == sheet.statement && other.origin.source == sheet.origin.source;
        let alike = || self.sheets.iter().filter(|_| sheet.statement.is_some()).filter(is_alike);
        let longest = alike().map(|other| other.rows.len()).max().unwrap_or_default();
        let full = alike().filter(|other| 10 * other.rows.len() >= 7 * longest);
        full.map(|other| other.table.span).min() == Some(sheet.table.span)
    }

    /// The month in which a source's own year starts, as its half-years and years show.
    pub(super) fn fiscal_year_start(&self, source: i64) -> Option<u32> {
        let cells =
            self.sheets.iter().filter(|sheet| sheet.origin.source == source).flat_map(|sheet| &sheet.table.cells);
        let frames = cells.filter_map(|cell| cell.timeframe).filter(|frame| [6, 9, 12].contains(&frame.months()));
        let mut counts = [0usize; 13];
        for frame in frames.filter(|frame| frame.period().is_none()) {
            counts[frame.first.checked_add_days(Days::new(10))?.month() as usize] += 1;
        }
        (1..=12).max_by_key(|month| counts[*month as usize]).filter(|month| counts[*month as usize] > 0)
    }

    fn label_words(&self) -> impl Iterator<Item = &Word> {
        self.sheets.iter().flat_map(|sheet| sheet.rows.iter().chain(&sheet.columns)).flat_map(|label| &label.words)
    }

    pub(super) fn has(&self, word: &Word) -> bool {
        self.sheets.iter().any(|sheet| {
            sheet.stems.contains(&word.stem) || sheet.title.iter().flatten().any(|other| other.stem == word.stem)
        })
    }
}
