//! Reads a question: what it asks about, for which time, and what kind of answer it wants.

mod calculation;
mod instructions;
mod lexicon;
mod parse;
mod piece;
mod plan;
mod reading;
mod survey;
mod targets;
mod times;
mod word;

use std::collections::HashSet;
use std::sync::LazyLock;

use chrono::NaiveDate;
use mcp_core::search::words;

pub(crate) use self::calculation::{Calculation, NamedTime, Times};
pub(crate) use self::lexicon::Cue;
pub(crate) use self::piece::{Piece, PieceKind};
pub(crate) use self::plan::{AskedTime, Basis, Dating, Goal, Group, Outcome, Plan, Premise, Term};
pub(crate) use self::reading::Reading;
pub(crate) use self::survey::{Across, Survey};
pub(crate) use self::targets::is_false_cue;
use self::targets::targets_in;
pub(crate) use self::times::times_in;
pub(crate) use self::word::{QuestionWord, WordRole, is_framing, keywords_of};
use crate::domain::fact::Predicate;
use crate::domain::figure::Operation;
use crate::domain::statement::Statement;
use crate::domain::time::Period;
use crate::vocabulary::Vocabulary;

/// Only so many words are searched for cues and names, which keeps a pasted page as quick as a sentence.
const MAX_WORDS_READ: usize = 60;
const MAX_CUE_WORDS: usize = 6;

/// A question, read.
#[derive(Debug, Clone)]
pub(crate) struct Question {
    pub text: String,
    /// The day on which it is asked, which is `as_of` if that is given.
    pub today: NaiveDate,
    pub plan: Plan,
    /// The latest period that it names.
    pub period: Option<AskedPeriod>,
    /// An earlier period to compare with.
    pub against: Option<Period>,
    /// The predicates and families that it asks about, best first.
    pub targets: Vec<String>,
    /// The known entities that it names, other than the company itself.
    pub names: Vec<Named>,
    /// The stored segments that it names, each with the figure that it is a part of.
    pub segments: Vec<(Predicate, String)>,
    pub proposal: Option<String>,
    pub tokens: Vec<QuestionWord>,
}

/// An entity in a question.
#[derive(Debug, Clone)]
pub(crate) struct Named {
    pub entity: i64,
    pub written: String,
    /// Whether the figure that is asked for is its own, as in "Acme's runway".
    pub is_owner: bool,
}

/// A year, quarter or month in a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct AskedPeriod {
    pub period: Period,
    /// Whether it was named from the day of asking, as "this quarter" is.
    pub is_relative: bool,
}

impl Question {
    pub(crate) fn read(text: &str, proposal: Option<&str>, dating: Dating, vocabulary: &Vocabulary) -> Self {
        let plan = Plan::parse(text, dating);
        let mut targets = targets_in(&plan.instructions.bare(text), vocabulary);
        for target in proposal.map(|proposal| targets_in(proposal, vocabulary)).unwrap_or_default() {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        let (period, against) = periods_of(&plan);
        let mut question = Self {
            text: text.to_owned(),
            today: dating.today,
            tokens: QuestionWord::all_in(text, &plan),
            plan,
            period,
            against,
            targets,
            names: Vec::new(),
            segments: Vec::new(),
            proposal: proposal.map(str::to_owned),
        };
        if question.wants_all_complaints() {
            question.targets.sort_by_key(|family| family != "pain:");
        }
        question.mark_cues(vocabulary);
        question.mark_speakers();
        question
    }

    /// Whether it asks for the highest or the lowest of something.
    pub(crate) fn wants_extreme(&self) -> bool {
        matches!(self.plan.operation, Operation::Highest | Operation::Lowest | Operation::Top)
    }

    /// Whether it names more than one thing to look up.
    pub(crate) fn has_several_topics(&self) -> bool {
        self.plan.terms.len() > 1 || self.plan.pieces.iter().any(|piece| piece.cue() == Some(Cue::Against))
    }

    /// Whether a result in the answer stands for how things are now, rather than for a time that the question fixed.
    pub(crate) fn takes_as_current(&self, result: &Statement) -> bool {
        let is_open = |asked: &AskedPeriod| asked.period.last_day() >= self.today && result.fact.period.is_none();
        self.period.as_ref().is_none_or(is_open) && !self.wants_extreme()
    }

    /// How many of its words a statement's condition has, where it asks what would be.
    pub(crate) fn words_of_condition(&self, statement: &Statement) -> usize {
        let condition = statement.fact.condition.as_deref().filter(|_| self.plan.premise == Premise::Supposed);
        let stems = words(condition.unwrap_or_default());
        self.stems_of(&[WordRole::Open]).iter().filter(|stem| stems.contains(stem)).count()
    }

    /// Whether it asks for complaints on any topic, which are first the customers' pains and then their objections.
    pub(crate) fn wants_all_complaints(&self) -> bool {
        self.plan.pieces.iter().any(|piece| piece.written.starts_with("complain"))
            && self.targets.iter().all(|target| target.ends_with(':'))
    }

    /// The period that is asked about, unless it depends on the day of asking as "last month" does.
    pub(crate) fn fixed_period(&self) -> Option<Period> {
        self.period.as_ref().filter(|asked| !asked.is_relative).map(|asked| asked.period)
    }

    /// Whether what is proposed costs money, so that the runway bears on it.
    pub(crate) fn spends_money(&self) -> bool {
        static SPENDING: LazyLock<Vec<String>> =
            LazyLock::new(|| words("hire recruit afford spend buy lease rent invest fundraise acquire sponsor"));
        words(&format!("{} {}", self.text, self.proposal.as_deref().unwrap_or_default()))
            .iter()
            .any(|stem| SPENDING.contains(stem))
    }

    /// Whether these words stand as the owner of what is measured: "Acme's runway", "the runway of Acme".
    pub(crate) fn owns_figure(&self, start: usize, length: usize) -> bool {
        let is_cue = self.tokens.get(start + length).is_some_and(|token| token.role == WordRole::Cue);
        self.tokens[start + length - 1].is_possessive || is_cue || self.follows_link(start)
    }

    /// Whether a fact is spoken by, or has the name of, an entity that the question names.
    pub(crate) fn is_named_in(&self, Statement { fact, .. }: &Statement) -> bool {
        let stated = words(&format!("{} {}", fact.verbatim_quote, fact.speaker.as_deref().unwrap_or_default()));
        self.names.iter().any(|named| words(&named.written).iter().all(|stem| stated.contains(stem)))
    }

    /// Whether a decision hangs on it, so that everything it touches on is worth reporting.
    pub(crate) fn is_decision(&self) -> bool {
        self.proposal.is_some() || self.plan.goal == Goal::Advice
    }

    /// Every run of up to `longest` words, as where it starts and how many words it has, the longest first.
    pub(crate) fn phrases(&self, longest: usize) -> Vec<(usize, usize)> {
        let count = self.tokens.len().min(MAX_WORDS_READ);
        let lengths = (1..=longest.min(count)).rev();
        lengths.flat_map(|length| (0..=count - length).map(move |start| (start, length))).collect()
    }

    pub(crate) fn phrase(&self, (start, length): (usize, usize)) -> String {
        self.tokens[start..start + length].iter().map(|token| token.written.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Gives a role to the words with these stems.
    pub(crate) fn explain(&mut self, stems: &[String], role: WordRole) {
        let is_named =
            |token: &QuestionWord| !token.stems.is_empty() && token.stems.iter().all(|stem| stems.contains(stem));
        self.tokens.iter_mut().filter(|token| is_named(token)).for_each(|token| token.role = role);
    }

    pub(crate) fn stems_of(&self, roles: &[WordRole]) -> Vec<String> {
        let mut seen = HashSet::new();
        let stems = self.tokens.iter().filter(|token| roles.contains(&token.role)).flat_map(|token| &token.stems);
        stems.filter(|stem| seen.insert(*stem)).cloned().collect()
    }

    /// What to look for in the sources' text.
    pub(crate) fn search_text(&self) -> String {
        let is_keyword = |token: &&QuestionWord| {
            token.stems.is_empty() || !matches!(token.role, WordRole::Framing | WordRole::Venture)
        };
        let keywords: Vec<_> = self.tokens.iter().filter(is_keyword).collect();
        if keywords.iter().all(|token| token.stems.is_empty()) {
            return self.text.clone();
        }
        keywords.iter().map(|token| token.written.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The words that narrow what is measured: "enterprise" in "enterprise churn" or "churn for enterprise".
    pub(crate) fn qualifiers(&self) -> Vec<&QuestionWord> {
        let open = self.tokens.iter().enumerate().filter(|(_, token)| token.role == WordRole::Open);
        open.filter(|&(index, _)| self.owns_figure(index, 1)).map(|(_, token)| token).collect()
    }

    fn follows_link(&self, index: usize) -> bool {
        let before = self.tokens[..index].iter().rev().find(|token| token.written != "the");
        before.is_some_and(|link| ["of", "for", "from", "in", "at", "per", "does"].contains(&&*link.written))
    }

    /// In "What do customers say about the trial?" the customers are no part of the topic.
    fn mark_speakers(&mut self) {
        static SPEAKERS: LazyLock<Vec<String>> =
            LazyLock::new(|| words("customers clients prospects users people team group"));
        for index in 1..self.tokens.len() {
            let [token, next] = &mut self.tokens[index - 1..=index] else { continue };
            let is_speaking = next.role == WordRole::Framing && !next.stems.is_empty();
            if token.role == WordRole::Open && is_speaking && token.stems.iter().all(|stem| SPEAKERS.contains(stem)) {
                token.role = WordRole::Framing;
            }
        }
    }

    /// Marks the names of figures, and the shortest phrases that match any other cue of the vocabulary.
    fn mark_cues(&mut self, vocabulary: &Vocabulary) {
        if self.targets.is_empty() {
            return;
        }
        let mut heard: Vec<(usize, usize, Vec<String>)> = Vec::new();
        for (start, length) in self.phrases(MAX_CUE_WORDS).into_iter().rev() {
            let phrase = self.phrase((start, length));
            let mut targets = vocabulary.asked_about(&phrase);
            if !targets.is_empty() && !vocabulary.names_a_figure(&phrase) {
                let inner = heard.iter().filter(|(from, to, _)| start <= *from && *to <= start + length);
                inner.for_each(|(_, _, known)| targets.retain(|target| !known.contains(target)));
            }
            if targets.iter().any(|target| self.targets.contains(target)) {
                // In "how many new customers", the word between the count and what is counted narrows it.
                let is_count = ["many", "number", "total"].contains(&&*self.tokens[start].written.to_lowercase());
                let names_figure =
                    |from: &usize| vocabulary.names_a_figure(&self.phrase((*from, start + length - from)));
                let from = (start..start + length).find(|from| is_count && names_figure(from)).unwrap_or(start);
                let keywords =
                    self.tokens[from..start + length].iter_mut().filter(|token| token.role == WordRole::Open);
                keywords.for_each(|token| token.role = WordRole::Cue);
                heard.push((start, start + length, targets));
            }
        }
    }
}

/// The latest period that a plan names, and an earlier one to compare it with: "March against January", "since 2024".
fn periods_of(plan: &Plan) -> (Option<AskedPeriod>, Option<Period>) {
    let named =
        plan.times.iter().filter_map(|time| Some(AskedPeriod { period: time.period?, is_relative: time.is_relative }));
    let mut periods: Vec<_> = named.collect();
    periods.sort_by_key(|asked| asked.period);
    periods.dedup_by_key(|asked| asked.period);
    match periods[..] {
        [] => (None, None),
        [since] if plan.range.is_some_and(|range| range.last > since.period.last_day()) => (None, Some(since.period)),
        [only] => (Some(only), None),
        [earliest, .., latest] => (Some(latest), Some(earliest.period)),
    }
}

/// A question asked on 1 June 2026, for the tests of the rules.
#[cfg(test)]
pub(crate) fn question(text: &str) -> Question {
    let dating = Dating { today: NaiveDate::from_ymd_opt(2026, 6, 1).unwrap(), fiscal_year_start: 1 };
    Question::read(text, None, dating, &Vocabulary::built_in())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn qualifiers_are_the_words_that_narrow_a_figure() {
        for (text, expected) in [
            ("What is our current runway?", vec![]),
            ("What was total revenue in March 2022?", vec![]),
            ("What was net profit in April?", vec![]),
            ("What runway can I defend to investors?", vec![]),
            ("What is Globex's runway?", vec!["Globex"]),
            ("What was revenue in Portugal last year?", vec!["Portugal"]),
            ("What was hardware revenue?", vec!["hardware"]),
            ("How many new customers do we have?", vec!["new"]),
            ("How many paying customers do we have?", vec![]),
        ] {
            let question = question(text);
            let found: Vec<_> = question.qualifiers().iter().map(|token| token.written.as_str()).collect();
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_comparison_has_a_later_and_an_earlier_period() {
        for (text, expected) in [
            ("How did revenue in March 2025 compare with March 2024?", [Some("2025-03"), Some("2024-03")]),
            ("How did revenue change from January to March 2022?", [Some("2022-03"), Some("2022-01")]),
            ("How has revenue grown since Q1 2024?", [None, Some("2024-Q1")]),
            ("What were revenue and profit in May 2024?", [Some("2024-05"), None]),
        ] {
            let question = question(text);
            let found = [question.period.map(|asked| asked.period), question.against];
            assert_eq!(found, expected.map(|period| period.map(|period| period.parse().unwrap())), "{text}");
        }
    }

    #[test]
    fn the_search_leaves_out_words_that_only_frame_the_question() {
        assert_eq!(
            words(&question("Please summarize the discussion about batteries.").search_text()),
            words("batteries")
        );
        assert_eq!(question("Summarize the discussion").search_text(), "Summarize the discussion");
    }
}
