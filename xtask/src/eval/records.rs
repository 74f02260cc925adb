//! How often `ask` gives the right figure from a ledger, a CRM export and a sales workbook, or rightly gives none.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use mcp_core::cli::output;
use serde::Deserialize;
use serde_json::json;

use super::tally::Tally;
use crate::data::{Part, rows_in};
use crate::session::Session;
use crate::workspace::{release_binary, root};

/// The day against which "last year" is read.
const AS_OF: &str = "2026-04-15";

#[derive(Deserialize)]
struct Question {
    file: String,
    question: String,
    number: Option<f64>,
    /// What the answer's first paragraph must name.
    #[serde(default)]
    names: Vec<String>,
    answerable: bool,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let (binary, own) = (release_binary("decision-brain")?, root().join("xtask/src/eval/records"));
    let mut files: BTreeMap<String, Vec<Question>> = BTreeMap::new();
    for (index, question) in rows_in::<Question>(&own.join("records.jsonl"))?.into_iter().enumerate() {
        if part.has(index) {
            files.entry(question.file.clone()).or_default().push(question);
        }
    }
    let [mut right, mut answered, mut declined, mut wrong] = [Tally::default(); 4];
    for (file, questions) in files {
        let folder = tempfile::tempdir()?;
        let path = Some(own.join(&file)).filter(|path| path.exists()).unwrap_or(data.join("records").join(&file));
        let ingested = crate::brain::command(&binary, folder.path(), "on")?.arg("ingest").arg(path).output()?;
        ensure!(ingested.status.success(), "{file} was not ingested: {}", String::from_utf8_lossy(&ingested.stderr));
        let mut brain = Session::start(&mut crate::brain::server(&binary, folder.path(), "on")?)?;
        for Question { question, number, names, answerable, .. } in questions {
            let brief =
                brain.call("ask", json!({"question": question, "as_of": AS_OF, "dry_run": true}))?.0["brief"].take();
            let given = brief["figure"]["number"].as_f64();
            let is_near =
                given.zip(number).is_some_and(|(given, it)| (given - it).abs() <= (0.005 * it.abs()).max(0.006));
            let opening =
                brief["answer"].as_str().and_then(|it| it.split("\n\n").next()).unwrap_or_default().to_lowercase();
            let is_right = match answerable {
                true => is_near && names.iter().all(|name| opening.contains(&name.to_lowercase())),
                false => given.is_none() && brief["answerable"] == false,
            };
            right.add(is_right);
            if answerable { &mut answered } else { &mut declined }.add(is_right);
            wrong.add(given.is_some() && !is_near);
        }
    }
    let rows = [right.row("right"), answered.row("answered"), declined.row("declined"), wrong.row("wrong figure")];
    output::table(["records", "questions", "score"], rows);
    Ok(())
}
