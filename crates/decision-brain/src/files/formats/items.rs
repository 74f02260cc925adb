//! Reads items written as `ingest_items` takes them, in JSON or JSON Lines.

use serde_json::Value;

use super::slack;
use crate::files::{Cause, Content, Part, text};

/// A list of items, the tool's arguments, or one item.
pub(in crate::files) fn read_json(name: &str, bytes: &[u8]) -> Result<Vec<Part>, Cause> {
    let items = match parse_json(bytes) {
        Ok(value) => match slack::read_day(name, &value) {
            Some(parsed) => return Ok(vec![Part::new(name, Ok(parsed))]),
            None => items_in(value),
        },
        // JSON Lines are often saved as `.json`.
        Err(cause) => return read_json_lines(name, bytes).ok().filter(|parts| parts[0].content.is_ok()).ok_or(cause),
    };
    if !items.iter().any(is_item) {
        return Err(if items.is_empty() { Cause::Empty } else { Cause::NotItems });
    }
    Ok(items.into_iter().zip(1..).map(|(item, number)| part(format!("{name}#item-{number}"), Ok(item))).collect())
}

/// One item a line, where a broken line fails alone.
pub(in crate::files) fn read_json_lines(name: &str, bytes: &[u8]) -> Result<Vec<Part>, Cause> {
    let content = text::decode(bytes)?;
    check_size(&content)?;
    let lines = content.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let parts: Vec<_> = lines.map(|(line, number)| part(format!("{name}#line-{number}"), parse(line))).collect();
    match parts.iter().any(|part| matches!(&part.content, Ok(Content::Item(item)) if is_item(item))) {
        true => Ok(parts),
        false => {
            Err(parts.into_iter().next().map_or(Cause::Empty, |first| first.content.err().unwrap_or(Cause::NotItems)))
        }
    }
}

pub(in crate::files) fn parse_json(bytes: &[u8]) -> Result<Value, Cause> {
    match text::decode(bytes)?.trim_end() {
        "" => Err(Cause::Empty),
        json => parse(json),
    }
}

/// A value takes many times the memory of its text, so they are counted first.
fn check_size(json: &str) -> Result<(), Cause> {
    const MAX_MEMORY: u64 = 300 << 20;
    const BYTES_PER_VALUE: u64 = 200;
    let (mut values, mut is_quoted, mut is_escaped) = (0, false, false);
    for byte in json.bytes() {
        values += u64::from(byte == b'\n' || !is_quoted && matches!(byte, b',' | b'[' | b'{'));
        is_quoted = byte != b'\n' && is_quoted != (byte == b'"' && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    if values * BYTES_PER_VALUE > MAX_MEMORY {
        Err(Cause::TooLarge { what: "the memory that its values would take", limit: MAX_MEMORY })
    } else {
        Ok(())
    }
}

fn parse(json: &str) -> Result<Value, Cause> {
    check_size(json)?;
    serde_json::from_str(json).map_err(|error| Cause::damaged(format_args!("bad JSON ({error})")))
}

fn items_in(mut value: Value) -> Vec<Value> {
    match value.get_mut("items").map(Value::take).unwrap_or(value) {
        Value::Array(items) => items,
        item => vec![item],
    }
}

fn is_item(value: &Value) -> bool {
    ["source_type", "source_ref", "body"].iter().any(|field| value.get(field).is_some())
}

fn part(place: String, item: Result<Value, Cause>) -> Part {
    Part { source_ref: place, content: item.map(Content::Item) }
}
