//! Citations say where in its file a quote stood.

use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, run};
use serde_json::{Value, json};

use super::decks::{deck, shape};
use super::pdf::{pages_of, words};
use super::workbooks::{named_workbook, rows};

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");

on_both_back_ends!(a_citation_has_its_page_also_after_reading_again, a_citation_names_its_cells_or_slide);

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

async fn a_citation_names_its_cells_or_slide(store: TestStore) {
    let sheet = format!("<sheetData>{}</sheetData>", rows("\n,Metric,Jan 2026\n,Revenue,$41200"));
    ingest(&store, "figures.xlsx", named_workbook("Figures", &sheet, &[]));
    let slides = [shape("", 0, 0, "Welcome."), shape("", 0, 0, "We have 11 months of runway.")];
    ingest(&store, "deck.pptx", deck(&[("", &slides[0]), ("", &slides[1])], "", ""));
    let location = |question| first_citation(&store, question)["location"].as_str().unwrap_or_default().to_owned();
    let cells = location("What was revenue in January 2026?");
    assert!(cells.starts_with("sheet Figures, cell") && cells.ends_with("C3"), "{cells}");
    assert_eq!(location("What is our runway?"), "slide 2");
}
