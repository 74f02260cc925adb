//! The words of a label or of a question's term, in the form in which the two are compared.

use mcp_core::search::words;

use super::language::{Kind, Sentence, When, currency_of, scale_of};

/// Search drops these, but they tell one label from another.
const TELLING: [&str; 8] = ["other", "before", "after", "no", "not", "more", "own", "their"];
const LINKS: [&str; 22] = [
    "of", "from", "in", "for", "on", "to", "at", "per", "by", "with", "before", "after", "due", "related", "under",
    "during", "over", "upon", "within", "among", "vs", "versus",
];
/// The links that say something themselves.
const TELLING_LINKS: [&str; 6] = ["before", "after", "due", "related", "under", "over"];
/// What follows one of these describes the figure, and does not narrow it.
const DESCRIBING: [&str; 7] = ["less", "including", "includes", "see", "by", "attributable", "applicable"];
/// These stand before the noun that a label is about: "number of customers".
const LEADING: [&str; 6] = ["total", "amount", "number", "less", "add", "plus"];
/// In brackets, these give the other sign of the same figure, or point to a note.
const ASIDES: &str = "loss losses benefit benefits expense expenses gain gains deficit used decrease increase credit \
    charge income profit earnings provision note notes see unaudited restated net percent in per cents liabilities";

/// One word, or a short form such as "R&D".
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Word {
    /// For a minor word, the word itself.
    pub stem: String,
    /// In lower case.
    pub written: String,
    pub role: Role,
    /// Whether it has a capital or a digit, or owns what follows.
    pub may_be_name: bool,
    /// Whether it is written as initials are.
    pub is_short_form: bool,
    pub is_bracketed: bool,
}

/// What a word does in its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It says what the figure is: "Product revenue".
    Head,
    /// It narrows that: "from services".
    Tail,
    /// It only describes it: "net of allowances", "(loss)".
    Gloss,
    /// It names a year, a quarter, a month or a day.
    Time,
    /// "The", "of".
    Minor,
}

/// The words of a short text.
pub(crate) fn words_of(text: &str) -> Vec<Word> {
    let sentence = Sentence::of(text);
    let is_shouted = text.contains(' ') && !text.contains(char::is_lowercase);
    let mut found: Vec<Word> = Vec::new();
    let (mut role, mut outside, mut index) = (Role::Head, None, 0);
    while let Some(token) = sentence.tokens.get(index) {
        let (written, end) = joined(&sentence, index);
        let has_head = found.iter().any(|word| word.role == Role::Head && !LEADING.contains(&&*word.written));
        let start = std::mem::replace(&mut index, end);
        match &*written {
            "(" | "[" => {
                outside = outside.or(Some(role));
                role = if is_aside(&sentence, end) || abbreviates(&sentence, end, &found) {
                    Role::Gloss
                } else {
                    Role::Tail
                };
            }
            ")" | "]" => role = outside.take().unwrap_or(role),
            "'s" => found.iter_mut().rev().take(1).for_each(|owner| owner.may_be_name = true),
            "," | ":" | "-" | "—" | ";" if has_head && role == Role::Head => role = Role::Tail,
            _ if token.kind == Kind::Mark && written != "percent" => {}
            _ => {
                let is_net = written == "net" && (role == Role::Tail || sentence.word(end) == "of");
                if has_head && (is_net || DESCRIBING.contains(&&*written)) {
                    role = Role::Gloss;
                } else if has_head && role == Role::Head && LINKS.contains(&&*written) {
                    role = Role::Tail;
                }
                let raw = &text[sentence.bytes(start..end)];
                let has_capitals = raw.chars().filter(|letter| letter.is_uppercase()).count() > 1;
                let is_short_form = has_capitals && !is_shouted && written.len() <= 7 || raw.contains('&');
                let stem = stem_of(&written, is_short_form);
                let is_time = sentence.times.iter().any(|time| {
                    time.range.contains(&start)
                        && matches!(time.when, When::Named { .. } | When::Day { .. } | When::Ended { .. })
                });
                found.push(Word {
                    role: match &stem {
                        None => Role::Minor,
                        Some(_) if is_time => Role::Time,
                        // Others' share of a figure is never the same figure.
                        Some(_) if ["noncontrolling", "minority"].contains(&&*written) => Role::Tail,
                        Some(_) => role,
                    },
                    may_be_name: token.is_capitalized || written.contains(|letter: char| letter.is_ascii_digit()),
                    stem: stem.unwrap_or_else(|| written.clone()),
                    is_bracketed: outside.is_some(),
                    is_short_form,
                    written,
                });
            }
        }
    }
    found
}

/// The stems of the words that are not minor.
pub(crate) fn stems_of(text: &str) -> Vec<String> {
    words_of(text).into_iter().filter(|word| word.role != Role::Minor).map(|word| word.stem).collect()
}

/// The word at `start` with the tokens that are part of it, and its end: "non-current", "PP&E", "U.S.", "3M".
fn joined(sentence: &Sentence, start: usize) -> (String, usize) {
    let tokens = &sentence.tokens;
    let is_word = |index: usize| tokens.get(index).is_some_and(|token| token.kind == Kind::Word && token.word != "'s");
    let touches = |index: usize| tokens.get(index).is_some_and(|token| token.is_attached);
    let (mut written, mut end) = (sentence.word(start).to_owned(), start + 1);
    match &*written {
        "%" | "percentage" | "percentages" | "percents" | "pct" => return ("percent".into(), end),
        "per" if sentence.word(end) == "cent" => return ("percent".into(), end + 1),
        "non" if is_word(end) => return (written + sentence.word(end), end + 1),
        _ if tokens[start].kind == Kind::Numeral && is_word(end) && touches(end) => {
            return (written + sentence.word(end), end + 1);
        }
        _ => {}
    }
    let joins = |at: usize| {
        let (before, after) = (sentence.word(at - 1).len(), sentence.word(at + 1).len());
        let is_short = match sentence.word(at) {
            "&" => before <= 3 && after <= 2,
            "." => before == 1 && after == 1,
            _ => false,
        };
        is_short && is_word(at - 1) && is_word(at + 1) && touches(at) && touches(at + 1)
    };
    while joins(end) {
        written += sentence.word(end + 1);
        end += 2;
    }
    (written, end)
}

/// Whether the bracket whose first token is at `start` leaves the figure what it was.
fn is_aside(sentence: &Sentence, start: usize) -> bool {
    let first = sentence.word(start);
    let is_only_word = sentence.word(start + 1) == ")";
    ASIDES.split_whitespace().any(|aside| aside == first)
        || matches!(first, "%" | "\"")
        || (start..start + 8).map(|at| sentence.word(at)).take_while(|word| *word != ")").any(|word| word == "measure")
        || currency_of(first).is_some()
        || scale_of(first).is_some()
        || is_only_word && first.len() <= 2 && !first.contains(char::is_alphabetic)
}

/// Whether the bracket whose first token is at `start` holds only the initials of words before it.
fn abbreviates(sentence: &Sentence, start: usize, before: &[Word]) -> bool {
    let Some((short, end)) = (start < sentence.tokens.len()).then(|| joined(sentence, start)) else { return false };
    let mut initials = before.iter().filter_map(|word| word.written.chars().next());
    sentence.word(end) == ")"
        && short.len() > 1
        && short.chars().all(|letter| initials.any(|initial| initial == letter))
}

/// None for a minor word.
fn stem_of(written: &str, is_short_form: bool) -> Option<String> {
    if TELLING.contains(&written) || written.contains(|letter: char| letter.is_ascii_digit()) {
        return Some(written.to_owned());
    }
    if LINKS.contains(&written) && !TELLING_LINKS.contains(&written) {
        return None;
    }
    let spelled = [("isation", "ization"), ("ised", "ized"), ("ising", "izing"), ("licence", "license")]
        .iter()
        .find(|(british, _)| written.len() > 6 && written.contains(british))
        .map_or_else(|| written.to_owned(), |(british, american)| written.replace(british, american));
    words(&spelled).into_iter().next().or_else(|| is_short_form.then_some(spelled).filter(|word| word.len() == 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_has_a_head_and_words_that_narrow_or_describe_it() {
        for (label, expected) in [
            ("Cost of revenue", "cost -of >revenue"),
            ("Number of customers", "number -of customers"),
            ("Accounts receivable, net of allowances", "accounts receivable ~net -of ~allowances"),
            ("Net income (loss) per share", "net income ~loss -per >share"),
            ("Revenue (Europe)", "revenue >europe"),
            ("Plant and equipment (P&E)", "plant -and equipment ~pe"),
            ("Non-current U.S. R&D credits", "noncurrent us rd credits"),
            ("Balance at June 30, 2024", "balance -at @june @30 @2024"),
            ("% of 3M's total", "percent -of >3m >total"),
        ] {
            let marked = words_of(label).into_iter().map(|word| {
                let marks = [(Role::Tail, ">"), (Role::Gloss, "~"), (Role::Time, "@"), (Role::Minor, "-")];
                let mark = marks.iter().find(|(role, _)| *role == word.role).map_or("", |(_, mark)| mark);
                format!("{mark}{}", word.written)
            });
            assert_eq!(Vec::from_iter(marked).join(" "), expected);
        }
    }

    #[test]
    fn spellings_of_one_word_have_one_stem() {
        assert_eq!(stems_of("Amortisation of non-current licences"), stems_of("amortization noncurrent license"));
    }
}
