//! A typed query over a table of records. Columns are named as the table names them, whatever the letter case.

use std::cmp::Ordering;
use std::fmt;

use mcp_core::wording::{grouped, joined};
use rust_decimal::Decimal;

use crate::domain::records::{ColumnKind, Shape};
use crate::domain::time::Timeframe;
use crate::rules::compute::{Function, Uncomputable};
use crate::text::wording::shortened;

/// How many columns or values an error or a description names.
const MAX_NAMED: usize = 8;
const MAX_NAME_CHARACTERS: usize = 60;

/// One figure over the rows that pass its filters, for all of them and for each group.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Query {
    pub filters: Vec<Filter>,
    pub tally: Tally,
    /// A second figure, and how the first is set against it: as a difference, a percent change, a ratio or a share.
    pub against: Option<(Function, Tally)>,
    pub group_by: Vec<Key>,
    pub order: Order,
}

/// What is worked out from some rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Tally {
    pub aggregate: Aggregate,
    /// A row's amount is the sum of these, such as its credit less its debit. A row that has none of them is left out.
    /// Two columns of dates give the days from the second to the first.
    pub of: Vec<Addend>,
    /// They hold for this figure alone, beside the query's.
    pub filters: Vec<Filter>,
    /// What a row's amount must pass.
    pub bounds: Vec<Bound>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Aggregate {
    #[default]
    Count,
    Sum,
    Mean,
    Median,
    Highest,
    Lowest,
    /// How many different values this column has.
    Distinct(String),
    /// The amount of the latest row by this column of dates, which is how a balance is read.
    Last(String),
    /// The amount of the earliest.
    First(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Addend {
    pub column: String,
    pub is_subtracted: bool,
    /// The rows in which it counts.
    pub when: Vec<Filter>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Filter {
    pub column: String,
    pub test: Test,
    pub is_negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Test {
    /// The text is one of these, whatever the letter case. Each must occur in the column.
    OneOf(Vec<String>),
    /// The text has the words of one of these phrases, which one of the column's texts must have.
    Mentions(Vec<String>),
    Compares(Bound),
    Within(Timeframe),
    Blank,
}

/// "Over 5,000", "at most 10".
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Bound {
    /// How a number that passes compares with `number`.
    pub side: Ordering,
    pub is_inclusive: bool,
    pub number: Decimal,
}

/// What rows are grouped by.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Key {
    Column(String),
    /// A column of a bank's descriptions, by the other party that each names.
    Party(String),
    /// A column of dates, by the period that each lies in.
    Period(String, Step),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Step {
    Day,
    /// From Monday.
    Week,
    Month,
    Quarter,
    Year,
    Weekday,
}

/// The order of groups by their figure, or of rows by their amount.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    HighestFirst,
    LowestFirst,
    /// Groups by name or in order of time, and rows as they were written.
    Natural,
}

/// Why a query has no result. It displays as a sentence that says what to do.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum QueryError {
    #[error("The table has no column “{name}”. The nearest are {}.", listed(near))]
    NoColumn { name: String, near: Vec<String> },
    #[error("No row has “{value}” in {column}. The nearest values are {}.", listed(near))]
    NoValue { column: String, value: String, near: Vec<String> },
    #[error("{column} does not hold {wanted}. Those that do are: {}.", listed(near))]
    WrongKind { column: String, wanted: &'static str, near: Vec<String> },
    #[error("{0} is a running balance, which cannot be added up. Take its last value instead.")]
    RunningBalance(String),
    #[error("The rows are in {}. Filter or group by {column}.", joined(currencies))]
    Currencies { column: String, currencies: Vec<String> },
    #[error("It names no column of numbers. The table has: {}.", listed(near))]
    NoAmount { near: Vec<String> },
    #[error("It cannot be computed: {0}.")]
    Uncomputable(#[from] Uncomputable),
}

impl Query {
    /// The places of the columns that must be read for it.
    pub(crate) fn columns(&self, shape: &Shape) -> Result<Vec<usize>, QueryError> {
        let mut names: Vec<_> = self.filters.iter().map(|filter| &filter.column).collect();
        names.extend(self.group_by.iter().map(Key::column));
        for tally in self.tallies() {
            names.extend(tally.of.iter().flat_map(|addend| &addend.when).chain(&tally.filters).map(|it| &it.column));
            names.extend(tally.of.iter().map(|addend| &addend.column));
            if let Aggregate::Distinct(name) | Aggregate::Last(name) | Aggregate::First(name) = &tally.aggregate {
                names.push(name);
            }
        }
        let mut places = names.into_iter().map(|name| column_named(shape, name)).collect::<Result<Vec<_>, _>>()?;
        let currency = |place: &usize| shape.place_of(shape.columns[*place].currency_from.as_deref()?);
        places.extend(Vec::from_iter(places.iter().filter_map(currency)));
        places.sort_unstable();
        places.dedup();
        Ok(places)
    }

    pub(crate) fn tallies(&self) -> impl Iterator<Item = &Tally> {
        [&self.tally].into_iter().chain(self.against.as_ref().map(|(_, tally)| tally))
    }

    /// How one of its tallies is arrived at: "the sum of Debit where Category is Rent and Date is in 2025".
    pub(crate) fn in_words(&self, tally: &Tally) -> String {
        let mut amount = String::new();
        for Addend { column, is_subtracted, when } in &tally.of {
            amount += match (amount.is_empty(), is_subtracted) {
                (true, _) => "",
                (false, is_subtracted) if *is_subtracted != tally.of[0].is_subtracted => " less ",
                (false, _) => " plus ",
            };
            amount += column;
            if !when.is_empty() {
                amount += &format!(" (if {})", joined(&Vec::from_iter(when.iter().map(Filter::to_string))));
            }
        }
        let figure = match &tally.aggregate {
            Aggregate::Count if amount.is_empty() => "the count of rows".to_owned(),
            Aggregate::Count => format!("the count of rows with {amount}"),
            Aggregate::Sum => format!("the sum of {amount}"),
            Aggregate::Mean => format!("the mean of {amount}"),
            Aggregate::Median => format!("the median of {amount}"),
            Aggregate::Highest => format!("the highest {amount}"),
            Aggregate::Lowest => format!("the lowest {amount}"),
            Aggregate::Distinct(column) => format!("the count of different values of {column}"),
            Aggregate::Last(column) => format!("the last {amount} by {column}"),
            Aggregate::First(column) => format!("the first {amount} by {column}"),
        };
        let filters = self.filters.iter().chain(&tally.filters).map(Filter::to_string);
        let conditions: Vec<_> = filters.chain(tally.bounds.iter().map(|it| format!("the amount is {it}"))).collect();
        if conditions.is_empty() { figure } else { format!("{figure} where {}", joined(&conditions)) }
    }
}

impl Tally {
    /// An aggregate of one column.
    pub(crate) fn of(aggregate: Aggregate, column: impl Into<String>) -> Self {
        Self { aggregate, of: vec![Addend::plus(column)], ..Self::default() }
    }
}

impl Addend {
    pub(crate) fn plus(column: impl Into<String>) -> Self {
        Self { column: column.into(), is_subtracted: false, when: Vec::new() }
    }

    pub(crate) fn negated(self) -> Self {
        Self { is_subtracted: !self.is_subtracted, ..self }
    }

    pub(crate) fn when(mut self, filter: Filter) -> Self {
        self.when.push(filter);
        self
    }
}

impl Filter {
    pub(crate) fn new(column: impl Into<String>, test: Test) -> Self {
        Self { column: column.into(), test, is_negated: false }
    }

    pub(crate) fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

impl Bound {
    pub(crate) fn admits(&self, number: Decimal) -> bool {
        let side = number.cmp(&self.number);
        side == self.side || self.is_inclusive && side == Ordering::Equal
    }
}

impl Key {
    pub(crate) fn column(&self) -> &String {
        let (Self::Column(name) | Self::Party(name) | Self::Period(name, _)) = self;
        name
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (column, is) = (&self.column, if self.is_negated { "is not" } else { "is" });
        let any = |texts: &[String]| match texts.len().checked_sub(MAX_NAMED) {
            None | Some(0) => Vec::from_iter(texts.iter().map(|text| quoted(text))).join(" or "),
            Some(_) => format!("{} or one of {} others", quoted(&texts[0]), texts.len() - 1),
        };
        match &self.test {
            Test::OneOf(values) => write!(formatter, "{column} {is} {}", any(values)),
            Test::Mentions(words) if self.is_negated => write!(formatter, "{column} does not mention {}", any(words)),
            Test::Mentions(words) => write!(formatter, "{column} mentions {}", any(words)),
            Test::Compares(bound) => write!(formatter, "{column} {is} {bound}"),
            Test::Within(days) => write!(formatter, "{column} {is} {}", during(*days)),
            Test::Blank => write!(formatter, "{column} {is} empty"),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match (self.side, self.is_inclusive) {
            (Ordering::Greater, false) => "over",
            (Ordering::Greater, true) => "at least",
            (Ordering::Less, false) => "below",
            (Ordering::Less, true) => "at most",
            (Ordering::Equal, _) => "exactly",
        };
        write!(formatter, "{words} {}", grouped(self.number.normalize()))
    }
}

/// "in March 2026", "on 5 March 2026", "up to 5 March 2026" or "from May 2025 to June 2025".
pub(super) fn during(days: Timeframe) -> String {
    match days.period() {
        Some(period) => format!("in {}", period.in_words()),
        None if days.first == days.last => format!("on {}", days.in_words()),
        None if chrono::Datelike::year(&days.first) <= 1900 => {
            format!("up to {}", Timeframe::day(days.last).in_words())
        }
        None => format!("from {}", days.in_words()),
    }
}

/// The place of the column with this name, whatever its letter case and punctuation.
pub(crate) fn column_named(shape: &Shape, name: &str) -> Result<usize, QueryError> {
    let names = || shape.columns.iter().map(|column| column.name.as_str());
    (shape.place_of(name).or_else(|| names().position(|own| squeezed(own) == squeezed(name))))
        .ok_or_else(|| QueryError::NoColumn { name: name.to_owned(), near: nearest(name, names()) })
}

/// The same, for a column that must hold numbers, dates or text.
pub(super) fn column_of_kind(shape: &Shape, name: &str, kind: ColumnKind) -> Result<usize, QueryError> {
    let fits = |own: ColumnKind| own == kind || own.is_text() && kind.is_text();
    let place = column_named(shape, name)?;
    let wanted = match kind {
        _ if fits(shape.columns[place].kind) => return Ok(place),
        ColumnKind::Number => "numbers that add up",
        ColumnKind::Date => "dates",
        _ => "text",
    };
    let near = shape.columns.iter().filter(|column| fits(column.kind)).map(|column| column.name.clone()).collect();
    Err(QueryError::WrongKind { column: shape.columns[place].name.clone(), wanted, near })
}

/// A few of the candidates, those that share the most pairs of letters with the text first.
pub(super) fn nearest<'a>(text: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<String> {
    /// An error does not wait for a million descriptions to be compared.
    const MAX_COMPARED: usize = 20_000;
    let text: Vec<_> = squeezed(text).bytes().take(100).collect();
    let likeness = |candidate: &str| {
        let own = squeezed(candidate);
        let shared = text.windows(2).filter(|pair| own.as_bytes().windows(2).any(|other| other == *pair)).count();
        shared * 10_000 / (text.len() + own.len() + 1)
    };
    let mut scored: Vec<_> = candidates.take(MAX_COMPARED).map(|candidate| (likeness(candidate), candidate)).collect();
    scored.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    scored.iter().take(MAX_NAMED).map(|(_, candidate)| shortened(candidate, MAX_NAME_CHARACTERS)).collect()
}

/// A text's letters and digits, in lower case.
pub(super) fn squeezed(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn quoted(text: &str) -> String {
    format!("“{}”", shortened(text, MAX_NAME_CHARACTERS))
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { joined(&Vec::from_iter(names.iter().map(|name| quoted(name)))) }
}
