//! Finds the sentences of a passage that speak to a question.

use mcp_core::search::words;

use super::question::{Question, Role};

/// A sentence shorter than this is quoted with the one that follows.
const MIN_EXCERPT_CHARACTERS: usize = 80;

/// The stretch of a passage that has most of the question's words, with the reply if that is itself a question.
pub(super) fn best_excerpt(text: &str, question: &Question) -> String {
    let wanted = question.stems_of(&[Role::Open, Role::Cue, Role::Name, Role::Time]);
    let sentences = sentences(text);
    let stems: Vec<_> = sentences.iter().map(|sentence| words(sentence)).collect();
    // A word that is in every sentence, such as a speaker's name, says little about which one to quote.
    let rarity = |stem: &String| 1.0 / stems.iter().filter(|sentence| sentence.contains(stem)).count() as f64;
    let score = |index: usize| {
        let found: f64 = wanted.iter().filter(|stem| stems[index].contains(stem)).map(rarity).sum();
        found * if sentences[index].starts_with('#') || stems[index].len() < 4 { 0.5 } else { 1.0 }
    };
    let best = (0..sentences.len()).rev().max_by(|&left, &right| score(left).total_cmp(&score(right))).unwrap_or(0);
    let mut excerpt = String::new();
    for sentence in sentences.iter().skip(best) {
        if excerpt.chars().count() >= MIN_EXCERPT_CHARACTERS && !excerpt.trim_end().ends_with(['?', ':']) {
            break;
        }
        excerpt += &plain(sentence);
        excerpt.push(' ');
    }
    excerpt
}

pub(super) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in text.lines() {
        let mut start = 0;
        for (index, mark) in line.match_indices(['.', '?', '!', '。']) {
            if mark == "。" || line[index + 1..].starts_with(' ') {
                sentences.push(line[start..index + mark.len()].trim());
                start = index + mark.len();
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}

/// A sentence without the Markdown that would only clutter a quotation.
fn plain(sentence: &str) -> String {
    static LINK: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"!?\[([^\]]*)\]\([^)]*\)").expect("a constant pattern"));
    let text = LINK.replace_all(sentence, "$1").replace("**", "");
    match text.strip_prefix('#') {
        Some(heading) => format!("{}:", heading.trim_start_matches(['#', ' ']).trim_end_matches(':')),
        None => text.trim_start_matches(['>', ' ']).trim_start_matches("- ").to_owned(),
    }
}
