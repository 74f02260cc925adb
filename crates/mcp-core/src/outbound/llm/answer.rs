//! Finds the answer in what a model said: the last JSON object there that is not part of its reasoning.

mod blocks;
mod courtesy;

use serde::de::DeserializeOwned;
use serde_json::Value;

use self::blocks::Blocks;
use super::{ModelError, ModelErrorKind, Question};

/// Reads the answer in `reply` as a `T`.
pub(super) fn read<T: DeserializeOwned>(reply: &str, question: &Question) -> Result<T, ModelError> {
    serde_json::from_value(read_object(reply, question)?).map_err(|error| unfit(&error.to_string(), reply))
}

/// The answer as JSON that has every required field, and no nulls.
fn read_object(reply: &str, question: &Question) -> Result<Value, ModelError> {
    let Question { schema, answer_is_last_word, .. } = question;
    let mut answer = find_answer(reply, *answer_is_last_word)?;
    let required = || schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if required().any(|key| answer.get(key).is_none()) {
        answer = open_envelope(answer, *answer_is_last_word)?;
    }
    // A type whose fields all have defaults would take any object, an error report included, for an empty answer.
    if let Some(key) = required().find(|key| answer.get(key).is_none()) {
        return Err(unfit(&format!("missing field `{key}`"), reply));
    }
    drop_nulls(&mut answer);
    Ok(answer)
}

fn unfit(why: &str, reply: &str) -> ModelError {
    ModelError::new(ModelErrorKind::Malformed, format!("The model's answer does not fit ({why})")).quoting(tail(reply))
}

fn find_answer(reply: &str, is_last_word: bool) -> Result<Value, ModelError> {
    let plain = crate::text::terminal::control_sequence().replace_all(reply, "");
    let reply = plain.trim();
    if reply.is_empty() {
        return Err(ModelError::new(ModelErrorKind::Empty, "The model's reply was empty"));
    }
    let malformed = |message: &str| Err(ModelError::new(ModelErrorKind::Malformed, message).quoting(tail(reply)));
    let mut blocks = Blocks::new(reply);
    // The last object outside any reasoning: where it ends, and whether it is in a block of unknown purpose.
    let mut last = None;
    let (mut at, mut has_draft) = (0, false);
    while let Some(start) = reply[at..].find('{').map(|found| at + found) {
        blocks.read(at..start);
        let rest = &reply[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let parsed = values.next();
        at = start
            + match parsed {
                Some(Ok(_)) => values.byte_offset(),
                _ if !blocks.is_in_reasoning() && opens_like_json(rest) => length_of_broken(rest),
                _ => 1,
            };
        match parsed {
            _ if blocks.is_in_reasoning() => has_draft = true,
            // The whole objects inside it, or before it, are not the answer.
            Some(Err(error)) if error.is_eof() => {
                let error = ModelError::new(ModelErrorKind::Truncated, "The model's reply stops inside its JSON");
                return Err(error.quoting(tail(reply)));
            }
            // An answer with a slip in it must not give way to an example that was quoted before it.
            Some(parsed) if parsed.is_ok() || opens_like_json(rest) => {
                last = Some((parsed, at, blocks.is_in_unknown()))
            }
            _ => {}
        }
    }
    blocks.read(at..reply.len());
    match last {
        _ if blocks.is_in_reasoning() => malformed("The model's reply stops inside its reasoning"),
        None if !has_draft => malformed("The model's reply holds no JSON object"),
        Some((Err(error), end, _)) if end > blocks.reasoning_until() => {
            malformed(&format!("The last object in the model's reply is not valid JSON ({error})"))
        }
        Some((Ok(object), end, is_in_unknown)) if end > blocks.reasoning_until() => match is_last_word {
            true if is_in_unknown => malformed("The model's JSON stands inside a tag, where it may be only a draft"),
            true if !blocks::says_nothing(&reply[end..]) => {
                malformed("The model went on after its JSON, and may have taken it back")
            }
            _ => Ok(object),
        },
        _ => malformed("The model's reply has JSON only in its reasoning"),
    }
}

/// Whether a key follows the brace, however it is quoted. `{braces}` in prose have none.
fn opens_like_json(text: &str) -> bool {
    let inside = text[1..].trim_start();
    let after_word = inside.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    inside.starts_with(['"', '\'', '“']) || (after_word.len() < inside.len() && after_word.starts_with(':'))
}

/// Up to the brace that closes it or, if none does, to the next line that opens with one.
fn length_of_broken(text: &str) -> usize {
    let mut depth = 0;
    let closing = text.match_indices(['{', '}']).find(|(_, brace)| {
        depth += if *brace == "{" { 1 } else { -1 };
        depth == 0
    });
    closing.map(|(at, _)| at).or_else(|| text.find("\n{")).map_or(text.len(), |at| at + 1)
}

/// Agent programs that are told to print JSON wrap the model's words in a report of their own.
fn open_envelope(mut report: Value, is_last_word: bool) -> Result<Value, ModelError> {
    if report["is_error"] == true || !report["error"].is_null() {
        let words = [&report["error"]["message"], &report["error"], &report["result"], &report["errors"][0]];
        let words = words.into_iter().find_map(Value::as_str).map_or_else(|| report.to_string(), str::to_owned);
        return Err(ModelError::new(ModelErrorKind::ProgramFailed, "The model reported an error").quoting(&words));
    }
    if report["structured_output"].is_object() {
        return Ok(report["structured_output"].take());
    }
    match report["result"].as_str().or(report["response"].as_str()) {
        Some(words) => find_answer(words, is_last_word),
        None => Ok(report),
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn tail(reply: &str) -> &str {
    const MAX_BYTES: usize = 500;
    &reply[reply.ceil_char_boundary(reply.len().saturating_sub(MAX_BYTES))..]
}

#[cfg(test)]
mod tests;
