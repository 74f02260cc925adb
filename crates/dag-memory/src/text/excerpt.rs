//! The beginning or end of a long text, cut between characters and marked as cut.

use std::borrow::Cow;

/// How much of another program's words an error or a prompt repeats.
pub(crate) const CAUSE_BYTES: usize = 2000;

/// At most `bytes` from the beginning.
pub(crate) fn start(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]).into() }
}

/// At most `bytes` from the end.
pub(crate) fn end(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.len().checked_sub(bytes) {
        None | Some(0) => text.into(),
        Some(from) => format!("…{}", &text[text.ceil_char_boundary(from)..]).into(),
    }
}

/// At most `bytes` in all, from both ends: tools put the cause first or last, seldom in the middle.
pub(crate) fn both_ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}\n{}", start(text, bytes / 2), end(text, bytes / 2)).into()
    }
}

/// What a program printed, less the one line ending that closes it.
pub(crate) fn without_final_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}
