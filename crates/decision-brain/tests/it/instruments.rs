//! `query_tables` and `calculate`, over facts, a report's cells and a ledger's rows.

use decision_brain::Brain;
use decision_brain::codes::{INVALID_ARGUMENT, LABEL_NOT_FOUND, TABLE_NOT_FOUND};
use mcp_core::testing::TestStore;
use mcp_core::{Server, on_both_back_ends};
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(tables_of_both_kinds_are_found_and_their_rows_paged);

pub(crate) const REPORT: &str = "# Annual report\n\n## Costs by office (in $ thousands)\n\n\
    | | 2025 | 2024 |\n| --- | --- | --- |\n| Lisbon | 120 | 100 |\n| Tallinn | 60 | 75 |\n| Osaka | 20 | 25 |\n\
    | Total | 200 | 200 |\n";
pub(crate) const MONTHS: &str = "| Metric | January 2026 | February 2026 | March 2026 |\n| --- | --- | --- | --- |\n\
    | Revenue | $40,000 | $50,000 | $45,000 |\n| Customers | 100 | 125 | 150 |\n";

/// Thirty rows from January to March 2026. Row `n` pays `10 × n` dollars: to Nimbus if `n` is a multiple of 3.
pub(crate) fn ledger() -> String {
    let row = |n: usize| {
        let (vendor, category) = [("Nimbus", "Hosting"), ("Quill", "Software"), ("Orchard", "Travel")][n % 3];
        format!("2026-{:02}-{:02},{vendor},{category},${}.00\n", (n - 1) / 10 + 1, (n - 1) % 10 + 11, 10 * n)
    };
    format!("Date,Vendor,Category,Amount\n{}", String::from_iter((1..=30).map(row)))
}

/// The company, and the ids of its ledger and its report.
async fn books(store: TestStore) -> (Company, Value, Value) {
    let company = Company::open(store).await;
    let items = [("ledger.csv", ledger()), ("report.md", REPORT.to_owned()), ("months.md", MONTHS.to_owned())];
    company.ingest(items.map(|(name, body)| note(name, "2026-04-02", &body))).await;
    let id =
        async |words: &str| company.call("query_tables", json!({"query": words})).await["tables"][0]["table_id"].take();
    let (ledger, report) = (id("vendor").await, id("Tallinn").await);
    (company, ledger, report)
}

/// Each group as "label: number".
fn groups(result: &Value) -> Vec<String> {
    let group = |group: &Value| format!("{}: {}", group["labels"][0].as_str().unwrap(), group["figure"]["number"]);
    result["groups"].as_array().unwrap().iter().map(group).collect()
}

async fn tables_of_both_kinds_are_found_and_their_rows_paged(store: TestStore) {
    let (company, ledger, report) = books(store).await;
    let all = company.list("query_tables", json!({"limit": 1})).await;
    assert_eq!(column(&all, "/kind"), ["records", "report", "report"]);
    assert_eq!(column(&all[0]["columns"], "/kind"), ["date", "text", "text", "number"]);
    assert_eq!([&all[0]["period"], &all[0]["columns"][3]["unit"]], ["2026-01-11..2026-03-20", "USD"]);

    let costs = company.call("query_tables", json!({"table_id": report})).await["tables"][0].take();
    assert_eq!(column(&costs["columns"], "/period")[1..], ["2025", "2024"]);
    assert_eq!(costs["rows"][0], json!(["Lisbon", "120000", "100000"]));
    let of_source = company.call("query_tables", json!({"source_id": costs["source_id"]})).await;
    assert_eq!(column(&of_source["tables"], "/table_id"), [report]);

    let (mut arguments, mut amounts) =
        (json!({"table_id": ledger, "limit": 4, "where": [{"column": "vendor", "values": ["nimbus"]}]}), Vec::new());
    loop {
        let page = company.call("query_tables", arguments.clone()).await;
        amounts.extend(column(&page["tables"][0]["rows"], "/3"));
        if page["has_more"] == false {
            break;
        }
        arguments["cursor"] = page["next_cursor"].clone();
    }
    assert_eq!(amounts, Vec::from_iter((1..=10).map(|n| (30 * n).to_string())));
    assert!(company.call("query_tables", json!({"query": "zeppelin"})).await["hint"].is_string());
    company.refuses("query_tables", json!({"table_id": "nothing"}), TABLE_NOT_FOUND).await;
}

#[tokio::test]
async fn a_plan_gives_a_cited_figure_from_facts_cells_and_records() {
    let (company, ledger, report) = books(TestStore::sqlite()).await;
    let revenue = |period: &str| json!({"label": "revenue", "period": period});
    let cell = |label: &str, period: &str| json!({"table": report, "label": label, "period": period});
    let paid = |conditions: Value| json!({"table": ledger, "column": "Amount", "where": conditions});
    let hosting = paid(json!([{"column": "Category", "values": ["Hosting"]}]));
    for (plan, expected) in [
        (json!({"operands": [revenue("2026-02")]}), "50000 USD lookup"),
        (json!({"operands": [{"label": "metric:revenue"}]}), "45000 USD lookup"),
        (json!({"operands": [revenue("2026-Q1")]}), "135000 USD sum"),
        (json!({"operands": [{"label": "customers", "period": "2026-Q1"}]}), "150 count lookup"),
        (
            json!({"operands": [{"label": "sales", "period": "2026-01..2026-03", "aggregate": "mean"}]}),
            "45000 USD mean",
        ),
        (
            json!({"operands": [revenue("2026-02"), revenue("January 2026")], "operation": "percent_change"}),
            "25 percent percent_change",
        ),
        (
            json!({"operands": [revenue("2026-03"), {"label": "customers", "period": "2026-03"}], "operation": "ratio"}),
            "300 USD ratio",
        ),
        (
            json!({"operands": [cell("Tallinn", "2025"), cell("Tallinn", "2024")], "operation": "difference"}),
            "-15000 USD difference",
        ),
        (
            json!({"operands": [cell("Lisbon", "2025"), cell("Osaka", "2025"), cell("Total", "2025")], "formula": "(a + b) / c * 100"}),
            "70 percent derived",
        ),
        (json!({"operands": [hosting]}), "1650 USD sum"),
        (json!({"operands": [{"table": ledger, "period": "2026-02"}]}), "10 count count"),
        (json!({"operands": [{"table": ledger, "column": "Vendor", "aggregate": "distinct"}]}), "3 count count"),
        (json!({"operands": [paid(json!([{"column": "Amount", "test": "over", "values": ["280"]}]))]}), "590 USD sum"),
        (
            json!({"operands": [paid(json!([{"column": "Date", "test": "under", "values": ["2026-02"]}, {"column": "Vendor", "test": "is_not", "values": ["Quill", "Orchard"]}]))]}),
            "180 USD sum",
        ),
        (json!({"operands": [revenue("2026-Q1"), hosting], "operation": "difference"}), "133350 USD difference"),
    ] {
        let result = company.call("calculate", plan.clone()).await;
        let figure = &result["figure"];
        let [unit, operation] = ["unit", "operation"].map(|field| figure[field].as_str().unwrap());
        assert_eq!(format!("{} {unit} {operation}", figure["number"].as_f64().unwrap()), expected, "{plan}");
        assert_eq!(column(&result["citations"], "/marker"), figure["operands"].as_array().unwrap()[..], "{plan}");
    }
    let cited = company.call("calculate", json!({"operands": [cell("Osaka", "2024")]})).await["citations"][0].take();
    assert_eq!([&cited["quote"], &cited["numbers"][0]], [&json!("| Osaka | 20 | 25 |"), &json!(25000.0)]);
    let sum = company.call("calculate", json!({"operands": [hosting]})).await;
    assert_eq!(sum["citations"][0]["location"], "the sum of Amount where Category is “Hosting” (10 rows)");
}

#[tokio::test]
async fn groups_are_ordered_compared_and_paged() {
    let (company, ledger, report) = books(TestStore::sqlite()).await;
    let paid = |period: &str| json!({"table": ledger, "column": "Amount", "period": period});
    let revenue = json!({"label": "revenue", "period": "2026-Q1"});
    for (plan, expected) in [
        (
            json!({"operands": [paid("2026")], "group_by": ["Vendor"]}),
            ["Nimbus: 1650.0", "Orchard: 1550.0", "Quill: 1450.0"],
        ),
        (
            json!({"operands": [paid("2026")], "group_by": ["month"]}),
            ["January 2026: 550.0", "February 2026: 1550.0", "March 2026: 2550.0"],
        ),
        (
            json!({"operands": [paid("2026-03"), paid("2026-02")], "operation": "difference", "group_by": ["Vendor"]}),
            ["Nimbus: 570.0", "Quill: 270.0", "Orchard: 160.0"],
        ),
        (
            json!({"operands": [revenue], "operation": "percent_change", "group_by": ["month"]}),
            ["January 2026: null", "February 2026: 25.0", "March 2026: -10.0"],
        ),
        (
            json!({"operands": [revenue], "group_by": ["month"], "order": "highest_first"}),
            ["February 2026: 50000.0", "March 2026: 45000.0", "January 2026: 40000.0"],
        ),
    ] {
        assert_eq!(groups(&company.call("calculate", plan.clone()).await), expected, "{plan}");
    }
    let year = |period: &str| json!({"table": report, "period": period});
    let mut plan = json!({"operands": [year("2025"), year("2024")], "operation": "percent_change", "group_by": ["row"], "limit": 2});
    let first = company.call("calculate", plan.clone()).await;
    assert_eq!(groups(&first), ["Lisbon: 20.0", "Total: 0.0"]);
    plan["cursor"] = first["next_cursor"].clone();
    let second = company.call("calculate", plan).await;
    assert_eq!(
        (groups(&second), &second["has_more"]),
        (vec!["Tallinn: -20.0".to_owned(), "Osaka: -20.0".to_owned()], &json!(false))
    );
}

#[tokio::test]
async fn a_plan_that_cannot_run_is_told_what_is_near() {
    let (company, ledger, report) = books(TestStore::sqlite()).await;
    let revenue = json!({"label": "revenue", "period": "2026-01"});
    for (plan, code, field, words) in [
        (
            json!({"operands": [{"label": "revenu growth", "period": "2019"}]}),
            LABEL_NOT_FOUND,
            "operands[0].label",
            "revenue",
        ),
        (
            json!({"operands": [revenue, {"label": "revenue", "period": "2019"}], "operation": "ratio"}),
            LABEL_NOT_FOUND,
            "operands[1].label",
            "Q1 2026",
        ),
        (
            json!({"operands": [{"table": report, "label": "Riga", "period": "2025"}]}),
            LABEL_NOT_FOUND,
            "operands[0].label",
            "Lisbon",
        ),
        (
            json!({"operands": [{"table": ledger, "column": "Amounts paid"}]}),
            LABEL_NOT_FOUND,
            "operands[0].column",
            "“Amount”",
        ),
        (
            json!({"operands": [{"table": ledger, "where": [{"column": "Vendor", "values": ["Nimbis"]}]}]}),
            LABEL_NOT_FOUND,
            "operands[0]",
            "“Nimbus”",
        ),
        (
            json!({"operands": [{"table": "records-0", "column": "Amount"}]}),
            TABLE_NOT_FOUND,
            "operands[0].table",
            "records-0",
        ),
        (
            json!({"operands": [{"label": "revenue", "period": "whenever"}]}),
            INVALID_ARGUMENT,
            "operands[0].period",
            "not a period",
        ),
        (json!({"operands": [revenue, revenue]}), INVALID_ARGUMENT, "operation", "2 operands"),
        (json!({"operands": [revenue], "formula": "a / b"}), INVALID_ARGUMENT, "formula", "“b”"),
        (json!({"operands": [revenue], "formula": "a / (a - a)"}), INVALID_ARGUMENT, "operands", "divide by zero"),
    ] {
        let error = company.refuses("calculate", plan.clone(), code).await;
        assert!(error.field() == Some(field) && error.message().contains(words), "{plan}: {error:?}");
    }
}

#[tokio::test]
async fn a_drafts_figures_are_checked_against_cells_and_records_too() {
    let (company, ..) = books(TestStore::sqlite()).await;
    for (draft, expected) in [
        ("Lisbon's costs were $120k in 2025, up 20% from 2024.", &["supported"; 2][..]),
        ("Tallinn's costs rose 20% in 2025.", &["contradicted"]),
        ("We spent $1,650 on hosting in Q1 2026.", &["supported"]),
        ("We paid Quill $900 in January 2026.", &["contradicted"]),
        ("Revenue per customer was $300 in March 2026.", &["supported"]),
        ("We spent $1,650 on catering in Q1 2026.", &["unsupported"]),
    ] {
        let claims = company.call("check_text", json!({"text": draft})).await["claims"].take();
        assert_eq!(column(&claims, "/verdict"), expected, "{draft}: {:?}", column(&claims, "/record"));
    }
}

/// Codex drops the descriptions of a larger one.
#[test]
fn the_instruments_input_schemas_are_under_4000_bytes() {
    let tools = Brain::tools();
    for name in ["check_text", "query_tables", "calculate"] {
        let schema =
            tools.iter().find(|tool| tool.spec().name == name).unwrap().definition()["inputSchema"].to_string();
        assert!(schema.len() < 4000, "{name} has {}: {schema}", schema.len());
    }
}
