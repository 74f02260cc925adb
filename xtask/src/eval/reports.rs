//! How often `ask` looks up or computes the right figure from a financial report, and quotes the right sentence.

use std::path::Path;

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tally::{Bands, Tally, plain};
use crate::data::{Part, rows_in};
use crate::session::Session;
use crate::workspace::release_binary;

const DATED: &str = "2020-03-31";
/// A report is also asked the questions of the one that is so many places further on.
const FOREIGN_OFFSET: usize = 97;
const ANSWER_CHARACTERS_SOUGHT: usize = 80;
const SPARE_CHARACTERS: usize = 400;

#[derive(Deserialize)]
struct Report {
    name: String,
    text: String,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    #[serde(flatten)]
    label: Label,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Label {
    Lookup(Number),
    Computed(Number),
    Text { answer: String },
}

#[derive(Deserialize)]
struct Number {
    answer: f64,
    #[serde(default)]
    scale: String,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let binary = release_binary("decision-brain")?;
    let reports: Vec<Report> = rows_in(&data.join("reports.jsonl"))?;
    let [mut lookup, mut computed, mut wrong, mut text, mut foreign] = [Tally::default(); 5];
    let (mut figures, mut quotes) = (Bands::default(), Bands::default());
    for (index, report) in reports.iter().enumerate().filter(|(index, _)| part.has(*index)) {
        let folder = tempfile::tempdir()?;
        let mut brain = Session::start(&mut crate::brain::server(&binary, folder.path(), "on")?)?;
        let item = json!({"source_type": "doc", "source_ref": report.name, "body": report.text, "valid_at": DATED});
        let ingested = brain.call("ingest_items", json!({"items": [item]}))?.0;
        ensure!(ingested["ingested"] == 1, "{} was not ingested", report.name);
        for Question { question, label } in &report.questions {
            let brief = crate::brain::ask(&mut brain, question)?;
            let (tally, number) = match label {
                Label::Lookup(number) => (&mut lookup, number),
                Label::Computed(number) => (&mut computed, number),
                Label::Text { answer } => {
                    let quote = brief["citations"][0]["quote"].as_str();
                    let is_right = quote.is_some_and(|quote| holds(quote, answer));
                    text.add(is_right);
                    quote.inspect(|_| quotes.add(&brief, is_right));
                    continue;
                }
            };
            let given = brief["figure"]["number"].as_f64();
            let is_right = given.is_some_and(|given| number.is(given, &report.text));
            tally.add(is_right);
            if given.is_some() {
                wrong.add(!is_right);
                figures.add(&brief, is_right);
            }
        }
        let others = &reports[(index + FOREIGN_OFFSET) % reports.len()].questions;
        for other in others.iter().filter(|other| matches!(other.label, Label::Text { .. })) {
            foreign.add(crate::brain::ask(&mut brain, &other.question)?["answerable"] == Value::Bool(true));
        }
    }
    let scores = [("lookup", lookup), ("computed", computed), ("wrong", wrong), ("text", text), ("foreign", foreign)];
    output::table(["reports", "questions", "score"], scores.map(|(name, tally)| tally.row(name)));
    figures.print("figures right");
    quotes.print("quotes right");
    Ok(())
}

impl Number {
    /// The labels are loose about the sign, about percent against ratio, and about a scale that goes unsaid.
    fn is(&self, given: f64, report: &str) -> bool {
        let factors = match self.scale.as_str() {
            "percent" => vec![1.0, 0.01, 100.0],
            "" => vec![1.0, 0.01, 100.0, 1e3, 1e6, 1e9],
            word => {
                let scale = [("thousand", 1e3), ("million", 1e6)].iter().find(|(own, _)| *own == word).map(|it| it.1);
                let is_left_out = !report.to_lowercase().contains(&format!("{word}s"));
                [scale.unwrap_or(1e9)].into_iter().chain(is_left_out.then_some(1.0)).collect()
            }
        };
        let answer = self.answer.abs();
        factors.iter().any(|factor| (given.abs() / factor - answer).abs() <= (0.005 * answer).max(0.006))
    }
}

fn holds(quote: &str, answer: &str) -> bool {
    let sought: String = plain(answer).chars().take(ANSWER_CHARACTERS_SOUGHT).collect();
    plain(quote).contains(&sought) && quote.chars().count() <= answer.chars().count() + SPARE_CHARACTERS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_looseness_of_the_labels_is_forgiven() {
        for (answer, scale, given, report, expected) in [
            (-12.6, "million", 12_600_000.0, "(in millions)", true),
            (12.6, "million", 12_700_000.0, "(in millions)", false),
            (12.6, "million", 12.6, "(in millions)", false),
            (12.6, "million", 12.6, "", true),
            (12.6, "million", 12_600.0, "", false),
            (0.7, "", 69.53, "", true),
            (481.0, "", 481_000.0, "(in thousands)", true),
        ] {
            assert_eq!(Number { answer, scale: scale.into() }.is(given, report), expected, "{answer} {scale} {given}");
        }
    }

    #[test]
    fn a_quote_holds_the_answer_and_little_else() {
        assert!(holds("We are paid our Costs, plus a fee.", "our costs plus a fee"));
        assert!(!holds("We are paid a fee.", "our costs plus a fee"));
        assert!(!holds(&format!("a fee {}", "and so on ".repeat(50)), "a fee"));
    }
}
