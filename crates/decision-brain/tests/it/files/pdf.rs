//! PDFs, written here object by object.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::{check, check_refused};

const PLAIN_FONT: &str = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";

/// One page. Its objects are 4, the content, 5, the font, and then the `others`.
fn pdf(content: Vec<u8>, font: &str, others: &[Vec<u8>], trailer: &str) -> Vec<u8> {
    let page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>>>";
    let own = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>", page].map(Vec::from);
    let objects = [&own[..], &[content, font.into()], others].concat();
    let mut file = b"%PDF-1.4\n".to_vec();
    let mut index = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (number, object) in (1..).zip(&objects) {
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

fn words(size: u32, x: u32, y: u32, text: &str) -> String {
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
            stream("/Filter[/FlateDecode/FlateDecode]", [b"??", &packed[2..]].concat()),
            stream("/Filter[/ASCII85Decode/FlateDecode/FlateDecode]", ascii85(&packed)),
            stream("/Filter[/LZWDecode/FlateDecode/FlateDecode]", lzw(&packed)),
        ]
        .map(|content| pdf(content, PLAIN_FONT, &[], ""))
    };
    for file in packings(words(10, 50, 700, "Hello").as_bytes()) {
        check("a.pdf", file, "Hello");
    }
    for file in packings(&vec![b' '; 65 << 20]) {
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
