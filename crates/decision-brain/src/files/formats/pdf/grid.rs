//! Sorts the lines of a table into columns, and joins the lines of each row.

use std::collections::BTreeSet;

use super::header;
use super::line::{Kind, Line, Phrase, Reach, breaks_off, join_lines, starts_in_lower_case};
use crate::files::table::Grid;

const MAX_COLUMNS: usize = 200;

pub(super) struct Table {
    pub columns: Vec<Reach>,
    /// What the header says of all the columns, such as "(In millions)".
    pub notes: Vec<String>,
    /// One heading for each column.
    pub header: Vec<String>,
    pub rows: Grid,
}

struct Column {
    reach: Reach,
    /// The lines that have a cell in it.
    lines: BTreeSet<usize>,
}

impl Table {
    pub(super) fn of(head: &[Line], body: &[Line]) -> Self {
        let columns = columns(head, body);
        let (notes, header) = header::of(head, &columns);
        let (mut rows, mut above): (Grid, Option<&Line>) = (Grid::new(), None);
        let mut is_opened = false;
        for (index, line) in body.iter().enumerate() {
            let mut cells = vec![String::new(); columns.len()];
            for phrase in &line.phrases {
                let first_met = columns.iter().position(|column| column.overlap(phrase.reach) > 0.0);
                // A group's label may be centred over the figures.
                let is_label = !line.is_row() && phrase.is_bold && !phrase.is_figure();
                let column = first_met.filter(|_| !phrase.is_figure()).unwrap_or_else(|| nearest(&columns, phrase));
                let cell = &mut cells[if is_label { 0 } else { column }];
                *cell = join_lines(cell, &phrase.words);
            }
            // Where cells are set at the bottom of their row, a long one starts above it.
            let resumes =
                |next: &Phrase| next.reach.overlap(line.reach()) > 0.0 && next.words.starts_with(char::is_lowercase);
            let opens_next = cells[0].is_empty()
                && !starts_in_lower_case(&line.first().words)
                && body.get(index + 1).is_some_and(|next| next.is_data() && next.phrases.iter().any(resumes));
            let is_more = |(row, above): &(&mut Vec<String>, &Line)| {
                is_opened || !opens_next && goes_on((row, above), (&cells, line), &columns)
            };
            match rows.last_mut().zip(above).filter(is_more) {
                Some((row, _)) => row.iter_mut().zip(&cells).for_each(|(cell, more)| *cell = join_lines(cell, more)),
                None => rows.push(cells),
            }
            (above, is_opened) = (Some(line), opens_next && !line.phrases.iter().any(Phrase::is_figure));
        }
        Self { columns, notes, header, rows }
    }

    pub(super) fn has_header(&self) -> bool {
        self.header.iter().any(|heading| !heading.is_empty())
    }
}

pub(super) fn nearest(columns: &[Reach], phrase: &Phrase) -> usize {
    let overlap = |index: &usize| columns[*index].overlap(phrase.reach);
    (0..columns.len()).max_by(|left, right| overlap(left).total_cmp(&overlap(right))).unwrap_or(0)
}

/// The fullest rows say where the columns are. The header adds those that are empty.
fn columns(head: &[Line], body: &[Line]) -> Vec<Reach> {
    const HEADER: usize = usize::MAX;
    let mut rows: Vec<_> = body.iter().enumerate().filter(|(_, line)| line.is_row()).collect();
    rows.sort_by_key(|(_, line)| std::cmp::Reverse(line.phrases.len()));
    rows.extend(
        head.iter().filter(|line| line.is_row()).max_by_key(|line| line.phrases.len()).map(|line| (HEADER, line)),
    );
    let mut columns: Vec<Column> = Vec::new();
    for (number, phrase) in rows.iter().flat_map(|(number, line)| line.phrases.iter().map(|phrase| (*number, phrase))) {
        let met: Vec<_> = (0..columns.len()).filter(|at| columns[*at].reach.overlap(phrase.reach) > 0.0).collect();
        match met[..] {
            [] if columns.len() < MAX_COLUMNS => columns.push(Column { reach: phrase.reach, lines: [number].into() }),
            [only] => {
                columns[only].lines.insert(number);
                if number != HEADER {
                    columns[only].reach = columns[only].reach.with(phrase.reach);
                }
            }
            _ => {}
        }
    }
    columns.sort_by(|a, b| a.reach.left.total_cmp(&b.reach.left));
    // A centred dash or heading misses the figures that are flush right. No line has a cell in both.
    loop {
        let are_one = |at: &usize| {
            let (left, right) = (&columns[at - 1].lines, &columns[*at].lines);
            left.is_disjoint(right) && !(*at == 1 && right.first() == Some(&HEADER))
        };
        let closeness = |at: &usize| columns[at - 1].reach.overlap(columns[*at].reach);
        let Some(at) = (1..columns.len()).filter(are_one).max_by(|a, b| closeness(a).total_cmp(&closeness(b))) else {
            return columns.into_iter().map(|column| column.reach).collect();
        };
        let Column { reach, lines } = columns.remove(at);
        columns[at - 1].reach = columns[at - 1].reach.with(reach);
        columns[at - 1].lines.extend(lines);
    }
}

/// Whether a line is more of the row above it.
fn goes_on((row, above): (&[String], &Line), (cells, line): (&[String], &Line), columns: &[Reach]) -> bool {
    let (gap, label, more) = (above.gap_to(line), &row[0], &cells[0]);
    let is_figure = |cell: &String| Kind::of(cell) != Kind::Words;
    let mut pairs = row.iter().zip(cells).skip(1).filter(|(old, new)| !old.is_empty() && !new.is_empty());
    if gap > 1.7 || label.len() > 1000 || pairs.any(|(old, new)| is_figure(old) || is_figure(new) || old.len() > 5000) {
        return false;
    }
    // Figures that are centred on a label of two lines stand half a line below its first.
    if gap < 0.9 {
        return true;
    }
    if row[1..].iter().any(|cell| !cell.is_empty()) {
        let ends_label = breaks_off(label) && !line.is_row() && gap < 1.4 && !more.ends_with(':');
        return !line.phrases.iter().any(Phrase::is_figure)
            && (more.is_empty() || more.starts_with(char::is_lowercase) || ends_label);
    }
    let next_word = more.split(' ').next().unwrap_or_default().len() as f32 * line.size * 0.5;
    let had_no_room = label.len() > 40
        && above.first().is_bold == line.first().is_bold
        && columns.get(1).is_some_and(|values| above.reach().right + next_word + line.size * 3.0 > values.left);
    // Under a group's label, "eBay" and "iPhone" are rows of their own.
    let is_name = more.chars().nth(1).is_some_and(char::is_uppercase);
    !label.ends_with(':')
        && (more.is_empty() || starts_in_lower_case(more) && !is_name || breaks_off(label) || had_no_room)
}
