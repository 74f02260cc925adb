//! `demo`: a month at a sample company, with three questions, a contradiction, and a decision that it shakes.

use std::process::ExitCode;

use mcp_core::cli::{DemoStore, output};
use mcp_core::{Caller, Error, Result};
use serde::Deserialize;
use serde_json::json;

use super::{Invocation, show};
use crate::{Ask, Brain, Config, Embeddings, HumanDecision, IngestItems, Item, LogDecision, Settings};

const QUESTIONS: [&str; 3] = [
    "Which objection is costing us deals?",
    "Is our ICP mid-market or enterprise?",
    "What runway can I defend to investors?",
];

/// The day, early in the month, on which the sample's founder decides something.
const DECISION_DAY: &str = "2026-11-05";

const NEXT_STEPS: &str = "
No model was used: rules found the facts and wrote the briefs. For your own company:

    decision-brain ingest ~/notes --venture \"Your Company\"
    decision-brain ask \"What is our runway?\"";

#[derive(Deserialize)]
struct Company {
    venture: String,
    team: Vec<String>,
    last_day: String,
    items: Vec<Item>,
}

pub(super) async fn run(context: &Invocation) -> Result<ExitCode> {
    let company: Company = toml::from_str(include_str!("../../../sample/company.toml")).map_err(Error::internal)?;
    let store = DemoStore::new(context)?;
    let (venture, team) = (Some(company.venture.clone()), company.team.clone());
    let settings = Settings { venture, team, embeddings: Embeddings::Off, ..Settings::default() };
    let brain = Brain::open(Config::new(store.location()).with_settings(settings)).await?;
    let ended = replay_month(&brain, company, context.json()).await;
    brain.close().await;
    ended.map(|()| ExitCode::SUCCESS)
}

async fn replay_month(brain: &Brain, company: Company, as_json: bool) -> Result<()> {
    let (owner, count) = (Caller::owner(), company.items.len());
    let (early, late): (Vec<_>, Vec<_>) =
        company.items.into_iter().partition(|item| item.valid_at.as_deref() < Some(DECISION_DAY));
    brain.ingest_items(&owner, IngestItems::new(early)).await?;
    let proposal =
        Ask::new("What is our runway?").proposing("Put off fundraising until the autumn").as_of(DECISION_DAY);
    // The keys keep a second run on the same store from deciding twice.
    if let Some(id) = brain.ask(&owner, Ask { idempotency_key: Some("demo".into()), ..proposal }).await?.decision_id {
        let approval =
            LogDecision { idempotency_key: Some("demo".into()), ..LogDecision::new(id, HumanDecision::Approved) };
        brain.log_decision(&owner, approval).await?;
    }
    brain.ingest_items(&owner, IngestItems::new(late)).await?;
    let mut briefs = Vec::new();
    for question in QUESTIONS {
        briefs
            .push(brain.ask(&owner, Ask { dry_run: true, ..Ask::new(question).as_of(&company.last_day) }).await?.brief);
    }
    let inbox = brain.inbox(&owner).await?;
    if as_json {
        output::json(&json!({ "briefs": briefs, "inbox": inbox }));
        return Ok(());
    }
    let (venture, today) = (company.venture, company.last_day);
    show::paragraph(
        "",
        &format!(
            "{venture} is an invented start-up. The brain has read {count} of its calls, mails and notes, and it is {today}."
        ),
    );
    for brief in &briefs {
        output::line(format_args!("\n$ decision-brain ask \"{}\"\n", brief.question));
        show::brief(brief);
    }
    output::line("\n$ decision-brain review\n");
    show::inbox(&inbox);
    output::line(NEXT_STEPS);
    Ok(())
}
