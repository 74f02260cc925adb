//! Finds the cells that a fact was read from. A fact quotes its whole row, so its value and time have to tell.

use crate::domain::fact::{Fact, Modality};
use crate::domain::table::{Cell, Scenario, Table};

/// The indexes, among the table's cells, of those that state this fact of the same source.
pub(crate) fn cells_stating(table: &Table, fact: &Fact) -> Vec<usize> {
    let Some(stated) = fact.value.as_quantity().map(|quantity| quantity.number.abs()) else { return Vec::new() };
    let has_value = |cell: &Cell| {
        let number = cell.number.as_f64().abs() * if cell.unit == "years" { 12.0 } else { 1.0 };
        (number - stated).abs() <= stated * 1e-9 + 1e-6
    };
    let first = table.cells.partition_point(|cell| cell.span.end <= fact.span.start);
    let quoted = (first..table.cells.len()).take_while(|index| table.cells[*index].span.start < fact.span.end);
    let mut found: Vec<_> = quoted.filter(|index| has_value(&table.cells[*index])).collect();
    let is_in_period = |cell: &Cell| {
        fact.period.zip(cell.timeframe).is_some_and(|(period, frame)| {
            let ends_alike = (frame.last - period.last_day()).num_days().abs() <= 7;
            let is_named_alike = period.months() == 12 && period.to_string() == frame.year.to_string();
            (ends_alike || is_named_alike) && [0, period.months()].contains(&frame.months())
        })
    };
    let has_segment = |cell: &Cell| {
        let column = &table.columns[cell.column];
        match &fact.segment {
            Some(segment) => column.names.iter().any(|name| name.contains(segment)),
            None => column.names.is_empty() || column.is_total,
        }
    };
    let has_scenario = |cell: &Cell| (cell.scenario == Scenario::Actual) == (fact.modality == Modality::Actual);
    for tells in [&is_in_period as &dyn Fn(&Cell) -> bool, &has_segment, &has_scenario] {
        if found.iter().any(|index| tells(&table.cells[*index])) {
            found.retain(|index| tells(&table.cells[*index]));
        }
    }
    found
}
