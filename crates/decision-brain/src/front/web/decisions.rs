//! The decision log, and one decision: its brief, and the forms to decide and amend it.

use std::sync::LazyLock;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::web::{Fields, Page, Visit, markdown, not_found, time};
use mcp_core::{ConfirmedVia, Result};
use regex::{Captures, Regex};
use strum::VariantArray;

use super::{Id, display};
use crate::domain::brief::{Author, Brief, Citation};
use crate::domain::decision::{AmendmentKind, Decision, DecisionStatus, HumanDecision};
use crate::roles::FINALIZE;
use crate::service::{AmendDecision, Brain, Decisions, LogDecision, QueryDecisions};

/// Stands on either side of a marker's number while the answer is rendered. No text may hold this noncharacter.
const STAND_IN: char = '\u{fdd0}';

/// A marker, or an escape, which keeps the likeness of one in quoted text from becoming a link.
static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\.| ?\[([0-9]+)\]").expect("the pattern is valid"));

#[derive(Template)]
#[template(path = "decisions.html")]
struct Log<'a> {
    visit: &'a Visit,
    request: QueryDecisions,
    listed: Decisions,
}

#[derive(Template)]
#[template(path = "decision.html")]
struct One<'a> {
    brain: &'a Brain,
    decision: &'a Decision,
    brief: &'a Brief,
    may_decide: bool,
}

pub(super) async fn list(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<QueryDecisions>,
) -> Result<Page> {
    let with_default = QueryDecisions { include_lookups: request.include_lookups.or(Some(false)), ..request.clone() };
    let listed = brain.query_decisions(&visit.caller, with_default).await?;
    Ok(visit.page("Decisions", &Log { visit: &visit, request, listed }))
}

pub(super) async fn show(State(brain): State<Brain>, visit: Visit, Id(id): Id) -> Result<Page> {
    let decision = &brain.whole_decision(&visit.caller, id).await?;
    let brief = decision.brief.as_ref().ok_or_else(not_found)?;
    let content = One { brain: &brain, decision, brief, may_decide: visit.may(FINALIZE) };
    let page = visit.page(&display::shortened(decision.title(), 80), &content);
    Ok(if content.is_lookup() { page.in_section("ask") } else { page })
}

pub(super) async fn decide(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<LogDecision>,
) -> Result<Response> {
    let logged = brain.log_decision(&visit.caller, request).await?;
    let notice = match logged.human_decision {
        HumanDecision::Approved => "Approved. You will see it in the inbox if its evidence changes.",
        HumanDecision::Rejected => "Rejected.",
    };
    Ok(visit.redirect(&format!("decisions/{}", logged.decision_id), notice))
}

pub(super) async fn amend(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<AmendDecision>,
) -> Result<Response> {
    let amended = brain.amend_decision(&visit.caller, request).await?;
    let notice = if amended.amendment.kind == AmendmentKind::Reversal { "Reversed." } else { "Recorded." };
    Ok(visit.redirect(&format!("decisions/{}", amended.decision_id), notice))
}

impl Log<'_> {
    /// Each view's name and query, and whether it is the one shown.
    fn tabs(&self) -> Vec<(&'static str, String, bool)> {
        let QueryDecisions { status, needs_review, include_lookups, .. } = self.request;
        let by_status = |one: &DecisionStatus| (one.badge().0, format!("?status={one}"), status == Some(*one));
        let mut tabs = vec![("All", String::new(), status.is_none() && needs_review.or(include_lookups).is_none())];
        tabs.extend(DecisionStatus::VARIANTS.iter().map(by_status));
        tabs.push(("Needs review", "?needs_review=true".into(), needs_review == Some(true)));
        tabs.push(("With look-ups", "?include_lookups=true".into(), include_lookups == Some(true)));
        tabs
    }
}

impl One<'_> {
    fn is_pending(&self) -> bool {
        self.decision.status == DecisionStatus::Pending
    }

    fn is_lookup(&self) -> bool {
        self.is_pending() && self.decision.proposal.is_none()
    }

    /// What the person is told before they sign, if the evidence has changed.
    fn warning(&self) -> String {
        let first = self.decision.review_reasons.first();
        first
            .map(|change| format!("The evidence has changed since this was asked. {}\n\n", change.reason))
            .unwrap_or_default()
    }

    fn has_changed(&self, citation: &Citation) -> bool {
        self.decision.review_reasons.iter().any(|reason| reason.marker == citation.marker)
    }

    /// The answer as HTML, in which each marker opens its source.
    fn answer(&self) -> String {
        let citation =
            |number: &str| self.brief.citations.iter().find(|citation| citation.marker.to_string() == number);
        // The working stands under the figure already.
        let has_working = !self.brief.working().is_empty();
        let paragraphs = self.brief.answer.split("\n\n").filter(|it| !(has_working && it.starts_with("**Working.**")));
        let text = Vec::from_iter(paragraphs).join("\n\n").replace(STAND_IN, "");
        let marked =
            MARKER.replace_all(&text, |found: &Captures| match found.get(1).and_then(|it| citation(it.as_str())) {
                Some(citation) => format!("\u{a0}{STAND_IN}{}{STAND_IN}", citation.marker),
                None => found[0].to_owned(),
            });
        let html = markdown(&marked).to_string();
        let piece = |(index, piece): (usize, &str)| match citation(piece).filter(|_| index % 2 == 1) {
            Some(cited) => {
                format!(r#"<a class="marker" href="{}" aria-label="Source {piece}">{piece}</a>"#, cited.link())
            }
            None => piece.to_owned(),
        };
        html.split(STAND_IN).enumerate().map(piece).collect()
    }

    fn confirmation(&self) -> &'static str {
        match self.decision.confirmed_via {
            Some(ConfirmedVia::Web) => "confirmed on this page",
            Some(ConfirmedVia::Terminal) => "confirmed at a terminal",
            Some(ConfirmedVia::Elicitation) => "confirmed in their MCP client",
            _ => "on the caller's word",
        }
    }
}
