//! Splits plain text into words, numerals and marks, each with its place in the text.

use std::borrow::Cow;
use std::ops::Range;

/// One word, numeral or mark.
#[derive(Debug, Clone)]
pub(crate) struct Token<'a> {
    /// In lower case, with contractions spelled out: "won't" gives `will` and `not`.
    pub word: Cow<'a, str>,
    pub kind: Kind,
    /// Byte offsets in the whole text.
    pub start: usize,
    pub end: usize,
    pub is_capitalized: bool,
    /// Whether it touches the token before it.
    pub is_attached: bool,
    /// The word's first bytes, by which patterns are indexed.
    pub key: u32,
    /// For each [`Slot`], the length in tokens of the one that starts here, or 0.
    slots: [u8; 3],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Numeral,
    Mark,
}

/// A run of tokens that a pattern can match as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Name,
    Amount,
    Time,
}

impl Token<'_> {
    /// The length in tokens of the name, amount or time that starts here, or 0.
    pub(super) fn slot_length(&self, slot: Slot) -> usize {
        self.slots[slot as usize].into()
    }

    pub(super) fn set_slot_length(&mut self, slot: Slot, length: usize) {
        self.slots[slot as usize] = length as u8;
    }

    /// Whether a name, an amount or a time starts here.
    pub(crate) fn opens_slot(&self) -> bool {
        self.slots != [0; 3]
    }
}

/// The tokens of `text[range]`. A hyphen inside a word only separates: "mid-market" is `mid market`.
pub(crate) fn tokenize(text: &str, range: Range<usize>) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(range.len() / 5);
    let mut start = range.start;
    while let Some(first) = text[start..range.end].chars().next() {
        let rest = &text[start..range.end];
        let is_attached = tokens.last().is_some_and(|last| last.end == start);
        let (kind, length) = match first {
            '0'..='9' => (Kind::Numeral, numeral_length(rest)),
            _ if first.is_alphabetic() => (Kind::Word, word_length(rest)),
            _ => (Kind::Mark, first.len_utf8()),
        };
        let joins_words = matches!(first, '-' | '\u{2010}' | '\u{2011}')
            && is_attached
            && tokens.last().is_some_and(|last| last.kind != Kind::Mark)
            && rest[length..].starts_with(char::is_alphabetic);
        if !(first.is_whitespace() || joins_words || matches!(first, '\u{feff}' | '\u{200b}' | '\u{ad}')) {
            let word = normal_word(&rest[..length], kind);
            let is_capitalized = first.is_uppercase();
            let (key, end) = (key_of(&word), start + length);
            push_spelled_out(
                &mut tokens,
                Token { word, kind, start, end, is_capitalized, is_attached, key, slots: [0; 3] },
            );
        }
        start += length;
    }
    tokens
}

pub(super) fn key_of(word: &str) -> u32 {
    word.bytes().take(3).fold(0, |key, byte| key << 8 | u32::from(byte))
}

/// The word at `index`, or nothing past either end.
pub(super) fn word_at<'a>(tokens: &'a [Token], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| &token.word)
}

fn numeral_length(text: &str) -> usize {
    let mut end = 0;
    for (index, letter) in text.char_indices() {
        match letter {
            '0'..='9' => end = index + 1,
            '.' | ',' | '\'' | '’' | '\u{a0}' | '\u{202f}' | '\u{2009}' if index == end => {}
            _ => break,
        }
    }
    end
}

fn word_length(text: &str) -> usize {
    let mut end = 0;
    for (index, letter) in text.char_indices() {
        if letter.is_alphanumeric() {
            end = index + letter.len_utf8();
        } else if !(matches!(letter, '\'' | '’')
            && index == end
            && text[end + letter.len_utf8()..].starts_with(char::is_alphabetic))
        {
            break;
        }
    }
    // "USD1.2m" is a currency and a numeral, whereas "Q3" and "B2B" are words.
    let is_currency = text.get(..3).is_some_and(|code| ["USD", "EUR", "GBP", "CHF"].contains(&code));
    if is_currency && text[3..].starts_with(|letter: char| letter.is_ascii_digit()) { 3 } else { end }
}

fn normal_word(raw: &str, kind: Kind) -> Cow<'_, str> {
    match raw {
        "’" | "‘" => "'".into(),
        "“" | "”" | "„" => "\"".into(),
        "–" | "−" | "\u{2010}" | "\u{2011}" => "-".into(),
        _ if kind != Kind::Word || raw.bytes().all(|byte| byte.is_ascii_lowercase()) => raw.into(),
        _ if raw.is_ascii() => raw.to_ascii_lowercase().into(),
        _ => raw.to_lowercase().replace('’', "'").into(),
    }
}

fn push_spelled_out<'a>(tokens: &mut Vec<Token<'a>>, token: Token<'a>) {
    let Some((stem, ending)) = contraction(&token.word) else { return tokens.push(token) };
    let ending = Token { word: ending.into(), key: key_of(ending), is_capitalized: false, is_attached: true, ..token };
    let stem = stem.to_owned();
    tokens.push(Token { key: key_of(&stem), word: stem.into(), ..token });
    tokens.push(ending);
}

fn contraction(word: &str) -> Option<(&str, &'static str)> {
    match word {
        "can't" | "cannot" | "cant" => return Some(("can", "not")),
        "won't" | "wont" => return Some(("will", "not")),
        "dont" | "doesnt" | "didnt" | "isnt" => return Some((&word[..word.len() - 2], "not")),
        "gonna" => return Some(("going", "to")),
        "let's" => return Some(("let", "us")),
        _ => {}
    }
    match word.rsplit_once('\'')? {
        (stem, "t") => Some((stem.strip_suffix('n')?, "not")),
        (stem @ ("it" | "that" | "there" | "here" | "what" | "who" | "he" | "she" | "how"), "s") => Some((stem, "is")),
        (stem, "s") => Some((stem, "'s")),
        (stem, "re") => Some((stem, "are")),
        (stem, "ve") => Some((stem, "have")),
        (stem, "ll") => Some((stem, "will")),
        (stem, "d") => Some((stem, "would")),
        (stem, "m") => Some((stem, "am")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_splits_into_plain_words() {
        for (text, expected) in [
            ("We won’t hit $1.2M.", "we will not hit $ 1.2 m ."),
            ("Acme's mid-market Q3, 10-20k", "acme 's mid market q3 , 10 - 20 k"),
            ("an 18-month plan, USD1,200", "an 18 month plan , usd 1,200"),
        ] {
            let words: Vec<_> = tokenize(text, 0..text.len()).into_iter().map(|token| token.word).collect();
            assert_eq!(words.join(" "), expected);
        }
    }
}
