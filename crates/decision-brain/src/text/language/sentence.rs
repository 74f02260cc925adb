//! Splits text into sentences, and marks the amounts, times and names in each.

use std::ops::Range;

use super::amount::{Amount, amounts};
use super::name::{is_common_word, names};
use super::numeral::DecimalMark;
use super::time::{Time, When, day_in_order, day_of_month, times};
use super::token::{Kind, Slot, Token, tokenize, word_at};
use crate::domain::time::DateOrder;

/// Text that runs on without a full stop is cut here, which bounds the work on each sentence and the size of a quote.
const MAX_TOKENS: usize = 140;
const MAX_BYTES: usize = 900;
const CHUNK_BYTES: usize = 16 * 1024;

/// A sentence, a heading or a table's cell.
#[derive(Debug, Clone)]
pub(crate) struct Sentence<'a> {
    source: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub amounts: Vec<Amount>,
    pub times: Vec<Time>,
    pub names: Vec<Range<usize>>,
}

/// The sentences of `text[range]`.
pub(crate) fn sentences(text: &str, range: Range<usize>) -> impl Iterator<Item = Sentence<'_>> {
    tokens_by_sentence(text, range).map(|tokens| Sentence::marked(text, tokens))
}

/// The sentences of each line as they were written, leaving out those with no word or number.
pub(crate) fn written_sentences(text: &str) -> Vec<&str> {
    let mut written = Vec::new();
    for line in text.lines() {
        let sentences = tokens_by_sentence(line, 0..line.len());
        written.extend(sentences.map(|tokens| &line[tokens[0].start..tokens[tokens.len() - 1].end]));
    }
    written.retain(|sentence| sentence.contains(char::is_alphanumeric));
    written
}

fn tokens_by_sentence(text: &str, range: Range<usize>) -> impl Iterator<Item = Vec<Token<'_>>> {
    let (mut rest, mut unread) = (Vec::new().into_iter(), range);
    std::iter::from_fn(move || {
        // A paragraph is split into words a chunk at a time, so that a huge one takes little memory.
        while rest.len() < 2 * MAX_TOKENS && !unread.is_empty() {
            let limit = text.floor_char_boundary(unread.end.min(unread.start + CHUNK_BYTES));
            let space = text[unread.start..limit].rfind(' ').filter(|&length| length > 0 && limit < unread.end);
            let end = space.map_or(limit, |length| unread.start + length);
            rest = rest.by_ref().chain(tokenize(text, unread.start..end)).collect::<Vec<_>>().into_iter();
            unread.start = end;
        }
        let length = first_sentence_length(rest.as_slice());
        (length > 0).then(|| rest.by_ref().take(length).collect())
    })
}

impl<'a> Sentence<'a> {
    /// A short text as one sentence.
    pub(crate) fn of(text: &'a str) -> Self {
        Self::within(text, 0..text.len())
    }

    /// The start of `text[range]` as one sentence, whatever its punctuation.
    pub(crate) fn within(text: &'a str, range: Range<usize>) -> Self {
        let end = text.floor_char_boundary(range.end.min(range.start + MAX_BYTES));
        Self::marked(text, tokenize(text, range.start..end))
    }

    fn marked(source: &'a str, mut tokens: Vec<Token<'a>>) -> Self {
        let mark = |tokens: &mut [Token], slot: Slot, range: &Range<usize>| {
            tokens[range.start].set_slot_length(slot, range.len());
        };
        if let Some(first) = tokens.first_mut() {
            first.is_attached = false;
        }
        let mut amounts = amounts(&tokens, DecimalMark::Point);
        amounts.iter().for_each(|amount| mark(&mut tokens, Slot::Amount, &amount.range));
        let times = times(&tokens);
        for time in &times {
            mark(&mut tokens, Slot::Time, &time.range);
            tokens[time.range.clone()].iter_mut().for_each(|token| token.set_slot_length(Slot::Amount, 0));
        }
        amounts.retain(|amount| tokens[amount.range.start].slot_length(Slot::Amount) > 0);
        let names = names(source, &tokens);
        names.iter().for_each(|name| mark(&mut tokens, Slot::Name, name));
        Self { source, tokens, amounts, times, names }
    }

    /// The sentence with dates such as `03/04/2026` read in this order.
    pub(crate) fn in_order(mut self, order: Option<DateOrder>) -> Self {
        for time in self.times.iter_mut().filter(|time| time.when == When::Other) {
            if let Some((day, _)) = day_in_order(&self.tokens, time.range.start, order) {
                time.when = When::on(day);
            }
        }
        self
    }

    /// The day of its month that a date names.
    pub(crate) fn day_of_month(&self, date: &Time, order: Option<DateOrder>) -> Option<u32> {
        day_of_month(&self.tokens, date.range.start, order)
    }

    /// The sentence without the names that only a headline's capitals make, as in "Record Quarterly Revenue".
    pub(crate) fn into_headline(mut self) -> Self {
        let long_words = || self.tokens.iter().filter(|token| token.kind == Kind::Word && token.word.len() > 3);
        if long_words().count() > 3 && long_words().all(|token| token.is_capitalized) {
            self.names.retain(|name| self.tokens[name.clone()].iter().any(|token| !is_common_word(&token.word)));
        }
        self
    }

    /// The range of all its tokens.
    pub(crate) fn all(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The word at `index`, or nothing past the end.
    pub(crate) fn word(&self, index: usize) -> &str {
        word_at(&self.tokens, index)
    }

    /// The word before `index`, or nothing at the start.
    pub(crate) fn word_before(&self, index: usize) -> &str {
        self.word(index.wrapping_sub(1))
    }

    /// Where these tokens stand in the whole text.
    pub(crate) fn bytes(&self, range: Range<usize>) -> Range<usize> {
        match self.tokens.get(range) {
            Some([first, .., last]) => first.start..last.end,
            Some([only]) => only.start..only.end,
            _ => 0..0,
        }
    }

    /// These tokens as they were written, with single spaces.
    pub(crate) fn text(&self, range: Range<usize>) -> String {
        let mut written = &self.source[self.bytes(range.clone())];
        // "Acme" and its "'s" are two tokens with one place.
        if self.word(range.end) == "'s" {
            written = written.strip_suffix("'s").or(written.strip_suffix("’s")).unwrap_or(written);
        }
        written.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",")
    }

    /// The range without the marks at its ends.
    pub(crate) fn trimmed(&self, mut range: Range<usize>) -> Range<usize> {
        let is_loose = |index: usize| {
            self.tokens[index].kind == Kind::Mark && !matches!(self.word(index), "$" | "€" | "£" | "%" | ")")
        };
        while !range.is_empty() && is_loose(range.start) {
            range.start += 1;
        }
        while !range.is_empty() && is_loose(range.end - 1) {
            range.end -= 1;
        }
        range
    }

    pub(crate) fn amount_at(&self, index: usize) -> Option<&Amount> {
        self.amounts.iter().find(|amount| amount.range.start == index)
    }

    pub(crate) fn time_at(&self, index: usize) -> Option<&Time> {
        self.times.iter().find(|time| time.range.start == index)
    }

    /// The time that ends at `end`.
    pub(crate) fn time_before(&self, end: usize) -> Option<&Time> {
        self.times.iter().find(|time| time.range.end == end)
    }

    pub(crate) fn name_at(&self, index: usize) -> Option<Range<usize>> {
        self.names.iter().find(|name| name.start == index).cloned()
    }

    pub(crate) fn is_question(&self) -> bool {
        self.tokens.iter().rev().take_while(|token| token.kind == Kind::Mark).any(|token| token.word == "?")
    }

    /// The clause around `index`, which ends at a semicolon, a dash or a word such as "but".
    pub(crate) fn clause(&self, index: usize) -> Range<usize> {
        let is_break = |&at: &usize| {
            matches!(self.word(at), ";" | "—" | "but" | "however" | "although" | "though" | "whereas" | "while")
        };
        let start = (0..index).rev().find(is_break).map_or(0, |at| at + 1);
        start..(index..self.tokens.len()).find(is_break).unwrap_or(self.tokens.len())
    }
}

fn first_sentence_length(tokens: &[Token]) -> usize {
    let Some(first) = tokens.first() else { return 0 };
    let fits = tokens.iter().take(MAX_TOKENS).take_while(|token| token.end - first.start <= MAX_BYTES).count().max(1);
    if let Some(end) = (0..fits).find_map(|index| sentence_end(tokens, index)) {
        return end;
    }
    let pause = (fits / 2..fits).rev().find(|&index| matches!(word_at(tokens, index), ";" | ","));
    pause.filter(|_| fits < tokens.len()).map_or(fits, |index| index + 1)
}

/// One past the sentence's closing marks, if the token at `index` ends it.
fn sentence_end(tokens: &[Token], index: usize) -> Option<usize> {
    const ABBREVIATIONS: [&str; 18] = [
        "mr", "ms", "mrs", "dr", "st", "vs", "approx", "ca", "est", "incl", "excl", "avg", "e", "g", "i", "u", "s",
        "prof",
    ];
    const MAY_END_SENTENCE: [&str; 22] = [
        "inc", "corp", "ltd", "co", "etc", "mio", "mrd", "tsd", "jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep",
        "sept", "oct", "nov", "dec", "mo", "yr",
    ];
    if !matches!(word_at(tokens, index), "." | "!" | "?" | "。") {
        return None;
    }
    let is_closer = |token: &&Token| token.is_attached && matches!(&*token.word, "." | "!" | "?" | "\"" | "'" | ")");
    let end = index + 1 + tokens[index + 1..].iter().take(5).take_while(is_closer).count();
    let Some(next) = tokens.get(end) else { return Some(end) };
    let before = word_at(tokens, index.wrapping_sub(1));
    let is_abbreviation = tokens[index].word == "."
        && (ABBREVIATIONS.contains(&before) || MAY_END_SENTENCE.contains(&before) && !next.is_capitalized);
    // Chinese and Japanese put no space after their full stop.
    (tokens[index].word == "。" || !next.is_attached && !is_abbreviation).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abbreviations_and_decimals_do_not_end_a_sentence() {
        let text = "Acme Inc. paid 1,2 Mio. € vs. $1.5M. Really? \"Yes.\" ok";
        let found: Vec<_> = sentences(text, 0..text.len()).map(|sentence| sentence.text(sentence.all())).collect();
        assert_eq!(found, ["Acme Inc. paid 1,2 Mio. € vs. $1.5M.", "Really?", "\"Yes.\"", "ok"]);
    }

    #[test]
    fn a_line_break_ends_a_written_sentence() {
        let text = "# Plan\n---\nAsk Dr. Wu  today. Is it $1.5M?\n売上は増えた。費用は減った。";
        let expected = ["# Plan", "Ask Dr. Wu  today.", "Is it $1.5M?", "売上は増えた。", "費用は減った。"];
        assert_eq!(written_sentences(text), expected);
    }

    #[test]
    fn a_capital_at_the_start_makes_no_name_of_a_common_word() {
        let sentence = Sentence::of("Yesterday Dana Wu of Blue Harbor told our CFO about Monday.com in March");
        let names: Vec<_> = sentence.names.iter().map(|name| sentence.text(name.clone())).collect();
        assert_eq!(names, ["Dana Wu", "Blue Harbor"]);
    }
}
