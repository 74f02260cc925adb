//! Writes a PDF's lines as paragraphs, headings, lists and tables, with a mark where each page starts.

use std::collections::{BTreeMap, HashSet};

use regex::regex;

use super::extent::{Extent, table_at};
use super::grid::Table;
use super::line::{Line, Phrase};
use crate::files::{Cause, MAX_TEXT_BYTES, marks, table, text};

/// Type this much larger than most of the text is a heading.
const HEADING_SCALE: f32 = 1.15;
const MAJOR: &str = "## ";
const MINOR: &str = "### ";
const MAX_HEADING_BYTES: usize = 160;
/// A page with this much text in one style has a body of its own.
const MIN_BODY_BYTES: usize = 500;
/// Lines this many font sizes apart are in different paragraphs.
const PARAGRAPH_GAP: f32 = 1.7;
/// A line shorter than this many font sizes was not broken for want of room.
const MIN_WRAPPED_WIDTH: f32 = 15.0;

enum Block<'a> {
    Paragraph(Paragraph<'a>),
    /// Each row comes with the mark of the page that starts at it.
    Table(Table, Vec<String>),
}

struct Paragraph<'a> {
    /// The mark of the page that starts with it.
    mark: String,
    words: String,
    last_line: &'a Line,
    is_bold: bool,
    /// Whether it starts on the line after the paragraph before it.
    is_close: bool,
    /// That of the text around it.
    body: Style,
}

#[derive(Clone, Copy, Default)]
struct Style {
    size: f32,
    is_bold: bool,
}

#[derive(Default)]
struct Document<'a> {
    blocks: Vec<Block<'a>>,
    /// The mark of the page, until it is written.
    due_mark: String,
    cell_count: usize,
    /// That of the page's text.
    body: Style,
    /// Every word, which tells a hyphen that belongs to a word from one that only breaks it.
    vocabulary: HashSet<&'a str>,
}

/// Takes each page as its regions, and each region as its lines.
pub(super) fn to_markdown(pages: Vec<Vec<Vec<Line>>>) -> Result<String, Cause> {
    let phrases = || pages.iter().flatten().flatten().flat_map(|line| &line.phrases);
    let words =
        phrases().flat_map(|phrase| phrase.words.split(' ').skip(1)).map(|word| word.trim_end_matches(['.', ',']));
    let mut document = Document { vocabulary: words.collect(), ..Document::default() };
    let usual = Style::commonest(phrases()).0;
    for (regions, number) in pages.iter().zip(1..) {
        // An appendix may be set in larger type throughout.
        let (own, letters) = Style::commonest(regions.iter().flatten().flat_map(|line| &line.phrases));
        document.body = if letters > MIN_BODY_BYTES && own.size > usual.size { own } else { usual };
        document.due_mark = marks::page(number);
        regions.iter().try_for_each(|lines| document.add_region(lines))?;
    }
    Ok(document.written())
}

impl Style {
    /// With the length of the text that is set in it.
    fn commonest<'a>(phrases: impl Iterator<Item = &'a Phrase>) -> (Self, usize) {
        let mut lengths = BTreeMap::new();
        for phrase in phrases {
            *lengths.entry(((phrase.size * 10.0) as u32, phrase.is_bold)).or_insert(0) += phrase.words.len();
        }
        let ((size, is_bold), length) = lengths.into_iter().max_by_key(|(_, length)| *length).unwrap_or_default();
        (Self { size: size as f32 / 10.0, is_bold }, length)
    }
}

impl<'a> Document<'a> {
    fn add_region(&mut self, region: &'a [Line]) -> Result<(), Cause> {
        let (mut rest, mut at) = (region, 0);
        while let Some(line) = rest.get(at) {
            let found = match line.is_row() {
                true => cards_at(rest, at).or_else(|| {
                    table_at(rest, at).map(|it| (it, Table::of(&rest[it.start..it.body], &rest[it.body..it.end])))
                }),
                false => None,
            };
            at += 1;
            if let Some((extent, table)) = found {
                self.add_prose(&rest[..extent.start], region);
                self.cell_count += table.rows.len() * table.columns.len();
                if self.cell_count > MAX_TEXT_BYTES / "|  ".len() {
                    return Err(Cause::TOO_MUCH_TEXT);
                }
                self.add_table(table);
                (rest, at) = (&rest[extent.end..], 0);
            }
        }
        self.add_prose(rest, region);
        Ok(())
    }

    fn add_prose(&mut self, lines: &'a [Line], region: &[Line]) {
        for (index, line) in lines.iter().enumerate() {
            let words = regex!(r"^[•●○◦▪■‣·]\s*").replace(&line.words(), "- ").replace("~~ ~~", " ");
            let mark = std::mem::take(&mut self.due_mark);
            let is_close = index > 0 && lines[index - 1].gap_to(line) < PARAGRAPH_GAP;
            if let Some(Block::Paragraph(above)) = self.blocks.last_mut()
                && (above.last_line.size - line.size).abs() < 0.5
                && (is_close && wraps(above.last_line, line, &words, region) || breaks_sentence(above, line, &words))
            {
                continue_line(&mut above.words, &mark, &words, &self.vocabulary);
                (above.last_line, above.is_bold) = (line, above.is_bold && line.is_bold());
            } else {
                let (is_bold, body) = (line.is_bold(), self.body);
                self.blocks.push(Block::Paragraph(Paragraph { mark, words, last_line: line, is_bold, is_close, body }));
            }
        }
    }

    /// A table without a header goes on from the one before it, if it has the same columns and only labels lie between.
    fn add_table(&mut self, table: Table) {
        let mut marks = vec![String::new(); table.rows.len()];
        if let Some(first) = marks.first_mut() {
            *first = std::mem::take(&mut self.due_mark);
        }
        let is_label =
            |block: &&Block| matches!(block, Block::Paragraph(it) if it.words.len() < 100 && !it.words.ends_with('.'));
        let labels = self.blocks.iter().rev().take(2).take_while(is_label).count();
        let mut between = self.blocks.split_off(self.blocks.len() - labels);
        if let Some(Block::Table(earlier, earlier_marks)) = self.blocks.last_mut()
            && earlier.has_header()
            && (!table.has_header() || labels == 0 && table.header == earlier.header && table.notes == earlier.notes)
            && earlier.columns.len() == table.columns.len()
            && (table.columns.len() > 2 || labels == 0)
            && earlier.columns.iter().zip(&table.columns).all(|(above, below)| above.overlap(*below) > 0.0)
        {
            for block in between {
                let Block::Paragraph(label) = block else { continue };
                earlier.rows.push(vec![label.words]);
                earlier_marks.push(label.mark);
            }
            earlier.rows.extend(table.rows);
            earlier_marks.extend(marks);
        } else {
            self.blocks.append(&mut between);
            self.blocks.push(Block::Table(table, marks));
        }
    }

    fn written(self) -> String {
        let (mut markdown, mut last_level, mut follows_prose) = (String::new(), None, false);
        for block in self.blocks {
            let paragraph = match block {
                Block::Paragraph(paragraph) => paragraph,
                Block::Table(table, marks) => {
                    markdown.extend(["\n\n", written_table(table, marks).trim_end()]);
                    (last_level, follows_prose) = (None, false);
                    continue;
                }
            };
            let (level, Paragraph { mark, words, is_close, .. }) = (paragraph.level(), paragraph);
            let words = if level.is_some() { with_last_word_whole(words, &self.vocabulary) } else { words };
            match level {
                Some(MINOR) if is_close && level == last_level => markdown.extend([" – ", &words]),
                Some(_) if is_close && level == last_level => markdown.extend([" ", &words]),
                Some(hashes) => markdown.extend(["\n\n", &mark, hashes, &words]),
                None => markdown.extend([if is_close && follows_prose { "\n" } else { "\n\n" }, &mark, &words]),
            }
            (last_level, follows_prose) = (level, level.is_none());
        }
        text::tidy(&markdown)
    }
}

impl Paragraph<'_> {
    /// What opens it in Markdown, if it is a heading.
    fn level(&self) -> Option<&'static str> {
        let words = &self.words;
        if words.len() > MAX_HEADING_BYTES
            || words.starts_with("- ")
            || self.last_line.first().is_unit_note()
            || !words.contains(char::is_alphabetic)
        {
            return None;
        }
        if self.last_line.size > self.body.size * HEADING_SCALE {
            return Some(MAJOR);
        }
        // A sentence or a figure is set in bold to stress it, and so is a speaker's name.
        let is_stressed = regex!(r"\p{Ll}{4}[.!?]$|: .*[0-9]|:$|[0-9]:[0-9]|[\p{Sc}%]").is_match(words);
        (self.is_bold && !self.body.is_bold && !is_stressed).then_some(MINOR)
    }
}

/// A page that is printed from a browser may have a link's target before a heading's last letter, and a gap with it.
fn with_last_word_whole(heading: String, vocabulary: &HashSet<&str>) -> String {
    let Some((_, [start, head, tail])) = regex!(r"^(.*?)(\p{L}+) ([b-z])$").captures(&heading).map(|it| it.extract())
    else {
        return heading;
    };
    let word = format!("{head}{tail}");
    if vocabulary.contains(word.to_lowercase().as_str()) { format!("{start}{word}") } else { heading }
}

fn written_table(table: Table, mut marks: Vec<String>) -> String {
    let mut markdown = marks.first_mut().map(std::mem::take).unwrap_or_default();
    table.notes.iter().for_each(|note| markdown.extend([note, "\n\n"]));
    let (width, is_list) = (table.columns.len(), table.columns.len() <= 2 && !table.has_header());
    if !is_list {
        markdown += &table::header_rows(&table.header, width);
    }
    for (row, mark) in table.rows.iter().zip(&marks) {
        let row = if is_list { table::as_line(row) } else { table::pipe_row(row, width) };
        markdown.extend([mark.as_str(), &row.replace("~~ ~~", " ")]);
    }
    markdown
}

/// A slide's row of large figures, each with its name in small type below it.
fn cards_at(lines: &[Line], at: usize) -> Option<(Extent, Table)> {
    let (figures, names) = (&lines[at], lines.get(at + 1)?);
    let cards = || figures.phrases.iter().zip(&names.phrases);
    let is_card = |(figure, name): (&Phrase, &Phrase)| {
        figure.words.contains(|letter: char| letter.is_ascii_digit())
            && !name.is_figure()
            && figure.reach.overlap(name.reach) > 0.0
    };
    let is_named_above = at.checked_sub(1).map(|above| &lines[above]).is_some_and(|above| {
        above.phrases.len() == figures.phrases.len()
            && above.y - figures.y - figures.size < figures.y - names.y - names.size
    });
    let are_cards = figures.size > names.size * 1.3
        && figures.phrases.len() == names.phrases.len()
        && figures.phrases.iter().any(Phrase::is_amount)
        && figures.gap_to(names) < 2.0
        && !is_named_above
        && cards().all(is_card);
    are_cards.then(|| {
        let rows = cards().map(|(figure, name)| vec![name.words.clone(), figure.words.clone()]).collect();
        let table = Table { columns: Vec::new(), notes: Vec::new(), header: Vec::new(), rows };
        (Extent { start: at, body: at, end: at + 2 }, table)
    })
}

/// Whether `below`, which has these words, goes on with the sentence that `above` had no room for.
fn wraps(above: &Line, below: &Line, words: &str, region: &[Line]) -> bool {
    let starts_item = regex!(r"^(?:- |\[\^|\(?[0-9]{1,2}[.)] \p{Lu}|\p{Lu}[\w ]{0,30}: )").is_match(words);
    let ends_title = above.is_bold() && !below.first().is_bold && !words.starts_with(char::is_lowercase);
    let reach = above.reach();
    if starts_item || ends_title || below.first().is_unit_note() || reach.width() < above.size * MIN_WRAPPED_WIDTH {
        return false;
    }
    let column = region.iter().take(500).filter(|line| !line.is_row()).map(Line::reach);
    let column = column.filter(|other| (other.left - reach.left).abs() < above.size * 4.0);
    let margin = column.fold(reach.right, |margin, other| margin.max(other.right));
    let first_word = words.split(' ').next().unwrap_or_default().chars().count() as f32 * above.size * 0.6;
    reach.right + first_word + above.size > margin
}

/// Whether a sentence plainly goes on from one line to the other, be that in the next column or on the next page.
fn breaks_sentence(above: &Paragraph, below: &Line, words: &str) -> bool {
    words.starts_with(char::is_lowercase)
        && !above.words.ends_with(['.', '!', '?', ':'])
        && !below.first().is_unit_note()
}

fn continue_line(paragraph: &mut String, mark: &str, words: &str, vocabulary: &HashSet<&str>) {
    match paragraph.strip_suffix('-').filter(|rest| rest.ends_with(char::is_alphanumeric)) {
        Some(rest) => {
            let head = rest.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
            let tail = words.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
            let is_known = |word: &str| vocabulary.contains(word);
            let is_compound = is_known(&format!("{head}-{tail}")) || is_known(head) && is_known(tail);
            let is_broken = head.ends_with(char::is_lowercase) && tail.starts_with(char::is_lowercase);
            if is_broken && (is_known(&format!("{head}{tail}")) || !is_compound) {
                paragraph.pop();
            }
        }
        None => paragraph.push(' '),
    }
    paragraph.extend([mark, words]);
}
