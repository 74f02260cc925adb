//! Joins a sentence's phrases into clauses, each about one measure at one time, and makes an assertion of each figure.
//!
//! What a clause leaves out it takes from the clause before, then from the one after, and then from the [`Scene`].

use std::ops::Range;

use mcp_core::search::words;

use super::Scene;
use super::lexicon::{
    self, AHEAD, CLOSING, CONDITION, DENIAL, HIGHEST, LOWEST, MEAN, NO_CONDITION, NO_FORECAST, PAST, PLANNED, SUPPOSED,
    WITHDRAWN,
};
use super::phrase::{Opener, Phrase, Shape};
use super::tagged::{Tag, Tagged};
use super::times::{Link, Meaning, TimeWords};
use crate::domain::name::VENTURE;
use crate::domain::time::Timeframe;
use crate::rules::check::assertion::{
    Assertion, Base, Direction, Manner, Mood, Role, Timed, Topic, Word, months_before,
};
use crate::rules::check::stated::StatedUnit;
use crate::rules::compute::Function;
use crate::text::language::Pattern;

/// Some phrases that speak of one measure at one time.
struct Clause<'a> {
    /// Those that bear on its figures.
    phrases: Vec<&'a Phrase>,
    /// Those that only lend it a time.
    beside: Vec<&'a Phrase>,
    /// Each phrase that has a figure, and what that is.
    figures: Vec<(&'a Phrase, Shape)>,
}

/// What a clause says, apart from its figures.
#[derive(Clone)]
struct Frame {
    topic: Topic,
    time: Option<Timed>,
    /// The times of "in March and April", for figures that follow in the same order.
    each: Vec<Timeframe>,
    base: Option<Base>,
    direction: Option<Direction>,
    mood: Mood,
}

impl Tagged<'_> {
    pub(super) fn assertions(&self, phrases: &[Phrase], scene: &Scene) -> Vec<Assertion> {
        let mut clauses = self.clauses(phrases);
        let mut frames: Vec<Frame> = Vec::new();
        for clause in &mut clauses {
            let frame = self.frame(clause, frames.last(), scene);
            frames.push(frame);
        }
        pair_off(&clauses, &mut frames);
        // "After $30k in August, revenue reached $46k."
        if let [first, second, ..] = &mut frames[..]
            && first.topic.words.is_empty()
        {
            first.topic = second.topic.clone();
        }
        let first_time = frames.iter().find_map(|frame| frame.time.clone());
        let mut found = Vec::new();
        for (clause, frame) in clauses.iter().zip(frames) {
            let lent = first_time.as_ref().and_then(Timed::frame).map(Timed::Implied).or(first_time.clone());
            let time = frame.time.clone().or(lent).unwrap_or(scene.clock.current.map_or(Timed::Latest, Timed::Implied));
            found.extend(clause.figures.iter().map(|figure| self.assertion(clause, *figure, &frame, &time)));
        }
        found
    }

    fn clauses<'a>(&self, phrases: &'a [Phrase]) -> Vec<Clause<'a>> {
        let (mut clauses, mut waiting) = (Vec::<Clause>::new(), Vec::<&Phrase>::new());
        for phrase in phrases {
            let Some(figure) = phrase.figure.map(|index| &self.figures[index]) else {
                waiting.push(phrase);
                continue;
            };
            let mut shape = self.shape_of(phrase, figure);
            let has_time = |wanted: fn(&Meaning) -> bool| phrase.times.iter().any(|time| wanted(&time.meaning));
            let is_back =
                has_time(|time| matches!(time, Meaning::Back(_))) && !has_time(|time| matches!(time, Meaning::At(_)));
            let is_then = self.opens_with(phrase, &["when"]) && !clauses.is_empty();
            if shape == Shape::Level && (is_back && phrase.direction.is_none() || is_then) {
                shape = Shape::Baseline;
            }
            // "Revenue growth in March: 12%", "up $5k (12%)".
            let is_bare =
                !phrase.has_verb && phrase.topic.words.is_empty() && !self.opens_with(phrase, &["to", "at", "→"]);
            let follows_change = match waiting.last() {
                Some(last) => last.direction.is_some(),
                None => clauses
                    .last()
                    .is_some_and(|last| last.figures.last().is_some_and(|(_, shape)| *shape == Shape::Change)),
            };
            if shape == Shape::Level && is_bare && follows_change && figure.unit == StatedUnit::Percent {
                shape = Shape::Change;
            }
            if shape == Shape::Baseline && self.has(&PLANNED, phrase) {
                shape = Shape::Level;
            }
            let turn = waiting.iter().position(|phrase| phrase.opener >= Opener::And);
            let goes_on = clauses.last().is_some_and(|last| {
                let has = |wanted: Shape| last.figures.iter().any(|(_, shape)| *shape == wanted);
                let has_topic = last.phrases.iter().any(|phrase| phrase.topic.has_measure());
                let is_new_topic = has_topic && phrase.topic.has_measure() && !last.repeats(phrase);
                let is_apart = turn.is_some() || phrase.opener >= Opener::And;
                match shape {
                    Shape::Baseline => !is_apart && !has(Shape::Baseline),
                    // "Rose 31% and hit $69k" is one clause.
                    Shape::Level => {
                        !has(Shape::Level) && !is_new_topic && (!is_apart || turn.is_none() && phrase.times.is_empty())
                    }
                    _ => !is_apart && !is_new_topic,
                }
            });
            if let Some(last) = clauses.last_mut() {
                // "Profit, too, rose from $3k": a new measure opens the next clause.
                let opens = |phrase: &&Phrase| {
                    phrase.direction.is_some() && phrase.topic.has_measure() && !last.repeats(phrase)
                };
                let turn = turn.or(waiting.iter().position(opens));
                let trailing = turn.unwrap_or(waiting.len());
                let goes_on = goes_on && turn.is_none();
                waiting.drain(..trailing).for_each(|phrase| last.add_trailing(self, phrase));
                if goes_on {
                    last.phrases.push(phrase);
                    last.figures.push((phrase, shape));
                    continue;
                }
            }
            clauses.push(self.clause(std::mem::take(&mut waiting), phrase, shape));
        }
        if let Some(last) = clauses.last_mut() {
            let trailing = waiting.into_iter().take_while(|phrase| phrase.opener < Opener::And);
            trailing.for_each(|phrase| last.add_trailing(self, phrase));
        }
        clauses
    }

    /// The clause that starts with a figure's phrase and the `leading` ones before it.
    fn clause<'a>(&self, mut leading: Vec<&'a Phrase>, phrase: &'a Phrase, shape: Shape) -> Clause<'a> {
        let is_main = |phrase: &Phrase| self.opens_with(phrase, &["that"]) && phrase.topic.has_measure();
        leading.retain(|phrase| phrase.opener != Opener::Aside || is_main(phrase));
        let names = |phrase: &&&Phrase| phrase.topic.has_measure() && !self.narrows(phrase);
        // In "Revenue, our key metric, was $5k" the second phrase only describes the first.
        let describes = |phrase: &Phrase| {
            phrase.opener == Opener::Bracket
                || phrase.tokens.start > 0
                    && !phrase.has_verb
                    && phrase.direction.is_none()
                    && self.opens_with(phrase, &["our", "a", "an", "the"])
        };
        let mut naming = leading.iter().rev().filter(names);
        let naming = naming.clone().find(|phrase| !describes(phrase)).or(naming.next()).copied();
        let lacks_topic = !phrase.topic.has_measure() || shape == Shape::Baseline;
        let bears = |other: &&Phrase| {
            !other.topic.has_measure()
                || self.narrows(other)
                || lacks_topic && naming.is_some_and(|naming| std::ptr::eq(naming, *other))
        };
        let (mut phrases, beside): (Vec<_>, Vec<_>) = leading.into_iter().partition(bears);
        phrases.push(phrase);
        Clause { phrases, beside, figures: vec![(phrase, shape)] }
    }

    fn frame(&self, clause: &mut Clause, before: Option<&Frame>, scene: &Scene) -> Frame {
        let (first, _) = clause.figures[0];
        let mut direction = clause.phrases.iter().find_map(|phrase| phrase.direction);
        let is_elliptic = !first.has_verb && direction.is_none();
        // "Revenue rose 5% and profit 8%", "up 31% on February and 250% on the year".
        if let Some(earlier) = before.and_then(|before| before.direction).filter(|_| is_elliptic)
            && first.figure.is_some_and(|index| {
                index > 0
                    && self.figures[index].unit == StatedUnit::Percent
                    && self.figures[index - 1].unit == StatedUnit::Percent
            })
            && !self.opens_with(first, &["to", "at"])
        {
            (direction, clause.figures[0].1) = (Some(earlier), Shape::Change);
        }
        let compares = direction.is_some()
            || clause.figures.iter().any(|(_, shape)| matches!(shape, Shape::Baseline | Shape::Change));
        let mut frame = Frame {
            topic: self.topic_of(clause, before, scene),
            time: None,
            each: Vec::new(),
            base: None,
            direction,
            mood: self.mood_of(clause, before, scene),
        };
        let mut times: Vec<(&TimeWords, bool)> = Vec::new();
        // A figure's own phrase is the surest of its time, and a later phrase the least.
        let own = clause
            .figures
            .iter()
            .map(|(phrase, shape)| (*phrase, *shape == Shape::Baseline || self.opens_with(phrase, &["when"])));
        let (leading, trailing): (Vec<&Phrase>, Vec<&Phrase>) = (clause.phrases.iter().copied())
            .filter(|phrase| phrase.figure.is_none())
            .partition(|phrase| phrase.tokens.start < first.tokens.start);
        for (phrase, is_baseline) in own.chain(leading.into_iter().rev().chain(trailing).map(|phrase| (phrase, false)))
        {
            times.extend(phrase.times.iter().map(|time| (time, is_baseline)));
        }
        let lent = clause.beside.iter().rev().flat_map(|phrase| &phrase.times);
        times.extend(
            lent.filter(|time| time.link == Link::Plain && !matches!(time.meaning, Meaning::Back(_)))
                .map(|time| (time, false)),
        );
        times.sort_by_key(|(time, _)| {
            matches!(time.meaning, Meaning::Reported(_) | Meaning::Now) || time.link == Link::Since
        });
        for (time, is_baseline) in times {
            frame.take(time, is_baseline, compares, scene);
        }
        if let Some(before) = before {
            let is_shared = frame.time.is_none();
            frame.time =
                frame.time.or(before.time.as_ref().map(|time| time.frame().map_or(time.clone(), Timed::Implied)));
            frame.base = frame.base.or(before.base.clone().filter(|_| is_shared && compares));
        }
        frame
    }

    fn topic_of(&self, clause: &Clause, before: Option<&Frame>, scene: &Scene) -> Topic {
        let (first, _) = clause.figures[0];
        let mut topic = Topic::default();
        let named =
            |phrase: &&&Phrase| phrase.topic.has_measure() && (phrase.figure.is_some() || !self.narrows(phrase));
        let is_baseline = |phrase: &Phrase| {
            clause.figures.iter().any(|(own, shape)| std::ptr::eq(*own, phrase) && *shape == Shape::Baseline)
        };
        let mut naming = clause.phrases.iter().filter(named);
        let naming = naming.clone().find(|phrase| !is_baseline(phrase)).or(naming.next());
        let is_ours = clause.phrases.iter().any(|phrase| phrase.is_ours);
        let verbs = || clause.phrases.iter().flat_map(|phrase| &phrase.topic.verbs);
        let has_subject = clause
            .phrases
            .iter()
            .any(|phrase| phrase.is_ours || phrase.topic.words.iter().any(|word| word.entity.is_some()));
        let is_money = first.figure.is_some_and(|index| matches!(self.figures[index].unit, StatedUnit::Currency(_)));
        let implied =
            first.tokens.clone().find_map(|index| Some((index, lexicon::implied_by(self.sentence.word(index))?)));
        let is_pronoun = self.opens_with(clause.phrases[0], &["that", "it", "this", "they", "these", "those", "which"]);
        let narrowing = clause
            .phrases
            .iter()
            .find(|phrase| phrase.figure.is_none() && self.narrows(phrase) && phrase.topic.has_measure());
        if let Some(phrase) = naming {
            topic = phrase.topic.clone();
        } else if let Some((index, (predicate, is_loss))) =
            implied.filter(|_| is_money && (has_subject || before.is_none() && !is_pronoun) && narrowing.is_none())
        {
            topic.words.push(Word { predicate: predicate.parse().ok(), ..Word::new(self.sentence.word(index)) });
            (topic.is_loss, topic.is_guess) = (is_loss, lexicon::is_vague(self.sentence.word(index)));
        } else if let Some(verb) = verbs().next().filter(|_| has_subject) {
            topic.words.push(Word::new(verb));
        } else if let Some(earlier) = before.map(|before| &before.topic).filter(|_| narrowing.is_none()) {
            topic = earlier.clone();
        } else if let Some(earlier) = scene.topic.as_ref().filter(|_| narrowing.is_none()) {
            topic = Topic { is_guess: earlier.is_guess || first.has_verb && !is_pronoun, ..earlier.clone() };
        }
        for phrase in &clause.phrases {
            let narrows = phrase.figure.is_none() && self.narrows(phrase);
            for word in phrase.topic.words.iter().filter(|word| narrows || word.entity.is_some()) {
                if word.entity.is_some() {
                    topic.words.retain(|other| {
                        other.entity.is_none_or(|entity| Some(entity) == word.entity) || naming.is_some()
                    });
                }
                if !topic.words.contains(word) {
                    topic.words.push(word.clone());
                }
            }
            topic.spare.extend(phrase.topic.spare.iter().cloned());
        }
        topic.spare.extend(
            clause
                .beside
                .iter()
                .flat_map(|phrase| &phrase.topic.words)
                .filter(|word| word.predicate.is_none())
                .map(|word| word.stem.clone()),
        );
        // "Total revenue" under a heading "Hardware" is not the hardware's.
        if !topic.spare.iter().any(|stem| stem == "total") {
            topic.spare.extend(scene.heading_stems.iter().cloned());
        }
        // "Lost 5 customers" is a change, though not the net one.
        topic.is_guess |= topic.is_selection
            || matches!(
                self.sentence.word_before(first.figure.map_or(0, |index| self.figures[index].tokens.start)),
                "added" | "gained" | "adding" | "shed" | "lost"
            ) && !is_money;
        let home = scene.subject.unwrap_or(VENTURE);
        topic.subjects = match (topic.words.iter().find_map(|word| word.entity), before) {
            (Some(named), _) => vec![named, home],
            _ if clause.phrases.iter().any(|phrase| self.tags[phrase.tokens.clone()].contains(&Tag::Name(VENTURE))) => {
                vec![VENTURE]
            }
            _ if is_ours => vec![home],
            (None, Some(before)) => before.topic.subjects[..1].to_vec(),
            (None, None) => scene.last_subject.into_iter().chain([home]).collect(),
        };
        topic
    }

    fn mood_of(&self, clause: &Clause, before: Option<&Frame>, scene: &Scene) -> Mood {
        let (sentence, tokens) = (self.sentence, &self.sentence.tokens);
        let has = |words: &Pattern| clause.phrases.iter().any(|phrase| self.has(words, phrase));
        let condition = CONDITION
            .find_all(tokens, sentence.all())
            .find(|found| NO_CONDITION.match_at(tokens, found.start).is_none());
        let is_past = has(&PAST);
        if let Some(condition) =
            condition.filter(|_| !is_past || sentence.tokens.iter().any(|token| token.word == "would"))
        {
            let end = (condition.end..tokens.len()).find(|index| sentence.word(*index) == ",").unwrap_or(tokens.len());
            return Mood::Conditional(words(&sentence.text(condition.start..end)));
        }
        let figure = clause.figures[0].0.figure.map_or(0, |index| self.figures[index].tokens.start);
        let is_withdrawn = has(&WITHDRAWN) && WITHDRAWN.find(tokens, 0..figure).is_some();
        let is_verbless = clause.phrases.iter().all(|phrase| !phrase.has_verb && phrase.direction.is_none());
        match before {
            _ if clause.figures.iter().any(|(phrase, _)| self.has(&DENIAL, phrase))
                || is_withdrawn
                || has(&SUPPOSED) =>
            {
                Mood::Denied
            }
            _ if has(&PLANNED) || has(&AHEAD) && !has(&NO_FORECAST) => Mood::Forecast,
            Some(before) if is_verbless && before.mood == Mood::Forecast && clause.phrases[0].opener == Opener::And => {
                Mood::Forecast
            }
            _ if scene.is_ahead && !is_past => Mood::Forecast,
            _ => Mood::Actual,
        }
    }

    fn assertion(&self, clause: &Clause, (phrase, shape): (&Phrase, Shape), frame: &Frame, time: &Timed) -> Assertion {
        let stated = self.figures[phrase.figure.unwrap_or_default()].clone();
        let has = |words: &Pattern| clause.phrases.iter().any(|phrase| self.has(words, phrase));
        let mut topic = frame.topic.clone();
        let mut direction = frame.direction;
        if shape != Shape::Change && clause.figures.iter().any(|(_, shape)| *shape == Shape::Change) {
            direction = None;
        }
        if shape == Shape::Change {
            direction = phrase.direction.or(self.direction_against_plan(clause)).or(direction);
        } else if phrase.topic.has_measure() && phrase.topic.is_loss != topic.is_loss {
            // "Profit was $6k, up from a loss of $19k."
            (topic.is_loss, direction) = (phrase.topic.is_loss, None);
        }
        if shape == Shape::Baseline && phrase.topic.has_measure() && !clause.repeats(phrase) {
            topic.words.clone_from(&phrase.topic.words);
        }
        // Each of "up 31% on February (250% year on year)" has its own comparison.
        let own_base = phrase.times.iter().find_map(|time| match time.meaning {
            Meaning::Back(months) if shape == Shape::Change => Some(months.map_or(Base::Previous, Base::MonthsBack)),
            _ => None,
        });
        let summaries = [(&MEAN, Function::Mean), (&HIGHEST, Function::Highest), (&LOWEST, Function::Lowest)];
        let mut times = clause.phrases.iter().flat_map(|phrase| &phrase.times);
        Assertion {
            sentence: self.sentence.bytes(self.sentence.all()),
            role: match shape {
                Shape::Level => Role::Level,
                Shape::Baseline => Role::Baseline,
                Shape::Change => Role::Change,
                Shape::Share => Role::Share(Topic { subjects: topic.subjects.clone(), ..phrase.whole.clone() }),
            },
            stated,
            topic,
            time: time.clone(),
            base: match (own_base.or(frame.base.clone()), time.frame()) {
                // A month without a year that is compared with lies before.
                (Some(Base::At(base)), Some(own))
                    if base.first >= own.first && base.last < own.last + chrono::Days::new(100) && base != own =>
                {
                    Base::At(months_before(base, 12).unwrap_or(base))
                }
                (Some(Base::At(base)), Some(own)) if base == own => Base::MonthsBack(12),
                (base, _) => base.unwrap_or(Base::Unstated),
            },
            direction,
            manner: Manner {
                summary: summaries.into_iter().find(|(words, _)| has(words)).map(|(_, function)| function),
                per: times.find_map(|time| if let Meaning::Per(length) = time.meaning { Some(length) } else { None }),
                is_closing: CLOSING.is_in(&self.sentence.tokens),
            },
            mood: frame.mood.clone(),
        }
    }

    /// "12% above budget", "missed the target by 12%".
    fn direction_against_plan(&self, clause: &Clause) -> Option<Direction> {
        let plan = clause.phrases.iter().flat_map(|phrase| &phrase.times).find(|time| time.meaning == Meaning::Plan)?;
        match self.sentence.word(plan.tokens.start) {
            "above" | "over" | "ahead" | "beat" | "beating" | "exceeded" | "exceeding" => Some(Direction::Up),
            "below" | "under" | "behind" | "short" | "missed" | "missing" => Some(Direction::Down),
            _ => None,
        }
    }

    /// Whether these words stand in the phrase, other than in a time, a figure's hedge or a name.
    fn has(&self, words: &Pattern, phrase: &Phrase) -> bool {
        let is_free = |found: Range<usize>| {
            !matches!(self.tags[found.start], Tag::Time | Tag::Figure | Tag::Idiom | Tag::Name(_) | Tag::Declared(..))
        };
        words.find_all(&self.sentence.tokens, phrase.tokens.clone()).any(is_free)
    }

    fn opens_with(&self, phrase: &Phrase, words: &[&str]) -> bool {
        let first = phrase.tokens.clone().find(|index| self.tags[*index] != Tag::Mark);
        first.is_some_and(|first| words.contains(&self.sentence.word(first)))
    }
}

impl<'a> Clause<'a> {
    /// Whether a phrase names only the measure that the clause has already.
    fn repeats(&self, phrase: &Phrase) -> bool {
        let others = self.phrases.iter().filter(|other| !std::ptr::eq(**other, phrase));
        let known: Vec<_> = others.flat_map(|other| &other.topic.words).collect();
        let is_known = |word: &Word| {
            known
                .iter()
                .any(|other| other.stem == word.stem || word.predicate.is_some() && other.predicate == word.predicate)
        };
        phrase.topic.words.iter().all(is_known)
    }

    fn add_trailing(&mut self, tagged: &Tagged, phrase: &'a Phrase) {
        let has_topic = self.phrases.iter().any(|phrase| phrase.topic.has_measure());
        // "At $69k, March's revenue was a record."
        let names =
            !has_topic && self.phrases[0].tokens.start == 0 && !self.phrases.iter().any(|phrase| phrase.has_verb);
        let is_remark = phrase.topic.words.is_empty() && (!phrase.has_verb || phrase.direction.is_some());
        let is_ranking = tagged.sentence.tokens[phrase.tokens.clone()]
            .iter()
            .any(|token| token.word.ends_with("est") || token.word == "worst");
        if phrase.opener != Opener::Aside && (names || is_remark && !is_ranking || tagged.narrows(phrase)) {
            self.phrases.push(phrase);
        }
    }
}

impl Frame {
    /// Takes a time as the one that the clause is about or as the one that it compares with, unless it has that already.
    fn take(&mut self, words: &TimeWords, is_baseline: bool, compares: bool, scene: &Scene) {
        let is_base = is_baseline || words.link == Link::Against || compares && words.link != Link::Plain;
        let (time, base) = match words.meaning.clone() {
            Meaning::Run(first, last) if compares => (Some(Timed::Stated(last)), Some(Base::At(first))),
            Meaning::Run(first, last) => (Some(Timed::Stated(first.joined(last))), None),
            Meaning::Each(all) if self.time.is_none() => {
                let whole = all.iter().copied().reduce(Timeframe::joined);
                let has_no_gap =
                    whole.filter(|whole| whole.months() == all.iter().map(|one| one.months()).sum::<u32>());
                let in_words = Vec::from_iter(all.iter().map(|one| one.in_words())).join(" and ");
                self.each = all;
                (Some(has_no_gap.map_or(Timed::Unplaced(in_words), Timed::Stated)), None)
            }
            Meaning::At(frame) if is_base => (None, Some(Base::At(frame))),
            Meaning::Last(frame) if is_base => (None, Some(Base::MonthsBack(frame.months()))),
            Meaning::Unplaced(words) if is_base => (None, Some(Base::Unplaced(words))),
            Meaning::At(frame) if words.link == Link::Since => {
                let today = scene.clock.reported.map_or(scene.clock.dating.today, |reported| reported.last);
                (Some(Timed::Stated(Timeframe::between(frame.first, today.max(frame.last)))), None)
            }
            Meaning::At(frame) | Meaning::Last(frame) => (Some(Timed::Stated(frame)), None),
            Meaning::Reported(frame) if !is_baseline => (Some(Timed::Implied(frame)), None),
            Meaning::Now if !is_baseline => (Some(scene.clock.reported.map_or(Timed::Latest, Timed::Implied)), None),
            Meaning::Back(months) => (None, Some(months.map_or(Base::Previous, Base::MonthsBack))),
            Meaning::Plan => (None, Some(Base::Plan)),
            Meaning::Unplaced(words) => (Some(Timed::Unplaced(words)), None),
            _ => (None, None),
        };
        self.time = self.time.take().or(time);
        self.base = self.base.take().or(base);
    }
}

/// Gives each figure of "revenue and profit were $5k and $3k" its own measure, and likewise its own time.
fn pair_off(clauses: &[Clause], frames: &mut [Frame]) {
    for start in 0..clauses.len() {
        let is_bare = |clause: &&Clause| {
            clause
                .phrases
                .iter()
                .all(|phrase| !phrase.has_verb && (phrase.topic.words.is_empty() || phrase.figure.is_none()))
        };
        let count = 1 + clauses[start + 1..].iter().take_while(is_bare).count();
        let (words, each) = (frames[start].topic.words.clone(), frames[start].each.clone());
        let measures: Vec<_> = words.chunk_by(|_, next| !next.follows_and).collect();
        let trailing = frames[start + count - 1].each.clone();
        for (place, frame) in frames[start..start + count].iter_mut().enumerate().filter(|_| count > 1) {
            if let Some(times) = [&each, &trailing].into_iter().find(|times| times.len() == count) {
                frame.time = Some(Timed::Stated(times[place]));
            } else if measures.len() == count {
                frame.topic.words = measures[place].to_vec();
            }
        }
    }
}
