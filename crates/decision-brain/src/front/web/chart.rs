//! Lays a series out as a line chart: results joined, forecasts dashed, and disputed values marked.

use chrono::{Datelike, NaiveDate};
use uuid::Uuid;

use super::display::capitalised;
use crate::domain::fact::{Fact, Modality, Predicate, Quantity};
use crate::service::{Point, Series};

/// The plot's edges, inside the template's view box of 420 by 170.
pub(super) const LEFT: f64 = 52.0;
pub(super) const RIGHT: f64 = 408.0;
pub(super) const TOP: f64 = 10.0;
pub(super) const BOTTOM: f64 = 144.0;
/// The room that a date below the plot needs.
const DATE_WIDTH: f64 = 80.0;
/// A date that is centred further right would touch the edge of its card.
const LAST_DATE: f64 = 392.0;

pub(super) struct Chart {
    pub title: String,
    pub predicate: Predicate,
    /// The latest result or, with none, the latest forecast.
    pub latest: Fact,
    /// The other results for the same period, which a person has let stand beside it.
    pub beside: Vec<Fact>,
    /// From the result before it, such as "+12%".
    pub change: Option<String>,
    pub contradiction_id: Option<Uuid>,
    pub levels: Vec<Tick>,
    pub dates: Vec<Tick>,
    /// The `points` of two polylines.
    pub results: String,
    pub outlook: String,
    pub dots: Vec<Dot>,
}

/// A label at a height, or at a distance from the left.
pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

pub(super) struct Dot {
    pub x: f64,
    pub y: f64,
    /// The height of the other end of a range, or else `y`.
    pub y_max: f64,
    pub is_forecast: bool,
    pub is_disputed: bool,
    pub link: String,
    pub title: String,
}

impl Chart {
    pub(super) fn of(series: &Series) -> Option<Self> {
        let points: Vec<_> =
            series.points.iter().filter_map(|point| Some((point, point.fact.value.as_quantity()?))).collect();
        let (first, last) = (points.first()?.0.day, points.last()?.0.day);
        let levels = levels(points.iter().flat_map(|(_, value)| [value.number, value.max.unwrap_or(value.number)]));
        let (low, high) = (levels[0], levels[levels.len() - 1]);
        let y = |value: f64| tenths(BOTTOM - (value - low) / (high - low) * (BOTTOM - TOP));
        let x = |day: NaiveDate| match (last - first).num_days() {
            0 => (LEFT + RIGHT) / 2.0,
            days => tenths(LEFT + 8.0 + (day - first).num_days() as f64 / days as f64 * (RIGHT - LEFT - 16.0)),
        };
        let line = |points: &[(&Point, &Quantity)]| {
            points.iter().map(|(point, value)| format!("{},{} ", x(point.day), y(value.number))).collect()
        };
        let leading = |modality: Modality| {
            let mut leading: Vec<_> =
                points.iter().copied().filter(|(point, _)| point.fact.modality == modality).collect();
            leading.dedup_by_key(|(point, _)| point.day);
            leading
        };
        let results = leading(Modality::Actual);
        let ahead = leading(Modality::Forecast)
            .into_iter()
            .filter(|(point, _)| results.last().is_none_or(|it| it.0.day < point.day));
        let outlook: Vec<_> = results.last().copied().into_iter().chain(ahead).collect();
        let dot = |(point, value): &(&Point, &Quantity)| Dot {
            x: x(point.day),
            y: y(value.number),
            y_max: y(value.max.unwrap_or(value.number)),
            is_forecast: point.fact.modality != Modality::Actual,
            is_disputed: point.contradiction_id.is_some(),
            link: point.fact.link(),
            title: describe(point),
        };
        let level = |value: &f64| Tick { at: y(*value), label: compact(*value, &points[0].1.unit) };
        let cadence = match series.months {
            Some(1) => " by month",
            Some(3) => " by quarter",
            Some(_) => " by year",
            None => "",
        };
        let latest = results.last().or(points.last())?.0;
        let stands_beside = |point: &&Point| {
            let (fact, lead) = (&point.fact, &latest.fact);
            fact.period.is_some() && (fact.period, fact.modality) == (lead.period, lead.modality) && fact.id != lead.id
        };
        let beside = series.points.iter().filter(stands_beside).filter(|point| point.contradiction_id.is_none());
        Some(Self {
            title: capitalised(&series.label) + cadence,
            predicate: series.predicate.clone(),
            latest: latest.fact.clone(),
            beside: beside.map(|point| point.fact.clone()).collect(),
            change: results.last_chunk().and_then(|[before, after]| change(before.1, after.1)),
            contradiction_id: points.iter().rev().find_map(|(point, _)| point.contradiction_id),
            levels: levels.iter().map(level).collect(),
            dates: dates(
                points.iter().map(|(point, _)| (x(point.day), date_label(point, series, (last - first).num_days()))),
            ),
            results: line(&results),
            outlook: line(&outlook),
            dots: points.iter().map(dot).collect(),
        })
    }
}

/// Round values, at least two, that enclose zero and all of `values`.
pub(super) fn levels(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (low, high) = values.fold((0.0_f64, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
    let rough = Some(high / 4.0 - low / 4.0).filter(|rough| rough.is_normal()).unwrap_or(1.0);
    let power = 10_f64.powf(rough.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| power * factor >= rough).unwrap_or(10.0);
    let (lowest, highest) = ((low / step).floor() as i32, (high / step).ceil() as i32);
    (lowest..=highest.max(lowest + 1)).map(|index| f64::from(index) * step).collect()
}

/// As many of the dates as fit, counted back from the latest.
pub(super) fn dates(all: impl DoubleEndedIterator<Item = (f64, String)>) -> Vec<Tick> {
    let mut ticks: Vec<Tick> = Vec::new();
    for (at, label) in all.rev() {
        if ticks.last().is_none_or(|later| later.at - at >= DATE_WIDTH && later.label != label) {
            ticks.push(Tick { at: at.min(LAST_DATE), label });
        }
    }
    ticks
}

fn date_label(point: &Point, series: &Series, days_in_all: i64) -> String {
    match (series.months, point.fact.period) {
        (Some(3), _) => format!("Q{} {}", point.day.quarter(), point.day.year()),
        (Some(12), _) => point.day.year().to_string(),
        (_, None) if days_in_all < 120 => point.day.format("%-d %b").to_string(),
        _ => point.day.format("%b %Y").to_string(),
    }
}

fn describe(Point { fact, contradiction_id, .. }: &Point) -> String {
    let notes = [fact.caveat(), fact.condition.as_deref(), contradiction_id.map(|_| "In dispute")];
    notes
        .into_iter()
        .flatten()
        .fold(format!("{}: {}", fact.when(), fact.value), |title, note| format!("{title} · {note}"))
}

/// Nothing where a share would mislead: across zero, or between ranges.
fn change(before: &Quantity, after: &Quantity) -> Option<String> {
    let (difference, suffix) = match after.unit.as_str() {
        _ if before.max.or(after.max).is_some() => return None,
        "percent" => (tenths(after.number - before.number), " points"),
        _ if before.number > 0.0 && after.number >= 0.0 => {
            (((after.number / before.number - 1.0) * 100.0).round(), "%")
        }
        _ => return None,
    };
    (difference != 0.0).then(|| format!("{}{}{suffix}", if difference > 0.0 { "+" } else { "−" }, difference.abs()))
}

/// "$1.5M", "20k" or "5%".
pub(super) fn compact(value: f64, unit: &str) -> String {
    let scales = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let (scale, letter) = scales.into_iter().find(|(scale, _)| value.abs() >= *scale).unwrap_or((1.0, ""));
    let (before, after) = match unit {
        "USD" => ("$", ""),
        "EUR" => ("€", ""),
        "GBP" => ("£", ""),
        "percent" => ("", "%"),
        _ => ("", ""),
    };
    let digits = (value.abs() / scale * 1000.0).round() / 1000.0;
    format!("{}{before}{digits}{letter}{after}", if value < 0.0 { "−" } else { "" })
}

pub(super) fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_is_round_and_includes_zero() {
        for (values, unit, expected) in [
            (&[41_200.0, 69_000.0][..], "USD", "$0 $20k $40k $60k $80k"),
            (&[-12_000.0, 3_000.0], "EUR", "−€15k −€10k −€5k €0 €5k"),
            (&[0.31, 0.7], "percent", "0% 0.2% 0.4% 0.6% 0.8%"),
            (&[1_900_000.0], "count", "0 500k 1M 1.5M 2M"),
            (&[0.0, 0.0], "count", "0 1"),
        ] {
            let labels: Vec<_> = levels(values.iter().copied()).into_iter().map(|level| compact(level, unit)).collect();
            assert_eq!(labels.join(" "), expected);
        }
    }
}
