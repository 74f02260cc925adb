//! A model proposes facts.

use decision_brain::{
    Brain, Caller, CancellationToken, Fact, IngestItems, Item, ItemResult, ItemStatus, QueryFacts, SourceType,
};
use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, eventually, run};
use serde_json::{Value, json};

use super::{ROUTES, Reply, Route, StandIn};

/// The rules read the first sentence, and only a model the second.
const TEXT: &str = "We have 18 months of runway. Die Kasse zählt 900000 EUR, sagt Ann.";

on_both_back_ends!(a_long_source_is_taken_up_where_the_model_stopped);

fn cash(number: u32, quote: &str) -> Value {
    json!({
        "verbatim_quote": quote, "subject": "we", "subject_type": "venture", "predicate": "metric:cash",
        "value": { "number": number, "max": null, "unit": "EUR" }, "modality": "actual", "condition": null,
        "period": null, "evidence_tier": 3, "speaker": null, "account": null,
    })
}

fn with(mut fact: Value, changes: Value) -> Value {
    fact.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fact
}

fn facts(facts: impl IntoIterator<Item = Value>) -> Reply {
    Reply::Whole(json!({ "facts": Vec::from_iter(facts) }))
}

fn true_cash() -> Value {
    cash(900_000, "Die Kasse zählt 900000 EUR")
}

fn request(text: &str) -> IngestItems {
    IngestItems::new([Item::new(SourceType::Note, "note", text).dated("2026-03-02")])
}

async fn ingest(brain: &Brain, text: &str) -> ItemResult {
    brain.ingest_items(&Caller::owner(), request(text)).await.unwrap().results.remove(0)
}

async fn stored(brain: &Brain) -> Vec<Fact> {
    let mut facts = brain.query_facts(&Caller::owner(), QueryFacts::default()).await.unwrap().facts;
    facts.sort_by_key(|fact| fact.span);
    facts
}

async fn values(brain: &Brain) -> Vec<String> {
    stored(brain).await.iter().map(|fact| fact.value.to_string()).collect()
}

#[tokio::test]
async fn what_a_model_proposes_is_kept_only_if_the_source_states_it() {
    for &route in ROUTES {
        let runway =
            json!({ "predicate": "runway:months", "value": { "number": 18, "unit": "months" }, "period": "2026-03" });
        let proposals = [
            with(true_cash(), json!({ "speaker": "Ann", "account": "Globex" })),
            with(cash(0, "18 months of runway"), runway),
            cash(950_000, "Die Kasse zählt 900000 EUR"),
            cash(5, "The till holds 5 EUR"),
            with(true_cash(), json!({ "subject": "Initech", "subject_type": "company" })),
            with(true_cash(), json!({ "predicate": "weather:today" })),
            json!({ "value": "plenty" }),
        ];
        let (store, model) = (TestStore::sqlite(), StandIn::start(route, [facts(proposals)]).await);
        let brain = model.brain(&store).await;
        let result = ingest(&brain, TEXT).await;
        assert!(result.model_facts.as_ref().unwrap().reasons[0].contains("does not state 950000"));
        let counts = result.model_facts.map(|counts| (counts.proposed, counts.rejected));
        assert_eq!((result.facts_added, counts, result.model_failure), (2, Some((7, 5)), None), "{route:?}");
        assert_eq!(values(&brain).await, ["18 months", "€900,000"]);
        let cash = stored(&brain).await.remove(1);
        assert_eq!((cash.span.start, cash.speaker.as_deref(), cash.account), (29, Some("Ann"), None));

        assert_eq!(ingest(&brain, TEXT).await.facts_added, 0);
        let prompts = model.prompts();
        assert!(
            prompts.len() == 1
                && [TEXT, "Tern", "2026-03-02", "runway:months"].iter().all(|it| prompts[0].contains(it))
        );
    }
}

#[tokio::test]
async fn a_failure_is_never_taken_for_no_facts_and_sending_the_item_again_finishes_it() {
    for &route in ROUTES {
        let replies = [Reply::CutOff, Reply::Whole(json!({ "note": "none" })), Reply::Denied, facts([true_cash()])];
        let (store, model) = (TestStore::sqlite(), StandIn::start(route, replies).await);
        let brain = model.brain(&store).await;
        let first = ingest(&brain, TEXT).await;
        assert!(first.status == ItemStatus::Ingested && first.model_failure.is_some(), "{route:?} {first:?}");
        assert!(ingest(&brain, TEXT).await.model_failure.unwrap().contains("missing field `facts`"));
        assert!(ingest(&brain, TEXT).await.model_failure.unwrap().contains("no such key"));
        assert_eq!(values(&brain).await, ["18 months"]);
        let last = ingest(&brain, TEXT).await;
        assert_eq!((last.status, last.facts_added, last.model_failure), (ItemStatus::Duplicate, 1, None));
    }
}

#[tokio::test]
async fn a_busy_api_is_asked_again() {
    for route in [Route::Anthropic, Route::OpenAi] {
        let (store, model) = (TestStore::sqlite(), StandIn::start(route, [Reply::Busy, facts([true_cash()])]).await);
        let result = ingest(&model.brain(&store).await, TEXT).await;
        assert_eq!((result.facts_added, result.model_failure), (2, None));
    }
}

async fn a_long_source_is_taken_up_where_the_model_stopped(store: TestStore) {
    let text =
        format!("Die Kasse zählt 7 EUR.\n\n# Später\n\n{}Die Kasse zählt 7 EUR.", "Ein Satz ohne Zahl. ".repeat(300));
    let later = with(cash(7, "Die Kasse zählt 7 EUR"), json!({ "period": "2026-02" }));
    let model = StandIn::start(Route::OpenAi, [facts([]), Reply::Denied, facts([later])]).await;
    let brain = model.brain(&store).await;
    assert!(ingest(&brain, &text).await.model_failure.is_some());
    assert_eq!(ingest(&brain, &text).await.model_failure, None);
    let prompts = model.prompts();
    assert!(prompts.len() == 3 && prompts[1] == prompts[2] && prompts[2].contains("# Später"));
    assert_eq!(
        stored(&brain).await.pop().unwrap().span.end,
        text.chars().count() - 1,
        "the quote is where it was read"
    );
}

#[tokio::test]
async fn a_stretch_whose_reply_is_cut_off_is_asked_about_in_halves() {
    let text = format!("{}{TEXT}", "Ein Satz ohne Zahl. ".repeat(70));
    let (store, model) =
        (TestStore::sqlite(), StandIn::start(Route::Anthropic, [Reply::CutOff, facts([]), facts([true_cash()])]).await);
    let result = ingest(&model.brain(&store).await, &text).await;
    assert_eq!((result.facts_added, result.model_failure), (2, None));
    assert_eq!(model.prompts().iter().map(|prompt| prompt.contains("Kasse")).collect::<Vec<_>>(), [true, false, true]);
}

#[tokio::test]
async fn a_model_that_is_down_is_not_asked_about_every_item() {
    let (store, model) = (TestStore::sqlite(), StandIn::start(Route::OpenAi, []).await);
    let items = (0..30).map(|index| Item::new(SourceType::Note, format!("note-{index}"), "Words."));
    let outcome = model.brain(&store).await.ingest_items(&Caller::owner(), IngestItems::new(items)).await.unwrap();
    assert!(outcome.ingested == 30 && outcome.results.iter().all(|result| result.model_failure.is_some()));
    assert!(model.prompts().len() < 10);
}

#[tokio::test]
async fn a_dry_run_asks_no_model_and_a_caller_who_gives_up_loses_nothing() {
    let (store, model) = (TestStore::sqlite(), StandIn::start(Route::OpenAi, [Reply::Silence]).await);
    let (brain, mut trial) = (model.brain(&store).await, request(TEXT));
    trial.dry_run = true;
    brain.ingest_items(&Caller::owner(), trial).await.unwrap();
    assert!(model.prompts().is_empty());

    let patience = CancellationToken::new();
    let caller = Caller::owner().cancelled_by(patience.clone());
    let give_up = async {
        eventually("the question", async || model.prompts().pop()).await;
        patience.cancel();
    };
    let (outcome, ()) = tokio::join!(brain.ingest_items(&caller, request(TEXT)), give_up);
    assert!(outcome.unwrap().results[0].model_failure.is_some());
    assert_eq!(values(&brain).await, ["18 months"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_says_that_the_model_failed_and_can_be_run_again() {
    let (store, model) =
        (TestStore::sqlite(), StandIn::start(Route::Anthropic, [Reply::Denied, facts([true_cash()])]).await);
    std::fs::write(store.folder().join("config.toml"), format!("embeddings = 'off'\n[model]\n{}", model.settings))
        .unwrap();
    std::fs::write(store.folder().join("note.md"), TEXT).unwrap();
    let brain = |arguments: &[&str]| {
        run(store.command(env!("CARGO_BIN_EXE_decision-brain")).args(["--config", "config.toml"]).args(arguments))
    };
    let first = brain(&["ingest", "note.md"]);
    assert!(first.code == 75 && first.stderr.contains("no such key"), "{first:?}");
    assert_eq!(brain(&["ingest", "note.md", "--json"]).success().json()["facts_added"], 1);
    assert!(brain(&["doctor"]).stdout.contains("stand-in"));
}
