//! Takes a header or a row's label apart: its name, its time, its notation and its scenario.

use std::rc::Rc;

use regex::regex;

use super::notation::Notation;
use super::time::TimeWords;
use crate::domain::table::Scenario;
use crate::text::language::{patterns, tokenize};
use crate::vocabulary::word_list;

const MAX_BYTES: usize = 400;

patterns! {
    TOTAL = word_list("table", "total");
    CHANGE = word_list("table", "change");
    CHANGE_OF_OTHER = word_list("table", "change_of_other");
    PERCENT = word_list("table", "percent");
    PER_UNIT = word_list("table", "per_unit");
    GOES_INTO = "numerator | used (in|for|to) | (for|in) (the)? (basic|diluted|comput*|calculat*) .. per";
    /// Beside a word for money, these make "customers" whom it is from and not what is counted.
    OF_MONEY = "from|to|by|with|for|of|on|in|-|—|:|,|accounts|transactions";
    SHARES = word_list("table", "shares");
    COUNT = word_list("table", "count");
    RATIO = word_list("table", "ratio");
    MONEY = word_list("table", "money");
}

/// What one header or label says.
#[derive(Debug, Clone, Default)]
pub(super) struct Label {
    /// As it is written.
    pub text: String,
    /// Without its notation.
    pub words: String,
    /// Without its time and scenario either.
    pub name: String,
    pub notation: Notation,
    pub time: TimeWords,
    pub scenario: Option<Scenario>,
    pub measure: Option<Measure>,
    pub is_total: bool,
    pub is_change: bool,
}

/// What kind of number a label's words call for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Percent,
    /// A price, or a sum for each share or customer.
    PerUnit,
    Shares,
    Count,
    Ratio,
    Money,
}

impl Label {
    pub(super) fn of(text: &str) -> Rc<Self> {
        let text = text[..text.floor_char_boundary(MAX_BYTES)].trim_end_matches([':', ' ']);
        let (words, notation) = without_notation(text);
        let (time, timeless) = TimeWords::take(&words);
        let tokens = tokenize(text, 0..text.len());
        let named = tokenize(&timeless, 0..timeless.len());
        let is_change = time.is_compared || CHANGE.is_in(&tokens) && !CHANGE_OF_OTHER.is_in(&tokens);
        let (scenario, name) =
            if is_change { (None, tidy(&timeless)) } else { without_scenario(&tidy(&timeless), time) };
        let worded = tokenize(&words, 0..words.len());
        // "Dividends ($4.44 per share)" has its figure per share in the label, and a sum in its cells.
        let states_price = regex!(r"[0-9] (?:par value )?per (?:common |ordinary )?share|par value").is_match(text);
        // "Shares used in earnings per share" are shares, and "Earnings per share" are not.
        let measure = [
            (PERCENT.is_in(&worded), Measure::Percent),
            (SHARES.is_in(&named), Measure::Shares),
            (
                (PER_UNIT.is_in(&worded) || text.contains("per share)")) && !GOES_INTO.is_in(&worded) && !states_price,
                Measure::PerUnit,
            ),
            (RATIO.is_in(&named), Measure::Ratio),
            (
                COUNT.is_in(&named) && (!MONEY.is_in(&named) || !OF_MONEY.is_in(&named) || named[0].word == "number"),
                Measure::Count,
            ),
            (MONEY.is_in(&named), Measure::Money),
        ];
        let measure = measure.into_iter().find_map(|(applies, measure)| applies.then_some(measure));
        let is_total = TOTAL.is_in(&named);
        Rc::new(Self {
            text: text.to_owned(),
            words: tidy(&words),
            name,
            notation,
            time,
            scenario,
            measure,
            is_total,
            is_change,
        })
    }

    /// Whether it only gives a scale or a unit.
    pub(super) fn is_notation(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether it says nothing but a time, or a part of one.
    pub(super) fn is_time(&self) -> bool {
        self.name.is_empty() && self.time != TimeWords::default()
    }

    /// Whether it is a part of a time that the years below it complete, as "Year ended June 30," is.
    pub(super) fn awaits_year(&self) -> bool {
        self.is_time() && !self.time.is_placed()
    }
}

/// The notation of some labels, of which the last is the nearest to the cell.
pub(super) fn notation_of(labels: &[Rc<Label>]) -> Notation {
    labels.iter().rev().fold(Notation::default(), |notation, label| notation.or(label.notation))
}

/// The labels' names. One whose time was not taken for the cells' keeps those words.
pub(super) fn names<'a>(labels: impl Iterator<Item = (&'a Label, bool)>) -> Vec<String> {
    let name = |(label, gives_time): (&Label, bool)| {
        if gives_time || label.time == TimeWords::default() { label.name.clone() } else { label.words.clone() }
    };
    labels.map(name).filter(|name| !name.is_empty()).collect()
}

fn without_notation(text: &str) -> (String, Notation) {
    let pieces = regex!(
        r"(?x) \( [^()]* \)
        | (?:\b(?:all\x20)?(?:amounts|dollars|figures)\x20)? (?:\bin\x20?)?
          (?: (?:\b(?:us|u\.s\.|au?|c|nz|hk|s)\x20?)?\p{Sc}
            | \b(?:usd|eur|gbp|chf|jpy|rmb|cny|inr|aud|cad|sek|nok|dkk) )
          \x20?(?:in\x20)?['’]?
          (?: 000['’]?s? | k | m[mn]? | bn? | thousands? | millions? | billions? | crores? | lakhs? )\b
        | (?:\b(?:all\x20)?(?:amounts|dollars|figures)\x20)? (?:\bin\x20?|^)(?:thousands|millions|billions)\b
          (?:\x20of\x20[a-z.\x20]{0,12}(?:dollars|euros?|pounds|\p{Sc}))?
        | ,?\x20except\x20.*$ | ['’]000s?\b | ^000s?$ | \b[tkm](?:eur|usd)\b | \b[km]\p{Sc}
        | (?:^|,?\x20in\x20|\x20) (?: (?:us|a|c)?\p{Sc} | % | \# ) $
        | (?:,?\x20in\x20|^in\x20|\x20) (?:usd|eur|gbp|chf) $
        | ,?\x20in\x20(?:months|years|days)$ | ^(?:number|cents|pence)$"
    );
    let lower = text.to_ascii_lowercase();
    let (mut words, mut notation, mut end) = (String::new(), Notation::default(), 0);
    for piece in pieces.find_iter(&lower) {
        let mut own = Notation::of(piece.as_str());
        if piece.as_str().contains(" except ") && !piece.as_str().starts_with('(') && notation.scale.is_some() {
            own.scale = notation.scale;
        }
        // "(net of $5 million)" and "(as a percentage of sales)" belong to the name.
        let is_remark = piece.as_str().starts_with('(')
            && own.scale.or(own.share_scale).is_none()
            && piece.as_str().split(' ').count() > 3;
        let has_amount = regex!(r"[1-9][0-9.,]* (?:million|billion|thousand)").is_match(piece.as_str())
            && !regex!(r"(?:19|20)[0-9]{2} ").is_match(piece.as_str());
        let is_divisor = lower[..piece.start()].trim_end().ends_with(" per");
        if own != Notation::default() && !is_remark && !has_amount && !is_divisor {
            words += &text[end..piece.start()];
            words.push(' ');
            (notation, end) = (notation.or(own), piece.end());
        }
    }
    words += &text[end..];
    (words.trim().to_owned(), notation)
}

fn without_scenario(name: &str, time: TimeWords) -> (Option<Scenario>, String) {
    let lower = name.to_ascii_lowercase();
    let stated = regex!(
        r"(?x) ^(?: actuals?|act|budget(?:ed)?|bud|plan(?:ned)?|targets?|goals?|forecast(?:ed)?
                  |fcst|fc|projected|projection
                  |expected|estimated?|est|guidance|outlook|unaudited|audited|[aefpb] )$
        | ^(?: actual|budget(?:ed)?|planned|forecast(?:ed)?|projected )\x20
        | \x20(?: actuals?|budget|target|goal|forecast|guidance|projection )$
        | \((?: actuals?|budget|plan(?:ned)?|target|goal|forecast|projected|expected|estimated?|est\.?|unaudited )\)"
    );
    let is_term = ["projected benefit", "actual return"].iter().any(|term| lower.starts_with(term));
    let Some(found) = stated.find(&lower).filter(|found| !is_term && (found.len() > 1 || time.is_placed())) else {
        return (None, name.to_owned());
    };
    let word = found.as_str().trim_matches([' ', '(', ')']);
    let scenario = match word {
        "unaudited" | "audited" => None,
        // What was estimated at some day is no forecast for it.
        _ if word.starts_with("est") && time.has_day() => None,
        _ if word.starts_with('a') => Some(Scenario::Actual),
        _ if ["b", "plan", "target", "goal"].iter().any(|start| word.starts_with(start)) => Some(Scenario::Budget),
        _ => Some(Scenario::Forecast),
    };
    (scenario, tidy(&format!("{} {}", &name[..found.start()], &name[found.end()..])))
}

/// Closes the gaps, and drops the marks that are left where words were taken out.
fn tidy(text: &str) -> String {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let spaced = spaced.replace("( )", "").replace("()", "").replace(" ,", ",");
    let trimmed = spaced.trim_matches([' ', ',', ':', '-', '–', '—', '/', '.']);
    let inside = trimmed.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(|rest| !rest.contains('('));
    inside.unwrap_or(trimmed).trim().to_owned()
}
