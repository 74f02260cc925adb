//! Files give the figures that they show, and citations say where in its file a quote stood.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, run};
use serde_json::{Value, json};

use super::decks::{deck, shape};
use super::pdf::{pages_of, words};
use super::workbooks::{named_workbook, rows};

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");

on_both_back_ends!(
    a_citation_has_its_page_also_after_reading_again,
    a_citation_names_its_cells_slide_or_time,
    marks_and_escapes_change_no_figure
);

fn ingest(store: &TestStore, name: &str, content: impl AsRef<[u8]>) {
    let path = store.folder().join(name);
    std::fs::write(&path, content).unwrap();
    run(store.command(BINARY).args(["--embeddings", "off", "ingest"]).arg(path)).success();
}

fn first_citation(store: &TestStore, question: &str) -> Value {
    store.call(BINARY, "ask", json!({ "question": question })).success().json()["brief"]["citations"][0].take()
}

async fn a_citation_has_its_page_also_after_reading_again(store: TestStore) {
    let page = |text| words(10, 50, 700, text);
    let pages = [page("Caf\\351 notes."), String::new(), page("We have 11 months of runway."), page("MRR is $48,200.")];
    ingest(&store, "update 2026-03-04.pdf", pages_of(&pages));
    for _ in 0..2 {
        let (runway, mrr) = (first_citation(&store, "What is our runway?"), first_citation(&store, "What is our MRR?"));
        assert_eq!((&runway["page"], &runway["quote"]), (&json!(3), &json!("We have 11 months of runway.")));
        assert_eq!((&mrr["page"], &mrr["location"]), (&json!(4), &Value::Null));
        run(store.command(BINARY).args(["--embeddings", "off", "reread", "--all"])).success();
    }
}

async fn a_citation_names_its_cells_slide_or_time(store: TestStore) {
    let sheet = format!("<sheetData>{}</sheetData>", rows("\n,Metric,Jan 2026\n,Revenue,$41200"));
    ingest(&store, "figures.xlsx", named_workbook("Figures", &sheet, &[]));
    let slides = [shape("", 0, 0, "Welcome."), shape("", 0, 0, "We have 11 months of runway.")];
    ingest(&store, "deck.pptx", deck(&[("", &slides[0]), ("", &slides[1])], "", ""));
    let cues =
        "WEBVTT\n\n00:01.000 --> 00:05.000\nGood morning.\n\n01:02:03.000 --> 01:02:09.000\nWe have 131 customers.\n";
    ingest(&store, "all hands.vtt", cues);
    ingest(
        &store,
        "call.txt",
        "Ann Lee  0:01\nHello.\n\nBo Chen  0:09\nHi.\n\nAnn Lee  12:05\nThe Lisbon office opens in spring.\n",
    );
    let location = |question| first_citation(&store, question)["location"].as_str().unwrap_or_default().to_owned();
    let cells = location("What was revenue in January 2026?");
    assert!(cells.starts_with("sheet Figures, cell") && cells.ends_with("C3"), "{cells}");
    assert_eq!(location("What is our runway?"), "slide 2");
    assert_eq!(location("How many customers do we have?"), "at 1:02:03");
    assert!(location("When does the Lisbon office open?").starts_with("at "));
}

async fn marks_and_escapes_change_no_figure(store: TestStore) {
    let note = r"Net income in March 2025 was \-\$8,200. Net income in April 2025 was -\$1,500\.50.

We have 131² customers.

| Metric | Q1 2024 | Q2 2024 |
| --- | --- | --- |
| Net income[^3] | \-\$7 | \(\$9\) |
| Headcount¹ | 14<sup>2</sup> | 16[^a] |

[^3]: Unaudited.";
    ingest(&store, "2025-05-04 note.md", note);
    let raised = words(10, 50, 700, "Our headcount in 2023 was 12") + &words(6, 186, 704, "1");
    ingest(&store, "2024-01-04 note.pdf", pages_of(&[raised]));
    let facts = store.call(BINARY, "query_facts", json!({})).success().json()["facts"].take();
    let read =
        |fact: &Value| format!("{} {}", fact["predicate"].as_str().unwrap(), fact["value"]["number"].as_f64().unwrap());
    let mut read: Vec<_> = facts.as_array().unwrap().iter().map(read).collect();
    read.sort();
    let expected =
        "customers 131, headcount 12, headcount 14, headcount 16, profit -1500.5, profit -7, profit -8200, profit -9";
    assert_eq!(read.join(", ").replace("metric:", ""), expected);
}
