//! Whether `check_text` tells true sentences from altered ones. A seeded generator makes both from the founder's tables.

mod sentences;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use mcp_core::cli::output;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde::Deserialize;
use serde_json::json;

use self::sentences::{Case, Figures, Kind};
use super::tally::Tally;
use crate::data::{Part, paths_in, rows_in, text_in};
use crate::session::Session;
use crate::workspace::release_binary;

const VENTURE: &str = "TinyPilot";
/// How many sentences of each kind are tried for each figure.
const ROUNDS: usize = 2;

#[derive(Deserialize)]
struct Question {
    question: String,
    value: f64,
}

pub(super) fn run(data: &Path, part: Part) -> Result<()> {
    let (binary, folder) = (release_binary("decision-brain")?, tempfile::tempdir()?);
    let mut command = crate::brain::command(&binary, folder.path(), "off")?;
    let mut brain = Session::start(command.args(["--venture", VENTURE, "serve"]))?;
    for file in paths_in(&data.join("founder-updates"))? {
        let item = json!({"source_type": "doc", "source_ref": file.file_name().and_then(|name| name.to_str()), "body": text_in(&file)?});
        ensure!(
            brain.call("ingest_items", json!({"items": [item]}))?.0["ingested"] == 1,
            "{} was not ingested",
            file.display()
        );
    }
    let figures = figures_in(&rows_in(&data.join("founder-updates.jsonl"))?)?;
    let (mut kinds, mut all, mut passed, mut named) =
        (BTreeMap::<Kind, Tally>::new(), Tally::default(), Tally::default(), Tally::default());
    for (index, key) in figures.keys().enumerate().filter(|(index, _)| part.has(*index)) {
        let random = &mut StdRng::seed_from_u64(index as u64);
        let cases = Kind::ALL.repeat(ROUNDS).into_iter().filter_map(|kind| Case::new(kind, key, &figures, random));
        for Case { kind, text, figure } in cases {
            let claims = brain.call("check_text", json!({"text": text}))?.0["claims"].take();
            let covers = |claim: &&serde_json::Value| {
                let place = |edge: &str| claim["span"][edge].as_u64().unwrap_or_default() as usize;
                place("start") < figure.end && figure.start < place("end")
            };
            let verdict =
                claims.as_array().into_iter().flatten().find(covers).and_then(|claim| claim["verdict"].as_str());
            let is_right = verdict.is_some_and(|verdict| match kind.is_true() {
                true => verdict == "supported",
                false => verdict == "contradicted" || verdict == "outdated",
            });
            if !is_right {
                eprintln!("{kind:?}, but {}: {text:?}", verdict.unwrap_or("no claim"));
            }
            kinds.entry(kind).or_default().add(is_right);
            all.add(is_right);
            named.add(verdict.is_some());
            if !kind.is_true() {
                passed.add(verdict == Some("supported"));
            }
        }
    }
    let rows = kinds.iter().map(|(kind, tally)| tally.row(kind.name()));
    let totals = [all.row("all"), named.row("found as a claim"), passed.row("altered, yet supported")];
    output::table(["check-text", "count", "share"], rows.chain(totals));
    Ok(())
}

/// Reads each "What was MEASURE in MONTH YEAR?".
fn figures_in(questions: &[Question]) -> Result<Figures> {
    let figure = |Question { question, value }: &Question| {
        let (measure, month) = question.strip_prefix("What was ")?.strip_suffix('?')?.rsplit_once(" in ")?;
        Some(((measure.to_owned(), NaiveDate::parse_from_str(&format!("1 {month}"), "%d %B %Y").ok()?), *value))
    };
    questions
        .iter()
        .map(|asked| figure(asked).with_context(|| format!("{:?} names no measure and month", asked.question)))
        .collect()
}
