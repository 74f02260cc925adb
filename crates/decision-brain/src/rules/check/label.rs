//! Binds the words for a measure to the labels of the stored facts.

use std::cmp::Reverse;

use super::assertion::{Topic, Word, stem_of};
use super::draft::lexicon::GENERIC;
use crate::domain::fact::Predicate;
use crate::text::language::Sentence;
use crate::vocabulary::Vocabulary;

/// A label may have these, and still be what the words without them mean.
const UNRESTRICTIVE: [&str; 12] =
    ["total", "unique", "overall", "number", "count", "monthly", "of", "from", "on", "for", "the", "and"];

/// These say only that something is a segment.
const PARTS: [&str; 4] = ["segment", "division", "region", "business"];

/// What one series of facts measures.
#[derive(Debug, Clone)]
pub(crate) struct Label {
    pub subject: i64,
    pub predicate: Predicate,
    pub segment: Option<String>,
    /// As it is said: "revenue (Europe)".
    pub name: String,
    words: Vec<Word>,
    is_declared: bool,
}

/// A label that some words may mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub label: &'a Label,
    /// False if the words are only a part of it, or another label fits them better.
    pub is_sure: bool,
}

/// How well some words fit a label. The least is the best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    /// The label's words that were not said.
    unsaid: usize,
    /// The words such as "income" that the label does not have.
    generic: usize,
    said: Reverse<usize>,
    length: usize,
}

impl Label {
    pub(crate) fn new(subject: i64, predicate: Predicate, segment: Option<String>, vocabulary: &Vocabulary) -> Self {
        let is_declared = vocabulary.entry(&predicate).is_some();
        let mut words = Word::all_in(&vocabulary.definition_or_text(&predicate).label, vocabulary);
        if is_declared {
            words.iter_mut().for_each(|word| word.predicate = Some(predicate.clone()));
        }
        let mut name = vocabulary.full_label(&predicate);
        if let Some(segment) = &segment {
            let own =
                Word::all_in(segment, vocabulary).into_iter().filter(|word| !PARTS.contains(&word.written.as_str()));
            words.splice(..0, own.map(|word| Word { predicate: None, ..word }));
            name += &format!(" ({segment})");
        }
        Self { subject, predicate, segment, name, words, is_declared }
    }

    /// The segments that have a figure of their own for the measure that a topic names.
    pub(crate) fn segments_of(topic: &Topic, labels: &[Self], vocabulary: &Vocabulary) -> Vec<String> {
        let is_part = |label: &&Self| {
            let whole = || Self::new(label.subject, label.predicate.clone(), None, vocabulary).misfit(topic);
            topic.subjects.contains(&label.subject) && whole().is_some_and(|misfit| misfit.unsaid + misfit.generic == 0)
        };
        labels
            .iter()
            .filter(|label| label.segment.is_some())
            .filter(is_part)
            .filter_map(|label| label.segment.clone())
            .collect()
    }

    fn misfit(&self, topic: &Topic) -> Option<Misfit> {
        let said = joined_where_known(&topic.words, &self.words);
        let own = joined_where_known(&self.words, &said);
        let is_same = |one: &Word, other: &Word| {
            one.stem == other.stem || one.predicate.is_some() && one.predicate == other.predicate
        };
        // "CTR" stands for all of "click through rate (CTR)".
        let (short, own) = match own.split_last() {
            Some((last, rest)) if rest.len() > 1 && is_short_for(last, rest) => (Some(last), rest),
            _ => (None, &own[..]),
        };
        let is_short = |word: &Word| short.is_some_and(|short| short.stem == word.stem);
        let measure = said.iter().filter(|word| word.entity != Some(self.subject));
        let (explained, left): (Vec<_>, Vec<_>) =
            measure.partition(|word| is_short(word) || own.iter().any(|own| is_same(own, word)));
        let is_generic = |word: &&Word| {
            let is_revenue = word.predicate.as_ref().is_some_and(|predicate| predicate.topic() == "revenue");
            GENERIC.contains(&word.written.to_lowercase().as_str())
                || is_revenue && !self.is_declared
                || self.segment.is_some() && PARTS.contains(&word.written.to_lowercase().as_str())
        };
        if explained.is_empty() || !left.iter().all(is_generic) {
            return None;
        }
        let is_literal = |own: &&Word| said.iter().any(|word| word.stem == own.stem) || topic.spare.contains(&own.stem);
        let is_unsaid = |own: &&Word| {
            !is_literal(own) && !said.iter().any(|word| is_same(own, word) || is_short(word)) && !own.is_unrestrictive()
        };
        let unsaid = own.iter().filter(is_unsaid).count();
        // "Subscriptions" may be "enterprise subscriptions", but "customers" are not "churned customers".
        let is_shortened = (!self.is_declared || self.segment.is_some())
            && explained.iter().any(|word| word.predicate.is_none())
            && unsaid * 2 <= own.len();
        (unsaid == 0 || is_shortened).then(|| Misfit {
            unsaid,
            generic: left.len(),
            said: Reverse(own.iter().filter(is_literal).count()),
            length: own.len(),
        })
    }
}

impl Word {
    pub(super) fn is_unrestrictive(&self) -> bool {
        UNRESTRICTIVE.contains(&self.written.as_str())
    }

    /// The words of a label, each with the declared figure that it names.
    pub(crate) fn all_in(text: &str, vocabulary: &Vocabulary) -> Vec<Self> {
        let sentence = Sentence::of(text);
        let mentions = vocabulary.mentions(&sentence);
        let word = |index: usize| {
            let mention = mentions.iter().find(|mention| mention.names_figure() && mention.range.contains(&index));
            Self {
                predicate: mention.map(|mention| mention.entry.predicate.clone()),
                ..Self::new(sentence.word(index))
            }
        };
        sentence.all().map(word).filter(|word| word.written.contains(char::is_alphanumeric)).collect()
    }
}

/// The labels that explain all of a topic's words, the best first.
pub(crate) fn bindings<'a>(topic: &Topic, labels: &'a [Label]) -> Vec<Binding<'a>> {
    for subject in &topic.subjects {
        let own = labels.iter().filter(|label| label.subject == *subject);
        let mut fitting: Vec<_> = own.filter_map(|label| Some((label.misfit(topic)?, label))).collect();
        fitting.sort_by_key(|(misfit, _)| *misfit);
        let Some(&(best, _)) = fitting.first() else { continue };
        // Words that are part of two labels mean neither.
        if best.unsaid > 0
            && fitting.get(1).is_some_and(|(next, _)| (next.unsaid, next.said) == (best.unsaid, best.said))
        {
            return Vec::new();
        }
        let rivals = fitting
            .into_iter()
            .enumerate()
            .filter(|(place, (misfit, _))| *place == 0 || misfit.unsaid + misfit.generic == 0);
        return rivals
            .map(|(place, (misfit, label))| Binding { label, is_sure: place == 0 && misfit.unsaid == 0 })
            .collect();
    }
    Vec::new()
}

/// The labels of a topic's subjects that share a word with it, those that share the most first.
pub(crate) fn nearest<'a>(topic: &Topic, labels: &'a [Label]) -> Vec<&'a Label> {
    let shared = |label: &Label| {
        let is_said = |own: &&Word| {
            topic
                .words
                .iter()
                .any(|word| word.stem == own.stem || word.predicate.is_some() && word.predicate == own.predicate)
        };
        label.words.iter().filter(is_said).filter(|own| !own.is_unrestrictive()).count()
    };
    let mut near: Vec<_> =
        labels.iter().filter(|label| topic.subjects.contains(&label.subject) && shared(label) > 0).collect();
    near.sort_by_key(|label| (label.words.len() - shared(label), label.words.len()));
    near
}

/// The words, with "page views" as one if the `others` have "pageviews".
fn joined_where_known(words: &[Word], others: &[Word]) -> Vec<Word> {
    let mut joined: Vec<Word> = Vec::new();
    for word in words {
        let compound = joined.last().map(|last| format!("{}{}", last.written, word.written));
        match compound.filter(|compound| others.iter().any(|other| other.stem == stem_of(compound))) {
            Some(compound) => *joined.last_mut().expect("it has a first part") = Word::new(&compound),
            None => joined.push(word.clone()),
        }
    }
    joined
}

fn is_short_for(short: &Word, words: &[Word]) -> bool {
    words.iter().filter_map(|word| word.written.chars().next()).eq(short.written.chars())
}
