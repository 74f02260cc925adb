//! The settings that change how sources are read, the names that were merged, and who is on the team.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::page::Limit;
use mcp_core::web::{Fields, Page, Visit};
use mcp_core::{IdempotencyKey, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::display;
use crate::domain::time::DateOrder;
use crate::roles::CONFIGURE;
use crate::service::{Brain, CompanySettings, QuerySpeakers, Setting, Speakers, Undo, UpdateSettings};

const ANSWERS_SHOWN: u32 = 100;

/// The whole form. A field that is empty is one to go without.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Form {
    venture: Option<String>,
    /// One to a line.
    team: Option<String>,
    currency: Option<String>,
    date_order: Option<DateOrder>,
    fiscal_year_start: Option<u32>,
    /// Whether it was sent from the inbox.
    #[serde(default)]
    is_first_use: bool,
    idempotency_key: Option<IdempotencyKey>,
}

#[derive(Template)]
#[template(path = "settings.html")]
struct Content {
    settings: CompanySettings,
    /// Each merged name, and the name that it now stands for.
    merges: Vec<(String, String)>,
    speakers: Speakers,
}

pub(super) async fn show(State(brain): State<Brain>, visit: Visit) -> Result<Page> {
    visit.caller.require(CONFIGURE)?;
    let (settings, merges) = (brain.company_settings(&visit.caller).await?, brain.merged_names(&visit.caller).await?);
    let speakers = brain.query_speakers(&visit.caller, QuerySpeakers { limit: Limit::new(ANSWERS_SHOWN) }).await?;
    Ok(visit.page("Settings", &Content { settings, merges, speakers }))
}

pub(super) async fn save(State(brain): State<Brain>, visit: Visit, Fields(form): Fields<Form>) -> Result<Response> {
    let Form { venture, team, currency, date_order, fiscal_year_start, is_first_use, idempotency_key } = form;
    let fixed = brain.company_settings(&visit.caller).await?.fixed;
    // The browser does not send the fields that cannot be changed.
    let all = [Setting::Venture, Setting::Team, Setting::Currency, Setting::DateOrder, Setting::FiscalYearStart];
    let unset = all.into_iter().filter(|setting| !fixed.contains(setting)).collect();
    let team = team.map(|lines| lines.lines().map(str::to_owned).collect());
    let request = UpdateSettings {
        venture,
        team,
        currency,
        date_order,
        fiscal_year_start,
        unset,
        dry_run: false,
        idempotency_key,
    };
    let notice = match brain.update_settings(&visit.caller, request).await?.sources_to_reread {
        0 => "Saved.".to_owned(),
        count => format!("Saved. Reading {} again.", display::counted(count, "source")),
    };
    Ok(visit.redirect(if is_first_use { "" } else { "settings" }, &notice))
}

pub(super) async fn separate(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<Undo>,
) -> Result<Response> {
    let undone = brain.undo(&visit.caller, request).await?;
    Ok(visit.redirect("settings", &format!("Separated, with {}.", display::counted(undone.facts_restored, "fact"))))
}

impl CompanySettings {
    pub(super) fn is_fixed(&self, name: &str) -> bool {
        self.fixed.iter().any(|setting| setting.to_string() == name)
    }

    /// Each choice's value and words, and whether it is the one made.
    pub(super) fn date_orders(&self) -> [(&'static str, &'static str, bool); 3] {
        [
            ("", "By what each source shows", self.date_order.is_none()),
            ("day_first", "Day first: 31/01/2026", self.date_order == Some(DateOrder::DayFirst)),
            ("month_first", "Month first: 1/31/2026", self.date_order == Some(DateOrder::MonthFirst)),
        ]
    }

    pub(super) fn months(&self) -> Vec<(u32, &'static str, bool)> {
        let months = (1..=12_u8).filter_map(|number| chrono::Month::try_from(number).ok());
        let choice = |month: chrono::Month| {
            (month.number_from_month(), month.name(), month.number_from_month() == self.fiscal_year_start)
        };
        months.map(choice).collect()
    }
}
