//! Ledgers and exports are read however they were saved, kept as columns, and added up.

use decision_brain::files::{ReadOptions, read_bytes};
use decision_brain::{Brain, Caller, Config, Embeddings, Ingested, ItemStatus};
use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, run};
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    a_sum_cites_its_table_filter_and_count_and_a_deal_its_row,
    a_ledger_too_long_for_a_body_is_replaced_moved_read_again_and_forgotten_whole,
    monthly_exports_are_one_table_whose_gaps_are_named,
    a_ledgers_rows_are_kept_but_not_indexed,
);

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");
const CLEAN: &str = "Date,Description,Amount
2026-01-05,Café Noir,-4.50
2026-01-13,Acme invoice 7,1200.00
2026-02-02,Hall rent,-1000.25
2026-02-20,Café Noir,-5.50
";

async fn ingest_file(company: &Company, name: &str, bytes: &[u8]) -> Ingested {
    let mut config = Config::new(company.store.location().clone());
    config.settings.embeddings = Embeddings::Off;
    let brain = Brain::open(config).await.unwrap();
    let ingested =
        brain.ingest_entries(&Caller::owner(), read_bytes(name, bytes, &ReadOptions::default())).await.unwrap();
    brain.close().await;
    assert_eq!(ingested.failed, 0, "{:?}", ingested.results);
    ingested
}

async fn brief(company: &Company, question: &str) -> Value {
    company.call("ask", json!({"question": question, "dry_run": true})).await["brief"].take()
}

async fn figure(company: &Company, question: &str) -> Option<f64> {
    brief(company, question).await["figure"]["number"].as_f64()
}

#[tokio::test]
async fn a_ledger_gives_the_same_sums_however_it_was_saved() {
    let windows = |text: &str| Vec::from_iter(text.replace('\n', "\r\n").chars().map(|letter| letter as u8));
    let utf_16 = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [
        CLEAN.as_bytes().to_vec(),
        utf_16(&CLEAN.replace(',', "\t")),
        windows(
            "Konto;4711\n\nDate;Description;Amount\n05.01.2026;Café Noir;4,50-\n13.01.2026;Acme invoice 7;1.200,00\n;;\n\
             02.02.2026;Hall rent;1.000,25-\n20.02.2026;Café Noir;5,50-\n;Summe;189,75\n",
        ),
        "Date,Description,Debit,Credit,Balance\n1/1/2026,Opening Balance,,50.00,50.00\n1/5/2026,Café Noir,4.50,,45.50\n\
         1/13/2026,Acme invoice 7,,\"1,200.00\",\"1,245.50\"\n2/2/2026,Hall rent,\"1,000.25\",,245.25\n\
         2/20/2026,Café Noir,5.50,,239.75\n,,\"1,010.25\",\"1,200.00\",\n"
            .into(),
        "20-Feb-26|Café Noir|5.50 DR\n02-Feb-26|Hall rent|1,000.25 DR\n13-Jan-26|Acme invoice 7|1,200.00 CR\n\
         05-Jan-26|Café Noir|4.50 DR"
            .into(),
        "Our account\nDate,Description,Amount\n\"Jan 5, 2026\",Café Noir,($4.50)\n\"Jan 13, 2026\",Acme invoice 7,$1200\n\
         Date,Description,Amount\n\"Feb 2, 2026\",\"Hall\nrent\",($1000.25)\n\"Feb 20, 2026\",Café Noir,($5.50)\n\
         \"Feb 28, 2026\",Total,$189.75"
            .into(),
    ] {
        let company = Company::open(TestStore::sqlite()).await;
 ingest_file(&company, "ledger.csv", &saved).await;
        for (question, expected) in [
            ("How much did we spend at Café Noir?", 10.0),
            ("How much did we spend in February 2026?", 1005.75),
            ("How much money came in?", 1200.0),
            ("How many transactions are there?", 4.0),
        ] {
            assert_eq!(figure(&company, question).await, Some(expected), "{question} {}", String::from_utf8_lossy(&saved));
        }
    }
}

async fn a_sum_cites_its_table_filter_and_count_and_a_deal_its_row(store: TestStore) {
    let company = Company::open(store).await;
    let deals = "From the CRM:\n\nDeal,Stage,Amount\nHooli,Won,5000\nInitech,Lost,9000\nStark,Open,\nGlobex,Won,700";
    company.ingest([note("deals", "2026-03-01", deals), note("bank", "2026-03-01", CLEAN)]).await;
    let sum = brief(&company, "What is the total value of won deals?").await;
    assert_eq!(sum["figure"]["number"], 5700.0);
    assert_eq!(sum["citations"][0]["quote"], "Deal,Stage,Amount");
    assert_eq!(sum["citations"][0]["location"], "the sum of Amount where Stage is “Won” (2 rows)");
    let deal = brief(&company, "Did we win the Initech deal?").await;
    assert!(deal["answer"].as_str().unwrap().starts_with("**No."), "{deal:#}");
    assert_eq!(deal["citations"][0]["quote"], "Initech,Lost,9000");
    for question in ["How much did we pay Vandelay?", "How much did we spend in 2019?"] {
        let brief = brief(&company, question).await;
        assert_eq!([&brief["answerable"], &brief["figure"]], [&json!(false), &Value::Null], "{brief:#}");
    }
    let earlier = json!({"question": "How much did we spend?", "as_of": "2026-01-31", "dry_run": true});
    assert_eq!(company.call("ask", earlier).await["brief"]["figure"]["number"], 4.5);
}

/// 2.3 MB, in which only the last row can differ.
fn long_ledger(last: u32) -> String {
    let memo = "m".repeat(300);
    let row = |number: u32| format!("2025-{:02}-15,Shop {number} {memo},-{}.25\n", number % 12 + 1, number % 7);
    format!("Date,Description,Amount\n{}2025-12-31,Zanzibar Freight,-{last}\n", String::from_iter((0..7000).map(row)))
}

async fn a_ledger_too_long_for_a_body_is_replaced_moved_read_again_and_forgotten_whole(store: TestStore) {
    let company = Company::open(store).await;
    let (total, last) = ("How much did we spend in 2025?", "How much did we pay Zanzibar?");
    let first = ingest_file(&company, "/books/long.csv", long_ledger(50).as_bytes()).await;
    assert_eq!([figure(&company, total).await, figure(&company, last).await], [Some(22_800.0), Some(50.0)]);
    let text = company.call("get_source", json!({"source_id": first.results[0].source_id})).await;
    assert!(text["text"].as_str().unwrap().contains("The table has 7,001 rows"));
    assert_eq!(brief(&company, total).await["citations"][0]["quote"], "| Date | Description | Amount |");

    let second = ingest_file(&company, "/books/long.csv", long_ledger(60).as_bytes()).await;
    assert_eq!(second.results[0].status, ItemStatus::Updated);
    assert_eq!(figure(&company, total).await, Some(22_810.0));

    let (folder, other) = (tempfile::tempdir().unwrap(), TestStore::sqlite());
    let export = folder.path().join("export.jsonl");
    run(company.store.command(BINARY).arg("export").arg(&export)).success();
    run(other.command(BINARY).arg("import").arg(&export)).success();
    run(other.command(BINARY).args(["--venture", "Another", "--embeddings", "off", "reread"])).success();
    assert_eq!(figure(&Company::open(other).await, total).await, Some(22_810.0));

    company.call("forget_source", json!({"source_id": second.results[0].source_id, "reason": "Test"})).await;
    assert_eq!(figure(&company, total).await, None);
    let rows = format!("{:?}", company.rows().await);
    assert!(!rows.contains("Zanzibar") && !rows.contains("brain_record_"));
}

async fn monthly_exports_are_one_table_whose_gaps_are_named(store: TestStore) {
    let company = Company::open(store).await;
    let export = |month: u32, more: &str| {
        let rows = [3, 14, 27].map(|day| format!("2026-{month:02}-{day},Hall rent,-{}\n", month * 10)).concat();
        note(
            &format!("bank-{month}"),
            "2026-05-01",
            &format!("Date,Payee,Amount\n{more}{rows}2026-{month:02}-28,Acme,500").replace("-3,", "-03,"),
        )
    };
    company.ingest([export(1, ""), export(2, "2026-01-27,Hall rent,-10\n"), export(4, "")]).await;
    let total = brief(&company, "How much did we spend on rent in 2026?").await;
    assert_eq!(total["figure"]["number"], 210.0);
    assert!(
        total["answer"].as_str().unwrap().contains("3 exports with the same columns were joined, leaving out 1 row")
    );
    assert!(total["open_gaps"].to_string().contains("No export has any row for March 2026."), "{total:#}");
    assert_eq!(column(&total["citations"], "/source_ref"), ["bank-4", "bank-2", "bank-1"]);
    assert_eq!(figure(&company, "How much did we spend on rent in March 2026?").await, None);
}

async fn a_ledgers_rows_are_kept_but_not_indexed(store: TestStore) {
    let company = Company::open(store).await;
    let rows = (0..300)
        .map(|row| format!("2026-01-{:02},{} {row},-5\n", row % 28 + 1, if row == 200 { "Zanzibar" } else { "Shop" }));
    let ledger = format!("Date,Payee,Amount\n{}\nThe quokka account was closed.", String::from_iter(rows));
    let results = company.ingest([note("bank", "2026-02-01", &ledger)]).await;
    assert_eq!(company.call("get_source", json!({"source_id": results[0]["source_id"]})).await["text"], ledger);
    for (word, found) in [("quokka", 1), ("Zanzibar", 0)] {
        assert_eq!(company.call("query_sources", json!({"query": word})).await["total_count"], found, "{word}");
    }
    assert_eq!(figure(&company, "How much did we pay Zanzibar?").await, Some(5.0));
}

#[test]
fn a_table_that_is_too_large_or_could_mean_two_things_is_refused() {
    for (saved, words) in [
        (format!("Date,Amount\n{}", "1\n".repeat(1_002_000)), "a table may have 1,000,000 rows"),
        (format!("{}\n", "a,".repeat(501)), "a table may have 500 columns"),
        (CLEAN.replace("2026-01-13", "03/04/2026"), "ambiguous date in row 3: 03/04/2026"),
        (CLEAN.replace("1200.00", "1,200.00"), "row 3 has more cells than the header"),
    ] {
        let cause = read_bytes("a.csv", saved.as_bytes(), &ReadOptions::default()).remove(0).item.unwrap_err();
        assert!(cause.to_string().contains(words), "{cause}");
    }
}
