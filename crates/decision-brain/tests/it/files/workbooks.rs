//! Excel and OpenDocument workbooks.

use std::io::{Cursor, Write};

use super::{check, check_refused, only, zip};

const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// A part's list of links, each with its id, its kind and its target.
pub(super) fn links(links: &[(&str, &str, &str)]) -> String {
    let link = |(id, kind, target): &(&str, &str, &str)| {
        format!("<Relationship Id='{id}' Type='{LINKS}/{kind}' Target='{target}'/>")
    };
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
}

/// One visible sheet. Style 0 is plain, then comes one for each format, and the last is struck through.
pub(super) fn named_workbook(name: &str, sheet: &str, formats: &[&str]) -> Vec<u8> {
    let (mut declared, mut styles) = (String::new(), String::new());
    for (format, id) in formats.iter().zip(164..) {
        declared += &format!("<numFmt numFmtId='{id}' formatCode='{}'/>", format.replace('<', "&lt;"));
        styles += &format!("<xf numFmtId='{id}'/>");
    }
    let styles = format!(
        "<styleSheet><numFmts>{declared}</numFmts><fonts><font/><font><strike/></font></fonts>\
         <cellXfs><xf/>{styles}<xf fontId='1'/></cellXfs></styleSheet>"
    );
    let sheets = format!(
        "<workbook xmlns:r='{LINKS}'><sheets><sheet name='{name}' r:id='a'/><sheet name='Old' state='hidden' r:id='b'/></sheets></workbook>"
    );
    zip(&[
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("a", "worksheet", "/xl/sheets/a.xml"), ("b", "worksheet", "sheets/b.xml")]),
        ),
        ("xl/workbook.xml", &sheets),
        ("xl/styles.xml", &styles),
        (
            "xl/sharedStrings.xml",
            "<sst><si><r><t>131</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>1</t></r></si><si><t>R&amp;D</t><rPh><t>x</t></rPh></si></sst>",
        ),
        ("xl/sheets/b.xml", "<worksheet><sheetData><row><c><v>7</v></c></row></sheetData></worksheet>"),
        ("xl/sheets/a.xml", &format!("<worksheet>{sheet}</worksheet>")),
    ])
}

pub(super) fn workbook(rows: &str) -> Vec<u8> {
    named_workbook("Sheet1", &format!("<sheetData>{rows}</sheetData>"), &["\"$\"#,##0,", "0.00%", "mmm-yy"])
}

/// Rows whose cells are parted by commas.
pub(super) fn rows(lines: &str) -> String {
    let cell = |value: &str| match value.parse::<f64>() {
        Ok(_) => format!("<c><v>{value}</v></c>"),
        Err(_) => format!("<c t='inlineStr'><is><t>{value}</t></is></c>"),
    };
    lines.lines().map(|line| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>())).collect()
}

fn merged(lines: &str, ranges: &[&str]) -> Vec<u8> {
    let ranges: String = ranges.iter().map(|range| format!("<mergeCell ref='{range}'/>")).collect();
    named_workbook("Sheet1", &format!("<sheetData>{}</sheetData><mergeCells>{ranges}</mergeCells>", rows(lines)), &[])
}

pub(super) fn table(rows: &[&str]) -> String {
    let body: String = rows[1..].iter().map(|row| format!("\n| {row} |")).collect();
    format!("| {} |\n{}|{body}", rows[0], "| --- ".repeat(rows[0].split('|').count()))
}

#[test]
fn a_cell_has_the_scale_and_the_unit_that_it_shows_and_all_its_digits() {
    for (format, value, shown) in [
        ("General", "1200.3000000000002", "1200.3"),
        ("#,##0,", "1840250", "1840.25"),
        ("#,##0,", "400", "0.4"),
        ("\"$\"0.0,,\"M\"", "-1840000", "-$1.84M"),
        ("0\"k\"", "120", "120k"),
        ("0.0\"%\"", "12.5", "12.5%"),
        ("0%", "0.0725", "7.25%"),
        ("0%", "0.001", "0.1%"),
        ("#,##0 \"kr\"", "1200", "1200 kr"),
        ("[$CHF] #,##0", "1200", "1200 CHF"),
        ("#,##0.00\\ [$€-407]", "1.234", "€1.2340"),
        ("_(\"$\"* #,##0_);_(\"$\"* \\(#,##0\\);_(\"$\"* \"-\"_);_(@_)", "-8200", "-$8200"),
        ("_(\"$\"* #,##0_);_(\"$\"* \\(#,##0\\);_(\"$\"* \"-\"_);_(@_)", "0", "0"),
        ("#,##0;[Red]#,##0", "-5", "-5"),
        ("[>=1000000]0.0,,\"M\";[>=1000]0,\"K\";0", "48200", "48.2K"),
        ("0.0\" months\"", "11.25", "11.25 months"),
        ("0.00E+00", "1840000", "1840000"),
        ("00000", "501", "00501"),
        ("\"FY\"0", "2026", "FY2026"),
        ("mmm-yy", "46082", "2026-03"),
        ("d/m/yyyy", "46082.5", "2026-03-01"),
        ("d/m/yyyy h:mm", "46082.5", "2026-03-01 12:00"),
        ("[h]:mm", "1.5", "36.00 hours"),
    ] {
        let sheet = format!("<sheetData><row><c s='1'><v>{value}</v></c></row></sheetData>");
        let item = only("a.xlsx", named_workbook("Sheet1", &sheet, &[format]));
        assert_eq!(item.map(|item| item["body"].clone()), Ok(shown.into()), "{format}");
    }
}

#[test]
fn far_cells_marks_and_struck_figures_keep_their_meaning() {
    let sheet = "<row r='2'><c r='B2' t='inlineStr'><is><t>Metric</t></is></c><c r='XFD2' s='3'><v>46082</v></c></row>\
                 <row r='3'><c r='B3' t='s'><v>1</v></c><c r='XFD3' t='s'><v>0</v></c></row>\
                 <row r='900'><c r='B900' t='str'><f>A1</f><v>Staff</v></c><c r='XFD900' s='4'><v>9</v></c></row>";
    check("a.xlsx", workbook(sheet), &table(&["Metric | 2026-03", "R&D | 131[^1]", "Staff | ~~9~~"]));
}

#[test]
fn a_figure_that_was_typed_as_text_is_not_guessed() {
    check_refused("a.xlsx", workbook(&rows("Metric,Q1\nChurn,2.5\n\n\nCash,$160.000")), "ambiguous figure in row 5");
    let settled = workbook(&rows("Metric,Q1\nChurn,2.5\nCash,$160.000\nDebt,$1.200.000"));
    check("a.xlsx", settled, &table(&["Metric | Q1", "Churn | 2.5", "Cash | $160000", "Debt | $1200000"]));
}

#[test]
fn hidden_rows_and_columns_are_left_out_and_a_sheet_has_its_name() {
    let cells =
        rows("Metric,Old,Jan 2026\nRevenue,1,2\nRevenue,3,4").replacen("</row><row>", "</row><row hidden='1'>", 1);
    let sheet = format!("<cols><col min='2' max='2' hidden='true'/></cols><sheetData>{cells}</sheetData>");
    let text = format!("## Budget\n\n{}", table(&["Metric | Jan 2026", "Revenue | 4"]));
    check("a.xlsx", named_workbook("Budget", &sheet, &[]), &text);
}

#[test]
fn a_merged_label_names_all_its_rows_and_columns() {
    let text = table(&["Metric | Region | Q1 2026", "Revenue | EU | 5", "Revenue | US | 6"]);
    check("a.xlsx", merged("Metric,Region,Q1 2026\nRevenue,EU,5\n,US,6", &["A2:A3"]), &text);
    let text = table(&["Metric | Version | Q1 2026", "Revenue | Budget | 5", "Revenue | Actual | 6"]);
    check("a.xlsx", merged("Metric,Version,Q1 2026\nRevenue,Budget,5\n,Actual,6", &[]), &text);
    let lines = "Results\nMetric,2026,,,,Total\n,Actual,,Budget\n,Q1,Q2,Q1,Q2\nCash,1,2,3,4,10";
    let header = "Metric | Q1 Actual 2026 | Q2 Actual 2026 | Q1 Budget 2026 | Q2 Budget 2026 | Total";
    let text = format!("Results\n\n{}", table(&[header, "Cash | 1 | 2 | 3 | 4 | 10"]));
    check("a.xlsx", merged(lines, &["A1:F1", "A2:A4", "B2:E2", "F2:F4", "B3:C3", "D3:E3"]), &text);
}

#[test]
fn tables_beside_or_below_each_other_keep_their_own_headers() {
    let (first, second) =
        (table(&["Month | MRR", "2026-01 | 5", "2026-02 | 6"]), table(&["Month | Cash", "2026-04 | 7"]));
    for lines in [
        "Month,MRR,,Month,Cash\n2026-01,5,,2026-04,7\n2026-02,6",
        "Month,MRR,Month,Cash\n2026-01,5,2026-04,7\n2026-02,6",
        "Month,MRR\n2026-01,5\n2026-02,6,,Month,Cash\n,,,2026-04,7",
        "Month,MRR\n2026-01,5\n2026-02,6\n\nMonth,Cash\n2026-04,7",
        "Month,MRR\n2026-01,5\n2026-02,6\nMonth,Cash\n2026-04,7",
    ] {
        check("a.xlsx", workbook(&rows(lines)), &format!("{first}\n\n{second}"));
    }
    check("a.xlsx", workbook(&rows("Month,Cash\n2026-04,7\n\n1 Unaudited.")), &format!("{second}\n\n1 Unaudited."));
    let days = table(&["Month | MRR", "2026-01-01 | 5"])
        + "\n\nOthers: Values\n\n"
        + &table(&["Month | Cash", "2026-04-01 | 7"]);
    check("a.xlsx", workbook(&rows(",,,Others,Values\nMonth,MRR,,Month,Cash\n46023,5,,46113,7")), &days);
    let with_spacer = workbook(&rows("Metric,Q1,,Q2,,Notes\nCash,5,,6,,Fine"));
    check("a.xlsx", with_spacer, &table(&["Metric | Q1 | Q2 | Notes", "Cash | 5 | 6 | Fine"]));
}

#[test]
fn a_sheet_that_is_too_long_for_text_becomes_records() {
    let payee = "A payee with a long name ".repeat(8);
    let lines: String = (0..10_000).map(|row| format!("2026-01-{:02},{payee}{row},{row}\n", row % 28 + 1)).collect();
    let item = only("a.xlsx", workbook(&rows(&format!("Date,Payee,Amount\n{lines}")))).unwrap();
    let text = item["body"].as_str().unwrap();
    assert!(text.starts_with("| Date | Payee | Amount |") && text.contains("10,000 rows"), "{text:.9000}");
}

pub(super) fn open_document(styles: &str, body: &str) -> Vec<u8> {
    zip(&[(
        "content.xml",
        &format!("<document><automatic-styles>{styles}</automatic-styles><body>{body}</body></document>"),
    )])
}

#[test]
fn an_opendocument_sheet_reads_as_it_shows() {
    let styles = "<number-style name='N'><number display-factor='1000'/></number-style><style name='k' data-style-name='N'/>\
        <date-style name='D'><month/><year/></date-style><style name='m' data-style-name='D'/>\
        <style name='up'><text-properties text-position='super 58%'/></style><style name='off'><table-properties display='false'/></style>";
    let words = |words: &str| format!("<table-cell><p>{words}</p></table-cell>");
    let body = [
        "<table name='Plan'><table-column number-columns-repeated='2'/><table-column default-cell-style-name='k'/><table-row>",
        &(words("Metric") + &words("Region")),
        "<table-cell style-name='m' value-type='date' date-value='2026-03-01'><p>Mär 26</p></table-cell></table-row><table-row>",
        "<table-cell number-rows-spanned='2'><annotation><p>Check</p></annotation><p>Revenue<span style-name='up'>2</span></p></table-cell>",
        &words("EU"),
        "<table-cell value-type='currency' value='1840250'><p>1.840 €</p></table-cell></table-row><table-row><covered-table-cell/>",
        &words("US"),
        "<table-cell value-type='percentage' value='0.0725'><p>7 %</p></table-cell><table-cell number-columns-repeated='16000'/></table-row>",
        &format!("<table-row visibility='collapse'>{}</table-row>", words("Hidden")),
        "<table-row number-rows-repeated='1048000'><table-cell number-columns-repeated='16000'/></table-row></table>",
        &format!("<table name='Old' style-name='off'><table-row>{}</table-row></table>", words("Hidden")),
    ];
    let text = table(&["Metric | Region | 2026-03", "Revenue[^2] | EU | €1840.25", "Revenue[^2] | US | 7.25%"]);
    check("a.ods", open_document(styles, &body.concat()), &format!("## Plan\n\n{text}"));
    let locked = zip(&[("content.xml", "?"), ("META-INF/manifest.xml", "<manifest><encryption-data/></manifest>")]);
    check_refused("a.ods", locked, "locked with a password");
}

#[test]
fn an_old_excel_sheet_reads_as_it_shows() {
    let record = |kind: u16, words: &[u16], rest: &[u8]| {
        let head = [kind, (words.len() * 2 + rest.len()) as u16];
        head.iter().chain(words).flat_map(|word| word.to_le_bytes()).chain(rest.iter().copied()).collect::<Vec<_>>()
    };
    let string = |text: &str| [&[text.len() as u8, 0, 0], text.as_bytes()].concat();
    let begin = |kind| record(0x809, &[0x600, kind], &[0; 12]);
    let label = |row, column, text| record(0x204, &[row, column, 0], &string(text));
    let number = |row, value: f64| record(0x203, &[row, 1, 1], &value.to_le_bytes());
    let head = |start| {
        let styles = [record(0xe0, &[0, 0], &[0; 16]), record(0xe0, &[0, 164], &[0; 16])].concat();
        let sheet = record(0x85, &[start, 0, 0], b"\x03\0P&L");
        [begin(5), record(0x41e, &[164], &string("\"$\"#,##0,")), styles, sheet, record(0xa, &[], &[])].concat()
    };
    let stream = [
        head(head(0).len() as u16),
        begin(0x10),
        record(0x208, &[1, 0, 2, 255, 0, 0, 0x20, 0], &[]),
        [label(0, 0, "Metric"), label(0, 1, "Q1 2026"), label(1, 0, "Old"), number(1, 1.0)].concat(),
        [label(2, 0, "Revenue"), number(2, 1_840_000.0), record(0xa, &[], &[])].concat(),
    ];
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&stream.concat()).unwrap();
    let text = table(&["Metric | Q1 2026", "Revenue | $1840"]);
    check("a.xls", file.into_inner().into_inner(), &format!("## P&L\n\n{text}"));
    check("a.xls", "<table><tr><td>Metric<td>Q1 2026<tr><td>Revenue<td>$1840</table>", &text);
}
