//! Turns text into the words that the index holds and that a query looks for.
//!
//! Stores hold the hashes of these words, so a change to them, or to the stemmer, has to index every text again.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The words of `text` as search sees them: folded stems, in order, without stop words.
///
/// ```
/// assert_eq!(mcp_core::search::words("The Cafés are parsing"), ["cafe", "pars"]);
/// ```
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_word(text, |word, kind| {
        if kind == WordKind::Plain {
            words.push(word.to_owned());
        }
    });
    words
}

/// The part that a word plays in its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::search) enum WordKind {
    /// A word that carries meaning.
    Plain,
    /// The whole of `parseConfig` or `3.3.1`, whose parts are given too.
    Compound,
    /// A word such as "the", or one character of a longer Chinese phrase. It is indexed, and looked for only when
    /// the query has nothing else.
    Stop,
}

/// Calls `visit` with each word of `text`.
pub(in crate::search) fn for_each_word(text: &str, mut visit: impl FnMut(&str, WordKind)) {
    let characters = fold(text);
    let mut rest = characters.as_slice();
    while let Some(&first) = rest.first() {
        let length = if is_unspaced(first) {
            let length = rest.iter().take_while(|&&character| is_unspaced(character)).count();
            visit_unspaced(&rest[..length], &mut visit);
            length
        } else if first.is_alphanumeric() {
            let length = token_length(rest);
            visit_token(&rest[..length], &mut visit);
            length
        } else {
            if is_pictograph(first) {
                visit(first.encode_utf8(&mut [0; 4]), WordKind::Plain);
            }
            1
        };
        rest = &rest[length..];
    }
}

/// Longer words, such as encoded data, are cut to this many characters.
const LONGEST_WORD: usize = 80;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after again also am an and any are as at be because been before being between both but by can could did \
     do does doing during each for from had has have having he her here hers herself him himself his how i if in into \
     is it its itself just me might more most my myself no nor not of on once only or other our ours ourselves own \
     same shall she should so some such than that the their theirs them themselves then there these they this those \
     through to too until us very was we were what when where which while who whom whose why will with would you \
     your yours yourself"
        .split(' ')
        .collect()
});

/// Drops accents and unifies look-alike forms. Letter case stays, since it divides `parseConfig`.
fn fold(text: &str) -> Vec<char> {
    if text.is_ascii() {
        return text.chars().collect();
    }
    let is_accent = |character: &char| matches!(character, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{fe0f}');
    let mut folded = Vec::with_capacity(text.len());
    for character in text.nfkd().filter(|character| !is_accent(character)).nfc() {
        match character {
            'ß' => folded.extend(['s', 's']),
            'æ' => folded.extend(['a', 'e']),
            'Æ' => folded.extend(['A', 'e']),
            'œ' => folded.extend(['o', 'e']),
            'Œ' => folded.extend(['O', 'e']),
            other => folded.push(match other {
                'ø' => 'o',
                'Ø' => 'O',
                'ł' => 'l',
                'Ł' => 'L',
                'đ' => 'd',
                'Đ' => 'D',
                'ı' => 'i',
                'ς' => 'σ',
                '’' => '\'',
                other => other,
            }),
        }
    }
    folded
}

/// Whether the character's script does not part its words with spaces: Thai, Lao, Burmese, Khmer, Japanese, Chinese,
/// and Korean, which joins particles to them.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{323af}')
}

fn is_pictograph(character: char) -> bool {
    matches!(character, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || !character.is_ascii()
            && !is_unspaced(character)
            && (character.is_alphanumeric() || is_combining_mark(character))
}

/// Any part of such text can be found from its characters and its pairs of characters.
fn visit_unspaced(run: &[char], visit: &mut impl FnMut(&str, WordKind)) {
    for character in run {
        visit(character.encode_utf8(&mut [0; 4]), if run.len() == 1 { WordKind::Plain } else { WordKind::Stop });
    }
    for pair in run.windows(2) {
        visit(&String::from_iter(pair), WordKind::Plain);
    }
}

/// The length of the token that starts `text`: `snake_case`, `3.3.1`, `what's`, `C++` and `C#` are one token each.
fn token_length(text: &[char]) -> usize {
    let continues = |at: usize| text.get(at).copied().is_some_and(is_word_character);
    let mut length = 1;
    loop {
        length += match text[length - 1..] {
            _ if continues(length) => 1,
            [_, '_' | '\'', ..] if continues(length + 1) => 2,
            [before, '.', after, ..] if before.is_ascii_digit() && after.is_ascii_digit() => 2,
            [_, '+', '+', ..] if length == 1 => return 3,
            [_, '#', ..] if length == 1 && !continues(2) => return 2,
            _ => return length,
        };
    }
}

fn visit_token(token: &[char], visit: &mut impl FnMut(&str, WordKind)) {
    let (token, is_negation) = without_contraction(token);
    if is_negation {
        return visit(&lower_case(token), WordKind::Stop);
    }
    let mut start = 0;
    for at in 1..token.len() {
        if matches!(token[at], '_' | '.' | '\'') {
            visit_word(&token[start..at], WordKind::Plain, visit);
            start = at + 1;
        } else if at > start && starts_hump(token, at) {
            visit_word(&token[start..at], WordKind::Plain, visit);
            start = at;
        }
    }
    visit_word(&token[start..], WordKind::Plain, visit);
    if start > 0 {
        visit_word(token, WordKind::Compound, visit);
    }
}

/// Strips an ending such as `'s`, and says whether the token is one like `don't`.
fn without_contraction(token: &[char]) -> (&[char], bool) {
    let Some(at) = token.iter().rposition(|&character| character == '\'') else { return (token, false) };
    match lower_case(&token[at..]).as_str() {
        "s" | "d" | "m" | "ll" | "re" | "ve" => (&token[..at], false),
        ending => (token, ending == "t"),
    }
}

/// Whether a new word starts here in `parseConfig` or `HTTPServer`, though not in `URLs`.
fn starts_hump(token: &[char], at: usize) -> bool {
    let is_lower = |at: usize| token.get(at).is_some_and(|character| character.is_lowercase());
    let is_plural = token.get(at + 1) == Some(&'s') && !is_lower(at + 2);
    token[at].is_uppercase() && (is_lower(at - 1) || is_lower(at + 1) && !is_plural)
}

fn visit_word(word: &[char], kind: WordKind, visit: &mut impl FnMut(&str, WordKind)) {
    let word = lower_case(word);
    if STOP_WORDS.contains(word.as_str()) {
        visit(&word, WordKind::Stop);
    } else {
        visit(&Stemmer::create(Algorithm::English).stem(&in_american_spelling(word)), kind);
    }
}

/// Makes `colour` and `color` one word, and `optimise` and `optimize`. Some words, such as `promise`, get a spelling
/// that nobody uses; but they get it in texts and queries alike.
fn in_american_spelling(mut word: String) -> String {
    const VERB_ENDINGS: &[&str] = &["e", "ed", "es", "ing", "er", "ers", "ation", "ations", "able"];
    const NOUN_ENDINGS: &[&str] = &["", "s", "ed", "ing", "ite", "ites", "al", "able", "ful", "hood"];
    let changes = [("our", "or", NOUN_ENDINGS), ("is", "iz", VERB_ENDINGS), ("ys", "yz", VERB_ENDINGS)];
    for (british, american, endings) in changes {
        let root = endings.iter().find_map(|ending| word.strip_suffix(ending)?.strip_suffix(british));
        if let Some(start @ 3..) = root.map(str::len) {
            word.replace_range(start..start + british.len(), american);
        }
    }
    word
}

fn lower_case(word: &[char]) -> String {
    let kept = word.iter().filter(|character| !matches!(character, '_' | '\'')).take(LONGEST_WORD);
    kept.flat_map(|character| character.to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_becomes_folded_stems() {
        let cases: &[(&str, &[&str])] = &[
            ("Running the migrations", &["run", "migrat"]),
            ("C++ and C#, not C", &["c++", "c#", "c"]),
            ("rm -rf \"build\" AND dist*", &["rm", "rf", "build", "dist"]),
            ("what's Ana’s plan? Don't ask", &["ana", "plan", "ask"]),
            ("parseConfig parse_config", &["pars", "config", "pars", "config"]),
            ("HTTPServer URLs", &["http", "server", "url"]),
            ("Cafe\u{301} CAFÉ Straße Łódź ｆｕｌｌ", &["cafe", "cafe", "strass", "lodz", "full"]),
            ("東京都にgo 猫", &["東京", "京都", "都に", "go", "猫"]),
            ("colours colored four optimise optimization", &["color", "color", "four", "optim", "optim"]),
            ("ship 🚀", &["ship", "🚀"]),
            ("?! ...", &[]),
        ];
        for (text, expected) in cases {
            assert_eq!(words(text), *expected, "{text}");
        }
    }

    #[test]
    fn a_compound_is_also_given_whole() {
        let mut compounds = Vec::new();
        for_each_word("parseConfig parse_config 3.3.1 plain", |word, kind| {
            if kind == WordKind::Compound {
                compounds.push(word.to_owned());
            }
        });
        assert_eq!(compounds, ["parseconfig", "parseconfig", "3.3.1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_gives_an_empty_word(text in "([aZ1_.'+# é東]|\\PC){0,40}") {
            for_each_word(&text, |word, _| assert!(!word.is_empty()));
        }
    }
}
