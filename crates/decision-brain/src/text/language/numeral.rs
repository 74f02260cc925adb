//! Reads a bare number, in digits with any usual separators or in words.

use schemars::JsonSchema;
use serde::Deserialize;

use super::token::{Token, word_at};

/// Which mark stands before the decimals in a table's figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(not(feature = "files"), allow(unreachable_pub))]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

impl DecimalMark {
    /// The mark that this numeral proves to be in use, if it proves one.
    pub(crate) fn shown_by(numeral: &str) -> Option<Self> {
        let last = numeral.rfind(['.', ','])?;
        let (own, other) =
            if numeral[last..].starts_with('.') { (Self::Point, Self::Comma) } else { (Self::Comma, Self::Point) };
        let whole = &numeral[..last];
        if whole.contains(&numeral[last..=last]) {
            return Some(other);
        }
        let could_group = numeral.len() - last == 4 && whole.len() <= 3 && whole != "0";
        (!could_group).then_some(own)
    }
}

/// A numeral's value, and the size of its last digit. Versions and dates such as "2.4.0" have none.
pub(super) fn read_digits(numeral: &str, usual_mark: DecimalMark) -> Option<(f64, f64)> {
    let mark = if DecimalMark::shown_by(numeral).unwrap_or(usual_mark) == DecimalMark::Point { '.' } else { ',' };
    let (whole, fraction) = numeral.rsplit_once(mark).unwrap_or((numeral, ""));
    let groups: Vec<&str> = whole.split(|letter: char| !letter.is_ascii_digit()).collect();
    let is_well_grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            first.len() <= 3 && last.len() == 3 && middle.iter().all(|group| (2..=3).contains(&group.len()))
        }
        _ => true,
    };
    if !is_well_grouped || numeral.len() > 30 {
        return None;
    }
    Some((format!("{}.{fraction}0", groups.concat()).parse().ok()?, 0.1f64.powi(fraction.len() as i32)))
}

/// A number below a thousand in words: its value, the size of its last digit, and where it ends.
pub(super) fn read_words(tokens: &[Token], start: usize) -> Option<(f64, f64, usize)> {
    let word = |index| word_at(tokens, index);
    let counts_one = |next: &str| matches!(next, "hundred" | "thousand" | "million" | "billion" | "dozen" | "year");
    let (mut number, mut end) = match word(start) {
        "half" if word(start + 1) == "a" && counts_one(word(start + 2)) => return Some((0.5, 0.1, start + 2)),
        "a" if counts_one(word(start + 1)) => (1.0, start + 1),
        _ => below_hundred(tokens, start)?,
    };
    if word(end) == "dozen" {
        return Some((number * 12.0, 1.0, end + 1));
    }
    if word(end) == "hundred" {
        let rest = below_hundred(tokens, end + 1 + usize::from(word(end + 1) == "and"));
        (number, end) = rest.map_or((number * 100.0, end + 1), |(rest, end)| (number * 100.0 + rest, end));
    }
    let mut step = 1.0;
    if word(end) == "point" && small_number(word(end + 1)).is_some_and(|digit| digit < 10.0) {
        end += 1;
        while let Some(digit) = small_number(word(end)).filter(|&digit| digit < 10.0 && step > 1e-4) {
            step /= 10.0;
            number += digit * step;
            end += 1;
        }
    }
    Some((number, step, end))
}

fn below_hundred(tokens: &[Token], start: usize) -> Option<(f64, usize)> {
    let first = small_number(word_at(tokens, start))?;
    match small_number(word_at(tokens, start + 1)) {
        Some(ones) if first >= 20.0 && ones < 10.0 => Some((first + ones, start + 2)),
        _ => Some((first, start + 1)),
    }
}

fn small_number(word: &str) -> Option<f64> {
    const ONES: [&str; 20] = [
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "thirteen",
        "fourteen",
        "fifteen",
        "sixteen",
        "seventeen",
        "eighteen",
        "nineteen",
    ];
    const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
    if !word.starts_with(['z', 'o', 't', 'f', 's', 'e', 'n']) {
        return None;
    }
    let tens = || TENS.iter().position(|&name| name == word).map(|index| index * 10 + 20);
    ONES.iter().position(|&name| name == word).or_else(tens).map(|number| number as f64)
}
