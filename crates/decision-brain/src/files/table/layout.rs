//! Finds a table's header, makes one row of it, and writes the table below what stands above it.

use regex::regex;

use super::{Cell, Row, as_line, header_rows, pipe_row, shape};

/// How far down a header is looked for.
pub(super) const MAX_ROWS_ABOVE_HEADER: usize = 15;

pub(super) fn table_with_title(mut rows: Vec<Row>) -> String {
    rows.iter_mut().for_each(|row| join_signs(row));
    let leading = rows.iter().take_while(|row| filled(row) == 0).count();
    rows.drain(..leading);
    drop_empty_columns(&mut rows);
    let Some(header_index) = find_header(&rows) else { return as_lines(&rows) };
    let (mut above, mut header, mut body) =
        (&rows[..header_index], rows[header_index].clone(), &rows[header_index + 1..]);
    while let Some((groups, higher)) = above.split_last().filter(|(groups, _)| groups_columns(groups, &header)) {
        (header, above) = (under_groups(header, groups), higher);
        if !higher.last().is_some_and(|row| spans_columns(row)) && !has_repeats(&header) {
            break;
        }
    }
    if let Some((units, lower)) = body.split_first().filter(|(units, _)| holds_only_units(units)) {
        for (name, unit) in header.iter_mut().zip(units).filter(|(_, unit)| !matches!(&***unit, "" | "-")) {
            name.words = format!("{} ({})", name.words, unit.trim_matches(['(', ')', '[', ']']));
        }
        body = lower;
    }
    // What stands alone after the last row and a blank one is a note.
    let last_row = body.iter().rposition(|row| filled(row) > 1).unwrap_or(body.len());
    let gap = (last_row..body.len())
        .find(|index| filled(&body[*index]) == 0 && !body[*index..].iter().any(|row| has_figure(row)));
    let (body, notes) = body.split_at(gap.unwrap_or(body.len()));
    let mut body: Vec<Row> = body.iter().filter(|row| filled(row) > 0).cloned().collect();
    if body.is_empty() {
        return as_lines(&rows);
    }
    join_covered_columns(&mut header, &mut body);
    shape::label_rows(&mut header, &mut body);
    let width = body.iter().map(|row| row.len()).fold(header.len(), usize::max);
    let mut markdown = as_lines(above) + &header_rows(&marked(&header), width);
    // Padding a few ragged rows keeps the table valid; padding all of a sparse sheet would multiply its size.
    markdown.extend(body.iter().map(|row| pipe_row(&marked(row), width.min(row.len() + 50))));
    markdown + "\n" + &as_lines(notes)
}

fn marked(row: &Row) -> Vec<String> {
    row.iter().map(Cell::marked).collect()
}

fn as_lines(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let (mut row, has_value) = (row.clone(), filled(row) == 2);
        if let Some(label) = row.iter_mut().find(|cell| has_value && !cell.is_empty()) {
            label.words.truncate(label.words.trim_end_matches(':').len());
        }
        as_line(&marked(&row))
    };
    rows.iter().map(line).collect()
}

/// Accounts give a currency sign, a closing bracket and a percent sign cells of their own.
fn join_signs(row: &mut [Cell]) {
    for index in 1..row.len() {
        let (left, right) = (&row[index - 1], &row[index]);
        let opens = matches!(&**left, "$" | "€" | "£" | "¥")
            && index > 1
            && (is_figure(right) || matches!(&**right, "—" | "–" | "-"));
        let figure = if left.is_covered { index.saturating_sub(2) } else { index - 1 };
        let closes =
            matches!(&**right, ")" | "%" | ")%" | "%)") && is_figure(&row[figure]) && !row[figure].ends_with('%');
        if opens {
            let sign = std::mem::take(&mut row[index - 1].words);
            row[index].words.insert_str(0, &sign);
        } else if closes {
            let sign = std::mem::take(&mut row[index].words);
            row[figure].words += &sign;
        }
    }
}

fn drop_empty_columns(rows: &mut [Row]) {
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows.iter() {
        is_used.iter_mut().zip(row).for_each(|(is_used, cell)| *is_used |= !cell.is_empty());
    }
    for row in rows {
        let mut is_used = is_used.iter();
        row.retain(|_| is_used.next() == Some(&true));
    }
}

/// Makes one column of two that share a merged heading, where no row has something in both.
fn join_covered_columns(header: &mut Row, body: &mut [Row]) {
    for column in (1..header.len()).rev() {
        let has_both = |row: &Row| row.get(column).is_some_and(|cell| !cell.is_empty() && !row[column - 1].is_empty());
        if !header[column].is_covered {
            continue;
        } else if body.iter().any(has_both) {
            let merged = header[..column].iter().rfind(|cell| !cell.is_covered).cloned();
            header[column] = merged.unwrap_or_default();
            continue;
        }
        header.remove(column);
        for row in body.iter_mut().filter(|row| row.len() > column) {
            row.remove(if row[column].is_empty() { column } else { column - 1 });
        }
    }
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
            let starts_header =
                regex!(r"(?i)^(?:date|week|month|quarter|year|period|metric|kpi)$").is_match(&rows[index][0]);
            let is_upper_row = has_repeats(&rows[earlier])
                || starts_header
                || spans_columns(&rows[earlier]) && !holds_only_units(&rows[index]);
            first_data.is_some() && (is_set_apart || earlier + 1 == index && is_upper_row)
        };
        if header.is_none_or(takes_over) {
            header = Some(index);
        }
    }
    header.or_else(|| rows.iter().position(|row| filled(row) > 1).filter(|_| widest > 2))
}

/// Whether a cell after the row's first is merged over the next.
fn spans_columns(row: &[Cell]) -> bool {
    row.windows(2).skip(1).any(|pair| !pair[0].is_empty() && pair[1].is_covered)
}

fn is_year_or_kind(label: &str) -> bool {
    regex!(r"(?i)^(?:(?:fy ?)?(?:19|20)[0-9]{2}|actuals?|budget|forecast|plan|projected|target)$").is_match(label)
}

/// Whether the row above a header, such as `2025 · 2026` over `Q1 Q2 Q1 Q2`, is needed to tell its columns apart.
fn groups_columns(groups: &Row, header: &Row) -> bool {
    let labels: Vec<_> = groups.iter().skip(1).filter(|cell| !cell.is_empty()).collect();
    let is_export_detail = header.len() > 2 && filled(groups) == 2 && labels.len() == 1 && !has_repeats(header);
    let is_needed = has_repeats(header) || labels.iter().all(|label| is_year_or_kind(label));
    spans_columns(groups) || !labels.is_empty() && !is_export_detail && is_needed
}

fn under_groups(mut header: Row, groups: &Row) -> Row {
    // Without merged cells, a group reaches as far as the next.
    let (are_merged, mut group) = (spans_columns(groups), "");
    for (index, name) in header.iter_mut().enumerate() {
        let above = groups.get(index);
        let goes_on = index > 1 && above.map_or(!are_merged, |cell| cell.is_covered || cell.is_empty() && !are_merged);
        group = if goes_on { group } else { above.map_or("", |cell| cell) };
        if name.is_covered && goes_on || name.words == group {
            continue;
        }
        let [first, second] = if is_year_or_kind(group) { [&name.words, group] } else { [group, &name.words] };
        name.words = format!("{first} {second}").trim().to_owned();
        name.is_covered &= name.is_empty();
    }
    header
}

fn holds_only_units(row: &Row) -> bool {
    let unit = regex!(
        r"(?ix) ^ [(\[]? (?: (?:in\x20)? (?: [$€£¥%\#] | usd|eur|gbp|chf|cad|aud|jpy|inr | k|m | '?000s? | thousands? | millions?
                              | percent | count | units? | months? | days? | people | - ) \x20? ){1,3} [)\]]? $"
    );
    filled(row) > 0 && row.iter().all(|cell| cell.is_empty() || unit.is_match(cell))
}

pub(super) fn filled(row: &[Cell]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn has_repeats(row: &Row) -> bool {
    let mut names: Vec<&str> = row.iter().map(|name| &**name).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.windows(2).any(|pair| pair[0] == pair[1])
}

pub(super) fn has_figure(row: &[Cell]) -> bool {
    row.iter().any(|cell| is_figure(cell))
}

/// An amount. A year is none, since years head columns.
pub(super) fn is_figure(cell: &str) -> bool {
    let amount = regex!(
        r"^[-+−(~ ]*(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)?[-−( ]*[0-9][0-9.,' ]*(?:[%\p{Sc}) ]|[kKmMBx]|bn|kr|USD|EUR|GBP|CHF|SEK|NOK|DKK)*(?:\[\^\w+\])*~*$"
    );
    let heading = regex!(r"^(?:(?:[0-9]{1,2}\.){0,2}(?:19|20)[0-9]{2}|\p{Sc}'?000)(?:\[\^\w+\])*$");
    !cell.is_empty() && amount.is_match(cell) && !heading.is_match(cell)
}
