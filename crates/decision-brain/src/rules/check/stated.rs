//! Finds the figures of a sentence, and says which true values each one can stand for.

use std::ops::Range;

use crate::domain::fact::NO_CURRENCY;
use crate::text::language::{Amount, DecimalMark, Kind, Sentence, Unit, amounts, patterns};

/// "About" allows at least this share either way.
const LEAST_LEEWAY: f64 = 0.025;
/// "About $50,000" and "just over $50,000" reach no further than this share.
const MOST_LEEWAY: f64 = 0.1;
/// The zeros of "5,000" are taken for rounding up to this share.
const ZEROS_LEEWAY: f64 = 0.05;

patterns! {
    ABOUT = "about|around|roughly|approximately|approx .?|circa|ca .?|c .|some|~|≈|close to|near|an estimated
        |(somewhere)? in the (region|neighborhood|neighbourhood|ballpark|vicinity) of|on the order of|more or less
        |(just|right|somewhere) (about|around)|something like|give or take|in the area of|basically|essentially";
    NEARLY = "(very)? nearly|almost|approaching|approached|nearing|neared|not quite|practically|virtually|shy of
        |(just|slightly|a (little|bit|touch|shade|hair|tad)) (under|below|shy of|short of|less than|fewer than)";
    JUST_OVER = "(just|slightly|barely|a (little|bit|touch|shade|hair|tad)) (over|above|north of|more than|past)";
    OVER = "(well)? (over|above|beyond|past)|(more|better|greater|higher) than|at least|north of|upwards of|in excess of
        |exceed|exceeds|exceeded|exceeding|topped|tops|topping|surpass*|crossed|crossing|passed|broke|cracked|cleared the
        |no (less|fewer) than|>|≥";
    UNDER = "(well)? (under|below)|(less|fewer|lower) than|at most|no more than|south of|short of|<|≤";
    LOOSELY = "or so|ish|,? give or take|or thereabouts";
    OR_MORE = "+|or more|plus <end>";
    /// Before "over", makes it "compared with".
    COMPARES = "%|percent|increase|jump|rise|gain|improvement|growth";
    /// The number after one of these names a thing, and counts nothing.
    NUMBERED = "#|no .|number|version|v|step|phase|page|p .|chapter|figure|fig .|table|section|appendix|slide|item|note|room
        |day|week|month|year|tier|level|round|part|option|issue|sprint|top|rule|gen|soc|iso|form|type|grade|point";
    MOVES = "from|by|up|down|rose|fell|grew|increas*|decreas*|dropp*|declin*|jump*|climb*|slipp*|gain*";
    HALVED = "halved|halving|(cut|fell|dropped|slashed) (in|by) half";
    BY = "by|up|down|rose|fell|grew|dropped|shrank|declined|increased|decreased";
    PAIR = "in a row|running|straight|consecutive|ago|earlier|later|before|prior";
}

/// A figure as a draft states it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stated {
    /// The figure alone, in bytes of the draft.
    pub bytes: Range<usize>,
    /// Its tokens, with those of its hedge.
    pub tokens: Range<usize>,
    pub number: f64,
    /// The high end of a range.
    pub high: Option<f64>,
    pub unit: StatedUnit,
    /// Half of its last written digit.
    pub rounding: f64,
    pub hedge: Hedge,
    /// Whether a plus or a minus is written.
    pub is_signed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StatedUnit {
    Currency(&'static str),
    Percent,
    /// Percentage points, which basis points are turned into.
    Points,
    Months,
    Days,
    /// "3x", "twice".
    Times,
    /// "Doubled", "halved": a multiple that is also a change.
    Multiplied,
    Bare,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hedge {
    None,
    About,
    Nearly,
    JustOver,
    Over,
    Under,
}

impl Stated {
    /// Every figure of the sentence, in order. `is_taken` tells the tokens that belong to a time or a name, and
    /// `names_measure` those that name what is measured.
    pub(crate) fn all_in(
        sentence: &Sentence,
        is_taken: &dyn Fn(usize) -> bool,
        names_measure: &dyn Fn(usize) -> bool,
    ) -> Vec<Self> {
        let (mut found, mut index) = (Vec::<Self>::new(), 0);
        while index < sentence.tokens.len() {
            let in_digits = || {
                let amount = sentence.amount_at(index)?;
                // In "down 1,541 month over month" the month is no unit.
                let count = amount.range.start..amount.range.end - 1;
                if amount.unit != Unit::Months || !is_taken(count.end) || is_taken(index) {
                    return Self::of_amount(sentence, amount, names_measure);
                }
                let bare = amounts(&sentence.tokens[count.clone()], DecimalMark::Point).pop()?;
                Self::of_amount(sentence, &Amount { range: count, ..bare }, names_measure)
            };
            let stated =
                Self::in_words(sentence, index).or_else(in_digits).or_else(|| Self::like_year(sentence, index));
            match stated.filter(|stated| !stated.tokens.clone().any(is_taken)) {
                Some(stated) => {
                    let stated = stated.hedged(sentence, found.last().map_or(0, |last| last.tokens.end));
                    index = stated.tokens.end;
                    found.push(stated);
                }
                None => index += 1,
            }
        }
        found
    }

    /// A count such as "2050 orders", which the reader of times takes for a year.
    pub(crate) fn like_year(sentence: &Sentence, index: usize) -> Option<Self> {
        sentence.time_at(index).filter(|time| time.range.len() == 1 && index > 0)?;
        let number = sentence.word(index).parse().ok()?;
        let (before, next) = (sentence.word_before(index), sentence.word(index + 1));
        let leads_to_count =
            matches!(before, "were" | "hit" | "reached" | "totaled" | "totalled" | "had" | "have" | "sold");
        let is_plural = next.len() > 3 && next.ends_with('s') && !next.ends_with("ss");
        (leads_to_count || is_plural && before.ends_with("ed"))
            .then(|| Self::new(sentence, index..index + 1, number, StatedUnit::Bare, 0.5))
    }

    fn new(sentence: &Sentence, tokens: Range<usize>, number: f64, unit: StatedUnit, rounding: f64) -> Self {
        let bytes = sentence.bytes(tokens.clone());
        Self { bytes, tokens, number, high: None, unit, rounding, hedge: Hedge::None, is_signed: number < 0.0 }
    }

    /// "Doubled", "twice", "threefold", "by a third".
    fn in_words(sentence: &Sentence, start: usize) -> Option<Self> {
        let times = |number: f64, unit, end| Some(Self::new(sentence, start..end, number, unit, 0.5));
        if let Some(end) = HALVED.match_at(&sentence.tokens, start) {
            return times(0.5, StatedUnit::Multiplied, end);
        }
        let (word, next) = (sentence.word(start), sentence.word(start + 1));
        for (stem, number) in [("doubl", 2.0), ("tripl", 3.0), ("trebl", 3.0), ("quadrupl", 4.0), ("quintupl", 5.0)] {
            let is_idiom = matches!(next, "down" | "digit" | "digits" | "check" | "checked" | "counted" | "as");
            if word.strip_prefix(stem).is_some_and(|ending| matches!(ending, "e" | "ed" | "es" | "ing")) && !is_idiom {
                return times(number, StatedUnit::Multiplied, start + 1);
            }
        }
        let folds = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
        let fold = word.strip_suffix("fold").or((next == "fold").then_some(word));
        if let Some(fold) = fold {
            let named = folds.iter().position(|name| *name == fold).map(|place| place as f64 + 2.0);
            return times(
                named.or(fold.parse().ok())?,
                StatedUnit::Multiplied,
                start + 1 + usize::from(next == "fold"),
            );
        }
        if matches!((word, next), ("twice" | "half", "as" | "that" | "what"))
            || word == "twice" && sentence.time_at(start + 1).is_some() && next != "a"
        {
            return times(if word == "half" { 0.5 } else { 2.0 }, StatedUnit::Multiplied, start + 1);
        }
        let share = match (word, next) {
            ("half", _) if next != "a" => 50.0,
            ("a" | "one", "third") => 100.0 / 3.0,
            ("a" | "one", "quarter") => 25.0,
            ("a" | "one", "fifth") => 20.0,
            ("a" | "one", "tenth") => 10.0,
            ("two", "thirds") => 200.0 / 3.0,
            ("three", "quarters") => 75.0,
            _ => return None,
        };
        let fraction = start..start + if word == "half" { 1 } else { 2 };
        let stated = Self::new(sentence, fraction, share, StatedUnit::Percent, share * MOST_LEEWAY);
        let first = stated.clone().hedged(sentence, 0).tokens.start;
        BY.match_before(&sentence.tokens, first).map(|_| stated)
    }

    fn of_amount(sentence: &Sentence, amount: &Amount, names_measure: &dyn Fn(usize) -> bool) -> Option<Self> {
        if !states_something(sentence, amount, names_measure) {
            return None;
        }
        let Range { mut start, mut end } = amount.range;
        let written = |part: &str| (start..end).any(|index| sentence.word(index).starts_with(part));
        let (unit, factor) = match amount.unit {
            Unit::Currency(code) => (StatedUnit::Currency(code), 1.0),
            Unit::Percent if sentence.word(end).starts_with("point") => (StatedUnit::Points, 1.0),
            Unit::Percent => (StatedUnit::Percent, 1.0),
            Unit::Months => (StatedUnit::Months, 1.0),
            Unit::Bare => (StatedUnit::Bare, 1.0),
            _ if written("basis") || written("bp") => (StatedUnit::Points, 0.01),
            _ if written("point") || written("pp") || written("pts") => (StatedUnit::Points, 1.0),
            _ if written("x") || written("times") => (StatedUnit::Times, 1.0),
            _ if written("day") => (StatedUnit::Days, 1.0),
            _ => (StatedUnit::Other, 1.0),
        };
        let is_run = sentence.word(end) != "to" || MOVES.find(&sentence.tokens, 0..start).is_none();
        let high =
            sentence.amount_at(end + 1).filter(|high| amount.opens_range && is_run && high.number > amount.number);
        end = high.map_or(end, |high| high.range.end);
        let has_plus = sentence.word_before(start) == "+" && sentence.tokens[start].is_attached;
        start -= usize::from(has_plus);
        // Accountants write a negative figure in brackets: "Profit was ($3,043)".
        let is_bracketed = (sentence.word_before(start), sentence.word(end)) == ("(", ")")
            && matches!(sentence.word_before(start - 1), "was" | "were" | "is" | "of" | "by" | "to")
            && !has_plus;
        let (tokens, number) =
            if is_bracketed { (start - 1..end + 1, -amount.number.abs()) } else { (start..end, amount.number) };
        let stated = Self::new(sentence, tokens, number * factor, unit, amount.rounding * factor);
        Some(Self { high: high.map(|high| high.number * factor), is_signed: has_plus || number < 0.0, ..stated })
    }

    /// The figure with the words such as "about" that stand beside it, but not before `earliest`.
    fn hedged(mut self, sentence: &Sentence, earliest: usize) -> Self {
        let tokens = &sentence.tokens;
        // "Crossed the $50k mark", "about a 30% rise".
        let is_mark = matches!(sentence.word(self.tokens.end), "mark" | "milestone" | "threshold");
        let article = sentence.word_before(self.tokens.start);
        let end = self.tokens.start - usize::from(matches!(article, "a" | "an") || article == "the" && is_mark);
        let hedges = [
            (&UNDER, Hedge::Under),
            (&OVER, Hedge::Over),
            (&ABOUT, Hedge::About),
            (&JUST_OVER, Hedge::JustOver),
            (&NEARLY, Hedge::Nearly),
        ];
        let before = hedges.into_iter().filter_map(|(words, hedge)| Some((words.match_before(tokens, end)?, hedge)));
        let before = before.filter(|(start, _)| {
            // In "up 31% over $52k" and "$5k more than $60k" the word compares.
            *start > earliest || earliest == 0 && *start == 0
        });
        let before = before
            .filter(|(start, _)| sentence.word(*start) != "over" || COMPARES.match_before(tokens, *start).is_none());
        if let Some((start, hedge)) = before.min_by_key(|(start, _)| *start) {
            (self.tokens.start, self.hedge) = (start, hedge);
        }
        for (words, hedge) in [(&LOOSELY, Hedge::About), (&OR_MORE, Hedge::Over)] {
            let after = words.match_at(tokens, self.tokens.end).filter(|end| sentence.amount_at(*end).is_none());
            if let Some(end) = after {
                (self.tokens.end, self.hedge) = (end, hedge);
            }
        }
        self
    }

    /// Whether it is a fair way to write `value`.
    pub(crate) fn admits(&self, value: f64) -> bool {
        // "A loss of over $3k" and "over -$3k" both speak of its size.
        let (number, value) =
            if self.number < 0.0 && self.high.is_none() { (-self.number, -value) } else { (self.number, value) };
        let step = last_place(number, self.rounding);
        let is_multiple = matches!(self.unit, StatedUnit::Times | StatedUnit::Multiplied) && self.rounding >= 0.5;
        let rounding = match number {
            _ if is_multiple => (number * MOST_LEEWAY).min(0.5),
            // "Two years" is not a fair way to write 18 months.
            _ if self.unit == StatedUnit::Months => self.rounding.min((number * MOST_LEEWAY).max(0.5)),
            1000.0.. => self.rounding.max((step / 2.0).min(scale_of(number) / 2.0).min(number * ZEROS_LEEWAY)),
            _ => self.rounding,
        };
        // "About 55" is likely to be rounded to fives.
        let step = if (number / step) % 10.0 == 5.0 && number > 10.0 * step { step * 5.0 } else { step };
        let leeway = |reach: f64| rounding.max(number * LEAST_LEEWAY).max(reach.min(number * MOST_LEEWAY));
        let (below, above) = match self.hedge {
            // What has grown 2.3 times has doubled.
            Hedge::None | Hedge::About if is_multiple && number > 1.0 => (rounding, 0.49),
            Hedge::Nearly if is_multiple && number > 1.0 => (rounding * 1.5, 0.0),
            Hedge::Nearly if is_multiple => (0.0, rounding * 2.0),
            Hedge::Over if is_multiple && number < 1.0 => (number, 0.0),
            Hedge::None => (rounding, rounding),
            Hedge::About => (leeway(step / 2.0), leeway(step / 2.0)),
            Hedge::Nearly => (leeway(step).max(number * ZEROS_LEEWAY), rounding.min(number * LEAST_LEEWAY)),
            Hedge::JustOver => (0.0, leeway(step).max(number * ZEROS_LEEWAY)),
            Hedge::Over => (0.0, f64::INFINITY),
            Hedge::Under => (number, 0.0),
        };
        // The margin keeps a value that lies exactly on an edge from tipping over through binary fractions.
        let margin = number.abs() * 1e-9;
        (number - below - margin..=self.high.unwrap_or(number) + above + margin).contains(&value)
    }
}

impl StatedUnit {
    /// Whether a figure in this unit can be one that the record has in `unit`.
    pub(crate) fn fits(self, unit: &str) -> bool {
        match self {
            Self::Currency(code) => unit == code || unit == NO_CURRENCY,
            Self::Percent | Self::Points => unit == "percent",
            Self::Months => unit == "months",
            Self::Days => unit == "days",
            Self::Times | Self::Multiplied => matches!(unit, "ratio" | "times" | "count"),
            Self::Bare => unit != "percent",
            Self::Other => false,
        }
    }
}

/// False for a pronoun, a clock time, a length of time that only dates something, and a number that is a name.
fn states_something(sentence: &Sentence, amount: &Amount, names_measure: &dyn Fn(usize) -> bool) -> bool {
    let Range { start, end } = amount.range;
    let (tokens, first) = (&sentence.tokens, sentence.word(start));
    if amount.unit == Unit::Months {
        let is_rate = first == "a" && end == start + 2 && !matches!(sentence.word(end), "of" | "'s");
        return !is_rate && PAIR.match_at(tokens, end).is_none();
    }
    if amount.unit != Unit::Bare || amount.scale > 1.0 {
        return true;
    }
    let is_joined = |mark: usize, numeral: usize| {
        matches!(sentence.word(mark), ":" | "/")
            && tokens.get(numeral).is_some_and(|other| other.kind == Kind::Numeral)
            && tokens[mark].is_attached
            && tokens[mark + 1].is_attached
    };
    if is_joined(end, end + 1)
        || start > 1 && is_joined(start - 1, start - 2)
        || matches!(sentence.word(end), "am" | "pm")
    {
        return false;
    }
    if first == "one" {
        return names_measure(end);
    }
    let numbers_heading = start == 0 && matches!(sentence.word(end), "." | ")") && end + 1 < tokens.len();
    let is_small = amount.number < 1000.0 && amount.number >= 0.0 && tokens[start].kind == Kind::Numeral;
    let ends_name = sentence.names.iter().any(|name| name.end == start && name.start > 0) && amount.number < 100.0;
    let is_attached = tokens[start].is_attached && sentence.word_before(start) == "-" && start > 1;
    let is_name = ends_name
        || is_attached
        || NUMBERED.match_before(tokens, start).is_some() && sentence.time_before(start).is_none();
    !(numbers_heading || is_small && is_name && !names_measure(start.wrapping_sub(1)) && !names_measure(end))
}

/// The size of the last digit that is not zero: 1,000 for 69,000.
pub(crate) fn last_place(number: f64, rounding: f64) -> f64 {
    let mut place = (rounding * 2.0).max(1e-9);
    while place * 10.0 <= number && ((number / place).round() % 10.0) == 0.0 {
        place *= 10.0;
    }
    place
}

/// The thousand, million or billion in which a number would be said.
fn scale_of(number: f64) -> f64 {
    1000_f64.powf((number.log10() / 3.0).floor())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(text: &str) -> Vec<Stated> {
        Stated::all_in(&Sentence::of(text), &|_| false, &|_| false)
    }

    #[test]
    fn a_figure_stands_for_what_rounds_to_it_and_a_hedge_widens_that() {
        for (text, inside, outside) in [
            ("$69k", [68_500.0, 69_499.0], [68_400.0, 69_600.0]),
            ("$69,000", [68_600.0, 69_232.4], [68_400.0, 69_600.0]),
            ("$70,000", [69_600.0, 70_400.0], [69_232.4, 71_000.0]),
            ("$69,232.40", [69_232.4, 69_232.404], [69_232.0, 69_233.0]),
            ("140", [140.0, 140.4], [139.0, 143.0]),
            ("about $70k", [66_000.0, 74_000.0], [64_000.0, 76_000.0]),
            ("roughly $56k", [55_000.0, 57_000.0], [53_400.0, 58_200.0]),
            ("nearly $70k", [69_232.4, 66_000.0], [62_000.0, 71_000.0]),
            ("just over 5,000", [5_001.0, 5_468.0], [4_990.0, 5_600.0]),
            ("more than 5,000", [5_001.0, 11_000.0], [4_999.0, -6_000.0]),
            ("5,000+", [5_001.0, 11_000.0], [4_999.0, 0.0]),
            ("under 2%", [1.9, 0.1], [2.1, 20.0]),
            ("$4-5k", [4_000.0, 5_200.0], [3_000.0, 6_000.0]),
            ("-$3k", [-3_043.0, -2_600.0], [3_043.0, -4_000.0]),
            ("doubled", [1.9, 2.3], [1.7, 2.6]),
            ("more than doubled", [2.1, 3.0], [1.95, 0.5]),
            ("nearly doubled", [1.8, 1.99], [1.5, 2.2]),
            ("halved", [0.47, 0.53], [0.7, 2.0]),
            ("down by a third", [32.0, 35.0], [25.0, 40.0]),
            ("150 bps", [1.5, 1.504], [150.0, 1.6]),
            ("2 years", [23.0, 26.0], [18.0, 30.0]),
        ] {
            let [stated] = &figures(text)[..] else { panic!("{text}") };
            assert_eq!(
                [inside, outside].map(|values| values.map(|it| stated.admits(it))),
                [[true; 2], [false; 2]],
                "{text}"
            );
        }
    }

    #[test]
    fn dates_names_and_pronouns_are_no_figures() {
        for text in [
            "On 5 March 2026 at 10:30 we shipped the Voyager 2, one of our best.",
            "See step 3, issue #12 and version 2.4.0.",
            "We run 24/7, as we did a year ago, and doubled down in Q3.",
        ] {
            assert_eq!(figures(text), [], "{text}");
        }
    }
}
