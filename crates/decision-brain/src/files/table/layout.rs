//! Finds the tables in a grid: where each starts, which row is its header, and what stands above it.

use regex::regex;

use super::{Grid, shape};
use crate::files::text;

type Row = Vec<String>;

/// How far down a header is looked for.
const MAX_ROWS_ABOVE_HEADER: usize = 15;

/// Every table of a grid, each below its own title.
pub(in crate::files) fn to_markdown(grid: Grid) -> String {
    let mut markdown = String::new();
    let mut rest = grid.as_slice();
    while !rest.is_empty() {
        let (block, later) = rest.split_at(end_of_first_table(rest));
        markdown += &table_with_title(without_empty_columns(block));
        rest = later;
    }
    text::tidy(&markdown)
}

/// A second table starts after a blank row, with a header of its own and perhaps a title.
fn end_of_first_table(rows: &[Row]) -> usize {
    let is_data = |row: &Row| filled(row) > 1 && has_figure(row);
    let Some(first_data) = rows.iter().position(is_data) else { return rows.len() };
    let starts_table = |index: &usize| {
        let mut wide = rows[*index..].iter().take(MAX_ROWS_ABOVE_HEADER).filter(|row| filled(row) > 1);
        filled(&rows[index - 1]) == 0
            && filled(&rows[*index]) > 0
            && wide.next().is_some_and(|header| !has_figure(header) && !is_like(header, &rows[first_data]))
            && wide.next().is_some_and(has_figure)
    };
    (first_data + 1..rows.len()).find(starts_table).unwrap_or(rows.len())
}

/// Whether a row without figures is one more row of the table that `data` belongs to, with its figures left out.
fn is_like(row: &Row, data: &Row) -> bool {
    let is_blank = |cell: &String| regex!(r"(?i)^(?:-*|–|—|n/?a|nan|tbd|#.*)$").is_match(cell);
    filled(data) >= filled(row)
        && data.iter().zip(row).filter(|(cell, _)| is_figure(cell)).all(|(_, cell)| is_blank(cell))
}

fn without_empty_columns(rows: &[Row]) -> Grid {
    let mut used: Vec<_> = rows.iter().flat_map(|row| (0..row.len()).filter(|index| !row[*index].is_empty())).collect();
    used.sort_unstable();
    used.dedup();
    let cells =
        |row: &Row| used.iter().take_while(|index| **index < row.len()).map(|index| row[*index].clone()).collect();
    rows.iter().map(cells).collect()
}

fn table_with_title(rows: Grid) -> String {
    let Some(header_index) = find_header(&rows) else { return as_lines(&rows) };
    let (mut above, mut header, mut body) =
        (&rows[..header_index], rows[header_index].clone(), &rows[header_index + 1..]);
    if let Some((groups, higher)) = above.split_last().filter(|(groups, _)| groups_columns(groups, &header)) {
        (header, above) = (under_groups(&header, groups), higher);
    }
    if let Some((units, lower)) = body.split_first().filter(|(units, _)| holds_only_units(units)) {
        let named = header.iter_mut().zip(units).filter(|(_, unit)| !matches!(unit.as_str(), "" | "-"));
        named.for_each(|(name, unit)| *name = format!("{name} ({})", unit.trim_matches(['(', ')', '[', ']'])));
        body = lower;
    }
    let mut body: Grid = body.iter().filter(|row| filled(row) > 0).cloned().collect();
    if body.is_empty() {
        return as_lines(&rows);
    }
    shape::label_rows(&mut header, &mut body);
    let width = body.iter().map(|row| row.len()).fold(header.len(), usize::max);
    let mut markdown = as_lines(above) + &header_rows(&header, width);
    // Padding a few ragged rows keeps the table valid; padding all of a sparse sheet would multiply its size.
    markdown.extend(body.iter().map(|row| pipe_row(row, width.min(row.len() + 50))));
    markdown + "\n"
}

/// The fullest row above the first row of data. Nothing, if the rows are labels with a value each.
fn find_header(rows: &[Row]) -> Option<usize> {
    let widest = rows.iter().map(|row| filled(row)).max().filter(|widest| *widest > 1)?;
    let is_data = |row: &Row| has_figure(row) && filled(row) * 2 > widest && (filled(row) > 2 || widest == 2);
    let first_data = rows.iter().take(MAX_ROWS_ABOVE_HEADER).position(is_data);
    let leading = &rows[..first_data.unwrap_or(MAX_ROWS_ABOVE_HEADER.min(rows.len()))];
    // The corner above the labels is often empty.
    let fullness = |row: &Row| row.iter().skip(1).filter(|cell| !cell.is_empty()).count();
    let fullest = leading.iter().filter(|row| !has_figure(row)).map(fullness).max().unwrap_or(0);
    let candidates = (0..leading.len()).filter(|index| fullest > 0 && fullness(&rows[*index]) == fullest);
    let mut header = None;
    for index in candidates.filter(|index| !has_figure(&rows[*index])) {
        let takes_over = |earlier: usize| {
            let is_set_apart = rows[earlier..index].iter().any(|row| filled(row) == 0);
            first_data.is_some() && (is_set_apart || (earlier + 1 == index && has_repeats(&rows[earlier])))
        };
        if header.is_none_or(takes_over) {
            header = Some(index);
        }
    }
    header.or_else(|| rows.iter().position(|row| filled(row) > 1).filter(|_| widest > 2))
}

/// Whether the row above a header, such as `2025 · 2026` over `Q1 Q2 Q1 Q2`, is needed to tell its columns apart.
fn groups_columns(groups: &Row, header: &Row) -> bool {
    let labels: Vec<_> = groups.iter().skip(1).filter(|cell| !cell.is_empty()).collect();
    let is_period_or_kind = |label: &&String| {
        regex!(r"(?i)^(?:(?:fy ?)?(?:19|20)[0-9]{2}|actuals?|budget|forecast|plan|projected|target)$").is_match(label)
    };
    let is_export_detail = header.len() > 2 && filled(groups) == 2 && labels.len() == 1 && !has_repeats(header);
    !labels.is_empty() && !is_export_detail && (has_repeats(header) || labels.iter().all(is_period_or_kind))
}

fn under_groups(header: &Row, groups: &Row) -> Row {
    let mut group = "";
    let name = |(index, name): (usize, &String)| {
        group = groups.get(index).map(String::as_str).filter(|label| !label.is_empty()).unwrap_or(group);
        let joined = format!("{name} {group}").trim().to_owned();
        group = if index == 0 { "" } else { group };
        joined
    };
    header.iter().enumerate().map(name).collect()
}

fn holds_only_units(row: &Row) -> bool {
    let unit = regex!(
        r"(?ix) ^ [(\[]? (?: (?:in\x20)? (?: [$€£¥%\#] | usd|eur|gbp|chf|cad|aud|jpy|inr | k|m | '?000s? | thousands? | millions?
                              | percent | count | units? | months? | days? | people | - ) \x20? ){1,3} [)\]]? $"
    );
    filled(row) > 0 && row.iter().all(|cell| cell.is_empty() || unit.is_match(cell))
}

fn as_lines(rows: &[Row]) -> String {
    rows.iter().map(|row| as_line(row)).collect()
}

/// A row outside a table: a label with its value, or words.
pub(in crate::files) fn as_line(row: &[String]) -> String {
    match row.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
        [label, value] => format!("{}: {value}\n\n", label.trim_end_matches(':')),
        ref cells => format!("{}\n\n", cells.join(", ")),
    }
}

pub(in crate::files) fn header_rows(header: &[String], width: usize) -> String {
    pipe_row(header, width) + &"| --- ".repeat(width) + "|\n"
}

pub(in crate::files) fn pipe_row(row: &[String], width: usize) -> String {
    let cell = |index| format!("| {} ", row.get(index).map_or(String::new(), |cell: &String| cell.replace('|', "\\|")));
    (0..width).map(cell).collect::<String>() + "|\n"
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn has_repeats(row: &Row) -> bool {
    let mut names: Vec<_> = row.iter().filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.windows(2).any(|pair| pair[0] == pair[1])
}

fn has_figure(row: &Row) -> bool {
    row.iter().any(|cell| is_figure(cell))
}

/// An amount. A year is none, since years head columns.
pub(super) fn is_figure(cell: &str) -> bool {
    let amount = regex!(
        r"^[-+−(~ ]*(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)?[-−( ]*[0-9][0-9.,' ]*(?:[%\p{Sc}) ]|[kKmMB]|USD|EUR|GBP|CHF)*~*$"
    );
    amount.is_match(cell) && !regex!(r"^(?:(?:[0-9]{1,2}\.){0,2}(?:19|20)[0-9]{2})$").is_match(cell)
}
