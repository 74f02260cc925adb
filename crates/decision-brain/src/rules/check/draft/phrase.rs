//! Cuts a sentence into phrases of at most one figure each, and reads what each one says.

use std::ops::Range;

use super::lexicon::{self, ASIDE, COMPARED, CONTRAST, NARROWS};
use super::tagged::{Tag, Tagged};
use super::times::{Link, Meaning, TimeWords};
use crate::domain::name::VENTURE;
use crate::rules::check::assertion::{Direction, Topic, Word, stem_of};
use crate::rules::check::stated::{Stated, StatedUnit};
use crate::text::language::is_common_word;
use crate::vocabulary::{CueKind, Vocabulary};

/// How many words may stand between "from" and its figure.
const MAX_LEAD_TOKENS: usize = 10;

/// What sets a phrase off from the one before, the weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Opener {
    Pause,
    Bracket,
    /// It gives a reason or a circumstance.
    Aside,
    And,
    Contrast,
}

/// What a figure is, as far as its own phrase tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Level,
    Baseline,
    Change,
    Share,
}

#[derive(Debug)]
pub(super) struct Phrase {
    pub tokens: Range<usize>,
    pub opener: Opener,
    /// Its figure's index in the sentence.
    pub figure: Option<usize>,
    pub topic: Topic,
    /// What its percentage is a share of.
    pub whole: Topic,
    pub times: Vec<TimeWords>,
    pub direction: Option<Direction>,
    pub has_verb: bool,
    /// Whether it says "we" or "our", or names the company.
    pub is_ours: bool,
}

impl Tagged<'_> {
    pub(super) fn phrases(&self, vocabulary: &Vocabulary) -> Vec<Phrase> {
        let mut cuts = vec![(0, Opener::Pause)];
        for index in self.sentence.all() {
            let Some(&(start, opener)) = cuts.last() else { break };
            let Some(next) = self.opener_at(start..index) else { continue };
            // In ", and" the two marks open one phrase.
            match (start..index).all(|before| self.tags[before] == Tag::Mark) {
                true => *cuts.last_mut().expect("there is a first phrase") = (start, opener.max(next)),
                false => cuts.push((index, next)),
            }
        }
        let ends = cuts.iter().skip(1).map(|(start, _)| *start).chain([self.tags.len()]);
        cuts.iter().zip(ends).map(|(&(start, opener), end)| self.phrase(start..end, opener, vocabulary)).collect()
    }

    /// Whether a new phrase opens at the end of `so_far`.
    fn opener_at(&self, so_far: Range<usize>) -> Option<Opener> {
        let (sentence, index) = (self.sentence, so_far.end);
        let (tokens, word, tag) = (&sentence.tokens, sentence.word(index), &self.tags[index]);
        let has = |wanted: fn(&Tag) -> bool| self.tags[so_far.clone()].iter().any(wanted);
        let has_figure = has(|tag| *tag == Tag::Figure);
        let next_figure = self.figures.iter().find(|figure| figure.tokens.start >= index);
        if next_figure.is_some_and(|figure| self.link_to_baseline(figure) == Some(index)) {
            return Some(Opener::Pause);
        }
        if next_figure.is_some_and(|figure| has_figure && self.cut_before(figure) == index) {
            return Some(Opener::Pause);
        }
        if matches!(tag, Tag::Figure | Tag::Time | Tag::Idiom | Tag::Name(_) | Tag::Declared(..)) {
            return None;
        }
        let leads_to_time = (index + 1..index + 3).any(|next| self.tags.get(next) == Some(&Tag::Time));
        let is_clause = has_figure || has(|tag| matches!(tag, Tag::Verb | Tag::Direction(_)));
        let is_range = next_figure.is_some_and(|figure| figure.tokens.start == index + 1 && figure.high.is_some());
        match word {
            "(" => Some(Opener::Bracket),
            "," | ")" | "—" | ":" | "|" | "=" | "·" | "•" => Some(Opener::Pause),
            "-" if !tokens[index].is_attached => Some(Opener::Pause),
            "and" | "plus" | "or" if is_clause || so_far.len() == 1 && self.tags[so_far.start] == Tag::Mark => {
                Some(Opener::And)
            }
            "with" if has_figure && !leads_to_time && sentence.word_before(index) != "compared" => Some(Opener::Aside),
            "up" | "down" if has_figure && !self.is_difference_before(index) => Some(Opener::Pause),
            "since" | "after" if leads_to_time && word == "since" => None,
            "as" if matches!(sentence.word(index + 1), "of" | "at" | "compared" | "many" | "much") || is_range => None,
            "that" | "so" if index == 0 || sentence.word(index + 1) == "of" => None,
            "yet" | "then" if !has_figure => None,
            "before" if has_figure && sentence.word(index + 1).ends_with("ing") => Some(Opener::Contrast),
            _ if CONTRAST.match_at(tokens, index).is_some() => Some(Opener::Contrast),
            _ => ASIDE.match_at(tokens, index).map(|_| Opener::Aside),
        }
    }

    /// Whether the "up" here follows its own figure, as in "12% up on March".
    fn is_difference_before(&self, index: usize) -> bool {
        let figure = self.figures.iter().find(|figure| figure.tokens.end == index);
        let is_followed = self.tags.get(index + 1) == Some(&Tag::Figure)
            || self.figures.iter().any(|next| self.link_to_baseline(next) == Some(index + 1));
        figure.is_some_and(|figure| {
            !is_followed && (figure.unit == StatedUnit::Percent || self.sentence.word(index + 1) == "on")
        })
    }

    /// Where to cut between this figure and the one before it, if nothing else does.
    fn cut_before(&self, figure: &Stated) -> usize {
        let mut between = (0..figure.tokens.start).rev().take_while(|index| self.tags[*index] != Tag::Figure);
        let mut links = between.clone().filter(|index| {
            let leads_to_time = self.tags.get(index + 1) == Some(&Tag::Time) && self.sentence.word(*index) != "to";
            matches!(self.sentence.word(*index), "to" | "with" | "on" | "from" | "at" | "for" | "by" | "→" | ">")
                && self.tags[*index] != Tag::Time
                && !leads_to_time
        });
        let link = links.next().or(between.find(|index| self.tags[*index] == Tag::Verb)).unwrap_or(figure.tokens.start);
        let before = link.wrapping_sub(1);
        if matches!(self.sentence.word(before), "up" | "down") { before } else { link }
    }

    /// The word that leads to a figure, past the likes of "February's", "a record" and "a loss of".
    fn lead_of(&self, figure: &Stated) -> Option<usize> {
        let sentence = self.sentence;
        let mut is_in_noun = false;
        (0..figure.tokens.start).rev().take(MAX_LEAD_TOKENS).find(|&index| {
            let word = sentence.word(index);
            let is_link = matches!(
                word,
                "to" | "at"
                    | "from"
                    | "by"
                    | "than"
                    | "versus"
                    | "vs"
                    | "against"
                    | "with"
                    | "over"
                    | "on"
                    | "above"
                    | "below"
            );
            is_in_noun |= word == "of";
            match self.tags[index] {
                Tag::Time | Tag::Idiom => false,
                Tag::Filler => is_link || matches!(word, "and" | "or" | "but" | "while"),
                Tag::Word | Tag::Declared(..) | Tag::Name(_) => !is_in_noun,
                Tag::Mark => word != "." || sentence.word_before(index) != "vs",
                _ => true,
            }
        })
    }

    /// Where the words start that make a figure the one that is compared with: "from", "compared with".
    fn link_to_baseline(&self, figure: &Stated) -> Option<usize> {
        let (sentence, lead) = (self.sentence, self.lead_of(figure)?);
        let has_moved = || {
            let is_multiplied = |other: &Stated| other.unit == StatedUnit::Multiplied && other.tokens.end <= lead;
            let is_first_of_two = self.figures.iter().any(|next| {
                next.tokens.start > figure.tokens.start
                    && self.lead_of(next).is_some_and(|to| sentence.word(to) == "to")
            });
            (0..lead).any(|index| self.direction_at(index).is_some())
                || self.figures.iter().any(is_multiplied)
                || is_first_of_two
        };
        let follows_figure = self.figures.iter().any(|other| other.tokens.end <= lead);
        // "Up from February by 31%" leads with "by", and "from February's $52k" with "from".
        match sentence.word(lead) {
            "from" => has_moved().then_some(lead),
            "over" | "on" | "above" | "below" => {
                let is_difference =
                    lead > 0 && (self.tags[lead - 1] == Tag::Figure || self.direction_at(lead - 1).is_some());
                let is_dated = self.tags[lead..figure.tokens.start].contains(&Tag::Time) || sentence.word(lead) != "on";
                (follows_figure && is_difference && is_dated && has_moved())
                    .then_some(lead + usize::from(self.direction_at(lead).is_some()))
            }
            _ => COMPARED.match_before(&sentence.tokens, lead + 1),
        }
    }

    pub(super) fn shape_of(&self, phrase: &Phrase, figure: &Stated) -> Shape {
        let sentence = self.sentence;
        let lead = self.lead_of(figure).filter(|lead| phrase.tokens.contains(lead));
        let lead_word = lead.map_or("", |lead| sentence.word(lead));
        let is_relative = matches!(figure.unit, StatedUnit::Percent | StatedUnit::Points | StatedUnit::Times);
        let compares = phrase.times.iter().any(|time| matches!(time.meaning, Meaning::Back(_) | Meaning::Plan));
        let after = (figure.tokens.end..phrase.tokens.end)
            .find(|index| !matches!(self.tags[*index], Tag::Word | Tag::Declared(..) | Tag::Time));
        let is_followed = after
            .is_some_and(|index| self.direction_at(index).is_some() && !sentence.word(index).ends_with("ed"))
            || phrase
                .times
                .iter()
                .any(|time| time.meaning == Meaning::Plan && time.tokens.start == figure.tokens.end && is_relative);
        let is_preceded = (phrase.tokens.start..figure.tokens.start).any(|index| self.direction_at(index).is_some());
        let is_remark = !phrase.topic.has_measure() && !phrase.has_verb && phrase.figure != Some(0);
        match lead_word {
            _ if figure.unit == StatedUnit::Multiplied => Shape::Change,
            _ if self.link_to_baseline(figure).is_some() => Shape::Baseline,
            _ if sentence.word(figure.tokens.end) == "→" => Shape::Baseline,
            _ if is_followed => Shape::Change,
            _ if phrase.whole.has_measure() => Shape::Share,
            "by" => Shape::Change,
            // "Grew at 12% a month" and "growth slowed to 5%" give a rate, and "was up at $69k" a level.
            "at" if is_relative && sentence.word_before(lead.unwrap_or(0)) == "grew" => Shape::Change,
            _ if is_relative
                && phrase.tokens.clone().any(|index| matches!(sentence.word(index), "growth" | "growing"))
                && lead_word != "to" =>
            {
                Shape::Change
            }
            "to" if is_relative
                && (phrase.tokens.start..figure.tokens.start).any(|index| sentence.word(index) == "growth") =>
            {
                Shape::Change
            }
            "to" | "at" | "→" | "reaching" | "hitting" | "hit" | "reach" | "with" => Shape::Level,
            // "Fell below $50k", "climbed past $60k".
            _ if !is_relative
                && matches!(sentence.word(figure.tokens.start), "above" | "below" | "past" | "beyond" | "under") =>
            {
                Shape::Level
            }
            _ if is_preceded || figure.unit == StatedUnit::Points => Shape::Change,
            _ if figure.is_signed
                && (figure.number >= 0.0 || is_remark && (is_relative || phrase.opener == Opener::Bracket)) =>
            {
                Shape::Change
            }
            _ if is_relative && compares && !is_remark => Shape::Change,
            _ if figure.unit == StatedUnit::Times && phrase.times.iter().any(|time| time.link == Link::Against) => {
                Shape::Change
            }
            _ if figure.unit == StatedUnit::Times
                && (compares || self.tags.get(figure.tokens.end) == Some(&Tag::Time)) =>
            {
                Shape::Change
            }
            _ => Shape::Level,
        }
    }

    fn phrase(&self, tokens: Range<usize>, opener: Opener, vocabulary: &Vocabulary) -> Phrase {
        let sentence = self.sentence;
        let figure = self.figures.iter().position(|figure| tokens.contains(&figure.tokens.start));
        let stated = figure.map(|index| &self.figures[index]);
        let share =
            stated.filter(|stated| stated.unit == StatedUnit::Percent && sentence.word(stated.tokens.end) == "of");
        let part = tokens.start..share.map_or(tokens.end, |share| share.tokens.end);
        let mut topic = self.topic(part.clone(), vocabulary);
        for (_, predicate, is_loss) in self.named.iter().filter(|(index, ..)| Some(*index) == figure) {
            topic
                .words
                .push(Word { predicate: Some(predicate.clone()), ..Word::new(&vocabulary.full_label(predicate)) });
            topic.is_loss |= is_loss;
        }
        if let Some(stated) = stated {
            let is_counted = (stated.tokens.end..tokens.end).any(|index| self.is_content(index))
                && !(tokens.start..stated.tokens.start).any(|index| matches!(self.tags[index], Tag::Declared(..)));
            let is_money = matches!(stated.unit, StatedUnit::Currency(_));
            topic.is_selection = is_counted && !is_money && topic.verbs.iter().any(|verb| !lexicon::is_receiving(verb));
        }
        let says_we =
            |index| matches!(sentence.word(index), "we" | "our" | "i" | "my") || self.tags[index] == Tag::Name(VENTURE);
        let directions = || tokens.clone().filter_map(|index| self.direction_at(index));
        Phrase {
            opener,
            figure,
            topic,
            whole: self.topic(part.end..tokens.end, vocabulary),
            times: self.times.iter().filter(|time| tokens.contains(&time.tokens.start)).cloned().collect(),
            direction: directions().find(|direction| *direction != Direction::Either).or(directions().next()),
            has_verb: self.tags[tokens.clone()].contains(&Tag::Verb),
            is_ours: tokens.clone().any(says_we),
            tokens,
        }
    }

    pub(super) fn topic(&self, tokens: Range<usize>, vocabulary: &Vocabulary) -> Topic {
        let (sentence, mut topic) = (self.sentence, Topic::default());
        for index in tokens.clone() {
            let (written, lower) = (sentence.text(index..index + 1), sentence.word(index));
            let word = Word { follows_and: sentence.word_before(index) == "and", ..Word::new(&written) };
            match &self.tags[index] {
                Tag::Word if lower == "before" && index == tokens.start => {}
                Tag::Word if lower == "negative" => topic.is_loss = true,
                Tag::Word
                    if lexicon::ASIDE
                        .find(&sentence.tokens, index.saturating_sub(2)..index + 1)
                        .is_some_and(|aside| aside.contains(&index)) => {}
                Tag::Word => topic.words.push(word),
                Tag::Declared(predicate, is_loss) => {
                    topic.words.push(Word {
                        predicate: Some(predicate.clone()),
                        follows_and: word.follows_and && self.tags[index - 1] != self.tags[index],
                        ..word
                    });
                    topic.is_loss |= is_loss;
                }
                Tag::Name(VENTURE) => {}
                Tag::Name(entity) => {
                    // The revenue from Acme is not Acme's revenue.
                    let first = (0..=index).rev().take_while(|before| self.tags[*before] == self.tags[index]).last();
                    let is_other_side =
                        matches!(sentence.word_before(first.unwrap_or(index)), "from" | "to" | "with" | "by" | "on");
                    topic.words.push(Word { entity: (!is_other_side).then_some(*entity), ..word });
                }
                Tag::Verb if !lexicon::is_holding_verb(lower) => {
                    topic.verbs.push(lower.to_owned());
                    topic.spare.push(word.stem);
                }
                Tag::Verb | Tag::Filler | Tag::Direction(_) | Tag::Idiom => topic.spare.push(word.stem),
                Tag::Time if lower.ends_with("ly") || lower == "annual" => topic.spare.push(stem_of(lower)),
                _ => {}
            }
        }
        // Some words name a figure only where they are the whole label: "Team: 14".
        let mut content = tokens.filter(|index| self.tags[*index] == Tag::Word);
        if let (Some(only), None, [word]) = (content.next(), content.next(), &mut topic.words[..])
            && let Some(mention) = vocabulary.labelled(sentence, only..only + 1)
            && mention.names_figure()
        {
            word.predicate = Some(mention.entry.predicate.clone());
            topic.is_loss |= mention.kind == CueKind::NegativeCue;
        }
        topic
    }

    /// Whether a phrase without a figure narrows the one beside it: "In Europe,", ", excluding refunds", "Zestful:".
    pub(super) fn narrows(&self, phrase: &Phrase) -> bool {
        let Some(first) = phrase.tokens.clone().find(|index| self.tags[*index] != Tag::Mark) else { return false };
        let is_proper = |word: &Word| {
            word.entity.is_some()
                || word.written.starts_with(char::is_uppercase) && !is_common_word(&word.written.to_lowercase())
        };
        let is_label = self.sentence.word(phrase.tokens.end) == ":" && phrase.topic.words.iter().all(is_proper);
        let is_led = NARROWS.match_at(&self.sentence.tokens, first).is_some() && self.tags[first] != Tag::Idiom;
        let is_adjusted = phrase.opener == Opener::Bracket
            && phrase.topic.words.iter().any(|word| !word.written.chars().all(char::is_uppercase));
        !phrase.topic.words.is_empty()
            && !phrase.has_verb
            && (is_led || is_label || is_adjusted && phrase.tokens.len() <= 3)
    }
}
