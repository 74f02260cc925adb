//! Whether one brain with a founder's monthly posts answers for each month, and notices the figures that were restated.

use std::path::Path;

use anyhow::{Result, ensure};
use decision_brain::{Contradiction, GetContradictions, SourceType, Value};
use mcp_core::Caller;
use mcp_core::cli::output;
use serde::Deserialize;

use super::{Reader, score};
use crate::data::{paths_in, rows_in};

const VENTURE: &str = "TinyPilot";

#[derive(Deserialize)]
struct Question {
    question: String,
    value: f64,
}

pub(in crate::eval) async fn run(data: &Path) -> Result<()> {
    let reader = Reader::of(&paths_in(&data.join("founder-updates"))?, SourceType::Doc, Some(VENTURE)).await?;
    let questions: Vec<Question> = rows_in(&data.join("founder-updates.jsonl"))?;
    let mut right = 0;
    for asked in &questions {
        match reader.answer(&asked.question).await?.map(|fact| fact.value) {
            Some(value) if asked.is_answered_by(&value) => right += 1,
            given => eprintln!("{} Answered {given:?}, not {}", asked.question, asked.value),
        }
    }
    output::table(["founder-updates", "right", "score"], [score("answer", right, questions.len())]);

    let page = reader.brain.get_contradictions(&Caller::owner(), GetContradictions::default()).await?;
    ensure!(!page.paging.has_more, "there are {} contradictions", page.paging.total_count);
    let row = |found: &Contradiction| {
        let values: Vec<_> = found.sides.iter().map(|side| side.value.to_string()).collect();
        let period = found.period.map(String::from).unwrap_or_default();
        [
            format!("{} {}", found.subject, found.predicate),
            period,
            values.join(" / "),
            kind_of(found, &questions).into(),
        ]
    };
    output::table(["contradiction", "period", "sides, the later first", "kind"], page.contradictions.iter().map(row));
    Ok(())
}

fn kind_of(found: &Contradiction, questions: &[Question]) -> &'static str {
    let mut facts = found.sides.iter().flat_map(|side| &side.facts);
    let Some(period) = found.period.filter(|&period| facts.all(|fact| fact.period == Some(period))) else {
        return "NOT FOR ONE PERIOD";
    };
    let is_asked =
        |asked: &Question| asked.question.contains(&period.in_words()) && asked.is_answered_by(&found.sides[0].value);
    if found.subject == VENTURE && questions.iter().any(is_asked) {
        "restated, and asked about"
    } else {
        "other, for one period"
    }
}

impl Question {
    fn is_answered_by(&self, value: &Value) -> bool {
        value.as_quantity().is_some_and(|quantity| (quantity.number - self.value).abs() < 0.005)
    }
}
