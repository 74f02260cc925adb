//! How often `ask` answers a chief's questions on an organisation's own documents in its first sentence, and declines
//! those that the documents do not answer.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use serde::Deserialize;

use super::MODES;
use super::tally::{Bands, Tally, plain};
use crate::data::{Part, rows_in};
use crate::session::Session;
use crate::workspace::{release_binary, root};

#[derive(Deserialize)]
struct Question {
    organisation: String,
    venture: String,
    files: Vec<String>,
    question: String,
    answerable: bool,
    /// A right answer has one alternative of each list.
    keys: Vec<Vec<String>>,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let binary = release_binary("decision-brain")?;
    let questions: Vec<Question> = rows_in(&root().join("xtask/src/eval/documents/questions.jsonl"))?;
    let mut organisations: BTreeMap<&str, Vec<&Question>> = BTreeMap::new();
    for (_, question) in questions.iter().enumerate().filter(|(index, _)| part.has(*index)) {
        organisations.entry(&question.organisation).or_default().push(question);
    }
    for (embeddings, mode) in MODES {
        let (mut right, mut misled, mut declined, mut bands) = <(Tally, Tally, Tally, Bands)>::default();
        for questions in organisations.values() {
            let (folder, Question { venture, files, .. }) = (tempfile::tempdir()?, questions[0]);
            let mut ingest = crate::brain::command(&binary, folder.path(), embeddings)?;
            ingest
                .args(["--venture", venture, "ingest"])
                .args(files.iter().map(|file| data.join("documents").join(file)));
            let ingested = ingest.output()?;
            ensure!(
                ingested.status.success(),
                "{files:?} were not ingested: {}",
                String::from_utf8_lossy(&ingested.stderr)
            );
            let mut server = crate::brain::server(&binary, folder.path(), embeddings)?;
            let mut brain = Session::start(server.args(["--venture", venture]))?;
            for Question { question, answerable, keys, .. } in questions {
                let brief = crate::brain::ask(&mut brain, question)?;
                let (answer, is_answered) = (brief["answer"].as_str().unwrap_or_default(), brief["answerable"] == true);
                let is_right = *answerable && is_answered && holds(opening(answer), keys);
                if *answerable {
                    right.add(is_right);
                } else {
                    declined.add(!is_answered);
                }
                misled.add(is_answered && !is_right);
                if answer.starts_with('“') {
                    bands.add(&brief, is_right);
                }
            }
        }
        let scores = [
            ("right in the first sentence", right),
            ("unanswerable declined", declined),
            ("answered, and not right", misled),
        ];
        output::table(
            [&format!("documents, {mode}"), "questions", "score"],
            scores.map(|(name, tally)| tally.row(name)),
        );
        bands.print("quotes right");
    }
    Ok(())
}

/// The quotation that an answer opens with, or else its first sentence.
fn opening(answer: &str) -> &str {
    // The sources' own brackets are escaped, so the first marker ends the quotation.
    let ends: &[&str] = if answer.starts_with('“') { &["” ["] } else { &[". ", ".” ", ".** ", "\n"] };
    &answer[..ends.iter().filter_map(|end| answer.find(end)).min().unwrap_or(answer.len())]
}

/// A key is whole words, or the start of one, so that "40" is not found in "1,240". Markers are no words.
fn holds(text: &str, keys: &[Vec<String>]) -> bool {
    let is_marker = |word: &&str| word.starts_with('[') && word.contains(']');
    let text = format!(" {}", plain(&Vec::from_iter(text.split(' ').filter(|word| !is_marker(word))).join(" ")));
    keys.iter().all(|alternatives| alternatives.iter().any(|key| text.contains(&format!(" {}", plain(key)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_opening_counts() {
        let keys = [vec!["forty".to_owned(), "40".to_owned()], vec!["Oslo".to_owned()]];
        for (answer, expected) in [
            ("“We met. In OSLO, 40 came.” [1], in notes.", true),
            ("“We met in Oslo.” [1], in notes of 40 pages.", false),
            ("**40 came to Oslo** [1], as stated. More.", true),
            ("**40 came** [1], as stated. It was in Oslo.", false),
            ("**1,240 came to Oslo** [40].", false),
        ] {
            assert_eq!(holds(opening(answer), &keys), expected, "{answer}");
        }
    }
}
