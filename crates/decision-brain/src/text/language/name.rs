//! Finds the names of people, companies and products by their capitals.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::token::{Kind, Slot, Token, word_at};

const MAX_NAME_TOKENS: usize = 6;

static COMMON_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("common_words.txt").split_whitespace().collect());
static GIVEN_NAMES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("given_names.txt").split_whitespace().collect());
static NEVER_NAMES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("never_names.txt").split_whitespace().collect());

/// Whether a lower-case word is everyday English, so that a capital on it shows nothing.
pub(crate) fn is_common_word(word: &str) -> bool {
    let is_listed = |word: &str| COMMON_WORDS.contains(word) || NEVER_NAMES.contains(word);
    let is_inflected = |ending: &&str| {
        let stem = word.strip_suffix(*ending).filter(|stem| stem.len() > 2);
        stem.is_some_and(|stem| is_listed(stem) || is_listed(&format!("{stem}e")) || is_listed(&format!("{stem}y")))
    };
    let has_common_ending = |ending: &&str| word.len() > ending.len() + 3 && word.ends_with(*ending);
    is_listed(word)
        || ["s", "es", "ies", "ed", "ied", "ing", "ly", "er", "est"].iter().any(is_inflected)
        || [
            "tion", "tions", "ment", "ments", "ness", "ally", "ously", "ility", "ing", "ings", "ized", "red", "ted",
            "sed", "ded",
        ]
        .iter()
        .any(has_common_ending)
}

/// Whether a lower-case word is a common first name.
pub(crate) fn is_given_name(word: &str) -> bool {
    GIVEN_NAMES.contains(word)
}

/// Every name in the tokens, in order. Amounts and times must be marked already.
pub(super) fn names(text: &str, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        // The "M" of "$3M" is no name, though "One Medical" is one.
        let amount_length = if tokens[start].kind == Kind::Word { 0 } else { tokens[start].slot_length(Slot::Amount) };
        let taken = tokens[start].slot_length(Slot::Time).max(amount_length);
        if taken > 0 || !can_be_in_name(&tokens[start]) {
            start += taken.max(1);
            continue;
        }
        let end = end_of_run(tokens, start);
        let opens_sentence = start == 0 || matches!(word_at(tokens, start - 1), ":" | "\"" | "-" | "—" | "•");
        let has_inner_capital = text[tokens[start].start..tokens[start].end].chars().skip(1).any(char::is_uppercase);
        if opens_sentence && !has_inner_capital && is_common_word(&tokens[start].word) && !is_firm(&tokens[start..end])
        {
            start += 1;
            continue;
        }
        // The letters of "U.S." are no names.
        let is_initial = end == start + 1
            && tokens[start].word.len() == 1
            && (start > 0 && word_at(tokens, start - 1) == "."
                || word_at(tokens, end) == "." && end + 1 < tokens.len());
        if end - start <= MAX_NAME_TOKENS && !is_initial {
            found.push(start..end);
        }
        start = end;
    }
    found
}

fn can_be_in_name(token: &Token) -> bool {
    token.is_capitalized && token.slot_length(Slot::Time) == 0 && !NEVER_NAMES.contains(&*token.word)
}

/// "Summit Capital" is a name even at the start of a sentence.
fn is_firm(run: &[Token]) -> bool {
    const ENDINGS: [&str; 16] = [
        "capital",
        "ventures",
        "partners",
        "labs",
        "inc",
        "corp",
        "ltd",
        "llc",
        "gmbh",
        "group",
        "systems",
        "health",
        "logistics",
        "bank",
        "fund",
        "software",
    ];
    run.len() == 2 && ENDINGS.contains(&&*run[1].word) && !run[0].word.ends_with("ed")
}

fn end_of_run(tokens: &[Token], start: usize) -> usize {
    let mut end = start + 1;
    while let Some(next) = tokens.get(end).filter(|_| end - start <= MAX_NAME_TOKENS) {
        let after = tokens.get(end + 1);
        let is_domain = |after: &Token| after.is_attached && matches!(&*after.word, "com" | "io" | "ai" | "co" | "dev");
        end += match &*next.word {
            "&" | "van" | "von" | "de" if after.is_some_and(can_be_in_name) => 2,
            "." if next.is_attached && after.is_some_and(is_domain) => 2,
            _ if next.kind == Kind::Word && can_be_in_name(next) => 1,
            _ => break,
        };
    }
    end
}
