//! What the checks of several requests share.

use mcp_core::{Error, Result, spelling};

pub(super) const MAX_ARTIFACT_CHARS: usize = 1000;

/// The start of a recovery, if one of `names` is near to the one that was given.
pub(super) fn did_you_mean<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    spelling::nearest(given, names).map(|near| format!("Did you mean {near}? ")).unwrap_or_default()
}

/// Refuses text that is only white space, which a schema's minimum length lets through.
pub(super) fn require_text(text: &str, field: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(field, format!("`{field}` is blank."), "Fill it in."));
    }
    Ok(())
}
