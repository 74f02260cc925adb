//! How often `ask` cites the right page of a company's filing, and gives an analyst the right figure.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use serde::Deserialize;

use super::tally::Tally;
use crate::data::{Part, rows_in};
use crate::session::Session;
use crate::workspace::release_binary;

const CITATIONS_COUNTED: usize = 3;

#[derive(Deserialize)]
struct Question {
    file: String,
    question: String,
    pages: Vec<u64>,
    answer: Option<f64>,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let binary = release_binary("decision-brain")?;
    let mut filings: BTreeMap<String, Vec<Question>> = BTreeMap::new();
    for question in rows_in::<Question>(&data.join("filings.jsonl"))? {
        filings.entry(question.file.clone()).or_default().push(question);
    }
    let [mut page, mut figure, mut wrong] = [Tally::default(); 3];
    for (_, (file, questions)) in filings.iter().enumerate().filter(|(index, _)| part.has(*index)) {
        let folder = tempfile::tempdir()?;
        let mut ingest = crate::brain::command(&binary, folder.path(), "on")?;
        let ingested = ingest.arg("ingest").arg(data.join("filings").join(file)).output()?;
        ensure!(ingested.status.success(), "{file} was not ingested: {}", String::from_utf8_lossy(&ingested.stderr));
        let mut brain = Session::start(&mut crate::brain::server(&binary, folder.path(), "on")?)?;
        for Question { question, pages, answer, .. } in questions {
            let brief = crate::brain::ask(&mut brain, question)?;
            let mut citations = brief["citations"].as_array().into_iter().flatten().take(CITATIONS_COUNTED);
            page.add(citations.any(|citation| citation["page"].as_u64().is_some_and(|page| pages.contains(&page))));
            let Some(answer) = answer else { continue };
            let is_right = brief["figure"]["number"].as_f64().map(|given| {
                [1.0, 1e3, 1e6, 1e9].iter().any(|scale| (given / scale - answer).abs() <= 0.01 * answer.abs())
            });
            figure.add(is_right == Some(true));
            is_right.inspect(|is_right| wrong.add(!is_right));
        }
    }
    output::table(["filings", "questions", "score"], [page.row("page"), figure.row("figure"), wrong.row("wrong")]);
    Ok(())
}
