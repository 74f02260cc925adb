//! The binary's own commands.

use mcp_core::testing::{Outcome, TestStore, run};
use serde_json::json;

use crate::company::note;

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");

fn brain(store: &TestStore, arguments: &[&str]) -> Outcome {
    run(store.command(BINARY).args(arguments))
}

#[test]
fn the_demo_cites_its_answers_and_shows_a_contradiction_with_no_set_up() {
    let store = TestStore::sqlite();
    let shown = run(store.command_without_db(BINARY).arg("demo")).success().stdout;
    for part in ["budget authority", "[1] ", "In conflict (2)", "Evidence has changed (1)"] {
        assert!(shown.contains(part), "{part}:\n{shown}");
    }
    assert_eq!(std::fs::read_dir(store.folder()).unwrap().count(), 0);
    let [first, second] = [(); 2].map(|()| brain(&store, &["demo", "--json"]).success().json());
    assert_eq!(first, second);
}

#[test]
fn a_proposal_is_asked_reviewed_and_decided_at_the_terminal() {
    let store = TestStore::sqlite();
    let items = [note("a", "2026-03-02", "We have 18 months of runway \u{1b}[31m.")];
    store.call(BINARY, "ingest_items", json!({"items": items})).success();
    let asked = brain(&store, &["ask", "What is our runway?", "--proposal", "Hire two engineers"]).success().stdout;
    assert!(asked.contains("18 months") && !asked.contains(['*', '\u{1b}']), "{asked}");
    let id = &asked.split_once("decision-brain approve ").unwrap().1[..8];
    assert!(brain(&store, &["review"]).success().stdout.contains(&format!("{id} Hire two engineers")));
    assert_eq!(brain(&store, &["approve", id, "--role", "analyst"]).code, 2);
    brain(&store, &["approve", id, "--dry-run"]).success();
    brain(&store, &["reject", id, "--note", "Not yet.", "--as", "ann"]).success();
    let again = brain(&store, &["approve", id]);
    assert!(again.code == 2 && again.stderr.contains("already rejected"), "{again:?}");
    assert!(brain(&store, &["review", id]).success().stdout.contains("Rejected by ann. Not yet."));
    assert!(brain(&store, &["review"]).success().stdout.starts_with("Nothing is pending"));
    assert_eq!(brain(&store, &["approve", "zzzz", "--json"]).json()["error"]["code"], "decision_not_found");
}

#[test]
fn review_asks_once_who_is_on_the_team_and_team_answers() {
    let store = TestStore::sqlite();
    let call = |words: &str| format!("Sven Torvik  0:01\n{words}\n\nOdo Brandt  0:05\nGood.");
    let items =
        [note("a", "2026-03-02", &call("Our MRR is $9k.")), note("b", "2026-03-03", &call("We have 14 customers."))];
    store.call(BINARY, "ingest_items", json!({"items": items})).success();
    let asked = brain(&store, &["review"]).success().stdout;
    assert!(asked.contains("Is this person on your team? (1)\n  Sven Torvik: 2 facts waiting"), "{asked}");
    brain(&store, &["team", "Sven Torvik", "--yes"]).success();
    assert!(brain(&store, &["review"]).success().stdout.starts_with("Nothing is pending"));
    assert!(brain(&store, &["ask", "What is our MRR?"]).success().stdout.contains("$9,000"));

    let items = [note("c", "2026-04-05", "We met on 03/04/2026.")];
    store.call(BINARY, "ingest_items", json!({"items": items})).success();
    assert!(brain(&store, &["review"]).success().stdout.contains("03/04/2026 in c could be two days"));
}

#[test]
fn a_brief_says_how_much_search_by_meaning_does_not_cover() {
    let store = TestStore::sqlite();
    std::fs::write(store.folder().join("2026-03-02.md"), "The office is in Lisbon.").unwrap();
    // A test's commands may not fetch the model.
    brain(&store, &["ingest", "2026-03-02.md"]).success();
    for (embeddings, is_said) in [("auto", true), ("off", false)] {
        let asked = brain(&store, &["ask", "Where is the office?", "--json", "--embeddings", embeddings]);
        let gaps = asked.success().json()["brief"]["open_gaps"].to_string();
        assert_eq!(gaps.contains("does not cover 1 of the 1 passages"), is_said, "{gaps}");
    }
}
