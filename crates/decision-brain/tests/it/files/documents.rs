//! Web pages, Word documents and transcripts.

use serde_json::json;

use super::{check, check_refused, only, zip};

pub(super) fn docx(body: &str, other_parts: &[(&str, &str)]) -> Vec<u8> {
    let document = format!("<document xmlns='urn:w'><body>{body}</body></document>");
    zip(&[&[("word/document.xml", document.as_str())], other_parts].concat())
}

#[test]
fn a_page_keeps_its_structure_and_loses_its_furniture() {
    let page = "<title>T</title><meta name=author content=Ann><meta property=article:published_time content=2026-03-01>\
        <style>.c1{text-decoration:line-through}</style><nav>Home</nav><script>x</script><p style='display:none'>no</p>\
        <h2>March <a href=/x>update</a></h2><p>MRR is <del>$40k</del> <b>$42k</b><sup>1</sup>,\n <span class=c1>up</span></p>\
        <ul><li>One</li><li><p>Two</p></li></ul><div>a</div><div><br></div><div>b</div>";
    let text = "## March update\n\nMRR is ~~$40k~~ $42k[^1], ~~up~~\n\n- One\n- Two\n\na\n\nb";
    let item = check("a.html", page, text);
    assert_eq!([&item["valid_at"], &item["metadata"]["author"]], ["2026-03-01", "Ann"]);
    check("a.htm", b"<meta charset=windows-1252><p>5 \x80", "5 €");
    check("deep.html", "<span>".repeat(900) + "deep", "deep");
}

#[test]
fn endless_nesting_is_refused() {
    check_refused("a.html", "<div>".repeat(1_000_000), "nested more than 1000 levels");
    check_refused(
        "a.eml",
        format!("Subject: a\nContent-Type: text/html\n\n{}", "<ul>".repeat(5000)),
        "nested more than",
    );
    check_refused("a.docx", docx(&"<p a='/>'>".repeat(100_000), &[]), "nested more than 100 levels");
    check_refused("a.eml", "Content-Type: message/rfc822\n\n".repeat(100_000), "nested more than 500 levels");
    check_refused("a.json", "[".repeat(100_000), "recursion limit");
}

#[test]
fn spanning_cells_keep_figures_under_their_own_headers() {
    let table = "<table role=presentation><tr><td><table>\
        <tr><th rowspan=2>Metric<th colspan=2>2025<th colspan=2>2026<tr><th>Q1<th>Q2<th>Q1<th>Q2\
        <tr><td>A|B<td>1<td>2<td colspan=2>3</table></table>";
    let text =
        "| Metric | Q1 2025 | Q2 2025 | Q1 2026 | Q2 2026 |\n| --- | --- | --- | --- | --- |\n| A\\|B | 1 | 2 | 3 |  |";
    check("a.html", table, text);
}

#[test]
fn a_word_document_is_read_with_its_changes_accepted() {
    let body = "<p><pPr><pStyle val='Kop2'/></pPr><r><t>Plan</t></r></p>\
        <p><r><t>Runway is </t></r><del><r><delText>18</delText></r></del><ins><r><t>14</t></r></ins>\
           <r><rPr><strike val='0'/></rPr><t> months</t></r><r><footnoteReference id='2'/></r><r><rPr><vanish/></rPr><t>x</t></r></p>\
        <p><pPr><numPr><numId val='1'/></numPr></pPr><r><rPr><strike/></rPr><t>Hire </t></r><r><rPr><strike/></rPr><t>two </t></r><r><t>no</t></r></p>\
        <tbl><tr><tc><p><r><t>Metric</t></r></p></tc><tc><p><r><t>2026</t></r></p></tc></tr>\
             <tr><tc><p><r><t>ARR</t></r></p></tc><tc><p><r><t>$1.2M</t></r></p></tc></tr></tbl>";
    let parts = [
        ("word/styles.xml", "<styles><style styleId='Kop2'><name val='heading 2'/></style></styles>"),
        (
            "word/footnotes.xml",
            "<f><footnote id='0' type='separator'/><footnote id='2'><p><r><t>At most.</t></r></p></footnote></f>",
        ),
        ("word/comments.xml", "<c><comment author='Bo'><p><r><t>Sure?</t></r></p></comment></c>"),
        (
            "docProps/core.xml",
            "<p><title>Untitled</title><creator>Ann</creator><modified>2026-03-01T10:00:00Z</modified></p>",
        ),
    ];
    let text = "## Plan\n\nRunway is 14 months[^2]\n\n- ~~Hire two~~ no\n\n| Metric | 2026 |\n| --- | --- |\n| ARR | $1.2M |\n\n\
                [^2]: At most.\n\nComment by Bo: Sure?";
    let item = check("a.docx", docx(body, &parts), text);
    assert_eq!(item["metadata"], json!({ "author": "Ann", "modified": "2026-03-01T10:00:00+00:00" }));
    assert!(item["valid_at"].is_null(), "saving it again must not make it another source");
}

#[test]
fn transcripts_become_one_line_a_turn() {
    let text = "Ann Lee: Our budget is frozen until June.\nBo: I see & agree.";
    let teams = "<p><r><t>0:0:0.0 --&gt; 0:0:1.5</t><br/><t>Ann Lee</t><br/><t>Our budget is frozen until June.</t></r></p>\
                 <p><r><t>0:0:2.0 --&gt; 0:0:3.5</t><br/><t>Bo</t><br/><t>I see &amp; agree.</t></r></p>";
    for (name, bytes) in [
        (
            "teams.vtt",
            "WEBVTT\n\nNOTE skip\nthis\n\nid/1\n00:01.000 --> 00:02.000\n<v Ann Lee>Our budget\nis <b>frozen</b></v>\n\n\
             00:01.500 --> 00:02.000 align:left\n<v.loud Bo>I see &amp; agree.\n\n00:02.000 --> 00:03.000\n<v Ann Lee>until June."
                .into(),
        ),
        (
            "zoom.vtt",
            "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nAnn Lee: Our budget is frozen\n\n\
             2\n00:00:02.000 --> 00:00:03.000\nAnn Lee: until June.\n\n3\n00:00:03.000 --> 00:00:04.000\nBo: I see & agree.\n"
                .into(),
        ),
        (
            "rolling.srt",
            "00:00:01,000 --> 00:00:02,000\n[Ann Lee] Our budget\nis frozen\n2\n00:00:02,000 --> 00:00:03,000\nis frozen\nuntil June.\n\n\
             00:00:03,000 --> 00:00:04,000\n>> Bo: I see & agree.\n"
                .into(),
        ),
        ("otter.txt", "Ann Lee  0:01\nOur budget is frozen\n\nAnn Lee  0:05\nuntil June.\n\nBo  0:09\nI see & agree.\n".into()),
        ("after.txt", "[00:00:01] Ann Lee: Our budget is frozen\n[00:00:05] Ann Lee: until June.\n[00:00:09] Bo: I see & agree.".into()),
        ("before.txt", "Ann Lee (0:01): Our budget is frozen\nAnn Lee (0:05): until June.\nBo (0:09): I see & agree.\n".into()),
        ("teams.docx", docx(teams, &[])),
    ] {
        let item = check(name, bytes, text);
        assert_eq!((&item["source_type"], &item["metadata"]["participants"]), (&json!("call"), &json!(["Ann Lee", "Bo"])));
    }
    let dated =
        only("a.txt", "---\ndate: 2026-04-03\ntype: research\n---\nAnn  0:01\nHi.\n\nAnn  0:05\nYes.\n").unwrap();
    assert_eq!([&dated["source_type"], &dated["valid_at"]], ["research", "2026-04-03"]);
    let agenda = "Welcome  9:00\nCoffee\n\nBudget  9:30\nNumbers\n";
    assert_eq!(only("agenda.txt", agenda).unwrap()["body"], agenda);
}

#[test]
fn a_word_table_keeps_its_cells_in_their_columns() {
    let cell =
        |properties: &str, words: &str| format!("<tc><tcPr>{properties}</tcPr><p><r><t>{words}</t></r></p></tc>");
    let rows = [
        ["<trPr><gridBefore val='2'/></trPr>".into(), cell("", "Jan 2026"), cell("", "Feb 2026"), String::new()],
        [
            cell("<vMerge val='restart'/>", "Revenue"),
            cell("", "EU"),
            cell("", "5"),
            cell("<vMerge val='restart'/>", "6"),
        ],
        ["<trPr><del/></trPr>".into(), cell("", ""), cell("", ""), cell("", "")],
        [cell("<vMerge/>", ""), cell("", "US"), cell("", "7"), cell("<vMerge/>", "")],
    ];
    let body = format!("<tbl><tr>{}</tr></tbl>", rows.map(|row| row.concat()).join("</tr><tr>"));
    let text = super::workbooks::table(&[" |  | Jan 2026 | Feb 2026", "Revenue | EU | 5 | 6", "Revenue | US | 7 | "]);
    check("a.docx", docx(&body, &[]), &text);
}

#[test]
fn signs_in_cells_of_their_own_join_their_figures() {
    let page = "<table><tr><td><td colspan=3>2026<td colspan=3>2025\
                <tr><td>Income<td>$<td>(5<td>)<td>$<td>6<td><tr><td>Margin<td colspan=2>7<td>%<td colspan=2>8<td>%</table>";
    check(
        "a.html",
        page.replace("<td colspan=2>", "<td><td>"),
        &super::workbooks::table(&[" | 2026 | 2025", "Income | $(5) | $6", "Margin | 7% | 8%"]),
    );
    check("a.html", page, &super::workbooks::table(&[" | 2026 | 2025", "Income | $(5) | $6", "Margin | 7% | 8%"]));
}
