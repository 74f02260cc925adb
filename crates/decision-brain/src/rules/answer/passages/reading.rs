//! Reads the passages that a search found, in two rounds of a reranker: first whole passages, then the excerpts of the
//! best. The service runs the reranker between the steps.

use chrono::NaiveDate;
use mcp_core::search::words;

use super::discussion::{exchange, spread};
use super::expected::Expected;
use super::judging::{Judged, answers};
use super::page::{Hit, Page, Surroundings};
use super::sought::{Recency, Sought};
use crate::rules::answer::evidence::FoundPassage;

/// How many passages are reranked, of documents and of transcripts; and how many more for the sake of their dates.
const RERANKED: usize = 8;
const RERANKED_OF_TALK: usize = 12;
const TIMELY: usize = 2;
/// The share of the best passage's rank that those need.
const TIMELY_RANK: f32 = 0.7;
/// How many passages are read excerpt by excerpt, and how far behind the best they may be.
const READ_CLOSELY: usize = 3;
const FAR_BEHIND: f32 = 7.0;
const MAX_EXCERPTS_A_PASSAGE: usize = 24;
const MAX_QUOTES: usize = 4;

/// What a passage of a transcript gains in rank for each unit of the reranker's score.
const TALK_SCORE_WEIGHT: f32 = 0.08;
/// How near in meaning a transcript must be, to be on a topic that it has few words of.
const TALK_SIMILARITY: f32 = 0.25;
/// How often the first exchange cited is the one that was meant.
const TALK_CHANCE: f64 = 0.55;

pub(crate) struct Reading<'a> {
    sought: &'a Sought<'a>,
    hits: Vec<Hit>,
    pages: Vec<Page>,
    /// Whether what was found is a transcript, and the question is one that a discussion can answer.
    is_talk: bool,
    /// The reranker's score of each page.
    page_scores: Option<Vec<f32>>,
    /// The excerpts in the second round, each as its page and its place there.
    chosen: Vec<(usize, usize)>,
}

impl<'a> Reading<'a> {
    /// `hits` come best first.
    pub(crate) fn new(sought: &'a Sought<'a>, hits: Vec<Hit>) -> Self {
        Self { sought, hits, pages: Vec::new(), is_talk: false, page_scores: None, chosen: Vec::new() }
    }

    /// The next passages whose surroundings are wanted, given the numbers of those that have been `tried`.
    pub(crate) fn wanted(&self, tried: &[i64]) -> Vec<Hit> {
        let mut wanted: Vec<_> = match (tried, self.is_talk) {
            ([], _) => return self.hits.iter().take(1).cloned().collect(),
            (_, true) => spread(&self.hits, self.sought, &|_| 0.0, RERANKED_OF_TALK, false)
                .into_iter()
                .map(|place| &self.hits[place])
                .collect(),
            (_, false) => self.hits.iter().take(RERANKED).collect(),
        };
        let is_left = |hit: &&Hit| {
            hit.rank >= TIMELY_RANK * self.hits[0].rank && wanted.iter().all(|own| own.number != hit.number)
        };
        let mut timely: Vec<_> = self.hits.iter().filter(is_left).collect();
        let aim = self
            .sought
            .question
            .plan
            .timeframe()
            .filter(|_| !self.sought.times.is_empty())
            .map_or(NaiveDate::MAX, |frame| frame.last);
        let distance = |hit: &Hit| (hit.found.day().unwrap_or(NaiveDate::MIN) - aim).num_days().abs();
        let nearest = wanted.iter().map(|hit| distance(hit)).min().unwrap_or_default();
        timely.retain(|hit| distance(hit) < nearest || aim != NaiveDate::MAX && distance(hit) < 31);
        timely.sort_by_key(|hit| distance(hit));
        wanted.extend(timely.into_iter().take(TIMELY));
        wanted.into_iter().filter(|hit| !tried.contains(&hit.number)).cloned().collect()
    }

    /// Takes in a passage, unless it lacks a name or a time that the question has.
    pub(crate) fn add(&mut self, hit: Hit, surroundings: Surroundings) {
        let (sought, is_best) = (self.sought, hit.number == self.hits[0].number);
        let page = Page::new(hit, surroundings, sought);
        if is_best {
            let is_open = sought.question.plan.goal.wants_words() || sought.expected == Expected::Anything;
            self.is_talk = page.outline.is_transcript && is_open;
        }
        if page.has_names(sought) && page.best_time_fit(sought).is_some() {
            self.pages.push(page);
        }
    }

    /// The texts of the first round. There are none if all the passages will be read closely anyway.
    pub(crate) fn passages(&self) -> Vec<String> {
        self.pages.iter().filter(|_| self.pages.len() > READ_CLOSELY).map(Page::gist).collect()
    }

    /// The texts of the second round, given the scores of the first.
    pub(crate) fn excerpts(&mut self, scores: Option<Vec<f32>>) -> Vec<String> {
        self.page_scores = scores.filter(|scores| !scores.is_empty());
        for page in self.worth_reading() {
            let excerpts = &self.pages[page].outline.excerpts;
            let mut places = self.pages[page].quotable(self.sought);
            places.sort_by_cached_key(|place| (-100.0 * self.sought.share_in(&words(&excerpts[*place].text))) as i32);
            self.chosen.extend(places.into_iter().take(MAX_EXCERPTS_A_PASSAGE).map(|place| (page, place)));
        }
        self.chosen
            .iter()
            .map(|&(page, place)| self.pages[page].in_context(&self.pages[page].outline.excerpts[place]))
            .collect()
    }

    /// The quotes that answer, the best first, given the scores of the second round. None, if nothing does.
    pub(crate) fn quotes(&self, scores: Option<Vec<f32>>) -> Vec<FoundPassage> {
        let judge = |(index, &(page, place)): (usize, &(usize, usize))| {
            Judged::new(&self.pages[page], place, self.sought, scores.as_ref().map(|scores| scores[index]))
        };
        let judged = self.chosen.iter().enumerate().filter_map(judge).collect();
        let sure =
            answers(judged, self.sought, self.is_talk).into_iter().take(if self.is_talk { 1 } else { usize::MAX });
        let mut quotes: Vec<FoundPassage> = Vec::new();
        for quote in sure.chain(self.exchanges()) {
            let repeats =
                |cited: &FoundPassage| cited.overlaps(quote.source, quote.passage.span) || cited.shown == quote.shown;
            if quotes.len() < MAX_QUOTES && !quotes.iter().any(repeats) {
                quotes.push(quote);
            }
        }
        quotes
    }

    /// The best passages, and the latest of those that are near them.
    fn worth_reading(&self) -> Vec<usize> {
        let Some(scores) = &self.page_scores else { return (0..self.pages.len()).collect() };
        let scores: Vec<_> = (self.pages.iter().zip(scores))
            .map(|(page, score)| score + page.best_time_fit(self.sought).unwrap_or_default())
            .collect();
        let mut order: Vec<_> = (0..scores.len()).collect();
        order.sort_by(|one, other| scores[*other].total_cmp(&scores[*one]));
        let best = scores[order[0]];
        if self.is_talk && best < 0.0 {
            return Vec::new();
        }
        order.retain(|page| {
            self.sought.recency == Recency::Latest && self.has_topic(*page) || scores[*page] >= best - FAR_BEHIND
        });
        let latest = order.iter().copied().rev().max_by_key(|page| self.pages[*page].hit.found.day());
        order.truncate(READ_CLOSELY);
        order.extend(latest.filter(|latest| self.sought.recency != Recency::Either && !order.contains(latest)));
        order
    }

    fn has_topic(&self, page: usize) -> bool {
        self.sought.share_in(&words(&self.pages[page].gist())) >= 1.0
    }

    /// The places where a transcript discusses the question's topic, if it does.
    fn exchanges(&self) -> Vec<FoundPassage> {
        let on_topic = |page: &Page| {
            page.hit.similarity >= TALK_SIMILARITY
                || self.sought.share_in(&words(&page.gist())) >= 0.5
                || self.sought.topic.is_empty()
        };
        if !self.is_talk || !self.pages.iter().any(on_topic) {
            return Vec::new();
        }
        let place_of = |hit: &Hit| self.pages.iter().position(|page| page.hit.number == hit.number);
        let scores = self.page_scores.as_deref().unwrap_or_default();
        let lowest = scores.iter().copied().fold(f32::MAX, f32::min);
        let bonus = |hit: &Hit| {
            place_of(hit).and_then(|page| scores.get(page)).map_or(0.0, |score| TALK_SCORE_WEIGHT * (score - lowest))
        };
        let order = spread(&self.hits, self.sought, &bonus, RERANKED_OF_TALK, true);
        let pages = order.into_iter().filter_map(|place| place_of(&self.hits[place])).map(|page| &self.pages[page]);
        let exchanges = pages.filter(|page| page.outline.is_transcript).filter_map(|page| exchange(page, self.sought));
        exchanges.map(|found| FoundPassage { score: TALK_CHANCE, ..found }).collect()
    }
}
