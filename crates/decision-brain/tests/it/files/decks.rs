//! PowerPoint decks, and OpenDocument texts and decks.

use super::workbooks::{links, open_document, table};
use super::{check, zip};

/// Each slide is its attributes and its shapes. They are filed in the opposite order, and link to the same other parts.
pub(super) fn deck(slides: &[(&str, &str)], chart: &str, notes: &str) -> Vec<u8> {
    let ids: Vec<_> = (0..slides.len()).rev().map(|id| (format!("s{id}"), format!("slides/{id}.xml"))).collect();
    let list: String = ids.iter().map(|(id, _)| format!("<sldId id='9' r:id='{id}'/>")).collect();
    let mut parts = vec![
        (
            "ppt/presentation.xml".to_owned(),
            format!("<presentation xmlns:r='urn:r'><sldIdLst>{list}</sldIdLst></presentation>"),
        ),
        (
            "ppt/_rels/presentation.xml.rels".into(),
            links(&Vec::from_iter(ids.iter().map(|(id, part)| (&**id, "slide", &**part)))),
        ),
        (
            "ppt/slides/_rels/0.xml.rels".into(),
            links(&[("c", "chart", "../chart.xml"), ("n", "notesSlide", "../notes.xml")]),
        ),
        ("ppt/chart.xml".into(), format!("<chartSpace>{chart}</chartSpace>")),
        ("ppt/notes.xml".into(), format!("<notes>{}</notes>", shape("body", 0, 0, notes))),
    ];
    for ((_, part), (attributes, shapes)) in ids.iter().zip(slides) {
        parts.push((format!("ppt/{part}"), format!("<sld xmlns:r='urn:r' {attributes}>{shapes}</sld>")));
    }
    zip(&Vec::from_iter(parts.iter().map(|(name, content)| (&**name, &**content))))
}

/// A text box at this many inches from the left and the top.
pub(super) fn shape(role: &str, left: u32, top: u32, words: &str) -> String {
    let (left, top) = (left * 914_400, top * 914_400);
    let frame = format!("<xfrm><off x='{left}' y='{top}'/><ext cx='1800000' cy='800000'/></xfrm>");
    format!("<sp><nvSpPr><ph type='{role}'/></nvSpPr>{frame}<txBody><p><r><t>{words}</t></r></p></txBody></sp>")
}

#[test]
fn a_deck_gives_its_shown_slides_in_order_with_tables_charts_and_notes() {
    let cards = [
        shape("", 4, 3, "Customers"),
        shape("", 4, 2, "131"),
        shape("", 1, 2, "$48,200"),
        shape("", 1, 3, "MRR"),
        shape("sldNum", 9, 7, "1"),
        shape("title", 1, 6, "March 2026"),
    ];
    let cell = |attributes: &str, words: &str| format!("<tc {attributes}><p><r><t>{words}</t></r></p></tc>");
    let grid = [
        [cell("gridSpan='2'", "Metric"), cell("hMerge='1'", ""), cell("", "Q1")].concat(),
        [cell("rowSpan='2'", "Cash"), cell("", "EU"), cell("", "5")].concat(),
        [cell("vMerge='1'", ""), cell("", "US"), cell("", "6")].concat(),
    ];
    let grid = format!("<graphicFrame><tbl><tr>{}</tr></tbl></graphicFrame>", grid.join("</tr><tr>"));
    let chart = "<ser><tx><v>Churn</v></tx><cat><strCache><pt idx='0'><v>Q1</v></pt><pt idx='1'><v>Q2</v></pt></strCache></cat>\
                 <val><numCache><formatCode>0%</formatCode><pt idx='1'><v>0.025</v></pt></numCache></val></ser>";
    let slides = [
        ("", &*cards.concat()),
        ("show='0'", &shape("", 0, 0, "Hidden.")),
        ("", &grid),
        ("", "<graphicFrame><chart r:id='c'/></graphicFrame>"),
    ];
    let text = format!(
        "## March 2026\n\nMRR: $48,200\n\nCustomers: 131\n\n## Slide 3\n\n{}\n\n## Slide 4\n\n{}\n\nSay it slowly.",
        table(&["Metric | Metric | Q1", "Cash | EU | 5", "Cash | US | 6"]),
        table(&[" | Q1 | Q2", "Churn |  | 2.5%"]),
    );
    check("a.pptx", deck(&slides, chart, "Say it slowly."), &text);
}

#[test]
fn an_opendocument_text_keeps_its_structure_with_changes_accepted() {
    let styles = "<style name='x'><text-properties text-line-through-style='solid'/></style>";
    let body = "<text><tracked-changes><deletion><p>Gone.</p></deletion></tracked-changes><h outline-level='2'>Plan</h>\
        <p>MRR is <span style-name='x'>$40k</span><s/>$42k<note><note-citation>1</note-citation><note-body><p>Unaudited.</p></note-body></note></p>\
        <list><list-item><p>Hire</p></list-item></list><table><table-row><table-cell/><table-cell><p>Q1</p></table-cell></table-row>\
        <table-row><table-cell><p>Cash</p></table-cell><table-cell><p>5</p></table-cell></table-row></table></text>";
    let text = format!(
        "## Plan\n\nMRR is ~~$40k~~ $42k[^1]\n\n- Hire\n\n{}\n\n[^1]: Unaudited.",
        table(&[" | Q1", "Cash | 5"])
    );
    check("a.odt", open_document(styles, body), &text);
}
