//! What programs print for a terminal's sake, which is no part of their words.

use regex::{Regex, regex};

/// Matches a sequence that colours a terminal, moves its cursor or sets its title.
pub fn control_sequence() -> &'static Regex {
    regex!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])")
}
