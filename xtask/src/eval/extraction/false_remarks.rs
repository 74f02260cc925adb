//! How often an objection or a pain is read in text that has none: documents, filings and everyday mail.
//!
//! A line of `everyday_mail.txt` has a sender from outside the company, a subject and a text. Every objection and pain
//! that is found counts as false, and is printed.

use std::path::Path;

use anyhow::Result;
use decision_brain::files::{ReadOptions, read_paths};
use decision_brain::{Fact, Item, SourceType};
use mcp_core::cli::output;

use super::Reader;
use crate::data::{Part, paths_in};

const MAILS: &str = include_str!("everyday_mail.txt");

pub(in crate::eval) async fn run(data: &Path, part: Part) -> Result<()> {
    let mut sets = vec![("everyday mail (model-written)", Vec::from_iter(MAILS.lines().filter_map(mail)))];
    let options = ReadOptions::default();
    for folder in ["documents", "formats", "filings"] {
        let paths = paths_in(&data.join(folder))?.into_iter().enumerate();
        let paths = Vec::from_iter(paths.filter(|(at, _)| folder != "filings" || part.has(*at)).map(|(_, path)| path));
        let items = read_paths(&paths, &options).filter_map(|entry| entry.item.ok());
        sets.push((folder, items.map(serde_json::from_value).collect::<Result<Vec<Item>, _>>()?));
    }
    let (mut rows, mut total) = (Vec::new(), (0, 0));
    for (name, items) in sets {
        let sentences: usize = items.iter().map(|item| sentences_in(&item.body)).sum();
        let is_remark = |fact: &&Fact| matches!(fact.predicate.family(), "objection" | "pain");
        let facts = Reader::with_model(items).await?.facts().await?;
        let show = |fact: &&Fact| eprintln!("{}: {} {:?}", fact.subject, fact.predicate, fact.verbatim_quote);
        let found = facts.iter().filter(is_remark).inspect(show).count();
        rows.push(row(name, found, sentences));
        total = (total.0 + found, total.1 + sentences);
    }
    rows.push(row("all", total.0, total.1));
    output::table(["false objections and pains", "found", "sentences", "in 2,000"], rows);
    Ok(())
}

fn mail(line: &str) -> Option<Item> {
    let (sender, rest) = line.split_once(" | ")?;
    let (subject, text) = rest.split_once(" | ")?;
    let body = format!("From: {sender}\nTo: maya@lumen.example\nSubject: {subject}\n\n{text}");
    Some(Item::new(SourceType::Email, subject, body))
}

/// The full stops and the like that end a word, outside tables.
fn sentences_in(text: &str) -> usize {
    let words = text.lines().filter(|line| !line.starts_with('|')).flat_map(str::split_whitespace);
    words.filter(|word| word.len() > 3 && word.ends_with(['.', '?', '!'])).count()
}

fn row(name: &str, found: usize, sentences: usize) -> [String; 4] {
    let rate = 2000.0 * found as f64 / sentences as f64;
    [name.to_owned(), found.to_string(), sentences.to_string(), format!("{rate:.2}")]
}
