//! Finds the sentences of a passage that speak to a question.

use mcp_core::search::words;

use super::scope::rows_with_headers;
use crate::rules::answer::question::{Question, WordRole};
use crate::text::language::written_sentences;
use crate::text::wording::without_markup;

/// A sentence shorter than this is quoted with the one that follows.
const MIN_EXCERPT_CHARACTERS: usize = 80;

/// The part of a passage that has most of the question's words, with the reply if that is itself a question.
pub(crate) fn best_excerpt(text: &str, question: &Question) -> String {
    let wanted = question.stems_of(&[WordRole::Open, WordRole::Cue, WordRole::Name, WordRole::Time]);
    let sentences = written_sentences(text);
    let stems: Vec<_> = sentences.iter().map(|sentence| words(sentence)).collect();
    // A word that is in every sentence, such as a speaker's name, says little about which one to quote.
    let rarity = |stem: &String| 1.0 / stems.iter().filter(|sentence| sentence.contains(stem)).count() as f64;
    let times = question.stems_of(&[WordRole::Time]);
    let weight = |stem: &String| rarity(stem) * if times.contains(stem) { 0.2 } else { 1.0 };
    let cues = if question.plan.goal.wants_words() { Vec::new() } else { question.stems_of(&[WordRole::Cue]) };
    let score = |index: usize| {
        let found: f64 = wanted.iter().filter(|stem| stems[index].contains(stem)).map(weight).sum();
        // A question for a figure is answered where the figure stands, and not where its owner is introduced.
        let has_figure = !cues.is_empty()
            && cues.iter().all(|cue| stems[index].contains(cue))
            && sentences[index].contains(|letter: char| letter.is_ascii_digit());
        let is_slight = sentences[index].starts_with('#') || stems[index].len() < 4;
        if has_figure { found + 1.0 } else { found * if is_slight { 0.5 } else { 1.0 } }
    };
    let best = (0..sentences.len()).rev().max_by(|&left, &right| score(left).total_cmp(&score(right))).unwrap_or(0);
    let count = |stems: &[String]| wanted.iter().filter(|stem| stems.contains(stem)).count();
    let row = rows_with_headers(text).into_iter().rev().map(|row| (count(&words(&row)), row)).max_by_key(|row| row.0);
    if let Some((_, row)) = row.filter(|(found, _)| *found > stems.get(best).map_or(0, |best| count(best))) {
        return row;
    }
    let start_of = |sentence: &str| sentence.as_ptr().addr() - text.as_ptr().addr();
    let mut excerpt = String::new();
    for (index, sentence) in sentences.iter().enumerate().skip(best) {
        let starts_line = index > best && text[start_of(sentences[index - 1])..start_of(sentence)].contains('\n');
        let awaits_more = index == best || excerpt.trim_end().ends_with(['?', ':']);
        if !awaits_more && (starts_line || excerpt.chars().count() >= MIN_EXCERPT_CHARACTERS) {
            break;
        }
        excerpt.extend([&plain(sentence), " "]);
    }
    excerpt
}

/// A sentence without the marks of a heading, a list or a quotation.
fn plain(sentence: &str) -> String {
    let text = without_markup(sentence);
    match text.strip_prefix('#') {
        Some(heading) => format!("{}:", heading.trim_start_matches(['#', ' ']).trim_end_matches(':')),
        None => text.trim_start_matches(['>', ' ']).trim_start_matches("- ").to_owned(),
    }
}
