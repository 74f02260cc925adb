//! Puts a PDF's lines together into paragraphs, headings, lists and tables.

use std::collections::BTreeMap;

use regex::regex;

use super::glyphs::{Cell, Line};
use crate::files::{table, text};

/// Type this much larger than most of the text is a heading.
const HEADING_SCALE: f64 = 1.15;
/// Lines this many font sizes apart are in different paragraphs.
const PARAGRAPH_GAP: f64 = 1.7;
/// Rows this many font sizes apart are in different tables.
const TABLE_GAP: f64 = 3.5;
/// A line shorter than this many font sizes was not broken for want of room.
const MIN_WRAPPED_WIDTH: f64 = 15.0;

pub(super) fn to_markdown(lines: &[Line]) -> String {
    let body_size = commonest_size(lines);
    let (mut markdown, mut previous) = (String::new(), None::<&Line>);
    for page in lines.chunk_by(|above, below| above.page == below.page) {
        let (page, mut index) = (without_page_number(page), 0);
        while let Some(line) = page.get(index) {
            let rows = &page[index..index + table_length(&page[index..])];
            if !rows.is_empty() {
                markdown += &format!("\n\n{}", table::to_markdown(grid_of(rows)));
                (index, previous) = (index + rows.len(), None);
                continue;
            }
            let words = line.words();
            let above = previous.filter(|above| (above.size - line.size).abs() < 0.5);
            let is_close = above.is_some_and(|above| above.page == line.page && is_near(above, line, PARAGRAPH_GAP));
            match above {
                Some(above) if is_close && wraps(above, line, page) => continue_line(&mut markdown, &words),
                Some(above) if breaks_sentence(above, line) => continue_line(&mut markdown, &words),
                _ if line.size > body_size * HEADING_SCALE && words.len() < 120 => {
                    markdown += &format!("\n\n## {words}")
                }
                _ => markdown.extend([if is_close { "\n" } else { "\n\n" }, &words]),
            }
            (index, previous) = (index + 1, Some(line));
        }
    }
    text::tidy(&markdown)
}

impl Line {
    fn words(&self) -> String {
        let words = self.cells.iter().map(|cell| cell.words.as_str()).collect::<Vec<_>>().join(" ");
        regex!(r"^[•●○◦▪■‣]\s*").replace(&words, "- ").into_owned()
    }

    fn left(&self) -> f64 {
        self.cells[0].left
    }

    fn right(&self) -> f64 {
        self.cells[self.cells.len() - 1].right
    }

    fn is_row(&self) -> bool {
        let marks = usize::from(regex!(r"^(?:[-–•●○◦▪■‣]|[0-9a-z][.)]|[0-9]{2}[.)])$").is_match(&self.cells[0].words));
        self.cells.len() > 1 + marks
    }
}

fn commonest_size(lines: &[Line]) -> f64 {
    let mut letters_by_size = BTreeMap::new();
    for line in lines {
        *letters_by_size.entry((line.size * 10.0) as u64).or_insert(0) += line.words().len();
    }
    letters_by_size.into_iter().max_by_key(|(_, letters)| *letters).map_or(0.0, |(size, _)| size as f64 / 10.0)
}

fn is_near(above: &Line, below: &Line, gap: f64) -> bool {
    (0.0..above.size.max(below.size) * gap).contains(&(above.y - below.y))
}

/// Whether `below` goes on with the sentence that `above` had no room for.
fn wraps(above: &Line, below: &Line, page: &[Line]) -> bool {
    let words = below.words();
    if regex!(r"^(?:- |[0-9]{1,2}[.)] |\p{Lu}[\w ]{0,30}: )").is_match(&words) {
        return false;
    }
    let column =
        page.iter().take(500).filter(|line| (line.left() - above.left()).abs() < above.size * 3.0 && !line.is_row());
    let margin = column.map(Line::right).fold(above.right(), f64::max);
    let first_word = words.split(' ').next().unwrap_or_default().chars().count() as f64 * above.size * 0.6;
    above.right() - above.left() > above.size * MIN_WRAPPED_WIDTH && above.right() + first_word + above.size > margin
}

/// Whether a sentence plainly goes on from one line to the other, be that in the next column or on the next page.
fn breaks_sentence(above: &Line, below: &Line) -> bool {
    below.words().starts_with(char::is_lowercase) && !above.words().ends_with(['.', '!', '?', ':'])
}

fn without_page_number(page: &[Line]) -> &[Line] {
    match page {
        [lines @ .., last] if !lines.is_empty() && last.words() == last.page.to_string() => lines,
        _ => page,
    }
}

fn continue_line(markdown: &mut String, words: &str) {
    let mut ending = markdown.chars().rev();
    match (ending.next(), ending.next()) {
        (Some('-' | '\u{ad}'), Some(letter)) if letter.is_lowercase() && words.starts_with(char::is_lowercase) => {
            markdown.pop();
        }
        (Some('-'), Some(letter)) if letter.is_alphanumeric() => {}
        _ => markdown.push(' '),
    }
    markdown.push_str(words);
}

/// How many of the first lines are a table: rows that follow each other, with at most one plain line between two.
fn table_length(lines: &[Line]) -> usize {
    if !lines[0].is_row() {
        return 0;
    }
    let (mut length, mut rows) = (1, 1);
    for (index, pair) in lines.windows(2).enumerate() {
        let fits_in_cell = pair[1].right() - pair[1].left() < (lines[0].right() - lines[0].left()) * 0.6;
        if !is_near(&pair[0], &pair[1], TABLE_GAP) || !(pair[1].is_row() || (fits_in_cell && index + 1 == length)) {
            break;
        }
        if pair[1].is_row() {
            (length, rows) = (index + 2, rows + 1);
        }
    }
    if rows > 1 { length } else { 0 }
}

/// The fullest rows say where the columns are, and every cell goes to the nearest.
fn grid_of(rows: &[Line]) -> table::Grid {
    let rows: Vec<_> = rows.iter().map(|row| with_currency_joined(&row.cells)).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut columns = vec![(f64::MAX, f64::MIN); width];
    for (column, cell) in rows.iter().filter(|row| row.len() == width).flat_map(|row| row.iter().enumerate()) {
        columns[column] = (columns[column].0.min(cell.left), columns[column].1.max(cell.right));
    }
    let place = |row: &Vec<Cell>| {
        let mut cells = vec![String::new(); width];
        for (position, cell) in row.iter().enumerate() {
            let overlap = |index: &usize| columns[*index].1.min(cell.right) - columns[*index].0.max(cell.left);
            let nearest = || (0..width).max_by(|left, right| overlap(left).total_cmp(&overlap(right)));
            let column = if row.len() == width { position } else { nearest().unwrap_or(0) };
            cells[column] = text::one_line(&format!("{} {}", cells[column], cell.words));
        }
        cells
    };
    rows.iter().map(place).collect()
}

/// Accounts set the currency sign at the left edge of a column, far from its figure.
fn with_currency_joined(cells: &[Cell]) -> Vec<Cell> {
    let mut joined: Vec<Cell> = Vec::new();
    for cell in cells {
        match joined.last_mut().filter(|last| regex!(r"^\p{Sc}$").is_match(&last.words)) {
            Some(sign) => (sign.right, sign.words) = (cell.right, format!("{}{}", sign.words, cell.words)),
            None => joined.push(Cell { words: cell.words.clone(), ..*cell }),
        }
    }
    joined
}
