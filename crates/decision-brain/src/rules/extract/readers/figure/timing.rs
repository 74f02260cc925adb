//! Finds the period that a figure is for: from its own words, its sentence, the sentences before it, or the report.

use chrono::NaiveDate;

use super::link::Link;
use crate::domain::fact::SubjectType;
use crate::domain::time::{Length, Period};
use crate::rules::extract::mood::{Mood, Tense};
use crate::rules::extract::reading::Party;
use crate::rules::extract::scene::Scene;
use crate::rules::extract::scene::report::is_compared;
use crate::text::calendar::{around, lacks_year};
use crate::text::language::{Sentence, When, Year, patterns};
use crate::vocabulary::{Entry, Timing};

/// A figure such as runway that is given for a time this recent is the current one.
const CURRENT_DAYS: i64 = 45;
/// What is told in the past tense, after a time longer ago than this, is not taken to hold today.
const RECENT_DAYS: i64 = 180;

patterns! {
    UP_TO_NOW = "(this|last) week|yesterday|to date|so far";
    SINCE_THEN = "now|currently|today|at (the moment|present)|this (week|morning)|yesterday|so far|to date|since|already|just (hit|crossed|passed|reached)";
    PERFECT = "has|have";
    WHOLE_COMPANY = "we | the (company|group)";
}

pub(super) struct Placed {
    pub period: Option<Period>,
    /// Whether the figure's own sentence names it.
    pub is_stated: bool,
    /// The day that it holds on, if that is neither the source's date nor the close of its period.
    pub day: Option<NaiveDate>,
}

impl Placed {
    fn implied(period: Option<Period>) -> Self {
        Self { period, is_stated: false, day: None }
    }
}

/// The figure's period. None if it is for a time that no period covers, such as a week. A future period makes it a
/// forecast.
pub(super) fn place(
    scene: &mut Scene,
    sentence: &Sentence,
    entry: &Entry,
    link: &Link,
    subject: &Party,
    mood: &mut Mood,
) -> Option<Placed> {
    let is_flow = entry.timing == Timing::Flow;
    let is_ahead = mood.tense == Tense::Ahead;
    let stated = stated_time(sentence, link);
    if !is_flow
        && !is_ahead
        && let Some(day) = day_in_view(scene, sentence, link, stated)
    {
        return Some(on_day(scene, entry, day));
    }
    // Past its opening, a filing gives the same figure for each of its parts and years.
    if stated.is_none()
        && scene.participants.form.is_formal
        && (scene.speaks_of_parts || scene.written.reported.is_none())
    {
        let is_today = matches!(mood.tense, Tense::Present | Tense::Unmarked) && !is_flow && !link.is_subject;
        let is_of_whole = scene.we().as_ref() == Some(subject)
            && WHOLE_COMPANY
                .find(&sentence.tokens, sentence.clause(link.phrase.start).start..link.phrase.end)
                .is_some();
        return (is_today && is_of_whole).then(|| Placed::implied(None));
    }
    let implied = || {
        scene
            .topic_time(is_ahead)
            .filter(|when| (is_flow || is_ahead) && (link.rate.is_none() || length(*when) == link.rate))
    };
    let Some(when) = stated.or_else(implied) else {
        let is_now = is_said_of_now(sentence, link) || is_ahead || mood.condition.is_some();
        if !is_flow
            && !is_now
            && let Some(placed) = under_heading(scene, entry, link)
        {
            return Some(placed);
        }
        if mood.tense == Tense::Past && !is_now && is_recalled(scene) {
            return None;
        }
        if !is_flow {
            let is_another = subject.kind == SubjectType::Company;
            return Some(Placed::implied(month_in_view(scene, sentence, entry, link, mood).filter(|_| !is_another)));
        }
        let fits = |period: &Period| link.rate.is_none_or(|rate| rate == period.length());
        let period = scene.calendar.reported.filter(fits).filter(|_| {
            !is_ahead || scene.section.holds_aims && scene.section.time.is_none() && scene.section.is_graded
        });
        // In a report on one quarter, a monthly or yearly rate is not that quarter's figure.
        let is_aside = period.is_none() && !is_ahead && scene.calendar.reported.is_some();
        return (!is_aside).then_some(Placed::implied(period));
    };
    if stated.is_some() && is_flow {
        scene.note_time(when, is_ahead);
    }
    match when {
        When::Other if !is_flow && UP_TO_NOW.is_in(&sentence.tokens) => {
            return Some(Placed::implied(None));
        }
        When::Other => return None,
        When::Day { .. } if is_flow && !is_ahead => return None,
        _ => {}
    }
    let calendar = scene.calendar;
    let Some(period) = calendar.place(when, is_ahead) else {
        // "The quarter", in a text that never says which, is still the latest one.
        return matches!(when, When::Reported(_) | When::Relative { offset: 0, .. }).then_some(Placed::implied(None));
    };
    if is_flow && link.rate.is_some_and(|rate| rate != period.length()) {
        return None;
    }
    let now = calendar
        .reported
        .filter(|reported| lacks_year(*reported) == lacks_year(period))
        .map(Period::last_day)
        .max(calendar.today);
    if now.is_some_and(|now| period.first_day() > now) {
        if mood.tense == Tense::Past {
            // A fiscal year may be named after the calendar year in which it ends.
            return matches!(when, When::Named { year: Year::Stated(_), .. }).then_some(Placed {
                period: Some(period),
                is_stated: true,
                day: None,
            });
        }
        mood.tense = Tense::Ahead;
    }
    let is_current = entry.timing == Timing::Current
        && mood.tense != Tense::Ahead
        && now.is_none_or(|now| (now - period.last_day()).num_days() <= CURRENT_DAYS);
    // A level on some day of a month, or "this year", is not that period's closing level.
    let is_running = !is_flow
        && mood.tense != Tense::Ahead
        && calendar.today.is_some_and(|today| today < period.last_day() && period.first_day() <= today);
    // "February: 14 months" and "March: 9 months" follow one another.
    let day = Some(period.last_day())
        .filter(|_| is_current && scene.opening_time == Some(when) && calendar.has_ended(period));
    Some(Placed { period: (!is_current && !is_running).then_some(period), is_stated: stated.is_some(), day })
}

/// The day that the figure's own words name, or else that of its line or section.
fn day_in_view(scene: &Scene, sentence: &Sentence, link: &Link, stated: Option<When>) -> Option<NaiveDate> {
    let Some(when) = stated else { return scene.day };
    let dates = sentence.times.iter().filter(|time| time.when == when);
    scene.day_of(sentence, dates.min_by_key(|time| time.range.start.abs_diff(link.phrase.end))?)
}

/// A level on one day belongs to its month once that is over, but only the last days give the month's close.
fn on_day(scene: &Scene, entry: &Entry, day: NaiveDate) -> Placed {
    let is_over = |month: &Period| entry.timing == Timing::Level && scene.written.has_ended(*month);
    let period = around(day, Length::Month).filter(is_over);
    let is_close = period.is_some_and(|month| month.is_closing_on(day));
    Placed { period, is_stated: period.is_some(), day: (!is_close).then_some(day) }
}

/// A level under a heading or after a label that names a past month, quarter or year is that period's.
fn under_heading(scene: &Scene, entry: &Entry, link: &Link) -> Option<Placed> {
    let calendar = scene.calendar;
    let period = calendar.place(scene.opening_time.or(scene.section.time)?, false)?;
    let is_own_part = Some(period) != calendar.reported || scene.opening_time.is_some() || is_long_past(scene, period);
    if !is_own_part || !calendar.is_closing(period) || link.rate.is_some_and(|rate| rate != Length::Month) {
        return None;
    }
    let last_day = calendar.today.map_or(period.last_day(), |today| today.min(period.last_day()));
    match entry.timing {
        Timing::Current => {
            Some(Placed { day: Some(last_day).filter(|_| !lacks_year(period)), ..Placed::implied(None) })
        }
        _ => Some(Placed::implied(Some(period))).filter(|_| !entry.is_rate || period.months() == 1),
    }
}

/// Whether the text is telling how things once were: "Back then we had three customers".
fn is_recalled(scene: &Scene) -> bool {
    let topic = scene.topic_time(false).and_then(|when| scene.calendar.place(when, false));
    scene.is_recalling || scene.section.is_recalled || topic.is_some_and(|period| is_long_past(scene, period))
}

fn is_long_past(scene: &Scene, period: Period) -> bool {
    let today = scene.calendar.today.filter(|_| !lacks_year(period));
    today.is_some_and(|today| (today - period.last_day()).num_days() > RECENT_DAYS)
}

fn is_said_of_now(sentence: &Sentence, link: &Link) -> bool {
    let clause = sentence.clause(link.phrase.start);
    SINCE_THEN.find(&sentence.tokens, clause.start..clause.end.min(link.phrase.end + 3)).is_some()
}

/// The month of a rate or level that names none: the month under discussion, or that of the monthly update it is in.
///
/// Without it, two updates in a row would seem to disagree. Quarterly reports lie too far apart for that.
fn month_in_view(scene: &Scene, sentence: &Sentence, entry: &Entry, link: &Link, mood: &Mood) -> Option<Period> {
    let (calendar, tokens) = (scene.calendar, &sentence.tokens);
    if is_said_of_now(sentence, link)
        || mood.condition.is_some()
        || link.rate.is_some_and(|rate| rate != Length::Month)
        || calendar.reported.is_some_and(|period| period.length() != Length::Month)
    {
        return None;
    }
    // "Cash has fallen to" speaks of today, whatever its participle.
    let is_perfect = mood.tense == Tense::Past
        && PERFECT.find(tokens, link.phrase.start.saturating_sub(2)..link.phrase.end).is_some();
    let tense = if is_perfect { Tense::Present } else { mood.tense };
    let reported = calendar.reported_month_of(entry);
    let topic = scene.topic_time(false).filter(|when| length(*when) == Some(Length::Month));
    let topic = topic.and_then(|when| calendar.place(when, false)).filter(|month| Some(*month) != calendar.reported);
    let is_in_heading = scene.section.time.is_some() && scene.topic_time(false) == scene.section.time;
    match (tense, topic) {
        (Tense::Ahead, _) => None,
        (Tense::Present, _) => reported.filter(|_| entry.is_rate || !is_perfect),
        (_, None) => reported,
        // After "In January we launched", "headcount grew to 12" may tell of any time since.
        (Tense::Past, Some(_)) if !entry.is_rate && !is_in_heading => None,
        (_, Some(month)) => Some(month).filter(|&month| entry.timing == Timing::Level && calendar.has_ended(month)),
    }
}

/// The period of a value that the main one is compared with, or that follows it in a list.
pub(super) fn beside(
    scene: &Scene,
    when: When,
    main: Option<Period>,
    entry: &Entry,
    is_next_in_list: bool,
) -> Option<Period> {
    let direction = if is_next_in_list { 1 } else { -1 };
    let period = match (when, main) {
        (When::Relative { length, offset: -1 }, Some(main)) if length == main.length() => main.shifted(-1)?,
        (When::Relative { length: Length::Month | Length::Quarter, offset: -1 }, None) => {
            scene.calendar.place(when, false)?
        }
        (When::Named { length, number, year: Year::Unstated }, Some(main)) if length != Length::Year => {
            let steps_back = (1..=12).filter_map(|steps| around(main.last_day(), length)?.shifted(steps * direction));
            let is_named = |period: &Period| chrono::Datelike::month(&period.last_day()) == number * period.months();
            steps_back.into_iter().find(is_named)?
        }
        (When::Named { .. }, _) => scene.calendar.place(when, false)?,
        _ => return None,
    };
    let is_comparable = main.map_or(entry.timing != Timing::Flow, |main| {
        main.months() == period.months() && (period < main || is_next_in_list)
    });
    let has_begun = scene.calendar.today.is_none_or(|today| period.first_day() <= today);
    (is_comparable && has_begun).then_some(period)
}

/// The time in the figure's phrase, or else the nearest one before it that is not a comparison.
fn stated_time(sentence: &Sentence, link: &Link) -> Option<When> {
    let is_free =
        |time: &&crate::text::language::Time| time.range.end <= link.phrase.start && !is_compared(sentence, time);
    let mut earlier = sentence.times.iter().rev().filter(is_free).map(|time| time.when);
    let own = link.times.iter().copied().reduce(narrower);
    match own {
        // "For the third quarter, 2020 revenue was…" and "fiscal 2021 … in the quarter".
        Some(When::Reported(length)) => Some(
            earlier
                .find(|when| matches!(when, When::Named { length: own, .. } if *own == length))
                .unwrap_or(When::Reported(length)),
        ),
        // After a quarter's figure, "the prior year" may be that year or only its same quarter.
        Some(When::Relative { length: Length::Year, offset: -1 })
            if earlier.clone().any(|when| length(when) == Some(Length::Quarter)) =>
        {
            Some(When::Other)
        }
        Some(when) => Some(when),
        None => earlier.next(),
    }
}

/// One time out of two in the same phrase, such as "third quarter" and "in fiscal 2021".
fn narrower(one: When, other: When) -> When {
    match (one, other) {
        (When::Other, _) | (_, When::Other) => When::Other,
        (When::Named { length, number, year: Year::Unstated }, whole)
        | (whole, When::Named { length, number, year: Year::Unstated }) => {
            let year = match whole {
                When::Named { length: Length::Year, year, .. } => year,
                When::Relative { length: Length::Year, offset } => Year::Relative(offset),
                _ => Year::Unstated,
            };
            When::Named { length, number, year }
        }
        (When::Reported(_), named @ When::Named { .. }) if length(one) == length(named) => named,
        _ if length(other) == Some(Length::Quarter) && length(one) == Some(Length::Year) => other,
        _ => one,
    }
}

fn length(when: When) -> Option<Length> {
    match when {
        When::Named { length, .. }
        | When::Relative { length, .. }
        | When::Reported(length)
        | When::Ended { length, .. } => Some(length),
        When::Day { .. } | When::Other => None,
    }
}
