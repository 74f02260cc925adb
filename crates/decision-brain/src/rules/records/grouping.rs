//! Tells which group each row belongs to, and names the groups.

use std::collections::HashMap;

use chrono::{Datelike, Days, NaiveDate};

use super::query::{Key, QueryError, Step, column_named, column_of_kind};
use crate::domain::records::{BLANK, ColumnKind, Dictionary, Frame, SECONDS_IN_DAY, day_of, seconds_of};
use crate::domain::time::Period;
use crate::text::wording::date;
use crate::vocabulary::records::{WORDS, plain};

/// The label of the group of rows that have nothing in the column.
pub(super) const NO_LABEL: &str = "(empty)";

/// One key, ready to tell each row's group.
pub(super) struct Grouping<'a> {
    frame: &'a Frame,
    place: usize,
    step: Option<Step>,
    /// For each description, its place among the parties, and their names.
    parties: Option<(Vec<u32>, Dictionary)>,
}

impl<'a> Grouping<'a> {
    pub(super) fn of(frame: &'a Frame, key: &Key) -> Result<Self, QueryError> {
        let (place, step) = match key {
            Key::Column(name) => (column_named(&frame.shape, name)?, None),
            Key::Party(name) => (column_of_kind(&frame.shape, name, ColumnKind::Text)?, None),
            Key::Period(name, step) => (column_of_kind(&frame.shape, name, ColumnKind::Date)?, Some(*step)),
        };
        let by_day = (frame.shape.columns[place].kind == ColumnKind::Date).then_some(Step::Day);
        let parties = matches!(key, Key::Party(_)).then(|| parties_in(&frame.cells[place].texts));
        Ok(Self { frame, place, step: step.or(by_day), parties })
    }

    /// For a period, its first instant.
    pub(super) fn key(&self, row: usize) -> i64 {
        let value = self.frame.cells[self.place].values[row];
        if let Some((parties, _)) = self.parties.as_ref().filter(|_| value != BLANK) {
            return parties[value as usize].into();
        }
        let Some(step) = self.step.filter(|_| value != BLANK) else { return value };
        let day = day_of(value);
        let first_of = |month| NaiveDate::from_ymd_opt(day.year(), month, 1).unwrap_or(day);
        let since_monday = day.weekday().num_days_from_monday();
        seconds_of(match step {
            Step::Day => day,
            Step::Week => day - Days::new(since_monday.into()),
            Step::Month => first_of(day.month()),
            Step::Quarter => first_of(day.month0() / 3 * 3 + 1),
            Step::Year => first_of(1),
            // 1970 began on a Thursday.
            Step::Weekday => return (4 + i64::from(since_monday)) * SECONDS_IN_DAY,
        })
    }

    /// Where a group stands in the natural order.
    pub(super) fn place(&self, key: i64) -> (bool, &str, i64) {
        let is_text = self.frame.shape.columns[self.place].kind.is_text() && key != BLANK;
        let texts = self.parties.as_ref().map_or(&self.frame.cells[self.place].texts, |(_, names)| names);
        (key == BLANK, if is_text { texts.get(key as usize) } else { "" }, key)
    }

    pub(super) fn label(&self, key: i64) -> String {
        let (column, day) = (&self.frame.shape.columns[self.place], day_of(key));
        let period = match self.step {
            _ if key == BLANK => return NO_LABEL.to_owned(),
            None if column.kind.is_text() => return self.place(key).1.to_owned(),
            None => return column.number(key.into()).unwrap_or_default().to_string(),
            Some(Step::Day) => return date(day),
            Some(Step::Week) => return format!("the week of {}", date(day)),
            Some(Step::Weekday) => return day.format("%A").to_string(),
            Some(Step::Month) => Period::month(day.year(), day.month()),
            Some(Step::Quarter) => Period::quarter(day.year(), day.quarter()),
            Some(Step::Year) => Period::year(day.year()),
        };
        period.map(Period::in_words).unwrap_or_default()
    }
}

/// Finds the other party in each of a bank's descriptions: its first two words that are no reference, month or way of
/// paying. A party is named by the words that all its descriptions start with.
fn parties_in(descriptions: &Dictionary) -> (Vec<u32>, Dictionary) {
    let is_noise = |word: &&str| word.contains(|it: char| it.is_ascii_digit()) || WORDS.values.noise.is(&[plain(word)]);
    let (mut places, mut names): (HashMap<String, u32>, Vec<Vec<&str>>) = Default::default();
    let mut parties = Vec::with_capacity(descriptions.len());
    for description in descriptions.iter() {
        let words = description.split([' ', '*', '/', '#', ':', ',', '.', '-']).filter(|word| !word.is_empty());
        let mut words: Vec<_> = words.skip_while(is_noise).take_while(|word| !is_noise(word)).collect();
        if words.is_empty() {
            words.push(description);
        }
        let place = *places.entry(words[..words.len().min(2)].join(" ").to_lowercase()).or_insert(names.len() as u32);
        match names.get_mut(place as usize) {
            Some(name) => {
                name.truncate(name.iter().zip(&words).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count().max(1))
            }
            None => names.push(words),
        }
        parties.push(place);
    }
    let mut texts = Dictionary::default();
    names.iter().for_each(|name| _ = texts.push(&name.join(" ")));
    (parties, texts)
}
