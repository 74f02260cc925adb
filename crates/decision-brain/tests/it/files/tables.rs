//! CSV files.

use decision_brain::files::{DateOrder, DecimalMark, ReadOptions, read_bytes};

use super::{check, check_refused};

const CLEAN: &str =
    "| Month | Revenue | Churn |\n| --- | --- | --- |\n| 2026-01-31 | 1200.50 | 2.5% |\n| 2026-02-01 | 13400 | 3% |";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for saved in [
        "Month,Revenue,Churn\n2026-01-31,1200.50,2.5%\n2026-02-01,13400,3%\n",
        "Month;Revenue;Churn\n31.01.2026;1.200,50;2,5%\n01.02.2026;13.400;3%",
        "Month\tRevenue\tChurn\t\n1/31/26\t1,200.50\t2.5%\t\n2/1/26\t13,400\t3%\t\n\t\t\t\n",
        "Revenue,Churn,Month\n-,-,\n1200.50,2.5%,2026-01-31\n13400,3%,2026-02-01\n",
        "Month,Revenue,Churn\n2026-01-31 00:00:00,1200.50,2.5%\n2026-02-01T00:00:00.000Z,13400,3%\n",
        "Metric,Month,Value\nRevenue,2026-01-31,1200.50\nRevenue,2026-02-01,13400\nChurn,2026-01-31,2.5%\nChurn,2026-02-01,3%",
        "sep=;\nMonth;Revenue;Churn\n31/01/2026;1\u{a0}200,50;2,5%\n\n01/02/2026;13 400;3%\n",
        ",Month, Revenue, Churn\n,\"Jan 31, 2026\", \"1,200.50\", 2.5%\n  \n,1 Feb 2026, 1.34E+04, 3%\n",
        "```csv\nMonth|Revenue|Churn\n46053|1'200.50|2.5%\n46054|１３，４００|3%\n```\n",
    ] {
        check("a.csv", saved, CLEAN);
    }
}

#[test]
fn titles_units_and_further_tables_are_told_from_data() {
    let rows = "Month,Revenue,Churn\n2026-01-31,1200.50,2.5%\n2026-02-01,13400,3%\n";
    for (saved, text) in [
        (format!("Our figures,,\n\n{rows}"), format!("Our figures\n\n{CLEAN}")),
        (format!("Exported,2026-03-01\nRows,2\n{rows}"), format!("Exported: 2026-03-01\n\nRows: 2\n\n{CLEAN}")),
        (format!("{rows}\nAgain\n{rows}"), format!("{CLEAN}\n\nAgain\n\n{CLEAN}")),
        ("Runway,14\nCustomers,30".into(), "Runway: 14\n\nCustomers: 30".into()),
        ("Year,Cash\n,EUR\n2026,5".into(), "| Year | Cash (EUR) |\n| --- | --- |\n| 2026 | 5 |".into()),
        (
            ",2025,2026\nCosts\nBurn,1.234,2".into(),
            "|  | 2025 | 2026 |\n| --- | --- | --- |\n| Costs |  |  |\n| Burn | 1.2340 | 2 |".into(),
        ),
        (
            "Month,MRR\n1/1/2026,5\n2/1/2026,6".into(),
            "| Month | MRR |\n| --- | --- |\n| 2026-01-01 | 5 |\n| 2026-02-01 | 6 |".into(),
        ),
        (
            "Name,Says\nAcme,\"Too dear,\nfor now\"".into(),
            "| Name | Says |\n| --- | --- |\n| Acme | Too dear, for now |".into(),
        ),
    ] {
        check("a.csv", saved, &text);
    }
}

#[test]
fn a_row_starts_with_its_period_or_label_and_a_sign_stands_before_its_figure() {
    for (saved, rows) in [
        ("Year,Month,MRR\n2026,1,5\n2026,March,6", ["Month | MRR", "2026-01 | 5", "March 2026 | 6"]),
        (
            "Note,MRR,Month\nLaunch,5,2026-01\n,6,2026-02",
            ["Month | Note | MRR", "2026-01 | Launch | 5", "2026-02 |  | 6"],
        ),
        ("Q1 2026,Q2 2026,KPI\n5,6,MRR\n7,8,Burn", ["KPI | Q1 2026 | Q2 2026", "MRR | 5 | 6", "Burn | 7 | 8"]),
        // One customer's month is not the company's.
        (
            "Name,MRR,Month\nAcme,5,2026-01\nBolt,6,2026-02",
            ["Name | MRR | Month", "Acme | 5 | 2026-01", "Bolt | 6 | 2026-02"],
        ),
        ("Year;Profit\n2025;1.200,50-\n2026;300,- €", ["Year | Profit", "2025 | -1200.50", "2026 | 300.00 €"]),
    ] {
        let [header, first, second] = rows;
        let rule = "| --- ".repeat(header.split('|').count());
        check("a.csv", saved, &format!("| {header} |\n{rule}|\n| {first} |\n| {second} |"));
    }
}

#[test]
fn a_table_that_could_mean_two_things_is_refused_until_someone_says_which() {
    let table = "Closed;Amount\n03/04/2026;1.200\n";
    check_refused("a.csv", table, "ambiguous date in row 2: 03/04/2026");
    check_refused("a.csv", "Metric;March\nRevenue;1.200\n", "ambiguous figure in row 2");
    check_refused("a.csv", "Metric,March\nRevenue,1,200\n", "row 2 has more cells than the header");
    check_refused("a.csv", "Metric,March\n\"Revenue,5\nBurn,6\n", "never closed");
    let mut options = ReadOptions::default();
    (options.date_order, options.decimal_mark) = (Some(DateOrder::DayFirst), Some(DecimalMark::Comma));
    let item = read_bytes("a.csv", table.as_bytes(), &options).remove(0).item.unwrap();
    assert!(item["body"].as_str().unwrap().ends_with("| 2026-04-03 | 1200 |"));
}
