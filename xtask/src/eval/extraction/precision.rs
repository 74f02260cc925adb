//! The share of a seeded random draw of facts that is right in subject, predicate, segment, value, modality and period.
//!
//! `precision.tsv` holds a verdict for each drawn fact under a digest of it, and none of the sources' text. A fact that
//! has no verdict, because the rules or the data have changed, is printed for labelling and does not count as right.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use decision_brain::Fact;
use mcp_core::cli::output;
use mcp_core::digest::sha256_hex;

use super::{Reader, score};
use crate::data::{Part, paths_in};

const SEED: &str = "5";
const DRAWN: usize = 100;
const VERDICTS: &str = include_str!("precision.tsv");

pub(in crate::eval) async fn run(data: &Path, part: Part) -> Result<()> {
    let filings = paths_in(&data.join("filings"))?.into_iter().enumerate().filter(|(at, _)| part.has(*at));
    let mut files = Vec::from_iter(filings.map(|(_, path)| path).chain(paths_in(&data.join("documents"))?));
    for format in paths_in(&data.join("formats"))?.into_iter().filter(|path| path.is_dir()) {
        files.extend(paths_in(&format)?);
    }
    let mut facts = Vec::new();
    for file in files {
        facts.extend(Reader::of_file(file).await?.facts().await?);
    }
    let found = facts.len();
    // Sorting by a seeded digest is a uniform draw in which a change to one fact leaves the others drawn.
    facts.sort_by_cached_key(key);
    facts.truncate(DRAWN);
    let verdicts: HashMap<_, _> = VERDICTS.lines().filter_map(|line| line.split_once('\t')).collect();
    let (mut right, mut unlabelled) = (0, 0);
    for fact in &facts {
        match verdicts.get(&*key(fact)) {
            Some(verdict) => right += usize::from(*verdict == "right"),
            None => {
                unlabelled += 1;
                eprintln!("{}\t{}\t{:?}", key(fact), statement(fact), fact.verbatim_quote);
            }
        }
    }
    let rows = [
        score(&format!("right, drawn from {found}"), right, facts.len()),
        score("without a label", unlabelled, facts.len()),
    ];
    output::table(["precision (model-labelled)", "facts", "share"], rows);
    Ok(())
}

fn key(fact: &Fact) -> String {
    sha256_hex(format!("{SEED}|{}", statement(fact)))[..12].to_owned()
}

fn statement(fact: &Fact) -> String {
    let Fact { source_ref, span, subject, predicate, value, modality, period, .. } = fact;
    // The folder that holds the data is no part of a fact.
    let name = source_ref.rsplit('/').next().unwrap_or_default();
    let segment = fact.segment.as_deref().unwrap_or_default();
    format!(
        "{name}|{}|{subject}|{predicate}|{segment}|{value}|{modality}|{}",
        span.start,
        period.map(String::from).unwrap_or_default()
    )
}
