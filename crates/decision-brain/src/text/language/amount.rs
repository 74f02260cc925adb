//! Finds amounts: numbers with their sign, scale and unit, such as `-$1.2M`, `1,2 Mio. €` or "eighteen months".

use std::ops::Range;

use super::numeral::{DecimalMark, read_digits, read_words};
use super::token::{Kind, Token, word_at};

/// One stated number.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Amount {
    /// Its tokens.
    pub range: Range<usize>,
    pub number: f64,
    /// The numeral before any scale word or change of unit: 2 for "two years".
    pub face: f64,
    /// Half of its last stated digit.
    pub rounding: f64,
    pub unit: Unit,
    /// What a word such as "million" multiplied it by, or 1.
    pub scale: f64,
    /// Whether "to", a dash or "between … and" joins it to the next amount, which is of the same unit.
    pub opens_range: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    /// An ISO code.
    Currency(&'static str),
    Percent,
    /// Years, quarters and weeks are turned into months.
    Months,
    /// Hours, basis points, multiples and the like, which no predicate takes.
    Other,
    Bare,
}

impl Amount {
    /// The amount under a header such as "in thousands".
    pub(crate) fn scaled(&self, scale: f64) -> Self {
        Self { number: tidy(self.number * scale), rounding: self.rounding * scale, scale, ..self.clone() }
    }
}

impl Unit {
    /// The name used in a fact's value.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Currency(code) => code,
            Self::Percent => "percent",
            Self::Months => "months",
            Self::Other | Self::Bare => "count",
        }
    }
}

/// Every amount in the tokens, in order.
pub(crate) fn amounts(tokens: &[Token], mark: DecimalMark) -> Vec<Amount> {
    let mut found: Vec<Amount> = Vec::new();
    let mut index = 0;
    while index < tokens.len() {
        let Some(mut amount) = amount_at(tokens, index, mark) else {
            index += 1;
            continue;
        };
        let previous = found.last_mut();
        if previous.as_ref().is_none_or(|previous| previous.range.end + 1 != index || !tokens[index - 1].is_attached) {
            take_sign(tokens, &mut amount);
        }
        if let Some(previous) = previous {
            join_range(tokens, previous, &mut amount);
        }
        index = amount.range.end;
        found.push(amount);
    }
    found
}

/// The ISO code of a currency's sign, code or name.
pub(crate) fn currency_of(word: &str) -> Option<&'static str> {
    Some(match word {
        "$" | "usd" | "dollar" | "dollars" | "bucks" => "USD",
        "€" | "eur" | "euro" | "euros" => "EUR",
        "£" | "gbp" | "pounds" => "GBP",
        "¥" | "jpy" | "yen" => "JPY",
        "₹" | "inr" | "rupees" => "INR",
        "chf" | "francs" => "CHF",
        "cny" | "rmb" | "yuan" => "CNY",
        "cad" => "CAD",
        "aud" => "AUD",
        "nzd" => "NZD",
        "sgd" => "SGD",
        "hkd" => "HKD",
        "sek" => "SEK",
        "nok" => "NOK",
        "dkk" => "DKK",
        "pln" => "PLN",
        "brl" => "BRL",
        "mxn" => "MXN",
        "zar" => "ZAR",
        _ => return None,
    })
}

/// What a word such as "million" or "k" multiplies by.
pub(crate) fn scale_of(word: &str) -> Option<f64> {
    Some(match word {
        "k" | "thousand" | "thousands" | "grand" | "tsd" => 1e3,
        "lakh" | "lakhs" => 1e5,
        "m" | "mm" | "mn" | "mil" | "mln" | "mio" | "million" | "millions" | "millionen" => 1e6,
        "crore" | "crores" => 1e7,
        "b" | "bn" | "bln" | "mrd" | "billion" | "billions" | "milliarden" => 1e9,
        "trillion" | "tn" => 1e12,
        _ => return None,
    })
}

fn amount_at(tokens: &[Token], start: usize, mark: DecimalMark) -> Option<Amount> {
    let word = |index| word_at(tokens, index);
    let (currency, mut at) = leading_currency(tokens, start).map_or((None, start), |(code, end)| (Some(code), end));
    let is_negative = currency.is_some() && matches!(word(at), "-" | "(") && tokens.get(at + 1)?.is_attached;
    let is_bracketed = is_negative && word(at) == "(";
    at += usize::from(is_negative);
    let (mut face, mut step, mut end) = match tokens.get(at)?.kind {
        Kind::Numeral => digits_at(tokens, at, currency, mark)?,
        Kind::Word => read_words(tokens, at)?,
        Kind::Mark => return None,
    };
    let and_a_half = |index| [word(index), word(index + 1), word(index + 2)] == ["and", "a", "half"];
    if and_a_half(end) {
        (face, step, end) = (face + 0.5, 0.1, end + 3);
    }
    end += usize::from(is_bracketed && word(end) == ")");
    let scale = scale_of(word(end)).unwrap_or(1.0);
    if scale > 1.0 {
        end += 1 + usize::from(matches!(word(end), "mio" | "mrd" | "tsd") && word(end + 1) == ".");
    }
    let (unit, factor, length) = match (currency, trailing_unit(tokens, end)) {
        (Some("USD"), Some(named @ (Unit::Currency(_), ..))) if tokens[end].kind == Kind::Word => named,
        (Some(code), _) => (Unit::Currency(code), 1.0, 0),
        (None, Some(unit)) => unit,
        (None, None) => (Unit::Bare, 1.0, 0),
    };
    end += length;
    if unit == Unit::Months && and_a_half(end) {
        (face, step, end) = (face + 0.5, 0.1, end + 3);
    }
    // "2nd", "10x" and "3PL" are not amounts.
    if tokens.get(end).is_some_and(|next| next.is_attached && next.kind == Kind::Word && next.word != "'s") {
        return None;
    }
    let size = if factor < 1.0 { (face * factor * 10.0).round() / 10.0 } else { tidy(face * scale * factor) };
    let number = if is_negative { -size } else { size };
    let rounding = tidy(step * scale * factor / 2.0);
    Some(Amount { range: start..end, number, face, rounding, unit, scale, opens_range: false })
}

/// Drops the noise of binary fractions, so that 1.1 million is exactly 1,100,000.
fn tidy(number: f64) -> f64 {
    if number > 1e9 { number.round() } else { (number * 1e6).round() / 1e6 }
}

fn leading_currency(tokens: &[Token], start: usize) -> Option<(&'static str, usize)> {
    let (first, second) = (word_at(tokens, start), word_at(tokens, start + 1));
    if second == "$" && tokens[start + 1].is_attached {
        let dollars = [("us", "USD"), ("c", "CAD"), ("ca", "CAD"), ("a", "AUD"), ("au", "AUD"), ("nz", "NZD")];
        let more = [("s", "SGD"), ("hk", "HKD"), ("r", "BRL")];
        if let Some((_, code)) = dollars.into_iter().chain(more).find(|(prefix, _)| *prefix == first) {
            return Some((code, start + 2));
        }
    }
    let code = currency_of(first).filter(|_| first.len() <= 3)?;
    Some((code, start + 1 + usize::from(tokens[start].kind == Kind::Word && matches!(second, "$" | "€" | "£"))))
}

fn digits_at(tokens: &[Token], at: usize, currency: Option<&str>, mark: DecimalMark) -> Option<(f64, f64, usize)> {
    // Spaces group thousands ("1 200 000 €") only where the run cannot be two numbers.
    let is_group = |index: usize| {
        let digits = word_at(tokens, index).bytes().take_while(u8::is_ascii_digit).count();
        digits == 3 && tokens[index].start == tokens[index - 1].end + 1
    };
    let run_end = (at + 1..at + 5).find(|&index| !is_group(index)).unwrap_or(at + 1);
    let is_one_number =
        currency.is_some() || currency_of(word_at(tokens, run_end)).is_some() || run_end - at == tokens.len();
    let end = if is_one_number && tokens[at].word.bytes().all(|byte| byte.is_ascii_digit()) { run_end } else { at + 1 };
    let numeral = tokens[at..end].iter().map(|token| &*token.word).collect::<Vec<_>>().join(" ");
    // Nobody prices in thousandths of a euro, so "1.200 €" is twelve hundred.
    let next = word_at(tokens, end);
    let is_whole_euros = currency.or(currency_of(next)) == Some("EUR") && scale_of(next).is_none();
    let is_german_scale = matches!(next, "mio" | "mrd" | "millionen" | "milliarden");
    let mark = match (is_whole_euros, numeral.contains('.')) {
        (true, true) => DecimalMark::Comma,
        _ if is_german_scale => DecimalMark::Comma,
        _ => mark,
    };
    let (number, step) = read_digits(&numeral, mark)?;
    Some((number, step, end))
}

/// The unit after a number, what it multiplies by, and its length in tokens.
fn trailing_unit(tokens: &[Token], at: usize) -> Option<(Unit, f64, usize)> {
    let (word, next) = (word_at(tokens, at), word_at(tokens, at + 1));
    Some(match word {
        "%" | "percent" | "pct" => (Unit::Percent, 1.0, 1),
        "per" if next == "cent" => (Unit::Percent, 1.0, 2),
        "more" | "+" if next == "months" => (Unit::Months, 1.0, 2),
        "month" | "months" | "mo" | "mos" | "mths" => (Unit::Months, 1.0, 1),
        "year" | "years" | "yr" | "yrs" => (Unit::Months, 12.0, 1),
        "quarters" => (Unit::Months, 3.0, 1),
        "week" | "weeks" => (Unit::Months, 12.0 / 52.0, 1),
        "basis" | "percentage" if next.starts_with("point") => (Unit::Other, 1.0, 2),
        "bps" | "bp" | "pp" | "pts" | "points" | "x" | "times" | "day" | "days" | "hour" | "hours" | "minutes"
        | "seconds" | "cents" => (Unit::Other, 1.0, 1),
        // In "2021 $5M" the sign belongs to what follows.
        _ if tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Numeral) => return None,
        _ => (Unit::Currency(currency_of(word)?), 1.0, 1),
    })
}

fn take_sign(tokens: &[Token], amount: &mut Amount) {
    let Some(before) = amount.range.start.checked_sub(1) else { return };
    let follows_word = tokens[before].is_attached && tokens[before - 1].kind != Kind::Mark;
    let is_dash = tokens[before].word == "-" && tokens[before + 1].is_attached && !follows_word;
    if is_dash || matches!(&*tokens[before].word, "minus" | "negative") {
        amount.number = -amount.number.abs();
        amount.range.start = before;
    }
}

/// Marks "$4.9 to $5.1 billion" or "10-20k" as a range, and gives each end the scale and unit that only one states.
fn join_range(tokens: &[Token], low: &mut Amount, high: &mut Amount) {
    let is_joined = match word_at(tokens, low.range.end) {
        "to" | "-" => true,
        "or" => low.unit == Unit::Bare,
        "and" => (1..=2).any(|back| word_at(tokens, low.range.start.wrapping_sub(back)) == "between"),
        _ => false,
    };
    if !is_joined || low.range.end + 1 != high.range.start {
        return;
    }
    if low.unit == Unit::Bare && low.face < high.face && low.scale == 1.0 && high.face > 0.0 {
        let factor = high.number.abs() / high.face;
        (low.number, low.rounding) = (tidy(low.number * factor), low.rounding * factor);
        (low.unit, low.scale) = (high.unit, high.scale);
    } else if matches!(low.unit, Unit::Currency(_)) && (high.unit == Unit::Bare || high.unit == low.unit) {
        high.unit = low.unit;
        if low.scale == 1.0 && low.face <= high.face {
            (low.number, low.rounding) = (tidy(low.number * high.scale), low.rounding * high.scale);
            low.scale = high.scale;
        }
    }
    low.opens_range = low.unit == high.unit;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::language::tokenize;

    #[test]
    fn amounts_are_read_however_they_are_written() {
        for (text, expected) in [
            ("$1.2M", "1200000 USD"),
            ("1,2 Mio. €", "1200000 EUR"),
            ("1.234,56 €", "1234.56 EUR"),
            ("€1.200", "1200 EUR"),
            ("€1,200", "1200 EUR"),
            ("1 200 000 €", "1200000 EUR"),
            ("CHF 1'200", "1200 CHF"),
            ("USD $266,238", "266238 USD"),
            ("C$5k", "5000 CAD"),
            ("$5k CAD", "5000 CAD"),
            ("₹1,20,000", "120000 INR"),
            ("$3.515 billion", "3515000000 USD"),
            ("-$3,043.34", "-3043.34 USD"),
            ("$(1.5) million", "-1500000 USD"),
            ("eighteen months", "18 months"),
            ("a year and a half", "18 months"),
            ("two and a half years", "30 months"),
            ("half a million dollars", "500000 USD"),
            ("one point two million", "1200000 count"),
            ("two hundred and fifty thousand euros", "250000 EUR"),
            ("$10-20k", "10000 USD to 20000 USD"),
            ("12 to 15 months", "12 months to 15 months"),
            ("between $4.9 and $5.1 billion", "4900000000 USD to 5100000000 USD"),
            ("$900 to $1.2k", "900 USD to 1200 USD"),
            ("5% to $2M", "5 percent 2000000 USD"),
            ("version 2.4.0, the 2nd", ""),
        ] {
            let found = amounts(&tokenize(text, 0..text.len()), DecimalMark::Point).into_iter().map(|amount| {
                format!("{} {}{}", amount.number, amount.unit.name(), if amount.opens_range { " to" } else { "" })
            });
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }
}
