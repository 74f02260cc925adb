//! Rearranges a table so that each row's first cell says what its figures are for, which is how the rules read one.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::layout::is_figure;
use super::{Cell, Row};

/// A list with more metrics than this would make a table that is mostly empty.
const MAX_SPREAD_COLUMNS: usize = 100;

pub(super) fn label_rows(header: &mut Row, body: &mut Vec<Row>) {
    if body.iter().all(|row| row.len() == header.len()) {
        repeat_labels(body);
        join_year(header, body);
        spread_metrics(header, body);
    }
    if let Some(column) = label_column(header, body) {
        body.iter_mut().chain([header]).for_each(|row| row[..=column].rotate_right(1));
    }
}

/// A label is often written only beside the first of its rows for budget and actual figures.
fn repeat_labels(body: &mut [Row]) {
    let names_version = |row: &Row| {
        row.get(1).is_some_and(|cell| regex!(r"(?i)^(?:actuals?|budget|plan|forecast|target|variance)$").is_match(cell))
    };
    for index in 1..body.len() {
        if body[index][0].is_empty() && names_version(&body[index]) && names_version(&body[index - 1]) {
            body[index][0] = body[index - 1][0].clone();
        }
    }
}

fn names_periods(name: &str) -> bool {
    regex!(r"(?i)^(?:date|week|month|quarter|year|period)$").is_match(name)
}

/// The column that should be first and is not: that of the periods or, below a header of periods, that of the labels.
fn label_column(header: &[Cell], body: &[Row]) -> Option<usize> {
    let is_remark = regex!(r"(?i)^(?:notes?|comments?|remarks?)$").is_match(header.first()?);
    if !is_remark && !body.iter().all(|row| row[0].is_empty() || is_figure(&row[0])) {
        return None;
    }
    let holds_words = |column: &usize| {
        body.iter()
            .all(|row| row.get(*column).is_some_and(|cell| cell.contains(char::is_alphabetic) && !is_figure(cell)))
    };
    let has_periods_across = header.iter().any(|name| regex!(r"\b(?:19|20)[0-9]{2}\b").is_match(name));
    let column = header.iter().position(|name| names_periods(name));
    let column = column.or_else(|| (1..header.len()).find(holds_words).filter(|_| has_periods_across))?;
    body.iter().all(|row| row.len() > column).then_some(column)
}

/// Makes one column of a year and a month or quarter.
fn join_year(header: &mut Row, body: &mut [Row]) {
    let column = |wanted: &str| header.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let (Some(year), Some(part)) = (column("year"), column("month").or(column("quarter"))) else { return };
    let is_quarter = header[part].eq_ignore_ascii_case("quarter");
    let joined = |row: &Row| {
        let year = Some(&row[year].words).filter(|year| regex!(r"^(?:19|20)[0-9]{2}$").is_match(year))?;
        match row[part].parse::<u8>() {
            Ok(number) if is_quarter => Some(format!("Q{number} {year}")),
            Ok(number) => Some(format!("{year}-{number:02}")),
            Err(_) => {
                regex!(r"^(?:\p{L}+|[Qq][1-4])$").is_match(&row[part]).then(|| format!("{} {year}", row[part].words))
            }
        }
    };
    let Some(periods) = body.iter().map(joined).collect::<Option<Vec<_>>>() else { return };
    body.iter_mut().zip(periods).for_each(|(row, period)| row[part].words = period);
    body.iter_mut().chain([header]).for_each(|row| drop(row.remove(year)));
}

/// Turns a list of period, metric and value into one row a period and one column a metric.
fn spread_metrics(header: &mut Row, body: &mut Vec<Row>) {
    let column = |is_it: fn(&str) -> bool| header.iter().position(|name| is_it(name)).filter(|_| header.len() == 3);
    let (Some(period), Some(metric), Some(value)) = (
        column(names_periods),
        column(|name| regex!(r"(?i)^(?:metric|kpi|measure|indicator)$").is_match(name)),
        column(|name| regex!(r"(?i)^(?:value|amount)$").is_match(name)),
    ) else {
        return;
    };
    let values: HashMap<_, _> =
        body.iter().map(|row| ((&row[period].words, &row[metric].words), &row[value])).collect();
    let distinct = |column: usize| {
        let mut seen = HashSet::new();
        body.iter().map(|row| &row[column]).filter(|cell| seen.insert(cell.words.as_str())).collect::<Vec<_>>()
    };
    let metrics = distinct(metric);
    // With two values for one cell, one of them would be lost.
    if values.len() < body.len() || metrics.len() > MAX_SPREAD_COLUMNS {
        return;
    }
    let row_of = |period: &Cell| {
        let cells = metrics
            .iter()
            .map(|metric| values.get(&(&period.words, &metric.words)).map_or_else(Cell::default, |it| (*it).clone()));
        std::iter::once(period.clone()).chain(cells).collect()
    };
    let rows = distinct(period).into_iter().map(row_of).collect();
    *header = std::iter::once(&header[period]).chain(metrics).cloned().collect();
    *body = rows;
}
