//! Contradictions with their sides next to each other, and the forms to resolve one.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit, time};

use super::{Id, display};
use crate::domain::contradiction::{Contradiction, ContradictionSide};
use crate::domain::fact::Fact;
use crate::roles::CORRECT;
use crate::service::{Brain, Contradictions, GetContradictions, ResolveContradiction, Undo};

/// A conflict's own page shows them all.
const QUOTES_IN_LIST: usize = 2;

#[derive(Template)]
#[template(path = "conflicts.html")]
struct List<'a> {
    brain: &'a Brain,
    visit: &'a Visit,
    listed: Contradictions,
    shows_resolved: bool,
    may_resolve: bool,
}

#[derive(Template)]
#[template(path = "conflict.html")]
struct One<'a> {
    brain: &'a Brain,
    conflict: Contradiction,
    may_resolve: bool,
}

pub(super) async fn list(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<GetContradictions>,
) -> Result<Page> {
    let shows_resolved = request.resolved == Some(true);
    let listed = brain
        .get_contradictions(&visit.caller, GetContradictions { resolved: Some(shows_resolved), ..request })
        .await?;
    Ok(visit.page(
        "Conflicts",
        &List { brain: &brain, visit: &visit, listed, shows_resolved, may_resolve: visit.may(CORRECT) },
    ))
}

pub(super) async fn show(State(brain): State<Brain>, visit: Visit, Id(id): Id) -> Result<Page> {
    let conflict = brain.contradiction(&visit.caller, id).await?;
    Ok(visit.page(&conflict.title(&brain), &One { brain: &brain, conflict, may_resolve: visit.may(CORRECT) }))
}

pub(super) async fn resolve(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<ResolveContradiction>,
) -> Result<Response> {
    let resolved = brain.resolve_contradiction(&visit.caller, request).await?;
    let notice = match resolved.facts_superseded {
        0 => "Resolved: all sides stand.".to_owned(),
        count => format!("Resolved: {} superseded.", display::counted(count, "fact")),
    };
    Ok(visit.redirect("conflicts", &notice))
}

pub(super) async fn reopen(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<Undo>,
) -> Result<Response> {
    Ok(match brain.undo(&visit.caller, request).await?.contradiction_id {
        Some(id) => visit.redirect(&format!("conflicts/{id}"), "Taken back: the conflict is open again."),
        None => visit.redirect("conflicts", "Taken back. Its facts no longer conflict."),
    })
}

impl List<'_> {
    fn quotes<'a>(&self, side: &'a ContradictionSide) -> &'a [Fact] {
        &side.facts[..side.facts.len().min(QUOTES_IN_LIST)]
    }
}

impl One<'_> {
    fn quotes<'a>(&self, side: &'a ContradictionSide) -> &'a [Fact] {
        &side.facts
    }
}

impl Contradiction {
    /// "18 months and 9 months".
    fn values(&self) -> String {
        let values = self.sides.iter().map(|side| display::shortened(&side.value.to_string(), 40));
        mcp_core::wording::joined(&Vec::from_iter(values))
    }

    fn has_kept(&self, side: &ContradictionSide) -> bool {
        let kept = self.resolution.as_ref().and_then(|resolution| resolution.kept);
        side.facts.iter().any(|fact| Some(fact.id) == kept)
    }
}
