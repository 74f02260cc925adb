//! CSV files and Excel workbooks.

use decision_brain::files::{DateOrder, DecimalMark, ReadOptions, read_bytes};

use super::{check, check_refused, zip};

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

pub(super) fn workbook(rows: &str) -> Vec<u8> {
    let sheet = |rows: &str| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let link = |id: &str, kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!("<Relationship Id='{id}' Type='{kind}' Target='{target}'/>")
    };
    let sheets = link("a", "worksheet", "worksheets/a.xml") + &link("b", "worksheet", "worksheets/b.xml");
    let formats = [0, 164, 10, 17, 165].map(|id| format!("<xf numFmtId='{id}' fontId='0'/>")).concat();
    let styles = format!(
        "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='&quot;$&quot;#,##0,'/>\
         <numFmt numFmtId='165' formatCode='#,##0.00\\ [$€-407]'/></numFmts><fonts><font></font><font><strike/></font></fonts>\
         <cellXfs>{formats}<xf numFmtId='0' fontId='1'/></cellXfs></styleSheet>"
    );
    zip(&[
        ("_rels/.rels", &format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", &format!("<Relationships>{sheets}</Relationships>")),
        (
            "xl/workbook.xml",
            "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets>\
             <sheet name='KPIs' r:id='a'/><sheet name='Old' state='hidden' r:id='b'/></sheets></workbook>",
        ),
        ("xl/styles.xml", &styles),
        ("xl/worksheets/a.xml", &sheet(rows)),
        ("xl/worksheets/b.xml", &sheet("<row><c r='A1'><v>7</v></c></row>")),
    ])
}

#[test]
fn a_workbook_gives_its_values_with_the_units_that_their_formats_show() {
    let row = |number: u32, label: &str, style: u32, value: &str| {
        let label = format!("<c r='B{number}' t='inlineStr'><is><t>{label}</t></is></c>");
        format!("<row r='{number}'>{label}<c r='XFD{number}' s='{style}'><v>{value}</v></c></row>")
    };
    let rows = [
        row(2, "Metric", 3, "46082"),
        row(3, "Profit", 1, "-1200.3000000000002"),
        row(4, "Churn", 2, "0.07"),
        row(5, "Cash", 4, "1.234"),
        row(900, "Staff", 5, "9"),
    ];
    let text = "| Metric | 2026-03 |\n| --- | --- |\n| Profit | -$1200.3 |\n| Churn | 7% |\n| Cash | €1.2340 |\n| Staff | ~~9~~ |";
    check("a.xlsx", workbook(&rows.concat()), text);
}
