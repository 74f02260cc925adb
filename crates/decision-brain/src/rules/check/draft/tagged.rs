//! A draft's sentence with the part that each of its tokens plays.

use std::collections::HashMap;
use std::ops::Range;

use super::lexicon::{self, ABOVE, BELOW, IDIOM, LOSS, OUTDID, PLANNED, PROFIT, TRAILED, TRANSACTING};
use super::times::{Meaning, TimeWords};
use crate::domain::fact::Predicate;
use crate::domain::name::{VENTURE, name_key};
use crate::rules::check::assertion::Direction;
use crate::rules::check::stated::{Stated, StatedUnit};
use crate::text::language::{Kind, Sentence, is_common_word};
use crate::vocabulary::{CueKind, Mention, ValueType, Vocabulary};

const MAX_NAME_TOKENS: usize = 8;

/// The entity that each known name belongs to, by the name's key.
pub(crate) type Names = HashMap<i64, i64>;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Tag {
    Figure,
    Time,
    Direction(Direction),
    Verb,
    /// It says nothing of the measure.
    Filler,
    /// It is part of a phrase that says nothing, and that is not to be cut.
    Idiom,
    Mark,
    /// It is part of a known entity's name.
    Name(i64),
    /// It is part of a declared figure's name, which may be that of its loss.
    Declared(Predicate, bool),
    Word,
}

pub(super) struct Tagged<'a> {
    pub sentence: &'a Sentence<'a>,
    pub tags: Vec<Tag>,
    pub figures: Vec<Stated>,
    pub times: Vec<TimeWords>,
    /// For the figures that a whole phrase names, as "$1M in the bank" does: the figure's index, and its measure.
    pub named: Vec<(usize, Predicate, bool)>,
}

/// The runs of capitalised words that could be a name, each with its key, the longest first.
pub(super) fn possible_names(sentence: &Sentence) -> Vec<(Range<usize>, i64)> {
    let tokens = &sentence.tokens;
    let may_open = |index: &usize| {
        let token = &tokens[*index];
        token.kind == Kind::Word && (token.is_capitalized || !is_common_word(&token.word))
    };
    let mut runs = Vec::new();
    for start in sentence.all().filter(may_open) {
        let ends = (start + 1..=tokens.len().min(start + MAX_NAME_TOKENS))
            .take_while(|end| tokens[end - 1].kind != Kind::Mark || matches!(sentence.word(end - 1), "." | "&"))
            .filter(|end| *end == start + 1 || tokens[start].is_capitalized && tokens[end - 1].is_capitalized);
        runs.extend(ends.map(|end| (start..end, name_key(&sentence.text(start..end)))));
    }
    runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.len()));
    runs
}

impl<'a> Tagged<'a> {
    pub(super) fn of(
        sentence: &'a Sentence<'a>,
        mut times: Vec<TimeWords>,
        names: &Names,
        vocabulary: &Vocabulary,
    ) -> Self {
        let mut mentions = vocabulary.mentions(sentence);
        mentions.retain(|mention| mention.kind != CueKind::Topic && mention.entry.definition.value_type.is_quantity());
        let names_measure =
            |index: usize| mentions.iter().any(|mention| mention.names_figure() && mention.range.contains(&index));
        // "Monthly" is no time in "monthly recurring revenue".
        times.retain(|time| {
            !matches!(time.meaning, Meaning::Per(_) | Meaning::Now) || !names_measure(time.tokens.start)
        });
        let mut tagged = Self {
            sentence,
            tags: vec![Tag::Word; sentence.tokens.len()],
            figures: Vec::new(),
            times,
            named: Vec::new(),
        };
        for time in tagged.times.clone() {
            tagged.tag(time.tokens, &Tag::Time);
        }
        for (run, key) in possible_names(sentence) {
            let is_free = run.clone().all(|index| tagged.tags[index] == Tag::Word) && !run.clone().all(names_measure);
            if let Some(entity) = names.get(&key).filter(|_| is_free) {
                tagged.tag(run, &Tag::Name(*entity));
            }
        }
        tagged.figures = Stated::all_in(sentence, &|index| tagged.tags[index] != Tag::Word, &names_measure);
        for figure in tagged.figures.clone() {
            tagged.tag(figure.tokens, &Tag::Figure);
        }
        tagged.tag_mentions(&mentions);
        tagged.tag_set_phrases();
        tagged.tag_single_words();
        tagged
    }

    /// Tags those of the tokens that have no tag yet.
    fn tag(&mut self, tokens: Range<usize>, tag: &Tag) {
        self.tags[tokens].iter_mut().filter(|own| **own == Tag::Word).for_each(|own| own.clone_from(tag));
    }

    fn tag_mentions(&mut self, mentions: &[Mention]) {
        for mention in mentions.iter().filter(|mention| mention.holds_amount) {
            let inside =
                |figure: &Stated| figure.tokens.start < mention.range.end && mention.range.start < figure.tokens.end;
            let Some(index) = self.figures.iter().rposition(inside) else { continue };
            let fits = match self.figures[index].unit {
                StatedUnit::Months => mention.entry.definition.value_type == ValueType::Months,
                StatedUnit::Currency(_) => mention.entry.definition.value_type == ValueType::Money,
                unit => unit == StatedUnit::Bare && mention.entry.definition.value_type != ValueType::Months,
            };
            // A loss is left to its own word, since "a $3k operating loss" and "a $3k loss" differ.
            if fits && mention.kind != CueKind::NegativeCue {
                let after_others = index.checked_sub(1).map_or(0, |before| self.figures[before].tokens.end);
                let own = mention.range.start.max(after_others)..mention.range.end;
                let is_alone = self.figures.iter().filter(|figure| inside(figure)).count() == 1;
                let own = if is_alone { own } else { self.figures[index].tokens.start..own.end };
                self.tag(own, &Tag::Idiom);
                self.named.push((index, mention.entry.predicate.clone(), false));
            }
        }
        for mention in mentions.iter().filter(|mention| mention.names_figure()) {
            let tag = Tag::Declared(mention.entry.predicate.clone(), mention.kind == CueKind::NegativeCue);
            self.tag(mention.range.clone(), &tag);
        }
    }

    fn tag_set_phrases(&mut self) {
        let (sentence, tokens) = (self.sentence, &self.sentence.tokens);
        for start in sentence.all() {
            if self.tags[start] != Tag::Word {
                continue;
            }
            let follows_figure = start > 0 && self.tags[start - 1] == Tag::Figure;
            let is_by = |end: usize| (end..end + 8).any(|index| sentence.word(index) == "by");
            let side = |up: Option<usize>, down: Option<usize>| {
                up.map(|end| (Direction::Up, end)).or(down.map(|end| (Direction::Down, end)))
            };
            let placed = side(ABOVE.match_at(tokens, start), BELOW.match_at(tokens, start)).filter(|_| follows_figure);
            let outdone =
                side(OUTDID.match_at(tokens, start), TRAILED.match_at(tokens, start)).filter(|(_, end)| is_by(*end));
            if let Some(end) = IDIOM.match_at(tokens, start) {
                self.tag(start..end, &Tag::Idiom);
            } else if let (Some(end), Ok(profit)) = (LOSS.match_at(tokens, start), "metric:profit".parse()) {
                self.tag(start..end, &Tag::Declared(profit, true));
            } else if let (Some(end), Ok(profit)) = (PROFIT.match_at(tokens, start), "metric:profit".parse()) {
                self.tag(start..end, &Tag::Declared(profit, false));
            } else if let ("rev" | "revs", Ok(revenue)) = (sentence.word(start), "metric:revenue".parse()) {
                self.tag(start..start + 1, &Tag::Declared(revenue, false));
            } else if self.is_setback(start) {
                self.tag(start..start + 1, &Tag::Direction(Direction::Down));
            } else if let Some((direction, end)) = lexicon::direction_at(tokens, start).or(placed).or(outdone) {
                self.tag(start..end, &Tag::Direction(direction));
            }
        }
    }

    /// Whether it is the "lost" of "we lost 5 customers", or the "hit" of "profit took a $3k hit".
    fn is_setback(&self, index: usize) -> bool {
        self.figures.iter().any(|figure| match self.sentence.word(index) {
            "lost" => figure.tokens.start == index + 1 && !matches!(figure.unit, StatedUnit::Currency(_)),
            "hit" => figure.tokens.end == index && self.sentence.word_before(figure.tokens.start) == "a",
            _ => false,
        })
    }

    fn tag_single_words(&mut self) {
        let sentence = self.sentence;
        let is_noun = |tags: &[Tag], index: usize| match tags.get(index) {
            Some(Tag::Declared(..)) => true,
            Some(Tag::Word) => {
                let word = sentence.word(index);
                sentence.tokens[index].kind == Kind::Word && !lexicon::is_filler(word) && !lexicon::may_be_verb(word)
            }
            _ => false,
        };
        for index in sentence.all() {
            let (word, before) = (sentence.word(index), sentence.word_before(index));
            if self.tags[index] != Tag::Word {
                continue;
            }
            let previous = index.checked_sub(1).map(|index| &self.tags[index]);
            let has_subject = matches!(before, "we" | "i" | "it" | "they" | "company" | "business" | "site" | "and")
                || matches!(previous, Some(Tag::Name(_) | Tag::Time | Tag::Word | Tag::Declared(..)))
                || lexicon::is_holding_verb(before) && matches!(before, "have" | "has" | "had")
                || before.ends_with("ly")
                || before == "also";
            // "Deferred" is a verb in "we deferred revenue", and narrows it in "our deferred revenue".
            let is_adjective = is_noun(&self.tags, index + 1)
                && !lexicon::is_holding_verb(word)
                && !word.ends_with("ing")
                && (!has_subject || self.has_copula_after(index));
            let follows_us = matches!(before, "we" | "i") && !lexicon::is_filler(word);
            self.tags[index] = match sentence.tokens[index].kind {
                Kind::Mark => Tag::Mark,
                Kind::Numeral if word == "000" => Tag::Filler,
                _ if (before, word) == ("'", "s") => Tag::Filler,
                _ if TRANSACTING.contains(&word) => Tag::Word,
                _ if PLANNED.match_at(&sentence.tokens, index).is_some() => Tag::Filler,
                // A new customer is not any customer, but a new record is a record.
                _ if word == "new" && is_noun(&self.tags, index + 1) => Tag::Word,
                // These end the name of a measure in "order value" and "bounce rate".
                _ if matches!(word, "value" | "rate") && previous == Some(&Tag::Word) => Tag::Word,
                _ if word == "close" && matches!(sentence.word(index + 1), "value" | "rate") => Tag::Word,
                _ if follows_us || lexicon::may_be_verb(word) && !is_adjective => Tag::Verb,
                _ if lexicon::is_filler(word) || self.only_colours(index) => Tag::Filler,
                _ => Tag::Word,
            };
        }
    }

    fn has_copula_after(&self, index: usize) -> bool {
        let mut rest =
            (index + 1..self.tags.len()).take_while(|next| matches!(self.tags[*next], Tag::Word | Tag::Declared(..)));
        rest.any(|next| matches!(self.sentence.word(next), "was" | "were" | "is" | "are"))
    }

    /// Whether it is an adjective such as those of "a stellar $69k", "a brutal drop" and "a sleepy February".
    fn only_colours(&self, index: usize) -> bool {
        let is_led = (1..=2).any(|back| matches!(self.sentence.word(index.wrapping_sub(back)), "a" | "an"));
        let is_noun_of_change =
            |next: usize| !self.sentence.word(next).ends_with("ed") && self.sentence.word(next + 1) != "by";
        is_led
            && match self.tags.get(index + 1) {
                Some(Tag::Figure | Tag::Time) => true,
                Some(Tag::Direction(_)) => is_noun_of_change(index + 1) && is_common_word(self.sentence.word(index)),
                _ => matches!(self.sentence.word(index + 1), "month" | "quarter" | "year"),
            }
    }

    /// Whether a token is one that a label has to explain.
    pub(super) fn is_content(&self, index: usize) -> bool {
        matches!(self.tags[index], Tag::Word | Tag::Declared(..))
            || matches!(self.tags[index], Tag::Name(entity) if entity != VENTURE)
    }

    pub(super) fn direction_at(&self, index: usize) -> Option<Direction> {
        match self.tags.get(index)? {
            Tag::Direction(direction) => Some(*direction),
            _ => None,
        }
    }
}
