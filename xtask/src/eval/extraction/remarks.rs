//! Whether objections and pains are read in wordings that the vocabulary was not written for.
//!
//! A line of `remarks.tsv` has the start of the right predicate, or `nothing`, and what a prospect says. Add no cue or
//! example for a remark that is missed here, or the score will no longer tell how other wordings fare.

use anyhow::Result;
use decision_brain::{Fact, Item, SourceType};
use mcp_core::cli::output;

use super::{Reader, score};

const LINES: &str = include_str!("remarks.tsv");
const KINDS: [&str; 3] = ["objection", "pain", "nothing"];

pub(in crate::eval) async fn run() -> Result<()> {
    let lines = Vec::from_iter(LINES.lines().filter_map(|line| line.split_once('\t')));
    let item = |(_, said): &(&str, &str)| Item::new(SourceType::Call, *said, format!("Prospect (Acme): {said}"));
    let items = || lines.iter().map(item).collect();
    for (name, reader) in
        [("rules", Reader::of_items(items(), None).await?), ("with the model", Reader::with_model(items()).await?)]
    {
        show(name, &lines, &reader.facts().await?);
    }
    Ok(())
}

fn show(name: &str, lines: &[(&str, &str)], facts: &[Fact]) {
    let is_right = |&&(expected, said): &&(&str, &str)| {
        let read = facts.iter().filter(|fact| fact.source_ref == said).map(|fact| &fact.predicate);
        let mut remarks = read.filter(|predicate| KINDS.contains(&predicate.family()));
        match expected {
            "nothing" => remarks.next().is_none(),
            _ => remarks.any(|predicate| predicate.as_str().starts_with(expected)),
        }
    };
    let row = |kind: &str| {
        let of_kind = lines.iter().filter(|(expected, _)| expected.starts_with(kind));
        score(kind, of_kind.clone().filter(is_right).count(), of_kind.count())
    };
    output::table([&*format!("remarks (model-written), {name}"), "right", "score"], KINDS.map(row));
}
