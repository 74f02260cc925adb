//! The form for a question. Its answer is a decision's page, and so has an address.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::Result;
use mcp_core::page::Limit;
use mcp_core::web::{Fields, Page, Visit, time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::decision::Decision;
use crate::service::{Ask, Brain, QueryDecisions};

const EXAMPLES: [&str; 4] = [
    "What is our runway?",
    "Which objection is costing us deals?",
    "Who do we compete with?",
    "What have we promised customers?",
];

/// What the form starts out with.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Start {
    #[serde(default)]
    question: String,
    #[serde(default)]
    proposal: String,
}

#[derive(Template)]
#[template(path = "ask.html")]
struct Content {
    start: Start,
    examples: &'static [&'static str],
    recent: Vec<Decision>,
}

pub(super) async fn form(State(brain): State<Brain>, visit: Visit, Fields(start): Fields<Start>) -> Result<Page> {
    let latest = QueryDecisions { limit: Limit::new(6), ..QueryDecisions::default() };
    let recent = brain.query_decisions(&visit.caller, latest).await?.decisions;
    Ok(visit.page("Ask", &Content { start, examples: &EXAMPLES, recent }))
}

pub(super) async fn submit(State(brain): State<Brain>, visit: Visit, Fields(request): Fields<Ask>) -> Result<Response> {
    let asked = brain.ask(&visit.caller, request).await?;
    Ok(visit.redirect(&asked.decision_id.map_or("ask".to_owned(), |id| format!("decisions/{id}")), ""))
}
