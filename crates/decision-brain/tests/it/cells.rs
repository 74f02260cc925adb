//! `ask` answers from the cells of tables that give no facts, and from sentences, and keeps to what people have ruled.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::briefs::check;
use crate::company::{Company, column};

on_both_back_ends!(
    a_figure_from_cells_cites_its_rows_and_one_from_a_sentence_that_sentence,
    a_later_table_restates_an_earlier_one_from_its_own_date,
    a_retracted_cell_is_no_operand,
    a_users_formula_derives_a_figure_across_tables,
    research_and_calls_give_no_figure_of_ours,
);

const TODAY: &str = "2026-02-10";
const ACCOUNTS: &str = "# Accounts\n\nAmounts are due as follows (in thousands):\n\n\
    | | Within a year | Later | Total |\n|--|--|--|--|\n| Leases | $20 | $60 | $80 |\n| Bonds | 5 | 15 | 20 |\n\n\
    Warranty claims were $4.2 million and $3.1 million in 2025 and 2024, respectively. They are paid in cash.\n";

fn source(kind: &str, name: &str, day: &str, body: &str) -> Value {
    json!({"source_type": kind, "source_ref": name, "valid_at": day, "body": body})
}

async fn a_figure_from_cells_cites_its_rows_and_one_from_a_sentence_that_sentence(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([source("doc", "accounts.md", "2026-01-20", ACCOUNTS)]).await;

    let brief = company.brief("What is the ratio of total leases to total bonds?", TODAY).await;
    check(&brief, &["Leases", "Bonds", "was 4", "Working"]);
    assert_eq!((&brief["figure"]["number"], &brief["figure"]["operands"]), (&json!(4.0), &json!([1, 2])));
    assert_eq!(column(&brief["citations"], "/quote"), ["| Leases | $20 | $60 | $80 |", "| Bonds | 5 | 15 | 20 |"]);

    let brief = company.brief("What was the change in warranty claims from 2024 to 2025?", TODAY).await;
    assert_eq!(brief["figure"]["number"], 1_100_000.0, "{}", brief["answer"]);
    let citation = &brief["citations"][0];
    let [start, end] = ["start", "end"].map(|end| citation["span"][end].as_u64().unwrap() as usize);
    assert_eq!(citation["quote"], ACCOUNTS[start..end]);
    assert!(ACCOUNTS[start..end].starts_with("Warranty") && ACCOUNTS[start..end].ends_with("respectively."));
}

async fn a_later_table_restates_an_earlier_one_from_its_own_date(store: TestStore) {
    let company = Company::open(store).await;
    let restated = ACCOUNTS.replace("$60 | $80", "$80 | $100");
    let versions = [("first.md", "2026-01-20", ACCOUNTS), ("second.md", "2026-02-05", &restated)];
    company.ingest(versions.map(|(name, day, body)| source("doc", name, day, body))).await;
    for (as_of, number) in [("2026-01-31", 25.0), (TODAY, 20.0)] {
        let brief = company.brief("What percentage of leases are due within a year?", as_of).await;
        assert_eq!(brief["figure"]["number"], number, "{}", brief["answer"]);
    }
}

async fn a_retracted_cell_is_no_operand(store: TestStore) {
    let company = Company::open(store).await;
    let table = "| | 2025 |\n|--|--|\n| Revenue | $900 |\n| Freight and duties | $90 |";
    company.ingest([source("doc", "year.md", "2026-01-20", table)]).await;
    let question = "What was freight as a percentage of revenue in 2025?";
    assert_eq!(company.brief(question, TODAY).await["figure"]["number"], 10.0);

    let revenue = company.list("query_facts", json!({"predicate": "metric:revenue"})).await;
    company.call("correct_fact", json!({"fact_id": revenue[0]["id"], "reason": "It was never audited."})).await;
    let brief = company.call("ask", json!({"question": question, "dry_run": true})).await;
    assert_eq!(brief["brief"]["figure"], Value::Null, "{}", brief["brief"]["answer"]);
}

async fn a_users_formula_derives_a_figure_across_tables(store: TestStore) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("words.toml");
    std::fs::write(&file, "[terms.'load factor']\nunit = 'percent'\nformulas = ['seats filled / seats offered']")
        .unwrap();
    let company = Company::with(store, |settings| settings.vocabulary = Some(file.clone())).await;
    let tables = "| | 2025 |\n|--|--|\n| Seats offered | 800 |\n\nAnd:\n\n| | 2025 |\n|--|--|\n| Seats filled | 600 |";
    company.ingest([source("doc", "year.md", "2026-01-20", tables)]).await;
    let figure = company.brief("What was the load factor in 2025?", TODAY).await["figure"].take();
    assert_eq!(json!([figure["number"], figure["unit"], figure["operation"]]), json!([75.0, "percent", "derived"]));
}

async fn research_and_calls_give_no_figure_of_ours(store: TestStore) {
    let company = Company::open(store).await;
    company
        .ingest(["research", "call"].map(|kind| {
            let body = if kind == "call" { "Dana: Warranty claims were $4 million in 2025." } else { ACCOUNTS };
            source(kind, kind, "2026-01-20", body)
        }))
        .await;
    for question in ["What are our total leases?", "What were our warranty claims in 2025?"] {
        assert_eq!(company.brief(question, TODAY).await["figure"], Value::Null, "{question}");
    }
}
