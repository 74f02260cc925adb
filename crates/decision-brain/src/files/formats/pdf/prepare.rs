//! Makes a PDF safe and plain enough for the text extractor, which sets no limits and knows only the common operators.

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};
use regex::bytes::Regex;

use super::packing::unpacked_size;
use crate::files::Cause;

/// The most that all streams but pictures may unpack to.
const MAX_UNPACKED_BYTES: u64 = 64 << 20;
/// How deep pages and forms may lie inside each other. One that holds itself would overflow the stack.
const MAX_NESTING: usize = 32;
const MAX_FORM_USES: usize = 100_000;

/// Keeps the loader from unpacking an oversized index of objects, which it does before anything else can look.
pub(super) fn drop_oversized_index(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    let is_oversized =
        |stream: &Stream| stream.dict.has_type(b"ObjStm") && unpacked_size(stream, MAX_UNPACKED_BYTES).is_none();
    (!object.as_stream().is_ok_and(is_oversized)).then(|| (id, object.clone()))
}

/// The file with a fresh table of where its objects lie, as every viewer makes when a writer got that table wrong.
///
/// Nothing, if the file was cut short, since pages would then be missing without a word.
pub(super) fn with_new_index(bytes: &[u8]) -> Option<Vec<u8>> {
    let ending = Regex::new(r"(?s-u)trailer\s*(<<.*?>>)\s*startxref\s*[0-9]+\s*%%EOF\s*\z").ok()?;
    let last_trailer = bytes.windows(b"trailer".len()).rposition(|word| word == b"trailer")?;
    let trailer = ending.captures(&bytes[last_trailer..])?.get(1)?.as_bytes();
    let mut index = String::from("\nxref\n");
    for object in Regex::new(r"(?-u)[\r\n]([0-9]{1,7}) 0 obj").ok()?.captures_iter(bytes) {
        let number = object.get(1)?;
        index += &format!("{} 1\n{:010} 00000 n \n", number.as_bytes().escape_ascii(), number.start());
    }
    let end = format!("\nstartxref\n{}\n%%EOF\n", bytes.len() + 1);
    Some([bytes, index.as_bytes(), b"trailer\n", trailer, end.as_bytes()].concat())
}

pub(super) fn for_extraction(document: &mut Document) -> Result<(), Cause> {
    spell_out_widths(document);
    let mut room = MAX_UNPACKED_BYTES;
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        // The extractor would parse a picture's pixels as if they were text.
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image") {
            stream.set_plain_content(Vec::new());
        }
        room -= unpacked_size(stream, room)
            .ok_or(Cause::TooLarge { what: "its unpacked size", limit: MAX_UNPACKED_BYTES })?;
    }
    let pages = document.get_pages();
    if pages.is_empty() {
        return Err(Cause::damaged("it has no pages"));
    }
    let mut form_uses = 0;
    for page in pages.into_values() {
        let content = document.get_page_content(page).and_then(|it| Content::decode(&it)).map_err(Cause::damaged)?;
        check_forms(document, &content.operations, resources_of(document, page)?, 0, &mut form_uses)?;
        let plain =
            Content { operations: content.operations.into_iter().flat_map(in_common_operators).collect::<Vec<_>>() };
        let stream = document.add_object(Stream::new(Dictionary::new(), plain.encode().map_err(Cause::damaged)?));
        document.get_dictionary_mut(page).map_err(Cause::damaged)?.set("Contents", stream);
    }
    Ok(())
}

/// The extractor misreads a width that is given for a range of glyphs, and then sees spaces inside words.
fn spell_out_widths(document: &mut Document) {
    const MAX_GLYPHS: usize = 1 << 16;
    let spelled_out = |font: &Dictionary| {
        let mut rest =
            font.get_deref(b"W", document).ok().filter(|_| font.has_type(b"Font"))?.as_array().ok()?.as_slice();
        let (mut widths, mut room) = (Vec::new(), MAX_GLYPHS);
        loop {
            rest = match rest {
                [Object::Integer(first), Object::Integer(last), width, later @ ..] => {
                    let count = (*first..=*last).take(room).count();
                    room -= count;
                    widths.extend([Object::Integer(*first), Object::Array(vec![width.clone(); count])]);
                    later
                }
                [first, list, later @ ..] => {
                    widths.extend([first.clone(), list.clone()]);
                    later
                }
                _ => return Some(widths),
            };
        }
    };
    let fonts = document.objects.iter().filter_map(|(id, object)| Some((*id, spelled_out(object.as_dict().ok()?)?)));
    for (id, widths) in fonts.collect::<Vec<_>>() {
        if let Ok(font) = document.get_dictionary_mut(id) {
            font.set("W", widths);
        }
    }
}

fn resources_of(document: &Document, page: ObjectId) -> Result<Option<&Dictionary>, Cause> {
    let lineage = std::iter::successors(document.get_dictionary(page).ok(), |node| inner(document, node, b"Parent"));
    let lineage: Vec<_> = lineage.take(MAX_NESTING + 1).collect();
    if lineage.len() > MAX_NESTING {
        return Err(Cause::damaged("a page lies inside itself"));
    }
    Ok(lineage.into_iter().find_map(|node| inner(document, node, b"Resources")))
}

fn check_forms(
    document: &Document,
    operations: &[Operation],
    resources: Option<&Dictionary>,
    depth: usize,
    uses: &mut usize,
) -> Result<(), Cause> {
    let form_of = |operation: &Operation| {
        let name = operation.operands.first().filter(|_| operation.operator == "Do")?.as_name().ok()?;
        inner(document, resources?, b"XObject")?.get_deref(name, document).ok()?.as_stream().ok()
    };
    for form in operations.iter().filter_map(form_of) {
        *uses += 1;
        if depth > MAX_NESTING || *uses > MAX_FORM_USES {
            return Err(Cause::damaged("its drawings repeat without end"));
        }
        let content = form.get_plain_content().and_then(|it| Content::decode(&it)).map_err(Cause::damaged)?;
        check_forms(
            document,
            &content.operations,
            inner(document, &form.dict, b"Resources").or(resources),
            depth + 1,
            uses,
        )?;
    }
    Ok(())
}

fn inner<'a>(document: &'a Document, outer: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    outer.get_deref(key, document).ok()?.as_dict().ok()
}

fn in_common_operators(operation: Operation) -> Vec<Operation> {
    let Operation { operator, mut operands } = operation;
    match operator.as_str() {
        "'" | "\"" => vec![Operation::new("T*", vec![]), Operation::new("Tj", operands.pop().into_iter().collect())],
        "f*" | "B" | "B*" | "b" | "b*" => vec![Operation::new("f", operands)],
        "s" => vec![Operation::new("S", operands)],
        // Colours and pictures say nothing, and the extractor gives up at some of them.
        "BI" | "gs" | "cs" | "CS" | "sc" | "SC" | "scn" | "SCN" => Vec::new(),
        _ => vec![Operation { operator, operands }],
    }
}
