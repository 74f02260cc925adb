//! What a person puts right: resolutions, corrections, merges and erasures.

use decision_brain::codes::{
    ALREADY_RESOLVED, CONTRADICTION_NOT_FOUND, ENTITY_NOT_FOUND, FACT_NOT_FOUND, FACT_WITHDRAWN, SOURCE_NOT_FOUND,
};
use mcp_core::codes::{ERASED, INVALID_ARGUMENT};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    keeping_a_side_supersedes_the_others_for_good,
    a_choice_between_plain_figures_leaves_a_conditional_one_standing,
    sides_that_may_stand_conflict_only_with_a_new_value,
    a_correction_outlasts_new_versions_of_its_source,
    a_merge_joins_voices_and_holds_for_later_items,
    a_forgotten_sources_words_are_nowhere_in_the_store,
    forgetting_restores_what_the_source_had_displaced,
    a_contradiction_can_be_resolved_after_its_tolerance_is_raised,
    correcting_the_speaker_leaves_a_rounded_figure_rounded,
    a_forgotten_correction_leaves_neither_its_reason_nor_its_reply,
    what_is_merged_into_the_company_is_its_own_before_and_after,
);

fn runway(name: &str, day: &str, months: u32) -> Value {
    note(name, day, &format!("We have {months} months of runway."))
}

async fn in_conflict(store: TestStore) -> (Company, Value) {
    let company = Company::open(store).await;
    company.ingest([runway("a", "2026-03-02", 18), runway("b", "2026-03-20", 9)]).await;
    let conflict = company.open_conflicts().await[0].take();
    (company, conflict)
}

async fn keeping_a_side_supersedes_the_others_for_good(store: TestStore) {
    let (company, conflict) = in_conflict(store).await;
    let keep = json!({"contradiction_id": conflict["id"], "keep": conflict["sides"][1]["facts"][0]["id"], "note": "A typing error."});
    company.refuses("resolve_contradiction", json!({"contradiction_id": Uuid::nil()}), CONTRADICTION_NOT_FOUND).await;
    company
        .refuses(
            "resolve_contradiction",
            json!({"contradiction_id": conflict["id"], "keep": Uuid::nil()}),
            INVALID_ARGUMENT,
        )
        .await;
    assert_eq!(company.rehearse("resolve_contradiction", keep.clone()).await["facts_superseded"], 1);
    company.call("resolve_contradiction", keep.clone()).await;
    company.refuses("resolve_contradiction", keep, ALREADY_RESOLVED).await;
    company.ingest([note("b", "2026-03-20", "Edited. We have 9 months of runway.")]).await;
    assert_eq!(company.numbers(json!({})).await, [18.0]);
    let all = company.list("get_contradictions", json!({})).await;
    assert_eq!(column(&all, "/resolution/note"), ["A typing error."]);
    assert_eq!(column(&all[0]["sides"], "/facts/0/status"), ["superseded", "active"]);
    assert_eq!(company.brief("What is our runway?", "2026-04-01").await["contradictions_noted"], json!([]));
}

async fn a_choice_between_plain_figures_leaves_a_conditional_one_standing(store: TestStore) {
    let company = Company::open(store).await;
    let hiring = note("c", "2026-03-01", "If we hire two engineers, runway drops to 5 months.");
    company.ingest([runway("a", "2026-03-02", 18), runway("b", "2026-03-20", 9), hiring]).await;
    let conflict = company.open_conflicts().await[0].take();
    assert!(!conflict["reason"].to_string().contains("condition"), "{}", conflict["reason"]);
    let answer = company.brief("What is our runway?", "2026-04-01").await["answer"].to_string();
    assert!(answer.contains("not settled"), "{answer}");

    let keep =
        |conflict: &Value| json!({"contradiction_id": conflict["id"], "keep": conflict["sides"][0]["facts"][0]["id"]});
    assert_eq!(company.call("resolve_contradiction", keep(&conflict)).await["still_disputed"], true);
    assert_eq!(company.numbers(json!({})).await, [9.0, 5.0]);
    let remaining = company.open_conflicts().await[0].take();
    assert_eq!(company.call("resolve_contradiction", keep(&remaining)).await["still_disputed"], false);
    assert_eq!(company.numbers(json!({})).await, [9.0]);
}

async fn sides_that_may_stand_conflict_only_with_a_new_value(store: TestStore) {
    let (company, conflict) = in_conflict(store).await;
    company.call("resolve_contradiction", json!({"contradiction_id": conflict["id"]})).await;
    company.ingest([runway("c", "2026-03-21", 9)]).await;
    assert_eq!(company.open_conflicts().await, json!([]));
    let answer = company.brief("What is our runway?", "2026-04-01").await["answer"].to_string();
    assert!(answer.contains("9 months") && answer.contains("18 months") && !answer.contains("dispute"), "{answer}");
    company.ingest([runway("d", "2026-03-22", 3)]).await;
    assert_eq!(column(&company.open_conflicts().await, "/sides/0/value/number"), [3.0]);
}

async fn a_correction_outlasts_new_versions_of_its_source(store: TestStore) {
    let (company, conflict) = in_conflict(store).await;
    let wrong = &conflict["sides"][0]["facts"][0]["id"];
    let correct = |value: Value| json!({"fact_id": wrong, "reason": "A digit was lost.", "value": value});
    company.refuses("correct_fact", json!({"fact_id": Uuid::nil(), "reason": "Wrong."}), FACT_NOT_FOUND).await;
    company.refuses("correct_fact", correct(json!({"text": "plenty"})), INVALID_ARGUMENT).await;
    company.rehearse("correct_fact", correct(json!({"number": 19}))).await;
    let right = company.call("correct_fact", correct(json!({"number": 19}))).await["fact"].take();
    company.refuses("correct_fact", correct(json!({"number": 20})), FACT_WITHDRAWN).await;
    let source = company.call("get_source", json!({"source_id": right["source_id"]})).await["text"].to_string();
    assert!(source.contains("19 months") && source.contains("A digit was lost."), "{source}");
    company
        .ingest([runway("b", "2026-03-20", 9), note("b", "2026-03-20", "Edited. We have 9 months of runway.")])
        .await;
    assert_eq!(company.numbers(json!({})).await, [19.0, 18.0]);
    assert_eq!(company.open_conflicts().await, json!([]));

    for fact in company.list("query_facts", json!({})).await.as_array().unwrap() {
        assert_eq!(
            company.call("correct_fact", json!({"fact_id": fact["id"], "reason": "Unknown."})).await["fact"],
            Value::Null
        );
    }
    assert_eq!(company.numbers(json!({"status": "retracted"})).await, [19.0, 18.0]);
    assert_eq!(company.brief("What is our runway?", "2026-04-01").await["citations"], json!([]));
}

async fn a_merge_joins_voices_and_holds_for_later_items(store: TestStore) {
    let company = Company::open(store).await;
    let says = |account, day, staff: u32| {
        mail(account, day, &format!("It is too expensive for us. We have {staff} employees."))
    };
    company.ingest([says("Acme", "2026-03-02", 200), says("Roadrunner Supply", "2026-03-03", 900)]).await;
    let id_of = async |name| company.list("query_entities", json!({"name": name})).await[0]["id"].take();
    let (keep, merge) = (id_of("acme").await, id_of("roadrunner").await);
    let request = |merge: &Value| json!({"keep_id": keep, "merge_id": merge, "reason": "Its old name."});
    company.refuses("merge_entities", request(&keep), INVALID_ARGUMENT).await;
    assert_eq!(company.rehearse("merge_entities", request(&merge)).await["open_contradictions"], 1);
    assert_eq!(
        company.call("merge_entities", request(&merge)).await["entity"]["aliases"],
        json!(["Roadrunner Supply"])
    );
    company.refuses("merge_entities", request(&merge), ENTITY_NOT_FOUND).await;
    company.ingest([says("ROADRUNNER SUPPLY LTD", "2026-03-04", 900)]).await;
    let objections = company.list("query_signals", json!({"type": "objection"})).await;
    assert_eq!([column(&objections, "/voices"), column(&objections, "/fact_count")], [[1], [3]]);
    assert_eq!(column(&company.open_conflicts().await, "/subject"), ["Acme"]);
    assert_eq!(company.numbers(json!({"subject": "Roadrunner Supply"})).await, [900.0, 900.0, 200.0]);
}

async fn a_forgotten_sources_words_are_nowhere_in_the_store(store: TestStore) {
    const SECRETS: [&str; 6] = ["zanzibar", "quokka", "xylophon", "marmalad", "vexillum", "73519.46"];
    let company = Company::open(store).await;
    // Enough other text that the index has settled into segments.
    company
        .ingest((0..120).map(|number| note(&format!("filler {number}"), "2026-01-01", "A note on the office.")))
        .await;
    company
        .ingest([runway("kept", "2026-03-01", 18), mail("Birch", "2026-03-01", "It is too expensive for us.")])
        .await;
    let secret = |version: &str| {
        let body = format!(
            "We have 9 months of runway, says the {version}.\n\n| Metric | March 2026 |\n| - | - |\n| Vexillum | 73519.46 |"
        );
        let objection = json!({"subject": "Quokka Ltd", "subject_type": "company", "predicate": "objection:price", "account": "Quokka Ltd",
            "value": {"text": version}, "verbatim_quote": format!("says the {version}")});
        json!({"source_type": "doc", "source_ref": "zanzibar.md", "valid_at": "2026-04-02", "body": body, "facts": [objection]})
    };
    company.ingest([secret("xylophone")]).await;
    let keyed = json!({"items": [secret("marmalade")], "idempotency_key": "k"});
    let source_id = company.call("ingest_items", keyed.clone()).await["results"][0]["source_id"].take();
    let asking = json!({"question": "Which objection do we hear most?", "idempotency_key": "k"});
    company.call("ask", asking.clone()).await;
    let decision = company.approve("What is our runway?", "Hire two engineers").await;
    let row = company.list("query_facts", json!({"predicate": "metric:vexillum"})).await[0]["id"].take();
    let correcting = json!({"fact_id": row, "reason": "It was February.", "period": "2026-02", "idempotency_key": "k"});
    company.call("correct_fact", correcting.clone()).await;
    let id_of = async |name| company.list("query_entities", json!({"name": name})).await[0]["id"].take();
    let merging = json!({"keep_id": id_of("birch").await, "merge_id": id_of("quokka").await, "reason": "Birch bought Quokka.", "idempotency_key": "k"});
    company.call("merge_entities", merging.clone()).await;
    let traces = async || {
        let mut held = company.rows().await.concat();
        for file in std::fs::read_dir(company.store.folder()).unwrap() {
            held += &String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap());
        }
        let held = held.to_lowercase();
        Vec::from_iter(SECRETS.into_iter().filter(|secret| held.contains(secret)))
    };
    assert_eq!(traces().await, SECRETS);

    let forget = json!({"source_id": source_id, "reason": "They asked us to."});
    assert_eq!(company.rehearse("forget_source", forget.clone()).await["sources_erased"], 3);
    assert_eq!(company.call("forget_source", forget.clone()).await["briefs_redacted"], 2);
    assert_eq!(traces().await, [""; 0]);
    for (tool, request) in
        [("ingest_items", keyed), ("ask", asking), ("correct_fact", correcting), ("merge_entities", merging)]
    {
        company.refuses(tool, request, ERASED).await;
    }
    company.refuses("forget_source", forget, SOURCE_NOT_FOUND).await;
    for tool in ["get_source", "query_facts"] {
        company.refuses(tool, json!({"source_id": source_id}), SOURCE_NOT_FOUND).await;
    }
    let decision = company.decision(&decision).await;
    assert_eq!(column(&decision["review_reasons"], "/kind"), ["forgotten"]);
    assert_eq!(column(&decision["brief"]["citations"], "/source_ref"), ["kept"]);
    assert_eq!(company.open_conflicts().await, json!([]));
}

async fn forgetting_restores_what_the_source_had_displaced(store: TestStore) {
    let company = Company::open(store).await;
    let results = company.ingest([runway("a", "2026-01-02", 18), runway("b", "2026-06-01", 9)]).await;
    assert_eq!(company.numbers(json!({})).await, [9.0]);
    company.call("forget_source", json!({"source_id": results[1]["source_id"], "reason": "Not ours."})).await;
    assert_eq!(company.numbers(json!({})).await, [18.0]);
    assert_eq!(column(&company.list("query_signals", json!({})).await, "/value/number"), [18.0]);
}

async fn a_contradiction_can_be_resolved_after_its_tolerance_is_raised(store: TestStore) {
    let (_, conflict) = in_conflict(store.clone()).await;
    let vocabulary = store.folder().join("predicates.toml");
    std::fs::write(&vocabulary, "[predicates.'runway:months']\ntolerance = 0.6").unwrap();
    let company = Company::with(store, |settings| settings.vocabulary = Some(vocabulary)).await;
    assert_eq!(company.open_conflicts().await, json!([conflict]));
    let keep = json!({"contradiction_id": conflict["id"], "keep": conflict["sides"][0]["facts"][0]["id"]});
    company.call("resolve_contradiction", keep).await;
    assert_eq!(company.numbers(json!({})).await, [9.0]);
    assert_eq!(column(&company.list("get_contradictions", json!({})).await, "/resolution/resolved_by"), ["owner"]);
}

async fn correcting_the_speaker_leaves_a_rounded_figure_rounded(store: TestStore) {
    let company = Company::open(store).await;
    let revenue = |day, sum| note(day, day, &format!("Revenue was {sum} in February 2026."));
    company.ingest([revenue("2026-03-02", "$69,232.40"), revenue("2026-03-03", "$69k")]).await;
    let rounded = company.list("query_facts", json!({})).await[0]["id"].take();
    let request = json!({"fact_id": rounded, "reason": "Ann said it.", "subject": "we", "speaker": "Ann Lee"});
    let right = company.call("correct_fact", request).await["fact"].take();
    assert_eq!(right["verbatim_quote"], "The right revenue for 2026-02 is $69,000.");
    assert_eq!(company.open_conflicts().await, json!([]));
}

async fn a_forgotten_correction_leaves_neither_its_reason_nor_its_reply(store: TestStore) {
    let (company, conflict) = in_conflict(store).await;
    let wrong = &conflict["sides"][0]["facts"][0]["id"];
    let request =
        json!({"fact_id": wrong, "reason": "Zanzibar knows.", "value": {"number": 19}, "idempotency_key": "k"});
    let correction = company.call("correct_fact", request.clone()).await["fact"]["source_id"].take();
    company.call("forget_source", json!({"source_id": correction, "reason": "Private."})).await;
    assert!(!company.rows().await.concat().contains("Zanzibar"));
    company.refuses("correct_fact", request, ERASED).await;
}

async fn what_is_merged_into_the_company_is_its_own_before_and_after(store: TestStore) {
    let company = Company::open(store).await;
    let says = |day| mail("Weft Labs", day, "It is too expensive for us.");
    company.ingest([runway("a", "2026-03-02", 18), says("2026-03-02")]).await;
    let id_of = async |name| company.list("query_entities", json!({"name": name})).await[0]["id"].take();
    let request = json!({"keep_id": id_of("loom").await, "merge_id": id_of("weft").await, "reason": "Our old name."});
    company.call("merge_entities", request).await;
    company.ingest([says("2026-03-03")]).await;
    let facts = company.list("query_facts", json!({"predicate": "objection"})).await;
    assert_eq!(column(&facts, "/subject_type"), ["venture"; 2]);
    assert_eq!(column(&facts, "/account"), [Value::Null, Value::Null]);
}
