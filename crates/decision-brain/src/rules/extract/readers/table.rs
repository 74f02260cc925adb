//! Reads a table: figures by period in either direction, a list of labelled values, or a list of prices, people or
//! deals.

use std::collections::HashMap;
use std::ops::Range;

use super::cell::{AIMED, Label, lone_amount, quantity};
use super::label;
use crate::domain::fact::{Modality, Predicate, SubjectType};
use crate::domain::time::{Length, Period};
use crate::rules::extract::reading::{Basis, Party, Reading};
use crate::rules::extract::scene::{Scene, scenario};
use crate::text::calendar::{Calendar, around};
use crate::text::language::{Kind, Sentence, Unit, When, Year, patterns};
use crate::text::layout::{Notation, Row, Table};
use crate::vocabulary::{Entry, Timing, ValueType};

/// A longer row is quoted only as far as it must be.
const MAX_QUOTED_ROW_BYTES: usize = 600;

patterns! {
    VALUE = "value|values|amount|actual|actuals|current|now|today|result|total|figure|number|latest|count|$|usd|eur|€|gbp|£";
    PLAIN_TIME = "actual|actuals|a|act|fy|end|of|as|at|in|ended|unaudited|audited|total|usd|eur|gbp|k|m|thousands|millions|e|f|p|b";
    CHANGE = "change|growth|delta|diff*|variance|var|vs|versus|yoy|mom|qoq|δ|%|ytd";
}

/// What a period's header, or a header such as "Target", says of the cells that it governs.
#[derive(Clone, Default)]
struct HeaderMeaning {
    period: Option<Period>,
    is_aim: bool,
    /// Set in a table that compares companies.
    party: Option<Party>,
    /// Set in a table that compares scenarios.
    scenario: Option<String>,
}

/// What a metric's label says of its cells.
struct Metric<'a> {
    predicate: Predicate,
    entry: Option<&'a Entry>,
    label: Label<'a>,
}

pub(crate) fn read(scene: &Scene, table: &Table, found: &mut Vec<Reading>) {
    let Some((header, body)) = table.rows.split_first().filter(|_| !scene.section.is_example) else { return };
    let text = |cell: &Range<usize>| Sentence::within(&scene.layout.plain, cell.clone());
    let first_cells =
        |rows: &[Row]| rows.iter().map(|row| text(row.cells.first().unwrap_or(&(0..0)))).collect::<Vec<_>>();
    let (headers, labels) = (header.cells.iter().map(text).collect::<Vec<_>>(), first_cells(body));
    let caption = text(&table.caption);
    let calendar = calendar_for(scene, &caption);
    let across = periods(headers.get(1..).unwrap_or_default(), calendar);
    let down = periods(&labels, calendar);
    let mut cell = |row: &Row, column: usize, metric: &Metric, slot: &HeaderMeaning| {
        found.extend(figure(scene, table, row, column, metric, slot))
    };
    if across.iter().all(Option::is_none) && down.iter().flatten().count() * 2 > down.len() {
        let metrics = metrics(scene, &headers[1..]);
        for (row, slot) in body.iter().zip(&down).filter_map(|(row, slot)| Some((row, slot.as_ref()?))) {
            let metrics = metrics.iter().enumerate().take(row.cells.len());
            metrics.for_each(|(index, metric)| metric.iter().for_each(|metric| cell(row, index + 1, metric, slot)));
        }
        return;
    }
    let is_dated = across.iter().any(Option::is_some);
    let has_header =
        is_dated || !headers.get(1).is_some_and(|header| header.amounts.len() == 1 && header.tokens.len() <= 4);
    let (rows, labels) = if has_header { (body, labels) } else { (&table.rows[..], first_cells(&table.rows)) };
    let undated = |header: &Sentence| undated_slot(scene, header, &caption, headers.len() == 2 && !has_header);
    let slots = if is_dated { across } else { headers.iter().skip(1).map(undated).collect() };
    if slots.iter().all(Option::is_none) || label::lists_records(&headers) {
        return label::read_records(scene, &headers, body, found);
    }
    for (row, metric) in rows.iter().zip(metrics(scene, &labels)) {
        let Some(metric) = metric else { continue };
        let slots = slots.iter().enumerate().take(row.cells.len());
        slots.for_each(|(index, slot)| slot.iter().for_each(|slot| cell(row, index + 1, &metric, slot)));
    }
}

/// The latest period that has begun among a table's columns.
pub(crate) fn latest_period(plain: &str, table: &Table, calendar: Calendar) -> Option<Period> {
    let headers: Vec<_> =
        table.rows.first()?.cells.iter().skip(1).map(|cell| Sentence::within(plain, cell.clone())).collect();
    periods(&headers, calendar).into_iter().flatten().filter(|slot| !slot.is_aim).filter_map(|slot| slot.period).max()
}

/// Under "2025 results", a column "March" is in 2025.
fn calendar_for(scene: &Scene, caption: &Sentence) -> Calendar {
    let year = caption.times.iter().map(|time| time.when).chain(scene.section.time).find_map(|when| match when {
        When::Named { length: Length::Year, year: Year::Stated(year), .. } => Period::year(year),
        _ => None,
    });
    Calendar { year, ..scene.calendar }
}

/// The period of each header. Two headers for one period, such as two days of a month, cancel each other.
fn periods(headers: &[Sentence], calendar: Calendar) -> Vec<Option<HeaderMeaning>> {
    let mut slots: Vec<Option<HeaderMeaning>> = Vec::with_capacity(headers.len());
    let mut previous: Option<Period> = None;
    for header in headers {
        let slot = period_slot(header, calendar, previous);
        previous = slot.as_ref().and_then(|slot| slot.period).or(previous);
        slots.push(slot);
    }
    if headers.iter().flat_map(|header| &header.times).all(|time| matches!(time.when, When::Day { .. })) {
        widen_closing_days(&mut slots);
    }
    let mut counts = HashMap::new();
    slots.iter().flatten().for_each(|slot| *counts.entry((slot.period, slot.is_aim)).or_insert(0) += 1);
    slots.into_iter().map(|slot| slot.filter(|slot| counts[&(slot.period, slot.is_aim)] == 1)).collect()
}

/// Dates that lie three or twelve months apart stand for the quarters or years that hold them.
fn widen_closing_days(slots: &mut [Option<HeaderMeaning>]) {
    let months: Vec<Period> = slots.iter().flatten().filter_map(|slot| slot.period).collect();
    let are_apart = |steps: i32| {
        months.len() > 1
            && months.windows(2).all(|pair| pair[0].min(pair[1]).shifted(steps) == Some(pair[0].max(pair[1])))
    };
    let Some((_, length)) = [(3, Length::Quarter), (12, Length::Year)].into_iter().find(|(steps, _)| are_apart(*steps))
    else {
        return;
    };
    slots
        .iter_mut()
        .flatten()
        .for_each(|slot| slot.period = slot.period.and_then(|month| around(month.last_day(), length)));
}

fn period_slot(header: &Sentence, calendar: Calendar, previous: Option<Period>) -> Option<HeaderMeaning> {
    let [time] = &header.times[..] else { return None };
    let others = || header.all().filter(|index| !time.range.contains(index));
    let is_plain = |index: usize| {
        header.tokens[index].kind == Kind::Mark
            || [&PLAIN_TIME, &AIMED].iter().any(|words| words.match_at(&header.tokens, index).is_some())
    };
    if !others().all(is_plain) || CHANGE.is_in(&header.tokens) {
        return None;
    }
    let is_aim = others().any(|index| {
        AIMED.match_at(&header.tokens, index).is_some() || matches!(header.word(index), "e" | "f" | "p" | "b")
    });
    let mut period = calendar.place(time.when, is_aim)?;
    // "Nov, Dec, Jan" run on from one another, even past the day of writing.
    if let (When::Named { year: Year::Unstated, .. }, Some(next)) =
        (time.when, previous.and_then(|previous| previous.shifted(1)))
        && next.shifted(-(12 / next.months() as i32)) == Some(period)
    {
        period = next;
    }
    let lies_ahead = calendar.today.is_some_and(|today| period.first_day() > today);
    Some(HeaderMeaning { period: Some(period), is_aim: is_aim || lies_ahead, ..HeaderMeaning::default() })
}

fn undated_slot(scene: &Scene, header: &Sentence, caption: &Sentence, is_value: bool) -> Option<HeaderMeaning> {
    let is_aim = AIMED.is_in(&header.tokens)
        || scene.section.holds_aims && !matches!(header.word(0), "actual" | "result" | "current");
    let time = caption.times.first().map(|time| time.when).or(scene.section.time);
    let period = time.and_then(|when| scene.calendar.place(when, is_aim));
    let is_plain = header.all().all(|index| {
        header.tokens[index].kind == Kind::Mark
            || [&VALUE, &AIMED].iter().any(|words| words.match_at(&header.tokens, index).is_some())
    });
    if is_value || is_plain && header.word(0) != "%" {
        return Some(HeaderMeaning { period, is_aim, ..HeaderMeaning::default() });
    }
    if scenario::names(header).next().is_some() {
        let period = time.and_then(|when| scene.calendar.place(when, true));
        return Some(HeaderMeaning { period, is_aim: true, party: None, scenario: Some(header.text(header.all())) });
    }
    let party = if header.word(0) == "us" {
        scene.we()
    } else {
        scene.company(header, header.name_at(0).filter(|name| *name == header.all())?)
    };
    Some(HeaderMeaning { period, is_aim, party: Some(party?), scenario: None })
}

/// The metric of each label. Of two that name one figure the total keeps its name, and labels that repeat name nothing.
fn metrics<'a>(scene: &Scene<'a>, labels: &[Sentence]) -> Vec<Option<Metric<'a>>> {
    let labels: Vec<Label> = labels.iter().map(|label| Label::of(scene, label)).collect();
    let totals: Vec<_> = labels
        .iter()
        .filter(|label| label.is_total)
        .filter_map(Label::figure)
        .map(|entry| &entry.predicate)
        .take(100)
        .collect();
    let metric = |label: Label<'a>| {
        let entry = label.figure().filter(|entry| label.is_total || !totals.contains(&&entry.predicate));
        let predicate = entry.map(|entry| entry.predicate.clone()).or_else(|| label.own_metric(scene))?;
        Some(Metric { predicate, entry, label })
    };
    let metrics: Vec<_> = labels.into_iter().map(metric).collect();
    let key = |metric: &Metric| {
        (metric.predicate.clone(), metric.label.is_aim, metric.label.time.map(|when| format!("{when:?}")))
    };
    let mut counts = HashMap::new();
    metrics.iter().flatten().for_each(|metric| *counts.entry(key(metric)).or_insert(0) += 1);
    metrics.into_iter().map(|metric| metric.filter(|metric| counts[&key(metric)] == 1)).collect()
}

fn figure(
    scene: &Scene,
    table: &Table,
    row: &Row,
    column: usize,
    metric: &Metric,
    slot: &HeaderMeaning,
) -> Option<Reading> {
    let cell = row.cells.get(column)?.clone();
    let value_type = metric.entry.map(|entry| entry.definition.value_type);
    // "In $ thousands" above a table is not meant for its row of customers.
    let notation = match value_type {
        Some(ValueType::Count | ValueType::Months) => Notation::default(),
        Some(ValueType::Percent) => Notation { scale: None, ..table.notation(row, column) },
        _ => table.notation(row, column),
    };
    let (low, high) = lone_amount(&scene.layout.plain, cell.clone(), table.decimal_mark, notation)?;
    if slot.party.is_some() && metric.entry.is_none()
        || low.unit == Unit::Percent && value_type == Some(ValueType::Money)
    {
        return None;
    }
    let value = quantity(scene, metric.entry, metric.label.is_loss(), &low, high.as_ref())?;
    let subject = slot.party.clone().or_else(|| scene.section.owner.clone()).or_else(|| scene.we())?;
    let quote =
        [row.range.clone(), row.range.start..cell.end].into_iter().find(|quote| quote.len() <= MAX_QUOTED_ROW_BYTES);
    let mut reading = scene.reading(subject, &metric.predicate, value, quote.unwrap_or(cell.clone()));
    // A scenario's table may start from months that are over.
    let is_past = slot.period.is_some_and(|period| !slot.is_aim && scene.calendar.has_ended(period));
    let scenario = slot.scenario.as_deref().or(scene.scenarios.condition_at(cell.start).filter(|_| !is_past));
    let is_aim = slot.is_aim || metric.label.is_aim || scenario.is_some();
    let is_flow = metric.entry.is_some_and(|entry| entry.timing == Timing::Flow);
    let labelled = metric.label.time.and_then(|when| scene.calendar.place(when, is_aim));
    let reported = metric
        .entry
        .and_then(|entry| scene.calendar.period_of(entry))
        .filter(|_| !is_aim && reading.subject.kind != SubjectType::Company);
    reading.period = labelled.or(slot.period).or(reported);
    reading.modality = if is_aim { Modality::Forecast } else { Modality::Actual };
    (reading.tier, reading.confidence, reading.cell) = (4, 0.95, Some(cell));
    reading.basis = is_flow.then_some(Basis::Tabled);
    Some(reading.under(scenario))
}
