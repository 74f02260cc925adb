//! Reads each table of figures in a source into cells that know their row, column, unit, scale, time and scenario.
//!
//! `grid` tidies the cells, `section` tells headers from rows, and `columns` and `rows` give each its labels. A cell
//! then takes what it does not say itself from its row, its column, the corner and the `context`, in that order.

mod columns;
mod context;
mod grid;
mod label;
mod notation;
mod rows;
mod section;
mod stated;
#[cfg(test)]
mod tests;
mod time;
mod totals;
mod units;
mod written;

use std::rc::Rc;

use regex::regex;

pub(crate) use notation::Notation;
pub(crate) use stated::cells_stating;
#[cfg(test)]
pub(crate) use tests::of_text;
pub(crate) use written::{ROUGHLY, lone_amount};

use self::columns::Column;
use self::context::{Context, Surroundings};
use self::grid::Grid;
use self::label::Label;
use self::rows::Row;
use self::time::TimeWords;
use self::units::Units;
use crate::domain::source::Document;
use crate::domain::table::{Cell, Heading, Scenario, Table};
use crate::domain::time::Timeframe;
use crate::rules::records::read::end_of_records;
use crate::text::characters::Characters;
use crate::text::layout::{BlockKind, Layout};

/// The tables of figures in a source, in order. Those of records are left to their own reader.
pub(crate) fn read(document: &Document, layout: &Layout, characters: &Characters) -> Vec<Table> {
    let mut surroundings = Surroundings::new(document, layout);
    let (mut tables, mut records_end) = (Vec::new(), 0);
    for (index, block) in layout.blocks.iter().enumerate() {
        let BlockKind::Table(cells) = &block.kind else {
            surroundings.pass(index);
            continue;
        };
        if block.range.start >= records_end {
            records_end = end_of_records(document.text, layout, cells, records_end).unwrap_or(records_end);
        }
        if block.range.start < records_end {
            continue;
        }
        let Some(grid) = Grid::of(&layout.plain, cells) else { continue };
        let mut table = Table::at(characters.span(document.text, block.range.clone()));
        let context = surroundings.of_table(index, cells);
        Reader { document, characters, grid: &grid, context: &context }.fill(&mut table);
        table.title = [context.captions, context.title].concat();
        let is_of_pages = |column: &Heading| {
            column
                .path
                .last()
                .is_some_and(|name| regex!(r"(?i)\b(?:page(?: no\.?| number)?|of contents)$").is_match(name))
        };
        let is_of_contents = table.columns.iter().all(is_of_pages);
        if !(is_of_contents || table.cells.is_empty() && table.ranges.is_empty()) {
            tables.push(table);
        }
    }
    tables
}

struct Reader<'a> {
    document: &'a Document<'a>,
    characters: &'a Characters,
    grid: &'a Grid,
    context: &'a Context,
}

/// The rows under one header. A table has several where its header is repeated further down.
struct Part {
    corner: Vec<Rc<Label>>,
    columns: Vec<Column>,
    rows: Vec<Row>,
}

impl Reader<'_> {
    fn fill(&self, table: &mut Table) {
        let sections = section::split(self.grid);
        let mut wider = Notation::default();
        for section in &sections {
            let columns = columns::of(self.grid, section);
            let mut rows = rows::of(self.grid, section, &columns, sections.len() > 1);
            let mut part = Part { corner: section.corner.clone(), columns, rows: Vec::new() };
            self.place_in_time(&part.corner, &mut part.columns, &mut rows);
            part.rows = rows;
            // A repeated header seldom repeats the scale.
            wider = label::notation_of(&part.corner).or(wider);
            self.add(&part, wider, table);
        }
        let corner = sections.iter().take(1).flat_map(|section| &section.corner).map(|label| &*label.text);
        table.corner = corner.collect::<Vec<_>>().join(" ");
    }

    /// Completes what each column and row says of its time from the others and from the corner.
    fn place_in_time(&self, corner: &[Rc<Label>], columns: &mut [Column], rows: &mut [Row]) {
        let in_corner = corner.iter().rev().fold(TimeWords::default(), |words, label| words.or(label.time));
        let has_timed_columns = columns.iter().any(|column| column.time.is_placed());
        rows.iter_mut().for_each(|row| row.read_time(columns));
        let has_dated_rows = rows.iter().any(|row| row.time.is_dated());
        let context = self.context;
        let (calendar, is_fiscal) = (context.calendar(in_corner), in_corner.or(context.time).is_fiscal);
        let scenario = |own: Option<Scenario>| own.or(context.scenario).is_some_and(|it| it != Scenario::Actual);
        if !has_dated_rows {
            let across = columns.iter_mut().map(|column| (&mut column.time, scenario(column.scenario)));
            time::complete(across.collect(), calendar, is_fiscal, context.date_order);
        }
        if !has_timed_columns {
            time::complete(
                rows.iter_mut().map(|row| (&mut row.time, scenario(row.scenario))).collect(),
                calendar,
                is_fiscal,
                context.date_order,
            );
            let movements = time::movements(rows.iter().map(|row| row.time));
            rows.iter_mut().zip(movements).for_each(|(row, movement)| row.movement = movement);
        }
        let movements = time::movements(columns.iter().map(|column| column.time));
        for (column, movement) in columns.iter_mut().zip(movements).filter(|(column, _)| !column.is_change) {
            column.movement = movement;
        }
        columns::date_totals(columns, context.fiscal_year_start);
        for column in columns {
            if !has_dated_rows && !has_timed_columns && !rows.iter().any(|row| row.time.is_placed()) {
                column.time = column.time.or(in_corner).or(context.time);
            }
            column.time = column.time.in_period(in_corner).in_period(context.time);
        }
        for row in rows {
            row.time = row.time.in_period(in_corner);
        }
    }

    fn add(&self, part: &Part, wider: Notation, table: &mut Table) {
        let span = |bytes: &std::ops::Range<usize>| self.characters.span(self.document.text, bytes.clone());
        let units = Units::of(self.grid, part, wider, self.context);
        let first_row = table.rows.len();
        let mut places = Vec::new();
        for column in &part.columns {
            let is_timed = column.time.is_placed() && !column.time.is_compared;
            let heading = Heading {
                path: column.labels.iter().map(|label| label.text.clone()).collect(),
                names: label::names(column.labels.iter().map(|label| (&**label, is_timed))),
                is_total: column.labels.last().is_some_and(|label| label.is_total),
                is_change: column.is_change,
                parts: Vec::new(),
                span: span(&column.bytes),
                text: String::new(),
            };
            let earlier = table.columns.iter().enumerate().filter(|(at, _)| first_row > 0 && !places.contains(at));
            let repeated = earlier.take(200).find(|(_, other)| other.path == heading.path).map(|(at, _)| at);
            places.push(repeated.unwrap_or(table.columns.len()));
            if repeated.is_none() {
                table.columns.push(heading);
            }
        }
        for (number, row) in part.rows.iter().enumerate() {
            let line = &self.grid.lines[row.line];
            table.rows.push(Heading {
                path: row.labels.iter().map(|label| label.text.clone()).collect(),
                names: label::names(row.labels.iter().map(|label| &**label).zip(row.gives_time.iter().copied())),
                is_total: row.is_total,
                is_change: false,
                parts: row.parts.iter().map(|part| first_row + part).collect(),
                span: span(&line.bytes),
                text: self.document.text[line.bytes.clone()].to_owned(),
            });
            for (index, column) in part.columns.iter().enumerate() {
                let slot = &line.slots[column.slot];
                let Some(written) = &slot.written else { continue };
                let (unit, scale) = units.of_cell(number, index, written);
                let timeframe = self.timeframe(row, column);
                let Some(number) = written.number.checked_mul(scale) else { continue };
                let cell = Cell {
                    row: table.rows.len() - 1,
                    column: places[index],
                    number: number.normalize(),
                    rounding: (written.rounding() * scale).normalize(),
                    scale,
                    unit: unit.to_owned(),
                    timeframe,
                    scenario: self.scenario(part, row, column, timeframe),
                    span: span(&slot.bytes),
                };
                match written.max {
                    Some(max) => table.ranges.extend(max.checked_mul(scale).map(|max| (cell, max.normalize()))),
                    None => table.cells.push(cell),
                }
            }
        }
    }

    fn timeframe(&self, row: &Row, column: &Column) -> Option<Timeframe> {
        let time = column.time.with_row(row.time);
        time.timeframe(self.context.fiscal_year_start)
            .filter(|_| !time.is_compared)
            .or(row.movement)
            .or(column.movement)
    }

    fn scenario(&self, part: &Part, row: &Row, column: &Column, timeframe: Option<Timeframe>) -> Scenario {
        // A budget for 2026 shows 2025 as it was.
        let is_earlier = timeframe.zip(self.context.time.year()).is_some_and(|(frame, year)| {
            frame.year + i32::from(self.context.time.is_fiscal && frame.months() < 12) < year
        });
        let wider = part.corner.iter().find_map(|label| label.scenario).or(self.context.scenario);
        let is_set_against_plan =
            part.columns.iter().any(|other| other.scenario.is_some_and(|it| it != Scenario::Actual));
        (row.scenario.or(column.scenario).or(wider.filter(|_| !is_earlier && !is_set_against_plan))).unwrap_or_default()
    }
}
