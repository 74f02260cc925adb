//! Splits a table into cells, and finds the scale and the decimal mark that its numbers are written in.

use std::ops::Range;

use super::{Line, separated};
use crate::text::language::{DecimalMark, Kind, Token, currency_of, scale_of, tokenize};

/// A pipe table, an HTML table, or lines of values that tabs, commas or semicolons separate.
#[derive(Debug)]
pub(crate) struct Table {
    /// The header comes first.
    pub rows: Vec<Row>,
    /// The line above the table, or a title row above its header.
    pub caption: Range<usize>,
    pub decimal_mark: DecimalMark,
    column_notations: Vec<Notation>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub range: Range<usize>,
    pub cells: Vec<Range<usize>>,
    notation: Notation,
}

/// What a header, a caption or a row's label says of the numbers that it governs: "($000s)", "in € millions", "%".
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Notation {
    pub scale: Option<f64>,
    pub unit: Option<&'static str>,
}

impl Notation {
    pub(crate) fn of(plain: &str, range: Range<usize>) -> Self {
        let tokens = tokenize(plain, range.start..plain.floor_char_boundary(range.end.min(range.start + 300)));
        let mut notation = Self::default();
        for (index, token) in tokens.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| &tokens[index]);
            let is_in_amount = before.is_some_and(|before| before.kind == Kind::Numeral && before.word.len() != 4)
                || tokens.get(index + 1).is_some_and(|next| next.kind == Kind::Numeral && next.word != "000");
            if !is_in_amount {
                let (scale, unit) = notation_word(token, before);
                notation = notation.or(Self { scale, unit });
            }
        }
        notation
    }

    /// This notation, with its gaps filled from a wider one.
    pub(crate) fn or(self, wider: Self) -> Self {
        Self { scale: self.scale.or(wider.scale), unit: self.unit.or(wider.unit) }
    }
}

fn notation_word(token: &Token, before: Option<&Token>) -> (Option<f64>, Option<&'static str>) {
    let follows_unit =
        before.is_some_and(|before| matches!(&*before.word, "(" | "in") || currency_of(&before.word).is_some());
    match &*token.word {
        "000" => (Some(1e3), None),
        "teur" | "keur" => (Some(1e3), Some("EUR")),
        "meur" => (Some(1e6), Some("EUR")),
        "kusd" => (Some(1e3), Some("USD")),
        "musd" => (Some(1e6), Some("USD")),
        "%" | "percent" => (None, Some("percent")),
        "months" if follows_unit => (None, Some("months")),
        "grand" => (None, None),
        word => (scale_of(word).filter(|_| word.len() > 2 || follows_unit), currency_of(word)),
    }
}

impl Table {
    /// The table that starts at the first of these lines, and how many of them it takes.
    pub(super) fn at(plain: &str, lines: &[Line], mut caption: Range<usize>) -> Option<(Self, usize)> {
        let [first, second, ..] = lines else { return None };
        let separator =
            if first.text.starts_with('|') || first.text.contains('|') && is_rule(second.text) { '|' } else { '\t' };
        let length = lines.iter().take_while(|line| line.text.contains(separator)).count();
        let (separator, length) = if length < 2 { separated::values_at(lines)? } else { (separator, length) };
        let rows = lines[..length].iter().filter(|line| !is_rule(line.text));
        let mut rows: Vec<Row> = rows.map(|line| Row::of(plain, line, separator)).collect();
        let filled = |row: &Row| row.cells.iter().filter(|&cell| !plain[cell.clone()].trim().is_empty()).count();
        let is_title = |row: &&Row| {
            filled(row) == 0
                || filled(row) == 1 && row.cells.first().is_some_and(|cell| !plain[cell.clone()].trim().is_empty())
        };
        let titles = rows.iter().take_while(is_title).count();
        if let Some(title) = rows[..titles].iter().find(|row| filled(row) == 1) {
            caption = title.range.start..rows[titles - 1].range.end;
        }
        rows.drain(..titles);
        let numerals = plain[first.range.start..lines[length - 1].range.end]
            .split(|letter: char| !matches!(letter, '0'..='9' | '.' | ','))
            .map(|numeral| numeral.trim_matches(['.', ',']))
            .filter(|numeral| !is_dotted_date(numeral));
        let lead =
            numerals.filter_map(DecimalMark::shown_by).map(|mark| if mark == DecimalMark::Comma { 1 } else { -1 });
        let has_decimal_comma = separator != ',' && lead.sum::<i64>() > 0;
        let decimal_mark = if has_decimal_comma { DecimalMark::Comma } else { DecimalMark::Point };
        let mut shared =
            rows.first().map(|header| header.notation).unwrap_or_default().or(Notation::of(plain, caption.clone()));
        shared.unit = shared.unit.filter(|&unit| unit != "percent" && unit != "months");
        let headers = rows.first().into_iter().flat_map(|header| &header.cells);
        let column_notations = headers.map(|cell| Notation::of(plain, cell.clone()).or(shared)).collect();
        Some((Self { rows, caption, decimal_mark, column_notations }, length))
    }

    /// The notation for one cell: its row's label comes first, then its column's header, the corner and the caption.
    pub(crate) fn notation(&self, row: &Row, column: usize) -> Notation {
        row.notation.or(self.column_notations.get(column).copied().unwrap_or_default())
    }
}

impl Row {
    fn of(plain: &str, line: &Line, separator: char) -> Self {
        let mut start = line.range.start;
        let mut cells = Vec::new();
        if matches!(separator, ',' | ';') {
            cells
                .extend(separated::cells(line.text, separator).iter().map(|cell| start + cell.start..start + cell.end));
        } else {
            for cell in line.text.split(separator) {
                cells.push(start..start + cell.len());
                start += cell.len() + 1;
            }
        }
        if line.text.ends_with('|') {
            cells.pop();
        }
        if line.text.starts_with('|') && !cells.is_empty() {
            cells.remove(0);
        }
        let notation = cells.first().map(|label| Notation::of(plain, label.clone())).unwrap_or_default();
        Self { range: line.range.clone(), cells, notation }
    }
}

fn is_rule(line: &str) -> bool {
    line.contains('-') && line.bytes().all(|byte| matches!(byte, b'|' | b'-' | b':' | b' ' | b'+'))
}

fn is_dotted_date(numeral: &str) -> bool {
    numeral.split('.').count() == 3 && numeral.split('.').nth(1).is_some_and(|month| month.len() <= 2)
}
