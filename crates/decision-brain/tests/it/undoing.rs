//! A person takes back a ruling, a correction or a merge, and gives a source its date.

use decision_brain::codes::{
    CONTRADICTION_NOT_FOUND, FACT_NOT_FOUND, INVALID_ARGUMENT, NOTHING_TO_UNDO, SOURCE_NOT_FOUND,
};
use decision_brain::{Caller, roles};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    a_ruling_is_taken_back,
    erasing_the_winner_lets_the_others_stand_again,
    a_correction_is_the_correctors_and_is_taken_back,
    erasing_a_correction_lets_its_fact_stand_again,
    a_merge_is_taken_back_with_what_came_after_it,
    a_merge_into_the_company_is_taken_back,
    an_undated_source_gives_way_until_it_is_given_a_date,
    an_answer_says_before_it_is_signed_that_its_evidence_has_changed,
    the_inbox_counts_each_thing_once_for_whoever_can_act_on_it,
    facts_are_found_by_the_names_that_pages_show,
);

fn runway(name: &str, day: &str, months: u32) -> Value {
    note(name, day, &format!("We have {months} months of runway."))
}

/// All that follows from the facts, without the ids of contradictions and entities.
async fn state(company: &Company) -> [Value; 4] {
    let entities = company.list("query_entities", json!({})).await;
    let mut names: Vec<_> =
        entities.as_array().unwrap().iter().map(|it| format!("{} {}", it["name"], it["aliases"])).collect();
    names.sort();
    let sides = column(&company.list("get_contradictions", json!({})).await, "/sides");
    [
        company.list("query_facts", json!({})).await,
        company.list("query_signals", json!({})).await,
        sides.into(),
        names.into(),
    ]
}

async fn id_of(company: &Company, name: &str) -> Value {
    company.list("query_entities", json!({"name": name})).await[0]["id"].take()
}

async fn a_ruling_is_taken_back(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([runway("a", "2026-03-02", 18), runway("b", "2026-03-20", 9)]).await;
    let (conflict, decision) =
        (company.open_conflicts().await[0].take(), company.approve("What is our runway?", "Hire").await);
    let (before, undo) = (state(&company).await, json!({"contradiction_id": conflict["id"]}));
    company.refuses("undo", undo.clone(), NOTHING_TO_UNDO).await;
    company.refuses("undo", json!({"contradiction_id": Uuid::nil()}), CONTRADICTION_NOT_FOUND).await;
    company.refuses("undo", json!({}), INVALID_ARGUMENT).await;
    for (keep, restored) in [(&conflict["sides"][1]["facts"][0]["id"], 1), (&Value::Null, 0)] {
        company.call("resolve_contradiction", json!({"contradiction_id": conflict["id"], "keep": keep})).await;
        assert_eq!(company.decision(&decision).await["needs_review"], restored == 1);
        assert_eq!(company.rehearse("undo", undo.clone()).await["facts_restored"], restored);
        assert_eq!(company.call("undo", undo.clone()).await["contradiction_id"], conflict["id"]);
        assert_eq!(state(&company).await, before);
        assert_eq!(company.decision(&decision).await["needs_review"], false);
    }
    company.ingest([note("b", "2026-03-20", "Edited. We have 9 months of runway.")]).await;
    assert_eq!(company.numbers(json!({})).await, [9.0, 18.0]);
}

async fn erasing_the_winner_lets_the_others_stand_again(store: TestStore) {
    let company = Company::open(store).await;
    let results = company
        .ingest([runway("a", "2026-03-02", 18), runway("b", "2026-03-10", 9), runway("c", "2026-03-20", 3)])
        .await;
    let conflict = company.open_conflicts().await[0].take();
    let keep = json!({"contradiction_id": conflict["id"], "keep": conflict["sides"][2]["facts"][0]["id"]});
    company.call("resolve_contradiction", keep).await;
    let forget = |index: usize| json!({"source_id": results[index]["source_id"], "reason": "Not ours."});
    assert_eq!(company.numbers(json!({})).await, [18.0]);
    company.call("forget_source", forget(0)).await;
    assert_eq!(company.numbers(json!({})).await, [3.0, 9.0]);
    assert_eq!(column(&company.list("get_contradictions", json!({})).await, "/resolution"), [Value::Null]);
    company.call("forget_source", forget(2)).await;
    assert_eq!(company.list("get_contradictions", json!({})).await, json!([]));
}

async fn a_correction_is_the_correctors_and_is_taken_back(store: TestStore) {
    let company = Company::open(store).await;
    let body = "Ann Lee: We have 18 months of runway.";
    company
        .ingest([json!({"source_type": "call", "source_ref": "call", "valid_at": "2026-03-02", "body": body})])
        .await;
    let before = state(&company).await;
    let wrong = &before[0][0]["id"];
    company.refuses("undo", json!({"fact_id": wrong}), NOTHING_TO_UNDO).await;
    company.refuses("undo", json!({"fact_id": Uuid::nil()}), FACT_NOT_FOUND).await;
    let correct = async |id: &Value, months: u32| {
        let request = json!({"fact_id": id, "reason": "Zanzibar says so.", "value": {"number": months}});
        company.tools.call(&Caller::named("Bo", roles::OWNER), "correct_fact", request).await.unwrap()["fact"].take()
    };

    let right = correct(wrong, 16).await;
    assert_eq!([&right["speaker"], &right["corrected_by"]], ["Bo", "Bo"]);
    let answer = company.brief("What is our runway?", "2026-03-10").await["answer"].to_string();
    assert!(answer.contains("by Bo") && !answer.contains("Ann Lee"), "{answer}");
    let decision = company.approve("What is our runway?", "Hire").await;
    company.rehearse("undo", json!({"fact_id": right["id"]})).await;
    assert_eq!(company.call("undo", json!({"fact_id": right["id"]})).await["fact_id"], *wrong);
    assert_eq!(state(&company).await, before);
    assert_eq!(company.list("query_sources", json!({"query": "Zanzibar"})).await, json!([]));
    assert!(company.decision(&decision).await["review_reasons"][0]["reason"].to_string().contains("taken back"));

    // Taking the first of two back takes the second with it.
    let second = correct(&correct(wrong, 15).await["id"], 14).await;
    company.call("undo", json!({"fact_id": second["id"]})).await;
    assert_eq!(company.numbers(json!({})).await, [15.0]);
    correct(&company.list("query_facts", json!({})).await[0]["id"], 14).await;
    company.call("undo", json!({"fact_id": wrong})).await;
    assert_eq!(state(&company).await, before);

    company.call("correct_fact", json!({"fact_id": wrong, "reason": "Unknown."})).await;
    company.call("undo", json!({"fact_id": wrong})).await;
    assert_eq!(state(&company).await, before);
}

async fn erasing_a_correction_lets_its_fact_stand_again(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([runway("a", "2026-03-02", 18)]).await;
    let wrong = company.list("query_facts", json!({})).await[0]["id"].take();
    let right =
        company.call("correct_fact", json!({"fact_id": wrong, "reason": "A slip.", "value": {"number": 16}})).await;
    company.call("forget_source", json!({"source_id": right["fact"]["source_id"], "reason": "No slip."})).await;
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/id"), [wrong]);
}

async fn a_merge_is_taken_back_with_what_came_after_it(store: TestStore) {
    let says = |account, day, staff: u32| {
        mail(account, day, &format!("It is too expensive for us. We have {staff} employees."))
    };
    let first = [says("Acme", "2026-03-02", 200), says("Birch", "2026-03-03", 900), says("Cedar", "2026-03-04", 900)];
    let company = Company::open(store).await;
    company.ingest(first).await;
    let merge = async |keep, merge| {
        let (keep, merge) = (id_of(&company, keep).await, id_of(&company, merge).await);
        company.call("merge_entities", json!({"keep_id": keep, "merge_id": merge, "reason": "One firm."})).await;
    };
    merge("birch", "cedar").await;
    merge("acme", "birch").await;
    company.ingest([says("Cedar", "2026-03-05", 900)]).await;
    let conflict = company.open_conflicts().await[0].take();
    let keep = json!({"contradiction_id": conflict["id"], "keep": conflict["sides"][1]["facts"][0]["id"]});
    company.call("resolve_contradiction", keep).await;
    assert_eq!(company.numbers(json!({})).await, [200.0]);

    company.refuses("undo", json!({"merged_name": "Acme"}), NOTHING_TO_UNDO).await;
    company.rehearse("undo", json!({"merged_name": "BIRCH"})).await;
    assert_eq!(company.call("undo", json!({"merged_name": "BIRCH"})).await["facts_restored"], 6);
    let voices = async || company.list("query_signals", json!({"type": "objection"})).await[0]["voices"].take();
    assert_eq!(voices().await, 2);
    assert_eq!(company.numbers(json!({"subject": "Birch"})).await, [900.0; 3]);
    assert_eq!(company.list("get_contradictions", json!({})).await, json!([]));
    assert_eq!(company.call("undo", json!({"merged_name": "Cedar"})).await["facts_restored"], 4);
    company.ingest([says("Cedar", "2026-03-06", 900)]).await;
    assert_eq!(voices().await, 3);
    assert_eq!(company.numbers(json!({"subject": "Cedar"})).await, [900.0; 3]);
}

async fn a_merge_into_the_company_is_taken_back(store: TestStore) {
    let company = Company::open(store).await;
    company
        .ingest([runway("a", "2026-03-02", 18), mail("Weft Labs", "2026-03-02", "It is too expensive for us.")])
        .await;
    let before = state(&company).await;
    let (keep, merge) = (id_of(&company, "loom").await, id_of(&company, "weft").await);
    company.call("merge_entities", json!({"keep_id": keep, "merge_id": merge, "reason": "Our old name."})).await;
    company.call("undo", json!({"merged_name": "Weft Labs"})).await;
    assert_eq!(state(&company).await, before);
}

async fn an_undated_source_gives_way_until_it_is_given_a_date(store: TestStore) {
    let company = Company::open(store).await;
    let undated = |body: &str| json!({"source_type": "note", "source_ref": "old.md", "body": body});
    let old = "We have 30 months of runway. Our MRR is $5,000. The office is in Lisbon.";
    let dated = note("new.md", "2026-03-02", "We have 9 months of runway. MRR was $42,000 in February 2026.");
    let results = company.ingest([dated, undated(old)]).await;
    assert_eq!(column(&results, "/undated"), [Value::Null, json!(true)]);
    let ask =
        async |question| company.call("ask", json!({"question": question, "dry_run": true})).await["brief"].take();
    for question in ["What is our runway?", "What is our MRR?"] {
        assert_eq!(ask(question).await["citations"][0]["source_ref"], "new.md", "{question}");
    }
    let answer = ask("What is our runway?").await["answer"].to_string();
    assert!(answer.contains("old.md has no date") && !answer.contains("today"), "{answer}");
    assert_eq!(ask("Where is the office?").await["citations"][0]["undated"], true);

    let date = |id: &Value, day| json!({"source_id": id, "valid_at": day});
    let id = &results[1]["source_id"];
    company.refuses("date_source", date(id, "lately"), INVALID_ARGUMENT).await;
    company.refuses("date_source", date(&json!(Uuid::nil()), "2025-01-05"), SOURCE_NOT_FOUND).await;
    company.rehearse("date_source", date(id, "2025-01-05")).await;
    company.call("date_source", date(id, "2025-01-05")).await;
    assert_eq!(company.ingest([undated(old)]).await[0]["status"], "duplicate");
    assert_eq!(company.ingest([undated(&format!("Edited. {old}"))]).await[0]["undated"], Value::Null);
    assert_eq!(company.numbers(json!({"predicate": "runway"})).await, [9.0]);
    assert_eq!(company.open_conflicts().await, json!([]));
    company.refuses("date_source", date(id, "2025-01-06"), INVALID_ARGUMENT).await;
}

async fn an_answer_says_before_it_is_signed_that_its_evidence_has_changed(store: TestStore) {
    let company = Company::open(store).await;
    let text = |months: u32, city: &str| {
        note("a", "2026-03-02", &format!("We have {months} months of runway.\n\nThe office is in {city}."))
    };
    company.ingest([text(18, "Lisbon")]).await;
    let mut approvals = Vec::new();
    for question in ["What is our runway?", "Where is the office?"] {
        let id = company.call("ask", json!({"question": question})).await["decision_id"].take();
        approvals.push(json!({"decision_id": id, "human_decision": "approved"}));
        assert_eq!(company.rehearse("log_decision", approvals.last().unwrap().clone()).await["needs_review"], false);
    }
    company.ingest([text(9, "Porto")]).await;
    for approval in approvals {
        assert_eq!(
            column(&company.decision(&approval["decision_id"]).await["review_reasons"], "/kind"),
            ["superseded"]
        );
        assert_eq!(company.rehearse("log_decision", approval).await["needs_review"], true);
    }
}

async fn the_inbox_counts_each_thing_once_for_whoever_can_act_on_it(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([runway("a", "2026-03-02", 18)]).await;
    let decided = company.approve("What is our runway?", "Hire").await;
    company.call("ask", json!({"question": "What is our runway?", "proposal": "Move"})).await;
    company.ingest([runway("b", "2026-03-20", 9)]).await;
    let inbox = async |role| company.tools.server().inbox(&Caller::with_role(role)).await.unwrap();
    let owners = inbox(roles::OWNER).await;
    assert_eq!((owners.waiting, owners.pending.decisions.len(), owners.needs_review.decisions.len()), (3, 1, 2));
    assert_eq!(inbox(roles::ANALYST).await.waiting, 0);

    let outcome = |keep_review| json!({"decision_id": decided, "kind": "outcome", "note": "Both began.", "keep_review": keep_review});
    for (keep_review, waiting) in [(true, 3), (false, 2)] {
        company.call("amend_decision", outcome(keep_review)).await;
        assert_eq!(inbox(roles::OWNER).await.waiting, waiting);
    }
}

async fn facts_are_found_by_the_names_that_pages_show(store: TestStore) {
    let company = Company::open(store).await;
    let table = "| Metric | March 2026 |\n| - | - |\n| Gross margin | 70% |\n| Looms sold | 12 |\n| MRR | $900 |";
    company.ingest([note("a", "2026-04-02", table), mail("Acme", "2026-03-02", "It is too expensive for us.")]).await;
    for (name, predicate) in [
        ("Gross margin", "metric:gross_margin"),
        ("looms sold", "metric:looms_sold"),
        ("MRR", "metric:mrr"),
        ("Objection (price)", "objection:price"),
        ("objection", "objection:price"),
    ] {
        assert_eq!(
            column(&company.list("query_facts", json!({"predicate": name})).await, "/predicate"),
            [predicate],
            "{name}"
        );
    }
}
