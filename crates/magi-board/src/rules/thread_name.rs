//! Thread names, and the ones that are reserved for decisions.

/// The longest name, in characters.
pub(crate) const MAX_CHARS: usize = 200;

/// `name` without the differences that cannot be seen: no space at either end, one between words, and no blanks of no
/// width.
pub(crate) fn tidied(name: &str) -> String {
    Vec::from_iter(name.replace(['\u{200B}', '\u{2060}', '\u{FEFF}'], "").split_whitespace()).join(" ")
}

/// The thread that holds a decision's journal.
pub(crate) fn of_decision(decision_id: i64) -> String {
    format!("d{decision_id}")
}

/// The decision whose journal this thread is, whether or not it exists yet.
pub(crate) fn decision_of(thread: &str) -> Option<i64> {
    let id = thread.strip_prefix('d')?.parse().ok().filter(|id| *id >= 0)?;
    (of_decision(id) == thread).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_are_one() {
        for name in ["my ops", " my ops\n", "my \t ops", "my\u{A0}ops", "\u{FEFF}my ops\u{200B}"] {
            assert_eq!(tidied(name), "my ops");
        }
    }

    #[test]
    fn only_the_exact_spelling_is_reserved() {
        assert_eq!(decision_of("d7"), Some(7));
        for ordinary in ["d", "d07", "d+7", "d-7", "D7", "d7 ", "d7x", "deploy", "d99999999999999999999"] {
            assert_eq!(decision_of(ordinary), None, "{ordinary}");
        }
    }
}
