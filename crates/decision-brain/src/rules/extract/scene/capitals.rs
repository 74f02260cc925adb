//! Tells whether a word that opens a sentence is a name, from how the source capitalises it elsewhere.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use crate::text::language::Sentence;

/// A shorter text has too few words to tell from.
const MIN_PROSE_BYTES: usize = 400;
const MAX_OPENING_WORDS: usize = 2;

pub(crate) struct Capitals<'a> {
    text: &'a str,
    lower_case_words: OnceCell<HashSet<&'a str>>,
    /// Neighbours that both have a capital in the middle of a sentence.
    pairs: OnceCell<HashSet<(&'a str, &'a str)>>,
}

impl<'a> Capitals<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        Self { text, lower_case_words: OnceCell::new(), pairs: OnceCell::new() }
    }

    /// Whether the source also writes this word without a capital, which shows that it is no name.
    pub(crate) fn uses_in_lower_case(&self, word: &str) -> bool {
        let words = || self.text.split_whitespace().map(bare).filter(|word| is_lower_case(word)).collect();
        self.text.len() > MIN_PROSE_BYTES && self.lower_case_words.get_or_init(words).contains(word)
    }

    /// Whether what reads as an amount is a name, as "3M" is in a text that has "3M's".
    pub(crate) fn is_name(&self, amount: &str) -> bool {
        amount.ends_with(char::is_uppercase)
            && ["'s", "’s"].iter().any(|end| self.text.contains(&format!("{amount}{end}")))
    }

    /// The name with the plain words that open the sentence, if they belong to it: "Open Road", and not "Road".
    pub(crate) fn whole_name(&self, sentence: &Sentence, name: Range<usize>) -> Range<usize> {
        if !(1..=MAX_OPENING_WORDS).contains(&name.start) {
            return name;
        }
        let written = |index: usize| sentence.text(index..index + 1);
        let pairs = self.pairs.get_or_init(|| self.find_pairs());
        let belongs = |index: usize| pairs.contains(&(&*written(index), &*written(index + 1)));
        if (0..name.start).all(belongs) { 0..name.end } else { name }
    }

    fn find_pairs(&self) -> HashSet<(&'a str, &'a str)> {
        let mut pairs = HashSet::new();
        for line in self.text.lines() {
            let (mut is_inside, mut previous) = (false, None);
            for word in line.split_whitespace() {
                let capitalised = Some(bare(word)).filter(|word| is_inside && word.starts_with(char::is_uppercase));
                pairs.extend(previous.zip(capitalised));
                let runs_on = word.ends_with(char::is_alphanumeric);
                previous = capitalised.filter(|_| runs_on);
                is_inside = runs_on && (is_inside || is_lower_case(word));
            }
        }
        pairs
    }
}

fn bare(word: &str) -> &str {
    word.trim_end_matches([',', '.'])
}

fn is_lower_case(word: &str) -> bool {
    word.starts_with(char::is_lowercase)
}
