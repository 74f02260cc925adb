//! Indents what seats and people wrote, so that a vote which says "Ruling: yes" cannot pass for the program's output.

use std::borrow::Borrow;

pub(super) fn indented(text: &str) -> String {
    let lines = text.trim_matches('\n').lines().map(|line| format!("    {line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn with_conditions(reasoning: &str, conditions: &[impl Borrow<str>]) -> String {
    match conditions {
        [] => indented(reasoning),
        _ => format!("{}\n\n    Its conditions:\n{}", indented(reasoning), listed(conditions)),
    }
}

pub(super) fn listed(items: &[impl Borrow<str>]) -> String {
    indented(&format!("- {}", items.join("\n- ")))
}
