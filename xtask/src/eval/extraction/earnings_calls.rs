//! Whether each call's reported and guided revenue becomes a fact, and whether `ask` then answers with it.

use std::path::Path;

use anyhow::Result;
use decision_brain::{Fact, Modality, SourceType};
use mcp_core::cli::output;
use serde::Deserialize;

use super::{Reader, score};
use crate::data::rows_in;

const QUESTION: &str = "What was revenue this quarter?";
const TOLERANCE: f64 = 0.01;

#[derive(Deserialize)]
struct Call {
    file: String,
    revenue: Vec<Figure>,
}

#[derive(Deserialize)]
struct Figure {
    modality: Modality,
    value: f64,
    max: Option<f64>,
}

pub(in crate::eval) async fn run(data: &Path) -> Result<()> {
    let (mut found, mut answered) = (Vec::new(), Vec::new());
    for call in rows_in::<Call>(&data.join("earnings-calls.jsonl"))? {
        let reader = Reader::of(&[data.join("earnings-calls").join(&call.file)], SourceType::Call, None).await?;
        let facts = reader.facts().await?;
        found.extend(call.revenue.iter().map(|figure| facts.iter().any(|fact| figure.is_stated_by(fact))));
        let Some(actual) = call.revenue.iter().find(|figure| figure.modality == Modality::Actual) else { continue };
        let answer = reader.answer(QUESTION).await?;
        let is_right = answer.as_ref().is_some_and(|fact| actual.is_stated_by(fact));
        if !is_right {
            let given = answer.map_or("no fact".into(), |fact| format!("{} for {}", fact.value, fact.subject));
            eprintln!("{}: answered {given}, not {}", call.file, actual.value);
        }
        answered.push(is_right);
    }
    let row = |name, results: &[bool]| score(name, results.iter().filter(|&&is_right| is_right).count(), results.len());
    output::table(["earnings-calls", "right", "score"], [row("recall", &found), row("answer", &answered)]);
    Ok(())
}

impl Figure {
    fn is_stated_by(&self, fact: &Fact) -> bool {
        let is_near = |stated: f64, wanted: f64| (stated - wanted).abs() <= wanted.abs() * TOLERANCE;
        fact.predicate.as_str() == "metric:revenue"
            && fact.modality == self.modality
            && fact.value.as_quantity().is_some_and(|stated| {
                is_near(stated.number, self.value) && is_near(stated.max.unwrap_or(0.0), self.max.unwrap_or(0.0))
            })
    }
}
