//! The sources, and one source's text with a quote highlighted in it.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit, time};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;
use uuid::Uuid;

use super::source_text::{self, DisplayBlock};
use super::{Id, display};
use crate::domain::fact::{Fact, FactStatus, Modality};
use crate::domain::passage::Span;
use crate::domain::source::SourceType;
use crate::domain::statement::Withdrawal;
use crate::roles::{CORRECT, INGEST};
use crate::service::{
    Brain, DateSource, Facts, ForgetSource, GetSource, QueryFacts, QuerySources, Source, SourceText, Sources,
};

/// How much of a long text is shown above a quote, and how far "Earlier" goes back.
const CHARACTERS_ABOVE: usize = 8000;

/// Which part of a source to show, in characters.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Place {
    /// The quote to highlight.
    start: Option<usize>,
    end: Option<usize>,
    /// Where the page's text starts.
    from: Option<usize>,
    /// The fact that was read in the quote.
    fact: Option<Uuid>,
    /// The numbers that were taken from the quote, with commas between them.
    numbers: Option<String>,
}

#[derive(Template)]
#[template(path = "sources.html")]
struct List<'a> {
    visit: &'a Visit,
    request: QuerySources,
    listed: Sources,
    may_ingest: bool,
}

#[derive(Template)]
#[template(path = "source.html")]
struct One<'a> {
    brain: &'a Brain,
    source: &'a Source,
    blocks: Vec<DisplayBlock<'a>>,
    earlier: Option<String>,
    later: Option<String>,
    chosen: Option<Fact>,
    /// Why the chosen fact no longer counts, other than by age.
    withdrawal: Option<Withdrawal>,
    facts: Facts,
    may_correct: bool,
    may_date: bool,
}

pub(super) async fn list(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<QuerySources>,
) -> Result<Page> {
    let listed = brain.query_sources(&visit.caller, request.clone()).await?;
    Ok(visit.page("Sources", &List { visit: &visit, request, listed, may_ingest: visit.may(INGEST) }))
}

pub(super) async fn show(
    State(brain): State<Brain>,
    visit: Visit,
    Id(id): Id,
    Fields(place): Fields<Place>,
) -> Result<Page> {
    let (start, end) = place.start.zip(place.end).unwrap_or_default();
    let from = place.from.unwrap_or(start.saturating_sub(CHARACTERS_ABOVE));
    let SourceText { source, text, next_start, .. } =
        brain.get_source(&visit.caller, GetSource { start: from, ..GetSource::new(id) }).await?;
    let byte_at =
        |place: usize| text.char_indices().nth(place.saturating_sub(from)).map_or(text.len(), |(byte, _)| byte);
    let mut facts =
        brain.query_facts(&visit.caller, QueryFacts { source_id: Some(id), ..QueryFacts::default() }).await?;
    facts.facts.sort_by_key(|fact| fact.span);
    let chosen = match place.fact {
        Some(fact) => brain.fact(&visit.caller, fact).await?,
        None => None,
    };
    let fact = chosen.as_ref().map(|chosen| &chosen.fact).filter(|fact| fact.source_id == id);
    let numbers =
        Vec::from_iter(place.numbers.iter().flat_map(|all| all.split(',')).filter_map(|one| one.parse().ok()));
    let cited = brain.narrowed(&visit.caller, id, Span { start, end: end.max(start) }, &numbers, fact).await?;
    let highlights = Vec::from_iter(cited.iter().map(|span| byte_at(span.start)..byte_at(span.end)));
    let link_from = |from: usize| visit.with("from", &from.to_string());
    let content = One {
        brain: &brain,
        source: &source,
        blocks: source_text::blocks(&text, &highlights),
        earlier: (from > 0).then(|| link_from(from.saturating_sub(2 * CHARACTERS_ABOVE))),
        later: next_start.map(link_from),
        withdrawal: chosen.as_ref().and_then(|chosen| chosen.withdrawal),
        // A later version of this source may have taken it over.
        chosen: chosen.map(|chosen| chosen.fact).filter(|fact| fact.source_id == id || !source.is_current),
        facts,
        may_correct: visit.may(CORRECT),
        may_date: visit.may(INGEST) && source.is_current,
    };
    Ok(visit.page(source.title(), &content))
}

pub(super) async fn forget(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<ForgetSource>,
) -> Result<Response> {
    let forgotten = brain.forget_source(&visit.caller, request).await?;
    Ok(visit.redirect("sources", &format!("Forgotten, with {}.", display::counted(forgotten.facts_erased, "fact"))))
}

pub(super) async fn date(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<DateSource>,
) -> Result<Response> {
    let dated = brain.date_source(&visit.caller, request).await?;
    Ok(visit.redirect(&format!("sources/{}", dated.source_id), &format!("Dated {}.", display::day(&dated.valid_at))))
}

impl One<'_> {
    /// What became of the chosen fact, in a word.
    fn standing(&self, fact: &Fact) -> String {
        display::capitalised(self.withdrawal.map_or(fact.status.as_str(), Withdrawal::name))
    }

    /// The words of the button that takes back what a person did with the chosen fact, if they did anything.
    fn undoing(&self, fact: &Fact) -> Option<&'static str> {
        match self.withdrawal {
            Some(Withdrawal::Retracted) => Some("Take the retraction back"),
            Some(Withdrawal::Corrected) => Some("Take the correction back"),
            None if fact.corrected_by.is_some() => Some("Take the correction back"),
            _ => None,
        }
    }

    fn modalities(&self, fact: &Fact) -> [(Modality, &'static str, bool); 3] {
        [(Modality::Actual, "A result"), (Modality::Forecast, "A forecast"), (Modality::Conditional, "Conditional")]
            .map(|(modality, words)| (modality, words, modality == fact.modality))
    }
}

impl Source {
    pub(super) fn day(&self) -> String {
        if self.undated { "No date".to_owned() } else { display::day(&self.valid_at) }
    }

    fn title(&self) -> &str {
        self.metadata.get("title").and_then(Value::as_str).unwrap_or(display::short_name(&self.source_ref))
    }

    /// One key of its metadata, if that is text or a list of it.
    fn detail(&self, key: &str) -> Option<String> {
        match self.metadata.get(key)? {
            Value::Array(values) => Some(values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")),
            value => value.as_str().map(str::to_owned),
        }
    }
}

impl List<'_> {
    fn shows(&self, source_type: &SourceType) -> bool {
        self.request.source_type == Some(*source_type)
    }

    fn link(&self, source: &Source) -> String {
        let quote =
            source.passage.as_ref().map(|passage| format!("?start={}&end={}", passage.span.start, passage.span.end));
        format!("sources/{}{}", source.source_id, quote.unwrap_or_default())
    }
}
