//! The request and the reply of Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    ApiSettings, ModelError, ModelErrorKind, Question,
    strict_schema::{Optional, narrow},
};

pub(super) const VERSION: &str = "2023-06-01";
const DEFAULT_MAX_TOKENS: u32 = 16_000;

/// Current models refuse `temperature`, a forced tool and a prefilled reply, so none is sent.
pub(super) fn request(settings: &ApiSettings, question: &Question) -> Value {
    let mut request = json!({
        "model": settings.model,
        "max_tokens": settings.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "messages": [{ "role": "user", "content": question.prompt }],
        "output_config": { "format": { "type": "json_schema", "schema": narrow(&question.schema, Optional::Stays) } },
    });
    if !question.instructions.is_empty() {
        request["system"] = question.instructions.as_str().into();
    }
    request
}

/// The model's words, if it finished them.
pub(super) fn words(reply: &Value) -> Result<String, ModelError> {
    let blocks = reply["content"].as_array().into_iter().flatten();
    let text: String =
        blocks.filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    match reply["stop_reason"].as_str() {
        Some("end_turn") => Ok(text),
        Some("refusal") => {
            let explanation = reply["stop_details"]["explanation"].as_str().unwrap_or(&text);
            Err(ModelError::new(ModelErrorKind::Refused, "The model declined (stop_reason: refusal)")
                .quoting(explanation))
        }
        Some(reason @ ("max_tokens" | "model_context_window_exceeded")) => Err(ModelError::new(
            ModelErrorKind::Truncated,
            format!("The model's reply was cut off (stop_reason: {reason}). Raise `max_output_tokens`, or send less"),
        )),
        // Such as `schema_enforcement_failed`. Sending less would not mend it.
        Some(reason) => {
            let message = format!("The model gave no answer of the shape asked for (stop_reason: {reason})");
            Err(ModelError::new(ModelErrorKind::Malformed, message).quoting(&text))
        }
        None => Err(ModelError::new(ModelErrorKind::Malformed, "The reply is not one of Anthropic's Messages API")
            .quoting(&reply.to_string())),
    }
}
