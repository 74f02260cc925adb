//! Keeps a question from being taken for one on another topic that has the same verb.

use crate::domain::fact::Predicate;
use crate::text::language::Sentence;
use crate::vocabulary::Vocabulary;

/// How many exceptions in one text are looked at.
const MAX_EXCEPTIONS: usize = 4;

/// The predicates and families that a text asks about, best first.
pub(super) fn targets_in(text: &str, vocabulary: &Vocabulary) -> Vec<String> {
    let mut targets = vocabulary.asked_about(text);
    targets.retain(|target| !target.parse().is_ok_and(|predicate| is_false_cue(text, &predicate, vocabulary)));
    targets
}

/// Whether all that speaks of the predicate is a word whose object is one of its `unless`: "raise our prices".
pub(crate) fn is_false_cue(text: &str, predicate: &Predicate, vocabulary: &Vocabulary) -> bool {
    let Some(entry) = vocabulary.entry(predicate) else { return false };
    let is_heard = |text: &str| vocabulary.asked_about(text).iter().any(|target| target == predicate.as_str());
    let sentence = Sentence::of(text);
    entry.unless.find_all(&sentence.tokens, sentence.all()).take(MAX_EXCEPTIONS).any(|object| {
        let Some(verb) = (0..object.start).rfind(|place| !matches!(sentence.word(*place), "the" | "our" | "my")) else {
            return false;
        };
        let verb = sentence.bytes(verb..verb + 1);
        is_heard(text) && !is_heard(&format!("{}alter{}", &text[..verb.start], &text[verb.end..]))
    })
}
