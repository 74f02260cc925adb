//! Finds where a table starts and ends among a region's lines, and where its header gives way to its rows.

use regex::regex;

use super::line::{Kind, Line, Phrase, Reach, breaks_off, starts_in_lower_case};

/// Lines this many font sizes apart are in different tables.
const TABLE_GAP: f32 = 4.0;
/// The same, for the lines of a header.
const HEADER_GAP: f32 = 2.8;
/// The lines of one cell are at most this many font sizes apart.
const WRAP_GAP: f32 = 1.5;
/// Type this much larger than a table's is a heading outside it.
const LARGER: f32 = 1.18;
/// A longer table is read in parts, which keeps its empty cells within bounds.
const MAX_LINES: usize = 2000;
const MAX_HEADER_LINES: usize = 14;
/// How many lines of labels may stand between two rows.
const MAX_LABEL_LINES: usize = 6;
/// How many of the latest cells say where the columns are.
const CELLS_REMEMBERED: usize = 60;

/// Indexes of lines. The header is `start..body`, and may be empty.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub start: usize,
    pub body: usize,
    pub end: usize,
}

/// The table that the row at `at` belongs to. Its header may start on an earlier line.
pub(super) fn table_at(lines: &[Line], at: usize) -> Option<Extent> {
    let first_data = (at..lines.len()).take(MAX_HEADER_LINES).find(|index| lines[*index].is_data());
    match first_data.and_then(|first_data| table_of_figures(lines, first_data)) {
        Some(figures) if figures.start <= at => Some(figures),
        _ => table_of_words(lines, at),
    }
}

fn table_of_figures(lines: &[Line], first_data: usize) -> Option<Extent> {
    let end = end_of_figures(lines, first_data);
    let frame = Frame::of(&lines[first_data..end]);
    let mut start = frame.start_of_header(lines, first_data);
    let (mut body, mut above) = (start, None);
    for (index, line) in lines.iter().enumerate().take(first_data).skip(start) {
        if frame.is_row_of_words(line, above) {
            break;
        }
        if frame.is_over_values(line) {
            (body, above) = (index + 1, Some(line));
        }
    }
    let is_wrapped = start > 0 && lines[start - 1].gap_to(&lines[start]) < WRAP_GAP;
    if start == first_data && is_wrapped && starts_in_lower_case(&lines[start].first().words) {
        (start, body) = (start - 1, start - 1);
    }
    let rows = lines[start..end].iter().filter(|line| line.is_row()).count();
    (rows > 1 || start < body).then_some(Extent { start, body, end })
}

fn end_of_figures(lines: &[Line], first_data: usize) -> usize {
    let first = &lines[first_data];
    let mut values: Vec<&Phrase> = first.phrases[1..].iter().collect();
    let (mut edge, mut end) = (values[0].reach.left, first_data + 1);
    for (index, line) in lines.iter().enumerate().skip(first_data + 1).take(MAX_LINES) {
        let (above, recent) = (&lines[index - 1], &values[values.len().saturating_sub(CELLS_REMEMBERED)..]);
        let (gap, reach, follows_row) = (above.gap_to(line), line.reach(), index == end);
        let is_under_amount = |cell: &Phrase| {
            cell.reach.left > edge - line.size * 6.0
                && recent.iter().any(|value| value.is_amount() && value.reach.overlap(cell.reach) > 0.0)
        };
        let under_amounts: Vec<_> = line.phrases.iter().filter(|cell| is_under_amount(cell)).collect();
        let starts_header = !line.phrases.iter().any(Phrase::is_amount)
            && !under_amounts.is_empty()
            && (is_under_amount(line.first())
                || line.is_bold()
                || gap > 2.0
                || under_amounts
                    .iter()
                    .all(|cell| cell.kind == Kind::Year || regex!(r"^(?:[QH][1-4]|FY)").is_match(&cell.words)));
        if gap > TABLE_GAP || index - end > MAX_LABEL_LINES || starts_header || line.size > first.size * LARGER {
            break;
        }
        let ends_label = || line.first().words.starts_with(char::is_lowercase) || breaks_off(&above.first().words);
        let fits = |cell: &Phrase| recent.iter().any(|value| value.reach.overlap(cell.reach) > -line.size);
        if line.is_row() {
            let follows_closely = line.is_data() && index - end < 3 && gap < HEADER_GAP;
            if !line.phrases[1..].iter().any(fits) && !follows_closely {
                break;
            }
            edge = edge.min(line.phrases[1].reach.left);
            values.extend(&line.phrases[1..]);
            end = index + 1;
        } else if reach.left > edge - line.size {
            let is_total = line.first().is_amount() && gap < 2.2 && !under_amounts.is_empty();
            end = if is_total || follows_row && gap < WRAP_GAP { index + 1 } else { end };
        } else if reach.right > edge + line.size {
            // A group's label may run across the columns, but so does the prose below the table.
            let is_prose = regex!(r"^[(\[*]|\.$").is_match(&line.words()) || !follows_row && above.reach().right > edge;
            if is_prose || !lines[index + 1..].iter().take(2).any(Line::is_data) {
                break;
            }
        } else if follows_row && (gap < 0.9 || gap < WRAP_GAP && ends_label()) {
            end = index + 1;
        }
    }
    end
}

/// How the rows of a table lie across the page.
struct Frame {
    reach: Reach,
    /// Where a typical label ends.
    labels_end: f32,
    values_start: f32,
}

impl Frame {
    fn of(body: &[Line]) -> Self {
        let rows = || body.iter().filter(|line| line.is_row());
        let values_start = rows().map(|row| row.phrases[1].reach.left).fold(f32::MAX, f32::min);
        let mut ends: Vec<_> = rows().map(|row| row.first().reach.right).filter(|end| *end < values_start).collect();
        ends.sort_by(f32::total_cmp);
        let reach = body.iter().map(Line::reach).fold(body[0].reach(), Reach::with);
        Self { reach, labels_end: ends.get(ends.len() / 2).copied().unwrap_or(reach.left), values_start }
    }

    fn is_over_values(&self, line: &Line) -> bool {
        let last = line.phrases[line.phrases.len() - 1].reach;
        last.right > self.values_start - line.size * 3.0 && (line.is_row() || last.left > self.labels_end)
    }

    fn start_of_header(&self, lines: &[Line], first_data: usize) -> usize {
        let mut start = first_data;
        for index in (0..first_data).rev().take(MAX_HEADER_LINES) {
            let (line, below, phrase) = (&lines[index], &lines[index + 1], lines[index].first());
            let has_header = start < first_data;
            if line.gap_to(below) > if has_header { HEADER_GAP } else { TABLE_GAP }
                || line.size > lines[first_data].size * LARGER
                || line.is_data()
            {
                break;
            }
            let is_centred = (phrase.reach.middle() - self.reach.middle()).abs() < line.size * 2.0
                && phrase.reach.left > self.reach.left + line.size * 4.0;
            let has_own_rule = phrase.underline.is_some_and(|rule| rule.left > self.labels_end);
            let is_title = !line.is_row() && (is_centred && !has_own_rule || phrase.words.ends_with('.'));
            if self.is_over_values(line) && !is_title {
                start = index;
                continue;
            }
            // The first group's label may be centred, or run across the columns.
            let is_wide = phrase.reach.right > self.values_start;
            let labels_allowed = if has_header { 1 } else { 4 };
            if line.is_row() || start - index > labels_allowed || is_wide && (has_header || phrase.words.ends_with('.'))
            {
                break;
            }
            if has_header && is_centred {
                break;
            }
        }
        start
    }

    /// Whether a line above the first amounts is a row like them, and no part of the header.
    fn is_row_of_words(&self, line: &Line, header_above: Option<&Line>) -> bool {
        let label = line.first();
        if !line.is_row() || label.reach.right > self.values_start || line.is_bold() || label.is_unit_note() {
            return false;
        }
        if let [_, value] = &line.phrases[..]
            && (label.words.ends_with(':') || regex!(r"^[0-9.]{1,4} \p{Ll}+$").is_match(&value.words))
        {
            return true;
        }
        header_above.is_some_and(|above| above.gap_to(line) > WRAP_GAP && above.phrases.len() + 1 >= line.phrases.len())
            && !line.phrases.iter().any(|cell| cell.names_period() || cell.words.contains(['$', '€', '£', '%']))
    }
}

/// Rows whose cells line up, as the gaps of justified prose do not.
fn table_of_words(lines: &[Line], start: usize) -> Option<Extent> {
    let first = &lines[start];
    let (mut last_row, mut end, mut rows) = (first, start + 1, 1);
    for (index, line) in lines.iter().enumerate().skip(start + 1).take(MAX_LINES) {
        let (gap, edge) = (lines[index - 1].gap_to(line), last_row.phrases[1].reach.left);
        let lines_up = |cell: &Phrase| {
            let mut known = first.phrases[1..].iter().chain(&last_row.phrases[1..]);
            known.any(|other| {
                cell.is_aligned_with(other, 1.5)
                    || rows == 1 && first.is_bold() && cell.reach.holds(other.reach.middle())
            })
        };
        if gap > TABLE_GAP || index - end > 2 || line.size > first.size * LARGER {
            break;
        } else if line.is_row() {
            let (cells, lined_up) =
                (line.phrases.len() - 1, line.phrases[1..].iter().filter(|cell| lines_up(cell)).count());
            let is_spacious =
                line.phrases.windows(2).any(|pair| pair[0].reach.overlap(pair[1].reach) < line.size * -1.5);
            if lined_up * 2 <= cells || rows == 1 && !is_spacious && lined_up < 2 {
                break;
            }
            (last_row, end, rows) = (line, index + 1, rows + 1);
        } else if line.reach().holds(edge + line.size) && line.reach().left < edge - line.size {
            break;
        } else if index == end
            && gap < WRAP_GAP
            && (lines_up(line.first()) || starts_in_lower_case(&line.first().words))
        {
            end = index + 1;
        }
    }
    let is_list = lines[start..end].iter().all(|line| line.phrases.len() <= 2)
        && !(first.is_bold()
            || first.phrases[1].names_period() && !regex!(r"(?i):$|date").is_match(&first.first().words));
    (rows > 1).then_some(Extent { start, body: if is_list { start } else { start + 1 }, end })
}
