//! Lists: their pages, cursors, hints and searches.

use mcp_core::codes::{INVALID_ARGUMENT, INVALID_CURSOR};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    small_pages_give_what_one_large_page_does,
    a_walk_of_signals_survives_their_changing_rank,
    a_long_source_is_read_in_ranges,
    an_empty_list_says_what_to_try,
);

async fn small_pages_give_what_one_large_page_does(store: TestStore) {
    let company = Company::sample(store).await;
    for proposal in ["Hire in May", "Hire in June", "Hire in July"] {
        company.approve("Can we afford it?", proposal).await;
    }
    company.ingest([note("restated", "2026-11-28", "MRR was $39,000 in August 2026.")]).await;
    for (tool, filters) in [
        ("query_facts", json!({})),
        ("query_facts", json!({"query": "CFO approval"})),
        ("query_entities", json!({})),
        ("query_signals", json!({})),
        ("get_contradictions", json!({})),
        ("query_sources", json!({})),
        ("query_sources", json!({"query": "invoices"})),
        ("query_decisions", json!({})),
        ("query_decisions", json!({"query": "hire"})),
    ] {
        let (whole, mut small) = (company.list(tool, filters.clone()).await, filters.clone());
        small["limit"] = 2.into();
        assert!(whole.as_array().unwrap().len() > 2, "{tool} {filters}");
        assert_eq!(company.list(tool, small).await, whole, "{tool} {filters}");
        company.refuses(tool, json!({"cursor": "nonsense"}), INVALID_CURSOR).await;
    }
}

async fn a_walk_of_signals_survives_their_changing_rank(store: TestStore) {
    let company = Company::open(store).await;
    let rows: String = (0..130).map(|number| format!("| Gadget {number}x | {} |\n", number + 1)).collect();
    company.ingest([note("table", "2026-04-02", &format!("| Metric | March 2026 |\n| - | - |\n{rows}"))]).await;
    let mut expected = column(&company.list("query_signals", json!({})).await, "/id");
    assert_eq!(expected.len(), 130);
    let (mut walked, mut arguments) = (Vec::new(), json!({"limit": 20}));
    for step in 0.. {
        let page = company.call("query_signals", arguments.clone()).await;
        walked.extend(column(&page["signals"], "/id"));
        if page["has_more"] == false {
            break;
        }
        arguments["cursor"] = page["next_cursor"].clone();
        let number = 129 - step;
        company
            .ingest([note(
                &format!("echo {step}"),
                "2026-04-03",
                &format!("| Metric | March 2026 |\n| - | - |\n| Gadget {number}x | {} |", number + 1),
            )])
            .await;
    }
    [&mut walked, &mut expected].into_iter().for_each(|ids| ids.sort_by_key(ToString::to_string));
    assert_eq!(walked, expected);
}

async fn a_long_source_is_read_in_ranges(store: TestStore) {
    let company = Company::open(store).await;
    let body = "\"Quoted\" 🦀\n".repeat(5000);
    let source_id = company.ingest([note("long", "2026-03-02", &body)]).await[0]["source_id"].take();
    let (mut read, mut start) = (String::new(), json!(0));
    while !start.is_null() {
        let mut range = company.call("get_source", json!({"source_id": source_id, "start": start})).await;
        assert!(range.to_string().encode_utf16().count() < 30_000);
        read += range["text"].as_str().unwrap();
        start = range["next_start"].take();
    }
    assert_eq!(read, body);
    company.refuses("get_source", json!({"source_id": source_id, "start": 99_999}), INVALID_ARGUMENT).await;
}

async fn an_empty_list_says_what_to_try(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([mail("Acme", "2026-03-02", "It is too expensive for us.")]).await;
    for (tool, filters, hint) in [
        ("query_facts", json!({"predicate": "objections"}), "objection:price"),
        ("query_facts", json!({"subject": "Globex"}), "query_entities"),
        ("query_facts", json!({"query": "medieval poetry"}), "query_sources"),
        ("query_signals", json!({"type": "pain"}), "objection:price"),
        ("query_decisions", json!({}), "ask"),
    ] {
        let page = company.call(tool, filters).await;
        assert!(page["total_count"] == 0 && page["hint"].to_string().contains(hint), "{page}");
    }
}
