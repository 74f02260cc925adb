//! Reads notes that are `memory_add`'s arguments as JSON.

use mcp_core::{Error, Result, arguments};
use serde_json::Value;

use super::Note;
use crate::memory::{AddMemory, Category};

/// An object a line; or, since people save that too, indented objects or an array of them. A faulty one fails alone.
pub(super) fn from_json(text: &str, category: Category) -> Vec<Note> {
    let (mut notes, mut line, mut rest) = (Vec::new(), 1, text);
    loop {
        let start = rest.trim_start_matches(|it: char| it.is_whitespace() || "[,]".contains(it));
        line += rest[..rest.len() - start.len()].matches('\n').count();
        let mut values = serde_json::Deserializer::from_str(start).into_iter::<Value>();
        let (request, length) = match values.next() {
            None => return notes,
            Some(Ok(object @ Value::Object(_))) => (request(object, category), values.byte_offset()),
            Some(_) => {
                let recovery = r#"Put one object on each line, such as {"content": "…"}."#;
                (Err(Error::invalid("from", "This is not a whole JSON object.", recovery)), faulty_length(start))
            }
        };
        notes.push(Note { line, request });
        line += start[..length].matches('\n').count();
        rest = &start[length..];
    }
}

fn request(object: Value, usual: Category) -> Result<AddMemory> {
    let is_open = object["category"].is_null();
    let request: AddMemory = arguments::parse(object)?;
    Ok(if is_open { AddMemory { category: usual, ..request } } else { request })
}

/// The first line of `text`, and those below it that go on with the same object.
fn faulty_length(text: &str) -> usize {
    let goes_on = |line: &str| line.starts_with([' ', '\t', '}']) && !line.trim_start().starts_with('{');
    let lines = text.split_inclusive('\n').enumerate();
    lines.take_while(|(number, line)| *number == 0 || goes_on(line)).map(|(_, line)| line.len()).sum()
}
