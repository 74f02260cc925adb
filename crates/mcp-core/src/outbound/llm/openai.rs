//! The request and the reply of OpenAI's Chat Completions API, and of the servers that follow it.

use serde_json::{Value, json};

use super::{
    ApiSettings, ModelError, ModelErrorKind, Question,
    strict_schema::{Optional, narrow},
};

/// The limit on a reply, as OpenAI's newer models demand it. Ollama ignores this name.
pub(super) const NEW_LIMIT: &str = "max_completion_tokens";
pub(super) const OLD_LIMIT: &str = "max_tokens";
/// No context is smaller, so a lower count is of a prompt that fits, or from a server that counts in some other way.
const SMALLEST_CONTEXT: u64 = 1000;

/// Newer OpenAI models refuse `temperature`, so none is sent.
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
        request[if settings.base_url.is_none() { NEW_LIMIT } else { OLD_LIMIT }] = limit.into();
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

/// Ollama silently drops what does not fit its context. If it counts fewer tokens than the prompt has words, it has
/// done so.
fn check_all_was_read(reply: &Value, question: &Question) -> Result<(), ModelError> {
    let words = question.prompt.split_whitespace().count() + question.instructions.split_whitespace().count();
    match tokens_read(reply) {
        Some(tokens) if tokens < words as u64 => Err(read_in_part(tokens)),
        _ => Ok(()),
    }
}

/// The same request with a longer prompt and no room for an answer, if `reply` may be to a part of the prompt.
///
/// Counting words does not reveal a cut in code or Chinese. But a server that cut the prompt will count the same tokens
/// again, and one that read it all will not. Ollama is always asked; another server only if its count looks like a
/// context's size.
pub(super) fn longer_request(mut request: Value, reply: &Value) -> Option<Value> {
    const KEPT_AT_THE_START: u64 = 8;
    let is_round = (tokens_read(reply)? + KEPT_AT_THE_START) % 1024 <= 2 * KEPT_AT_THE_START;
    if !is_round && reply["system_fingerprint"] != "fp_ollama" {
        return None;
    }
    let prompt = &mut request["messages"][1]["content"];
    *prompt = format!("{}\n\nThat is the whole of the question.", prompt.as_str()?).into();
    let limit = if request.get(NEW_LIMIT).is_some() { NEW_LIMIT } else { OLD_LIMIT };
    request[limit] = 1.into();
    Some(request)
}

/// Compares the replies to a request and to its [`longer_request`].
pub(super) fn check_count_moved(reply: &Value, to_longer: &Value) -> Result<(), ModelError> {
    tokens_read(reply).filter(|tokens| tokens_read(to_longer) == Some(*tokens)).map(read_in_part).map_or(Ok(()), Err)
}

fn tokens_read(reply: &Value) -> Option<u64> {
    reply["usage"]["prompt_tokens"].as_u64().filter(|tokens| *tokens >= SMALLEST_CONTEXT)
}

fn read_in_part(tokens: u64) -> ModelError {
    let advice = "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)";
    ModelError::new(ModelErrorKind::Truncated, format!("The server read only {tokens} tokens of the prompt. {advice}"))
}
