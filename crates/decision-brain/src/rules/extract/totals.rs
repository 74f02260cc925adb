//! Drops the figures that look like the company's total but are only a part's.
//!
//! A report gives total revenue once, and then says "revenue was…" of each business line and of the year so far.
//! Where one speaker gives several values for one period, the one with the best [`Basis`] is kept.

use std::collections::HashMap;

use super::reading::{Basis, Reading};
use crate::domain::fact::{Modality, SubjectType, segment_key};
use crate::domain::time::Period;
use crate::text::calendar::lacks_year;

/// Two figures this close are one figure, rounded differently.
const SAME_FIGURE: f64 = 0.045;
const SAME_CELL: f64 = 0.005;
const MAX_VOTERS: usize = 50;

/// If the source never mentions business lines, two figures that both name their period are kept, and so conflict.
pub(crate) fn drop_parts(found: &mut Vec<Reading>, speaks_of_parts: bool) {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, reading) in found.iter().enumerate() {
        let is_comparable = reading.period.is_some() && reading.modality != Modality::Conditional;
        if reading.basis.is_some() && is_comparable {
            let figure = (&reading.subject, &reading.predicate, reading.segment.as_deref().map(segment_key));
            let key = (figure, reading.modality, reading.period, &reading.speaker);
            groups.entry(key).or_default().push(index);
        }
    }
    let mut is_kept = vec![true; found.len()];
    for group in groups.values() {
        let Some(whole) = whole_of(group.iter().map(|&index| &found[index])) else { continue };
        for &index in group {
            let other = &found[index];
            let may_be_part = speaks_of_parts && other.subject.kind == SubjectType::Venture;
            let stands_alone = other.basis == Some(Basis::Tabled) || is_dated(other) && !may_be_part;
            is_kept[index] = stands_alone || (size(other) - size(whole)).abs() <= size(whole).abs() * SAME_FIGURE;
        }
    }
    let mut is_kept = is_kept.into_iter();
    found.retain(|_| is_kept.next().unwrap_or(true));
}

/// Drops the cells of different tables that come to one fact with different values, unless most of them agree. A
/// report does not contradict itself in print: such tables are of something that was not understood.
pub(crate) fn drop_unlike_cells(found: &mut Vec<Reading>) {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, reading) in found.iter().enumerate().filter(|(_, reading)| reading.cell.is_some()) {
        let figure = (&reading.subject, &reading.predicate, reading.segment.as_deref().map(segment_key));
        groups.entry((figure, reading.modality, reading.period, &reading.condition)).or_default().push(index);
    }
    let mut is_kept = vec![true; found.len()];
    for group in groups.values() {
        let voters = &group[..group.len().min(MAX_VOTERS)];
        for &index in group {
            let own = size(&found[index]);
            let agrees = |other: &&usize| (size(&found[**other]) - own).abs() <= own.abs() * SAME_CELL;
            is_kept[index] = voters.iter().filter(agrees).count() * 2 > voters.len();
        }
    }
    let mut is_kept = is_kept.into_iter();
    found.retain(|_| is_kept.next().unwrap_or(true));
}

/// A report that never gives its year keeps its own quarter's figures and its forecasts, with no period.
pub(crate) fn drop_unplaced(found: &mut Vec<Reading>, reported: Option<Period>) {
    if !reported.is_some_and(lacks_year) {
        return;
    }
    found.retain_mut(|reading| match reading.period.take_if(|period| lacks_year(*period)) {
        Some(period) => Some(period) == reported || reading.modality != Modality::Actual,
        // An earlier quarter that does have its year would otherwise be taken for the latest.
        None => reading.period.is_none_or(|period| period.months() != 3) || reading.modality != Modality::Actual,
    });
}

/// Picks the total. A report opens with it, so the first figure wins unless a later one has a better basis and is no
/// part of it.
fn whole_of<'a>(group: impl Iterator<Item = &'a Reading>) -> Option<&'a Reading> {
    group.reduce(|whole, next| {
        let is_sum = next.value.as_quantity().is_some_and(|quantity| quantity.unit != "percent");
        let share = size(next) / size(whole);
        // A quarter is about a fourth of its year, so a smaller figure that names its period may still be the whole.
        let is_quarter_of_it =
            !is_dated(whole) && (0.2..0.34).contains(&share) && next.quote.start < whole.quote.end + 4000;
        let is_its_year = (3.0..5.0).contains(&share) && next.period.is_some_and(|period| period.months() == 3);
        let replaces = match next.basis {
            Some(Basis::Dated) if is_its_year && is_dated(whole) => false,
            Some(Basis::Tabled) => whole.basis != next.basis,
            Some(Basis::DatedTotal) => {
                whole.basis < Some(Basis::Dated) || is_sum && share > 1.0 && whole.basis <= next.basis
            }
            Some(Basis::Dated) => whole.basis <= next.basis && (is_sum && share > 1.0 || is_quarter_of_it),
            _ => whole.basis < next.basis && is_sum && share > 1.0,
        };
        if replaces { next } else { whole }
    })
}

fn is_dated(reading: &Reading) -> bool {
    reading.basis >= Some(Basis::Dated)
}

fn size(reading: &Reading) -> f64 {
    reading.value.as_quantity().map_or(0.0, |quantity| quantity.number)
}
