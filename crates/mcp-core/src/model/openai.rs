//! The request and the reply of OpenAI's Chat Completions API, and of the servers that follow it.

use serde_json::{Value, json};

use super::strict_schema::{Optional, narrow};
use super::{ApiSettings, ModelError, ModelErrorKind, Question};

/// Newer OpenAI models refuse `temperature` and `max_tokens`, so neither is sent.
pub(super) fn request(settings: &ApiSettings, question: &Question) -> Value {
    let schema = narrow(&question.schema, Optional::BecomesNullable);
    let mut request = json!({
        "model": settings.model,
        "messages": [
            { "role": "system", "content": question.instructions_with_schema() },
            { "role": "user", "content": question.prompt },
        ],
        "response_format": { "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } },
    });
    if let Some(limit) = settings.max_output_tokens {
        request["max_completion_tokens"] = limit.into();
    }
    request
}

/// The model's words, if it read the whole question and finished its answer.
pub(super) fn words(reply: &Value, question: &Question) -> Result<String, ModelError> {
    let choice = &reply["choices"][0];
    if !choice["message"].is_object() {
        let error = ModelError::new(ModelErrorKind::Malformed, "The reply is not one of the Chat Completions API");
        return Err(error.quoting(&reply.to_string()));
    }
    let text = choice["message"]["content"].as_str().unwrap_or_default();
    let refused = |why: &str| ModelError::new(ModelErrorKind::Refused, format!("The model declined ({why})"));
    if let Some(refusal) = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
        return Err(refused("refusal").quoting(refusal));
    }
    match choice["finish_reason"].as_str() {
        Some("content_filter") => Err(refused("finish_reason: content_filter").quoting(text)),
        Some(reason @ ("length" | "error")) => Err(ModelError::new(
            ModelErrorKind::Truncated,
            format!(
                "The model's reply was cut off (finish_reason: {reason}). \
                 Raise `max_output_tokens` or the server's context length, or send less"
            ),
        )),
        _ => check_all_was_read(reply, question).map(|()| text.to_owned()),
    }
}

/// Ollama drops what does not fit its context without a word, but its count of tokens gives that away.
fn check_all_was_read(reply: &Value, question: &Question) -> Result<(), ModelError> {
    // No context is smaller, so a lower count comes from a server that counts in some other way.
    const SMALLEST_CONTEXT: u64 = 1000;
    let words = question.prompt.split_whitespace().count() + question.instructions.split_whitespace().count();
    match reply["usage"]["prompt_tokens"].as_u64() {
        Some(tokens) if (SMALLEST_CONTEXT..words as u64).contains(&tokens) => Err(ModelError::new(
            ModelErrorKind::Truncated,
            format!(
                "The server read only {tokens} tokens of a prompt of {words} words. \
                 Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            ),
        )),
        _ => Ok(()),
    }
}
