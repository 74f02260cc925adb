//! Makes the stored columns of a table that has been read.

use super::Reading;
use super::balance::{ROWS_COMPARED, find_running};
use super::grid::TextColumn;
use super::typing::TypedColumn;
use crate::domain::fact::NO_CURRENCY;
use crate::domain::passage::Span;
use crate::domain::records::{BLANK, Cells, Column, ColumnKind, Packed, Records, Shape};
use crate::vocabulary::records::{WORDS, plain_words};

impl Reading {
    /// The table, as one whose rows stand nowhere else and whose header has no place yet.
    pub(crate) fn into_records(mut self, title: &str) -> Records {
        let is_newest_first = self.mark_running_balances();
        self.fill_down();
        let Self { outline, typed, rows, .. } = self;
        let mut columns: Vec<(Column, Packed)> = Vec::new();
        let mut keep = |column: Column, cells: Cells| columns.push((column.describing(&cells), cells.pack()));
        // Each column's text is freed as soon as it is packed.
        for ((mut typed, texts), name) in typed.into_iter().zip(outline.grid.columns).zip(&outline.names) {
            let cells = cells_of(&typed, &texts, &rows);
            if name.is_empty() && cells.texts.len() == 0 && cells.values.iter().all(|value| *value == BLANK) {
                continue;
            }
            let currencies = (!typed.currencies.is_empty()).then(|| currencies_of(&typed, &texts, &rows));
            let currency = Column::new(format!("{} currency", typed.column.name), ColumnKind::Text);
            typed.column.currency_from = currencies.is_some().then(|| currency.name.clone());
            keep(typed.column, cells);
            currencies.into_iter().for_each(|cells| keep(currency.clone(), cells));
        }
        let (mut columns, packed): (Vec<_>, _) = columns.into_iter().unzip();
        link_currencies(&mut columns);
        let (title, header, span) = (title.to_owned(), String::new(), Span { start: 0, end: 0 });
        let shape = Shape { title, rows: rows.len(), columns, header, span, is_attached: true, is_newest_first };
        Records { shape, packed }
    }

    /// Marks the running balances, and says whether the latest row comes first.
    fn mark_running_balances(&mut self) -> bool {
        let dates = self.columns().find(|(typed, _)| typed.column.kind == ColumnKind::Date);
        let mut times = self.rows.iter().filter_map(|row| dates.and_then(|(it, texts)| it.value(texts, *row as usize)));
        let is_newest_first = times.next().zip(times.next_back()).is_some_and(|(first, last)| first > last);
        let mut earliest = self.rows.clone();
        if is_newest_first {
            earliest.reverse();
        }
        earliest.truncate(ROWS_COMPARED);
        let number = |(typed, texts): (&TypedColumn, &TextColumn), row: usize| {
            let value = typed.value(texts, row).filter(|_| typed.column.kind == ColumnKind::Number)?;
            typed.column.number(value.into())
        };
        let numbers = |column| earliest.iter().map(|row| number(column, *row as usize)).collect();
        for (place, opening) in find_running(&Vec::from_iter(self.columns().map(numbers))) {
            let stated = self.opening.and_then(|row| self.typed[place].value(&self.outline.grid.columns[place], row));
            let column = &mut self.typed[place].column;
            let worked_out = opening.and_then(|opening| i64::try_from(opening.checked_div(column.number(1)?)?).ok());
            (column.is_running, column.opening) = (true, stated.or(worked_out));
        }
        is_newest_first
    }

    /// Gives a row what was written once above it: a statement's date, or the heading of its group.
    fn fill_down(&mut self) {
        let has_balance = self.typed.iter().any(|typed| typed.column.is_running);
        let dates = self.typed.iter().filter(|typed| typed.column.kind == ColumnKind::Date).count();
        let (Some(typed), Some(texts)) = (self.typed.first_mut(), self.outline.grid.columns.first_mut()) else {
            return;
        };
        let is_heading = typed.column.kind.is_text() && self.rows.iter().all(|row| texts.code(*row as usize) == 0);
        if !(is_heading || typed.column.kind == ColumnKind::Date && dates == 1 && has_balance) {
            return;
        }
        if is_heading && self.outline.names[0].is_empty() {
            typed.column.name = "Group".to_owned();
        }
        texts.codes.resize(self.outline.end.max(texts.codes.len()), 0);
        let mut above = 0;
        for code in &mut texts.codes[self.outline.first..self.outline.end] {
            above = if *code == 0 { above } else { *code };
            *code = above;
        }
    }
}

fn cells_of(typed: &TypedColumn, texts: &TextColumn, rows: &[u32]) -> Cells {
    let mut cells = Cells::of(Vec::with_capacity(rows.len()));
    let is_text = typed.column.kind.is_text();
    let mut places = vec![BLANK; if is_text { texts.texts.len() } else { 0 }];
    for row in rows.iter().map(|row| *row as usize) {
        match (texts.code(row), typed.value(texts, row)) {
            (0, _) => cells.values.push(BLANK),
            (code, _) if is_text => {
                if places[code] == BLANK {
                    places[code] = cells.texts.push(texts.texts.get(code)).into();
                }
                cells.values.push(places[code]);
            }
            (_, Some(value)) => cells.values.push(value),
            (_, None) if super::is_placeholder(texts.text(row)) => cells.values.push(BLANK),
            (_, None) => cells.push_odd(texts.text(row)),
        }
    }
    cells
}

fn currencies_of(typed: &TypedColumn, texts: &TextColumn, rows: &[u32]) -> Cells {
    let mut cells = Cells::default();
    for row in rows {
        let currency = typed.currencies[texts.code(*row as usize)];
        cells.values.push(currency.map_or(BLANK, |currency| cells.texts.intern(currency).into()));
    }
    cells
}

/// Gives each column of money that names no currency the column that does: the one whose name is most like its own.
fn link_currencies(columns: &mut [Column]) {
    let names_currency = |column: &&Column| {
        WORDS.columns.currency.is_in(&plain_words(&column.name))
            && column.kind.is_text()
            && !column.common.is_empty()
            && column.common.iter().all(|code| code.chars().count() <= 3)
    };
    let currencies: Vec<_> = columns.iter().filter(names_currency).map(|column| column.name.clone()).collect();
    let is_open = |column: &&mut Column| {
        column.currency_from.is_none() && matches!(column.unit.as_deref(), Some(NO_CURRENCY | "USD"))
    };
    for column in columns.iter_mut().filter(is_open) {
        let own = plain_words(&column.name);
        let likeness =
            |name: &&String| plain_words(name).iter().map(|stem| if own.contains(stem) { 2 } else { -1 }).sum::<i32>();
        // "Amount in USD" stands beside the currency that it was converted from.
        let is_converted = own.iter().any(|stem| stem == "usd");
        column.currency_from = currencies.iter().rev().max_by_key(likeness).filter(|_| !is_converted).cloned();
    }
}
