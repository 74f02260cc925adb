//! Gives every form an idempotency key, so that sending it twice acts once.

use regex::{Captures, regex};
use uuid::Uuid;

/// The hidden field that the shell adds to each `POST` form. [`Fields`](super::Fields) passes it on as the request's
/// `idempotency_key`; a handler that reads a form in another way has to do so itself.
pub const FORM_KEY: &str = "form:key";

/// `html` with a new key in each of its forms. Stored text is escaped, so only a template can open one.
pub(super) fn add_to_forms(html: &str) -> String {
    let keyed = |form: &Captures| {
        format!(r#"{}<input type="hidden" name="{FORM_KEY}" value="{}" autocomplete="off">"#, &form[0], Uuid::new_v4())
    };
    regex!(r#"<form\s[^>]*method="post"[^>]*>"#).replace_all(html, keyed).into_owned()
}
