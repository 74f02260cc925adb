//! Finds what a column holds, and reads each of its different texts as that.

use std::borrow::Cow;

use chrono::Datelike;

use super::figure::{Figure, currency_named};
use super::grid::TextColumn;
use super::stamp::Stamp;
use super::{Conventions, Fault};
use crate::domain::fact::NO_CURRENCY;
use crate::domain::records::{BLANK, Column, ColumnKind, PERCENT, day_of, spelled_time};
use crate::text::language::{DecimalMark, scale_of};
use crate::vocabulary::records::{WORDS, plain_words};

/// How many rows, spread over the table, tell a column's kind.
const ROWS_SAMPLED: usize = 400;
/// More decimals than this are a spreadsheet's noise.
const MAX_DECIMALS: i8 = 12;
/// Whole numbers of this many digits are card or account numbers.
const IDENTIFIER_DIGITS: usize = 13;

/// A column with each of its texts read.
#[derive(Debug)]
pub(super) struct TypedColumn {
    pub column: Column,
    /// For each text of a column of numbers or dates, its value or [`BLANK`].
    pub values: Vec<i64>,
    /// For each text its currency, if the column has several.
    pub currencies: Vec<Option<&'static str>>,
    mark: DecimalMark,
}

/// What the cells of some columns prove about how they were written.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Proofs {
    day_first: [usize; 2],
    point: [usize; 2],
}

/// The kind of the cells in these rows. Most must agree, so that a stray "pending" does not make amounts text.
pub(super) fn kind_of(name: &str, texts: &TextColumn, rows: &[u32]) -> ColumnKind {
    // A column that is mostly dashes is judged by its other cells, without reading a million of them.
    let mut is_met = vec![false; texts.texts.len()];
    let codes = rows.iter().map(|row| texts.code(*row as usize));
    let (is_varied, mut codes) = (texts.texts.len() > ROWS_SAMPLED, Vec::from_iter(codes.filter(|code| *code != 0)));
    let is_void: Vec<_> = texts.texts.iter().take(ROWS_SAMPLED + 1).map(is_placeholder).collect();
    codes.retain(|code| if is_varied { !std::mem::replace(&mut is_met[*code], true) } else { !is_void[*code] });
    let cells = codes.iter().step_by(codes.len().div_ceil(ROWS_SAMPLED).max(1)).map(|code| texts.texts.get(*code));
    let cells: Vec<_> = cells.filter(|cell| !is_placeholder(cell)).collect();
    kind_of_cells(name, &cells)
}

/// The same for some cells, none of which is empty.
pub(super) fn kind_of_cells(name: &str, cells: &[&str]) -> ColumnKind {
    let most = |test: &dyn Fn(&str) -> bool| cells.iter().filter(|cell| test(cell)).count() * 3 >= cells.len() * 2;
    let (name, words) = (plain_words(name), &WORDS.columns);
    let is_named_identifier = words.identifier.ends(&name) || name.first().is_some_and(|first| first == "id");
    match () {
        () if cells.is_empty() && words.money.is_in(&name) => ColumnKind::Number,
        () if cells.is_empty() => ColumnKind::Text,
        () if most(&|cell| Stamp::parse(cell).is_some()) && !words.identifier.ends(&name) => ColumnKind::Date,
        () if words.date.ends(&name) && most(&|cell| Stamp::from_digits(cell).is_some()) => ColumnKind::Date,
        () if most(&|cell| Figure::parse(cell).is_some()) => {
            let is_digits = |cell: &&str| cell.bytes().all(|byte| byte.is_ascii_digit());
            let is_code = |cell: &&str| cell.len() >= IDENTIFIER_DIGITS || cell.len() > 2 && cell.starts_with('0');
            let are_codes = cells.iter().all(is_digits) && (words.numbered.is(&name) || cells.iter().any(is_code));
            let has_unit = most(&|cell| Figure::parse(cell).is_some_and(|figure| figure.unit.is_some()));
            match () {
                () if words.calendar.is(&name) && cells.iter().all(is_digits) => ColumnKind::Text,
                () if is_named_identifier && !has_unit || are_codes => ColumnKind::Identifier,
                () => ColumnKind::Number,
            }
        }
        () if is_named_identifier => ColumnKind::Identifier,
        () => ColumnKind::Text,
    }
}

/// Whether a cell is empty, or only says that it has no value.
pub(super) fn is_placeholder(cell: &str) -> bool {
    let bare = cell.trim_matches(['-', '–', '—', ' ', '$', '€', '£', '(', ')']);
    ["", "n/a", "na", "#n/a", "null", "nan", "tbd", "no value"].iter().any(|word| bare.eq_ignore_ascii_case(word))
}

impl Proofs {
    pub(super) fn of(kind: ColumnKind, texts: &TextColumn) -> Self {
        let mut proofs = Self::default();
        if kind == ColumnKind::Date {
            let orders = texts.texts.iter().filter_map(|text| Stamp::parse(text)?.proven_order());
            orders.for_each(|day_first| proofs.day_first[usize::from(day_first)] += 1);
        } else if kind == ColumnKind::Number {
            let marks = texts.texts.iter().filter_map(|text| Figure::parse(text)?.proven_mark());
            marks.take(ROWS_SAMPLED).for_each(|mark| proofs.point[usize::from(mark == DecimalMark::Point)] += 1);
        }
        proofs
    }

    pub(super) fn and(self, other: Self) -> Self {
        let add = |one: [usize; 2], other: [usize; 2]| [one[0] + other[0], one[1] + other[1]];
        Self { day_first: add(self.day_first, other.day_first), point: add(self.point, other.point) }
    }

    /// These proofs in place of the conventions, where nearly all of them agree.
    pub(super) fn over(self, conventions: Conventions) -> Conventions {
        let settled = |[no, yes]: [usize; 2], wider| match () {
            () if no + yes == 0 => wider,
            () => (no.min(yes) * 20 < no.max(yes)).then_some(yes > no),
        };
        let point = settled(self.point, conventions.decimal_mark.map(|mark| mark == DecimalMark::Point));
        Conventions {
            day_first: settled(self.day_first, conventions.day_first),
            decimal_mark: point.map(|point| if point { DecimalMark::Point } else { DecimalMark::Comma }),
        }
    }
}

impl TypedColumn {
    pub(super) fn read(column: Column, texts: &TextColumn, conventions: Conventions) -> Result<Self, Fault> {
        let mark = conventions.decimal_mark.unwrap_or(DecimalMark::Point);
        let mut typed = Self { column, values: Vec::new(), currencies: Vec::new(), mark };
        match typed.column.kind {
            ColumnKind::Date => typed.read_dates(texts, conventions.day_first)?,
            ColumnKind::Number => typed.read_numbers(texts, conventions.decimal_mark.is_some())?,
            _ => {}
        }
        Ok(typed)
    }

    /// The column as text, for dates or figures that could be read in two ways.
    pub(super) fn unread(name: String) -> Self {
        let column = Column::new(name, ColumnKind::Text);
        Self { column, values: Vec::new(), currencies: Vec::new(), mark: DecimalMark::Point }
    }

    /// The number or time in a row.
    pub(super) fn value(&self, texts: &TextColumn, row: usize) -> Option<i64> {
        self.values.get(texts.code(row)).copied().filter(|value| *value != BLANK)
    }

    /// A cell written so that it can be read in only one way.
    pub(super) fn respelled<'a>(&self, texts: &'a TextColumn, row: usize) -> Cow<'a, str> {
        let (text, value) = (texts.text(row), self.value(texts, row));
        match (self.column.kind, value, Figure::parse(text)) {
            (ColumnKind::Date, Some(time), _) => spelled_time(time, self.column.is_monthly).into(),
            (ColumnKind::Number, Some(_), Some(figure)) => {
                let mark = if figure.proven_mark().unwrap_or(self.mark) == DecimalMark::Point { '.' } else { ',' };
                let kept = text[figure.numeral.clone()].chars().filter(|it| it.is_ascii_digit() || *it == mark);
                let digits = String::from_iter(kept).replace(',', ".");
                // A reader could take 1.234 for a thousand and more.
                let zero = if DecimalMark::shown_by(&digits).is_none() && digits.contains('.') { "0" } else { "" };
                format!("{}{digits}{zero}{}", &text[..figure.numeral.start], &text[figure.numeral.end..]).into()
            }
            _ => text.into(),
        }
    }

    fn read_dates(&mut self, texts: &TextColumn, day_first: Option<bool>) -> Result<(), Fault> {
        let stamps: Vec<_> = texts.texts.iter().map(|text| Stamp::parse(text).or(Stamp::from_digits(text))).collect();
        let read = || stamps.iter().flatten();
        // Rows by month are dated on the first, which over a year can only be the day.
        let opens_months = |order: &bool| {
            read().count() > 12 && read().all(|stamp| stamp.read(*order).is_some_and(|time| day_of(time).day() == 1))
        };
        let day_first = day_first.or_else(|| [true, false].into_iter().find(opens_months));
        self.column.is_monthly = read().all(|stamp| stamp.is_month);
        for (code, stamp) in stamps.iter().enumerate() {
            self.values.push(match (stamp, day_first) {
                (None, _) => BLANK,
                (Some(stamp), Some(order)) => stamp.read(order).unwrap_or(BLANK),
                (Some(stamp), None) => match (stamp.day_first, stamp.month_first) {
                    (Some(one), Some(other)) if one != other => {
                        let (row, value) = first_with(texts, code);
                        return Err(Fault::AmbiguousDate { row, value });
                    }
                    (one, other) => one.or(other).unwrap_or(BLANK),
                },
            });
        }
        Ok(())
    }

    fn read_numbers(&mut self, texts: &TextColumn, is_mark_settled: bool) -> Result<(), Fault> {
        let mut figures = Vec::with_capacity(texts.texts.len());
        let mut units = Vec::new();
        for (code, text) in texts.texts.iter().enumerate() {
            let figure = Figure::parse(text);
            if let Some(Figure { with_point: Some(one), with_comma: Some(other), unit, .. }) = figure
                && one != other
                && !is_mark_settled
                && !matches!(unit, Some("USD" | "GBP"))
            {
                let (row, value) = first_with(texts, code);
                return Err(Fault::AmbiguousFigure { row, value });
            }
            units.extend(figure.as_ref().and_then(|figure| figure.unit).filter(|unit| !units.contains(unit)));
            figures.push(figure.map(|figure| (figure.digits, figure.decimals(self.mark), figure.has_side)));
        }
        let read = || figures.iter().flatten();
        // A card's statement marks its few credits, and leaves the charges bare.
        let marks_credits_only = read().any(|(.., has_side)| *has_side) && read().all(|(digits, ..)| *digits >= 0);
        let sign = |has_side: bool| if marks_credits_only && !has_side { -1 } else { 1 };
        let most_decimals = read().map(|(_, decimals, _)| *decimals).max().unwrap_or(0).clamp(0, MAX_DECIMALS);
        let fits = |scale: &i8| read().all(|(digits, decimals, _)| rescaled(*digits, scale - decimals).is_some());
        let scale = (0..=most_decimals).rev().find(fits).unwrap_or(most_decimals);
        let value = |(digits, decimals, has_side): (i64, i8, bool)| rescaled(digits * sign(has_side), scale - decimals);
        self.values = figures.iter().map(|figure| figure.and_then(value).unwrap_or(BLANK)).collect();
        if units.len() > 1 {
            self.currencies = texts.texts.iter().map(|text| Figure::parse(text)?.unit).collect();
        }
        let (power, named_unit) = notation(&self.column.name);
        let name = plain_words(&self.column.name);
        let is_money = WORDS.columns.money.is_in(&name) && !WORDS.columns.counted.is_in(&name);
        // "$" under "Amount (CAD)" is a Canadian dollar.
        let unit = units.first().copied().filter(|unit| *unit != "USD" || named_unit.is_none()).or(named_unit);
        self.column.unit = unit.or(is_money.then_some(NO_CURRENCY)).map(str::to_owned);
        self.column.scale = i32::from(scale) - power;
        Ok(())
    }
}

/// The power of ten and the unit that a header such as "Revenue ($000s)" or "amount_cents" gives its numbers.
fn notation(name: &str) -> (i32, Option<&'static str>) {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).collect();
    let mut signs = name.matches(['$', '€', '£', '¥', '₹']);
    let currency = words.iter().find_map(|word| currency_named(word)).or_else(|| currency_named(signs.next()?));
    let power = words.iter().skip(1).find_map(|word| match *word {
        "cents" | "pence" => Some(-2),
        "000" | "000s" => Some(3),
        word => scale_of(word).filter(|_| word.len() > 5 || currency.is_some()).map(|it| it.log10().round() as i32),
    });
    let is_percent = name.contains('%') || words.iter().any(|word| matches!(*word, "percent" | "pct"));
    (power.unwrap_or(0), is_percent.then_some(PERCENT).or(currency))
}

/// The digits moved by so many places, rounded if to the right.
fn rescaled(digits: i64, places: i8) -> Option<i64> {
    let factor = 10_i64.checked_pow(places.unsigned_abs().into());
    match (places >= 0, factor) {
        (true, factor) => digits.checked_mul(factor?),
        (false, Some(factor)) => Some(digits / factor + digits % factor * 2 / factor),
        (false, None) => Some(0),
    }
}

/// The first row, from 1, that has this text, and the text.
fn first_with(texts: &TextColumn, code: usize) -> (usize, String) {
    (texts.codes.iter().position(|own| *own as usize == code).unwrap_or(0) + 1, texts.texts.get(code).to_owned())
}
