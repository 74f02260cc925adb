//! Finds a text's structure: its headings, tables, paragraphs, labels and mail headers, and the parts that do not
//! count.

mod markup;
mod separated;
mod table;

use std::ops::Range;

use regex::regex;

use super::{mail, transcript};

pub(crate) use table::{Row, Table};

/// The level of a line that is only bold or ends in a colon, which is below every real heading.
pub(crate) const LEAD_IN_LEVEL: usize = 7;

const MAX_LABEL_BYTES: usize = 80;
/// A line this long that stops in mid-sentence was wrapped by an editor.
const WRAPPED_LINE_BYTES: usize = 60;

/// A text's blocks. All ranges are in bytes, and hold for the source and for `plain` alike.
#[derive(Debug)]
pub(crate) struct Layout {
    /// The source with its markup blanked out.
    pub plain: String,
    pub blocks: Vec<Block>,
    pub struck: Vec<Range<usize>>,
    pub quoted_replies: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub range: Range<usize>,
    pub kind: BlockKind,
}

#[derive(Debug)]
pub(crate) enum BlockKind {
    /// A title or a mail's subject has level 0, and Markdown's headings 1 to 6.
    Heading {
        level: usize,
    },
    /// A mail's header or a line of front matter. The block's range is the value.
    Field {
        name: String,
    },
    Table(Table),
    Prose(Prose),
}

/// A paragraph, a list's item or a turn in a transcript.
#[derive(Debug)]
pub(crate) struct Prose {
    /// What stands before a colon at its start: a speaker, or the name of what follows.
    pub label: Option<Range<usize>>,
    pub is_item: bool,
    pub is_quotation: bool,
    /// Set where the shape of a transcript shows the label to be a speaker's name.
    pub turn: Option<Turn>,
}

#[derive(Debug)]
pub(crate) struct Turn {
    /// Where the speaker's words start.
    pub words: usize,
    /// The date of a chat's message.
    pub day: Option<Range<usize>>,
}

/// A line without the white space at its ends.
struct Line<'a> {
    text: &'a str,
    range: Range<usize>,
}

impl Layout {
    pub(crate) fn of(text: &str, is_mail: bool) -> Self {
        let (plain, struck) = markup::blank_markup(text);
        let mut lines = lines(&plain);
        let is_mail = is_mail || lines.first().is_some_and(|line| line.text.starts_with("From:"));
        let quoted = mail::quoted_replies(&Vec::from_iter(lines.iter().map(|line| line.text)), is_mail);
        let bytes = |run: Range<usize>| lines[run.start].range.start..lines[run.end - 1].range.end;
        let quoted_replies: Vec<_> = quoted.into_iter().map(bytes).collect();
        for line in lines.iter_mut().filter(|line| overlaps(&quoted_replies, &line.range)) {
            line.text = "";
        }
        let blocks = blocks(text, &plain, &lines, is_mail);
        Self { plain, blocks, struck, quoted_replies }
    }

    /// The table, and the row of it, that holds this byte.
    pub(crate) fn row_at(&self, byte: usize) -> Option<(&Table, &Row)> {
        let block = self.blocks.get(self.blocks.partition_point(|block| block.range.end <= byte))?;
        let BlockKind::Table(table) = &block.kind else { return None };
        let row = table.rows.get(table.rows.partition_point(|row| row.range.end <= byte))?;
        (block.range.start <= byte).then_some((table, row))
    }

    /// Whether a table's cell begins or ends at this byte.
    pub(crate) fn is_edge_of_cell(&self, byte: usize) -> bool {
        let mut cells = self.row_at(byte).into_iter().flat_map(|(_, row)| &row.cells);
        cells.any(|cell| cell.start == byte || cell.end == byte)
    }

    /// Widens a range over the markup that touches it, so that a quote does not start or end inside a link or a tag.
    pub(crate) fn with_markup(&self, source: &str, range: Range<usize>) -> Range<usize> {
        let (source, plain) = (source.as_bytes(), self.plain.as_bytes());
        let is_blanked = |&index: &usize| plain[index] == b' ' && source[index].is_ascii_graphic();
        let opening = (0..range.start)
            .rev()
            .take(4)
            .take_while(|index| is_blanked(index) && b"*_[\\-+($0123456789".contains(&source[*index]));
        let closing = (range.end..source.len()).take(200).take_while(is_blanked);
        let closing = closing.filter(|&index| b"*_)]>".contains(&source[index]));
        opening.last().unwrap_or(range.start)..closing.last().map_or(range.end, |index| index + 1)
    }
}

/// Whether `range` meets one of these ranges, which are in order.
pub(crate) fn overlaps(ranges: &[Range<usize>], range: &Range<usize>) -> bool {
    ranges.get(ranges.partition_point(|other| other.end <= range.start)).is_some_and(|other| other.start < range.end)
}

fn lines(plain: &str) -> Vec<Line<'_>> {
    let mut start = 0;
    let line = |whole| {
        let (indent, text) = (str::len(whole) - str::trim_start(whole).len(), str::trim(whole));
        let range = start + indent..start + indent + text.len();
        start += whole.len() + 1;
        Line { text, range }
    };
    plain.split('\n').map(line).collect()
}

fn blocks(source: &str, plain: &str, lines: &[Line], is_mail: bool) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut index = front_matter(lines, &mut blocks);
    let heads = transcript::heads(plain);
    while let Some(line) = lines.get(index) {
        let head = heads.binary_search_by_key(&line.range.start, |head| head.range.start);
        if let Some(head) = head.ok().map(|at| &heads[at]).filter(|_| !line.text.is_empty()) {
            let last = lines.partition_point(|line| line.range.start < head.range.end) - 1;
            blocks.push(turn(head, lines[last].range.end));
            index = last + 1;
            continue;
        }
        let mut length = 1;
        if !line.text.contains(char::is_alphanumeric) && !line.text.starts_with('|') {
            // A blank line or a rule.
        } else if let Some((table, rows)) = Table::at(plain, &lines[index..]) {
            length = rows;
            blocks.push(Block {
                range: line.range.start..lines[index + rows - 1].range.end,
                kind: BlockKind::Table(table),
            });
        } else if let Some((name, value)) = header_field(line.text).filter(|(name, _)| is_mail || name == "date") {
            blocks.push(field(name, line, value));
        } else if let Some(heading) = heading(source, line, lines.get(index + 1)) {
            blocks.push(heading);
        } else {
            let block = prose(line);
            let previous = index.checked_sub(1).map(|index| &lines[index]);
            match blocks
                .last_mut()
                .filter(|last| previous.is_some_and(|previous| continues(last, previous, &block, line)))
            {
                Some(last) => last.range.end = line.range.end,
                None => blocks.push(block),
            }
        }
        index += length;
    }
    blocks
}

/// Reads the fields between two `---` lines at the top, and returns the number of lines that they take.
fn front_matter(lines: &[Line], blocks: &mut Vec<Block>) -> usize {
    let Some(fence) = lines.first().map(|line| line.text).filter(|text| matches!(*text, "---" | "+++")) else {
        return 0;
    };
    let Some(length) = lines.iter().skip(1).take(100).position(|line| line.text == fence) else { return 0 };
    for line in &lines[1..=length] {
        if let Some((name, value)) = line.text.split_once([':', '=']) {
            blocks.push(field(name.trim().to_lowercase(), line, value));
        }
    }
    length + 2
}

/// The name and the value of a header line such as `From: Dana <dana@acme.example>`.
fn header_field(line: &str) -> Option<(String, &str)> {
    let (name, value) = line.split_once(':').filter(|(name, _)| name.len() <= 12)?;
    let name = name.trim().to_ascii_lowercase();
    ["from", "to", "cc", "bcc", "subject", "date", "sent", "reply-to"].contains(&&*name).then_some((name, value))
}

fn field(name: String, line: &Line, value: &str) -> Block {
    let kind =
        if name == "title" || name == "subject" { BlockKind::Heading { level: 0 } } else { BlockKind::Field { name } };
    Block { range: line.range.end - value.trim_start().len()..line.range.end, kind }
}

fn heading(source: &str, line: &Line, next: Option<&Line>) -> Option<Block> {
    let title = line.text.trim_start_matches('#');
    let hashes = line.text.len() - title.len();
    let is_underlined =
        |mark| next.is_some_and(|next| next.text.len() >= 3 && next.text.bytes().all(|byte| byte == mark));
    let is_short = line.text.len() <= MAX_LABEL_BYTES;
    let is_bold = source.as_bytes()[..line.range.start].ends_with(b"**")
        && source.as_bytes()[line.range.end..].starts_with(b"**");
    let level = match hashes {
        1..=6 if title.starts_with(' ') => hashes,
        _ if is_short && is_underlined(b'=') => 1,
        _ if is_short && is_underlined(b'-') && !line.text.ends_with('.') => 2,
        _ if is_short && is_bold && !line.text.contains([':', '.']) => LEAD_IN_LEVEL,
        _ if is_short && line.text.ends_with(':') && !line.text.starts_with(['-', '>']) => LEAD_IN_LEVEL,
        _ => return None,
    };
    Some(Block { range: line.range.end - title.trim_start().len()..line.range.end, kind: BlockKind::Heading { level } })
}

fn turn(head: &transcript::Head, end: usize) -> Block {
    let turn = Some(Turn { words: head.range.end.min(end), day: head.day.clone() });
    let prose = Prose { label: Some(head.speaker.clone()), is_item: false, is_quotation: false, turn };
    Block { range: head.speaker.start..end, kind: BlockKind::Prose(prose) }
}

fn prose(line: &Line) -> Block {
    let unquoted = line.text.trim_start_matches(['>', ' ']);
    let after_number = unquoted.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let item = match unquoted.len() - after_number.len() {
        0 => unquoted.strip_prefix(['-', '+', '•', '–', '◦']),
        1 | 2 => after_number.strip_prefix(['.', ')']),
        _ => None,
    };
    let item = item.filter(|rest| rest.starts_with([' ', '\t']));
    let text = without_clock(item.unwrap_or(unquoted).trim_start());
    let start = line.range.end - text.len();
    let head = &text[..text.floor_char_boundary(MAX_LABEL_BYTES)];
    let label = head
        .find(": ")
        .or_else(|| head.find(":\t"))
        .filter(|&length| length > 0 && !head[..length].contains(['?', '!', '"', '“']));
    let prose = Prose {
        label: label.map(|length| start..start + length),
        is_item: item.is_some(),
        is_quotation: unquoted.len() < line.text.len(),
        turn: None,
    };
    Block { range: start..line.range.end, kind: BlockKind::Prose(prose) }
}

/// Drops the "00:12:30" or "9:18 AM" that opens a transcript's or a chat's line.
fn without_clock(text: &str) -> &str {
    let rest = text.trim_start_matches(|letter: char| matches!(letter, '0'..='9' | ':' | '.' | '(' | ')'));
    let clock = &text[..text.len() - rest.len()];
    if !clock.trim_end_matches(':').contains(':') {
        return text;
    }
    let half_of_day = regex!(r"^ ?(?i:[ap]m|[ap]\.m\.)[\])]? ").find(rest).map_or(0, |found| found.end());
    rest[half_of_day..].trim_start_matches([' ', '-'])
}

fn continues(last: &Block, previous: &Line, next: &Block, line: &Line) -> bool {
    let (BlockKind::Prose(_), BlockKind::Prose(prose)) = (&last.kind, &next.kind) else { return false };
    let has_short_label = prose.label.as_ref().is_some_and(|label| label.len() <= 40);
    let is_wrapped = previous.text.len() >= WRAPPED_LINE_BYTES && !previous.text.ends_with(['.', '!', '?', ':']);
    !previous.text.is_empty()
        && last.range.end == previous.range.end
        && !(prose.is_item || prose.is_quotation || has_short_label)
        && (is_wrapped || line.text.starts_with(char::is_lowercase) && previous.text.len() >= WRAPPED_LINE_BYTES / 2)
}
