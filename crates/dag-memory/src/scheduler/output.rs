//! Turns what a step gave into the stage's output.

use serde_json::Value;

use crate::execute::step::Answer;
use crate::pipeline::{OutputSchema, Stage};
use crate::redaction::Secrets;

/// Text stays text, unless the stage has an `output_schema`.
pub(super) fn read(answer: Answer, stage: &Stage, secrets: &Secrets) -> Result<Value, String> {
    let output = match (answer, &stage.output_schema) {
        (Answer::Json(value), _) => value,
        (Answer::Text(text), None) => text.into(),
        (Answer::Text(text), Some(schema)) => {
            serde_json::from_str(text.trim_start_matches('\u{feff}')).or_else(|error| {
                // Agents wrap JSON in prose and fences, so it is looked for. A command must print JSON alone.
                stage.agent().and_then(|_| last_json(&text, schema)).unwrap_or_else(|| {
                    let start = secrets.quoted(&text, 200);
                    Err(format!(
                        "The output must be JSON to fit `output_schema`, but is not ({error}). It begins: {start}"
                    ))
                })
            })?
        }
    };
    if let Some(schema) = &stage.output_schema {
        schema.check(&output).map_err(|why| format!("The output does not fit `output_schema`: {why}."))?;
    }
    Ok(output)
}

pub(super) fn size(output: &Value) -> usize {
    output.as_str().map_or_else(|| output.to_string().len(), str::len)
}

/// The last JSON object in `text`, or the last list if the schema asks for one. If that one is broken there is none:
/// an earlier one may be a quoted example that says the opposite. Nor does one in the middle of a sentence, such as
/// "with a test, I would say …", overrule an earlier answer.
fn last_json(text: &str, schema: &OutputSchema) -> Option<Result<Value, String>> {
    let wants_list = schema.json["type"] == "array" || schema.json.get("items").is_some();
    let (mut last, mut is_disputed, mut at) = (None::<Value>, false, 0);
    while let Some(found) = text[at..].find(['{', '[']) {
        let start = at + found;
        let (opening, inside) = (&text[start..=start], text[start + 1..].trim_start());
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        if let Some(Ok(value)) = values.next() {
            at = start + values.byte_offset();
            if value.is_array() == wants_list && !is_mark_in_prose(&value, &text[..start], &text[at..]) {
                let is_other_answer = |earlier: &Value| *earlier != value && schema.check(earlier).is_ok();
                is_disputed = !is_set_apart(&text[..start], &text[at..])
                    && (is_disputed || last.as_ref().is_some_and(is_other_answer));
                last = Some(value);
            }
        } else if inside.starts_with('"') || (opening == "[" && inside.starts_with(['{', '['])) {
            (last, at) = (None, start + bracketed_length(&text[start..])?);
        } else {
            at = start + 1;
        }
    }
    let dispute = || "The answer holds several JSON values that differ. It must end with the one that counts.".into();
    last.map(|value| if is_disputed { Err(dispute()) } else { Ok(value) })
}

/// Whether what stands between these ends its line, and has only a label such as "Verdict:" before it.
fn is_set_apart(before: &str, after: &str) -> bool {
    let (before, after) =
        (before.trim_end_matches([' ', '\t', '`', '*']), after.trim_start_matches([' ', '\t', '\r', '`', '.']));
    (before.is_empty() || before.ends_with(['\n', ':']) || before.ends_with("```json"))
        && (after.is_empty() || after.starts_with('\n'))
}

/// A footnote's `[1]` or a to-do's `[ ]`.
fn is_mark_in_prose(value: &Value, before: &str, after: &str) -> bool {
    let is_short = value.as_array().is_some_and(|items| matches!(items[..], [] | [Value::Number(_)]));
    let (before, after) = (before.trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t', '\r']));
    let has_own_line = (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'));
    is_short && !has_own_line
}

/// How far the bracket that `text` begins with reaches, if it is ever closed.
fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0_i64;
    let closing = text.bytes().position(|byte| {
        depth += i64::from(matches!(byte, b'{' | b'[')) - i64::from(matches!(byte, b'}' | b']'));
        depth == 0
    });
    closing.map(|position| position + 1)
}
