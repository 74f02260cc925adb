//! Tells a claim from a question, a denial or a supposition, and a result from a forecast or a conditional.

use std::ops::Range;

use crate::domain::fact::Modality;
use crate::text::language::{Pattern, Sentence, patterns};
use crate::vocabulary::word_list;

patterns! {
    SUPPOSED = word_list("mood", "supposed");
    pub(crate) DENIAL = "not|never|no longer|nowhere near|far from|nobody|no one|neither|nor|(fail|failed|failing) to|yet to|instead of|rather than";
    NO_DENIAL = "not (only|just|surprisingly|to mention|bad)";
    CONDITION = word_list("mood", "condition");
    NO_CONDITION = word_list("mood", "no_condition");
    AWAITED = "until|till|before|whether|in order to";
    HEDGE = "i (think|guess|believe|suspect|reckon|feel)|maybe|perhaps|probably|possibly|my guess|if i recall|apparently
        | reportedly | i heard | ballpark | (not|never) sure | kind of | sort of";
    pub(crate) PAST = word_list("mood", "past");
    PRESENT = "is|are|am|has|have|stands|sits|remains|includes|include";
    pub(crate) AHEAD = word_list("mood", "ahead");
    pub(crate) AIM = "guidance|outlook|forecast|forecasts|projection|projections|target|targets|goal|goals|expectation|expectations
        | (the|our|my) (plan|aim|objective|ambition|estimate)|budget (is|for|of|:)";
    MEASURED_AGAINST = word_list("mood", "measured_against");
    WITHDRAWN = word_list("mood", "withdrawn");
    AS_IT_STANDS = "currently|today|right now|at (the moment|present)|so far|(our|the|<start>) current";
    UNREAL = "would|could|might|may|can";
    IMPERATIVE = "<start> (increase|grow|earn|reach|achieve|get|make|raise|reduce|keep|bring|generate|double|extend|lower|maintain|close|sell)";
}

/// How a sentence states something: in which tense, under which condition, and how firmly.
#[derive(Debug, Clone, Default)]
pub(crate) struct Mood {
    pub tense: Tense,
    pub condition: Option<String>,
    pub is_hedged: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tense {
    Past,
    Present,
    Ahead,
    /// No verb says, as in "Revenue: $40k".
    #[default]
    Unmarked,
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Tense(Tense),
    Withdrawn,
    Unreal,
}

impl Mood {
    /// The mood of the phrase at these tokens. None if the sentence only asks, denies or supposes it.
    ///
    /// Under a scenario such as "Best case", every figure is conditional unless it is said of the past or of today.
    pub(crate) fn under(scenario: Option<&str>, sentence: &Sentence, phrase: &Range<usize>) -> Option<Self> {
        if sentence.is_question() || is_supposed(sentence, phrase) || is_denied(sentence, phrase) {
            return None;
        }
        let is_of_today = || {
            AS_IT_STANDS
                .find(&sentence.tokens, part_start(sentence, phrase.start)..sentence.tokens.len().min(phrase.end + 1))
                .is_some()
        };
        let scenario = scenario.filter(|_| !is_of_today());
        let condition = joined(scenario, condition(sentence, phrase));
        let aim = own_matches(&AIM, sentence, 0..phrase.end).last();
        // In "revenue of $5M was up", the verb comes after the phrase.
        let next_verb = || {
            (phrase.end..sentence.tokens.len().min(phrase.end + 7))
                .take_while(|&index| sentence.word(index) != "and")
                .find(|&index| PAST.match_at(&sentence.tokens, index).is_some())
        };
        let tense = match nearest_marker(sentence, phrase.end) {
            Some((Marker::Withdrawn, _)) => return None,
            Some((Marker::Unreal, _)) if condition.is_some() || aim.is_some() => Tense::Ahead,
            Some((Marker::Unreal, at)) => own_matches(&AHEAD, sentence, 0..at).next().map(|_| Tense::Ahead)?,
            // "Our target was $30k" is neither a result nor an expectation that still stands.
            Some((Marker::Tense(Tense::Past), at)) => match aim {
                Some(aim) if aim.start > at => Tense::Ahead,
                Some(aim) if !(aim.end..at).any(|index| matches!(sentence.word(index), "," | "and" | "but" | ";")) => {
                    return None;
                }
                _ => Tense::Past,
            },
            _ if aim.is_some() || scenario.is_some() => Tense::Ahead,
            Some((Marker::Tense(tense), _)) => tense,
            None if IMPERATIVE.match_at(&sentence.tokens, 0).is_some() => Tense::Ahead,
            None if next_verb().is_some() => Tense::Past,
            None => Tense::Unmarked,
        };
        Some(Self {
            tense,
            condition: condition.filter(|_| tense != Tense::Past),
            is_hedged: is_hedged(sentence, phrase),
        })
    }

    pub(crate) fn modality(&self) -> Modality {
        match (&self.condition, self.tense) {
            (Some(_), _) => Modality::Conditional,
            (None, Tense::Ahead) => Modality::Forecast,
            (None, _) => Modality::Actual,
        }
    }
}

/// Whether the phrase is an example, or stands inside an "if" or an "until".
pub(crate) fn is_supposed(sentence: &Sentence, phrase: &Range<usize>) -> bool {
    let part = part_start(sentence, phrase.start)..phrase.start;
    let opener =
        openers(sentence, part.clone()).chain(AWAITED.find_all(&sentence.tokens, part)).max_by_key(|opener| opener.end);
    // Speech leaves out the comma in "if we hire we will have 9 months".
    let has_main_clause = |opener: Range<usize>| {
        let starts_clause =
            |&index: &usize| sentence.word(index) == "then" || matches!(sentence.word(index + 1), "will" | "would");
        (opener.end + 2..phrase.end).any(|index| starts_clause(&index))
    };
    is_example(sentence, phrase) || opener.is_some_and(|opener| !has_main_clause(opener))
}

pub(crate) fn is_example(sentence: &Sentence, phrase: &Range<usize>) -> bool {
    SUPPOSED.find(&sentence.tokens, 0..phrase.start).is_some()
}

/// Whether a word such as "not" stands shortly before the phrase.
pub(crate) fn is_denied(sentence: &Sentence, phrase: &Range<usize>) -> bool {
    let start = part_start(sentence, phrase.start);
    let start = (start..phrase.start)
        .rfind(|&index| matches!(sentence.word(index), "and" | "so" | "because" | "since" | "as"))
        .unwrap_or(start);
    let mut denials = DENIAL.find_all(&sentence.tokens, start.max(phrase.start.saturating_sub(7))..phrase.start);
    denials.any(|denial| NO_DENIAL.match_at(&sentence.tokens, denial.start).is_none())
}

pub(crate) fn is_hedged(sentence: &Sentence, phrase: &Range<usize>) -> bool {
    HEDGE.find(&sentence.tokens, sentence.clause(phrase.start).start..phrase.end).is_some()
}

/// What the phrase depends on, in the sentence's own words.
pub(crate) fn condition(sentence: &Sentence, phrase: &Range<usize>) -> Option<String> {
    let clause = sentence.clause(phrase.start);
    let opener =
        openers(sentence, clause.start..phrase.start).chain(openers(sentence, phrase.end..clause.end)).next()?;
    let limit = if opener.start < phrase.start { phrase.start } else { clause.end };
    let end =
        (opener.end..limit).find(|&index| matches!(sentence.word(index), "," | ")" | "then" | ":")).unwrap_or(limit);
    // In "18 months now, or 9 months if we hire", the condition belongs to the second figure alone.
    let has_own_figure =
        |amount: &crate::text::language::Amount| (phrase.end..opener.start).contains(&amount.range.start);
    let is_anothers = sentence.amounts.iter().any(has_own_figure)
        && (phrase.end..opener.start).any(|index| matches!(sentence.word(index), "or" | "," | "and" | "("));
    (!is_anothers).then(|| sentence.text(sentence.trimmed(opener.start..end))).filter(|text| !text.is_empty())
}

/// One condition out of a scenario and a sentence's own.
pub(crate) fn joined(scenario: Option<&str>, own: Option<String>) -> Option<String> {
    match (scenario, own) {
        (Some(scenario), Some(own)) if !own.contains(scenario) => Some(format!("{scenario}, {own}")),
        (scenario, own) => own.or(scenario.map(str::to_owned)),
    }
}

fn openers<'a>(sentence: &'a Sentence, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_real = |opener: &Range<usize>| NO_CONDITION.match_at(&sentence.tokens, opener.start).is_none();
    CONDITION.find_all(&sentence.tokens, range).filter(is_real)
}

/// The first token after the last comma, colon, dash or clause break before `index`.
fn part_start(sentence: &Sentence, index: usize) -> usize {
    let start = sentence.clause(index).start;
    (start..index).rfind(|&at| matches!(sentence.word(at), "," | ":" | "-")).map_or(start, |comma| comma + 1)
}

/// The last word before `end` that shows tense, and where it starts.
fn nearest_marker(sentence: &Sentence, end: usize) -> Option<(Marker, usize)> {
    let markers: [(&Pattern, Marker); 5] = [
        (&PRESENT, Marker::Tense(Tense::Present)),
        (&PAST, Marker::Tense(Tense::Past)),
        (&UNREAL, Marker::Unreal),
        (&AHEAD, Marker::Tense(Tense::Ahead)),
        (&WITHDRAWN, Marker::Withdrawn),
    ];
    let is_infinitive = |place: &Range<usize>| {
        matches!(sentence.word_before(place.start), "to" | "will" | "would" | "should" | "could")
    };
    let found = markers.into_iter().flat_map(|(pattern, marker)| {
        let is_finite = move |place: &Range<usize>| {
            !is_infinitive(place) || !matches!(marker, Marker::Tense(Tense::Past | Tense::Present))
        };
        let is_timeless = |place: &Range<usize>| !sentence.times.iter().any(|time| time.range.contains(&place.start));
        own_matches(pattern, sentence, 0..end).filter(is_finite).filter(is_timeless).map(move |place| (marker, place))
    });
    let (marker, place) = found.max_by_key(|(_, place)| (place.end, place.len()))?;
    Some((marker, place.start))
}

/// The matches that are not part of a comparison such as "ahead of our forecast".
fn own_matches<'a>(
    pattern: &'a Pattern,
    sentence: &'a Sentence,
    range: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    pattern.find_all(&sentence.tokens, range).filter(|place| {
        let mut comparisons = MEASURED_AGAINST.find_all(&sentence.tokens, place.start.saturating_sub(8)..place.end);
        !comparisons.any(|comparison| comparison.end >= place.end)
    })
}
