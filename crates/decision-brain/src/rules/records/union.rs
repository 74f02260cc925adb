//! Joins exports of one shape into one table, in which no row counts twice.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use crate::domain::fact::NO_CURRENCY;
use crate::domain::records::{BLANK, Cells, Column, ColumnKind, Frame, Shape};
use crate::vocabulary::records::{WORDS, plain_words};

/// The column that names each row's source.
pub(crate) const SOURCE_COLUMN: &str = "Source file";

/// Several tables as one.
#[derive(Debug)]
pub(crate) struct Union {
    pub frame: Frame,
    /// For each row, its table and its row there.
    pub origins: Vec<(u32, u32)>,
    /// How many rows were left out because a later export has them too.
    pub repeats: usize,
}

/// Joins whole tables that have the same columns, each given with its source's name, the earliest source first.
///
/// Rows are the same if they have the same identifier, and the later export's then stands. Without one they must be
/// equal in every cell, and two equal payments in one export stay two.
pub(crate) fn union(tables: &[(String, Frame)]) -> Union {
    let latest = &tables[tables.len() - 1].1.shape;
    let mut origins = Vec::new();
    for (table, (_, frame)) in (0..).zip(tables) {
        // In order of time, so that the last row of a day is the last in the whole.
        let rows = 0..frame.shape.rows as u32;
        origins.extend(
            rows.clone().map(|row| (table, if frame.shape.is_newest_first { rows.end - 1 - row } else { row })),
        );
    }
    let mut columns: Vec<_> = latest.columns.iter().map(|column| joined(column, tables, &origins)).collect();
    let kept = without_repeats(&columns, &origins);
    let repeats = origins.len() - kept.len();
    let origins: Vec<_> = kept.iter().map(|row| origins[*row]).collect();
    for (_, cells) in &mut columns {
        cells.values = kept.iter().map(|row| cells.values[*row]).collect();
    }
    let by_table = |name: String, texts: Vec<&str>| {
        let mut cells = Cells::default();
        let codes: Vec<_> = texts.iter().map(|text| i64::from(cells.texts.intern(&text.replace('\n', " ")))).collect();
        cells.values = origins.iter().map(|(table, _)| codes[*table as usize]).collect();
        (Column::new(name, ColumnKind::Text), cells)
    };
    for place in 0..columns.len() {
        let name = columns[place].0.name.clone();
        let unit = |frame| own(frame, &name).and_then(|(column, _)| column.unit.as_deref()).unwrap_or(NO_CURRENCY);
        let units: Vec<_> = tables.iter().map(|(_, frame)| unit(frame)).collect();
        let mut named = units.iter().filter(|unit| **unit != NO_CURRENCY);
        if named.next().is_some_and(|first| named.any(|other| other != first))
            && columns[place].0.currency_from.is_none()
        {
            columns[place].0.currency_from = Some(format!("{name} currency"));
            columns.push(by_table(format!("{name} currency"), units));
        }
    }
    if latest.place_of(SOURCE_COLUMN).is_none() {
        columns.push(by_table(SOURCE_COLUMN.to_owned(), tables.iter().map(|(name, _)| name.as_str()).collect()));
    }
    let (columns, cells) = columns.into_iter().map(|(column, cells)| (column.describing(&cells), cells)).unzip();
    let shape = Shape { rows: origins.len(), columns, is_newest_first: false, ..latest.clone() };
    Union { frame: Frame { shape, cells }, origins, repeats }
}

fn own<'a>(frame: &'a Frame, name: &str) -> Option<(&'a Column, &'a Cells)> {
    let name = name.to_lowercase();
    frame.shape.columns.iter().zip(&frame.cells).find(|(column, _)| column.name.to_lowercase() == name)
}

/// One column of all the tables. It has the kind that most of its cells have, since a short export may have none.
fn joined(latest: &Column, tables: &[(String, Frame)], origins: &[(u32, u32)]) -> (Column, Cells) {
    let parts: Vec<_> = tables.iter().filter_map(|(_, frame)| own(frame, &latest.name)).collect();
    let columns = || parts.iter().map(|(column, _)| *column);
    let mut column = columns().max_by_key(|column| column.filled).unwrap_or(latest).clone();
    let start = |(_, frame): &&(String, Frame)| frame.shape.columns.iter().find_map(Column::days);
    let earliest = tables.iter().min_by_key(start).and_then(|(_, frame)| own(frame, &latest.name));
    column.name.clone_from(&latest.name);
    column.scale = columns().filter(|own| own.kind == column.kind).map(|own| own.scale).max().unwrap_or(0);
    column.is_running = columns().any(|own| own.is_running);
    column.is_monthly = columns().all(|own| own.is_monthly);
    let scale = column.scale;
    let rescaled =
        |own: &Column, value: i64| value.checked_mul(10_i64.checked_pow((scale - own.scale).unsigned_abs())?);
    column.opening = earliest.and_then(|(own, _)| rescaled(own, own.opening?));
    let mut cells = Cells::default();
    for (table, row) in origins {
        let (own, own_cells) = parts[*table as usize];
        let value = match own_cells.values[*row as usize] {
            BLANK => None,
            code if column.kind.is_text() && own.kind.is_text() => {
                Some(cells.texts.intern(own_cells.texts.get(code as usize)).into())
            }
            value if column.kind.is_text() => {
                own.number(value.into()).map(|it| cells.texts.intern(&it.to_string()).into())
            }
            value => rescaled(own, value).filter(|_| own.kind == column.kind),
        };
        cells.values.push(value.unwrap_or(BLANK));
    }
    (column, cells)
}

/// The rows that stay, in order.
fn without_repeats(columns: &[(Column, Cells)], origins: &[(u32, u32)]) -> Vec<usize> {
    let identifier = columns.iter().find(|(column, cells)| identifies(column, cells, columns, origins));
    // A balance may be restated, or start anew with each export.
    let compared: Vec<_> = columns.iter().filter(|(column, _)| !column.is_running).collect();
    let hashing = RandomState::new();
    let key = |row: usize| match identifier.map(|(_, cells)| cells.values[row]).filter(|code| *code != BLANK) {
        Some(code) => (true, code as u64),
        None => {
            let mut hasher = hashing.build_hasher();
            compared.iter().for_each(|(_, cells)| cells.values[row].hash(&mut hasher));
            (false, hasher.finish())
        }
    };
    // For each key: the table that is being read, its rows with the key so far, and the most that any table has.
    let mut seen = HashMap::new();
    let mut kept: Vec<_> = (0..origins.len()).rev().collect();
    kept.retain(|row| {
        let (table, own, most) = seen.entry(key(*row)).or_insert((origins[*row].0, 0_u32, 0));
        (*table, *own) = (origins[*row].0, if *table == origins[*row].0 { *own + 1 } else { 1 });
        let is_new = own > most;
        *most = (*most).max(*own);
        is_new
    });
    kept.reverse();
    kept
}

/// Whether a column names one thing in each export, unlike a row's number, which starts again in each.
fn identifies(column: &Column, cells: &Cells, columns: &[(Column, Cells)], origins: &[(u32, u32)]) -> bool {
    let is_list = || columns.iter().all(|(column, _)| !WORDS.columns.main_date.is(&plain_words(&column.name)));
    let is_name = column.kind == ColumnKind::Text && WORDS.columns.thing.is_in(&plain_words(&column.name)) && is_list();
    // In a series by day, a later export corrects the day's figures.
    let is_day =
        column.kind == ColumnKind::Date && columns.iter().filter(|it| it.0.kind != ColumnKind::Number).count() == 1;
    if !(column.kind == ColumnKind::Identifier || is_name || is_day) {
        return false;
    }
    let (mut last_row, mut agreeing, mut compared) = (HashMap::new(), 0, 0);
    for (row, code) in cells.values.iter().enumerate().filter(|(_, code)| **code != BLANK) {
        match last_row.insert(code, row) {
            Some(earlier) if origins[earlier].0 == origins[row].0 => return false,
            Some(earlier) => {
                let filled = columns.iter().map(|(_, cells)| &cells.values).filter(|values| values[earlier] != BLANK);
                agreeing += filled.clone().filter(|values| values[earlier] == values[row]).count() - 1;
                compared += filled.count() - 1;
            }
            None => {}
        }
    }
    agreeing * 2 > compared || is_day && agreeing > 0
}
