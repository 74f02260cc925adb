//! `ingest`: reads files and folders into the brain.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{Caller, Result, codes};
use strum::VariantArray;

use super::show::from_here;
use super::{Invocation, progress, reread};
use crate::files::{DateOrder, DecimalMark, ReadOptions};
use crate::{Brain, IngestPaths, IngestedPaths, ItemResult, ItemStatus, SourceType};

/// With more new sources than this, only the totals are printed.
const MAX_SOURCES_LISTED: usize = 40;
const SOME_FILE_FAILED: u8 = 2;
const MODEL_FAILED: u8 = 75;
const DATE_ORDERS: [(&str, DateOrder); 2] =
    [("day-first", DateOrder::DayFirst), ("month-first", DateOrder::MonthFirst)];
const DECIMAL_MARKS: [(&str, DecimalMark); 2] = [("point", DecimalMark::Point), ("comma", DecimalMark::Comma)];

/// The arguments of `ingest`.
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0; 2 if some file could not be read; 75 if the model did not finish one.")]
pub struct Files {
    /// Markdown, text, HTML, .eml, .mbox, .vtt, .srt, .docx, .odt, .pptx, .pdf, .csv, .xlsx, .xls, .ods, .json, .jsonl, a Slack or X export,
    /// or a folder or .zip of these
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The type of every source: call, email, note, tweet, doc or research [default: by each file]
    #[arg(long = "type", value_name = "TYPE", value_parser = source_type)]
    source_type: Option<SourceType>,
    /// The customer or investor that the files are about, where they name none
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// How to read 01/02/2026 in a file that does not settle it
    #[arg(long, value_name = "ORDER", value_parser = one_of(DATE_ORDERS))]
    dates: Option<DateOrder>,
    /// How to read 1.234 in a table that does not settle it
    #[arg(long, value_name = "MARK", value_parser = one_of(DECIMAL_MARKS))]
    decimal_mark: Option<DecimalMark>,
    /// Also read the direct messages of a Slack export
    #[arg(long)]
    direct_messages: bool,
    /// Also store the sources that were erased with forget_source, which are otherwise left out
    #[arg(long)]
    restore: bool,
    /// Report what would happen, but store nothing and ask no model
    #[arg(long)]
    dry_run: bool,
}

impl Files {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) =
            if self.dry_run { context.open().await? } else { reread::open_caught_up(context).await? };
        let Self { paths, source_type, account, dates: date_order, decimal_mark, direct_messages, restore, dry_run } =
            self;
        let options = ReadOptions { source_type, account, date_order, decimal_mark, direct_messages };
        let request = IngestPaths { paths, options, dry_run, restore };
        let outcome = progress::shown(&caller, async |caller| brain.ingest_paths(caller, request).await).await?;
        if context.json() {
            output::json(&outcome);
        } else {
            report(&outcome);
            if brain.profile().venture().is_none() && outcome.items.ingested > 0 {
                output::note(
                    "note: give --venture NAME, so that what is said of your company by name counts as its own.",
                );
            }
        }
        if !dry_run {
            embed(&brain, &caller).await?;
        }
        let is_unfinished = outcome.items.results.iter().any(|result| result.model_failure.is_some());
        Ok(ExitCode::from(match outcome.items.failed {
            0 if is_unfinished => MODEL_FAILED,
            0 => 0,
            _ => SOME_FILE_FAILED,
        }))
    }
}

/// A command ends before the background would get to this.
pub(super) async fn embed(brain: &Brain, caller: &Caller) -> Result<()> {
    let caller = mcp_core::cli::until_interrupted(caller.clone());
    match progress::shown(&caller, async |caller| brain.embed(caller).await).await {
        Err(error) if error.is(codes::CANCELLED) => {
            output::note(
                "note: all is stored. The next `ingest`, or a running server, goes on indexing it by meaning.",
            );
            Ok(())
        }
        outcome => outcome,
    }
}

fn source_type(name: &str) -> Result<SourceType, String> {
    let names = || SourceType::VARIANTS.iter().map(|kind| kind.as_str()).collect::<Vec<_>>().join(", ");
    name.trim().parse().map_err(|_| format!("the types are {}", names()))
}

fn report(IngestedPaths { items, skipped, forgotten }: &IngestedPaths) {
    let name = |result: &ItemResult| from_here(result.source_ref.as_deref().unwrap_or_default());
    let is_news = |result: &&ItemResult| {
        result.facts_added > 0 || matches!(result.status, ItemStatus::Ingested | ItemStatus::Updated)
    };
    let news: Vec<_> = items.results.iter().filter(is_news).collect();
    if (1..=MAX_SOURCES_LISTED).contains(&news.len()) {
        let row = |result: &ItemResult| [result.status.to_string(), result.facts_added.to_string(), name(result)];
        output::table(["status", "facts", "source"], news.into_iter().map(row));
        output::line("");
    }
    for result in &items.results {
        if let Some(error) = &result.error {
            let (name, message) = (name(result), from_here(error.message()));
            let place = if message.starts_with(&name) { String::new() } else { format!("{name}: ") };
            output::note(format_args!("error: {place}{message}\n  {}", error.recovery()));
        }
        for rejected in &result.rejected_facts {
            output::note(format_args!(
                "warning: {}: fact {} was rejected: {}",
                name(result),
                rejected.index,
                rejected.reason
            ));
        }
    }
    let unfinished: Vec<_> =
        items.results.iter().filter_map(|result| Some((result, result.model_failure.as_ref()?))).collect();
    if let Some((result, failure)) = unfinished.first() {
        output::note(format_args!(
            "warning: the model did not finish {}. The text and the rules' facts are stored; run this again to go on.\n  {}: {}",
            counted(unfinished.len(), "source"),
            name(result),
            failure
        ));
    }
    output::line(format_args!("{}.{}", items.summary(), if items.dry_run { " Nothing was stored." } else { "" }));
    let undated: Vec<_> = items.results.iter().filter(|result| result.undated).filter(is_news).collect();
    if let Some(first) = undated.first() {
        output::line(format_args!(
            "No date was found for {}, such as {}. Such figures give way to dated ones; a date in the file's name mends that.",
            counted(undated.len(), "source"),
            name(first)
        ));
    }
    if let Some((result, day)) = items.results.iter().find_map(|result| Some((result, result.ambiguous_date.as_ref()?)))
    {
        output::line(format_args!(
            "In {}, {day} could be two days, so it places nothing. Give --dates, or set `date_order`.",
            name(result)
        ));
    }
    let unknown: std::collections::BTreeSet<_> =
        items.results.iter().flat_map(|result| &result.unknown_speakers).collect();
    if let Some(first) = unknown.first() {
        output::line(format_args!(
            "The figures of {}, such as {first}, wait until you say who is on your team: see `decision-brain team`.",
            counted(unknown.len(), "speaker")
        ));
    }
    if let Some(first) = forgotten.first() {
        let (count, first) = (counted(forgotten.len(), "forgotten source"), from_here(first));
        output::line(format_args!("Left out {count}, such as {first}. --restore stores them again."));
    }
    if let Some(first) = skipped.first() {
        let count = counted(skipped.len(), "file");
        output::line(format_args!("Passed over {count} in other formats, such as {}.", from_here(first)));
    }
}

/// Reads one of two choices by its name, which keeps clap's traits off the library's types.
fn one_of<T: Copy + Send + Sync + 'static>(
    [first, second]: [(&'static str, T); 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new([first.0, second.0]).map(move |name| if name == first.0 { first.1 } else { second.1 })
}
