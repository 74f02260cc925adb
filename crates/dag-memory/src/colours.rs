//! Turns what a program printed for a terminal into plain text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The pattern of a sequence that colours a terminal or moves its cursor.
pub(crate) const SEQUENCE: &str = r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\([0-B])";

/// `log` without the sequences that would colour a terminal, and with each redrawn line on a line of its own.
pub(crate) fn without_colours(log: &str) -> Cow<'_, str> {
    static SEQUENCES: LazyLock<Regex> = LazyLock::new(|| Regex::new(SEQUENCE).expect("the pattern is fixed and valid"));
    match SEQUENCES.replace_all(log, "") {
        plain if plain.contains('\r') => plain.replace("\r\n", "\n").replace('\r', "\n").into(),
        plain => plain,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_go_and_a_redrawn_line_stands_alone() {
        assert_eq!(super::without_colours("\x1b[1;31merror\x1b[0m\r\n1%\r2%"), "error\n1%\n2%");
    }
}
