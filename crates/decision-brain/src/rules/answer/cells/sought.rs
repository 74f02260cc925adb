//! The words of one term, and which of them a label has: as they are, joined, as initials or under another name.

use std::ops::Range;

use super::sheet::{is_telling, is_year};
use super::word_lists::{is_cost, is_light};
use crate::text::label::{Role, Word};
use crate::vocabulary::{KnownTerm, Vocabulary};

/// The words of a term are counted in the bits of one number.
const MAX_WORDS: usize = 64;
const OTHER_NAME_COST: f64 = 0.08;
const REPEATED_COST: f64 = 0.4;

/// A term.
pub(super) struct Sought<'a> {
    pub words: Vec<Word>,
    /// The words without which it does not bind.
    pub required: u64,
    /// The others that are not minor.
    pub light: u64,
    pub known: Vec<Known<'a>>,
}

/// Some words of a term that the vocabulary knows.
pub(super) struct Known<'a> {
    pub words: u64,
    pub term: &'a KnownTerm,
    names: &'a [Vec<String>],
}

/// The words that a term and a label share, on each side.
#[derive(Clone, Copy, Default)]
pub(super) struct Overlap {
    pub sought: u64,
    pub label: u128,
    pub cost: f64,
}

impl<'a> Sought<'a> {
    pub(super) fn new(mut words: Vec<Word>, vocabulary: &'a Vocabulary) -> Self {
        words.truncate(MAX_WORDS);
        let places = Vec::from_iter((0..words.len()).filter(|index| words[*index].role != Role::Minor));
        let stems = Vec::from_iter(places.iter().map(|index| words[*index].stem.clone()));
        let known = vocabulary.terms_in(&stems).into_iter().map(|found| Known {
            words: bits(places[found.range].iter().copied()),
            term: found.term,
            names: found.names,
        });
        let known: Vec<_> = known.collect();
        let named = known.iter().filter(|known| known.term.is_figure).fold(0, |all, known| all | known.words);
        let is_optional = |index: &usize| {
            let word = &words[*index];
            // "Our current runway" is the runway, but current liabilities are not all liabilities.
            let is_now = word.written == "current"
                && (*index == 0 || words[index - 1].role == Role::Minor)
                && known.iter().any(|known| {
                    known.term.is_figure && known.term.statement.is_none() && known.words >> index & 2 != 0
                });
            // "Hosting costs" are the row "Hosting".
            let is_suffix = is_cost(&word.stem)
                && words.get(index + 1).is_none_or(|next| next.role == Role::Minor && next.written != "of")
                && index.checked_sub(1).is_some_and(|before| is_telling(&words[before]) && !is_light(&words[before]))
                && known.iter().all(|known| known.words >> index & 1 == 0 || known.words.count_ones() == 1);
            // "At 31 March" chooses among rows, where the question gives its years apart.
            let is_closing_day = word.role == Role::Time && !words.iter().any(is_year);
            word.written == "total"
                || is_suffix
                || is_closing_day
                || named >> index & 1 == 0 && (is_light(word) || is_now)
                || word.is_bracketed && word.is_short_form
        };
        let light = bits(places.iter().copied().filter(is_optional));
        // "Will" asks for a forecast, and is otherwise a minor word.
        let ahead = bits((0..words.len()).filter(|index| words[*index].written == "will"));
        Self { required: bits(places.iter().copied()) & !light | ahead, light, known, words }
    }

    /// The words with these bits.
    pub(super) fn at(&self, words: u64) -> impl Iterator<Item = &Word> {
        self.words.iter().enumerate().filter(move |(index, _)| words >> index & 1 == 1).map(|(_, word)| word)
    }

    /// The bits of the words that pass a test.
    pub(super) fn matching(&self, test: impl Fn(&Word) -> bool) -> u64 {
        self.matching_at(|index| test(&self.words[index]))
    }

    pub(super) fn matching_at(&self, test: impl Fn(usize) -> bool) -> u64 {
        bits((0..self.words.len()).filter(|index| test(*index)))
    }

    pub(super) fn figures(&self) -> impl Iterator<Item = &Known<'a>> {
        self.known.iter().filter(|known| known.term.is_figure)
    }

    /// The known figure that these words, leaving out the light ones, name.
    pub(super) fn figure_of(&self, words: u64) -> Option<&Known<'a>> {
        self.figures().find(|known| known.words & self.required == words & self.required && known.words & words != 0)
    }

    pub(super) fn overlap(&self, label: &[Word]) -> Overlap {
        self.overlap_in_parts(label, std::slice::from_ref(&(0..label.len())))
    }

    /// Another name counts only where one part has all its words, and not a group some and its row the rest.
    pub(super) fn overlap_in_parts(&self, label: &[Word], parts: &[Range<usize>]) -> Overlap {
        let mut found = Overlap::default();
        for (index, word) in self.words.iter().enumerate().filter(|(_, word)| word.role != Role::Minor) {
            for (place, other) in label.iter().enumerate() {
                let (length, other_length) = match () {
                    () if word.stem == other.stem && other.role != Role::Minor => (1, 1),
                    () if word.written.as_bytes()[0] != other.written.as_bytes()[0] => continue,
                    () => match (spans(word, &label[place..]), spans(other, &self.words[index..])) {
                        (Some(length), _) => (1, length),
                        (_, Some(length)) => (length, 1),
                        _ => continue,
                    },
                };
                found.sought |= ((1 << length) - 1) << index;
                found.label |= ((1 << other_length) - 1) << place;
            }
        }
        // "Bookings and online bookings" are two figures, though one label has all their words.
        let count = |words: &[Word], stem: &str| words.iter().filter(|word| word.stem == stem).count();
        let is_doubled = |word: &Word| count(&self.words, &word.stem) > count(label, &word.stem).max(1);
        let repeats =
            count(&self.words, "and") > count(label, "and") && self.at(found.sought & self.required).any(is_doubled);
        for (known, part) in self.known.iter().flat_map(|known| parts.iter().map(move |part| (known, part))) {
            let places = |name: &Vec<String>| {
                name.iter().try_fold(0u128, |all, stem| {
                    let own =
                        label.iter().enumerate().filter(|(place, word)| part.contains(place) && word.stem == *stem);
                    let own = own.fold(0, |own, (place, _)| own | 1 << place);
                    (own != 0 || stem == "total").then_some(all | own)
                })
            };
            let Some(named) = known.names.iter().filter_map(places).reduce(|all, places| all | places) else {
                continue;
            };
            let is_new =
                |(place, word): (usize, &Word)| (named & !found.label) >> place & 1 == 1 && word.stem != "total";
            if known.words & self.required & !found.sought != 0 || label.iter().enumerate().any(is_new) {
                found.sought |= known.words & !self.matching(|word| word.stem == "total");
                found.label |= named;
                found.cost = OTHER_NAME_COST;
            }
        }
        found.cost += if repeats { REPEATED_COST } else { 0.0 };
        found
    }

    /// Whether it has the label's words in the label's order, with the small ones between: "owed to" is not "owed by".
    pub(super) fn quotes(&self, label: &[Word]) -> bool {
        let counts =
            |word: &&Word| !matches!(word.role, Role::Time | Role::Gloss) && !matches!(&*word.stem, "the" | "a");
        let mut stems = Vec::from_iter(label.iter().filter(counts));
        while stems.pop_if(|last| last.role == Role::Minor).is_some() {}
        let own = Vec::from_iter(self.words.iter().filter(|word| !matches!(&*word.stem, "the" | "a")));
        !stems.is_empty() && own.windows(stems.len()).any(|run| run.iter().zip(&stems).all(|(a, b)| a.stem == b.stem))
    }
}

fn bits(places: impl Iterator<Item = usize>) -> u64 {
    places.fold(0, |all, place| all | 1 << place)
}

/// How many of the `others` one word stands for, as their initials or as two of them written together.
fn spans(word: &Word, others: &[Word]) -> Option<usize> {
    if let [first, second, ..] = others
        && let Some(rest) = word.written.strip_prefix(&first.written)
        && rest.len() > 2
        && rest.trim_end_matches('s') == second.written.trim_end_matches('s')
    {
        return Some(2);
    }
    let initials = word.written.strip_suffix('s').filter(|rest| rest.len() > 2 && others.len() > 2);
    let spelled = |initials: &str| {
        let (mut letters, mut length) = (initials.chars().peekable(), 0);
        while let Some(letter) = letters.peek() {
            let other = others.get(length)?;
            match other.written.starts_with(*letter) {
                true => drop(letters.next()),
                false if other.role == Role::Minor => {}
                false => return None,
            }
            length += 1;
        }
        let is_whole = others[0].role != Role::Minor && others[length - 1].role != Role::Minor;
        (length > 1 && is_whole).then_some(length)
    };
    word.is_short_form.then(|| spelled(&word.written).or_else(|| spelled(initials?)))?
}

/// Whether one letter that is added, dropped, changed or swapped with the next makes one word of the other.
pub(super) fn is_misspelling(word: &str, other: &str) -> bool {
    let (word, other) = (word.as_bytes(), other.as_bytes());
    let same = word.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (rest, others) = (&word[same..], &other[same..]);
    let after = |letters: &'_ [u8], count: usize| letters.get(count..).map(<[u8]>::to_vec);
    let is_swap = rest.len() > 1 && others.get(..2) == Some(&[rest[1], rest[0]][..]) && rest[2..] == others[2..];
    let is_edit =
        [(1, 0), (0, 1), (1, 1)].iter().any(|(a, b)| after(rest, *a).is_some() && after(rest, *a) == after(others, *b));
    same > 0 && word.len().min(other.len()) >= 6 && (is_swap || is_edit)
}
