//! Turns what a program printed for a terminal into plain text.

use std::borrow::Cow;

use mcp_core::terminal::control_sequence;

/// `log` without the sequences that would colour a terminal, and with each redrawn line on a line of its own.
pub(crate) fn without_colours(log: &str) -> Cow<'_, str> {
    match control_sequence().replace_all(log, "") {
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
