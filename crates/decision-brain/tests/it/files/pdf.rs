//! PDFs, written here object by object.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::workbooks::table;
use super::{check, check_refused, only};

const PLAIN_FONT: &str = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";

/// One page. Its objects are 4, the content, 5, the font, and then the `others`.
fn pdf(content: Vec<u8>, font: &str, others: &[Vec<u8>], trailer: &str) -> Vec<u8> {
    let page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>>>";
    let own = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>", page].map(Vec::from);
    let objects = [&own[..], &[content, font.into()], others].concat();
    file_of(&objects, trailer)
}

/// One page for each content.
pub(crate) fn pages_of(contents: &[String]) -> Vec<u8> {
    let kids: String = (0..contents.len()).map(|page| format!("{} 0 R ", 3 + page * 2)).collect();
    let tree = format!("<</Type/Pages/Kids[{kids}]/MediaBox[0 0 600 800]/Resources<</Font<</F{PLAIN_FONT}>>>>>>");
    let mut objects = vec![b"<</Type/Catalog/Pages 2 0 R>>".to_vec(), tree.into()];
    for content in contents {
        let page = format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2);
        objects.extend([page.into(), stream("", content)]);
    }
    file_of(&objects, "")
}

fn file_of(objects: &[Vec<u8>], trailer: &str) -> Vec<u8> {
    let mut file = b"%PDF-1.4\n".to_vec();
    let mut index = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let end = format!(
        "{index}trailer\n<</Size {}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        file.len()
    );
    [file, end.into()].concat()
}

fn stream(keys: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [format!("<<{keys}/Length {}>>\nstream\n", content.len()).as_bytes(), content, b"\nendstream"].concat()
}

pub(crate) fn words(size: u32, x: u32, y: u32, text: &str) -> String {
    format!("BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n")
}

/// One page that draws `content`.
pub(super) fn page_of(content: &[u8]) -> Vec<u8> {
    pdf(stream("", content), PLAIN_FONT, &[], "")
}

#[test]
fn paragraphs_headings_tables_and_struck_words_are_put_together_again() {
    let content = [
        words(18, 50, 750, "Board update"),
        words(10, 50, 720, "After a slow start to the year, our monthly recurring reve-"),
        words(10, 50, 708, "nue grew again and at the end of the quarter it stood at"),
        words(10, 50, 696, "$42,000."),
        "BT /F 10 Tf 12 TL 50 696 Td (Runway: 14 months) ' ET\n".into(),
        words(10, 200, 650, "Q1") + &words(10, 300, 650, "Q2"),
        words(10, 50, 636, "Net burn")
            + &words(10, 180, 636, "$")
            + &words(10, 205, 636, "80")
            + &words(10, 300, 636, "$90"),
        words(10, 50, 622, "Staff") + &words(10, 305, 622, "9"),
        words(10, 50, 560, "Price $50 $60") + "75 562.5 17 0.5 re f*\n",
        words(10, 300, 40, "1"),
    ];
    let text = "## Board update\n\nAfter a slow start to the year, our monthly recurring revenue grew again and at the end of the \
                quarter it stood at $42,000.\nRunway: 14 months\n\n\
                |  | Q1 | Q2 |\n| --- | --- | --- |\n| Net burn | $80 | $90 |\n| Staff |  | 9 |\n\nPrice ~~$50~~ $60";
    check("a.pdf", pdf(stream("", content.concat()), PLAIN_FONT, &[], ""), text);
}

/// A line of a table: its label, and then cells that end at these positions.
fn row(y: u32, label: &str, cells: &[(u32, &str)]) -> String {
    let width =
        |cell: &str| cell.chars().map(|letter| if ",.\\() ".contains(letter) { 2.8 } else { 5.56 }).sum::<f64>() as u32;
    words(10, 50, y, label)
        + &cells.iter().map(|(right, cell)| words(10, right - width(cell), y, cell)).collect::<String>()
}

#[test]
fn a_statement_is_one_table_with_whole_headings_labels_and_figures() {
    let content = [
        words(14, 200, 760, "Statement of Income") + &words(10, 240, 745, "(In millions)"),
        words(10, 300, 720, "Three Months") + &words(10, 465, 720, "Six Months"),
        words(10, 315, 708, "Ended") + &words(10, 475, 708, "Ended"),
        row(696, "", &[(310, "2026"), (390, "2025"), (470, "2026"), (550, "2025")]),
        row(682, "Revenue", &[(260, "$"), (310, "1,200"), (320, "$"), (390, "900"), (470, "2,300"), (550, "1,700")]),
        row(670, "Expenses:", &[]),
        row(658, "Selling, general and", &[]),
        row(646, "administrative", &[(310, "\\(40"), (320, "\\)"), (382, "-"), (470, "75"), (550, "60")]),
        row(
            634,
            "Margin . . . . . . . . . . . .",
            &[(310, "12.5"), (324, "%"), (390, "9.0"), (470, "11.0"), (550, "8.0")],
        ),
        words(6, 551, 638, "\\(1\\)"),
        row(622, "", &[(310, "1,160"), (390, "900"), (470, "2,225"), (550, "1,640")]),
        words(10, 50, 600, "The notes are a part of these statements, and have to be read together with them."),
    ];
    let text = "## Statement of Income\n\n(In millions)\n\n\
                |  | Three Months Ended 2026 | Three Months Ended 2025 | Six Months Ended 2026 | Six Months Ended 2025 |\n\
                | --- | --- | --- | --- | --- |\n\
                | Revenue | $1,200 | $900 | 2,300 | 1,700 |\n\
                | Expenses: |  |  |  |  |\n\
                | Selling, general and administrative | (40) | - | 75 | 60 |\n\
                | Margin | 12.5% | 9.0 | 11.0 | 8.0[^1] |\n\
                |  | 1,160 | 900 | 2,225 | 1,640 |\n\n\
                The notes are a part of these statements, and have to be read together with them.";
    check("a.pdf", page_of(content.concat().as_bytes()), text);
    let backwards: String = content.into_iter().rev().collect();
    check("a.pdf", page_of(backwards.as_bytes()), text);
}

#[test]
fn a_table_goes_on_past_a_pages_number_and_running_head() {
    let page = |number: u32, rows: String| {
        words(8, 50, 780, "Annual report") + &rows + &words(8, 300, 30, &number.to_string())
    };
    let figures = |y, label| row(y, label, &[(300, "10"), (400, "20")]);
    let file = pages_of(&[
        page(7, row(114, "", &[(300, "2025"), (400, "2026")]) + &figures(100, "Cash")),
        page(8, row(714, "Debts:", &[]) + &figures(700, "Loans") + &figures(686, "Leases")),
        page(9, words(10, 50, 700, "That is all.")),
    ]);
    let text = "Annual report\n\n|  | 2025 | 2026 |\n| --- | --- | --- |\n| Cash | 10 | 20 |\n| Debts: |  |  |\n\
                | Loans | 10 | 20 |\n| Leases | 10 | 20 |\n\nThat is all.";
    check("a.pdf", file, text);
}

#[test]
fn tables_of_words_and_of_figures_that_follow_each_other_stay_apart() {
    let cells = |y, cells: &[(u32, &str)]| cells.iter().map(|(x, cell)| words(10, *x, y, cell)).collect::<String>();
    let content = [
        cells(760, &[(50, "Name"), (150, "Role"), (250, "Place")]),
        cells(742, &[(50, "Ann"), (150, "Chief Financial"), (250, "Oslo")]) + &cells(730, &[(150, "Officer")]),
        words(14, 50, 700, "Outlook"),
        cells(680, &[(200, "Q4 2026"), (350, "2026 $m")]),
        cells(662, &[(50, "Sales and"), (200, "$16 to $17 million"), (350, "60")]) + &cells(650, &[(50, "Services")]),
        cells(632, &[(50, "Metric"), (200, "Q1 2027"), (350, "Q2 2027")]),
        cells(614, &[(50, "Staff"), (200, "9"), (350, "12")]),
    ];
    let tables = [
        table(&["Name | Role | Place", "Ann | Chief Financial Officer | Oslo"]),
        "## Outlook".to_owned(),
        table(&[" | Q4 2026 | 2026 $m", "Sales and Services | $16 to $17 million | 60"]),
        table(&["Metric | Q1 2027 | Q2 2027", "Staff | 9 | 12"]),
    ];
    check("a.pdf", page_of(content.concat().as_bytes()), &tables.join("\n\n"));
}

#[test]
fn columns_of_prose_are_read_one_after_the_other() {
    let column = |x, name: &str| -> String {
        (0..3).map(|line| words(10, x, 700 - line * 12, &format!("{name} and so on for line {line}"))).collect()
    };
    let text =
        only("a.pdf", page_of((column(50, "left") + &column(320, "right")).as_bytes())).unwrap()["body"].to_string();
    assert!(text.contains("left and so on for line 2 right and so on for line 0"), "{text}");
}

#[test]
fn large_figures_take_the_names_below_them() {
    let cards = |y, [a, b, c, d]: [&str; 4]| {
        words(24, 50, y, a) + &words(24, 300, y, b) + &words(10, 50, y - 20, c) + &words(10, 300, y - 20, d)
    };
    let content =
        cards(700, ["$48,200", "131", "MRR", "Customers"]) + &cards(620, ["$9,000", "12", "Net burn", "Staff"]);
    check("a.pdf", page_of(content.as_bytes()), "MRR: $48,200\n\nCustomers: 131\n\nNet burn: $9,000\n\nStaff: 12");
}

#[test]
fn text_that_is_struck_twice_is_read_once() {
    let line = "We still have 11 months.";
    let whole = format!("BT /F 10 Tf 50 700 Td ({line}) Tj 0.3 0.2 Td ({line}) Tj ET");
    let by_letter = "BT /F 10 Tf 50 700 Td [(1) 530 (1) 26 (1) 530 (1) 26 ( days)] TJ ET";
    check("a.pdf", page_of(whole.as_bytes()), line);
    check("a.pdf", page_of(by_letter.as_bytes()), "11 days");
}

#[test]
fn a_large_bullet_makes_neither_a_heading_nor_footnote_marks() {
    let content = words(16, 50, 697, "\\267") + &words(10, 70, 700, "15 new customers");
    check("a.pdf", page_of(content.as_bytes()), "- 15 new customers");
}

#[test]
fn text_in_a_form_stands_where_the_form_is_put() {
    let form = stream("/Subtype/Form/Matrix[1 0 0 1 0 -100]", words(10, 50, 750, "Below."));
    check(
        "a.pdf",
        pdf(stream("", words(10, 50, 700, "Above.") + "/X Do"), PLAIN_FONT, &[form], ""),
        "Above.\n\nBelow.",
    );
}

#[test]
fn a_drawing_is_passed_over_however_often_it_is_used() {
    let form = stream("/Subtype/Form", "0 0 m 9 9 l S\n".repeat(50_000));
    let content = "/X Do\n".repeat(1000) + &words(10, 50, 700, "Hello");
    check("a.pdf", pdf(stream("", content), PLAIN_FONT, &[form], ""), "Hello");
}

#[test]
fn widths_given_for_a_range_of_glyphs_put_no_spaces_inside_words() {
    let font = "<</Type/Font/Subtype/Type0/BaseFont/A/Encoding/Identity-H/DescendantFonts[7 0 R]/ToUnicode 6 0 R>>";
    let glyphs = "<</Type/Font/Subtype/CIDFontType2/BaseFont/A/FontDescriptor<<>>/DW 0/W[1 2 600]>>";
    let letters = stream("", "begincmap\n2 beginbfchar\n<0001> <006F>\n<0002> <006B>\nendbfchar\nendcmap\n");
    let content = stream("", "BT /F 10 Tf 50 700 Td <0001> Tj 6 0 Td <0002> Tj ET");
    check("a.pdf", pdf(content, font, &[letters, glyphs.into()], ""), "ok");
}

#[test]
fn a_faulty_index_is_rebuilt_but_a_file_cut_short_is_refused() {
    let file = String::from_utf8(pdf(stream("", words(10, 50, 700, "Hello")), PLAIN_FONT, &[], "")).unwrap();
    check("a.pdf", file.replace("n \n", "n\n").replace("f \n", "f\n"), "Hello");
    check_refused("a.pdf", &file[..file.len() / 2], "is damaged");
}

#[test]
fn a_pdf_that_cannot_be_read_is_refused_with_its_cause() {
    let hello = || stream("", words(10, 50, 700, "Hello"));
    let drawing = || stream("", "/X Do");
    let lock = format!("<</Filter/Standard/V 1/R 2/P -4/O<{0}>/U<{0}>>>", "ab".repeat(32));
    for (file, words) in [
        (pdf(drawing(), PLAIN_FONT, &[stream("/Subtype/Image/Width 1/Height 1", "x")], ""), "has no text"),
        (pdf(hello(), PLAIN_FONT, &[lock.into()], "/Encrypt 6 0 R/ID[<00><00>]"), "locked with a password"),
        (pdf(drawing(), PLAIN_FONT, &[stream("/Subtype/Form", "/X Do")], ""), "repeat without end"),
        (pdf(hello(), "7", &[], ""), "is damaged"),
    ] {
        check_refused("a.pdf", file, words);
    }
}

#[test]
fn a_page_is_read_up_to_the_limit_however_it_is_packed() {
    let packings = |content: &[u8]| {
        let packed = flate(&flate(content, Compression::none()), Compression::fast());
        [
            stream("/Filter[/FlateDecode/FlateDecode]", &packed),
            stream("/Filter[/FlateDecode/FlateDecode]", &packed[2..]),
            stream("/Filter[/ASCII85Decode/FlateDecode/FlateDecode]", ascii85(&packed)),
            stream("/Filter[/LZWDecode/FlateDecode/FlateDecode]", lzw(&packed)),
        ]
        .map(|content| pdf(content, PLAIN_FONT, &[], ""))
    };
    for file in packings(words(10, 50, 700, "Hello").as_bytes()) {
        check("a.pdf", file, "Hello");
    }
    for file in packings(&vec![b' '; 101 << 20]) {
        check_refused("a.pdf", file, "its unpacked size is over the limit");
    }
}

fn flate(content: &[u8], level: Compression) -> Vec<u8> {
    let mut packer = ZlibEncoder::new(Vec::new(), level);
    packer.write_all(content).unwrap();
    packer.finish().unwrap()
}

fn lzw(content: &[u8]) -> Vec<u8> {
    weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(content).unwrap()
}

fn ascii85(content: &[u8]) -> Vec<u8> {
    let digits = |group: &[u8]| {
        let number = (0..4).fold(0, |number, at| number << 8 | u32::from(*group.get(at).unwrap_or(&0)));
        (0..5).rev().map(move |place| b'!' + (number / 85_u32.pow(place) % 85) as u8).take(group.len() + 1)
    };
    content.chunks(4).flat_map(digits).chain(*b"~>").collect()
}
