//! A part of the business has figures of its own, which never clash with the whole's or stand for them.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use crate::company::{Company, column, note};

on_both_back_ends!(
    segments_do_not_contradict_their_total_nor_a_quarter_nine_months,
    two_figures_for_one_segment_do_contradict_each_other,
    a_segments_later_figure_neither_answers_for_the_whole_nor_reopens_a_decision,
    a_caller_proposes_a_segment_and_a_person_corrects_it,
    a_sources_tables_go_with_its_version_and_when_it_is_forgotten,
);

const REPORT: &str = "## Results

| ($ in thousands) | Three months ended September 30, 2025 | Nine months ended September 30, 2025 |
|-|-|-|
| Revenue: | | |
| Europe | 300 | 820 |
| Americas | 500 | 1,390 |
| Total revenue | 800 | 2,210 |

In Q3 2025, hardware revenue was $650,000.";

async fn segments_do_not_contradict_their_total_nor_a_quarter_nine_months(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("report", "2025-10-20", REPORT)]).await;
    assert_eq!(company.open_conflicts().await, json!([]));
    for (segment, revenue) in [("none", 800_000.0), ("EUROPE", 300_000.0), ("Hardware", 650_000.0)] {
        assert_eq!(company.numbers(json!({"predicate": "metric:revenue", "segment": segment})).await, [revenue]);
    }
    let facts = company.list("query_facts", json!({})).await;
    assert_eq!(column(&facts, "/segment"), [json!("Europe"), json!("Americas"), json!(null), json!("hardware")]);
}

async fn two_figures_for_one_segment_do_contradict_each_other(store: TestStore) {
    let company = Company::open(store).await;
    let memo = note("memo", "2025-10-25", "In Q3 2025, revenue in Europe was $360,000.");
    company.ingest([note("report", "2025-10-20", REPORT), memo]).await;
    let conflicts = company.open_conflicts().await;
    assert_eq!(column(&conflicts, "/segment"), ["Europe"]);
    assert!(conflicts[0]["reason"].as_str().unwrap().starts_with("Revenue (Europe) for Q3 2025"), "{conflicts:#}");
}

async fn a_segments_later_figure_neither_answers_for_the_whole_nor_reopens_a_decision(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("february", "2026-03-02", "Revenue was $90k in February.")]).await;
    let id = company.approve("What is our revenue?", "Hire a second engineer").await;
    company.ingest([note("march", "2026-04-02", "Our services revenue was $8k in March.")]).await;
    assert_eq!(company.numbers(json!({"segment": "services"})).await, [8000.0]);
    assert_eq!(company.decision(&id).await["needs_review"], false);
    let brief = company.brief("What is our revenue?", "2026-04-05").await;
    assert_eq!(brief["citations"][0]["fact"]["value"]["number"], 90_000.0);
}

async fn a_caller_proposes_a_segment_and_a_person_corrects_it(store: TestStore) {
    let company = Company::open(store).await;
    let mut item = note("memo", "2026-04-02", "The boats brought in $7k.");
    item["facts"] = json!([{
        "subject": "we", "subject_type": "venture", "predicate": "metric:revenue", "segment": "Marine",
        "value": {"number": 7000, "unit": "USD"}, "verbatim_quote": "brought in $7k", "period": "2026-03",
    }]);
    company.ingest([item]).await;
    let mut fact = company.list("query_facts", json!({"segment": "marine"})).await[0].take();
    for (change, segment) in [(("period", "2026-02"), json!("Marine")), (("segment", "none"), json!(null))] {
        let request = json!({"fact_id": fact["id"], "reason": "Misread.", change.0: change.1});
        fact = company.call("correct_fact", request).await["fact"].take();
        assert_eq!(fact["segment"], segment);
    }
}

async fn a_sources_tables_go_with_its_version_and_when_it_is_forgotten(store: TestStore) {
    let company = Company::open(store).await;
    let with = |label: &str| note("costs", "2026-04-02", &format!("| | Cost | Net |\n|-|-|-|\n| {label} | $9 | $4 |"));
    let stored = async |label: &str| {
        let rows = company.rows().await;
        rows.iter().filter(|row| row.contains("is_change") && row.contains(label)).count()
    };
    company.ingest([with("Zeppelins")]).await;
    assert_eq!(stored("Zeppelins").await, 1);
    let source = company.ingest([with("Gondolas")]).await[0]["source_id"].take();
    assert_eq!((stored("Zeppelins").await, stored("Gondolas").await), (0, 1));
    company.call("forget_source", json!({"source_id": source, "reason": "Not ours."})).await;
    assert!(!company.rows().await.iter().any(|row| row.to_lowercase().contains("gondola")));
}
