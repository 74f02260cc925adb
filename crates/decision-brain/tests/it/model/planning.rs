//! A model chooses the operands of a question that the rules cannot place, and code runs its plan.

use decision_brain::{Ask, Author, Brain, Brief, Caller, IngestItems, Item, QueryTables, SourceType};
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use super::{ROUTES, Reply, Route, StandIn, config};
use crate::instruments::REPORT;

const QUESTION: &str = "How much did the Baltic office's costs change from 2024 to 2025?";

/// A store with one report, and that table's id.
async fn with_report() -> (TestStore, String) {
    let (store, owner) = (TestStore::sqlite(), Caller::owner());
    let brain = Brain::open(config(&store)).await.unwrap();
    brain
        .ingest_items(&owner, IngestItems::new([Item::new(SourceType::Doc, "report.md", REPORT).dated("2026-02-01")]))
        .await
        .unwrap();
    let id = brain.query_tables(&owner, QueryTables::default()).await.unwrap().tables.remove(0).table_id;
    (store, id)
}

async fn ask(brain: &Brain, question: &str) -> Brief {
    brain.ask(&Caller::owner(), Ask::new(question).as_of("2026-03-01")).await.unwrap().brief
}

fn tallinn(id: &str) -> Value {
    json!(
        ["2025", "2024"]
            .map(|period| json!({"table": id, "label": "Tallinn", "period": period, "column": null, "where": null}))
    )
}

fn prose(answer: &str) -> Reply {
    Reply::Whole(json!({"answer": answer, "recommendation": "Ask the office why."}))
}

#[tokio::test]
async fn the_models_plan_is_run_and_the_brief_says_who_chose_the_operands() {
    let (store, id) = with_report().await;
    assert_eq!(ask(&Brain::open(config(&store)).await.unwrap(), QUESTION).await.figure, None);
    for &route in ROUTES {
        let plan = Reply::Whole(json!({"operands": tallinn(&id), "operation": "difference", "formula": null}));
        let model = StandIn::start(route, [plan, prose("They fell by $15,000, from $75,000 to $60,000 [1].")]).await;
        let brief = ask(&model.brain(&store).await, QUESTION).await;
        assert_eq!(
            (brief.figure.as_ref().map(|figure| figure.number), brief.worded_by),
            (Some(-15_000.0), Author::Model),
            "{route:?} {brief:?}"
        );
        assert!(brief.citations[0].quote.contains("Tallinn") && model.prompts()[0].contains(&id));
        assert!(
            brief.answer.contains("**Working.**") && brief.answer.contains("A language model chose the operands"),
            "{}",
            brief.answer
        );
    }
}

#[tokio::test]
async fn a_bad_plan_changes_nothing() {
    let (store, id) = with_report().await;
    let unaided = ask(&Brain::open(config(&store)).await.unwrap(), QUESTION).await;
    for plan in [
        Reply::Whole(json!({"operands": []})),
        Reply::Whole(json!({"operands": [{"table": id, "label": "Riga", "period": "2025"}]})),
        Reply::Whole(json!({"operands": [{"label": "Tallinn", "period": "2025"}]})),
        Reply::Whole(json!({"operands": tallinn(&id), "formula": "a - b + 7000"})),
        Reply::Whole(json!({"operands": tallinn(&id)})),
        Reply::Whole(json!({"answer": 15000})),
        Reply::Denied,
    ] {
        let model = StandIn::start(Route::OpenAi, [plan.clone()]).await;
        let mut brief = ask(&model.brain(&store).await, QUESTION).await;
        brief.model_failure = None;
        assert_eq!(brief, unaided, "{plan:?}");
    }
}

#[tokio::test]
async fn wording_must_give_the_computed_figure_as_it_is() {
    let (store, _) = with_report().await;
    for (answer, is_taken) in [
        ("Tallinn's costs fell 20% [1].", true),
        ("The change was -20%, to $60,000 [1].", true),
        ("Tallinn's costs rose 20% [1].", false),
        ("Tallinn's costs fell 25% [1].", false),
        ("Tallinn's costs fell to $60,000 [1].", false),
    ] {
        let model = StandIn::start(Route::OpenAi, [prose(answer), prose(answer)]).await;
        let brief =
            ask(&model.brain(&store).await, "What was the percentage change in Tallinn's costs from 2024 to 2025?")
                .await;
        assert_eq!(
            (brief.figure.unwrap().number, brief.worded_by == Author::Model),
            (-20.0, is_taken),
            "{answer}: {:?}",
            brief.model_failure
        );
    }
}
