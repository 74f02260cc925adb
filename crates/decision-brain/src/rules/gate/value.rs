//! Checks that a value fits its predicate, and that its quote states every number in it.

use std::ops::Range;

use super::{Gate, MAX_TEXT_CHARACTERS, Rejection, bounded, optional};
use crate::domain::fact::{Predicate, Quantity, Value};
use crate::text::language::{Amount, DecimalMark, Token, Unit, amounts, currency_of, patterns, tokenize};
use crate::vocabulary::{Definition, ValueType};

const MAX_UNIT_CHARACTERS: usize = 40;
/// A figure given as "about" may be off by this share, however many digits it has.
const HEDGED_ROUNDING: f64 = 0.05;

patterns! {
    HEDGE = "about|around|roughly|approximately|approx .?|nearly|almost|over|under|close to|more than|less than|some|~|circa";
    LOSS = "loss|losses|lost|lose|losing|deficit|negative|minus|down|fell|decline*|decrease*|drop*|shrank|burn*|red|shortfall|outflow*";
}

/// A number that a quote states, in one of the ways in which it can be read.
struct Stated {
    amount: Amount,
    unit: Option<&'static str>,
    may_be_negative: bool,
}

impl Gate<'_> {
    /// The value in its stored form, and its rounding.
    pub(super) fn checked_value(
        &self,
        value: &Value,
        predicate: &Predicate,
        definition: &Definition,
        quote: &Range<usize>,
    ) -> Result<(Value, f64), Rejection> {
        let value_type = definition.value_type;
        let misfit = || Rejection::WrongValue { predicate: predicate.clone(), expected: expectation(value_type) };
        match value {
            Value::Text(text) if !value_type.is_quantity() => {
                Ok((self.checked_text(text, predicate, definition, quote)?, 0.0))
            }
            Value::Quantity(quantity) if value_type.is_quantity() || value_type == ValueType::MoneyOrText => {
                let is_outflow = self.vocabulary.entry(predicate).is_some_and(|entry| entry.is_outflow);
                let (quantity, rounding) = self.checked_quantity(quantity, value_type, is_outflow, quote)?;
                fits(&quantity, value_type).then_some((Value::Quantity(quantity), rounding)).ok_or_else(misfit)
            }
            _ => Err(misfit()),
        }
    }

    fn checked_text(
        &self,
        text: &str,
        predicate: &Predicate,
        definition: &Definition,
        quote: &Range<usize>,
    ) -> Result<Value, Rejection> {
        let text = bounded("value.text", text, MAX_TEXT_CHARACTERS)?;
        if definition.value_type == ValueType::Category {
            let spelled = |name: &&String| letters(name) == letters(&text);
            let named = self.vocabulary.categories_in(predicate, &text);
            if let Some(name) =
                definition.categories.iter().find(spelled).or(named.first().filter(|_| named.len() == 1))
            {
                return Ok(Value::text(name));
            }
        }
        let (source, plain) = (&self.document.text[quote.clone()], &self.layout().plain[quote.clone()]);
        if definition.value_type == ValueType::Name {
            let first_word = letters(text.split(' ').next().unwrap_or_default());
            if !letters(source).contains(&first_word) {
                return Err(Rejection::NameNotStated(text));
            }
        } else if text.contains(|letter: char| letter.is_ascii_digit()) {
            let stated = self.stated_in(quote);
            let tokens = tokenize(&text, 0..text.len());
            for amount in amounts(&tokens, DecimalMark::Point) {
                let is_stated = |stated: &Stated| is_close(stated.amount.number.abs(), amount.number.abs());
                if !stated.iter().any(is_stated) && !letters(plain).contains(&letters(&text)) {
                    return Err(not_stated(amount.number, &stated));
                }
            }
        }
        Ok(Value::Text(text))
    }

    fn checked_quantity(
        &self,
        proposed: &Quantity,
        value_type: ValueType,
        is_outflow: bool,
        quote: &Range<usize>,
    ) -> Result<(Quantity, f64), Rejection> {
        if proposed.max.is_some_and(|max| max < proposed.number) {
            return Err(Rejection::Invalid("`max` must not be below `number`"));
        }
        optional("value.unit", Some(&proposed.unit), MAX_UNIT_CHARACTERS)?;
        let (unit, factor) = normal_unit(&proposed.unit);
        let stated = self.stated_in(quote);
        let find = |number: f64| {
            let has_number = |stated: &&Stated| {
                let has_sign = if number < 0.0 { stated.may_be_negative } else { stated.amount.number >= 0.0 };
                is_close(stated.amount.number.abs(), (number * factor).abs()) && (has_sign || is_outflow)
            };
            let has_unit = |stated: &&Stated| unit.is_empty() || stated.unit.is_none_or(|stated| agrees(stated, &unit));
            let first = stated.iter().find(has_number).ok_or_else(|| not_stated(number, &stated))?;
            let wrong_unit = || Rejection::WrongUnit { stated: first.unit.unwrap_or_default(), proposed: unit.clone() };
            let found = stated.iter().filter(has_number).filter(has_unit).min_by_key(|stated| stated.unit.is_none());
            let found = found.ok_or_else(wrong_unit)?;
            Ok((found.amount.number.abs() * if number < 0.0 && !is_outflow { -1.0 } else { 1.0 }, found))
        };
        let (number, low) = find(proposed.number)?;
        let max = proposed.max.map(find).transpose()?.map(|(max, _)| max).filter(|&max| max != number);
        let unit = match (value_type, low.unit) {
            (_, Some(stated)) if unit.is_empty() => stated.to_owned(),
            (ValueType::Months, _) if unit.is_empty() => "months".into(),
            (ValueType::Percent, _) if unit.is_empty() => "percent".into(),
            (ValueType::Count | ValueType::Number, _) if unit.is_empty() => "count".into(),
            (ValueType::Count, None) if !is_measure(&unit) => "count".into(),
            _ => unit,
        };
        let (number, max) = max.map_or((number, None), |max| (number.min(max), Some(number.max(max))));
        Ok((Quantity { number, max, unit }, low.amount.rounding))
    }

    /// The quote's numbers. In a table, each cell is read by itself, and its headers may give a scale and a unit.
    fn stated_in(&self, quote: &Range<usize>) -> Vec<Stated> {
        let layout = self.layout();
        let Some((table, row)) = layout.row_at(quote.end - 1) else {
            return stated(&tokenize(&layout.plain, quote.clone()), DecimalMark::Point);
        };
        let mut found =
            stated(&tokenize(&layout.plain, quote.start..row.range.start.max(quote.start)), table.decimal_mark);
        let first = row.cells.partition_point(|cell| cell.end <= quote.start);
        for cell in row.cells[first..].iter().take_while(|cell| cell.start < quote.end) {
            let tokens = tokenize(&layout.plain, cell.start.max(quote.start)..cell.end.min(quote.end));
            let span = self.characters().span(self.document.text, cell.clone());
            let tables = self.tables();
            let read = tables.get(tables.partition_point(|table| table.span.end <= span.start));
            let read = read.and_then(|table| table.cell_in(span));
            for mut plain in stated(&tokens, table.decimal_mark) {
                plain.may_be_negative |= read.is_some_and(|cell| cell.number.is_sign_negative());
                plain.may_be_negative |= row
                    .cells
                    .first()
                    .is_some_and(|label| label.len() < 200 && LOSS.is_in(&tokenize(&layout.plain, label.clone())));
                let factor = read.map(|cell| if cell.unit == "years" { 12.0 } else { cell.scale.as_f64() });
                if let Some(factor) = factor.filter(|factor| *factor > 1.0 && plain.amount.scale == 1.0) {
                    found.push(Stated { amount: plain.amount.scaled(factor), ..plain });
                }
                found.push(plain);
            }
        }
        found
    }
}

fn stated(tokens: &[Token], mark: DecimalMark) -> Vec<Stated> {
    let speaks_of_loss = LOSS.is_in(tokens);
    let read = |mut amount: Amount| {
        let is_bracketed = amount.range.start.checked_sub(1).is_some_and(|before| tokens[before].word == "(");
        if HEDGE.match_before(tokens, amount.range.start).is_some() {
            amount.rounding = amount.rounding.max(amount.number.abs() * HEDGED_ROUNDING);
        }
        let unit = (!matches!(amount.unit, Unit::Bare | Unit::Other)).then(|| amount.unit.name());
        Stated { may_be_negative: amount.number < 0.0 || is_bracketed || speaks_of_loss, unit, amount }
    };
    amounts(tokens, mark).into_iter().map(read).collect()
}

fn not_stated(number: f64, stated: &[Stated]) -> Rejection {
    let numbers: Vec<String> = stated.iter().take(8).map(|stated| stated.amount.number.to_string()).collect();
    let stated =
        if numbers.is_empty() { "it has no number".into() } else { format!("it states {}", numbers.join(", ")) };
    Rejection::NumberNotStated { number, stated }
}

fn is_close(one: f64, other: f64) -> bool {
    (one - other).abs() <= one.abs() * 1e-12 + 1e-9
}

/// The stored name of a unit, and what its numbers are multiplied by.
fn normal_unit(unit: &str) -> (String, f64) {
    let lower = unit.trim().to_lowercase();
    // "USD/month" is a sum in dollars.
    let first = lower.split(['/', ' ', '_']).next().unwrap_or_default();
    match (first, currency_of(first)) {
        (_, Some(code)) => (code.into(), 1.0),
        ("%" | "pct" | "percent" | "percentage", _) => ("percent".into(), 1.0),
        ("month" | "months" | "mo", _) => ("months".into(), 1.0),
        ("year" | "years", _) => ("months".into(), 12.0),
        _ if is_currency_code(unit) => (unit.into(), 1.0),
        _ => (lower, 1.0),
    }
}

/// A bare "$" may be any country's dollar.
fn agrees(stated: &str, proposed: &str) -> bool {
    stated == proposed || stated == "USD" && ["CAD", "AUD", "NZD", "SGD", "HKD", "MXN"].contains(&proposed)
}

fn is_currency_code(unit: &str) -> bool {
    unit.len() == 3 && unit.bytes().all(|byte| byte.is_ascii_uppercase()) && unit != "FTE"
}

fn is_measure(unit: &str) -> bool {
    is_currency_code(unit) || unit == "percent" || unit == "months"
}

fn fits(quantity: &Quantity, value_type: ValueType) -> bool {
    match value_type {
        ValueType::Money | ValueType::MoneyOrText => is_currency_code(&quantity.unit),
        ValueType::Percent => quantity.unit == "percent",
        ValueType::Months => quantity.unit == "months" && quantity.number >= 0.0,
        ValueType::Count => quantity.unit == "count",
        _ => true,
    }
}

fn expectation(value_type: ValueType) -> &'static str {
    match value_type {
        ValueType::Money => r#"a sum with its currency, such as {"number": 1200000, "unit": "USD"}"#,
        ValueType::Count => r#"a count, such as {"number": 140, "unit": "count"}"#,
        ValueType::Percent => r#"a percentage, such as {"number": 4.5, "unit": "percent"}"#,
        ValueType::Months => r#"a number of months, such as {"number": 18, "unit": "months"}"#,
        ValueType::Number => r#"a quantity, such as {"number": 140, "unit": "count"}"#,
        ValueType::MoneyOrText => r#"a sum such as {"number": 49, "unit": "USD"}, or a name such as {"text": "Pro"}"#,
        ValueType::Category | ValueType::Name | ValueType::Text => r#"text, such as {"text": "enterprise"}"#,
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
