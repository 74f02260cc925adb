//! Works out who proposed the facts that the first release stored, which did not record that.
//!
//! Its rules left marks. Their facts were stored with the source, after the caller's. Each reader gave its own tier and
//! confidence, where a caller's default and a model's are 3 and 0.8. They quoted a whole sentence, line or row, and
//! needed a cue in it. A fact is taken for the rules' only if it has all of these.

use chrono::{DateTime, Utc};

use crate::domain::fact::{Fact, Proposer, SubjectType};
use crate::domain::statement::Statement;
use crate::text::language::Sentence;
use crate::vocabulary::Vocabulary;

/// Words that were cues to that release's rules, and are none now.
const RETIRED_CUES: [&str; 6] = ["dear", "expensive", "pricey", "pricy", "costly", "steep"];
/// Of a longer row, only the cell was quoted.
const MAX_QUOTED_ROW: usize = 600;
const MARKUP: &str = " \t\r*_~`#>|-+•\"'“”‘’()[]";

/// The source whose facts are in question.
pub(crate) struct Witness<'a> {
    pub text: &'a str,
    pub learned_at: DateTime<Utc>,
    pub was_read_by_llm: bool,
    pub is_correction: bool,
}

/// Fills in the proposer of each fact that has none. The facts are in the order in which they were stored.
pub(crate) fn attribute(statements: &mut [Statement], source: &Witness, vocabulary: &Vocabulary) {
    if statements.iter().all(|statement| statement.proposer.is_some()) {
        return;
    }
    let letters: Vec<char> = source.text.chars().collect();
    let came_with_source = |fact: &Fact| fact.learned_at == source.learned_at;
    // A model's facts came last, so only without one does a stranger vouch for those before it.
    let is_callers = |statement: &Statement| {
        !source.was_read_by_llm && came_with_source(&statement.fact) && is_foreign_to_rules(&statement.fact)
    };
    let callers_end = statements.iter().rposition(is_callers).map_or(0, |last| last + 1);
    for (index, statement) in statements.iter_mut().enumerate().filter(|(_, it)| it.proposer.is_none()) {
        let fact = &statement.fact;
        let is_rules = index >= callers_end && came_with_source(fact) && has_marks(fact, &letters, vocabulary);
        statement.proposer = Some(match (source.is_correction, is_rules) {
            (true, _) => Proposer::Person,
            (false, true) => Proposer::Rules,
            (false, false) => Proposer::Unknown,
        });
    }
}

fn hundredths(fact: &Fact) -> u32 {
    (fact.confidence * 100.0).round() as u32
}

/// Whether no reader gave such a confidence to such a fact.
fn is_foreign_to_rules(fact: &Fact) -> bool {
    let is_metric = fact.predicate.family() == "metric" && fact.value.as_quantity().is_some();
    !matches!((hundredths(fact), is_metric), (75 | 85 | 90 | 95, _) | (60 | 70 | 80, false))
}

fn has_marks(fact: &Fact, letters: &[char], vocabulary: &Vocabulary) -> bool {
    let (Some(before), Some(after)) = (letters.get(..fact.span.start), letters.get(fact.span.end..)) else {
        return false;
    };
    let in_line = |letter: &&char| **letter != '\n';
    let before: Vec<char> = before.iter().rev().take_while(in_line).take(MAX_QUOTED_ROW).copied().collect();
    let after: Vec<char> = after.iter().take_while(in_line).take(MAX_QUOTED_ROW).copied().collect();
    let nearest = |side: &[char]| side.iter().copied().find(|letter| !MARKUP.contains(*letter));
    let quote = fact.verbatim_quote.trim_end_matches(|letter| MARKUP.contains(letter));
    let opens = nearest(&before).is_none_or(|mark| ".!?:…".contains(mark));
    let closes = quote.ends_with(['.', '!', '?', '…']) || nearest(&after).is_none();
    let is_cued = || {
        let sentence = Sentence::of(&fact.verbatim_quote);
        let names_it = |cued: &str| cued == fact.predicate.as_str().replacen("annual_", "", 1);
        vocabulary.mentions(&sentence).iter().any(|mention| names_it(mention.entry.predicate.as_str()))
            || sentence.all().any(|index| RETIRED_CUES.contains(&sentence.word(index)))
    };
    let Some(words) = fact.value.as_text() else {
        return match (fact.evidence_tier, hundredths(fact), fact.period) {
            (4, 95, _) => {
                let has_cells = quote.contains(['|', '\t', ';', ',', '<']) && !quote.ends_with('.');
                let is_row = has_cells && nearest(&before).is_none() || quote.starts_with("<tr");
                is_row || before.len() + after.len() >= MAX_QUOTED_ROW && !quote.contains(' ')
            }
            (2 | 4, 90, Some(_)) | (2 | 3, 85, None) | (2 | 3, 75, _) => {
                opens && closes && is_cued() && is_subject_evident(fact)
            }
            (3, 90, _) => opens && closes && is_labelled_amount(quote),
            _ => false,
        };
    };
    // A remark's value was its clause, word for word.
    let is_remark = fact.predicate.is_worded_freely() && vocabulary.entry(&fact.predicate).is_some();
    let is_read = is_remark && opens && closes && is_clause_of(words, quote);
    is_read && (matches!(hundredths(fact), 60 | 70) || hundredths(fact) == 80 && is_cued())
}

/// A caller's fact took the confidence of the rules' reading of the same words, even where it gave them another subject.
fn is_subject_evident(fact: &Fact) -> bool {
    let subject = fact.subject.to_lowercase();
    let is_named = |text: &str| text.to_lowercase().contains(&subject);
    fact.subject_type == SubjectType::Venture
        || is_named(&fact.verbatim_quote)
        || fact.account.iter().chain(&fact.speaker).any(|name| is_named(name))
}

/// "Balance: $266,238", or the amount on a line of its own under a heading.
fn is_labelled_amount(quote: &str) -> bool {
    let words_in = |amount: &str| amount.split_whitespace().filter(|word| !word.contains(char::is_numeric)).count();
    quote.rsplit_once([':', '\n']).is_some_and(|(_, amount)| words_in(amount) <= 2)
}

/// Whether the value is three words or more of the quote, from where a clause may start.
fn is_clause_of(value: &str, quote: &str) -> bool {
    const OPENERS: [&str; 9] = ["and", "but", "so", "because", "since", "though", "although", "while", "yet"];
    /// A longer clause was cut to the words around its cue.
    const LONG_CLAUSE: usize = 25;
    let words = |text: &str| {
        let words = text.split_whitespace().map(|word| word.replace(|letter| MARKUP.contains(letter), ""));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let (value, quote, length) = (words(value), words(quote), value.split_whitespace().count());
    let Some(before) = quote.find(value.trim_end_matches('.')).map(|at| quote[..at].trim_end()) else { return false };
    let opens = !before.ends_with(char::is_alphanumeric)
        || OPENERS.contains(&&*before.rsplit(' ').next().unwrap_or_default().to_lowercase());
    length >= 3 && (opens || length >= LONG_CLAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::fact::Value;
    use crate::domain::passage::Span;
    use crate::domain::statement::statement;

    const TEXT: &str =
        "Hello. We have 18 months of runway. Call it 18 moons.\n| Runway | 18 |\nIt is too expensive for us.";

    fn stored(quote: &str, tier: u8, confidence: f64, remark: Option<&str>) -> Statement {
        let mut stored = Statement { proposer: None, ..statement("18") };
        let (fact, start) = (&mut stored.fact, TEXT.find(quote).unwrap());
        (fact.verbatim_quote, fact.span) = (quote.into(), Span { start, end: start + quote.len() });
        (fact.evidence_tier, fact.confidence) = (tier, confidence);
        if let Some(words) = remark {
            (fact.predicate, fact.value) = ("objection:price".parse().unwrap(), Value::text(words));
        }
        stored
    }

    fn are_rules(mut facts: Vec<Statement>, was_read_by_llm: bool) -> Vec<bool> {
        let learned_at = statement("18").fact.learned_at;
        let source = Witness { text: TEXT, learned_at, was_read_by_llm, is_correction: false };
        attribute(&mut facts, &source, &Vocabulary::built_in());
        facts.iter().map(|fact| fact.proposer == Some(Proposer::Rules)).collect()
    }

    #[test]
    fn only_a_fact_with_every_mark_of_the_rules_is_theirs() {
        let (runway, price) = ("We have 18 months of runway.", "It is too expensive for us.");
        for (quote, tier, confidence, remark, expected) in [
            (runway, 3, 0.85, None, true),
            (runway, 3, 0.8, None, false),
            (runway, 3, 0.9, None, false),
            (runway, 4, 0.95, None, false),
            ("18 months of runway", 3, 0.85, None, false),
            ("Call it 18 moons.", 3, 0.85, None, false),
            ("| Runway | 18 |", 4, 0.95, None, true),
            ("| Runway | 18 |", 3, 0.8, None, false),
            (price, 3, 0.8, Some("It is too expensive for us"), true),
            (price, 3, 0.8, Some("too expensive for us"), false),
            (price, 3, 0.8, Some("they find it costly"), false),
        ] {
            let found = are_rules(vec![stored(quote, tier, confidence, remark)], false);
            assert_eq!(found, [expected], "{quote} {tier} {confidence} {remark:?}");
        }
    }

    #[test]
    fn what_came_later_or_before_a_callers_fact_is_not_the_rules() {
        let like_rules = || stored("We have 18 months of runway.", 3, 0.85, None);
        let callers = || stored("18 moons", 3, 1.0, None);
        assert_eq!(are_rules(vec![like_rules(), callers(), like_rules()], false), [false, false, true]);
        assert_eq!(are_rules(vec![like_rules(), callers()], true), [true, false]);
        let mut later = like_rules();
        later.fact.learned_at += chrono::TimeDelta::seconds(1);
        assert_eq!(are_rules(vec![later], false), [false]);
    }

    #[test]
    fn a_figure_whose_subject_the_words_do_not_give_may_be_a_callers() {
        for (subject, quote, expected) in
            [("Initech", "Our NPS is 41.", false), ("Initech", "Initech's NPS is 41.", true)]
        {
            let (subject, verbatim_quote) = (subject.to_owned(), quote.to_owned());
            let fact = Fact { subject, subject_type: SubjectType::Company, verbatim_quote, ..statement("41").fact };
            assert_eq!(is_subject_evident(&fact), expected, "{quote}");
        }
    }
}
