//! Finds the rows that pass a filter.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use regex::RegexBuilder;
use rust_decimal::Decimal;

use super::query::{Bound, Filter, QueryError, Test, column_named, column_of_kind, nearest};
use crate::domain::records::{BLANK, ColumnKind, Dictionary, Frame, SECONDS_IN_DAY, seconds_of};
use crate::vocabulary::records::starts_word;

/// Keeps those of `rows` that pass every filter.
pub(super) fn keep_passing(frame: &Frame, filters: &[Filter], rows: &mut Vec<u32>) -> Result<(), QueryError> {
    for Filter { column: name, test, is_negated } in filters {
        let place = match test {
            Test::OneOf(_) | Test::Mentions(_) => column_of_kind(&frame.shape, name, ColumnKind::Text),
            Test::Compares(_) => column_of_kind(&frame.shape, name, ColumnKind::Number),
            Test::Within(_) => column_of_kind(&frame.shape, name, ColumnKind::Date),
            Test::Blank => column_named(&frame.shape, name),
        }?;
        let (column, cells) = (&frame.shape.columns[place], &frame.cells[place]);
        let range = match test {
            Test::OneOf(wanted) | Test::Mentions(wanted) => {
                let found = if matches!(test, Test::OneOf(_)) {
                    equal(&cells.texts, wanted)
                } else {
                    mentioning(&cells.texts, wanted)
                };
                let passes = found.map_err(|value| QueryError::NoValue {
                    column: column.name.clone(),
                    near: nearest(value, cells.texts.iter()),
                    value: value.to_owned(),
                })?;
                let passes = |code: i64| code != BLANK && passes[code as usize];
                rows.retain(|row| passes(cells.values[*row as usize]) != *is_negated);
                continue;
            }
            Test::Compares(bound) => {
                let range = stored_range(bound, column.scale);
                (*range.start()).clamp((BLANK + 1).into(), i64::MAX.into()) as i64
                    ..=(*range.end()).clamp(BLANK.into(), i64::MAX.into()) as i64
            }
            Test::Within(days) => seconds_of(days.first)..=seconds_of(days.last) + SECONDS_IN_DAY - 1,
            Test::Blank => BLANK..=BLANK,
        };
        rows.retain(|row| range.contains(&cells.values[*row as usize]) != *is_negated);
    }
    Ok(())
}

/// The stored values that pass a bound, in a column of this scale.
pub(super) fn stored_range(bound: &Bound, scale: i32) -> RangeInclusive<i128> {
    let factor = Decimal::from(10_i64.pow(scale.unsigned_abs().min(18)));
    let exact = if scale < 0 { bound.number / factor } else { bound.number.saturating_mul(factor) };
    let (floor, ceiling) = (exact.floor().normalize().mantissa(), exact.ceil().normalize().mantissa());
    match (bound.side, bound.is_inclusive) {
        (std::cmp::Ordering::Greater, true) => ceiling..=i128::MAX,
        (std::cmp::Ordering::Greater, false) => floor + 1..=i128::MAX,
        (std::cmp::Ordering::Less, true) => i128::MIN..=floor,
        (std::cmp::Ordering::Less, false) => i128::MIN..=ceiling - 1,
        (std::cmp::Ordering::Equal, _) => ceiling..=floor,
    }
}

/// For each text whether it is one of these, or else one of these that no text is.
fn equal<'a>(texts: &Dictionary, wanted: &'a [String]) -> Result<Vec<bool>, &'a str> {
    let mut is_found: HashMap<_, _> = wanted.iter().map(|value| (value.trim().to_lowercase(), false)).collect();
    let passes = texts.iter().map(|text| is_found.get_mut(&text.to_lowercase()).map(|it| *it = true).is_some());
    let passes = passes.collect();
    wanted.iter().find(|value| !is_found[&value.trim().to_lowercase()]).map_or(Ok(passes), |value| Err(value))
}

/// For each text whether it has one of these phrases, or else the first of them, if no text has any.
fn mentioning<'a>(texts: &Dictionary, phrases: &'a [String]) -> Result<Vec<bool>, &'a str> {
    let mut passes = vec![false; texts.len()];
    let found = places_mentioning(texts, phrases).map(|place| passes[place] = true).count();
    if found > 0 { Ok(passes) } else { Err(phrases.first().map_or("", String::as_str)) }
}

pub(super) fn is_mentioned(texts: &Dictionary, phrases: &[String]) -> bool {
    places_mentioning(texts, phrases).next().is_some()
}

/// A phrase must not start or end inside a word, but a plural counts, and marks between its words do not.
fn places_mentioning(texts: &Dictionary, phrases: &[String]) -> impl Iterator<Item = usize> {
    let pattern = |phrase: &String| {
        let words = phrase.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        Some(Vec::from_iter(words).join(r"[[:punct:]\x20]{0,3}")).filter(|pattern| !pattern.is_empty())
    };
    let mut patterns: Vec<_> = phrases.iter().filter_map(pattern).collect();
    // Of "refund" and "refunded", the one that matches first is taken.
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
    let finder =
        RegexBuilder::new(&patterns.join("|")).case_insensitive(true).build().ok().filter(|_| !patterns.is_empty());
    let joins = |before: &str, after: &str| {
        before.chars().next_back().zip(after.chars().next()).is_some_and(|(last, next)| {
            last.is_alphanumeric()
                && next.is_alphanumeric()
                && last.is_numeric() == next.is_numeric()
                && !starts_word(last, after)
        })
    };
    let (lines, mut place, mut from) = (texts.lines(), 0, 0);
    std::iter::from_fn(move || {
        loop {
            let found = finder.as_ref()?.find_at(lines, from)?;
            let (before, after) = (&lines[..found.start()], &lines[found.end()..]);
            let is_whole = |after: &str| !joins(found.as_str(), after);
            from = lines.ceil_char_boundary(found.start() + 1);
            if !joins(before, found.as_str())
                && (is_whole(after) || after.strip_prefix(['s', 'S']).is_some_and(is_whole))
            {
                (place, from) = texts.at_byte(found.start(), place)?;
                return Some(place);
            }
        }
    })
}
