//! How often `ask` cites the part of a meeting that a question is about.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use serde::Deserialize;
use serde_json::{Value, json};

use super::MODES;
use super::tally::Bands;
use crate::data::{Part, rows_in, text_in};
use crate::session::Session;
use crate::workspace::release_binary;

const CITATIONS_COUNTED: usize = 3;

#[derive(Deserialize)]
struct Question {
    file: String,
    question: String,
    spans: Vec<[u64; 2]>,
}

#[derive(Default)]
struct Score {
    asked: usize,
    hits: usize,
    answered: usize,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let binary = release_binary("decision-brain")?;
    let mut meetings: BTreeMap<String, Vec<Question>> = BTreeMap::new();
    for question in rows_in::<Question>(&data.join("meetings.jsonl"))? {
        meetings.entry(question.file.clone()).or_default().push(question);
    }
    let mut rows = Vec::new();
    for (embeddings, mode) in MODES {
        let (mut score, mut bands) = (Score::default(), Bands::default());
        for (_, (file, questions)) in meetings.iter().enumerate().filter(|(index, _)| part.has(*index)) {
            let folder = tempfile::tempdir()?;
            let mut brain = Session::start(&mut crate::brain::server(&binary, folder.path(), embeddings)?)?;
            let body = text_in(&data.join("meetings").join(file))?;
            let item = json!({"source_type": "call", "source_ref": file, "body": body});
            ensure!(
                brain.call("ingest_items", json!({"items": [item]}))?.0["ingested"] == 1,
                "{file} was not ingested"
            );
            for Question { question, spans, .. } in questions {
                let brief = crate::brain::ask(&mut brain, question)?;
                ensure!(brief["mode"].is_null() || brief["mode"] == mode, "the search was not {mode}");
                let mut citations = brief["citations"].as_array().into_iter().flatten().take(CITATIONS_COUNTED);
                score.asked += 1;
                score.answered += usize::from(brief["answerable"] == true);
                score.hits += usize::from(citations.any(|citation| overlaps(&citation["span"], spans)));
                if brief["answerable"] == true {
                    bands.add(&brief, overlaps(&brief["citations"][0]["span"], spans));
                }
            }
        }
        bands.print(&format!("first citation right, {mode}"));
        let share = |count: usize| format!("{:.3}", count as f64 / score.asked as f64);
        rows.push([mode.to_owned(), score.asked.to_string(), share(score.hits), share(score.answered)]);
    }
    output::table(["meetings", "questions", "cited in the first 3", "answerable"], rows);
    Ok(())
}

fn overlaps(cited: &Value, spans: &[[u64; 2]]) -> bool {
    spans.iter().any(|&[start, end]| cited["start"].as_u64() < Some(end) && cited["end"].as_u64() > Some(start))
}
