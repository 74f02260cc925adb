//! Tells a table's headers from its rows, and the columns of labels from those of figures.

use std::ops::Range;
use std::rc::Rc;

use regex::regex;

use super::grid::{Grid, Line, Slot};
use super::label::Label;
use super::written::is_missing;

const MAX_HEADER_LINES: usize = 7;

/// A header with the lines under it.
pub(super) struct Section {
    /// How many columns hold labels.
    pub labels: usize,
    pub header: Vec<usize>,
    /// What stands above the labels, from the top down.
    pub corner: Vec<Rc<Label>>,
    pub body: Range<usize>,
}

/// One section, or several where tables are stacked under repeated headers.
pub(super) fn split(grid: &Grid) -> Vec<Section> {
    let labels = label_columns(grid);
    let lines = &grid.lines;
    let mut sections = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        let end = header_end(grid, labels, start);
        let header: Vec<_> =
            (start..end).filter(|line| filled(&lines[*line].slots[labels..]).next().is_some()).collect();
        let titles = grid.titles.iter().filter(|_| start == 0);
        let corner = (start..end).flat_map(|line| filled(&lines[line].slots[..labels])).map(|slot| &slot.text);
        let corner = titles.chain(corner).map(|text| Label::of(text)).collect();
        let next = next_header(grid, labels, end, &header).max(start + 1);
        sections.push(Section { labels, header, corner, body: end.min(next)..next });
        start = next;
    }
    sections
}

pub(super) fn filled(slots: &[Slot]) -> impl Iterator<Item = &Slot> + Clone {
    slots.iter().filter(|slot| !slot.text.is_empty())
}

fn label_columns(grid: &Grid) -> usize {
    let data = || grid.lines.iter().filter(|line| line.slots.iter().skip(1).any(Slot::has_figure));
    let cells = |column: usize| data().map(move |line| &line.slots[column]).filter(|slot| !slot.text.is_empty());
    let is_sum = |slot: &Slot| slot.written.as_ref().is_some_and(|it| it.currency().is_some() && it.max.is_none());
    let is_under_year = grid.lines.first().is_some_and(|line| line.slots.first().is_some_and(Slot::has_year));
    if cells(0).next().is_some() && (cells(0).all(is_sum) || is_under_year && cells(0).all(Slot::has_figure)) {
        return 0;
    }
    let mut labels = 1.min(grid.width());
    for column in 1..grid.width().saturating_sub(1) {
        let has_years = grid.lines[0].slots[column].text.eq_ignore_ascii_case("year");
        let is_label = |slot: &&Slot| (slot.written.is_none() || has_years) && !is_missing(&slot.text);
        match (cells(column).count(), cells(column).filter(is_label).count()) {
            (0, _) => {}
            (all, words) if words * 2 > all => labels = column + 1,
            _ => break,
        }
    }
    labels
}

/// The first line after the header that starts at `start`. Lines with a label alone, at its end, head groups of rows.
fn header_end(grid: &Grid, labels: usize, start: usize) -> usize {
    let (mut end, mut is_complete, mut has_time, mut awaits_year) = (start, false, false, false);
    for (index, line) in grid.lines.iter().enumerate().skip(start).take(MAX_HEADER_LINES * 2) {
        let (own, cells) = line.slots.split_at(labels);
        let label = filled(own).last().map(|slot| Label::of(&slot.text));
        let is_first = end == start;
        if filled(cells).next().is_none() {
            awaits_year |= label.is_some_and(|label| label.awaits_year());
            continue;
        }
        let is_corner = label.as_ref().is_none_or(|label| label.is_notation() || label.awaits_year());
        if cells.iter().any(Slot::has_figure) && !numbers_columns(line, labels, is_first, is_corner) {
            break;
        }
        let headers: Vec<_> = filled(cells).map(|slot| Label::of(&slot.text)).collect();
        let is_header = match () {
            _ if filled(cells).all(|slot| is_missing(&slot.text)) => false,
            _ if label.is_none() && headers.len() == 1 && heads_group(cells, &headers[0]) && !is_first => false,
            _ if is_first || is_corner => true,
            _ if cells.iter().any(Slot::has_year) => !has_time && (awaits_year || !is_complete || are_years(cells)),
            _ => !is_complete || headers.iter().all(|header| header.name.is_empty() && !header.time.has_day()),
        };
        if !is_header {
            break;
        }
        is_complete |= label.is_some() && filled(cells).count() == cells.len();
        has_time |= headers.iter().any(|header| header.time.is_placed());
        awaits_year |= headers.iter().any(|header| header.awaits_year());
        end = index + 1;
    }
    end
}

fn heads_group(cells: &[Slot], label: &Label) -> bool {
    filled(cells).all(|slot| slot.text.ends_with(':')) && !label.name.is_empty()
}

/// Whether numbers name the columns, as in "Month | 1 | 2 | 3" or "1–30 | 31–60".
fn numbers_columns(line: &Line, labels: usize, is_first: bool, is_corner: bool) -> bool {
    let (own, cells) = line.slots.split_at(labels);
    let figures = || cells.iter().filter(|slot| slot.has_figure());
    let is_band = |slot: &Slot| {
        regex!(
            r"(?x) ^(?:[0-9]+\x20?(?:-|–|to)\x20?[0-9]+|[<>]\x20?[0-9]+|[0-9]+\+
            |[0-9]+\x20?[dwmyDWMY][a-zA-Z]{2,})[\x20a-zA-Z]*$|^\p{Sc}\x20?'?000'?s?$|^0?00s?$
            |^[0-9]{2},$|^[69]M$"
        )
        .is_match(&slot.text)
    };
    let is_index = filled(own).all(|slot| regex!(r"^(?i:day|week|month|quarter|year|period)s?$").is_match(&slot.text));
    let is_small = |slot: &Slot| slot.text.len() <= 2 && slot.text.bytes().all(|byte| byte.is_ascii_digit());
    let has_words = filled(cells).any(|slot| slot.written.is_none() && !is_missing(&slot.text));
    let is_dash = |slot: &Slot| slot.written.as_ref().is_some_and(|written| written.is_nil);
    // "Less than 1 year" is a length of time as well as the name of a band.
    let is_bounded = |slot: &Slot| regex!(r"^(?i:less|more|up to|over|under|within|above|below) ").is_match(&slot.text);
    let has_bounds = figures().any(is_bounded) && filled(cells).count() > 1;
    let are_bands = figures().all(|slot| is_band(slot) || is_bounded(slot) || is_dash(slot) && has_words);
    are_bands && (is_corner || has_bounds || is_first && (has_words || figures().count() > 2))
        || is_first && is_index && labels > 0 && figures().count() > 1 && figures().all(is_small)
}

/// Whether the numbers are a run of years, which amounts hardly ever are.
fn are_years(cells: &[Slot]) -> bool {
    let years: Vec<i32> =
        cells.iter().filter_map(|slot| slot.text.get(..4).filter(|_| slot.has_year())?.parse().ok()).collect();
    years.len() > 1 && years.windows(2).all(|pair| (1..=2).contains(&pair[0].abs_diff(pair[1])))
}

/// Where the next header starts, or else the end of the table.
fn next_header(grid: &Grid, labels: usize, from: usize, header: &[usize]) -> usize {
    let first = header.first().map(|line| &grid.lines[*line]);
    let mut above = header.iter().flat_map(|line| filled(&grid.lines[*line].slots));
    let has_days = header.is_empty() || above.any(|slot| Label::of(&slot.text).time.has_day());
    let has_figures = |line: &Line| line.slots[labels..].iter().any(Slot::has_figure);
    let texts = |line: &Line| filled(&line.slots).map(|slot| slot.text.clone()).collect::<Vec<_>>();
    let is_header = |line: &Line| {
        let (own, cells) = line.slots.split_at(labels);
        let label = filled(own).last().map(|slot| Label::of(&slot.text));
        let headers: Vec<_> = filled(cells).map(|slot| Label::of(&slot.text)).collect();
        let is_corner = label.is_none_or(|label| label.is_notation() || label.is_time());
        let is_period = |header: &Rc<Label>| (header.is_time() || header.is_change) && !header.time.has_day();
        let has_named = headers.iter().any(|header| !header.is_notation() && !is_missing(&header.text));
        // Under years, a line of days holds values, such as maturities.
        let are_values = !has_days && headers.iter().all(|header| header.time.has_day());
        has_named
            && !are_values
            && headers.len() >= cells.len().min(2)
            && (is_corner
                || first.is_some_and(|first| texts(first).ends_with(&texts(line)[1..]))
                || headers.iter().all(is_period) && (are_years(cells) || !cells.iter().any(Slot::has_year)))
    };
    let mut last_row = None;
    for (index, line) in grid.lines.iter().enumerate().skip(from) {
        if has_figures(line) {
            last_row = Some(index);
        } else if let Some(last_row) =
            last_row.filter(|_| filled(&line.slots[labels..]).next().is_some() && is_header(line))
            && grid.lines[index + 1..].iter().take(MAX_HEADER_LINES).any(has_figures)
        {
            let is_above = |line: &usize| {
                let (own, cells) = grid.lines[*line].slots.split_at(labels);
                filled(own).next().is_none() || filled(cells).next().is_none()
            };
            return (last_row + 1..index).rev().take(MAX_HEADER_LINES).take_while(is_above).last().unwrap_or(index);
        }
    }
    grid.lines.len()
}
