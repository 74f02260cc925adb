//! Items on their way in: results, the gate, versions, dates and names.

use mcp_core::testing::TestStore;
use mcp_core::{codes, on_both_back_ends};
use serde_json::{Value, json};

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    a_bad_item_fails_alone,
    the_gate_rejects_invented_quotes_and_numbers,
    sending_an_item_again_adds_only_new_facts,
    what_the_caller_and_the_rules_both_read_is_one_fact,
    a_callers_own_name_for_a_topic_replaces_the_rules,
    a_callers_fact_is_in_the_voice_of_its_items_account,
    an_edit_changes_only_that_notes_facts,
    relative_dates_are_read_against_the_items_own,
    every_quote_is_its_sources_text_at_its_span,
    a_key_replays_the_first_result,
    spellings_of_a_name_are_one_entity,
    the_venture_is_remembered_by_a_process_that_names_none,
    a_file_is_found_by_its_name_but_not_by_its_folders,
    racing_ingests_store_an_item_once,
);

fn runway(months: u32, quote: &str) -> Value {
    let value = json!({"number": months, "unit": "months"});
    json!({"subject": "we", "subject_type": "venture", "predicate": "runway:months", "value": value, "verbatim_quote": quote})
}

async fn a_bad_item_fails_alone(store: TestStore) {
    let company = Company::open(store).await;
    let items = json!([
        {"source_type": "fax", "source_ref": "a", "body": "Text."},
        note("b", "2026-03-02", "We have 18 months of runway."),
        note("c", "the other day", "Text."),
        note("d", "2026-03-02", " \n"),
        note("e", "2026-03-02", &"x".repeat(decision_brain::MAX_BODY_BYTES + 1)),
        7,
    ]);
    let rehearsed = company.rehearse("ingest_items", json!({"items": items})).await;
    let reply = company.call("ingest_items", json!({"items": items})).await;
    for reply in [&rehearsed, &reply] {
        assert_eq!(
            column(&reply["results"], "/status"),
            ["failed", "ingested", "failed", "failed", "failed", "failed"]
        );
        assert_eq!([&reply["ingested"], &reply["failed"], &reply["facts_added"]], [1, 5, 1]);
    }
    assert_eq!(reply["results"][2]["error"]["field"], "items[2].valid_at");
    assert_eq!(reply["results"][4]["error"]["code"], "too_large");
    assert_eq!(column(&company.list("query_sources", json!({})).await, "/source_ref"), ["b"]);
    company.refuses("ingest_items", json!({"items": vec![&items[1]; 201]}), codes::TOO_LARGE).await;
    company.refuses("ingest_items", json!({"items": []}), codes::INVALID_ARGUMENT).await;
}

async fn the_gate_rejects_invented_quotes_and_numbers(store: TestStore) {
    let company = Company::open(store).await;
    let mut item = note("a", "2026-03-02", "Sums done: eighteen months, give or take.");
    item["facts"] = json!([runway(24, "We have 24 months."), runway(24, "eighteen months"), {"value": 3}, runway(18, "eighteen  months")]);
    let result = &company.call("ingest_items", json!({"items": [item]})).await["results"][0];
    assert_eq!(column(&result["rejected_facts"], "/index"), [0, 1, 2]);
    let reasons = column(&result["rejected_facts"], "/reason");
    assert!(reasons[0].to_string().contains("not in the body") && reasons[1].to_string().contains("does not state 24"));
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/verbatim_quote"), ["eighteen months"]);
}

async fn sending_an_item_again_adds_only_new_facts(store: TestStore) {
    let company = Company::open(store).await;
    let mut item =
        json!({"source_type": "note", "source_ref": "a", "body": "We have 18 months of runway. The till holds $900."});
    let first = company.ingest([item.clone(), item.clone()]).await;
    assert_eq!(column(&first, "/status"), ["ingested", "duplicate"]);
    let till = json!({"subject": "we", "subject_type": "venture", "predicate": "metric:till", "value": {"number": 900}, "verbatim_quote": "The till holds $900."});
    item["facts"] = json!([runway(18, "18 months of runway"), till]);
    for added in [1, 0] {
        let again = &company.ingest([item.clone()]).await[0];
        assert_eq!(
            [&again["status"], &again["source_id"], &again["facts_added"]],
            [&json!("duplicate"), &first[0]["source_id"], &json!(added)]
        );
    }
    assert_eq!(company.numbers(json!({})).await, [18.0, 900.0]);
}

fn objection(subject: &str, quote: &str) -> Value {
    let value = json!({"text": "too dear"});
    json!({"subject": subject, "subject_type": "company", "predicate": "objection:price", "value": value, "verbatim_quote": quote})
}

async fn what_the_caller_and_the_rules_both_read_is_one_fact(store: TestStore) {
    let company = Company::open(store).await;
    let mut plan = note("a", "2026-04-01", "Revenue in March was $1.2M. Runway drops to 9 months once we hire.");
    let value = json!({"number": 1_200_000, "unit": "USD"});
    let revenue = json!({"subject": "we", "subject_type": "venture", "predicate": "metric:revenue", "value": value, "verbatim_quote": "was $1.2M"});
    plan["facts"] = json!([revenue, runway(9, "Runway drops to 9 months")]);
    let mut reply = mail("Acme", "2026-03-02", "It is too expensive for us.");
    reply["facts"] = json!([objection("Acme", "too expensive")]);
    for added in [[2, 1], [0, 0]] {
        assert_eq!(column(&company.ingest([plan.clone(), reply.clone()]).await, "/facts_added"), added);
    }
    let facts = company.list("query_facts", json!({})).await;
    assert_eq!([&facts[0]["period"], &facts[1]["modality"], &facts[2]["account"]], ["2026-03", "conditional", "Acme"]);
}

async fn a_callers_own_name_for_a_topic_replaces_the_rules(store: TestStore) {
    let company = Company::open(store).await;
    let quote = "The price is too high for us.";
    let mut item = mail("Acme", "2026-03-02", quote);
    item["facts"] = json!([{"subject": "Acme", "subject_type": "company", "predicate": "objection:seat_minimum",
        "value": {"text": "too many seats to pay for"}, "verbatim_quote": quote}]);
    company.ingest([item]).await;
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/predicate"), ["objection:seat_minimum"]);
}

async fn a_callers_fact_is_in_the_voice_of_its_items_account(store: TestStore) {
    let company = Company::open(store).await;
    let mails = [("Acme", "2026-03-02"), ("Acme", "2026-03-09"), ("Bolt", "2026-03-09")].map(|(account, day)| {
        let mut item = mail(account, day, "Das ist uns zu teuer.");
        item["facts"] = json!([objection(account, "zu teuer")]);
        item
    });
    company.ingest(mails).await;
    let signal = &company.list("query_signals", json!({})).await[0];
    assert_eq!([&signal["fact_count"], &signal["voices"]], [3, 2]);
}

async fn an_edit_changes_only_that_notes_facts(store: TestStore) {
    let company = Company::open(store).await;
    let folder = |months| {
        [
            note("a", "2026-03-02", &format!("We have {months} months of runway.")),
            note("b", "2026-03-01", "We have 40 customers."),
        ]
    };
    company.ingest(folder(18)).await;
    let untouched = company.list("query_facts", json!({"predicate": "metric"})).await;
    assert_eq!(column(&company.ingest(folder(9)).await, "/status"), ["updated", "duplicate"]);
    assert_eq!(company.list("query_facts", json!({"predicate": "metric"})).await, untouched);
    assert_eq!(company.numbers(json!({})).await, [9.0, 40.0]);
    assert_eq!(company.numbers(json!({"status": "superseded"})).await, [18.0]);
    assert_eq!(company.open_conflicts().await, json!([]));
    assert_eq!(company.list("query_sources", json!({"query": "18"})).await, json!([]));

    company.ingest(folder(18)).await;
    assert_eq!(company.numbers(json!({})).await, [18.0, 40.0]);
    let dated_otherwise = company.ingest([note("a", "2026-03-09", "We have 9 months of runway.")]).await;
    assert_eq!(dated_otherwise[0]["status"], "ingested");
    assert_eq!(column(&company.open_conflicts().await, "/predicate"), ["runway:months"]);
}

async fn relative_dates_are_read_against_the_items_own(store: TestStore) {
    let company = Company::open(store).await;
    let sentence = "Revenue was $40,000 last month.";
    let old_mail =
        json!({"source_type": "email", "source_ref": "old", "body": format!("Date: 5 April 2019\n\n{sentence}")});
    company.ingest([old_mail, note("later", "2019-05-06", sentence)]).await;
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/period"), ["2019-04", "2019-03"]);
}

async fn every_quote_is_its_sources_text_at_its_span(store: TestStore) {
    let company = Company::sample(store).await;
    let odd = format!("{}\r\nשלום \0 🦀 Cafe\u{301}. We have 7 months of runway. 終", "Filler 🦀 words. ".repeat(90));
    company.ingest([note("odd \0 🦀", "2026-01-05", &odd)]).await;
    let facts = company.list("query_facts", json!({"as_of": "2026-01-31"})).await;
    assert_eq!(company.call("get_source", json!({"source_id": facts[0]["source_id"]})).await["text"], odd);
    for fact in company.list("query_facts", json!({})).await.as_array().unwrap().iter().chain([&facts[0]]) {
        let range = json!({"source_id": fact["source_id"], "start": fact["span"]["start"], "end": fact["span"]["end"]});
        assert_eq!(company.call("get_source", range).await["text"], fact["verbatim_quote"]);
    }
}

async fn a_key_replays_the_first_result(store: TestStore) {
    let company = Company::open(store).await;
    let request = |body| json!({"items": [note("a", "2026-03-02", body)], "idempotency_key": "k"});
    let mut first = company.call("ingest_items", request("One.")).await;
    first["replayed"] = true.into();
    assert_eq!(company.call("ingest_items", request("One.")).await, first);
    company.refuses("ingest_items", request("Two."), codes::IDEMPOTENCY_CONFLICT).await;
}

async fn spellings_of_a_name_are_one_entity(store: TestStore) {
    let company = Company::open(store).await;
    let names = ["ACME", "Acme, Inc.", "Fund II", "Fund III"];
    company.ingest(names.map(|name| mail(name, "2026-03-02", "It is too expensive for us."))).await;
    let entities = company.list("query_entities", json!({"name": "acme"})).await;
    assert_eq!([column(&entities, "/name"), column(&entities, "/aliases/0")], [["Acme, Inc."], ["ACME"]]);
    assert_eq!(column(&company.list("query_entities", json!({"name": "fund"})).await, "/fact_count"), [1, 1]);
    assert_eq!(column(&company.list("query_facts", json!({"account": "acme"})).await, "/account"), ["Acme, Inc."; 2]);
    assert_eq!(column(&company.list("query_signals", json!({"type": "objection"})).await, "/voices"), [3]);
}

async fn the_venture_is_remembered_by_a_process_that_names_none(store: TestStore) {
    Company::open(store.clone()).await.ingest([note("a", "2026-03-02", "We have 18 months of runway.")]).await;
    let company = Company::with(store, |settings| settings.venture = None).await;
    company.ingest([note("b", "2026-03-09", "Loom has 9 months of runway.")]).await;
    assert_eq!(company.numbers(json!({"subject": "we"})).await, [9.0, 18.0]);
    assert_eq!(column(&company.list("query_entities", json!({})).await, "/name"), ["Loom"]);
}

async fn a_file_is_found_by_its_name_but_not_by_its_folders(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("/home/ann/dropbox/offsite.md", "2026-03-02", "We meet in Lisbon.")]).await;
    for (query, count) in [("offsite", 1), ("dropbox", 0)] {
        assert_eq!(company.call("query_sources", json!({"query": query})).await["total_count"], count, "{query}");
    }
}

async fn racing_ingests_store_an_item_once(store: TestStore) {
    let companies = [Company::open(store.clone()).await, Company::open(store).await];
    let sending = companies
        .iter()
        .cycle()
        .take(6)
        .map(|company| company.ingest([note("a", "2026-03-02", "We have 18 months of runway.")]));
    let results = futures_util::future::join_all(sending).await;
    assert_eq!(results.iter().filter(|results| results[0]["status"] == "ingested").count(), 1);
    assert_eq!(companies[0].numbers(json!({})).await, [18.0]);
}
