//! Reads the number in one cell as it is written, before any header has its say.

use regex::regex;
use rust_decimal::Decimal;

use crate::text::language::{Amount, DecimalMark, Kind, Unit, amounts, currency_of, patterns, tokenize};
use crate::vocabulary::word_list;

const MAX_CELL_BYTES: usize = 200;
/// A longer number is a code, and a column of them could not be added up.
const MAX_NUMBER: f64 = 1e18;

patterns! {
    pub(crate) ROUGHLY = word_list("link", "roughly");
}

/// A cell's number or range.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Written {
    /// With its sign and as many decimals as it shows.
    pub number: Decimal,
    pub max: Option<Decimal>,
    /// What a suffix such as "k" multiplies it by.
    pub scale: Option<Decimal>,
    pub unit: Option<&'static str>,
    /// Whether it is a dash, or a word that stands for zero.
    pub is_nil: bool,
    /// Whether it could be a year as well.
    pub is_like_year: bool,
}

impl Written {
    pub(super) fn of(text: &str, mark: DecimalMark) -> Option<Self> {
        if !text.contains(|letter: char| letter.is_ascii_digit()) {
            return nil(text);
        }
        let (low, high) = lone_amount(text, mark)?;
        let unit = match low.unit {
            Unit::Bare => None,
            Unit::Months | Unit::Other => Some(other_unit(text)?),
            unit => Some(unit.name()),
        };
        // Only the high end of "$10-12k" may have had its scale written.
        let shown = |amount: &Amount| {
            let factor = if amount.face == 0.0 { 1.0 } else { amount.number.abs() / amount.face };
            let mut number: Decimal = Some(amount.face).filter(|face| *face < MAX_NUMBER)?.to_string().parse().ok()?;
            number.rescale(number.scale().max((-(amount.rounding * 2.0 / factor).log10()).round().min(9.0) as u32));
            Some(if amount.number < 0.0 { -number } else { number })
        };
        let scale = high.as_ref().map_or(low.scale, |high| high.scale.min(low.scale));
        let in_scale = |amount: &Amount| shown(amount)?.checked_mul(Decimal::from((amount.scale / scale) as u64));
        Some(Self {
            number: in_scale(&low)?,
            max: high.as_ref().and_then(in_scale),
            scale: (scale > 1.0).then(|| Decimal::from(scale as u64)),
            unit,
            is_nil: false,
            is_like_year: regex!(r"^(?:19|20)[0-9]{2}(?: ?[-–] ?(?:19|20)?[0-9]{2}| ?[bB]| \(.*)?$").is_match(text),
        })
    }

    /// Half of its last digit.
    pub(super) fn rounding(&self) -> Decimal {
        if self.is_nil { Decimal::ZERO } else { Decimal::new(5, self.number.scale().min(20) + 1) }
    }

    pub(super) fn is_percent(&self) -> bool {
        self.unit == Some("percent")
    }

    pub(super) fn currency(&self) -> Option<&'static str> {
        self.unit.filter(|unit| is_currency(unit))
    }
}

pub(super) fn is_currency(unit: &str) -> bool {
    unit.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Whether a cell says that it has no figure, which is not to say that the figure is zero.
pub(super) fn is_missing(text: &str) -> bool {
    regex!(r"^(?:[nN][/.]? ?[aAmM]\.?|[tT][bB][dDcC]|NaN|\*+|#[A-Z/0]+[!?]?|\?)$").is_match(text)
}

/// The amount or range that is all of a text, apart from a remark in brackets. One in brackets is negative.
pub(crate) fn lone_amount(text: &str, mark: DecimalMark) -> Option<(Amount, Option<Amount>)> {
    if text.len() > MAX_CELL_BYTES || !text.contains(|letter: char| letter.is_ascii_digit()) {
        return None;
    }
    let (text, is_negative) = without_sign(text.trim());
    let tokens = tokenize(&text, 0..text.len());
    let word = |index: usize| tokens.get(index).map_or("", |token| &token.word);
    let mut found = amounts(&tokens, mark).into_iter();
    let mut low = found.next()?;
    let mut high = found.next().filter(|high| low.opens_range && high.number.abs() > low.number.abs());
    let (start, end) = (low.range.start, high.as_ref().unwrap_or(&low).range.end);
    let opens_well = start == 0 || ROUGHLY.matches_all(&tokens, 0..start);
    let is_monthly = matches!((word(end), word(end + 1)), ("/" | "per" | "a", "mo" | "month"));
    let ends_well = is_monthly
        || word(end) == "("
        || tokens[end..].iter().all(|token| token.kind == Kind::Mark && currency_of(&token.word).is_none());
    if is_negative {
        low.number = -low.number.abs();
        high = high.filter(|high| high.number > low.number);
    }
    (opens_well && ends_well).then_some((low, high))
}

/// Takes off the brackets of "$(1.5)" and "(13)%", or a sign at the start.
fn without_sign(text: &str) -> (String, bool) {
    if text.contains('(')
        && let Some(found) = regex!(r"^([^0-9(]{0,5})\(([^()]*[0-9][^()]*)\)(.*)$").captures(text)
    {
        return (format!("{}{}{}", &found[1], found[2].trim(), &found[3]), true);
    }
    match text.strip_prefix(['-', '−', '–', '+']) {
        Some(rest) => (rest.trim_start().to_owned(), !text.starts_with('+')),
        None => (text.to_owned(), false),
    }
}

fn nil(text: &str) -> Option<Written> {
    let found = regex!(r"^(?:(\p{Sc}) ?)?(?:[-‐‑‒–—―−]{1,3}|[nN]il|NIL|[nN]one)(?: ?(%))?$").captures(text)?;
    let unit = found.get(2).map(|_| "percent").or_else(|| currency_of(found.get(1)?.as_str()));
    Some(Written { number: Decimal::ZERO, max: None, scale: None, unit, is_nil: true, is_like_year: false })
}

/// A length of time or a ratio keeps the unit that it is written in.
fn other_unit(text: &str) -> Option<&'static str> {
    const UNITS: [(&str, &str); 16] = [
        ("year", "years"),
        ("yr", "years"),
        ("quarter", "quarters"),
        ("mo", "months"),
        ("mth", "months"),
        ("week", "weeks"),
        ("day", "days"),
        ("hour", "hours"),
        ("minute", "minutes"),
        ("second", "seconds"),
        ("bp", "basis points"),
        ("basis", "basis points"),
        ("p", "points"),
        ("cent", "cents"),
        ("x", "times"),
        ("times", "times"),
    ];
    let unit_of = |word: &str| UNITS.iter().find(|(start, _)| word.starts_with(start)).map(|(_, unit)| *unit);
    text.to_lowercase().split(|letter: char| !letter.is_alphabetic()).find_map(unit_of)
}
