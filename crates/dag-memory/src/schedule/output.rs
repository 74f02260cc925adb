//! Turns what a step gave into the stage's output.

use serde_json::Value;

use super::Answer;
use crate::excerpt;
use crate::pipeline::Stage;

/// Text stays text, unless the stage has an `output_schema`.
pub(super) fn read(answer: Answer, stage: &Stage) -> Result<Value, String> {
    let output = match (answer, &stage.output_schema) {
        (Answer::Json(value), _) => value,
        (Answer::Text(text), None) => text.into(),
        (Answer::Text(text), Some(_)) => {
            serde_json::from_str(text.trim_start_matches('\u{feff}')).or_else(|error| {
                // Agents wrap JSON in prose and fences. A command has no such excuse.
                stage.agent().and_then(|_| last_json(&text)).ok_or_else(|| {
                    let start = excerpt::start(&text, 200);
                    format!("The output must be JSON to fit `output_schema`, but is not ({error}). It begins: {start}")
                })
            })?
        }
    };
    if let Some(schema) = &stage.output_schema {
        schema.check(&output).map_err(|why| format!("The output does not fit `output_schema`: {why}."))?;
    }
    Ok(output)
}

pub(super) fn as_text(output: &Value) -> String {
    output.as_str().map_or_else(|| output.to_string(), str::to_owned)
}

pub(super) fn size(output: &Value) -> usize {
    output.as_str().map_or_else(|| output.to_string().len(), str::len)
}

/// The last JSON object or list in `text`. One that begins a line is preferred to a `[1]` in a closing remark.
fn last_json(text: &str) -> Option<Value> {
    // Each false start can scan to the end of the text, so only so many are forgiven.
    let mut false_starts = 0;
    let (mut last, mut last_on_own_line) = (None, None);
    let mut at = 0;
    while let Some(found) = text[at..].find(['{', '[']).filter(|_| false_starts < 1000) {
        at += found;
        let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(value)) => {
                let before = text[..at].trim_end_matches([' ', '\t']);
                let slot = if before.is_empty() || before.ends_with('\n') { &mut last_on_own_line } else { &mut last };
                *slot = Some(value);
                at += values.byte_offset();
            }
            // What follows is the inside of a value that was cut short, and no answer of its own.
            Some(Err(error)) if error.is_eof() => return None,
            _ => (at, false_starts) = (at + 1, false_starts + 1),
        }
    }
    last_on_own_line.or(last)
}
