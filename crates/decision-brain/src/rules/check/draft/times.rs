//! Finds the times of a draft's sentence, with the part that each plays, and places them near what came before.

use std::ops::Range;

use chrono::{Days, NaiveDate};

use crate::domain::time::{Length, Timeframe};
use crate::rules::answer::question::{Dating, Plan};
use crate::rules::check::assertion::months_before;
use crate::rules::check::stated::Stated;
use crate::text::calendar::around;
use crate::text::language::{Sentence, Time, Unit, When, Year, patterns};

/// A report on a period is taken to be written this long after its end.
const DAYS_TO_WRITE: u64 = 15;
/// A month without a year lies at most this many months after the time that is being spoken of.
const MONTHS_AHEAD: i32 = 3;

patterns! {
    YEAR_BACK = "year (over|on|to) year|yoy|y / y|y o y|(a|one|the)? year (ago|earlier|before|prior) (month|quarter|period)?
        |(12|twelve) months (ago|earlier|before)|this time last year|(previous|prior|preceding) year ('s)? (period|quarter|month)?
        |(same|comparable|corresponding) (period|quarter|month|time) (of|in)? (the)?
            ((last|prior|previous) year|(a|one) year (ago|earlier|before)|year before)";
    QUARTER_BACK = "quarter (over|on|to) quarter|qoq|q / q|q o q|(a|one|the)? quarter (ago|earlier|before|prior)
        |(previous|prior|preceding) quarter";
    MONTH_BACK = "month (over|on|to) month|mom|m / m|m o m|(a|one|the)? month (ago|earlier|before|prior)
        |(previous|prior|preceding) month";
    PERIOD_BACK = "sequential|sequentially|(previous|prior|preceding|last) period|previously";
    FOLLOWING = "(the following|the next|a|one) (month|quarter|year) (later|after)|the (following|next) (month|quarter|year)
        |the (month|quarter|year) after";
    SAME = "(that|the same|that same) (month|quarter|year|period)|the period";
    NOW = "now|currently|today|at present|at the moment|as of (today|now)|these days|current|latest";
    PER = "(a|per|each|every|/) (month|mo|quarter|year|yr|annum)|monthly|annual|annually|yearly|annuali*";
    PLAN = "(beat|beating|miss*|exceed*|ahead of|above|below|behind|over|under|against|versus|vs .?|than|short of|compared (to|with))
        (our|the|my)? (budget|plan|target|goal|forecast|guidance|expectations|expected|planned)";
    MONTHS_TO = "to|through|ending|ended|ending in|up to";
    LEADS_ON = "the|our|a|an|end of|close of|start of|beginning of|that of|those of|in|last|what (we|it|they) .. in";
    AGAINST = "than|versus|vs .?|against|compar* (to|with)|relative to|above|below|ahead of|behind|beat|beating|exceed*
        |surpass*|outpac*|topped|trail*";
    /// Compares only with what follows directly: "twice March's", but not "twice in March".
    MULTIPLE = "x|times|twice|double|triple|half";
}

/// The words for a time, or for several that belong together.
#[derive(Debug, Clone)]
pub(super) struct TimeWords {
    pub tokens: Range<usize>,
    pub meaning: Meaning,
    pub link: Link,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Meaning {
    At(Timeframe),
    /// "From January to March".
    Run(Timeframe, Timeframe),
    /// "In March and April".
    Each(Vec<Timeframe>),
    /// "Last month", which as a comparison is the month before the one in question.
    Last(Timeframe),
    /// "Year on year", "the month before": so many months back, or with none, one period.
    Back(Option<u32>),
    /// "The quarter", which gives way to any time that is named.
    Reported(Timeframe),
    Now,
    Per(Length),
    /// "Above budget".
    Plan,
    Unplaced(String),
}

/// The word that leads to a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Plain,
    /// "From", "over", "on": it compares, if anything is said to have moved.
    From,
    Since,
    Against,
}

/// What gives a sentence's times their meaning.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    pub dating: Dating,
    /// The latest day on which a month without a year can lie, where nothing else tells.
    pub horizon: NaiveDate,
    /// The period that a heading names.
    pub reported: Option<Timeframe>,
    /// The time that was last spoken of.
    pub current: Option<Timeframe>,
    /// Whether the draft calls its period "this month", so that "last month" is the one before.
    pub is_written_within: bool,
}

impl Clock {
    pub(super) fn times_in(self, sentence: &Sentence, is_ahead: bool) -> Vec<TimeWords> {
        let dated = sentence.times.iter().filter(|time| states_year(sentence, time));
        let own = dated.filter_map(|time| self.parsed(sentence, time.range.clone(), self.dating.today)).next();
        let clock = Self { current: own.or(self.current), ..self };
        let (mut found, mut start) = (Vec::<TimeWords>::new(), 0);
        while start < sentence.tokens.len() {
            let Some((meaning, end)) = clock.meaning_at(sentence, start, is_ahead) else {
                start += 1;
                continue;
            };
            let next = TimeWords { tokens: start..end, meaning, link: link_before(sentence, start) };
            if !found.last_mut().is_some_and(|last| last.absorb(sentence, &next)) {
                found.push(next);
            }
            start = end;
        }
        found
    }

    fn meaning_at(self, sentence: &Sentence, start: usize, is_ahead: bool) -> Option<(Meaning, usize)> {
        let tokens = &sentence.tokens;
        let length_in = |end: usize| {
            let has = |part: &str| (start..end).any(|index| sentence.word(index).starts_with(part));
            if has("mo") {
                Length::Month
            } else if has("quarter") {
                Length::Quarter
            } else {
                Length::Year
            }
        };
        let backs = [(&YEAR_BACK, Some(12)), (&QUARTER_BACK, Some(3)), (&MONTH_BACK, Some(1)), (&PERIOD_BACK, None)];
        // "The month before" starts a word earlier than "month before", and is found first.
        let back =
            backs.into_iter().find_map(|(words, months)| Some((Meaning::Back(months), words.match_at(tokens, start)?)));
        let moved = |end: usize, months: i32| match self.current.and_then(|current| months_before(current, -months)) {
            Some(frame) => (Meaning::At(frame), end),
            None => (Meaning::Unplaced(sentence.text(start..end)), end),
        };
        (back.or_else(|| Some((Meaning::Plan, PLAN.match_at(tokens, start)?))))
            .or_else(|| FOLLOWING.match_at(tokens, start).map(|end| moved(end, length_in(end).months() as i32)))
            .or_else(|| Some((Meaning::Reported(self.current?), SAME.match_at(tokens, start)?)))
            .or_else(|| self.months_to(sentence, start, is_ahead))
            .or_else(|| {
                let is_time = |time: &&Time| {
                    let is_record = matches!(sentence.word(time.range.end), "high" | "low" | "record" | "best");
                    Stated::like_year(sentence, start).is_none() && !(is_record && time.when == When::Other)
                };
                let time = sentence.time_at(start).filter(is_time)?;
                Some((self.placed(sentence, time, is_ahead)?, time.range.end))
            })
            .or_else(|| Some((Meaning::Now, NOW.match_at(tokens, start)?)))
            .or_else(|| {
                let end = PER.match_at(tokens, start).filter(|end| !matches!(sentence.word(*end), "of" | "and"))?;
                Some((Meaning::Per(length_in(end)), end))
            })
    }

    /// "The three months to March", "two months ago".
    fn months_to(self, sentence: &Sentence, start: usize, is_ahead: bool) -> Option<(Meaning, usize)> {
        if let Some(time) = sentence.time_at(start).filter(|time| sentence.word_before(time.range.end) == "ago") {
            let words = sentence.text(start..time.range.end - 1);
            let length = Sentence::of(&words).amounts.into_iter().find(|amount| amount.unit == Unit::Months)?;
            return Some((Meaning::Back(Some(length.number.round() as u32)), time.range.end));
        }
        let months =
            sentence.amount_at(start).filter(|amount| amount.unit == Unit::Months && amount.number < 1000.0)?;
        let last = sentence.time_at(MONTHS_TO.match_at(&sentence.tokens, months.range.end)?)?;
        let Meaning::At(frame) = self.placed(sentence, last, is_ahead)? else { return None };
        Some((Meaning::At(Timeframe::months_to(months.number as u32, frame.last)?), last.range.end))
    }

    fn placed(self, sentence: &Sentence, time: &Time, is_ahead: bool) -> Option<Meaning> {
        let at = |today| self.parsed(sentence, time.range.clone(), today);
        let meaning = match time.when {
            When::Reported(length) => {
                let within = self.current.filter(|current| current.months() <= length.months());
                let period = match within {
                    Some(current) => around(current.last, length),
                    None => around(self.day_of_writing(), length)?.shifted(if is_ahead { 0 } else { -1 }),
                };
                Some(Meaning::Reported(period?.into()))
            }
            When::Relative { offset: -1, .. } => at(self.day_of_writing()).map(Meaning::Last),
            When::Relative { offset: 0, .. } if !is_ahead => {
                at(self.reported.map_or(self.dating.today, |reported| reported.last)).map(Meaning::At)
            }
            When::Relative { .. } => at(self.day_of_writing()).map(Meaning::At),
            When::Named { year: Year::Relative(_), .. } => {
                at(self.current.map_or(self.dating.today, |current| current.last)).map(Meaning::At)
            }
            When::Other => {
                let end = self.reported.map_or(self.dating.today, |reported| reported.last);
                at(end).map(|frame| match frame.contains(Timeframe::day(end)) && !states_year(sentence, time) {
                    true => Meaning::At(Timeframe::between(frame.first, end)),
                    false => Meaning::At(frame),
                })
            }
            _ => at(self.latest_day(is_ahead)?).map(Meaning::At),
        };
        Some(meaning.unwrap_or_else(|| Meaning::Unplaced(sentence.text(time.range.clone()))))
    }

    fn parsed(self, sentence: &Sentence, tokens: Range<usize>, today: NaiveDate) -> Option<Timeframe> {
        Plan::parse(&format!("in {}", sentence.text(tokens)), Dating { today, ..self.dating }).timeframe()
    }

    fn day_of_writing(self) -> NaiveDate {
        let delay = Days::new(if self.is_written_within { 0 } else { DAYS_TO_WRITE });
        self.reported.map_or(self.dating.today, |reported| (reported.last + delay).min(self.dating.today))
    }

    /// The last day on which a month or a quarter without a year can start.
    fn latest_day(self, is_ahead: bool) -> Option<NaiveDate> {
        let after = |day: NaiveDate, months: i32| Some(months_before(Timeframe::day(day), -months)?.last);
        match self.current {
            Some(year) if year.months() >= 12 => Some(year.last),
            Some(current) if is_ahead => after(current.last, 11),
            Some(current) => Some(after(current.last, MONTHS_AHEAD)?.min(self.dating.today.max(current.last))),
            None if is_ahead => after(self.horizon, 11),
            None => Some(self.horizon),
        }
    }
}

impl TimeWords {
    /// Takes in the next time if the two make a run or a list.
    fn absorb(&mut self, sentence: &Sentence, next: &Self) -> bool {
        let Meaning::At(mut later) = next.meaning else { return false };
        let between = sentence.text(self.tokens.end..next.tokens.start).to_lowercase();
        let opening = sentence.word_before(self.tokens.start);
        if sentence.word(next.tokens.end).starts_with('\'') {
            return false;
        }
        self.meaning = match (&self.meaning, between.trim_end_matches(" the")) {
            (Meaning::At(first), joint @ ("to" | "through" | "until" | "-" | "–" | "→" | "" | "and"))
                if (joint != "and" || opening == "between")
                    && (!joint.is_empty() || first.months() == later.months()) =>
            {
                let mut first = *first;
                // Whichever of the two has no year lies on its own side of the other.
                if first.first > later.first {
                    match sentence.time_at(self.tokens.start).is_some_and(|time| states_year(sentence, time)) {
                        true => later = months_before(later, -12).unwrap_or(later),
                        false => first = months_before(first, 12).unwrap_or(first),
                    }
                }
                Meaning::Run(first, later)
            }
            (Meaning::At(first), "and") if self.link == Link::Plain => Meaning::Each(vec![*first, later]),
            (Meaning::At(first), ",")
                if matches!(sentence.word(next.tokens.end), "," | "and") && first.months() == later.months() =>
            {
                Meaning::Each(vec![*first, later])
            }
            (Meaning::Each(all), "and" | "," | ", and") => Meaning::Each([&all[..], &[later]].concat()),
            _ => return false,
        };
        self.tokens.end = next.tokens.end;
        true
    }
}

fn states_year(sentence: &Sentence, time: &Time) -> bool {
    match time.when {
        When::Named { year, .. } | When::Day { year, .. } | When::Ended { year, .. } => matches!(year, Year::Stated(_)),
        _ => time.range.clone().any(|index| sentence.word(index).len() == 4 && sentence.word(index).starts_with("20")),
    }
}

fn link_before(sentence: &Sentence, mut start: usize) -> Link {
    let is_within = sentence.word_before(start) == "in";
    for _ in 0..3 {
        start = LEADS_ON.match_before(&sentence.tokens, start).unwrap_or(start);
    }
    match sentence.word_before(start) {
        "from" | "over" | "on" | "off" => Link::From,
        "since" => Link::Since,
        _ if AGAINST.match_before(&sentence.tokens, start).is_some() => Link::Against,
        _ if !is_within && MULTIPLE.match_before(&sentence.tokens, start).is_some() => Link::Against,
        _ => Link::Plain,
    }
}
