//! What a language model is asked, and how its replies are checked. The service does the asking.

pub(crate) mod extraction;
pub(crate) mod grounding;
pub(crate) mod planning;
pub(crate) mod wording;

use mcp_core::digest::sha256_hex;

/// Users' text between tags that it cannot close, since their name depends on the text.
fn fenced(name: &str, text: &str) -> String {
    let tag = format!("{name}-{}", &sha256_hex(text)[..8]);
    format!("<{tag}>\n{}\n</{tag}>", text.trim())
}
