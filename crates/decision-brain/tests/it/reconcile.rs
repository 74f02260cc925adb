//! Contradictions, supersession, `as_of` and the ladder, and that none of them depends on order.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    one_disagreement_is_one_contradiction,
    what_can_be_true_together_is_no_conflict,
    a_newer_value_supersedes_beyond_the_window,
    a_signal_climbs_with_independent_voices,
    any_order_of_the_same_items_gives_the_same_brain,
);

/// A note whose one fact is given with it.
fn stating(name: &str, day: &str, quote: &str, mut fact: Value) -> Value {
    let defaults = json!({"subject": "we", "subject_type": "venture", "verbatim_quote": quote});
    for (field, value) in defaults.as_object().unwrap() {
        fact.as_object_mut().unwrap().entry(field).or_insert(value.clone());
    }
    json!({"source_type": "note", "source_ref": name, "valid_at": day, "body": quote, "facts": [fact]})
}

async fn one_disagreement_is_one_contradiction(store: TestStore) {
    let company = Company::open(store).await;
    company
        .ingest([
            note("a", "2026-03-02", "We have 18 months of runway."),
            note("b", "2026-03-05", "Runway is 18 months."),
        ])
        .await;
    assert_eq!(company.open_conflicts().await, json!([]));
    company.ingest([note("c", "2026-03-20", "Runway is 9 months once we hire.")]).await;
    let id = company.open_conflicts().await[0]["id"].take();
    company.ingest([note("d", "2026-03-06", "We have 17 months of runway.")]).await;
    let conflicts = company.open_conflicts().await;
    assert_eq!(column(&conflicts, "/id"), [id]);
    assert_eq!(column(&conflicts[0]["sides"], "/value/number"), [9.0, 17.0]);
    assert_eq!(column(&conflicts[0]["sides"], "/voices"), [1, 3]);
    assert!(conflicts[0]["reason"].to_string().contains("once we hire"));
}

async fn what_can_be_true_together_is_no_conflict(store: TestStore) {
    let company = Company::open(store).await;
    let pairs = [
        ["Revenue was $40,000 in January 2026.", "Revenue was $70,000 in February 2026."],
        ["We expect revenue of $90,000 in March 2026.", "Revenue was $50,000 in March 2026."],
        ["Profit was $12,345.67 in March 2026.", "Profit was $12k in March 2026."],
        ["The Starter plan costs $20 per month.", "The Pro plan costs $90 per month."],
        ["Our main competitor is Weft.", "We compete with Warp."],
        ["Ann Lee is our CTO.", "Ann Lee is our treasurer."],
    ];
    company.ingest(pairs.as_flattened().iter().map(|body| note(body, "2026-04-02", body))).await;
    assert_eq!(company.open_conflicts().await, json!([]));
    assert_eq!(company.call("query_facts", json!({})).await["total_count"], 12);

    company.ingest([note("restated", "2026-09-01", "Revenue was $41,500 in January 2026.")]).await;
    assert_eq!(column(&company.open_conflicts().await, "/period"), ["2026-01"]);
}

async fn a_newer_value_supersedes_beyond_the_window(store: TestStore) {
    let company = Company::open(store).await;
    let said = |day: &str, months: u32, tier: u8| {
        let fact = json!({"predicate": "runway:months", "value": {"number": months}, "evidence_tier": tier});
        stating(day, day, &format!("Call it {months} months."), fact)
    };
    company.ingest([said("2026-01-01", 18, 3), said("2026-04-01", 12, 3), said("2026-07-01", 6, 2)]).await;
    assert_eq!(company.numbers(json!({})).await, [6.0, 12.0]);
    assert_eq!(company.numbers(json!({"status": "superseded"})).await, [18.0]);
    assert_eq!(company.open_conflicts().await, json!([]));
    for (as_of, expected) in [("2025-12-31", vec![]), ("2026-03-31", vec![18.0]), ("2026-04-01", vec![12.0])] {
        assert_eq!(company.numbers(json!({"as_of": as_of})).await, expected, "{as_of}");
        let brief = company.brief("What is our runway?", as_of).await;
        assert_eq!(brief["citations"][0]["fact"]["value"]["number"].as_f64(), expected.first().copied(), "{as_of}");
    }
    let brief = company.brief("What was our runway in January 2026?", "2026-12-01").await;
    assert_eq!(brief["citations"][0]["fact"]["value"]["number"], 18.0);
}

async fn a_signal_climbs_with_independent_voices(store: TestStore) {
    let company = Company::open(store).await;
    let today = mcp_core::now().date_naive().to_string();
    for (step, (account, tier, status, lacks)) in [
        ("A", 3, "candidate", json!("1 more independent voice")),
        ("A", 3, "candidate", json!("1 more independent voice")),
        ("B", 2, "emerging", json!("1 more independent voice")),
        ("C", 2, "validated", json!("2 more independent voices and a statement of tier 4 or higher")),
        ("D", 4, "validated", json!("1 more independent voice")),
        ("E", 1, "decision_grade", Value::Null),
    ]
    .into_iter()
    .enumerate()
    {
        let day = if account == "E" { &today } else { "2020-01-01" };
        let fact = json!({"predicate": "objection:timing", "value": {"text": account}, "account": account, "evidence_tier": tier});
        company.ingest([stating(&step.to_string(), day, "Hmm.", fact)]).await;
        let signals = company.list("query_signals", json!({"type": "objection:timing", "status": status})).await;
        assert_eq!([&signals[0]["lacks"], &signals[0]["stale"]], [&lacks, &json!(account != "E")], "step {step}");
    }
    let lenient = Company::with(company.store.clone(), |settings| settings.ladder.decision_grade_voices = 9).await;
    assert_eq!(column(&lenient.list("query_signals", json!({})).await, "/status"), ["validated"]);
}

fn any_item() -> impl Strategy<Value = Value> {
    let day = (1..=7, 1..=28).prop_map(|(month, day)| format!("2026-{month:02}-{day:02}"));
    let runway = (day.clone(), prop::sample::select(vec![9, 11, 12, 18]), 2..5, any::<bool>()).prop_map(|(day, months, tier, hangs)| {
        let fact = json!({"predicate": "runway:months", "value": {"number": months}, "evidence_tier": tier, "condition": hangs.then_some("if we hire")});
        stating("", &day, &format!("Call it {months} months."), fact)
    });
    let sentences = vec![
        "Revenue was $40,000 in January 2026.",
        "Revenue was $43,500 in January 2026.",
        "Our ICP is enterprise.",
        "Our ICP is mid-market.",
        "We compete with Weft.",
    ];
    let said = (day.clone(), prop::sample::select(sentences)).prop_map(|(day, body)| note("", &day, body));
    let accounts = prop::sample::select(vec!["ACME", "Acme, Inc.", "Birch"]);
    let objection = (accounts, day).prop_map(|(account, day)| mail(account, &day, "It is too expensive for us."));
    prop_oneof![3 => runway, 3 => said, 1 => objection]
}

/// The rows without what only tells when and in which order they were stored.
fn without_ids(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, _| !matches!(&**name, "id" | "source_id" | "learned_at" | "detected_at"));
        fields.values_mut().for_each(without_ids);
    }
    value.as_array_mut().into_iter().flatten().for_each(without_ids);
}

async fn knowledge(company: &Company) -> Vec<String> {
    let mut rows = Vec::new();
    for (tool, filters) in [
        ("query_facts", json!({})),
        ("query_facts", json!({"status": "superseded"})),
        ("query_facts", json!({"as_of": "2026-04-15"})),
        ("get_contradictions", json!({})),
        ("query_signals", json!({})),
        ("query_entities", json!({})),
    ] {
        let mut found = company.list(tool, filters.clone()).await;
        without_ids(&mut found);
        rows.extend(found.as_array().unwrap().iter().map(|row| format!("{tool} {filters} {row}")));
    }
    rows.sort();
    rows.push(company.brief("What is our runway?", "2026-08-01").await["answer"].to_string());
    rows
}

async fn any_order_of_the_same_items_gives_the_same_brain(store: TestStore) {
    let named = |mut items: Vec<Value>| {
        items.iter_mut().enumerate().for_each(|(number, item)| item["source_ref"] = number.to_string().into());
        (Just(items.clone()), Just(items).prop_shuffle())
    };
    let (cases, mut runner) =
        (prop::collection::vec(any_item(), 14..20).prop_flat_map(named), TestRunner::deterministic());
    let count = if store.location().is_postgres() { 2 } else { 8 };
    for (items, shuffled) in Vec::from_iter((0..count).map(|_| cases.new_tree(&mut runner).unwrap().current())) {
        let (at_once, one_by_one) =
            (Company::open(store.another().await).await, Company::open(store.another().await).await);
        at_once.ingest(items).await;
        for item in shuffled {
            one_by_one.ingest([item]).await;
        }
        assert_eq!(knowledge(&at_once).await, knowledge(&one_by_one).await);
    }
}
