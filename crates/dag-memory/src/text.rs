//! Small operations on text, for every layer.

pub(crate) mod colours;
pub(crate) mod excerpt;

use serde_json::Value;

/// Text as it is, and anything else as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
