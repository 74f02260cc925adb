//! Tidies a table's cells: takes off footnote marks, rejoins a sign that stands in a cell of its own, and empties the
//! columns that only refer to notes.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::written::Written;
use crate::text::layout::Table;

const MAX_COLUMNS: usize = 1000;
/// How far down a column's header may stand.
const HEADER_LINES: usize = 6;

/// Lines of equal length.
pub(super) struct Grid {
    pub lines: Vec<Line>,
    /// The lines above the first that have one cell only.
    pub titles: Vec<String>,
}

pub(super) struct Line {
    pub bytes: Range<usize>,
    pub slots: Vec<Slot>,
}

/// One cell.
#[derive(Clone, Default)]
pub(super) struct Slot {
    pub text: String,
    pub bytes: Range<usize>,
    pub written: Option<Written>,
}

impl Grid {
    pub(super) fn of(plain: &str, table: &Table) -> Option<Self> {
        let width = table.rows.iter().map(|row| row.cells.len()).max().filter(|width| *width <= MAX_COLUMNS)?;
        // One very long line among many short ones would make a grid far larger than its text.
        if width * table.rows.len() > 1000 + 8 * table.rows.iter().map(|row| row.cells.len()).sum::<usize>() {
            return None;
        }
        let mut lines = Vec::with_capacity(table.rows.len());
        for row in &table.rows {
            let mut slots: Vec<_> = row.cells.iter().map(|cell| Slot::of(plain, cell)).collect();
            slots.resize(width, Slot { bytes: row.range.end..row.range.end, ..Slot::default() });
            lines.push(Line { bytes: row.range.clone(), slots });
        }
        let titles = table.titles.iter().map(|title| Slot::of(plain, title).text).collect();
        let mut grid = Self { lines, titles };
        (0..width).for_each(|column| grid.drop_references(column));
        (1..width).for_each(|column| grid.rejoin(column));
        for slot in grid.lines.iter_mut().flat_map(|line| &mut line.slots).filter(|slot| !slot.text.is_empty()) {
            slot.written = Written::of(&slot.text, table.decimal_mark);
        }
        grid.drop_glued_marks();
        Some(grid)
    }

    pub(super) fn width(&self) -> usize {
        self.lines.first().map_or(0, |line| line.slots.len())
    }

    /// Empties a column headed "Note", or one that has nothing but marks such as "(1)".
    fn drop_references(&mut self, column: usize) {
        let texts = || self.lines.iter().map(|line| &*line.slots[column].text);
        let is_header = |text: &str| ["note", "notes", "note no", "ref"].iter().any(|it| text.eq_ignore_ascii_case(it));
        let is_reference = |text: &str| {
            regex!(r"^(?:[A-Z]?[0-9]{0,2}(?:[.,&/] ?[0-9]{1,2}\b)*[a-z]? ?(?:\([a-z]+\))?|\([0-9]{1,2}\))$")
                .is_match(text)
        };
        let is_mark = |text: &str| text.is_empty() || regex!(r"^\([1-9a-z]\)$").is_match(text);
        let first = match texts().take(HEADER_LINES).position(is_header) {
            Some(header) if texts().skip(header + 1).all(|text| is_reference(text) || is_header(text)) => header,
            None if column > 1 && texts().all(is_mark) => 0,
            _ => return,
        };
        self.lines[first..].iter_mut().for_each(|line| line.slots[column].text.clear());
    }

    /// Joins a column to the one before it, where one of them holds the other's "$", "%" or ")".
    fn rejoin(&mut self, column: usize) {
        let is_prefix = |text: &str| text.len() <= 7 && regex!(r"^(?:[A-Z]{0,2}\p{Sc} ?\(?|\()$").is_match(text);
        let is_suffix = |text: &str| matches!(text, "%" | ")" | ")%" | "%)" | ") %");
        let is_number = |text: &str| regex!(r"[0-9]|^[-–—]+$").is_match(text);
        let pairs = || self.lines.iter().map(|line| (&*line.slots[column - 1].text, &*line.slots[column].text));
        let has_prefix = pairs().any(|(left, right)| is_prefix(left) && is_number(right));
        let has_suffix = pairs().any(|(left, right)| is_suffix(right) && is_number(left));
        let clashes = |(left, right): (&str, &str)| {
            !(left.is_empty() || right.is_empty() || left == right && !is_number(left))
                && !(is_prefix(left)
                    || is_suffix(right)
                    || regex!(r"^(?:19|20)[0-9]{2}$").is_match(left) && left == right)
        };
        if !(has_prefix || has_suffix) || pairs().any(clashes) {
            return;
        }
        // The number moves to the right, where the next column's suffix can still find it.
        for line in &mut self.lines {
            let left = line.slots[column - 1].clone();
            line.slots[column - 1].text.clear();
            let right = &mut line.slots[column];
            if right.text.is_empty() || right.text == left.text {
                *right = left;
            } else if !left.text.is_empty() {
                (right.text, right.bytes) = (left.text + &right.text, left.bytes.start..right.bytes.end);
            }
        }
    }

    /// Takes the "2" off "Operating profit2", unless such digits are all that tells labels apart, as in "Store2".
    fn drop_glued_marks(&mut self) {
        let glued = regex!(r"(\p{Ll}{3}|\p{Lu}{3}|\))[1-9](?:, ?[1-9])*($|[ ,])");
        let bare = |slot: &Slot| {
            let text = (slot.written.is_none() && glued.is_match(&slot.text)).then_some(&slot.text)?;
            Some(glued.replace_all(text, "$1$2").into_owned())
        };
        let mut spellings: HashMap<String, Option<String>> = HashMap::new();
        for slot in self.lines.iter().flat_map(|line| &line.slots) {
            if let Some(bare) = bare(slot) {
                let first = spellings.entry(bare).or_insert_with(|| Some(slot.text.clone()));
                first.take_if(|first| *first != slot.text);
            }
        }
        for slot in self.lines.iter_mut().flat_map(|line| &mut line.slots).filter(|_| !spellings.is_empty()) {
            if let Some(bare) = bare(slot).filter(|bare| spellings[bare].is_some()) {
                slot.text = bare;
            }
        }
    }
}

impl Slot {
    fn of(plain: &str, cell: &Range<usize>) -> Self {
        let raw = &plain[cell.clone()];
        let start = cell.end - raw.trim_start().len();
        Self { text: without_marks(raw), bytes: start..start + raw.trim().len(), written: None }
    }

    /// Whether it holds a number that cannot be a year.
    pub(super) fn has_figure(&self) -> bool {
        self.written.as_ref().is_some_and(|written| !written.is_like_year)
    }

    pub(super) fn has_year(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.is_like_year)
    }
}

/// The text with single spaces, and without footnote marks, references to notes and leading dots.
pub(super) fn without_marks(raw: &str) -> String {
    let mut text = raw.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.bytes().all(|byte| byte.is_ascii_digit() || b",$%-".contains(&byte)) {
        return text;
    }
    // A typesetter's "2 0 1 8" is a year.
    if regex!(r"^[12] [09] [0-9] [0-9]$").is_match(&text) {
        text.retain(|letter| letter != ' ');
    }
    let marks = regex!(
        r"(?x) ⁽[^⁾]*⁾ | [⁰¹²³⁴-⁹†‡]+(?:[,˒][⁰¹²³⁴-⁹]+)* | \x20?\^[0-9a-z]+ | (?:\x20\.|\.{2}|…)[.…\x20]*$
        | \x20?\((?:[sS]ee\x20|[rR]efer\x20to\x20)?[nN]otes?\x20[0-9A-Z][^()]{0,20}\)"
    );
    text = marks.replace_all(&text, "").into_owned();
    let bracketed =
        regex!(r"([\pL0-9%).,:])(?: ?\((?:[1-9][0-9]?|[a-jl]|[ivx]{1,3})(?:, ?[0-9a-j]{1,2})*\))+($|[^0-9])");
    bracketed.replace_all(&text, "$1$2").trim().to_owned()
}
