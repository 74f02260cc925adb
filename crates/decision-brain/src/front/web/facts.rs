//! The facts: a chart for each metric, the list of all, and the form that corrects one.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::page::{Limit, Paging};
use mcp_core::web::{Fields, Page, Visit};
use mcp_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;
use uuid::Uuid;

use super::chart::Chart;
use super::display;
use crate::domain::fact::{Fact, FactStatus, Modality, Predicate, Quantity, SubjectType, Value};
use crate::roles::CORRECT;
use crate::service::{Brain, CorrectFact, Facts, MetricHistory, QueryEntities, QueryFacts, Undo};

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

/// A fact as it should be. With no value, it is retracted.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Correction {
    fact_id: Uuid,
    reason: String,
    number: Option<f64>,
    max: Option<f64>,
    #[serde(default)]
    unit: String,
    text: Option<String>,
    subject: Option<String>,
    period: Option<String>,
    /// Only a form that has this also has the period, so that an empty one there means none.
    modality: Option<Modality>,
    condition: Option<String>,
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
    visit.caller.require(CORRECT)?;
    let request = match brain.fact(&visit.caller, form.fact_id).await? {
        Some(wrong) => form.changes_to(&wrong.fact, &brain)?,
        None => CorrectFact::new(form.fact_id, form.reason),
    };
    let corrected = brain.correct_fact(&visit.caller, request).await?;
    let notice = corrected.fact.map_or("Retracted.".to_owned(), |fact| format!("Corrected to {}.", fact.value));
    Ok(visit.redirect(&corrected.withdrawn.link(), &notice))
}

pub(super) async fn undo(State(brain): State<Brain>, visit: Visit, Fields(request): Fields<Undo>) -> Result<Response> {
    let restored = match brain.undo(&visit.caller, request).await?.fact_id {
        Some(id) => brain.fact(&visit.caller, id).await?,
        None => None,
    };
    Ok(visit.redirect(&restored.map_or("facts".to_owned(), |restored| restored.fact.link()), "Taken back."))
}

impl Correction {
    /// The request for what differs from the fact as it stands.
    fn changes_to(self, wrong: &Fact, brain: &Brain) -> Result<CorrectFact> {
        let Self { fact_id, reason, number, max, unit, text, subject, period, modality, condition, idempotency_key } =
            self;
        let retraction = CorrectFact { idempotency_key, ..CorrectFact::new(fact_id, reason) };
        let field = if number.is_some() { "number" } else { "text" };
        let value = number.map(|number| Value::Quantity(Quantity { number, max, unit })).or(text.map(Value::Text));
        let Some(value) = value else { return Ok(retraction) };
        if let Some(fault) = brain.impossibility(&wrong.predicate, &value).filter(|_| value != wrong.value) {
            return Err(Error::invalid(
                field,
                format!("{} {fault}.", brain.heading(&wrong.predicate)),
                "Check the value.",
            ));
        }
        let period = modality.map(|_| period.unwrap_or("none".to_owned()));
        let stated_period = wrong.period.map_or("none".to_owned(), String::from);
        let request = CorrectFact {
            subject: subject.filter(|subject| subject.trim() != wrong.subject),
            period: period.filter(|period| period.trim() != stated_period),
            condition: condition.filter(|_| modality == Some(Modality::Conditional)),
            modality,
            value: Some(value),
            ..retraction
        };
        let is_unchanged = request.value.as_ref() == Some(&wrong.value)
            && request.subject.is_none()
            && request.period.is_none()
            && modality.is_some_and(|modality| (modality, &request.condition) == (wrong.modality, &wrong.condition));
        match is_unchanged {
            true => Err(Error::invalid(field, "Nothing was changed.", "Change what is wrong, or retract the fact.")),
            false => Ok(request),
        }
    }
}

impl Fact {
    /// Its source's date.
    pub(super) fn day(&self) -> String {
        if self.undated { "No date".to_owned() } else { display::day(&self.valid_at) }
    }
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

    /// The predicate that is asked for, by the name that the list gives it.
    fn predicate(&self) -> String {
        let asked = self.request.predicate.as_deref().unwrap_or_default();
        let is_listed = |predicate: &Predicate| self.listed.facts.iter().all(|fact| fact.predicate == *predicate);
        asked.parse().ok().filter(is_listed).map_or(asked.to_owned(), |predicate| self.brain.heading(&predicate))
    }

    /// The names to offer: those of the declared predicates, and of the facts that are shown.
    fn predicate_names(&self) -> BTreeSet<String> {
        let shown = self.listed.facts.iter().map(|fact| &fact.predicate);
        self.brain.predicates().chain(shown).map(|predicate| self.brain.heading(predicate)).collect()
    }

    fn shows(&self, status: &FactStatus) -> bool {
        self.request.status.unwrap_or(FactStatus::Active) == *status
    }
}
