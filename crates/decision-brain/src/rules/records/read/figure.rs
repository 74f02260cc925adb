//! Reads a cell that is one number, as banks, spreadsheets and accounting programs write them.
//!
//! It runs on millions of cells, so it makes one pass and allocates nothing.

use std::ops::Range;

use crate::domain::records::PERCENT;
use crate::text::language::{DecimalMark, currency_of};

const MAX_FIGURE_BYTES: usize = 48;

/// A number whose decimal mark may still be open.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Figure {
    /// All its digits as one number, with its sign.
    pub digits: i64,
    /// How many of them are decimals, if the mark is a point, and if it is a comma. Negative for "5k".
    pub with_point: Option<i8>,
    pub with_comma: Option<i8>,
    pub unit: Option<&'static str>,
    /// Whether "CR" or "DR" gave it its sign.
    pub has_side: bool,
    /// The bytes of its digits and marks in the cell.
    pub numeral: Range<usize>,
}

impl Figure {
    pub(super) fn parse(cell: &str) -> Option<Self> {
        let bytes = Some(cell.as_bytes()).filter(|bytes| bytes.len() <= MAX_FIGURE_BYTES)?;
        let first = bytes.iter().position(u8::is_ascii_digit)?;
        let is_bare_fraction =
            first > 0 && bytes[first - 1] == b'.' && !cell[..first - 1].ends_with(char::is_alphabetic);
        let start = first - usize::from(is_bare_fraction);
        let length = cell[start..].find(|letter| !matches!(letter, '0'..='9' | '.' | ',' | '\'' | '’' | ' '));
        let numeral = cell[start..length.map_or(cell.len(), |length| start + length)].trim_end_matches([' ', ',', '.']);
        let mut digits = numeral.bytes().filter(u8::is_ascii_digit);
        let mut figure = Self {
            digits: digits.try_fold(0_i64, |all, digit| all.checked_mul(10)?.checked_add(i64::from(digit - b'0')))?,
            with_point: decimals(numeral, '.'),
            with_comma: decimals(numeral, ','),
            unit: None,
            has_side: false,
            numeral: start..start + numeral.len(),
        };
        figure.with_point.or(figure.with_comma)?;
        let (before, after) = (&cell[..start], &cell[figure.numeral.end..]);
        // "1.200,-" is a whole sum.
        let after = [",--", ",-", ",–", ".-", ".–"].iter().find_map(|dash| after.strip_prefix(dash)).unwrap_or(after);
        let (power, after) = power_of_ten(after);
        figure.with_point = figure.with_point.map(|decimals| decimals - power);
        figure.with_comma = figure.with_comma.map(|decimals| decimals - power);
        let is_negative = figure.read_marks(before)? | figure.read_marks(after)?;
        figure.digits *= if is_negative { -1 } else { 1 };
        (before.contains('(') == after.contains(')')).then_some(figure)
    }

    /// The decimal mark that it can only have been written with.
    pub(super) fn proven_mark(&self) -> Option<DecimalMark> {
        match (self.with_point, self.with_comma) {
            (_, None) => Some(DecimalMark::Point),
            (None, _) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// How many of its digits are decimals in a column with this mark.
    pub(super) fn decimals(&self, mark: DecimalMark) -> i8 {
        let (usual, other) = (self.with_point, self.with_comma);
        if mark == DecimalMark::Point { usual.or(other) } else { other.or(usual) }.unwrap_or(0)
    }

    /// Takes the unit from what stands on one side of the digits, and says whether that makes the number negative.
    fn read_marks(&mut self, marks: &str) -> Option<bool> {
        let is_sign = |letter| matches!(letter, '-' | '−' | '–' | '(' | ')' | '+' | ' ');
        let mut is_negative = marks.contains(['-', '−', '–', '(']);
        for word in marks.split(is_sign).filter(|word| !word.is_empty()) {
            match word {
                "%" => self.unit = Some(PERCENT),
                "CR" | "Cr" | "cr" | "Cr." => self.has_side = true,
                "DR" | "Dr" | "dr" | "Dr." | "DB" | "OD" => (self.has_side, is_negative) = (true, true),
                // "$5 CAD" is in the currency that is named.
                _ => {
                    self.unit = Some(currency_named(word)?).filter(|code| *code != "USD").or(self.unit).or(Some("USD"))
                }
            }
        }
        Some(is_negative)
    }
}

/// The ISO code of a currency's sign or code.
pub(super) fn currency_named(word: &str) -> Option<&'static str> {
    match word {
        "$" | "US$" => Some("USD"),
        "C$" | "CA$" => Some("CAD"),
        "A$" | "AU$" => Some("AUD"),
        "NZ$" => Some("NZD"),
        "S$" => Some("SGD"),
        "HK$" => Some("HKD"),
        "R$" => Some("BRL"),
        "zł" => Some("PLN"),
        "Rs" | "Rs." => Some("INR"),
        _ => {
            let mut lower = [0; 3];
            let lower = lower.get_mut(..word.len())?;
            lower.copy_from_slice(word.as_bytes());
            lower.make_ascii_lowercase();
            currency_of(str::from_utf8(lower).ok()?)
        }
    }
}

/// How many digits follow `mark`, if the numeral is well formed with that as its decimal mark.
fn decimals(numeral: &str, mark: char) -> Option<i8> {
    let (whole, fraction) = numeral.split_once(mark).unwrap_or((numeral, ""));
    let mut groups = whole.split(|letter: char| !letter.is_ascii_digit());
    let first = groups.next()?;
    let is_well_grouped = groups.next_back().is_none_or(|last| {
        // Indian figures have groups of two before the last.
        let is_group = |group: &str| group.len() == 3 || group.len() == 2 && mark == '.' && whole.contains(',');
        (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3 && groups.all(is_group)
    });
    (is_well_grouped && fraction.bytes().all(|byte| byte.is_ascii_digit())).then_some(fraction.len() as i8)
}

/// The power of ten in "1.5E+04" or "20k", and what follows it.
fn power_of_ten(after: &str) -> (i8, &str) {
    if let Some(power) = after.strip_prefix(['e', 'E']).filter(|power| power.starts_with(['+', '-'])) {
        return power.parse::<i8>().ok().filter(|power| (-18..=18).contains(power)).map_or((0, after), |it| (it, ""));
    }
    let scaled = [("k", 3), ("K", 3), ("m", 6), ("M", 6), ("bn", 9)].into_iter().find_map(|(letter, power)| {
        after.strip_prefix(letter).filter(|rest| !rest.starts_with(char::is_alphabetic)).map(|rest| (power, rest))
    });
    scaled.unwrap_or((0, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_read_with_its_sign_and_unit() {
        for (cell, expected) in [
            ("1200", "1200"),
            ("-1,200.50", "-1200.5"),
            ("1.200,50 €", "1200.5 EUR"),
            ("($1,200.50)", "-1200.5 USD"),
            ("$ (12)", "-12 USD"),
            ("$-12.00", "-12 USD"),
            ("12.50-", "-12.5"),
            ("12.50 DR", "-12.5"),
            ("£12.50CR", "12.5 GBP"),
            ("CHF 1'200.-", "1200 CHF"),
            ("$5k CAD", "5000 CAD"),
            ("1 200 000", "1200000"),
            ("₹1,20,000", "120000 INR"),
            ("1.34E+04", "13400"),
            (".5", "0.5"),
            ("2,5%", "2.5 percent"),
            ("2026-03-01", ""),
            ("01.03.2026", ""),
            ("7 Eleven", ""),
            ("INV-12", ""),
            ("(555) 123", ""),
            ("10.0.0.1", ""),
            ("12:30", ""),
            ("99999999999999999999", ""),
        ] {
            let read = Figure::parse(cell).map(|figure| {
                let number = figure.digits as f64 / 10_f64.powi(figure.decimals(DecimalMark::Point).into());
                format!("{} {}", (number * 1e6).round() / 1e6, figure.unit.unwrap_or_default())
            });
            assert_eq!(read.unwrap_or_default().trim(), expected, "{cell}");
        }
    }
}
