//! Adds to a brief what the state of the store takes away from it: sources with no date, an earlier reading, or text
//! that search by meaning does not cover yet.

use mcp_core::Result;
use mcp_core::wording::joined;

use crate::rules::answer::prose::compose::Composed;
use crate::service::{Brain, PASSAGES};
use crate::store::sources;
use crate::text::wording::{escaped, short_name, shortened};

const MAX_SOURCES_NAMED: usize = 3;

impl Brain {
    /// `reading_gap` is what was to be said of the reading when the evidence was gathered.
    pub(super) async fn add_caveats(&self, composed: &mut Composed, reading_gap: Option<String>) -> Result<()> {
        let (brief, mut names) = (&mut composed.brief, Vec::new());
        // A fact knows by itself.
        let undated = match brief.citations.iter().any(|citation| citation.fact.is_none()) {
            true => sources::undated_among(&mut self.store.read().await?, &composed.sources).await?,
            false => Vec::new(),
        };
        for citation in &mut brief.citations {
            citation.undated =
                citation.fact.as_ref().map_or(undated.contains(&citation.source_id), |fact| fact.undated);
            let name = shortened(short_name(&citation.source_ref), 80);
            if citation.undated && !names.contains(&name) {
                names.push(name);
            }
        }
        let coverage = match brief.mode {
            Some(_) => self.index.coverage(Some(PASSAGES)).await?,
            None => None,
        };
        let uncovered = coverage.filter(|coverage| coverage.embedded < coverage.total).map(|coverage| {
            let (left, total) = (coverage.total - coverage.embedded, coverage.total);
            format!("Search by meaning does not cover {left} of the {total} passages yet, so only their own words find them.")
        });
        let caveats: Vec<_> = [without_date(names), reading_gap, uncovered].into_iter().flatten().collect();
        if !caveats.is_empty() {
            let ends_with_gaps = brief.answer.rsplit("\n\n").next().is_some_and(|last| last.starts_with("**Gaps.**"));
            let opening = if ends_with_gaps { "" } else { "\n\n**Gaps.**" };
            brief.answer += &format!("{opening} {}", escaped(&caveats.join(" ")));
            brief.open_gaps.extend(caveats);
        }
        Ok(())
    }
}

fn without_date(mut names: Vec<String>) -> Option<String> {
    if names.len() > MAX_SOURCES_NAMED {
        names.truncate(MAX_SOURCES_NAMED - 1);
        names.push("others".to_owned());
    }
    match &names[..] {
        [] => None,
        [only] => Some(format!("The source {only} has no date, so what it says may be old.")),
        several => Some(format!("The sources {} have no date, so what they say may be old.", joined(several))),
    }
}
