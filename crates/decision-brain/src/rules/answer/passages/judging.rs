//! Weighs the excerpts that were read, and chooses those that answer. All scores are log-odds on the reranker's scale.
//! Without a reranker, the question's words stand in for it.

use std::cmp::Reverse;

use chrono::NaiveDate;
use mcp_core::search::words;

use super::expected::{Expected, gives_cause};
use super::outline::{Excerpt, Form};
use super::page::Page;
use super::sought::{Recency, Sought};
use super::timing::{named_in, recalled};
use crate::domain::source::SourceType;
use crate::rules::answer::evidence::FoundPassage;
use crate::text::language::Sentence;

/// Below this an excerpt is no answer.
const ENOUGH: f32 = -4.0;
/// The same for a question that names a time. A reranker makes much of a matching date, whatever the topic.
const ENOUGH_WITH_TIME: f32 = 1.5;
/// From this a sentence of a transcript answers by itself.
const SURE: f32 = 5.0;
/// A second quote, or a neighbouring sentence, is given if it is no further behind than this.
const NEAR: f32 = 4.0;
/// A quote is not widened beyond this.
const WIDENED_BYTES: usize = 400;

/// What an excerpt gains by having all of the question's keywords, against none.
const KEYWORD_WEIGHT: f32 = 5.0;
/// What it gains if its heading or label is just what is asked for.
const HEADED: f32 = 2.0;
/// What it loses for each name of the question that stands only elsewhere in its passage.
const UNNAMED: f32 = -2.0;
/// What it loses if it only repeats the question, or only recalls the past.
const IDLE: f32 = -3.0;
/// What a table's row loses, and what it loses where the question wants words.
const ROW: [f32; 2] = [-1.0, -6.0];

/// The log-odds that a quote is right: at the least score that is enough, for each unit above it, and for each unit of
/// its lead. Those for the reranker are fitted to the developed parts of the evaluations; the others are an estimate.
const ODDS_RERANKED: [f32; 3] = [-2.0, 0.24, 0.6];
const ODDS_BY_KEYWORD: [f32; 3] = [-2.0, 0.2, 0.5];

/// An excerpt that could be the answer.
pub(super) struct Judged<'a> {
    page: &'a Page,
    place: usize,
    score: f32,
    /// The least score with which it answers.
    enough: f32,
    /// The share of the question's keywords that it has with what stands above it, and the share that it has itself.
    shares: [f32; 2],
    /// The day that it speaks for, if that is known.
    day: Option<NaiveDate>,
    is_outdated: bool,
    is_reranked: bool,
}

/// The quotes that answer, with the latest word first and outside research last.
pub(super) fn answers(mut judged: Vec<Judged>, sought: &Sought, is_talk: bool) -> Vec<FoundPassage> {
    judged.sort_by(|one, other| other.score.total_cmp(&one.score));
    let mut answers: Vec<_> =
        judged.iter().filter(|answer| answer.score >= if is_talk { SURE } else { answer.enough }).collect();
    answers.sort_by_key(|answer| answer.is_research());
    let Some(&best) = answers.first() else { return Vec::new() };
    answers.retain(|answer| answer.restates(best, sought) || best.score - answer.score <= NEAR);
    answers.sort_by_key(|answer| Reverse(answer.restates(best, sought).then_some(answer.day)));
    let quote = |answer: &Judged| FoundPassage {
        score: answer.chance(answer.lead(&judged)),
        caveat: answer.is_outdated.then(|| "This looks back on an earlier time, and may not hold today.".to_owned()),
        ..answer.widened(&judged, sought)
    };
    answers.into_iter().map(quote).collect()
}

impl<'a> Judged<'a> {
    /// None if the excerpt at `place` cannot be the answer.
    pub(super) fn new(page: &'a Page, place: usize, sought: &Sought, reranked: Option<f32>) -> Option<Self> {
        let excerpt = &page.outline.excerpts[place];
        let in_context = page.in_context(excerpt);
        let (stems, own) = (sought.stems_in(&in_context), sought.stems_in(&excerpt.text));
        let (share, own_share, coverage) = (sought.share_in(&stems), sought.share_in(&own), page.hit.coverage);
        if reranked.is_none() && share == 0.0 {
            return None;
        }
        let read = reranked.unwrap_or(-7.5 + 5.0 * share + own_share + 4.0 * coverage);
        let keywords = KEYWORD_WEIGHT * ((share + coverage) / 2.0 - 0.5);
        let before = page.outline.excerpts[..place].last().filter(|_| excerpt.follows);
        let names = fit_of_names(&format!("{in_context} {}", before.map_or("", |before| &before.text)), sought)?;
        let kind = sought.expected.fit(excerpt, &sought.asked, &sought.topic)?;
        let time = page.time_fit(excerpt, sought)?;
        let said = Sentence::of(&excerpt.text);
        let may_recall = sought.recency != Recency::Either && excerpt.form == Form::Sentence;
        let past = recalled(&said, page.hit.found.valid_at.date_naive()).filter(|_| may_recall);
        let is_outdated =
            sought.recency != Recency::Later && past.is_some_and(|end| end.is_none() || !said.amounts.is_empty());
        let form = fit_of_form(excerpt, &own, sought) + if is_outdated { IDLE } else { 0.0 };
        // The reranker has not seen a time that only the source's date gives.
        let is_only_dated = || time > 0.0 && named_in(&Sentence::of(&in_context)).is_empty();
        Some(Self {
            page,
            place,
            score: read + keywords + names + kind + time + form,
            enough: if sought.times.is_empty() || is_only_dated() { ENOUGH } else { ENOUGH_WITH_TIME },
            shares: [share, own_share],
            day: past.map_or(page.hit.found.day(), |end| end.map(|end| end.last_day())),
            is_outdated,
            is_reranked: reranked.is_some(),
        })
    }

    /// Whether it says again what `best` does. A source that says less of the question is more likely on something else.
    fn restates(&self, best: &Self, sought: &Sought) -> bool {
        let (is_near, says_as_much) = (best.score - self.score <= NEAR, self.shares[0] >= best.shares[0]);
        self.is_research() == best.is_research()
            && match sought.recency {
                Recency::Either => false,
                Recency::Latest => says_as_much || is_near,
                Recency::Later | Recency::Present => says_as_much && is_near && self.shares[1] >= best.shares[1],
            }
    }

    /// The excerpt with a neighbouring sentence, if that answers nearly as well or gives the reason that it lacks.
    fn widened(&self, judged: &[Self], sought: &Sought) -> FoundPassage {
        let excerpts = &self.page.outline.excerpts;
        let own = &excerpts[self.place];
        let with = |place: usize| excerpts.get(place.min(self.place)).zip(excerpts.get(place.max(self.place)));
        let fits = |(first, last): &(&Excerpt, &Excerpt)| {
            last.follows
                && [first.form, last.form] == [Form::Sentence; 2]
                && last.bytes.end - first.bytes.start.min(last.bytes.start) <= WIDENED_BYTES
        };
        let is_near = |other: &&Self| self.distance_to(other) == 1 && other.score >= self.score - NEAR;
        let reason = (sought.expected == Expected::Reason && !gives_cause(&own.text)).then_some(self.place + 1);
        let neighbours = reason.into_iter().chain(judged.iter().filter(is_near).map(|other| other.place));
        let (first, last) = neighbours.filter_map(with).find(fits).unwrap_or((own, own));
        self.page.quote(first, last)
    }

    /// How far it is ahead of the best excerpt from another spot.
    fn lead(&self, judged: &[Self]) -> f32 {
        let rival = judged.iter().find(|other| self.distance_to(other) > 1);
        rival.map_or(NEAR, |rival| (self.score - rival.score).clamp(0.0, NEAR))
    }

    /// How often a quote like this is the answer.
    fn chance(&self, lead: f32) -> f64 {
        let [base, by_margin, by_lead] = if self.is_reranked { ODDS_RERANKED } else { ODDS_BY_KEYWORD };
        1.0 / (1.0 + f64::from(-(base + by_margin * (self.score - self.enough) + by_lead * lead)).exp())
    }

    fn distance_to(&self, other: &Self) -> usize {
        if std::ptr::eq(self.page, other.page) { self.place.abs_diff(other.place) } else { usize::MAX }
    }

    fn is_research(&self) -> bool {
        self.page.hit.found.source_type == SourceType::Research
    }
}

/// None if the text lacks the one whose thing is asked for, or most of the words that narrow a figure.
fn fit_of_names(text: &str, sought: &Sought) -> Option<f32> {
    let stems = words(text);
    if 2 * sought.qualifiers.iter().filter(|stem| stems.contains(stem)).count() < sought.qualifiers.len() {
        return None;
    }
    let absent = sought.names.iter().filter(|name| !name.is_in(text, &stems));
    absent.map(|name| (!name.is_owner || name.is_acronym).then_some(UNNAMED)).sum()
}

fn fit_of_form(excerpt: &Excerpt, stems: &[String], sought: &Sought) -> f32 {
    let is_asked = |heading: &str| {
        let stems = words(heading);
        !stems.is_empty() && stems.iter().all(|stem| sought.topic.contains(stem)) && sought.share_in(&stems) >= 0.5
    };
    let headed = if is_asked(&excerpt.heading) || is_asked(&excerpt.label) { HEADED } else { 0.0 };
    headed
        + match excerpt.form {
            Form::Row => ROW[usize::from(sought.question.plan.goal.wants_words())],
            _ if stems.iter().all(|stem| sought.topic.contains(stem)) => IDLE,
            _ => 0.0,
        }
}
