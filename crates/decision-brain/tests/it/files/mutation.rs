//! Files that are damaged at random give items or a cause, and never break a reader.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{
    decks::deck,
    documents::docx,
    entries,
    pdf::page_of,
    workbooks::{open_document, workbook},
    zip,
};

/// A file's name, the part of it that is damaged, and how that part goes into the file.
type Sample = (&'static str, &'static str, fn(&[u8]) -> Vec<u8>);

const MAIL: &str = "From ann Sun Mar  1 10:00:00 2026\nFrom: \"Lee, Ann\" <a@acme.test>\nSubject: Fwd: =?utf-8?q?Z=C3=B6?=\n\
    Date: Sun, 1 Mar 2026 23:30:00 -0500\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\
    Content-Type: text/plain; format=flowed\n\nToo \ndear.\nOn Feb 1, 2026 at 4:19 PM, Bo wrote:\n> $5\n\
    ---- Forwarded message ----\nFrom: Bo [mailto:b@us.test]\nDate: 1 Feb 2026\nTo: Cy; Di\n\nHi\n--b\n\
    Content-Disposition: attachment; filename=a.csv\n\na,b\n1,2\n--b--\n";

const SAMPLES: &[Sample] = &[
    ("2026-03-01.md", "---\ndate: March 3rd, 2026\nattendees:\n  - Ann\n  - [Bo]\n---\n# Zoë\n", <[u8]>::to_vec),
    ("a.md", "+++\ndate = 2026-03-01\nparticipants = 'Ann (CEO, Acme), Bo'\n+++\nHi", <[u8]>::to_vec),
    ("a.txt", "Ann Lee  0:01\nOur budget\n\nAnn Lee  0:05\nis frozen.\n\nBo  0:09\nI see.\n", <[u8]>::to_vec),
    (
        "a.vtt",
        "WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v Zoë>A &amp; b\n\n00:02.000 --> 00:03.000\n<v Bo>c",
        <[u8]>::to_vec,
    ),
    ("a.srt", "1\n0:00:01,000 --> 0:00:02,000\n[Ann] A\n\n2\n0:00:02,000 --> 0:00:03,000\n>> Bo: b\n", <[u8]>::to_vec),
    (
        "a.csv",
        "Title\n\n;2025;2026\nDate;Q1;Q1\n;EUR;%\n31.01.2026;\"1.200,5\";2,5%\n46053;1e+3;１\n\nA;B\n1;2",
        <[u8]>::to_vec,
    ),
    (
        "a.html",
        "<meta charset=utf-8><title>T</title><h2>É</h2><del>a</del><sup>1</sup><ul><li>b</ul><blockquote>c</blockquote>\
         <table><tr><th rowspan=2>M<th colspan=2>2025<tr><th>Q1<th>Q2<tr><td>A<td>1<td>2</table>",
        <[u8]>::to_vec,
    ),
    ("a.eml", MAIL, <[u8]>::to_vec),
    ("a.mbox", MAIL, <[u8]>::to_vec),
    ("a.json", r#"{"items": [{"source_type": "note", "source_ref": "a", "body": "b"}]}"#, <[u8]>::to_vec),
    ("a.jsonl", "{\"body\": \"a\"}\n{\"body\": \"b\"}\n", <[u8]>::to_vec),
    (
        "c/2026-03-01.json",
        r#"[{"ts": "1", "user": "U", "text": "<@U> ~a~ <https://a.test|é> <!here>"}]"#,
        <[u8]>::to_vec,
    ),
    (
        "tweets.js",
        r#"window.YTD.tweets.part0 = [{"tweet": {"id": "1", "text": "é", "created_at": "Sun Mar 01 10:00:00 +0000 2026"}}]"#,
        <[u8]>::to_vec,
    ),
    (
        "a.docx",
        "<p><pPr><pStyle val='Heading2'/></pPr><r><rPr><strike/></rPr><t>é 1</t><br/></r></p><tbl><tr><tc><tcPr>\
         <gridSpan val='2'/></tcPr><p><r><t>ARR</t></r></p></tc><tc><p><r><t>$1.2M</t></r></p></tc></tr></tbl>",
        |body| docx(&String::from_utf8_lossy(body), &[]),
    ),
    (
        "a.xlsx",
        "<row r='1'><c r='A1' t='inlineStr'><is><t>Cash</t></is></c><c r='B1' s='3'><v>46082</v></c></row>\
         <row r='2'><c r='A2' s='2'><v>0.07</v></c><c r='B2' s='1'><v>-1200.3</v></c></row>",
        |rows| workbook(&String::from_utf8_lossy(rows)),
    ),
    (
        "a.pdf",
        "BT /F 18 Tf 50 750 Td (Plan) Tj /F 10 Tf 0 -30 Td (Burn) Tj 99 0 Td ($80) Tj -99 -12 Td (Staff) Tj 99 0 Td (9) Tj ET",
        page_of,
    ),
    (
        "a.ods",
        "<table name='A'><table-row number-rows-repeated='2'><table-cell number-columns-spanned='2'><p>é<span>1</span></p>\
         </table-cell><table-cell value-type='float' value='1.5'><p>1,5 €</p></table-cell></table-row></table>",
        |body| open_document("", &String::from_utf8_lossy(body)),
    ),
    ("a.odt", "<h outline-level='2'>É</h><p>a<s/><note><p>b</p></note></p>", |body| {
        open_document("", &String::from_utf8_lossy(body))
    }),
    (
        "a.pptx",
        "<sp><xfrm><off x='1' y='2'/><ext cx='3' cy='4'/></xfrm><p><r><t>$5</t></r></p><p><r><t>Café</t></r></p></sp>",
        |shapes| deck(&[("", &String::from_utf8_lossy(shapes))], "", ""),
    ),
    ("a.zip", "Words.", |words| zip(&[("a/b.md", &String::from_utf8_lossy(words))])),
];

const SPLINTERS: &[&str] = &[
    "\n",
    "\n\n",
    "\0",
    "é",
    "語",
    "\u{202e}",
    "😀",
    "\"",
    ",",
    ";",
    ":",
    "<",
    ">",
    "-",
    "0",
    "9999999999999999999",
    " ",
];

#[derive(Debug, Clone)]
enum Damage {
    Insert(&'static str),
    Remove(usize),
    Repeat(usize),
    Overwrite(u8),
}

fn damages() -> impl Strategy<Value = Vec<(Index, Damage)>> {
    let damage = prop_oneof![
        select(SPLINTERS).prop_map(Damage::Insert),
        (1..20_usize).prop_map(Damage::Remove),
        (1..60_usize).prop_map(Damage::Repeat),
        any::<u8>().prop_map(Damage::Overwrite),
    ];
    prop::collection::vec((any::<Index>(), damage), 1..5)
}

fn damaged(mut bytes: Vec<u8>, damages: &[(Index, Damage)]) -> Vec<u8> {
    for (place, damage) in damages {
        let start = place.index(bytes.len() + 1);
        let stretch = |length: usize| start..bytes.len().min(start + length);
        let (old, new) = match *damage {
            Damage::Insert(splinter) => (stretch(0), splinter.into()),
            Damage::Remove(length) => (stretch(length), Vec::new()),
            Damage::Repeat(length) => (stretch(0), bytes[stretch(length)].to_vec()),
            Damage::Overwrite(byte) => (stretch(1), vec![byte]),
        };
        bytes.splice(old, new);
    }
    bytes
}

#[test]
fn the_samples_are_whole_to_begin_with() {
    for (name, content, pack) in SAMPLES {
        let entries = entries(name, pack(content.as_bytes()));
        assert!(entries.iter().all(|entry| entry.item.is_ok()), "{entries:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_items_or_a_cause(damages in damages()) {
        for (name, content, pack) in SAMPLES {
            let (inside, outside) = (pack(&damaged((*content).into(), &damages)), damaged(pack(content.as_bytes()), &damages));
            let entries = [entries(name, inside), entries(name, outside)];
            prop_assert!(entries.iter().all(|entries| !entries.is_empty()), "{name} was passed over in silence");
            // A reader's panic is caught and given this cause. Only the PDF library may need that.
            let has_panicked = format!("{entries:?}").contains("could not be followed");
            prop_assert!(!has_panicked || name.ends_with("pdf"), "{name}");
        }
    }
}
