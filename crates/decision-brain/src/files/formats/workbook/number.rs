//! Writes a number as its cell shows it: in that scale and with that sign, currency or unit, but with all its digits.

use std::collections::HashMap;

use calamine::{ExcelDateTime, ExcelDateTimeType};
use chrono::{NaiveDateTime, NaiveTime};
use regex::regex;
use ssfmt::{FormatOptions, NumberFormat};

use crate::files::table;

/// How Excel shows the cells of one style.
#[derive(Clone, Default)]
pub(in crate::files) struct Style {
    /// Nothing, for a plain number.
    format: Option<NumberFormat>,
    /// The format without its quoted words, escapes and bracketed parts, in lower case.
    placeholders: String,
    is_duration: bool,
    pub is_struck: bool,
}

impl Style {
    /// `declared` has the formats that the workbook spells out, by their number.
    pub(super) fn new(format: u32, declared: &HashMap<u32, String>, is_struck: bool) -> Self {
        let built_in = || match format {
            5..=8 | 42 | 44 => Some("\"$\"#,##0"),
            27..=31 | 34..=36 | 50..=58 => Some("yyyy-mm-dd"),
            _ => ssfmt::format_code_from_id(format),
        };
        Self::of_code(declared.get(&format).map(String::as_str).or_else(built_in).unwrap_or_default(), is_struck)
    }

    pub(in crate::files) fn of_code(code: &str, is_struck: bool) -> Self {
        // Excel's own limit is 255.
        let code = Some(code)
            .filter(|code| code.len() <= 1000 && !code.eq_ignore_ascii_case("general") && *code != "@")
            .unwrap_or_default();
        Self {
            format: NumberFormat::parse(code).ok().filter(|_| !code.is_empty()),
            placeholders: regex!(r#""[^"]*"|\[[^\]]*\]|[\\_*]."#).replace_all(code, "").to_lowercase(),
            is_duration: regex!(r"(?i)\[(?:h+|m+|s+)\]").is_match(code),
            is_struck,
        }
    }

    pub(in crate::files) fn show(&self, value: f64, counts_from_1904: bool) -> String {
        let Some(format) = &self.format else { return signed(value, "", "") };
        if self.is_duration {
            return format!("{:.2} hours", value * 24.0);
        }
        if format.is_date_format() {
            let moment = ExcelDateTime::new(value, ExcelDateTimeType::DateTime, counts_from_1904).as_datetime();
            let has = |letter| self.placeholders.contains(letter);
            return moment.map_or_else(String::new, |moment| {
                match (has('y'), has('m'), has('d'), has('h') || has('s')) {
                    (false, _, false, true) => moment.format("%H:%M").to_string(),
                    (true, false, false, _) => moment.format("%Y").to_string(),
                    (_, _, false, _) => moment.format("%Y-%m").to_string(),
                    (_, _, true, false) => moment.date().to_string(),
                    _ => day_and_time(moment),
                }
            });
        }
        let render = |value| format.format(value, &FormatOptions::default());
        let shown = render(value);
        // The power of ten between a value and its digits. One that is rounded to 0 does not tell.
        let shift_of = |value: f64, shown: &str| {
            let digits: f64 = parts(shown)?[1].replace([',', ' '], "").parse().ok()?;
            (digits > 0.0 && value != 0.0).then(|| (digits / value.abs()).log10().round() as i32)
        };
        let large = 1e14_f64.copysign(value);
        let shift =
            shift_of(value, &shown).or_else(|| shift_of(large, &render(large)).filter(|_| !format.has_condition()));
        if self.placeholders.contains(['/', 'e']) && !self.placeholders.contains("general") {
            return signed(value, "", "");
        }
        figure(value, shift.unwrap_or(0), &shown)
    }
}

pub(super) fn day_and_time(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN {
        moment.date().to_string()
    } else {
        moment.format("%Y-%m-%d %H:%M").to_string()
    }
}

/// The value times ten to the power of `shift`, with what stands around the digits that are `shown`.
pub(super) fn figure(value: f64, shift: i32, shown: &str) -> String {
    let Some([before, digits, after]) = parts(shown) else {
        // Accounts show nothing as a dash. Anything else is words, a code or a telephone number.
        let is_dash = value == 0.0 && shown.contains(['-', '–', '—']) && !shown.contains(char::is_alphanumeric);
        return if is_dash { "0".to_owned() } else { shown.to_owned() };
    };
    if digits.starts_with('0') && digits[1..].starts_with(|letter: char| letter.is_ascii_digit()) {
        return shown.to_owned();
    }
    let is_sign = |letter: char| matches!(letter, '-' | '−' | '+' | '(' | ')' | '▲' | '▼');
    let is_negative =
        value < 0.0 || before.contains(['-', '−']) && !before.contains(char::is_alphabetic) || before.contains('(');
    let (before, after) = (before.replace(is_sign, ""), after.replace(is_sign, ""));
    let scaled = (value * 10_f64.powi(shift)).abs() * if is_negative { -1.0 } else { 1.0 };
    let is_code = |word: &str| regex!(r"^(?:[A-Z]{3}|[Kk]r\.?|zł|Kč|Ft|Fr\.?)$").is_match(word);
    match (before.trim(), after.trim().char_indices().next_back()) {
        (code, _) if is_code(code) => signed(scaled, "", &format!("{} {code}", after.trim())),
        ("", Some((at, sign @ ('$' | '€' | '£' | '¥')))) if after.trim()[..at].trim().len() < 2 => {
            signed(scaled, &sign.to_string(), after.trim()[..at].trim())
        }
        (word, _) => {
            let before = if word.ends_with(char::is_alphabetic) { before.trim_start() } else { word };
            let is_word = after.trim().len() > 1 && after.trim().starts_with(char::is_alphabetic);
            signed(scaled, before, &format!("{}{}", if is_word { " " } else { "" }, after.trim()))
        }
    }
}

/// What stands before the digits, the digits, and what stands after them.
fn parts(shown: &str) -> Option<[&str; 3]> {
    Some(regex!(r"^([^0-9]*?)(\.?[0-9](?:[0-9.,'’\s]*[0-9])?)\.?([^0-9]*)$").captures(shown)?.extract().1)
}

/// With all its digits, less the noise of binary fractions.
pub(super) fn signed(value: f64, before: &str, after: &str) -> String {
    let digits = match value.abs() {
        whole if whole.fract() == 0.0 => whole.to_string(),
        size => table::unambiguous(format!("{size:.13e}").parse().unwrap_or(size).to_string()),
    };
    format!("{}{before}{digits}{after}", if value < 0.0 { "-" } else { "" })
}
