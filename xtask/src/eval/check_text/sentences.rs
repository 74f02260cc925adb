//! Makes a true or an altered sentence about one monthly figure.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{Months, NaiveDate};
use mcp_core::wording::{capitalised, grouped};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

/// An altered figure is at least this share away from the true one, so that no fair rounding gives it.
const LEAST_ERROR: f64 = 0.15;

/// `M` is the measure, `T` the month, `B` the month before and `#` the figure.
const LEVELS: [&str; 16] = [
    "{M} was {#} in {T}.",
    "In {T}, {M} came to {#}.",
    "{M} for {T} stood at {#}.",
    "We recorded {#} in {M} during {T}.",
    "{T} closed with {M} of {#}.",
    "TinyPilot's {M} reached {#} in {T}, despite the chip shortage.",
    "For the month of {T}, our {M} totaled {#}.",
    "{M} ({T}): {#}",
    "I can report that {M} landed at {#} for {T}.",
    "# Investor update, {T}\n\nIt was a busy month. {M} came in at {#}.",
    "## {T}\n\n- {M}: {#}\n- Team morale: high",
    "{T} kept us busy. We ended it with {#} in {M}.",
    "| Metric | {T} |\n| --- | --- |\n| {M} | {#} |",
    "The figure for {M} in {T} is **{#}** [1].",
    "Thanks to the new site, {T} {M} amounted to {#}.",
    "At {#}, {M} in {T} was what we had hoped for.",
];

/// `V` is a verb of direction, `N` its noun, `A` its adverb and `C` its comparative.
const CHANGES: [&str; 12] = [
    "{M} {V} {#} in {T}.",
    "{M} {V} by {#} from {B} to {T}.",
    "In {T}, {M} was {A} {#} from {B}.",
    "{M} in {T} was {#} {C} than in {B}.",
    "{T} saw a {#} {N} in {M}.",
    "Compared with {B}, {M} {V} {#} in {T}.",
    "{M} was {A} {#} month over month in {T}.",
    "Between {B} and {T}, {M} {V} by {#}.",
    "There was a month-on-month {N} of {#} in {M} in {T}.",
    "# {T} update\n\n{M} {V} {#} from last month.",
    "{T} {M}: {A} {#} vs. the previous month",
    "Our {M} for {T} {V} {#} against the month before.",
];

/// The true value of each measure in each month.
pub(super) type Figures = BTreeMap<(String, NaiveDate), f64>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Exact,
    Rounded,
    Approximate,
    Growth,
    Difference,
    OtherValue,
    OtherMonth,
    OtherMeasure,
    OtherGrowth,
    OtherDirection,
}

pub(super) struct Case {
    pub kind: Kind,
    pub text: String,
    /// Where the figure in question stands. The text is ASCII.
    pub figure: Range<usize>,
}

impl Kind {
    pub(super) const ALL: [Self; 10] = [
        Self::Exact,
        Self::Rounded,
        Self::Approximate,
        Self::Growth,
        Self::Difference,
        Self::OtherValue,
        Self::OtherMonth,
        Self::OtherMeasure,
        Self::OtherGrowth,
        Self::OtherDirection,
    ];

    pub(super) fn is_true(self) -> bool {
        self < Self::OtherValue
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Exact => "true: exact",
            Self::Rounded => "true: rounded",
            Self::Approximate => "true: approximate",
            Self::Growth => "true: growth rate",
            Self::Difference => "true: difference",
            Self::OtherValue => "altered: value",
            Self::OtherMonth => "altered: month",
            Self::OtherMeasure => "altered: measure",
            Self::OtherGrowth => "altered: growth rate",
            Self::OtherDirection => "altered: direction",
        }
    }
}

impl Case {
    /// None where the figures allow no sentence of that kind.
    pub(super) fn new(kind: Kind, key: &(String, NaiveDate), figures: &Figures, random: &mut StdRng) -> Option<Self> {
        let ((measure, month), value) = (key, figures[key]);
        let is_money = |measure: &str| !measure.contains("visitors") && !measure.contains("views");
        let is_far = |other: f64| (other - value).abs() > LEAST_ERROR * other.abs().max(value.abs()).max(10.0);
        let other = |random: &mut StdRng, wanted: &dyn Fn(&(String, NaiveDate)) -> bool| {
            let far = figures.iter().filter(|(other, number)| wanted(other) && is_far(**number));
            Vec::from_iter(far.map(|(_, number)| *number)).choose(random).copied()
        };
        let factor = *[0.5, 0.7, 0.8, 1.25, 1.5, 2.0, 10.0].choose(random)?;
        let (before, digits) = (*month - Months::new(1), [None, Some(2), Some(3)][random.random_range(0..3)]);
        let write = |number: f64, digits| amount(number, is_money(measure), digits);
        let change = figures
            .get(&(measure.clone(), before))
            .filter(|old| **old > 0.0 && value > 0.0)
            .map(|old| (value - old, *old));
        let change = change.filter(|(by, old)| by.abs() > old * 0.02);
        let percent = |(by, old): (f64, f64), factor: f64| {
            format!("{:.*}%", usize::from(digits == Some(3)), (by / old).abs() * factor * 100.0)
        };
        let (templates, figure): (&[&str], String) = match kind {
            Kind::Exact => (&LEVELS, write(value, None)),
            Kind::Rounded => (&LEVELS, write(value, digits.or(Some(2)))),
            Kind::Approximate => (&LEVELS, hedged(value, is_money(measure), random)?),
            Kind::OtherValue => (&LEVELS, write(Some(value * factor).filter(|other| is_far(*other))?, digits)),
            Kind::OtherMonth => (&LEVELS, write(other(random, &|other| other.0 == *measure)?, digits)),
            Kind::OtherMeasure => (
                &LEVELS,
                write(other(random, &|other| other.1 == *month && is_money(&other.0) == is_money(measure))?, digits),
            ),
            Kind::Growth | Kind::OtherDirection => (&CHANGES, percent(change?, 1.0)),
            Kind::OtherGrowth => (&CHANGES, percent(change.filter(|(by, old)| by.abs() > old * 0.08)?, factor)),
            Kind::Difference => (&CHANGES, write(change?.0.abs(), digits)),
        };
        let ways: &[[&str; 4]] = match change.is_some_and(|(by, _)| by > 0.0) == (kind != Kind::OtherDirection) {
            true => &[
                ["rose", "rise", "up", "higher"],
                ["grew", "gain", "up", "greater"],
                ["climbed", "jump", "up", "higher"],
            ],
            false => &[
                ["fell", "fall", "down", "lower"],
                ["dropped", "drop", "down", "smaller"],
                ["declined", "dip", "down", "lower"],
            ],
        };
        let [verb, noun, adverb, comparative] = *ways.choose(random)?;
        let format = *["%B %Y", "%B %Y", "%b %Y"].choose(random)?;
        let (month, before) = (month.format(format).to_string(), before.format(format).to_string());
        let slots = [
            ("{M}", measure.as_str()),
            ("{T}", &month),
            ("{B}", &before),
            ("{V}", verb),
            ("{N}", noun),
            ("{A}", adverb),
            ("{C}", comparative),
        ];
        let text = slots
            .into_iter()
            .fold((*templates.choose(random)?).to_owned(), |text, (slot, words)| text.replace(slot, words));
        let start = text.find("{#}")?;
        Some(Self { kind, text: capitalised(&text.replace("{#}", &figure)), figure: start..start + figure.len() })
    }
}

/// The number in full, or to so many significant digits.
fn amount(number: f64, is_money: bool, digits: Option<i32>) -> String {
    let (sign, symbol, size) = (if number < 0.0 { "-" } else { "" }, if is_money { "$" } else { "" }, number.abs());
    let written = match digits {
        None if is_money => format!("{size:.2}"),
        Some(digits) if size >= 1000.0 => {
            format!("{:.*}k", (digits - 1 - (size / 1000.0).log10() as i32).max(0) as usize, size / 1000.0)
        }
        _ => format!("{size:.0}"),
    };
    format!("{sign}{symbol}{}", if written.ends_with('k') { written } else { grouped(written) })
}

/// "About $69,000", "over 14,000", "nearly $70,000".
fn hedged(number: f64, is_money: bool, random: &mut StdRng) -> Option<String> {
    let step = 10_f64.powi(Some(number).filter(|number| *number >= 100.0)?.log10() as i32 - 1);
    let (words, steps): (&[&str], f64) = match random.random_range(0..3) {
        0 => (&["about", "around", "roughly", "approximately", "close to"], (number / step).round()),
        1 => (&["over", "more than", "just over", "at least"], (number / step).floor()),
        _ => (&["nearly", "almost", "just under", "less than"], (number / step).ceil()),
    };
    Some(format!("{} {}{}", words.choose(random)?, if is_money { "$" } else { "" }, grouped(steps * step)))
}
