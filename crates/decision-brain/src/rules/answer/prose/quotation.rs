//! Words the sources' own sentences.

use super::footnotes::Footnotes;
use crate::domain::source::SourceType;
use crate::rules::answer::evidence::FoundPassage;
use crate::text::wording::{escaped, short_name, shortened};

/// Only the quote that answers is shown whole, however long its list.
const FURTHER_QUOTE_CHARACTERS: usize = 400;

/// The quote that answers, and then the others.
pub(super) fn answer(quotes: &[FoundPassage], notes: &mut Footnotes) -> Vec<String> {
    let Some((first, others)) = quotes.split_first() else { return Vec::new() };
    let are_earlier = others.iter().all(|other| other.day().is_some() && other.day() < first.day());
    let lead = line(first, usize::MAX, notes);
    [lead].into_iter().chain(listed(if are_earlier { "**Earlier.**" } else { "**Also.**" }, others, notes)).collect()
}

pub(super) fn listed(heading: &str, quotes: &[FoundPassage], notes: &mut Footnotes) -> Option<String> {
    let lines: Vec<_> =
        quotes.iter().map(|found| format!("- {}", line(found, FURTHER_QUOTE_CHARACTERS, notes))).collect();
    (!lines.is_empty()).then(|| format!("{heading}\n\n{}", lines.join("\n")))
}

fn line(found: &FoundPassage, limit: usize, notes: &mut Footnotes) -> String {
    let kind = if found.source_type == SourceType::Research { "outside research, " } else { "" };
    let (words, source) = (escaped(&shortened(&found.shown, limit)), escaped(short_name(&found.source_ref)));
    let marker = notes.cite_passage(found);
    let when = found.day().map_or(", which has no date".to_owned(), |day| format!(" {}", notes.when(day)));
    let caveat = found.caveat.as_deref().map(|caveat| format!(" **{}**", escaped(caveat))).unwrap_or_default();
    format!("“{words}” {marker}, in {kind}{source}{when}.{caveat}")
}
