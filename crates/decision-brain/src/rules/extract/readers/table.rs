//! Makes facts of those cells of a table that can be placed: each needs a metric, a subject and a period that facts
//! can be weighed by. The other cells are still there to be looked up.

mod name;
mod naming;
mod owner;
mod period;

use chrono::Datelike;
use regex::regex;

pub(crate) use owner::owner_of;
pub(crate) use period::latest_period;

use self::naming::{Named, Naming};
use self::period::Periods;
use crate::domain::fact::{Modality, NO_CURRENCY, SubjectType, Value};
use crate::domain::table::{Cell, Scenario, Table};
use crate::rules::extract::reading::{Basis, Party, Reading};
use crate::rules::extract::scene::Scene;
use crate::rules::gate::Gate;
use crate::text::characters::Characters;
use crate::vocabulary::{Timing, ValueType};

/// A longer row is quoted only as far as it must be.
const MAX_QUOTED_ROW_BYTES: usize = 600;

/// `owner` is whom the table is about, if not the speaker.
pub(crate) fn read(scene: &Scene, table: &Table, owner: Option<&Party>, gate: &Gate, found: &mut Vec<Reading>) {
    let Some(naming) = Naming::of(scene, table, gate.tables().len()).filter(|_| !scene.section.is_example) else {
        return;
    };
    let reader = Reader { scene, table, owner, characters: gate.characters(), periods: Periods::of(table) };
    let cells = table.cells.iter().map(|cell| (cell, None));
    let cells = cells.chain(table.ranges.iter().map(|(cell, max)| (cell, Some(max.as_f64()))));
    found.extend(cells.filter_map(|(cell, max)| reader.reading(cell, max, &naming.of_cell(cell)?)));
}

struct Reader<'s, 'a> {
    scene: &'s Scene<'a>,
    table: &'s Table,
    owner: Option<&'s Party>,
    characters: &'s Characters,
    periods: Periods,
}

impl Reader<'_, '_> {
    fn reading(&self, cell: &Cell, max: Option<f64>, named: &Named) -> Option<Reading> {
        let scene = self.scene;
        let value = self.value(cell, max, named)?;
        let is_no_segment = |owner: &Party| named.segment.as_ref().is_none_or(|name| !name.contains(&owner.name));
        let subject =
            named.party.clone().or_else(|| self.owner.cloned().filter(is_no_segment)).or_else(|| scene.we())?;
        let bytes = |span| self.characters.bytes(scene.document.text, span);
        let (row, place) = (bytes(self.table.rows[cell.row].span), bytes(cell.span));
        let quote = [row.clone(), row.start..place.end].into_iter().find(|quote| quote.len() <= MAX_QUOTED_ROW_BYTES);
        let mut reading = scene.reading(subject, &named.predicate, value, quote.unwrap_or(place.clone()));
        let is_flow = named.entry.is_some_and(|entry| entry.timing == Timing::Flow);
        let is_level = named.entry.is_some_and(|entry| entry.timing == Timing::Level && !entry.is_rate);
        let mut is_aim = cell.scenario != Scenario::Actual || named.is_aim || named.scenario.is_some();
        if let Some(frame) = cell.timeframe {
            let column = &self.table.columns[cell.column];
            // The last twelve months are no fiscal year, and only a flow adds up over the months beside it.
            let is_trailing = frame.last.month() != 12
                && column
                    .path
                    .iter()
                    .any(|header| regex!(r"(?i)ttm|ltm|trailing|rolling|(?:twelve|12) months").is_match(header));
            if is_trailing || column.is_total && !is_flow && self.periods.has_several_lengths {
                return None;
            }
            reading.period = self.periods.of_cell(cell, is_level);
            is_aim |= scene.calendar.today.is_some_and(|today| frame.first > today);
            if reading.period.is_none() {
                // A level on a day within a month is that day's.
                let is_of_day = frame.first == frame.last && is_level && !is_aim && !self.periods.is_daily;
                reading.day = Some(is_of_day.then_some(frame.last)?);
            }
        } else if self.periods.is_dated {
            return None;
        }
        // A scenario's table may start from months that are over.
        let is_past = reading.period.is_some_and(|period| !is_aim && scene.calendar.has_ended(period));
        let scenario = named.scenario.as_deref().or(scene.scenarios.condition_at(place.start).filter(|_| !is_past));
        is_aim |= scenario.is_some() || cell.timeframe.is_none() && scene.section.holds_aims && !named.is_result;
        let headed = || scene.calendar.place(scene.section.time?, is_aim);
        let is_own = !is_aim && reading.subject.kind != SubjectType::Company;
        let reported = || scene.calendar.period_of(named.entry.filter(|_| is_own)?);
        if cell.timeframe.is_none() {
            reading.period = headed().or_else(reported);
        }
        reading.modality = if is_aim { Modality::Forecast } else { Modality::Actual };
        (reading.tier, reading.confidence, reading.cell) = (4, 0.95, Some(place));
        reading.segment.clone_from(&named.segment);
        reading.basis = is_flow.then_some(Basis::Tabled);
        Some(reading.under(scenario))
    }

    fn value(&self, cell: &Cell, max: Option<f64>, named: &Named) -> Option<Value> {
        let (unit, factor) = match (named.entry.map(|entry| entry.definition.value_type), &*cell.unit) {
            (Some(ValueType::Money | ValueType::MoneyOrText), "count" | NO_CURRENCY) => {
                (self.scene.currency.unwrap_or(NO_CURRENCY), 1.0)
            }
            (Some(ValueType::Months), "count") => ("months", 1.0),
            (_, "years") => ("months", 12.0),
            (_, unit @ ("count" | "percent" | "months")) => (unit, 1.0),
            (_, code) if code.len() == 3 && !code.contains(char::is_lowercase) => (code, 1.0),
            _ => return None,
        };
        // Under "Net loss" a loss is written without a sign. Under "Net income (loss)" the sign tells.
        let signed = |number: f64| factor * if named.is_loss { -number.abs() } else { number };
        let number = signed(cell.number.as_f64());
        Some(match max.map(signed) {
            Some(max) => Value::range(number.min(max), number.max(max), unit),
            None => Value::number(number, unit),
        })
    }
}
