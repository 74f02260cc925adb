//! Reads what words such as "($000s)", "in € millions" or "%" say of the numbers that they govern.

use regex::regex;

use crate::text::language::{Kind, Token, currency_of, scale_of, tokenize};

const MAX_BYTES: usize = 300;

/// A scale and a unit, either of which may be left open.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Notation {
    pub scale: Option<f64>,
    pub unit: Option<&'static str>,
    /// The scale of numbers of shares, where it differs.
    pub share_scale: Option<f64>,
}

impl Notation {
    /// The notation in a label or a header.
    pub(crate) fn of(text: &str) -> Self {
        let lower = text[..text.floor_char_boundary(MAX_BYTES)].to_lowercase();
        let lower = regex!(r"per[- ](?:common |ordinary )?share").replace_all(&lower, "each");
        let lower = regex!(r"\bin(thousands|millions)").replace_all(&lower, "in $1");
        let mut notation = Self::default();
        let of_shares = regex!(
            r"(?x) (and\x20)?\bshares?(?:\x20data|\x20amounts
            |\x20counts?)?,?(?:\x20which)?(?:\x20are)?(?:\x20[a-z]+ed)?\x20in\x20(thousands
            |millions)"
        );
        let mut rest = lower.to_string();
        if let Some(found) = of_shares.captures(&lower) {
            notation.share_scale = scale_of(&found[2]);
            if found.get(1).is_none() {
                rest = lower.replace(&found[0], "");
            }
        }
        let (rule, exceptions) = rest.split_once("except").unwrap_or((&rest, ""));
        if exceptions.contains("share") {
            notation.share_scale = notation.share_scale.or(Some(1.0));
        }
        let tokens = tokenize(rule, 0..rule.len());
        (0..tokens.len()).fold(notation, |notation, index| notation.or(word(&tokens, index)))
    }

    /// The notation that a sentence gives to a table, which "millions of users" or "$5 million" does not.
    pub(super) fn in_prose(text: &str) -> Self {
        if !["housand", "illion", "HOUSAND", "ILLION", "000", "crore", "lakh"].iter().any(|word| text.contains(word)) {
            return Self::default();
        }
        let lower = text.to_lowercase();
        let stated = regex!(
            r"(?x) \( [^()0-9]{0,60}
              (?: thousands|millions|billions|crores?|lakhs?|[$€£'’]\x20?(?:000|million|thousand)|\b000s )
                      [^()]{0,160} \)
            | (?: ^ | \b(?:amounts?|dollars|figures|numbers|values|expressed|stated|presented|reported|shown|table)\b
                      [^.0-9]{0,30} | \p{Sc}\x20? | ,\x20 )
              \bin\x20(?:\p{Sc}\x20?|[a-z]{3}\x20)?(?:thousands|millions|billions)
              (?: \x20of\x20[a-z.\x20]{0,12}(?:dollars|euros?|pounds|yen|francs|\p{Sc})
                | \x20?(?:[,.:;]|$) | \x20(?:except|unless|for|as) ) [^.:;]{0,120}"
        );
        stated.find_iter(&lower).fold(Self::default(), |notation, found| notation.or(Self::of(found.as_str())))
    }

    /// This notation, with its gaps filled from a wider one.
    pub(super) fn or(self, wider: Self) -> Self {
        Self {
            scale: self.scale.or(wider.scale),
            unit: self.unit.or(wider.unit),
            share_scale: self.share_scale.or(wider.share_scale),
        }
    }

    pub(crate) fn currency(self) -> Option<&'static str> {
        self.unit.filter(|unit| super::written::is_currency(unit))
    }
}

fn word(tokens: &[Token], index: usize) -> Notation {
    let at = |index: usize| tokens.get(index).map_or("", |token| &token.word);
    let (before, word, next) = (at(index.wrapping_sub(1)), at(index), at(index + 1));
    let is_number = |index: usize| {
        tokens.get(index).is_some_and(|token| token.kind == Kind::Numeral)
            && !matches!(at(index), "000" | "1,000")
            && !at(index).parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    };
    let scaled = |scale: f64, unit| Notation { scale: Some(scale), unit, share_scale: None };
    let unit = |unit| Notation { unit: Some(unit), ..Notation::default() };
    if is_number(index.wrapping_sub(1)) || currency_of(word).is_some() && is_number(index + 1) {
        return Notation::default();
    }
    let follows_unit = matches!(before, "" | "(" | "in" | "'" | ",") || currency_of(before).is_some();
    let dollars =
        [("canadian", "CAD"), ("c", "CAD"), ("australian", "AUD"), ("a", "AUD"), ("au", "AUD"), ("nz", "NZD")];
    let more = [("hk", "HKD"), ("s", "SGD"), ("singapore", "SGD")];
    let country = dollars.into_iter().chain(more).find(|(name, _)| *name == before).map(|(_, code)| code);
    // "RMB'Million" and "EURm" are one word each.
    let glued = || {
        let (code, rest) = word.split_at_checked(3)?;
        Some(scaled(scale_of(rest.trim_start_matches('\''))?, Some(currency_of(code)?)))
    };
    match word {
        "000" => scaled(1e3, None),
        "1,000" if follows_unit && (next == ")" || currency_of(next).is_some()) => scaled(1e3, None),
        "teur" | "keur" => scaled(1e3, Some("EUR")),
        "meur" => scaled(1e6, Some("EUR")),
        "kusd" => scaled(1e3, Some("USD")),
        "musd" => scaled(1e6, Some("USD")),
        "%" | "percent" | "percentage" | "percentages" | "pct" => unit("percent"),
        "#" | "number" | "count" if follows_unit => unit("count"),
        "months" if follows_unit => unit("months"),
        "years" if follows_unit => unit("years"),
        "days" if follows_unit => unit("days"),
        "cents" if follows_unit => unit("cents"),
        "pence" if follows_unit => unit("pence"),
        "bps" if follows_unit => unit("basis points"),
        "grand" => Notation::default(),
        _ => glued().unwrap_or_else(|| Notation {
            scale: scale_of(word).filter(|_| word.len() > 3 || follows_unit || currency_of(next).is_some()),
            unit: currency_of(word).map(|code| country.filter(|_| code == "USD").unwrap_or(code)),
            share_scale: None,
        }),
    }
}
