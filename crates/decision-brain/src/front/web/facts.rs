//! The facts: a chart for each metric, the list of all, and the form that corrects one.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::Result;
use mcp_core::page::{Limit, Paging};
use mcp_core::web::{Fields, Page, Visit};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;
use uuid::Uuid;

use super::chart::Chart;
use super::display;
use crate::domain::fact::{FactStatus, Quantity, SubjectType, Value};
use crate::service::{Brain, CorrectFact, Facts, MetricHistory, QueryEntities, QueryFacts};

#[derive(Template)]
#[template(path = "charts.html")]
struct Charts<'a> {
    visit: &'a Visit,
    subject: String,
    products: Vec<String>,
    charts: Vec<Chart>,
    /// The figures that have been stated only once.
    singles: Vec<Chart>,
    paging: Paging,
}

#[derive(Template)]
#[template(path = "facts.html")]
struct List<'a> {
    brain: &'a Brain,
    visit: &'a Visit,
    request: QueryFacts,
    listed: Facts,
}

/// A fact's new value, which keeps its unit. With none, the fact is retracted.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Correction {
    fact_id: Uuid,
    reason: String,
    number: Option<f64>,
    max: Option<f64>,
    #[serde(default)]
    unit: String,
    text: Option<String>,
    idempotency_key: Option<mcp_core::IdempotencyKey>,
}

pub(super) async fn charts(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<MetricHistory>,
) -> Result<Page> {
    let subject = request.subject.clone().unwrap_or_default();
    let metrics = brain.metric_history(&visit.caller, request).await?;
    let products =
        QueryEntities { entity_type: Some(SubjectType::Product), limit: Limit::new(30), ..QueryEntities::default() };
    let products =
        brain.query_entities(&visit.caller, products).await?.entities.into_iter().map(|it| it.name).collect();
    let (charts, singles) = metrics.series.iter().filter_map(Chart::of).partition(|chart| chart.dots.len() > 1);
    Ok(visit.page("Facts", &Charts { visit: &visit, subject, products, charts, singles, paging: metrics.paging }))
}

pub(super) async fn list(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<QueryFacts>,
) -> Result<Page> {
    let listed = brain.query_facts(&visit.caller, request.clone()).await?;
    Ok(visit.page("Facts", &List { brain: &brain, visit: &visit, request, listed }).in_section("charts"))
}

pub(super) async fn correct(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(form): Fields<Correction>,
) -> Result<Response> {
    let Correction { fact_id, reason, number, max, unit, text, idempotency_key } = form;
    let value = number.map(|number| Value::Quantity(Quantity { number, max, unit })).or(text.map(Value::Text));
    let corrected = brain
        .correct_fact(&visit.caller, CorrectFact { value, idempotency_key, ..CorrectFact::new(fact_id, reason) })
        .await?;
    let notice = corrected.fact.map_or("Retracted.".to_owned(), |fact| format!("Corrected to {}.", fact.value));
    Ok(visit.redirect(&corrected.withdrawn.link(), &notice))
}

impl Charts<'_> {
    fn facts_link(&self, chart: &Chart) -> String {
        let subject = if self.subject.is_empty() { "we" } else { &self.subject };
        format!(
            "facts?predicate={}&subject={}&segment=none",
            Visit::encode(chart.predicate.as_str()),
            Visit::encode(subject)
        )
    }
}

impl List<'_> {
    fn is_filtered(&self) -> bool {
        self.visit.here().contains('=')
    }

    fn shows(&self, status: &FactStatus) -> bool {
        self.request.status.unwrap_or(FactStatus::Active) == *status
    }
}
