//! An approval's question, where room is short.

use mcp_core::exact::visible;
use mcp_core::page;
use mcp_core::wording::counted;

/// The most of an open question that one tool result holds.
pub(super) const MAX_CHARS: usize = 10_000;

/// `question` with its hidden characters written out, and whether it was cut. If so, its end says where the rest is.
pub(super) fn within(question: &str, max_chars: usize, run: &str, stage: &str) -> (String, bool) {
    let whole = visible(question);
    let mut shown = whole.to_string();
    if !page::cut(&mut shown, max_chars) {
        return (shown, false);
    }
    let rest = counted(whole[shown.len()..].chars().count(), "more character");
    let notice = format!(
        "\n\n[This is not the whole question: it has {rest}. Read it all on the run's page, with \
         `dag-memory logs {run} {stage} --prompt`, or with run_get, its `stage` and the `part` prompt.]"
    );
    (shown + &notice, true)
}
