//! What a question seeks in running text.

use mcp_core::search::words;

use super::expected::Expected;
use super::office::spelled_out;
use super::timing::{Named, named_in};
use crate::rules::answer::question::{Goal, Question, QuestionWord, WordRole};
use crate::text::language::{Sentence, patterns};
use crate::vocabulary::Vocabulary;

patterns! {
    /// These say which source to look in. A reranker would take them for the topic, and choose the source's title.
    POINTER = "(as of|at|in|from|during|according to) (the|our) (last|latest|most recent|<time>) (board|council|team|investor)?
        (meeting|update|call|minutes|report|post|review)";
    LATEST = "latest | most recent* | (last|previous) (board|council|team|investor)? (meeting|update|call|minutes|report|post|review)";
    /// A decision is often changed in quite other words.
    DECISION = "decide|decided|decision|settle|settled";
    NOW = "now | currently | current | today | these days | still | status";
    EARLIEST = "first time | at first | originally | initially | earliest | used to";
    PAST = "did|was|were|had";
    /// A capital on these names nobody.
    GENERIC = "company|group|board|council|foundation|firm|corporation|team|note|table|fiscal|i";
}

pub(crate) struct Sought<'a> {
    pub(super) question: &'a Question,
    vocabulary: &'a Vocabulary,
    pub(super) asked: Sentence<'a>,
    /// The question as a reranker is given it.
    pub wording: String,
    /// The stems of its keywords.
    pub(super) topic: Vec<String>,
    pub(super) names: Vec<Name>,
    /// The stems that narrow the figure that it asks for: "hardware" in "hardware revenue".
    pub(super) qualifiers: Vec<String>,
    /// Whether it asks for one of the vocabulary's figures, which another period's cannot stand in for.
    pub(super) wants_figure: bool,
    pub(super) expected: Expected,
    pub(super) times: Vec<Named>,
    pub(super) recency: Recency,
}

/// A name in the question, which the answer's source must have.
#[derive(Debug)]
pub(super) struct Name {
    /// The stems of each way to write each of its words. One is enough: "Meridian" for "Meridian Global".
    forms: Vec<Vec<String>>,
    pub is_acronym: bool,
    /// Whether what is asked for is its own, so that it must stand in the answer or above it.
    pub is_owner: bool,
}

/// Which of two sources that both answer is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Recency {
    /// The one that answers better: the question has a time of its own.
    Either,
    /// The later, if it answers about as well.
    Later,
    /// The same, and what a source only recalls is no answer.
    Present,
    /// The later, if it answers at all.
    Latest,
}

/// What to search for. A question with no keywords of its own is searched by the labels that had no facts, too.
pub(crate) fn search_text(question: &Question, missing: &[String], vocabulary: &Vocabulary) -> String {
    let labels = if question.stems_of(&[WordRole::Open]).is_empty() { missing.join(" ") } else { String::new() };
    format!("{} {labels} {}", question.search_text(), unsaid_label(question, vocabulary).unwrap_or_default())
        .trim()
        .to_owned()
}

/// Whether a text plainly lacks the kind of thing that the question asks for, as a list of tiers lacks their price.
pub(crate) fn lacks_what_is_asked(question: &Question, text: &str) -> bool {
    let asked = Sentence::of(&question.text);
    Expected::by(&asked, &[]).is_lacking_in(text, &asked)
}

impl<'a> Sought<'a> {
    /// `bare` is the question without its asides on how to answer.
    pub(crate) fn by(question: &'a Question, bare: &'a str, vocabulary: &'a Vocabulary) -> Self {
        let asked = Sentence::of(bare);
        let (mut wording, mut topic) =
            (bare.to_owned(), question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name]));
        let in_bare = words(bare);
        topic.retain(|stem| in_bare.contains(stem));
        let mut pointed = Vec::new();
        if let Some(pointer) = POINTER.find(&asked.tokens, asked.all()) {
            pointed = words(&asked.text(pointer.clone()));
            if topic.iter().any(|stem| !pointed.contains(stem)) {
                topic.retain(|stem| !pointed.contains(stem));
                wording.replace_range(asked.bytes(pointer), "");
                wording = wording.trim_start_matches([',', ' ']).to_owned();
            }
        }
        let mut expected = Expected::by(&Sentence::of(&wording), &topic);
        wording.extend(unsaid_label(question, vocabulary).map(|label| format!(" ({label})")));
        let (mut qualifiers, open) = (Vec::new(), question.stems_of(&[WordRole::Open]));
        let wants_figure = metric(question).is_some() && matches!(question.plan.goal, Goal::Value | Goal::Amount);
        if wants_figure {
            qualifiers.extend(
                question.qualifiers().iter().flat_map(|word| &word.stems).filter(|stem| topic.contains(stem)).cloned(),
            );
            if expected == Expected::Anything && open.iter().all(|stem| qualifiers.contains(stem)) {
                expected = Expected::Amount;
            }
        }
        let is_open_range = question.plan.range.is_some() && question.plan.times.len() == 1;
        let mut times = if is_open_range { Vec::new() } else { named_in(&asked) };
        // "Last month" is a time too, for a figure. "This quarter" is as often the one that a source reports on.
        let past = question
            .period
            .filter(|asked| wants_figure && times.is_empty() && asked.period.last_day() < question.today);
        times.extend(past.map(|asked| Named::from(asked.period)));
        let recency = match &asked.tokens {
            tokens if !times.is_empty() || EARLIEST.is_in(tokens) => Recency::Either,
            tokens if LATEST.is_in(tokens) || matches!(expected, Expected::Holder(_)) => Recency::Latest,
            tokens if DECISION.is_in(tokens) => Recency::Latest,
            tokens if PAST.is_in(tokens) && !NOW.is_in(tokens) => Recency::Later,
            _ => Recency::Present,
        };
        let mut names = if matches!(expected, Expected::Holder(_)) { owners_in(question) } else { names_in(question) };
        names
            .retain(|name| name.is_in("", &in_bare) && !name.forms.iter().flatten().all(|stem| pointed.contains(stem)));
        Self { question, vocabulary, asked, wording, topic, names, qualifiers, wants_figure, expected, times, recency }
    }

    /// The stems of a text, with the question's own for a figure that the text has another name for.
    pub(super) fn stems_in(&self, text: &str) -> Vec<String> {
        let mut stems = words(text);
        if let Some(metric) = metric(self.question)
            && self.vocabulary.asked_about(text).contains(metric)
        {
            stems.extend(self.question.stems_of(&[WordRole::Cue]));
        }
        stems
    }

    /// The share of the question's keywords that are among these stems.
    pub(super) fn share_in(&self, stems: &[String]) -> f32 {
        self.topic.iter().filter(|stem| stems.contains(stem)).count() as f32 / self.topic.len().max(1) as f32
    }
}

impl Name {
    pub(super) fn is_in(&self, text: &str, stems: &[String]) -> bool {
        self.forms.iter().any(|form| form.iter().all(|stem| stems.contains(stem)))
            || self.is_acronym && spelled_out(&Sentence::of(text), &self.forms[0].concat()).is_some()
    }
}

fn metric(question: &Question) -> Option<&String> {
    question.targets.first().filter(|target| target.starts_with("metric:") || target.starts_with("runway:"))
}

/// The name of the figure that a question asks for in other words: "runway" for "when does the money run out".
fn unsaid_label(question: &Question, vocabulary: &Vocabulary) -> Option<String> {
    let (label, said) = (vocabulary.target_label(metric(question)?), words(&question.text));
    (!words(&label).iter().any(|stem| said.contains(stem))).then_some(label)
}

/// An office's own capitals name nobody.
fn owners_in(question: &Question) -> Vec<Name> {
    let mut names = names_in(question);
    names.retain(|name| name.is_owner && !name.is_acronym);
    names
}

fn names_in(question: &Question) -> Vec<Name> {
    // Where every word has a capital, none stands out.
    let has_lower_case = question.tokens.iter().any(|word| word.written.starts_with(char::is_lowercase));
    let is_name = |(place, word): &(usize, &QuestionWord)| {
        let stands_out = word.is_possessive || has_lower_case && word.is_capitalised() && *place > 0;
        word.role == WordRole::Name
            || word.role == WordRole::Open && stands_out && !GENERIC.is_in(&Sentence::of(&word.written).tokens)
    };
    let places: Vec<_> = question.tokens.iter().enumerate().filter(is_name).collect();
    let name = |run: &[(usize, &QuestionWord)]| Name {
        forms: run
            .iter()
            .flat_map(|(_, word)| [word.stems.clone(), words(&word.written.to_lowercase())])
            .filter(|form| !form.is_empty())
            .collect(),
        is_acronym: run.iter().all(|(_, word)| !word.written.trim_end_matches('s').contains(char::is_lowercase)),
        is_owner: run.iter().any(|(_, word)| {
            word.is_possessive
                || question.names.iter().any(|named| named.is_owner && named.written.contains(&word.written))
        }),
    };
    places
        .chunk_by(|(one, word), (next, _)| one + 1 == *next && !word.is_possessive)
        .map(name)
        .filter(|name| !name.forms.is_empty())
        .collect()
}
