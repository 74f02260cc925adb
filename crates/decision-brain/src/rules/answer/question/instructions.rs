//! Sets apart what surrounds a question: how to answer it, where to look, and what its terms are to mean.

use std::ops::Range;

use super::times::small_number;
use crate::text::language::{Sentence, patterns, sentences};
use crate::vocabulary::{FinancialStatement, Formula};

const MAX_SENTENCES: usize = 12;
const MAX_PLACES: u32 = 8;

patterns! {
    ASKS = "what|how|which|who|when|where|why|is|are|was|were|does|do|did|has|have|calculate|compute";
    ABOUT_THE_ANSWER = "answer | question | response | respond | asked | judgment* | judgement* | decimal
        | (need|want|like) to (calculate|compute) | you are | assume that you | (please|then) (state|explain|say) | state that | <start> (calculate|compute|use|using|round)";
    POINTS_AT_SOURCES = "<start> (according to|based on|basing|using|considering|looking at|relying on|by using)";
    DEFINED_AS = "(here)? (is|are) (here)? (defined|calculated|computed) (here)? as (:)? | =";
    DEFINE = "<start> (please)? (define|calculate|compute|treat)";
    IN_STATEMENT = "(as)? (shown|reported|stated|listed|given|found)? (in|on|from|per|within|using|according to)
        (the|its|their|our)? (consolidated)?";
    AND_STATEMENT = "(and|,|, and) (the)? (consolidated)?";
    SCALE = "in (units of)? (usd|us $|$|eur|€|gbp|£)? (thousand*|million*|billion*) (of (dollars|euros|pounds))?";
    PERCENT = "in (units of)? (percent|percents|percentage|%) (terms)? | as a (%|percent|percentage)";
    AFTER_PERCENT = "<close> | , | and | from | between | in | for | during";
    ROUNDING = "(and)? round* (your answer|the answer|it)? to <amount> decimal (place|places)?";
    REMARK = "using | formerly | where | i . e | e . g | ie | eg";
}

/// What a question says besides what it asks.
#[derive(Debug, Clone, Default)]
pub(crate) struct Instructions {
    /// Where the figures are to be taken from.
    pub statements: Vec<FinancialStatement>,
    /// "X is defined as a / b".
    pub definitions: Vec<(String, Formula)>,
    /// "In percent".
    pub wants_percent: bool,
    /// "Round to two decimal places".
    pub places: Option<u32>,
    /// The bytes of the sentences and clauses that say nothing else.
    pub asides: Vec<Range<usize>>,
    /// The bytes of the rest.
    pub(super) asking: Vec<Range<usize>>,
    /// The bytes of the instructions within that: "(in USD millions)".
    pub(super) phrases: Vec<Range<usize>>,
}

impl Instructions {
    pub(super) fn of(text: &str) -> Self {
        let all: Vec<_> = sentences(text, 0..text.len()).take(MAX_SENTENCES).collect();
        let is_instruction =
            |sentence: &Sentence| ABOUT_THE_ANSWER.is_in(&sentence.tokens) || statements_in(sentence).next().is_some();
        let plain = || all.iter().position(|sentence| !is_instruction(sentence) && definition(sentence).is_none());
        let main = all.iter().position(Sentence::is_question).or_else(plain).unwrap_or(0);
        let mut found = Self::default();
        for (index, sentence) in all.iter().enumerate() {
            let is_aside = index != main && !sentence.is_question();
            let definition = definition(sentence).filter(|_| is_aside);
            let start = match is_aside && (definition.is_some() || is_instruction(sentence)) {
                true => sentence.tokens.len(),
                false => lead_in(sentence),
            };
            found.definitions.extend(definition);
            found.statements.extend(statements_in(sentence).map(|(statement, _)| statement));
            found.asides.extend((start > 0).then(|| sentence.bytes(0..start)));
            let rest = start..sentence.tokens.len();
            found.asking.extend((!rest.is_empty()).then(|| sentence.bytes(rest)));
            found.note_phrases(sentence);
        }
        found
    }

    /// The question without its asides.
    pub(crate) fn bare(&self, text: &str) -> String {
        match self.asides[..] {
            [] => text.to_owned(),
            _ => Vec::from_iter(self.asking.iter().map(|range| &text[range.clone()])).join(" "),
        }
    }

    fn note_phrases(&mut self, sentence: &Sentence) {
        let (tokens, all) = (&sentence.tokens, sentence.all());
        let mut phrases: Vec<_> = SCALE.find_all(tokens, all.clone()).collect();
        let is_last = |end: usize| end == tokens.len() || AFTER_PERCENT.match_at(tokens, end).is_some();
        for percent in PERCENT.find_all(tokens, all.clone()) {
            if is_last(percent.end) || !sentence.text(percent.end..tokens.len()).contains(char::is_alphanumeric) {
                self.wants_percent = true;
                phrases.push(percent);
            }
        }
        if let Some(rounding) = ROUNDING.find(tokens, all) {
            let places = rounding.clone().find_map(|index| small_number(sentence.word(index)));
            self.places = places.filter(|places| *places <= MAX_PLACES);
            phrases.push(rounding);
        }
        for (_, name) in statements_in(sentence) {
            let follows_another = |start: &usize| phrases.iter().any(|phrase| phrase.end == *start);
            let joined = AND_STATEMENT.match_before(tokens, name.start).filter(follows_another);
            phrases.extend(IN_STATEMENT.match_before(tokens, name.start).or(joined).map(|start| start..name.end));
        }
        for open in sentence.all().filter(|index| matches!(sentence.word(*index), "(" | "[")) {
            let Some(close) = (open..tokens.len()).find(|index| matches!(sentence.word(*index), ")" | "]")) else {
                continue;
            };
            let holds_one = phrases.iter().any(|phrase| (open..close).contains(&phrase.start));
            phrases.extend((holds_one || REMARK.match_at(tokens, open + 1).is_some()).then_some(open..close + 1));
        }
        self.phrases.extend(phrases.into_iter().map(|phrase| sentence.bytes(phrase)));
    }
}

fn statements_in<'a>(sentence: &'a Sentence) -> impl Iterator<Item = (FinancialStatement, Range<usize>)> + 'a {
    sentence.all().filter_map(|start| {
        FinancialStatement::named_at(&sentence.tokens, start).map(|(statement, end)| (statement, start..end))
    })
}

/// How many tokens only lead up to the question: "Using the balance sheet, what is…".
fn lead_in(sentence: &Sentence) -> usize {
    let tokens = &sentence.tokens;
    let opens =
        |start: &usize| matches!(sentence.word_before(*start), ":" | ",") && ASKS.match_at(tokens, *start).is_some();
    let is_instruction = |end: &usize| {
        let speaks_of_sources = POINTS_AT_SOURCES.is_in(&tokens[..*end])
            && sentence.names.iter().all(|name| name.start >= *end)
            || statements_in(sentence).any(|(_, name)| name.end < *end);
        (speaks_of_sources || ABOUT_THE_ANSWER.is_in(&tokens[..*end]))
            && sentence.times.iter().all(|time| time.range.start >= *end)
    };
    sentence.all().find(opens).filter(is_instruction).unwrap_or(0)
}

fn definition(sentence: &Sentence) -> Option<(String, Formula)> {
    let tokens = &sentence.tokens;
    let (name, body) = match DEFINED_AS.find(tokens, sentence.all()) {
        Some(link) => (0..link.start, link.end),
        None => {
            let start = DEFINE.match_at(tokens, 0)?;
            let link = (start..tokens.len()).find(|index| sentence.word(*index) == "as")?;
            (start..link, link + 1 + usize::from(sentence.word(link + 1) == ":"))
        }
    };
    let body = sentence.text(body..tokens.len());
    let formula: Formula = body.trim_end_matches('.').parse().ok()?;
    // "Calculate it as a percentage" defines nothing.
    (!name.is_empty() && !matches!(formula, Formula::Name(_))).then(|| (sentence.text(name), formula))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_set_apart_from_what_is_asked() {
        for (text, expected) in [
            ("What is our runway?", "What is our runway?"),
            ("Assume we hire two people. What is our runway?", "Assume we hire two people. What is our runway?"),
            ("What was rent? Answer in EUR thousands.", "What was rent?"),
            ("You are a lender. Going by the balance sheet alone, how much cash is there?", "how much cash is there?"),
            ("In 2024, what was rent?", "In 2024, what was rent?"),
            (
                "Is the margin rising? If that is no useful measure, then say so and explain why.",
                "Is the margin rising?",
            ),
        ] {
            assert_eq!(Instructions::of(text).bare(text), expected);
        }
    }

    #[test]
    fn a_definition_a_source_and_a_form_of_answer_are_understood() {
        let found = Instructions::of(
            "What was yield (in percent) in 2024? Define yield as fees divided by (loans less reserves). \
             Use the balance sheet, and round to one decimal place.",
        );
        let (name, formula) = &found.definitions[0];
        assert_eq!((name.as_str(), formula.names()), ("yield", vec!["fees", "loans", "reserves"]));
        assert_eq!(
            (found.statements, found.wants_percent, found.places),
            (vec![FinancialStatement::Balance], true, Some(1))
        );
    }
}
